//! Takes apart the arrays and structs that SPIR-V passes around as values, so that later passes see through them.

use chiaro_ir::{Builder, Context, Effects, Function, Op, Type, Value};
use chiaro_source::Result;

use crate::pipeline::Job;
use crate::{Rewriter, Values};

/// A value with more leaves than this stays whole.
const MAX_LEAVES: u32 = 256;
/// How many instructions may lie between a load and the store that makes it a copy.
const MAX_GAP: usize = 16;

pub(crate) fn unpack_values(cx: &mut Context, func: &mut Function, job: &mut Job<'_>) -> Result<()> {
    let (mut has_loads, mut has_carriers) = (false, false);
    for inst in func.insts.iter().filter(|inst| matches!(inst.op, Op::Load | Op::Param | Op::Result | Op::Select)) {
        *(if inst.op == Op::Load { &mut has_loads } else { &mut has_carriers }) |= cx.types.is_aggregate(inst.ty);
    }
    if has_loads {
        find_copies(cx, func);
    }
    if has_carriers {
        carry_leaves(cx, func, job);
    }
    Ok(())
}

/// Turns a store of an aggregate that has just been loaded into a `copy`.
fn find_copies(cx: &Context, func: &mut Function) {
    let mut found = false;
    for store in func.values() {
        let Some(&[target, load]) = func.args_of(Op::Store, store) else { continue };
        let Some(&[source]) = func.args_of(Op::Load, load) else { continue };
        let is_plain = |value| func.inst(value).flags.is_empty() && func.inst(value).imm == 0;
        let between = &func.insts[load.index() + 1..store.index()];
        let is_unchanged = || {
            cx.effects(func, Op::Load, &[source]).is_empty()
                || between.len() <= MAX_GAP
                    && between
                        .iter()
                        .all(|it| it.op == Op::Var || !it.op.effects().intersects(Effects::WRITES | Effects::UNIQUE))
        };
        if cx.types.is_aggregate(func.inst(load).ty) && is_plain(load) && is_plain(store) && is_unchanged() {
            func.insts[store.index()].op = Op::Copy;
            func.set_args(store, &[target, source]);
            found = true;
        }
    }
    if found {
        crate::remove_dead_code(func);
    }
}

/// Makes selects, results and loop parameters carry each leaf of an aggregate by itself.
fn carry_leaves(cx: &mut Context, func: &mut Function, job: &Job<'_>) {
    let old = &*func;
    let mut r = Rewriter::verbatim(cx, old, job.inexact);
    while let Some(value) = r.advance() {
        let inst = old.inst(value);
        match inst.op {
            Op::Loop => {
                let initial = leaves_of(&mut r, old.args(value));
                let params = r.begin_loop(value, &initial);
                receive(&mut r, old.loop_params(value), &params);
            }
            Op::Exit | Op::Continue => {
                let leaves = leaves_of(&mut r, old.args(value));
                r.jump(value, &leaves);
            }
            Op::End => {
                let results = r.end();
                if r.b.is_reachable() {
                    receive(&mut r, old.results(Value::inst(inst.imm)), &results);
                }
            }
            Op::Select if r.b.cx.types.is_aggregate(inst.ty) => {
                let (condition, leaves) = (r.get(old.args(value)[0]), leaves_of(&mut r, &old.args(value)[1..]));
                let (firsts, seconds) = leaves.split_at(leaves.len() / 2);
                let chosen: Values = firsts.iter().zip(seconds).map(|(&x, &y)| r.b.select(condition, x, y)).collect();
                receive(&mut r, std::iter::once(value), &chosen);
            }
            _ => r.copy(value),
        }
    }
    *func = r.finish();
}

/// How many parts an aggregate is taken apart into, unless it stays whole.
fn parts(cx: &Context, ty: Type) -> Option<u32> {
    fn fits(cx: &Context, ty: Type, room: &mut u32) -> Option<()> {
        *room = room.checked_sub(1)?;
        let count = if cx.types.is_aggregate(ty) { cx.types.part_count(ty)? } else { 0 };
        (0..count).try_for_each(|part| fits(cx, cx.types.part(ty, part), room))
    }
    cx.types.is_aggregate(ty).then(|| fits(cx, ty, &mut { MAX_LEAVES }))??;
    cx.types.part_count(ty)
}

fn leaves_of(r: &mut Rewriter<'_>, operands: &[Value]) -> Values {
    fn take_apart(b: &mut Builder<'_>, value: Value, leaves: &mut Values) {
        let Some(count) = parts(b.cx, b.type_of(value)) else { return leaves.push(value) };
        for position in 0..count {
            let part = b.extract(value, position);
            take_apart(b, part, leaves);
        }
    }
    let mut leaves = Values::new();
    for &operand in operands {
        let value = r.get(operand);
        take_apart(&mut r.b, value, &mut leaves);
    }
    leaves
}

/// Maps each old value to one put together from the next leaves.
fn receive(r: &mut Rewriter<'_>, olds: impl Iterator<Item = Value>, mut leaves: &[Value]) {
    fn put_together(b: &mut Builder<'_>, ty: Type, leaves: &mut &[Value]) -> Value {
        let Some(count) = parts(b.cx, ty) else { return *leaves.split_off_first().expect("a leaf was carried") };
        let parts: Values = (0..count).map(|part| put_together(b, b.cx.types.part(ty, part), leaves)).collect();
        b.op(Op::Construct, ty, &parts)
    }
    for old in olds {
        let new = put_together(&mut r.b, r.old.inst(old).ty, &mut leaves);
        r.set(old, new);
    }
}
