//! Turns `Private` globals into local variables of each entry function that uses them.

use chiaro_ir::debug::{Site, Variable};
use chiaro_ir::{Context, Flags, Function, GlobalId, GlobalKind, Module, Op, Space, Type, Value};
use chiaro_source::{Loc, Result};

use crate::inline::entry_functions;
use crate::pipeline::Job;
use crate::root_of;
use crate::splice::Splicer;

pub(crate) fn localise(module: &mut Module, _: &mut Job<'_>) -> Result<()> {
    let is_private =
        |global: &chiaro_ir::Global| global.ty.space() == Some(Space::Private) && global.decorations.is_empty();
    let mut movable: Vec<bool> = module.cx.globals.iter().map(|it| is_private(it) && it.link_name.is_none()).collect();
    if !movable.contains(&true) {
        return Ok(());
    }
    let mut is_entry = vec![false; module.functions.len()];
    entry_functions(module).for_each(|id| is_entry[id.0 as usize] = true);
    let has_calls = |func: &Function| func.insts.iter().any(|inst| inst.op == Op::Call);
    let entries_call = module.functions.iter().zip(&is_entry).any(|(func, &is_entry)| is_entry && has_calls(func));
    for (func, &is_entry) in module.functions.iter().zip(&is_entry) {
        for (value, inst) in func.values().zip(&func.insts) {
            // These care which space a pointer is in.
            let pins = matches!(inst.op, Op::Call | Op::Foreign | Op::Select | Op::Exit | Op::Loop | Op::Continue);
            if if is_entry { pins } else { entries_call } {
                let globals = func.args(value).iter().filter_map(|&arg| root_of(func, arg).as_global());
                globals.for_each(|id| movable[id.0 as usize] = false);
            }
        }
    }
    for (func, _) in module.functions.iter_mut().zip(is_entry).filter(|(_, is_entry)| *is_entry) {
        move_into(&mut module.cx, func, &movable);
    }
    Ok(())
}

fn move_into(cx: &mut Context, func: &mut Function, movable: &[bool]) {
    let mut locals = vec![Value::ABSENT; movable.len()];
    let mut splicer = Splicer::new(func, func.insts.len() + 8, &|_| None);
    let operands = func.values().flat_map(|value| func.args(value));
    for GlobalId(id) in operands.filter_map(|arg| arg.as_global()) {
        let (global, local) = (&cx.globals[id as usize], &mut locals[id as usize]);
        if movable[id as usize] && *local == Value::ABSENT {
            let ty = global.ty.pointee().pointer(Space::Function);
            *local = splicer.new.push(Op::Var, Flags::empty(), ty, &[], 0, global.loc);
            if let GlobalKind::Variable(Some(initial)) = global.kind {
                splicer.new.push(Op::Store, Flags::empty(), Type::VOID, &[*local, initial], 0, global.loc);
            }
            describe_static(cx, GlobalId(id), func.loc, *local, &mut splicer.new);
        }
    }
    if !splicer.new.insts.is_empty() {
        *func = splicer.finish(func);
        redirect_pointers(cx, func, |pointer| locals[pointer.as_global()?.0 as usize].present());
    }
}

/// Shows a static to a debugger as a variable of the function at `function`.
fn describe_static(cx: &mut Context, id: GlobalId, function: Loc, local: Value, new: &mut Function) {
    let Some(debug) = &mut cx.debug else { return };
    let (Some(Site { scope, .. }), global) = (debug.site(function), &cx.globals[id.0 as usize]) else { return };
    let variable =
        Variable { name: global.name.clone(), ty: global.ty.pointee(), loc: global.loc, parameter: 0, scope };
    let site = debug.add_site(Site { loc: global.loc, scope, inlined_at: None });
    cx.add_variable(variable, site, local).into_iter().for_each(|note| new.note(note));
}

/// Replaces pointers in place, and moves the access chains on them to their new space.
pub(crate) fn redirect_pointers(cx: &Context, func: &mut Function, replacement: impl Fn(Value) -> Option<Value>) {
    func.notes.iter_mut().for_each(|note| note.value = replacement(note.value).unwrap_or(note.value));
    for value in func.values() {
        for arg in func.args_mut(value) {
            *arg = replacement(*arg).unwrap_or(*arg);
        }
        if let Some(space) = func.args_of(Op::Access, value).and_then(|args| cx.type_of(func, args[0]).space()) {
            let ty = &mut func.insts[value.index()].ty;
            *ty = ty.pointee().pointer(space);
        }
    }
}
