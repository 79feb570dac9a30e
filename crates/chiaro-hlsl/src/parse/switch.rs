//! `switch`, read as groups of labels and statements.

use chiaro_front::Tokens;
use chiaro_front::cases::Group;
use chiaro_hlsl_decl::Ty;
use chiaro_ir::Flags;
use chiaro_pp::TokenKind;
use chiaro_source::{Limit, Result, Span};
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
        let mut selector = self.selector(value)?;
        let inside = Jumps { may_break: true, may_label: true, breaks: false, ..self.here.jumps };
        let outer = std::mem::replace(&mut self.here.jumps, inside);
        let first_local = self.hir.locals.len() as u32;
        let first_label = self.inner_labels.len();
        let groups = self.case_groups(self.hir[selector].ty);
        let inner_labels = self.inner_labels.split_off(first_label);
        let breaks = self.here.jumps.breaks;
        self.here.jumps = Jumps { continues: self.here.jumps.continues, ..outer };
        let groups = groups?;
        let declared = self.blocks.above(self.here.block.unwrap_or(0)).filter_map(|entity| match *entity {
            Entity::Local(local) => Some(local),
            _ => None,
        });
        let mut shared_locals: Vec<LocalId> = declared.filter(|it| it.0 >= first_local).collect();
        let mut kept_selector = None;
        if !inner_labels.is_empty() {
            // A label inside a block may skip any declaration.
            shared_locals = (first_local..self.hir.locals.len() as u32).map(LocalId).collect();
            kept_selector = Some(self.settle_labels(&inner_labels, &groups, &mut selector)?);
        }
        for &local in &shared_locals {
            self.hir[local].written = true;
        }
        let covers = is_enum || groups.iter().any(|group| group.is_default);
        let completes = breaks || !covers || groups.last().is_none_or(|group| group.falls_through);
        let switch = Switch { selector, groups, shared_locals, hints };
        let statement = self.stmt(StmtKind::Switch(Box::new(switch)), completes, span);
        let statement = self.after(kept_selector, statement);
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
        // A statement with labels inside it starts a group, for those labels.
        let mut labelled: Option<(Option<StmtId>, usize)> = None;
        while self.in_braces() || labelled.is_some() {
            let span = self.span();
            let (mut values, mut is_default) = (Vec::new(), false);
            let mut inner = labelled.map_or(0..0, |(_, first)| first..self.inner_labels.len());
            loop {
                let (value, at) = match inner.next() {
                    Some(index) => (self.inner_labels[index].value, self.inner_labels[index].span),
                    None if labelled.is_none() && self.at_label() => self.label()?,
                    None => break,
                };
                let value = value.map(|value| self.case_bits(ty, value));
                if !seen.insert(value) {
                    bail!(at, "duplicate case label");
                }
                self.within(self.unit.budget.check(Limit::Chain, values.len() as u64, at))?;
                is_default |= value.is_none();
                values.extend(value);
            }
            let mut statements = Vec::from_iter(labelled.take().and_then(|(statement, _)| statement));
            while !self.at_label() && (braced || statements.is_empty()) {
                if open_blocks > 0 && self.eat(TokenKind::CloseBrace) {
                    open_blocks -= 1;
                } else if !self.in_braces() {
                    break;
                } else if self.at_block_with_label() {
                    self.advance();
                    open_blocks += 1;
                } else {
                    let known = self.inner_labels.len();
                    let statement = self.recovering(Self::statement);
                    if self.inner_labels.len() > known {
                        labelled = Some((statement, known));
                        break;
                    }
                    statements.extend(statement);
                }
            }
            if is_default || !values.is_empty() {
                let body = self.block_of(&statements, span);
                groups.push(Group { values, is_default, falls_through: self.hir[body].completes, body });
            }
            if !braced && labelled.is_none() {
                return Ok(groups);
            }
        }
        self.expect(TokenKind::CloseBrace)?;
        Ok(groups)
    }

    /// A case's value, or nothing for the default, and where it stands.
    pub fn label(&mut self) -> Result<(Option<i64>, Span)> {
        let (mut value, at) = (None, self.span());
        if !self.eat_keyword(Keyword::Default) {
            self.advance();
            let constant = self.conditional_expression()?;
            value = Some(self.integer_constant(constant)?);
        }
        self.expect(TokenKind::Colon)?;
        Ok((value, at))
    }

    pub fn case_bits(&self, selector: Ty, value: i64) -> u64 {
        let bits = selector.base().map_or(64, |base| self.unit.types.scalar(base).bits());
        value as u64 & u64::MAX >> (64 - bits)
    }
}
