//! The kinds of the operands and results that have no one type, which the names in [`Op`]'s table tell apart.

use super::{Check, ensure};
use crate::{Context, Op, Scalar, Shape, Signature, Type, TypeKind};

/// A scalar or a vector.
fn is_lanes(ty: Type, test: impl FnOnce(Scalar) -> bool) -> bool {
    !ty.is_matrix() && ty.element().is_some_and(test)
}

pub(super) fn operand(cx: &Context, op: Op, name: &str, ty: Type) -> Check {
    use Shape::*;
    let handle = |shapes: &[Shape]| {
        let shape = cx.types.as_handle(ty).ok_or("needs a handle")?.shape;
        ensure(shapes.is_empty() || shapes.contains(&shape), "has a handle of the wrong shape")
    };
    let is_special = op.signature() == Signature::Special;
    match name.trim_matches(['[', ']']) {
        _ if ty == Type::VOID => ensure(name.starts_with('['), "lacks an operand"),
        _ if !is_special => Ok(()),
        "handle" => handle(&[]),
        "texture" => handle(&[
            Texture1D,
            Texture2D,
            Texture3D,
            TextureCube,
            TextureRect,
            TypedBuffer,
            FeedbackTexture,
            SubpassInput,
        ]),
        "sampler" => handle(&[Sampler]),
        "buffer" if op == Op::Contents => handle(&[StructuredBuffer, Block]),
        "buffer" => handle(&[RawBuffer, StructuredBuffer, Block, TypedBuffer]),
        "scene" => handle(&[AccelerationStructure]),
        "feedback" => handle(&[FeedbackTexture]),
        "records" => handle(&[NodeRecords]),
        "output" => handle(&[NodeOutput]),
        "outputs" => handle(&[NodeOutputArray]),
        "pointer" | "target" | "payload" | "attributes" | "data" => ensure(ty.is_pointer(), "needs a pointer"),
        "query" => {
            ensure(ty.is_pointer() && matches!(cx.types.kind(ty.pointee()), TypeKind::RayQuery(_)), "needs a ray query")
        }
        "condition" if op != Op::Select => ensure(ty == Type::BOOL, "needs a boolean"),
        "index" if op == Op::NonUniform => Ok(()),
        "offset" if op == Op::EvaluateAtOffset => ensure(ty.is_vector() && ty.lanes() == 2, "needs two lanes"),
        "mask" if matches!(op, Op::WaveCountBits | Op::WavePrefix) => {
            ensure(is_lanes(ty, Scalar::is_int) && ty.lanes() == 4, "needs four integers")
        }
        "offset" | "offset1" | "offset2" | "offset3" if op != Op::RawAddress => {
            ensure(is_lanes(ty, Scalar::is_int), "needs integers")
        }
        "index" | "selector" | "lane" | "offset" | "sample" | "lod_or_sample" | "status" | "vertex" | "vertices"
        | "primitives" | "x" | "y" | "z" | "flags" | "mask" | "hit_offset" | "hit_stride" | "miss" | "kind"
        | "count" => ensure(ty.is_scalar() && is_lanes(ty, Scalar::is_int), "needs an integer"),
        "compare" | "bias" | "lod" | "clamp" | "min" | "max" | "distance" => ensure(ty.is_scalar(), "needs a scalar"),
        "origin" | "direction" => ensure(ty == Type::vector(Scalar::F32, 3), "needs three floats"),
        "coordinate" | "ddx" | "ddy" => ensure(is_lanes(ty, |_| true), "needs a scalar or a vector"),
        "value" if op == Op::TexelStore => ensure(ty.is_numeric(), "needs numbers"),
        "a" => ensure(ty.is_numeric(), "needs numbers"),
        "input" => ensure(ty.is_numeric() || ty.is_pointer(), "needs numbers or a pointer"),
        "address" => ensure(ty == Type::U64 || matches!(cx.types.kind(ty), TypeKind::Address(_)), "needs an address"),
        _ => Ok(()),
    }
}

pub(super) fn result_fits(cx: &Context, op: Op, ty: Type) -> bool {
    use Op::*;
    let is_with_status = || {
        let members = cx.types.as_struct(ty).map_or(&[][..], |it| &it.members);
        matches!(members, [value, status] if value.ty.is_numeric() && status.ty.is_scalar())
    };
    match op {
        Copy
        | Barrier
        | TexelStore
        | WriteFeedback
        | Discard
        | EmitVertex
        | EndPrimitive
        | SetMeshOutputCounts
        | DispatchMesh
        | TraceRay
        | CallShader
        | RayQueryStart
        | RayQueryAbort
        | RayQueryCommitTriangle
        | RayQueryCommitProcedural
        | NodeIncrement
        | NodeComplete => ty == Type::VOID,
        IsResident | WaveIsFirstLane | WaveAny | WaveAll | QuadAny | QuadAll | ReportHit | RayQueryProceed
        | NodeOutputIsValid | NodeFinishedSharing => ty == Type::BOOL,
        BufferLength | BufferStride | Counter | TextureLevels | TextureSamples | WaveCountBits | NodeRecordCount
        | ReadClock => ty.is_scalar() && is_lanes(ty, Scalar::is_int),
        WaveBallot | WaveMatch => is_lanes(ty, Scalar::is_int) && ty.lanes() == 4,
        TextureSize | TextureLod | SamplePosition => is_lanes(ty, |_| true),
        SystemValue | SystemState | RayQueryGet | EvaluateAtCentroid | EvaluateAtSample | EvaluateAtOffset
        | InputAtVertex => ty.is_numeric(),
        Sample | SampleLevel | Gather | GatherRaw | TexelLoad => ty.is_numeric() || is_with_status(),
        LoadWithStatus => is_with_status(),
        HeapHandle | NodeOutputAt | NodeAllocate => cx.types.as_handle(ty).is_some(),
        Contents | RawAddress | TexelAddress | NodeRecord => ty.is_pointer(),
        _ => true,
    }
}
