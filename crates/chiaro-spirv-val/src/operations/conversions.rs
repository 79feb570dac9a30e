//! Conversions and casts.

use crate::facts::{Class, Form, Holds, Site, Type};
use crate::signature::{may_equal, same_shape};
use chiaro_spirv_words::op::*;
use chiaro_spirv_words::{addressing_model, capability, cooperative_matrix_use, decoration, storage_class};

#[inline]
pub fn check(at: Site) {
    match at.op {
        ConvertFToU..=FConvert => numeric(at),
        ConvertPtrToU => address(at, at.operand(0), at.result()),
        ConvertUToPtr => address(at, at.result(), at.operand(0)),
        PtrCastToGeneric => generic(at, at.result(), at.operand(0)),
        GenericCastToPtr | GenericCastToPtrExplicit => generic(at, at.operand(0), at.result()),
        Bitcast => bitcast(at),
        BitcastExtractEXT => {
            check!(
                at,
                at.operand(0).width > at.result().width,
                "the base's components must be wider than the result's"
            );
            vulkan!(
                at,
                "Result-12468",
                at.result().holds.contains(Holds::SUB_BYTE_FLOAT),
                "the result must be of 4- or 6-bit floats"
            );
            vulkan!(at, "Base-12469", at.operand(0).class.intersects(Class::INT), "the base must be of integers");
        }
        ConvertUToAccelerationStructureKHR => {
            check!(at, is_64_bits(at.operand(0)), "the address must be of 64 bits, or two of 32")
        }
        ReadClockKHR => {
            let fits = at.result().is_scalar_or_vector(Class::UNSIGNED) && is_64_bits(at.result());
            check!(at, fits, "the result must be an unsigned integer of 64 bits, or two of 32");
        }
        CooperativeMatrixConvertUseEXT | CooperativeMatrixTransposeNV => {
            let (from, to) = (at.operand(0), at.result());
            check_matrix_conversion(at);
            let integers = Class::INT.contains(from.class | to.class);
            check!(at, integers || from.scalar == to.scalar, "the component types can differ only in signedness");
        }
        _ => {}
    }
}

fn is_64_bits(ty: &Type) -> bool {
    matches!((ty.count, ty.width), (1, 64) | (2, 32))
}

fn numeric(at: Site) {
    let (from, to) = (at.operand(0), at.result());
    if from.form == Form::COOPERATIVE_KHR && to.form == from.form {
        check_matrix_conversion(at);
    } else {
        check!(at, same_shape(&at, from, to), "the operand must have the dimensions of the result");
    }
    match at.op {
        UConvert | SConvert => check!(at, from.width != to.width, "the width must change"),
        FConvert => {
            check!(at, from.scalar != to.scalar, "the component type must change");
            vulkan!(
                at,
                "OpFConvert-12466",
                !to.holds.contains(Holds::MICROSCALING),
                "nothing converts to a microscaling float"
            );
        }
        _ => {
            let holds = from.holds | to.holds;
            check!(
                at,
                !holds.intersects(at.storage_only),
                "without their capability, 8- and 16-bit types can only change width"
            );
            vulkan!(
                at,
                "OpConvertFToU-12465",
                !holds.contains(Holds::MICROSCALING),
                "microscaling floats convert only to and from floats"
            );
        }
    }
}

fn check_matrix_conversion(at: Site) {
    let (from, to) = (at.operand(0), at.result());
    let transposes = at.op == CooperativeMatrixTransposeNV
        || at.decorations.has(at.inst.result, decoration::CooperativeMatrixTransposeEXT);
    let (rows, columns) = if transposes { (3, 2) } else { (2, 3) };
    let fits = [(1, 1), (2, rows), (3, columns)].iter().all(|&(a, b)| may_equal(&at, from.arg(a), to.arg(b)));
    check!(at, fits, "the matrices must have one scope, and the same rows and columns, swapped if this transposes");
    let is_accumulator =
        |ty: &Type| at.integer(ty.arg(4)).map(|role| role == cooperative_matrix_use::MatrixAccumulatorKHR.into());
    let (from_accumulator, to_accumulator) = (is_accumulator(from), is_accumulator(to));
    let leaves = from_accumulator != Some(false) && to_accumulator != Some(true);
    let changes = from.arg(4) != to.arg(4) && from_accumulator.zip(to_accumulator).is_none_or(|(from, to)| from != to);
    match at.op {
        _ if transposes => {
            check!(at, leaves, "only a conversion from an accumulator to an A or B matrix can transpose")
        }
        CooperativeMatrixConvertUseEXT => check!(at, changes, "exactly one of the two matrices must be an accumulator"),
        _ => {
            let may_change = (leaves && at.has(capability::CooperativeMatrixConversionsNV))
                || (changes && at.has(capability::CooperativeMatrixConversionsEXT));
            check!(at, may_change || may_equal(&at, from.arg(4), to.arg(4)), "the matrices must have the same use");
        }
    }
}

fn address(at: Site, pointer: &Type, integer: &Type) {
    require!(at, at.addressing != addressing_model::Logical, "pointers have no addresses under logical addressing");
    if at.addressing == addressing_model::PhysicalStorageBuffer64 {
        let physical = at.ty(pointer.scalar).storage() == storage_class::PhysicalStorageBuffer;
        check!(at, physical, "the pointer must be in PhysicalStorageBuffer");
        vulkan!(at, "PhysicalStorageBuffer64-04710", integer.width == 64, "an address must be of 64 bits");
    }
}

fn generic(at: Site, generic: &Type, specific: &Type) {
    use storage_class::*;
    check!(at, generic.storage() == Generic, "%{} must be a Generic pointer", generic.id);
    let castable = matches!(specific.storage(), Workgroup | CrossWorkgroup | Function | CodeSectionINTEL);
    check!(at, castable, "%{} must point into Workgroup, CrossWorkgroup or Function", specific.id);
    check!(at, generic.arg(1) == specific.arg(1), "both pointers must point to the same type");
    check!(
        at,
        at.op != GenericCastToPtrExplicit || specific.storage() == at.arg(1),
        "the result must be in the storage class that is named"
    );
}

fn bitcast(at: Site) {
    let (from, to) = (at.operand(0), at.result());
    for ty in [from, to] {
        let castable = ty.class.intersects(Class::NUMBER | Class::POINTER) && ty.form != Form::MATRIX;
        require!(at, castable, "%{} cannot be cast: it is not a pointer, or a scalar or vector of numbers", ty.id);
    }
    check!(
        at,
        !to.holds.intersects(at.storage_only),
        "without their capability, 8- and 16-bit types can only change width"
    );
    if from.is_cooperative() || to.is_cooperative() {
        check!(
            at,
            same_shape(&at, from, to) && from.width == to.width,
            "a cooperative matrix must keep its dimensions and width"
        );
    } else if from.is_pointer() != to.is_pointer() {
        let other = if from.is_pointer() { to } else { from };
        let vectors = at.since(5) || at.has_extension("SPV_KHR_physical_storage_buffer");
        let fits = other.class.intersects(Class::INT) && (!other.is_vector() || (vectors && other.width == 32));
        check!(
            at,
            fits,
            "a pointer casts only to a pointer, an integer or, from SPIR-V 1.5, a vector of 32-bit integers"
        );
    } else if !from.is_pointer() && from.count != 0 && to.count != 0 {
        let bits = |ty: &Type| u64::from(ty.count) * u64::from(ty.width);
        check!(at, bits(from) == bits(to), "the operand has {} bits, but the result has {}", bits(from), bits(to));
    }
}
