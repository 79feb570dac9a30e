//! Traces the operand of each `evaluate_*` and `input_at_vertex` back to the inputs that it was loaded from.

use chiaro_ir::{Context, Function, Op, Signature, Space, Value};
use chiaro_source::{Diagnostic, Result};
use rustc_hash::FxHashMap;

use crate::pipeline::Job;
use crate::{Rewriter, remove_dead_code};

/// The most instructions between an input and its evaluation.
const MAX_STEPS: u32 = 64;

pub(crate) fn trace_interpolants(cx: &mut Context, func: &mut Function, job: &mut Job<'_>) -> Result<()> {
    let evaluates =
        |op| matches!(op, Op::EvaluateAtCentroid | Op::EvaluateAtSample | Op::EvaluateAtOffset | Op::InputAtVertex);
    if !func.insts.iter().any(|inst| evaluates(inst.op)) {
        return Ok(());
    }
    let mut r = Rewriter::new(cx, func, job.inexact);
    while let Some(value) = r.advance() {
        if !evaluates(func.inst(value).op) || r.old_type(func.args(value)[0]).is_pointer() {
            r.copy(value);
            continue;
        }
        let message = "only a shader input, or components of one, can be evaluated at another position";
        let traced = trace(&mut r, value, func.args(value)[0], MAX_STEPS, &mut FxHashMap::default());
        r.set(value, traced.ok_or_else(|| Diagnostic::error(func.loc_of(value), message))?);
    }
    *func = r.finish();
    remove_dead_code(func);
    Ok(())
}

/// Builds `operand` again, with `evaluation` in place of each load of an input.
fn trace(
    r: &mut Rewriter<'_>,
    evaluation: Value,
    operand: Value,
    steps: u32,
    done: &mut FxHashMap<Value, Value>,
) -> Option<Value> {
    let Some(inst) = r.old.definition(operand) else { return Some(operand) };
    if let Some(&known) = done.get(&operand) {
        return Some(known);
    }
    let (old_args, mut args) = (r.old.args(operand), r.args(operand));
    let traced = match inst.op {
        Op::Load if r.old_type(old_args[0]).space() == Some(Space::Input) => {
            args.extend_from_slice(&r.args(evaluation)[1..]);
            return Some(r.b.op(r.old.inst(evaluation).op, inst.ty, &args));
        }
        Op::Construct | Op::Splat | Op::Extract | Op::Insert | Op::Shuffle | Op::Transpose => 0..args.len(),
        Op::ExtractDynamic => 0..1,
        Op::InsertDynamic => 0..2,
        Op::Select => 1..3,
        op if op.signature() == Signature::Convert && op.effects() == chiaro_ir::Effects::LANEWISE => 0..args.len(),
        _ => return None,
    };
    for position in traced {
        args[position] = trace(r, evaluation, old_args[position], steps.checked_sub(1)?, done)?;
    }
    let new = r.b.op_imm(inst.op, inst.ty, &args, inst.imm);
    done.insert(operand, new);
    Some(new)
}
