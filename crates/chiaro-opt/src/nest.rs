//! Turns early exits from a scope into nested branches, so that the scope dissolves.
//!
//! A construct that holds an exit from the scope is made the last thing in it, and then leaving the one is leaving the
//! other. `if c { exit scope }; rest` becomes `if c {} else { rest }`.

use chiaro_ir::{Context, Function, Op, Value};
use chiaro_source::Result;
use rustc_hash::FxHashMap;

use crate::pipeline::Job;
use crate::tree::after;
use crate::{Rewriter, Tree};

/// The most constructs that one scope's exits may turn into. SPIR-V limits nesting.
const MAX_NESTED: usize = 16;

/// How a construct comes to be the last thing in a scope.
#[derive(Clone, Copy)]
enum Last {
    /// Its own exits, if it has any, lead straight to this exit from the scope.
    Already(Value),
    /// It is an `if` that only one arm runs off the end of. What follows moves into that arm.
    Absorbs,
}

struct Planner<'a> {
    func: &'a Function,
    tree: Tree,
    /// For each construct, the scope last found to have an exit inside it.
    holds_exit_of: Vec<Value>,
    steps: Vec<(Value, Last)>,
}

pub(crate) fn nest_guards(cx: &mut Context, func: &mut Function, job: &mut Job<'_>) -> Result<()> {
    if !func.insts.iter().any(|inst| inst.op == Op::Scope) {
        return Ok(());
    }
    let holds_exit_of = vec![Value::ABSENT; func.insts.len()];
    let mut planner = Planner { func, tree: Tree::new(func), holds_exit_of, steps: Vec::new() };
    let mut plan: FxHashMap<Value, (Value, Last)> = FxHashMap::default();
    for scope in func.values().filter(|&value| func.inst(value).op == Op::Scope) {
        if !plan.contains_key(&scope) && planner.plan(scope) {
            plan.extend(planner.steps.iter().map(|&(head, last)| (head, (scope, last))));
        }
    }
    if plan.is_empty() {
        return Ok(());
    }
    let mut r = Rewriter::verbatim(cx, func, job.inexact);
    // The depth that a scope's exits went to before each open construct took them over.
    let mut displaced = Vec::new();
    while let Some(value) = r.advance() {
        let inst = func.inst(value);
        let head = if inst.op.is_construct() { value } else { Value::inst(inst.imm) };
        let concerns_head = inst.op.is_construct() || matches!(inst.op, Op::Exit | Op::End);
        match (inst.op, concerns_head.then(|| plan.get(&head)).flatten()) {
            (_, None) => {
                r.copy(value);
                r.copy_until(|_| false);
            }
            (Op::Exit, Some(&(_, last))) => {
                r.set_results(head, &r.args(value));
                r.seek(if let Last::Already(exit) = last { exit } else { after(func.end_of(head), 1) });
            }
            (Op::End, Some(&(scope, _))) => {
                let results = r.end();
                r.redirect(scope, displaced.pop().unwrap_or(0));
                r.exit(scope, &results);
            }
            (_, Some(&(scope, _))) => {
                r.copy(value);
                displaced.push(r.depth_of(scope));
                r.redirect(scope, r.depth_of(value));
            }
        }
    }
    *func = r.finish();
    Ok(())
}

impl Planner<'_> {
    /// Whether every exit from a scope can be made an exit from the last thing in it.
    fn plan(&mut self, scope: Value) -> bool {
        self.steps.clear();
        for exit in self.tree.exits(self.func, scope) {
            let mut inner = self.tree.parent(exit);
            while let Some(head) = inner.filter(|&head| head != scope && self.holds_exit_of[head.index()] != scope) {
                self.holds_exit_of[head.index()] = scope;
                inner = self.tree.parent(head);
            }
        }
        self.region(scope, after(scope, 1)) && !self.steps.is_empty()
    }

    fn region(&mut self, scope: Value, arm: Value) -> bool {
        let func = self.func;
        for head in func.region(arm) {
            if self.holds_exit_of[head.index()] != scope {
                continue;
            }
            let Some(last) = self.make_last(scope, head).filter(|_| self.steps.len() < MAX_NESTED) else {
                return false;
            };
            self.steps.push((head, last));
            if func.inst(head).op == Op::If && !func.arms(head).all(|arm| self.region(scope, arm)) {
                return false;
            }
        }
        true
    }

    fn make_last(&self, scope: Value, head: Value) -> Option<Last> {
        let func = self.func;
        let next = after(func.end_of(head), 1 + func.results(head).count() as u32);
        let leaves_scope = |target: Value| {
            target == scope || self.steps.iter().any(|&(head, last)| head == target && matches!(last, Last::Already(_)))
        };
        let mut exits = self.tree.exits(func, head);
        match (exits.next(), exits.next()) {
            (None, _) => Some(Last::Already(next)),
            _ if func.inst(next).op == Op::Exit && leaves_scope(Value::inst(func.inst(next).imm)) => {
                Some(Last::Already(next))
            }
            (Some(exit), None) if func.inst(head).op == Op::If && self.tree.parent(exit) == Some(head) => {
                Some(Last::Absorbs)
            }
            _ => None,
        }
    }
}
