//! The capabilities of 8-bit and 16-bit types. Many devices can keep these in buffers and cannot compute with them, so
//! a type that is only loaded, stored and converted needs no more than its storage capability.

use chiaro_ir::Type;
use chiaro_spirv_words::{capability, op, storage_class};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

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
