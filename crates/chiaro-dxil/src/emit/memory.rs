//! Variables, pointers, and what crosses calls.

use chiaro_dxil_module::{self as dx, AddressSpace, CastOp, DxOp};
use chiaro_ir::immediate::Combine;
use chiaro_ir::{GlobalId, GlobalKind, Op, Space, Type, Value};

use super::{Emitter, Operands};
use crate::declare::ray_parameters;
use crate::native::{ATOMICS, LLVM_ATOMICS};
use crate::target::Target;
use crate::types::Form;

impl Emitter<'_, '_> {
    pub(super) fn global(&mut self, id: GlobalId) -> dx::Value {
        let (global, key) = (self.cx.global(id), (Value::global(id), Value::ABSENT));
        let position = self.role.and_then(|role| ray_parameters(self.cx, role.entry).position(|other| other == id));
        match (&global.kind, position) {
            (_, Some(position)) => dx::Value::argument(position as u32),
            (GlobalKind::NodePort(_), _) => self.hoist(key, |this| this.node_port(id)),
            _ if global.ty.space() == Some(Space::TaskPayload) => self.hoist(key, |this| {
                let pointer = this.pointer_type(global.ty);
                this.b.dx(DxOp::GetMeshPayload, pointer, &[])
            }),
            _ => self.unit.symbols.variable(self.cx, &mut self.unit.types, self.b.module, id, self.form).into(),
        }
    }

    /// The type of a pointer to a mesh payload or a node record.
    pub(super) fn pointer_type(&mut self, ty: Type) -> dx::Type {
        let contents = self.unit.types.memory(self.b.module, ty.pointee(), Form::Arrays, false);
        let is_record = ty.space() == Some(Space::NodeRecord);
        self.b.module.types.pointer(contents, if is_record { AddressSpace::NODE_RECORD } else { AddressSpace::DEFAULT })
    }

    pub(super) fn pointee_size(&self, pointer: dx::Type) -> u32 {
        let module = &self.b.module;
        module
            .types
            .pointee(pointer)
            .map_or(0, |ty| module.types.size(ty, module.native_16bit).min(u32::MAX.into()) as u32)
    }

    fn alignment(&self, ty: dx::Type) -> u16 {
        self.b.module.types.align(ty, self.b.module.native_16bit) as u16
    }

    pub(super) fn temporary(&mut self, ty: dx::Type) -> dx::Value {
        self.b.alloca(ty, self.alignment(ty))
    }

    /// A pointer to the same place, with other contents.
    fn reinterpret(&mut self, pointer: dx::Value, contents: dx::Type) -> dx::Value {
        let from = self.b.type_of(pointer);
        let types = &mut self.b.module.types;
        let to = types.pointer(contents, types.space(from).unwrap_or_default());
        match pointer.is_constant() {
            _ if from == to => pointer,
            true => self.b.module.expression(dx::Op::Cast(CastOp::BitCast), to, &[pointer]),
            false => self.b.cast(CastOp::BitCast, pointer, to),
        }
    }

    /// The vector of a matrix class's scalars, if `ty` is one.
    fn flat_matrix(&mut self, ty: dx::Type) -> Option<dx::Type> {
        let types = &mut self.b.module.types;
        types.get(ty).name().filter(|name| name.starts_with("class.matrix."))?;
        let rows = types.member(ty, 0)?;
        let row = types.member(rows, 0)?;
        Some(types.vector(types.scalar(row), (types.length(rows)? * types.length(row)?) as u32))
    }

    /// Changes between a matrix class and the vector of its scalars, through memory as DXC does.
    pub(super) fn recast(&mut self, value: dx::Value, to: dx::Type) -> dx::Value {
        let from = self.b.type_of(value);
        if from == to {
            return value;
        }
        let vector = if self.flat_matrix(to).is_some() { from } else { to };
        let (slot, align) = (self.temporary(vector), self.alignment(vector));
        let (source, target) = (self.reinterpret(slot, from), self.reinterpret(slot, to));
        self.b.store(source, value, align);
        self.b.load(target, align)
    }

    /// A parameter's or a call's value as selection knows it.
    fn received(&mut self, value: dx::Value) -> dx::Value {
        match self.flat_matrix(self.b.type_of(value)) {
            Some(vector) => self.recast(value, vector),
            None => value,
        }
    }

    pub(super) fn parameter(&mut self, param: Value) -> dx::Value {
        let argument =
            dx::Value::argument(param.index() as u32 + u32::from(self.cx.types.as_handle(self.func.result).is_some()));
        match self.cx.types.as_handle(self.type_of(param)) {
            Some(handle) => self.handle_in_memory(param, handle, argument),
            None => self.received(argument),
        }
    }

    /// `None` is a pointer to a constant index past the end of an array, which the validator would refuse.
    pub(super) fn address_or_call(&mut self, value: Value) -> Option<dx::Value> {
        let (inst, args) = (self.func.inst(value), self.func.args(value));
        match (inst.op, Target::of(inst)) {
            (Op::Var, _) => {
                let contents = self.unit.types.memory(self.b.module, inst.ty.pointee(), self.form, false);
                Some(self.temporary(contents))
            }
            (Op::Call, _) => Some(self.call_function(value)),
            (_, Some(Target::Vector)) => {
                let ty = self.value_type(inst.ty);
                let (lanes, empty) = (self.operands(args), self.b.module.undef(ty));
                if lanes.iter().all(|lane| lane.is_constant()) {
                    return Some(self.b.module.aggregate(ty, &lanes));
                }
                Some(lanes.into_iter().zip(0..).fold(empty, |vector, (lane, index)| {
                    let index = self.b.module.i32(index);
                    self.b.insert_element(vector, lane, index)
                }))
            }
            _ => {
                let operands = self.operands(args);
                self.element(operands[0], &operands[1..])
            }
        }
    }

    fn element(&mut self, root: dx::Value, indices: &[dx::Value]) -> Option<dx::Value> {
        let (zero, mut ty) = (self.b.module.i32(0), self.b.module.types.pointee(self.b.type_of(root))?);
        let mut path = Operands::from_slice(&[zero]);
        for (position, &index) in indices.iter().enumerate() {
            if let Some(vector) = self.flat_matrix(ty) {
                let matrix = self.element(root, &indices[..position])?;
                let scalars = self.reinterpret(matrix, vector);
                return self.element(scalars, &[index]);
            }
            ty = self.b.module.types.member(ty, self.b.module.constants.as_int(index).unwrap_or(0))?;
            path.push(index);
        }
        let in_bounds = indices.iter().all(|index| index.is_constant());
        Some(if indices.is_empty() { root } else { self.b.element_pointer(root, &path, in_bounds) })
    }

    fn call_function(&mut self, call: Value) -> dx::Value {
        let (callee, args) = (dx::FunctionId(self.func.inst(call).imm), self.func.args(call));
        let module = &self.b.module;
        let mut parameters = module.types.signature(module.function(callee).ty).map_or(Vec::new(), |it| it.1.to_vec());
        let returned = self.cx.types.as_handle(self.type_of(call)).map(|handle| {
            let contents = self.b.module.types.pointee(parameters.remove(0)).unwrap_or_default();
            (handle, self.temporary(contents))
        });
        let pass = |(&arg, ty): (&Value, dx::Type)| match self.b.module.types.pointee(ty) {
            None => {
                let value = self.value(arg);
                self.recast(value, ty)
            }
            Some(contents) if self.cx.types.as_handle(self.type_of(arg)).is_some() => {
                let (slot, handle) = (self.temporary(contents), self.value(arg));
                self.store_handle(slot, handle);
                slot
            }
            Some(contents) => match self.pointer(arg) {
                Some(pointer) => self.reinterpret(pointer, contents),
                None => self.temporary(contents),
            },
        };
        let operands: Operands =
            returned.map(|it| it.1).into_iter().chain(args.iter().zip(parameters).map(pass)).collect();
        let result = self.b.call(callee, &operands);
        match returned {
            Some((handle, slot)) => self.handle_in_memory(call, handle, slot),
            None => self.received(result),
        }
    }

    pub(super) fn pointer(&mut self, pointer: Value) -> Option<dx::Value> {
        if pointer.is_inst() { self.values[pointer.index()] } else { Some(self.value(pointer)) }
    }

    /// A load, a store or an atomic. Past the end of an array, it does nothing and gives zero.
    pub(super) fn access(&mut self, value: Value) -> dx::Value {
        let (inst, args) = (self.func.inst(value), self.func.args(value));
        let ty = self.value_type(if inst.op == Op::Store { self.type_of(args[1]) } else { inst.ty });
        let Some(pointer) = self.pointer(args[0]) else { return self.b.module.zero(ty) };
        let (pointer, operands) = (self.reinterpret(pointer, ty), self.operands(&args[1..]));
        match inst.op {
            Op::Load => self.b.load(pointer, self.alignment(ty)),
            Op::Store => self.b.store(pointer, operands[0], self.alignment(ty)),
            Op::Atomic => {
                let known = ATOMICS.iter().take_while(|&&combine| combine != Combine::from_imm(inst.imm));
                self.b.atomic(LLVM_ATOMICS[known.count()], pointer, operands[0])
            }
            _ => {
                let outcome = self.b.compare_exchange(pointer, operands[0], operands[1]);
                self.b.extract_value(outcome, 0)
            }
        }
    }
}
