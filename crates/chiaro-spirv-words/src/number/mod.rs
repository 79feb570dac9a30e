//! Literal numbers, to and from text.

mod float;

use crate::op;
pub(crate) use float::Format;

/// The type that gives a literal its size and meaning.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NumberType {
    Int { width: u32, signed: bool },
    Float { width: u32, encoding: Option<u32> },
}

impl NumberType {
    pub const U32: NumberType = NumberType::Int { width: 32, signed: false };
    pub const I32: NumberType = NumberType::Int { width: 32, signed: true };
    pub const F32: NumberType = NumberType::Float { width: 32, encoding: None };

    /// The type that an instruction declares, given the words after its result.
    pub fn declared_by(opcode: u32, args: &[u32]) -> Option<NumberType> {
        match (opcode, args) {
            (op::TypeInt, &[width, signedness]) => Some(NumberType::Int { width, signed: signedness != 0 }),
            (op::TypeFloat, &[width]) => Some(NumberType::Float { width, encoding: None }),
            (op::TypeFloat, &[width, encoding]) => Some(NumberType::Float { width, encoding: Some(encoding) }),
            _ => None,
        }
    }

    pub fn width(self) -> u32 {
        let (NumberType::Int { width, .. } | NumberType::Float { width, .. }) = self;
        width
    }

    pub fn words(self) -> usize {
        self.width().div_ceil(32) as usize
    }

    /// Whether a float's width is the one that its encoding has.
    pub fn fits_encoding(self) -> bool {
        !matches!(self, NumberType::Float { width, encoding: Some(encoding) } if Format::of(width, Some(encoding)).is_none())
    }

    /// For a float of under 32 bits, the bits and the value of a number, rounded toward zero and kept within the range.
    pub fn narrow(self, number: f64) -> Option<(u64, f64)> {
        let NumberType::Float { width: width @ ..32, encoding } = self else { return None };
        Some(Format::of(width, encoding)?.narrow(number))
    }

    /// A literal's bits. Those of a signed integer are sign-extended.
    pub fn parse(self, text: &[u8]) -> Result<u64, String> {
        let bits = match self {
            NumberType::Int { width: width @ 1..=64, signed } => parse_int(text, width, signed),
            NumberType::Float { width, encoding } => Format::of(width, encoding).and_then(|format| format.parse(text)),
            NumberType::Int { .. } => None,
        };
        bits.ok_or_else(|| {
            let kind = match self {
                NumberType::Int { signed: true, .. } => "signed integer",
                NumberType::Int { signed: false, .. } => "unsigned integer",
                NumberType::Float { .. } => "float",
            };
            format!("'{}' is not a {}-bit {kind}", text.escape_ascii(), self.width())
        })
    }

    /// Appends the words of a literal with these bits.
    pub fn push(self, bits: u64, words: &mut Vec<u32>) {
        words.push(bits as u32);
        if self.width() > 32 {
            words.push((bits >> 32) as u32);
        }
    }

    /// The first 64 bits of a literal.
    pub fn bits(words: &[u32]) -> u64 {
        words.iter().take(2).rev().fold(0, |bits, &word| bits << 32 | u64::from(word))
    }

    /// Appends a literal's text. One that has no spelling is written as raw words.
    pub(crate) fn write(self, words: &[u32], out: &mut Vec<u8>) {
        let bits = NumberType::bits(words);
        match (self, words.len()) {
            (NumberType::Int { signed: false, .. }, 1 | 2) => push_integer(out, bits),
            (NumberType::Int { signed: true, .. }, 1) => push_integer(out, bits as i32),
            (NumberType::Int { signed: true, .. }, 2) => push_integer(out, bits as i64),
            (NumberType::Float { width, encoding }, _) if let Some(format) = Format::of(width, encoding) => {
                out.extend(format.text(bits).bytes());
            }
            _ => out.extend(words.iter().map(|word| format!("!{word:#010x}")).collect::<Vec<_>>().join(" ").bytes()),
        }
    }
}

#[inline]
pub(crate) fn push_integer(out: &mut Vec<u8>, value: impl itoa::Integer) {
    out.extend_from_slice(itoa::Buffer::new().format(value).as_bytes());
}

fn split_sign(text: &[u8]) -> (bool, &[u8]) {
    match text {
        [b'-', rest @ ..] => (true, rest),
        [b'+', rest @ ..] => (false, rest),
        _ => (false, text),
    }
}

/// Reads an integer as C spells it. Hexadecimal may set the sign bit of a signed type.
fn parse_int(text: &[u8], width: u32, signed: bool) -> Option<u64> {
    let (negative, text) = split_sign(text);
    let (radix, digits) = match text {
        [b'0', b'x' | b'X', digits @ ..] => (16, digits),
        [b'0', ..] => (8, text),
        _ => (10, text),
    };
    let mut magnitude = 0u64;
    for &digit in digits {
        magnitude = magnitude.checked_mul(radix.into())?.checked_add(char::from(digit).to_digit(radix)?.into())?;
    }
    let (spare, sign_bit) = (64 - width, 1u64 << (width - 1));
    let fits = match (signed, negative) {
        (false, true) => false,
        (true, true) => magnitude <= sign_bit,
        (true, false) if radix != 16 => magnitude < sign_bit,
        (_, false) => magnitude <= u64::MAX >> spare,
    };
    let bits = if negative { magnitude.wrapping_neg() } else { magnitude };
    (fits && !digits.is_empty()).then_some(if signed { ((bits << spare) as i64 >> spare) as u64 } else { bits })
}
