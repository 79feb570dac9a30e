//! Instructions that several invocations take part in: atomics, group operations and pipes.

use crate::facts::{Class, Site};
use crate::report::name;
use crate::signature::{self, I32, UINT, check_id};
use chiaro_spirv_words::op::*;
use chiaro_spirv_words::{Kind, access_qualifier, group_operation, scope, storage_class};

#[inline]
pub fn check(at: Site) {
    match at.op {
        AtomicLoad..=AtomicXor
        | AtomicFlagTestAndSet
        | AtomicFlagClear
        | AtomicFMinEXT
        | AtomicFMaxEXT
        | AtomicFAddEXT => atomic(at),
        GroupNonUniformBroadcast | GroupNonUniformQuadBroadcast | GroupNonUniformQuadSwap => {
            let dynamic = at.since(5) && at.op != GroupNonUniformQuadSwap;
            check!(at, dynamic || at.is_constant(at.arg(2)), "%{} must be a constant", at.arg(2));
        }
        GroupNonUniformBallotBitCount => {
            let plain = at.arg(1) <= group_operation::ExclusiveScan;
            vulkan!(
                at,
                "OpGroupNonUniformBallotBitCount-04685",
                plain,
                "the operation must be Reduce, InclusiveScan or ExclusiveScan"
            );
        }
        GroupNonUniformIAdd..=GroupNonUniformLogicalXor => {
            let partitioned = at.arg(1) >= group_operation::PartitionedReduceEXT;
            match at.args.get(3) {
                Some(&ballot) if partitioned => check_id(at, ballot, &I32.vector(4)),
                Some(&size) => check_id(at, size, &UINT.constant()),
                None => check!(
                    at,
                    at.arg(1) <= group_operation::ExclusiveScan,
                    "this operation needs a cluster size or a ballot"
                ),
            }
        }
        GroupNonUniformRotateKHR => {
            check!(at, at.integer(at.arg(3)).is_none_or(u64::is_power_of_two), "the cluster size must be a power of 2");
        }
        GroupAsyncCopy => {
            use storage_class::{CrossWorkgroup, Workgroup};
            let (to, from) = (at.operand(1), at.operand(2));
            let crosses =
                matches!((to.storage(), from.storage()), (Workgroup, CrossWorkgroup) | (CrossWorkgroup, Workgroup));
            check!(at, crosses, "the copy must be between Workgroup and CrossWorkgroup");
            check!(at, to.arg(1) == from.arg(1), "both pointers must point to the same type");
        }
        ReadClockKHR => {
            let Some(scope) = signature::check_scope(at, at.arg(0)) else { return };
            vulkan!(
                at,
                "OpReadClockKHR-04652",
                matches!(scope, scope::Subgroup | scope::Device),
                "the scope must be Subgroup or Device"
            );
            let known = matches!(scope, scope::Subgroup | scope::Workgroup | scope::Device);
            check!(at, known || !at.opencl, "the scope must be Subgroup, Workgroup or Device");
        }
        ReadPipe | ReservedReadPipe | ReserveReadPipePackets | CommitReadPipe => {
            pipe(at, 0, access_qualifier::ReadOnly)
        }
        WritePipe | ReservedWritePipe | ReserveWritePipePackets | CommitWritePipe => {
            pipe(at, 0, access_qualifier::WriteOnly)
        }
        GroupReserveReadPipePackets | GroupCommitReadPipe => pipe(at, 1, access_qualifier::ReadOnly),
        GroupReserveWritePipePackets | GroupCommitWritePipe => pipe(at, 1, access_qualifier::WriteOnly),
        GetNumPipePackets | GetMaxPipePackets => {
            check!(at, at.operand(0).arg(0) != access_qualifier::ReadWrite, "the pipe must be ReadOnly or WriteOnly");
        }
        _ => {}
    }
}

fn pipe(at: Site, index: usize, access: u32) {
    check!(at, at.operand(index).arg(0) == access, "the pipe must be {}", name(Kind::AccessQualifier, access));
}

fn atomic(at: Site) {
    use chiaro_spirv_words::capability::*;
    use storage_class::*;
    let (pointer, data) = (at.operand(0), if at.op == AtomicStore { at.operand(3) } else { at.result() });
    let storage = pointer.storage();
    let in_vulkan = matches!(
        storage,
        Uniform | Workgroup | Image | StorageBuffer | PhysicalStorageBuffer | TaskPayloadWorkgroupEXT | NodePayloadAMDX
    );
    let in_opencl = matches!(storage, Function | Workgroup | CrossWorkgroup)
        || (storage == Generic && at.options.env.release != (1, 2));
    let allowed = match storage {
        _ if at.vulkan => in_vulkan,
        _ if at.opencl => in_opencl,
        Function => !at.has(Shader),
        _ => in_vulkan || matches!(storage, CrossWorkgroup | Generic | AtomicCounter),
    };
    check!(at, vuid = "None-04686", allowed, "atomics cannot be in {} storage here", name(Kind::StorageClass, storage));
    let flag = matches!(at.op, AtomicFlagTestAndSet | AtomicFlagClear);
    check!(at, !flag || pointer.op == TypePointer, "a flag needs a typed pointer");

    let needed = match (at.op, data.width) {
        _ if data.is_vector() => {
            check!(
                at,
                data.class == Class::FLOAT && data.width == 16 && matches!(data.count, 2 | 4),
                "an atomic vector is 2 or 4 16-bit floats"
            );
            AtomicFloat16VectorNV
        }
        (AtomicFAddEXT, 16) => AtomicFloat16AddEXT,
        (AtomicFAddEXT, 32) => AtomicFloat32AddEXT,
        (AtomicFAddEXT, _) => AtomicFloat64AddEXT,
        (AtomicFMinEXT | AtomicFMaxEXT, 16) => AtomicFloat16MinMaxEXT,
        (AtomicFMinEXT | AtomicFMaxEXT, 32) => AtomicFloat32MinMaxEXT,
        (AtomicFMinEXT | AtomicFMaxEXT, _) => AtomicFloat64MinMaxEXT,
        (_, 64) if data.op == TypeInt => Int64Atomics,
        _ => return,
    };
    check!(at, at.has(needed), "atomics on this type need the capability {}", name(Kind::Capability, needed));
}
