//! Statements.

use chiaro_front::Tokens;
use chiaro_front::cases::{Arms, Group};
use chiaro_ir::{Flags, Label, Op, Stage, Type, Value};
use chiaro_pp::TokenKind;
use chiaro_source::{Limit, Result};
use rustc_hash::FxHashSet;

use super::Declared;
use crate::profile::Needs;
use crate::shader::Parser;
use crate::word::{Keyword, Word};

fn hints(attributes: &[String]) -> Flags {
    let hint = |name: &String| match name.as_str() {
        "unroll" | "flatten" => Flags::EXPAND,
        "dont_unroll" | "loop" | "dont_flatten" | "branch" => Flags::KEEP,
        _ => Flags::empty(),
    };
    attributes.iter().map(hint).rfind(|flags| !flags.is_empty()).unwrap_or_default()
}

impl Parser<'_, '_, '_> {
    /// `{ statements }`, in the current block.
    pub fn braced_statements(&mut self) -> Result<()> {
        self.expect(TokenKind::OpenBrace)?;
        while self.in_braces() {
            self.recovering(Self::statement);
        }
        self.expect(TokenKind::CloseBrace)
    }

    fn substatement(&mut self) -> Result<()> {
        self.nested(|this| match this.kind() {
            TokenKind::OpenBrace => this.in_block(Self::braced_statements),
            _ => this.in_block(Self::statement),
        })
    }

    fn statement(&mut self) -> Result<()> {
        self.within(Limit::Instructions, self.b.func.insts.len() as u64)?;
        let hints = hints(&self.attributes());
        let at = self.span();
        self.b.loc = at.loc();
        let (op, stage) = match self.keyword() {
            Some(Keyword::If) => return self.branching(|this| this.if_statement(hints, 1)),
            Some(Keyword::For | Keyword::While | Keyword::Do) => {
                return self.nested(|this| this.branching(|this| this.in_block(|this| this.loop_statement(hints))));
            }
            Some(Keyword::Switch) => {
                return self.nested(|this| this.branching(|this| this.in_block(|this| this.switch_statement(hints))));
            }
            Some(Keyword::Case | Keyword::Default) => {
                bail!(at, "a case label must stand directly in the braces of a switch")
            }
            Some(Keyword::Return) => return self.return_statement(),
            Some(Keyword::Break) => return self.jump(self.break_to),
            Some(Keyword::Continue) => return self.jump(self.continue_to),
            Some(Keyword::Discard) if self.s.options.discard_demotes => (Op::Discard, &[Stage::Pixel]),
            Some(Keyword::Discard | Keyword::TerminateInvocation) => (Op::Kill, &[Stage::Pixel]),
            Some(Keyword::Demote) => (Op::Discard, &[Stage::Pixel]),
            Some(Keyword::IgnoreIntersection) => (Op::IgnoreHit, &[Stage::AnyHit]),
            Some(Keyword::TerminateRay) => (Op::AcceptHitAndEndSearch, &[Stage::AnyHit]),
            _ if self.kind() == TokenKind::OpenBrace => return self.substatement(),
            _ => return self.simple_statement(),
        };
        let word = self.advance();
        self.require(Needs::NOTHING.only(stage), self.text(word.text), at)?;
        if op == Op::Discard {
            let always = self.b.bool(true);
            self.need(chiaro_spirv_words::capability::DemoteToHelperInvocation);
            self.b.op(op, Type::VOID, &[always]);
        } else {
            self.b.terminate(op, &[]);
        }
        // NVIDIA's extension spells these as calls.
        if stage == &[Stage::AnyHit] && self.s.profile.enables("NV_ray_tracing") && self.eat(TokenKind::OpenParen) {
            self.expect(TokenKind::CloseParen)?;
        }
        self.expect(TokenKind::Semicolon)
    }

    fn branching(&mut self, read: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.s.branches += 1;
        let result = read(self);
        self.s.branches -= 1;
        result
    }

    /// A declaration, an expression or nothing, with its `;`.
    fn simple_statement(&mut self) -> Result<()> {
        if self.at_declaration() || self.keyword() == Some(Keyword::Precision) {
            return self.declaration();
        }
        if self.kind() != TokenKind::Semicolon {
            self.expression()?;
        }
        self.expect(TokenKind::Semicolon)
    }

    fn jump(&mut self, target: Option<Label>) -> Result<()> {
        let word = self.advance();
        let Some(target) = target else { bail!(word.span, "there is nothing here to '{}'", self.text(word.text)) };
        self.b.exit(target, &[]);
        self.expect(TokenKind::Semicolon)
    }

    fn return_statement(&mut self) -> Result<()> {
        let at = self.advance().span;
        let (ty, place) = self.result.unwrap_or((Type::VOID, Value::ABSENT));
        if (self.kind() == TokenKind::Semicolon) != (ty == Type::VOID) {
            bail!(at, "this function returns '{}'", self.describe(ty));
        }
        self.s.has_returned = true;
        let mut result = None;
        if ty != Type::VOID {
            self.s.returns += 1;
            let value = self.expression()?;
            let value = self.converted(&value, ty)?;
            match self.in_memory(ty) {
                true => self.store(place, value),
                false => result = Some(value),
            }
        }
        self.b.terminate(Op::Return, result.as_slice());
        self.expect(TokenKind::Semicolon)
    }

    /// An expression, or a declaration whose variable is the value.
    fn condition(&mut self) -> Result<Value> {
        let value = if self.at_declaration() {
            let (qualifiers, ty, name) = (self.qualifiers()?, self.specifier()?, self.identifier()?);
            self.variable(Declared { name, ty, qualifiers })?;
            self.variable_named(name)?
        } else {
            self.expression()?
        };
        self.converted(&value, Type::BOOL)
    }

    fn if_statement(&mut self, hints: Flags, chain: u64) -> Result<()> {
        self.within(Limit::Chain, chain)?;
        self.advance();
        let condition = self.parenthesised()?;
        let condition = self.converted(&condition, Type::BOOL)?;
        self.b.begin_if(condition, hints);
        self.substatement()?;
        if self.eat_keyword(Keyword::Else) {
            self.b.next_arm(&[]);
            match self.keyword() {
                Some(Keyword::If) => self.if_statement(Flags::empty(), chain + 1)?,
                _ => self.substatement()?,
            }
        }
        self.b.end(&[]);
        Ok(())
    }

    fn leave_unless(&mut self, label: Label) -> Result<()> {
        let condition = self.condition()?;
        self.b.begin_if(condition, Flags::empty());
        self.b.next_arm(&[]);
        self.b.exit(label, &[]);
        self.b.end(&[]);
        Ok(())
    }

    fn loop_statement(&mut self, hints: Flags) -> Result<()> {
        let keyword = self.keyword();
        self.advance();
        let (open, tests_first) = (self.cursor().index, keyword != Some(Keyword::Do));
        if tests_first {
            self.expect(TokenKind::OpenParen)?;
        }
        if keyword == Some(Keyword::For) {
            self.simple_statement()?;
        }
        let (label, _) = self.b.begin_loop(&[], hints, None);
        if tests_first && (keyword != Some(Keyword::For) || self.kind() != TokenKind::Semicolon) {
            self.leave_unless(label)?;
        }
        let mut step = None;
        if keyword == Some(Keyword::For) {
            self.expect(TokenKind::Semicolon)?;
            step = (self.kind() != TokenKind::CloseParen).then_some(self.cursor().index);
            self.seek(self.after_group(open) - 1);
        }
        if tests_first {
            self.expect(TokenKind::CloseParen)?;
        }
        let body = self.b.begin_scope();
        let outer = (self.break_to.replace(label), self.continue_to.replace(body));
        self.substatement()?;
        (self.break_to, self.continue_to) = outer;
        self.b.end(&[]);
        if let Some(step) = step {
            self.at(step, |this| this.expression().and_then(|_| this.expect(TokenKind::CloseParen)))?;
        }
        if !tests_first {
            if !self.eat_keyword(Keyword::While) {
                bail!(self.span(), "expected 'while' after the body of a 'do'");
            }
            self.expect(TokenKind::OpenParen)?;
            self.leave_unless(label)?;
            self.expect(TokenKind::CloseParen)?;
            self.expect(TokenKind::Semicolon)?;
        }
        self.b.continue_loop(label, &[]);
        self.b.end(&[]);
        Ok(())
    }

    fn at_label(&self) -> bool {
        matches!(self.keyword(), Some(Keyword::Case | Keyword::Default))
    }

    fn switch_statement(&mut self, hints: Flags) -> Result<()> {
        self.advance();
        let selector = self.parenthesised()?;
        if !selector.is_integer() {
            bail!(selector.span, "a switch needs an integer, not '{}'", self.describe(selector.ty));
        }
        self.expect(TokenKind::OpenBrace)?;
        let groups = self.case_groups(selector.ty)?;
        self.expect(TokenKind::CloseBrace)?;
        let outer = (self.break_to, self.switch_block.replace(self.s.block));
        let mut arms = Arms::plan(self.operand(&selector)?, hints, &groups);
        while let Some((&start, label)) = arms.next_group(self.b, self.s.budget)? {
            self.break_to = Some(label);
            self.at(start, |this| {
                while this.in_braces() && !this.at_label() {
                    this.recovering(Self::statement);
                }
            });
        }
        (self.break_to, self.switch_block) = outer;
        Ok(())
    }

    /// Reads the labels of a switch, and finds where the statements of each group start.
    fn case_groups(&mut self, ty: Type) -> Result<Vec<Group<usize>>> {
        let (mut groups, mut seen) = (Vec::new(), FxHashSet::default());
        while self.in_braces() {
            let (mut values, mut is_default) = (Vec::new(), false);
            if !self.at_label() {
                bail!(self.span(), "a switch must start with a label");
            }
            while self.at_label() {
                let (is_case, at) = (self.keyword() == Some(Keyword::Case), self.advance().span);
                let value = is_case.then(|| self.expression().and_then(|value| self.integer(&value))).transpose()?;
                let value =
                    value.map(|value| value as u64 & u64::MAX >> (64 - ty.element().map_or(64, |it| it.bits())));
                if !seen.insert(value) {
                    bail!(at, "duplicate case label");
                }
                self.expect(TokenKind::Colon)?;
                is_default |= value.is_none();
                values.extend(value);
            }
            let body = self.cursor().index;
            while self.in_braces() && !self.at_label() {
                self.skip_group();
            }
            groups.push(Group {
                values,
                is_default,
                falls_through: !self.ends_in_jump(body, self.cursor().index),
                body,
            });
        }
        Ok(groups)
    }

    /// Whether the last of the statements between two tokens is plainly a jump, or a block that ends in one.
    fn ends_in_jump(&self, mut start: usize, mut end: usize) -> bool {
        loop {
            let (mut last, mut index) = (start, start);
            while index < end {
                let ends = matches!(self.token_at(index).kind, TokenKind::Semicolon | TokenKind::OpenBrace);
                index = self.after_group(index);
                last = if ends && index < end { index } else { last };
            }
            if last >= end || self.token_at(last).kind != TokenKind::OpenBrace {
                use Keyword::*;
                return last < end
                    && matches!(self.word_at(last), Some(Word::Keyword(Break | Continue | Return | Discard)));
            }
            (start, end) = (last + 1, end - 1);
        }
    }
}
