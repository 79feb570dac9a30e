//! HLSL's types. The ids of numeric types are computed, and the rest are interned.

use chiaro_source::{Span, Symbol};
use rustc_hash::FxHashMap;

use crate::{Attribute, Base, Modifiers, Object, Variable};

/// Equal types have equal ids. Qualifiers are no part of a type: declarations keep them as [`Modifiers`].
///
/// Below `INTERNED`, bits 0 to 4 hold the base plus one, bits 5 to 7 the columns and bits 8 to 10 the rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ty(u32);

const INTERNED: u32 = 1 << 11;

impl Ty {
    pub const VOID: Ty = Ty(0);
    /// The type of what has already been reported. Nothing more is said about it.
    pub const ERROR: Ty = Ty(INTERNED);
    pub const STRING: Ty = Ty(INTERNED + 1);
    pub const BOOL: Ty = Ty::scalar(Base::Bool);
    pub const INT: Ty = Ty::scalar(Base::Int);
    pub const UINT: Ty = Ty::scalar(Base::Uint);
    pub const FLOAT: Ty = Ty::scalar(Base::Float);

    pub const fn scalar(base: Base) -> Ty {
        Ty(base as u32 + 1)
    }

    /// Of 1 to 4 lanes.
    pub const fn vector(base: Base, lanes: u32) -> Ty {
        Ty(Ty::scalar(base).0 | lanes << 5)
    }

    /// The scalar for one lane, and a vector for more.
    pub const fn lanes_of(base: Base, lanes: u32) -> Ty {
        if lanes == 1 { Ty::scalar(base) } else { Ty::vector(base, lanes) }
    }

    pub const fn matrix(base: Base, rows: u32, columns: u32) -> Ty {
        Ty(Ty::vector(base, columns).0 | rows << 8)
    }

    /// Whether it is a scalar, a vector or a matrix.
    pub const fn is_numeric(self) -> bool {
        self.0.wrapping_sub(1) < INTERNED - 1
    }

    pub const fn is_scalar(self) -> bool {
        self.0 != 0 && self.0 < 32
    }

    pub const fn is_vector(self) -> bool {
        self.0 >= 32 && self.0 < 256
    }

    pub const fn is_matrix(self) -> bool {
        self.0 >= 256 && self.0 < INTERNED
    }

    /// The scalar of a numeric type.
    pub const fn base(self) -> Option<Base> {
        const BY_CODE: &[Option<Base>; 32] = &{
            let (mut table, mut index) = ([None; 32], 0);
            while index < Base::ALL.len() {
                table[index + 1] = Some(Base::ALL[index]);
                index += 1;
            }
            table
        };
        if self.0 < INTERNED { BY_CODE[self.0 as usize & 31] } else { None }
    }

    /// The lanes of a vector or the columns of a matrix, and otherwise 1.
    pub const fn columns(self) -> u32 {
        if self.is_vector() || self.is_matrix() { self.0 >> 5 & 7 } else { 1 }
    }

    pub const fn rows(self) -> u32 {
        if self.is_matrix() { self.0 >> 8 } else { 1 }
    }

    /// A numeric type's rows and columns. A vector has no rows, and a scalar has neither.
    pub(crate) const fn written_shape(self) -> (u32, u32) {
        (self.0 >> 8, self.0 >> 5 & 7)
    }

    /// The scalars in a numeric type.
    pub const fn size(self) -> u32 {
        self.rows() * self.columns()
    }

    /// A numeric type of the same shape with another base.
    pub const fn with_base(self, base: Base) -> Ty {
        Ty(self.0 & !31 | Ty::scalar(base).0)
    }

    pub fn is_literal(self) -> bool {
        self.base().is_some_and(Base::is_literal)
    }

    /// The same type, with `int` or `float` for a literal base.
    pub fn concrete(self) -> Ty {
        self.base().map_or(self, |base| self.with_base(base.concrete()))
    }

    /// Where it comes among the types that are neither numeric nor void. The others are past all of those.
    pub const fn position(self) -> usize {
        self.0.wrapping_sub(INTERNED) as usize
    }

    /// The type of the integer that holds a bit-field of this type.
    pub fn holder(self) -> Ty {
        if self == Ty::BOOL { Ty::UINT } else { self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TyKind {
    Void,
    Error,
    String,
    Scalar(Base),
    Vector(Base, u32),
    /// Rows, then columns.
    Matrix(Base, u32, u32),
    /// With no length, it is unbounded or waits for its initialiser.
    Array(Ty, Option<u32>),
    Struct(u32),
    Enum(u32),
    Object(Object),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TemplateArg {
    /// With the `const`, order and norm that were written on it.
    Type(Ty, Modifiers),
    Int(i64),
}

#[derive(Clone, Debug, Default)]
pub struct StructDef {
    /// Empty for an anonymous struct.
    pub name: Symbol,
    /// The namespaces and structs around it, outermost first.
    pub path: Vec<Symbol>,
    pub template_args: Vec<TemplateArg>,
    pub is_class: bool,
    pub is_final: bool,
    pub base: Option<Ty>,
    pub fields: Vec<Field>,
    pub attributes: Vec<Attribute>,
    /// Whether its closing brace has been seen.
    pub complete: bool,
    /// Whether its definition has begun.
    pub is_begun: bool,
    /// The scalars and objects in it, saturating.
    pub leaves: u64,
    pub has_objects: bool,
    pub has_bit_fields: bool,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Field {
    pub variable: Variable,
    /// Its member in the IR's struct, where a base class comes first and neighbouring bit-fields share one.
    pub slot: u32,
    pub bits: Option<BitRange>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BitRange {
    pub offset: u32,
    pub width: u32,
}

#[derive(Clone, Debug)]
pub struct EnumDef {
    pub name: Symbol,
    pub path: Vec<Symbol>,
    pub underlying: Base,
    /// Whether it is an `enum class`.
    pub scoped: bool,
    /// Whether it names no type and its values fit both `int` and `uint`. It computes as the first, and its bit-fields
    /// are unsigned.
    pub is_either_sign: bool,
    /// Whether it is a `uint` that memory and interfaces hold as an `int`, as DXC's SPIR-V does.
    pub is_held_signed: bool,
}

#[derive(Debug)]
pub struct TypeTable {
    pub(crate) native_16bit: bool,
    kinds: Vec<TyKind>,
    ids: FxHashMap<TyKind, Ty>,
    structs: Vec<StructDef>,
    enums: Vec<EnumDef>,
    pub(crate) in_ir: FxHashMap<Ty, chiaro_ir::Type>,
}

impl TypeTable {
    pub fn new(native_16bit: bool) -> TypeTable {
        let mut kinds = Vec::with_capacity(32);
        kinds.extend([TyKind::Error, TyKind::String]);
        TypeTable {
            native_16bit,
            kinds,
            ids: FxHashMap::with_capacity_and_hasher(28, Default::default()),
            structs: Vec::new(),
            enums: Vec::new(),
            in_ir: FxHashMap::with_capacity_and_hasher(28, Default::default()),
        }
    }

    #[inline]
    pub fn kind(&self, ty: Ty) -> TyKind {
        match ty.base() {
            Some(base) if ty.is_scalar() => TyKind::Scalar(base),
            Some(base) if ty.is_vector() => TyKind::Vector(base, ty.columns()),
            Some(base) => TyKind::Matrix(base, ty.rows(), ty.columns()),
            None if ty == Ty::VOID => TyKind::Void,
            None => self.kinds[(ty.0 - INTERNED) as usize],
        }
    }

    /// The kind of a type that is neither numeric nor void.
    #[inline]
    fn interned(&self, ty: Ty) -> Option<&TyKind> {
        self.kinds.get(ty.position())
    }

    fn intern(&mut self, kind: TyKind) -> Ty {
        *self.ids.entry(kind).or_insert_with(|| {
            self.kinds.push(kind);
            Ty(INTERNED + self.kinds.len() as u32 - 1)
        })
    }

    pub fn array(&mut self, element: Ty, length: Option<u32>) -> Ty {
        if element == Ty::ERROR { element } else { self.intern(TyKind::Array(element, length)) }
    }

    pub fn object(&mut self, object: Object) -> Ty {
        self.intern(TyKind::Object(object))
    }

    /// A new struct with no members yet.
    pub fn new_struct(&mut self, definition: StructDef) -> Ty {
        self.structs.push(definition);
        self.intern(TyKind::Struct(self.structs.len() as u32 - 1))
    }

    /// Gives a struct its members, each with its width if it is a bit-field.
    pub fn complete_struct(&mut self, ty: Ty, base: Option<Ty>, members: Vec<(Variable, Option<u32>)>) {
        let mut slots = u32::from(base.is_some());
        let mut fields = Vec::with_capacity(members.len());
        // The width of the integer that bit-fields are filling, and how much of it they have used.
        let mut filling = None;
        for (variable, width) in members {
            let unit = self.arithmetic(variable.ty).base().map_or(0, |base| self.scalar(base).bytes() * 8);
            let shared = filling.zip(width).filter(|&((size, used), width)| size == unit && used + width <= size);
            let bits = width.map(|width| BitRange { offset: shared.map_or(0, |((_, used), _)| used), width });
            filling = bits.filter(|bits| bits.width > 0).map(|bits| (unit, bits.offset + bits.width));
            slots += u32::from(shared.is_none() && width != Some(0));
            fields.push(Field { variable, slot: slots.saturating_sub(1), bits });
        }
        let parts = || base.into_iter().chain(fields.iter().map(|field| field.variable.ty));
        let leaves = parts().fold(0, |sum: u64, part| sum.saturating_add(self.leaves(part)));
        let has_objects = parts().any(|part| self.has_objects(part));
        let has_bit_fields =
            fields.iter().any(|field| field.bits.is_some()) || parts().any(|part| self.has_bit_fields(part));
        if let Some(definition) = self.as_struct_mut(ty) {
            *definition = StructDef {
                base,
                fields,
                complete: true,
                leaves,
                has_objects,
                has_bit_fields,
                ..std::mem::take(definition)
            };
        }
    }

    pub fn new_enum(&mut self, definition: EnumDef) -> Ty {
        self.enums.push(definition);
        self.intern(TyKind::Enum(self.enums.len() as u32 - 1))
    }

    pub fn as_struct(&self, ty: Ty) -> Option<&StructDef> {
        match *self.interned(ty)? {
            TyKind::Struct(index) => Some(&self.structs[index as usize]),
            _ => None,
        }
    }

    /// Every struct that has an attribute.
    pub fn structs_with(&self, attribute: &str) -> Vec<Ty> {
        let has_it =
            |&ty: &Ty| self.as_struct(ty).is_some_and(|it| it.attributes.iter().any(|own| own.name == attribute));
        (INTERNED..).map(Ty).take(self.kinds.len()).filter(has_it).collect()
    }

    pub fn as_struct_mut(&mut self, ty: Ty) -> Option<&mut StructDef> {
        match *self.interned(ty)? {
            TyKind::Struct(index) => Some(&mut self.structs[index as usize]),
            _ => None,
        }
    }

    pub fn as_enum(&self, ty: Ty) -> Option<&EnumDef> {
        match *self.interned(ty)? {
            TyKind::Enum(index) => Some(&self.enums[index as usize]),
            _ => None,
        }
    }

    pub fn as_enum_mut(&mut self, ty: Ty) -> Option<&mut EnumDef> {
        match *self.interned(ty)? {
            TyKind::Enum(index) => Some(&mut self.enums[index as usize]),
            _ => None,
        }
    }

    pub fn as_object(&self, ty: Ty) -> Option<Object> {
        match *self.interned(ty)? {
            TyKind::Object(object) => Some(object),
            _ => None,
        }
    }

    /// An enum's underlying type. Any other type gives itself.
    #[inline]
    pub fn arithmetic(&self, ty: Ty) -> Ty {
        if ty.is_numeric() { ty } else { self.as_enum(ty).map_or(ty, |definition| Ty::scalar(definition.underlying)) }
    }

    /// The type that an enum computes as. Any other type gives itself.
    #[inline]
    pub fn promoted(&self, ty: Ty) -> Ty {
        match ty.is_numeric() {
            true => ty,
            false if self.as_enum(ty).is_some_and(|definition| definition.is_either_sign) => Ty::INT,
            false if self.as_enum(ty).is_some_and(|definition| definition.is_held_signed) => Ty::UINT,
            false => self.arithmetic(ty),
        }
    }

    pub fn has_bit_fields(&self, ty: Ty) -> bool {
        self.as_struct(self.innermost(ty)).is_some_and(|definition| definition.has_bit_fields)
    }

    /// A type without its outer arrays.
    pub fn innermost(&self, mut ty: Ty) -> Ty {
        while let Some(&TyKind::Array(element, _)) = self.interned(ty) {
            ty = element;
        }
        ty
    }

    /// Whether it lives in memory, not in a value: an array, a struct, a patch or a ray query.
    #[inline]
    pub fn is_aggregate(&self, ty: Ty) -> bool {
        !ty.is_numeric()
            && match self.kind(ty) {
                TyKind::Array(..) | TyKind::Struct(_) => true,
                TyKind::Object(object) => object.kind.is_patch() || object.kind == crate::ObjectKind::RayQuery,
                _ => false,
            }
    }

    /// The scalars and objects in a type, saturating.
    #[inline(always)]
    pub fn leaves(&self, ty: Ty) -> u64 {
        if ty.is_numeric() { ty.size().into() } else { self.interned_leaves(ty) }
    }

    fn interned_leaves(&self, ty: Ty) -> u64 {
        match self.interned(ty) {
            None => 0,
            Some(&TyKind::Array(element, length)) => self.leaves(element).saturating_mul(length.unwrap_or(0).into()),
            Some(&TyKind::Struct(index)) => self.structs[index as usize].leaves,
            Some(_) => 1,
        }
    }

    /// Whether it is or holds a string, or an object other than inline SPIR-V's types, which are data.
    pub fn has_objects(&self, ty: Ty) -> bool {
        match self.interned(self.innermost(ty)) {
            Some(&TyKind::Struct(index)) => self.structs[index as usize].has_objects,
            Some(TyKind::Object(object)) => object.kind != crate::ObjectKind::Foreign,
            kind => matches!(kind, Some(TyKind::String)),
        }
    }

    /// The elements of an array, or the base and members of a struct, that are not empty, each with its index in the IR.
    pub fn filled_parts(&self, ty: Ty) -> Vec<(u32, Ty)> {
        let mut parts = Vec::new();
        match (self.kind(ty), self.as_struct(ty)) {
            _ if self.leaves(ty) == 0 => {}
            (TyKind::Array(element, Some(length)), _) => parts.extend((0..length).map(|index| (index, element))),
            (_, Some(definition)) => {
                parts.extend(definition.base.map(|base| (0, base)));
                parts.extend(definition.fields.iter().map(|field| (field.slot, field.variable.ty)));
                parts.dedup_by_key(|part| part.0);
                parts.retain(|part| self.leaves(part.1) > 0);
            }
            _ => {}
        }
        parts
    }

    /// How many steps of inheritance lead from `derived` up to `base`; 0 if they are one type.
    pub fn distance_to_base(&self, derived: Ty, base: Ty) -> Option<u32> {
        let mut line = std::iter::successors(Some(derived), |&ty| self.as_struct(ty)?.base);
        line.position(|ty| ty == base).map(|steps| steps as u32)
    }
}
