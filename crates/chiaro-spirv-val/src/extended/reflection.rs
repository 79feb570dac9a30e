//! NonSemantic.ClspvReflection.

use crate::facts::{Site, Stages};
use crate::report::noun;
use crate::signature::U32;
use chiaro_spirv_words::clspv_reflection::*;
use chiaro_spirv_words::{Set, op};

pub const LATEST: u32 = 7;

fn first_version(number: u32) -> u32 {
    match number {
        ..SpecConstantSubgroupMaxSize => 1,
        SpecConstantSubgroupMaxSize => 2,
        ArgumentPointerPushConstant..ArgumentStorageTexelBuffer => 3,
        ArgumentStorageTexelBuffer | ArgumentUniformTexelBuffer => 4,
        ConstantDataPointerPushConstant..NormalizedSamplerMaskPushConstant => 5,
        NormalizedSamplerMaskPushConstant => 6,
        _ => 7,
    }
}

#[derive(Debug)]
enum Operand {
    Number,
    String,
    Kernel,
    ArgumentInfo,
    Function,
    Variable,
}

fn operand(number: u32, index: usize, last: bool) -> Operand {
    match (number, index) {
        (Kernel, 0) => Operand::Function,
        (WorkgroupVariableSize, 0) => Operand::Variable,
        (Kernel, 1 | 4) | (ArgumentInfo, 0 | 1) | (PrintfInfo, 1) => Operand::String,
        (ConstantDataStorageBuffer | ConstantDataUniform | ProgramScopeVariablesStorageBuffer, 2) => Operand::String,
        (ConstantDataPointerPushConstant | ProgramScopeVariablePointerPushConstant, 2) => Operand::String,
        (PropertyRequiredWorkgroupSize | NormalizedSamplerMaskPushConstant, 0) => Operand::Kernel,
        (ImageArgumentInfoChannelOrderPushConstant..=ImageArgumentInfoChannelDataTypeUniform, 0) => Operand::Kernel,
        (ArgumentStorageBuffer..=ArgumentWorkgroup | ArgumentPointerPushConstant | ArgumentPointerUniform, _)
        | (ArgumentStorageTexelBuffer | ArgumentUniformTexelBuffer, _) => match index {
            0 => Operand::Kernel,
            _ if last => Operand::ArgumentInfo,
            _ => Operand::Number,
        },
        _ => Operand::Number,
    }
}

pub fn check(at: Site, version: u32) {
    check!(at, at.result().op == op::TypeVoid, "the result type must be void");
    check!(at, first_version(at.op) <= version, "this needs version {} of the set", first_version(at.op));
    let slots = Set::ClspvReflection.table().by_value(at.op).map_or(0, |entry| entry.operands().len());
    for (index, &id) in at.args.iter().enumerate().filter(|&(index, _)| index < slots || at.op == PrintfInfo) {
        let (def, wanted) = (at.def(id), operand(at.op, index, index + 1 == slots));
        let made_by = |number: u32| def.is_extended() && def.args.starts_with(&[at.inst.arg(0), number]);
        let fits = match wanted {
            Operand::Number => def.opcode == op::Constant && U32.accepts(at, at.value(id)),
            Operand::String => def.opcode == op::String,
            Operand::Kernel => made_by(Kernel),
            Operand::ArgumentInfo => made_by(ArgumentInfo),
            Operand::Function => def.opcode == op::Function,
            Operand::Variable => def.opcode == op::Variable,
        };
        check!(at, fits, "%{id} must be {}", noun(wanted));
    }
    if at.op == Kernel {
        check!(
            at,
            version >= 5 || at.args.len() == 2,
            "before version 5 of the set, a kernel has only a function and a name"
        );
        let mut entries = at.entry_points.iter().filter(|entry| entry.function == at.arg(0));
        check!(at, entries.clone().all(|entry| entry.stage == Stages::COMPUTE), "a kernel must be a compute shader");
        check!(
            at,
            entries.any(|entry| entry.name == at.def(at.arg(1)).args),
            "the kernel must be an entry point of that name"
        );
    }
}
