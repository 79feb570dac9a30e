//! Products, extended arithmetic, bit fields and selection.

use crate::facts::{Class, Form, Holds, Site, Type};
use crate::signature::same_shape;
use chiaro_spirv_words::capability::*;
use chiaro_spirv_words::op::*;

#[inline]
pub fn check(at: Site) {
    match at.op {
        VectorTimesMatrix..=OuterProduct | Transpose => product(at),
        Dot => {
            let holds = at.result().holds;
            check!(
                at,
                !holds.intersects(Holds::FLOAT8 | Holds::MICROSCALING),
                "OpDot does not take floats of 8 bits or fewer"
            );
            check!(
                at,
                !holds.contains(Holds::BFLOAT16) || at.has(BFloat16DotProductKHR),
                "this needs BFloat16DotProductKHR"
            );
        }
        IAddCarry..=SMulExtended => {
            let (result, operand) = (at.result(), at.operand(0));
            let (class, what) = if at.op == SMulExtended { (Class::INT, "") } else { (Class::UNSIGNED, "unsigned ") };
            check!(
                at,
                operand.is_scalar_or_vector(class) && operand.is(at.operand(1)),
                "the operands must be {what}integers of one type"
            );
            check!(
                at,
                result.op == TypeStruct && result.args == [operand.id; 2],
                "the result must be a struct of two of the operands' type"
            );
        }
        SDot..=SUDotAccSat => integer_dot(at),
        FDot2MixAcc16VALVE => {
            let needed = if at.result().class == Class::FLOAT {
                DotProductFloat16AccFloat16VALVE
            } else {
                DotProductBFloat16AccVALVE
            };
            check!(at, at.has(needed), "no capability allows this dot product for these floats");
        }
        BitFieldInsert..=BitCount => {
            let allowed = at.operand(0).width == 32 || at.options.allow_any_width_bitwise;
            vulkan!(at, "RuntimeSpirv-None-10824", allowed, "the base must be of 32-bit integers");
        }
        DPdx..=FwidthCoarse if at.result().width == 16 => {
            check!(
                at,
                at.has_extension("SPV_AMD_gpu_shader_half_float"),
                "16-bit derivatives need SPV_AMD_gpu_shader_half_float"
            );
        }
        Select => select(at),
        _ => {}
    }
}

fn product(at: Site) {
    // Rows and columns, with a vector as one column.
    let size = |ty: &Type| if ty.form == Form::MATRIX { (at.element(ty).count, ty.count) } else { (ty.count, 1) };
    let flipped = |ty: &Type| (size(ty).1, size(ty).0);
    let (result, a, b) = (at.result(), at.operand(0), at.operand(1));
    let (result, left, right) = match at.op {
        Transpose => {
            check!(at, size(result) == flipped(a), "the result must have the matrix's rows as its columns");
            return check!(at, !result.holds.intersects(at.storage_only), "transposing 16-bit floats needs Float16");
        }
        VectorTimesMatrix => (flipped(result), flipped(a), size(b)),
        OuterProduct => (size(result), size(a), flipped(b)),
        _ => (size(result), size(a), size(b)),
    };
    let fits = left.1 == right.0 && result == (left.0, right.1);
    check!(at, fits, "{left:?} times {right:?} rows and columns does not give {result:?}");
}

fn integer_dot(at: Site) {
    let (result, a, b) = (at.result(), at.operand(0), at.operand(1));
    let accumulates = at.op >= SDotAccSat;
    check!(at, !accumulates || at.operand(2).is(result), "the accumulator must have the result type");
    let packed = at.args.len() > 2 + usize::from(accumulates);
    if !a.is_vector() {
        check!(at, a.width == 32 && packed, "scalar operands must be of 32 bits, with a packed format");
        return check!(at, at.has(DotProductInput4x8BitPacked), "scalar operands need DotProductInput4x8BitPacked");
    }
    let bytes = a.count == 4 && a.width == 8 && at.has(DotProductInput4x8Bit);
    check!(
        at,
        bytes || at.has(DotProductInputAll),
        "these vectors need DotProductInputAll, or DotProductInput4x8Bit if they are 4 bytes"
    );
    check!(at, result.width >= a.width, "the result must be at least as wide as the components");
    let unsigned = match at.op {
        UDot | UDotAccSat => a.class | b.class,
        SUDot | SUDotAccSat => b.class,
        _ => Class::UNSIGNED,
    };
    check!(at, unsigned == Class::UNSIGNED, "an operand that this treats as unsigned has a signed type");
}

fn select(at: Site) {
    let (result, condition) = (at.result(), at.operand(0));
    let allowed = match result.op {
        TypeBool | TypeInt | TypeFloat | TypeVector | TypeVectorIdEXT => true,
        TypePointer | TypeUntypedPointerKHR => !at.is_logical_pointer(result) || at.has(VariablePointersStorageBuffer),
        TypeMatrix | TypeArray | TypeStruct => at.since(4),
        TypeImage | TypeSampler | TypeSampledImage => at.has(BindlessTextureNV),
        _ => false,
    };
    require!(at, allowed, "with this version and these capabilities, OpSelect cannot choose a %{}", result.id);
    let fits =
        if condition.is_vector() { same_shape(&at, condition, result) } else { !result.is_vector() || at.since(4) };
    check!(at, fits, "the condition must have as many components as the result or, from SPIR-V 1.4, be a scalar");
}
