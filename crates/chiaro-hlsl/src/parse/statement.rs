//! Statements.

use chiaro_front::Tokens;
use chiaro_hlsl_decl::{Annotations, Attribute, AttributeArg, Modifiers, Ty, Version};
use chiaro_ir::Flags;
use chiaro_pp::TokenKind;
use chiaro_source::{Limit, Result, Span};
use smallvec::{SmallVec, smallvec};

use crate::hir::{Add, ExprId, Loop, Stmt, StmtId, StmtKind};
use crate::reader::Reader;
use crate::scope::Entity;
use crate::word::Keyword;

/// Which jumps are allowed here, and which have been seen since the innermost construct that takes them began.
#[derive(Clone, Copy, Default)]
pub struct Jumps {
    pub may_break: bool,
    pub may_continue: bool,
    pub breaks: bool,
    pub continues: bool,
    /// Whether a `case` may stand here: it is in a switch, and in no loop of that switch.
    pub may_label: bool,
}

/// Each statement attribute, its flags, and the statements that it applies to.
const HINTS: &[(&str, Flags, &[Keyword])] = &[
    ("unroll", Flags::EXPAND, LOOPS),
    ("loop", Flags::KEEP, LOOPS),
    ("fastopt", Flags::FAST_OPT, LOOPS),
    ("allow_uav_condition", Flags::empty(), LOOPS),
    ("branch", Flags::KEEP, &[Keyword::If, Keyword::Switch]),
    ("flatten", Flags::EXPAND, &[Keyword::If, Keyword::Switch]),
    ("forcecase", Flags::empty(), &[Keyword::Switch]),
    ("call", Flags::empty(), &[Keyword::Switch]),
];
const LOOPS: &[Keyword] = &[Keyword::For, Keyword::While, Keyword::Do];

impl Reader<'_> {
    #[inline(always)]
    pub fn stmt(&mut self, kind: StmtKind, completes: bool, span: Span) -> StmtId {
        self.hir.add(Stmt { kind, completes, span })
    }

    #[inline(always)]
    pub fn block_of(&mut self, statements: &[StmtId], span: Span) -> StmtId {
        if let &[only] = statements { only } else { self.block(statements, span) }
    }

    fn block(&mut self, statements: &[StmtId], span: Span) -> StmtId {
        let completes = statements.iter().all(|&statement| self.hir[statement].completes);
        let list = self.hir.add_stmts(statements);
        self.stmt(StmtKind::Block(list), completes, span)
    }

    /// Reads something whose declarations end with it.
    pub fn in_block<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let height = self.blocks.height();
        let outer = (self.here.block.replace(height), self.here.scope);
        let start = self.cursor().index;
        let result = read(self);
        self.list_block(start);
        self.blocks.unbind_to(height);
        (self.here.block, self.here.scope) = outer;
        result
    }

    /// Tells a debugger of the block that has been read from the token at an index.
    pub fn list_block(&mut self, start: usize) {
        if self.unit.options.debug_info {
            let span = self.span_since(start);
            self.module.cx.debug.iter_mut().for_each(|debug| debug.blocks.push(span));
        }
    }

    /// `{ statements }`, in the current block.
    pub fn braced_statements(&mut self) -> Result<StmtId> {
        let span = self.span();
        self.expect(TokenKind::OpenBrace)?;
        let mut statements = SmallVec::<[StmtId; 16]>::new();
        while self.in_braces() {
            self.check_memory()?;
            let known = self.inner_labels.len();
            let statement = self.recovering(Self::statement);
            if self.inner_labels.len() > known {
                let earlier = self.block_of(&statements, span);
                statements = smallvec![self.skipped_by_labels(earlier, known)?];
            }
            statement.into_iter().for_each(|statement| statements.push(statement));
        }
        self.expect(TokenKind::CloseBrace)?;
        Ok(self.block_of(&statements, span))
    }

    fn substatement(&mut self) -> Result<StmtId> {
        self.nested(|this| match this.kind() {
            TokenKind::OpenBrace => this.in_block(Self::braced_statements),
            _ => this.in_block(Self::statement),
        })
    }

    pub fn statement(&mut self) -> Result<StmtId> {
        let annotations = self.attributes()?;
        let span = self.span();
        let keyword = self.keyword();
        let jump = match keyword {
            Some(Keyword::If) => return self.in_block(|this| this.if_statement(&annotations.attributes, 1)),
            Some(Keyword::For | Keyword::While | Keyword::Do) => return self.loop_statement(&annotations.attributes),
            Some(Keyword::Switch) => {
                let hints = self.hints(&annotations.attributes)?;
                return self.nested(|this| this.in_block(|this| this.switch_statement(hints)));
            }
            Some(Keyword::Case | Keyword::Default) if self.here.jumps.may_label => return self.labelled_statement(),
            Some(Keyword::Case | Keyword::Default) => {
                bail!(span, "a case label must stand in a switch, and outside its loops")
            }
            Some(Keyword::Return) => return self.return_statement(),
            Some(Keyword::Break) if !self.here.jumps.may_break => bail!(span, "'break' is not in a loop or a switch"),
            Some(Keyword::Continue) if !self.here.jumps.may_continue => bail!(span, "'continue' is not in a loop"),
            Some(Keyword::Break) => StmtKind::Break,
            Some(Keyword::Continue) => StmtKind::Continue,
            Some(Keyword::Discard) => StmtKind::Discard,
            _ if self.kind() == TokenKind::OpenBrace => {
                self.hints(&annotations.attributes)?;
                return self.substatement();
            }
            _ => return self.simple_statement(annotations),
        };
        self.advance();
        self.expect(TokenKind::Semicolon)?;
        self.here.jumps.breaks |= keyword == Some(Keyword::Break);
        self.here.jumps.continues |= keyword == Some(Keyword::Continue);
        Ok(self.stmt(jump, keyword == Some(Keyword::Discard), span))
    }

    /// A declaration, an expression or nothing, with its `;`.
    fn simple_statement(&mut self, annotations: Annotations) -> Result<StmtId> {
        let span = self.span();
        let statements = if self.at_plain_value() {
            return self.expression_statement(&annotations.attributes);
        } else if let Some(specifier) = self.plain_specifier() {
            self.declarators(specifier, annotations)?
        } else if self.at_declaration()? {
            self.declaration(annotations)?
        } else {
            return self.expression_statement(&annotations.attributes);
        };
        Ok(self.block_of(&statements, span))
    }

    #[inline(never)]
    fn at_declaration(&mut self) -> Result<bool> {
        Ok(self.kind() == TokenKind::Semicolon
            || self.at_keyword_declaration()
            || self.at_effect()
            || self.at_type()?
            || self.at_enclosed_declarator()?)
    }

    fn expression_statement(&mut self, attributes: &[Attribute]) -> Result<StmtId> {
        let span = self.span();
        self.hints(attributes)?;
        let value = self.expression()?;
        self.expect(TokenKind::Semicolon)?;
        Ok(self.stmt(StmtKind::Expr(value), true, span))
    }

    /// Whether the statement starts as `T (name) = ` or the like, which declares the name and constructs nothing.
    fn at_enclosed_declarator(&mut self) -> Result<bool> {
        use TokenKind::*;
        let is_shaped = (1..).zip([OpenParen, Word, CloseParen]).all(|(ahead, kind)| self.kind_after(ahead) == kind)
            && matches!(self.kind_after(4), Eq | Semicolon | OpenBracket | Comma);
        Ok(is_shaped
            && self.kind() == Word
            && self.keyword().is_none()
            && matches!(self.peek_name()?.0.entity, Some(Entity::Type(..))))
    }

    /// The flags that attributes give the statement at the cursor.
    #[inline(always)]
    fn hints(&mut self, attributes: &[Attribute]) -> Result<Flags> {
        if attributes.is_empty() { Ok(Flags::empty()) } else { self.written_hints(attributes) }
    }

    fn written_hints(&mut self, attributes: &[Attribute]) -> Result<Flags> {
        let mut flags = Flags::empty();
        for Attribute { name, span, .. } in attributes {
            match HINTS.iter().find(|hint| hint.0 == name) {
                Some((_, flag, statements)) if self.keyword().is_some_and(|it| statements.contains(&it)) => {
                    flags |= *flag
                }
                Some(_) => self.warn("ignored-attributes", *span, format!("'{name}' does not apply to this statement")),
                None => self.warn("unknown-attributes", *span, format!("unknown attribute '{name}' ignored")),
            }
            if flags.contains(Flags::EXPAND | Flags::KEEP) {
                bail!(*span, "'{name}' contradicts an earlier attribute");
            }
        }
        Ok(flags)
    }

    /// An expression, or a declaration whose variable is the value. Gives the declaration too.
    pub fn condition(&mut self) -> Result<(Option<StmtId>, ExprId)> {
        if !self.at_type()? {
            return Ok((None, self.expression()?));
        }
        let specifier = self.specifier()?;
        let declarator = self.declarator(specifier, Annotations::default())?;
        let (symbol, span) = (declarator.variable.name, declarator.variable.span);
        let declaration = self.variable(declarator)?;
        let entity = self.lookup(symbol, false);
        Ok((declaration, self.named_value(super::Name { symbol, qualifier: None, entity, span })?))
    }

    fn test(&mut self) -> Result<(Option<StmtId>, ExprId)> {
        let (declaration, value) = self.condition()?;
        Ok((declaration, self.truth(value)?))
    }

    fn if_statement(&mut self, attributes: &[Attribute], chain: u64) -> Result<StmtId> {
        let hints = self.hints(attributes)?;
        let span = self.advance().span;
        self.within(self.unit.budget.check(Limit::Chain, chain, span))?;
        self.expect(TokenKind::OpenParen)?;
        let (declaration, mut condition) = self.test()?;
        self.expect(TokenKind::CloseParen)?;
        let first_label = self.inner_labels.len();
        let then = self.substatement()?;
        let first_in_else = self.inner_labels.len();
        let otherwise = match self.eat_keyword(Keyword::Else) {
            true if self.keyword() == Some(Keyword::If) => {
                Some(self.in_block(|this| this.if_statement(&[], chain + 1))?)
            }
            true => Some(self.substatement()?),
            false => None,
        };
        if self.inner_labels.len() > first_label {
            condition = self.steered_by_labels(condition, first_label, first_in_else)?;
        }
        let ends = [otherwise.is_none_or(|it| self.hir[it].completes), self.hir[then].completes];
        let completes =
            ends[0] && ends[1] || self.known_truth(condition).map_or(ends[0] || ends[1], |it| ends[usize::from(it)]);
        let statement = self.stmt(StmtKind::If { condition, then, otherwise, hints }, completes, span);
        Ok(self.after(declaration, statement))
    }

    pub fn after(&mut self, first: Option<StmtId>, statement: StmtId) -> StmtId {
        first.map_or(statement, |first| self.block_of(&[first, statement], self.hir[statement].span))
    }

    fn loop_statement(&mut self, attributes: &[Attribute]) -> Result<StmtId> {
        let hints = self.hints(attributes)?;
        let unroll_limit = match attributes.iter().find(|it| it.name == "unroll").map(|it| (&it.args[..], it.span)) {
            None | Some(([] | [AttributeArg::Int(0) | AttributeArg::Float(_)], _)) => None,
            Some((&[AttributeArg::Int(limit @ 1..=0x7FFF_FFFF)], _)) => Some(limit as u32),
            Some(([AttributeArg::Name(_)], at)) => {
                self.warn("attribute-type", at, "the count of 'unroll' is not a constant, and is ignored");
                None
            }
            Some((_, at)) => bail!(at, "'unroll' takes a positive integer constant"),
        };
        let read = |this: &mut Self| {
            let span = this.span();
            let (first, repeated, completes) = this.loop_parts(hints, unroll_limit)?;
            let statement = this.stmt(StmtKind::Loop(Box::new(repeated)), completes, span);
            Ok(this.after(first, statement))
        };
        // Before HLSL 2021, what a `for` declares outlives it.
        if self.since(Version::V2021) { self.in_block(read) } else { read(self) }
    }

    /// Gives a `for`'s first clause, the loop, and whether it can end.
    fn loop_parts(&mut self, hints: Flags, unroll_limit: Option<u32>) -> Result<(Option<StmtId>, Loop, bool)> {
        let keyword = self.keyword();
        self.advance();
        let (mut first, mut test, mut step) = (None, None, None);
        if keyword != Some(Keyword::Do) {
            self.expect(TokenKind::OpenParen)?;
            if keyword == Some(Keyword::For) {
                first = Some(self.for_initialiser()?);
                test = (self.kind() != TokenKind::Semicolon).then(|| self.test()).transpose()?;
                self.expect(TokenKind::Semicolon)?;
                step = (self.kind() != TokenKind::CloseParen).then(|| self.expression()).transpose()?;
            } else {
                test = Some(self.test()?);
            }
            self.expect(TokenKind::CloseParen)?;
        }
        let inside = Jumps { may_break: true, may_continue: true, ..Jumps::default() };
        let outer = std::mem::replace(&mut self.here.jumps, inside);
        let body = self.substatement();
        let (jumps, body) = (std::mem::replace(&mut self.here.jumps, outer), body?);
        let tests_first = keyword != Some(Keyword::Do);
        if !tests_first {
            if !self.eat_keyword(Keyword::While) {
                bail!(self.span(), "expected 'while' after the body of a 'do'");
            }
            let value = self.parenthesised()?;
            test = Some((None, self.truth(value)?));
            self.expect(TokenKind::Semicolon)?;
        }
        let (declaration, condition) = test.unzip();
        let reaches_test = tests_first || jumps.continues || self.hir[body].completes;
        let completes = jumps.breaks || reaches_test && condition.is_some_and(|it| self.known_truth(it) != Some(true));
        let repeated = Loop {
            declaration: declaration.flatten(),
            condition,
            tests_first,
            step,
            body,
            has_continue: jumps.continues,
            hints,
            unroll_limit,
        };
        Ok((first, repeated, completes))
    }

    fn for_initialiser(&mut self) -> Result<StmtId> {
        if self.since(Version::V2021) {
            return self.simple_statement(Annotations::default());
        }
        // Such a variable may take the name of another in its block, and may be declared again.
        let outer = self.here.block.replace(self.blocks.height());
        let first = self.hir.locals.len();
        let statement = self.simple_statement(Annotations::default());
        self.here.block = outer;
        self.hir.locals[first..].iter_mut().for_each(|local| local.outlives_loop = true);
        statement
    }

    /// Whether a name belongs to a `for` that has ended, so that a new variable may take it.
    pub fn is_leftover(&self, entity: Option<Entity>) -> bool {
        matches!(entity, Some(Entity::Local(local)) if self.hir[local].outlives_loop)
    }

    fn return_statement(&mut self) -> Result<StmtId> {
        let span = self.advance().span;
        let ty = self.here.function.map_or(Ty::VOID, |function| self.hir.decl(function).head.ty);
        let head = self.here.function.map(|function| self.hir.decl(function).head.modifiers);
        let value = match self.kind() {
            TokenKind::Semicolon if ty == Ty::VOID => None,
            TokenKind::Semicolon => bail!(span, "a non-void function must return a value"),
            TokenKind::OpenBrace => bail!(self.span(), "an initialiser list cannot be returned"),
            _ => Some(self.expression()?),
        };
        self.expect(TokenKind::Semicolon)?;
        if ty == Ty::VOID && value.is_some_and(|value| self.hir[value].ty != Ty::VOID) {
            bail!(span, "a void function cannot return a value");
        }
        let coherent = head.is_some_and(|it| it.contains(Modifiers::GLOBALLY_COHERENT));
        let value = value.map(|value| self.convert_for(value, ty, coherent)).transpose()?;
        Ok(self.stmt(StmtKind::Return(value), false, span))
    }
}
