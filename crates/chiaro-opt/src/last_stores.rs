//! Removes the stores to a local variable that come after all that could read it.

use chiaro_ir::{Function, Op, Value};

pub(crate) fn drop_last_stores(func: &mut Function) {
    let Some(first) = func.insts.iter().position(|inst| inst.op == Op::Var) else { return };
    // For each pointer, its variable; and for each variable, the last instruction that can run before a read of it.
    let (mut roots, mut last_reads) = (vec![Value::ABSENT; func.insts.len()], Vec::from_iter(func.values()));
    let (mut loops, mut stores) = (Vec::<Value>::new(), Vec::new());
    for (value, inst) in func.values().zip(&func.insts).skip(first) {
        match inst.op {
            Op::Var => roots[value.index()] = value,
            Op::Loop => loops.push(value),
            Op::End => drop(loops.pop_if(|head| head.index() == inst.imm as usize)),
            _ => {}
        }
        for (position, arg) in func.args(value).iter().enumerate().filter(|(_, arg)| arg.is_inst()) {
            let Some(root) = roots[arg.index()].present() else { continue };
            let last_read = &mut last_reads[root.index()];
            match (inst.op, position) {
                (Op::Access, 0) => roots[value.index()] = root,
                (Op::Store, 0) => stores.push((value, root)),
                (Op::Load, 0) => {
                    let outermost = loops.get(loops.partition_point(|&head| head < root));
                    *last_read = outermost.map_or(value, |&head| func.end_of(head)).max(*last_read);
                }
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
