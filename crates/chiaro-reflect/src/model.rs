//! The model. Names of things follow HLSL's, and sizes and offsets are in bytes.

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reflection {
    pub entries: Vec<Entry>,
    pub resources: Vec<Resource>,
    pub spec_constants: Vec<SpecConstant>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Entry {
    pub name: String,
    /// As in HLSL's `[shader("pixel")]`.
    pub stage: &'static str,
    pub threads: Option<[u32; 3]>,
    pub inputs: Vec<Parameter>,
    pub outputs: Vec<Parameter>,
    /// Patch constants, or a mesh shader's per-primitive outputs.
    pub per_primitive: Vec<Parameter>,
}

/// An input or an output, without the array that holds one for each vertex.
#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    /// Its semantic with the index, where that is recorded; otherwise its variable's name or its built-in's.
    pub name: String,
    pub is_system_value: bool,
    /// Its first register and column, or its location and component.
    pub location: Option<(u32, u32)>,
    pub ty: Type,
    pub used: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Resource {
    pub name: String,
    pub kind: ResourceKind,
    pub writable: bool,
    /// Nothing for push constants, or where a library leaves it to the linker.
    pub binding: Option<Binding>,
    /// Nothing for an array of no stated length.
    pub count: Option<u32>,
    /// A texture's: `1D`, `2D`, `3D` or `Cube`, then `MS` and `Array` as they apply.
    pub dimension: Option<String>,
    /// A constant buffer's struct, or the element of a structured buffer, a typed buffer or a texture.
    pub contents: Option<Type>,
    /// The distance between a structured buffer's elements.
    pub stride: Option<u32>,
    pub used: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Binding {
    /// The register space, or the descriptor set.
    pub space: u32,
    /// The register, or the binding.
    pub index: u32,
    /// The letter of a DXIL register.
    pub class: Option<char>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ResourceKind {
    ConstantBuffer,
    TextureBuffer,
    /// In SPIR-V, also a byte address buffer, as one of `uint`.
    StructuredBuffer,
    ByteAddressBuffer,
    /// A storage buffer that is more than one array.
    StorageBuffer,
    TypedBuffer,
    Texture,
    FeedbackTexture,
    Sampler,
    TextureWithSampler,
    SubpassInput,
    AccelerationStructure,
    PushConstants,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SpecConstant {
    pub name: String,
    pub id: u32,
    pub scalar: Scalar,
    pub default_bits: u64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Type {
    /// From its first byte to its last, or 0 where it has no layout.
    pub size: u32,
    pub shape: Shape,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    Scalar(Scalar),
    Vector(Scalar, u32),
    Matrix {
        scalar: Scalar,
        rows: u32,
        columns: u32,
        row_major: bool,
    },
    Array {
        element: Box<Type>,
        length: Option<u32>,
        stride: u32,
    },
    Struct {
        name: String,
        members: Vec<Member>,
    },
    /// A resource inside a struct, or a pointer.
    Opaque,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Member {
    pub name: String,
    pub offset: u32,
    pub ty: Type,
    /// False only where the code is known not to read it.
    pub used: bool,
}

macro_rules! scalars {
    ($($variant:ident $name:literal $bytes:literal)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Scalar { $($variant,)* }

        impl Scalar {
            pub fn name(self) -> &'static str {
                [$($name),*][self as usize]
            }

            /// Its size in a buffer.
            pub fn size(self) -> u32 {
                [$($bytes),*][self as usize]
            }
        }
    };
}

scalars! {
    Bool "bool" 4
    I8 "int8_t" 1  U8 "uint8_t" 1
    I16 "int16_t" 2  U16 "uint16_t" 2  F16 "float16_t" 2
    I32 "int" 4  U32 "uint" 4  F32 "float" 4
    I64 "int64_t" 8  U64 "uint64_t" 8  F64 "double" 8
    MinI16 "min16int" 4  MinU16 "min16uint" 4  MinF16 "min16float" 4
}

impl Type {
    /// A scalar, or a vector of more than one lane.
    pub(crate) fn lanes(scalar: Scalar, lanes: u32) -> Type {
        let shape = if lanes == 1 { Shape::Scalar(scalar) } else { Shape::Vector(scalar, lanes) };
        Type { size: scalar.size().saturating_mul(lanes), shape }
    }

    pub(crate) fn array(element: Type, length: Option<u32>, stride: u32) -> Type {
        let size =
            length.filter(|&length| length > 0 && stride > 0).map_or(0, |length| span(length, stride, element.size));
        Type { size, shape: Shape::Array { element: Box::new(element), length, stride } }
    }

    /// The type inside any arrays, and how many of it they hold.
    pub fn without_arrays(&self) -> (&Type, Option<u32>) {
        let Shape::Array { element, length, .. } = &self.shape else { return (self, None) };
        let (innermost, count) = element.without_arrays();
        (innermost, Some(count.unwrap_or(1).saturating_mul(length.unwrap_or(0))))
    }

    /// Its name in HLSL, without array brackets.
    pub fn name(&self) -> String {
        match &self.shape {
            Shape::Scalar(scalar) => scalar.name().to_owned(),
            Shape::Vector(scalar, lanes) => format!("{}{lanes}", scalar.name()),
            Shape::Matrix { scalar, rows, columns, .. } => format!("{}{rows}x{columns}", scalar.name()),
            Shape::Array { element, .. } => element.name(),
            Shape::Struct { name, .. } => name.clone(),
            Shape::Opaque => "opaque".to_owned(),
        }
    }
}

/// The size of `count` things that are `stride` apart.
pub(crate) fn span(count: u32, stride: u32, each: u32) -> u32 {
    count.saturating_sub(1).saturating_mul(stride).saturating_add(each)
}
