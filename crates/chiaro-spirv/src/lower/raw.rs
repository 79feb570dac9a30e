//! Raw buffers as arrays of 32-bit words.

use chiaro_ir::immediate::Combine;
use chiaro_ir::layout::Layouts;
use chiaro_ir::{Builder, Inst, Length, Op, Scalar, Type, TypeKind, Value};
use smallvec::SmallVec;

use crate::write::{scalar_of, widened};

/// A place in a raw buffer: `offset + constant` bytes from its start.
#[derive(Clone, Copy)]
struct Address {
    buffer: Value,
    offset: Value,
    constant: u32,
    /// The bytes between the rows of a matrix here, and between the lanes of a row or a vector.
    strides: [u32; 2],
}

impl Address {
    fn plus(self, bytes: u32) -> Address {
        Address { constant: self.constant.wrapping_add(bytes), ..self }
    }
}

/// A load, a store or an atomic operation on an access chain from a `raw_address`.
pub(super) fn lower(b: &mut Builder<'_>, layouts: &mut Layouts, inst: Inst, args: &[Value]) -> Value {
    let (address, ty) = (address_of(b, layouts, args[0]), b.type_of(args[0]).pointee());
    if !ty.is_numeric() {
        return b.op_imm(inst.op, inst.ty, args, inst.imm);
    }
    let (scalar, [row_stride, lane_stride]) = (scalar_of(ty), address.strides);
    let places = (0..ty.rows())
        .flat_map(|row| (0..ty.lanes()).map(move |lane| address.plus(row * row_stride + lane * lane_stride)));
    match inst.op {
        Op::Load => {
            let each = if scalar.bits() == 32 { Scalar::U32 } else { scalar };
            let scalars: SmallVec<[Value; 4]> = places.map(|place| load(b, place, each)).collect();
            let whole = b.assemble(ty.with_element(each), &scalars);
            bitcast(b, whole, scalar)
        }
        Op::Store => {
            let value = if scalar.bits() == 32 { bitcast(b, args[1], Scalar::U32) } else { args[1] };
            b.scalars(value).into_iter().zip(places).for_each(|(scalar, place)| store(b, place, scalar));
            Value::ABSENT
        }
        _ => {
            let word = scalar.unsigned();
            let mut operands: SmallVec<[Value; 3]> = args[1..].iter().map(|&arg| bitcast(b, arg, word)).collect();
            operands.insert(0, word_at(b, address, word));
            let old = b.op_imm(inst.op, Type::scalar(word), &operands, inst.imm);
            bitcast(b, old, scalar)
        }
    }
}

fn bitcast(b: &mut Builder<'_>, value: Value, to: Scalar) -> Value {
    let from = b.type_of(value);
    if from.element() == Some(to) { value } else { b.op(Op::Bitcast, from.with_element(to), &[value]) }
}

fn address_of(b: &mut Builder<'_>, layouts: &mut Layouts, mut pointer: Value) -> Address {
    let mut indices: SmallVec<[Value; 4]> = SmallVec::new();
    while let Some(&[outer, index]) = b.func.args_of(Op::Access, pointer) {
        indices.push(index);
        pointer = outer;
    }
    let root = *b.func.inst(pointer);
    let (buffer, offset) = (b.func.args(pointer)[0], b.func.args(pointer)[1]);
    let mut address = Address { buffer, offset: b.convert(offset, Scalar::U32), constant: 0, strides: [0; 2] };
    let (mut ty, mut row_major, mut in_numbers) = (root.ty.pointee(), root.imm == 1, false);
    loop {
        if let (Some(scalar), false) = (ty.element(), in_numbers) {
            let (size, by_rows) = (scalar.bytes(), row_major || !ty.is_matrix());
            address.strides = if by_rows { [size * ty.lanes(), size] } else { [size, size * ty.rows()] };
            in_numbers = true;
        }
        let Some(index) = indices.pop() else { return address };
        let known = b.cx.constants.bits(index).map(|bits| bits as u32);
        let member = known.unwrap_or(0);
        let stride = match b.cx.types.as_struct(ty) {
            Some(definition) => {
                row_major = definition.members[member as usize].row_major;
                address = address.plus(layouts.offsets(&b.cx.types, ty)[member as usize]);
                0
            }
            None if ty.is_numeric() => address.strides[usize::from(!ty.is_matrix())],
            None => layouts.of(&b.cx.types, ty, row_major).stride,
        };
        if known.is_some() {
            address = address.plus(member.wrapping_mul(stride));
        } else {
            let factors = [b.convert(index, Scalar::U32), b.u32(stride)];
            let distance = b.apply(Op::IMul, &factors);
            address.offset = b.apply(Op::IAdd, &[address.offset, distance]);
        }
        ty = b.cx.types.part(ty, member);
    }
}

fn with_constant(b: &mut Builder<'_>, operation: Op, value: Value, constant: u32) -> Value {
    let constant = b.u32(constant);
    b.apply(operation, &[value, constant])
}

/// A pointer to the word that holds an address.
fn word_at(b: &mut Builder<'_>, address: Address, word: Scalar) -> Value {
    let (size, space) = (word.bytes(), b.cx.types.as_handle(b.type_of(address.buffer)).map(|it| it.contents_space()));
    let offset = with_constant(b, Op::IAdd, address.offset, address.constant % size);
    let first = with_constant(b, Op::UShr, offset, size.ilog2());
    let index = with_constant(b, Op::IAdd, first, address.constant / size);
    let words = b.cx.types.intern(TypeKind::Array(Type::scalar(word), Length::Runtime));
    let contents = b.op(Op::Contents, space.map_or(words, |space| words.pointer(space)), &[address.buffer]);
    b.access(contents, index)
}

/// How far up its word a narrow scalar lies, in bits.
fn shift_in_word(b: &mut Builder<'_>, address: Address) -> Value {
    let offset = with_constant(b, Op::IAdd, address.offset, address.constant % 4);
    let byte = with_constant(b, Op::And, offset, 3);
    with_constant(b, Op::Shl, byte, 3)
}

/// The scalar that a buffer holds for another.
fn stored_scalar(scalar: Scalar) -> Scalar {
    if scalar == Scalar::Bool { Scalar::U32 } else { widened(scalar) }
}

fn load(b: &mut Builder<'_>, address: Address, scalar: Scalar) -> Value {
    let (stored, pointer) = (stored_scalar(scalar), word_at(b, address, Scalar::U32));
    let word = b.load(pointer);
    let value = match stored.bits() {
        32 => bitcast(b, word, stored),
        64 => {
            let high = load(b, address.plus(4), Scalar::U32);
            let words = b.op(Op::Construct, Type::vector(Scalar::U32, 2), &[word, high]);
            b.op(Op::Repack, Type::scalar(stored), &[words])
        }
        _ => {
            let shift = shift_in_word(b, address);
            let low = b.apply(Op::UShr, &[word, shift]);
            let bits = b.convert(low, stored.unsigned());
            bitcast(b, bits, stored)
        }
    };
    b.convert(value, scalar)
}

fn store(b: &mut Builder<'_>, address: Address, value: Value) {
    let stored = stored_scalar(scalar_of(b.type_of(value)));
    let (value, pointer) = (b.convert(value, stored), word_at(b, address, Scalar::U32));
    match stored.bits() {
        32 => {
            let word = bitcast(b, value, Scalar::U32);
            b.store(pointer, word);
        }
        64 => {
            let words = b.op(Op::Repack, Type::vector(Scalar::U32, 2), &[value]);
            let (low, high) = (b.extract(words, 0), b.extract(words, 1));
            b.store(pointer, low);
            store(b, address.plus(4), high);
        }
        bits => {
            // Another thread may be storing to the rest of the word.
            let (shift, ones) = (shift_in_word(b, address), b.u32((1 << bits) - 1));
            let mask = b.apply(Op::Shl, &[ones, shift]);
            let others = b.apply(Op::Not, &[mask]);
            b.op_imm(Op::Atomic, Type::U32, &[pointer, others], Combine::And as u32);
            let narrow = bitcast(b, value, stored.unsigned());
            let low = b.convert(narrow, Scalar::U32);
            let placed = b.apply(Op::Shl, &[low, shift]);
            b.op_imm(Op::Atomic, Type::U32, &[pointer, placed], Combine::Or as u32);
        }
    }
}
