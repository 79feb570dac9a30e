//! Instructions whose operands are all constants.

use smallvec::{SmallVec, smallvec};

use crate::eval::{self, Lanes, Operand};
use crate::{Builder, Constant, Constants, Effects, GlobalKind, Op, Scalar, Space, Type, Value, expand};

/// Undefined lanes count as zero. What has an unspecified value is left alone.
pub(super) fn arithmetic(b: &mut Builder<'_>, op: Op, ty: Type, args: &[Value], imm: u32) -> Option<Value> {
    if op == Op::Bitcast && b.cx.constants.is_undef(args[0]) {
        return Some(b.cx.constants.undef(ty));
    }
    if op == Op::Pow || !op.effects().contains(Effects::COMPOUND) {
        return evaluate(b, op, ty, args, imm);
    }
    let inexact = std::mem::take(&mut b.inexact);
    let value = expand(b, op, ty, args, imm);
    b.inexact = inexact;
    Some(value)
}

fn evaluate(b: &mut Builder<'_>, op: Op, ty: Type, args: &[Value], imm: u32) -> Option<Value> {
    let (constants, denormals, to) = (&mut b.cx.constants, b.func.denormals, ty.element()?);
    let from = constants.ty(args[0]).element()?;
    if ty.is_scalar() && op.is_lanewise() && op != Op::F32ToF16Bits {
        let bits = std::array::from_fn(|index| args.get(index).and_then(|&arg| constants.bits(arg)).unwrap_or(0));
        return Some(constants.scalar(to, eval::lane(op, to, from, bits, imm, denormals)?));
    }
    let lanes: SmallVec<[_; 3]> = args.iter().map(|&arg| lanes_of(constants, arg)).collect::<Option<_>>()?;
    let operands: SmallVec<[_; 3]> = lanes.iter().map(|(scalar, lanes)| Operand { scalar: *scalar, lanes }).collect();
    let result = eval::evaluate(op, ty, &operands, imm, denormals)?;
    // Devices round to halves in different ways.
    let widened = |&half| eval::lane(Op::F16BitsToF32, from, to, [half, 0, 0], 0, denormals);
    if op == Op::F32ToF16Bits && !result.iter().map(widened).eq(operands[0].lanes.iter().copied().map(Some)) {
        return None;
    }
    let parts: SmallVec<[Value; 4]> = result.iter().map(|&bits| constants.scalar(to, bits)).collect();
    Some(if ty.is_scalar() { parts[0] } else { constants.composite(ty, &parts) })
}

fn lanes_of(constants: &Constants, constant: Value) -> Option<(Scalar, Lanes)> {
    let ty = constants.ty(constant);
    let lanes = match constants.get(constant)? {
        _ if ty.is_matrix() => return None,
        Constant::Scalar(bits) => smallvec![bits],
        Constant::Composite(parts) => parts.iter().map(|&part| constants.bits(part).unwrap_or(0)).collect(),
        Constant::Zero | Constant::Undef => smallvec![0; ty.lanes() as usize],
    };
    Some((ty.element()?, lanes))
}

/// What a pointer into a constant global holds, if its indices are constants within their bounds.
pub(super) fn load(b: &mut Builder<'_>, pointer: Value) -> Option<Value> {
    if b.type_of(pointer).space() != Some(Space::Constant) {
        return None;
    }
    if let Some(&[base, index]) = b.func.args_of(Op::Access, pointer) {
        let index = u32::try_from(b.cx.constants.bits(index)?).ok()?;
        let whole = load(b, base)?;
        return (index < b.cx.types.part_count(b.type_of(whole))?).then(|| b.cx.constant_part(whole, index));
    }
    match b.cx.global(pointer.as_global()?).kind {
        GlobalKind::Variable(initial) => initial.filter(|value| value.is_constant()),
        _ => None,
    }
}
