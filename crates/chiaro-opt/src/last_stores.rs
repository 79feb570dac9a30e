//! Removes the stores to a local variable that come after all that could read it.

use chiaro_ir::{Function, Op, Value};

use crate::tree::OpenLoops;

pub(crate) fn drop_last_stores(func: &mut Function) {
    let Some(first) = func.insts.iter().position(|inst| inst.op == Op::Var) else { return };
    // For each pointer, its variable; and for each variable, the last instruction that can run before a read of it.
    let (mut roots, mut last_reads) = (vec![Value::ABSENT; func.insts.len()], Vec::from_iter(func.values()));
    let (mut loops, mut stores) = (OpenLoops::default(), Vec::new());
    for (value, inst) in func.values().zip(&func.insts).skip(first) {
        loops.pass(value, inst);
        if inst.op == Op::Var {
            roots[value.index()] = value;
        }
        for (position, arg) in func.args(value).iter().enumerate().filter(|(_, arg)| arg.is_inst()) {
            let Some(root) = roots[arg.index()].present() else { continue };
            let last_read = &mut last_reads[root.index()];
            match (inst.op, position) {
                (Op::Access, 0) => roots[value.index()] = root,
                (Op::Store, 0) => stores.push((value, root)),
                (Op::Load, 0) => *last_read = loops.last_before(func, root, value).max(*last_read),
                // The pointer goes somewhere else. An absent value is after every instruction.
                _ => *last_read = Value::ABSENT,
            }
        }
    }
    stores
        .into_iter()
        .filter(|&(store, root)| store > last_reads[root.index()])
        .for_each(|(store, _)| func.erase(store));
}
