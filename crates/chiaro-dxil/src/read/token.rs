//! Handles that an offline library stores, passes or chooses between.
//!
//! LLVM gives them all one type, so each is read as a token: its resource's number and an index. Where a token is
//! used, it selects among the resources that it could name, which folds away once calls are inlined.

use chiaro_dxil_module::{self as dx, DxOp, Inst, TypeDef};
use chiaro_ir::{Op, Scalar, Type, Value};
use chiaro_source::Result;

use super::function::Reader;
use super::refuse;

pub const HANDLE: &str = "dx.types.Handle";
pub const TOKEN: Type = Type::vector(Scalar::U32, 2);

/// The number of a resource from the heap.
const HEAP: u32 = u32::MAX;

/// Whether a type is a resource's handle, or holds or points to one.
pub fn holds_handle(types: &dx::Types, ty: dx::Type) -> bool {
    let (mut pending, mut seen) = (vec![ty], rustc_hash::FxHashSet::default());
    while let Some(ty) = pending.pop() {
        match types.get(ty) {
            def if def.name() == Some(HANDLE) => return true,
            TypeDef::Int(_) | TypeDef::Float(_) => {}
            def => pending.extend(def.parts().filter(|&part| seen.insert(part))),
        }
    }
    false
}

impl Reader<'_, '_> {
    fn token(&mut self, number: u32, index: Value) -> Value {
        let parts = [self.b.u32(number), self.b.convert(index, Scalar::U32)];
        self.b.assemble(TOKEN, &parts)
    }

    pub(super) fn make_token(&mut self, inst: Inst, op: DxOp) -> Result<()> {
        let args = self.body.arguments(inst);
        if op == DxOp::CreateHandleForLib
            && !holds_handle(&self.unit.llvm.types, self.unit.llvm.type_in(self.body, args[0]))
        {
            let token =
                args[0].as_inst().and_then(|load| self.body.operands(load).first()).map(|&it| self.declared_token(it));
            let Some(token) = token.transpose()?.flatten() else { return refuse("a resource in memory") };
            self.define(inst, token);
            return Ok(());
        }
        let mut token = self.value(args[0])?;
        if op == DxOp::CreateHandleFromHeap {
            let index = if self.number(args[2])? == 1 { self.b.op(Op::NonUniform, Type::U32, &[token]) } else { token };
            token = self.token(HEAP, index);
        }
        self.define(inst, token);
        Ok(())
    }

    /// The number of the resource that a variable declares.
    fn resource_number(&self, variable: dx::Value) -> Option<u32> {
        let variable = Some(variable.as_global()?);
        self.unit.shader.resources.iter().flatten().position(|resource| resource.global == variable).map(|it| it as u32)
    }

    /// The token that a pointer would load, if it points into a resource's declaration.
    pub(super) fn declared_token(&mut self, pointer: dx::Value) -> Result<Option<Value>> {
        let (variable, index) = super::resource::element_of(self.unit.llvm, self.body, pointer);
        let Some(number) = self.resource_number(variable) else { return Ok(None) };
        let mut index = self.flat_index(&index)?;
        if pointer.as_inst().is_some_and(|inst| self.attachments.contains_key(&(inst, "dx.nonuniform"))) {
            index = self.b.op(Op::NonUniform, self.b.type_of(index), &[index]);
        }
        Ok(Some(self.token(number, index)))
    }

    /// A variable with the tokens that a call's argument points to, if it points into a resource's declaration.
    pub(super) fn declared_tokens(&mut self, pointer: dx::Value, contents: dx::Type) -> Result<Option<Value>> {
        let Some(first) = self.declared_token(pointer)? else { return Ok(None) };
        let ty = self.unit.ty(self.b.cx, contents)?;
        let variable = self.b.var(ty);
        let (start, words) = (self.b.extract(first, 1), self.scalar_pointers(variable)?);
        for (&[number, index], offset) in words.as_chunks().0.iter().zip(0..) {
            let (resource, offset) = (self.b.extract(first, 0), self.b.u32(offset));
            let position = self.b.apply(Op::IAdd, &[start, offset]);
            self.b.store(number, resource);
            self.b.store(index, position);
        }
        Ok(Some(variable))
    }
}
