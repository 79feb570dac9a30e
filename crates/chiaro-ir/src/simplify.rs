//! What the builder tries before it appends an instruction.

use crate::{Builder, Op, Type, Value};

/// A cheaper or more canonical value that equals the instruction, if there is one.
pub(crate) fn simplify(b: &mut Builder<'_>, op: Op, ty: Type, args: &[Value], imm: u32) -> Option<Value> {
    match op {
        Op::Extract if args[0].is_constant() => Some(b.cx.constant_part(args[0], imm)),
        Op::Splat if args[0].is_constant() => Some(b.cx.constants.composite(ty, &vec![args[0]; ty.lanes() as usize])),
        _ => None,
    }
}
