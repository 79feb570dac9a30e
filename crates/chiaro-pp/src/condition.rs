//! The expressions of `#if` and `#elif`, in 64-bit integers.

use chiaro_source::{Diagnostic, Limit, Result, Symbol};

use crate::TokenKind::{self, *};
use crate::preprocessor::Preprocessor;
use crate::token::{Lexeme, escaped};

impl Preprocessor<'_> {
    /// Evaluates the rest of a directive's line. A faulty expression is reported, and is false.
    pub fn condition(&mut self, line: &[Lexeme]) -> Result<bool> {
        let Some(expanded) = self.expand_condition(line)? else { return Ok(false) };
        let mut parser = Parser { preprocessor: self, rest: &expanded, depth: 0 };
        let value = parser.expression(0, true).and_then(|value| match parser.rest[0] {
            end if end.is_end() => Ok(value),
            extra => {
                Err(Diagnostic::error(extra.span, "token is not a valid binary operator in a preprocessor expression"))
            }
        });
        Ok(self.diagnostics.report(value).is_some_and(|value| value.bits != 0))
    }

    /// Expands macros and answers each `defined`. The last token marks the end.
    fn expand_condition(&mut self, line: &[Lexeme]) -> Result<Option<Vec<Lexeme>>> {
        self.expansions.push_fenced(line, self.lexer.loc().into());
        let (mut expanded, mut faulty) = (Vec::with_capacity(line.len() + 1), false);
        loop {
            let mut lexeme = self.next_expanded()?;
            if lexeme.kind == Word && self.names.text(lexeme.text) == "defined" {
                let tested = self.operand_of_defined()?;
                faulty |= tested.is_none();
                let defined = tested.and_then(|name| self.lookup(name)).is_some();
                lexeme = Lexeme::new(Number, self.names.intern(if defined { "1" } else { "0" }), lexeme.span);
            }
            expanded.push(lexeme);
            if lexeme.is_end() {
                return Ok((!faulty).then_some(expanded));
            }
        }
    }

    fn operand_of_defined(&mut self) -> Result<Option<Symbol>> {
        let mut name = self.next_unexpanded()?;
        let parenthesised = name.kind == OpenParen;
        if parenthesised {
            name = self.next_unexpanded()?;
        }
        let (found, message) = if name.kind != Word {
            (name, "'defined' needs a macro name")
        } else if parenthesised
            && let close = self.next_unexpanded()?
            && close.kind != CloseParen
        {
            (close, "missing ')' after 'defined'")
        } else {
            return Ok(Some(name.text));
        };
        self.expansions.unread(found);
        self.error(found.span, message);
        Ok(None)
    }
}

#[derive(Clone, Copy)]
struct Value {
    bits: u64,
    unsigned: bool,
}

impl From<bool> for Value {
    fn from(value: bool) -> Value {
        Value { bits: value.into(), unsigned: false }
    }
}

fn precedence(operator: TokenKind) -> Option<u8> {
    Some(match operator {
        Comma => 0,
        Question => 1,
        PipePipe => 2,
        AmpAmp => 3,
        Pipe => 4,
        Caret => 5,
        Amp => 6,
        EqEq | BangEq => 7,
        Less | Greater | LessEq | GreaterEq => 8,
        Shl | Shr => 9,
        Plus | Minus => 10,
        Star | Slash | Percent => 11,
        _ => return None,
    })
}

struct Parser<'a, 'b> {
    preprocessor: &'a Preprocessor<'b>,
    rest: &'a [Lexeme],
    depth: u64,
}

impl Parser<'_, '_> {
    fn advance(&mut self) -> Lexeme {
        let next = self.rest[0];
        self.rest = &self.rest[usize::from(!next.is_end())..];
        next
    }

    fn expect(&mut self, kind: TokenKind) -> Result<()> {
        match self.advance() {
            next if next.kind == kind => Ok(()),
            next => {
                Err(Diagnostic::error(next.span, format!("expected '{}' in preprocessor expression", kind.spelling())))
            }
        }
    }

    /// Reads operators of at least precedence `lowest`. Dividing by zero is a fault only where it is `evaluated`.
    fn expression(&mut self, lowest: u8, evaluated: bool) -> Result<Value> {
        self.depth += 1;
        self.preprocessor.budget.check(Limit::Nesting, self.depth, self.rest[0].span)?;
        let mut left = self.operand(evaluated)?;
        while let Some(level) = precedence(self.rest[0].kind).filter(|&level| level >= lowest) {
            let (operator, holds) = (self.advance(), left.bits != 0);
            if operator.kind == Question {
                let first = self.expression(0, evaluated && holds)?;
                self.expect(Colon)?;
                let second = self.expression(level, evaluated && !holds)?;
                left = Value {
                    bits: if holds { first.bits } else { second.bits },
                    unsigned: first.unsigned || second.unsigned,
                };
                continue;
            }
            let decided = (operator.kind == AmpAmp && !holds) || (operator.kind == PipePipe && holds);
            let right = self.expression(level + 1, evaluated && !decided)?;
            left = match binary(operator.kind, left, right) {
                Some(value) => value,
                None if evaluated => {
                    return Err(Diagnostic::error(operator.span, "division by zero in preprocessor expression"));
                }
                None => left,
            };
        }
        self.depth -= 1;
        Ok(left)
    }

    fn operand(&mut self, evaluated: bool) -> Result<Value> {
        let first = self.advance();
        let text = first.spelling(self.preprocessor.names);
        let fault = |message| Diagnostic::error(first.span, message);
        match first.kind {
            Number => integer(text).ok_or_else(|| {
                fault(format!("'{text}' is not a 64-bit integer, which a preprocessor expression needs"))
            }),
            Char => character(text).ok_or_else(|| fault(format!("{text} is not one character"))),
            Word => Ok((text == "true").into()),
            OpenParen => {
                let value = self.expression(0, evaluated)?;
                self.expect(CloseParen).map(|()| value)
            }
            Plus | Minus | Tilde | Bang => {
                let value = self.expression(u8::MAX, evaluated)?;
                Ok(match first.kind {
                    Minus => Value { bits: value.bits.wrapping_neg(), ..value },
                    Tilde => Value { bits: !value.bits, ..value },
                    Bang => (value.bits == 0).into(),
                    _ => value,
                })
            }
            _ => Err(fault("expected value in preprocessor expression".to_owned())),
        }
    }
}

/// Gives `None` for a division by zero.
fn binary(operator: TokenKind, left: Value, right: Value) -> Option<Value> {
    let unsigned = left.unsigned || right.unsigned;
    let widen = |bits: u64, unsigned: bool| if unsigned { i128::from(bits) } else { i128::from(bits as i64) };
    let (a, b) = (widen(left.bits, unsigned), widen(right.bits, unsigned));
    let number = |value: i128| Value { bits: value as u64, unsigned };
    let count = right.bits.min(64);
    Some(match operator {
        Star => number(a.wrapping_mul(b)),
        Slash => number(a.checked_div(b)?),
        Percent => number(a.checked_rem(b)?),
        Plus => number(a + b),
        Minus => number(a - b),
        Amp => number(a & b),
        Pipe => number(a | b),
        Caret => number(a ^ b),
        Shl => Value { bits: (a << count) as u64, ..left },
        Shr => Value { bits: (widen(left.bits, left.unsigned) >> count) as u64, ..left },
        Less => (a < b).into(),
        Greater => (a > b).into(),
        LessEq => (a <= b).into(),
        GreaterEq => (a >= b).into(),
        EqEq => (a == b).into(),
        BangEq => (a != b).into(),
        AmpAmp => (a != 0 && b != 0).into(),
        PipePipe => (a != 0 || b != 0).into(),
        _ => right,
    })
}

fn integer(text: &str) -> Option<Value> {
    let digits = text.trim_end_matches(['u', 'U', 'l', 'L']);
    let bits = match digits.as_bytes() {
        [b'0', b'x' | b'X', ..] => u64::from_str_radix(&digits[2..], 16),
        [b'0', b'b' | b'B', ..] => u64::from_str_radix(&digits[2..], 2),
        [b'0', ..] => u64::from_str_radix(digits, 8),
        _ => digits.parse(),
    };
    let bits = bits.ok()?;
    Some(Value { bits, unsigned: text.contains(['u', 'U']) || i64::try_from(bits).is_err() })
}

fn character(literal: &str) -> Option<Value> {
    let text = &literal[1..literal.len() - 1];
    let code = match *text.as_bytes() {
        [byte] => byte,
        [b'\\', b'x', ..] => u8::from_str_radix(&text[2..], 16).ok()?,
        [b'\\', b'0'..=b'7', ..] => u8::from_str_radix(&text[1..], 8).ok()?,
        [b'\\', letter] => escaped(letter.into()) as u8,
        _ => return None,
    };
    Some(Value { bits: code as i8 as u64, unsigned: false })
}
