//! Finds how often a loop runs, by running it on what is known and following every branch that is not.

use chiaro_ir::{Op, Value};

use crate::cost::is_pure;
use crate::rewriter::taken_arm;
use crate::tree::after;
use crate::{Rewriter, Values};

/// How many turns may pass in which no way out of the loop is ruled out, before its count is taken to be unknown.
const MAX_BLIND_TURNS: u64 = 1024;
const UNKNOWN: Value = Value::ABSENT;

pub(super) enum Trips {
    /// The body starts at most this often.
    AtMost(u64),
    TooMany,
    Unknown,
}

pub(super) struct Trial<'a, 'r> {
    r: &'a mut Rewriter<'r>,
    head: Value,
    /// Whether integers that are not constant are followed too, so that `i < n + 4` can end a count from `n`.
    /// What this builds is left for dead-code removal.
    symbolic: bool,
    /// For each instruction of the loop, its new value. A branch has its taken arm, and an `end` whether it is reached.
    known: Vec<Value>,
    /// For each, whether it can differ from turn to turn. It grows as far as is asked.
    varies: Vec<bool>,
    /// Whether this turn has passed a test that could end the loop in a later one.
    rules_out_exit: bool,
    /// Whether some turn could have left the loop, by a test that is not known.
    may_leave: bool,
}

impl<'a, 'r> Trial<'a, 'r> {
    pub fn run(r: &'a mut Rewriter<'r>, head: Value, most: u64, symbolic: bool) -> Trips {
        let mut state = r.args(head);
        let known = vec![UNKNOWN; r.old.end_of(head).index() - head.index()];
        let mut trial = Trial { r, head, symbolic, known, varies: Vec::new(), rules_out_exit: false, may_leave: false };
        state.iter_mut().for_each(|value| *value = trial.if_useful(*value));
        let mut blind_turns = 0;
        for turn in 1..=most {
            let Some(next) = trial.turn(&state) else { return Trips::AtMost(turn) };
            blind_turns += u64::from(!std::mem::take(&mut trial.rules_out_exit));
            if next == state || blind_turns > MAX_BLIND_TURNS {
                return Trips::Unknown;
            }
            state = next;
        }
        if blind_turns == 0 && !trial.may_leave { Trips::TooMany } else { Trips::Unknown }
    }

    fn if_useful(&self, value: Value) -> Value {
        if self.symbolic || !value.is_inst() { value } else { UNKNOWN }
    }

    #[inline(always)]
    fn get(&self, old: Value) -> Value {
        if old.is_inst() && old >= self.head {
            self.known[old.index() - self.head.index()]
        } else {
            self.if_useful(self.r.get(old))
        }
    }

    fn set(&mut self, old: Value, new: Value) {
        self.known[old.index() - self.head.index()] = new;
    }

    /// Runs the body once. Gives the next turn's parameters, if there can be one.
    fn turn(&mut self, state: &[Value]) -> Option<Values> {
        let (func, head) = (self.r.old, self.head);
        self.known.fill(UNKNOWN);
        self.known[2..][..state.len()].copy_from_slice(state);
        let mut next: Option<Values> = None;
        let mut value = after(head, 2 + state.len() as u32);
        // Where to go once the arm that is running has ended.
        let mut stops = vec![func.end_of(head)];
        while value != func.end_of(head) {
            let (inst, args) = (func.inst(value), func.args(value));
            let mut reachable = !inst.op.is_terminator();
            match inst.op {
                Op::If | Op::Switch | Op::Loop | Op::Scope => {
                    let selector = args.first().map_or(UNKNOWN, |&arg| self.get(arg));
                    let taken = taken_arm(self.r.b.cx, func, value, selector);
                    self.set(value, taken.unwrap_or(UNKNOWN));
                    if !self.rules_out_exit && taken.is_some_and(|taken| self.skips_exit(value, taken)) {
                        self.rules_out_exit = self.varies(value);
                    }
                    let arm = taken.unwrap_or(after(value, 1));
                    stops.push(Value::inst(if taken.is_some() { inst.imm } else { func.inst(arm).imm }));
                    value = arm;
                }
                Op::Arm => *stops.last_mut()? = Value::inst(inst.imm),
                Op::End => {
                    stops.pop();
                    reachable = self.get(value) != UNKNOWN;
                }
                Op::Exit if inst.imm as usize > head.index() => {
                    let end = func.end_of(Value::inst(inst.imm));
                    let is_first = self.get(end) == UNKNOWN;
                    self.set(end, end);
                    for (result, &arg) in func.results(Value::inst(inst.imm)).zip(args) {
                        let carried = self.get(arg);
                        let agrees = carried.is_constant() && (is_first || self.get(result) == carried);
                        self.set(result, if agrees { carried } else { UNKNOWN });
                    }
                }
                Op::Continue if inst.imm as usize == head.index() => {
                    let carried = args.iter().map(|&arg| self.get(arg));
                    let agreed = |(new, &old): (Value, &Value)| if new == old { new } else { UNKNOWN };
                    next = Some(match next {
                        Some(earlier) => carried.zip(&earlier).map(agreed).collect(),
                        None => carried.collect(),
                    });
                }
                Op::Exit | Op::Continue if inst.imm as usize <= head.index() => self.may_leave = true,
                Op::Return => self.may_leave = true,
                Op::Param | Op::Result => {}
                _ if reachable => {
                    let new = self.evaluate(value).map_or(UNKNOWN, |new| self.if_useful(new));
                    self.set(value, new);
                }
                _ => {}
            }
            value = if reachable { after(value, 1) } else { *stops.last()? };
        }
        next
    }

    fn varies(&mut self, value: Value) -> bool {
        let (func, first) = (self.r.old, self.head.index());
        for inst in func.insts[..=value.index()].iter().skip(first + self.varies.len()) {
            let mut varies = matches!(inst.op, Op::Param | Op::Result);
            func.visit_args(inst, |arg| {
                varies |= arg.is_inst() && arg.index() >= first && self.varies[arg.index() - first]
            });
            self.varies.push(varies);
        }
        self.varies[value.index() - first]
    }

    /// Whether an arm other than the taken one ends by leaving the loop.
    fn skips_exit(&self, branch: Value, taken: Value) -> bool {
        let func = self.r.old;
        func.arms(branch).filter(|&arm| arm != taken).any(|arm| {
            let last = func.insts[func.inst(arm).imm as usize - 1];
            last.op == Op::Return || last.op == Op::Exit && last.imm as usize <= self.head.index()
        })
    }

    #[inline(always)]
    fn evaluate(&mut self, value: Value) -> Option<Value> {
        let (func, inst) = (self.r.old, self.r.old.inst(value));
        let old_args = func.args(value);
        if old_args.iter().any(|&arg| arg.is_inst() && self.get(arg) == UNKNOWN) {
            return self.evaluate_partly(inst.op, old_args);
        }
        let args: Values = old_args.iter().map(|&arg| self.get(arg)).collect();
        let is_float = inst.ty.element().is_some_and(|scalar| scalar.is_float());
        let is_worth_it =
            args.iter().all(|arg| arg.is_constant() || *arg == Value::ABSENT) || self.symbolic && !is_float;
        let b = &mut self.r.b;
        b.flags = inst.flags;
        (is_worth_it && is_pure(b.cx, func, value)).then(|| b.op_imm(inst.op, inst.ty, &args, inst.imm))
    }

    /// The operations that one known operand can decide.
    #[inline(always)]
    fn evaluate_partly(&self, op: Op, args: &[Value]) -> Option<Value> {
        let constants = &self.r.b.cx.constants;
        let truth = |arg: Value| {
            let value = self.get(arg);
            constants.bits(value).filter(|_| constants.ty(value) == chiaro_ir::Type::BOOL).map(|bits| bits != 0)
        };
        match op {
            Op::And | Op::Or => args.iter().find(|&&arg| truth(arg) == Some(op == Op::Or)).map(|&arg| self.get(arg)),
            Op::Select => Some(self.get(args[if truth(args[0])? { 1 } else { 2 }])),
            _ => None,
        }
    }
}
