//! Handles, and the contents of constant, structured and raw buffers.

use std::collections::hash_map::Entry;

use chiaro_dxil_module::DxOp;
use chiaro_ir::layout::Layouts;
use chiaro_ir::resource::HandleFlags;
use chiaro_ir::{
    Binding, Flags, Global, GlobalKind, HandleClass, Op, Resource, Scalar, Shape, Space, Type, Types, Value,
};
use chiaro_source::Result;
use smallvec::{SmallVec, smallvec};

use super::arithmetic::scalar_of;
use super::demand::{Demand, scalar_count};
use super::place::{Offset, Place, Step, stored};
use super::{Lanes, Selector, lane_type, signless};
use crate::target::Target;

const REGISTER: u32 = 16;

/// Where a numeric value lies in a buffer.
struct Address {
    handle: Value,
    /// A structured buffer's element.
    element: Option<Value>,
    /// In bytes, except that a constant buffer's dynamic part counts registers.
    offset: Offset,
    /// The bytes from the offset to each scalar.
    scalars: SmallVec<[u32; 4]>,
}

impl Address {
    /// The two operands that name a byte.
    fn coordinates(&self, byte: Value) -> [Value; 2] {
        self.element.map_or([byte, Value::ABSENT], |element| [element, byte])
    }

    /// The scalars' indices in groups of at most `most`, each contiguous in memory.
    fn runs(&self, bytes: u32, most: usize) -> SmallVec<[SmallVec<[usize; 4]>; 4]> {
        let mut order: SmallVec<[usize; 16]> = (0..self.scalars.len()).collect();
        order.sort_by_key(|&index| self.scalars[index]);
        let contiguous = order.chunk_by(|&a, &b| self.scalars[a] + bytes == self.scalars[b]);
        contiguous.flat_map(|run| run.chunks(most)).map(SmallVec::from_slice).collect()
    }
}

/// The bytes between the rows of a numeric type, and between the lanes of a row.
fn strides(layouts: &mut Layouts, types: &Types, ty: Type, row_major: bool) -> (u32, u32) {
    let (bytes, vectors) = (scalar_of(ty).bytes(), layouts.of(types, ty, row_major).stride);
    if ty.is_matrix() && !row_major { (bytes, vectors) } else { (vectors, bytes) }
}

/// The scalar that a buffer holds for one of the IR's.
fn in_buffer(scalar: Scalar) -> Scalar {
    match scalar {
        Scalar::MinF16 => Scalar::F32,
        _ if scalar.is_min_precision() => Scalar::U32,
        _ => stored(scalar),
    }
}

impl Selector<'_, '_> {
    pub(super) fn resource_handle(&mut self, place: &Place) -> Result<Value> {
        let (mut offset, mut stride) = (Offset::default(), 1u32);
        for &step in place.steps.iter().rev() {
            self.advance(&mut offset, step, stride);
            stride = stride.wrapping_mul(self.r.b.cx.types.part_count(step.of).unwrap_or(1));
        }
        let (resource, index) = match self.own_resource(place, offset)? {
            Some(own) => (own, self.u32(0)),
            None => (place.root, self.offset_value(offset, 0)),
        };
        let args = [resource, index, self.r.b.bool(place.is_non_uniform)];
        self.r.b.flags = Flags::empty();
        Ok(self.target(Op::Target, Target::Handle, place.ty, &args))
    }

    /// Each element of a resource in a struct or a constant buffer is a resource of its own, declared at its first use.
    fn own_resource(&mut self, place: &Place, offset: Offset) -> Result<Option<Value>> {
        let Some(global) = place.root.as_global().map(|id| self.r.b.cx.global(id)) else { return Ok(None) };
        let GlobalKind::Resource(declared @ Resource { in_struct: Some(_), .. }) = &global.kind else {
            return Ok(None);
        };
        if offset.dynamic.is_some() {
            return self.unsupported("a variable index into resources that are in a struct or a constant buffer");
        }
        let known = self.unit.own_resources.entry((place.root, offset.constant));
        if let Entry::Occupied(known) = known {
            return Ok(Some(*known.get()));
        }
        let indices = place.steps.iter().filter_map(|step| step.constant);
        let name = indices.fold(global.name.clone(), |name, index| format!("{name}.{index}"));
        let register = declared.binding.register.map(|first| first.saturating_add(offset.constant));
        let own = Resource { binding: Binding { register, ..declared.binding }, ..declared.clone() };
        let own = Global::new(name, place.ty.pointer(Space::Handle), GlobalKind::Resource(own), global.loc);
        Ok(Some(*known.or_insert(Value::global(self.r.b.cx.add_global(own)))))
    }

    pub(super) fn buffer_operation(&mut self, value: Value) -> Result<Lanes> {
        let (inst, arg) = (self.old.inst(value), self.old.args(value)[0]);
        let operand = self.scalar(arg);
        Ok(smallvec![match inst.op {
            Op::HeapHandle => {
                let is_sampler = self.handle_type(value).class == HandleClass::Sampler;
                let args = [operand, self.r.b.bool(is_sampler), self.r.b.bool(self.is_non_uniform(arg))];
                self.dx(DxOp::CreateHandleFromHeap, inst.ty, &args)
            }
            Op::BufferLength => self.dx_fields(DxOp::GetDimensions, Scalar::U32, 4, &[operand, Value::ABSENT])[0],
            Op::BufferStride => {
                let element = self.handle_type(arg).element;
                let stride = self.unit.structured_layouts.of(&self.r.b.cx.types, element, false).size;
                self.u32(stride)
            }
            _ => {
                let step = self.u32(if inst.imm == 1 { u32::MAX } else { 1 });
                self.dx(DxOp::BufferUpdateCounter, Type::U32, &[operand, step])
            }
        }])
    }

    fn address(&mut self, place: &Place) -> Address {
        let (root, args) = (self.old.inst(place.root), self.old.args(place.root));
        let (handle_type, mut steps) = (self.handle_type(args[0]), &place.steps[..]);
        let mut address =
            Address { handle: self.scalar(args[0]), element: None, offset: Offset::default(), scalars: smallvec![] };
        let mut row_major = handle_type.flags.contains(HandleFlags::ROW_MAJOR);
        if root.op == Op::RawAddress {
            let index = self.scalar(args[1]);
            let constant = self.r.b.cx.constants.bits(index).map(|bits| bits as u32);
            self.advance(&mut address.offset, Step { of: Type::VOID, index, constant }, 1);
            row_major = root.imm == 1;
        } else if let (Shape::StructuredBuffer, [element, rest @ ..]) = (handle_type.shape, steps) {
            (address.element, steps) = (Some(element.index), rest);
        }
        let (in_registers, mut numeric) = (place.space == Space::Uniform, None);
        for &step in steps {
            let (layouts, types) = self.layouts(in_registers);
            let stride = if let (Some(definition), Some(member)) = (types.as_struct(step.of), step.constant) {
                row_major = definition.members[member as usize].row_major;
                let start = layouts.offsets(types, step.of)[member as usize];
                address.offset.constant = address.offset.constant.wrapping_add(start);
                continue;
            } else if step.of.is_numeric() {
                let (row, lane) = *numeric.get_or_insert_with(|| strides(layouts, types, step.of, row_major));
                if step.of.is_matrix() { row } else { lane }
            } else {
                layouts.of(types, step.of, row_major).stride
            };
            let unit = if in_registers && step.constant.is_none() { REGISTER } else { 1 };
            self.advance(&mut address.offset, step, stride / unit);
        }
        let (layouts, types) = self.layouts(in_registers);
        let (row, lane) = numeric.unwrap_or_else(|| strides(layouts, types, place.ty, row_major));
        let columns = place.ty.lanes();
        address.scalars.extend((0..scalar_count(place.ty)).map(|index| index / columns * row + index % columns * lane));
        address
    }

    fn layouts(&mut self, in_registers: bool) -> (&mut Layouts, &Types) {
        let unit = &mut *self.unit;
        (if in_registers { &mut unit.constant_layouts } else { &mut unit.structured_layouts }, &self.r.b.cx.types)
    }

    pub(super) fn load_constant_buffer(&mut self, place: &Place, demand: Demand) -> Lanes {
        let Address { handle, offset, scalars, .. } = self.address(place);
        let is_texture = self.handle_type(self.old.args(place.root)[0]).class == HandleClass::ReadOnly;
        let scalar = scalar_of(place.ty);
        let load = |(&start, lane): (&u32, u32)| {
            if !demand.has(lane) {
                return self.undef(lane_type(place.ty));
            }
            let byte = offset.constant.wrapping_add(start);
            let register = self.offset_value(Offset { constant: 0, ..offset }, byte / REGISTER);
            let position = byte % REGISTER / scalar.bytes();
            let value = if byte % scalar.bytes() != 0 {
                // A matrix may start wherever the variable before it ends.
                let piece = if byte % 4 == 0 { Scalar::U32 } else { Scalar::U16 };
                let read = |step| {
                    let byte = byte.wrapping_add(step);
                    let register = self.offset_value(Offset { constant: 0, ..offset }, byte / REGISTER);
                    self.register(handle, register, piece, is_texture)[(byte % REGISTER / piece.bytes()) as usize]
                };
                let pieces: Lanes = (0..scalar.bytes()).step_by(piece.bytes() as usize).map(read).collect();
                self.repack(&pieces, piece, in_buffer(scalar))[0]
            } else if is_texture {
                self.register(handle, register, in_buffer(scalar), true)[position as usize]
            } else {
                let ty = Type::vector(stored(scalar), REGISTER / scalar.bytes());
                let loaded = self.dx(DxOp::CBufferLoadLegacy, ty, &[handle, register]);
                self.r.b.extract(loaded, position)
            };
            self.r.b.convert(value, signless(scalar))
        };
        scalars.iter().zip(0..).map(load).collect()
    }

    /// All of one register, as lanes of a scalar.
    fn register(&mut self, handle: Value, register: Value, scalar: Scalar, is_texture: bool) -> Lanes {
        if !is_texture {
            return self.dx_fields(DxOp::CBufferLoadLegacy, scalar, REGISTER / scalar.bytes(), &[handle, register]);
        }
        let words = self.dx_fields(DxOp::BufferLoad, Scalar::U32, 4, &[handle, register, Value::ABSENT]);
        self.repack(&words, Scalar::U32, scalar)
    }

    /// The scalar that one load or store moves, and how many of them make a lane.
    fn transfer_unit(&self, scalar: Scalar) -> (Scalar, usize) {
        if scalar.bits() == 64 && !self.has_model(3) { (Scalar::U32, 2) } else { (in_buffer(scalar), 1) }
    }

    fn alignment(&mut self, address: &Address, unit: Scalar) -> Value {
        self.u32(if address.element.is_some() { unit.bytes() } else { unit.bytes().min(4) })
    }

    pub(super) fn load_buffer(&mut self, place: &Place, demand: Demand, with_status: bool) -> Lanes {
        let (address, scalar) = (self.address(place), scalar_of(place.ty));
        let (unit, per_lane) = self.transfer_unit(scalar);
        let carrier = if place.space == Space::Storage { Op::TargetRead } else { Op::Target };
        let mut lanes: Lanes = smallvec![self.undef(lane_type(place.ty)); address.scalars.len()];
        let mut status = None;
        for run in address.runs(scalar.bytes(), 4 / per_lane) {
            if !run.iter().any(|&index| demand.has(index as u32)) {
                continue;
            }
            let byte = self.offset_value(address.offset, address.scalars[run[0]]);
            let ([first, second], ty) = (address.coordinates(byte), Type::vector(unit, 4));
            let loaded = if self.has_model(2) {
                // The emitter works out the mask, from the lanes that survive.
                let args = [address.handle, first, second, Value::ABSENT, self.alignment(&address, unit)];
                self.target(carrier, Target::Dx(DxOp::RawBufferLoad), ty, &args)
            } else {
                self.target(carrier, Target::Dx(DxOp::BufferLoad), ty, &[address.handle, first, second])
            };
            let units: Lanes = (0..run.len() * per_lane).map(|lane| self.r.b.extract(loaded, lane as u32)).collect();
            for (index, value) in run.into_iter().zip(self.repack(&units, unit, in_buffer(scalar))) {
                lanes[index] = self.r.b.convert(value, signless(scalar));
            }
            if with_status {
                let own = self.status(loaded);
                status = Some(status.map_or(own, |earlier| self.r.b.apply(Op::And, &[earlier, own])));
            }
        }
        lanes.extend(status);
        lanes
    }

    /// The residency status of a read, as 0 or 1: the raw one may only go to `checkAccessFullyMapped`.
    pub(super) fn status(&mut self, read: Value) -> Value {
        let raw = self.target(Op::Target, Target::Status, Type::U32, &[read]);
        let is_mapped = self.dx(DxOp::CheckAccessFullyMapped, Type::BOOL, &[raw]);
        self.r.b.convert(is_mapped, Scalar::U32)
    }

    pub(super) fn store_buffer(&mut self, place: &Place, lanes: &[Value]) {
        let (address, scalar) = (self.address(place), scalar_of(place.ty));
        let (unit, per_lane) = self.transfer_unit(scalar);
        for run in address.runs(scalar.bytes(), 4 / per_lane) {
            let values: Lanes =
                run.iter().map(|&index| self.convert(lanes[index], scalar, in_buffer(scalar))).collect();
            let mut values = self.repack(&values, in_buffer(scalar), unit);
            let mask = self.u32((1 << values.len()) - 1);
            values.resize(4, Value::ABSENT);
            let byte = self.offset_value(address.offset, address.scalars[run[0]]);
            let ([first, second], alignment) = (address.coordinates(byte), self.alignment(&address, unit));
            let args = [address.handle, first, second, values[0], values[1], values[2], values[3], mask, alignment];
            match self.has_model(2) {
                true => self.dx(DxOp::RawBufferStore, Type::VOID, &args),
                false => self.dx(DxOp::BufferStore, Type::VOID, &args[..8]),
            };
        }
    }

    /// The handle and the three coordinates of an atomic operation on a resource.
    pub(super) fn atomic_address(&mut self, place: &Place) -> (Value, [Value; 3]) {
        if let Some(&[texture, coordinate, _]) = self.old.args_of(Op::TexelAddress, place.root) {
            return (self.scalar(texture), self.padded(coordinate));
        }
        let address = self.address(place);
        let [first, second] = address.coordinates(self.offset_value(address.offset, 0));
        (address.handle, [first, second, Value::ABSENT])
    }
}
