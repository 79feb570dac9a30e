//! The tree of constructs as blocks, merges and phis.
//!
//! An exit that SPIR-V cannot take in one branch goes to the nearest merge block that it can reach, and is taken up
//! again from there. Where exits to several targets meet in a merge block, a boolean phi tells them apart.

use chiaro_ir::{Flags, Op, Type, Value};
use chiaro_spirv_words::{loop_control, op, selection_control};
use smallvec::{SmallVec, smallvec};

use super::code::Operands;
use super::constants::literal;
use super::nesting::{Nest, after, choose_nesting, skip_markers};
use super::types::scalar_of;
use super::{Id, Writer};

/// SPIR-V's limits on nested control flow, and on the cases of a switch.
const MOST_NESTED: usize = 1023;
const MOST_CASES: usize = 16383;

type Ids = SmallVec<[Id; 4]>;
/// The instruction to go on with, unless control has left.
type Next = Option<Value>;

#[derive(Default)]
pub(super) struct Flow {
    nests: Vec<Nest>,
    frames: Vec<Frame>,
    pub block: Id,
    in_merge_block: bool,
    /// The operands of an `OpLoopMerge` that waits for the end of the header block.
    loop_merge: Option<[u32; 3]>,
}

/// An open SPIR-V construct.
struct Frame {
    /// The construct whose exits end at the merge block.
    head: Value,
    merge: Join,
    /// A loop's continue target.
    latch: Join,
    /// Where a loop's `OpLoopMerge` names its continue target.
    latch_word: usize,
    /// The frames of the innermost loop, and of the innermost loop or switch.
    innermost_loop: Option<usize>,
    innermost_breakable: Option<usize>,
}

#[derive(Default)]
struct Join {
    label: Id,
    edges: Vec<Edge>,
}

struct Edge {
    from: Id,
    jump: Jump,
}

#[derive(Clone)]
struct Jump {
    target: Target,
    values: Ids,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Target {
    End(Value),
    NextTurn(Value),
}

impl Target {
    fn head(self) -> Value {
        let (Target::End(head) | Target::NextTurn(head)) = self;
        head
    }
}

impl Writer<'_> {
    pub(super) fn body(&mut self) {
        self.flow.nests = choose_nesting(self.func);
        let entry = self.out.new_id();
        let depth = self.code.open_region();
        self.label(entry);
        self.mention_unused();
        self.run(Value::inst(0));
        self.code.close_region(depth);
    }

    /// Starts a block, and writes from an instruction on until control leaves.
    fn region(&mut self, label: Id, first: Value) {
        let depth = self.code.open_region();
        self.label(label);
        self.run(first);
        self.code.close_region(depth);
    }

    fn run(&mut self, first: Value) {
        let mut next = Some(first);
        while let Some(value) = next.filter(|_| self.error.is_none()) {
            self.loc = self.func.loc_of(value);
            self.note_line(value);
            next = match self.func.inst(value).op {
                Op::If | Op::Scope if self.flow.nests[value.index()] == Nest::Breakable => self.wrap_in_switch(value),
                Op::If => self.selection(value),
                Op::Scope => Some(self.scope(value)),
                Op::Switch => self.switch(value),
                Op::Loop => self.repeat(value),
                Op::Exit | Op::Continue => {
                    let jump = self.jump_of(value);
                    self.take(jump)
                }
                _ => self.instruction(value).then(|| Value::inst(value.index() as u32 + 1)),
            };
        }
    }

    pub(super) fn label(&mut self, label: Id) {
        self.push(op::Label, 0, label, Operands::default(), true);
        (self.flow.block, self.flow.in_merge_block) = (label, false);
    }

    /// Ends a block with a branch, which may follow an `OpLoopMerge`.
    fn branch(&mut self, opcode: u32, ids: &[Id]) {
        if let Some([merge, latch, control]) = self.flow.loop_merge.take() {
            self.push(op::LoopMerge, 0, 0, Operands(&[merge, latch], &[control], &[]), true);
            let frame = self.flow.frames.last().and_then(|frame| frame.innermost_loop).unwrap_or(0);
            self.flow.frames[frame].latch_word = self.code.words.len() - 2;
        }
        self.statement(opcode, ids);
    }

    /// Starts another block if this one is a loop's header, which only a plain branch can end.
    pub(super) fn leave_header(&mut self) {
        if self.flow.loop_merge.is_some() {
            let label = self.out.new_id();
            self.branch(op::Branch, &[label]);
            self.label(label);
        }
    }

    /// Ends a block with an instruction that leaves the function.
    pub(super) fn terminate(&mut self, opcode: u32, ids: &[Id]) {
        self.leave_header();
        self.statement(opcode, ids);
    }

    /// Writes `if (condition) { body }`. The body says whether it runs on.
    pub(super) fn when(&mut self, condition: Value, body: impl FnOnce(&mut Self) -> bool) {
        let (inside, merge) = (self.out.new_id(), self.out.new_id());
        let operands = self.branch_operands(condition, [inside, merge]);
        self.selection_merge(merge, Flags::empty());
        self.statement(op::BranchConditional, &operands);
        self.label(inside);
        if body(self) {
            self.statement(op::Branch, &[merge]);
        }
        self.label(merge);
        self.flow.in_merge_block = true;
    }

    fn branch_operands(&mut self, condition: Value, [if_true, if_false]: [Id; 2]) -> [Id; 3] {
        match self.func.args_of(Op::Not, condition) {
            Some(args) => [self.value(args[0]), if_false, if_true],
            None => [self.value(condition), if_true, if_false],
        }
    }

    fn selection_merge(&mut self, merge: Id, hints: Flags) {
        let control = match hints {
            _ if hints.contains(Flags::EXPAND) => selection_control::Flatten,
            _ if hints.contains(Flags::KEEP) => selection_control::DontFlatten,
            _ => selection_control::None,
        };
        self.leave_header();
        self.push(op::SelectionMerge, 0, 0, Operands(&[merge], &[control], &[]), true);
    }

    /// Opens the frame of a `Loop`, a `Switch` or an `If`, and gives its merge block.
    fn open(&mut self, kind: Op, head: Value) -> Id {
        let index = self.flow.frames.len();
        if index + 1 >= MOST_NESTED {
            self.unsupported(&format!("control flow nested more than {MOST_NESTED} deep"));
        }
        let outer = self.flow.frames.last();
        let label = self.out.new_id();
        self.flow.frames.push(Frame {
            head,
            merge: Join { label, edges: Vec::new() },
            latch: Join { label: if kind == Op::Loop { self.out.new_id() } else { 0 }, edges: Vec::new() },
            latch_word: 0,
            innermost_loop: if kind == Op::Loop { Some(index) } else { outer.and_then(|it| it.innermost_loop) },
            innermost_breakable: if kind == Op::If { outer.and_then(|it| it.innermost_breakable) } else { Some(index) },
        });
        label
    }

    /// Notes how many frames lie outside a construct. A head has no result, so its value holds that.
    fn enter(&mut self, head: Value) {
        self.values[head.index()] = self.flow.frames.len() as u32;
    }

    fn level_of(&self, head: Value) -> usize {
        self.values[head.index()] as usize
    }

    fn first_of(&self, arm: Value) -> Value {
        skip_markers(self.func, Value::inst(arm.index() as u32 + 1))
    }

    fn first_arm(&self, head: Value) -> Value {
        Value::inst(head.index() as u32 + 1)
    }

    fn scope(&mut self, head: Value) -> Value {
        self.enter(head);
        if self.flow.nests[head.index()] == Nest::LoopBody {
            // The continue construct cannot reuse what the scope computes.
            self.code.open_region();
            self.values[head.index()] = self.flow.frames.len() as u32 - 1;
        }
        self.first_of(self.first_arm(head))
    }

    fn wrap_in_switch(&mut self, head: Value) -> Next {
        self.leave_header();
        self.enter(head);
        let (merge, inside, zero) = (self.open(Op::Switch, head), self.out.new_id(), self.u32(0));
        self.selection_merge(merge, Flags::empty());
        self.statement(op::Switch, &[zero, inside]);
        let depth = self.code.open_region();
        self.label(inside);
        let first = match self.func.inst(head).op {
            Op::If => self.selection(head),
            _ => Some(self.first_of(self.first_arm(head))),
        };
        first.into_iter().for_each(|first| self.run(first));
        self.code.close_region(depth);
        self.close()
    }

    fn selection(&mut self, head: Value) -> Next {
        let (func, wrapped) = (self.func, self.flow.nests[head.index()] == Nest::Breakable);
        let (condition, hints) = (func.args(head)[0], func.inst(head).flags);
        let first = self.first_arm(head);
        let firsts = [first, Value::inst(func.inst(first).imm)].map(|arm| self.first_of(arm));
        if !wrapped {
            self.enter(head);
        }

        // An arm that only breaks or continues is a conditional branch, with no construct.
        for side in 0..2 {
            let lone = self.lone_jump(firsts[side]).filter(|jump| self.is_break(jump.target));
            if let Some(jump) = lone.filter(|_| !hints.intersects(Flags::EXPAND | Flags::KEEP)) {
                let mut labels = [self.out.new_id(); 2];
                labels[side] = self.add_edge(jump);
                let operands = self.branch_operands(condition, labels);
                self.branch(op::BranchConditional, &operands);
                self.label(labels[1 - side]);
                return Some(firsts[1 - side]);
            }
        }

        self.leave_header();
        let merge = self.open(Op::If, if wrapped { Value::ABSENT } else { head });
        let mut direct = [0; 2];
        for side in 0..2 {
            if let Some(jump) = self.lone_jump(firsts[side])
                && self.join_for(jump.target).label != direct[0]
            {
                direct[side] = self.add_edge(jump);
            }
        }
        let labels = direct.map(|label| if label == 0 { self.out.new_id() } else { label });
        let operands = self.branch_operands(condition, labels);
        self.selection_merge(merge, hints);
        self.statement(op::BranchConditional, &operands);
        (0..2).filter(|&side| direct[side] == 0).for_each(|side| self.region(labels[side], firsts[side]));
        self.close()
    }

    fn switch(&mut self, head: Value) -> Next {
        let func = self.func;
        let (selector, scalar) = (self.value(func.args(head)[0]), scalar_of(self.type_of(func.args(head)[0])));
        self.leave_header();
        self.enter(head);
        let merge = self.open(Op::Switch, head);
        let (mut cases, mut arms, mut default) = (Vec::new(), Vec::new(), merge);
        // The values of the one edge that can go straight to the merge block.
        let mut direct: Option<Ids> = None;
        for arm in func.arms(head) {
            let first = self.first_of(arm);
            default = match (self.lone_jump(first).filter(|jump| jump.target == Target::End(head)), &direct) {
                (Some(jump), Some(values)) if jump.values == *values => merge,
                (Some(jump), None) => {
                    direct = Some(jump.values.clone());
                    self.add_edge(jump)
                }
                _ => {
                    arms.push((self.out.new_id(), first));
                    arms[arms.len() - 1].0
                }
            };
            for &case in func.args(arm) {
                cases.extend(literal(scalar, self.cx.constants.bits(case).unwrap_or(0)));
                cases.push(default);
            }
        }
        if func.arms(head).map(|arm| func.args(arm).len()).sum::<usize>() > MOST_CASES {
            self.unsupported(&format!("a switch of more than {MOST_CASES} cases"));
        }
        self.selection_merge(merge, func.inst(head).flags);
        self.push(op::Switch, 0, 0, Operands(&[selector, default], &cases, &[]), true);
        arms.into_iter().for_each(|(label, first)| self.region(label, first));
        self.close()
    }

    fn repeat(&mut self, head: Value) -> Next {
        let func = self.func;
        let initial: Ids = func.args(head).iter().map(|&value| self.value(value)).collect();
        let header = self.out.new_id();
        self.branch(op::Branch, &[header]);
        let before = self.flow.block;
        self.enter(head);
        let merge = self.open(Op::Loop, head);
        let level = self.level_of(head);
        let depth = self.code.open_region();
        self.label(header);

        // Each phi ends with its value and block for the back edge, which are filled in below.
        let mut phis: SmallVec<[(usize, Id); 4]> = SmallVec::new();
        for (param, first) in func.loop_params(head).zip(initial) {
            let ty = self.ty(func.inst(param).ty);
            let phi = self.action(op::Phi, ty, Operands(&[first, before, first, before], &[], &[]));
            self.define(param, phi);
            self.mark_precision(param, phi);
            phis.push((self.code.words.len() - 2, ty));
        }
        let control = match func.inst(head).flags {
            hints if hints.contains(Flags::EXPAND) => loop_control::Unroll,
            hints if hints.intersects(Flags::KEEP | Flags::FAST_OPT) => loop_control::DontUnroll,
            _ => loop_control::None,
        };
        self.flow.loop_merge = Some([merge, self.flow.frames[level].latch.label, control]);
        self.run(self.first_of(self.first_arm(head)));
        if self.error.is_some() {
            return None;
        }

        self.code.close_region(depth + 1);
        let values = self.continue_construct(level);
        self.branch(op::Branch, &[header]);
        let frame = &self.flow.frames[level];
        self.code.words[frame.latch_word] = frame.latch.label;
        for (position, (word, ty)) in phis.into_iter().enumerate() {
            let value = values.get(position).copied().unwrap_or_else(|| self.undef(ty));
            self.code.words[word..word + 2].copy_from_slice(&[value, self.flow.block]);
            self.code.keep(value);
        }
        self.code.close_region(depth);
        self.close()
    }

    /// Writes a loop's continue construct up to its back edge, and gives the values for the next turn.
    fn continue_construct(&mut self, level: usize) -> Ids {
        let latch = &mut self.flow.frames[level].latch;
        let (label, edges) = (latch.label, std::mem::take(&mut latch.edges));
        if label != self.flow.block {
            self.label(label);
        }
        let Some(target) = edges.first().map(|edge| edge.jump.target) else { return Ids::new() };
        let values = self.phis(target, &edges);
        let Target::End(scope) = target else { return values };
        let mut next = self.resume(scope, &values);
        while self.func.inst(next).op != Op::Continue {
            self.loc = self.func.loc_of(next);
            self.note_line(next);
            self.instruction(next);
            next = Value::inst(next.index() as u32 + 1);
        }
        self.jump_of(next).values
    }

    fn jump_of(&mut self, value: Value) -> Jump {
        let (inst, args) = (self.func.inst(value), self.func.args(value));
        let head = Value::inst(inst.imm);
        let target = if inst.op == Op::Exit { Target::End(head) } else { Target::NextTurn(head) };
        Jump { target, values: args.iter().map(|&arg| self.value(arg)).collect() }
    }

    /// The branch that is all there is to write from an instruction on, if that is so.
    fn lone_jump(&mut self, mut first: Value) -> Option<Jump> {
        while matches!(self.func.inst(first).op, Op::Exit | Op::Continue) {
            let jump = self.jump_of(first);
            if !self.falls_through(jump.target) {
                return Some(jump);
            }
            if self.flow.nests[jump.target.head().index()] != Nest::Sunk {
                break;
            }
            first = self.resume(jump.target.head(), &jump.values);
        }
        None
    }

    /// Whether the code after a target is written right here, with no branch.
    fn falls_through(&self, target: Target) -> bool {
        match self.flow.nests[target.head().index()] {
            Nest::Sunk => true,
            Nest::Free => self.level_of(target.head()) == self.flow.frames.len(),
            Nest::Breakable | Nest::LoopBody => false,
        }
    }

    fn is_break(&self, target: Target) -> bool {
        matches!(self.flow.nests[target.head().index()], Nest::Breakable | Nest::LoopBody)
    }

    /// Whether a jump to a target ends at its loop's continue target.
    fn is_continue(&self, target: Target) -> bool {
        matches!(target, Target::NextTurn(_)) || self.flow.nests[target.head().index()] == Nest::LoopBody
    }

    /// The block furthest toward a target that one branch may reach from here.
    fn join_for(&mut self, target: Target) -> &mut Join {
        let (top, level) = (self.flow.frames.len() - 1, self.level_of(target.head()));
        let Frame { innermost_loop, innermost_breakable, .. } = self.flow.frames[top];
        let index = match innermost_loop {
            _ if !self.is_break(target) => top,
            Some(index) if index == level && self.is_continue(target) => return &mut self.flow.frames[index].latch,
            Some(index) if index >= level => index,
            _ => innermost_breakable.unwrap_or(top),
        };
        &mut self.flow.frames[index].merge
    }

    /// Records that this block branches toward a target, and gives the label to branch to.
    fn add_edge(&mut self, jump: Jump) -> Id {
        let from = self.flow.block;
        let join = self.join_for(jump.target);
        join.edges.push(Edge { from, jump });
        join.label
    }

    fn take(&mut self, jump: Jump) -> Next {
        let head = jump.target.head();
        if self.falls_through(jump.target) {
            return Some(self.resume(head, &jump.values));
        }
        // The last block of a loop's body can be its continue target, if nothing else leads there.
        let ends_body = self.is_continue(jump.target) && self.level_of(head) + 1 == self.flow.frames.len();
        if ends_body && !self.flow.in_merge_block && self.join_for(jump.target).edges.is_empty() {
            self.join_for(jump.target).label = self.flow.block;
            self.add_edge(jump);
        } else {
            let label = self.add_edge(jump);
            self.branch(op::Branch, &[label]);
        }
        None
    }

    /// Gives a construct its results, and finds what follows it.
    fn resume(&mut self, head: Value, values: &[Id]) -> Value {
        let func = self.func;
        func.results(head).zip(values).for_each(|(result, &id)| self.define(result, id));
        after(func, head)
    }

    fn define(&mut self, marker: Value, id: Id) {
        let ty = self.func.inst(marker).ty;
        if ty.is_pointer() || self.cx.types.as_handle(ty).is_some() {
            self.unsupported("a choice between resources at run time");
        }
        self.values[marker.index()] = id;
    }

    /// Starts the merge block of the innermost frame, and takes up the jumps that only pass through it.
    fn close(&mut self) -> Next {
        let Frame { head, merge: Join { label, edges }, .. } = self.flow.frames.pop()?;
        if self.error.is_some() {
            return None;
        }
        self.label(label);
        self.flow.in_merge_block = true;
        let mut targets: SmallVec<[Target; 2]> = SmallVec::new();
        for edge in &edges {
            if !targets.contains(&edge.jump.target) {
                targets.push(edge.jump.target);
            }
        }
        targets.sort_by_key(|&target| target == Target::End(head));
        let Some(last) = targets.pop() else {
            self.statement(op::Unreachable, &[]);
            return None;
        };
        let values = self.phis(last, &edges);
        let mut passing: SmallVec<[(Id, Jump); 1]> = SmallVec::new();
        for target in targets {
            let taken = |w: &mut Self, edge: &Edge| w.number(Type::BOOL, f64::from(edge.jump.target == target));
            let flag = self.phi(Type::BOOL, &edges, taken).0;
            passing.push((flag, Jump { target, values: self.phis(target, &edges) }));
        }
        for (flag, jump) in passing {
            let (label, next) = (self.add_edge(jump), self.out.new_id());
            self.statement(op::BranchConditional, &[flag, label, next]);
            self.label(next);
        }
        if last == Target::End(head) {
            Some(self.resume(head, &values))
        } else {
            self.take(Jump { target: last, values })
        }
    }

    /// The values that edges carry to a target. They are undefined on the edges that lead elsewhere.
    fn phis(&mut self, target: Target, edges: &[Edge]) -> Ids {
        let func = self.func;
        let markers: SmallVec<[Value; 4]> = match target {
            Target::End(head) => func.results(head).collect(),
            Target::NextTurn(head) => func.loop_params(head).collect(),
        };
        let phi = |(position, marker): (usize, Value)| {
            let ty = func.inst(marker).ty;
            let (id, is_new) = self.phi(ty, edges, |w, edge| match edge.jump.values.get(position) {
                Some(&value) if edge.jump.target == target => value,
                _ => {
                    let ty = w.ty(ty);
                    w.undef(ty)
                }
            });
            if is_new {
                self.mark_precision(marker, id);
            }
            id
        };
        markers.into_iter().enumerate().map(phi).collect()
    }

    /// The value that depends on the edge taken, and whether it needed a phi.
    fn phi(&mut self, ty: Type, edges: &[Edge], mut value: impl FnMut(&mut Self, &Edge) -> Id) -> (Id, bool) {
        let mut operands: SmallVec<[Id; 8]> = smallvec![];
        edges.iter().for_each(|edge| operands.extend([value(self, edge), edge.from]));
        if operands.iter().step_by(2).all(|&id| id == operands[0]) {
            return (operands[0], false);
        }
        let ty = self.ty(ty);
        (self.op(op::Phi, ty, &operands), true)
    }
}
