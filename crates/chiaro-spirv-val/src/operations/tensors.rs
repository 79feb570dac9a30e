//! Arm's tensors.

use crate::facts::{Site, Type};
use crate::signature::{ANY, check_id, check_scope};
use chiaro_spirv_words::grammar;
use chiaro_spirv_words::op::*;
use chiaro_spirv_words::tensor_operands::*;

pub fn check(at: Site) {
    if !matches!(at.op, TensorReadARM..=TensorQuerySizeARM) {
        return;
    }
    let tensor = at.operand(0);
    require!(at, tensor.args.len() > 1, "the tensor must have a rank");
    let rank = at.integer(tensor.arg(1));
    if at.op == TensorQuerySizeARM {
        return check!(
            at,
            at.integer(at.arg(1)).zip(rank).is_none_or(|(a, b)| a < b),
            "the dimension must be below the rank"
        );
    }
    check!(
        at,
        at.length(at.operand(1)).zip(rank).is_none_or(|(a, b)| a == b),
        "there must be a coordinate for each dimension"
    );
    let (data, operands, allowed) = match at.op {
        TensorReadARM => (at.result(), at.args_from(2), !MakeElementAvailableARM),
        _ => (at.operand(2), at.args_from(3), !(MakeElementVisibleARM | OutOfBoundsValueARM)),
    };
    check!(
        at,
        data.op != TypeRuntimeArray && at.unarrayed(data).is(at.element(tensor)),
        "the data must be an element of the tensor, or an array of them"
    );
    let Some((&mask, parameters)) = operands.split_first() else { return };
    check!(at, mask & !allowed == 0, "a tensor operand is for the other direction of access");
    let synchronises = mask & (MakeElementAvailableARM | MakeElementVisibleARM) != 0;
    check!(
        at,
        !synchronises || mask & NonPrivateElementARM != 0,
        "making an element available or visible needs NonPrivateElementARM"
    );
    for (bit, &id) in grammar::bits(mask & !NontemporalARM).zip(parameters) {
        match bit {
            OutOfBoundsValueARM => {
                check!(at, at.value(id).is(at.element(tensor)), "the value out of bounds must be an element")
            }
            _ => _ = check_scope(at, id),
        }
    }
}

/// A constant tensor is made of elements, or of tensors with one dimension fewer.
pub fn check_constituents(at: Site) {
    let result = at.result();
    require!(at, result.args.len() == 3, "a constant tensor must have a shape");
    let shape = |tensor: &Type| -> Option<Vec<Option<u64>>> {
        let shape = at.def(tensor.arg(2));
        (shape.opcode == ConstantComposite).then(|| shape.args.iter().map(|&id| at.integer(id)).collect())
    };
    let Some((outer, inner)) = shape(result).and_then(|shape| Some((*shape.first()?, shape[1..].to_vec()))) else {
        return;
    };
    let replicated = matches!(
        at.op,
        CompositeConstructReplicateEXT | ConstantCompositeReplicateEXT | SpecConstantCompositeReplicateEXT
    );
    check!(
        at,
        replicated || outer.is_none_or(|outer| outer == at.args.len() as u64),
        "the constituents must fill the outermost dimension"
    );
    let part = at.operand(0);
    let fits = match part.op {
        TypeTensorARM => {
            part.arg(0) == result.arg(0) && part.args.len() == 3 && shape(part).is_none_or(|found| found == inner)
        }
        _ => part.is(at.element(result)) && (inner.is_empty() || replicated),
    };
    check!(at, fits, "the constituents must be slices of the tensor along its outermost dimension");
    at.args.iter().filter(|&&id| at.value(id).op != TypeTensorARM).for_each(|&id| check_id(at, id, &ANY.same(0)));
}
