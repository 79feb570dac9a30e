//! Precision qualifiers. They are hints, and every value is computed with the highest, but ES demands some.

use chiaro_front::Tokens;
use chiaro_ir::resource::HandleFlags;
use chiaro_ir::{HandleClass, HandleType, Scalar, Shape, Stage, Type};
use chiaro_pp::TokenKind;
use chiaro_source::{Diagnostic, Result};

use super::Qualifiers;
use crate::shader::Parser;
use crate::word::Qualifier as Q;

impl Parser<'_, '_, '_> {
    /// The rest of `precision highp float;`
    pub fn precision_statement(&mut self) -> Result<()> {
        let (qualifiers, ty) = (self.qualifiers()?, self.specifier()?);
        let is_opaque = self.b.cx.types.as_handle(ty).is_some()
            || self.as_foreign(ty).is_some()
            || ty == crate::word::ATOMIC_COUNTER;
        if qualifiers.flags != Q::PRECISION || !matches!(ty, Type::F32 | Type::I32) && !is_opaque {
            bail!(qualifiers.span, "a default precision is for 'float', 'int' or an opaque type");
        }
        let ty = self.lacking_default(ty).unwrap_or(ty);
        self.s.precisions.push(ty);
        self.expect(TokenKind::Semicolon)
    }

    /// The type of a declaration that has these qualifiers.
    pub fn qualified_type(&mut self, qualifiers: &Qualifiers) -> Result<Type> {
        let (at, ty) = (self.span(), self.specifier()?);
        if qualifiers.flags.contains(Q::PRECISION) {
            let inner = self.b.cx.types.innermost(ty);
            let is_refused = inner.element() == Some(Scalar::Bool) || self.b.cx.types.as_struct(inner).is_some();
            if is_refused && (self.s.profile.is_es || self.s.profile.api == crate::Api::Vulkan) {
                self.report(Diagnostic::error(at, format!("'{}' cannot have a precision", self.describe(inner))));
            }
        } else if self.s.profile.is_es
            && let Some(lacking) = self.lacking_default(ty).filter(|it| !self.s.precisions.contains(it))
        {
            let name = if lacking == Type::F32 {
                "'float' has no default precision in a fragment shader"
            } else {
                "this type has no default precision"
            };
            self.report(Diagnostic::error(at, format!("{name}: give one, here or in a `precision` statement")));
            self.s.precisions.push(lacking);
        }
        Ok(ty)
    }

    /// The type whose `precision` statement covers another, if ES has no default for it.
    fn lacking_default(&mut self, ty: Type) -> Option<Type> {
        let inner = self.b.cx.types.innermost(ty);
        let Some(handle) = self.b.cx.types.as_handle(inner) else {
            return (inner.element() == Some(Scalar::F32) && self.s.profile.stage == Stage::Pixel).then_some(Type::F32);
        };
        let flags = handle.flags - HandleFlags::COMBINED;
        let is_plain =
            flags.is_empty() && handle.class == HandleClass::ReadOnly && handle.element.element() == Some(Scalar::F32);
        let has_default = matches!(handle.shape, Shape::Texture2D | Shape::TextureCube) && is_plain
            || matches!(handle.shape, Shape::AccelerationStructure | Shape::Block);
        (!has_default).then(|| self.b.cx.types.handle(HandleType { flags, ..handle }))
    }
}
