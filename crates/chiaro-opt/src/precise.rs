//! Gives the `PRECISE` flag to everything that a precise value is computed from.

use chiaro_ir::varying::VaryingFlags;
use chiaro_ir::{Context, Flags, Function, GlobalKind, Module, Op, Value};
use chiaro_source::Result;
use rustc_hash::FxHashMap;

use crate::pipeline::Job;
use crate::{Tree, rewrite, root_of};

pub(crate) fn propagate_precise(module: &mut Module, job: &mut Job<'_>) -> Result<()> {
    let Module { cx, functions, .. } = module;
    // Functions that are precise throughout, because a precise value comes from a call to them.
    let mut whole: Vec<usize> = if job.options.all_precise { (0..functions.len()).collect() } else { Vec::new() };
    for func in functions.iter_mut() {
        let roots: Vec<Value> = func.values().filter(|&value| is_root(cx, func, value)).collect();
        if roots.is_empty() {
            continue;
        }
        for value in sources(cx, func, roots) {
            mark(cx, func, value, &mut whole);
        }
        rewrite(cx, func, false, |r, value| match r.old.inst(value).op {
            Op::Precise => Some(r.get(r.old.args(value)[0])),
            Op::Var => {
                r.b.flags.remove(Flags::PRECISE);
                None
            }
            _ => None,
        });
    }
    let mut done = vec![false; functions.len()];
    while let Some(id) = whole.pop() {
        if !std::mem::replace(&mut done[id], true) {
            functions[id].values().for_each(|value| mark(cx, &mut functions[id], value, &mut whole));
        }
    }
    Ok(())
}

fn is_root(cx: &Context, func: &Function, value: Value) -> bool {
    let inst = func.inst(value);
    match inst.op {
        Op::Precise => true,
        Op::Var => inst.flags.contains(Flags::PRECISE),
        Op::Store => root_of(func, func.args(value)[0]).as_global().is_some_and(
            |id| matches!(&cx.global(id).kind, GlobalKind::Varying(it) if it.flags.contains(VaryingFlags::PRECISE)),
        ),
        _ => false,
    }
}

/// The instructions that some roots depend on: through operands, memory and the branches that choose among values.
fn sources(cx: &Context, func: &Function, mut pending: Vec<Value>) -> Vec<Value> {
    let tree = Tree::new(func);
    let mut writers: FxHashMap<Value, Vec<Value>> = FxHashMap::default();
    for value in func.values().filter(|&it| matches!(func.inst(it).op, Op::Store | Op::Copy | Op::Call)) {
        for &pointer in func.args(value).iter().filter(|&&arg| cx.type_of(func, arg).is_pointer()) {
            writers.entry(root_of(func, pointer)).or_default().push(value);
        }
    }
    let (mut seen, mut found) = (vec![false; func.insts.len()], Vec::new());
    while let Some(value) = pending.pop() {
        if !value.is_inst() || std::mem::replace(&mut seen[value.index()], true) {
            continue;
        }
        found.push(value);
        match (func.inst(value).op, tree.parent(value)) {
            (Op::Param | Op::Result, Some(head)) => {
                pending.extend(tree.incoming(func, value));
                pending.extend(tree.exits(func, head).filter_map(|exit| tree.parent(exit)));
            }
            (Op::Loop, _) => {}
            (Op::Var, _) => pending.extend(writers.remove(&value).unwrap_or_default()),
            (op, _) => {
                pending.extend_from_slice(func.args(value));
                if op == Op::Load {
                    pending.extend(writers.remove(&root_of(func, func.args(value)[0])).unwrap_or_default());
                }
            }
        }
    }
    found
}

/// Flags an instruction if it computes with floats, or notes the function that it calls.
fn mark(cx: &Context, func: &mut Function, value: Value, callees: &mut Vec<usize>) {
    use Op::*;
    let inst = *func.inst(value);
    let is_float = |value| cx.type_of(func, value).element().is_some_and(|scalar| scalar.is_float());
    if inst.op == Call {
        callees.push(inst.imm as usize);
    } else if !inst.op.is_structure()
        && !matches!(inst.op, Load | Construct | Splat | Extract | Insert | ExtractDynamic | InsertDynamic | Shuffle)
        && (is_float(value) || func.args(value).first().is_some_and(|&arg| is_float(arg)))
    {
        func.insts[value.index()].flags |= Flags::PRECISE;
    }
}
