//! Addresses in device memory, which are pointers of the class `PhysicalStorageBuffer`.

use chiaro_ir::{Scalar, Type, TypeKind, Value};
use chiaro_spirv_words::{capability, decoration, op, storage_class};

use super::memory::Step;
use super::types::{Form, is_native_matrix};
use super::{Id, Writer};

const CLASS: u32 = storage_class::PhysicalStorageBuffer;

impl Writer<'_> {
    pub(super) fn is_address(&self, ty: Type) -> bool {
        !ty.is_numeric() && matches!(self.cx.types.kind(ty), TypeKind::Address(_))
    }

    /// Announces an address's type. It can be part of what it points to, so that waits for `finish_addresses`.
    pub(super) fn address_type(&mut self, pointee: Type) -> Id {
        self.need(capability::PhysicalStorageBufferAddresses);
        let id = self.out.new_id();
        self.out.declarations.push(op::TypeForwardPointer, &[&[id, CLASS]]);
        self.open_addresses.push((id, pointee));
        id
    }

    pub(super) fn finish_addresses(&mut self) {
        while let Some((id, pointee)) = self.open_addresses.pop() {
            let block = self.addressed_block(pointee);
            self.out.declarations.push(op::TypePointer, &[&[id, CLASS, block]]);
        }
    }

    fn addressed_form(&self, ty: Type) -> Form {
        let stated = self.cx.types.as_struct(ty).and_then(|definition| definition.layout);
        Form::Laid { rules: stated.unwrap_or(self.storage_rules()), row_major: false }
    }

    /// The struct that holds what an address points to.
    fn addressed_block(&mut self, ty: Type) -> Id {
        let form = self.addressed_form(ty);
        self.need_narrow_storage(ty, CLASS);
        let block = match self.cx.types.as_struct(ty) {
            Some(_) => self.struct_type(ty, form, None),
            None => self.wrapper_type(ty, form, ""),
        };
        self.out.decorate(block, decoration::Block, &[]);
        block
    }

    pub(super) fn dereference(&mut self, ty: Type, address: Value) -> u32 {
        self.need(capability::PhysicalStorageBufferAddresses);
        let (from, form, id) = (self.type_of(address), self.addressed_form(ty), self.value(address));
        // Only a struct's member can say how a matrix is laid out.
        let in_block = self.is_address(from) || is_native_matrix(self.cx.types.innermost(ty));
        let base = if in_block {
            let to = self.cx.types.intern(TypeKind::Address(ty));
            self.cast_address(id, from, to)
        } else {
            self.need_narrow_storage(ty, CLASS);
            let pointee = self.type_in(ty, form);
            let pointer = self.out.pointer_type(CLASS, pointee);
            self.op(op::ConvertUToPtr, pointer, &[id])
        };
        let mut place = self.place(base, CLASS, ty, form);
        match self.cx.types.as_struct(ty) {
            Some(_) if in_block => place.step = Step::Block(0),
            None if in_block => place.indices.push(self.u32(0)),
            _ => {}
        }
        self.add_place(place)
    }

    /// Converts an address to or from another, or a `u64`.
    pub(super) fn cast_address(&mut self, id: Id, from: Type, to: Type) -> Id {
        let opcode = match (self.is_address(from), self.is_address(to)) {
            _ if from == to => return id,
            (true, true) => op::Bitcast,
            (true, false) => op::ConvertPtrToU,
            (false, _) => op::ConvertUToPtr,
        };
        let ty = self.ty(to);
        self.op(opcode, ty, &[id])
    }

    /// SPIR-V has no constant addresses, so one is made where it is used.
    pub(super) fn constant_address(&mut self, constant: Value) -> Id {
        let bits = self.cx.constants.bits(constant).unwrap_or(0);
        let words = [bits, bits >> 32].map(|word| self.cx.constants.scalar(Scalar::U32, word));
        let words = self.cx.constants.composite(Type::vector(Scalar::U32, 2), &words);
        let (words, ty) = (self.constant(words), self.ty(self.type_of(constant)));
        self.op(op::Bitcast, ty, &[words])
    }
}
