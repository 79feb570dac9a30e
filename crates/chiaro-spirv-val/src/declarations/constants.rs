//! Constants and specialisation constants.

use crate::facts::{Class, Holds, Site, declares_constant, declares_spec_constant};
use crate::operations::check_constituents;
use chiaro_spirv_words::op::*;
use chiaro_spirv_words::{capability, decoration};

pub fn check(at: Site) {
    let result = at.result();
    check!(
        at,
        !result.holds.intersects(at.storage_only),
        "without the capability for its 8- or 16-bit type, there can be no such constant"
    );
    match at.op {
        Constant | SpecConstant => {
            // The bits above the type's width repeat the sign, or are 0.
            let (last, spare) = (at.arg(at.args.len() - 1), result.width.wrapping_neg() % 32);
            let clean = if result.class == Class::SIGNED {
                ((last << spare) as i32 >> spare) as u32
            } else {
                last << spare >> spare
            };
            check!(at, last == clean, "the literal has stray bits above its type's {}", result.width);
        }
        ConstantComposite
        | ConstantCompositeReplicateEXT
        | SpecConstantComposite
        | SpecConstantCompositeReplicateEXT => {
            check_operands(at);
            check_constituents(at, false);
        }
        ConstantNull => check!(at, !result.holds.contains(Holds::NO_NULL), "this type has no null value"),
        ConstantFunctionPointerINTEL => {
            let function = at.def(at.arg(0));
            check!(
                at,
                function.opcode == Function && at.pointee(result).id == function.arg(1),
                "the result must point to the function's type"
            );
        }
        SpecConstantOp => operation(at),
        ConstantSizeOfEXT => {
            let ty = at.ty(at.arg(0));
            check!(
                at,
                ty.holds.contains(Holds::DESCRIPTOR) && !ty.is_array() && ty.op != TypeStruct,
                "only a descriptor type has a size"
            );
        }
        ConstantDataKHR | SpecConstantDataKHR => {
            let words = at
                .length(result)
                .map(|length| (u128::from(length) * u128::from(at.element(result).width)).div_ceil(32));
            check!(
                at,
                !at.decorations.has(result.id, decoration::ArrayStride),
                "constant data is packed, so its type has no ArrayStride"
            );
            let given = at.args.len() as u128;
            check!(
                at,
                given > 0 && words.is_none_or(|words| words == given),
                "{given} words of data do not fill the array exactly"
            );
        }
        _ => {}
    }
}

fn check_operands(at: Site) {
    for &id in at.args {
        let opcode = at.def(id).opcode;
        check!(
            at,
            declares_constant(opcode) || matches!(opcode, Undef | PoisonKHR),
            "%{id} must be a constant, or undefined"
        );
        check!(
            at,
            declares_spec_constant(at.op) || !declares_spec_constant(opcode),
            "%{id} is a specialisation constant, so this must be one too"
        );
    }
}

fn operation(at: Site) {
    let operation = at.wrapped(0);
    let allowed = match operation.op {
        QuantizeToF16 => at.has(capability::Shader),
        UConvert => at.has(capability::Kernel) || at.since(4) || at.has_extension("SPV_AMD_gpu_shader_int16"),
        ConvertFToU..=ConvertUToF
        | ConvertPtrToU..=Bitcast
        | FNegate
        | FAdd
        | FSub
        | FMul
        | FDiv
        | FRem
        | FMod
        | AccessChain..=InBoundsPtrAccessChain
        | UntypedAccessChainKHR..=UntypedInBoundsPtrAccessChainKHR => at.has(capability::Kernel),
        _ => true,
    };
    check!(
        at,
        allowed,
        "with this version and these capabilities, {} cannot be a specialisation constant",
        operation.name()
    );
}
