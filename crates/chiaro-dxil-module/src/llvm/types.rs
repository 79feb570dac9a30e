//! Types. A type's parts always have lower ids than it has, so none is recursive.

use rustc_hash::FxHashMap;

use super::interned::Interned;

ids! {
    /// The default is `void`.
    Type;
    AddressSpace;
}

impl AddressSpace {
    pub const DEFAULT: AddressSpace = AddressSpace(0);
    pub const GROUP_SHARED: AddressSpace = AddressSpace(3);
    pub const NODE_RECORD: AddressSpace = AddressSpace(6);
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum TypeDef {
    Void,
    Label,
    Metadata,
    Int(u32),
    Float(u32),
    Pointer {
        pointee: Type,
        space: AddressSpace,
    },
    Array {
        element: Type,
        length: u64,
    },
    Vector {
        element: Type,
        length: u32,
    },
    /// A literal struct has an empty name.
    Struct {
        name: Box<str>,
        fields: Box<[Type]>,
        packed: bool,
    },
    Opaque {
        name: Box<str>,
    },
    Function {
        result: Type,
        parameters: Box<[Type]>,
    },
}

macro_rules! fixed_types {
    ($($id:literal $name:ident = $def:expr;)*) => {
        impl Type { $(pub const $name: Type = Type($id);)* }

        const FIXED: &[TypeDef] = &[$($def,)*];
    };
}

fixed_types! {
    0 VOID = TypeDef::Void;
    1 LABEL = TypeDef::Label;
    2 METADATA = TypeDef::Metadata;
    3 I1 = TypeDef::Int(1);
    4 I8 = TypeDef::Int(8);
    5 I16 = TypeDef::Int(16);
    6 I32 = TypeDef::Int(32);
    7 I64 = TypeDef::Int(64);
    8 F16 = TypeDef::Float(16);
    9 F32 = TypeDef::Float(32);
    10 F64 = TypeDef::Float(64);
}

impl Type {
    /// Whether it is one of DXIL's integer types.
    pub fn is_int(self) -> bool {
        (Type::I1..=Type::I64).contains(&self)
    }

    pub fn is_float(self) -> bool {
        (Type::F16..=Type::F64).contains(&self)
    }
}

/// What would otherwise take a walk over a type's parts.
#[derive(Clone, Copy, Debug)]
struct Shape {
    /// Size and alignment in bytes, with minimum-precision types and then with native 16-bit ones.
    layouts: [(u64, u64); 2],
    depth: u32,
}

#[derive(Clone, Debug)]
pub struct Types {
    defs: Interned<TypeDef>,
    shapes: Vec<Shape>,
    names: FxHashMap<Box<str>, Type>,
}

impl Default for Types {
    fn default() -> Types {
        const USUAL_COUNT: usize = 56;
        let mut types = Types {
            defs: Interned::with_capacity(USUAL_COUNT),
            shapes: Vec::with_capacity(USUAL_COUNT),
            names: FxHashMap::with_capacity_and_hasher(USUAL_COUNT / 2, Default::default()),
        };
        for def in FIXED {
            types.shapes.push(types.shape_of(def));
            types.defs.push(def.clone());
        }
        types
    }
}

impl TypeDef {
    /// The types that this one is made of.
    pub fn parts(&self) -> impl Iterator<Item = Type> {
        let (first, rest): (Option<Type>, &[Type]) = match self {
            TypeDef::Pointer { pointee: one, .. }
            | TypeDef::Array { element: one, .. }
            | TypeDef::Vector { element: one, .. } => (Some(*one), &[]),
            TypeDef::Struct { fields, .. } => (None, fields),
            TypeDef::Function { result, parameters } => (Some(*result), parameters),
            _ => (None, &[]),
        };
        first.into_iter().chain(rest.iter().copied())
    }

    /// The name of a struct that has one.
    pub fn name(&self) -> Option<&str> {
        match self {
            TypeDef::Struct { name, .. } | TypeDef::Opaque { name } if !name.is_empty() => Some(name),
            _ => None,
        }
    }
}

impl Types {
    #[inline]
    pub fn get(&self, ty: Type) -> &TypeDef {
        &self.defs.items[ty.index()]
    }

    /// One more than the highest type's id.
    pub fn count(&self) -> usize {
        self.defs.items.len()
    }

    /// A struct whose name is taken by a different one gets a numbered suffix.
    pub fn intern(&mut self, mut def: TypeDef) -> Type {
        use TypeDef::{Float, Int, Label, Metadata, Void};
        if matches!(def, Void | Label | Metadata | Int(_) | Float(_))
            && let Some(id) = FIXED.iter().position(|fixed| *fixed == def)
        {
            return Type(id as u32);
        }
        if let TypeDef::Struct { name, .. } | TypeDef::Opaque { name } = &def {
            let stem = name.len();
            let mut suffix = 0;
            while def.name().and_then(|name| self.find(name)).is_some_and(|other| *self.get(other) != def) {
                if let TypeDef::Struct { name, .. } | TypeDef::Opaque { name } = &mut def {
                    *name = format!("{}.{suffix}", &name[..stem]).into();
                }
                suffix += 1;
            }
        }
        let ty = Type(self.defs.intern(def));
        if ty.index() == self.shapes.len() {
            self.shapes.push(self.shape_of(self.get(ty)));
            if let Some(name) = self.get(ty).name() {
                self.names.insert(name.into(), ty);
            }
        }
        ty
    }

    #[inline(never)]
    fn shape_of(&self, def: &TypeDef) -> Shape {
        let depth = def.parts().map(|part| self.depth(part) + 1).max().unwrap_or(0);
        Shape { layouts: [false, true].map(|native| self.measure(def, native)), depth }
    }

    fn measure(&self, def: &TypeDef, native_16bit: bool) -> (u64, u64) {
        match def {
            &(TypeDef::Int(bits) | TypeDef::Float(bits)) => {
                let bytes = u64::from(bits).div_ceil(8).next_power_of_two();
                let bytes = if native_16bit && bits > 1 { bytes } else { bytes.max(4) };
                (bytes, bytes)
            }
            TypeDef::Pointer { .. } => (4, 4),
            &TypeDef::Array { element, length } => {
                (self.size(element, native_16bit).saturating_mul(length), self.align(element, native_16bit))
            }
            &TypeDef::Vector { element, length } => {
                (self.size(element, native_16bit).saturating_mul(length.into()), self.align(element, native_16bit))
            }
            TypeDef::Struct { fields, packed, .. } => {
                let round = |size: u64, align| size.checked_next_multiple_of(align).unwrap_or(u64::MAX);
                let (size, align) = fields.iter().fold((0, 1), |(size, most), &field| {
                    let align = if *packed { 1 } else { self.align(field, native_16bit) };
                    (round(size, align).saturating_add(self.size(field, native_16bit)), align.max(most))
                });
                (round(size, align), align)
            }
            _ => (0, 1),
        }
    }

    /// The bytes that a value takes in memory, under the module's data layout.
    pub fn size(&self, ty: Type, native_16bit: bool) -> u64 {
        self.shapes[ty.index()].layouts[usize::from(native_16bit)].0
    }

    pub fn align(&self, ty: Type, native_16bit: bool) -> u64 {
        self.shapes[ty.index()].layouts[usize::from(native_16bit)].1
    }

    /// How deeply other types nest in this one.
    pub fn depth(&self, ty: Type) -> u32 {
        self.shapes[ty.index()].depth
    }

    pub fn find(&self, name: &str) -> Option<Type> {
        self.names.get(name).copied()
    }

    pub fn pointer(&mut self, pointee: Type, space: AddressSpace) -> Type {
        self.intern(TypeDef::Pointer { pointee, space })
    }

    pub fn array(&mut self, element: Type, length: u64) -> Type {
        self.intern(TypeDef::Array { element, length })
    }

    pub fn vector(&mut self, element: Type, length: u32) -> Type {
        self.intern(TypeDef::Vector { element, length })
    }

    /// The same name and fields give the same type. An empty name gives a literal struct.
    pub fn structure(&mut self, name: &str, fields: &[Type]) -> Type {
        match self.find(name) {
            Some(ty) if self.fields(ty) == fields => ty,
            _ => self.intern(TypeDef::Struct { name: name.into(), fields: fields.into(), packed: false }),
        }
    }

    pub fn function(&mut self, result: Type, parameters: &[Type]) -> Type {
        self.intern(TypeDef::Function { result, parameters: parameters.into() })
    }

    /// A struct's fields; none for other types.
    pub fn fields(&self, ty: Type) -> &[Type] {
        match self.get(ty) {
            TypeDef::Struct { fields, .. } => fields,
            _ => &[],
        }
    }

    /// A function type's result and parameters.
    pub fn signature(&self, ty: Type) -> Option<(Type, &[Type])> {
        match self.get(ty) {
            TypeDef::Function { result, parameters } => Some((*result, parameters)),
            _ => None,
        }
    }

    pub fn pointee(&self, ty: Type) -> Option<Type> {
        match *self.get(ty) {
            TypeDef::Pointer { pointee, .. } => Some(pointee),
            _ => None,
        }
    }

    pub fn space(&self, ty: Type) -> Option<AddressSpace> {
        match *self.get(ty) {
            TypeDef::Pointer { space, .. } => Some(space),
            _ => None,
        }
    }

    /// The number of fields or elements of an aggregate or vector.
    pub fn length(&self, ty: Type) -> Option<u64> {
        match self.get(ty) {
            TypeDef::Array { length, .. } => Some(*length),
            TypeDef::Vector { length, .. } => Some((*length).into()),
            TypeDef::Struct { fields, .. } => Some(fields.len() as u64),
            _ => None,
        }
    }

    /// The type of a field or element, if the index is in range.
    pub fn member(&self, ty: Type, index: u64) -> Option<Type> {
        match self.get(ty) {
            _ if index >= self.length(ty)? => None,
            TypeDef::Struct { fields, .. } => Some(fields[index as usize]),
            def => def.parts().next(),
        }
    }

    /// What is left under any levels of array.
    pub fn without_arrays(&self, mut ty: Type) -> Type {
        while let TypeDef::Array { element, .. } = *self.get(ty) {
            ty = element;
        }
        ty
    }

    /// A vector's element, or the type itself.
    pub fn scalar(&self, ty: Type) -> Type {
        match *self.get(ty) {
            TypeDef::Vector { element, .. } => element,
            _ => ty,
        }
    }

    /// The width of an integer or floating-point type.
    pub fn bits(&self, ty: Type) -> Option<u32> {
        match *self.get(ty) {
            TypeDef::Int(bits) | TypeDef::Float(bits) => Some(bits),
            _ => None,
        }
    }

    /// The type of a comparison of two values of this type.
    pub fn comparison(&mut self, ty: Type) -> Type {
        match *self.get(ty) {
            TypeDef::Vector { length, .. } => self.vector(Type::I1, length),
            _ => Type::I1,
        }
    }
}

/// The deepest that types, constants and metadata may nest in input.
pub const MAX_DEPTH: u32 = 256;
/// The most parts that a type or constant in input may have when it is written out, shared ones counted each time.
pub const MAX_PARTS: u64 = 1 << 24;
