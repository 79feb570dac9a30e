//! Cuts off what only goes into lanes of a vector that nothing reads.

use chiaro_ir::immediate::lane_at;
use chiaro_ir::{Context, Effects, Flags, Function, Inst, Op, Value};
use chiaro_source::Result;

use crate::Tree;
use crate::pipeline::Job;

/// A bit for each lane of a short vector. Anything else is wanted whole or not at all.
type Mask = u8;
const WHOLE: Mask = Mask::MAX;

/// Makes such operands undefined, in place. The next copy folds them away.
pub(crate) fn drop_unread_lanes(cx: &mut Context, func: &mut Function, job: &mut Job<'_>) -> Result<()> {
    if job.options.scalar_target {
        return Ok(());
    }
    let tree = Tree::new(func);
    let is_root = |inst: &Inst| match inst.op {
        Op::If | Op::Switch | Op::Return => true,
        op => op.effects().contains(Effects::WRITES) || inst.flags.contains(Flags::COHERENT),
    };
    let mut wanted: Vec<Mask> = func.insts.iter().map(|inst| if is_root(inst) { WHOLE } else { 0 }).collect();
    // Operands come first, so one sweep backwards settles all but what loops carry, which goes on `again`.
    let mut again: Vec<Value> = Vec::new();
    for swept in func.values().rev() {
        let mut next = Some(swept).filter(|value| wanted[value.index()] != 0);
        while let Some(value) = next {
            let mask = wanted[value.index()];
            let mut want = |operand: Value, lanes: Mask| {
                if operand.is_inst() && lanes & !wanted[operand.index()] != 0 {
                    wanted[operand.index()] |= lanes;
                    again.extend((operand >= swept).then_some(operand));
                }
            };
            match func.inst(value).op {
                Op::Param | Op::Result => tree.incoming(func, value).for_each(|operand| want(operand, mask)),
                _ => for_each_demand(cx, func, value, mask, |position, lanes| want(func.args(value)[position], lanes)),
            }
            next = again.pop();
        }
    }
    let mut unread = Vec::new();
    for value in func.values().filter(|value| wanted[value.index()] != 0) {
        if matches!(func.inst(value).op, Op::Construct | Op::Insert | Op::Shuffle) {
            let note = |position, lanes| unread.extend((lanes == 0).then_some((value, position)));
            for_each_demand(cx, func, value, wanted[value.index()], note);
        }
    }
    if !func.notes.is_empty() && !unread.is_empty() {
        crate::debug::forget_unread_lanes(func, unread.iter().map(|cut| cut.0), &wanted);
    }
    for (value, position) in unread {
        let operand = func.args(value)[position];
        // An operand that is needed anyway costs nothing here, and may keep the instruction equal to another.
        if operand.is_inst() && wanted[operand.index()] == 0 {
            func.args_mut(value)[position] = cx.constants.undef(func.inst(operand).ty);
        }
    }
    Ok(())
}

/// Tells which lanes of each operand go into these lanes of an instruction.
fn for_each_demand(cx: &Context, func: &Function, value: Value, mask: Mask, mut demand: impl FnMut(usize, Mask)) {
    let (inst, args) = (func.inst(value), func.args(value));
    let lanes =
        |value| Some(cx.type_of(func, value)).filter(|ty| ty.is_vector() && ty.lanes() <= 4).map(|it| it.lanes());
    let all_if = |is_wanted: bool| if is_wanted { WHOLE } else { 0 };
    match (inst.op, lanes(value)) {
        (Op::Extract, _) if lanes(args[0]).is_some() => demand(0, 1 << inst.imm),
        (Op::Insert, Some(count)) => {
            demand(0, mask & !(1 << inst.imm) & !(WHOLE << count));
            demand(1, all_if(mask >> inst.imm & 1 != 0));
        }
        (Op::Construct, Some(_)) => {
            let mut rest = mask;
            for (position, &part) in args.iter().enumerate() {
                let count = lanes(part).unwrap_or(1);
                demand(position, if lanes(part).is_some() { rest & !(WHOLE << count) } else { all_if(rest & 1 != 0) });
                rest >>= count;
            }
        }
        (Op::Shuffle, Some(count)) if args.iter().all(|&arg| arg == Value::ABSENT || lanes(arg).is_some()) => {
            let first_count = lanes(args[0]).unwrap_or(0);
            let picked =
                (0..count).filter(|lane| mask >> lane & 1 != 0).fold(0, |all, it| all | 1 << lane_at(inst.imm, it));
            demand(0, picked & !(WHOLE << first_count));
            demand(1, picked >> first_count);
        }
        (op, Some(count)) if op.is_lanewise() => {
            (0..args.len()).for_each(|at| demand(at, if lanes(args[at]) == Some(count) { mask } else { WHOLE }));
        }
        _ => (0..args.len()).for_each(|position| demand(position, WHOLE)),
    }
}
