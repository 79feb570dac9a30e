//! Operands.

use super::Md;

ids! { ConstantId; GlobalId; FunctionId; Inst; Block; }

/// Any operand: a [`ValueKind`] in 32 bits.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueKind {
    Constant(ConstantId),
    Global(GlobalId),
    Function(FunctionId),
    Argument(u32),
    Inst(Inst),
    Block(Block),
    Metadata(Md),
    /// A literal index of `extractvalue` or `insertvalue`.
    Index(u32),
}

impl Value {
    /// The greatest id or literal index that a value can hold.
    pub const MAX_ID: u32 = u32::MAX >> 3;

    pub fn argument(index: u32) -> Value {
        Value(index << 3 | 3)
    }

    pub fn index(index: u32) -> Value {
        Value(index << 3 | 7)
    }

    #[inline]
    pub fn kind(self) -> ValueKind {
        let id = self.0 >> 3;
        match self.0 & 7 {
            0 => ValueKind::Constant(ConstantId(id)),
            1 => ValueKind::Global(GlobalId(id)),
            2 => ValueKind::Function(FunctionId(id)),
            3 => ValueKind::Argument(id),
            4 => ValueKind::Inst(Inst(id)),
            5 => ValueKind::Block(Block(id)),
            6 => ValueKind::Metadata(Md(id)),
            _ => ValueKind::Index(id),
        }
    }

    /// Its id if it is an instruction, and otherwise `spare`, which is greater than any such id. No branch is taken.
    #[inline(always)]
    pub(crate) fn inst_index_or(self, spare: usize) -> usize {
        ((self.0 ^ 4).rotate_right(3) as usize).min(spare)
    }

    /// As [`Value::inst_index_or`], for a constant.
    #[inline(always)]
    pub(crate) fn constant_index_or(self, spare: usize) -> usize {
        (self.0.rotate_right(3) as usize).min(spare)
    }

    /// Whether it is the address of a global or function.
    pub(crate) fn is_symbol(self) -> bool {
        matches!(self.0 & 7, 1 | 2)
    }

    /// Whether it is a constant, or the address of a global or function.
    pub fn is_constant(self) -> bool {
        self.0 & 7 < 3
    }
}

macro_rules! conversions {
    ($($id:ident $tag:literal $method:ident;)*) => {$(
        impl From<$id> for Value {
            #[inline]
            fn from(id: $id) -> Value {
                Value(id.0 << 3 | $tag)
            }
        }

        impl Value {
            #[inline]
            pub fn $method(self) -> Option<$id> {
                (self.0 & 7 == $tag).then_some($id(self.0 >> 3))
            }
        }
    )*};
}

conversions! {
    ConstantId 0 as_constant; GlobalId 1 as_global; FunctionId 2 as_function; Inst 4 as_inst; Block 5 as_block;
    Md 6 as_metadata;
}

impl std::fmt::Debug for Value {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.kind().fmt(out)
    }
}
