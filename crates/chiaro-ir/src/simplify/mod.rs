//! What the builder tries before it appends an instruction.
//!
//! Nothing here knows how often a value is used, so an instruction is only ever replaced by one that is no dearer.

mod composite;
mod convert;
mod fold;
mod pattern;
mod rules;
mod sieve;

use smallvec::SmallVec;

pub use pattern::{Kind, Rule, Term};
pub use rules::RULES;

use crate::{Builder, Effects, Op, Scalar, Signature, Type, Value};

type Args = SmallVec<[Value; 4]>;

/// A cheaper or more canonical value that equals the instruction, if there is one.
#[inline(always)]
pub(crate) fn simplify(b: &mut Builder<'_>, op: Op, ty: Type, args: &[Value], imm: u32) -> Option<Value> {
    if op.is_arithmetic() {
        return arithmetic(b, op, ty, args, imm);
    }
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
        _ => None,
    }
}

#[inline(always)]
fn arithmetic(b: &mut Builder<'_>, op: Op, ty: Type, args: &[Value], imm: u32) -> Option<Value> {
    if args.iter().all(|arg| arg.is_constant()) {
        let folded = fold::arithmetic(b, op, ty, args, imm);
        if folded.is_some() || !b.inexact {
            return folded;
        }
    }
    // Older values go first, and constants last.
    if op.effects().contains(Effects::COMMUTATIVE) && args[0] > args[1] {
        return Some(match *args {
            [x, y] => b.op_imm(op, ty, &[y, x], imm),
            _ => swapped(b, op, ty, args, imm),
        });
    }
    let is_special = |&arg: &Value| match b.func.definition(arg) {
        Some(inst) => matches!(inst.op, Op::Splat | Op::Select),
        None => b.cx.constants.is_undef(arg),
    };
    if op.is_lanewise()
        && args.iter().fold(false, |any, arg| any | is_special(arg))
        && let Some(value) = lanewise(b, op, ty, args, imm)
    {
        return Some(value);
    }
    let special = match (op, op.signature()) {
        (Op::Repack, _) | (_, Signature::Convert) if args.len() == 1 && imm == 0 => {
            convert::conversion(b, op, ty, args[0])
        }
        (_, Signature::IntTest) => convert::comparison(b, op, ty, args),
        (Op::Any | Op::All, _) if b.type_of(args[0]) == ty => Some(args[0]),
        (Op::Any | Op::All, _) => b.func.args_of(Op::Splat, args[0]).map(|scalar| scalar[0]),
        (Op::Transpose, _) => b.func.args_of(Op::Transpose, args[0]).map(|matrix| matrix[0]),
        (Op::MatMul, _) => vector_by_transpose(b, ty, args),
        _ => None,
    };
    if special.is_some() { special } else { pattern::rewrite(b, op, ty, args) }
}

fn swapped(b: &mut Builder<'_>, op: Op, ty: Type, args: &[Value], imm: u32) -> Value {
    let mut swapped = Args::from_slice(args);
    swapped.swap(0, 1);
    b.op_imm(op, ty, &swapped, imm)
}

/// What holds for every lanewise operation on a splat, a select or an undefined value.
#[inline(never)]
fn lanewise(b: &mut Builder<'_>, op: Op, ty: Type, args: &[Value], imm: u32) -> Option<Value> {
    // DXIL forbids computing with an undefined value.
    if let Some(at) = args.iter().position(|&arg| b.cx.constants.is_undef(arg)) {
        let mut defined = Args::from_slice(args);
        defined[at] = b.cx.zero(b.type_of(args[at]));
        return Some(b.op_imm(op, ty, &defined, imm));
    }
    let mut variables = args.iter().copied().filter(|arg| !arg.is_constant());
    let variable = variables.next()?;
    match (b.func.definition(variable)?.op, b.func.args(variable)) {
        (Op::Splat, _) => {
            let scalar = |&arg: &Value| match b.func.args_of(Op::Splat, arg) {
                Some(scalar) => Some(scalar[0]),
                None if b.type_of(arg).is_scalar() => Some(arg),
                None => b.cx.constants.uniform_bits(arg).map(|_| b.cx.constant_part(arg, 0)),
            };
            let scalars: Args = args.iter().map(scalar).collect::<Option<_>>()?;
            let lane = b.op_imm(op, ty.numeric_part(), &scalars, imm);
            Some(b.splat(ty, lane))
        }
        (Op::Select, &[condition, x, y])
            if x.is_constant() && y.is_constant() && variables.all(|it| it == variable) =>
        {
            let [x, y] = [x, y].map(|arm| {
                let constants: Args = args.iter().map(|&arg| if arg == variable { arm } else { arg }).collect();
                fold::arithmetic(b, op, ty, &constants, imm).filter(|folded| folded.is_constant())
            });
            Some(b.select(condition, x?, y?))
        }
        _ => None,
    }
}

fn vector_by_transpose(b: &mut Builder<'_>, ty: Type, args: &[Value]) -> Option<Value> {
    let at = (0..2).find(|&at| b.type_of(args[1 - at]).is_vector())?;
    let mut swapped = [args[1], args[0]];
    swapped[1 - at] = b.func.args_of(Op::Transpose, args[at])?[0];
    Some(b.op(Op::MatMul, ty, &swapped))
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
    if let Some(&[opposite]) = b.func.args_of(Op::Not, condition) {
        return Some(b.select(opposite, if_false, if_true));
    }
    pattern::rewrite(b, Op::Select, ty, args)
}

/// Drops the sign of an index, so that equal addresses are one value.
fn access(b: &mut Builder<'_>, ty: Type, pointer: Value, index: Value) -> Option<Value> {
    let plain = match b.cx.constants.bits(index) {
        Some(bits) if b.cx.constants.ty(index) == Type::I32 => b.cx.constants.scalar(Scalar::U32, bits),
        Some(_) => return None,
        None => convert::without_sign_change(b, index)?,
    };
    Some(b.unsimplified(Op::Access, ty, &[pointer, plain], 0))
}
