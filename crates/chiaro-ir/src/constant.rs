//! Constants, interned for the whole module: equal constants are the same [`Value`].

use std::hash::BuildHasher;

use half::f16;
use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;
use smallvec::{SmallVec, smallvec};

use crate::eval::mask;
use crate::{Scalar, Type, Value, ValueKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Constant<'a> {
    /// The bits of a scalar, zero-extended.
    Scalar(u64),
    /// Lanes, rows, elements or members, each a constant.
    Composite(&'a [Value]),
    /// An array or struct that is zero throughout. Numeric zeros are spelled out.
    Zero,
    /// Some value of the type. Each use may see another.
    Undef,
}

#[derive(Clone, Copy, Debug)]
enum Stored {
    Scalar(u64),
    Composite { start: u32, count: u32 },
    Zero,
    Undef,
}

const USUAL_COUNT: usize = 224;

#[derive(Clone, Debug, Default)]
pub struct Constants {
    entries: Vec<(Type, Stored)>,
    parts: Vec<Value>,
    table: HashTable<u32>,
    /// The small unsigned integers, which index almost everything.
    small: [Option<Value>; 32],
}

impl Constants {
    /// `None` unless the value is a constant.
    #[inline]
    pub fn get(&self, value: Value) -> Option<Constant<'_>> {
        match value.kind() {
            ValueKind::Constant(index) => Some(view(&self.parts, self.entries[index as usize].1)),
            _ => None,
        }
    }

    /// The type of a value that is a constant.
    #[inline]
    pub fn ty(&self, constant: Value) -> Type {
        self.entries[constant.index()].0
    }

    /// One more than the highest constant's index.
    pub fn count(&self) -> usize {
        self.entries.len()
    }

    /// Every constant, each after its parts.
    pub fn all(&self) -> impl Iterator<Item = Value> + use<> {
        (0..self.entries.len() as u32).map(Value::constant)
    }

    /// The bits of a scalar constant.
    #[inline]
    pub fn bits(&self, value: Value) -> Option<u64> {
        match self.get(value)? {
            Constant::Scalar(bits) => Some(bits),
            _ => None,
        }
    }

    /// The bits that every scalar of a constant has, if they are the same.
    pub fn uniform_bits(&self, value: Value) -> Option<u64> {
        match self.get(value)? {
            Constant::Scalar(bits) => Some(bits),
            Constant::Composite([first, rest @ ..]) if rest.iter().all(|part| part == first) => {
                self.uniform_bits(*first)
            }
            _ => None,
        }
    }

    #[inline]
    pub fn is_undef(&self, value: Value) -> bool {
        value.is_constant() && matches!(self.entries[value.index()].1, Stored::Undef)
    }

    /// A scalar with these bits, cut to its width.
    #[inline]
    pub fn scalar(&mut self, scalar: Scalar, bits: u64) -> Value {
        let known = (scalar == Scalar::U32 && bits < self.small.len() as u64).then(|| self.small[bits as usize]);
        match known {
            Some(Some(value)) => value,
            Some(None) => {
                let value = self.intern_scalar(scalar, bits);
                *self.small[bits as usize].insert(value)
            }
            None => self.intern_scalar(scalar, bits),
        }
    }

    #[inline(never)]
    fn intern_scalar(&mut self, scalar: Scalar, bits: u64) -> Value {
        self.intern(Type::scalar(scalar), Constant::Scalar(bits & mask(scalar)))
    }

    /// A numeric constant with these bits in every scalar.
    pub fn splat_bits(&mut self, ty: Type, bits: u64) -> Value {
        match ty.element() {
            Some(scalar) if ty.is_scalar() => self.scalar(scalar, bits),
            _ => {
                let count = if ty.is_matrix() { ty.rows() } else { ty.lanes() };
                let parts: SmallVec<[Value; 4]> = smallvec![self.splat_bits(ty.numeric_part(), bits); count as usize];
                self.composite(ty, &parts)
            }
        }
    }

    /// A numeric constant with the nearest value to `number` in every scalar.
    pub fn number(&mut self, ty: Type, number: f64) -> Value {
        self.splat_bits(ty, ty.element().map_or(0, |scalar| number_to_bits(scalar, number)))
    }

    pub fn composite(&mut self, ty: Type, parts: &[Value]) -> Value {
        self.intern(ty, Constant::Composite(parts))
    }

    pub fn undef(&mut self, ty: Type) -> Value {
        self.intern(ty, Constant::Undef)
    }

    pub(crate) fn zero_aggregate(&mut self, ty: Type) -> Value {
        self.intern(ty, Constant::Zero)
    }

    #[inline(always)]
    fn intern(&mut self, ty: Type, constant: Constant<'_>) -> Value {
        let Constants { entries, parts, table, .. } = &*self;
        let hash = FxBuildHasher.hash_one((ty, constant));
        let same = |&index: &u32| entries[index as usize].0 == ty && view(parts, entries[index as usize].1) == constant;
        table.find(hash, same).copied().map_or_else(|| self.add(ty, constant, hash), Value::constant)
    }

    #[inline(never)]
    fn add(&mut self, ty: Type, constant: Constant<'_>, hash: u64) -> Value {
        let Constants { entries, parts, table, .. } = self;
        if entries.is_empty() {
            (*entries, *table) = (Vec::with_capacity(USUAL_COUNT), HashTable::with_capacity(USUAL_COUNT));
        }
        let stored = match constant {
            Constant::Scalar(bits) => Stored::Scalar(bits),
            Constant::Composite(new) => {
                parts.extend_from_slice(new);
                Stored::Composite { start: (parts.len() - new.len()) as u32, count: new.len() as u32 }
            }
            Constant::Zero => Stored::Zero,
            Constant::Undef => Stored::Undef,
        };
        let index = entries.len() as u32;
        entries.push((ty, stored));
        table.insert_unique(hash, index, |&index| {
            let (ty, stored) = entries[index as usize];
            FxBuildHasher.hash_one((ty, view(parts, stored)))
        });
        Value::constant(index)
    }
}

#[inline(always)]
fn view(parts: &[Value], stored: Stored) -> Constant<'_> {
    match stored {
        Stored::Scalar(bits) => Constant::Scalar(bits),
        Stored::Composite { start, count } => Constant::Composite(&parts[start as usize..][..count as usize]),
        Stored::Zero => Constant::Zero,
        Stored::Undef => Constant::Undef,
    }
}

/// The bits of the nearest value of a scalar type.
pub fn number_to_bits(scalar: Scalar, number: f64) -> u64 {
    match scalar {
        _ if scalar.is_float() => float_to_bits(scalar, number),
        Scalar::Bool => u64::from(number != 0.0),
        _ => number as i64 as u64 & mask(scalar),
    }
}

/// The bits of the nearest float of this width.
pub fn float_to_bits(scalar: Scalar, number: f64) -> u64 {
    match scalar.bits() {
        16 => f16::from_f64(number).to_bits().into(),
        32 => (number as f32).to_bits().into(),
        _ => number.to_bits(),
    }
}

pub fn float_from_bits(scalar: Scalar, bits: u64) -> f64 {
    match scalar.bits() {
        16 => f16::from_bits(bits as u16).to_f64(),
        32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}

/// An integer's bits, read as signed.
pub fn sign_extend(scalar: Scalar, bits: u64) -> i64 {
    (bits as i64) << (64 - scalar.bits()) >> (64 - scalar.bits())
}
