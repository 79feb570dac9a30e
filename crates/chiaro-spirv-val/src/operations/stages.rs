//! Instructions that only some stages, or some execution modes, can use.

use crate::facts::{Site, Stages};
use chiaro_spirv_words::op::*;
use chiaro_spirv_words::{capability, ray_flags};

#[inline]
pub fn check(at: Site) {
    let allowed = match at.op {
        Kill | TerminateInvocation | DemoteToHelperInvocation | IsHelperInvocationEXT => Stages::FRAGMENT,
        ColorAttachmentReadEXT..=StencilAttachmentReadEXT => Stages::FRAGMENT,
        BeginInvocationInterlockEXT | EndInvocationInterlockEXT => {
            check!(at, !at.stages.contains(Stages::NO_INTERLOCK), "this needs an interlock execution mode");
            Stages::FRAGMENT
        }
        DPdx..=FwidthCoarse
        | ImageQueryLod
        | ImageSampleImplicitLod
        | ImageSampleDrefImplicitLod
        | ImageSampleProjImplicitLod
        | ImageSampleProjDrefImplicitLod
        | ImageSparseSampleImplicitLod
        | ImageSparseSampleDrefImplicitLod => {
            check!(
                at,
                !at.stages.contains(Stages::NO_DERIVATIVES),
                "outside fragments, derivatives need a derivative group execution mode"
            );
            Stages::FRAGMENT | Stages::WORKGROUP
        }
        EmitVertex..=EndStreamPrimitive => Stages::GEOMETRY,
        ControlBarrier if !at.since(3) => Stages::WORKGROUP | Stages::CONTROL | Stages::KERNEL,
        EmitMeshTasksEXT => Stages::TASK_EXT,
        SetMeshOutputsEXT => Stages::MESH_EXT,
        ReportIntersectionKHR => Stages::INTERSECTION,
        IgnoreIntersectionKHR | TerminateRayKHR => Stages::ANY_HIT,
        ExecuteCallableKHR => Stages::TRACING | Stages::CALLABLE,
        TraceRayKHR => {
            check_ray_flags(at, 1);
            Stages::TRACING
        }
        RayQueryInitializeKHR => return check_ray_flags(at, 2),
        ReorderThreadWithHintNV | ReorderThreadWithHintEXT => Stages::RAY_GENERATION,
        ReorderThreadWithHitObjectNV | ReorderThreadWithHitObjectEXT => reorder(at, 1),
        HitObjectReorderExecuteShaderEXT => reorder(at, 2),
        HitObjectTraceReorderExecuteEXT => reorder(at, 12),
        HitObjectTraceMotionReorderExecuteEXT => reorder(at, 13),
        HitObjectRecordHitMotionNV..=HitObjectIsMissNV if at.name().starts_with("HitObject") => Stages::TRACING,
        HitObjectRecordFromQueryEXT..=HitObjectIsMissEXT if at.name().starts_with("HitObject") => Stages::TRACING,
        _ => return,
    };
    let repacks = matches!(at.op, TraceRayKHR | ExecuteCallableKHR | ReportIntersectionKHR);
    vulkan!(
        at,
        "MaximallyReconvergesKHR-09565",
        !repacks || !at.stages.contains(Stages::MAXIMALLY_RECONVERGES),
        "this can repack invocations, so they cannot reconverge maximally"
    );
    at.only_in(allowed, "", format_args!("Op{}", at.name()));
}

fn reorder(at: Site, hint: usize) -> Stages {
    check!(at, at.args.len() != hint + 1, "a hint needs its number of bits");
    Stages::RAY_GENERATION
}

fn check_ray_flags(at: Site, index: usize) {
    let flags = at.integer(at.arg(index)).unwrap_or(0) as u32;
    let allowed =
        flags & ray_flags::ForceOpacityMicromap2StateKHR == 0 || at.has(capability::RayTracingOpacityMicromapKHR);
    check!(at, allowed, "ForceOpacityMicromap2StateKHR needs the capability RayTracingOpacityMicromapKHR");
}
