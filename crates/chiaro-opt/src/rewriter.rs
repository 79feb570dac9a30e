//! The shared walker that copies a function through the builder.

use chiaro_ir::debug::Note;
use chiaro_ir::{Builder, Context, Flags, Function, Label, Op, Type, Value};
use smallvec::SmallVec;

/// A short list of values.
pub type Values = SmallVec<[Value; 8]>;

/// Rebuilds a function. `hook` sees each reachable instruction that is not a marker or a terminator, and gives its
/// replacement (anything, if it has no result), or `None` to have it copied.
pub fn rewrite(
    cx: &mut Context,
    func: &mut Function,
    inexact: bool,
    mut hook: impl FnMut(&mut Rewriter<'_>, Value) -> Option<Value>,
) {
    let mut r = Rewriter::new(cx, func, inexact);
    while let Some(value) = r.advance() {
        match if r.old.inst(value).op.is_structure() { None } else { hook(&mut r, value) } {
            Some(new) => r.set(value, new),
            None => r.copy(value),
        }
    }
    *func = r.finish();
}

/// Reads one function and builds another. A pass takes instructions from [`advance`](Self::advance), and either hands
/// each to [`copy`](Self::copy) or builds something else and records it with [`set`](Self::set).
///
/// On the way it skips unreachable code, keeps only the taken arm of a constant branch, dissolves scopes that are only
/// left at their end, and drops results that every exit agrees on. A pass that changes what constructs carry calls
/// [`begin_loop`](Self::begin_loop), [`jump`](Self::jump) and [`end`](Self::end) in place of `copy`.
pub struct Rewriter<'a> {
    pub old: &'a Function,
    pub b: Builder<'a>,
    /// The new value of each old one. For the head of an open construct, it holds the index of its frame.
    map: Vec<Value>,
    cursor: u32,
    /// The open constructs, then spare frames whose buffers are reused.
    frames: Vec<Frame>,
    depth: usize,
    is_verbatim: bool,
    /// Whether the pass deals with [`notes`](Self::notes) itself. Otherwise they are copied.
    pub holds_notes: bool,
    /// Those that stand before the latest instruction.
    pub notes: &'a [Note],
    next_note: usize,
}

struct Frame {
    label: Label,
    is_scope: bool,
    /// The old marker that ends the arm being copied.
    stop: u32,
    /// The old `end`.
    end: u32,
    exits: Vec<Value>,
    /// The values that the exits carry, one row for each.
    carried: Vec<Value>,
}

impl<'a> Rewriter<'a> {
    /// `inexact` is [`Builder::inexact`]. It is safe on legal IR.
    pub fn new(cx: &'a mut Context, old: &'a Function, inexact: bool) -> Rewriter<'a> {
        Rewriter::with_room_for(old.insts.len(), cx, old, inexact)
    }

    /// As [`Self::new`], for a pass that builds about `count` instructions.
    pub fn with_room_for(count: usize, cx: &'a mut Context, old: &'a Function, inexact: bool) -> Rewriter<'a> {
        let mut b = Builder::new(cx, old.with_room_for(count));
        b.inexact = inexact;
        Rewriter {
            old,
            b,
            map: old.values().collect(),
            cursor: old.params.len() as u32,
            frames: Vec::new(),
            depth: 0,
            is_verbatim: false,
            holds_notes: false,
            notes: &[],
            next_note: 0,
        }
    }

    /// A faster rewriter, which neither simplifies nor reuses what it copies. It suits a pass that another follows.
    pub fn verbatim(cx: &'a mut Context, old: &'a Function, inexact: bool) -> Rewriter<'a> {
        let mut rewriter = Rewriter::with_room_for(0, cx, old, inexact);
        rewriter.b.func.reserve(old.insts.len() + old.insts.len() / 4 + 16);
        Rewriter { is_verbatim: true, ..rewriter }
    }

    pub fn finish(self) -> Function {
        self.b.finish()
    }

    /// The next reachable instruction, markers included. The builder takes on its position and flags.
    #[inline]
    pub fn advance(&mut self) -> Option<Value> {
        if !self.b.is_reachable() {
            self.cursor = self.frames[self.depth.checked_sub(1)?].stop;
        }
        let value = Value::inst(self.cursor);
        let inst = self.old.definition(value)?;
        (self.b.flags, self.b.loc) = (inst.flags, inst.loc);
        if !self.old.notes.is_empty() {
            self.reach_notes();
        }
        self.cursor += 1;
        Some(value)
    }

    #[inline(never)]
    fn reach_notes(&mut self) {
        let (all, here) = (&self.old.notes[..], self.cursor);
        let (passed, rest) = all.split_at(self.next_note);
        if passed.last().is_some_and(|note| note.before >= here) || rest.first().is_some_and(|note| note.before < here)
        {
            self.next_note = all.partition_point(|note| note.before < here);
        }
        let rest = &all[self.next_note..];
        self.notes = &rest[..rest.iter().take_while(|note| note.before == here).count()];
        self.next_note += self.notes.len();
        if !self.holds_notes {
            self.notes.iter().for_each(|&note| self.copy_note(note));
        }
    }

    pub fn copy_note(&mut self, note: Note) {
        self.b.note(Note { value: self.get(note.value), ..note });
    }

    /// Makes `value` the next instruction.
    pub fn seek(&mut self, value: Value) {
        self.cursor = value.index() as u32;
    }

    /// The new value for an old operand.
    #[inline]
    pub fn get(&self, old: Value) -> Value {
        old.mapped_by(&self.map)
    }

    #[inline]
    pub fn set(&mut self, old: Value, new: Value) {
        self.map[old.index()] = new;
    }

    /// The new values for an old instruction's operands.
    #[inline]
    pub fn args(&self, old: Value) -> Values {
        let mut args = Values::new();
        self.old.args(old).iter().for_each(|&arg| args.push(self.get(arg)));
        args
    }

    /// The type of an old operand.
    #[inline]
    pub fn old_type(&self, old: Value) -> Type {
        self.b.cx.type_of(self.old, old)
    }

    /// Copies any instruction. A loop's `param`s are mapped with its head, and `result`s with their `end`.
    #[inline(always)]
    pub fn copy(&mut self, value: Value) {
        match self.old.inst(value).op.is_structure() {
            true => self.copy_structure(value),
            false if self.is_verbatim => self.copy_verbatim(value),
            false => self.copy_simplified(value),
        }
    }

    #[inline(never)]
    fn copy_structure(&mut self, value: Value) {
        let old = self.old;
        let inst = old.inst(value);
        match inst.op {
            Op::Nop | Op::Param | Op::Result => {}
            Op::If | Op::Switch => self.begin_branch(value, self.get(old.args(value)[0])),
            Op::Scope => self.begin_scope(value, value),
            Op::Loop => {
                let params = self.begin_loop(value, &self.args(value));
                old.loop_params(value).zip(params).for_each(|(param, new)| self.set(param, new));
            }
            Op::Arm => self.next_arm(value),
            Op::End => {
                let results = self.end();
                self.set_results(Value::inst(inst.imm), &results);
            }
            Op::Exit | Op::Continue => self.jump(value, &self.args(value)),
            op => self.b.terminate(op, &self.args(value)),
        }
    }

    #[inline(never)]
    fn copy_verbatim(&mut self, value: Value) {
        self.map[value.index()] = self.b.func.push_copy(self.old, *self.old.inst(value), &self.map);
    }

    /// Copies, as they are, the instructions from the next up to the first that is part of the shape or is `wanted`.
    #[inline]
    pub fn copy_until(&mut self, wanted: impl Fn(Value) -> bool) {
        let (old, map) = (self.old, &mut self.map[..]);
        if !old.notes.is_empty() || !self.b.is_reachable() {
            return;
        }
        let mut value = Value::inst(self.cursor);
        while let Some(&inst) = old.definition(value).filter(|inst| !inst.op.is_structure() && !wanted(value)) {
            map[value.index()] = self.b.func.push_copy(old, inst, map);
            value = Value::inst(value.index() as u32 + 1);
        }
        self.seek(value);
    }

    #[inline(never)]
    fn copy_simplified(&mut self, value: Value) {
        let (old, inst) = (self.old, self.old.inst(value));
        let op = inst.op;
        self.map[value.index()] = match *old.args(value) {
            [a] => self.b.op_imm(op, inst.ty, &[self.get(a)], inst.imm),
            [a, b] => self.b.op_imm(op, inst.ty, &[self.get(a), self.get(b)], inst.imm),
            [a, b, c] => self.b.op_imm(op, inst.ty, &[self.get(a), self.get(b), self.get(c)], inst.imm),
            _ => self.copy_list(value),
        };
    }

    #[inline(never)]
    fn copy_list(&mut self, value: Value) -> Value {
        let inst = self.old.inst(value);
        self.b.op_imm(inst.op, inst.ty, &self.args(value), inst.imm)
    }

    /// Maps the `result`s of an old construct.
    pub fn set_results(&mut self, head: Value, results: &[Value]) {
        self.old.results(head).zip(results).for_each(|(result, &new)| self.set(result, new));
    }

    /// Opens the copy of an `if` or a `switch`, on a new selector.
    pub fn begin_branch(&mut self, head: Value, selector: Value) {
        let (old, first) = (self.old, Value::inst(head.index() as u32 + 1));
        let inst = old.inst(head);
        match taken_arm(self.b.cx, old, head, selector) {
            Some(arm) => {
                let label = self.b.begin_scope();
                self.open(label, true, head, head, arm);
            }
            // With the arms changed round, the second runs first and stops at the marker of the first.
            None if let Some(&[opposite]) = self.b.func.args_of(Op::Not, selector).filter(|_| inst.op == Op::If) => {
                let label = self.b.begin_if(opposite, inst.flags);
                self.open(label, false, head, head, Value::inst(old.inst(first).imm));
                self.frames[self.depth - 1].stop = first.index() as u32;
            }
            None => {
                let label = match inst.op {
                    Op::If => self.b.begin_if(selector, inst.flags),
                    _ => self.b.begin_switch(selector, inst.flags, old.args(first)),
                };
                self.open(label, false, head, head, first);
            }
        }
    }

    /// Opens a scope around the first arm of an old construct. Old jumps to `name` leave it.
    pub fn begin_scope(&mut self, head: Value, name: Value) {
        let label = self.b.begin_scope();
        self.open(label, true, head, name, Value::inst(head.index() as u32 + 1));
    }

    /// Opens the copy of a loop with any initial values, and gives its parameters.
    pub fn begin_loop(&mut self, head: Value, initial: &[Value]) -> SmallVec<[Value; 4]> {
        let arm = Value::inst(head.index() as u32 + 1);
        let limit = self.old.args(arm).first().copied();
        let (label, params) = self.b.begin_loop(initial, self.old.inst(head).flags, limit);
        self.open(label, false, head, head, arm);
        params
    }

    fn open(&mut self, label: Label, is_scope: bool, head: Value, name: Value, arm: Value) {
        let (stop, end) = (self.old.inst(arm).imm, self.old.inst(head).imm);
        match self.frames.get_mut(self.depth) {
            Some(frame) => {
                (frame.label, frame.is_scope, frame.stop, frame.end) = (label, is_scope, stop, end);
                frame.exits.clear();
                frame.carried.clear();
            }
            None => self.frames.push(Frame { label, is_scope, stop, end, exits: Vec::new(), carried: Vec::new() }),
        }
        self.map[name.index()] = Value::inst(self.depth as u32);
        self.depth += 1;
        self.cursor = arm.index() as u32 + 1;
    }

    fn next_arm(&mut self, arm: Value) {
        let frame = &mut self.frames[self.depth - 1];
        if frame.is_scope {
            frame.stop = frame.end;
        } else {
            let is_first = self.old.inst(Value::inst(arm.index() as u32 - 1)).op == Op::If;
            frame.stop = if is_first { frame.end } else { self.old.inst(arm).imm };
            self.b.next_arm(self.old.args(arm));
        }
    }

    /// How many constructs are open around an open one.
    pub fn depth_of(&self, head: Value) -> usize {
        self.map[head.index()].index()
    }

    /// Sends later exits from an old construct to the open one at this depth.
    pub fn redirect(&mut self, head: Value, depth: usize) {
        self.map[head.index()] = Value::inst(depth as u32);
    }

    /// Copies an `exit` or a `continue`, with any values.
    pub fn jump(&mut self, jump: Value, values: &[Value]) {
        let inst = self.old.inst(jump);
        if inst.op == Op::Exit {
            self.exit(Value::inst(inst.imm), values);
        } else {
            self.b.continue_loop(self.frames[self.map[inst.imm as usize].index()].label, values);
        }
    }

    /// Leaves the copy of an old construct.
    pub fn exit(&mut self, head: Value, values: &[Value]) {
        let frame = &mut self.frames[self.map[head.index()].index()];
        if let Some(exit) = self.b.exit(frame.label, &[]) {
            frame.exits.push(exit);
            frame.carried.extend_from_slice(values);
        }
    }

    /// Closes the innermost construct, and gives a value for each that its exits carried: none, if nothing exits it.
    pub fn end(&mut self) -> Values {
        self.end_with(&[])
    }

    /// As `end`, with more results after those. `late` holds, for each in turn, its value at every exit.
    pub fn end_with(&mut self, late: &[Value]) -> Values {
        self.depth -= 1;
        let Frame { label, is_scope, ref exits, ref carried, end, .. } = self.frames[self.depth];
        self.cursor = end + 1;
        self.b.flags = Flags::empty();
        let b = &mut self.b;
        if is_scope && exits.first().is_none_or(|exit| exit.index() + 1 == b.func.insts.len()) {
            b.dissolve();
            return carried.iter().chain(late).copied().collect();
        }
        let (head, rows) = (b.head(label), exits.len());
        let width = carried.len() / rows.max(1);
        let at = |column: usize, row: usize| match column.checked_sub(width) {
            Some(column) => late[column * rows + row],
            None => carried[row * width + column],
        };
        let mut results = Values::new();
        let mut kept: SmallVec<[usize; 8]> = SmallVec::new();
        for column in 0..width + late.len() / rows.max(1) {
            let mut defined = (0..rows).map(|row| at(column, row)).filter(|&value| !b.cx.constants.is_undef(value));
            let first = defined.next().unwrap_or(at(column, 0));
            if first.is_inst() && first > head || defined.any(|value| value != first) {
                kept.push(column);
            }
            results.push(first);
        }
        let types: SmallVec<[Type; 8]> = kept.iter().map(|&column| b.type_of(results[column])).collect();
        if !kept.is_empty() {
            for (row, &exit) in exits.iter().enumerate() {
                b.func.set_args(exit, &kept.iter().map(|&column| at(column, row)).collect::<Values>());
            }
        }
        kept.iter().zip(b.end(&types)).for_each(|(&column, result)| results[column] = result);
        results
    }
}

/// The arm of an `if` or a `switch` that always runs with this selector, if one does.
pub(crate) fn taken_arm(cx: &Context, func: &Function, head: Value, selector: Value) -> Option<Value> {
    let first = Value::inst(head.index() as u32 + 1);
    let second = Value::inst(func.inst(first).imm);
    if func.inst(second).op == Op::End {
        return Some(first);
    }
    let bits = if cx.constants.is_undef(selector) { 0 } else { cx.constants.bits(selector)? };
    if func.inst(head).op == Op::If {
        return Some(if bits == 0 { second } else { first });
    }
    let selects = |cases: &[Value]| cases.iter().any(|&case| cx.constants.bits(case) == Some(bits));
    func.arms(head).find(|&arm| selects(func.args(arm))).or_else(|| func.arms(head).last())
}
