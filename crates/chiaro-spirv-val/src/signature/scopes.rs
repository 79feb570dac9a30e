//! Operands that are scopes and memory semantics.

use crate::facts::{Site, Stages};
use crate::requirements::check_enumerant;
use chiaro_spirv_words::memory_semantics::*;
use chiaro_spirv_words::scope::*;
use chiaro_spirv_words::{Kind, capability, memory_model, op};

const ORDERS: u32 = Acquire | Release | AcquireRelease | SequentiallyConsistent;
const ACQUIRES: u32 = Acquire | AcquireRelease;
const RELEASES: u32 = Release | AcquireRelease;
const VULKAN_STORAGE: u32 = UniformMemory | WorkgroupMemory | ImageMemory | OutputMemory;

/// The value of a scope or of semantics, if it is well formed and known.
fn known_value(at: Site, id: u32) -> Option<u32> {
    require!(at, at.value(id).is_int32(), "%{id} is a scope or memory semantics, so it must be a 32-bit integer");
    let value = at.integer(id);
    let specialisable = at.has_any(&[capability::CooperativeMatrixNV, capability::CooperativeMatrixKHR]);
    let fixed = value.is_some() || (specialisable && at.is_constant(id));
    check!(
        at,
        fixed || !at.has(capability::Shader),
        "in a shader, the scope or memory semantics %{id} must be an OpConstant"
    );
    value.map(|value| value as u32)
}

pub fn check_scope(at: Site, id: u32) -> Option<u32> {
    let scope = known_value(at, id)?;
    require!(at, Kind::Scope.enumerant(scope).is_some(), "%{id} is not a scope");
    Some(scope)
}

pub fn check_execution_scope(at: Site, id: u32) {
    let Some(scope) = check_scope(at, id) else { return };
    let local = matches!(scope, Workgroup | Subgroup);
    match at.op {
        op::GroupNonUniformElect..=op::GroupNonUniformQuadSwap | op::GroupNonUniformRotateKHR => {
            let rotates = at.op == op::GroupNonUniformRotateKHR && !at.vulkan;
            check!(
                at,
                vuid = "None-04642",
                scope == Subgroup || (rotates && local),
                "the execution scope must be Subgroup"
            );
        }
        op::ControlBarrierArriveEXT | op::ControlBarrierWaitEXT => {
            vulkan!(at, "OpControlBarrierArriveEXT-13553", local, "the execution scope must be Workgroup or Subgroup");
        }
        _ => vulkan!(at, "None-04636", local, "the execution scope must be Workgroup or Subgroup"),
    }
    if at.vulkan && scope == Workgroup {
        let vuid = if at.op == op::ControlBarrier { "OpControlBarrier-04682" } else { "None-04637" };
        at.only_in(Stages::WORKGROUP | Stages::CONTROL, vuid, "the execution scope Workgroup");
    }
}

pub fn check_memory_scope(at: Site, id: u32) {
    use capability::*;
    let Some(scope) = check_scope(at, id) else { return };
    check!(
        at,
        scope != QueueFamily || at.has(VulkanMemoryModel),
        "the memory scope QueueFamily needs VulkanMemoryModel"
    );
    match scope {
        Device if at.has(VulkanMemoryModel) => {
            check!(
                at,
                at.has(VulkanMemoryModelDeviceScope),
                "the memory scope Device needs VulkanMemoryModelDeviceScope"
            );
        }
        _ if !at.vulkan => {}
        CrossDevice => at.fail("None-04638", format_args!("Vulkan has no memory scope CrossDevice")),
        Subgroup if at.options.env.release == (1, 0) => {
            let declared = at.has_any(&[SubgroupVoteKHR, SubgroupBallotKHR, GroupNonUniform]);
            vulkan!(at, "SubgroupVoteKHR-07951", declared, "the memory scope Subgroup needs a subgroup capability");
        }
        ShaderCallKHR => at.only_in(Stages::RAYS, "None-04640", "the memory scope ShaderCallKHR"),
        Workgroup => {
            at.only_in(Stages::WORKGROUP | Stages::CONTROL, "None-07321", "the memory scope Workgroup");
            if at.memory_model == memory_model::GLSL450 {
                at.only_in(!Stages::CONTROL, "ExecutionModel-07320", "under GLSL450, the memory scope Workgroup");
            }
        }
        _ => {}
    }
}

/// Checks the operand at `index`, which follows its scope or, if it is `unequal`, the semantics for equality.
pub fn check_semantics(at: Site, index: usize, unequal: bool) {
    let Some(value) = known_value(at, at.arg(index)) else { return };
    // Front ends set AtomicCounterMemory for every barrier, whether or not they declare atomic counters.
    check_enumerant(at, Kind::MemorySemantics, value & !AtomicCounterMemory);
    let (order, has) = (value & ORDERS, |bits: u32| value & bits != 0);
    let rule = |number: u32, holds: bool, message: &str| {
        check!(at, vuid = &format!("MemorySemantics-{number}"), holds, "{message}");
    };
    rule(10865, order.count_ones() <= 1, "memory semantics have at most one memory order");
    let vulkan_model = at.vulkan || at.memory_model == memory_model::Vulkan;
    rule(10866, !(vulkan_model && has(SequentiallyConsistent)), "Vulkan has no SequentiallyConsistent order");
    rule(10872, !has(MakeAvailable) || has(RELEASES), "MakeAvailable needs Release or AcquireRelease");
    rule(10873, !has(MakeVisible) || has(ACQUIRES), "MakeVisible needs Acquire or AcquireRelease");
    match at.op {
        op::AtomicStore | op::AtomicFlagClear => rule(10867, !has(ACQUIRES), "a store cannot acquire"),
        op::AtomicLoad => rule(10868, !has(RELEASES), "a load cannot release"),
        op::ControlBarrier
        | op::MemoryBarrier
        | op::MemoryNamedBarrier
        | op::ControlBarrierArriveEXT
        | op::ControlBarrierWaitEXT => {
            rule(13551, !has(Volatile), "a barrier cannot be Volatile");
        }
        _ => {}
    }
    let earlier = at.integer(at.arg(index - 1)).map(|earlier| earlier as u32);
    if unequal {
        check_unequal(at, value, earlier);
    }
    rule(10869, !vulkan_model || at.op != op::MemoryBarrier || order != 0, "a memory barrier needs a memory order");
    if at.vulkan {
        rule(10870, order == 0 || has(VULKAN_STORAGE), "a memory order needs a storage class that Vulkan has");
        rule(10871, order != 0 || !has(VULKAN_STORAGE), "storage classes in memory semantics need a memory order");
        rule(13556, at.op != op::ControlBarrierArriveEXT || order & !Release == 0, "arriving can only release");
        rule(13557, at.op != op::ControlBarrierWaitEXT || order & !Acquire == 0, "waiting can only acquire");
        let scope = at.integer(at.arg(index - 1 - usize::from(unequal)));
        vulkan!(
            at,
            "None-04641",
            order == 0 || scope != Some(Invocation.into()),
            "the scope Invocation takes no memory order"
        );
    }
}

fn check_unequal(at: Site, unequal: u32, equal: Option<u32>) {
    let rule = |number: u32, holds: bool, message: &str| {
        check!(at, vuid = &format!("UnequalMemorySemantics-{number}"), holds, "the semantics for inequality {message}");
    };
    rule(10875, unequal & RELEASES == 0, "cannot release");
    let Some(equal) = equal else { return };
    let extra = unequal & !equal;
    let stronger = extra & SequentiallyConsistent != 0 || (unequal & Acquire != 0 && equal & ORDERS == 0);
    rule(10876, !stronger, "cannot have a stronger order than those for equality");
    rule(10877, !at.vulkan || extra & VULKAN_STORAGE == 0, "cannot have a storage class that those for equality lack");
    rule(10878, !at.vulkan || extra & MakeVisible == 0, "cannot have MakeVisible unless those for equality do");
    rule(10879, (unequal ^ equal) & Volatile == 0, "must be Volatile exactly if those for equality are");
}
