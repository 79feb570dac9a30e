//! The signatures of opcodes. What a row cannot say is in the module for the opcode's subject.

use super::want::*;
use crate::facts::{Class, Form};
use chiaro_spirv_words::op::*;

const FLOAT_VECTOR: Want = FLOAT.only(Form::VECTOR);
const FLOAT_MATRIX: Want = FLOAT.only(Form::MATRIX);
/// What the lanes of a group can exchange.
const DATA: Want = scalar(Class::INT.union(Class::FLOAT).union(Class::BOOL)).or(Form::VECTOR);
const BALLOT: Want = U32.vector(4);
const ATOMIC: Want = scalar(Class::INT.union(Class::FLOAT));
const TARGET: Want = SAME.pointer(Space::Any);
const PIPE: Want = opaque(TypePipe);
const RESERVATION: Want = opaque(TypeReserveId);
const SAMPLED: Want = opaque(TypeSampledImage);
const IMAGE: Want = opaque(TypeImage);
const LAYOUT: Want = opaque(TypeTensorLayoutNV);
const VIEW: Want = opaque(TypeTensorViewNV);

const fn cooperative(want: Want) -> Want {
    want.or(Form::COOPERATIVE)
}

#[inline]
pub fn of_opcode(opcode: u32) -> &'static [Want] {
    match opcode {
        // Arithmetic
        FNegate | FAdd | FSub | FDiv => row![cooperative(FLOATS), SAME, SAME],
        FMul => row![FLOATS.or(Form::COOPERATIVE_KHR), SAME, SAME],
        FRem | FMod | FmaKHR => row![FLOATS, SAME, SAME, SAME],
        SNegate | IAdd | ISub | SDiv => row![cooperative(INTS), cooperative(INTS).sized(), cooperative(INTS).sized()],
        IMul => row![INTS.or(Form::COOPERATIVE_KHR), cooperative(INTS).sized(), cooperative(INTS).sized()],
        SRem | SMod | BitwiseOr..=Not => row![INTS, INTS.sized(), INTS.sized()],
        UDiv => row![cooperative(UINTS), SAME, SAME],
        UMod => row![UINTS, SAME, SAME],
        VectorTimesScalar => row![FLOAT_VECTOR, SAME, FLOAT.alike()],
        MatrixTimesScalar => row![
            cooperative(scalar(Class::INT.union(Class::FLOAT)).only(Form::MATRIX)),
            SAME,
            scalar(Class::NUMBER).alike()
        ],
        VectorTimesMatrix => row![FLOAT_VECTOR, FLOAT_VECTOR.alike(), FLOAT_MATRIX.like(RESULT, Like::SCALAR)],
        MatrixTimesVector => row![FLOAT_VECTOR, FLOAT_MATRIX.alike(), FLOAT_VECTOR.alike()],
        MatrixTimesMatrix => {
            row![FLOAT_MATRIX, FLOAT_MATRIX.alike(), FLOAT_MATRIX.like(RESULT, Like::SCALAR.union(Like::SHAPE))]
        }
        OuterProduct => row![FLOAT_MATRIX, FLOAT_VECTOR.alike(), FLOAT_VECTOR.alike()],
        Transpose => row![ANY_FLOATS.only(Form::MATRIX), ANY_FLOATS.only(Form::MATRIX).alike()],
        Dot => row![
            scalar(Class::ANY_FLOAT),
            ANY_FLOATS.only(Form::VECTOR).alike(),
            ANY.like(0, Like::SCALAR.union(Like::SHAPE))
        ],
        SDot | SUDot | SDotAccSat | SUDotAccSat => row![INT, INTS, INTS.like(0, Like::SHAPE.union(Like::WIDTH))],
        UDot | UDotAccSat => row![UINT, INTS, INTS.like(0, Like::SHAPE.union(Like::WIDTH))],
        FDot2MixAcc32VALVE => row![F32, ANY_FLOATS.bits(16).vector(2), ANY.same(0), SAME],
        FDot2MixAcc16VALVE => row![scalar(Class::ANY_FLOAT).bits(16), ANY_FLOATS.vector(2).alike(), ANY.same(0), SAME],
        FDot4MixAcc32VALVE => row![F32, ANY_FLOATS.bits(8).vector(4), ANY_FLOATS.bits(8).vector(4), SAME],
        DPdx..=FwidthCoarse => row![FLOATS.bits(16 | 32), SAME],

        // Bits
        ShiftRightLogical..=ShiftLeftLogical => row![INTS, INTS.sized(), INTS.shaped()],
        BitFieldInsert => row![INTS, SAME, SAME, INT, INT],
        BitFieldSExtract | BitFieldUExtract | BitReverse => row![INTS, SAME, INT, INT],
        BitCount => row![INTS, INTS.shaped()],

        // Comparisons and logic
        Any | All => row![BOOL, BOOL.only(Form::VECTOR)],
        IsNan..=SignBitSet => row![BOOLS, FLOATS.shaped()],
        LessOrGreater..=Unordered | FOrdEqual..=FUnordGreaterThanEqual => row![BOOLS, FLOATS.shaped(), ANY.same(0)],
        LogicalEqual..=LogicalNot => row![BOOLS, SAME, SAME],
        IEqual..=SLessThanEqual => row![BOOLS, INTS.shaped(), INTS.like(0, Like::SHAPE.union(Like::WIDTH))],
        Select => row![ANY, BOOLS, SAME, SAME],
        AssumeTrueKHR => row![SKIP, BOOL],
        ExpectKHR => row![scalar(Class::INT.union(Class::BOOL)).or(Form::VECTOR), SAME, SAME],

        // Conversions
        ConvertFToU => row![cooperative(UINTS), cooperative(ANY_FLOATS)],
        ConvertFToS => row![cooperative(INTS), cooperative(ANY_FLOATS)],
        ConvertSToF | ConvertUToF => row![cooperative(ANY_FLOATS), cooperative(INTS)],
        UConvert => row![cooperative(UINTS), cooperative(INTS)],
        SConvert => row![cooperative(INTS), cooperative(INTS)],
        FConvert => row![cooperative(ANY_FLOATS), cooperative(ANY_FLOATS)],
        QuantizeToF16 => row![FLOATS.bits(32), SAME],
        SatConvertSToU | SatConvertUToS => row![INTS, INTS.shaped()],
        ConvertPtrToU => row![UINTS, scalar(Class::POINTER).or(Form::VECTOR).shaped()],
        ConvertUToPtr => row![scalar(Class::POINTER).or(Form::VECTOR), INTS.shaped()],
        PtrCastToGeneric..=GenericCastToPtrExplicit => row![POINTER, POINTER],
        BitcastExtractEXT => row![NUMBERS, NUMBERS.shaped(), INT],

        // Composites
        VectorExtractDynamic => row![ANY.only(Form::SCALAR), ANY.only(Form::VECTOR).alike(), INT],
        VectorInsertDynamic => row![ANY.only(Form::VECTOR), SAME, ANY.only(Form::SCALAR).alike(), INT],
        VectorShuffle => row![ANY.only(Form::VECTOR), ANY.only(Form::VECTOR).alike(), ANY.only(Form::VECTOR).alike()],
        CompositeInsert => row![ANY, ANY, SAME],
        CopyObject | FreezeKHR => row![ANY, SAME],

        // Memory
        Load => row![ANY, TARGET],
        Store | LifetimeStart | LifetimeStop => row![SKIP, POINTER],
        CopyMemory | CopyMemorySized => row![SKIP, POINTER, POINTER],
        AccessChain..=PtrAccessChain | InBoundsPtrAccessChain | RawAccessChainNV => row![opaque(TypePointer), POINTER],
        UntypedAccessChainKHR
        | UntypedInBoundsAccessChainKHR
        | UntypedPtrAccessChainKHR
        | UntypedInBoundsPtrAccessChainKHR => {
            row![opaque(TypeUntypedPointerKHR), SKIP, POINTER]
        }
        ArrayLength => row![UINT.bits(32 | 64), opaque(TypePointer)],
        UntypedArrayLengthKHR => row![UINT.bits(32 | 64), SKIP, opaque(TypeUntypedPointerKHR)],
        PtrEqual | PtrNotEqual => row![BOOL, POINTER, POINTER],
        PtrDiff => row![INT, POINTER, ANY.same(0)],
        BufferPointerEXT => row![POINTER, opaque(TypeUntypedPointerKHR)],
        PredicatedLoadINTEL => row![NUMBERS, TARGET, BOOL, SAME],
        PredicatedStoreINTEL => row![SKIP, ANY.same(1).pointer(Space::Any), NUMBERS, BOOL],

        // Atomics and barriers
        AtomicLoad => row![ATOMIC, TARGET, MEMORY, SEMANTICS],
        AtomicStore => row![SKIP, ANY.same(3).pointer(Space::Any), MEMORY, SEMANTICS, ATOMIC],
        AtomicExchange => row![ATOMIC.or(Form::VECTOR), TARGET, MEMORY, SEMANTICS, SAME],
        AtomicCompareExchange | AtomicCompareExchangeWeak => {
            row![INT, TARGET, MEMORY, SEMANTICS, SEMANTICS, SAME, SAME]
        }
        AtomicIIncrement..=AtomicXor => row![INT, TARGET, MEMORY, SEMANTICS, SAME],
        AtomicFAddEXT | AtomicFMinEXT | AtomicFMaxEXT => row![FLOATS, TARGET, MEMORY, SEMANTICS, SAME],
        AtomicFlagTestAndSet => row![BOOL, I32.pointer(Space::Any), MEMORY, SEMANTICS],
        AtomicFlagClear => row![SKIP, I32.pointer(Space::Any), MEMORY, SEMANTICS],
        ControlBarrier | ControlBarrierArriveEXT | ControlBarrierWaitEXT => row![SKIP, EXECUTION, MEMORY, SEMANTICS],
        MemoryBarrier => row![SKIP, MEMORY, SEMANTICS],
        NamedBarrierInitialize => row![opaque(TypeNamedBarrier), I32],
        MemoryNamedBarrier => row![SKIP, opaque(TypeNamedBarrier), MEMORY, SEMANTICS],

        // Groups
        GroupNonUniformElect => row![BOOL, EXECUTION],
        GroupNonUniformAll | GroupNonUniformAny => row![BOOL, EXECUTION, BOOL],
        GroupNonUniformQuadAllKHR | GroupNonUniformQuadAnyKHR => row![BOOL, BOOL],
        GroupNonUniformAllEqual => row![BOOL, EXECUTION, DATA],
        GroupNonUniformBroadcast
        | GroupNonUniformBroadcastFirst
        | GroupNonUniformShuffle..=GroupNonUniformShuffleDown
        | GroupNonUniformQuadBroadcast
        | GroupNonUniformQuadSwap
        | GroupNonUniformRotateKHR => {
            row![DATA, EXECUTION, SAME, UINT, UINT.constant()]
        }
        GroupNonUniformBallot => row![BALLOT, EXECUTION, BOOL],
        GroupNonUniformInverseBallot | GroupNonUniformBallotBitExtract => row![BOOL, EXECUTION, BALLOT, UINT],
        GroupNonUniformBallotBitCount => row![UINT, EXECUTION, SKIP, BALLOT],
        GroupNonUniformBallotFindLSB | GroupNonUniformBallotFindMSB => row![UINT, EXECUTION, BALLOT],
        GroupNonUniformIAdd
        | GroupNonUniformIMul
        | GroupNonUniformSMin
        | GroupNonUniformSMax
        | GroupNonUniformBitwiseAnd..=GroupNonUniformBitwiseXor => row![INTS, EXECUTION, SKIP, SAME],
        GroupNonUniformUMin | GroupNonUniformUMax => row![UINTS, EXECUTION, SKIP, SAME],
        GroupNonUniformFAdd | GroupNonUniformFMul | GroupNonUniformFMin | GroupNonUniformFMax => {
            row![FLOATS, EXECUTION, SKIP, SAME]
        }
        GroupNonUniformLogicalAnd..=GroupNonUniformLogicalXor => row![BOOLS, EXECUTION, SKIP, SAME],
        GroupAll | GroupAny => row![BOOL, SKIP, BOOL],
        GroupBroadcast => row![DATA, SKIP, SAME, INTS.counts(0b1110)],
        GroupIAdd | GroupUMin | GroupSMin | GroupUMax | GroupSMax => row![INTS, SKIP, SKIP, SAME],
        GroupFAdd | GroupFMin | GroupFMax => row![FLOATS, SKIP, SKIP, SAME],
        GroupAsyncCopy => {
            row![opaque(TypeEvent), SKIP, NUMBERS.pointer(Space::Any), POINTER, SIZE_T, SIZE_T, opaque(TypeEvent)]
        }
        GroupWaitEvents => row![SKIP, SKIP, I32, opaque(TypeEvent).pointer(Space::Any)],

        // Images
        SampledImage => row![SAMPLED, IMAGE, opaque(TypeSampler)],
        Image => row![IMAGE, SAMPLED],
        ImageSampleExplicitLod | ImageSparseSampleExplicitLod => row![ANY, SAMPLED, NUMBERS.bits(32)],
        ImageSampleImplicitLod
        | ImageSampleProjImplicitLod
        | ImageSampleProjExplicitLod
        | ImageSparseSampleImplicitLod => {
            row![ANY, SAMPLED, FLOATS.bits(32)]
        }
        ImageSampleDrefImplicitLod
        | ImageSampleDrefExplicitLod
        | ImageSampleProjDrefImplicitLod
        | ImageSampleProjDrefExplicitLod
        | ImageDrefGather
        | ImageSparseSampleDrefImplicitLod
        | ImageSparseSampleDrefExplicitLod
        | ImageSparseDrefGather => row![ANY, SAMPLED, FLOATS.bits(32), F32],
        ImageGather | ImageSparseGather => row![ANY, SAMPLED, FLOATS.bits(32), I32],
        ImageGatherQCOM => row![ANY, SAMPLED, FLOATS.bits(32), I32, I32],
        ImageFetch | ImageSparseFetch => row![ANY, IMAGE, INTS.bits(32)],
        ImageRead | ImageSparseRead => row![ANY, IMAGE, NUMBERS.bits(32)],
        ImageWrite => row![SKIP, IMAGE, NUMBERS.bits(32), NUMBERS],
        ImageQueryFormat | ImageQueryOrder | ImageQueryLevels | ImageQuerySamples => row![INT, IMAGE],
        ImageQuerySizeLod | ImageQuerySize => row![INTS, IMAGE, I32],
        ImageQueryLod => row![FLOAT.vector(2), SAMPLED, NUMBERS.bits(32)],
        ImageSparseTexelsResident => row![BOOL, INT],
        ImageTexelPointer => row![POINTER, IMAGE.pointer(Space::Any), INTS.bits(32), INT],
        UntypedImageTexelPointerEXT => row![POINTER, SKIP, POINTER, INTS.bits(32), INT],
        ColorAttachmentReadEXT => row![NUMBERS, IMAGE, I32],
        DepthAttachmentReadEXT => row![F32, I32],
        StencilAttachmentReadEXT => row![I32, I32],

        ConvertUToImageNV => row![IMAGE, UINTS],
        ConvertUToSamplerNV => row![opaque(TypeSampler), UINTS],
        ConvertUToSampledImageNV => row![SAMPLED, UINTS],
        ConvertImageToUNV => row![UINTS, IMAGE],
        ConvertSamplerToUNV => row![UINTS, opaque(TypeSampler)],
        ConvertSampledImageToUNV => row![UINTS, SAMPLED],

        // Stages
        EmitStreamVertex | EndStreamPrimitive => row![SKIP, INT.constant()],
        EmitMeshTasksEXT => row![SKIP, U32, U32, U32, ANY.pointer(Space::TaskPayload).variable()],
        SetMeshOutputsEXT => row![SKIP, U32, U32],
        IsHelperInvocationEXT => row![BOOL],

        // Pipes and queues
        ReadPipe | WritePipe => row![I32, PIPE, ANY.pointer(Space::Generic), I32, I32],
        ReservedReadPipe | ReservedWritePipe => {
            row![I32, PIPE, RESERVATION, I32, ANY.pointer(Space::Generic), I32, I32]
        }
        ReserveReadPipePackets | ReserveWritePipePackets => row![RESERVATION, PIPE, I32, I32, I32],
        CommitReadPipe | CommitWritePipe => row![SKIP, PIPE, RESERVATION, I32, I32],
        IsValidReserveId => row![BOOL, RESERVATION],
        GetNumPipePackets | GetMaxPipePackets => row![I32, PIPE, I32, I32],
        GroupReserveReadPipePackets | GroupReserveWritePipePackets => row![RESERVATION, SKIP, PIPE, I32, I32, I32],
        GroupCommitReadPipe | GroupCommitWritePipe => row![SKIP, SKIP, PIPE, RESERVATION, I32, I32],
        ConstantPipeStorage => row![opaque(TypePipeStorage)],
        CreatePipeFromPipeStorage => row![PIPE, opaque(TypePipeStorage)],
        GetKernelLocalSizeForSubgroupCount | GetKernelMaxNumSubgroups => row![INTS],

        // Constants
        ConstantTrue | ConstantFalse | SpecConstantTrue | SpecConstantFalse => row![BOOL],
        ConstantSampler => row![opaque(TypeSampler)],
        ConstantSizeOfEXT => row![INT.bits(32 | 64)],
        ConstantDataKHR | SpecConstantDataKHR => row![INT.array(0)],

        // Cooperative matrices and tensors
        CooperativeMatrixLengthKHR | CooperativeMatrixLengthNV => row![U32],
        CooperativeMatrixGetCoordinateEXT => row![I32.vector(2), opaque(TypeCooperativeMatrixKHR), I32],
        CooperativeMatrixLoadKHR => row![opaque(TypeCooperativeMatrixKHR), POINTER, I32.constant(), INT],
        CooperativeMatrixStoreKHR => row![SKIP, POINTER, opaque(TypeCooperativeMatrixKHR), I32.constant(), INT],
        CooperativeMatrixLoadNV => row![opaque(TypeCooperativeMatrixNV), POINTER, INT, BOOL.constant()],
        CooperativeMatrixStoreNV => row![SKIP, POINTER, opaque(TypeCooperativeMatrixNV), INT, BOOL.constant()],
        CooperativeMatrixLoadTensorNV => row![opaque(TypeCooperativeMatrixKHR), POINTER, SAME, LAYOUT],
        CooperativeMatrixStoreTensorNV => row![SKIP, POINTER, opaque(TypeCooperativeMatrixKHR), LAYOUT],
        CooperativeMatrixMulAddKHR => const { &[opaque(TypeCooperativeMatrixKHR); 4] },
        CooperativeMatrixMulAddNV => const { &[opaque(TypeCooperativeMatrixNV); 4] },
        CooperativeMatrixConvertUseEXT | CooperativeMatrixTransposeNV | CooperativeMatrixReduceEXT => {
            row![opaque(TypeCooperativeMatrixKHR), opaque(TypeCooperativeMatrixKHR).like(RESULT, Like::WIDTH)]
        }
        CooperativeMatrixPerElementOpEXT => row![opaque(TypeCooperativeMatrixKHR), SAME],
        CooperativeVectorLoadNV => row![opaque(TypeVectorIdEXT), POINTER, INT.bits(32 | 64)],
        CooperativeVectorStoreNV => row![SKIP, POINTER, INT.bits(32 | 64), opaque(TypeVectorIdEXT)],
        CooperativeVectorReduceSumAccumulateNV => row![SKIP, POINTER, INT.bits(32 | 64), opaque(TypeVectorIdEXT)],
        CooperativeVectorOuterProductAccumulateNV => row![
            SKIP,
            POINTER,
            INT.bits(32 | 64),
            opaque(TypeVectorIdEXT),
            opaque(TypeVectorIdEXT).like(2, Like::SCALAR),
            I32.constant(),
            I32.constant(),
            I32
        ],
        CooperativeVectorMatrixMulNV => row![
            opaque(TypeVectorIdEXT),
            opaque(TypeVectorIdEXT),
            I32.constant(),
            POINTER,
            INT.bits(32 | 64),
            I32.constant(),
            I32.constant(),
            I32.constant(),
            I32.constant(),
            BOOL.constant(),
            I32
        ],
        CooperativeVectorMatrixMulAddNV => row![
            opaque(TypeVectorIdEXT),
            opaque(TypeVectorIdEXT),
            I32.constant(),
            POINTER,
            INT.bits(32 | 64),
            I32.constant(),
            POINTER,
            INT.bits(32 | 64),
            I32.constant(),
            I32.constant(),
            I32.constant(),
            I32.constant(),
            BOOL.constant(),
            I32
        ],
        CreateTensorLayoutNV
        | TensorLayoutSetDimensionNV..=TensorLayoutSetClampValueNV
        | TensorLayoutSetBlockSizeNV => {
            row![LAYOUT, SAME]
        }
        CreateTensorViewNV..=TensorViewSetStrideNV | TensorViewSetClipNV => row![VIEW, SAME],
        TensorReadARM => row![ANY, opaque(TypeTensorARM), INT.array(0)],
        TensorWriteARM => row![SKIP, opaque(TypeTensorARM), INT.array(0)],
        TensorQuerySizeARM => row![INT, opaque(TypeTensorARM), INT.constant()],
        GraphConstantARM => row![opaque(TypeTensorARM)],
        GraphARM => row![opaque(TypeGraphARM)],
        GraphInputARM => row![ANY, I32, I32],
        GraphSetOutputARM => row![SKIP, ANY, I32, I32],
        BitCastArrayQCOM => {
            row![scalar(Class::NUMBER).bits(16 | 32).array(0), scalar(Class::NUMBER).bits(16 | 32).array(0)]
        }
        ExtractSubArrayQCOM => row![scalar(Class::NUMBER).bits(16 | 32).array(0), ANY.array(0), I32],
        CompositeConstructCoopMatQCOM => row![opaque(TypeCooperativeMatrixKHR), scalar(Class::NUMBER).array(0)],
        CompositeExtractCoopMatQCOM => row![scalar(Class::NUMBER).array(0), opaque(TypeCooperativeMatrixKHR)],

        TraceRayKHR.. => super::rays::of_opcode(opcode),
        _ => &[],
    }
}
