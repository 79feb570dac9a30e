//! What instructions cost, and which are safe to run when the source would not have.

use chiaro_ir::{Context, Effects, Function, Op, Signature, Space, Value};

use crate::is_structure;

/// About how many scalar instructions one becomes.
pub(crate) fn cost(cx: &Context, func: &Function, value: Value) -> u32 {
    use Op::*;
    let inst = func.inst(value);
    let scalars = |value| {
        let ty = cx.type_of(func, value);
        ty.lanes() * ty.rows()
    };
    match inst.op {
        Construct | Splat | Extract | Insert | Shuffle | Access | Contents | RawAddress | NonUniform | Var => 0,
        If | Switch | Result => scalars(value),
        op if is_structure(op) => 0,
        Load if !inst.ty.is_numeric() => 0,
        Store => scalars(func.args(value)[1]),
        MatMul => scalars(value) * cx.type_of(func, func.args(value)[0]).lanes(),
        op if op.effects().contains(Effects::COMPOUND) => 3 * scalars(value).max(scalars(func.args(value)[0])),
        op if op.signature() == Signature::Special && op != Select => 1 + scalars(value),
        _ => scalars(value),
    }
}

/// Whether an instruction can run where the source would have skipped it: it has no effect, and cannot be out of range.
pub(crate) fn can_speculate(cx: &Context, func: &Function, value: Value) -> bool {
    use Op::*;
    let inst = func.inst(value);
    match inst.op {
        Construct | Splat | Extract | Insert | Shuffle | Select | Access | Contents | Nop | SystemValue => true,
        Any | All | MatMul | Transpose | Repack | UBitExtract | SBitExtract | BitInsert => true,
        Load => {
            let pointer = func.args(value)[0];
            let space = cx.type_of(func, pointer).space();
            matches!(space, Some(Space::Uniform | Space::Input | Space::Handle)) && is_fixed(func, pointer)
        }
        op => op.signature() != Signature::Special && is_pure(cx, func, value),
    }
}

/// Whether an instruction's value depends on its operands alone, and it has no effect.
pub(crate) fn is_pure(cx: &Context, func: &Function, value: Value) -> bool {
    let impure = Effects::READS | Effects::WRITES | Effects::CONVERGENT | Effects::UNIQUE | Effects::TERMINATOR;
    !cx.effects(func, func.inst(value).op, func.args(value)).intersects(impure)
}

/// Whether a pointer comes from a global by constant indices alone.
fn is_fixed(func: &Function, pointer: Value) -> bool {
    let Some(inst) = func.definition(pointer) else { return true };
    let args = func.args(pointer);
    matches!(inst.op, Op::Access | Op::Contents | Op::Load)
        && args[1..].iter().all(|index| index.is_constant())
        && is_fixed(func, args[0])
}
