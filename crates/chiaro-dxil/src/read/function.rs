//! A function's values, and its instructions other than DXIL's operations.

use chiaro_dxil_module::{self as dx, Attribute, AttributeKind, Block, Body, DxOp, Inst, ValueKind};
use chiaro_ir::{
    Builder, Context, Denormals, Direction, Flags, Function, Linkage, Op, Param, Scalar, Space, Type, TypeKind, Value,
};
use chiaro_opt::Values;
use chiaro_source::{Loc, Result};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::interface::Interface;
use super::{Unit, flow, node, refuse, token};
use crate::INITIALISER_PREFIX;

pub struct Reader<'a, 'u> {
    pub(super) unit: &'a mut Unit<'u>,
    pub b: Builder<'a>,
    pub body: &'u Body,
    pub interface: Option<&'a mut Interface<'u>>,
    pub shapes: Vec<flow::Shape>,
    pub depth: u64,
    pub attachments: FxHashMap<(Inst, &'u str), dx::Md>,
    /// The `extractvalue`s of each struct. They are defined along with it.
    pub fields: FxHashMap<Inst, SmallVec<[Inst; 4]>>,
    block: Block,
    slots: Vec<Slot>,
    arguments: Vec<Value>,
}

#[derive(Clone, Copy, Default)]
struct Slot {
    /// Its value, and the block in which that can be used.
    known: Option<(Value, Block)>,
    /// The variable that takes it to other blocks, or that is an `alloca` or a ray query.
    variable: Option<Value>,
    /// The variable in which edges leave a phi's next value.
    incoming: Option<Value>,
}

impl<'u> Unit<'u> {
    pub(super) fn function(
        &mut self,
        cx: &mut Context,
        id: dx::FunctionId,
        interface: Option<&mut Interface<'u>>,
    ) -> Result<Function> {
        let source = self.llvm.function(id);
        let mut func = self.heading(cx, id, interface.is_some())?;
        let Some(body) = &source.body else {
            func.linkage = Linkage::Import(source.name.clone());
            return Ok(func);
        };
        let Some(shapes) = flow::analyse(body) else { return refuse("a loop with two ways in") };
        let b = Builder::new(cx, func);
        let arguments = interface.as_ref().map_or_else(|| b.func.values().collect(), |it| it.parameters.clone());
        let attachments = body.attachments.iter().map(|it| ((it.inst, &it.kind[..]), it.node)).collect();
        let (slots, fields) = (vec![Slot::default(); body.inst_count()], FxHashMap::default());
        let mut reader = Reader {
            unit: self,
            b,
            body,
            interface,
            shapes,
            depth: 0,
            attachments,
            fields,
            block: Block(0),
            slots,
            arguments,
        };
        reader.declare_variables()?;
        body.layout.first().map_or(Ok(()), |&entry| reader.tree(entry))?;
        Ok(reader.b.finish())
    }

    fn heading(&mut self, cx: &mut Context, id: dx::FunctionId, is_entry: bool) -> Result<Function> {
        let (llvm, source) = (self.llvm, self.llvm.function(id));
        let (result, parameters) = llvm.types.signature(source.ty).filter(|_| !is_entry).unwrap_or_default();
        let annotation = self.shader.functions.iter().find(|entry| entry.0 == id).map(|entry| &entry.1.parameters);
        let is_visible = source.linkage == dx::Linkage::External && self.shader.entry_of(id).is_none();
        if is_visible && parameters.iter().chain([&result]).any(|&ty| token::holds_handle(&llvm.types, ty)) {
            return refuse("an exported or imported function that takes or gives a resource");
        }
        let mut params = Vec::new();
        for (index, &ty) in parameters.iter().enumerate() {
            let stated = annotation.and_then(|it| Direction::ALL.get(it.get(index)?.qualifier as usize)).copied();
            let (ty, direction) = match llvm.types.pointee(ty) {
                Some(contents) => (self.ty(cx, contents)?.pointer(Space::Function), stated.unwrap_or(Direction::InOut)),
                None => (self.passed(cx, ty)?, Direction::In),
            };
            params.push(Param { name: format!("parameter{index}"), ty, direction, ..Param::default() });
        }
        let mut func = Function::new(&source.name, params, self.passed(cx, result)?, Loc::default());
        if is_visible || source.name.starts_with(INITIALISER_PREFIX) && self.shader.is_library() {
            func.linkage = Linkage::Export(source.name.clone());
        }
        func.no_inline = llvm.attributes.has(source.attributes, AttributeKind::NoInline);
        func.denormals = match self.text_attribute(id, "fp32-denorm-mode") {
            Some("preserve") => Denormals::Preserve,
            Some("ftz") => Denormals::Flush,
            _ => Denormals::Any,
        };
        Ok(func)
    }

    pub(super) fn text_attribute(&self, id: dx::FunctionId, wanted: &str) -> Option<&'u str> {
        self.llvm.attributes.in_slot(self.llvm.function(id).attributes, Attribute::FUNCTION).find_map(|it| match it {
            Attribute::Text(key, value) if **key == *wanted => Some(&**value),
            _ => None,
        })
    }
}

impl Reader<'_, '_> {
    pub(super) fn refuse<T>(&self, what: &str) -> Result<T> {
        refuse(what)
    }

    /// Whether an instruction gives a number, and not an address, a handle or a struct.
    fn is_data(&self, inst: Inst) -> bool {
        let ty = self.unit.llvm.types.scalar(self.body.inst(inst).ty);
        let is_matrix = self.unit.llvm.types.get(ty).name().is_some_and(|name| name.starts_with("class.matrix."));
        let is_token = self.unit.resources.are_tokens && self.is_handle(ty);
        (ty.is_int() || ty.is_float() || is_matrix || is_token)
            && self.body.inst(inst).op != dx::Op::Dx(DxOp::AllocateRayQuery)
    }

    fn declare_variables(&mut self) -> Result<()> {
        let body = self.body;
        let mut home = vec![None; body.inst_count()];
        body.layout
            .iter()
            .for_each(|&block| body.block(block).iter().for_each(|inst| home[inst.index()] = Some(block)));
        for inst in body.insts().filter(|&inst| body.inst(inst).op == dx::Op::ExtractValue) {
            if let Some(whole) = body.operands(inst)[0].as_inst() {
                home[inst.index()] = home[whole.index()];
                self.fields.entry(whole).or_default().push(inst);
            }
        }
        for inst in body.insts() {
            let (data, operands) = (body.inst(inst), body.operands(inst));
            // An address or a handle is built where it is used, so its operands may be wanted anywhere.
            let is_deferred = self.unit.llvm.types.pointee(data.ty).is_some()
                || self.is_handle(data.ty)
                || node::is_handle(self.unit.llvm, data.ty);
            for (position, operand) in operands.iter().enumerate().filter_map(|(at, it)| Some((at, it.as_inst()?))) {
                let used_in = if data.op == dx::Op::Phi {
                    operands.get(position + 1).and_then(|it| it.as_block())
                } else {
                    home[inst.index()]
                };
                if (is_deferred || used_in != home[operand.index()])
                    && self.is_data(operand)
                    && self.slots[operand.index()].variable.is_none()
                {
                    self.slots[operand.index()].variable = Some(self.new_variable(body.inst(operand).ty)?);
                }
            }
            match data.op {
                dx::Op::Phi => self.slots[inst.index()].incoming = Some(self.new_variable(data.ty)?),
                dx::Op::Alloca { .. } => {
                    let contents = self.unit.llvm.types.pointee(data.ty).unwrap_or_default();
                    self.slots[inst.index()].variable = Some(self.new_variable(contents)?);
                }
                dx::Op::Dx(DxOp::AllocateNodeOutputRecords) => {
                    let ty = self.records_type(inst)?;
                    self.slots[inst.index()].variable = Some(self.b.var(ty));
                }
                dx::Op::Dx(DxOp::AllocateRayQuery) => {
                    let query = self.b.cx.types.intern(TypeKind::RayQuery(self.number(body.arguments(inst)[0])?));
                    self.slots[inst.index()].variable = Some(self.b.var(query));
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn is_handle(&self, ty: dx::Type) -> bool {
        self.unit.llvm.types.get(ty).name() == Some(token::HANDLE)
    }

    fn new_variable(&mut self, ty: dx::Type) -> Result<Value> {
        let ty = self.unit.ty(self.b.cx, ty)?;
        Ok(self.b.var(ty))
    }

    pub(super) fn begin_block(&mut self, block: Block) {
        self.block = block;
        for &inst in self.body.block(block) {
            if let Some(incoming) = self.slots[inst.index()].incoming {
                let value = self.b.load(incoming);
                self.define(inst, value);
            }
        }
    }

    pub(super) fn set_phis(&mut self, from: Block, to: Block) -> Result<()> {
        for &phi in self.body.block(to) {
            let Some(incoming) = self.slots[phi.index()].incoming else { break };
            if let Some(&[value, _]) = self.body.operands(phi).as_chunks().0.iter().find(|pair| pair[1] == from.into())
            {
                let value = self.value(value)?;
                self.b.store(incoming, value);
            }
        }
        Ok(())
    }

    pub(super) fn give_result(&mut self, result: Option<dx::Value>) -> Result<()> {
        let result =
            result.map(|result| self.value(result)).transpose()?.map(|result| self.reshape(result, self.b.func.result));
        self.b.terminate(Op::Return, result.as_slice());
        Ok(())
    }

    pub(super) fn define(&mut self, inst: Inst, value: Value) {
        self.slots[inst.index()].known = Some((value, self.block));
        if let Some(variable) = self.slots[inst.index()].variable {
            self.b.store(variable, value);
        }
    }

    /// Defines the fields of a struct that are extracted.
    pub(super) fn define_fields(&mut self, inst: Inst, fields: &[Value]) -> Result<()> {
        for field in self.fields.remove(&inst).unwrap_or_default() {
            let Some(&value) = fields.get(self.field_index(field)) else { return refuse("a field that is not there") };
            self.define(field, value);
        }
        Ok(())
    }

    pub(super) fn field_index(&self, field: Inst) -> usize {
        match self.body.operands(field).get(1).map(|index| index.kind()) {
            Some(ValueKind::Index(index)) => index as usize,
            _ => usize::MAX,
        }
    }

    pub(super) fn value(&mut self, value: dx::Value) -> Result<Value> {
        match value.kind() {
            ValueKind::Constant(_) => self.unit.constant(self.b.cx, value),
            ValueKind::Argument(index) if (index as usize) < self.arguments.len() => {
                Ok(self.without_rows(self.arguments[index as usize]))
            }
            ValueKind::Inst(inst) if self.is_data(inst) => match self.slots[inst.index()] {
                Slot { known: Some((known, block)), .. } if block == self.block => Ok(known),
                Slot { variable: Some(variable), .. } => Ok(self.b.load(variable)),
                _ => refuse("a value that is used before it is defined"),
            },
            _ => refuse("an address, a handle or a ray query that is used as a number"),
        }
    }

    /// The variable that holds an instruction's value, if it has one.
    pub(super) fn variable_of(&self, inst: Inst) -> Option<Value> {
        self.slots[inst.index()].variable
    }

    /// The same scalars as a matrix or a vector.
    pub(super) fn reshape(&mut self, value: Value, ty: Type) -> Value {
        if self.b.type_of(value) == ty || !ty.is_numeric() {
            return value;
        }
        let scalars = self.b.scalars(value);
        self.b.assemble(ty, &scalars)
    }

    pub(super) fn without_rows(&mut self, value: Value) -> Value {
        let ty = self.b.type_of(value);
        ty.element()
            .filter(|_| ty.is_matrix())
            .map_or(value, |it| self.reshape(value, Type::vector(it, ty.rows() * ty.lanes())))
    }

    pub(super) fn values(&mut self, values: &[dx::Value]) -> Result<Values> {
        values.iter().map(|&value| self.value(value)).collect()
    }

    /// An operand that must be a constant.
    pub(super) fn number(&self, value: dx::Value) -> Result<u32> {
        self.unit
            .llvm
            .constants
            .as_int(value)
            .map_or_else(|| refuse("a variable where a constant belongs"), |it| Ok(it as u32))
    }

    pub(super) fn query(&self, handle: dx::Value) -> Result<Value> {
        let allocation = handle.as_inst().filter(|&inst| self.body.inst(inst).op == dx::Op::Dx(DxOp::AllocateRayQuery));
        allocation
            .and_then(|inst| self.slots[inst.index()].variable)
            .map_or_else(|| refuse("a choice between ray queries"), Ok)
    }

    /// The same bits as another scalar of the same width. Booleans are 0 and 1.
    pub(super) fn reinterpret(&mut self, value: Value, to: Scalar) -> Value {
        let ty = self.b.type_of(value);
        match ty.element() {
            Some(from) if from != to && from.bits() == to.bits() => {
                self.b.op(Op::Bitcast, ty.with_element(to), &[value])
            }
            _ => self.b.convert(value, to),
        }
    }

    pub(super) fn instruction(&mut self, inst: Inst) -> Result<()> {
        let (data, operands) = (self.body.inst(inst), self.body.operands(inst));
        let is_precise = match data.op {
            dx::Op::Binary(op, flags) => op.is_float() && !flags.contains(dx::Flags::UNSAFE_ALGEBRA),
            dx::Op::Compare(predicate, flags) => predicate.is_float() && !flags.contains(dx::Flags::UNSAFE_ALGEBRA),
            _ => self.attachments.contains_key(&(inst, "dx.precise")),
        };
        self.b.flags = if is_precise { Flags::PRECISE } else { Flags::empty() };
        let value = match data.op {
            dx::Op::Dx(op) => return self.operation(inst, op),
            dx::Op::Call => return self.call(inst),
            dx::Op::Store { .. } => return self.store(operands[0], operands[1]),
            dx::Op::Atomic(_) | dx::Op::CompareExchange => return self.atomic_in_memory(inst),
            dx::Op::Phi if !self.is_data(inst) => return refuse("a choice between pointers or resources"),
            dx::Op::Phi | dx::Op::ExtractValue => return Ok(()),
            _ if !self.is_data(inst) => return Ok(()),
            dx::Op::Load { .. } if let Some(token) = self.declared_token(operands[0])? => token,
            dx::Op::Load { .. } => {
                let ty = self.unit.ty(self.b.cx, data.ty)?;
                self.load(operands[0], ty)?
            }
            op => {
                let (ty, args) = (self.unit.ty(self.b.cx, data.ty)?, self.values(operands)?);
                self.arithmetic(op, ty, &args)?
            }
        };
        self.define(inst, value);
        Ok(())
    }
}
