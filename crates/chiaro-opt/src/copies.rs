//! Reads in place an array or struct that is copied once and never changed.

use chiaro_ir::{Context, Flags, Function, Inst, Op, Space, Type, TypeKind, Types, Value};
use chiaro_source::Result;

use crate::debug::follow_accesses;
use crate::localise::redirect_pointers;
use crate::pipeline::Job;
use crate::tables::ConstantGlobals;
use crate::{Tree, root_of};

/// How a function uses one local aggregate.
#[derive(Clone, Copy)]
struct Usage {
    var: Value,
    first: Value,
    last: Value,
    writes: u32,
    last_write: Value,
}

pub(crate) fn forward_copies(cx: &mut Context, func: &mut Function, _: &mut Job<'_>) -> Result<()> {
    let (mut usages, mut writes) = scan(cx, func);
    usages.retain(|usage| usage.writes == 1 && !func.inst(usage.var).flags.contains(Flags::PRECISE));
    usages.retain(|usage| func.args(usage.last_write).first() == Some(&usage.var));
    if usages.is_empty() {
        follow_accesses(cx, func, |_| true);
        return Ok(());
    }
    usages.sort_unstable_by_key(|usage| usage.last_write);
    writes.sort_unstable();
    let tree = Tree::new(func);
    let mut constants = ConstantGlobals::default();
    let mut sources = vec![Value::ABSENT; func.insts.len()];
    let source_of = |sources: &[Value], var: Value| if var.is_inst() { sources[var.index()].present() } else { None };
    for Usage { var, first, last, last_write: write, .. } in usages {
        let (op, &[_, source]) = (func.inst(write).op, func.args(write)) else { continue };
        let has_array = || holds_array(&cx.types, func.inst(var).ty.pointee());
        if op == Op::Store && source.is_constant() && !cx.constants.is_undef(source) && has_array() {
            sources[var.index()] = constants.holding(cx, source, func.loc_of(var));
            func.erase(write);
            continue;
        }
        let Some(until) = extent(func, &tree, write, last).filter(|_| op == Op::Copy && first == write) else {
            continue;
        };
        let mut root = root_of(func, source);
        while let Some(earlier) = source_of(&sources, root) {
            root = root_of(func, earlier);
        }
        let is_stable = match cx.type_of(func, root).space() {
            // Loads from buffers stay where the source put them, unless that takes a local array.
            Some(Space::ReadOnlyStorage) => has_array(),
            Some(Space::Function) => {
                let next_write = writes.get(writes.partition_point(|&it| it < (root, write)));
                func.inst(root).op == Op::Var && next_write.is_none_or(|&next| next > (root, until))
            }
            space => space.is_some_and(Space::is_read_only),
        };
        if is_stable {
            sources[var.index()] = source_of(&sources, source).unwrap_or(source);
            func.erase(write);
        }
    }
    follow_accesses(cx, func, |var| source_of(&sources, var).is_none());
    redirect_pointers(cx, func, |pointer| source_of(&sources, pointer));
    Ok(())
}

/// The local aggregates, and each instruction that may write one, as (variable, instruction).
fn scan(cx: &Context, func: &Function) -> (Vec<Usage>, Vec<(Value, Value)>) {
    let (mut usages, mut writes) = (Vec::new(), Vec::new());
    let mut usage_of = vec![u32::MAX; func.insts.len()];
    let is_aggregate = |inst: &Inst| inst.op == Op::Var && cx.types.is_aggregate(inst.ty.pointee());
    for (value, inst) in func.values().zip(&func.insts).skip_while(|(_, inst)| !is_aggregate(inst)) {
        if is_aggregate(inst) {
            usage_of[value.index()] = usages.len() as u32;
            usages.push(Usage { var: value, first: Value::ABSENT, last: value, writes: 0, last_write: value });
        }
        for (position, arg) in func.args(value).iter().enumerate().filter(|(_, arg)| arg.is_inst()) {
            let Some(usage) = usages.get_mut(usage_of[arg.index()] as usize) else { continue };
            (usage.first, usage.last) = (usage.first.min(value), value);
            match (inst.op, position) {
                (Op::Access, _) => usage_of[value.index()] = usage_of[arg.index()],
                (Op::Load, _) | (Op::Copy, 1) => {}
                _ => {
                    (usage.writes, usage.last_write) = (usage.writes + 1, value);
                    writes.push((usage.var, value));
                }
            }
        }
    }
    (usages, writes)
}

/// The last instruction that can run between `write` and a use at or before `last`, if `write` dominates `last`.
fn extent(func: &Function, tree: &Tree, write: Value, last: Value) -> Option<Value> {
    let home = tree.parent(write);
    let (mut inner, mut until) = (last, last);
    while tree.parent(inner) != home {
        inner = tree.parent(inner)?;
        if func.inst(inner).op == Op::Loop {
            until = func.end_of(inner);
        }
    }
    let crosses_arms = home.is_some_and(|head| func.arms(head).any(|arm| write < arm && arm < last));
    (!crosses_arms).then_some(until)
}

fn holds_array(types: &Types, ty: Type) -> bool {
    match types.as_struct(ty) {
        Some(definition) => definition.members.iter().any(|member| holds_array(types, member.ty)),
        None => matches!(types.kind(ty), TypeKind::Array(..)),
    }
}
