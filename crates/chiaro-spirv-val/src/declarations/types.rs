//! Type declarations.

use crate::facts::{Class, Form, Holds, Site, Type};
use crate::image;
use crate::requirements::STORAGE_16_BIT;
use crate::signature::{self, BOOL, I32, INT, check_id, verify_id};
use chiaro_spirv_words::capability::*;
use chiaro_spirv_words::op::*;
use chiaro_spirv_words::{Kind, NumberType, decoration, execution_mode, scope, storage_class};

pub fn check(at: Site) {
    let ty = at.ty(at.inst.result);
    let element = at.element(ty);
    match at.op {
        TypeInt => integer(at, ty.width),
        TypeFloat => float(at, ty),
        TypeVector | TypeVectorIdEXT => vector(at, ty, element),
        TypeMatrix => {
            check!(
                at,
                element.op == TypeVector && element.class.intersects(Class::ANY_FLOAT),
                "a matrix's columns must be vectors of floats"
            );
            check!(at, (2..=4).contains(&ty.count), "a matrix has 2, 3 or 4 columns");
        }
        TypeImage => image::check_image_type(at),
        TypeSampledImage => image::check_sampled_image_type(at),
        TypeArray | TypeRuntimeArray => array(at, element),
        TypeStruct => structure(at, ty),
        TypePointer | TypeUntypedPointerKHR => pointer(at),
        TypeFunction => {
            for (index, &id) in at.args.iter().enumerate() {
                check!(
                    at,
                    at.ty(id).id != 0 && (index == 0 || at.ty(id).op != TypeVoid),
                    "%{id} must be a type, and a parameter cannot be void"
                );
            }
            let (count, most) = (at.args.len() - 1, at.options.limits.function_arguments);
            check!(at, count <= most as usize, "the function has {count} parameters, over the limit of {most}");
        }
        TypeCooperativeMatrixKHR | TypeCooperativeMatrixNV => cooperative_matrix(at, element),
        TypeTensorLayoutNV | TypeTensorViewNV => tensor_layout(at),
        TypeTensorARM => tensor(at, element),
        TypeGraphARM => {
            check!(
                at,
                (at.arg(0) as usize) < at.args.len() - 1,
                "a graph needs a type for each input, and at least one output"
            );
            for &id in at.args_from(1) {
                check!(at, at.unarrayed(at.ty(id)).op == TypeTensorARM, "%{id} must be a tensor, or an array of them");
            }
        }
        TypeBufferEXT => {
            check!(
                at,
                matches!(at.arg(0), storage_class::Uniform | storage_class::StorageBuffer),
                "a buffer is in Uniform or StorageBuffer"
            );
        }
        _ => {}
    }
}

fn integer(at: Site, width: u32) {
    let enabled = match width {
        8 => at.has_any(&[
            Int8,
            StorageBuffer8BitAccess,
            StoragePushConstant8,
            WorkgroupMemoryExplicitLayout8BitAccessKHR,
        ]),
        16 => at.has(Int16) || stores_16_bits(at) || at.has_extension("SPV_AMD_gpu_shader_int16"),
        32 => true,
        64 => at.has(Int64),
        _ => width == 4 && at.has(Int4TypeINTEL),
    };
    check!(
        at,
        enabled || (width > 0 && at.has(ArbitraryPrecisionIntegersALTERA)),
        "no declared capability allows {width}-bit integers"
    );
    check!(at, at.arg(1) <= u32::from(!at.has(Kernel)), "signedness is 0 or 1, and in a kernel 0");
}

fn stores_16_bits(at: Site) -> bool {
    at.has_any(&STORAGE_16_BIT) || at.has(WorkgroupMemoryExplicitLayout16BitAccessKHR)
}

fn float(at: Site, ty: &Type) {
    let width = ty.width;
    if ty.class == Class::ENCODED {
        let fits = NumberType::declared_by(at.op, at.args).is_some_and(NumberType::fits_encoding);
        return check!(at, fits, "this encoding does not have {width} bits");
    }
    let extended = || {
        ["SPV_AMD_gpu_shader_half_float", "SPV_AMD_gpu_shader_half_float_fetch"]
            .iter()
            .any(|name| at.has_extension(name))
    };
    let enabled = match width {
        16 => at.has_any(&[Float16, Float16Buffer]) || stores_16_bits(at) || extended(),
        _ => width == 32 || (width == 64 && at.has(Float64)),
    };
    check!(at, enabled, "no declared capability allows {width}-bit IEEE floats");
}

fn vector(at: Site, ty: &Type, element: &Type) {
    let gathered = element.is_pointer() && at.has(MaskedGatherScatterINTEL);
    check!(
        at,
        element.is_scalar(Class::NUMBER | Class::BOOL) || gathered,
        "a vector's components must be numbers or Booleans"
    );
    if at.op == TypeVectorIdEXT {
        check_id(at, at.arg(1), &I32.constant());
        return check!(
            at,
            at.signed_integer(at.arg(1)).is_none_or(|count| count > 0),
            "a vector needs at least one component"
        );
    }
    let allowed = match ty.count {
        0 => false,
        2..=4 => true,
        count => {
            at.has_any(&[LongVectorEXT, VectorAnyINTEL]) && count > 1 || (matches!(count, 8 | 16) && at.has(Vector16))
        }
    };
    check!(at, vuid = "None-12295", allowed, "no declared capability allows vectors of {} components", ty.count);
}

fn array(at: Site, element: &Type) {
    check!(at, element.op != TypeVoid, "an array cannot be of void");
    vulkan!(at, "OpTypeRuntimeArray-04680", element.op != TypeRuntimeArray, "an array cannot be of runtime arrays");
    let strided = [decoration::ArrayStride, decoration::ArrayStrideIdEXT]
        .iter()
        .any(|&kind| at.decorations.has(at.inst.result, kind));
    check!(at, !(strided && at.is_block(element) && at.has(Shader)), "an array of blocks cannot have a stride");
    if at.op == TypeArray && verify_id(at, at.arg(1), &INT.constant()) {
        let length = at.def(at.arg(1));
        let bits =
            matches!(length.opcode, Constant | SpecConstant | ConstantNull).then(|| NumberType::bits(length.args));
        check!(at, bits.is_none_or(|bits| at.operand(1).extend(bits) > 0), "an array's length must be at least 1");
    }
}

fn structure(at: Site, ty: &Type) {
    let limits = &at.options.limits;
    check!(
        at,
        ty.args.len() <= limits.struct_members as usize,
        "the struct has over {} members",
        limits.struct_members
    );
    check!(
        at,
        ty.struct_depth != limits.struct_depth.saturating_add(1),
        "structs nest more than {} deep",
        limits.struct_depth
    );
    let (block, mut built_ins) = (at.is_block(ty), 0);
    for (index, member) in at.members(at.facts.ty(ty.id)) {
        check!(at, member.op != TypeVoid, "member {index} cannot be void");
        check!(at, !has_built_ins(at, member), "member {index} is a struct of built-ins, which cannot be nested");
        check!(
            at,
            !block || !member.holds.contains(Holds::BLOCK),
            "member {index} holds a block, and blocks cannot nest"
        );
        let placed = member.op != TypeRuntimeArray || (block && index as usize + 1 == ty.args.len());
        vulkan!(at, "OpTypeRuntimeArray-04680", placed, "a runtime array can only be the last member of a block");
        built_ins += usize::from(at.decorations.member(ty.id, index, decoration::BuiltIn).is_some());
    }
    check!(at, built_ins == 0 || built_ins == ty.args.len(), "either every member is a built-in or none is");
    let handles = ty.holds.contains(Holds::DESCRIPTOR) && at.has_any(&[DescriptorHeapEXT, BindlessTextureNV]);
    let allowed = !ty.holds.contains(Holds::OPAQUE) || handles || at.options.before_hlsl_legalization;
    vulkan!(at, "None-04667", allowed, "a struct cannot hold an opaque type");
}

fn has_built_ins(at: Site, ty: &Type) -> bool {
    ty.op == TypeStruct && at.decorations.member(ty.id, 0, decoration::BuiltIn).is_some()
}

fn pointer(at: Site) {
    use storage_class::*;
    let storage = at.arg(0);
    let in_vulkan = !matches!(storage, CrossWorkgroup | Generic | AtomicCounter | CodeSectionINTEL..);
    vulkan!(at, "None-04643", in_vulkan, "Vulkan does not have this storage class");
    if at.op == TypePointer {
        return check!(at, at.ty(at.arg(1)).id != 0, "%{} is not a type", at.arg(1));
    }
    let laid_out = match storage {
        Workgroup => at.allows_layout(storage),
        UniformConstant | Image => at.has(DescriptorHeapEXT),
        _ => matches!(storage, StorageBuffer | Uniform | PushConstant | PhysicalStorageBuffer),
    };
    vulkan!(at, "OpTypeUntypedPointerKHR-11417", laid_out, "an untyped pointer needs storage with an explicit layout");
}

pub fn check_forward_pointer(at: Site) {
    let pointer = at.ty(at.arg(0));
    require!(at, pointer.storage() == at.arg(1), "%{} must be a pointer type with this storage class", at.arg(0));
    check!(
        at,
        pointer.op != TypePointer || at.pointee(pointer).op == TypeStruct,
        "a forward pointer must point to a struct"
    );
    vulkan!(
        at,
        "OpTypeForwardPointer-04711",
        at.arg(1) == storage_class::PhysicalStorageBuffer,
        "a forward pointer must be physical"
    );
}

fn cooperative_matrix(at: Site, element: &Type) {
    check!(at, element.is_scalar(Class::NUMBER), "the component type must be a number");
    for (holds, needed) in
        [(Holds::BFLOAT16, BFloat16CooperativeMatrixKHR), (Holds::FLOAT8, Float8CooperativeMatrixEXT)]
    {
        check!(
            at,
            !element.holds.contains(holds) || at.has(needed),
            "no declared capability allows cooperative matrices of this type"
        );
    }
    at.args_from(1).iter().for_each(|&id| check_id(at, id, &INT.constant()));
    let Some(found) = at.integer(at.arg(1)).map(|found| found as u32) else { return };
    let local = matches!(found, scope::Workgroup | scope::Subgroup);
    vulkan!(at, "Scope-12243", local || at.op == TypeCooperativeMatrixNV, "the scope must be Workgroup or Subgroup");
    for entry in at.entry_points.iter().filter(|_| found == scope::Workgroup) {
        let sizes = at.mode(entry.function, execution_mode::LocalSizeId);
        let sized = sizes.is_some() || at.mode(entry.function, execution_mode::LocalSize).is_some();
        let known = sizes.unwrap_or_default().iter().all(|&id| at.index_of(id) < at.index_of(at.inst.result));
        require!(
            at,
            sized && known,
            "a matrix of Workgroup scope needs each entry point's local size to be defined before it"
        );
    }
}

fn tensor_layout(at: Site) {
    check_id(at, at.arg(0), &I32);
    let rank = at.integer(at.arg(0));
    check!(at, rank.is_none_or(|rank| (1..=5).contains(&rank)), "a tensor has from 1 to 5 dimensions");
    if at.op == TypeTensorLayoutNV {
        let known = at.integer(at.arg(1)).is_none_or(|mode| Kind::TensorClampMode.enumerant(mode as u32).is_some());
        check_id(at, at.arg(1), &I32);
        return check!(at, known, "%{} is not a clamp mode", at.arg(1));
    }
    check_id(at, at.arg(1), &BOOL);
    let order: Option<Vec<u64>> = at.args_from(2).iter().map(|&id| at.integer(id)).collect();
    at.args_from(2).iter().for_each(|&id| check_id(at, id, &I32));
    if let Some((mut order, rank)) = order.zip(rank) {
        order.sort_unstable();
        check!(at, order.into_iter().eq(0..rank), "the last operands must be a permutation of the dimensions");
    }
}

fn tensor(at: Site, element: &Type) {
    check!(at, element.form == Form::SCALAR && !element.is_pointer(), "the element type must be a scalar");
    let Some(&rank) = at.args.get(1) else { return };
    check_id(at, rank, &INT.constant());
    check!(at, at.integer(rank) != Some(0), "the rank cannot be 0");
    let Some(&shape) = at.args.get(2) else { return };
    if verify_id(at, shape, &INT.array(0).constant()) {
        check!(
            at,
            signature::may_equal(&at, at.value(shape).arg(1), rank),
            "the shape must have as many elements as the rank"
        );
        let shape = at.def(shape);
        let empty = shape.opcode == ConstantNull || at.ids(shape).any(|id| at.integer(id) == Some(0));
        check!(at, !empty, "no dimension can be 0");
    }
}
