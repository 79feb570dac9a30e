//! Does arithmetic lane by lane where only lanes of its results are read, so that equal lanes are computed once.
//!
//! Unrolled loops over a neighbourhood add many constant offsets to one position, and then clamp each coordinate.

use chiaro_ir::{Context, Function, Op, Value};
use chiaro_source::Result;
use rustc_hash::FxHashMap;

use crate::pipeline::Job;
use crate::rewrite;

pub(crate) fn scalarise(cx: &mut Context, func: &mut Function, job: &mut Job<'_>) -> Result<()> {
    if job.options.scalar_target {
        return Ok(());
    }
    let is_split = find_split(func);
    if !is_split.contains(&true) {
        return Ok(());
    }
    rewrite(cx, func, job.inexact, |r, value| {
        let vector = r.old.args_of(Op::Extract, value)?[0];
        let inst = r.old.definition(vector).filter(|_| is_split[vector.index()])?;
        let operands = [0, 1].map(|at| r.b.extract(r.get(r.old.args(vector)[at]), r.old.inst(value).imm));
        r.b.flags = inst.flags;
        Some(r.b.op(inst.op, inst.ty.numeric_part(), &operands))
    });
    Ok(())
}

/// For each instruction, whether it is to be split. It is empty if none could be.
fn find_split(func: &Function) -> Vec<bool> {
    let has_constant = |&value: &Value| {
        let inst = func.inst(value);
        matches!(inst.op, Op::IAdd | Op::IMul | Op::FAdd | Op::FMul)
            && inst.ty.is_vector()
            && func.args(value)[1].is_constant()
    };
    let mut candidates: Vec<Value> = func.values().filter(has_constant).collect();
    if candidates.len() < 2 {
        return Vec::new();
    }
    let mut is_read_whole = vec![false; func.insts.len() + 1];
    for inst in func.insts.iter().filter(|inst| inst.op != Op::Extract) {
        func.visit_args(inst, |arg| *arg.entry_in(&mut is_read_whole) = true);
    }
    candidates.retain(|value| !is_read_whole[value.index()]);
    let mut uses: FxHashMap<Value, u32> = FxHashMap::default();
    candidates.iter().for_each(|&value| *uses.entry(func.args(value)[0]).or_default() += 1);
    // Each saves an instruction, and taking their shared operand apart costs one for each lane.
    candidates.retain(|&value| uses[&func.args(value)[0]] > func.inst(value).ty.lanes());
    let mut is_split = vec![false; func.insts.len()];
    candidates.iter().for_each(|value| is_split[value.index()] = true);
    is_split
}
