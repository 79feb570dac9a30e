//! The numbers of bitcode's blocks and records.

pub const MAGIC: [u8; 4] = *b"BC\xc0\xde";
pub const CHAR6: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";
pub const SEQUENTIALLY_CONSISTENT: u64 = 6;
pub const FAST_CALL: u64 = 8;
pub const CROSS_THREAD: u64 = 1;
/// The bit of a call's convention that says its function type follows.
pub const EXPLICIT_CALL_TYPE: u64 = 1 << 15;
/// The bit of an `alloca`'s alignment that says its type is the contents, not the pointer.
pub const EXPLICIT_ALLOCA_TYPE: u64 = 1 << 6;

macro_rules! codes {
    ($($group:ident { $($name:ident = $code:literal),* })*) => {
        $(pub mod $group { $(pub const $name: u32 = $code;)* })*
    };
}

codes! {
    abbreviation { END_BLOCK = 0, ENTER_BLOCK = 1, DEFINE = 2, NONE = 3, FIRST = 4 }
    block {
        INFO = 0, MODULE = 8, ATTRIBUTE_LISTS = 9, ATTRIBUTE_GROUPS = 10, CONSTANTS = 11, FUNCTION = 12, SYMBOLS = 14,
        METADATA = 15, ATTACHMENTS = 16, TYPES = 17
    }
    info { SET_BLOCK = 1 }
    module { VERSION = 1, TRIPLE = 2, DATA_LAYOUT = 3, GLOBAL = 7, FUNCTION = 8 }
    attribute { LIST = 2, GROUP = 3 }
    ty {
        COUNT = 1, VOID = 2, FLOAT = 3, DOUBLE = 4, LABEL = 5, OPAQUE = 6, INTEGER = 7, POINTER = 8, HALF = 10,
        ARRAY = 11, VECTOR = 12, METADATA = 16, LITERAL_STRUCT = 18, STRUCT_NAME = 19, NAMED_STRUCT = 20, FUNCTION = 21
    }
    constant {
        SET_TYPE = 1, NULL = 2, UNDEF = 3, INTEGER = 4, FLOAT = 6, AGGREGATE = 7, STRING = 8, C_STRING = 9, BINARY = 10,
        CAST = 11, GEP = 12, IN_BOUNDS_GEP = 20, DATA = 22
    }
    metadata { STRING = 1, VALUE = 2, NODE = 3, NAME = 4, DISTINCT_NODE = 5, KIND = 6, NAMED_NODE = 10, ATTACHMENT = 11 }
    symbol { VALUE = 1, BLOCK = 2 }
    inst {
        BLOCK_COUNT = 1, BINARY = 2, CAST = 3, EXTRACT_ELEMENT = 6, INSERT_ELEMENT = 7, SHUFFLE_VECTOR = 8, RET = 10,
        BR = 11, SWITCH = 12, UNREACHABLE = 15, PHI = 16, ALLOCA = 19, LOAD = 20, EXTRACT_VALUE = 26, INSERT_VALUE = 27,
        COMPARE = 28, SELECT = 29, DEBUG_LOC_AGAIN = 33, CALL = 34, DEBUG_LOC = 35, ATOMIC = 38, GEP = 43, STORE = 44,
        COMPARE_EXCHANGE = 46
    }
}

/// One operand of an abbreviation.
#[derive(Clone, Copy, Debug)]
pub enum Field {
    Literal(u64),
    Fixed(u32),
    Variable(u32),
    /// The rest of the record, each in the form of the next field.
    Array,
    Char6,
    Blob,
}

/// A signed number with its sign in the lowest bit.
pub fn rotate_sign(value: i64) -> u64 {
    value.unsigned_abs() << 1 | u64::from(value < 0)
}

/// An alignment in bytes as one more than its logarithm, or 0 for none.
pub fn encode_alignment(bytes: u32) -> u64 {
    bytes.checked_ilog2().map_or(0, |log| u64::from(log) + 1)
}

/// The inverse of [`rotate_sign`], by which a lone sign is the least number.
pub fn unrotate_sign(value: u64) -> i64 {
    match (value >> 1, value & 1) {
        (0, 1) => i64::MIN,
        (size, sign) => size as i64 * (1 - 2 * sign as i64),
    }
}

pub fn decode_alignment(code: u64) -> Option<u32> {
    code.checked_sub(1).map_or(Some(0), |log| 1u32.checked_shl(log.try_into().ok()?))
}
