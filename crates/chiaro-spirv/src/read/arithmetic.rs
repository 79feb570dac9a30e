//! Arithmetic, comparisons and conversions.

use std::f64::consts::PI;

use chiaro_ir::{Builder, Op, Scalar, Signature, Type, Value};
use chiaro_source::Result;
use chiaro_spirv_words::{Instruction as Inst, Set, glsl, op};
use smallvec::SmallVec;

use super::function::Lifter;
use crate::instructions::Instruction::{self, Core, Glsl};
use crate::instructions::operation_for;
use crate::write::scalar_of;

impl Lifter<'_, '_> {
    pub(super) fn arithmetic(&mut self, inst: &Inst) -> Result<Option<Value>> {
        let (which, ids) = match inst.opcode {
            op::ExtInst if self.d.words.import_of(inst).is_some_and(|import| import.set == Some(Set::Glsl)) => {
                (Glsl(inst.arg(1)), inst.args_from(2))
            }
            op::Transpose | op::ConvertFToU..=op::BitCount => (Core(inst.opcode), inst.args),
            _ => return Ok(None),
        };
        let ty = self.d.ty(inst.result_type);
        if !ty.is_numeric() || !ids.iter().all(|&id| self.d.ty(self.d.words.def(id).result_type).is_numeric()) {
            return Ok(None);
        }
        let args = self.operands(ids)?;
        // An instruction that takes several operations is better carried, unless they fold.
        let expands = !self.d.carries || args.iter().all(|arg| arg.is_constant());
        Ok(direct(&mut self.b, which, ty, &args)
            .or_else(|| expands.then(|| expansion(&mut self.b, which, ty, &args))?))
    }
}

/// Builds an operation, first giving its integers the signs that the IR asks for.
pub(super) fn build(b: &mut Builder<'_>, operation: Op, ty: Type, args: &[Value]) -> Value {
    let (first, result) = (scalar_of(b.type_of(args[0])), scalar_of(ty));
    let fields = match operation {
        Op::UBitExtract | Op::SBitExtract => 1,
        Op::BitInsert => 2,
        _ => 0,
    };
    let cast = |(position, &arg): (usize, &Value)| match operation.signature() {
        Signature::Int | Signature::Bits => b.convert(arg, result),
        Signature::Shift if position == 0 => b.convert(arg, result),
        Signature::IntTest => b.convert(arg, first),
        _ if fields > 0 => b.convert(arg, if position < fields { result } else { Scalar::U32 }),
        _ => arg,
    };
    let args: SmallVec<[Value; 4]> = args.iter().enumerate().map(cast).collect();
    if matches!(operation, Op::CountBits | Op::LowestBit | Op::UHighestBit | Op::SHighestBit) && result.bits() != 32 {
        let word = b.op(operation, ty.with_element(Scalar::I32), &args);
        return b.convert(word, result);
    }
    b.op(operation, ty, &args)
}

/// The instructions that the writer gives back as they came.
fn direct(b: &mut Builder<'_>, which: Instruction, ty: Type, args: &[Value]) -> Option<Value> {
    let (from, swapped) = (b.type_of(*args.first()?), [args[args.len() - 1], args[0]]);
    let (operation, swaps, negates) = match which {
        Core(op::SGreaterThan) => (Op::SLt, true, false),
        Core(op::SGreaterThanEqual) => (Op::SLe, true, false),
        Core(op::UGreaterThan) => (Op::ULt, true, false),
        Core(op::UGreaterThanEqual) => (Op::ULe, true, false),
        Core(op::FOrdGreaterThan) => (Op::FLt, true, false),
        Core(op::FOrdGreaterThanEqual) => (Op::FLe, true, false),
        Core(op::FUnordLessThan) => (Op::FLe, true, true),
        Core(op::FUnordLessThanEqual) => (Op::FLt, true, true),
        Core(op::FUnordGreaterThan) => (Op::FLe, false, true),
        Core(op::FUnordGreaterThanEqual) => (Op::FLt, false, true),
        Core(opcode @ (op::FOrdNotEqual | op::FUnordEqual)) => {
            let tests = [b.apply(Op::FLt, args), b.apply(Op::FLt, &swapped)];
            let differs = b.apply(Op::Or, &tests);
            return Some(if opcode == op::FUnordEqual { b.apply(Op::Not, &[differs]) } else { differs });
        }
        Core(op::VectorTimesScalar) => {
            let factor = b.splat(ty, args[1]);
            return Some(b.apply(Op::FMul, &[args[0], factor]));
        }
        Core(op::VectorTimesMatrix | op::MatrixTimesVector | op::MatrixTimesMatrix) => (Op::MatMul, true, false),
        Core(op::SConvert) => (Op::SConvert, false, false),
        Core(op::UConvert) => (Op::UConvert, false, false),
        Core(op::FConvert) => (Op::FConvert, false, false),
        Core(op::Bitcast) if from == ty => return Some(args[0]),
        Core(op::Bitcast) => (if from.lanes() == ty.lanes() { Op::Bitcast } else { Op::Repack }, false, false),
        Glsl(glsl::FMin) => (Op::FMin, false, false),
        Glsl(glsl::FMax) => (Op::FMax, false, false),
        Glsl(glsl::FClamp) => (Op::FClamp, false, false),
        Glsl(glsl::Round) => (Op::RoundEven, false, false),
        Glsl(glsl::Fma) if scalar_of(ty) == Scalar::F64 => (Op::Fma, false, false),
        Glsl(glsl::Refract) => {
            let eta = b.convert(args[2], scalar_of(ty));
            return Some(b.op(Op::Refract, ty, &[args[0], args[1], eta]));
        }
        _ => (operation_for(which)?, false, false),
    };
    let value = build(b, operation, ty, if swaps { &swapped } else { args });
    Some(if negates { b.apply(Op::Not, &[value]) } else { value })
}

fn with_number(b: &mut Builder<'_>, operation: Op, value: Value, number: f64) -> Value {
    let number = b.number(b.type_of(value), number);
    b.apply(operation, &[value, number])
}

/// The instructions that take several operations.
fn expansion(b: &mut Builder<'_>, which: Instruction, ty: Type, args: &[Value]) -> Option<Value> {
    Some(match which {
        Core(op::MatrixTimesScalar) => {
            let factor = b.splat(ty, args[1]);
            b.apply(Op::FMul, &[args[0], factor])
        }
        Core(op::OuterProduct) => {
            let factors = b.scalars(args[1]);
            let row = |factor| {
                let factor = b.splat(ty.numeric_part(), factor);
                b.apply(Op::FMul, &[args[0], factor])
            };

            let rows: SmallVec<[Value; 4]> = factors.into_iter().map(row).collect();
            b.op(Op::Construct, ty, &rows)
        }
        Core(op::QuantizeToF16) => {
            let bits = b.op(Op::F32ToF16Bits, ty.with_element(Scalar::U32), args);
            b.op(Op::F16BitsToF32, ty, &[bits])
        }
        Glsl(glsl::Radians) => with_number(b, Op::FMul, args[0], PI / 180.0),
        Glsl(glsl::Degrees) => with_number(b, Op::FMul, args[0], 180.0 / PI),
        Glsl(glsl::Ldexp) if scalar_of(ty) == Scalar::F32 => {
            let exponent = b.op(Op::SToF, ty, &[args[1]]);
            let scale = b.apply(Op::Exp2, &[exponent]);
            b.apply(Op::FMul, &[args[0], scale])
        }
        Glsl(glsl::PackDouble2x32 | glsl::UnpackDouble2x32) => b.op(Op::Repack, ty, args),
        Glsl(glsl::PackHalf2x16) => {
            let halves = b.op(Op::F32ToF16Bits, Type::vector(Scalar::U32, 2), args);
            pack_fields(b, halves, ty)
        }
        Glsl(glsl::UnpackHalf2x16) => {
            let halves = unpack_fields(b, args[0], ty.with_element(Scalar::U32));
            b.op(Op::F16BitsToF32, ty, &[halves])
        }
        Glsl(number @ glsl::PackSnorm4x8..=glsl::PackUnorm2x16) => {
            let (from, is_signed) = (b.type_of(args[0]), matches!(number, glsl::PackSnorm4x8 | glsl::PackSnorm2x16));
            let limits = [if is_signed { -1.0 } else { 0.0 }, 1.0].map(|limit| b.number(from, limit));
            let clamped = b.apply(Op::FClamp, &[args[0], limits[0], limits[1]]);
            let scaled = with_number(b, Op::FMul, clamped, largest_field(from, is_signed));
            let rounded = b.apply(Op::RoundEven, &[scaled]);
            let fields = b.convert(rounded, Scalar::I32);
            pack_fields(b, fields, ty)
        }
        Glsl(
            number @ (glsl::UnpackSnorm2x16 | glsl::UnpackUnorm2x16 | glsl::UnpackSnorm4x8 | glsl::UnpackUnorm4x8),
        ) => {
            let is_signed = matches!(number, glsl::UnpackSnorm2x16 | glsl::UnpackSnorm4x8);
            let fields = unpack_fields(b, args[0], ty.with_element(if is_signed { Scalar::I32 } else { Scalar::U32 }));
            let whole = b.convert(fields, Scalar::F32);
            let fraction = with_number(b, Op::FDiv, whole, largest_field(ty, is_signed));
            if is_signed { with_number(b, Op::FMax, fraction, -1.0) } else { fraction }
        }
        _ => return None,
    })
}

/// The largest number in a word's share for one lane.
fn largest_field(lanes: Type, is_signed: bool) -> f64 {
    f64::from((1u32 << (32 / lanes.lanes() - u32::from(is_signed))) - 1)
}

/// One word from the low bits of each lane.
fn pack_fields(b: &mut Builder<'_>, fields: Value, ty: Type) -> Value {
    let (lanes, zero) = (b.scalars(fields), b.u32(0));
    let width = 32 / lanes.len() as u32;
    let word = (0..).zip(lanes).fold(zero, |word, (position, lane)| {
        let args = [word, lane, b.u32(position * width), b.u32(width)];
        build(b, Op::BitInsert, Type::U32, &args)
    });
    b.convert(word, scalar_of(ty))
}

fn unpack_fields(b: &mut Builder<'_>, word: Value, ty: Type) -> Value {
    let (width, operation) =
        (32 / ty.lanes(), if scalar_of(ty).is_signed() { Op::SBitExtract } else { Op::UBitExtract });
    let field = |position| {
        let args = [word, b.u32(position * width), b.u32(width)];
        build(b, operation, ty.numeric_part(), &args)
    };
    let lanes: SmallVec<[Value; 4]> = (0..ty.lanes()).map(field).collect();
    b.assemble(ty, &lanes)
}
