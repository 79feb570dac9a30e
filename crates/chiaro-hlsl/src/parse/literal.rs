//! Numbers, characters and strings.

use chiaro_hlsl_decl::{Base, Ty, Version};
use chiaro_pp::TokenKind;
use chiaro_source::Result;

use crate::hir::{ExprId, ExprKind};
use crate::reader::Reader;

impl Reader<'_> {
    pub fn number(&mut self) -> Result<ExprId> {
        let token = self.advance();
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
            Some(lanes) => {
                let name = self.unit.names.intern(&lanes);
                self.swizzle(literal, name, token.span)
            }
            None => Ok(literal),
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

/// `1.xxx` and `0.5f.xx` reach the parser as one token.
fn split_swizzle(text: &str) -> (&str, Option<&str>) {
    match text.rsplit_once('.') {
        Some((number, lanes)) if !number.is_empty() && lanes.starts_with(['x', 'r']) => (number, Some(lanes)),
        _ => (text, None),
    }
}

/// An `l` makes an integer 64 bits wide only if `long_is_wide`; `ll` always does.
fn parse_number(text: &str, long_is_wide: bool) -> std::result::Result<(ExprKind, Base), &'static str> {
    let (radix, body) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] if text.contains(['p', 'P']) => return parse_float(text),
        [b'0', b'x' | b'X', ..] => (16, &text[2..]),
        [b'0', b'b' | b'B', ..] => (2, &text[2..]),
        _ if text.contains(['.', 'e', 'E']) => return parse_float(text),
        [b'0', ..] => (8, text),
        _ => (10, text),
    };
    let (digits, suffix) = body.split_at(body.find(|c: char| !c.is_digit(radix.max(10))).unwrap_or(body.len()));
    let base = match suffix.to_ascii_lowercase().as_str() {
        "" => Base::LiteralInt,
        "u" => Base::Uint,
        "l" if !long_is_wide => Base::Int,
        "ul" | "lu" if !long_is_wide => Base::Uint,
        "l" | "ll" => Base::Int64,
        "ul" | "lu" | "ull" | "llu" => Base::Uint64,
        _ => return Err("invalid suffix on an integer constant"),
    };
    let value = u64::from_str_radix(digits, radix).map_err(|error| match error.kind() {
        std::num::IntErrorKind::PosOverflow => "an integer constant that is too large for any type",
        _ => "invalid digit",
    })?;
    let base = match base {
        Base::Int if value > u32::MAX.into() => Base::Int64,
        Base::Int if value > i32::MAX as u64 => Base::Uint,
        Base::Uint if value > u32::MAX.into() => Base::Uint64,
        Base::Int64 if value > i64::MAX as u64 => Base::Uint64,
        other => other,
    };
    Ok((ExprKind::Int(value), base))
}

fn parse_float(text: &str) -> std::result::Result<(ExprKind, Base), &'static str> {
    let (digits, suffix) = match text.split_once("#INF") {
        Some((_, suffix)) => ("inf", suffix),
        None => text.split_at(text.trim_end_matches(|c: char| c.is_ascii_alphabetic()).len()),
    };
    let base = match suffix {
        "" => Base::LiteralFloat,
        "f" | "F" => Base::Float,
        "h" | "H" => Base::Half,
        "l" | "L" => Base::Double,
        _ => return Err("invalid suffix on a floating constant"),
    };
    let value = match digits.split_once(['x', 'X']) {
        Some((_, hexadecimal)) => parse_hexadecimal_float(hexadecimal),
        None if base == Base::Float => digits.parse::<f32>().ok().map(f64::from),
        None => digits.parse().ok(),
    };
    Ok((ExprKind::Float(value.ok_or("invalid floating constant")?), base))
}

/// `1.8p3`, without its `0x`.
fn parse_hexadecimal_float(text: &str) -> Option<f64> {
    let (mantissa, exponent) = text.split_once(['p', 'P'])?;
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = u128::from_str_radix(&format!("{whole}{fraction}"), 16).ok()?;
    let exponent = i32::from(exponent.parse::<i16>().ok()?) - 4 * fraction.len().min(1 << 16) as i32;
    Some(libm::scalbn(digits as f64, exponent))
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

/// The text between the quotes of a string or a character.
fn unescape(quoted: &str) -> String {
    let mut chars = quoted.get(1..quoted.len().saturating_sub(1)).unwrap_or_default().chars().peekable();
    let mut text = String::with_capacity(quoted.len());
    while let Some(next) = chars.next() {
        if next != '\\' {
            text.push(next);
            continue;
        }
        let (radix, most) = if chars.next_if_eq(&'x').is_some() { (16, 2) } else { (8, 3) };
        let digits = std::iter::from_fn(|| chars.next_if(|c| c.is_digit(radix))?.to_digit(radix)).take(most);
        text.extend(match digits.reduce(|code, digit| code * radix + digit) {
            Some(code) => char::from_u32(code),
            None => chars.next().map(|letter| "abtnvfr".find(letter).map_or(letter, |at| char::from(7 + at as u8))),
        });
    }
    text
}
