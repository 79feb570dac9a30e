//! The capabilities of 8-bit and 16-bit types. Many devices can keep these in buffers and cannot compute with them, so
//! a type that is only loaded, stored and converted needs no more than its storage capability.

use chiaro_ir::constant::{float_from_bits, sign_extend};
use chiaro_ir::{Constant, Inst, Op, Scalar, Type, Value};
use chiaro_spirv_words::{capability, op, storage_class};
use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

use super::code::Operands;
use super::types::{Form, widened};
use super::{Id, Writer};

impl Writer<'_> {
    /// Declares what a variable of this class needs to hold the narrow scalars in a type.
    pub(super) fn need_narrow_storage(&mut self, ty: Type, class: u32) {
        let (bytes, halves) = match class {
            storage_class::Input | storage_class::Output => (None, capability::StorageInputOutput16),
            storage_class::PushConstant => (Some(capability::StoragePushConstant8), capability::StoragePushConstant16),
            storage_class::Uniform => {
                (Some(capability::UniformAndStorageBuffer8BitAccess), capability::UniformAndStorageBuffer16BitAccess)
            }
            _ => (Some(capability::StorageBuffer8BitAccess), capability::StorageBuffer16BitAccess),
        };
        let mut seen = FxHashSet::default();
        let mut pending: SmallVec<[Type; 8]> = SmallVec::from_slice(&[ty]);
        while let Some(ty) = pending.pop() {
            let leaf = self.cx.types.innermost(ty);
            match (leaf.element().map(|scalar| widened(scalar).bits()), self.cx.types.as_struct(leaf)) {
                (Some(8), _) => bytes.into_iter().for_each(|number| self.need(number)),
                (Some(16), _) => self.need(halves),
                (_, Some(it)) if seen.insert(leaf) => pending.extend(it.members.iter().map(|member| member.ty)),
                _ => {}
            }
        }
    }

    /// Marks a vector as narrow if its lanes are. Any other composite of narrow parts counts as computing, unless it is
    /// an array or a struct in a buffer or an interface.
    pub(super) fn inherit_narrow(&mut self, id: Id, ty: Type, form: Form) {
        if self.narrow.is_empty() || form != Form::Logical && !ty.is_numeric() {
            return;
        }
        let count =
            self.cx.types.as_struct(ty).map_or(self.cx.types.part_count(ty).map_or(0, |_| 1), |it| it.members.len());
        for index in 0..count as u32 {
            let part = self.ty(self.cx.types.part(ty, index));
            match self.narrow.get(&part) {
                Some(&number) if ty.is_vector() => _ = self.narrow.insert(id, number),
                _ => self.compute_with(part),
            }
        }
    }

    /// Notes that a type or a value is used for more than storage.
    pub(super) fn compute_with(&mut self, id: Id) {
        if let Some(&number) = self.narrow.get(&id) {
            self.need(number);
        }
    }

    /// The operand of a store. A narrow constant would need its type's own capability, so a wide one is converted.
    pub(super) fn stored_value(&mut self, value: Value) -> Id {
        let ty = self.type_of(value);
        let is_storage_only = value.is_constant() && self.is_storage_only(ty);
        match is_storage_only.then(|| self.widened_constant(value)).flatten() {
            Some(wide) => {
                let id = self.constant(wide);
                self.convert(id, self.type_of(wide), ty)
            }
            None => self.value(value),
        }
    }

    /// Whether a scalar or a vector is narrow, and nothing has computed with its kind yet.
    fn is_storage_only(&mut self, ty: Type) -> bool {
        !self.narrow.is_empty() && (ty.is_scalar() || ty.is_vector()) && {
            let id = self.ty(ty);
            self.narrow.get(&id).is_some_and(|&number| !self.out.has_capability(number))
        }
    }

    /// Simplification moves a conversion to a narrow type before a splat or a select, or merges it with another. This
    /// puts it last again where that saves the type's own capability.
    pub(super) fn narrowed_last(&mut self, inst: Inst, args: &[Value]) -> Option<Id> {
        if !self.is_storage_only(inst.ty) {
            return None;
        }
        let (id, wide) = match (inst.op, args) {
            (Op::Splat, &[lane]) => {
                let source = [Op::SConvert, Op::UConvert, Op::FConvert]
                    .into_iter()
                    .find_map(|op| self.func.args_of(op, lane))?[0];
                let wide = inst.ty.with_element(self.type_of(source).element().filter(|it| it.bits() >= 32)?);
                let parts: SmallVec<[Id; 4]> = smallvec![self.value(source); inst.ty.lanes() as usize];
                (self.assemble(wide, &parts), wide)
            }
            (Op::Select, &[condition, x, y]) if x.is_constant() && y.is_constant() => {
                let arms = [condition, self.widened_constant(x)?, self.widened_constant(y)?];
                let mut wide = inst;
                wide.ty = self.type_of(arms[1]);
                (self.composite(wide, &arms), wide.ty)
            }
            (Op::UConvert, &[byte])
                if inst.ty.element() == Some(Scalar::I16) && self.type_of(byte).element() == Some(Scalar::U8) =>
            {
                let (id, wide) = (self.value(byte), inst.ty.with_element(Scalar::U32));
                (self.convert(id, self.type_of(byte), wide), wide)
            }
            _ => return None,
        };
        Some(self.convert(id, wide, inst.ty))
    }

    fn widened_constant(&mut self, value: Value) -> Option<Value> {
        let ty = self.type_of(value);
        let scalar = ty.element()?;
        let (wide, number): (_, fn(Scalar, u64) -> f64) = match scalar {
            _ if scalar.is_float() => (Scalar::F32, float_from_bits),
            _ if scalar.is_signed() => (Scalar::I32, |scalar, bits| sign_extend(scalar, bits) as f64),
            _ => (Scalar::U32, |_, bits| bits as f64),
        };
        match self.cx.constants.get(value)? {
            Constant::Scalar(bits) => {
                // Converting a NaN need not keep its bits.
                let number = Some(number(scalar, bits)).filter(|number| !number.is_nan())?;
                Some(self.cx.constants.number(Type::scalar(wide), number))
            }
            Constant::Composite(parts) => {
                let parts: SmallVec<[Value; 4]> = parts.into();
                let parts = parts.into_iter().map(|part| self.widened_constant(part));
                let parts: SmallVec<[Value; 4]> = parts.collect::<Option<_>>()?;
                Some(self.cx.constants.composite(ty.with_element(wide), &parts))
            }
            Constant::Zero | Constant::Undef => None,
        }
    }

    /// Follows narrow values through an instruction.
    #[cold]
    pub(super) fn note_narrow(&mut self, opcode: u32, ty: Id, result: Id, Operands(before, _, after): Operands) {
        if !matches!(opcode, op::Load | op::Store | op::FConvert | op::SConvert | op::UConvert) {
            before.iter().chain(after).chain([&ty]).for_each(|&id| self.compute_with(id));
        } else if let Some(&number) = self.narrow.get(&ty) {
            self.narrow.insert(result, number);
        }
    }

    /// A type that no storage capability allows needs its own.
    pub(super) fn finish_narrow(&mut self) {
        use capability::*;
        let bytes = [StorageBuffer8BitAccess, UniformAndStorageBuffer8BitAccess, StoragePushConstant8];
        let halves =
            [StorageBuffer16BitAccess, UniformAndStorageBuffer16BitAccess, StoragePushConstant16, StorageInputOutput16];
        for (own, storage) in [(Int8, &bytes[..]), (Int16, &halves), (Float16, &halves)] {
            if self.narrow.values().any(|&number| number == own)
                && !storage.iter().any(|&it| self.out.has_capability(it))
            {
                self.need(own);
            }
        }
    }
}
