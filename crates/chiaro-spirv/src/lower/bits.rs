//! Bit counting at widths other than 32, and operations on packed bytes and halves.

use chiaro_ir::{Builder, Inst, Op, Scalar, Type, Value, expand};
use smallvec::SmallVec;

use crate::write::scalar_of;

pub(super) fn lower(b: &mut Builder<'_>, inst: Inst, args: &[Value]) -> Value {
    match inst.op {
        Op::UnpackBytes => {
            let lanes = unpack_bytes(b, args[0], inst.imm == 1);
            b.convert(lanes, scalar_of(inst.ty))
        }
        Op::PackBytes => pack_bytes(b, args[0], inst.imm),
        Op::Dot4AddPacked => {
            let sides = [0, 1].map(|side| unpack_bytes(b, args[side], inst.imm == 1));
            let dot = expand(b, Op::IDot, b.type_of(sides[0]).numeric_part(), &sides, 0);
            let dot = b.convert(dot, scalar_of(inst.ty));
            b.apply(Op::IAdd, &[args[2], dot])
        }
        Op::Dot2Add => {
            let sides = [0, 1].map(|side| b.convert(args[side], Scalar::F32));
            let dot = b.apply(Op::Dot, &sides);
            b.apply(Op::FAdd, &[args[2], dot])
        }
        _ if scalar_of(b.type_of(args[0])).bits() == 64 => {
            let lanes: SmallVec<[Value; 4]> = b.scalars(args[0]).into_iter().map(|lane| wide(b, inst, lane)).collect();
            b.assemble(inst.ty, &lanes)
        }
        _ => narrow(b, inst, args[0]),
    }
}

/// A vector of four constants.
fn four(b: &mut Builder<'_>, scalar: Scalar, numbers: [u64; 4]) -> Value {
    let parts = numbers.map(|number| b.cx.constants.scalar(scalar, number));
    b.cx.constants.composite(Type::vector(scalar, 4), &parts)
}

fn unpack_bytes(b: &mut Builder<'_>, packed: Value, is_signed: bool) -> Value {
    let scalar = if is_signed { Scalar::I32 } else { Scalar::U32 };
    let packed = b.convert(packed, scalar);
    let (up, down) = (four(b, scalar, [24, 16, 8, 0]), four(b, scalar, [24; 4]));
    let lanes = b.splat(Type::vector(scalar, 4), packed);
    let high = b.apply(Op::Shl, &[lanes, up]);
    b.apply(if is_signed { Op::SShr } else { Op::UShr }, &[high, down])
}

fn pack_bytes(b: &mut Builder<'_>, mut lanes: Value, clamp: u32) -> Value {
    if let Some(range) = [None, Some([0.0, 255.0]), Some([-128.0, 127.0])][clamp as usize] {
        let [low, high] = range.map(|limit| b.number(b.type_of(lanes), limit));
        lanes = b.apply(Op::SClamp, &[lanes, low, high]);
    }
    let (mask, up) = (four(b, Scalar::U32, [0xFF; 4]), four(b, Scalar::U32, [0, 8, 16, 24]));
    let lanes = b.convert(lanes, Scalar::U32);
    let bytes = b.apply(Op::And, &[lanes, mask]);
    let placed = b.apply(Op::Shl, &[bytes, up]);
    let parts = b.scalars(placed);
    parts[1..].iter().fold(parts[0], |all, &part| b.apply(Op::Or, &[all, part]))
}

fn narrow(b: &mut Builder<'_>, inst: Inst, value: Value) -> Value {
    let from = b.type_of(value);
    let word = from.with_element(Scalar::U32);
    let extended = b.op(if inst.op == Op::SHighestBit { Op::SConvert } else { Op::UConvert }, word, &[value]);
    if inst.op != Op::ReverseBits {
        return b.op(inst.op, inst.ty, &[extended]);
    }
    let (reversed, spare) =
        (b.apply(Op::ReverseBits, &[extended]), b.number(word, f64::from(32 - scalar_of(from).bits())));
    let low = b.apply(Op::UShr, &[reversed, spare]);
    b.convert(low, scalar_of(inst.ty))
}

/// The operation on one 64-bit scalar, from that on its two words.
fn wide(b: &mut Builder<'_>, inst: Inst, mut value: Value) -> Value {
    let (pair, result) = (Type::vector(Scalar::U32, 2), scalar_of(inst.ty));
    let mut operation = inst.op;
    if operation == Op::SHighestBit {
        let top = b.u32(63);
        let sign = b.apply(Op::SShr, &[value, top]);
        (value, operation) = (b.apply(Op::Xor, &[value, sign]), Op::UHighestBit);
    }
    let words = b.op(Op::Repack, pair, &[value]);
    let each = b.op(operation, pair, &[words]);
    if operation == Op::ReverseBits {
        let swapped = b.swizzle(each, &[1, 0]);
        return b.op(Op::Repack, Type::scalar(result), &[swapped]);
    }
    let (low, high, word) = (b.extract(each, 0), b.extract(each, 1), b.u32(32));
    // A position of all ones, which means none, stays so.
    let position = b.apply(Op::Or, &[high, word]);
    let combined = match operation {
        Op::CountBits => b.apply(Op::IAdd, &[low, high]),
        Op::LowestBit => b.apply(Op::UMin, &[low, position]),
        _ => b.apply(Op::SMax, &[low, position]),
    };
    b.convert(combined, result)
}
