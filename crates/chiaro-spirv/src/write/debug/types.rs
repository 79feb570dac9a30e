//! Types, as a debugger is to show them.

use chiaro_ir::{Scalar, Type, TypeKind};
use chiaro_spirv_words::{
    shader_debug_info as debug, shader_debug_info_base_type_attribute_encoding as encoding,
    shader_debug_info_composite_type as composite, shader_debug_info_flags as flags,
};

use super::{Describer, Id};

impl Describer<'_, '_> {
    pub(super) fn ty(&mut self, ty: Type) -> Id {
        if let Some(&known) = self.d.types.get(&ty) {
            return known;
        }
        let id = match self.w.cx.types.kind(ty) {
            TypeKind::Void => self.d.void,
            TypeKind::Scalar(scalar) => self.scalar(scalar),
            TypeKind::Vector(scalar, 1) => self.ty(Type::scalar(scalar)),
            TypeKind::Matrix(_, 1, _) => self.ty(ty.numeric_part()),
            TypeKind::Vector(_, 2..=4) => self.repeated(debug::DebugTypeVector, ty, &[]),
            // HLSL's rows are SPIR-V's columns, so its matrices would be shown transposed.
            TypeKind::Matrix(_, _, 2..) if self.w.options.shader_model.is_none() => {
                let by_columns = self.w.number(Type::BOOL, 1.0);
                self.repeated(debug::DebugTypeMatrix, ty, &[by_columns])
            }
            TypeKind::Vector(..) | TypeKind::Matrix(..) | TypeKind::Array(..) => {
                self.repeated(debug::DebugTypeArray, ty, &[])
            }
            _ => self.structure(ty),
        };
        *self.d.types.entry(ty).or_insert(id)
    }

    fn bits(&mut self, ty: Type) -> u32 {
        self.d.extents.size(&self.w.cx.types, ty).bits
    }

    fn scalar(&mut self, scalar: Scalar) -> Id {
        let encoding = match scalar {
            Scalar::Bool => encoding::Boolean,
            _ if scalar.is_float() => encoding::Float,
            _ if scalar.is_signed() => encoding::Signed,
            _ => encoding::Unsigned,
        };
        let bits = if scalar.is_min_precision() { 32 } else { self.bits(Type::scalar(scalar)) };
        let (name, [bits, encoding, none]) = (self.string(scalar.source_name()), self.numbers([bits, encoding, 0]));
        self.declare(debug::DebugTypeBasic, &[name, bits, encoding, none])
    }

    fn repeated(&mut self, instruction: u32, ty: Type, more: &[Id]) -> Id {
        let (part, count) = (self.w.cx.types.part(ty, 0), self.w.cx.types.part_count(ty));
        let head = [self.ty(part), self.w.u32(count.unwrap_or(0))];
        self.declare(instruction, &[&head, more].concat())
    }

    /// A struct, or anything that has nothing to show.
    fn structure(&mut self, ty: Type) -> Id {
        let definition = self.w.cx.types.as_struct(ty).cloned();
        let (own, mut members) = (definition.as_ref().map_or(&[][..], |it| &it.members), Vec::new());
        for (member, index) in own.iter().zip(0..) {
            let (start, bits) = (self.d.extents.start(&self.w.cx.types, ty, index).bits, self.bits(member.ty));
            let head = [self.new_string(&member.name), self.ty(member.ty)];
            let operands =
                [&head[..], &self.position(member.loc), &self.numbers([start, bits, flags::FlagIsPublic])].concat();
            members.push(self.declare(debug::DebugTypeMember, &operands));
        }
        let (name, bits) = (self.new_string(definition.as_ref().map_or("@opaque", |it| &it.name)), self.bits(ty));
        let [tag, bits, public] = self.numbers([composite::Structure, bits, flags::FlagIsPublic]);
        let size = if definition.is_some() { bits } else { self.only(debug::DebugInfoNone) };
        let at = self.position(own.first().map(|first| first.loc).unwrap_or_default());
        self.declare(
            debug::DebugTypeComposite,
            &[&[name, tag], &at[..], &[self.d.unit, name, size, public], &members].concat(),
        )
    }
}
