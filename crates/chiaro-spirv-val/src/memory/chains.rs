//! Access chains, and other instructions that work on pointers without following them.

use crate::facts::{Class, Site, Type};
use crate::operations::part;
use crate::signature::{I32, INT, check_id};
use chiaro_spirv_words::op::*;
use chiaro_spirv_words::storage_class::{PhysicalStorageBuffer, PushConstant, StorageBuffer, Uniform, Workgroup};
use chiaro_spirv_words::{capability, decoration, raw_access_chain_operands};

/// `ty` is the type that the chain indexes, and `base_at` the index of its base among the operands.
pub fn check<'a>(at: Site<'a>, mut ty: &'a Type<'a>, base_at: usize) {
    let (base, result) = (at.operand(base_at), at.result());
    let untyped = result.op != TypePointer;
    check!(at, base.storage() == result.storage(), "the result must be in the storage class of the base");
    require!(
        at,
        ty.id != 0 && !(untyped && ty.is_pointer()),
        "the base must be a typed pointer, or have a base type that is no pointer"
    );
    let source = at.def(at.arg(base_at));
    let known = if source.opcode == UntypedVariableKHR { at.data_type(source) } else { at.pointee(base) };
    if untyped && known.id != 0 {
        let blocks = |ty: &Type| ty.is_array() && at.is_block(at.element(ty));
        check!(at, ty.is(known) || !(blocks(ty) || blocks(known)), "an array of blocks can only be indexed as itself");
    }
    let mut indexes = at.args_from(base_at + 1);
    if matches!(
        at.op,
        PtrAccessChain | InBoundsPtrAccessChain | UntypedPtrAccessChainKHR | UntypedInBoundsPtrAccessChainKHR
    ) {
        check_element(at, base, ty, at.arg(base_at + 1));
        indexes = at.args_from(base_at + 2);
    }
    let most = at.options.limits.access_chain_indexes;
    check!(at, indexes.len() <= most as usize, "the chain has {} indexes, over the limit of {most}", indexes.len());
    for &id in indexes {
        require!(at, at.value(id).op == TypeInt, "the index %{id} must be an integer");
        let index = at.signed_integer(id);
        require!(
            at,
            index.is_some() || ty.op != TypeStruct,
            "the index %{id} is into a struct, so it must be an OpConstant"
        );
        check!(
            at,
            index.is_none_or(|index| index >= 0) || !at.is_logical_pointer(base),
            "the index %{id} cannot be negative"
        );
        let next = part(at.facts, ty, index.unwrap_or(0) as u64);
        require!(at, next.id != 0, "%{} has no part %{id}", ty.id);
        ty = next;
    }
    check!(at, untyped || at.pointee(result).is(ty), "the result must point to a %{}", ty.id);
}

fn check_element(at: Site, base: &Type, ty: &Type, element: u32) {
    check_id(at, element, &INT);
    check!(
        at,
        !at.is_block(ty) || at.integer(element).is_none_or(|element| element == 0),
        "the element must be 0, because the base is a block"
    );
    let storage = base.storage();
    let laid_out = matches!(storage, Uniform | StorageBuffer | PhysicalStorageBuffer | PushConstant)
        || (storage == Workgroup && at.allows_layout(storage));
    let strided =
        [decoration::ArrayStride, decoration::ArrayStrideIdEXT].iter().any(|&kind| at.decorations.has(base.id, kind));
    check!(at, strided || !laid_out || !at.has(capability::Shader), "the base's type needs an ArrayStride");
    let untyped = base.op != TypePointer && at.has(capability::UntypedPointersKHR);
    let (vuid, allowed) = match storage {
        Workgroup => ("Base-07651", untyped || at.allows_variable_pointer(storage)),
        StorageBuffer => ("Base-07652", untyped || at.allows_variable_pointer(storage)),
        _ => ("Base-07650", untyped || storage == PhysicalStorageBuffer),
    };
    vulkan!(
        at,
        vuid,
        allowed,
        "the base must be a physical pointer, or one that a variable pointers capability covers"
    );
}

pub fn check_raw(at: Site) {
    use raw_access_chain_operands::*;
    let (result, robustness) = (at.result(), at.arg(4));
    check!(
        at,
        matches!(result.storage(), StorageBuffer | PhysicalStorageBuffer | Uniform),
        "the result must point into a buffer"
    );
    check!(
        at,
        !matches!(at.pointee(result).op, TypeArray | TypeMatrix | TypeStruct),
        "the result cannot point to an array, matrix or struct"
    );
    check!(
        at,
        at.def(at.arg(1)).opcode == Constant && at.operand(1).is_scalar(Class::INT),
        "the stride must be an integer OpConstant"
    );
    (2..4).for_each(|index| check_id(at, at.arg(index), &I32));
    check!(
        at,
        robustness & RobustnessPerElementNV == 0 || at.integer(at.arg(1)) != Some(0),
        "robustness by element needs a stride"
    );
    check!(at, robustness.count_ones() <= 1, "robustness is by component or by element, not both");
    check!(at, robustness == 0 || result.storage() != PhysicalStorageBuffer, "a physical pointer has no robustness");
}

/// `pointer_at` is the index of the pointer among the operands. The member follows it.
pub fn check_array_length(at: Site, ty: &Type, pointer_at: usize) {
    require!(at, ty.op == TypeStruct, "the structure must be a struct");
    let member = at.arg(pointer_at + 1) as usize;
    check!(
        at,
        member + 1 == ty.args.len() && at.ty(ty.arg(member)).op == TypeRuntimeArray,
        "the member must be the last, and a runtime array"
    );
    let uniform = at.operand(pointer_at).storage() == Uniform && at.decorations.has(ty.id, decoration::Block);
    vulkan!(at, "OpArrayLength-11805", !uniform, "an array in a uniform block has no length");
}

pub fn check_comparison(at: Site) {
    let (a, b) = (at.operand(0), at.operand(1));
    let untyped = a.op != TypePointer || b.op != TypePointer;
    check!(
        at,
        a.is(b) || (untyped && a.storage() == b.storage()),
        "the pointers must have one type or, if one is untyped, one storage class"
    );
    check!(at, a.storage() != PhysicalStorageBuffer, "pointers into PhysicalStorageBuffer cannot be compared");
    let comparable = !at.is_logical_pointer(a) || at.allows_variable_pointer(a.storage());
    check!(at, comparable, "logical pointers can be compared only where a variable pointers capability covers them");
}
