//! Atomics and barriers.

use chiaro_hlsl_decl::{Base, Ty};
use chiaro_ir::immediate::{Barrier, Combine};
use chiaro_ir::{HandleClass, Op, Shape, Space, Stage, Type, Value};
use chiaro_source::Result;

use crate::Passing;
use crate::emit::Emit;
use crate::resolve::Request;
use crate::signature::Lowering::{Checked, With};
use crate::signature::*;

const PLACE: Param = OWN.passed(Passing::Place);

/// Takes a destination, a value and perhaps a place for the old value.
const fn update(lowering: fn(&mut Emit) -> Result<Value>) -> Overload {
    plain(VOID, const { &[PLACE, OWN, OWN.out()] }, Checked(lowering)).optional(1).typed(integer_destination)
}

const COMPARE_STORE: Overload =
    plain(VOID, &[PLACE, OWN, OWN], Checked(|e| destination(e).map(|pointer| compare_exchange(e, pointer))));
const COMPARE_EXCHANGE: Overload = Overload { params: &[PLACE, OWN, OWN, OWN.out()], ..COMPARE_STORE };

const ALL_MEMORY: u32 = 0xF;
const GROUP: u32 = Barrier::WORKGROUP.union(Barrier::GROUP_SCOPE).bits();
const DEVICE: u32 = Barrier::STORAGE.union(Barrier::DEVICE_SCOPE).bits();
const ALL: u32 = DEVICE | Barrier::WORKGROUP.bits();
const SYNC: u32 = Barrier::SYNC.bits();

const fn fence<const FLAGS: u32>() -> Overload {
    plain(VOID, &[], With(|e| e.b.op_imm(Op::Barrier, Type::VOID, &[Value::ABSENT], FLAGS)))
}

intrinsics! {
    pub fn find {
        AllMemoryBarrier: fence::<ALL>();
        AllMemoryBarrierWithGroupSync: fence::<{ ALL | SYNC }>();
        Barrier: plain(VOID, &[UINT, UINT], Checked(barrier)), plain(VOID, &[OWN, UINT], Checked(barrier)).typed(fenced_object);
        DeviceMemoryBarrier: fence::<DEVICE>();
        DeviceMemoryBarrierWithGroupSync: fence::<{ DEVICE | SYNC }>();
        GroupMemoryBarrier: fence::<GROUP>();
        GroupMemoryBarrierWithGroupSync: fence::<{ GROUP | SYNC }>();
        InterlockedAdd: update(|e| on_place(e, Combine::Add));
        InterlockedAnd: update(|e| on_place(e, Combine::And));
        InterlockedCompareExchange: COMPARE_EXCHANGE.typed(integer_destination);
        InterlockedCompareExchangeFloatBitwise: COMPARE_EXCHANGE.typed(float_destination);
        InterlockedCompareStore: COMPARE_STORE.typed(integer_destination);
        InterlockedCompareStoreFloatBitwise: COMPARE_STORE.typed(float_destination);
        InterlockedExchange: update(|e| on_place(e, Combine::Exchange)).optional(0),
            update(|e| on_place(e, Combine::Exchange)).optional(0).typed(float_destination);
        InterlockedMax: update(|e| on_place(e, maximum(e, 1)));
        InterlockedMin: update(|e| on_place(e, minimum(e, 1)));
        InterlockedOr: update(|e| on_place(e, Combine::Or));
        InterlockedXor: update(|e| on_place(e, Combine::Xor));
    }
}

pub fn minimum(e: &Emit, argument: usize) -> Combine {
    e.by_kind(argument, [Combine::FMin, Combine::SMin, Combine::UMin])
}

pub fn maximum(e: &Emit, argument: usize) -> Combine {
    e.by_kind(argument, [Combine::FMax, Combine::SMax, Combine::UMax])
}

fn integer_destination(request: &mut Request, types: &mut Types) -> Result<()> {
    typed_by_destination(
        request,
        types,
        &[Base::Int, Base::Uint, Base::Int64, Base::Uint64],
        "an integer of 32 or 64 bits",
    )
}

fn float_destination(request: &mut Request, types: &mut Types) -> Result<()> {
    typed_by_destination(request, types, &[Base::Float], "'float'")
}

/// Gives the operands of an atomic the type of its destination.
fn typed_by_destination(request: &Request, types: &mut Types, allowed: &[Base], expected: &str) -> Result<()> {
    let destination = request.arithmetic(0);
    match destination.base() {
        Some(base) if destination.size() == 1 && allowed.contains(&base) => types[2..].fill(Ty::scalar(base)),
        _ => return Err(request.wrong_argument(0, expected)),
    }
    Ok(())
}

/// The pointer to the scalar that an atomic changes.
fn destination(e: &mut Emit) -> Result<Value> {
    let (mut pointer, mut root) = (e.args[0], e.args[0]);
    while let Some(&[parent, _]) = e.b.func.args_of(Op::Access, root) {
        root = parent;
    }
    if e.b.func.args_of(Op::Var, root).is_some() || e.arg_type(0).space() == Some(Space::Private) {
        return Err(
            e.error("the destination of an atomic must be groupshared, in a writable resource or in a node record")
        );
    }
    while !e.b.type_of(pointer).pointee().is_scalar() {
        pointer = e.b.access_at(pointer, 0);
    }
    Ok(pointer)
}

fn on_place(e: &mut Emit, how: Combine) -> Result<Value> {
    let pointer = destination(e)?;
    Ok(atomic(e, pointer, how))
}

/// Combines the second argument with memory. The old value goes to the third, if there is one.
pub fn atomic(e: &mut Emit, pointer: Value, how: Combine) -> Value {
    let old = e.b.op_imm(Op::Atomic, e.arg_type(1), &[pointer, e.args[1]], how as u32);
    e.set(e.optional(2), old)
}

/// Stores the third argument if memory holds the second. The old value goes to the fourth, if there is one.
pub fn compare_exchange(e: &mut Emit, pointer: Value) -> Value {
    let old = e.b.op(Op::AtomicCompareExchange, e.arg_type(1), &[pointer, e.args[1], e.args[2]]);
    e.set(e.optional(3), old)
}

fn fenced_object(request: &mut Request, types: &mut Types) -> Result<()> {
    match request.unit.types.as_object(types[1]).and_then(|object| object.kind.handle()) {
        Some((_, Shape::NodeRecords, _)) => Ok(()),
        Some((HandleClass::ReadWrite, shape, _)) if !matches!(shape, Shape::NodeOutput | Shape::NodeOutputArray) => {
            Ok(())
        }
        _ => Err(request.wrong_argument(0, "a writable resource or node records")),
    }
}

/// HLSL's memory flags are the IR's low four bits, and its semantic flags the three above them.
fn barrier(e: &mut Emit) -> Result<Value> {
    if e.unit.options.shader_model < 8 {
        return Err(e.error("'Barrier' needs Shader Model 6.8"));
    }
    let (handle, memory) = match e.arg_type(0) {
        Type::U32 => (Value::ABSENT, e.constant(0, "a barrier's set of memory types")?),
        _ => (e.args[0], 0),
    };
    let semantics = e.constant(1, "a barrier's set of semantic flags")?;
    if memory > ALL_MEMORY {
        return Err(e.error("a barrier's memory types must be ALL_MEMORY, or a combination of UAV_MEMORY, GROUP_SHARED_MEMORY, NODE_INPUT_MEMORY and NODE_OUTPUT_MEMORY"));
    }
    if semantics > 0x7 {
        return Err(
            e.error("a barrier's semantic flags must be a combination of GROUP_SYNC, GROUP_SCOPE and DEVICE_SCOPE")
        );
    }
    let flags = Barrier::from_bits_retain(memory | semantics << 4);
    if let Some(stage) = e.stage() {
        // ALL_MEMORY means whatever the stage has.
        let named = if memory == ALL_MEMORY { flags.difference(Barrier::from_bits_retain(ALL_MEMORY)) } else { flags };
        let has_groups = matches!(stage, Stage::Compute | Stage::Mesh | Stage::Amplification);
        if named.intersects(Barrier::NODE_INPUT | Barrier::NODE_OUTPUT) {
            return Err(e.error("only a node shader's barriers can order node memory"));
        }
        if !has_groups && named.intersects(Barrier::WORKGROUP | Barrier::SYNC | Barrier::GROUP_SCOPE) {
            return Err(e.error("this barrier needs a group of threads, which the stage does not have"));
        }
    }
    Ok(e.b.op_imm(Op::Barrier, Type::VOID, &[handle], flags.bits()))
}
