//! What DXIL's metadata says about a module, as typed data.
//!
//! Fields marked *derived* are filled in from the code by [`crate::finish`].

mod annotation;
mod entry;
mod flags;
mod resource;
mod semantic;
mod signature;

pub use annotation::*;
pub use entry::*;
pub use flags::*;
pub use resource::*;
pub use semantic::*;
pub use signature::*;

use crate::llvm::{FunctionId, Type};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Shader {
    pub kind: ShaderKind,
    pub model: Version,
    pub validator: Version,
    /// Those of [`ShaderFlags::OPTIONS`] that the compile asks for. The rest are derived.
    pub flags: ShaderFlags,
    /// `-res-may-alias`.
    pub resources_may_alias: bool,
    /// A library's `-auto-binding-space`.
    pub auto_binding_space: Option<u32>,
    /// One, unless the module is a library.
    pub entries: Vec<Entry>,
    /// By [`ResourceClass`]. A resource's position in its list is the range id that `createHandle` takes.
    pub resources: [Vec<Resource>; 4],
    /// For reflection: the structs that constant and structured buffers hold, and the resources' own types.
    pub structs: Vec<(Type, StructAnnotation)>,
    /// Every function that a library defines or imports. An entry that has none here gets the plain one.
    pub functions: Vec<(FunctionId, FunctionAnnotation)>,
    /// The access mask of each field of each ray payload that has qualifiers: read is 1 and write 2, shifted by
    /// four bits for each of the caller, closest hit, miss and any hit in turn.
    pub payloads: Vec<(Type, Vec<u32>)>,
    pub subobjects: Vec<Subobject>,
    /// Derived: which outputs depend on the view and on which inputs, in the form of `dx.viewIdState`.
    pub view_id_state: Vec<u32>,
}

impl Shader {
    pub fn new(kind: ShaderKind, model: Version, validator: Version) -> Shader {
        Shader { kind, model, validator, ..Shader::default() }
    }

    pub fn is_library(&self) -> bool {
        self.kind == ShaderKind::Library
    }

    /// The entry of a module that is not a library.
    pub fn only_entry(&self) -> Option<&Entry> {
        self.entries.first().filter(|_| !self.is_library())
    }

    pub fn entry_of(&self, function: FunctionId) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.function == function)
    }

    /// Whether the validator is 1.`minor` or later. No validator counts as the latest.
    pub fn validator_at_least(&self, minor: u32) -> bool {
        self.validator == Version::UNVALIDATED || self.validator >= Version(1, minor)
    }

    /// The version of DXIL that goes with the shader model.
    pub fn dxil_version(&self) -> Version {
        Version(1, self.model.1.min(Version::LATEST_MODEL.1))
    }

    pub fn resources(&self, class: ResourceClass) -> &[Resource] {
        &self.resources[class as usize]
    }

    /// Adds a resource to its class, and gives its range id.
    pub fn add_resource(&mut self, resource: Resource) -> u32 {
        let list = &mut self.resources[resource.class as usize];
        list.push(resource);
        list.len() as u32 - 1
    }

    pub fn struct_annotation(&self, ty: Type) -> Option<&StructAnnotation> {
        self.structs.iter().find(|entry| entry.0 == ty).map(|entry| &entry.1)
    }
}

/// A major and a minor number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version(pub u32, pub u32);

impl Version {
    pub const LATEST_MODEL: Version = Version(6, 8);
    /// The shader model of `lib_6_x`, a library that is only for linking.
    pub const OFFLINE_MODEL: Version = Version(6, 15);
    pub const LATEST_VALIDATOR: Version = Version(1, 8);
    /// The validator version of a module that is not to be validated or signed.
    pub const UNVALIDATED: Version = Version(0, 0);
}

impl std::fmt::Display for Version {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{}.{}", self.0, self.1)
    }
}

numbered! {
    #[derive(Default)]
    pub enum ShaderKind {
        Pixel = 0: "ps", Vertex = 1: "vs", Geometry = 2: "gs", Hull = 3: "hs", Domain = 4: "ds",
        #[default] Compute = 5: "cs", Library = 6: "lib", RayGeneration = 7: "raygeneration",
        Intersection = 8: "intersection", AnyHit = 9: "anyhit", ClosestHit = 10: "closesthit", Miss = 11: "miss",
        Callable = 12: "callable", Mesh = 13: "ms", Amplification = 14: "as", Node = 15: "node",
    }
}

impl ShaderKind {
    pub fn is_ray_tracing(self) -> bool {
        (ShaderKind::RayGeneration..=ShaderKind::Callable).contains(&self)
    }

    /// Whether its threads come in groups, which `numthreads` sizes.
    pub fn has_thread_groups(self) -> bool {
        crate::Stages::GROUPED.contains(crate::Stages::of(self))
    }
}

numbered! {
    #[derive(Default)]
    pub enum ComponentType {
        #[default] Invalid = 0: "invalid", I1 = 1: "i1", I16 = 2: "i16", U16 = 3: "u16", I32 = 4: "i32",
        U32 = 5: "u32", I64 = 6: "i64", U64 = 7: "u64", F16 = 8: "f16", F32 = 9: "f32", F64 = 10: "f64",
        SNormF16 = 11: "snorm_f16", UNormF16 = 12: "unorm_f16", SNormF32 = 13: "snorm_f32",
        UNormF32 = 14: "unorm_f32", SNormF64 = 15: "snorm_f64", UNormF64 = 16: "unorm_f64",
        PackedS8x32 = 17: "p32i8", PackedU8x32 = 18: "p32u8",
    }
}

impl ComponentType {
    /// The type that values of it have in code.
    pub fn llvm_type(self) -> Type {
        use ComponentType::*;
        match self {
            Invalid => Type::VOID,
            I1 => Type::I1,
            I16 | U16 => Type::I16,
            I32 | U32 | PackedS8x32 | PackedU8x32 => Type::I32,
            I64 | U64 => Type::I64,
            F16 | SNormF16 | UNormF16 => Type::F16,
            F32 | SNormF32 | UNormF32 => Type::F32,
            F64 | SNormF64 | UNormF64 => Type::F64,
        }
    }

    /// Its size, where a Boolean takes 4 bytes.
    pub fn bytes(self) -> u32 {
        match self.llvm_type() {
            Type::I16 | Type::F16 => 2,
            Type::I64 | Type::F64 => 8,
            _ => 4,
        }
    }
}

numbered! {
    pub enum ControlFlowHint { Branch = 1, Flatten = 2, FastOpt = 3, AllowUavCondition = 4, ForceCase = 5, Call = 6 }
}

/// A piece of a ray-tracing pipeline that a library declares.
#[derive(Clone, Debug, PartialEq)]
pub struct Subobject {
    pub name: String,
    pub kind: SubobjectKind,
}

/// A root signature's bytes come from [`crate::RootSignature::to_bytes`].
pub type SubobjectKind = chiaro_subobject::Kind<Vec<u8>>;
