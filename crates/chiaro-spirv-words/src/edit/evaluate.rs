//! The scalar operations of `OpSpecConstantOp`.

use crate::NumberType;
use crate::number::Format;
use crate::op::*;

#[derive(Clone, Copy)]
pub struct Scalar {
    /// Of from 1 to 64 bits.
    pub ty: NumberType,
    pub bits: u64,
}

impl Scalar {
    fn unsigned(self) -> u64 {
        self.bits & u64::MAX >> (64 - self.ty.width())
    }

    fn signed(self) -> i64 {
        let spare = 64 - self.ty.width();
        (self.bits << spare) as i64 >> spare
    }

    fn float(self) -> Option<f64> {
        match self.ty {
            NumberType::Float { width: 32, encoding: None } => Some(f32::from_bits(self.bits as u32).into()),
            NumberType::Float { width: 64, encoding: None } => Some(f64::from_bits(self.bits)),
            NumberType::Float { width, encoding } => Format::of(width, encoding)?.finite_value(self.bits),
            NumberType::Int { .. } => None,
        }
    }
}

/// The result's bits, as a literal has them. Where SPIR-V leaves the result undefined, it is 0.
pub fn evaluate(opcode: u32, result: NumberType, operands: &[Scalar]) -> Option<u64> {
    let (a, b) = (*operands.first()?, *operands.last()?);
    let bits = match (opcode, result) {
        (Select, _) => operands.get(if a.bits != 0 { 1 } else { 2 })?.bits,
        (Bitcast, _) if a.ty.width() == result.width() => a.bits,
        (_, NumberType::Int { .. }) => integer(opcode, a, b)?,
        (_, NumberType::Float { width, encoding: None }) => float(opcode, width, a, b)?,
        _ => return None,
    };
    let scalar = Scalar { ty: result, bits };
    Some(if matches!(result, NumberType::Int { signed: true, .. }) {
        scalar.signed() as u64
    } else {
        scalar.unsigned()
    })
}

fn integer(opcode: u32, a: Scalar, b: Scalar) -> Option<u64> {
    let (x, y, i, j) = (a.unsigned(), b.unsigned(), a.signed(), b.signed());
    let remainder = i.checked_rem(j).unwrap_or(0);
    Some(match opcode {
        UConvert => x,
        SConvert => i as u64,
        ConvertFToU => a.float()? as u64,
        ConvertFToS => a.float()? as i64 as u64,
        SNegate => x.wrapping_neg(),
        Not | LogicalNot => !x,
        IAdd => x.wrapping_add(y),
        ISub => x.wrapping_sub(y),
        IMul => x.wrapping_mul(y),
        UDiv => x.checked_div(y).unwrap_or(0),
        UMod => x.checked_rem(y).unwrap_or(0),
        SDiv => i.checked_div(j).unwrap_or(0) as u64,
        SRem => remainder as u64,
        SMod => (if remainder != 0 && (remainder < 0) != (j < 0) { remainder + j } else { remainder }) as u64,
        ShiftLeftLogical => x.unbounded_shl(y.min(64) as u32),
        ShiftRightLogical => x.unbounded_shr(y.min(64) as u32),
        ShiftRightArithmetic => i.unbounded_shr(y.min(64) as u32) as u64,
        BitwiseOr | LogicalOr => x | y,
        BitwiseXor => x ^ y,
        BitwiseAnd | LogicalAnd => x & y,
        IEqual | LogicalEqual => (x == y).into(),
        INotEqual | LogicalNotEqual => (x != y).into(),
        ULessThan => (x < y).into(),
        SLessThan => (i < j).into(),
        UGreaterThan => (x > y).into(),
        SGreaterThan => (i > j).into(),
        ULessThanEqual => (x <= y).into(),
        SLessThanEqual => (i <= j).into(),
        UGreaterThanEqual => (x >= y).into(),
        SGreaterThanEqual => (i >= j).into(),
        _ => return None,
    })
}

/// A double is wide enough that rounding its result to a float gives the float's own. NaNs, whose bits differ
/// between hosts, are left unfolded.
fn float(opcode: u32, width: u32, a: Scalar, b: Scalar) -> Option<u64> {
    let value = match opcode {
        ConvertSToF if width == 32 => (a.signed() as f32).into(),
        ConvertUToF if width == 32 => (a.unsigned() as f32).into(),
        ConvertSToF => a.signed() as f64,
        ConvertUToF => a.unsigned() as f64,
        FConvert => a.float()?,
        QuantizeToF16 => quantise(a.float()? as f32).into(),
        FNegate => -a.float()?,
        FAdd => a.float()? + b.float()?,
        FSub => a.float()? - b.float()?,
        FMul => a.float()? * b.float()?,
        FDiv => a.float()? / b.float()?,
        _ => return None,
    };
    match width {
        _ if value.is_nan() => None,
        32 => Some((value as f32).to_bits().into()),
        64 => Some(value.to_bits()),
        _ => None,
    }
}

/// Rounds toward zero to what a normal half can hold.
fn quantise(value: f32) -> f32 {
    const SMALLEST: f32 = 1.0 / 16384.0;
    match value.abs() {
        ..SMALLEST => 0f32.copysign(value),
        65536.0.. => f32::INFINITY.copysign(value),
        SMALLEST.. => f32::from_bits(value.to_bits() & !0x1fff),
        _ => value,
    }
}
