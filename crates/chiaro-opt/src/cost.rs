//! What instructions cost, and which are safe to run when the source would not have.

use chiaro_ir::{Context, Effects, Function, Op, Signature, Space, Value};

/// Each lane of a built-in function, and one access to a buffer or a texture, counted in simple operations.
const FUNCTION_COST: u32 = 3;
const RESOURCE_COST: u32 = 12;

/// About how many simple scalar operations an instruction is worth.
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
        op if op.is_structure() => 0,
        Load if !inst.ty.is_numeric() => 0,
        Load | Store => {
            let (pointer, moved) = (func.args(value)[0], func.args(value).get(1).map_or(value, |&stored| stored));
            let is_buffer = matches!(cx.type_of(func, pointer).space(), Some(Space::Storage | Space::ReadOnlyStorage));
            if is_buffer { RESOURCE_COST + scalars(moved) } else { 2 * scalars(moved) }
        }
        MatMul => 2 * scalars(value) * cx.type_of(func, func.args(value)[0]).lanes(),
        IAdd | ISub | IMul | INeg | And | Or | Xor | Not | Shl | UShr | SShr | FAdd | FSub | FMul | FNeg | Select => {
            scalars(value)
        }
        op => match op.signature() {
            Signature::IntTest | Signature::FloatTest | Signature::Convert => scalars(value),
            Signature::Special if func.args(value).len() > 2 => RESOURCE_COST + scalars(value),
            _ => FUNCTION_COST * func.args(value).first().map_or(1, |&arg| scalars(arg)),
        },
    }
}

/// Whether an instruction can run where the source would have skipped it: it has no effect, and cannot be out of range.
pub(crate) fn can_speculate(cx: &Context, func: &Function, value: Value) -> bool {
    use Op::*;
    let inst = func.inst(value);
    match inst.op {
        Construct | Splat | Extract | Insert | Shuffle | Select | Access | Contents | Nop | SystemValue => true,
        Any | All | MatMul | Transpose | Repack | UBitExtract | SBitExtract | BitInsert => true,
        // SPIR-V lets a device trap on a zero divisor, or on a signed quotient that overflows.
        SDiv | UDiv | SRem | URem | SMod => {
            let divisor = cx.constants.uniform_bits(func.args(value)[1]);
            divisor.is_some_and(|bits| bits != 0 && bits as u8 != u8::MAX)
        }
        Load => {
            let pointer = func.args(value)[0];
            let space = cx.type_of(func, pointer).space();
            matches!(space, Some(Space::Uniform | Space::Input | Space::Handle)) && is_fixed(func, pointer)
        }
        op => op.signature() != Signature::Special && is_pure(cx, func, value),
    }
}

/// Whether an instruction's value depends on its operands alone, and it has no effect.
#[inline(always)]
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
