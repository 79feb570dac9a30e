//! Pointers, loads, stores and calls.

use chiaro_dxil_module::{self as dx, DxOp, Inst, ValueKind};
use chiaro_ir::{Op, Scalar, Space, Type, Value};
use chiaro_opt::Values;
use chiaro_source::{Limit, Result};

use super::function::Reader;
use super::refuse;
use crate::native::{ATOMICS, LLVM_ATOMICS};

impl Reader<'_, '_> {
    /// A pointer keeps the type of what it points to across a `bitcast`: each access converts.
    pub(super) fn pointer(&mut self, pointer: dx::Value) -> Result<Value> {
        let (op, operands) = match (pointer.kind(), self.unit.llvm.constants.of(pointer)) {
            (ValueKind::Global(id), _) => return self.unit.variable(self.b.cx, id),
            (ValueKind::Argument(_), _) => return self.value(pointer),
            (ValueKind::Inst(inst), _) => match self.variable_of(inst) {
                Some(variable) => return Ok(variable),
                None => (self.body.inst(inst).op, self.body.operands(inst)),
            },
            (_, Some(dx::Constant::Expression(op, operands))) => (*op, &operands[..]),
            _ => return refuse("a null or undefined pointer"),
        };
        self.depth += 1;
        self.unit.budget.check(Limit::Nesting, self.depth / 2, self.b.loc)?;
        let found = match (op, operands) {
            (dx::Op::Cast(_), &[base]) => self.pointer(base),
            (dx::Op::GetElementPtr { .. }, &[base, first, ref indices @ ..])
                if self.unit.llvm.constants.is_zero(first) =>
            {
                self.pointer(base).and_then(|base| indices.iter().try_fold(base, |base, &index| self.step(base, index)))
            }
            (dx::Op::Dx(DxOp::GetMeshPayload), _) => self.mesh_payload(pointer),
            (dx::Op::Dx(DxOp::GetNodeRecordPtr), &[_, _, records, index]) => self.record(records, index),
            _ => refuse("pointer arithmetic, or a choice between pointers"),
        };
        self.depth -= 1;
        found
    }

    fn step(&mut self, base: Value, index: dx::Value) -> Result<Value> {
        let (index, whole) = (self.value(index)?, self.b.type_of(base).pointee());
        let (index, types) = (self.b.convert(index, Scalar::U32), &self.b.cx.types);
        let has_member = |count| self.b.cx.constants.bits(index).is_some_and(|member| member < u64::from(count));
        if !types.part_count(whole).is_some_and(|count| types.as_struct(whole).is_none() || has_member(count)) {
            return refuse("a pointer that is cast to another shape");
        }
        Ok(self.b.access(base, index))
    }

    /// A pointer to a number of the same shape as `ty`, and the scalar that it has.
    fn numeric_pointer(&mut self, pointer: dx::Value, ty: Type) -> Result<(Value, Scalar)> {
        let pointer = self.pointer(pointer)?;
        let contents = self.b.type_of(pointer).pointee();
        match (contents.element(), ty.element()) {
            (Some(held), Some(wanted)) if held.bits() == wanted.bits() && contents.with_element(wanted) == ty => {
                Ok((pointer, held))
            }
            _ => refuse("an atomic operation through a pointer of another shape"),
        }
    }

    /// A pointer to each scalar of a place, in order.
    pub(super) fn scalar_pointers(&mut self, pointer: Value) -> Result<Vec<Value>> {
        let (mut pending, mut scalars) = (vec![pointer], Vec::new());
        while let Some(pointer) = pending.pop() {
            match self.b.cx.types.part_count(self.b.type_of(pointer).pointee()) {
                Some(count) => pending.extend((0..count).rev().map(|index| self.b.access_at(pointer, index))),
                None => scalars.push(pointer),
            }
            self.unit.budget.check(Limit::Instructions, self.b.func.insts.len() as u64, self.b.loc)?;
        }
        Ok(scalars)
    }

    /// Copies between places that hold the same scalars, in any shape.
    fn copy(&mut self, target: Value, source: Value) -> Result<()> {
        if self.b.type_of(target).pointee() == self.b.type_of(source).pointee() {
            self.b.copy(target, source);
            return Ok(());
        }
        let (targets, sources) = (self.scalar_pointers(target)?, self.scalar_pointers(source)?);
        let scalar = |this: &Self, pointer| this.b.type_of(pointer).pointee().element().unwrap_or(Scalar::Bool);
        let widths = |pointers: &[Value]| pointers.iter().map(|&it| scalar(self, it).bits()).collect::<Vec<_>>();
        if widths(&targets) != widths(&sources) {
            return refuse("a pointer that is cast to other scalars");
        }
        for (target, source) in targets.into_iter().zip(sources) {
            let loaded = self.b.load(source);
            let converted = self.reinterpret(loaded, scalar(self, target));
            self.b.store(target, converted);
        }
        Ok(())
    }

    pub(super) fn load(&mut self, pointer: dx::Value, ty: Type) -> Result<Value> {
        let mut pointer = self.pointer(pointer)?;
        if self.b.type_of(pointer).pointee() != ty {
            let source = std::mem::replace(&mut pointer, self.b.var(ty));
            self.copy(pointer, source)?;
        }
        Ok(self.b.load(pointer))
    }

    pub(super) fn store(&mut self, pointer: dx::Value, value: dx::Value) -> Result<()> {
        let (pointer, value) = (self.pointer(pointer)?, self.value(value)?);
        let ty = self.b.type_of(value);
        if self.b.type_of(pointer).pointee() == ty {
            self.b.store(pointer, value);
            return Ok(());
        }
        let source = self.b.var(ty);
        self.b.store(source, value);
        self.copy(pointer, source)
    }

    pub(super) fn atomic_in_memory(&mut self, inst: Inst) -> Result<()> {
        let (op, operands) = (self.body.inst(inst).op, self.body.operands(inst));
        let values = self.values(&operands[1..])?;
        let ty = self.b.type_of(values[0]);
        let (pointer, held) = self.numeric_pointer(operands[0], ty)?;
        let mut args: Values = values.iter().map(|&value| self.reinterpret(value, held)).collect();
        args.insert(0, pointer);
        let (op, combine) = match op {
            dx::Op::Atomic(op) => match LLVM_ATOMICS.iter().position(|&known| known == op) {
                Some(position) => (Op::Atomic, ATOMICS[position] as u32),
                None => return refuse("an atomic operation that HLSL lacks"),
            },
            _ => (Op::AtomicCompareExchange, 0),
        };
        let old = self.b.op_imm(op, Type::scalar(held), &args, combine);
        let old = self.reinterpret(old, held.unsigned());
        if op == Op::Atomic {
            self.define(inst, old);
            return Ok(());
        }
        let was_expected = self.b.apply(Op::IEq, &[old, values[0]]);
        self.define_fields(inst, &[old, was_expected])
    }

    pub(super) fn call(&mut self, inst: Inst) -> Result<()> {
        let callee = self.body.operands(inst)[0].as_function();
        if callee.is_some_and(|id| {
            ["llvm.lifetime.", "llvm.dbg."].iter().any(|it| self.unit.llvm.function(id).name.starts_with(it))
        }) {
            return Ok(());
        }
        let Some(&id) = callee.and_then(|id| self.unit.functions.get(&id)) else {
            return refuse("a call of an unknown function");
        };
        let (llvm, mut args, mut copies) = (self.unit.llvm, Values::new(), Vec::new());
        for &arg in self.body.arguments(inst) {
            let ty = llvm.type_in(self.body, arg);
            let Some(contents) = llvm.types.pointee(ty) else {
                let (value, ty) = (self.value(arg)?, self.unit.passed(self.b.cx, ty)?);
                args.push(self.reshape(value, ty));
                continue;
            };
            if let Some(tokens) = self.declared_tokens(arg, contents)? {
                args.push(tokens);
                continue;
            }
            // A function's pointers are to local variables, so other memory, or another shape, is copied in and out.
            let pointer = self.pointer(arg)?;
            let ty = self.b.type_of(pointer);
            let contents = self.unit.ty(self.b.cx, contents)?;
            let local = if ty == contents.pointer(Space::Function) { pointer } else { self.b.var(contents) };
            if local != pointer {
                self.copy(local, pointer)?;
                copies.extend(
                    ty.space()
                        .filter(|space| !space.is_read_only() && *space != Space::HitAttribute)
                        .map(|_| (pointer, local)),
                );
            }
            args.push(local);
        }
        let ty = self.unit.passed(self.b.cx, self.body.inst(inst).ty)?;
        let result = self.b.op_imm(Op::Call, ty, &args, id.0);
        copies.into_iter().try_for_each(|(pointer, local)| self.copy(pointer, local))?;
        let result = self.without_rows(result);
        self.define(inst, result);
        Ok(())
    }
}
