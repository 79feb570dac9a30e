//! Replaces a condition with its value where an earlier branch has settled it.

use chiaro_ir::{Context, Function, Op, Scalar, Value};
use rustc_hash::FxHashMap;

use crate::tree::after;

/// How many enclosing switches, and how many cases of each, are searched for what they say of a selector.
const MAX_SWITCHES: usize = 4;
const MAX_CASES: usize = 32;

/// Changes operands in place, and leaves the folding to the next copy. Gives whether it changed any.
pub(crate) fn settle_conditions(cx: &mut Context, func: &mut Function) -> bool {
    let mut changed = false;
    // For each condition, the last `if` to test it and the marker that ends the region that the `if` is in.
    let mut tests: FxHashMap<Value, (Value, u32)> = FxHashMap::default();
    // For each open construct, the marker that ends its current arm; and the exit from each `if` that has only one.
    let mut stops: Vec<u32> = Vec::new();
    let mut sole_exits: FxHashMap<Value, Option<Value>> = FxHashMap::default();
    // The head and the current arm of each open switch.
    let mut switches: Vec<(Value, Value)> = Vec::new();
    for value in func.values() {
        let inst = *func.inst(value);
        if !inst.op.is_structure() && !matches!(inst.op, Op::IEq | Op::INe | Op::Select) {
            continue;
        }
        switches.pop_if(|&mut (head, _)| func.end_of(head) == value);
        if let Some((_, arm)) = switches.last_mut().filter(|(_, arm)| func.inst(*arm).imm as usize == value.index()) {
            *arm = value;
        }
        if matches!(inst.op, Op::Switch | Op::IEq | Op::INe) {
            let selector = func.args(value)[0];
            let outer = switches.iter().rev().take(MAX_SWITCHES).find(|&&(head, _)| func.args(head)[0] == selector);
            if let Some(known) = outer.and_then(|&(head, arm)| stand_in(cx, func, head, arm, value)) {
                (func.args_mut(value)[0], changed) = (known, true);
            } else if inst.op == Op::Switch {
                switches.push((value, after(value, 1)));
            }
        }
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
                    changed = true;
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
    changed
}

/// A constant that `user`, in an arm of a switch, can take in place of that switch's selector.
fn stand_in(cx: &mut Context, func: &Function, head: Value, arm: Value, user: Value) -> Option<Value> {
    let cases = |head| func.arms(head).flat_map(|arm| func.args(arm).iter().copied()).take(MAX_CASES + 1);
    match *func.args(arm) {
        [only] => Some(only),
        // In the default arm, any value that is not a case will do for a switch that has no other cases.
        [] if func.inst(user).op == Op::Switch && cases(user).count() <= MAX_CASES => {
            let is_ruled_out = cases(user).all(|case| cases(head).any(|outer| outer == case));
            let scalar = cx.type_of(func, func.args(head)[0]).element().filter(|it| is_ruled_out && it.is_int())?;
            (0..).map(|bits| cx.constants.scalar(scalar, bits)).find(|&other| cases(user).all(|case| case != other))
        }
        _ => None,
    }
}
