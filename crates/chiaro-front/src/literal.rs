//! The text of numbers and strings. Each language gives suffixes their meaning.

pub enum Number<'a> {
    Integer(u64),
    /// Its digits, for [`float_value`].
    Float(&'a str),
}

impl Number<'_> {
    /// A number and its suffix.
    pub fn parse(text: &str) -> Result<(Number<'_>, &str), &'static str> {
        let (radix, prefix) = match text.as_bytes() {
            [b'0', b'x' | b'X', ..] => (16, 2),
            [b'0', b'b' | b'B', ..] => (2, 2),
            [b'0', ..] => (8, 0),
            _ => (10, 0),
        };
        let bytes = text.as_bytes();
        let run = |from: usize, radix: u32, point: u8| {
            from + bytes[from..].iter().take_while(|&&byte| byte == point || char::from(byte).is_digit(radix)).count()
        };
        let mut end = run(prefix, radix.max(10), b'.');
        let has_exponent = bytes.get(end).map(u8::to_ascii_lowercase) == Some(if radix == 16 { b'p' } else { b'e' });
        if has_exponent {
            end = run(end + 1 + usize::from(matches!(bytes.get(end + 1), Some(b'+' | b'-'))), 10, b'0');
        }
        let (digits, suffix) = text.split_at(end);
        if has_exponent || digits.bytes().any(|byte| byte == b'.') {
            return Ok((Number::Float(digits), suffix));
        }
        match u64::from_str_radix(&digits[prefix..], radix) {
            Ok(value) => Ok((Number::Integer(value), suffix)),
            Err(error) if *error.kind() == std::num::IntErrorKind::PosOverflow => {
                Err("an integer that is too large for any type")
            }
            Err(_) => Err("invalid digit"),
        }
    }
}

/// `single` rounds straight to 32 bits, so that nothing is rounded twice.
pub fn float_value(digits: &str, single: bool) -> Result<f64, &'static str> {
    let value = match digits.as_bytes() {
        [b'0', b'x' | b'X', ..] => parse_hexadecimal_float(&digits[2..]),
        _ if single => digits.parse::<f32>().ok().map(f64::from),
        _ => digits.parse().ok(),
    };
    value.ok_or("invalid floating constant")
}

/// `1.8p3`, without its `0x`.
fn parse_hexadecimal_float(text: &str) -> Option<f64> {
    let (mantissa, exponent) = text.split_once(['p', 'P'])?;
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = u128::from_str_radix(&format!("{whole}{fraction}"), 16).ok()?;
    let exponent = i32::from(exponent.parse::<i16>().ok()?) - 4 * fraction.len().min(1 << 16) as i32;
    Some(libm::scalbn(digits as f64, exponent))
}

/// `1.xxx` and `0.5f.xx` reach the parser as one token.
pub fn split_swizzle(text: &str) -> (&str, Option<&str>) {
    let point = text.as_bytes().windows(2).skip(1).position(|pair| matches!(pair, [b'.', b'x' | b'r' | b's']));
    point.map_or((text, None), |point| (&text[..=point], Some(&text[point + 2..])))
}

/// The text between the quotes of a string or a character.
pub fn unescape(quoted: &str) -> String {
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
