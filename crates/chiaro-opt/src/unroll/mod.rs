//! Unrolls loops, and promotes the arrays that then have only constant indices.
//!
//! An unrolled loop is a scope that holds one scope for each turn. `continue` leaves the turn's scope.

mod trips;

use chiaro_ir::{Context, Flags, Function, Op, Value};
use chiaro_source::{Diagnostic, Limit, Result};

use self::trips::{Trial, Trips};
use crate::cost::cost;
use crate::pipeline::Job;
use crate::promote::promote;
use crate::split::split_locals;
use crate::tree::after;
use crate::{Rewriter, Tree, remove_dead_code};

/// A loop unrolls unasked if all its turns cost no more than this.
const SMALL_LOOP_COST: u64 = 150;
/// The most turns of a loop that unrolls only to make a handle or an offset legal, or whose count is symbolic.
const MAX_FORCED_TURNS: u64 = 256;
/// Each round can make the indices and counts of the next constant. Real shaders need two or three.
const MAX_ROUNDS: u32 = 16;

pub(crate) fn unroll(cx: &mut Context, func: &mut Function, job: &mut Job<'_>) -> Result<()> {
    for _ in 0..MAX_ROUNDS {
        let unrolled = unroll_once(cx, func, job)?;
        if unrolled {
            remove_dead_code(func);
        }
        if split_locals(cx, func, job)? {
            promote(cx, func, job)?;
            remove_dead_code(func);
        } else if !unrolled {
            break;
        }
    }
    let is_asked = |&value: &Value| func.inst(value).op == Op::Loop && func.inst(value).flags.contains(Flags::EXPAND);
    if let Some(head) = job.options.must_unroll.then(|| func.values().find(is_asked)).flatten() {
        let message = "this loop cannot be unrolled, because its count is not known; `[unroll(n)]` gives one";
        return Err(Diagnostic::error(func.loc_of(head), message));
    }
    Ok(())
}

/// What a scan has found in a loop.
struct Survey {
    head: Value,
    /// Of one turn, if no loop is inside it.
    cost: Option<u64>,
    continues: bool,
    /// Whether a parameter counts up or down.
    steps: bool,
    /// Whether it holds a loop that is not asked to unroll.
    holds_kept: bool,
}

#[derive(Clone, Copy)]
struct Candidate {
    head: Value,
    /// The most turns that it may have.
    most: u64,
    is_asked: bool,
}

/// A loop that is being unrolled.
struct Unrolling {
    head: Value,
    turns: u64,
    /// The turn in which a test is made to leave the loop, the test, and the condition that does so.
    cut_off: Option<(u64, Value, bool)>,
}

struct Unroller<'a> {
    r: Rewriter<'a>,
    job: &'a Job<'a>,
    open: Vec<Unrolling>,
}

fn unroll_once(cx: &mut Context, func: &mut Function, job: &Job<'_>) -> Result<bool> {
    if !func.insts.iter().any(|inst| inst.op == Op::Loop) {
        return Ok(false);
    }
    let candidates = candidates(cx, func, job);
    if candidates.is_empty() {
        return Ok(false);
    }
    let mut unroller = Unroller { r: Rewriter::new(cx, func, job.inexact), job, open: Vec::new() };
    // Trying the loops first, with nothing copied, saves a copy when none of them unrolls.
    if !candidates.iter().any(|it| it.is_asked || unroller.has_count(it.head, it.most)) {
        return Ok(false);
    }
    let (mut changed, mut unseen) = (false, candidates.iter().filter(|it| it.is_asked).count());
    while let Some(value) = unroller.r.advance() {
        match (func.inst(value).op == Op::Loop).then(|| candidates.binary_search_by_key(&value, |it| it.head)) {
            Some(Ok(index)) => {
                unseen = unseen.saturating_sub(candidates[index].is_asked.into());
                changed |= unroller.begin(candidates[index])?;
            }
            _ => unroller.instruction(value)?,
        }
    }
    // A loop in a branch that the copy found to be dead is gone, and must not be reported as left over.
    changed |= unseen > 0;
    let new = unroller.r.finish();
    if changed {
        *func = new;
    }
    Ok(changed)
}

/// The loops that may unroll, in order.
fn candidates(cx: &Context, func: &Function, job: &Job<'_>) -> Vec<Candidate> {
    let forced = forced_loops(cx, func);
    let unasked = job.options.optimise && job.options.unroll_small_loops;
    let (mut loops, mut open) = (Vec::new(), Vec::<Survey>::new());
    for (value, inst) in func.values().zip(&func.insts) {
        let is_target = |survey: &Survey| survey.head.index() == inst.imm as usize;
        match inst.op {
            Op::Loop => {
                open.push(Survey { head: value, cost: Some(0), continues: false, steps: false, holds_kept: false });
            }
            Op::Continue if let Some(survey) = open.iter_mut().rfind(|it| is_target(it)) => {
                let steps = |(param, &next): (Value, &Value)| {
                    [Op::IAdd, Op::ISub].iter().any(|&op| func.args_of(op, next).is_some_and(|it| it.contains(&param)))
                };
                survey.continues = true;
                survey.steps |= func.loop_params(survey.head).zip(func.args(value)).any(steps);
            }
            Op::End if let Some(survey) = open.pop_if(|it| is_target(it)) => {
                let (head, flags) = (survey.head, func.inst(survey.head).flags);
                let is_simple = survey.steps && !survey.holds_kept;
                let is_asked = flags.contains(Flags::EXPAND) && (job.options.direct3d_unroll || is_simple);
                let most = match survey.cost {
                    _ if is_asked => job.budget.most(Limit::UnrolledIterations) + 1,
                    _ if forced.binary_search(&head).is_ok() => MAX_FORCED_TURNS,
                    Some(cost) if unasked && !flags.contains(Flags::KEEP) => SMALL_LOOP_COST / cost.max(1) + 1,
                    _ => 1,
                };
                if most > 1 || !survey.continues {
                    loops.push(Candidate { head, most, is_asked });
                }
                if let Some(outer) = open.last_mut() {
                    (outer.cost, outer.holds_kept) = (None, outer.holds_kept || !is_asked);
                }
            }
            _ if let Some(Survey { cost: Some(sum), .. }) = open.last_mut() => *sum += u64::from(cost(cx, func, value)),
            _ => {}
        }
    }
    loops.sort_unstable_by_key(|candidate| candidate.head);
    loops
}

/// The loops, in order, whose parameters decide a texel offset or which of several handles is used.
fn forced_loops(cx: &Context, func: &Function) -> Vec<Value> {
    let mut pending = Vec::new();
    for (value, inst) in func.values().zip(&func.insts) {
        let holds_handles = || cx.types.as_handle(cx.types.innermost(inst.ty.pointee())).is_some();
        let operand = match inst.op {
            Op::Sample | Op::SampleLevel | Op::TexelLoad => {
                inst.op.operands().iter().position(|&name| name == "[offset]").and_then(|at| func.args(value).get(at))
            }
            Op::Access if inst.ty.space() == Some(chiaro_ir::Space::Function) && holds_handles() => Some(&value),
            Op::Param | Op::Result | Op::Select if holds_handles() => Some(&value),
            _ => None,
        };
        pending.extend(operand.filter(|operand| operand.is_inst()));
    }
    if pending.is_empty() {
        return pending;
    }
    let (tree, mut seen, mut loops) = (Tree::new(func), vec![false; func.insts.len()], Vec::new());
    while let Some(value) = pending.pop() {
        if !value.is_inst() || std::mem::replace(&mut seen[value.index()], true) {
            continue;
        }
        match (func.inst(value).op, tree.parent(value)) {
            (op @ (Op::Param | Op::Result), Some(head)) => {
                pending.extend(tree.incoming(func, value).chain([head]));
                loops.extend((op == Op::Param).then_some(head));
            }
            (Op::Loop, _) => {}
            _ => pending.extend_from_slice(func.args(value)),
        }
    }
    loops.sort_unstable();
    loops
}

impl Unroller<'_> {
    fn has_count(&mut self, head: Value, most: u64) -> bool {
        matches!(Trial::run(&mut self.r, head, most, false), Trips::AtMost(_))
    }

    /// Starts to unroll a loop, or else to copy it. Gives whether it unrolls.
    fn begin(&mut self, Candidate { head, most, is_asked }: Candidate) -> Result<bool> {
        let cut_off = self.cut_off(head).filter(|_| is_asked && self.job.options.direct3d_unroll);
        let mut trips = match cut_off {
            Some((turn, ..)) => Trips::AtMost(turn),
            None => Trial::run(&mut self.r, head, most, false),
        };
        if is_asked && matches!(trips, Trips::Unknown) {
            trips = match Trial::run(&mut self.r, head, MAX_FORCED_TURNS, true) {
                Trips::TooMany => Trips::Unknown,
                trips => trips,
            };
        }
        match trips {
            Trips::TooMany if is_asked => self.job.budget.check(Limit::UnrolledIterations, most, self.r.b.loc)?,
            Trips::TooMany | Trips::Unknown => {}
            Trips::AtMost(turns) => {
                self.job.budget.check(Limit::UnrolledIterations, turns - 1, self.r.b.loc)?;
                let initial = self.r.args(head);
                self.r.begin_scope(head, head);
                self.open.push(Unrolling { head, turns: 0, cut_off });
                self.begin_turn(&initial)?;
                return Ok(true);
            }
        }
        self.r.copy(head);
        Ok(false)
    }

    /// Where `[unroll(n)]` stops a loop: at its first test, once the body has run `n` times.
    fn cut_off(&self, head: Value) -> Option<(u64, Value, bool)> {
        let (func, arm) = (self.r.old, after(head, 1));
        let count = self.r.b.cx.constants.bits(*func.args(arm).first()?).filter(|&count| count > 0)?;
        func.region(arm).filter(|&value| func.inst(value).op == Op::If).find_map(|test| {
            let leaves =
                |arm| func.inst(after(arm, 1)).op == Op::Exit && func.inst(after(arm, 1)).imm as usize == head.index();
            let condition = func.arms(test).position(leaves)? == 0;
            let is_last = func.inst(after(func.end_of(test), 1)).op == Op::Continue;
            Some((count + u64::from(!is_last), test, condition))
        })
    }

    fn begin_turn(&mut self, params: &[Value]) -> Result<()> {
        let unrolling = self.open.last_mut().expect("a loop is being unrolled");
        let (head, at) = (unrolling.head, self.r.old.loc_of(unrolling.head));
        self.job.budget.check(Limit::UnrolledIterations, unrolling.turns, at)?;
        self.job.budget.check(Limit::Instructions, self.r.b.func.insts.len() as u64, at)?;
        unrolling.turns += 1;
        self.r.begin_scope(head, after(head, 1));
        self.r.old.loop_params(head).zip(params).for_each(|(param, &value)| self.r.set(param, value));
        Ok(())
    }

    fn instruction(&mut self, value: Value) -> Result<()> {
        let inst = self.r.old.inst(value);
        let target = Value::inst(inst.imm);
        match (inst.op, self.open.last()) {
            (Op::Continue, _) if self.open.iter().rev().any(|unrolling| unrolling.head == target) => {
                self.r.exit(after(target, 1), &self.r.args(value));
            }
            (Op::End, Some(unrolling)) if unrolling.head == target => {
                let params = self.r.end();
                if self.r.b.is_reachable() {
                    return self.begin_turn(&params);
                }
                self.open.pop();
                self.r.copy(value);
            }
            (Op::If, Some(&Unrolling { turns, cut_off: Some((turn, test, condition)), .. }))
                if (turns, value) == (turn, test) =>
            {
                let condition = self.r.b.bool(condition);
                self.r.begin_branch(value, condition);
            }
            _ => self.r.copy(value),
        }
        Ok(())
    }
}
