//! Rules about all that an entry reaches through calls.

use chiaro_dxil_module::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::context::Place;
use crate::operations::stage_name;
use crate::{Code, Context};

/// What a function does that its entries must allow.
#[derive(Default)]
pub struct Summary {
    calls: Vec<(FunctionId, Place)>,
    /// The first operation with each limit on its stages.
    limits: Vec<(Stages, DxOp, Place)>,
    derivative: Option<Place>,
    /// The first use of group-shared memory or of a barrier for the group.
    group: Option<Place>,
    /// The first use of something that came after the module's shader model, and that version.
    too_new: Option<(Place, Version)>,
    pub coverage: Option<Place>,
    pub inner_coverage: bool,
    /// By side and element, the columns that are stored to.
    pub written: [Vec<u8>; 3],
    pub counters: Vec<(usize, bool, Place)>,
    is_checked: bool,
}

impl Summary {
    #[inline(always)]
    pub fn note(&mut self, code: &Code, inst: Inst) {
        let (operands, at) = (code.body.operands(inst), code.at(inst));
        self.is_checked = true;
        match code.body.inst(inst).op {
            Op::Call => self.calls.extend(operands[0].as_function().map(|callee| (callee, at))),
            Op::Load { .. } | Op::Store { .. } | Op::Atomic(_) | Op::CompareExchange
                if code.module.types.space(code.ty(operands[0])) == Some(AddressSpace::GROUP_SHARED) =>
            {
                self.group.get_or_insert(at);
            }
            Op::Dx(op) => {
                let (needs, traits) =
                    (Requirements::of_call(code.module, code.shader, code.body, inst), op.info().traits);
                let stages =
                    needs.stages | if traits.contains(Traits::GRADIENT) { op.info().stages } else { Stages::empty() };
                // A stage that the operation itself excludes is reported at the call.
                let reported = code.stage != ShaderKind::Library && !op.info().stages.contains(Stages::of(code.stage));
                if stages != Stages::ANY && !reported && self.limits.iter().all(|limit| limit.0 != stages) {
                    self.limits.push((stages, op, at));
                }
                if traits.contains(Traits::GRADIENT) {
                    self.derivative.get_or_insert(at);
                }
                if needs.flags.contains(ShaderFlags::REQUIRES_GROUP) {
                    self.group.get_or_insert(at);
                }
                if needs.model > code.shader.model && code.model_at_least(op.info().since) {
                    self.too_new.get_or_insert((at, needs.model));
                }
            }
            _ => {}
        }
    }
}

pub fn check(cx: &Context, summaries: &[Summary]) {
    recursion(cx, summaries);
    for entry in &cx.shader.entries {
        let (mut seen, mut stack): (FxHashSet<FunctionId>, Vec<FunctionId>) =
            (entry.functions().collect(), entry.functions().collect());
        while let Some(function) = stack.pop() {
            let summary = &summaries[function.index()];
            suits(cx, entry, summary);
            stack.extend(summary.calls.iter().map(|call| call.0).filter(|&callee| seen.insert(callee)));
        }
        outputs(cx, entry, summaries);
    }
    let mut directions = FxHashMap::default();
    for &(uav, up, at) in
        summaries.iter().flat_map(|it| &it.counters).filter(|_| !cx.shader.is_library() && !cx.model_at_least(6))
    {
        demand!(
            cx,
            at,
            *directions.entry(uav).or_insert(up) == up,
            "a UAV's counter can be incremented or decremented, but not both"
        );
    }
}

fn recursion(cx: &Context, summaries: &[Summary]) {
    let (mut open, mut done) = (vec![false; summaries.len()], vec![false; summaries.len()]);
    let mut stack: Vec<(usize, usize)> =
        (0..summaries.len()).filter(|&it| !summaries[it].calls.is_empty()).map(|it| (it, 0)).collect();
    while let Some((function, next)) = stack.pop() {
        let Some(&(callee, at)) = summaries[function].calls.get(next).filter(|_| !done[function]) else {
            (open[function], done[function]) = (false, true);
            continue;
        };
        open[function] = true;
        stack.push((function, next + 1));
        if passes!(cx, at, !open[callee.index()], "recursion is not allowed") {
            stack.push((callee.index(), 0));
        }
    }
}

fn suits(cx: &Context, entry: &Entry, summary: &Summary) {
    for &(stages, op, at) in &summary.limits {
        demand!(
            cx,
            at,
            stages.contains(Stages::of(entry.kind)),
            "this `{}` is not available in {}",
            op.name(),
            stage_name(entry.kind)
        );
    }
    summary.too_new.into_iter().for_each(|(at, model)| refuse!(cx, at, "this operation needs Shader Model {model}"));
    let launch = (entry.kind == ShaderKind::Node).then_some(entry.node.launch);
    if let Some(at) = summary.group {
        let has_group = entry.kind.has_thread_groups() && launch != Some(NodeLaunch::Thread);
        demand!(cx, at, has_group, "group-shared memory and group barriers need a shader that runs in thread groups");
    }
    if let Some(at) = summary.derivative.filter(|_| entry.kind.has_thread_groups()) {
        let has_quads = match entry.threads {
            [x, 1, 1] => x % 4 == 0,
            [x, y, _] => x % 2 == 0 && y % 2 == 0,
        };
        let _ =
            passes!(cx, at, cx.model_at_least(6), "derivatives need Shader Model 6.6 in {}", stage_name(entry.kind))
                && passes!(
                    cx,
                    at,
                    launch.is_none_or(|it| it == NodeLaunch::Broadcasting),
                    "derivatives in a node need broadcasting launch"
                )
                && passes!(
                    cx,
                    at,
                    has_quads || !cx.shader.validator_at_least(8),
                    "derivatives need a thread group that is a multiple of 4 by 1 by 1, or even in x and y"
                );
    }
    if let Some(at) = summary.coverage {
        demand!(cx, at, !summary.inner_coverage, "`SV_Coverage` and `SV_InnerCoverage` cannot both be read");
    }
}

/// System values must be written in full.
fn outputs(cx: &Context, entry: &Entry, summaries: &[Summary]) {
    let (side, function) =
        entry.tessellation.patch_function.map_or((Side::Output, entry.function), |it| (Side::Patch, it));
    let summary = &summaries[function.index()];
    for (id, element) in entry.signature(side).iter().enumerate().filter(|_| summary.is_checked) {
        let complete =
            summary.written[side as usize].get(id).is_some_and(|mask| mask.count_ones() == element.columns.into());
        let optional = matches!(element.kind, Semantic::Arbitrary | Semantic::Target);
        demand!(cx, entry.function, complete || optional, "not all of `{}` is written", element.name);
    }
}
