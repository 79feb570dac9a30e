//! What an identifier means before any declaration: a keyword, a qualifier or the name of a type.

use chiaro_ir::resource::HandleFlags;
use chiaro_ir::{HandleClass, HandleType, Scalar, Shape, Stage, Type, TypeKind};

use crate::Api;
use crate::check::SmallFloat;
use crate::profile::{NEVER, Needs, Profile};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Word {
    Name,
    Keyword(Keyword),
    Qualifier(Qualifier),
    Type(TypeKind),
    /// A type that is SPIR-V's own, and is made when it is named.
    ForeignType,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Keyword {
    Break,
    Case,
    Continue,
    Default,
    Demote,
    Discard,
    Do,
    Else,
    False,
    For,
    If,
    IgnoreIntersection,
    Layout,
    Precision,
    Reserved,
    Return,
    Spirv,
    SpirvType,
    Struct,
    Switch,
    TerminateInvocation,
    TerminateRay,
    True,
    While,
}

const RAYS: Needs = Needs::extension("EXT_ray_tracing");
const MESH: Needs = Needs::extension("EXT_mesh_shader");
const IMAGES: Needs = Needs::version(420, 310).or("ARB_shader_image_load_store");
const INLINE_SPIRV: Needs = Needs::extension("EXT_spirv_intrinsics");
const SCOPES: Needs = Needs::extension("KHR_memory_scope_semantics EXT_ray_tracing");

fn keyword(text: &str) -> Option<(Keyword, Needs)> {
    let always = |keyword| Some((keyword, Needs::NOTHING));
    match text {
        "break" => always(Keyword::Break),
        "case" => always(Keyword::Case),
        "continue" => always(Keyword::Continue),
        "default" => always(Keyword::Default),
        "discard" => always(Keyword::Discard),
        "do" => always(Keyword::Do),
        "else" => always(Keyword::Else),
        "false" => always(Keyword::False),
        "for" => always(Keyword::For),
        "if" => always(Keyword::If),
        "layout" => always(Keyword::Layout),
        "precision" => always(Keyword::Precision),
        "return" => always(Keyword::Return),
        "struct" => always(Keyword::Struct),
        "switch" => always(Keyword::Switch),
        "true" => always(Keyword::True),
        "while" => always(Keyword::While),
        "demote" => Some((Keyword::Demote, Needs::extension("EXT_demote_to_helper_invocation"))),
        "terminateInvocation" => Some((Keyword::TerminateInvocation, Needs::extension("EXT_terminate_invocation"))),
        "ignoreIntersectionEXT" => Some((Keyword::IgnoreIntersection, RAYS)),
        "spirv_type" => Some((Keyword::SpirvType, INLINE_SPIRV)),
        "spirv_instruction"
        | "spirv_execution_mode"
        | "spirv_execution_mode_id"
        | "spirv_decorate"
        | "spirv_decorate_id"
        | "spirv_decorate_string"
        | "spirv_storage_class" => Some((Keyword::Spirv, INLINE_SPIRV)),
        "terminateRayEXT" => Some((Keyword::TerminateRay, RAYS)),
        "active" | "asm" | "attribute" | "cast" | "class" | "common" | "enum" | "extern" | "external" | "filter"
        | "fixed" | "fvec2" | "fvec3" | "fvec4" | "goto" | "half" | "hvec2" | "hvec3" | "hvec4" | "inline"
        | "input" | "interface" | "long" | "namespace" | "noinline" | "output" | "partition" | "public"
        | "sampler3DRect" | "short" | "sizeof" | "static" | "subroutine" | "superp" | "template" | "this"
        | "typedef" | "union" | "unsigned" | "using" | "varying" => always(Keyword::Reserved),
        _ => None,
    }
}

macro_rules! qualifiers {
    ($($name:ident = $bit:literal $($keyword:literal)|+ => $needs:expr;)*) => {
        bitflags::bitflags! {
            #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
            pub struct Qualifier: u64 { $(const $name = 1 << $bit;)* }
        }

        fn qualifier(text: &str) -> Option<(Qualifier, Needs)> {
            match text {
                $($($keyword)|+ => Some((Qualifier::$name, $needs)),)*
                "inout" => Some((Qualifier::IN.union(Qualifier::OUT), Needs::NOTHING)),
                _ => None,
            }
        }

        impl Qualifier {
            /// The keyword of the first qualifier in the set.
            pub fn keyword(self) -> &'static str {
                [$([$($keyword),+][0],)*].get(self.bits().trailing_zeros() as usize).copied().unwrap_or("")
            }
        }
    };
}

qualifiers! {
    IN = 0 "in" => Needs::NOTHING;
    OUT = 1 "out" => Needs::NOTHING;
    UNIFORM = 2 "uniform" => Needs::NOTHING;
    BUFFER = 3 "buffer" => Needs::version(430, 310).or("ARB_shader_storage_buffer_object");
    SHARED = 4 "shared" => Needs::version(140, 300);
    RAY_PAYLOAD = 5 "rayPayloadEXT" => RAYS;
    RAY_PAYLOAD_IN = 6 "rayPayloadInEXT" => RAYS;
    CALLABLE_DATA = 7 "callableDataEXT" => RAYS;
    CALLABLE_DATA_IN = 8 "callableDataInEXT" => RAYS;
    HIT_ATTRIBUTE = 9 "hitAttributeEXT" => RAYS;
    TASK_PAYLOAD = 10 "taskPayloadSharedEXT" => MESH;
    CONST = 11 "const" => Needs::NOTHING;
    SMOOTH = 12 "smooth" => Needs::NOTHING;
    FLAT = 13 "flat" => Needs::NOTHING;
    NO_PERSPECTIVE = 14 "noperspective" => Needs::NOTHING;
    CENTROID = 15 "centroid" => Needs::NOTHING;
    SAMPLE = 16 "sample" => Needs::version(400, 320).or("ARB_gpu_shader5 OES_shader_multisample_interpolation");
    PATCH = 17 "patch" => Needs::version(400, 320).or("ARB_tessellation_shader EXT_tessellation_shader OES_tessellation_shader");
    PER_PRIMITIVE = 18 "perprimitiveEXT" => MESH;
    PER_VERTEX = 19 "pervertexEXT" => Needs::extension("EXT_fragment_shader_barycentric");
    INVARIANT = 20 "invariant" => Needs::NOTHING;
    COHERENT = 21 "coherent" => IMAGES;
    SCOPED = 22 "devicecoherent" | "queuefamilycoherent" | "workgroupcoherent" | "subgroupcoherent" | "shadercallcoherent" => SCOPES;
    NON_PRIVATE = 23 "nonprivate" => SCOPES;
    VOLATILE = 24 "volatile" => IMAGES;
    RESTRICT = 25 "restrict" => IMAGES;
    READ_ONLY = 26 "readonly" => IMAGES;
    WRITE_ONLY = 27 "writeonly" => IMAGES;
    PRECISE = 28 "precise" => Needs::version(400, 320).or("ARB_gpu_shader5 EXT_gpu_shader5 OES_gpu_shader5");
    PRECISION = 29 "highp" | "mediump" | "lowp" => Needs::NOTHING;
    NON_UNIFORM = 30 "nonuniformEXT" => Needs::extension("EXT_nonuniform_qualifier");
    NON_TEMPORAL = 31 "nontemporal" => Needs::extension("EXT_nontemporal_keyword");
    BY_REFERENCE = 32 "spirv_by_reference" => INLINE_SPIRV;
    LITERAL = 33 "spirv_literal" => INLINE_SPIRV;
    HIT_OBJECT_ATTRIBUTE = 34 "hitObjectAttributeNV" | "hitObjectAttributeEXT" => Needs::extension(REORDERING);
    RESOURCE_HEAP = 35 "resourceheap" => Needs::extension("EXT_structured_descriptor_heap");
    SAMPLER_HEAP = 36 "samplerheap" => Needs::extension("EXT_structured_descriptor_heap");
    TILE_IMAGE = 37 "tileImageEXT" => TILE_IMAGES;
    PER_VIEW = 38 "perviewNV" => Needs::extension("NV_mesh_shader");
    PER_TASK = 39 "taskNV" => Needs::extension("NV_mesh_shader");
    EXPLICIT = 40 "__explicitInterpAMD" => Needs::extension("AMD_shader_explicit_vertex_parameter");
}

impl Qualifier {
    pub const STORAGE: Qualifier =
        Qualifier::from_bits_retain((1 << 11) - 1).union(Qualifier::from_bits_retain(0b1111 << 34));
    pub const HEAP: Qualifier = Qualifier::RESOURCE_HEAP.union(Qualifier::SAMPLER_HEAP);
    pub const INTERPOLATION: Qualifier = Qualifier::from_bits_retain(0b111 << 12);
    /// What only inputs and outputs can have.
    pub const VARYING: Qualifier = Qualifier::from_bits_retain(0b1_1111_1111 << 12 | 0b111 << 38);
    pub const MEMORY: Qualifier = Qualifier::from_bits_retain(0b111_1111 << 21);
    /// Memory that others see at once.
    pub const VISIBLE: Qualifier = Qualifier::COHERENT.union(Qualifier::SCOPED).union(Qualifier::VOLATILE);
    /// What any declaration can have.
    pub const HINTS: Qualifier =
        Qualifier::PRECISE.union(Qualifier::PRECISION).union(Qualifier::NON_UNIFORM).union(Qualifier::NON_TEMPORAL);
}

pub fn classify(text: &str, profile: &Profile) -> Word {
    match (text, profile.stage) {
        _ if profile.is_es || profile.version >= 420 => {}
        ("attribute", Stage::Vertex) | ("varying", Stage::Pixel) => return Word::Qualifier(Qualifier::IN),
        ("varying", Stage::Vertex) => return Word::Qualifier(Qualifier::OUT),
        _ => {}
    }
    let found = (keyword(text).map(|(keyword, needs)| (Word::Keyword(keyword), needs)))
        .or_else(|| qualifier(text).map(|(qualifier, needs)| (Word::Qualifier(qualifier), needs)))
        .or_else(|| numeric(text).or_else(|| opaque(text, profile.api)).map(|(kind, needs)| (Word::Type(kind), needs)))
        .or_else(|| foreign_type(text).map(|needs| (Word::ForeignType, needs)));
    found.filter(|&(_, needs)| profile.has(Needs { stages: Stage::ALL, ..needs })).map_or(Word::Name, |(word, _)| word)
}

pub const TILE_IMAGES: Needs = Needs::extension("EXT_shader_tile_image").only(&[Stage::Pixel]);

fn foreign_type(text: &str) -> Option<Needs> {
    match text {
        "attachmentEXT" | "iattachmentEXT" | "uattachmentEXT" => Some(TILE_IMAGES),
        _ if text.starts_with(['f', 'b']) => SmallFloat::named(text).map(|it| Needs::extension(it.0.extension)),
        _ => None,
    }
}

const DOUBLES: Needs = Needs::version(400, NEVER).or("ARB_gpu_shader_fp64 ARB_vertex_attrib_64bit");
const fn sized(extensions: &'static str) -> Needs {
    Needs::extension(extensions)
}
const BITS_8: Needs =
    sized("EXT_shader_explicit_arithmetic_types* EXT_shader_8bit_storage EXT_shader_subgroup_extended_types_int8");
const BITS_16: Needs = sized(
    "EXT_shader_explicit_arithmetic_types* EXT_shader_16bit_storage AMD_gpu_shader_* EXT_shader_subgroup_extended_types_*",
);
const EXPLICIT: Needs = sized("EXT_shader_explicit_arithmetic_types*");
pub const INT_64: Needs = sized(
    "ARB_gpu_shader_int64 ARB_shader_ballot EXT_shader_explicit_arithmetic_types* EXT_shader_subgroup_extended_types_int64",
);

/// Each scalar's name, and the prefix of its vectors and matrices.
const SCALARS: &[(&str, &str, Scalar, Needs)] = &[
    ("float", "", Scalar::F32, Needs::NOTHING),
    ("int", "i", Scalar::I32, Needs::NOTHING),
    ("uint", "u", Scalar::U32, Needs::NOTHING),
    ("bool", "b", Scalar::Bool, Needs::NOTHING),
    ("double", "d", Scalar::F64, DOUBLES),
    ("float16_t", "f16", Scalar::F16, BITS_16),
    ("float32_t", "f32", Scalar::F32, EXPLICIT),
    ("float64_t", "f64", Scalar::F64, EXPLICIT),
    ("int8_t", "i8", Scalar::I8, BITS_8),
    ("uint8_t", "u8", Scalar::U8, BITS_8),
    ("int16_t", "i16", Scalar::I16, BITS_16),
    ("uint16_t", "u16", Scalar::U16, BITS_16),
    ("int32_t", "i32", Scalar::I32, EXPLICIT),
    ("uint32_t", "u32", Scalar::U32, EXPLICIT),
    ("int64_t", "i64", Scalar::I64, INT_64),
    ("uint64_t", "u64", Scalar::U64, INT_64),
];

/// `void`, a scalar, a vector or a matrix.
pub fn numeric(text: &str) -> Option<(TypeKind, Needs)> {
    if text == "void" {
        return Some((TypeKind::Void, Needs::NOTHING));
    }
    let size = |digit: u8| u32::from(digit - b'0');
    SCALARS.iter().find_map(|&(name, prefix, scalar, needs)| {
        let kind = match *text.strip_prefix(prefix).unwrap_or_default().as_bytes() {
            _ if text == name => TypeKind::Scalar(scalar),
            [b'v', b'e', b'c', lanes @ b'2'..=b'4'] => TypeKind::Vector(scalar, size(lanes)),
            [b'm', b'a', b't', both @ b'2'..=b'4'] if scalar.is_float() => {
                TypeKind::Matrix(scalar, size(both), size(both))
            }
            [b'm', b'a', b't', columns @ b'2'..=b'4', b'x', rows @ b'2'..=b'4'] if scalar.is_float() => {
                TypeKind::Matrix(scalar, size(columns), size(rows))
            }
            _ => return None,
        };
        Some((kind, needs))
    })
}

pub fn numeric_name(ty: Type) -> Option<String> {
    let &(name, prefix, ..) = SCALARS.iter().find(|row| Some(row.2) == ty.element())?;
    Some(match (ty.is_scalar(), ty.is_matrix()) {
        (true, _) => name.into(),
        (_, true) => format!("{prefix}mat{}x{}", ty.rows(), ty.lanes()),
        _ => format!("{prefix}vec{}", ty.lanes()),
    })
}

/// A counter is a `uint` in SPIR-V. One lane tells it from that, and from everything else in OpenGL's GLSL.
pub const ATOMIC_COUNTER: Type = Type::vector(Scalar::U32, 1);

pub const REORDERING: &str = "NV_shader_invocation_reorder EXT_shader_invocation_reorder";
/// With those extensions, the module's first foreign types: their names, opcodes and extensions.
pub const HIT_OBJECTS: [(&str, u32, &str); 2] = [
    ("hitObjectNV", chiaro_spirv_words::op::TypeHitObjectNV, "NV_shader_invocation_reorder"),
    ("hitObjectEXT", chiaro_spirv_words::op::TypeHitObjectEXT, "EXT_shader_invocation_reorder"),
];

/// A sampler, a texture, an image, a counter, or one of ray tracing's types.
pub fn opaque(text: &str, api: Api) -> Option<(TypeKind, Needs)> {
    let vulkan = if api == Api::Vulkan { Needs::NOTHING } else { Needs::version(NEVER, NEVER) };
    let plain =
        |class, shape, flags| TypeKind::Handle(HandleType { flags, ..HandleType::new(class, shape, Type::VOID) });
    match text {
        "sampler" => return Some((plain(HandleClass::Sampler, Shape::Sampler, HandleFlags::empty()), vulkan)),
        "samplerShadow" => return Some((plain(HandleClass::Sampler, Shape::Sampler, HandleFlags::COMPARISON), vulkan)),
        "atomic_uint" => {
            let needs = if api == Api::OpenGl {
                Needs::version(420, 310).or("ARB_shader_atomic_counters")
            } else {
                Needs::version(NEVER, NEVER)
            };
            return Some((TypeKind::Vector(Scalar::U32, 1), needs));
        }
        "rayQueryEXT" => return Some((TypeKind::RayQuery(0), Needs::extension("EXT_ray_query"))),
        "accelerationStructureEXT" => {
            let scene = plain(HandleClass::ReadOnly, Shape::AccelerationStructure, HandleFlags::empty());
            return Some((scene, Needs::extension("EXT_ray_tracing EXT_ray_query")));
        }
        _ if let Some(index) = HIT_OBJECTS.iter().position(|it| it.0 == text) => {
            return Some((TypeKind::Foreign(index as u32), Needs::extension(HIT_OBJECTS[index].2)));
        }
        _ => {}
    }
    let families = [("sampler", Needs::NOTHING), ("texture", vulkan), ("image", IMAGES), ("subpassInput", vulkan)];
    let (family, needs, prefix, mut rest) = families.into_iter().find_map(|(family, needs)| {
        let (prefix, rest) = text.split_once(family)?;
        Some((family, needs, prefix, rest))
    })?;
    let (scalar, needs) = match prefix {
        "" => (Scalar::F32, needs),
        "i" => (Scalar::I32, needs),
        "u" => (Scalar::U32, needs),
        "i64" | "u64" if family == "image" => {
            (if prefix == "i64" { Scalar::I64 } else { Scalar::U64 }, Needs::extension("EXT_shader_image_int64"))
        }
        _ => return None,
    };
    let mut takes = |word: &str| rest.strip_prefix(word).map(|after| rest = after).is_some();
    let shapes = [
        ("1D", Shape::Texture1D),
        ("2DRect", Shape::TextureRect),
        ("2D", Shape::Texture2D),
        ("3D", Shape::Texture3D),
        ("Cube", Shape::TextureCube),
        ("Buffer", Shape::TypedBuffer),
    ];
    let shape =
        if family == "subpassInput" { Shape::SubpassInput } else { shapes.into_iter().find(|it| takes(it.0))?.1 };
    let mut flags = if family == "sampler" { HandleFlags::COMBINED } else { HandleFlags::empty() };
    flags.set(HandleFlags::MULTISAMPLED, matches!(shape, Shape::Texture2D | Shape::SubpassInput) && takes("MS"));
    flags.set(
        HandleFlags::ARRAYED,
        matches!(shape, Shape::Texture1D | Shape::Texture2D | Shape::TextureCube) && takes("Array"),
    );
    let may_compare =
        family == "sampler" && prefix.is_empty() && !matches!(shape, Shape::Texture3D | Shape::TypedBuffer);
    flags.set(HandleFlags::COMPARISON, may_compare && takes("Shadow"));
    let class = if family == "image" { HandleClass::ReadWrite } else { HandleClass::ReadOnly };
    let handle = HandleType { flags, ..HandleType::new(class, shape, Type::vector(scalar, 4)) };
    rest.is_empty().then_some((TypeKind::Handle(handle), needs))
}
