//! Cooperative matrices and vectors, and the tensor layouts through which they are loaded.

use crate::facts::{Class, Site, Type};
use crate::memory::{Access, check_access};
use crate::signature::{I32, check_id, may_equal, opaque};
use chiaro_spirv_words::op::*;
use chiaro_spirv_words::{
    Kind, capability, component_type, cooperative_matrix_layout as layout, cooperative_matrix_reduce as reduce,
    cooperative_matrix_use as usage, scope, storage_class, tensor_addressing_operands as addressing,
};

// The operands of a cooperative matrix type.
const SCOPE: usize = 1;
const ROWS: usize = 2;
const COLUMNS: usize = 3;
const USE: usize = 4;

pub fn check(at: Site) {
    match at.op {
        CooperativeMatrixLengthKHR | CooperativeMatrixLengthNV => {
            let wanted =
                if at.op == CooperativeMatrixLengthKHR { TypeCooperativeMatrixKHR } else { TypeCooperativeMatrixNV };
            check!(
                at,
                at.ty(at.arg(0)).op == wanted,
                "%{} must be a cooperative matrix type of the same extension",
                at.arg(0)
            );
        }
        CooperativeMatrixLoadKHR | CooperativeMatrixLoadNV => matrix_transfer(at, Access::Read),
        CooperativeMatrixStoreKHR | CooperativeMatrixStoreNV => matrix_transfer(at, Access::Write),
        CooperativeMatrixLoadTensorNV => tensor_transfer(at, Access::Read),
        CooperativeMatrixStoreTensorNV => tensor_transfer(at, Access::Write),
        CooperativeVectorLoadNV => vector_transfer(at, Access::Read),
        CooperativeVectorStoreNV => vector_transfer(at, Access::Write),
        CooperativeVectorOuterProductAccumulateNV | CooperativeVectorReduceSumAccumulateNV => check_buffer(at),
        CooperativeMatrixMulAddKHR | CooperativeMatrixMulAddNV => multiply_add(at),
        CooperativeMatrixReduceEXT => reduction(at),
        CooperativeMatrixPerElementOpEXT => per_element(at),
        CooperativeVectorMatrixMulNV => vector_product(at, 5),
        CooperativeVectorMatrixMulAddNV => vector_product(at, 8),
        TensorLayoutSetDimensionNV
        | TensorLayoutSetStrideNV
        | TensorLayoutSetBlockSizeNV
        | TensorViewSetDimensionNV
        | TensorViewSetStrideNV => tensor_setter(at, at.integer(at.result().arg(0))),
        TensorLayoutSliceNV => tensor_setter(at, at.integer(at.result().arg(0)).map(|rank| rank.saturating_mul(2))),
        TensorLayoutSetClampValueNV | TensorViewSetClipNV => tensor_setter(at, None),
        BitCastArrayQCOM => {
            let bits = |ty: &Type| Some(u128::from(at.length(ty)?) * u128::from(at.element(ty).width));
            check!(
                at,
                bits(at.result()).zip(bits(at.operand(0))).is_none_or(|(a, b)| a == b),
                "both arrays must have the same size"
            );
        }
        ExtractSubArrayQCOM => {
            check!(at, at.result().arg(0) == at.operand(0).arg(0), "both arrays must have the same element type")
        }
        CompositeConstructCoopMatQCOM => matrix_as_array(at, at.result(), at.operand(0)),
        CompositeExtractCoopMatQCOM => matrix_as_array(at, at.operand(0), at.result()),
        _ => {}
    }
}

fn check_buffer(at: Site) {
    use storage_class::*;
    let shared = matches!(at.operand(0).storage(), Workgroup | StorageBuffer | PhysicalStorageBuffer);
    let any = !at.vulkan && matches!(at.op, CooperativeMatrixLoadKHR | CooperativeMatrixStoreKHR);
    check!(
        at,
        vuid = "Pointer-08973",
        shared || any,
        "the pointer must be in Workgroup, StorageBuffer or PhysicalStorageBuffer"
    );
}

/// The first memory operand's mask and parameters.
fn memory_operand<'a>(at: Site<'a>) -> &'a [u32] {
    at.operands(at.inst).find(|operand| operand.kind == Kind::MemoryAccess).map_or(&[], |found| at.args_from(found.at))
}

fn matrix_transfer(at: Site, access: Access) {
    let (pointer, first) = (at.operand(0), 1 + usize::from(access == Access::Write));
    let matrix = if access == Access::Read { at.result() } else { at.operand(1) };
    check_buffer(at);
    let numeric = pointer.op != TypePointer || at.pointee(pointer).is_scalar_or_vector(Class::NUMBER);
    check!(at, numeric, "the pointer must point to a scalar or vector of numbers");
    if !memory_operand(at).is_empty() {
        check_access(at, memory_operand(at), pointer, at.ty(matrix.scalar), access);
    }
    if matches!(at.op, CooperativeMatrixLoadNV | CooperativeMatrixStoreNV) {
        return;
    }
    let stride = at.arg(first + 1);
    match at.integer(at.arg(first)).map(|layout| layout as u32) {
        Some(layout::RowMajorKHR | layout::ColumnMajorKHR) => check!(at, stride != 0, "this layout needs a stride"),
        Some(blocked @ (layout::RowBlockedInterleavedARM | layout::ColumnBlockedInterleavedARM)) => {
            let fits = at.is_constant(stride) && at.integer(stride).is_none_or(|stride| matches!(stride, 1 | 2 | 4));
            check!(at, fits, "this layout needs a constant stride of 1, 2 or 4");
            check!(
                at,
                at.has(capability::CooperativeMatrixLayoutsARM),
                "this layout needs CooperativeMatrixLayoutsARM"
            );
            let (blocks, width) = (at.integer(stride).unwrap_or(1).min(4), u64::from(128 / matrix.width.max(1)));
            let units =
                if blocked == layout::RowBlockedInterleavedARM { [4, width * blocks] } else { [4 * blocks, width] };
            let whole = [ROWS, COLUMNS]
                .iter()
                .zip(units)
                .all(|(&index, unit)| at.integer(matrix.arg(index)).is_none_or(|size| size.is_multiple_of(unit)));
            check!(at, whole, "with this layout and stride, the rows and columns must be multiples of {units:?}");
        }
        _ => {}
    }
}

fn vector_transfer(at: Site, access: Access) {
    let (pointer, vector) = (at.operand(0), if access == Access::Read { at.result() } else { at.operand(2) });
    check_buffer(at);
    let pointee = at.pointee(pointer);
    let numeric = pointee.is_array() && at.element(pointee).is_scalar_or_vector(Class::NUMBER);
    check!(at, numeric || pointer.op != TypePointer, "the pointer must point to an array of numbers");
    if !memory_operand(at).is_empty() {
        check_access(at, memory_operand(at), pointer, vector, access);
    }
}

/// The return type and parameter types of the function that an operand names.
fn callback<'a>(at: Site<'a>, id: u32) -> Option<(&'a Type<'a>, &'a [u32])> {
    let function = at.facts.def(id);
    require!(at, function.opcode == Function, "%{id} is not a function");
    Some((at.facts.ty(function.result_type), at.facts.def(function.arg(1)).args_from(1)))
}

fn tensor_transfer(at: Site, access: Access) {
    check_buffer(at);
    check_access(at, memory_operand(at), at.operand(0), at.operand(1), access);
    let Some(mask) = at.operands(at.inst).find(|operand| operand.kind == Kind::TensorAddressingOperands) else {
        return;
    };
    let (component, rank) = (at.operand(1).scalar, at.integer(at.operand(2).arg(0)));
    for (bit, &id) in chiaro_spirv_words::grammar::bits(mask.value()).zip(at.args_from(mask.at + 1)) {
        if bit == addressing::TensorView {
            check_id(at, id, &opaque(TypeTensorViewNV));
            continue;
        }
        check!(at, access == Access::Read, "only a load can decode");
        let Some((returned, parameters)) = callback(at, id) else { continue };
        let counts: &[u32] = if bit == addressing::DecodeFunc { &[1] } else { &[2, 4, 8] };
        check!(
            at,
            returned.scalar == component && (returned.count == 0 || counts.contains(&returned.count)),
            "%{id} must return {counts:?} of the matrix's components"
        );
        let coordinates = |id: &u32| {
            I32.array(0).accepts(at, at.ty(*id)) && rank.zip(at.length(at.ty(*id))).is_none_or(|(a, b)| a == b)
        };
        let fits = matches!(parameters, [block, rest @ ..] if at.ty(*block).storage() == storage_class::PhysicalStorageBuffer && rest.len() == 2 && rest.iter().all(coordinates));
        check!(at, fits, "%{id} must take a PhysicalStorageBuffer pointer and two arrays of the tensor's coordinates");
    }
    let both = addressing::DecodeFunc | addressing::DecodeVectorFunc;
    check!(at, mask.value() & both != addressing::DecodeVectorFunc, "DecodeVectorFunc needs DecodeFunc too");
}

fn multiply_add(at: Site) {
    let (result, a, b, c) = (at.result(), at.operand(0), at.operand(1), at.operand(2));
    let agree = |what: &str, ids: &[u32]| {
        check!(at, ids.iter().all(|&x| ids.iter().all(|&y| may_equal(&at, x, y))), "the matrices disagree on {what}");
    };
    agree("their scope", &[result, a, b, c].map(|matrix| matrix.arg(SCOPE)));
    agree("M", &[result, a, c].map(|matrix| matrix.arg(ROWS)));
    agree("N", &[result, b, c].map(|matrix| matrix.arg(COLUMNS)));
    agree("K", &[a.arg(COLUMNS), b.arg(ROWS)]);
    let uses = [
        (a, usage::MatrixAKHR),
        (b, usage::MatrixBKHR),
        (c, usage::MatrixAccumulatorKHR),
        (result, usage::MatrixAccumulatorKHR),
    ];
    let fits =
        uses.iter().all(|(matrix, wanted)| at.integer(matrix.arg(USE)).is_none_or(|found| found == u64::from(*wanted)));
    check!(at, fits, "the matrices' uses must be A, B and accumulators");
}

fn reduction(at: Site) {
    let (result, matrix, mask) = (at.result(), at.operand(0), at.arg(1));
    let size = |index: usize, factor: u64| {
        at.integer(result.arg(index))
            .zip(at.integer(matrix.arg(index)))
            .is_none_or(|(a, b)| a.saturating_mul(factor) == b)
    };
    let fits = match mask {
        reduce::CooperativeMatrixReduce2x2 => size(ROWS, 2) && size(COLUMNS, 2),
        reduce::Row => size(ROWS, 1),
        reduce::Column => size(COLUMNS, 1),
        _ => mask == reduce::Row | reduce::Column,
    };
    let accumulators = [result, matrix]
        .iter()
        .all(|ty| at.integer(ty.arg(USE)).is_none_or(|role| role == usage::MatrixAccumulatorKHR.into()));
    check!(
        at,
        accumulators && result.scalar == matrix.scalar,
        "both matrices must be accumulators of one component type"
    );
    check!(
        at,
        fits && may_equal(&at, result.arg(SCOPE), matrix.arg(SCOPE)),
        "the result does not have the dimensions of this reduction"
    );
    if let Some((returned, parameters)) = callback(at, at.arg(2)) {
        check!(
            at,
            returned.id == matrix.scalar && parameters == [matrix.scalar; 2],
            "the function must combine two components into one"
        );
    }
}

fn per_element(at: Site) {
    let matrix = at.result();
    let Some((returned, parameters)) = callback(at, at.arg(1)) else { return };
    check!(at, returned.id == matrix.scalar, "the function must return a component of the matrix");
    let starts = matches!(parameters, &[row, column, value, ..] if at.ty(row).is_int32() && at.ty(column).is_int32() && value == matrix.scalar);
    require!(
        at,
        starts && parameters.len() == at.args.len() + 1,
        "the function must take a row, a column, a component and each extra operand"
    );
    for (&id, &parameter) in at.args_from(2).iter().zip(&parameters[3..]) {
        let ty = at.value(id);
        let fits = if ty.is_cooperative() { ty.is(matrix) && parameter == ty.scalar } else { parameter == ty.id };
        check!(at, fits, "%{id} does not fit its parameter");
    }
}

/// `m` is the index of the operand M, which K follows.
fn vector_product(at: Site, m: usize) {
    let is = |index: usize, count: u32| {
        count == 0 || at.integer(at.arg(index)).is_none_or(|found| found == u64::from(count))
    };
    check!(at, is(m, at.result().count), "the result must have M components");
    let interpretation = at.integer(at.arg(1)).map(|value| value as u32);
    let unpacked = !matches!(
        interpretation,
        None | Some(component_type::SignedInt8PackedNV | component_type::UnsignedInt8PackedNV)
    );
    check!(at, !unpacked || is(m + 1, at.operand(0).count), "the input must have K components");
}

fn tensor_setter(at: Site, count: Option<u64>) {
    let values = at.args_from(1);
    check!(
        at,
        count.is_none_or(|count| count == values.len() as u64),
        "the number of operands does not fit the tensor's dimensions"
    );
    values.iter().for_each(|&id| check_id(at, id, &I32));
}

/// Each invocation holds one row of the matrix, or one column of a B matrix, perhaps packed into 32-bit words.
fn matrix_as_array(at: Site, matrix: &Type, array: &Type) {
    let Some(role) = at.integer(matrix.arg(USE)).map(|role| role as u32) else { return };
    let (element, accumulator) = (at.element(array), role == usage::MatrixAccumulatorKHR);
    let supported = match matrix.class {
        Class::FLOAT => matches!(matrix.width, 16 | 32),
        _ => matrix.class.intersects(Class::INT) && matrix.width == if accumulator { 32 } else { 8 },
    };
    check!(
        at,
        at.integer(matrix.arg(SCOPE)).is_none_or(|found| found == scope::Subgroup.into()),
        "the matrix's scope must be Subgroup"
    );
    require!(at, supported, "a matrix of this use cannot be of this component type");
    let packed = element.class == Class::UNSIGNED && element.width == 32;
    check!(
        at,
        packed || element.id == matrix.scalar,
        "the array must be of the matrix's components, or of 32-bit unsigned integers"
    );
    let Some(count) = at.integer(matrix.arg(if role == usage::MatrixBKHR { ROWS } else { COLUMNS })) else { return };
    let bits = u128::from(count) * u128::from(matrix.width);
    check!(at, accumulator || bits == 256, "each invocation's part of the matrix must be 256 bits");
    let fits = at.length(array).is_none_or(|length| u128::from(length) * u128::from(element.width) == bits);
    check!(at, fits, "the array must be the size of an invocation's part of the matrix");
}
