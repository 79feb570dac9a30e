//! Computes once, ahead of a construct, what is computed in both arms of a branch, or in a construct and again after it.

use std::hash::{BuildHasher, Hash, Hasher};

use chiaro_ir::{Context, Function, Op, Space, Value};
use chiaro_source::Result;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::cost::{can_speculate, is_pure};
use crate::pipeline::Job;
use crate::{Rewriter, Values};

/// A region that the scan is in.
struct Region {
    /// Its `arm`. The function's body has none.
    arm: Value,
    /// Where its constructs start in [`Finder::constructs`].
    first_construct: usize,
}

struct Finder<'a> {
    cx: &'a Context,
    func: &'a Function,
    /// The earliest instruction that each one can be replaced by.
    leader: Vec<Value>,
    /// An instruction with each hash, and whether it runs whenever the arm that it is in does.
    latest: FxHashMap<u64, (Value, bool)>,
    /// The head that each moved instruction goes before.
    moved: FxHashMap<Value, Value>,
    regions: Vec<Region>,
    /// The heads of the constructs directly in the open regions, in order.
    constructs: Vec<Value>,
}

pub(crate) fn hoist_common(cx: &mut Context, func: &mut Function, job: &mut Job<'_>) -> Result<()> {
    let Some(first) = func.insts.iter().position(|inst| inst.op.is_construct()) else { return Ok(()) };
    let mut finder = Finder {
        cx,
        func,
        leader: func.values().collect(),
        latest: FxHashMap::with_capacity_and_hasher(func.insts.len() - first, FxBuildHasher),
        moved: FxHashMap::default(),
        regions: vec![Region { arm: Value::inst(0), first_construct: 0 }],
        constructs: Vec::new(),
    };
    func.values().skip(first).for_each(|value| finder.instruction(value));
    let Finder { leader, moved, .. } = finder;
    if moved.is_empty() {
        return Ok(());
    }
    let mut moves: Vec<(Value, Value)> = moved.into_iter().map(|(value, head)| (head, value)).collect();
    moves.sort_unstable();
    let mut is_moved = vec![false; func.insts.len()];
    moves.iter().for_each(|(_, value)| is_moved[value.index()] = true);
    let mut r = Rewriter::verbatim(cx, func, job.inexact);
    while let Some(value) = r.advance() {
        if func.inst(value).op.is_construct() {
            let from = moves.partition_point(|&(head, _)| head < value);
            for &(_, early) in moves[from..].iter().take_while(|&&(head, _)| head == value) {
                let inst = func.inst(early);
                let args: Values = func.args(early).iter().map(|&arg| r.get(arg.mapped_by(&leader))).collect();
                let new = r.b.func.push(inst.op, inst.flags, inst.ty, &args, inst.imm, func.loc_of(early));
                r.set(early, new);
            }
        }
        let early = leader[value.index()];
        // What has moved out of a construct has been built already.
        if early != value || is_moved[value.index()] {
            r.set(value, r.get(early));
        } else {
            r.copy(value);
        }
        r.copy_until(|next| leader[next.index()] != next || is_moved[next.index()]);
    }
    *func = r.finish();
    Ok(())
}

/// Whether an instruction is a step of a read from a constant buffer, which is cheaper to do needlessly than twice.
fn reads_constants(cx: &Context, func: &Function, value: Value) -> bool {
    let space = |value| cx.type_of(func, value).space();
    match func.inst(value).op {
        Op::Access | Op::Contents => space(value) == Some(Space::Uniform),
        Op::Load => matches!(space(func.args(value)[0]), Some(Space::Uniform | Space::Handle)),
        _ => false,
    }
}

impl Finder<'_> {
    fn instruction(&mut self, value: Value) {
        let (func, inst) = (self.func, self.func.inst(value));
        match inst.op {
            Op::If | Op::Switch | Op::Loop | Op::Scope => self.constructs.push(value),
            Op::Arm | Op::End => {
                if self.constructs.last().is_none_or(|head| head.index() + 1 != value.index()) {
                    let ended = self.regions.pop().map_or(0, |region| region.first_construct);
                    self.constructs.truncate(ended);
                }
                if inst.op == Op::Arm {
                    self.regions.push(Region { arm: value, first_construct: self.constructs.len() });
                }
            }
            _ if is_pure(self.cx, func, value) => self.pure(value),
            _ => {}
        }
    }

    fn pure(&mut self, value: Value) {
        let (func, inst) = (self.func, self.func.inst(value));
        let operands = |value| func.args(value).iter().map(|&arg| arg.mapped_by(&self.leader));
        let mut hasher = FxBuildHasher.build_hasher();
        (inst.op, inst.ty, inst.imm).hash(&mut hasher);
        operands(value).for_each(|operand| operand.hash(&mut hasher));
        let hash = hasher.finish();
        let is_certain = self.regions.last().is_some_and(|region| region.first_construct == self.constructs.len());
        if let Some(&(early, was_certain)) = self.latest.get(&hash)
            && let other = func.inst(early)
            && (other.op, other.ty, other.imm, other.flags) == (inst.op, inst.ty, inst.imm, inst.flags)
            && operands(early).eq(operands(value))
            && self.join(early, value, is_certain && was_certain)
        {
            self.leader[value.index()] = early;
        } else if self.regions.len() > 1 {
            self.latest.insert(hash, (value, is_certain));
        }
    }

    /// Makes `early` serve for the equal `late`, if that adds no work, but for reading constants, to any path that does
    /// not leave early.
    fn join(&mut self, early: Value, late: Value, both_certain: bool) -> bool {
        let func = self.func;
        let moved_to = self.moved.get(&early).copied();
        let home = moved_to.unwrap_or(early);
        // The outermost construct around `early` that `late` is not in the same arm of.
        let position = self.constructs.partition_point(|&head| head < home);
        let Some(&head) = position.checked_sub(1).and_then(|it| self.constructs.get(it)) else { return true };
        let depth = self.regions.partition_point(|region| region.first_construct < position);
        let is_open = func.end_of(head) > late;
        if func.end_of(head) < home || is_open && self.regions[depth].arm < home {
            return true;
        }
        let is_free = if is_open {
            let is_opposite = func.inst(head).op == Op::If && depth + 1 == self.regions.len();
            is_opposite && (both_certain && moved_to.is_none() || can_speculate(self.cx, func, late))
        } else {
            (depth == self.regions.len() || reads_constants(self.cx, func, late)) && can_speculate(self.cx, func, late)
        };
        if is_free {
            self.moved.insert(early, head);
        }
        is_free
    }
}
