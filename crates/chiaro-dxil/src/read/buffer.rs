//! Loads, stores and atomics on constant, structured and raw buffers.

use chiaro_dxil_module::{self as dx, DxOp, Inst};
use chiaro_ir::{Length, Op, Scalar, Shape, Type, TypeKind, Value};
use chiaro_opt::Values;
use chiaro_source::Result;

use super::function::Reader;
use super::refuse;
use super::resource::View;
use crate::native::ATOMICS;

/// A number in a buffer, and which of its scalars, row by row, is meant.
#[derive(Clone, Copy)]
struct Part {
    pointer: Value,
    scalar: u32,
}

/// Where an access starts: a pointer to a block or to an element, and the bytes from there.
struct Start {
    base: Value,
    view: View,
    offset: Value,
}

/// The scalar that a buffer holds for one that is computed with.
fn held(scalar: Scalar) -> Scalar {
    match scalar {
        Scalar::MinF16 => Scalar::F32,
        Scalar::MinU16 => Scalar::U32,
        _ => scalar,
    }
}

impl Reader<'_, '_> {
    /// The scalar that an operation is overloaded on.
    pub(super) fn overload(&self, inst: Inst, op: DxOp) -> Result<Scalar> {
        let overload = self.body.operands(inst)[0].as_function().and_then(|it| self.unit.llvm.overload_of(op, it));
        overload.and_then(|ty| self.unit.scalar(ty)).map_or_else(|| refuse("an operation of an unknown type"), Ok)
    }

    /// How many of a struct's first `most` fields reach to the last one that is used, and whether the next is used.
    pub(super) fn fields_used(&self, inst: Inst, most: usize) -> (u32, bool) {
        let used = || self.fields.get(&inst).into_iter().flatten().map(|&field| self.field_index(field));
        (
            used().filter(|&index| index < most).max().map_or(1, |last| last as u32 + 1),
            used().any(|index| index == most),
        )
    }

    fn start(&mut self, handle: Value, view: View, coordinates: &[dx::Value]) -> Result<Start> {
        let (contents, first) = (self.b.contents(handle), self.value(coordinates[0])?);
        if view.handle.shape == Shape::StructuredBuffer {
            return Ok(Start { base: self.b.access(contents, first), view, offset: self.value(coordinates[1])? });
        }
        let sixteen = self.b.u32(16);
        Ok(Start { base: contents, view, offset: self.b.apply(Op::IMul, &[first, sixteen]) })
    }

    /// The part at some bytes past the start, unless that is padding.
    fn part(&mut self, start: &Start, extra: u32) -> Option<Part> {
        let b = &mut self.b;
        if start.view.is_words {
            let words = b.access_at(start.base, 0);
            let size = b.cx.types.innermost(b.type_of(words).pointee()).element()?.bytes();
            let [shift, extra] = [size.ilog2(), extra / size].map(|number| b.u32(number));
            let first = b.apply(Op::UShr, &[start.offset, shift]);
            let index = b.apply(Op::IAdd, &[first, extra]);
            return Some(Part { pointer: b.access(words, index), scalar: 0 });
        }
        let is_block = start.view.handle.shape == Shape::Block;
        let layouts = if is_block { &mut self.unit.constant_layouts } else { &mut self.unit.structured_layouts };
        let (mut pointer, mut row_major) = (start.base, false);
        let mut byte = (b.cx.constants.bits(start.offset)? as u32).checked_add(extra)?;
        loop {
            let (ty, types) = (b.type_of(pointer).pointee(), &b.cx.types);
            let layout = layouts.of(types, ty, row_major);
            let index = match types.kind(ty) {
                _ if byte >= layout.size => return None,
                TypeKind::Array(..) => byte.checked_div(layout.stride).inspect(|_| byte %= layout.stride)?,
                TypeKind::Struct(_) => {
                    let starts = layouts.offsets(types, ty).iter().copied().zip(0..);
                    let (first, index) = starts.filter(|entry| entry.0 <= byte).max()?;
                    (byte, row_major) = (byte - first, types.as_struct(ty)?.members[index as usize].row_major);
                    index
                }
                TypeKind::Matrix(scalar, rows, columns) => {
                    let (major, minor) = (byte / layout.stride, byte % layout.stride / scalar.bytes());
                    let (row, column) = if row_major { (major, minor) } else { (minor, major) };
                    return (row < rows && column < columns)
                        .then_some(Part { pointer, scalar: row * columns + column });
                }
                _ => return Some(Part { pointer, scalar: byte / ty.element()?.bytes() }),
            };
            pointer = b.access_at(pointer, index);
        }
    }

    fn scalar_pointer(&mut self, part: Part) -> Value {
        let ty = self.b.type_of(part.pointer).pointee();
        let row = if ty.is_matrix() { self.b.access_at(part.pointer, part.scalar / ty.lanes()) } else { part.pointer };
        if ty.is_scalar() { row } else { self.b.access_at(row, part.scalar % ty.lanes()) }
    }

    /// The unsigned scalar that a buffer is cut into, for an access of `scalar`s.
    fn unit_of(&self, view: View, scalar: Scalar) -> Scalar {
        let types = &self.b.cx.types;
        let words = view.is_words.then(|| types.innermost(types.part(view.handle.element, 0)));
        words.and_then(Type::element).unwrap_or(scalar.unsigned())
    }

    /// The same bits as lanes of another scalar.
    pub(super) fn repack(&mut self, lanes: &[Value], to: Scalar) -> Values {
        let from = lanes.first().and_then(|&lane| self.b.type_of(lane).element()).unwrap_or(to);
        if from.bits() == to.bits() {
            return lanes.iter().map(|&lane| self.reinterpret(lane, to)).collect();
        }
        let (each, parts) = ((to.bits() / from.bits()).max(1), (from.bits() / to.bits()).max(1));
        let convert = |group: &[Value]| {
            let group: Values = group.iter().map(|&lane| self.reinterpret(lane, from)).collect();
            let packed = self.b.assemble(Type::lanes_of(from, each), &group);
            let repacked = self.b.op(Op::Repack, Type::lanes_of(to, parts), &[packed]);
            self.b.scalars(repacked)
        };
        lanes.chunks_exact(each as usize).flat_map(convert).collect()
    }

    fn load_units(&mut self, start: &Start, scalar: Scalar, count: u32) -> Values {
        let (unit, mut loaded) = (self.unit_of(start.view, scalar), None);
        let load = |extra| {
            // The lanes of a register that belong to members of another width are never used.
            let part = self.part(start, extra);
            let fits =
                |part: &Part| self.b.type_of(part.pointer).pointee().element().map(Scalar::bits) == Some(unit.bits());
            let Some(part) = part.filter(fits) else { return self.b.cx.constants.undef(Type::scalar(unit)) };
            if loaded.as_ref().is_none_or(|(pointer, _)| *pointer != part.pointer) {
                let whole = self.b.load(part.pointer);
                loaded = Some((part.pointer, self.b.scalars(whole)));
            }
            loaded.as_ref().map_or(Value::ABSENT, |(_, scalars)| scalars[part.scalar as usize])
        };
        (0..count * scalar.bytes()).step_by(unit.bytes() as usize).map(load).collect()
    }

    pub(super) fn load_buffer(&mut self, inst: Inst, op: DxOp, handle: Value, view: View) -> Result<()> {
        let (args, scalar) = (self.body.arguments(inst), self.overload(inst, op)?);
        if op == DxOp::CBufferLoadLegacy && view.handle.shape != Shape::Block {
            return refuse("a constant buffer's load from another kind of resource");
        }
        let most = if op == DxOp::CBufferLoadLegacy { 16 / scalar.bytes() } else { 4 };
        let ((count, wants_status), mut status) = (self.fields_used(inst, most as usize), None);
        let units = match view.handle.shape {
            Shape::RawBuffer => {
                let ty = Type::lanes_of(held(scalar), count);
                let pointer = self.raw_address(handle, view, args[1], ty)?;
                let mut loaded =
                    if wants_status { self.load_with_status(pointer, &mut status) } else { self.b.load(pointer) };
                loaded = self.reinterpret(loaded, held(scalar));
                self.b.scalars(loaded).into_iter().collect()
            }
            Shape::Block if view.is_words => self.register(handle, view, args[1])?,
            Shape::Block | Shape::StructuredBuffer => {
                let start = self.start(handle, view, &args[1..])?;
                if let Some(first) = wants_status.then(|| self.part(&start, 0)).flatten() {
                    self.load_with_status(first.pointer, &mut status);
                }
                self.load_units(&start, held(scalar), count)
            }
            _ => return refuse("a buffer load from another kind of resource"),
        };
        let is_missing =
            |&field: &Inst| units.get(self.field_index(field)).is_some_and(|&it| self.b.cx.constants.is_undef(it));
        if !view.is_words && self.fields.get(&inst).is_some_and(|fields| fields.iter().any(is_missing)) {
            return refuse("a load from a buffer that matches none of its members");
        }
        let lanes = self.repack(&units, held(scalar));
        let mut fields: Values = lanes.into_iter().map(|lane| self.b.convert(lane, scalar)).collect();
        fields.resize(most as usize, self.b.cx.constants.undef(Type::scalar(scalar)));
        fields.extend(status);
        self.define_fields(inst, &fields)
    }

    /// The four words of a register, in a block that is read as words.
    fn register(&mut self, handle: Value, view: View, register: dx::Value) -> Result<Values> {
        let (contents, register, b) = (self.b.contents(handle), self.value(register)?, &mut self.b);
        let (mut words, mut whole_registers) = (Values::new(), b.u32(0));
        for member in 0..b.cx.types.part_count(view.handle.element).unwrap_or(0) {
            let (mut pointer, ty) = (b.access_at(contents, member), b.cx.types.part(view.handle.element, member));
            if let TypeKind::Array(_, Length::Fixed(count)) = b.cx.types.kind(ty) {
                let has_rest = b.cx.types.part_count(view.handle.element) == Some(2);
                let last = b.u32(count - 1);
                let index = if has_rest { b.apply(Op::UMin, &[register, last]) } else { register };
                (pointer, whole_registers) = (b.access(pointer, index), b.u32(count));
            }
            let (loaded, is_rest) = (b.load(pointer), b.apply(Op::IEq, &[register, whole_registers]));
            for (lane, word) in b.scalars(loaded).into_iter().enumerate() {
                match words.get_mut(lane) {
                    Some(earlier) => *earlier = b.select(is_rest, word, *earlier),
                    None => words.push(word),
                }
            }
        }
        words.resize(4, b.u32(0));
        Ok(words)
    }

    fn load_with_status(&mut self, pointer: Value, status: &mut Option<Value>) -> Value {
        let ty = self.b.cx.types.tuple(&[self.b.type_of(pointer).pointee(), Type::U32]);
        let both = self.b.op(Op::LoadWithStatus, ty, &[pointer]);
        *status = Some(self.b.extract(both, 1));
        self.b.extract(both, 0)
    }

    fn raw_address(&mut self, handle: Value, view: View, offset: dx::Value, ty: Type) -> Result<Value> {
        let offset = self.value(offset)?;
        Ok(self.b.op(Op::RawAddress, ty.pointer(view.handle.contents_space()), &[handle, offset]))
    }

    pub(super) fn store_buffer(&mut self, inst: Inst, op: DxOp, handle: Value, view: View) -> Result<()> {
        let (args, scalar) = (self.body.arguments(inst), held(self.overload(inst, op)?));
        let count = self.number(args[7])?.trailing_ones().clamp(1, 4);
        let lanes: Values =
            self.values(&args[3..][..count as usize])?.into_iter().map(|it| self.b.convert(it, scalar)).collect();
        if view.handle.shape == Shape::RawBuffer {
            let ty = Type::lanes_of(scalar, count);
            let (pointer, value) = (self.raw_address(handle, view, args[1], ty)?, self.b.assemble(ty, &lanes));
            self.b.store(pointer, value);
            return Ok(());
        }
        if view.handle.shape != Shape::StructuredBuffer {
            return refuse("a buffer store to another kind of resource");
        }
        let (start, unit) = (self.start(handle, view, &args[1..])?, self.unit_of(view, scalar));
        let units = self.repack(&lanes, unit).into_iter().zip((0..).step_by(unit.bytes() as usize));
        let parts: Vec<_> = units.filter_map(|(value, extra)| Some((self.part(&start, extra)?, value))).collect();
        for run in parts.chunk_by(|a, b| a.0.pointer == b.0.pointer) {
            let ty = self.b.type_of(run[0].0.pointer).pointee();
            let values: Values = run.iter().map(|it| self.reinterpret(it.1, ty.element().unwrap_or(unit))).collect();
            if !ty.is_matrix() && values.len() == ty.lanes() as usize {
                let whole = self.b.assemble(ty, &values);
                self.b.store(run[0].0.pointer, whole);
                continue;
            }
            for (&(part, _), value) in run.iter().zip(values) {
                let pointer = self.scalar_pointer(part);
                self.b.store(pointer, value);
            }
        }
        Ok(())
    }

    pub(super) fn atomic(&mut self, inst: Inst, op: DxOp) -> Result<Value> {
        let (args, scalar) = (self.body.arguments(inst), self.overload(inst, op)?);
        let ((handle, view), combines) = (self.handle(args[0])?, op == DxOp::AtomicBinOp);
        let (coordinates, values) = args[1 + usize::from(combines)..].split_at(3);
        let pointer = match view.handle.shape {
            Shape::RawBuffer => Some(self.raw_address(handle, view, coordinates[0], Type::scalar(scalar))?),
            Shape::StructuredBuffer => {
                let start = self.start(handle, view, coordinates)?;
                self.part(&start, 0).map(|part| self.scalar_pointer(part))
            }
            _ => Some(self.texel_address(handle, view.handle, coordinates)?),
        };
        let target = pointer.and_then(|pointer| Some((pointer, self.b.type_of(pointer).pointee().element()?)));
        let Some((pointer, held)) = target.filter(|target| target.1.bits() == scalar.bits()) else {
            return refuse("an atomic operation on part of a buffer that has scalars of another width");
        };
        let mut operands: Values =
            self.values(values)?.into_iter().map(|value| self.reinterpret(value, held)).collect();
        operands.insert(0, pointer);
        let old = match combines.then(|| self.number(args[1])).transpose()?.map(|code| ATOMICS.get(code as usize)) {
            Some(Some(&combine)) => self.b.op_imm(Op::Atomic, Type::scalar(held), &operands, combine as u32),
            Some(None) => return refuse("an unknown atomic operation"),
            None => self.b.op(Op::AtomicCompareExchange, Type::scalar(held), &operands),
        };
        Ok(self.reinterpret(old, scalar))
    }
}
