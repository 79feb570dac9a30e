//! Removes instructions, constructs, results, loop parameters and variables that nothing observes.

use chiaro_ir::{Effects, Flags, Function, Op, Value};

use crate::tree::{Tree, after, root_of};

/// Removes dead code and `nop`s, without folding anything. Gives whether there were any.
pub fn remove_dead_code(func: &mut Function) -> bool {
    let tree = Tree::new(func);
    let live = Liveness::find(func, &tree);
    let changed = live.contains(&false);
    if changed {
        *func = compact(func, &live);
    }
    changed
}

struct Liveness<'a> {
    func: &'a Function,
    tree: &'a Tree,
    live: Vec<bool>,
    pending: Vec<Value>,
    /// Lists of the stores to each variable, which live if it does.
    stores: Vec<Value>,
}

impl Liveness<'_> {
    fn find(func: &Function, tree: &Tree) -> Vec<bool> {
        let count = func.insts.len();
        let (live, stores) = (vec![false; count], vec![Value::ABSENT; count]);
        let mut state = Liveness { func, tree, live, pending: Vec::with_capacity(64), stores };
        state.live[..func.params.len().min(count)].fill(true);
        for (value, inst) in func.values().zip(&func.insts) {
            let is_root = match inst.op {
                Op::Store | Op::Copy => !state.defer_store(value),
                Op::Return => true,
                Op::Loop => waits(func, tree, value),
                Op::Unreachable => tree.parent(value).is_none(),
                Op::Load => inst.flags.contains(Flags::COHERENT),
                op => op.effects().contains(Effects::WRITES),
            };
            if is_root {
                state.mark(value);
            }
        }
        while let Some(value) = state.pending.pop() {
            state.visit(value);
        }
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
        if value.is_inst() && !std::mem::replace(&mut self.live[value.index()], true) {
            self.pending.push(value);
        }
    }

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

fn compact(old: &Function, live: &[bool]) -> Function {
    let mut count = 0;
    let place = |&is_live: &bool| {
        count += u32::from(is_live);
        count.wrapping_sub(1)
    };
    let places: Vec<u32> = live.iter().map(place).collect();
    let moved = |value: Value| if value.is_inst() { Value::inst(places[value.index()]) } else { value };
    let mut new = old.without_body();
    let mut carried = Vec::new();
    for value in old.values().filter(|value| live[value.index()]) {
        let inst = old.inst(value);
        let first_marker = match inst.op {
            Op::Loop => Some(after(value, 2)),
            Op::Continue => Some(Value::inst(inst.imm + 2)),
            Op::Exit => Some(after(old.end_of(Value::inst(inst.imm)), 1)),
            _ => None,
        };
        let args = first_marker.map_or(old.args(value), |first| {
            let all = old.args(value).iter().zip(&live[first.index()..]);
            carried.clear();
            carried.extend(all.filter(|(_, is_live)| **is_live).map(|(&arg, _)| arg));
            &carried
        });
        let imm = match inst.op {
            Op::Param | Op::Result => new.insts.last().filter(|last| last.op == inst.op).map_or(0, |last| last.imm + 1),
            op if names_an_instruction(op) => places[inst.imm as usize],
            _ => inst.imm,
        };
        new.push_from(inst.op, inst.flags, inst.ty, args.iter().map(|&arg| moved(arg)), imm, old.loc_of(value));
    }
    crate::debug::salvage(old, live, &places, &mut new);
    new
}

/// Whether an instruction's immediate is the index of another.
fn names_an_instruction(op: Op) -> bool {
    op.is_construct() || matches!(op, Op::Arm | Op::End | Op::Exit | Op::Continue)
}
