//! Constants. A constant's operands always have lower ids than it has.

use super::interned::Interned;
use super::{ConstantId, Module, Op, Type, Value};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Constant {
    Undef,
    /// A null pointer, or an aggregate or vector of zeros.
    Null,
    /// The value's bits, with zeros above its width.
    Int(u64),
    /// The value's bits, in its own format.
    Float(u64),
    Aggregate(Box<[Value]>),
    /// A cast, a binary operation or `getelementptr`, with the operands that the instruction has.
    Expression(Op, Box<[Value]>),
}

impl Constant {
    pub fn operands(&self) -> &[Value] {
        match self {
            Constant::Aggregate(operands) | Constant::Expression(_, operands) => operands,
            _ => &[],
        }
    }
}

#[derive(Clone, Debug)]
pub struct Constants {
    all: Interned<(Type, Constant)>,
    /// The small `i32`s, which are most of what is asked for: opcodes, indices and tags.
    small: Box<[Option<Value>; 256]>,
}

impl Default for Constants {
    fn default() -> Constants {
        Constants { all: Interned::with_capacity(224), small: Box::new([None; _]) }
    }
}

impl Constants {
    #[inline]
    pub fn get(&self, id: ConstantId) -> &(Type, Constant) {
        &self.all.items[id.index()]
    }

    /// One more than the highest constant's id.
    pub fn count(&self) -> usize {
        self.all.items.len()
    }

    #[inline]
    pub(crate) fn intern(&mut self, ty: Type, constant: Constant) -> Value {
        match constant {
            Constant::Int(bits @ ..256) if ty == Type::I32 => {
                self.small[bits as usize].unwrap_or_else(|| self.add_small(bits))
            }
            _ => self.find_or_add(ty, constant),
        }
    }

    #[inline(never)]
    fn add_small(&mut self, bits: u64) -> Value {
        *self.small[bits as usize].insert(ConstantId(self.all.push((Type::I32, Constant::Int(bits)))).into())
    }

    #[inline(never)]
    fn find_or_add(&mut self, ty: Type, constant: Constant) -> Value {
        ConstantId(self.all.intern((ty, constant))).into()
    }

    #[inline]
    pub fn of(&self, value: Value) -> Option<&Constant> {
        Some(&self.get(value.as_constant()?).1)
    }

    /// An integer constant's value, extended with zeros.
    #[inline]
    pub fn as_int(&self, value: Value) -> Option<u64> {
        match self.of(value)? {
            Constant::Int(bits) => Some(*bits),
            _ => None,
        }
    }

    pub fn is_undef(&self, value: Value) -> bool {
        matches!(self.of(value), Some(Constant::Undef))
    }

    /// Whether all of a constant's bits are zero.
    pub fn is_zero(&self, value: Value) -> bool {
        matches!(self.of(value), Some(Constant::Null | Constant::Int(0) | Constant::Float(0)))
    }

    /// An integer member of a constant aggregate.
    pub fn member_int(&self, value: Value, index: usize) -> Option<u64> {
        match self.of(value)? {
            Constant::Null => Some(0),
            Constant::Aggregate(members) => self.as_int(*members.get(index)?),
            _ => None,
        }
    }
}

impl Module {
    /// An integer or floating-point constant, from its bits. Those above the type's width are dropped.
    pub fn scalar(&mut self, ty: Type, bits: u64) -> Value {
        let bits = bits & u64::MAX >> 64u32.saturating_sub(self.types.bits(ty).unwrap_or(64));
        self.constants.intern(ty, if ty.is_float() { Constant::Float(bits) } else { Constant::Int(bits) })
    }

    pub fn i1(&mut self, value: bool) -> Value {
        self.constants.intern(Type::I1, Constant::Int(value.into()))
    }

    pub fn i8(&mut self, value: u8) -> Value {
        self.constants.intern(Type::I8, Constant::Int(value.into()))
    }

    pub fn i32(&mut self, value: u32) -> Value {
        self.constants.intern(Type::I32, Constant::Int(value.into()))
    }

    pub fn i64(&mut self, value: u64) -> Value {
        self.constants.intern(Type::I64, Constant::Int(value))
    }

    pub fn f32(&mut self, value: f32) -> Value {
        self.constants.intern(Type::F32, Constant::Float(value.to_bits().into()))
    }

    pub fn undef(&mut self, ty: Type) -> Value {
        self.constants.intern(ty, Constant::Undef)
    }

    /// The zero of any type.
    pub fn zero(&mut self, ty: Type) -> Value {
        match self.types.bits(ty) {
            Some(_) => self.scalar(ty, 0),
            None => self.constants.intern(ty, Constant::Null),
        }
    }

    /// A constant array, struct or vector.
    pub fn aggregate(&mut self, ty: Type, members: &[Value]) -> Value {
        let constant = if members.iter().all(|&member| self.constants.is_zero(member)) {
            Constant::Null
        } else if members.iter().all(|&member| self.constants.is_undef(member)) {
            Constant::Undef
        } else {
            Constant::Aggregate(members.into())
        };
        self.constants.intern(ty, constant)
    }

    /// [`Module::aggregate`], if the members are those that the type has.
    pub(crate) fn checked_aggregate(&mut self, ty: Type, members: &[Value]) -> Option<Value> {
        let fits =
            (0..).zip(members).all(|(index, &member)| self.types.member(ty, index) == Some(self.type_of(member)));
        (fits && self.types.length(ty)? == members.len() as u64).then(|| self.aggregate(ty, members))
    }

    /// A constant expression: a cast, a binary operation or `getelementptr`.
    pub fn expression(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        self.constants.intern(ty, Constant::Expression(op, operands.into()))
    }

    /// An integer constant's value, extended with its sign.
    pub fn as_signed(&self, value: Value) -> Option<i64> {
        let bits = self.constants.as_int(value)?;
        let spare = 64u32.saturating_sub(self.types.bits(self.type_of(value))?);
        Some((bits << spare) as i64 >> spare)
    }

    pub fn as_float(&self, value: Value) -> Option<f64> {
        match *self.constants.get(value.as_constant()?) {
            (Type::F16, Constant::Float(bits)) => Some(half::f16::from_bits(bits as u16).to_f64()),
            (Type::F32, Constant::Float(bits)) => Some(f32::from_bits(bits as u32).into()),
            (_, Constant::Float(bits)) => Some(f64::from_bits(bits)),
            _ => None,
        }
    }
}
