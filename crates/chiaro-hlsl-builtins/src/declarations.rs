//! The predeclared types and constants.

use chiaro_hlsl_decl::{Base, ObjectKind, StructDef, Target, Ty, Unit, Variable};
use chiaro_source::Span;

use crate::Builtin;

const FLOAT3: Ty = Ty::vector(Base::Float, 3);

pub fn global(unit: &mut Unit, name: &str) -> Option<Builtin> {
    if let Some(kind) = object(unit, name) {
        return Some(Builtin::Object(kind));
    }
    if let Some(members) = struct_members(name) {
        return Some(Builtin::Type(declare_struct(unit, name, members)));
    }
    match name {
        "RAY_FLAG" | "COMMITTED_STATUS" | "CANDIDATE_TYPE" | "MEMORY_TYPE_FLAG" | "BARRIER_SEMANTIC_FLAG" => {
            Some(Builtin::Type(Ty::UINT))
        }
        _ => constant(name).map(|value| Builtin::Constant(Ty::UINT, value)),
    }
}

pub fn vulkan(name: &str) -> Option<Builtin> {
    const SCOPES: [&str; 6] =
        ["CrossDeviceScope", "DeviceScope", "WorkgroupScope", "SubgroupScope", "InvocationScope", "QueueFamilyScope"];
    SCOPES.iter().position(|&scope| scope == name).map(|value| Builtin::Constant(Ty::UINT, value as i64))
}

pub fn is_ray_desc(unit: &Unit, ty: Ty) -> bool {
    unit.types.as_struct(ty).is_some_and(|it| it.span == Span::default() && unit.names.text(it.name) == "RayDesc")
}

pub fn has_attribute(unit: &Unit, record: Ty, name: &str) -> bool {
    unit.types.as_struct(record).is_some_and(|it| it.attributes.iter().any(|attribute| attribute.name == name))
}

fn object(unit: &Unit, name: &str) -> Option<ObjectKind> {
    if name == "sampler" {
        return Some(ObjectKind::SamplerState);
    }
    ObjectKind::from_name(name).filter(|kind| match kind {
        ObjectKind::HeapResource | ObjectKind::HeapSampler | ObjectKind::Foreign => false,
        ObjectKind::SubpassInput | ObjectKind::SubpassInputMS => unit.options.target == Target::Spirv,
        _ => true,
    })
}

fn struct_members(name: &str) -> Option<&'static [(&'static str, Ty)]> {
    Some(match name {
        "RayDesc" => &[("Origin", FLOAT3), ("TMin", Ty::FLOAT), ("Direction", FLOAT3), ("TMax", Ty::FLOAT)],
        "BuiltInTriangleIntersectionAttributes" => const { &[("barycentrics", Ty::vector(Base::Float, 2))] },
        "StateObjectConfig" => &[("Flags", Ty::UINT)],
        "GlobalRootSignature" | "LocalRootSignature" => &[("Data", Ty::STRING)],
        "SubobjectToExportsAssociation" => &[("Subobject", Ty::STRING), ("Exports", Ty::STRING)],
        "RaytracingShaderConfig" => &[("MaxPayloadSizeInBytes", Ty::UINT), ("MaxAttributeSizeInBytes", Ty::UINT)],
        "RaytracingPipelineConfig" => &[("MaxTraceRecursionDepth", Ty::UINT)],
        "RaytracingPipelineConfig1" => &[("MaxTraceRecursionDepth", Ty::UINT), ("Flags", Ty::UINT)],
        "TriangleHitGroup" => &[("AnyHit", Ty::STRING), ("ClosestHit", Ty::STRING)],
        "ProceduralPrimitiveHitGroup" => {
            &[("AnyHit", Ty::STRING), ("ClosestHit", Ty::STRING), ("Intersection", Ty::STRING)]
        }
        _ => return None,
    })
}

/// A predeclared struct is the only kind that has no position.
fn declare_struct(unit: &mut Unit, name: &str, members: &[(&str, Ty)]) -> Ty {
    let ty = unit.types.new_struct(StructDef { name: unit.names.intern(name), ..StructDef::default() });
    let member =
        |&(name, ty): &(&str, Ty)| (Variable { name: unit.names.intern(name), ty, ..Variable::default() }, None);
    let members = members.iter().map(member).collect();
    unit.types.complete_struct(ty, None, members);
    ty
}

fn constant(name: &str) -> Option<i64> {
    Some(match name {
        "RAY_FLAG_NONE" => 0,
        "RAY_FLAG_FORCE_OPAQUE" => 0x1,
        "RAY_FLAG_FORCE_NON_OPAQUE" => 0x2,
        "RAY_FLAG_ACCEPT_FIRST_HIT_AND_END_SEARCH" => 0x4,
        "RAY_FLAG_SKIP_CLOSEST_HIT_SHADER" => 0x8,
        "RAY_FLAG_CULL_BACK_FACING_TRIANGLES" => 0x10,
        "RAY_FLAG_CULL_FRONT_FACING_TRIANGLES" => 0x20,
        "RAY_FLAG_CULL_OPAQUE" => 0x40,
        "RAY_FLAG_CULL_NON_OPAQUE" => 0x80,
        "RAY_FLAG_SKIP_TRIANGLES" => 0x100,
        "RAY_FLAG_SKIP_PROCEDURAL_PRIMITIVES" => 0x200,
        "HIT_KIND_NONE" => 0,
        "HIT_KIND_TRIANGLE_FRONT_FACE" => 0xFE,
        "HIT_KIND_TRIANGLE_BACK_FACE" => 0xFF,
        "COMMITTED_NOTHING" => 0,
        "COMMITTED_TRIANGLE_HIT" => 1,
        "COMMITTED_PROCEDURAL_PRIMITIVE_HIT" => 2,
        "CANDIDATE_NON_OPAQUE_TRIANGLE" => 0,
        "CANDIDATE_PROCEDURAL_PRIMITIVE" => 1,
        "STATE_OBJECT_FLAGS_ALLOW_LOCAL_DEPENDENCIES_ON_EXTERNAL_DEFINITONS" => 1,
        "STATE_OBJECT_FLAG_ALLOW_LOCAL_DEPENDENCIES_ON_EXTERNAL_DEFINITONS" => 1,
        "STATE_OBJECT_FLAG_ALLOW_EXTERNAL_DEPENDENCIES_ON_LOCAL_DEFINITIONS" => 2,
        "STATE_OBJECT_FLAGS_ALLOW_EXTERNAL_DEPENDENCIES_ON_LOCAL_DEFINITIONS" => 2,
        "STATE_OBJECT_FLAG_ALLOW_STATE_OBJECT_ADDITIONS" => 4,
        "RAYTRACING_PIPELINE_FLAG_NONE" => 0,
        "RAYTRACING_PIPELINE_FLAG_SKIP_TRIANGLES" => 0x100,
        "RAYTRACING_PIPELINE_FLAG_SKIP_PROCEDURAL_PRIMITIVES" => 0x200,
        "SAMPLER_FEEDBACK_MIN_MIP" => 0,
        "SAMPLER_FEEDBACK_MIP_REGION_USED" => 1,
        "UAV_MEMORY" => 1,
        "GROUP_SHARED_MEMORY" => 2,
        "NODE_INPUT_MEMORY" => 4,
        "NODE_OUTPUT_MEMORY" => 8,
        "ALL_MEMORY" => 15,
        "GROUP_SYNC" => 1,
        "GROUP_SCOPE" => 2,
        "DEVICE_SCOPE" => 4,
        _ => return None,
    })
}
