//! Turns local variables that are only loaded and stored, whole or by lane, into SSA values.
//!
//! The walk keeps each variable's current value, and an undo log to restore them when an arm ends. Each exit notes the
//! variables that changed since its construct began, and those become results.

use chiaro_ir::debug::Note;
use chiaro_ir::{Context, Flags, Function, Op, Type, TypeKind, Value};
use chiaro_source::{Diagnostic, Limit, Loc, Result};

use crate::Rewriter;
use crate::debug::Watchers;
use crate::pipeline::Job;
use crate::tree::OpenLoops;

const NONE: u32 = u32::MAX;

struct Variable {
    declared: Value,
    escapes: bool,
    /// Nothing after this instruction reads it.
    last_read: Value,
    last_write: Value,
    /// Absent while it is undefined.
    current: Value,
    /// The depth of the innermost region that can already restore it, or that declares it.
    saved_at: u32,
    /// Its place among the results of the construct that is ending.
    column: u32,
}

/// An entry of the undo log.
struct Saved {
    variable: u32,
    current: Value,
    saved_at: u32,
}

struct Frame {
    head: Value,
    log_start: usize,
    exits: u32,
    /// What each exit saw in the variables that had changed: (exit, variable, value).
    seen: Vec<(u32, u32, Value)>,
    /// The variables that a loop carries.
    carried: Vec<u32>,
    /// The variables that a debugger watches, and that some arm has changed.
    stale: Vec<u32>,
}

struct Promoter<'a> {
    r: Rewriter<'a>,
    variables: Vec<Variable>,
    /// The variable that each pointer points into.
    variable_of: Vec<u32>,
    /// The variables that each loop changes, as sorted pairs.
    loop_writes: Vec<(Value, u32)>,
    log: Vec<Saved>,
    frames: Vec<Frame>,
    late: Vec<Value>,
    watchers: Watchers,
}

pub(crate) fn promote(cx: &mut Context, func: &mut Function, job: &mut Job<'_>) -> Result<()> {
    let mut promoter = Promoter {
        r: Rewriter::new(cx, func, job.inexact),
        variables: Vec::with_capacity(func.insts.len() / 8),
        variable_of: vec![NONE; func.insts.len()],
        loop_writes: Vec::new(),
        log: Vec::new(),
        frames: Vec::new(),
        late: Vec::new(),
        watchers: Watchers::default(),
    };
    promoter.scan();
    promoter.r.holds_notes = true;
    while let Some(value) = promoter.r.advance() {
        promoter.r.notes.iter().for_each(|&note| promoter.take_note(note));
        promoter.instruction(value, job)?;
    }
    *func = promoter.r.finish();
    Ok(())
}

impl Promoter<'_> {
    fn scan(&mut self) {
        let func = self.r.old;
        let mut loops = OpenLoops::default();
        for (value, inst) in func.values().zip(&func.insts) {
            loops.pass(value, inst);
            if inst.op == Op::Var && can_be_value(self.r.b.cx, inst.ty.pointee()) {
                self.variable_of[value.index()] = self.variables.len() as u32;
                self.variables.push(Variable {
                    declared: value,
                    escapes: false,
                    last_read: value,
                    last_write: value,
                    current: Value::ABSENT,
                    saved_at: 0,
                    column: NONE,
                });
            }
            for (position, arg) in func.args(value).iter().enumerate().filter(|(_, arg)| arg.is_inst()) {
                let id = self.variable_of[arg.index()];
                let Some(variable) = self.variables.get_mut(id as usize) else { continue };
                match (inst.op, position) {
                    (Op::Access, 0) => self.variable_of[value.index()] = id,
                    (Op::Load, 0) => variable.last_read = loops.last_before(func, variable.declared, value),
                    (Op::Store, 0) => {
                        let unaware = loops.heads.iter().rev().take_while(|&&head| head > variable.last_write);
                        self.loop_writes.extend(unaware.map(|&head| (head, id)));
                        variable.last_write = value;
                    }
                    _ => variable.escapes = true,
                }
            }
        }
        self.loop_writes.sort_unstable();
    }

    #[inline]
    fn promoted(&self, pointer: Value) -> Option<u32> {
        let id = if pointer.is_inst() { self.variable_of[pointer.index()] } else { NONE };
        self.variables.get(id as usize).is_some_and(|variable| !variable.escapes).then_some(id)
    }

    fn instruction(&mut self, value: Value, job: &Job<'_>) -> Result<()> {
        let (inst, args) = (self.r.old.inst(value), self.r.old.args(value));
        match inst.op {
            Op::Var if let Some(id) = self.promoted(value) => self.variables[id as usize].saved_at = self.depth(),
            Op::Access if self.promoted(value).is_some() => {}
            Op::Load if let Some(id) = self.promoted(args[0]) => {
                let loaded = self.read(id, args[0]);
                self.r.set(value, loaded);
            }
            Op::Store if let Some(id) = self.promoted(args[0]) => {
                let mut stored = self.r.get(args[1]);
                if self.r.old.inst(self.variables[id as usize].declared).flags.contains(Flags::PRECISE) {
                    stored = self.r.b.apply(Op::Precise, &[stored]);
                }
                self.write(id, args[0], stored);
            }
            Op::Loop => self.begin_loop(value)?,
            Op::If | Op::Switch | Op::Scope => {
                self.open(value, Vec::new());
                self.r.copy(value);
            }
            Op::Arm => {
                let earlier = self.frames.last().map_or(0, |frame| frame.stale.len());
                self.undo();
                self.r.copy(value);
                self.show_restored(earlier);
            }
            Op::Exit => {
                self.note_exit(Value::inst(inst.imm));
                self.r.copy(value);
            }
            Op::Continue => {
                let (mut values, depth) = (self.r.args(value), self.r.depth_of(Value::inst(inst.imm)));
                for position in 0..self.frames[depth].carried.len() {
                    values.push(self.current(self.frames[depth].carried[position]));
                }
                self.r.jump(value, &values);
            }
            Op::End => self.end(job)?,
            _ => self.r.copy(value),
        }
        Ok(())
    }

    fn depth(&self) -> u32 {
        self.frames.len() as u32
    }

    fn current(&mut self, id: u32) -> Value {
        let Variable { current, declared, .. } = self.variables[id as usize];
        current.present().unwrap_or_else(|| self.r.b.cx.constants.undef(self.r.old.inst(declared).ty.pointee()))
    }

    fn assign(&mut self, id: u32, value: Value) {
        let (depth, variable) = (self.depth(), &mut self.variables[id as usize]);
        if variable.saved_at != depth && variable.current != value {
            self.log.push(Saved { variable: id, current: variable.current, saved_at: variable.saved_at });
            variable.saved_at = depth;
        }
        variable.current = value;
        if !self.watchers.is_empty() {
            self.show(id, value);
        }
    }

    /// A note on a variable that is promoted becomes one on each value that it takes.
    #[cold]
    fn take_note(&mut self, note: Note) {
        let Some(id) = self.promoted(note.value) else { return self.r.copy_note(note) };
        let (note, Variable { declared, current, .. }) =
            (self.r.b.cx.rooted(self.r.old, note), &self.variables[id as usize]);
        if note.value == *declared && self.r.old.inst(*declared).ty.pointee().is_numeric() {
            self.watchers.add(self.r.b.cx, note);
            current.present().into_iter().for_each(|value| self.r.b.note(Note { value, ..note }));
        }
    }

    /// Tells a debugger what a variable now is.
    #[cold]
    fn show(&mut self, id: u32, value: Value) {
        let b = &mut self.r.b;
        let is_reachable = b.is_reachable();
        for note in self.watchers.at(b.cx, self.variables[id as usize].declared, b.loc).filter(|_| is_reachable) {
            b.func.note(Note { value, ..note });
        }
    }

    /// Debuggers read notes in the order of the text, so an arm must take back those of the arm before it.
    fn show_restored(&mut self, first: usize) {
        for position in first..self.frames.last().map_or(0, |frame| frame.stale.len()) {
            let id = self.frames[self.frames.len() - 1].stale[position];
            self.show(id, self.variables[id as usize].current);
        }
    }

    fn undo(&mut self) {
        let start = self.frames.last().map_or(0, |frame| frame.log_start);
        if !self.watchers.is_empty()
            && let Some(frame) = self.frames.last_mut()
        {
            let changed = self.log[start..].iter().map(|saved| saved.variable);
            frame.stale.extend(changed.filter(|&id| self.variables[id as usize].declared < frame.head));
        }
        for saved in self.log.drain(start..).rev() {
            let variable = &mut self.variables[saved.variable as usize];
            (variable.current, variable.saved_at) = (saved.current, saved.saved_at);
        }
    }

    fn read(&mut self, id: u32, pointer: Value) -> Value {
        let Some(&[base, index]) = self.r.old.args_of(Op::Access, pointer) else { return self.current(id) };
        let (whole, index, ty) = (self.read(id, base), self.r.get(index), self.r.old.inst(pointer).ty.pointee());
        match self.lane(whole, index) {
            Lane::At(lane) => self.r.b.extract(whole, lane),
            Lane::Dynamic => self.r.b.op(Op::ExtractDynamic, ty, &[whole, index]),
            Lane::OutOfRange => self.r.b.cx.constants.undef(ty),
        }
    }

    fn write(&mut self, id: u32, pointer: Value, part: Value) {
        let Some(&[base, index]) = self.r.old.args_of(Op::Access, pointer) else { return self.assign(id, part) };
        let (whole, index) = (self.read(id, base), self.r.get(index));
        let changed = match self.lane(whole, index) {
            Lane::At(lane) => self.r.b.insert(whole, lane, part),
            Lane::Dynamic => self.r.b.apply(Op::InsertDynamic, &[whole, part, index]),
            Lane::OutOfRange => return,
        };
        self.write(id, base, changed);
    }

    fn lane(&self, whole: Value, index: Value) -> Lane {
        let ty: Type = self.r.b.type_of(whole);
        match self.r.b.cx.constants.bits(index) {
            None => Lane::Dynamic,
            Some(lane) if lane < if ty.is_matrix() { ty.rows() } else { ty.lanes() }.into() => Lane::At(lane as u32),
            Some(_) => Lane::OutOfRange,
        }
    }

    fn open(&mut self, head: Value, carried: Vec<u32>) {
        self.frames.push(Frame {
            head,
            log_start: self.log.len(),
            exits: 0,
            seen: Vec::new(),
            carried,
            stale: Vec::new(),
        });
    }

    fn begin_loop(&mut self, head: Value) -> Result<()> {
        let writes = &self.loop_writes[self.loop_writes.partition_point(|write| write.0 < head)..];
        let is_live = |&id: &u32| !self.variables[id as usize].escapes && self.variables[id as usize].last_read > head;
        let carried: Vec<u32> = writes.iter().take_while(|it| it.0 == head).map(|it| it.1).filter(is_live).collect();
        let mut initial = self.r.args(head);
        let own = initial.len();
        initial.extend(carried.iter().map(|&id| self.current(id)));
        check_width(initial.len(), self.r.b.loc)?;
        let params = self.r.begin_loop(head, &initial);
        self.r.old.loop_params(head).zip(&params).for_each(|(old, &new)| self.r.set(old, new));
        self.open(head, carried.clone());
        carried.iter().zip(&params[own..]).for_each(|(&id, &param)| self.assign(id, param));
        Ok(())
    }

    fn note_exit(&mut self, head: Value) {
        let (frame, end) = (&mut self.frames[self.r.depth_of(head)], self.r.old.end_of(head));
        for saved in &self.log[frame.log_start..] {
            let variable = &self.variables[saved.variable as usize];
            if variable.declared < head && variable.last_read > end {
                frame.seen.push((frame.exits, saved.variable, variable.current));
            }
        }
        frame.exits += 1;
    }

    fn end(&mut self, job: &Job<'_>) -> Result<()> {
        self.undo();
        let Frame { head, exits, seen, mut stale, .. } = self.frames.pop().expect("an `end` closes a construct");
        let (rows, mut changed) = (exits as usize, smallvec::SmallVec::<[u32; 8]>::new());
        self.late.clear();
        for (exit, id, value) in seen {
            if self.variables[id as usize].column == NONE {
                job.budget.check(Limit::Instructions, (self.late.len() + rows) as u64, self.r.b.loc)?;
                self.variables[id as usize].column = changed.len() as u32;
                changed.push(id);
                let before = self.current(id);
                self.late.resize(self.late.len() + rows, before);
            }
            self.late[self.variables[id as usize].column as usize * rows + exit as usize] = value;
        }
        let own = self.r.old.results(head).count();
        check_width(own + changed.len(), self.r.b.loc)?;
        let results = self.r.end_with(&self.late);
        self.r.set_results(head, &results);
        stale.sort_unstable();
        stale.dedup();
        for id in stale {
            if self.variables[id as usize].column == NONE {
                self.show(id, Value::ABSENT);
            }
        }
        for (&id, &result) in changed.iter().zip(results.iter().skip(own)) {
            self.variables[id as usize].column = NONE;
            self.assign(id, result);
        }
        Ok(())
    }
}

/// A ray query is not undefined when it is declared, so it stays a variable.
fn can_be_value(cx: &Context, ty: Type) -> bool {
    ty.is_numeric() || !matches!(cx.types.kind(ty), TypeKind::Array(..) | TypeKind::Struct(_) | TypeKind::RayQuery(_))
}

enum Lane {
    At(u32),
    Dynamic,
    OutOfRange,
}

fn check_width(count: usize, at: Loc) -> Result<()> {
    if count > Function::MAX_ARGS {
        return Err(Diagnostic::error(at, format!("more than {} variables change here", Function::MAX_ARGS)));
    }
    Ok(())
}
