//! Control flow for a group of threads.
//!
//! Each thread has a position in the function, and the threads at the lowest position run next. A construct's `end`
//! comes after all that it holds, so threads rejoin exactly where the IR says they do.

use chiaro_ir::eval::Lanes;
use chiaro_ir::{Context, Entry, Function, Module, Op, Value, ValueKind};
use chiaro_source::{Budget, Diagnostic, Limit, Result};
use rustc_hash::FxHashMap;

use crate::inputs::{Codec, Inputs};
use crate::memory::{Memory, Pointer};
use crate::prepare::Prepared;
use crate::resources::Object;
use crate::{Json, Settings, at};

/// Where a global is.
#[derive(Clone, Copy)]
pub enum Home {
    Shared(usize),
    /// The first thread's block. The others' follow it.
    EachThread(usize),
    Resource,
    Constant(Value),
}

#[derive(Clone, Copy, Default)]
pub struct Thread {
    /// It runs only for its neighbours' derivatives, and writes to no resource.
    pub is_helper: bool,
    pub has_ended: bool,
}

pub struct Machine<'a> {
    pub module: &'a Module,
    pub cx: &'a Context,
    pub entry: &'a Entry,
    pub inputs: &'a Inputs<'a>,
    pub settings: &'a Settings,
    pub budget: &'a Budget,
    pub memory: Memory<'a>,
    pub constants: Vec<Lanes>,
    pub homes: Vec<Home>,
    /// What handles name, from 1 on.
    pub objects: Vec<Object>,
    pub handles: FxHashMap<String, u64>,
    pub threads: Vec<Thread>,
    pub group: [u32; 3],
    pub wave_size: usize,
    pub printed: Vec<Json>,
    /// The loop turns and calls that this group has made.
    pub turns: u64,
    own_functions: usize,
    /// The blocks of local variables that have gone out of scope.
    pub spare_blocks: Vec<usize>,
    /// The bytes that the open frames hold, and how many frames those are.
    frame_bytes: u64,
    depth: u64,
}

/// One call of a function by some of the threads.
pub struct Frame<'a> {
    pub function: &'a Function,
    threads: usize,
    values: Vec<Lanes>,
    positions: Vec<usize>,
    /// The turns that each running loop has made, by its head.
    turns: FxHashMap<usize, u64>,
    pub variables: Vec<usize>,
}

impl Frame<'_> {
    pub fn slot(&mut self, value: Value, thread: usize) -> &mut Lanes {
        &mut self.values[value.index() * self.threads + thread]
    }
}

const GONE: usize = usize::MAX;

impl<'a> Machine<'a> {
    pub fn new(
        module: &'a Module,
        entry: &'a Entry,
        prepared: Prepared,
        inputs: &'a Inputs<'a>,
        settings: &'a Settings,
        budget: &'a Budget,
    ) -> Result<Machine<'a>> {
        let Prepared { sizes, constants, specialised, own_functions } = prepared;
        let wave_size = entry.wave_size.map_or(settings.wave_size, |range| {
            settings.wave_size.min(range.max.unwrap_or(range.min)).max(range.min).clamp(4, 128)
        });
        let mut machine = Machine {
            module,
            cx: &module.cx,
            entry,
            inputs,
            settings,
            budget,
            memory: Memory::new(&module.cx, sizes),
            constants,
            homes: Vec::new(),
            objects: Vec::new(),
            handles: FxHashMap::default(),
            threads: Vec::new(),
            group: [0; 3],
            wave_size: wave_size as usize,
            printed: Vec::new(),
            turns: 0,
            own_functions,
            spare_blocks: Vec::new(),
            frame_bytes: 0,
            depth: 0,
        };
        machine.place_globals(&specialised).map(|()| machine)
    }

    pub fn codec(&self) -> Codec<'_> {
        Codec { cx: self.cx, sizes: &self.memory.sizes }
    }

    /// A block of zeros, charged to the budget.
    pub fn allocate(&mut self, cells: usize) -> crate::Step<usize> {
        let spent = self.budget.spend(Limit::Memory, (cells as u64).saturating_mul(8), self.entry.loc);
        spent.map_err(|error| error.message)?;
        Ok(self.memory.add(vec![0; cells]))
    }

    /// An absent operand has no cells.
    pub fn operand(&self, frame: &Frame<'_>, value: Value, thread: usize) -> Lanes {
        match value.kind() {
            ValueKind::Inst(index) => frame.values[index as usize * frame.threads + thread].clone(),
            ValueKind::Constant(index) => self.constants[index as usize].clone(),
            ValueKind::Absent => Lanes::new(),
            ValueKind::Global(_) => match self.homes[value.index()] {
                Home::Shared(block) => Pointer::Into { block, offset: 0 }.encode(),
                Home::EachThread(first) => Pointer::Into { block: first + thread, offset: 0 }.encode(),
                Home::Resource => Pointer::Resource { global: value.index(), element: 0 }.encode(),
                Home::Constant(constant) => self.constants[constant.index()].clone(),
            },
        }
    }

    pub fn operands(&self, frame: &Frame<'_>, value: Value, thread: usize) -> Vec<Lanes> {
        frame.function.args(value).iter().map(|&arg| self.operand(frame, arg, thread)).collect()
    }

    /// Runs a function for some threads, each with its arguments. Gives what every thread of the group returned.
    pub fn call(&mut self, function: &'a Function, callers: Vec<(usize, Vec<Lanes>)>) -> Result<Vec<Lanes>> {
        if function.insts.is_empty() {
            return Err(Diagnostic::error(function.loc, format!("`{}` has no body to run", function.name)));
        }
        let threads = self.threads.len();
        let spilled = |inst: &chiaro_ir::Inst| size_of::<Lanes>() + 8 * self.memory.sizes.of(inst.ty);
        let bytes = function.insts.iter().map(spilled).sum::<usize>() as u64 * threads as u64;
        (self.frame_bytes, self.depth) = (self.frame_bytes + bytes, self.depth + 1);
        self.budget.check(Limit::Memory, self.frame_bytes, function.loc)?;
        self.budget.check(Limit::Nesting, self.depth, function.loc)?;
        let mut frame = Frame {
            function,
            threads,
            values: vec![Lanes::new(); function.insts.len() * threads],
            positions: vec![GONE; threads],
            turns: FxHashMap::default(),
            variables: Vec::new(),
        };
        for (thread, args) in callers {
            frame.positions[thread] = 0;
            function.values().zip(args).for_each(|(param, arg)| *frame.slot(param, thread) = arg);
        }
        let mut returned = vec![Lanes::new(); threads];
        while let Some(&position) = frame.positions.iter().min().filter(|&&position| position != GONE) {
            let active: Vec<usize> = (0..threads).filter(|&thread| frame.positions[thread] == position).collect();
            self.run_from(&mut frame, Value::inst(position as u32), &active, &mut returned)?;
        }
        self.spare_blocks.append(&mut frame.variables);
        (self.frame_bytes, self.depth) = (self.frame_bytes - bytes, self.depth - 1);
        Ok(returned)
    }

    /// Runs threads together until they may part, and gives each its next position.
    fn run_from(
        &mut self,
        frame: &mut Frame<'a>,
        first: Value,
        active: &[usize],
        returned: &mut [Lanes],
    ) -> Result<()> {
        let function = frame.function;
        for value in function.values().skip(first.index()) {
            let inst = function.inst(value);
            match inst.op {
                Op::Nop | Op::Param | Op::Result | Op::Scope | Op::Arm => continue,
                Op::Loop => _ = frame.turns.insert(value.index(), 0),
                // The threads that wait here are those that continue.
                Op::End => {
                    *frame.turns.entry(inst.imm as usize).or_default() += 1;
                    self.count_turn(frame, value)?;
                }
                Op::Call => {
                    if (inst.imm as usize) < self.own_functions {
                        self.count_turn(frame, value)?;
                    }
                    let callers = active.iter().map(|&thread| (thread, self.operands(frame, value, thread))).collect();
                    let mut results = self.call(&self.module.functions[inst.imm as usize], callers)?;
                    active.iter().for_each(|&thread| *frame.slot(value, thread) = std::mem::take(&mut results[thread]));
                }
                op if op.is_construct() || op.is_terminator() => {}
                _ => {
                    at(function.loc_of(value), self.execute(frame, value, active))?;
                    continue;
                }
            }
            for &thread in active {
                frame.positions[thread] = self.next_position(frame, value, thread, &mut returned[thread])?;
            }
            break;
        }
        Ok(())
    }

    fn count_turn(&mut self, frame: &Frame<'_>, value: Value) -> Result<()> {
        self.turns += 1;
        if self.turns <= self.settings.max_turns {
            return self.budget.check(Limit::Nesting, 0, frame.function.loc_of(value));
        }
        let encloses =
            |&(&head, _): &(&usize, &u64)| (head..=frame.function.insts[head].imm as usize).contains(&value.index());
        let longest = frame.turns.iter().filter(encloses).max_by_key(|&(&head, &turns)| (turns, head));
        let culprit = longest.map_or(value, |(&head, _)| Value::inst(head as u32));
        let message = format!("this is still running after {} loop turns", self.settings.max_turns);
        Err(Diagnostic::error(frame.function.loc_of(culprit), message))
    }

    fn next_position(
        &mut self,
        frame: &mut Frame<'_>,
        value: Value,
        thread: usize,
        returned: &mut Lanes,
    ) -> Result<usize> {
        let function = frame.function;
        let (inst, mut args) = (function.inst(value), self.operands(frame, value, thread));
        let head = Value::inst(inst.imm);
        let mut assign = |targets: &mut dyn Iterator<Item = Value>, args: Vec<Lanes>| {
            targets.zip(args).for_each(|(target, arg)| *frame.slot(target, thread) = arg);
        };
        Ok(match inst.op {
            Op::Call if self.threads[thread].has_ended => GONE,
            Op::Call => value.index() + 1,
            Op::If if args[0][0] == 1 => value.index() + 1,
            Op::If => function.insts[value.index() + 1].imm as usize,
            Op::Switch => {
                let is_case = |&case: &Value| self.constants[case.index()] == args[0];
                let is_taken = |&arm: &Value| function.args(arm).is_empty() || function.args(arm).iter().any(is_case);
                function.arms(value).find(is_taken).map_or(GONE, Value::index)
            }
            Op::Loop => {
                assign(&mut function.loop_params(value), args);
                value.index() + 1
            }
            Op::End => head.index() + 1,
            Op::Continue => {
                assign(&mut function.loop_params(head), args);
                function.end_of(head).index()
            }
            Op::Exit => {
                assign(&mut function.results(head), args);
                function.end_of(head).index() + 1
            }
            Op::Return => {
                *returned = args.pop().unwrap_or_default();
                GONE
            }
            Op::Kill => {
                self.threads[thread] = Thread { is_helper: true, has_ended: true };
                GONE
            }
            Op::Unreachable => return Err(Diagnostic::error(function.loc_of(value), "this should be unreachable")),
            op => return Err(Diagnostic::error(function.loc_of(value), crate::execute::unsupported(op))),
        })
    }
}
