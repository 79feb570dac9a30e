//! What DXIL has for the IR's operations. Writing reads these tables forwards, and reading backwards.

use chiaro_dxil_module::{AtomicOp, BinaryOp, CastOp, DxOp, Predicate};
use chiaro_ir::immediate::{Combine, Derivative, RayQueryField};
use chiaro_ir::{Builtin, Op, Scalar};

/// What DXIL has for an operation of the IR that means the same.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Native {
    Binary(BinaryOp),
    Compare(Predicate),
    Cast(CastOp),
    Call(DxOp),
}

macro_rules! natives {
    ($($kind:ident($set:ident): $($op:ident $native:ident),*;)*) => {
        pub fn native(op: Op) -> Option<Native> {
            match op {
                $($(Op::$op => Some(Native::$kind($set::$native)),)*)*
                _ => None,
            }
        }
    };
}

natives! {
    Binary(BinaryOp): IAdd Add, ISub Sub, IMul Mul, SDiv SDiv, UDiv UDiv, SRem SRem, URem URem, And And, Or Or, Xor Xor,
        Shl Shl, UShr LShr, SShr AShr, FAdd FAdd, FSub FSub, FMul FMul, FDiv FDiv, FRem FRem;
    Compare(Predicate): IEq Eq, INe Ne, SLt SLt, SLe SLe, ULt ULt, ULe ULe, FEq OEq, FNe UnNe, FLt OLt, FLe OLe;
    Cast(CastOp): SConvert SExt, UConvert ZExt, FConvert FpExt, FToS FpToSi, FToU FpToUi, SToF SiToFp, UToF UiToFp,
        Bitcast BitCast;
    Call(DxOp): SMin IMin, SMax IMax, UMin UMin, UMax UMax, SMad IMad, UMad UMad, ReverseBits Bfrev,
        CountBits Countbits, LowestBit FirstbitLo, FAbs FAbs, FMin FMin, FMax FMax, Saturate Saturate, FMad FMad,
        Fma Fma, Floor RoundNi, Ceil RoundPi, Trunc RoundZ, RoundEven RoundNe, Fract Frc, Sqrt Sqrt, Rsqrt Rsqrt,
        Exp2 Exp, Log2 Log, Sin Sin, Cos Cos, Tan Tan, Asin Asin, Acos Acos, Atan Atan, Sinh Hsin, Cosh Hcos,
        Tanh Htan, IsNan IsNaN, IsInf IsInf, IsFinite IsFinite, F32ToF16Bits LegacyF32ToF16,
        F16BitsToF32 LegacyF16ToF32, MakeDouble MakeDouble;
}

/// The inverse of [`native`].
pub fn operation_for(wanted: Native) -> Option<Op> {
    Op::ALL.iter().copied().find(|&op| native(op) == Some(wanted))
}

/// The operations of `atomicBinOp`, in the order of their numbers.
pub const ATOMICS: [Combine; 9] = {
    use Combine::*;
    [Add, And, Or, Xor, SMin, SMax, UMin, UMax, Exchange]
};

/// LLVM's operation for each of [`ATOMICS`].
pub const LLVM_ATOMICS: [AtomicOp; 9] = {
    use AtomicOp::*;
    [Add, And, Or, Xor, Min, Max, UMin, UMax, Exchange]
};

/// The operations of `wavePrefixOp`, in the order of their numbers.
pub const WAVE_PREFIXES: &[Combine] = &[Combine::Add, Combine::Mul];

/// The operations of `waveMultiPrefixOp`, in the order of their numbers.
pub const WAVE_PREFIXES_WITH_MASK: &[Combine] = &[Combine::Add, Combine::And, Combine::Or, Combine::Xor, Combine::Mul];

pub fn derivative(kind: Derivative) -> DxOp {
    match kind {
        Derivative::X | Derivative::CoarseX => DxOp::DerivCoarseX,
        Derivative::Y | Derivative::CoarseY => DxOp::DerivCoarseY,
        Derivative::FineX => DxOp::DerivFineX,
        Derivative::FineY => DxOp::DerivFineY,
    }
}

/// The operation that reads a system value, its scalar, and how many indices it takes.
pub fn system_value_reader(builtin: Builtin) -> Option<(DxOp, Scalar, usize)> {
    use Scalar::{Bool, F32, U32};
    Some(match builtin {
        Builtin::DispatchThreadId => (DxOp::ThreadId, U32, 1),
        Builtin::GroupId => (DxOp::GroupId, U32, 1),
        Builtin::GroupThreadId => (DxOp::ThreadIdInGroup, U32, 1),
        Builtin::GroupIndex => (DxOp::FlattenedThreadIdInGroup, U32, 0),
        Builtin::DomainLocation => (DxOp::DomainLocation, F32, 1),
        Builtin::OutputControlPoint => (DxOp::OutputControlPointID, U32, 0),
        Builtin::GeometryInstance => (DxOp::GSInstanceID, U32, 0),
        Builtin::PrimitiveId => (DxOp::PrimitiveID, U32, 0),
        Builtin::SampleIndex => (DxOp::SampleIndex, U32, 0),
        Builtin::SampleCount => (DxOp::RenderTargetGetSampleCount, U32, 0),
        Builtin::Coverage => (DxOp::Coverage, U32, 0),
        Builtin::InnerCoverage => (DxOp::InnerCoverage, U32, 0),
        Builtin::ViewIndex => (DxOp::ViewID, U32, 0),
        Builtin::BaseVertex => (DxOp::StartVertexLocation, U32, 0),
        Builtin::BaseInstance => (DxOp::StartInstanceLocation, U32, 0),
        Builtin::HelperLane => (DxOp::IsHelperLane, Bool, 0),
        Builtin::WaveLaneIndex => (DxOp::WaveGetLaneIndex, U32, 0),
        Builtin::WaveLaneCount => (DxOp::WaveGetLaneCount, U32, 0),
        Builtin::RayIndex => (DxOp::DispatchRaysIndex, U32, 1),
        Builtin::RayDimensions => (DxOp::DispatchRaysDimensions, U32, 1),
        Builtin::WorldRayOrigin => (DxOp::WorldRayOrigin, F32, 1),
        Builtin::WorldRayDirection => (DxOp::WorldRayDirection, F32, 1),
        Builtin::ObjectRayOrigin => (DxOp::ObjectRayOrigin, F32, 1),
        Builtin::ObjectRayDirection => (DxOp::ObjectRayDirection, F32, 1),
        Builtin::RayMin => (DxOp::RayTMin, F32, 0),
        Builtin::RayCurrent => (DxOp::RayTCurrent, F32, 0),
        Builtin::RayFlags => (DxOp::RayFlags, U32, 0),
        Builtin::HitKind => (DxOp::HitKind, U32, 0),
        Builtin::HitInstanceIndex => (DxOp::InstanceIndex, U32, 0),
        Builtin::HitInstanceId => (DxOp::InstanceID, U32, 0),
        Builtin::HitGeometryIndex => (DxOp::GeometryIndex, U32, 0),
        Builtin::HitPrimitiveIndex => (DxOp::PrimitiveIndex, U32, 0),
        Builtin::ObjectToWorld => (DxOp::ObjectToWorld, F32, 2),
        Builtin::WorldToObject => (DxOp::WorldToObject, F32, 2),
        Builtin::RemainingRecursionLevels => (DxOp::GetRemainingRecursionLevels, U32, 0),
        _ => return None,
    })
}

/// The operations that read a field of the candidate and of the committed hit.
pub fn query_getters(field: RayQueryField) -> [DxOp; 2] {
    use {DxOp::*, RayQueryField as Field};
    match field {
        Field::Status => [RayQueryCandidateType, RayQueryCommittedStatus],
        Field::ProceduralIsNonOpaque => [RayQueryCandidateProceduralPrimitiveNonOpaque; 2],
        Field::TriangleFrontFace => [RayQueryCandidateTriangleFrontFace, RayQueryCommittedTriangleFrontFace],
        Field::TriangleBarycentrics => [RayQueryCandidateTriangleBarycentrics, RayQueryCommittedTriangleBarycentrics],
        Field::ObjectToWorld => [RayQueryCandidateObjectToWorld3x4, RayQueryCommittedObjectToWorld3x4],
        Field::WorldToObject => [RayQueryCandidateWorldToObject3x4, RayQueryCommittedWorldToObject3x4],
        Field::RayFlags => [RayQueryRayFlags; 2],
        Field::WorldRayOrigin => [RayQueryWorldRayOrigin; 2],
        Field::WorldRayDirection => [RayQueryWorldRayDirection; 2],
        Field::RayMin => [RayQueryRayTMin; 2],
        Field::RayCurrent => [RayQueryCandidateTriangleRayT, RayQueryCommittedRayT],
        Field::InstanceIndex => [RayQueryCandidateInstanceIndex, RayQueryCommittedInstanceIndex],
        Field::InstanceId => [RayQueryCandidateInstanceID, RayQueryCommittedInstanceID],
        Field::InstanceContribution => {
            [RayQueryCandidateInstanceContributionToHitGroupIndex, RayQueryCommittedInstanceContributionToHitGroupIndex]
        }
        Field::GeometryIndex => [RayQueryCandidateGeometryIndex, RayQueryCommittedGeometryIndex],
        Field::PrimitiveIndex => [RayQueryCandidatePrimitiveIndex, RayQueryCommittedPrimitiveIndex],
        Field::ObjectRayOrigin => [RayQueryCandidateObjectRayOrigin, RayQueryCommittedObjectRayOrigin],
        Field::ObjectRayDirection => [RayQueryCandidateObjectRayDirection, RayQueryCommittedObjectRayDirection],
    }
}
