//! Chooses the SPIR-V construct for each `if` and `scope`.
//!
//! SPIR-V can only branch to the end of the innermost selection, switch or loop. An exit that crosses other `if`s is
//! *free* if the code after each of them can move to the one place that reaches it; the exit then runs through their
//! merge blocks. A construct with any other exit is wrapped in a switch, which can be left from any depth.

use chiaro_ir::{Function, Op, Value};
use chiaro_opt::Tree;

/// The most constructs that a free exit crosses, and the most such exits to one construct. Past these, a switch
/// is shorter and nests less.
const MOST_CROSSED: usize = 8;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Nest {
    /// Every exit is free. A scope then needs no blocks of its own.
    #[default]
    Free,
    /// What follows the construct is written at its exit. It has one, or only a jump follows it.
    Sunk,
    /// It is a loop or a switch, or is wrapped in one.
    Breakable,
    /// A scope whose exits are its loop's `continue`s: what follows it is the continue construct.
    LoopBody,
}

/// The first instruction after a construct and its results.
pub(super) fn after(func: &Function, head: Value) -> Value {
    skip_markers(func, Value::inst(func.inst(head).imm + 1))
}

/// The first instruction from `value` on that is not a `nop`, a `param` or a `result`.
pub(super) fn skip_markers(func: &Function, value: Value) -> Value {
    let rest = &func.insts[value.index()..];
    let skipped = rest.iter().take_while(|inst| matches!(inst.op, Op::Nop | Op::Param | Op::Result)).count();
    Value::inst((value.index() + skipped) as u32)
}

/// The choice for each construct, by the index of its head.
pub(super) fn choose_nesting(func: &Function) -> Vec<Nest> {
    if !func.insts.iter().any(|inst| inst.op.is_construct()) {
        return Vec::new();
    }
    let count = func.insts.len();
    let mut chooser = Chooser {
        func,
        tree: Tree::new(func),
        nests: vec![Nest::Free; count],
        ways: vec![0; count],
        outermost: vec![u32::MAX; count],
        crossed: Vec::new(),
    };
    for (value, inst) in func.values().zip(&func.insts) {
        match inst.op {
            Op::Exit if matches!(func.insts[inst.imm as usize].op, Op::If | Op::Scope) => {
                chooser.reach(value, inst.imm)
            }
            Op::End => chooser.choose(Value::inst(inst.imm)),
            _ => {}
        }
    }
    chooser.nests
}

struct Chooser<'a> {
    func: &'a Function,
    tree: Tree,
    nests: Vec<Nest>,
    /// For a head, the places from which what follows it could be written. For an exit, the same for itself.
    ways: Vec<u32>,
    /// The outermost `if` or `scope` that something inside each construct exits.
    outermost: Vec<u32>,
    crossed: Vec<Value>,
}

impl Chooser<'_> {
    fn reach(&mut self, from: Value, target: u32) {
        if let Some(parent) = self.tree.parent(from) {
            self.outermost[parent.index()] = self.outermost[parent.index()].min(target);
        }
    }

    fn choose(&mut self, head: Value) {
        let (func, at) = (self.func, head.index());
        let ways = self.tree.exits(func, head).fold(0, |sum, exit| self.ways[exit.index()].max(1).saturating_add(sum));
        self.ways[at] = ways;
        self.reach(head, self.outermost[at]);
        let next = after(func, head);
        if self.outermost[at] < at as u32 && func.inst(next).op == Op::Exit {
            self.ways[next.index()] = ways;
        }
        self.nests[at] = match func.inst(head).op {
            Op::Loop | Op::Switch => Nest::Breakable,
            Op::Scope if self.is_loop_body(head, next) => Nest::LoopBody,
            _ if self.free_exits(head) => Nest::Free,
            _ if func.inst(next).op == Op::Return => Nest::Sunk,
            _ => Nest::Breakable,
        };
    }

    /// Whether only straight-line code lies between a scope and its loop's one `continue`.
    fn is_loop_body(&self, head: Value, next: Value) -> bool {
        let Some(parent) = self.tree.parent(head) else { return false };
        let branches = |op: Op| op.is_construct() || op.is_terminator() || matches!(op, Op::Discard | Op::Call);
        let last = self.func.insts[next.index()..].iter().find(|inst| branches(inst.op));
        last.is_some_and(|inst| inst.op == Op::Continue && inst.imm as usize == parent.index())
            && self.tree.continues(parent).nth(1).is_none()
    }

    /// Sinks every construct that an exit to `head` crosses, if all can be.
    fn free_exits(&mut self, head: Value) -> bool {
        self.crossed.clear();
        for exit in self.tree.exits(self.func, head) {
            let around = std::iter::successors(self.tree.parent(exit), |&inner| self.tree.parent(inner));
            for construct in around.take_while(|&construct| construct != head) {
                if self.crossed.contains(&construct) {
                    break;
                }
                if self.crossed.len() == MOST_CROSSED || !self.can_sink(construct) {
                    return false;
                }
                self.crossed.push(construct);
            }
        }
        self.crossed.iter().for_each(|construct| self.nests[construct.index()] = Nest::Sunk);
        true
    }

    fn can_sink(&self, head: Value) -> bool {
        let only_jumps = || matches!(self.func.inst(after(self.func, head)).op, Op::Exit | Op::Continue | Op::Return);
        matches!(self.nests[head.index()], Nest::Free | Nest::Sunk) && (self.ways[head.index()] <= 1 || only_jumps())
    }
}
