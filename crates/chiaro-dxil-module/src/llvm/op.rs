//! Instruction kinds, and the order of their operands.

use crate::DxOp;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// `[]` or `[value]`.
    Ret,
    /// `[block]` or `[condition, then, else]`.
    Br,
    /// `[value, default, (constant, block)...]`.
    Switch,
    Unreachable,
    Binary(BinaryOp, Flags),
    Cast(CastOp),
    Compare(Predicate, Flags),
    /// `[condition, if true, if false]`.
    Select,
    /// `[(value, block)...]`.
    Phi,
    /// `[count]`. Alignments are in bytes, or 0 for none.
    Alloca {
        align: u16,
    },
    /// `[pointer]`.
    Load {
        align: u16,
        volatile: bool,
    },
    /// `[pointer, value]`.
    Store {
        align: u16,
        volatile: bool,
    },
    /// `[pointer, index...]`.
    GetElementPtr {
        in_bounds: bool,
    },
    /// `[aggregate, literal index...]`.
    ExtractValue,
    /// `[aggregate, value, literal index...]`.
    InsertValue,
    /// `[vector, index]`.
    ExtractElement,
    /// `[vector, value, index]`.
    InsertElement,
    /// `[vector, vector, mask]`.
    ShuffleVector,
    /// `[pointer, expected, new]`, giving `{old, i1}`. Atomics are sequentially consistent.
    CompareExchange,
    /// `[pointer, value]`.
    Atomic(AtomicOp),
    /// `[function, argument...]`.
    Call,
    /// A call of a DXIL operation: `[function, opcode, argument...]`.
    Dx(DxOp),
}

impl Op {
    pub fn is_terminator(self) -> bool {
        matches!(self, Op::Ret | Op::Br | Op::Switch | Op::Unreachable)
    }
}

bitflags::bitflags! {
    /// The low five bits are for floating-point operations, as bitcode has them.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u8 {
        const UNSAFE_ALGEBRA = 1;
        const NO_NANS = 1 << 1;
        const NO_INFINITIES = 1 << 2;
        const NO_SIGNED_ZEROS = 1 << 3;
        const ALLOW_RECIPROCAL = 1 << 4;
        /// What DXC puts on every floating-point operation that is not `precise`.
        const FAST = 0x1f;
        const NO_UNSIGNED_WRAP = 1 << 5;
        const NO_SIGNED_WRAP = 1 << 6;
        const EXACT = 1 << 7;
    }
}

numbered! {
    /// A floating-point operation's number is 16 more than its code in bitcode.
    pub enum BinaryOp {
        Add = 0: "add", Sub = 1: "sub", Mul = 2: "mul", UDiv = 3: "udiv", SDiv = 4: "sdiv", URem = 5: "urem",
        SRem = 6: "srem", Shl = 7: "shl", LShr = 8: "lshr", AShr = 9: "ashr", And = 10: "and", Or = 11: "or",
        Xor = 12: "xor", FAdd = 16: "fadd", FSub = 17: "fsub", FMul = 18: "fmul", FDiv = 20: "fdiv", FRem = 22: "frem",
    }
}

impl BinaryOp {
    pub fn is_float(self) -> bool {
        self >= BinaryOp::FAdd
    }

    pub fn can_wrap(self) -> bool {
        matches!(self, BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Shl)
    }
}

numbered! {
    pub enum CastOp {
        Trunc = 0: "trunc", ZExt = 1: "zext", SExt = 2: "sext", FpToUi = 3: "fptoui", FpToSi = 4: "fptosi",
        UiToFp = 5: "uitofp", SiToFp = 6: "sitofp", FpTrunc = 7: "fptrunc", FpExt = 8: "fpext",
        PtrToInt = 9: "ptrtoint", IntToPtr = 10: "inttoptr", BitCast = 11: "bitcast",
        AddrSpaceCast = 12: "addrspacecast",
    }
}

numbered! {
    /// `O` is ordered and `Un` unordered; the rest, from `Eq`, compare integers.
    pub enum Predicate {
        False = 0: "false", OEq = 1: "oeq", OGt = 2: "ogt", OGe = 3: "oge", OLt = 4: "olt", OLe = 5: "ole",
        ONe = 6: "one", Ordered = 7: "ord", Unordered = 8: "uno", UnEq = 9: "ueq", UnGt = 10: "ugt", UnGe = 11: "uge",
        UnLt = 12: "ult", UnLe = 13: "ule", UnNe = 14: "une", True = 15: "true",
        Eq = 32: "eq", Ne = 33: "ne", UGt = 34: "ugt", UGe = 35: "uge", ULt = 36: "ult", ULe = 37: "ule",
        SGt = 38: "sgt", SGe = 39: "sge", SLt = 40: "slt", SLe = 41: "sle",
    }
}

impl Predicate {
    pub fn is_float(self) -> bool {
        self < Predicate::Eq
    }
}

numbered! {
    pub enum AtomicOp {
        Exchange = 0: "xchg", Add = 1: "add", Sub = 2: "sub", And = 3: "and", Nand = 4: "nand", Or = 5: "or",
        Xor = 6: "xor", Max = 7: "max", Min = 8: "min", UMax = 9: "umax", UMin = 10: "umin",
    }
}
