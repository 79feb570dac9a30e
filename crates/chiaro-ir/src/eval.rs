//! What arithmetic computes. The folder, the front ends' constants and the interpreter all ask here.
//!
//! Values are bits, zero-extended. Floats go through `libm`, and every NaN that arithmetic makes is the same one, so
//! the results are the same on every host.

use smallvec::{SmallVec, smallvec};

use crate::constant::{float_from_bits, float_to_bits, sign_extend};
use crate::{Denormals, Op, Scalar, Type};

/// The bits of each lane of a scalar or a vector.
pub type Lanes = SmallVec<[u64; 4]>;

#[derive(Clone, Copy, Debug)]
pub struct Operand<'a> {
    pub scalar: Scalar,
    pub lanes: &'a [u64],
}

/// The result of arithmetic on scalars and vectors. There is none if it is unspecified, or if the operation is
/// defined only by its [expansion](crate::expand).
pub fn evaluate(op: Op, ty: Type, args: &[Operand<'_>], imm: u32, denormals: Denormals) -> Option<Lanes> {
    let (to, &Operand { scalar: from, lanes: first }) = (ty.element()?, args.first()?);
    if op.is_lanewise() {
        let at = |position: usize| {
            let pick = |arg: &Operand<'_>| arg.lanes[position.min(arg.lanes.len() - 1)];
            lane(op, to, from, std::array::from_fn(|index| args.get(index).map_or(0, pick)), imm, denormals)
        };
        return (0..ty.lanes() as usize).map(at).collect();
    }
    let float = |op, operands| lane(op, to, to, operands, 0, denormals);
    let byte = |packed: u64, index: u32| match imm {
        1 => (packed >> (8 * index)) as i8 as u64,
        _ => (packed >> (8 * index)) & 0xFF,
    };
    let single = match op {
        Op::Dot | Op::Dot2Add => {
            let widen = |bits| lane(Op::FConvert, to, from, [bits, 0, 0], 0, denormals);
            let mut products =
                first.iter().zip(args[1].lanes).map(|(&a, &b)| float(Op::FMul, [widen(a)?, widen(b)?, 0]));
            let start = products.next()??;
            let mut terms = products.chain(args.get(2).map(|sum| Some(sum.lanes[0])));
            terms.try_fold(start, |sum, term| float(Op::FAdd, [sum, term?, 0]))?
        }
        Op::Dot4AddPacked => (0..4)
            .map(|index| byte(first[0], index).wrapping_mul(byte(args[1].lanes[0], index)))
            .fold(args[2].lanes[0], u64::wrapping_add),
        Op::PackBytes => first.iter().rev().fold(0, |packed, &bits| {
            let number = sign_extend(from, bits);
            packed << 8 | [number, number.clamp(0, 255), number.clamp(-128, 127)][imm as usize] as u64 & 0xFF
        }),
        Op::UnpackBytes => return Some((0..4).map(|index| byte(first[0], index) & mask(to)).collect()),
        Op::Repack => return Some(repack(first, from, to, ty.lanes())),
        _ => return None,
    };
    Some(smallvec![single & mask(to)])
}

fn repack(lanes: &[u64], from: Scalar, to: Scalar, count: u32) -> Lanes {
    let piece = from.bits().min(to.bits());
    let mut packed: Lanes = smallvec![0; count as usize];
    for bit in (0..count * to.bits()).step_by(piece as usize) {
        let bits = lanes[(bit / from.bits()) as usize] >> (bit % from.bits());
        packed[(bit / to.bits()) as usize] |= bits << (bit % to.bits()) & mask(to);
    }
    packed
}

/// All of a scalar's bits.
pub fn mask(scalar: Scalar) -> u64 {
    u64::MAX >> (64 - scalar.bits())
}

/// One lane of a lanewise operation. `from` is the scalar of the first operand; unused operands are ignored.
pub fn lane(op: Op, to: Scalar, from: Scalar, args: [u64; 3], imm: u32, denormals: Denormals) -> Option<u64> {
    let floats = Floats { flush: denormals == Denormals::Flush };
    let [a, b, c] = args;
    let bits = match op {
        Op::Bitcast => a,
        Op::Select => [c, b][a as usize & 1],
        Op::MakeDouble => b << 32 | a,
        Op::DoubleWord => a >> (32 * imm),
        Op::F16BitsToF32 => floats.write(to, float_from_bits(Scalar::F16, a)),
        Op::SToF if to == Scalar::F32 => (sign_extend(from, a) as f32).to_bits().into(),
        Op::UToF if to == Scalar::F32 => (a as f32).to_bits().into(),
        Op::SToF => floats.write(to, sign_extend(from, a) as f64),
        Op::UToF => floats.write(to, a as f64),
        _ if from.is_float() => floats.compute(op, to, from, args)?,
        _ => integer(op, from, args)?,
    };
    Some(bits & mask(to))
}

fn integer(op: Op, scalar: Scalar, [a, b, c]: [u64; 3]) -> Option<u64> {
    let width = scalar.bits();
    let (x, y) = (sign_extend(scalar, a), sign_extend(scalar, b));
    let count = b % u64::from(width);
    let highest = |bits: u64| bits.checked_ilog2().map_or(u64::MAX, u64::from);
    Some(match op {
        Op::IAdd => a.wrapping_add(b),
        Op::ISub => a.wrapping_sub(b),
        Op::IMul => a.wrapping_mul(b),
        Op::SDiv | Op::UDiv | Op::SRem | Op::URem | Op::SMod if b == 0 => return None,
        Op::SDiv => x.wrapping_div(y) as u64,
        Op::UDiv => a / b,
        Op::SRem => x.wrapping_rem(y) as u64,
        Op::URem => a % b,
        Op::SMod => match x.wrapping_rem(y) {
            rest if rest != 0 && (rest < 0) != (y < 0) => (rest + y) as u64,
            rest => rest as u64,
        },
        Op::INeg => a.wrapping_neg(),
        Op::SMin => x.min(y) as u64,
        Op::SMax => x.max(y) as u64,
        Op::UMin => a.min(b),
        Op::UMax => a.max(b),
        Op::SMad | Op::UMad => a.wrapping_mul(b).wrapping_add(c),
        Op::SMulHigh => ((i128::from(x) * i128::from(y)) >> width) as u64,
        Op::UMulHigh => ((u128::from(a) * u128::from(b)) >> width) as u64,
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::Not => !a,
        Op::Shl => a << count,
        Op::UShr => a >> count,
        Op::SShr => (x >> count) as u64,
        Op::ReverseBits => a.reverse_bits() >> (64 - width),
        Op::CountBits => a.count_ones().into(),
        Op::LowestBit => highest(a & a.wrapping_neg()),
        Op::UHighestBit => highest(a),
        Op::SHighestBit => highest((x ^ x >> 63) as u64),
        Op::IEq => (a == b).into(),
        Op::INe => (a != b).into(),
        Op::SLt => (x < y).into(),
        Op::SLe => (x <= y).into(),
        Op::ULt => (a < b).into(),
        Op::ULe => (a <= b).into(),
        Op::SConvert => x as u64,
        Op::UConvert => a,
        _ => return None,
    })
}

/// Float arithmetic, done in `f64` and rounded to the type.
#[derive(Clone, Copy)]
struct Floats {
    flush: bool,
}

impl Floats {
    fn flushed(self, scalar: Scalar, bits: u64) -> u64 {
        if self.flush && scalar == Scalar::F32 && bits & 0x7F80_0000 == 0 { bits & 0x8000_0000 } else { bits }
    }

    fn read(self, scalar: Scalar, bits: u64) -> f64 {
        float_from_bits(scalar, self.flushed(scalar, bits))
    }

    fn write(self, scalar: Scalar, number: f64) -> u64 {
        match scalar.bits() {
            16 if number.is_nan() => 0x7E00,
            32 if number.is_nan() => 0x7FC0_0000,
            64 if number.is_nan() => 0x7FF8 << 48,
            _ => self.flushed(scalar, float_to_bits(scalar, number)),
        }
    }

    fn compute(self, op: Op, to: Scalar, from: Scalar, args: [u64; 3]) -> Option<u64> {
        let [a, b, c] = args.map(|bits| self.read(from, bits));
        let sign = 1 << (from.bits() - 1);
        let number = match op {
            Op::FNeg => return Some(args[0] ^ sign),
            Op::FAbs => return Some(args[0] & !sign),
            Op::FEq => return Some((a == b).into()),
            Op::FNe => return Some((a != b).into()),
            Op::FLt => return Some((a < b).into()),
            Op::FLe => return Some((a <= b).into()),
            Op::IsNan => return Some(a.is_nan().into()),
            Op::IsInf => return Some(a.is_infinite().into()),
            Op::IsFinite => return Some(a.is_finite().into()),
            Op::FToS => {
                let most = (mask(to) >> 1) as i64;
                return Some((a as i64).clamp(!most, most) as u64);
            }
            Op::FToU => return Some((a as u64).min(mask(to))),
            Op::F32ToF16Bits => return Some(self.write(Scalar::F16, a)),
            Op::FConvert => a,
            Op::FAdd => a + b,
            Op::FSub => a - b,
            Op::FMul => a * b,
            Op::FDiv => a / b,
            Op::FRem => libm::fmod(a, b),
            Op::FMin | Op::FMax if a.is_nan() => b,
            Op::FMin | Op::FMax if b.is_nan() => a,
            Op::FMin => std::cmp::min_by(a, b, f64::total_cmp),
            Op::FMax => std::cmp::max_by(a, b, f64::total_cmp),
            Op::Saturate if a > 0.0 => a.min(1.0),
            Op::Saturate => 0.0,
            Op::FMad => self.read(to, self.write(to, a * b)) + c,
            Op::Fma if to == Scalar::F32 => libm::fmaf(a as f32, b as f32, c as f32).into(),
            Op::Fma => libm::fma(a, b, c),
            Op::Floor => libm::floor(a),
            Op::Ceil => libm::ceil(a),
            Op::Trunc => libm::trunc(a),
            Op::RoundEven => libm::rint(a),
            Op::Fract => a - libm::floor(a),
            Op::Sqrt => libm::sqrt(a),
            Op::Rsqrt => 1.0 / libm::sqrt(a),
            Op::Exp2 => libm::exp2(a),
            Op::Log2 => libm::log2(a),
            // Its expansion would make `pow(10, 3)` miss 1000.
            Op::Pow => libm::pow(a, b),
            Op::Sin => libm::sin(a),
            Op::Cos => libm::cos(a),
            Op::Tan => libm::tan(a),
            Op::Asin => libm::asin(a),
            Op::Acos => libm::acos(a),
            Op::Atan => libm::atan(a),
            Op::Sinh => libm::sinh(a),
            Op::Cosh => libm::cosh(a),
            Op::Tanh => libm::tanh(a),
            _ => return None,
        };
        Some(self.write(to, number))
    }
}
