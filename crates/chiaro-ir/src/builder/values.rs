//! Shorthands that work out an instruction's type.

use smallvec::{SmallVec, smallvec};

use super::Builder;
use crate::immediate::pack_lanes;
use crate::{Length, Op, Scalar, Shape, Signature, Space, Type, TypeKind, Value};

impl Builder<'_> {
    pub fn u32(&mut self, value: u32) -> Value {
        self.cx.u32(value)
    }

    pub fn bool(&mut self, value: bool) -> Value {
        self.cx.constants.scalar(Scalar::Bool, value.into())
    }

    /// `number` in every scalar of a numeric type.
    pub fn number(&mut self, ty: Type, number: f64) -> Value {
        self.cx.constants.number(ty, number)
    }

    /// An operation whose [`Signature`] gives its type from the first operand's.
    pub fn apply(&mut self, op: Op, args: &[Value]) -> Value {
        let first = self.type_of(args[0]);
        let ty = match op.signature() {
            Signature::FloatTest | Signature::IntTest => first.with_element(Scalar::Bool),
            Signature::Reduce => first.element().map_or(first, Type::scalar),
            _ => first,
        };
        self.op(op, ty, args)
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.op(Op::Select, self.type_of(if_true), &[condition, if_true, if_false])
    }

    pub fn extract(&mut self, composite: Value, index: u32) -> Value {
        self.op_imm(Op::Extract, self.cx.types.part(self.type_of(composite), index), &[composite], index)
    }

    pub fn insert(&mut self, composite: Value, index: u32, part: Value) -> Value {
        self.op_imm(Op::Insert, self.type_of(composite), &[composite, part], index)
    }

    /// A scalar in every place of a numeric type.
    pub fn splat(&mut self, ty: Type, scalar: Value) -> Value {
        if ty.is_matrix() {
            let rows: SmallVec<[Value; 4]> = smallvec![self.splat(ty.numeric_part(), scalar); ty.rows() as usize];
            return self.op(Op::Construct, ty, &rows);
        }
        if ty.is_scalar() { scalar } else { self.op(Op::Splat, ty, &[scalar]) }
    }

    /// One lane of a vector as a scalar, or up to four as a vector.
    pub fn swizzle(&mut self, vector: Value, lanes: &[u8]) -> Value {
        match (lanes, self.type_of(vector).element()) {
            ([_, _, ..], Some(scalar)) => {
                let ty = Type::vector(scalar, lanes.len() as u32);
                self.op_imm(Op::Shuffle, ty, &[vector, Value::ABSENT], pack_lanes(lanes))
            }
            _ => self.extract(vector, lanes[0].into()),
        }
    }

    /// The scalars of a numeric value, row by row.
    pub fn scalars(&mut self, value: Value) -> SmallVec<[Value; 4]> {
        let ty = self.type_of(value);
        if ty.is_matrix() {
            let rows: SmallVec<[Value; 4]> = (0..ty.rows()).map(|row| self.extract(value, row)).collect();
            return rows.into_iter().flat_map(|row| self.scalars(row)).collect();
        }
        if ty.is_vector() { (0..ty.lanes()).map(|lane| self.extract(value, lane)).collect() } else { smallvec![value] }
    }

    /// A numeric value from its scalars, row by row.
    pub fn assemble(&mut self, ty: Type, scalars: &[Value]) -> Value {
        if ty.is_matrix() {
            let rows = scalars.chunks(ty.lanes() as usize).map(|row| self.op(Op::Construct, ty.numeric_part(), row));
            let rows: SmallVec<[Value; 4]> = rows.collect();
            return self.op(Op::Construct, ty, &rows);
        }
        if ty.is_scalar() { scalars[0] } else { self.op(Op::Construct, ty, scalars) }
    }

    /// A numeric value with another scalar, converted as C does by the signs of the two types.
    pub fn convert(&mut self, value: Value, to: Scalar) -> Value {
        let source = self.type_of(value);
        let Some(from) = source.element().filter(|&from| from != to) else { return value };
        let ty = source.with_element(to);
        let op = match (from, to) {
            (Scalar::Bool, _) => {
                let (one, zero) = (self.number(ty, 1.0), self.number(ty, 0.0));
                return self.select(value, one, zero);
            }
            (_, Scalar::Bool) => {
                let zero = self.cx.zero(source);
                return self.apply(if from.is_float() { Op::FNe } else { Op::INe }, &[value, zero]);
            }
            _ if from.is_float() && to.is_float() => Op::FConvert,
            _ if from.is_float() && to.is_signed() => Op::FToS,
            _ if from.is_float() => Op::FToU,
            _ if to.is_float() && from.is_signed() => Op::SToF,
            _ if to.is_float() => Op::UToF,
            _ if from.unsigned() == to.unsigned() => Op::Bitcast,
            _ if from.is_signed() => Op::SConvert,
            _ => Op::UConvert,
        };
        self.op(op, ty, &[value])
    }

    pub fn var(&mut self, ty: Type) -> Value {
        self.op(Op::Var, ty.pointer(Space::Function), &[])
    }

    pub fn access(&mut self, pointer: Value, index: Value) -> Value {
        let ty = self.type_of(pointer);
        let part = self.cx.types.part(ty.pointee(), self.cx.constants.bits(index).unwrap_or(0) as u32);
        self.op(Op::Access, part.pointer(ty.space().expect("access takes a pointer")), &[pointer, index])
    }

    pub fn access_at(&mut self, pointer: Value, index: u32) -> Value {
        let index = self.u32(index);
        self.access(pointer, index)
    }

    pub fn load(&mut self, pointer: Value) -> Value {
        self.op(Op::Load, self.type_of(pointer).pointee(), &[pointer])
    }

    pub fn store(&mut self, pointer: Value, value: Value) {
        self.op(Op::Store, Type::VOID, &[pointer, value]);
    }

    /// Copies an aggregate with `copy`, and anything else with a load and a store.
    pub fn copy(&mut self, target: Value, source: Value) {
        if self.cx.types.is_aggregate(self.type_of(target).pointee()) {
            self.op(Op::Copy, Type::VOID, &[target, source]);
        } else {
            let value = self.load(source);
            self.store(target, value);
        }
    }

    /// A pointer to a block's struct, or to a structured buffer's runtime array.
    pub fn contents(&mut self, buffer: Value) -> Value {
        let handle = self.cx.types.as_handle(self.type_of(buffer)).expect("contents takes a handle");
        let contents = match handle.shape {
            Shape::StructuredBuffer => self.cx.types.intern(TypeKind::Array(handle.element, Length::Runtime)),
            _ => handle.element,
        };
        self.op(Op::Contents, contents.pointer(handle.contents_space()), &[buffer])
    }
}
