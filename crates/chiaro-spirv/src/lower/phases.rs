//! Entry functions with something around them: a hull shader's patch phase, or a pixel shader's critical section.

use chiaro_ir::debug::Note;
use chiaro_ir::immediate::Barrier;
use chiaro_ir::module::Foreign;
use chiaro_ir::{Builder, Builtin, Context, Flags, Function, Module, Op, Stage, Type, Value};
use chiaro_opt::{Values, remove_dead_code, rewrite};
use chiaro_spirv_words::op;

use super::Findings;

pub(super) fn join(module: &mut Module, orders_pixels: bool, findings: &mut Findings) {
    for entry in &module.entries {
        let main = &module.functions[entry.function.0 as usize];
        let patch = entry.tessellation.as_ref().and_then(|it| it.patch_function);
        let mut joined = match patch {
            Some(patch) => hull(&mut module.cx, main, &module.functions[patch.0 as usize]),
            None if orders_pixels && entry.stage == Stage::Pixel => {
                findings.interlocked.insert(entry.function);
                critical_section(&mut module.cx, main)
            }
            None => continue,
        };
        rewrite(&mut module.cx, &mut joined, false, |_, _| None);
        remove_dead_code(&mut joined);
        module.functions[entry.function.0 as usize] = joined;
    }
}

/// Every invocation runs the control-point phase; then the first runs the patch phase.
fn hull(cx: &mut Context, main: &Function, patch: &Function) -> Function {
    let mut b = Builder::new(cx, main.without_body());
    append(&mut b, main);
    b.op_imm(Op::Barrier, Type::VOID, &[Value::ABSENT], Barrier::SYNC.bits());
    let sides = [b.op_imm(Op::SystemValue, Type::U32, &[], Builtin::OutputControlPoint as u32), b.u32(0)];
    let is_first = b.apply(Op::IEq, &sides);
    b.begin_if(is_first, Flags::empty());
    append(&mut b, patch);
    b.end(&[]);
    b.finish()
}

fn critical_section(cx: &mut Context, main: &Function) -> Function {
    let mut b = Builder::new(cx, main.without_body());
    foreign(&mut b, op::BeginInvocationInterlockEXT);
    append(&mut b, main);
    foreign(&mut b, op::EndInvocationInterlockEXT);
    b.finish()
}

fn foreign(b: &mut Builder<'_>, opcode: u32) {
    b.cx.foreign.push(Foreign { opcode, ..Foreign::default() });
    b.op_imm(Op::Foreign, Type::VOID, &[], b.cx.foreign.len() as u32 - 1);
}

/// Copies a function with no parameters or result into a scope, which its returns leave.
fn append(b: &mut Builder<'_>, func: &Function) {
    let label = b.begin_scope();
    let (scope, first) = (b.head(label).index() as u32, b.func.insts.len() as u32);
    let moved = |value: Value| if value.is_inst() { Value::inst(value.index() as u32 + first) } else { value };
    // The scope's own exit takes the place of the last terminator.
    let Some((last, insts)) = func.insts.split_last() else { return drop(b.end(&[])) };
    func.notes
        .iter()
        .for_each(|&note| b.func.note_before(note.before + first, Note { value: moved(note.value), ..note }));
    for (value, inst) in func.values().zip(insts) {
        let (operation, imm) = match inst.op {
            Op::Return => (Op::Exit, scope),
            Op::If | Op::Switch | Op::Loop | Op::Scope | Op::Arm | Op::End | Op::Exit | Op::Continue => {
                (inst.op, inst.imm + first)
            }
            _ => (inst.op, inst.imm),
        };
        let args: Values = func.args(value).iter().map(|&arg| moved(arg)).collect();
        b.func.push(operation, inst.flags, inst.ty, &args, imm, func.loc_of(value));
    }
    if last.op == Op::Kill {
        let always = b.bool(true);
        b.op(Op::Discard, Type::VOID, &[always]);
    }
    b.end(&[]);
}
