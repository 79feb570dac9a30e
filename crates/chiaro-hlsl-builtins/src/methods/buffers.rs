//! The methods of raw and structured buffers.

use chiaro_hlsl_decl::{Base, Modifiers, TemplateArg, Ty, Version};
use chiaro_ir::immediate::Combine;
use chiaro_ir::{Op, Type, Value};
use chiaro_source::Result;

use crate::emit::Emit;
use crate::functions::memory::{atomic, compare_exchange, maximum, minimum};
use crate::resolve::Request;
use crate::signature::Lowering::With;
use crate::signature::*;

const fn load(result: Param) -> Overload {
    plain(result, &[UINT, STATUS], With(raw_load)).optional(1)
}

const fn store<const LANES: u32>() -> Overload {
    plain(VOID, const { &[UINT, fixed(Base::Uint, LANES)] }, With(raw_store))
}

/// The parameters of the atomics that move one type.
struct Atomics {
    update: &'static [Param],
    compare_exchange: &'static [Param],
}

const NARROW: Atomics =
    Atomics { update: &[UINT, UINT, UINT.out()], compare_exchange: &[UINT, UINT, UINT, UINT.out()] };
const WIDE: Atomics =
    Atomics { update: &[UINT, UINT64, UINT64.out()], compare_exchange: &[UINT, UINT64, UINT64, UINT64.out()] };
const FLOATS: Atomics =
    Atomics { update: &[UINT, FLOAT, FLOAT.out()], compare_exchange: &[UINT, FLOAT, FLOAT, FLOAT.out()] };

impl Atomics {
    const fn update(self, lowering: fn(&mut Emit) -> Value) -> Overload {
        plain(VOID, self.update, With(lowering)).optional(1)
    }

    const fn exchange(self) -> Overload {
        self.update(|e| raw_atomic(e, Combine::Exchange)).optional(0)
    }

    const fn compare_exchange(self) -> Overload {
        plain(VOID, self.compare_exchange, With(raw_compare_exchange))
    }

    const fn compare_store(self) -> Overload {
        plain(VOID, self.compare_exchange.split_at(3).0, With(raw_compare_exchange))
    }
}

/// A minimum or a maximum, which is signed if its operand is.
const fn extreme(lowering: fn(&mut Emit) -> Value) -> Overload {
    generic(Class::BitPattern, VOID, const { &[UINT, SCALAR, UINT.out()] }, With(lowering)).optional(1)
}

intrinsics! {
    pub fn raw_reading {
        GetDimensions: plain(VOID, &[UINT.out()], With(dimensions));
        Load: load(TEMPLATE);
        Load2: load(fixed(Base::Uint, 2));
        Load3: load(fixed(Base::Uint, 3));
        Load4: load(UINT4);
    }
}

intrinsics! {
    pub fn raw_writing {
        Store: plain(VOID, &[UINT, TEMPLATE], With(raw_store)).typed(stored_type);
        Store2: store::<2>();
        Store3: store::<3>();
        Store4: store::<4>();
        InterlockedAdd: NARROW.update(|e| raw_atomic(e, Combine::Add));
        InterlockedAdd64: WIDE.update(|e| raw_atomic(e, Combine::Add));
        InterlockedAnd: NARROW.update(|e| raw_atomic(e, Combine::And));
        InterlockedAnd64: WIDE.update(|e| raw_atomic(e, Combine::And));
        InterlockedCompareExchange: NARROW.compare_exchange();
        InterlockedCompareExchange64: WIDE.compare_exchange();
        InterlockedCompareExchangeFloatBitwise: FLOATS.compare_exchange();
        InterlockedCompareStore: NARROW.compare_store();
        InterlockedCompareStore64: WIDE.compare_store();
        InterlockedCompareStoreFloatBitwise: FLOATS.compare_store();
        InterlockedExchange: NARROW.exchange();
        InterlockedExchange64: WIDE.exchange();
        InterlockedExchangeFloat: FLOATS.exchange();
        InterlockedMax: extreme(|e| raw_atomic(e, maximum(e, 1))).typed(narrow_operand);
        InterlockedMax64: WIDE.update(|e| raw_atomic(e, maximum(e, 1))).typed(wide_operand);
        InterlockedMin: extreme(|e| raw_atomic(e, minimum(e, 1))).typed(narrow_operand);
        InterlockedMin64: WIDE.update(|e| raw_atomic(e, minimum(e, 1))).typed(wide_operand);
        InterlockedOr: NARROW.update(|e| raw_atomic(e, Combine::Or));
        InterlockedOr64: WIDE.update(|e| raw_atomic(e, Combine::Or));
        InterlockedXor: NARROW.update(|e| raw_atomic(e, Combine::Xor));
        InterlockedXor64: WIDE.update(|e| raw_atomic(e, Combine::Xor));
    }
}

intrinsics! {
    pub fn structured {
        GetDimensions: plain(VOID, &[UINT.out(), UINT.out()], With(dimensions));
    }
}

intrinsics! {
    pub fn loading {
        Load: plain(ELEMENT, &[Param::of(Pattern::Location), STATUS], With(structured_load)).optional(1);
    }
}

intrinsics! {
    pub fn counting {
        DecrementCounter: plain(UINT, &[], With(|e| count(e, true)));
        IncrementCounter: plain(UINT, &[], With(|e| count(e, false)));
    }
}

intrinsics! {
    pub fn appending {
        Append: plain(VOID, &[ELEMENT], With(append));
    }
}

intrinsics! {
    pub fn consuming {
        Consume: plain(ELEMENT, &[], With(consume));
    }
}

/// Before HLSL 2018, `Store` writes one `uint`.
fn stored_type(request: &mut Request, types: &mut Types) -> Result<()> {
    if request.unit.options.version < Version::V2018 {
        if request.unit.types.leaves(types[2]) != 1 {
            return Err(request.wrong_argument(1, "a scalar before HLSL 2018"));
        }
        types[2] = Ty::UINT;
    }
    Ok(())
}

fn narrow_operand(request: &mut Request, types: &mut Types) -> Result<()> {
    if request.args[1].ty.base() != Some(Base::LiteralInt) && types[2] != Ty::UINT {
        types[2] = if types[2].base().is_some_and(Base::is_unsigned) { Ty::UINT } else { Ty::INT };
    }
    Ok(())
}

fn wide_operand(request: &mut Request, types: &mut Types) -> Result<()> {
    if !request.arithmetic(1).base().is_some_and(Base::is_unsigned) {
        types[2..].fill(Ty::scalar(Base::Int64));
    }
    Ok(())
}

fn dimensions(e: &mut Emit) -> Value {
    for (&target, op) in e.args.iter().zip([Op::BufferLength, Op::BufferStride]) {
        let number = e.b.op(op, Type::U32, &[e.object]);
        e.b.store(target, number);
    }
    Value::ABSENT
}

/// A pointer to a `ty` at the offset that the first argument gives.
fn address(e: &mut Emit, ty: Type, row_major: bool) -> Value {
    let handle = e.b.cx.types.as_handle(e.b.type_of(e.object)).expect("a buffer is a handle");
    let has_order = e.b.cx.types.innermost(ty).is_matrix();
    e.b.op_imm(
        Op::RawAddress,
        ty.pointer(handle.contents_space()),
        &[e.object, e.args[0]],
        (row_major && has_order).into(),
    )
}

/// Whether a matrix that is not in a struct has contiguous rows. As with DXC, Direct3D always loads it so.
fn by_rows(e: &Emit, loading: bool) -> bool {
    let options = e.unit.options;
    match e.call.template_arg {
        _ if e.targets_spirv() => options.legacy_buffer_matrix_order,
        _ if loading && e.ty.is_matrix() => true,
        Some(TemplateArg::Type(_, modifiers)) if modifiers.intersects(Modifiers::MAJOR) => {
            modifiers.contains(Modifiers::ROW_MAJOR)
        }
        _ => options.row_major,
    }
}

/// Reads through a pointer. The status of an aggregate is that of its first value.
fn read_with_status(e: &mut Emit, pointer: Value) -> Value {
    if e.role(Role::Status) == Value::ABSENT {
        return e.read(pointer);
    }
    let mut first = pointer;
    loop {
        let ty = e.b.type_of(first).pointee();
        if ty.is_numeric() {
            let value = e.with_status(Op::LoadWithStatus, ty, &[first], 0);
            return if first == pointer { value } else { pointer };
        }
        if e.b.cx.types.part_count(ty).unwrap_or(0) == 0 {
            return pointer;
        }
        first = e.b.access_at(first, 0);
    }
}

fn raw_load(e: &mut Emit) -> Value {
    let pointer = address(e, e.ty, by_rows(e, true));
    read_with_status(e, pointer)
}

fn raw_store(e: &mut Emit) -> Value {
    let pointer = address(e, e.arg_type(1).pointee(), by_rows(e, false));
    e.write(pointer, e.args[1])
}

fn raw_atomic(e: &mut Emit, how: Combine) -> Value {
    let pointer = address(e, e.arg_type(1), false);
    atomic(e, pointer, how)
}

fn raw_compare_exchange(e: &mut Emit) -> Value {
    let pointer = address(e, e.arg_type(1), false);
    compare_exchange(e, pointer)
}

fn element(e: &mut Emit, index: Value) -> Value {
    let elements = e.b.contents(e.object);
    e.b.access(elements, index)
}

fn read_element(e: &mut Emit, index: Value) -> Value {
    let pointer = element(e, index);
    read_with_status(e, pointer)
}

/// As with DXC, this reads a matrix by rows for Direct3D, although a subscript follows the default order.
fn structured_load(e: &mut Emit) -> Value {
    let value = read_element(e, e.args[0]);
    if !e.ty.is_matrix() || e.targets_spirv() || e.unit.options.row_major {
        return value;
    }
    let (rows, columns, by_columns) = (e.ty.rows() as usize, e.ty.lanes() as usize, e.b.scalars(value));
    let in_memory: Vec<Value> = (0..rows * columns).map(|at| by_columns[at % rows * columns + at / rows]).collect();
    e.b.assemble(e.ty, &in_memory)
}

fn count(e: &mut Emit, down: bool) -> Value {
    e.b.op_imm(Op::Counter, Type::U32, &[e.object], down.into())
}

fn append(e: &mut Emit) -> Value {
    let index = count(e, false);
    let pointer = element(e, index);
    e.write(pointer, e.args[0])
}

fn consume(e: &mut Emit) -> Value {
    let index = count(e, true);
    read_element(e, index)
}
