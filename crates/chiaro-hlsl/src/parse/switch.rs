//! `switch`, read as groups of labels and statements.

use chiaro_front::Tokens;
use chiaro_front::cases::Group;
use chiaro_hlsl_decl::Ty;
use chiaro_ir::Flags;
use chiaro_pp::TokenKind;
use chiaro_source::{Limit, Result};
use rustc_hash::FxHashSet;

use super::Jumps;
use crate::hir::{LocalId, StmtId, StmtKind, Switch};
use crate::reader::Reader;
use crate::scope::Entity;
use crate::word::{Keyword, Word};

impl Reader<'_> {
    pub fn switch_statement(&mut self, hints: Flags) -> Result<StmtId> {
        let span = self.advance().span;
        self.expect(TokenKind::OpenParen)?;
        let (declaration, value) = self.condition()?;
        self.expect(TokenKind::CloseParen)?;
        let is_enum = self.unit.types.as_enum(self.hir[value].ty).is_some();
        let selector = self.selector(value)?;
        let inside = Jumps { may_break: true, breaks: false, ..self.here.jumps };
        let outer = std::mem::replace(&mut self.here.jumps, inside);
        let first_local = self.hir.locals.len() as u32;
        let groups = self.case_groups(self.hir[selector].ty);
        let breaks = self.here.jumps.breaks;
        self.here.jumps = Jumps { continues: self.here.jumps.continues, ..outer };
        let groups = groups?;
        let declared = self.blocks.above(self.here.block.unwrap_or(0)).filter_map(|entity| match *entity {
            Entity::Local(local) => Some(local),
            _ => None,
        });
        let shared_locals: Vec<LocalId> = declared.filter(|it| it.0 >= first_local).collect();
        for &local in &shared_locals {
            self.hir[local].written = true;
        }
        let covers = is_enum || groups.iter().any(|group| group.is_default);
        let completes = breaks || !covers || groups.last().is_none_or(|group| group.falls_through);
        let switch = Switch { selector, groups, shared_locals, hints };
        let statement = self.stmt(StmtKind::Switch(Box::new(switch)), completes, span);
        Ok(self.after(declaration, statement))
    }

    fn at_label(&self) -> bool {
        matches!(self.keyword(), Some(Keyword::Case | Keyword::Default))
    }

    /// Such a block's statements count as the switch's own.
    fn at_block_with_label(&self) -> bool {
        let inside = std::iter::successors(Some(self.here.cursor.index + 1), |&index| Some(self.after_group(index)));
        let mut inside =
            inside.take_while(|&index| !matches!(self.token_at(index).kind, TokenKind::CloseBrace | TokenKind::End));
        self.kind() == TokenKind::OpenBrace
            && inside.any(|index| matches!(self.word_at(index), Some(Word::Keyword(Keyword::Case | Keyword::Default))))
    }

    /// Statements before the first label never run, and form no group.
    fn case_groups(&mut self, ty: Ty) -> Result<Vec<Group<StmtId>>> {
        let braced = self.eat(TokenKind::OpenBrace);
        let (mut groups, mut seen) = (Vec::new(), FxHashSet::default());
        let mut open_blocks = 0;
        while self.in_braces() {
            let span = self.span();
            let (mut values, mut is_default) = (Vec::new(), false);
            while self.at_label() {
                let at = self.span();
                let value = self.label(ty)?;
                if !seen.insert(value) {
                    bail!(at, "duplicate case label");
                }
                self.within(self.unit.budget.check(Limit::Chain, values.len() as u64, at))?;
                is_default |= value.is_none();
                values.extend(value);
            }
            let mut statements = Vec::new();
            while !self.at_label() && (braced || statements.is_empty()) {
                if open_blocks > 0 && self.eat(TokenKind::CloseBrace) {
                    open_blocks -= 1;
                } else if !self.in_braces() {
                    break;
                } else if self.at_block_with_label() {
                    self.advance();
                    open_blocks += 1;
                } else {
                    statements.extend(self.recovering(Self::statement));
                }
            }
            if is_default || !values.is_empty() {
                let body = self.block_of(&statements, span);
                groups.push(Group { values, is_default, falls_through: self.hir[body].completes, body });
            }
            if !braced {
                return Ok(groups);
            }
        }
        self.expect(TokenKind::CloseBrace)?;
        Ok(groups)
    }

    /// A case's value, or nothing for the default.
    fn label(&mut self, ty: Ty) -> Result<Option<u64>> {
        let mut value = None;
        if !self.eat_keyword(Keyword::Default) {
            self.advance();
            let constant = self.conditional_expression()?;
            let bits = ty.base().map_or(64, |base| self.unit.types.scalar(base).bits());
            value = Some(self.integer_constant(constant)? as u64 & u64::MAX >> (64 - bits));
        }
        self.expect(TokenKind::Colon)?;
        Ok(value)
    }
}
