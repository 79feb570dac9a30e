//! The names of DXIL's metadata, and the tags of its lists of properties.

pub const VERSION: &str = "dx.version";
pub const VALIDATOR: &str = "dx.valver";
pub const SHADER_MODEL: &str = "dx.shaderModel";
pub const RESOURCES: &str = "dx.resources";
pub const TYPE_ANNOTATIONS: &str = "dx.typeAnnotations";
pub const VIEW_ID_STATE: &str = "dx.viewIdState";
pub const PAYLOAD_ANNOTATIONS: &str = "dx.dxrPayloadAnnotations";
pub const ENTRY_POINTS: &str = "dx.entryPoints";
/// The named metadata that a module may hold, besides LLVM's own.
pub const NAMES: [&str; 8] =
    [VERSION, VALIDATOR, SHADER_MODEL, RESOURCES, TYPE_ANNOTATIONS, VIEW_ID_STATE, PAYLOAD_ANNOTATIONS, ENTRY_POINTS];

macro_rules! tags {
    ($($group:ident { $($name:ident = $tag:literal),* })*) => {
        $(pub mod $group { $(pub const $name: u32 = $tag;)* })*
    };
}

tags! {
    entry {
        FLAGS = 0, GEOMETRY = 1, DOMAIN = 2, HULL = 3, THREADS = 4, AUTO_BINDING_SPACE = 5, PAYLOAD_BYTES = 6,
        ATTRIBUTE_BYTES = 7, KIND = 8, MESH = 9, AMPLIFICATION = 10, WAVE_SIZE = 11, ROOT_SIGNATURE = 12,
        NODE_LAUNCH = 13, PROGRAM_ENTRY = 14, NODE_ID = 15, LOCAL_ROOT_ARGUMENTS = 16, SHARES_INPUT_OF = 17,
        DISPATCH_GRID = 18, MAX_RECURSION = 19, NODE_INPUTS = 20, NODE_OUTPUTS = 21, MAX_DISPATCH_GRID = 22,
        WAVE_SIZE_RANGE = 23
    }
    port { ID = 0, FLAGS = 1, RECORD = 2, MAX_RECORDS = 3, SHARED_WITH = 4, ARRAY_SIZE = 5, SPARSE = 6 }
    record { BYTES = 0, DISPATCH_GRID = 1, ALIGNMENT = 2 }
    element { STREAM = 0, DYNAMIC_MASK = 2, USAGE_MASK = 3 }
    resource { COMPONENT = 0, STRIDE = 1, FEEDBACK = 2, ATOMIC64 = 3 }
    annotations { STRUCTS = 0, FUNCTIONS = 1 }
    field {
        MATRIX = 2, OFFSET = 3, SEMANTIC = 4, INTERPOLATION = 5, NAME = 6, COMPONENT = 7, PRECISE = 8, USED = 9,
        RESOURCE = 10, BIT_FIELDS = 11, BIT_WIDTH = 12, VECTOR_SIZE = 13
    }
    template { ARGUMENTS = 0, TYPE = 0, INTEGER = 1 }
    payload { STRUCTS = 0, ACCESS = 0 }
}
