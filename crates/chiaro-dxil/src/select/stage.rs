//! System values, barriers, and what geometry, mesh and node shaders do.

use chiaro_dxil_module::DxOp;
use chiaro_ir::immediate::Barrier;
use chiaro_ir::resource::HandleFlags;
use chiaro_ir::{Builtin, Context, Function, Global, GlobalKind, Inst, Op, Scalar, Shape, Space, Stage, Type, Value};
use chiaro_source::{Loc, Result};
use smallvec::smallvec;

use super::demand::scalar_count;
use super::{Lanes, Selector};
use crate::Options;
use crate::native::system_value_reader;

/// The mode of the `barrier` operation that every shader model has, if it can say the same.
fn legacy_barrier(barrier: Barrier) -> Option<u32> {
    let has = |flag| barrier.contains(flag);
    let storage = match (has(Barrier::STORAGE), has(Barrier::DEVICE_SCOPE)) {
        (true, true) => 2,
        (true, false) => 4,
        _ => 0,
    };
    let fences = storage | u32::from(has(Barrier::WORKGROUP)) << 3;
    (fences != 0).then_some(fences | u32::from(has(Barrier::SYNC)))
}

/// Declares the variable that stands in for `isHelperLane`, if the shader model lacks it and some function asks.
pub fn helper_flag(cx: &mut Context, functions: &[Function], options: &Options) -> Option<Value> {
    let asks = |inst: &Inst| inst.op == Op::SystemState && inst.imm == Builtin::HelperLane as u32;
    (options.shader_model_minor < 6 && functions.iter().any(|func| func.insts.iter().any(asks))).then(|| {
        // Libraries share DXC's scalar. Optimised shaders have only arrays in memory, and vkd3d refuses anything else.
        let ty = if options.library { Type::U32 } else { cx.types.array(Type::U32, 1) };
        let kind = GlobalKind::Variable(Some(cx.zero(ty)));
        Value::global(cx.add_global(Global::new("dx.ishelper", ty.pointer(Space::Private), kind, Loc::default())))
    })
}

impl Selector<'_, '_> {
    pub(super) fn system_scalar(&mut self, builtin: Builtin, row: u32, column: u32) -> Result<Value> {
        match (builtin, self.helper_flag) {
            (Builtin::HelperLane, Some(flag)) => {
                let flag = self.r.b.load(flag);
                return Ok(self.r.b.convert(flag, Scalar::Bool));
            }
            (Builtin::HelperLane, None) if !self.has_model(6) => return Ok(self.r.b.bool(false)),
            // A pixel shader only runs for primitives that were not culled.
            (Builtin::CullPrimitive, _) => return Ok(self.r.b.bool(false)),
            _ => {}
        }
        let Some((op, scalar, count)) = system_value_reader(builtin) else {
            return self.unsupported(&format!("the system value {} here", builtin.name()));
        };
        let indices = [self.u32(row), self.u32(column)];
        Ok(self.dx(op, Type::scalar(scalar), &indices[2 - count..]))
    }

    /// Before Shader Model 6.6, a helper lane is one that covers no sample or has discarded. A lone function keeps
    /// that in a local variable.
    pub(super) fn begin_helper_tracking(&mut self) {
        let Some(global) = self.unit.helper_flag else { return };
        self.helper_flag = match self.stage {
            _ if self.unit.options.library => Some(global),
            Some(Stage::Pixel) if self.unit.functions.len() == 1 => {
                let local = self.r.b.var(self.r.b.type_of(global).pointee());
                Some(self.r.b.access_at(local, 0))
            }
            Some(Stage::Pixel) | None => Some(self.r.b.access_at(global, 0)),
            Some(_) => None,
        };
        if let (Some(Stage::Pixel), Some(flag)) = (self.stage, self.helper_flag) {
            let coverage = self.dx(DxOp::Coverage, Type::U32, &[]);
            let is_helper = self.equals(coverage, 0);
            let is_helper = self.r.b.convert(is_helper, Scalar::U32);
            self.r.b.store(flag, is_helper);
        }
    }

    pub(super) fn discard(&mut self, condition: Value) {
        if let Some(flag) = self.helper_flag {
            let b = &mut self.r.b;
            let (before, now) = (b.load(flag), b.convert(condition, Scalar::U32));
            let after = b.apply(Op::Or, &[before, now]);
            b.store(flag, after);
        }
        self.dx(DxOp::Discard, Type::VOID, &[condition]);
    }

    pub(super) fn stage_operation(&mut self, value: Value) -> Result<Lanes> {
        let (inst, old_args) = (self.old.inst(value), self.old.args(value));
        if let (Op::DispatchMesh, [counts @ .., payload]) = (inst.op, old_args) {
            let Some(payload) = payload.present() else { return self.unsupported("DispatchMesh without a payload") };
            let mut args = self.flattened(counts);
            args.push(self.whole_pointer(payload)?);
            return self.dx_void(DxOp::DispatchMesh, &args);
        }
        let mut args = self.flattened(old_args);
        let (op, immediate) = match inst.op {
            Op::SystemValue | Op::SystemState => {
                let (builtin, columns) = (Builtin::from_imm(inst.imm), inst.ty.lanes());
                return (0..scalar_count(inst.ty))
                    .map(|at| self.system_scalar(builtin, at / columns, at % columns))
                    .collect();
            }
            Op::Discard => {
                self.discard(args[0]);
                return Ok(Lanes::new());
            }
            Op::Barrier => return self.barrier(old_args[0], Barrier::from_bits_retain(inst.imm)),
            Op::EmitVertex => (DxOp::EmitStream, Some(inst.imm)),
            Op::EndPrimitive => (DxOp::CutStream, Some(inst.imm)),
            Op::SetMeshOutputCounts => (DxOp::SetMeshOutputCounts, None),
            Op::NodeOutputAt => (DxOp::IndexNodeHandle, None),
            Op::NodeOutputIsValid => (DxOp::NodeOutputIsValid, None),
            Op::NodeAllocate => {
                let per_thread = self.handle_type(value).flags.contains(HandleFlags::NODE_THREAD);
                (DxOp::AllocateNodeOutputRecords, Some(per_thread.into()))
            }
            Op::NodeIncrement => (DxOp::IncrementOutputCount, Some(inst.imm)),
            Op::NodeRecordCount => (DxOp::GetInputRecordCount, None),
            Op::NodeComplete => (DxOp::OutputComplete, None),
            Op::NodeFinishedSharing => (DxOp::FinishedCrossGroupSharing, None),
            Op::Foreign => return self.unsupported("SPIR-V instructions"),
            op => return self.unsupported(&format!("the operation `{}`", op.name())),
        };
        args.extend(immediate.map(|number| self.u32(number)));
        Ok(smallvec![self.dx(op, super::lane_type(inst.ty), &args)])
    }

    fn barrier(&mut self, handle: Value, barrier: Barrier) -> Result<Lanes> {
        let (memory, semantics) = (self.u32(barrier.bits() & 15), self.u32(barrier.bits() >> 4));
        if handle != Value::ABSENT {
            let is_record = self.handle_type(handle).shape == Shape::NodeRecords;
            let op = if is_record { DxOp::BarrierByNodeRecordHandle } else { DxOp::BarrierByMemoryHandle };
            let handle = self.scalar(handle);
            return self.dx_void(op, &[handle, semantics]);
        }
        let orders_records = barrier.intersects(Barrier::NODE_INPUT | Barrier::NODE_OUTPUT);
        let has_scope = barrier.intersects(Barrier::GROUP_SCOPE | Barrier::DEVICE_SCOPE);
        let has_group =
            matches!(self.stage, None | Some(Stage::Compute | Stage::Mesh | Stage::Amplification | Stage::Node));
        let is_legacy = !orders_records && has_scope && (has_group || legacy_barrier(barrier) == Some(2));
        match legacy_barrier(barrier) {
            Some(mode) if is_legacy || !self.has_model(8) => {
                let mode = self.u32(mode);
                self.dx_void(DxOp::Barrier, &[mode])
            }
            _ => self.dx_void(DxOp::BarrierByMemoryType, &[memory, semantics]),
        }
    }
}
