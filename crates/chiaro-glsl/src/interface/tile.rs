//! GL_EXT_shader_tile_image: a fragment shader reads its own attachments.

use chiaro_ir::module::STORAGE_CLASS;
use chiaro_ir::types::ForeignTypeOperand::{self, Literal};
use chiaro_ir::{GlobalKind, Space, Type};
use chiaro_pp::Token;
use chiaro_source::Result;
use chiaro_spirv_words::{capability, decoration::Location, dim, op, storage_class};

use super::decoration;
use crate::check::Expr;
use crate::parse::Declared;
use crate::shader::Parser;
use crate::word::{Qualifier as Q, TILE_IMAGES};

impl Parser<'_, '_, '_> {
    pub fn attachment_type(&mut self, name: Token) -> Result<Type> {
        self.require(TILE_IMAGES, self.text(name.text), name.span)?;
        self.need(capability::TileImageColorReadAccessEXT);
        let scalar = match self.text(name.text).as_bytes()[0] {
            b'i' => Type::I32,
            b'u' => Type::U32,
            _ => Type::F32,
        };
        let rest = [dim::TileImageDataEXT, 0, 0, 0, 2, 0].map(Literal);
        Ok(self.foreign_type(op::TypeImage, [&[ForeignTypeOperand::Type(scalar)], &rest[..]].concat()))
    }

    /// The texel of an attachment.
    pub fn attachment_texel(&self, ty: Type) -> Option<Type> {
        match self.as_foreign(ty)? {
            (op::TypeImage, &[ForeignTypeOperand::Type(scalar), Literal(dim::TileImageDataEXT), ..]) => {
                Some(Type::vector(scalar.element()?, 4))
            }
            _ => None,
        }
    }

    pub(super) fn tile_image(&mut self, mut declared: Declared) -> Result<Expr> {
        let (layout, at) = (&declared.qualifiers.layout, declared.name.span);
        self.allow_only(&declared.qualifiers, Q::TILE_IMAGE, Q::TILE_IMAGE, "a tile image")?;
        let texel = self.attachment_texel(self.b.cx.types.innermost(declared.ty));
        let Some((location, texel)) = layout.value("location").zip(texel) else {
            bail!(at, "a tile image is an attachment with a location");
        };
        declared.ty = self.sized_by_use(&declared)?;
        let texels = self.with_innermost(declared.ty, texel);
        self.claim_locations(&declared, texels)?;
        let notes = [decoration(STORAGE_CLASS, &[storage_class::TileImageEXT]), decoration(Location, &[location])];
        declared.qualifiers.decorations.extend(notes);
        let pointer = self.global(&declared, Space::Uniform, GlobalKind::Variable(None));
        Ok(Expr::memory(declared.ty, pointer, at))
    }
}
