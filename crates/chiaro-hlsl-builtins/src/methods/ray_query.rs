//! The methods of `RayQuery`.

use chiaro_ir::Op;
use chiaro_ir::immediate::RayQueryField::{self, *};

use crate::functions::rays::{trace, transposed};
use crate::signature::Lowering::With;
use crate::signature::*;

const fn immediate(field: RayQueryField, committed: bool) -> u32 {
    2 * field as u32 + committed as u32
}

const fn candidate(result: Param, field: RayQueryField) -> Overload {
    plain(result, &[], Lowering::Op(Op::RayQueryGet, immediate(field, false)))
}

const fn committed(result: Param, field: RayQueryField) -> Overload {
    plain(result, &[], Lowering::Op(Op::RayQueryGet, immediate(field, true)))
}

const fn four_by_three<const IMMEDIATE: u32>() -> Overload {
    plain(FLOAT4X3, &[], With(|e| transposed(e, Op::RayQueryGet, IMMEDIATE)))
}

intrinsics! {
    pub fn find {
        TraceRayInline: plain(VOID, &[SCENE, UINT, UINT, RAY], With(|e| trace(e, Op::RayQueryStart, 3)));
        Proceed: plain(BOOL, &[], op(Op::RayQueryProceed));
        Abort: plain(VOID, &[], op(Op::RayQueryAbort));
        CommitNonOpaqueTriangleHit: plain(VOID, &[], op(Op::RayQueryCommitTriangle));
        CommitProceduralPrimitiveHit: plain(VOID, &[FLOAT], op(Op::RayQueryCommitProcedural));

        RayFlags: candidate(UINT, RayFlags);
        RayTMin: candidate(FLOAT, RayMin);
        WorldRayDirection: candidate(FLOAT3, WorldRayDirection);
        WorldRayOrigin: candidate(FLOAT3, WorldRayOrigin);

        CandidateGeometryIndex: candidate(UINT, GeometryIndex);
        CandidateInstanceContributionToHitGroupIndex: candidate(UINT, InstanceContribution);
        CandidateInstanceID: candidate(UINT, InstanceId);
        CandidateInstanceIndex: candidate(UINT, InstanceIndex);
        CandidateObjectRayDirection: candidate(FLOAT3, ObjectRayDirection);
        CandidateObjectRayOrigin: candidate(FLOAT3, ObjectRayOrigin);
        CandidateObjectToWorld3x4: candidate(FLOAT3X4, ObjectToWorld);
        CandidateObjectToWorld4x3: four_by_three::<{ immediate(ObjectToWorld, false) }>();
        CandidatePrimitiveIndex: candidate(UINT, PrimitiveIndex);
        CandidateProceduralPrimitiveNonOpaque: candidate(BOOL, ProceduralIsNonOpaque);
        CandidateTriangleBarycentrics: candidate(FLOAT2, TriangleBarycentrics);
        CandidateTriangleFrontFace: candidate(BOOL, TriangleFrontFace);
        CandidateTriangleRayT: candidate(FLOAT, RayCurrent);
        CandidateType: candidate(UINT, Status);
        CandidateWorldToObject3x4: candidate(FLOAT3X4, WorldToObject);
        CandidateWorldToObject4x3: four_by_three::<{ immediate(WorldToObject, false) }>();

        CommittedGeometryIndex: committed(UINT, GeometryIndex);
        CommittedInstanceContributionToHitGroupIndex: committed(UINT, InstanceContribution);
        CommittedInstanceID: committed(UINT, InstanceId);
        CommittedInstanceIndex: committed(UINT, InstanceIndex);
        CommittedObjectRayDirection: committed(FLOAT3, ObjectRayDirection);
        CommittedObjectRayOrigin: committed(FLOAT3, ObjectRayOrigin);
        CommittedObjectToWorld3x4: committed(FLOAT3X4, ObjectToWorld);
        CommittedObjectToWorld4x3: four_by_three::<{ immediate(ObjectToWorld, true) }>();
        CommittedPrimitiveIndex: committed(UINT, PrimitiveIndex);
        CommittedRayT: committed(FLOAT, RayCurrent);
        CommittedStatus: committed(UINT, Status);
        CommittedTriangleBarycentrics: committed(FLOAT2, TriangleBarycentrics);
        CommittedTriangleFrontFace: committed(BOOL, TriangleFrontFace);
        CommittedWorldToObject3x4: committed(FLOAT3X4, WorldToObject);
        CommittedWorldToObject4x3: four_by_three::<{ immediate(WorldToObject, true) }>();
    }
}
