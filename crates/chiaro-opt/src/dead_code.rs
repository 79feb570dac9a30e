//! Removes instructions, constructs, results, loop parameters and variables that nothing observes.

use chiaro_ir::{Effects, Flags, Function, Op, Value};

use crate::Values;
use crate::tree::{Tree, root_of};

/// Removes dead code and `nop`s, without folding anything. Gives whether there were any.
pub fn remove_dead_code(func: &mut Function) -> bool {
    let tree = Tree::new(func);
    let live = Liveness::find(func, &tree);
    let changed = live.contains(&false);
    if changed {
        compact(func, &tree, &live);
    }
    changed
}

struct Liveness<'a> {
    func: &'a Function,
    tree: &'a Tree,
    /// With a spare entry for operands that are not instructions.
    live: Vec<bool>,
    /// How far back the sweep has come. What turns out to live behind it is `pending`.
    swept: Value,
    pending: Vec<Value>,
    /// Lists of the stores to each variable, which live if it does.
    stores: Vec<Value>,
}

impl Liveness<'_> {
    fn find(func: &Function, tree: &Tree) -> Vec<bool> {
        let count = func.insts.len();
        let (live, stores) = (vec![false; count + 1], vec![Value::ABSENT; count]);
        let mut state = Liveness { func, tree, live, swept: Value::ABSENT, pending: Vec::new(), stores };
        state.live[..func.params.len().min(count)].fill(true);
        for (index, (inst, parent)) in func.insts.iter().zip(tree.parents()).enumerate().rev() {
            let value = Value::inst(index as u32);
            if !inst.op.effects().intersects(Effects::READS | Effects::WRITES | Effects::UNIQUE | Effects::TERMINATOR) {
                // Most instructions are pure, and have operands that the sweep has yet to reach.
                let live = &mut state.live[..];
                if live[index] {
                    func.visit_args(inst, |arg| *arg.entry_in(live) = true);
                    *parent.entry_in(live) = true;
                }
                continue;
            }
            state.swept = value;
            let is_root = match inst.op {
                Op::Store | Op::Copy => !state.defer_store(value),
                Op::Return => true,
                Op::Loop => waits(func, tree, value),
                Op::Unreachable => tree.parent(value).is_none(),
                Op::Load => inst.flags.contains(Flags::COHERENT),
                op => op.effects().contains(Effects::WRITES),
            };
            state.live[value.index()] |= is_root;
            let mut next = state.live[value.index()].then_some(value);
            while let Some(value) = next {
                state.visit(value);
                next = state.pending.pop();
            }
        }
        state.live.pop();
        state.live
    }

    /// Ties a store to its local variable, if it has one.
    fn defer_store(&mut self, store: Value) -> bool {
        let root = root_of(self.func, self.func.args(store)[0]);
        let is_local = self.func.args_of(Op::Var, root).is_some();
        if is_local {
            self.stores[store.index()] = std::mem::replace(&mut self.stores[root.index()], store);
        }
        is_local
    }

    #[inline]
    fn mark(&mut self, value: Value) {
        if value.is_inst() && !std::mem::replace(&mut self.live[value.index()], true) & (value > self.swept) {
            self.pending.push(value);
        }
    }

    #[inline(always)]
    fn visit(&mut self, value: Value) {
        let (func, tree) = (self.func, self.tree);
        if let Some(parent) = tree.parent(value) {
            self.mark(parent);
        }
        match func.inst(value).op {
            Op::Param | Op::Result => tree.incoming(func, value).for_each(|operand| self.mark(operand)),
            Op::Exit | Op::Continue => {}
            Op::Var => {
                let mut store = self.stores[value.index()];
                while store.is_inst() {
                    self.mark(store);
                    store = self.stores[store.index()];
                }
            }
            op => {
                if op != Op::Loop {
                    func.args(value).iter().for_each(|&operand| self.mark(operand));
                }
                if op.is_construct() {
                    self.keep_shape(value);
                }
            }
        }
    }

    #[inline(never)]
    fn keep_shape(&mut self, head: Value) {
        let (func, tree) = (self.func, self.tree);
        self.live[func.end_of(head).index()] = true;
        for arm in func.arms(head) {
            self.live[arm.index()] = true;
            let last = func.inst(arm).imm as usize - 1;
            self.live[last] |= func.insts[last].op == Op::Unreachable;
        }
        tree.exits(func, head).chain(tree.continues(head)).for_each(|jump| self.mark(jump));
    }
}

/// Whether a loop never ends, or carries nothing and so turns until another thread changes memory.
fn waits(func: &Function, tree: &Tree, head: Value) -> bool {
    tree.exits(func, head).next().is_none() || func.args(head).is_empty() && tree.continues(head).next().is_some()
}

fn compact(func: &mut Function, tree: &Tree, live: &[bool]) {
    let mut count = 0;
    let place = |&is_live: &bool| {
        let place = Value::inst(count);
        count += u32::from(is_live);
        place
    };
    let places: Vec<Value> = live.iter().map(place).collect();
    if !func.notes.is_empty() {
        let mut noted = Function::default();
        crate::debug::salvage(func, live, &places, &mut noted);
        func.notes = noted.notes;
    }
    let shape = || tree.shape.iter().copied().filter(|value| live[value.index()]);
    for value in shape() {
        let inst = func.inst(value);
        let first_marker = match inst.op {
            Op::Loop => value.index() + 2,
            Op::Continue => inst.imm as usize + 2,
            Op::Exit => func.end_of(Value::inst(inst.imm)).index() + 1,
            _ => continue,
        };
        let carried = func.args(value).iter().zip(&live[first_marker..]);
        if carried.clone().any(|(_, is_live)| !is_live) {
            func.set_args(value, &carried.filter_map(|(&arg, is_live)| is_live.then_some(arg)).collect::<Values>());
        }
    }
    let mut markers = 0;
    for value in shape() {
        let inst = &mut func.insts[value.index()];
        (inst.imm, markers) = match inst.op {
            Op::Param | Op::Result => (markers, markers + 1),
            op if names_an_instruction(op) => (places[inst.imm as usize].index() as u32, 0),
            _ => (inst.imm, 0),
        };
    }
    func.retain(live, &places);
}

/// Whether an instruction's immediate is the index of another.
fn names_an_instruction(op: Op) -> bool {
    op.is_construct() || matches!(op, Op::Arm | Op::End | Op::Exit | Op::Continue)
}
