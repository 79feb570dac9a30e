//! Making expressions, and the values of names.

use chiaro_front::already_reported;
use chiaro_hlsl_decl::{Modifiers, Ty, Version};
use chiaro_source::{Limit, Result, Span};

use crate::hir::{Add, Expr, ExprFlags, ExprId, ExprKind, GlobalId, Storage};
use crate::parse::Name;
use crate::reader::Reader;
use crate::scope::Entity;

/// The flags of a place that is declared with these modifiers.
pub fn place_flags(modifiers: Modifiers) -> ExprFlags {
    let mut flags = ExprFlags::PLACE;
    flags.set(ExprFlags::READ_ONLY, modifiers.contains(Modifiers::CONST));
    flags.set(ExprFlags::PRECISE, modifiers.contains(Modifiers::PRECISE));
    flags.set(ExprFlags::COHERENT, modifiers.contains(Modifiers::GLOBALLY_COHERENT));
    flags
}

impl Reader<'_> {
    #[inline(always)]
    fn leaf(&mut self, kind: ExprKind, ty: Ty, flags: ExprFlags, span: Span) -> ExprId {
        self.hir.add(Expr { kind, ty, flags, depth: 0, span })
    }

    #[inline(always)]
    pub fn literal(&mut self, kind: ExprKind, ty: Ty, span: Span) -> ExprId {
        self.leaf(kind, ty, ExprFlags::CONSTANT, span)
    }

    /// A value that is constant if all its operands are, and does whatever any of them does.
    #[inline]
    pub fn derived(&mut self, kind: ExprKind, ty: Ty, operands: &[ExprId], span: Span) -> Result<ExprId> {
        let (mut all, mut any, mut depth) = (ExprFlags::CONSTANT, ExprFlags::empty(), 0);
        for &operand in operands {
            let operand = &self.hir[operand];
            (all, any, depth) = (all & operand.flags, any | operand.flags, depth.max(operand.depth));
        }
        self.bounded(Limit::Chain, depth.into(), span)?;
        let flags = all | any & (ExprFlags::EFFECTS | ExprFlags::COSTLY | ExprFlags::ASSIGNS);
        Ok(self.hir.add(Expr { kind, ty, flags, depth: depth.saturating_add(1), span }))
    }

    /// Adds flags to an expression. One that has effects is not constant.
    pub fn flagged(&mut self, expr: ExprId, flags: ExprFlags) -> ExprId {
        let own = &mut self.hir[expr].flags;
        *own |= flags;
        if own.contains(ExprFlags::EFFECTS) {
            *own -= ExprFlags::CONSTANT;
        }
        expr
    }

    pub fn is_writable(&self, expr: ExprId) -> bool {
        self.hir[expr].flags & (ExprFlags::PLACE | ExprFlags::READ_ONLY) == ExprFlags::PLACE
    }

    /// Checks that a place can be written, and notes that its variable is.
    pub fn write_to(&mut self, place: ExprId, at: Span) -> Result<()> {
        if !self.is_writable(place) {
            let is_place = self.hir[place].flags.contains(ExprFlags::PLACE);
            bail!(
                at,
                "{}",
                if is_place { "a read-only value is not assignable" } else { "expression is not assignable" }
            );
        }
        match self.hir.root(place) {
            ExprKind::Local(local) => self.hir[local].written = true,
            ExprKind::Global(global) => self.hir[global].written = true,
            ExprKind::This if let Some(method) = self.here.function => self.hir[method].writes_this = true,
            _ => {}
        }
        Ok(())
    }

    pub fn is_constant_global(&self, global: GlobalId) -> bool {
        self.hir[global].storage == Storage::Constant
    }

    pub fn this(&mut self, at: Span) -> Result<ExprId> {
        let Some(ty) = self.here.this else { bail!(at, "there is no 'this' outside a method that is not static") };
        let is_const = self.here.function.is_some_and(|function| self.sources[function.0 as usize].is_const);
        Ok(self.leaf(ExprKind::This, ty, place_flags(if is_const { Modifiers::CONST } else { Modifiers::empty() }), at))
    }

    /// The place that a local or a global names, unless its declaration was faulty.
    #[inline(always)]
    pub fn variable_value(&mut self, entity: Entity, at: Span) -> Option<ExprId> {
        let (kind, ty, flags) = match entity {
            Entity::Local(local) => {
                (ExprKind::Local(local), self.hir[local].ty, place_flags(self.hir[local].modifiers))
            }
            Entity::Global(global) => (ExprKind::Global(global), self.hir[global].ty, self.global_flags(global)),
            _ => return None,
        };
        (ty != Ty::ERROR).then(|| self.leaf(kind, ty, flags, at))
    }

    pub fn named_value(&mut self, name: Name) -> Result<ExprId> {
        match name.entity.ok_or_else(|| self.undeclared(name))? {
            variable @ (Entity::Local(_) | Entity::Global(_)) => {
                self.variable_value(variable, name.span).ok_or_else(already_reported)
            }
            Entity::Constant(Ty::ERROR, _) => Err(already_reported()),
            Entity::Constant(ty, value) => Ok(self.literal(ExprKind::Int(value as u64), ty, name.span)),
            Entity::Field(..) if self.here.this.is_none() => {
                bail!(name.span, "invalid use of member '{}' without an object", self.text(name.symbol))
            }
            Entity::Field(..) => {
                let this = self.this(name.span)?;
                self.member(this, name)
            }
            Entity::Functions(_) | Entity::Intrinsic(_) => {
                bail!(name.span, "the function '{}' must be called", self.text(name.symbol))
            }
            _ => bail!(name.span, "'{}' is not a value", self.text(name.symbol)),
        }
    }

    #[inline(never)]
    fn global_flags(&self, global: GlobalId) -> ExprFlags {
        let global = &self.hir[global];
        let uniforms_change = self.unit.options.backward_compatible || self.unit.options.version == Version::V2016;
        let is_object = || self.unit.types.as_object(self.unit.types.innermost(global.ty)).is_some();
        place_flags(global.modifiers)
            | match global.storage {
                Storage::Constant => ExprFlags::CONSTANT,
                Storage::Uniform(_) if !uniforms_change && !is_object() && !global.is_output => ExprFlags::READ_ONLY,
                _ => ExprFlags::empty(),
            }
    }
}
