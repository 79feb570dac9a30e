//! Work-graph nodes: their ports, records and operations.

use chiaro_dxil_module::{self as dx, Body, DxOp, Inst, NodeFlags};
use chiaro_ir::entry::{self as ir, NodeLaunch};
use chiaro_ir::layout::{Layouts, Rules};
use chiaro_ir::resource::HandleFlags;
use chiaro_ir::{
    Context, Global, GlobalId, GlobalKind, HandleClass, HandleType, Member, Op, Scalar, Shape, Space, StructType, Type,
    Value,
};
use chiaro_source::{Loc, Result};

use super::function::Reader;
use super::{Unit, refuse};

pub fn is_handle(llvm: &dx::Module, ty: dx::Type) -> bool {
    llvm.types.get(ty).name().is_some_and(|name| name.starts_with("dx.types.Node"))
}

fn node_id(id: &dx::NodeId) -> ir::NodeId {
    ir::NodeId { name: id.name.clone(), index: id.index }
}

pub fn state(node: &dx::Node) -> ir::Node {
    ir::Node {
        id: node_id(&node.id),
        launch: NodeLaunch::ALL[(node.launch as usize).saturating_sub(1)],
        is_program_entry: node.is_program_entry,
        local_root_arguments_index: node.local_root_arguments_index,
        shares_input_of: node.shares_input_of.as_ref().map(node_id),
        dispatch_grid: node.dispatch_grid,
        max_dispatch_grid: node.max_dispatch_grid,
        max_recursion_depth: (node.max_recursion_depth != 0).then_some(node.max_recursion_depth),
    }
}

/// The port that a handle comes from: whether it is an output, and its position.
fn port_of(llvm: &dx::Module, body: &Body, mut handle: dx::Value) -> Option<(bool, usize)> {
    loop {
        match body.as_dx(handle)? {
            (op @ (DxOp::CreateNodeOutputHandle | DxOp::CreateNodeInputRecordHandle), &[position]) => {
                return Some((op == DxOp::CreateNodeOutputHandle, llvm.constants.as_int(position)? as usize));
            }
            (_, args) => handle = *args.first().filter(|&&inner| inner < handle)?,
        }
    }
}

impl Unit<'_> {
    pub(super) fn ports(&mut self, cx: &mut Context, entry: &dx::Entry) -> Result<[Vec<GlobalId>; 2]> {
        let mut ports = [Vec::new(), Vec::new()];
        for (is_output, described) in [(false, &entry.node.inputs), (true, &entry.node.outputs)] {
            for (position, port) in described.iter().enumerate() {
                let record = self.record(cx, entry, (is_output, position), port)?;
                let ty = cx.types.handle(port_type(port.flags, record));
                let stated = |number| (number != 0).then_some(number);
                let kind = GlobalKind::NodePort(ir::NodePort {
                    id: node_id(&port.id),
                    max_records: stated(port.max_records),
                    max_records_shared_with: port.max_records_shared_with,
                    array_size: stated(port.array_size),
                    allows_sparse_nodes: port.allows_sparse_nodes,
                    coherent: port.flags.contains(NodeFlags::GLOBALLY_COHERENT),
                });
                ports[usize::from(is_output)].push(cx.add_global(Global::new(&port.id.name, ty, kind, Loc::default())));
            }
        }
        Ok(ports)
    }

    /// A port's record, as the code sees it. One that the code never opens only needs the right size.
    fn record(
        &mut self,
        cx: &mut Context,
        entry: &dx::Entry,
        place: (bool, usize),
        port: &dx::NodePort,
    ) -> Result<Type> {
        if port.flags.contains(NodeFlags::EMPTY_RECORD) {
            return Ok(Type::VOID);
        }
        let llvm = self.llvm;
        let opened = llvm.function(entry.function).body.as_ref().and_then(|body| {
            let opens = |&inst: &Inst| body.as_dx(inst).is_some_and(|call| call.0 == DxOp::GetNodeRecordPtr);
            let pointer = body.insts().filter(opens).find(|&inst| port_of(llvm, body, inst.into()) == Some(place))?;
            llvm.types.pointee(body.inst(pointer).ty)
        });
        let record = match opened {
            Some(ty) => self.ty(cx, ty)?,
            None => self.opaque_record(cx, port),
        };
        if let Some(grid) = port.dispatch_grid {
            mark_dispatch_grid(cx, record, grid.offset);
        }
        if let Some(definition) = cx.types.as_struct_mut(record) {
            definition.tracks_sharing |= port.flags.contains(NodeFlags::TRACK_INPUT_SHARING);
        }
        Ok(record)
    }

    /// An empty array gives the alignment; the others are the bytes before, in and after the dispatch grid.
    fn opaque_record(&self, cx: &mut Context, port: &dx::NodePort) -> Type {
        let half = if self.llvm.native_16bit { Scalar::U16 } else { Scalar::U32 };
        let widest =
            [Scalar::U64, Scalar::U32].into_iter().find(|it| it.bytes() == port.record_alignment).unwrap_or(half);
        let grid = port.dispatch_grid.and_then(|grid| Some((grid, self.component(grid.component)?.0)));
        let (start, end) = grid.map_or((0, 0), |(grid, scalar)| {
            (grid.offset, grid.offset.saturating_add(grid.count.min(3) * scalar.bytes()))
        });
        let mut runs = vec![(widest, 0), (half, start / half.bytes())];
        runs.extend(grid.map(|(grid, scalar)| (scalar, grid.count.min(3))));
        runs.push((half, port.record_bytes.saturating_sub(end) / half.bytes()));
        let member = |((scalar, count), index): ((Scalar, u32), u32)| Member {
            name: format!("field{index}"),
            ty: cx.types.array(Type::scalar(scalar), count),
            ..Member::default()
        };
        let members = runs.into_iter().zip(0..).map(member).collect();
        cx.types.new_struct(StructType { name: "Record".into(), members, ..StructType::default() })
    }
}

fn mark_dispatch_grid(cx: &mut Context, record: Type, offset: u32) -> Option<()> {
    let mut layouts = Layouts::new(Rules::Structured);
    let starts = layouts.offsets(&cx.types, record).iter().copied().zip(0..);
    let (start, index) = starts.filter(|entry| entry.0 <= offset).max()?;
    let member = cx.types.part(record, index);
    if cx.types.as_struct(member).is_some() {
        return mark_dispatch_grid(cx, member, offset - start);
    }
    cx.types.as_struct_mut(record)?.members[index as usize].semantic = Some("SV_DispatchGrid".into());
    Some(())
}

fn port_type(flags: NodeFlags, record: Type) -> HandleType {
    let shape = match flags {
        _ if flags.contains(NodeFlags::INPUT) => Shape::NodeRecords,
        _ if flags.contains(NodeFlags::ARRAY) => Shape::NodeOutputArray,
        _ => Shape::NodeOutput,
    };
    let class = if flags.contains(NodeFlags::READ_WRITE) { HandleClass::ReadWrite } else { HandleClass::ReadOnly };
    let mut handle = HandleType::new(class, shape, record);
    handle.flags.set(HandleFlags::NODE_INPUT, flags.contains(NodeFlags::INPUT));
    handle.flags.set(HandleFlags::NODE_THREAD, flags & NodeFlags::DISPATCH_RECORD == NodeFlags::THREAD_RECORD);
    handle.flags.set(HandleFlags::NODE_GROUP, flags & NodeFlags::DISPATCH_RECORD == NodeFlags::GROUP_RECORD);
    handle
}

impl Reader<'_, '_> {
    fn port(&self, handle: dx::Value) -> Result<(Value, HandleType)> {
        let found = port_of(self.unit.llvm, self.body, handle).and_then(|(is_output, position)| {
            let &id = self.interface.as_ref()?.ports[usize::from(is_output)].get(position)?;
            Some((Value::global(id), self.b.cx.types.as_handle(self.b.cx.global(id).ty)?))
        });
        found.map_or_else(|| refuse("a node's handle that does not lead back to one port"), Ok)
    }

    /// The type of the records that an allocation gives.
    pub(super) fn records_type(&mut self, allocation: Inst) -> Result<Type> {
        let mut handle =
            HandleType::new(HandleClass::ReadWrite, Shape::NodeRecords, self.port(allocation.into())?.1.element);
        let per_thread = self.number(self.body.arguments(allocation)[2])? == 1;
        handle.flags = if per_thread { HandleFlags::NODE_THREAD } else { HandleFlags::NODE_GROUP };
        Ok(self.b.cx.types.handle(handle))
    }

    fn node_handle(&mut self, mut handle: dx::Value) -> Result<Value> {
        let (port, ty) = self.port(handle)?;
        while let Some((DxOp::AnnotateNodeHandle | DxOp::AnnotateNodeRecordHandle, args)) = self.body.as_dx(handle) {
            handle = args[0];
        }
        Ok(match (self.body.as_dx(handle), handle.as_inst().and_then(|inst| self.variable_of(inst))) {
            (_, Some(allocated)) => self.b.load(allocated),
            (Some((DxOp::IndexNodeHandle, &[_, index])), _) => {
                let (ty, index) =
                    (self.b.cx.types.handle(HandleType { shape: Shape::NodeOutput, ..ty }), self.value(index)?);
                self.b.op(Op::NodeOutputAt, ty, &[port, index])
            }
            _ => port,
        })
    }

    pub(super) fn record(&mut self, records: dx::Value, index: dx::Value) -> Result<Value> {
        let (ty, args) = (self.port(records)?.1.element, [self.node_handle(records)?, self.value(index)?]);
        Ok(self.b.op(Op::NodeRecord, ty.pointer(Space::NodeRecord), &args))
    }

    pub(super) fn on_node(&mut self, inst: Inst, op: DxOp) -> Result<()> {
        let sources = self.body.arguments(inst);
        let (op, ty, imm) = match op {
            DxOp::AllocateNodeOutputRecords => (Op::NodeAllocate, self.records_type(inst)?, 0),
            DxOp::IncrementOutputCount => (Op::NodeIncrement, Type::VOID, self.number(sources[2])?),
            DxOp::OutputComplete => (Op::NodeComplete, Type::VOID, 0),
            DxOp::GetInputRecordCount => (Op::NodeRecordCount, Type::U32, 0),
            DxOp::FinishedCrossGroupSharing => (Op::NodeFinishedSharing, Type::BOOL, 0),
            DxOp::NodeOutputIsValid => (Op::NodeOutputIsValid, Type::BOOL, 0),
            DxOp::BarrierByNodeRecordHandle => (Op::Barrier, Type::VOID, self.number(sources[1])? << 4),
            _ => return Ok(()),
        };
        let mut args = self.values(&sources[1..op.operands().len()])?;
        args.insert(0, self.node_handle(sources[0])?);
        let result = self.b.op_imm(op, ty, &args, imm);
        self.define(inst, result);
        Ok(())
    }
}
