//! The functions of the `vk` namespace.

use chiaro_ir::module::Foreign;
use chiaro_ir::{Op, Space, Type, Value};
use chiaro_source::Result;

use crate::emit::Emit;
use crate::signature::Lowering::Checked;
use crate::signature::*;

const DEVICE_SCOPE: u32 = 1;
const SUBGROUP_SCOPE: u32 = 3;
const OP_EXECUTION_MODE: u32 = 16;
const OP_EXECUTION_MODE_ID: u32 = 331;

intrinsics! {
    pub fn find {
        ext_execution_mode: plain(VOID, &[UINT], Checked(|e| execution_mode(e, OP_EXECUTION_MODE, u64::MAX))).variadic();
        ext_execution_mode_id: plain(VOID, &[UINT], Checked(|e| execution_mode(e, OP_EXECUTION_MODE_ID, 1))).variadic();
        RawBufferLoad: plain(TEMPLATE, &[UINT64, UINT], Checked(load)).optional(1);
        RawBufferStore: plain(VOID, &[UINT64, TEMPLATE, UINT], Checked(store)).optional(1);
        ReadClock: plain(UINT64, &[UINT], Checked(read_clock));
    }
}

fn read_clock(e: &mut Emit) -> Result<Value> {
    match e.constant(0, "a clock's scope")? {
        scope @ (DEVICE_SCOPE | SUBGROUP_SCOPE) => {
            Ok(e.b.op_imm(Op::ReadClock, e.ty, &[], (scope == DEVICE_SCOPE).into()))
        }
        _ => Err(e.error("a clock's scope must be vk::DeviceScope or vk::SubgroupScope")),
    }
}

/// The instruction has no entry point among its operands: the writer gives it to each entry that reaches it.
fn execution_mode(e: &mut Emit, opcode: u32, literal_operands: u64) -> Result<Value> {
    for index in 0..e.args.len() {
        e.constant(index, "each operand of an execution mode")?;
    }
    e.b.cx.foreign.push(Foreign { opcode, literal_operands, ..Foreign::default() });
    Ok(e.direct(Op::Foreign, e.b.cx.foreign.len() as u32 - 1))
}

fn alignment(e: &Emit, index: usize) -> Result<u32> {
    let alignment = if index < e.args.len() { e.constant(index, "an alignment")? } else { 4 };
    if alignment.is_power_of_two() { Ok(alignment) } else { Err(e.error("an alignment must be a power of two")) }
}

fn dereference(e: &mut Emit, ty: Type) -> Value {
    e.b.op(Op::Dereference, ty.pointer(Space::Physical), &[e.args[0]])
}

fn load(e: &mut Emit) -> Result<Value> {
    let (alignment, pointer) = (alignment(e, 1)?, dereference(e, e.ty));
    Ok(if e.ty.is_numeric() { e.b.op_imm(Op::Load, e.ty, &[pointer], alignment) } else { pointer })
}

fn store(e: &mut Emit) -> Result<Value> {
    let (alignment, pointer) = (alignment(e, 2)?, dereference(e, e.arg_type(1).pointee()));
    if e.arg_type(1).is_numeric() {
        return Ok(e.b.op_imm(Op::Store, Type::VOID, &[pointer, e.args[1]], alignment));
    }
    Ok(e.write(pointer, e.args[1]))
}
