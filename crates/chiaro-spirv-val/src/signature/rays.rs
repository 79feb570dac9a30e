//! The signatures of ray tracing, ray queries and hit objects.

use super::want::*;
use chiaro_spirv_words::op::*;

const SCENE: Want = opaque(TypeAccelerationStructureKHR);
const QUERY: Want = opaque(TypeRayQueryKHR).pointer(Space::Any);
/// Candidate or committed.
const WHICH: Want = I32.constant();
const F3: Want = F32.vector(3);
const PAYLOAD: Want = ANY.pointer(Space::RayPayload).variable();
const ATTRIBUTES: Want = ANY.pointer(Space::HitObjectAttribute).variable();
const HIT_NV: Want = opaque(TypeHitObjectNV).pointer(Space::Any);
const HIT: Want = opaque(TypeHitObjectEXT).pointer(Space::Any);

pub fn of_opcode(opcode: u32) -> &'static [Want] {
    match opcode {
        TraceRayKHR => row![SKIP, SCENE, I32, I32, I32, I32, I32, F3, F32, F3, F32, PAYLOAD],
        TraceRayMotionNV => row![SKIP, SCENE, I32, I32, I32, I32, I32, F3, F32, F3, F32, F32, PAYLOAD],
        ReportIntersectionKHR => row![BOOL, F32, U32],
        ExecuteCallableKHR => row![SKIP, U32, ANY.pointer(Space::CallableData).variable()],
        ConvertUToAccelerationStructureKHR => row![SCENE, UINTS],

        RayQueryInitializeKHR => row![SKIP, QUERY, SCENE, I32, I32, F3, F32, F3, F32],
        RayQueryTerminateKHR..=RayQueryConfirmIntersectionKHR => row![SKIP, QUERY, F32],
        RayQueryProceedKHR
        | RayQueryGetIntersectionFrontFaceKHR
        | RayQueryGetIntersectionCandidateAABBOpaqueKHR
        | RayQueryIsSphereHitNV
        | RayQueryIsLSSHitNV => row![BOOL, QUERY, WHICH],
        RayQueryGetRayTMinKHR
        | RayQueryGetIntersectionTKHR
        | RayQueryGetIntersectionSphereRadiusNV
        | RayQueryGetIntersectionLSSHitValueNV => row![F32, QUERY, WHICH],
        RayQueryGetIntersectionTypeKHR
        | RayQueryGetRayFlagsKHR
        | RayQueryGetIntersectionClusterIdNV
        | RayQueryGetIntersectionInstanceCustomIndexKHR..=RayQueryGetIntersectionPrimitiveIndexKHR => {
            row![I32, QUERY, WHICH]
        }
        RayQueryGetIntersectionObjectRayDirectionKHR..=RayQueryGetWorldRayOriginKHR
        | RayQueryGetIntersectionSpherePositionNV => {
            row![F3, QUERY, WHICH]
        }
        RayQueryGetIntersectionBarycentricsKHR => row![F32.vector(2), QUERY, WHICH],
        RayQueryGetIntersectionObjectToWorldKHR | RayQueryGetIntersectionWorldToObjectKHR => {
            row![F3.columns(4), QUERY, WHICH]
        }
        RayQueryGetIntersectionTriangleVertexPositionsKHR => row![F3.array(3), QUERY, WHICH],
        RayQueryGetIntersectionLSSPositionsNV => row![F3.array(2), QUERY, WHICH],
        RayQueryGetIntersectionLSSRadiiNV => row![F32.array(2), QUERY, WHICH],

        HitObjectRecordEmptyEXT => row![SKIP, HIT],
        HitObjectRecordMissEXT | HitObjectRecordMissMotionEXT => row![SKIP, HIT, I32, I32, F3, F32, F3, F32, F32],
        HitObjectRecordFromQueryEXT => row![SKIP, HIT, QUERY, I32, ATTRIBUTES, U32],
        HitObjectTraceRayEXT | HitObjectTraceReorderExecuteEXT => {
            row![SKIP, HIT, SCENE, I32, I32, I32, I32, I32, F3, F32, F3, F32, PAYLOAD, I32, I32]
        }
        HitObjectTraceRayMotionEXT | HitObjectTraceMotionReorderExecuteEXT => {
            row![SKIP, HIT, SCENE, I32, I32, I32, I32, I32, F3, F32, F3, F32, F32, PAYLOAD, I32, I32]
        }
        HitObjectExecuteShaderEXT | HitObjectReorderExecuteShaderEXT => row![SKIP, HIT, PAYLOAD, I32, I32],
        HitObjectGetAttributesEXT => row![SKIP, HIT, ATTRIBUTES],
        ReorderThreadWithHitObjectEXT | HitObjectSetShaderBindingTableRecordIndexEXT => row![SKIP, HIT, I32, I32],
        ReorderThreadWithHintEXT | ReorderThreadWithHintNV => row![SKIP, I32, I32],
        HitObjectIsEmptyEXT..=HitObjectIsMissEXT => row![BOOL, HIT],
        HitObjectGetHitKindEXT..=HitObjectGetInstanceCustomIndexEXT
        | HitObjectGetRayFlagsEXT
        | HitObjectGetShaderBindingTableRecordIndexEXT => row![I32, HIT],
        HitObjectGetCurrentTimeEXT | HitObjectGetRayTMaxEXT | HitObjectGetRayTMinEXT => row![F32, HIT],
        HitObjectGetObjectRayOriginEXT..=HitObjectGetWorldRayOriginEXT => row![F3, HIT],
        HitObjectGetObjectToWorldEXT | HitObjectGetWorldToObjectEXT => row![F3.columns(4), HIT],
        HitObjectGetShaderRecordBufferHandleEXT => row![I32.vector(2), HIT],
        HitObjectGetIntersectionTriangleVertexPositionsEXT => row![F3.array(3), HIT],

        HitObjectRecordEmptyNV => row![SKIP, HIT_NV],
        HitObjectRecordMissNV | HitObjectRecordMissMotionNV => row![SKIP, HIT_NV, I32, F3, F32, F3, F32, F32],
        HitObjectRecordHitNV => row![SKIP, HIT_NV, SCENE, I32, I32, I32, U32, I32, I32, F3, F32, F3, F32, ATTRIBUTES],
        HitObjectRecordHitMotionNV => {
            row![SKIP, HIT_NV, SCENE, I32, I32, I32, U32, I32, I32, F3, F32, F3, F32, F32, ATTRIBUTES]
        }
        HitObjectRecordHitWithIndexNV => {
            row![SKIP, HIT_NV, SCENE, I32, I32, I32, U32, I32, F3, F32, F3, F32, ATTRIBUTES]
        }
        HitObjectRecordHitWithIndexMotionNV => {
            row![SKIP, HIT_NV, SCENE, I32, I32, I32, U32, I32, F3, F32, F3, F32, F32, ATTRIBUTES]
        }
        HitObjectTraceRayNV => row![SKIP, HIT_NV, SCENE, I32, I32, I32, I32, I32, F3, F32, F3, F32, PAYLOAD],
        HitObjectTraceRayMotionNV => row![SKIP, HIT_NV, SCENE, I32, I32, I32, I32, I32, F3, F32, F3, F32, F32, PAYLOAD],
        HitObjectExecuteShaderNV => row![SKIP, HIT_NV, PAYLOAD],
        HitObjectGetAttributesNV => row![SKIP, HIT_NV, ATTRIBUTES],
        ReorderThreadWithHitObjectNV => row![SKIP, HIT_NV, I32, I32],
        HitObjectIsEmptyNV..=HitObjectIsMissNV => row![BOOL, HIT_NV],
        HitObjectGetHitKindNV..=HitObjectGetInstanceCustomIndexNV | HitObjectGetShaderBindingTableRecordIndexNV => {
            row![I32, HIT_NV]
        }
        HitObjectGetCurrentTimeNV | HitObjectGetRayTMaxNV | HitObjectGetRayTMinNV => row![F32, HIT_NV],
        HitObjectGetObjectRayDirectionNV
        | HitObjectGetObjectRayOriginNV
        | HitObjectGetWorldRayDirectionNV
        | HitObjectGetWorldRayOriginNV => row![F3, HIT_NV],
        HitObjectGetWorldToObjectNV | HitObjectGetObjectToWorldNV => row![F3.columns(4), HIT_NV],
        HitObjectGetShaderRecordBufferHandleNV => row![I32.vector(2), HIT_NV],
        HitObjectIsSphereHitNV | HitObjectIsLSSHitNV => row![BOOL, HIT_NV],
        HitObjectGetClusterIdNV => row![I32, HIT_NV],
        HitObjectGetSphereRadiusNV => row![F32, HIT_NV],
        HitObjectGetSpherePositionNV => row![F3, HIT_NV],
        HitObjectGetLSSPositionsNV => row![F3.array(2), HIT_NV],
        HitObjectGetLSSRadiiNV => row![F32.array(2), HIT_NV],
        _ => &[],
    }
}
