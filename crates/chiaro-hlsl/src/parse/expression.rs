//! Expressions, by precedence climbing.

use chiaro_front::Tokens;
use chiaro_hlsl_decl::{Modifiers, ObjectKind, Ty};
use chiaro_pp::TokenKind;
use chiaro_source::Result;
use smallvec::SmallVec;

use super::Name;
use crate::hir::{BinaryOp, ExprId, ExprKind};
use crate::reader::Reader;
use crate::scope::Entity;
use crate::word::{Keyword, Word};

pub type Args = SmallVec<[ExprId; 6]>;

impl Reader<'_> {
    /// Reads something in brackets of its own, where `>` is an operator again.
    pub fn enclosed<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = std::mem::take(&mut self.here.in_template_args);
        let result = self.nested(read);
        self.here.in_template_args = outer;
        result
    }

    pub fn parenthesised(&mut self) -> Result<ExprId> {
        self.expect(TokenKind::OpenParen)?;
        let value = self.enclosed(Self::expression)?;
        self.expect(TokenKind::CloseParen)?;
        Ok(value)
    }

    #[inline(always)]
    pub fn expression(&mut self) -> Result<ExprId> {
        let value = self.assignment_expression()?;
        if self.kind() == TokenKind::Comma { self.sequence_after(value) } else { Ok(value) }
    }

    #[cold]
    fn sequence_after(&mut self, mut value: ExprId) -> Result<ExprId> {
        while self.kind() == TokenKind::Comma {
            let at = self.advance().span;
            let next = self.assignment_expression()?;
            value = match self.overloaded_operator(TokenKind::Comma, value, &[next], at)? {
                Some(call) => call,
                None => self.derived(ExprKind::Comma(value, next), self.hir[next].ty, &[value, next], at)?,
            };
        }
        Ok(value)
    }

    #[inline(never)]
    pub fn assignment_expression(&mut self) -> Result<ExprId> {
        let target = self.conditional_expression()?;
        let Some((compound, at)) = self.eat_assignment() else { return Ok(target) };
        let value = self.nested(Self::assignment_expression)?;
        match compound {
            Some(op) => self.update(op, target, value, false, at),
            None => self.assign(target, value, at),
        }
    }

    #[inline(always)]
    pub fn conditional_expression(&mut self) -> Result<ExprId> {
        let value = self.binary_expression(1)?;
        if self.kind() == TokenKind::Question { self.arms_after(value) } else { Ok(value) }
    }

    #[inline(never)]
    fn arms_after(&mut self, condition: ExprId) -> Result<ExprId> {
        let at = self.advance().span;
        let if_true = self.enclosed(Self::expression)?;
        self.expect(TokenKind::Colon)?;
        let if_false = self.nested(Self::assignment_expression)?;
        self.conditional(condition, if_true, if_false, at)
    }

    #[inline(always)]
    fn binary_expression(&mut self, lowest: u8) -> Result<ExprId> {
        let first = self.unary_expression()?;
        if BinaryOp::of_token(self.kind()).is_some_and(|(_, precedence)| precedence >= lowest) {
            self.operators_after(first, lowest)
        } else {
            Ok(first)
        }
    }

    #[inline(never)]
    fn operators_after(&mut self, mut left: ExprId, lowest: u8) -> Result<ExprId> {
        while let Some((op, precedence)) =
            BinaryOp::of_token(self.kind()).filter(|&(_, precedence)| precedence >= lowest)
        {
            if op == BinaryOp::LogicalXor
                || self.here.in_template_args && matches!(op, BinaryOp::Greater | BinaryOp::Shr)
            {
                break;
            }
            let operator = self.advance();
            let right = self.binary_expression(precedence + 1)?;
            left = match self.overloaded_operator(operator.kind, left, &[right], operator.span)? {
                Some(call) => call,
                None => self.binary(op, left, right, operator.span)?,
            };
        }
        Ok(left)
    }

    #[inline(always)]
    fn unary_expression(&mut self) -> Result<ExprId> {
        let value = match self.kind() {
            TokenKind::Number => self.number()?,
            TokenKind::Word if let Some(variable) = self.plain_variable() => variable,
            _ => return self.other_unary_expression(),
        };
        self.postfix_expression(value)
    }

    /// Reads the name of a variable, if that is what is here and it is one token.
    #[inline(always)]
    fn plain_variable(&mut self) -> Option<ExprId> {
        let token = self.token();
        if self.word_of(token.text) != Word::Name || self.kind_after(1) == TokenKind::ColonColon {
            return None;
        }
        let entity = self.likely_meaning(token.text)?;
        let value = self.variable_value(entity, token.span)?;
        self.advance();
        Some(value)
    }

    #[inline(never)]
    fn other_unary_expression(&mut self) -> Result<ExprId> {
        use TokenKind as T;
        let operator = self.token();
        match operator.kind {
            T::Plus | T::Minus | T::Bang | T::Tilde | T::PlusPlus | T::MinusMinus => {
                self.advance();
                let operand = self.prefixed_operand()?;
                match self.overloaded_operator(operator.kind, operand, &[], operator.span)? {
                    Some(call) => Ok(call),
                    None => self.unary(operator.kind, operand, operator.span),
                }
            }
            T::Star | T::Amp => bail!(operator.span, "pointers are not supported in HLSL"),
            T::OpenParen if let Some((ty, modifiers)) = self.parenthesised_type()? => {
                let operand = self.prefixed_operand()?;
                self.cast(operand, ty, modifiers, operator.span)
            }
            T::Word if self.eat_keyword(Keyword::Sizeof) => {
                let ty = match self.parenthesised_type()? {
                    Some((ty, _)) => ty,
                    None => self.prefixed_operand().map(|operand| self.hir[operand].ty)?,
                };
                self.size_of(ty, operator.span)
            }
            _ => {
                let primary = self.primary_expression()?;
                self.postfix_expression(primary)
            }
        }
    }

    #[inline(never)]
    fn prefixed_operand(&mut self) -> Result<ExprId> {
        self.nested(Self::unary_expression)
    }

    fn parenthesised_type(&mut self) -> Result<Option<(Ty, Modifiers)>> {
        let start = self.here.cursor;
        if !self.eat(TokenKind::OpenParen) || !self.at_type()? {
            self.here.cursor = start;
            return Ok(None);
        }
        let ty = self.enclosed(Self::type_id)?;
        self.expect(TokenKind::CloseParen)?;
        Ok(Some(ty))
    }

    fn primary_expression(&mut self) -> Result<ExprId> {
        let span = self.span();
        match (self.kind(), self.keyword()) {
            (TokenKind::Char, _) => self.character(),
            (TokenKind::String, _) => {
                let text = self.string();
                self.module.cx.strings.push(text);
                Ok(self.literal(ExprKind::Int(self.module.cx.strings.len() as u64 - 1), Ty::STRING, span))
            }
            (TokenKind::OpenParen, _) => self.parenthesised(),
            (_, Some(keyword @ (Keyword::True | Keyword::False))) => {
                self.advance();
                Ok(self.literal(ExprKind::Int((keyword == Keyword::True).into()), Ty::BOOL, span))
            }
            (_, Some(Keyword::This)) => {
                self.advance();
                self.this(span)
            }
            (_, Some(Keyword::Unsigned | Keyword::Typename | Keyword::Decltype | Keyword::Void)) => {
                let (ty, _) = self.type_name()?;
                let args = self.arguments()?;
                self.construct(ty, &args, span)
            }
            (TokenKind::Word | TokenKind::ColonColon, None | Some(Keyword::Operator | Keyword::Reserved)) => {
                let name = self.name(false)?;
                self.named_expression(name)
            }
            _ => bail!(span, "expected an expression"),
        }
    }

    fn named_expression(&mut self, name: Name) -> Result<ExprId> {
        let is_call = matches!(self.kind(), TokenKind::OpenParen | TokenKind::Less);
        match name.entity {
            Some(Entity::Type(ty, _)) if self.kind() == TokenKind::OpenParen => {
                let args = self.arguments()?;
                self.construct(ty, &args, name.span)
            }
            Some(Entity::Functions(_) | Entity::Intrinsic(_)) if is_call => self.call_expression(name, None),
            None if self.kind() == TokenKind::OpenParen => self.call_expression(name, None),
            Some(Entity::Heap(kind)) => {
                let index = self.subscript()?;
                self.heap_element(kind, index, name.span)
            }
            _ => self.named_value(name),
        }
    }

    fn call_expression(&mut self, name: Name, object: Option<ExprId>) -> Result<ExprId> {
        let first = self.here.cursor.index;
        let template_args = self.optional_template_args()?;
        let args = self.arguments()?;
        self.call(name, object, &template_args, &args, first..self.here.cursor.index)
    }

    fn arguments(&mut self) -> Result<Args> {
        self.expect(TokenKind::OpenParen)?;
        let mut args = Args::new();
        if self.kind() != TokenKind::CloseParen {
            self.enclosed(|this| {
                while args.is_empty() || this.eat(TokenKind::Comma) {
                    args.push(this.assignment_expression()?);
                }
                Ok(())
            })?;
        }
        self.expect(TokenKind::CloseParen)?;
        Ok(args)
    }

    fn subscript(&mut self) -> Result<ExprId> {
        self.expect(TokenKind::OpenBracket)?;
        let index = self.enclosed(Self::expression)?;
        self.expect(TokenKind::CloseBracket)?;
        Ok(index)
    }

    #[inline(always)]
    fn postfix_expression(&mut self, value: ExprId) -> Result<ExprId> {
        use TokenKind::*;
        if matches!(self.kind(), Dot | OpenBracket | OpenParen | PlusPlus | MinusMinus | Arrow) {
            self.suffixes(value)
        } else {
            Ok(value)
        }
    }

    #[inline(never)]
    fn suffixes(&mut self, mut value: ExprId) -> Result<ExprId> {
        loop {
            let token = self.token();
            value = match token.kind {
                TokenKind::Dot => {
                    self.advance();
                    self.member_expression(value)?
                }
                TokenKind::OpenBracket => {
                    let index = self.subscript()?;
                    match self.overloaded_operator(token.kind, value, &[index], token.span)? {
                        Some(call) => call,
                        None => self.index(value, index, token.span)?,
                    }
                }
                TokenKind::OpenParen => {
                    let args = self.arguments()?;
                    match self.overloaded_operator(token.kind, value, &args, token.span)? {
                        Some(call) => call,
                        None => bail!(
                            token.span,
                            "a value of type '{}' cannot be called",
                            self.describe(self.hir[value].ty)
                        ),
                    }
                }
                TokenKind::PlusPlus | TokenKind::MinusMinus => {
                    self.advance();
                    self.step(token.kind, value, true, token.span)?
                }
                TokenKind::Arrow => bail!(token.span, "the operator '->' is not supported in HLSL"),
                _ => return Ok(value),
            };
        }
    }

    /// A name such as `Base::member`, whose first part is looked for in a struct before it is here.
    fn qualified_member(&mut self, ty: Ty) -> Result<Name> {
        let scope = self.member_scope(ty).filter(|&scope| self.scopes.member(scope, self.token().text, true).is_some());
        self.name_in(scope, false, true)
    }

    /// What follows a `.`.
    fn member_expression(&mut self, object: ExprId) -> Result<ExprId> {
        self.eat_keyword(Keyword::Template);
        let span = self.span();
        let object = self.through_view(object)?;
        let ty = self.hir[object].ty;
        let name = if self.kind() == TokenKind::ColonColon || self.kind_after(1) == TokenKind::ColonColon {
            self.qualified_member(ty)?
        } else {
            let (start, symbol) = (self.here.cursor, self.declared_name()?);
            if ty.is_numeric() {
                return self.swizzle(object, symbol, span);
            }
            match self.member_name(ty, symbol, span) {
                Name { entity: Some(Entity::Type(..) | Entity::Template(_)), .. } => {
                    self.move_to(start);
                    self.qualified_member(ty)?
                }
                name => name,
            }
        };
        let is_texture = self.unit.types.as_object(ty).is_some_and(|it| it.kind != ObjectKind::RayQuery);
        match name.entity {
            Some(Entity::Functions(_) | Entity::Intrinsic(_)) => self.call_expression(name, Some(object)),
            None if is_texture && self.kind() == TokenKind::OpenBracket => {
                let (level, coordinate) = (self.subscript()?, self.subscript()?);
                self.texel_of_level(object, name, level, coordinate)
            }
            _ => self.member(object, name),
        }
    }
}
