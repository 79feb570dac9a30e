//! Numbers, characters and strings.

use chiaro_front::Tokens;
use chiaro_front::literal::{Number, float_value, split_swizzle, unescape};
use chiaro_hlsl_decl::{Base, Ty, Version};
use chiaro_pp::TokenKind;
use chiaro_source::Result;

use crate::hir::{ExprId, ExprKind};
use crate::reader::Reader;

impl Reader<'_> {
    #[inline(always)]
    pub fn number(&mut self) -> Result<ExprId> {
        let token = self.advance();
        match self.known_number(token.text) {
            Some((kind, ty)) => Ok(self.literal(kind, ty, token.span)),
            None => self.new_number(token),
        }
    }

    #[inline(never)]
    fn new_number(&mut self, token: chiaro_pp::Token) -> Result<ExprId> {
        let (digits, swizzle) = split_swizzle(self.text(token.text));
        let (kind, mut base) = match parse_number(digits, self.since(Version::V202x)) {
            Ok(number) => number,
            Err(fault) => bail!(token.span, "{fault} in '{digits}'"),
        };
        let swizzle = swizzle.map(str::to_owned);
        if self.since(Version::V202x) {
            base = conforming(kind, base, digits.starts_with('0'));
        } else if base == Base::Half && !self.unit.options.native_16bit {
            base = Base::Float;
        }
        let literal = self.literal(kind, Ty::scalar(base), token.span);
        match swizzle {
            Some(swizzles) => swizzles.split('.').try_fold(literal, |value, lanes| {
                let name = self.unit.names.intern(lanes);
                self.swizzle(value, name, token.span)
            }),
            None => {
                self.remember_number(token.text, (kind, Ty::scalar(base)));
                Ok(literal)
            }
        }
    }

    pub fn character(&mut self) -> Result<ExprId> {
        let token = self.advance();
        match *unescape(self.text(token.text)).as_bytes() {
            [byte] => Ok(self.literal(ExprKind::Int(byte.into()), Ty::scalar(Base::LiteralInt), token.span)),
            _ => bail!(token.span, "a character literal must hold one character"),
        }
    }

    /// Joins neighbouring strings.
    pub fn string(&mut self) -> String {
        let mut joined = String::new();
        while self.kind() == TokenKind::String {
            let token = self.advance();
            joined += &unescape(self.text(token.text));
        }
        joined
    }
}

/// An `l` makes an integer 64 bits wide only if `long_is_wide`; `ll` always does.
fn parse_number(text: &str, long_is_wide: bool) -> std::result::Result<(ExprKind, Base), &'static str> {
    if let Some(suffix) = text.strip_prefix("1.#INF") {
        return Ok((ExprKind::Float(f64::INFINITY), float_base(suffix)?));
    }
    let (value, suffix) = match Number::parse(text)? {
        (Number::Integer(value), suffix) => (value, suffix),
        (Number::Float(digits), suffix) => {
            let base = float_base(suffix)?;
            return Ok((ExprKind::Float(float_value(digits, base == Base::Float)?), base));
        }
    };
    let base = match suffix.to_ascii_lowercase().as_str() {
        "" => Base::LiteralInt,
        "u" => Base::Uint,
        "l" if !long_is_wide => Base::Int,
        "ul" | "lu" if !long_is_wide => Base::Uint,
        "l" | "ll" => Base::Int64,
        "ul" | "lu" | "ull" | "llu" => Base::Uint64,
        _ => return Err("invalid suffix on an integer constant"),
    };
    let base = match base {
        Base::Int if value > u32::MAX.into() => Base::Int64,
        Base::Int if value > i32::MAX as u64 => Base::Uint,
        Base::Uint if value > u32::MAX.into() => Base::Uint64,
        Base::Int64 if value > i64::MAX as u64 => Base::Uint64,
        other => other,
    };
    Ok((ExprKind::Int(value), base))
}

fn float_base(suffix: &str) -> std::result::Result<Base, &'static str> {
    match suffix {
        "" => Ok(Base::LiteralFloat),
        "f" | "F" => Ok(Base::Float),
        "h" | "H" => Ok(Base::Half),
        "l" | "L" => Ok(Base::Double),
        _ => Err("invalid suffix on a floating constant"),
    }
}

/// In HLSL 202x, a literal has the first type that holds it, as in C.
fn conforming(kind: ExprKind, base: Base, may_be_unsigned: bool) -> Base {
    match (kind, base) {
        (ExprKind::Int(value), Base::LiteralInt) if value > i32::MAX as u64 => match value {
            0..=0xFFFF_FFFF if may_be_unsigned => Base::Uint,
            0..=0x7FFF_FFFF_FFFF_FFFF => Base::Int64,
            _ => Base::Uint64,
        },
        _ => base.concrete(),
    }
}
