//! Moves local arrays that only ever hold constants to `Constant` globals.

use chiaro_ir::{Context, Function, Global, GlobalId, GlobalKind, Op, Space, Type, Value};
use chiaro_source::{Loc, Result};
use rustc_hash::FxHashMap;

use crate::localise::redirect_pointers;
use crate::pipeline::Job;
use crate::{rewrite, root_of};

/// The global that holds each constant, so that equal tables share one.
#[derive(Default)]
pub(crate) struct ConstantGlobals(Option<FxHashMap<Value, Value>>);

impl ConstantGlobals {
    pub fn holding(&mut self, cx: &mut Context, constant: Value, loc: Loc) -> Value {
        let known = self.0.get_or_insert_with(|| {
            let held = |(id, global): (u32, &Global)| match (&global.kind, global.ty.space()) {
                (&GlobalKind::Variable(Some(held)), Some(Space::Constant)) => Some((held, Value::global(GlobalId(id)))),
                _ => None,
            };
            (0..).zip(&cx.globals).filter_map(held).collect()
        });
        *known.entry(constant).or_insert_with(|| {
            let (name, ty) =
                (format!("table.{}", cx.globals.len()), cx.constants.ty(constant).pointer(Space::Constant));
            Value::global(cx.add_global(Global::new(name, ty, GlobalKind::Variable(Some(constant)), loc)))
        })
    }
}

/// What is stored in one array: the constant at each position among its innermost elements.
#[derive(Default)]
struct Table {
    elements: FxHashMap<u64, Value>,
    stores: Vec<Value>,
}

/// A table with more unwritten elements than this for each written one stays a variable.
const MAX_SPARSENESS: u64 = 16;

pub(crate) fn hoist_tables(cx: &mut Context, func: &mut Function, job: &mut Job<'_>) -> Result<()> {
    let is_candidate = |cx: &Context, ty: Type| !ty.is_numeric() && cx.types.innermost(ty).is_numeric();
    let vars = func.values().filter(|&it| func.inst(it).op == Op::Var && is_candidate(cx, func.inst(it).ty.pointee()));
    let mut tables: FxHashMap<Value, Table> = vars.map(|var| (var, Table::default())).collect();
    for value in func.values() {
        if tables.is_empty() {
            return Ok(());
        }
        let (op, args) = (func.inst(value).op, func.args(value));
        if matches!(op, Op::Access | Op::Load) {
            continue;
        }
        for &pointer in args.iter().filter(|&&arg| func.definition(arg).is_some_and(|inst| inst.ty.is_pointer())) {
            let var = root_of(func, pointer);
            let Some(table) = tables.get_mut(&var) else { continue };
            let is_element = func.inst(pointer).ty.pointee() == cx.types.innermost(func.inst(var).ty.pointee());
            let is_constant = op == Op::Store && is_element && args[1].is_constant();
            let place = is_constant.then(|| position(cx, func, pointer)).flatten();
            if place.is_some_and(|place| *table.elements.entry(place).or_insert(args[1]) == args[1]) {
                table.stores.push(value);
            } else {
                tables.remove(&var);
            }
        }
    }
    let mut tables: Vec<(Value, Table)> = tables.into_iter().collect();
    tables.sort_unstable_by_key(|(var, _)| *var);
    let (mut constants, mut moved) = (ConstantGlobals::default(), FxHashMap::default());
    for (var, table) in tables {
        let ty = func.inst(var).ty.pointee();
        if element_count(cx, ty).is_some_and(|count| count <= MAX_SPARSENESS * table.elements.len() as u64) {
            let constant = assemble(cx, ty, &table, &mut 0);
            moved.insert(var, constants.holding(cx, constant, func.loc_of(var)));
            table.stores.into_iter().for_each(|store| func.erase(store));
        }
    }
    if !moved.is_empty() {
        redirect_pointers(cx, func, |pointer| moved.get(&pointer).copied());
        rewrite(cx, func, job.inexact, |_, _| None);
    }
    Ok(())
}

/// Which innermost element a chain of constant indices leads to.
fn position(cx: &Context, func: &Function, pointer: Value) -> Option<u64> {
    let Some(&[base, index]) = func.args_of(Op::Access, pointer) else { return Some(0) };
    let length = u64::from(cx.types.part_count(func.inst(base).ty.pointee())?);
    let index = cx.constants.bits(index).filter(|&index| index < length)?;
    position(cx, func, base)?.checked_mul(length)?.checked_add(index)
}

fn element_count(cx: &Context, ty: Type) -> Option<u64> {
    if ty.is_numeric() {
        return Some(1);
    }
    element_count(cx, cx.types.part(ty, 0))?.checked_mul(cx.types.part_count(ty)?.into())
}

fn assemble(cx: &mut Context, ty: Type, table: &Table, next: &mut u64) -> Value {
    if ty.is_numeric() {
        *next += 1;
        let stored = table.elements.get(&(*next - 1)).filter(|&&element| !cx.constants.is_undef(element));
        return stored.copied().unwrap_or_else(|| cx.zero(ty));
    }
    let (element, length) = (cx.types.part(ty, 0), cx.types.part_count(ty).unwrap_or(0));
    let parts: Vec<Value> = (0..length).map(|_| assemble(cx, element, table, next)).collect();
    cx.constants.composite(ty, &parts)
}
