//! The operations that are one SPIR-V instruction with the same operands, for the writer and the reader alike.

use chiaro_ir::{Op, Scalar};
use chiaro_spirv_words::{glsl, op};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Instruction {
    Core(u32),
    Glsl(u32),
}

/// Defines the operations that are one instruction with the same operands.
macro_rules! one_to_one {
    ($(bool $bool:ident = $logical:ident;)* core { $($core:ident = $opcode:ident,)* } glsl { $($ext:ident = $number:ident,)* }) => {
        /// The instruction for an operation whose first operand has this scalar.
        pub(crate) const fn instruction_for(operation: Op, scalar: Scalar) -> Option<Instruction> {
            Some(match operation {
                $(Op::$bool if matches!(scalar, Scalar::Bool) => Instruction::Core(op::$logical),)*
                $(Op::$core => Instruction::Core(op::$opcode),)*
                $(Op::$ext => Instruction::Glsl(glsl::$number),)*
                _ => return None,
            })
        }
    };
}

one_to_one! {
    bool And = LogicalAnd;
    bool Or = LogicalOr;
    bool Xor = LogicalNotEqual;
    bool Not = LogicalNot;
    bool IEq = LogicalEqual;
    bool INe = LogicalNotEqual;
    core {
        IAdd = IAdd, ISub = ISub, IMul = IMul, SDiv = SDiv, UDiv = UDiv, SRem = SRem, URem = UMod, SMod = SMod,
        INeg = SNegate,
        And = BitwiseAnd, Or = BitwiseOr, Xor = BitwiseXor, Not = Not,
        Shl = ShiftLeftLogical, UShr = ShiftRightLogical, SShr = ShiftRightArithmetic,
        ReverseBits = BitReverse, CountBits = BitCount,
        UBitExtract = BitFieldUExtract, SBitExtract = BitFieldSExtract, BitInsert = BitFieldInsert,
        IEq = IEqual, INe = INotEqual, SLt = SLessThan, SLe = SLessThanEqual, ULt = ULessThan, ULe = ULessThanEqual,
        Any = Any, All = All,
        FAdd = FAdd, FSub = FSub, FMul = FMul, FDiv = FDiv, FRem = FRem, FModTrunc = FRem, FModFloor = FMod,
        FNeg = FNegate,
        FEq = FOrdEqual, FNe = FUnordNotEqual, FLt = FOrdLessThan, FLe = FOrdLessThanEqual,
        IsNan = IsNan, IsInf = IsInf,
        Dot = Dot, Transpose = Transpose,
        FToS = ConvertFToS, FToU = ConvertFToU, SToF = ConvertSToF, UToF = ConvertUToF,
    }
    glsl {
        SAbs = SAbs, SSign = SSign, SMin = SMin, SMax = SMax, UMin = UMin, UMax = UMax, SClamp = SClamp, UClamp = UClamp,
        LowestBit = FindILsb, UHighestBit = FindUMsb, SHighestBit = FindSMsb,
        FAbs = FAbs, FSign = FSign, FMin = NMin, FMax = NMax, FClamp = NClamp, Fma = Fma, FMad = Fma,
        Floor = Floor, Ceil = Ceil, Trunc = Trunc, RoundEven = RoundEven, Fract = Fract,
        Sqrt = Sqrt, Rsqrt = InverseSqrt, Exp2 = Exp2, Log2 = Log2, Exp = Exp, Log = Log, Pow = Pow,
        Sin = Sin, Cos = Cos, Tan = Tan, Asin = Asin, Acos = Acos, Atan = Atan, Atan2 = Atan2,
        Sinh = Sinh, Cosh = Cosh, Tanh = Tanh, Asinh = Asinh, Acosh = Acosh, Atanh = Atanh,
        Lerp = FMix, Step = Step, SmoothStep = SmoothStep,
        Length = Length, Distance = Distance, Normalize = Normalize, Cross = Cross,
        Reflect = Reflect, Refract = Refract, FaceForward = FaceForward,
        Determinant = Determinant, Inverse = MatrixInverse,
    }
}

/// The first operation in the IR's table that an instruction stands for.
pub(crate) fn operation_for(instruction: Instruction) -> Option<Op> {
    static OPERATIONS: [[Option<Op>; 256]; 2] = {
        let (mut table, mut index) = ([[None; 256]; 2], 2 * Op::ALL.len());
        while index > 0 {
            index -= 1;
            let operation = Op::ALL[index / 2];
            match instruction_for(operation, [Scalar::Bool, Scalar::U32][index % 2]) {
                Some(Instruction::Core(opcode)) => table[0][opcode as usize] = Some(operation),
                Some(Instruction::Glsl(number)) => table[1][number as usize] = Some(operation),
                None => {}
            }
        }
        table
    };
    match instruction {
        Instruction::Core(opcode) => *OPERATIONS[0].get(opcode as usize)?,
        Instruction::Glsl(number) => *OPERATIONS[1].get(number as usize)?,
    }
}
