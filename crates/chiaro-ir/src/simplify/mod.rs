//! What the builder tries before it appends an instruction.
//!
//! Nothing here knows how often a value is used, so an instruction is only ever replaced by one that is no dearer.

mod composite;
mod fold;

use smallvec::SmallVec;

use crate::{Builder, Effects, Op, Scalar, Type, Value};

/// A cheaper or more canonical value that equals the instruction, if there is one.
#[inline]
pub(crate) fn simplify(b: &mut Builder<'_>, op: Op, ty: Type, args: &[Value], imm: u32) -> Option<Value> {
    match op {
        Op::Access => access(b, ty, args[0], args[1]),
        Op::Load => fold::load(b, args[0]),
        Op::Construct => composite::construct(b, ty, args),
        Op::Splat => composite::splat(b, ty, args[0]),
        Op::Extract => composite::extract(b, ty, args[0], imm),
        Op::Insert => composite::insert(b, ty, args[0], args[1], imm),
        Op::ExtractDynamic | Op::InsertDynamic => composite::dynamic(b, op, args),
        Op::Shuffle => composite::shuffle(b, ty, args, imm),
        Op::Select => select(b, ty, args),
        Op::Precise | Op::NonUniform => args[0].is_constant().then_some(args[0]),
        Op::Discard => (b.cx.constants.bits(args[0]) == Some(0)).then(|| b.cx.constants.undef(ty)),
        _ if op.is_arithmetic() => arithmetic(b, op, ty, args, imm),
        _ => None,
    }
}

fn arithmetic(b: &mut Builder<'_>, op: Op, ty: Type, args: &[Value], imm: u32) -> Option<Value> {
    if args.iter().all(|arg| arg.is_constant())
        && let Some(folded) = fold::arithmetic(b, op, ty, args, imm)
    {
        return Some(folded);
    }
    // Older values go first, and constants last.
    if op.effects().contains(Effects::COMMUTATIVE) && args[0] > args[1] {
        let mut swapped = SmallVec::<[Value; 4]>::from_slice(args);
        swapped.swap(0, 1);
        return Some(b.op_imm(op, ty, &swapped, imm));
    }
    None
}

fn select(b: &mut Builder<'_>, ty: Type, args: &[Value]) -> Option<Value> {
    let &[condition, if_true, if_false] = args else { return None };
    let constants = &b.cx.constants;
    if if_true == if_false || constants.is_undef(if_false) || constants.is_undef(condition) {
        return Some(if_true);
    }
    if constants.is_undef(if_true) {
        return Some(if_false);
    }
    if condition.is_constant() {
        return match constants.uniform_bits(condition) {
            Some(holds) => Some(if holds == 1 { if_true } else { if_false }),
            None => composite::blend(b, ty, condition, [if_true, if_false]),
        };
    }
    None
}

/// Drops the sign of an index, so that equal addresses are one value.
fn access(b: &mut Builder<'_>, ty: Type, pointer: Value, index: Value) -> Option<Value> {
    let plain = match b.cx.constants.bits(index) {
        Some(bits) if b.cx.constants.ty(index) == Type::I32 => b.cx.constants.scalar(Scalar::U32, bits),
        Some(_) => return None,
        None => Some(b.func.args_of(Op::Bitcast, index)?[0])
            .filter(|&source| b.type_of(source).element().is_some_and(Scalar::is_int))?,
    };
    Some(b.unsimplified(Op::Access, ty, &[pointer, plain], 0))
}
