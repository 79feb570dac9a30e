//! Expressions, by precedence climbing.

use chiaro_front::literal::{Number, float_value, split_swizzle, unescape};
use chiaro_front::{BinaryOp, Tokens};
use chiaro_ir::{Flags, Op, Scalar, Type, Value};
use chiaro_pp::{Token, TokenKind};
use chiaro_source::{Limit, Result, Span};

use crate::check::{Expr, Extent, SMALL_FLOATS};
use crate::profile::Needs;
use crate::shader::Parser;
use crate::word::{self, Keyword, Qualifier, Word};

/// The precedence of `+`.
const ADDITIVE: u8 = 10;

impl Parser<'_, '_, '_> {
    pub fn parenthesised(&mut self) -> Result<Expr> {
        self.expect(TokenKind::OpenParen)?;
        let value = self.nested(Self::expression)?;
        self.expect(TokenKind::CloseParen)?;
        Ok(value)
    }

    pub fn expression(&mut self) -> Result<Expr> {
        let mut value = self.assignment_expression()?;
        while self.eat(TokenKind::Comma) {
            self.s.runtime_uses += 1;
            let next = self.assignment_expression()?;
            value = self.evaluated(next)?;
        }
        Ok(value)
    }

    pub fn assignment_expression(&mut self) -> Result<Expr> {
        let target = self.conditional_expression()?;
        let Some((compound, at)) = self.eat_assignment() else { return Ok(target) };
        let value = self.nested(Self::assignment_expression)?;
        let value = match compound {
            Some(op) => self.binary(op, &target, &value, at)?,
            None => value,
        };
        self.assign(&target, &value, at)
    }

    pub fn conditional_expression(&mut self) -> Result<Expr> {
        let condition = self.binary_expression(1)?;
        if self.kind() != TokenKind::Question {
            return Ok(condition);
        }
        let at = self.advance().span;
        let if_true =
            |this: &mut Self| this.expression().and_then(|value| this.expect(TokenKind::Colon).map(|()| value));
        self.nested(|this| this.choice(&condition, if_true, Self::assignment_expression, at))
    }

    /// Reads two alternatives, each in its own arm, and gives the one that a condition picks.
    fn choice(
        &mut self,
        condition: &Expr,
        if_true: impl FnOnce(&mut Self) -> Result<Expr>,
        if_false: impl FnOnce(&mut Self) -> Result<Expr>,
        at: Span,
    ) -> Result<Expr> {
        let (condition, uses) = (self.converted(condition, Type::BOOL)?, self.s.runtime_uses);
        let label = self.b.begin_if(condition, Flags::empty());
        let first = if_true(self)?;
        let first_value = self.whole_value(&first)?;
        let first_widened = self.widened(first.ty, first_value);
        let first_exit = self.b.exit(label, &[]);
        self.b.next_arm(&[]);
        let second = if_false(self)?;
        let second_value = self.whole_value(&second)?;
        let second_widened = self.widened(second.ty, second_value);
        let second_exit = self.b.exit(label, &[]);
        let Some(ty) = self.common_type(first.ty, second.ty).filter(|&ty| !self.holds_handles(ty)) else {
            bail!(
                at,
                "the alternatives' types '{}' and '{}' do not match",
                self.describe(first.ty),
                self.describe(second.ty)
            );
        };
        let wide = ty.element().filter(|scalar| scalar.bits() >= 32);
        let carried = match wide {
            Some(_) => [first_widened, second_widened],
            None => [(first.ty, first_value), (second.ty, second_value)],
        };
        // Alternatives of two types come out side by side, and are converted after the branch.
        let both = carried.map(|(ty, _)| ty);
        let types = &both[..if ty == Type::VOID { 0 } else { 1 + usize::from(both[0] != both[1]) }];
        for (exit, (own, value)) in [first_exit, second_exit].into_iter().zip(carried) {
            let args: Vec<Value> =
                types.iter().map(|&ty| if ty == own { value } else { self.b.cx.constants.undef(ty) }).collect();
            exit.into_iter().for_each(|exit| self.b.func.set_args(exit, &args));
        }
        let results = self.b.end(types);
        let constants =
            (uses == self.s.runtime_uses).then(|| self.specialised(first_value).zip(self.specialised(second_value)));
        let [first, second] = match (constants.flatten(), &results[..]) {
            (Some((x, y)), _) => [(first.ty, x), (second.ty, y)],
            (_, &[x, y]) if let Some(wide) = wide => [x, y].map(|value| (ty, self.b.convert(value, wide))),
            (_, &[x, y]) => [(both[0], x), (both[1], y)],
            (_, only) => return Ok(Expr::value(ty, only.first().copied().unwrap_or(Value::ABSENT), at)),
        };
        let first = self.converted(&Expr::value(first.0, first.1, at), ty)?;
        let second = self.converted(&Expr::value(second.0, second.1, at), ty)?;
        Ok(Expr::value(ty, self.b.select(condition, first, second), at))
    }

    /// A value with scalars of at least 32 bits. A device may be able to load a narrow one, but not to choose it.
    fn widened(&mut self, ty: Type, value: Value) -> (Type, Value) {
        let wide = match ty.element().filter(|scalar| scalar.bits() < 32) {
            Some(scalar) if scalar.is_float() => Scalar::F32,
            Some(scalar) if scalar.is_signed() => Scalar::I32,
            Some(scalar) if scalar.is_int() => Scalar::U32,
            _ => return (ty, value),
        };
        (ty.with_element(wide), self.b.convert(value, wide))
    }

    pub fn additive_expression(&mut self) -> Result<Expr> {
        self.binary_expression(ADDITIVE)
    }

    fn binary_expression(&mut self, lowest: u8) -> Result<Expr> {
        let mut left = self.unary_expression()?;
        while let Some((op, precedence)) =
            BinaryOp::of_token(self.kind()).filter(|&(_, precedence)| precedence >= lowest)
        {
            let at = self.advance().span;
            left = self.evaluated(left)?;
            let right = |this: &mut Self| this.binary_expression(precedence + 1);
            let truth = |value: bool| move |this: &mut Self| Ok(Expr::value(Type::BOOL, this.b.bool(value), at));
            left = match op {
                BinaryOp::LogicalAnd => self.choice(&left, right, truth(false), at)?,
                BinaryOp::LogicalOr => self.choice(&left, truth(true), right, at)?,
                _ => right(self).and_then(|right| self.binary(op, &left, &right, at))?,
            };
        }
        Ok(left)
    }

    fn unary_expression(&mut self) -> Result<Expr> {
        use TokenKind as T;
        if matches!(self.kind(), T::Plus | T::Minus | T::Bang | T::Tilde | T::PlusPlus | T::MinusMinus) {
            let operator = self.advance();
            let operand = self.nested(Self::unary_expression)?;
            return self.unary(operator.kind, &operand, operator.span);
        }
        let mut value = self.primary_expression()?;
        loop {
            let token = self.token();
            value = match token.kind {
                T::Dot if self.kind_after(2) == T::OpenParen => self.method(&value)?,
                T::Dot => {
                    self.advance();
                    let name = self.token();
                    self.expect(T::Word).or_else(|_| bail!(name.span, "expected a member's name"))?;
                    self.select_member(value, name)?
                }
                T::OpenBracket => {
                    self.advance();
                    let index = self.nested(Self::expression)?;
                    self.expect(T::CloseBracket)?;
                    self.index(value, &index, token.span)?
                }
                T::PlusPlus | T::MinusMinus => {
                    self.advance();
                    let old = self.evaluated(value.clone())?;
                    self.unary(token.kind, &value, token.span)?;
                    old
                }
                _ => return Ok(value),
            };
        }
    }

    fn method(&mut self, object: &Expr) -> Result<Expr> {
        self.advance();
        let name = self.identifier()?;
        if self.text(name.text) != "length" || !self.arguments()?.is_empty() {
            bail!(name.span, "the only method is 'length()'");
        }
        self.length(object, name.span)
    }

    fn primary_expression(&mut self) -> Result<Expr> {
        let token = self.token();
        match (token.kind, self.word()) {
            (TokenKind::Number, _) => self.number(),
            (TokenKind::OpenParen, _) => self.parenthesised(),
            (TokenKind::String, _) if self.s.profile.enables("EXT_debug_printf EXT_abort") => {
                self.advance();
                let mut escapes = self.text(token.text).split("\\\\").flat_map(|it| it.split('\\').skip(1));
                if escapes.any(|it| {
                    it.starts_with(['8', '9'])
                        || it.strip_prefix('x').is_some_and(|it| !it.starts_with(|c: char| c.is_ascii_hexdigit()))
                }) {
                    bail!(token.span, "invalid escape sequence");
                }
                self.b.cx.strings.push(unescape(self.s.names.text(token.text)));
                Ok(Expr::value(Type::VOID, self.b.u32(self.b.cx.strings.len() as u32 - 1), token.span))
            }
            (_, Some(Word::Keyword(keyword @ (Keyword::True | Keyword::False)))) => {
                self.advance();
                Ok(Expr::value(Type::BOOL, self.b.bool(keyword == Keyword::True), token.span))
            }
            (_, Some(Word::Qualifier(Qualifier::NON_UNIFORM))) => {
                self.advance();
                let inner = self.parenthesised()?;
                self.non_uniform(inner)
            }
            _ if self.at_type() => {
                let ty = self.specifier()?;
                let args: Vec<Expr> = self.arguments()?.into_iter().map(|arg| arg.1).collect();
                self.construct(ty, &args, token.span)
            }
            (TokenKind::Word, _) if self.kind_after(1) == TokenKind::OpenParen => {
                let (name, args) = (self.identifier()?, self.arguments()?);
                self.b.loc = name.span.loc();
                self.call(name, &args)
            }
            (TokenKind::Word, _) => self.identifier().and_then(|name| self.variable_named(name)),
            _ => bail!(token.span, "expected an expression"),
        }
    }

    /// Marks an index, or the index that chose a resource.
    fn non_uniform(&mut self, inner: Expr) -> Result<Expr> {
        if inner.is_integer() {
            let index = self.operand(&inner)?;
            return Ok(Expr::value(inner.ty, self.b.op(Op::NonUniform, inner.ty, &[index]), inner.span));
        }
        Ok(self.with_non_uniform_index(inner))
    }

    /// Each argument as it was written, and as it was when its turn came.
    fn arguments(&mut self) -> Result<Vec<(Expr, Expr)>> {
        self.expect(TokenKind::OpenParen)?;
        if self.word() == Some(Word::Type(chiaro_ir::TypeKind::Void)) {
            self.advance();
        }
        let mut args = Vec::new();
        while self.kind() != TokenKind::CloseParen && args.is_empty() || self.eat(TokenKind::Comma) {
            let arg = self.nested(Self::assignment_expression)?;
            args.push((arg.clone(), if self.in_memory(arg.ty) { arg } else { self.evaluated(arg)? }));
        }
        self.within(Limit::Instructions, args.len() as u64)?;
        self.expect(TokenKind::CloseParen)?;
        Ok(args)
    }

    fn number(&mut self) -> Result<Expr> {
        let token = self.advance();
        let text = self.text(token.text).to_ascii_lowercase();
        let (digits, swizzle) = split_swizzle(&text);
        let (number, suffix) = Number::parse(digits).or_else(|fault| bail!(token.span, "{fault} in '{digits}'"))?;
        let name = match (&number, suffix) {
            (Number::Integer(_), "") => "int",
            (Number::Integer(_), "u") => "uint",
            (Number::Integer(_), "l") => "int64_t",
            (Number::Integer(_), "ul") => "uint64_t",
            (Number::Integer(_), "s") => "int16_t",
            (Number::Integer(_), "us") => "uint16_t",
            (Number::Float(_), "" | "f") => "float",
            (Number::Float(_), "lf") => "double",
            (Number::Float(_), "hf") => "float16_t",
            (Number::Float(digits), _)
                if let Some(small) = SMALL_FLOATS.iter().find(|it| it.prefix.trim_end_matches("16") == suffix) =>
            {
                self.require(Needs::extension(small.extension), suffix, token.span)?;
                let number = float_value(digits, false).or_else(|fault| bail!(token.span, "{fault}"))?;
                let ty = self.small_type(small, Extent::Scalar);
                return Ok(Expr::value(ty, self.number_of(ty, number), token.span));
            }
            _ => bail!(token.span, "invalid suffix in '{digits}'"),
        };
        let Some((kind, needs)) = word::numeric(name) else { bail!(token.span, "invalid number") };
        self.require(needs, digits, token.span)?;
        let ty = self.b.cx.types.intern(kind);
        let value = match number {
            Number::Integer(value) if ty.element().map_or(64, Scalar::bits) < 64 && value > u32::MAX.into() => {
                bail!(token.span, "'{digits}' is too large for its type")
            }
            Number::Integer(value) => self.b.cx.constants.splat_bits(ty, value),
            Number::Float(digits) => {
                self.b.number(ty, float_value(digits, ty == Type::F32).or_else(|fault| bail!(token.span, "{fault}"))?)
            }
        };
        let literal = Expr::value(ty, value, token.span);
        swizzle.into_iter().flat_map(|chain| chain.split('.')).try_fold(literal, |whole, lanes| {
            let text = self.s.names.intern(lanes);
            self.select_member(whole, Token { text, ..token })
        })
    }
}
