//! Types. The ids of scalars, vectors, matrices and pointers are computed; the rest are interned in [`Types`].

use chiaro_source::Loc;
use rustc_hash::FxHashMap;

use crate::module::{Foreign, ForeignDecoration};
use crate::resource::HandleType;
use crate::{GlobalId, Value};

named_enum! {
    /// Integer types record a sign for interfaces and reflection, but only the opcode decides behaviour.
    /// `Min*` types compute with at least 16 bits and take 32 in memory; their constants hold 16-bit patterns.
    pub enum Scalar { Bool, I8, U8, I16, U16, I32, U32, I64, U64, MinI16, MinU16, F16, F32, F64, MinF16 }
}

impl Scalar {
    /// The width of a value.
    pub const fn bits(self) -> u32 {
        use Scalar::*;
        match self {
            Bool => 1,
            I8 | U8 => 8,
            I16 | U16 | F16 | MinI16 | MinU16 | MinF16 => 16,
            I32 | U32 | F32 => 32,
            I64 | U64 | F64 => 64,
        }
    }

    /// The size in a buffer.
    pub const fn bytes(self) -> u32 {
        if matches!(self, Scalar::Bool) || self.is_min_precision() { 4 } else { self.bits() / 8 }
    }

    pub const fn is_float(self) -> bool {
        self as u8 >= Scalar::F16 as u8
    }

    pub const fn is_int(self) -> bool {
        !self.is_float() && !matches!(self, Scalar::Bool)
    }

    /// Whether it is a signed integer.
    pub const fn is_signed(self) -> bool {
        matches!(self, Scalar::I8 | Scalar::I16 | Scalar::I32 | Scalar::I64 | Scalar::MinI16)
    }

    pub const fn is_min_precision(self) -> bool {
        matches!(self, Scalar::MinI16 | Scalar::MinU16 | Scalar::MinF16)
    }

    /// The unsigned integer of the same width and precision.
    pub const fn unsigned(self) -> Scalar {
        use Scalar::*;
        match self {
            Bool => Bool,
            I8 | U8 => U8,
            I16 | U16 | F16 => U16,
            I32 | U32 | F32 => U32,
            I64 | U64 | F64 => U64,
            MinI16 | MinU16 | MinF16 => MinU16,
        }
    }

    /// The signed integer of the same width and precision.
    pub const fn signed(self) -> Scalar {
        match self {
            Scalar::Bool => Scalar::Bool,
            _ => Scalar::ALL[self.unsigned() as usize - 1],
        }
    }
}

named_enum! {
    /// Where a pointer points.
    pub enum Space {
        /// Local variables.
        Function,
        /// Globals with one copy for each invocation.
        Private,
        /// Globals that always hold their initialiser.
        Constant,
        Workgroup,
        Input,
        Output,
        /// Resource declarations: loading from here gives a handle.
        Handle,
        /// The contents of constant buffers, texture buffers and push constants.
        Uniform,
        /// The contents of buffers that the shader cannot write.
        ReadOnlyStorage,
        Storage,
        /// A texel, for atomics only.
        Texel,
        /// Memory reached through a 64-bit address.
        Physical,
        /// The payload or callable data that a ray-tracing stage is given.
        Payload,
        HitAttribute,
        /// What an amplification shader hands to its mesh shaders, as they see it.
        TaskPayload,
        NodeRecord,
    }
}

impl Space {
    /// Whether two loads from one address always agree.
    pub fn is_read_only(self) -> bool {
        use Space::*;
        matches!(self, Constant | Input | Handle | Uniform | ReadOnlyStorage | TaskPayload)
    }
}

named_enum! {
    /// The range that a float's storage format holds.
    #[derive(Default)]
    pub enum Norm { #[default] None, Signed, Unsigned }
}

/// Equal types have equal ids.
///
/// Below `INTERNED`, bits 0 to 3 hold the scalar plus one, bits 4 to 7 the rows of a matrix and bits 8 to 18 the
/// lanes of a vector or of a row. The top byte holds a pointer's space plus one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Type(u32);

const INTERNED: u32 = 1 << 19;
const POINTER_SHIFT: u32 = 24;

impl Type {
    pub const VOID: Type = Type(0);
    pub const BOOL: Type = Type::scalar(Scalar::Bool);
    pub const I32: Type = Type::scalar(Scalar::I32);
    pub const U32: Type = Type::scalar(Scalar::U32);
    pub const U64: Type = Type::scalar(Scalar::U64);
    pub const F32: Type = Type::scalar(Scalar::F32);
    pub const F64: Type = Type::scalar(Scalar::F64);

    pub const fn scalar(scalar: Scalar) -> Type {
        Type(scalar as u32 + 1)
    }

    /// A vector of 1 to 1024 lanes. One lane is a type apart from the scalar.
    pub const fn vector(scalar: Scalar, lanes: u32) -> Type {
        Type(Type::scalar(scalar).0 | lanes << 8)
    }

    /// The scalar for one lane, and a vector for more.
    pub const fn lanes_of(scalar: Scalar, lanes: u32) -> Type {
        if lanes == 1 { Type::scalar(scalar) } else { Type::vector(scalar, lanes) }
    }

    /// `rows` vectors of `columns` lanes, 1 to 4 each. HLSL's rows are these rows, and so are GLSL's and SPIR-V's
    /// columns: those languages see the transpose. With no rows it is a vector, and with no columns either a scalar.
    pub const fn matrix(scalar: Scalar, rows: u32, columns: u32) -> Type {
        Type(Type::vector(scalar, columns).0 | rows << 4)
    }

    /// A pointer to this type, which is not itself a pointer.
    pub const fn pointer(self, space: Space) -> Type {
        Type(self.0 | (space as u32 + 1) << POINTER_SHIFT)
    }

    pub const fn is_pointer(self) -> bool {
        self.0 >> POINTER_SHIFT != 0
    }

    /// What a pointer points to. Any other type gives itself.
    pub const fn pointee(self) -> Type {
        Type(self.0 & ((1 << POINTER_SHIFT) - 1))
    }

    pub fn space(self) -> Option<Space> {
        self.is_pointer().then(|| Space::from_imm((self.0 >> POINTER_SHIFT) - 1))
    }

    /// Whether it is a scalar, a vector or a matrix.
    pub const fn is_numeric(self) -> bool {
        self.0 != 0 && self.0 < INTERNED
    }

    pub const fn is_scalar(self) -> bool {
        self.0 != 0 && self.0 < 16
    }

    pub const fn is_vector(self) -> bool {
        (self.0 >= 16) & (self.0 & !(INTERNED - 1 - 0xF0) == 0)
    }

    pub const fn is_matrix(self) -> bool {
        (self.0 < INTERNED) & (self.0 & 0xF0 != 0)
    }

    /// The scalar of a numeric type.
    pub const fn element(self) -> Option<Scalar> {
        const BY_CODE: &[Option<Scalar>; 16] = &{
            let (mut table, mut index) = ([None; 16], 0);
            while index < Scalar::ALL.len() {
                table[index + 1] = Some(Scalar::ALL[index]);
                index += 1;
            }
            table
        };
        if self.0 < INTERNED { BY_CODE[self.0 as usize & 15] } else { None }
    }

    /// The lanes of a vector or of a matrix's row, and otherwise 1.
    pub const fn lanes(self) -> u32 {
        if self.0.wrapping_sub(1 << 8) < INTERNED - (1 << 8) { self.0 >> 8 } else { 1 }
    }

    /// The rows of a matrix, and otherwise 1.
    pub const fn rows(self) -> u32 {
        if self.is_matrix() { self.0 >> 4 & 15 } else { 1 }
    }

    /// A numeric type of the same shape with another scalar.
    pub const fn with_element(self, scalar: Scalar) -> Type {
        Type(self.0 & !15 | Type::scalar(scalar).0)
    }

    /// A matrix's row, or a vector's scalar.
    pub const fn numeric_part(self) -> Type {
        Type(self.0 & if self.is_matrix() { !0xF0 } else { 15 })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Length {
    Fixed(u32),
    /// Set by the host: the tail of a buffer, or an unbounded range of resources.
    Runtime,
    /// The value of a specialisation constant.
    Specialised(GlobalId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StructId(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TypeKind {
    Void,
    Scalar(Scalar),
    Vector(Scalar, u32),
    /// Rows, then columns.
    Matrix(Scalar, u32, u32),
    Pointer(Type, Space),
    Array(Type, Length),
    Struct(StructId),
    Handle(HandleType),
    /// The state of an inline ray query, with its constant ray flags. It is only ever used through a pointer.
    RayQuery(u32),
    /// A 64-bit address of a value of this type, which can be kept in memory.
    Address(Type),
    /// An index into [`Types::foreign`].
    Foreign(u32),
}

/// Structs are told apart by identity, not by their members.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct StructType {
    /// With its namespaces and template arguments.
    pub name: String,
    pub members: Vec<Member>,
    /// Whether the first member is a base class.
    pub has_base: bool,
    /// Whether it was declared with `class`.
    pub is_class: bool,
    /// Whether its members carry [`Member::payload_access`].
    pub is_ray_payload: bool,
    /// Whether node shaders that share it as an input record track their writes.
    pub tracks_sharing: bool,
    /// Whether it is an interface block of inputs, outputs or shared memory.
    pub is_block: bool,
    /// Its layout behind an address or in shared memory, if the source gives one.
    pub layout: Option<crate::layout::Rules>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Member {
    pub name: String,
    pub ty: Type,
    /// Whether a matrix's rows, rather than its columns, are contiguous in a buffer. It reaches through arrays.
    pub row_major: bool,
    /// Whether Direct3D finds this matrix's place in a register as if it had the other order.
    pub aligns_transposed: bool,
    /// Whether Direct3D keeps it out of the registers of full precision, whatever its type.
    pub packs_as_min_precision: bool,
    pub norm: Norm,
    pub precise: bool,
    /// The byte offset from `packoffset` or `register(c)`.
    pub packed_offset: Option<u32>,
    /// The byte offset from `vk::offset` or GLSL's `offset`.
    pub vulkan_offset: Option<u32>,
    /// The bit-fields that this integer holds.
    pub bit_fields: Vec<BitField>,
    /// Its semantic, which reflection and node records read.
    pub semantic: Option<String>,
    /// Two bits (read, write) at bits 0, 4, 8 and 12 for the caller, closest-hit, miss and any-hit stages.
    pub payload_access: u16,
    pub decorations: Vec<ForeignDecoration>,
    pub loc: Loc,
}

#[derive(Clone, Debug, PartialEq)]
pub struct BitField {
    pub name: String,
    pub scalar: Scalar,
    pub offset: u32,
    pub width: u32,
}

#[derive(Clone, Debug, Default)]
pub struct Types {
    kinds: Vec<TypeKind>,
    ids: FxHashMap<TypeKind, Type>,
    structs: Vec<StructType>,
    tuples: FxHashMap<Vec<Type>, Type>,
    /// The length of each specialised array when the host sets nothing, which is what layouts count.
    pub(crate) default_lengths: FxHashMap<GlobalId, u32>,
    /// Types with no native meaning, each with its operands.
    pub foreign: Vec<(Foreign, Vec<ForeignTypeOperand>)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ForeignTypeOperand {
    Type(Type),
    Constant(Value),
    Literal(u32),
}

impl Types {
    #[inline]
    pub fn kind(&self, ty: Type) -> TypeKind {
        match (ty.element(), ty.space()) {
            (Some(scalar), _) if ty.is_scalar() => TypeKind::Scalar(scalar),
            (Some(scalar), _) if ty.is_matrix() => TypeKind::Matrix(scalar, ty.rows(), ty.lanes()),
            (Some(scalar), _) => TypeKind::Vector(scalar, ty.lanes()),
            (_, Some(space)) => TypeKind::Pointer(ty.pointee(), space),
            _ if ty == Type::VOID => TypeKind::Void,
            _ => self.kinds[(ty.0 - INTERNED) as usize],
        }
    }

    /// The kind of a type that is not void, numeric or a pointer.
    #[inline]
    fn interned_kind(&self, ty: Type) -> Option<&TypeKind> {
        self.kinds.get(ty.0.wrapping_sub(INTERNED) as usize)
    }

    pub fn intern(&mut self, kind: TypeKind) -> Type {
        match kind {
            TypeKind::Void => Type::VOID,
            TypeKind::Scalar(scalar) => Type::scalar(scalar),
            TypeKind::Vector(scalar, lanes) => Type::vector(scalar, lanes),
            TypeKind::Matrix(scalar, rows, columns) => Type::matrix(scalar, rows, columns),
            TypeKind::Pointer(pointee, space) => pointee.pointer(space),
            _ => self.intern_hashed(kind),
        }
    }

    #[inline(never)]
    fn intern_hashed(&mut self, kind: TypeKind) -> Type {
        if self.kinds.is_empty() {
            const USUAL_COUNT: usize = 28;
            (self.kinds, self.ids) =
                (Vec::with_capacity(USUAL_COUNT), FxHashMap::with_capacity_and_hasher(USUAL_COUNT, Default::default()));
        }
        *self.ids.entry(kind).or_insert_with(|| {
            self.kinds.push(kind);
            Type(INTERNED + self.kinds.len() as u32 - 1)
        })
    }

    /// The interned types, in order of creation.
    pub fn interned(&self) -> impl ExactSizeIterator<Item = Type> + use<> {
        (0..self.kinds.len() as u32).map(|index| Type(INTERNED + index))
    }

    pub fn array(&mut self, element: Type, length: u32) -> Type {
        self.intern(TypeKind::Array(element, Length::Fixed(length)))
    }

    pub fn handle(&mut self, handle: HandleType) -> Type {
        self.intern(TypeKind::Handle(handle))
    }

    /// A new struct, distinct from every other.
    pub fn new_struct(&mut self, definition: StructType) -> Type {
        self.structs.push(definition);
        self.intern(TypeKind::Struct(StructId(self.structs.len() as u32 - 1)))
    }

    /// The nameless struct that an instruction with several results gives.
    pub fn tuple(&mut self, types: &[Type]) -> Type {
        if let Some(&known) = self.tuples.get(types) {
            return known;
        }
        let members = types.iter().map(|&ty| Member { ty, ..Member::default() }).collect();
        let tuple = self.new_struct(StructType { members, ..StructType::default() });
        self.tuples.insert(types.to_vec(), tuple);
        tuple
    }

    pub fn is_tuple(&self, ty: Type) -> bool {
        let members = |it: &StructType| it.members.iter().map(|member| member.ty).collect::<Vec<_>>();
        self.as_struct(ty).is_some_and(|it| it.name.is_empty() && self.tuples.get(&members(it)) == Some(&ty))
    }

    pub fn as_struct(&self, ty: Type) -> Option<&StructType> {
        match *self.interned_kind(ty)? {
            TypeKind::Struct(id) => Some(&self.structs[id.0 as usize]),
            _ => None,
        }
    }

    /// For completing a struct that holds its own address.
    pub fn as_struct_mut(&mut self, ty: Type) -> Option<&mut StructType> {
        match *self.interned_kind(ty)? {
            TypeKind::Struct(id) => Some(&mut self.structs[id.0 as usize]),
            _ => None,
        }
    }

    pub fn as_handle(&self, ty: Type) -> Option<HandleType> {
        match *self.interned_kind(ty)? {
            TypeKind::Handle(handle) => Some(handle),
            _ => None,
        }
    }

    /// Whether it is an array or a struct.
    pub fn is_aggregate(&self, ty: Type) -> bool {
        matches!(self.interned_kind(ty), Some(TypeKind::Array(..) | TypeKind::Struct(_)))
    }

    /// How many lanes, rows, elements or members a type has, if it has a fixed number.
    pub fn part_count(&self, ty: Type) -> Option<u32> {
        match self.kind(ty) {
            TypeKind::Vector(_, count) | TypeKind::Matrix(_, count, _) | TypeKind::Array(_, Length::Fixed(count)) => {
                Some(count)
            }
            TypeKind::Struct(id) => Some(self.structs[id.0 as usize].members.len() as u32),
            _ => None,
        }
    }

    /// The type of a lane, row, element or member. Only a struct reads `index`.
    #[inline]
    pub fn part(&self, ty: Type, index: u32) -> Type {
        match self.interned_kind(ty) {
            Some(&TypeKind::Array(element, _)) => element,
            Some(TypeKind::Struct(id)) => self.structs[id.0 as usize].members[index as usize].ty,
            _ => ty.numeric_part(),
        }
    }

    /// A type without its outer arrays.
    pub fn innermost(&self, mut ty: Type) -> Type {
        while let Some(&TypeKind::Array(element, _)) = self.interned_kind(ty) {
            ty = element;
        }
        ty
    }
}
