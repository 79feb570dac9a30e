//! Inlines calls and drops the functions that are then unreached.
//!
//! A function with one caller is copied straight into place. One with several is first simplified, once.

use chiaro_ir::{Function, FunctionId, Linkage, Module, Op};
use chiaro_source::{Limit, Result};

use crate::localise::redirect_pointers;
use crate::pipeline::Job;
use crate::promote::promote;
use crate::remove_dead_code;
use crate::splice::Splicer;

/// How many bodies may be open at once while copying, which bounds the stack.
const MAX_HEIGHT: u32 = 256;
/// How much simplification is trusted to shrink callees. Beyond it, the limit is reported without doing the work.
const BEST_SHRINKAGE: u64 = 64;
const BYTES_PER_INSTRUCTION: u64 = 32;

#[derive(Clone, Default)]
struct Node {
    callees: Vec<u32>,
    callers: u32,
    /// Whether it is still a function afterwards.
    stays: bool,
    visited: bool,
    /// Its instructions once its calls are inlined.
    size: u64,
    height: u32,
}

pub(crate) fn inline(module: &mut Module, job: &mut Job<'_>) -> Result<()> {
    let (mut nodes, order) = call_graph(module);
    let mixes_spaces = order.iter().any(|&id| passes_other_spaces(module, &module.functions[id]));
    let is_inlined = |func: &Function| !func.no_inline && !func.insts.is_empty();
    let measure = |nodes: &mut [Node], functions: &[Function], id: usize| {
        let inlined = nodes[id].callees.iter().filter(|&&callee| is_inlined(&functions[callee as usize]));
        let own = (functions[id].insts.len() as u64, 0);
        (nodes[id].size, nodes[id].height) = inlined
            .map(|&callee| &nodes[callee as usize])
            .fold(own, |sum, callee| (sum.0.saturating_add(callee.size), sum.1.max(callee.height + 1)));
    };
    for &id in &order {
        measure(&mut nodes, &module.functions, id);
        job.budget.check(Limit::Instructions, nodes[id].size / BEST_SHRINKAGE, module.functions[id].loc)?;
    }
    for &id in &order {
        measure(&mut nodes, &module.functions, id);
        let (node, functions) = (&mut nodes[id], &module.functions);
        node.stays |= !is_inlined(&functions[id]);
        if !node.stays && node.callers == 1 && node.height < MAX_HEIGHT {
            continue;
        }
        if node.height > 0 {
            let old = &functions[id];
            job.budget.check(Limit::Instructions, node.size, old.loc)?;
            job.budget.spend(Limit::Memory, node.size * BYTES_PER_INSTRUCTION, old.loc)?;
            let bodies = |callee: u32| Some(&functions[callee as usize]).filter(|func| is_inlined(func));
            let mut splicer = Splicer::new(old, node.size as usize, &bodies);
            splicer.debug = module.cx.debug.as_deref_mut();
            module.functions[id] = splicer.finish(old);
            if mixes_spaces {
                redirect_pointers(&module.cx, &mut module.functions[id], |_| None);
            }
        }
        let func = &mut module.functions[id];
        if !node.stays && node.callers > 1 {
            promote(&mut module.cx, func, job)?;
            remove_dead_code(func);
        }
        (node.size, node.height) = (func.insts.len() as u64, 0);
    }
    keep_only(module, &nodes);
    Ok(())
}

/// Whether a function passes a pointer into another space than the parameter's.
fn passes_other_spaces(module: &Module, func: &Function) -> bool {
    func.values().filter(|&value| func.inst(value).op == Op::Call).any(|call| {
        let mut pairs = func.args(call).iter().zip(&module.functions[func.inst(call).imm as usize].params);
        pairs.any(|(&arg, param)| param.ty.is_pointer() && module.cx.type_of(func, arg) != param.ty)
    })
}

/// The functions that an invocation starts in.
pub(crate) fn entry_functions(module: &mut Module) -> impl Iterator<Item = &mut FunctionId> {
    module.entries.iter_mut().flat_map(|entry| {
        let patch = entry.tessellation.as_mut().and_then(|tessellation| tessellation.patch_function.as_mut());
        std::iter::once(&mut entry.function).chain(patch)
    })
}

/// The graph, and its reached functions with callees first.
fn call_graph(module: &mut Module) -> (Vec<Node>, Vec<usize>) {
    let mut nodes = vec![Node::default(); module.functions.len()];
    entry_functions(module).for_each(|id| nodes[id.0 as usize].stays = true);
    for (node, func) in nodes.iter_mut().zip(&module.functions) {
        node.stays |= matches!(func.linkage, Linkage::Export(_));
    }
    let mut order = Vec::with_capacity(nodes.len());
    let mut stack: Vec<(usize, bool)> = (0..nodes.len()).filter(|&id| nodes[id].stays).map(|id| (id, false)).collect();
    while let Some((id, is_done)) = stack.pop() {
        if is_done {
            order.push(id);
        } else if !std::mem::replace(&mut nodes[id].visited, true) {
            stack.push((id, true));
            for call in module.functions[id].insts.iter().filter(|inst| inst.op == Op::Call) {
                nodes[id].callees.push(call.imm);
                nodes[call.imm as usize].callers += 1;
                stack.push((call.imm as usize, false));
            }
        }
    }
    (nodes, order)
}

fn keep_only(module: &mut Module, nodes: &[Node]) {
    let places: Vec<u32> =
        nodes.iter().scan(0, |next, node| Some(std::mem::replace(next, *next + u32::from(node.stays)))).collect();
    let mut stays = nodes.iter().map(|node| node.stays);
    module.functions.retain(|_| stays.next() == Some(true));
    entry_functions(module).for_each(|id| id.0 = places[id.0 as usize]);
    if module.functions.len() > 1 {
        let insts = module.functions.iter_mut().flat_map(|func| &mut func.insts);
        insts.filter(|inst| inst.op == Op::Call).for_each(|call| call.imm = places[call.imm as usize]);
    }
}
