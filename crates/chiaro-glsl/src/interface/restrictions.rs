//! What GLSL forbids of declarations and calls that could otherwise be compiled.

use chiaro_ir::{Stage, Type};
use chiaro_pp::Token;
use chiaro_source::{Result, Span};

use super::image_format;
use crate::check::Expr;
use crate::parse::Declared;
use crate::shader::Parser;
use crate::word::{ATOMIC_COUNTER, Qualifier as Q};

impl Parser<'_, '_, '_> {
    fn is_counter(&self, ty: Type) -> bool {
        self.s.profile.api == crate::Api::OpenGl && self.b.cx.types.innermost(ty) == ATOMIC_COUNTER
    }

    fn holds_matrices(&self, ty: Type) -> bool {
        !self.b.cx.types.foreign.is_empty()
            && self.holds(ty, &|ty| self.carried(ty).is_some_and(|it| it.matrix().is_some()))
    }

    /// Checks a variable that is not a block.
    #[inline]
    pub fn check_variable(&self, declared: &Declared) -> Result<()> {
        let (flags, layout, at) = (declared.qualifiers.flags, &declared.qualifiers.layout, declared.name.span);
        if self.is_counter(declared.ty) && !flags.contains(Q::UNIFORM) {
            bail!(at, "an atomic counter can only be a uniform or a parameter");
        }
        if !flags.intersects(Q::STORAGE) {
            return Ok(());
        }
        if flags.contains(Q::NON_UNIFORM) && !flags.contains(Q::IN) {
            bail!(at, "only an input, or a variable with no storage qualifier, can be 'nonuniformEXT'");
        } else if flags.contains(Q::PATCH) && flags.intersects(Q::INTERPOLATION) {
            bail!(at, "a patch's variable is not interpolated");
        } else if self.holds_matrices(declared.ty) {
            bail!(at, "a cooperative matrix cannot be '{}'", flags.keyword());
        }
        let (name, is_es) = (self.text(declared.name.text), self.s.profile.is_es);
        for (qualifier, _, at) in &layout.0 {
            let suits = match qualifier.as_str() {
                "origin_upper_left" | "pixel_center_integer" => name == "gl_FragCoord" && !is_es,
                "depth_any" | "depth_greater" | "depth_less" | "depth_unchanged" => name == "gl_FragDepth",
                "offset" => self.is_counter(declared.ty),
                "index" => self.s.profile.stage == Stage::Pixel,
                "std140" | "std430" | "scalar" | "align" | "row_major" | "column_major" | "push_constant" => false,
                "r32f" | "r32i" | "r32ui" | "r64i" | "r64ui" => true,
                format if is_es && image_format(format).is_some() => {
                    flags.intersects(Q::READ_ONLY | Q::WRITE_ONLY) || layout.has("tile_attachmentqcom")
                }
                _ => true,
            };
            if !suits {
                bail!(*at, "this variable cannot have the layout qualifier '{qualifier}'");
            }
        }
        Ok(())
    }

    pub(super) fn check_block(&mut self, name: Token, whole: &Declared, members: &[Declared]) -> Result<()> {
        let (flags, layout) = (whole.qualifiers.flags, &whole.qualifiers.layout);
        let storage = flags & Q::STORAGE;
        let refused = flags & (Q::INTERPOLATION | Q::CENTROID | Q::SAMPLE | Q::INVARIANT);
        if !refused.is_empty() {
            bail!(name.span, "a block's members can be '{}', but the block cannot", refused.keyword());
        } else if layout.has("offset") || layout.has("location") && storage.intersects(Q::UNIFORM | Q::BUFFER) {
            bail!(name.span, "this block cannot have an offset or a location");
        } else if !self.s.interface.block_names.insert((name.text, storage)) {
            bail!(name.span, "there is already a block '{}' of this storage", self.text(name.text));
        }
        let stream = layout.value("stream").or_else(|| self.s.interface.said(storage).value("stream")).unwrap_or(0);
        for Declared { name, ty, qualifiers } in members {
            if qualifiers.flags.contains(Q::NON_UNIFORM) || self.holds_matrices(*ty) || self.is_counter(*ty) {
                bail!(name.span, "a block's member cannot be non-uniform, a cooperative matrix or an atomic counter");
            } else if !self.b.cx.types.foreign.is_empty() && self.holds(*ty, &|ty| self.counted(ty).is_some()) {
                bail!(name.span, "a block cannot hold a cooperative vector, or a vector of specialised length");
            } else if qualifiers.layout.value("stream").is_some_and(|own| own != stream) {
                bail!(name.span, "a member is in its block's stream");
            }
        }
        Ok(())
    }

    /// Some calls must stand directly in `main`, before any `return`.
    pub fn check_placement(&mut self, name: &str, at: Span) -> Result<()> {
        let is_interlock = name.ends_with("InvocationInterlockARB");
        if !(is_interlock || name == "barrier" && self.s.profile.stage == Stage::Hull) {
            return Ok(());
        }
        if self.b.func.name != "main" || self.s.branches > 0 || self.s.has_returned {
            bail!(at, "'{name}' must stand in 'main', outside any branch or loop and before any 'return'");
        }
        let step = if name.starts_with("begin") { 1 } else { 2 };
        if is_interlock && std::mem::replace(&mut self.s.interface.interlock_calls, step) != step - 1 {
            bail!(at, "an interlock is begun once, and then ended once");
        }
        Ok(())
    }

    /// Checks an index that is not a constant.
    pub fn check_varying_index(&self, array: &Expr, at: Span) -> Result<()> {
        let is_handles = self.b.cx.types.as_handle(self.b.cx.types.innermost(array.ty)).is_some();
        let is_descriptors = is_handles || matches!(array.form, crate::check::Form::Block(..));
        let profile = &self.s.profile;
        if is_descriptors
            && self.is_unsized(array.ty)
            && !profile.enables("EXT_nonuniform_qualifier EXT_descriptor_heap EXT_spirv_intrinsics")
        {
            bail!(at, "an array of resources that has no length needs GL_EXT_nonuniform_qualifier for this index");
        }
        Ok(())
    }
}
