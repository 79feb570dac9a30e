//! Floating-point literals. Infinities and NaNs are written as hexadecimal floats with the next exponent up.

use super::split_sign;
use crate::fp_encoding::*;

#[derive(Clone, Copy)]
pub(crate) struct Format {
    /// What the disassembler calls the type.
    pub name: &'static str,
    width: u32,
    fraction_bits: u32,
    layout: Layout,
}

#[derive(Clone, Copy, PartialEq)]
enum Layout {
    /// The highest exponent is for infinities and NaNs.
    Ieee,
    /// No infinities, and this many NaNs of each sign.
    Finite { nans: u64 },
    /// An exponent alone.
    PowerOfTwo,
    /// A two's complement integer, scaled.
    Fixed,
}

/// `significand` × 2^`exponent`, and whether digits that did not fit were dropped.
#[derive(Clone, Copy)]
struct Real {
    negative: bool,
    significand: u64,
    exponent: i64,
    inexact: bool,
}

impl Real {
    fn value(self) -> f64 {
        let scale = f64::from_bits(((self.exponent + 1023) as u64) << 52);
        self.significand as f64 * if self.negative { -scale } else { scale }
    }

    /// The exponent of the leading bit.
    fn magnitude(self) -> i64 {
        self.exponent + 63 - i64::from(self.significand.leading_zeros())
    }

    /// How many times 2^`unit` goes into it, which the caller knows to fit, and whether it does so exactly.
    fn count(self, unit: i64) -> (u64, bool) {
        let shift = (self.exponent - unit).clamp(-64, 63);
        let wide = u128::from(self.significand) << (64 + shift.min(0));
        (((wide >> 64) as u64) << shift.max(0), wide as u64 == 0 && !self.inexact)
    }
}

const SINGLE: Format = Format { name: "float", width: 32, fraction_bits: 23, layout: Layout::Ieee };

impl Format {
    pub fn of(width: u32, encoding: Option<u32>) -> Option<Format> {
        let (name, fraction_bits, layout) = match (width, encoding) {
            (16, None) => ("half", 10, Layout::Ieee),
            (32, None) => return Some(SINGLE),
            (64, None) => ("double", 52, Layout::Ieee),
            (16, Some(BFloat16KHR)) => ("bfloat16", 7, Layout::Ieee),
            (8, Some(Float8E4M3EXT)) => ("fp8e4m3", 3, Layout::Finite { nans: 1 }),
            (8, Some(Float8E5M2EXT)) => ("fp8e5m2", 2, Layout::Ieee),
            (6, Some(Float6E2M3EXT)) => ("fp6e2m3", 3, Layout::Finite { nans: 0 }),
            (6, Some(Float6E3M2EXT)) => ("fp6e3m2", 2, Layout::Finite { nans: 0 }),
            (4, Some(Float4E2M1EXT)) => ("fp4e2m1", 1, Layout::Finite { nans: 0 }),
            (8, Some(Float8UnsignedE8M0EXT)) => ("fp8e8m0", 0, Layout::PowerOfTwo),
            (8, Some(MXInt8EXT)) => ("mxint8", 6, Layout::Fixed),
            _ => return None,
        };
        Some(Format { name, width, fraction_bits, layout })
    }

    fn sign_bit(self) -> u64 {
        1 << (self.width - 1)
    }

    fn bias(self) -> i64 {
        let exponent_bits = self.width - self.fraction_bits - u32::from(self.layout != Layout::PowerOfTwo);
        (1 << (exponent_bits - 1)) - 1
    }

    fn infinity(self) -> u64 {
        self.sign_bit() - (1 << self.fraction_bits)
    }

    /// Decimals round to nearest, but to types under 32 bits through `f32` and then toward zero, as do hexadecimals.
    pub fn parse(self, text: &[u8]) -> Option<u64> {
        let (negative, digits) = split_sign(text);
        if let [b'0', b'x' | b'X', digits @ ..] = digits {
            return self.encode(parse_hex(negative, digits)?, true);
        }
        digits.first().filter(|first| first.is_ascii_digit() || **first == b'.')?;
        let text = str::from_utf8(text).ok()?;
        if self.width == 64 {
            return text.parse().ok().filter(|value: &f64| value.is_finite()).map(f64::to_bits);
        }
        let bits = text.parse().ok().filter(|value: &f32| value.is_finite())?.to_bits().into();
        if self.width == 32 { Some(bits) } else { self.encode(SINGLE.decode(bits), false) }
    }

    /// With `special`, the real may stand for an infinity or a NaN.
    fn encode(self, real: Real, special: bool) -> Option<u64> {
        let (fraction_bits, bias) = (i64::from(self.fraction_bits), self.bias());
        let zero = real.significand == 0;
        let exponent = if zero { 1 - bias } else { real.magnitude().max(1 - bias) };
        let largest = match self.layout {
            Layout::PowerOfTwo => {
                let (biased, exact) = (real.magnitude() + bias, real.significand.is_power_of_two() && !real.inexact);
                return (exact && !real.negative && (0..=255).contains(&biased)).then_some(biased as u64);
            }
            Layout::Fixed => {
                let (count, exact) = real.count(-fraction_bits);
                let fits = (zero || real.magnitude() <= 1) && count < self.sign_bit() + u64::from(real.negative);
                return (exact && fits).then_some(if real.negative { count.wrapping_neg() & 0xff } else { count });
            }
            _ if special => self.sign_bit() - 1,
            Layout::Ieee => self.infinity() - 1,
            Layout::Finite { nans } => self.sign_bit() - 1 - nans,
        };
        let sign = if real.negative { self.sign_bit() } else { 0 };
        if exponent > bias + 1 {
            return (special && self.layout == Layout::Ieee).then_some(sign | self.infinity());
        }
        let (count, exact) = real.count(exponent - fraction_bits);
        let bits = (((exponent + bias - 1) as u64) << fraction_bits) + count;
        let beyond = bits > largest || (bits == largest && !exact && !special && self.layout != Layout::Ieee);
        (!beyond).then_some(sign | bits)
    }

    fn decode(self, bits: u64) -> Real {
        let bits = bits & (u64::MAX >> (64 - self.width));
        let (fraction_bits, negative) = (i64::from(self.fraction_bits), bits & self.sign_bit() != 0);
        let (negative, significand, exponent) = match self.layout {
            Layout::PowerOfTwo => (false, 1, bits as i64 - self.bias()),
            Layout::Fixed => (negative, (bits as i8).unsigned_abs().into(), -fraction_bits),
            Layout::Ieee | Layout::Finite { .. } => {
                let biased = ((bits & !self.sign_bit()) >> fraction_bits) as i64;
                let significand = bits & ((1 << fraction_bits) - 1) | u64::from(biased != 0) << fraction_bits;
                (negative, significand, biased.max(1) - self.bias() - fraction_bits)
            }
        };
        Real { negative, significand, exponent, inexact: false }
    }

    /// The value of a float of under 32 bits, unless it has the exponent that can be for infinities and NaNs.
    pub fn finite_value(self, bits: u64) -> Option<f64> {
        let real = self.decode(bits);
        (real.magnitude() <= self.bias()).then_some(real.value())
    }

    /// The bits and the value of a number as a float of under 32 bits: rounded toward zero, and kept within the range.
    pub fn narrow(self, number: f64) -> (u64, f64) {
        let sign = if number.is_sign_negative() { self.sign_bit() } else { 0 };
        let largest = match self.layout {
            Layout::Ieee | Layout::Finite { nans: 1 } if number.is_nan() => return (self.sign_bit() - 1, number),
            Layout::Ieee if number.is_infinite() => return (sign | self.infinity(), number),
            Layout::PowerOfTwo if number.is_nan() || number == f64::INFINITY => return (0xff, f64::NAN),
            Layout::Ieee => self.infinity() - 1,
            Layout::Finite { nans } => self.sign_bit() - 1 - nans,
            Layout::PowerOfTwo if sign == 0 => 0xfe,
            Layout::PowerOfTwo => 0,
            Layout::Fixed => self.sign_bit() - 1,
        };
        let fits = |bits: u64| bits <= largest && self.decode(bits).value() <= number.abs();
        let size =
            (0..self.width).rev().fold(0, |bits, bit| if fits(bits | 1 << bit) { bits | 1 << bit } else { bits });
        let bits = match self.layout {
            Layout::PowerOfTwo => size,
            Layout::Fixed if sign != 0 => size.wrapping_neg() & 0xff,
            _ => sign | size,
        };
        (bits, self.decode(bits).value())
    }

    /// Decimal for zero and normal values of 32 and 64 bits, and hexadecimal for the rest.
    pub fn text(self, bits: u64) -> String {
        let (single, double) = (f32::from_bits(bits as u32), f64::from_bits(bits));
        match self.width {
            32 if single == 0.0 || single.is_normal() => decimal(single.into(), 9),
            64 if double == 0.0 || double.is_normal() => decimal(double, 17),
            _ => hexadecimal(self.decode(bits)),
        }
    }
}

/// Reads what follows `0x`: digits, perhaps with a point, then `p` and an exponent.
fn parse_hex(negative: bool, text: &[u8]) -> Option<Real> {
    let (digits, exponent) = str::from_utf8(text).ok()?.split_once('p')?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let exponent = i64::from(exponent.parse::<i32>().ok()?) - 4 * fraction.len() as i64;
    let mut real = Real { negative, significand: 0, exponent, inexact: false };
    for digit in whole.chars().chain(fraction.chars()) {
        let digit = u64::from(digit.to_digit(16)?);
        if real.significand >> 60 == 0 {
            real.significand = real.significand << 4 | digit;
        } else {
            real.exponent += 4;
            real.inexact |= digit != 0;
        }
    }
    Some(real)
}

fn hexadecimal(real: Real) -> String {
    let sign = if real.negative { "-" } else { "" };
    if real.significand == 0 {
        return format!("{sign}0x0p+0");
    }
    let fraction = format!(".{:016x}", real.significand << real.significand.leading_zeros() << 1);
    format!("{sign}0x1{}p{:+}", trim_fraction(&fraction), real.magnitude())
}

/// As C's `%.*g`.
fn decimal(value: f64, digits: i32) -> String {
    if value.fract() == 0.0 && value.abs() < 1e9 {
        return format!("{}{}", if value.is_sign_negative() { "-" } else { "" }, value.abs() as u32);
    }
    let scientific = format!("{value:.*e}", digits as usize - 1);
    let (mantissa, exponent) = scientific.split_once('e').expect("the format has an exponent");
    let exponent: i32 = exponent.parse().expect("the exponent is an integer");
    if exponent < -4 || exponent >= digits {
        return format!("{}e{exponent:+03}", trim_fraction(mantissa));
    }
    trim_fraction(&format!("{value:.*}", (digits - 1 - exponent) as usize)).to_owned()
}

fn trim_fraction(text: &str) -> &str {
    if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.') } else { text }
}
