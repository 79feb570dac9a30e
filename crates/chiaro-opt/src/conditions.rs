//! Replaces a condition with its value where an earlier branch has settled it.

use chiaro_ir::{Context, Function, Op, Scalar, Value};
use rustc_hash::FxHashMap;

use crate::tree::after;

/// Changes operands in place, and leaves the folding to the next copy.
pub(crate) fn settle_conditions(cx: &mut Context, func: &mut Function) {
    // For each condition, the last `if` to test it and the marker that ends the region that the `if` is in.
    let mut tests: FxHashMap<Value, (Value, u32)> = FxHashMap::default();
    // For each open construct, the marker that ends its current arm; and the exit from each `if` that has only one.
    let mut stops: Vec<u32> = Vec::new();
    let mut sole_exits: FxHashMap<Value, Option<Value>> = FxHashMap::default();
    for value in func.values() {
        let inst = *func.inst(value);
        match inst.op {
            Op::Arm if let Some(stop) = stops.last_mut() => *stop = inst.imm,
            Op::End => stops.truncate(stops.len() - 1),
            Op::Exit if func.insts[inst.imm as usize].op == Op::If => {
                sole_exits.entry(Value::inst(inst.imm)).and_modify(|it| *it = None).or_insert(Some(value));
            }
            Op::If | Op::Select => {
                let condition = func.args(value)[0];
                let witness = tests.get(&condition).and_then(|&(test, stop)| {
                    let is_inside = value < func.end_of(test);
                    let only_way_out =
                        || sole_exits.get(&test).copied().flatten().filter(|_| value.index() < stop as usize);
                    Some((test, if is_inside { value } else { only_way_out()? }))
                });
                if let Some((test, witness)) = witness {
                    let holds = witness.index() < func.inst(after(test, 1)).imm as usize;
                    func.args_mut(value)[0] = cx.constants.scalar(Scalar::Bool, holds.into());
                } else if inst.op == Op::If {
                    tests.insert(condition, (value, stops.last().copied().unwrap_or(u32::MAX)));
                }
            }
            _ => {}
        }
        if inst.op.is_construct() {
            stops.push(inst.imm);
        }
    }
}
