//! What stands outside functions: debug names, execution modes, decorations, types and constants.

mod annotations;
mod constants;
mod modes;
mod types;

pub use annotations::is_old_fast_math;

use crate::facts::{Facts, Site, declares_constant};
use chiaro_spirv_words::op::*;
use chiaro_spirv_words::{capability, grammar, memory_model, storage_class};
use rustc_hash::FxHashSet;

/// What a module may declare only once.
#[derive(Default)]
pub struct Seen<'a> {
    types: FxHashSet<(u32, &'a [u32])>,
    modes: FxHashSet<[u32; 3]>,
}

impl<'a> Seen<'a> {
    pub fn check(&mut self, at: Site<'a>, index: usize) {
        match at.op {
            SourceContinued => {
                let previous = at.instructions[index - 1].opcode;
                check!(
                    at,
                    matches!(previous, Source | SourceContinued),
                    "this must follow OpSource or OpSourceContinued"
                );
            }
            MemberName => annotations::check_member(at, at.arg(0), at.arg(1)),
            Capability if at.arg(0) == capability::CooperativeMatrixKHR && at.has(capability::Shader) => {
                check!(
                    at,
                    at.has(capability::VulkanMemoryModel),
                    "in a shader, CooperativeMatrixKHR needs VulkanMemoryModel"
                );
            }
            MemoryModel => check_memory_model(at),
            SamplerImageAddressingModeNV => check!(at, matches!(at.arg(0), 32 | 64), "a handle has 32 or 64 bits"),
            ExecutionMode | ExecutionModeId => {
                let (function, mode) = (at.arg(0), at.arg(1));
                let target = if modes::is_per_type(mode) { at.arg(2) } else { 0 };
                check!(
                    at,
                    self.modes.insert([function, mode, target]),
                    "the entry point already has this execution mode"
                );
                modes::check(at);
            }
            Decorate..=GroupMemberDecorate
            | DecorateId
            | DecorateString
            | MemberDecorateString
            | MemberDecorateIdEXT => {
                annotations::check_instruction(at);
            }
            TypeForwardPointer => types::check_forward_pointer(at),
            Variable | UntypedVariableKHR => {
                check!(
                    at,
                    at.arg(0) != storage_class::Function,
                    "a variable outside functions cannot be in Function storage"
                );
            }
            opcode if grammar::declares_type(opcode) => {
                let repeatable = matches!(
                    opcode,
                    TypeArray
                        | TypeRuntimeArray
                        | TypeStruct
                        | TypePointer
                        | TypeUntypedPointerKHR
                        | TypeNodePayloadArrayAMDX
                );
                let unique = repeatable || self.types.insert((opcode, at.args));
                check!(
                    at,
                    unique || at.has_extension("SPV_VALIDATOR_ignore_type_decl_unique"),
                    "this type is already declared"
                );
                types::check(at);
            }
            opcode if declares_constant(opcode) => constants::check(at),
            _ => {}
        }
    }
}

fn check_memory_model(at: Site) {
    let vulkan_model = at.memory_model == memory_model::Vulkan;
    check!(
        at,
        vulkan_model || !at.has(capability::VulkanMemoryModel),
        "the capability VulkanMemoryModel needs the memory model Vulkan"
    );
    vulkan!(at, "None-04635", !at.is_physical(), "addressing must be Logical or PhysicalStorageBuffer64");
    let kernel_models = at.is_physical() && at.memory_model == memory_model::OpenCL;
    check!(at, !at.opencl || kernel_models, "OpenCL needs physical addressing and the memory model OpenCL");
    let addressed = !at.has(capability::BindlessTextureNV) || at.handle_bits != 0;
    check!(at, addressed, "BindlessTextureNV needs an OpSamplerImageAddressingModeNV");
}

pub fn check_module(facts: &Facts) {
    let (count, most) = (facts.variables().count(), facts.options.limits.global_variables);
    check!(facts.header(), count <= most as usize, "the module has {count} global variables, over the limit of {most}");
    annotations::check_all(facts);
    modes::check_entry_points(facts);
}
