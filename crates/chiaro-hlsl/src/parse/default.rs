//! Default arguments.

use chiaro_front::Tokens;
use chiaro_hlsl_decl::Ty;
use chiaro_pp::TokenKind;
use chiaro_source::Result;

use super::FunctionSource;
use crate::hir::{ExprId, FunctionId};
use crate::reader::Reader;

impl Reader<'_> {
    /// What follows a parameter's `=`. In an open struct, one that cannot be read yet is skipped.
    pub(super) fn default_argument(&mut self, ty: Ty, in_open_struct: bool) -> Result<Option<ExprId>> {
        let start = self.here;
        let value = match self.enclosed(Self::initialiser) {
            Err(error) if in_open_struct => {
                let (items, _) = self.list_items(start.cursor.index - 1);
                self.here = start;
                self.seek(items.first().ok_or(error)?.end);
                return Ok(None);
            }
            value => value?,
        };
        self.need_members(ty);
        match self.initialise(ty, value) {
            // A template's default need suit only the calls that use it.
            Err(_) if in_open_struct || self.templates.is_substituting() => Ok(None),
            value => value.map(Some),
        }
    }

    /// The first `=` among the parameters of a function's first declaration.
    pub(super) fn first_default(&self, id: FunctionId) -> Option<usize> {
        let open = self.sources[id.0 as usize].declared_at;
        (open..self.after_group(open)).find(|&index| self.token_at(index).kind == TokenKind::Eq)
    }

    /// Reads a method's defaults again, now that its struct is complete, if one was skipped or names a member.
    pub(super) fn settle_defaults(&mut self, id: FunctionId) -> Result<()> {
        let FunctionSource { scope, declared_at, ref defaults, .. } = self.sources[id.0 as usize];
        let tokens = (self.first_default(id).unwrap_or(declared_at)..self.after_group(declared_at))
            .map(|index| self.token_at(index));
        let is_skipped =
            tokens.clone().filter(|token| token.kind == TokenKind::Eq).count() > defaults.iter().flatten().count();
        if is_skipped
            || tokens.filter(|token| token.kind == TokenKind::Word).any(|token| self.scopes.is_nested(token.text))
        {
            let (params, defaults) =
                self.elsewhere(declared_at, scope, |this| this.parameters(this.templates.is_instantiating()))?;
            if params.len() != self.hir.decl(id).params.len() {
                bail!(self.hir.decl(id).head.span, "a default argument that compares a later member needs parentheses");
            }
            self.sources[id.0 as usize].defaults = defaults;
        }
        if self.templates.is_instantiating() { Ok(()) } else { self.check_defaults(id) }
    }

    pub(super) fn check_defaults(&self, id: FunctionId) -> Result<()> {
        let pairs = self.sources[id.0 as usize].defaults.iter().zip(&self.hir.decl(id).params);
        match pairs.skip_while(|(default, _)| default.is_none()).find(|(default, _)| default.is_none()) {
            Some((_, param)) => bail!(param.span, "missing default argument on parameter '{}'", self.text(param.name)),
            None => Ok(()),
        }
    }
}
