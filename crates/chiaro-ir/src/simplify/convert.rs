//! Chains of conversions, whose rules depend on widths.

use crate::{Builder, Op, Scalar, Type, Value};

pub(super) fn conversion(b: &mut Builder<'_>, op: Op, ty: Type, value: Value) -> Option<Value> {
    let middle = b.type_of(value);
    if middle == ty && matches!(op, Op::Bitcast | Op::Repack | Op::SConvert | Op::UConvert | Op::FConvert) {
        return Some(value);
    }
    let (inner, source) = (b.func.definition(value)?.op, *b.func.args(value).first()?);
    let source_ty = b.type_of(source);
    if inner == op && matches!(op, Op::Bitcast | Op::Repack) && source_ty == ty {
        return Some(source);
    }
    let is_address = |ty: Type| ty == Type::U64 || !ty.is_numeric();
    if (op, inner) == (Op::Bitcast, Op::Bitcast) && is_address(source_ty) && is_address(ty) {
        return Some(b.op(op, ty, &[source]));
    }
    let (from, via, to) = (source_ty.element()?, middle.element()?, ty.element()?);
    // A minimum precision may be 16 bits or 32, so only a trip through 32 bits or more is sure to lose nothing.
    let widens = from.bits() < via.bits() && !via.is_min_precision();
    let op = match (op, inner) {
        (Op::Bitcast, Op::Bitcast) => op,
        (Op::Bitcast | Op::Repack, _) => return None,
        (_, Op::Bitcast) if from.is_int() && via.is_int() => op,
        (Op::FConvert | Op::FToS | Op::FToU, Op::FConvert) if widens => op,
        (Op::SConvert | Op::UConvert, Op::SConvert | Op::UConvert) => match () {
            _ if widens && to.unsigned() == from.unsigned() => Op::Bitcast,
            _ if to.bits() == from.bits() || to.is_min_precision() => return None,
            _ if widens && (to.bits() < via.bits() || op == inner || inner == Op::UConvert) => inner,
            _ if to.bits() < via.bits() && via.bits() < from.bits() => op,
            _ => return None,
        },
        _ => return None,
    };
    Some(b.op(op, ty, &[source]))
}

/// An integer before its sign was changed, which only the opcode that uses it would read.
pub(super) fn without_sign_change(b: &Builder<'_>, value: Value) -> Option<Value> {
    let source = b.func.args_of(Op::Bitcast, value)?[0];
    [source, value].iter().all(|&it| b.type_of(it).element().is_some_and(Scalar::is_int)).then_some(source)
}

/// Compares integers in the type that they had.
pub(super) fn comparison(b: &mut Builder<'_>, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
    let sources = [0, 1].map(|at| without_sign_change(b, args[at]));
    let source_ty = b.type_of(sources[0].or(sources[1])?);
    let [x, y] = [0, 1].map(|at| sources[at].or_else(|| b.fold(Op::Bitcast, source_ty, &[args[at]], 0)));
    Some(b.op(op, ty, &[x?, y?]))
}
