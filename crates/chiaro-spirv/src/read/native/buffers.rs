//! Buffers with any layout. A storage buffer is a raw buffer, and a uniform buffer is an array of registers.

use chiaro_ir::{Context, HandleClass, HandleType, Member, Op, Scalar, Shape, StructType, Type, Value};
use chiaro_source::{Limit, Loc, Result};
use chiaro_spirv_words::{Instruction, decoration, op, storage_class};
use smallvec::SmallVec;

use crate::read::declarations::Declarations;
use crate::read::function::Lifter;
use crate::read::notes::Subject;
use crate::read::{Id, unsupported};
use crate::write::scalar_of;

const REGISTER: u32 = 16;
const MOST_REGISTERS: u32 = 4096;

/// A place in a buffer: `registers * 16 + bytes + constant` from its start.
#[derive(Clone, Copy)]
pub(super) struct Address {
    pub buffer: Value,
    is_raw: bool,
    ty: Id,
    registers: Value,
    bytes: Value,
    constant: u32,
    /// The bytes between a matrix's columns, and between the lanes of a column, if they are not contiguous.
    strides: [Option<u32>; 2],
}

/// The strides of the matrices in a member.
fn matrix_strides(d: &Declarations, member: Subject, ty: Id) -> [Option<u32>; 2] {
    let stride = d.notes.number(member, decoration::MatrixStride).filter(|_| d.ty(d.innermost(ty)).is_matrix());
    match stride {
        Some(_) if d.notes.has(member, decoration::RowMajor) => {
            [Some(scalar_of(d.ty(d.innermost(ty))).bytes()), stride]
        }
        _ => [stride, None],
    }
}

/// The bytes from the start of a type to the end of its last scalar.
fn extent(d: &Declarations, cx: &Context, ty: Id, strides: [Option<u32>; 2]) -> u32 {
    let (inst, ir_type) = (d.words.def(ty), d.ty(ty));
    match inst.opcode {
        op::TypeStruct => {
            let offset =
                |index: usize| d.notes.number(Subject(ty, Some(index as u32)), decoration::Offset).unwrap_or(0);
            let Some(last) = (0..inst.args.len()).max_by_key(|&index| offset(index)) else { return 0 };
            let strides = matrix_strides(d, Subject(ty, Some(last as u32)), inst.args[last]);
            offset(last).saturating_add(extent(d, cx, inst.args[last], strides))
        }
        op::TypeArray | op::TypeRuntimeArray => {
            let (count, stride) =
                (cx.types.part_count(ir_type).unwrap_or(u32::MAX), d.notes.number(ty, decoration::ArrayStride));
            count.saturating_sub(1).saturating_mul(stride.unwrap_or(0)).saturating_add(extent(
                d,
                cx,
                inst.arg(0),
                strides,
            ))
        }
        _ => {
            let size = scalar_of(ir_type).bytes();
            let spans = [(ir_type.rows() - 1, strides[0]), (ir_type.lanes() - 1, strides[1])];
            spans
                .iter()
                .fold(size, |sum, (steps, stride)| sum.saturating_add(steps.saturating_mul(stride.unwrap_or(size))))
        }
    }
}

pub(super) fn handle_type(d: &Declarations, variable: &Instruction, ty: Id, cx: &mut Context) -> Result<HandleType> {
    let block = d.innermost(ty);
    if d.is_storage(variable.arg(0), ty) {
        let mut members = 0..d.words.def(block).args.len() as u32;
        let read_only = d.notes.has(variable.result, decoration::NonWritable)
            || members.all(|member| d.notes.has(Subject(block, Some(member)), decoration::NonWritable));
        let class = if read_only { HandleClass::ReadOnly } else { HandleClass::ReadWrite };
        return Ok(HandleType::new(class, Shape::RawBuffer, Type::VOID));
    }
    let count = extent(d, cx, block, [None; 2]).div_ceil(REGISTER).max(1);
    if count > MOST_REGISTERS {
        return unsupported("a uniform buffer of more than 64 KiB");
    }
    let registers = Member {
        name: "registers".to_owned(),
        ty: cx.types.array(Type::vector(Scalar::U32, 4), count),
        ..Member::default()
    };
    let contents = cx.types.new_struct(StructType {
        name: d.notes.name(variable.result),
        members: vec![registers],
        ..StructType::default()
    });
    Ok(HandleType::new(HandleClass::Constant, Shape::Block, contents))
}

impl Lifter<'_, '_> {
    pub(in crate::read) fn is_in_buffer(&self, pointer: Id) -> bool {
        let ty = self.d.type_of(pointer);
        ty.opcode == op::TypePointer
            && matches!(ty.arg(0), storage_class::Uniform | storage_class::StorageBuffer | storage_class::PushConstant)
    }

    pub(super) fn address(&mut self, pointer: Id) -> Result<Address> {
        let (mut root, mut chains) = (self.d.words.def(pointer), SmallVec::<[&[Id]; 2]>::new());
        let non_uniform = self.is_non_uniform(pointer);
        while matches!(root.opcode, op::AccessChain | op::InBoundsAccessChain | op::CopyObject) {
            chains.push(root.args_from(1));
            self.budget.check(Limit::Nesting, chains.len() as u64, Loc::default())?;
            root = self.d.words.def(root.arg(0));
        }
        if root.opcode != op::Variable {
            return unsupported("a pointer into a buffer that is chosen at run time");
        }
        let mut indices = chains.into_iter().rev().flatten().copied();
        let (mut handle, mut ty) = (self.operand(root.result)?, self.d.type_of(root.result).arg(1));
        while self.d.innermost(ty) != ty {
            let Some(index) = indices.next() else { return unsupported("a whole array of buffers as a value") };
            let index = self.index(index, non_uniform)?;
            (handle, ty) = (self.b.access(handle, index), self.d.words.def(ty).arg(0));
        }
        let (buffer, zero) = (self.b.load(handle), self.b.u32(0));
        let is_raw = self.d.is_storage(root.arg(0), ty);
        let mut address = Address { buffer, is_raw, ty, registers: zero, bytes: zero, constant: 0, strides: [None; 2] };
        for id in indices {
            let index = self.index(id, false)?;
            address = self.inside(address, index);
        }
        Ok(address)
    }

    /// The address of a part.
    pub(super) fn inside(&mut self, mut address: Address, index: Value) -> Address {
        let (ty, known) = (self.d.words.def(address.ty), self.b.cx.constants.bits(index).map(|bits| bits as u32));
        address.ty = ty.arg(if ty.opcode == op::TypeStruct { known.unwrap_or(0) as usize } else { 0 });
        let stride = match ty.opcode {
            op::TypeStruct => {
                let member = Subject(ty.result, known);
                let offset = self.d.notes.number(member, decoration::Offset).unwrap_or(0);
                return Address {
                    constant: address.constant.wrapping_add(offset),
                    strides: matrix_strides(self.d, member, address.ty),
                    ..address
                };
            }
            op::TypeMatrix => address.strides[0],
            op::TypeVector => address.strides[1],
            _ => self.d.notes.number(ty.result, decoration::ArrayStride),
        };
        let stride = stride.unwrap_or_else(|| scalar_of(self.d.ty(address.ty)).bytes());
        let (sum, step) = match known {
            Some(index) => {
                return Address { constant: address.constant.wrapping_add(index.wrapping_mul(stride)), ..address };
            }
            None if !address.is_raw && stride.is_multiple_of(REGISTER) => (&mut address.registers, stride / REGISTER),
            None => (&mut address.bytes, stride),
        };
        let index = self.b.convert(index, Scalar::U32);
        let distance = self.with(Op::IMul, index, step);
        *sum = self.b.apply(Op::IAdd, &[*sum, distance]);
        address
    }

    fn with(&mut self, operation: Op, value: Value, constant: u32) -> Value {
        let constant = self.b.u32(constant);
        self.b.apply(operation, &[value, constant])
    }

    pub(super) fn byte_offset(&mut self, address: Address) -> Value {
        self.with(Op::IAdd, address.bytes, address.constant)
    }

    /// A pointer to a scalar or a contiguous vector in a raw buffer.
    pub(super) fn raw_pointer(&mut self, address: Address) -> Option<Value> {
        let ty = self.d.ty(address.ty);
        let space = self.b.cx.types.as_handle(self.b.type_of(address.buffer))?.contents_space();
        (address.is_raw && (ty.is_scalar() || ty.is_vector() && address.strides[1].is_none())).then(|| {
            let offset = self.byte_offset(address);
            self.b.op(Op::RawAddress, ty.pointer(space), &[address.buffer, offset])
        })
    }

    fn parts(&mut self, address: Address) -> Result<Vec<Address>> {
        let Some(count) = self.b.cx.types.part_count(self.d.ty(address.ty)) else {
            return unsupported("this type in a buffer");
        };
        self.budget.check(Limit::Instructions, self.b.func.insts.len() as u64 + u64::from(count), Loc::default())?;
        let part = |index| {
            let index = self.b.u32(index);
            self.inside(address, index)
        };
        Ok((0..count).map(part).collect())
    }

    pub(super) fn load_buffer(&mut self, address: Address) -> Result<Value> {
        let ty = self.d.ty(address.ty);
        if let Some(pointer) = self.raw_pointer(address) {
            return Ok(self.b.load(pointer));
        }
        if ty.is_scalar() {
            return Ok(self.load_uniform(address, scalar_of(ty)));
        }
        let parts = self.parts(address)?.into_iter().map(|part| self.load_buffer(part)).collect::<Result<Vec<_>>>()?;
        Ok(if ty.is_numeric() { self.b.op(Op::Construct, ty, &parts) } else { self.aggregate(ty, &parts) })
    }

    pub(super) fn store_buffer(&mut self, address: Address, value: Value) -> Result<()> {
        if let Some(pointer) = self.raw_pointer(address) {
            if self.b.type_of(pointer).space().is_some_and(|space| space.is_read_only()) {
                return unsupported("a store to a buffer that is not writable");
            }
            self.b.store(pointer, value);
            return Ok(());
        }
        for (index, place) in (0..).zip(self.parts(address)?) {
            let part = self.part(value, index);
            self.store_buffer(place, part)?;
        }
        Ok(())
    }

    fn load_uniform(&mut self, address: Address, scalar: Scalar) -> Value {
        let offset = self.byte_offset(address);
        let (within, word) = (self.with(Op::UShr, offset, 4), self.with(Op::UShr, offset, 2));
        let (row, lane) = (self.b.apply(Op::IAdd, &[address.registers, within]), self.with(Op::And, word, 3));
        let contents = self.b.contents(address.buffer);
        let registers = self.b.access_at(contents, 0);
        let pointer = self.b.access(registers, row);
        let register = self.b.load(pointer);
        let word = self.b.op(Op::ExtractDynamic, Type::U32, &[register, lane]);
        let bits = match scalar.bits() {
            64 => {
                let high =
                    self.load_uniform(Address { constant: address.constant.wrapping_add(4), ..address }, Scalar::U32);
                let words = self.b.op(Op::Construct, Type::vector(Scalar::U32, 2), &[word, high]);
                return self.b.op(Op::Repack, Type::scalar(scalar), &[words]);
            }
            32 => word,
            _ => {
                let shift = self.with(Op::Shl, offset, 3);
                let low = self.b.apply(Op::UShr, &[word, shift]);
                self.b.convert(low, scalar.unsigned())
            }
        };
        if scalar == scalar.unsigned() { bits } else { self.b.op(Op::Bitcast, Type::scalar(scalar), &[bits]) }
    }

    /// The elements in the last member of a storage buffer.
    pub(super) fn array_length(&mut self, block: Id, member: u32) -> Result<Value> {
        let (block, member) = (self.address(block)?, self.b.u32(member));
        let array = self.inside(block, member);
        let bytes = self.b.op(Op::BufferLength, Type::U32, &[block.buffer]);
        let rest = self.with(Op::ISub, bytes, array.constant);
        Ok(self.with(Op::UDiv, rest, self.d.notes.number(array.ty, decoration::ArrayStride).unwrap_or(1)))
    }
}
