//! Extended instruction sets.

mod debug_info;
mod graph_debug_info;
mod reflection;

use crate::facts::{Class, Site, Stages};
use crate::signature::{self, INTS, Like, SAME, Space, check_id};
use crate::uses::Position;
use chiaro_spirv_words::{Import, Set, glsl, op, opencl, read_string, storage_class};
use rustc_hash::FxHashMap;
use std::ops::RangeInclusive;

#[derive(Default)]
pub struct Sets {
    /// The version that ends the name of each import that has one.
    versions: FxHashMap<u32, u32>,
    sources: debug_info::Sources,
}

/// The versions that a set's name can end with.
fn versions(set: Set) -> Option<RangeInclusive<u32>> {
    match set {
        Set::ShaderDebugInfo => Some(100..=u32::MAX),
        Set::ClspvReflection => Some(1..=reflection::LATEST),
        Set::GraphDebugInfo | Set::ArmMlOperations => Some(1..=1),
        _ => None,
    }
}

impl Sets {
    pub fn check_import(&mut self, at: Site) {
        let Some(Import { set, non_semantic }) = at.import(at.inst.result) else { return };
        let allowed = !non_semantic || at.since(6) || at.has_extension("SPV_KHR_non_semantic_info");
        check!(at, allowed, "a non-semantic set needs SPIR-V 1.6 or SPV_KHR_non_semantic_info");
        if let Some(known) = set.and_then(versions) {
            let name = read_string(at.args);
            let digits = name.rsplit(|&byte| byte == b'.').next().and_then(|digits| str::from_utf8(digits).ok());
            let version = digits.and_then(|digits| digits.parse().ok()).filter(|version| known.contains(version));
            check!(at, version.is_some(), "the set's name does not end with a known version");
            self.versions.insert(at.inst.result, version.unwrap_or(*known.end()));
        }
    }

    pub fn check(&mut self, at: Site, position: &Position) {
        let Some(import) = at.import_of(at.inst) else { return };
        if at.op == op::ExtInstWithForwardRefsKHR {
            check!(at, import.non_semantic, "only a non-semantic instruction can have forward references");
            let ahead = at.ids(at.inst).any(|id| at.index_of(id) >= Some(position.index));
            check!(at, ahead, "this instruction must have a forward reference");
        }
        let (operation, version) = (at.wrapped(1), self.versions.get(&at.arg(0)).copied().unwrap_or(0));
        let Some((set, entry)) = import.set.zip(import.instruction(operation.op)) else { return };
        match set {
            Set::Glsl if signature::check(operation, signature::of_glsl(operation.op)) => {
                crate::requirements::check_entry(at, entry);
                check_glsl(operation);
            }
            Set::OpenCl if signature::check(operation, signature::of_opencl(operation.op)) => check_opencl(operation),
            Set::OpenClDebugInfo | Set::ShaderDebugInfo => {
                debug_info::check(operation, position, version, &mut self.sources)
            }
            Set::DebugPrintf => {
                check!(at, at.def(operation.arg(0)).opcode == op::String, "the format must be an OpString")
            }
            Set::ClspvReflection => reflection::check(operation, version),
            Set::GraphDebugInfo => graph_debug_info::check(operation),
            _ => {}
        }
    }
}

fn check_glsl(at: Site) {
    let (result, x) = (at.result(), at.operand(0));
    match at.op {
        glsl::Determinant | glsl::MatrixInverse => {
            check!(at, x.count == at.element(x).count, "the matrix must be square")
        }
        glsl::IMix => at.fail("", format_args!("IMix is reserved")),
        glsl::ModfStruct => {
            check!(at, result.args == [x.id; 2], "the result must be a struct of two of the operand's type")
        }
        glsl::Frexp => check_exponent_width(at, at.pointee(at.operand(1)).width),
        glsl::FrexpStruct => {
            let exponent = at.ty(result.arg(1));
            let fits = result.args.len() == 2
                && result.arg(0) == x.id
                && INTS.bits(16 | 32).like(0, Like::SHAPE).accepts(at, exponent);
            check!(at, fits, "the result must be a struct of the operand's type and as many 32-bit integers");
            check_exponent_width(at, exponent.width);
        }
        glsl::InterpolateAtCentroid..=glsl::InterpolateAtOffset => {
            at.only_in(Stages::FRAGMENT, "", "interpolation");
            let halves = at.has_extension("SPV_AMD_gpu_shader_half_float");
            let half_offset = at.op == glsl::InterpolateAtOffset && at.operand(1).width == 16;
            check!(
                at,
                halves || !(result.width == 16 || half_offset),
                "interpolating 16-bit floats needs SPV_AMD_gpu_shader_half_float"
            );
            // Before legalisation, HLSL passes the loaded value.
            let source = at.def(at.arg(0));
            let loaded = at.options.before_hlsl_legalization && source.opcode == op::Load;
            check_id(at, if loaded { source.arg(0) } else { at.arg(0) }, &SAME.pointer(Space::Input));
        }
        _ => {}
    }
}

fn check_exponent_width(at: Site, width: u32) {
    check!(
        at,
        width != 16 || at.has_extension("SPV_AMD_gpu_shader_int16"),
        "a 16-bit exponent needs SPV_AMD_gpu_shader_int16"
    );
}

fn check_opencl(at: Site) {
    let result = at.result();
    match at.op {
        opencl::u_upsample | opencl::s_upsample => {
            check!(at, at.operand(0).width == result.width / 2, "the operands must be half as wide as the result")
        }
        opencl::vloadn | opencl::vload_halfn | opencl::vloada_halfn => {
            check!(at, at.arg(2) == result.count, "n must be the result's number of components")
        }
        opencl::printf => {
            let format = at.operand(0);
            let relaxed = at.has_extension("SPV_EXT_relaxed_printf_string_address_space");
            check!(
                at,
                relaxed || format.storage() == storage_class::UniformConstant,
                "the format must be in UniformConstant"
            );
            let letter = at.unarrayed(at.pointee(format));
            check!(
                at,
                format.op != op::TypePointer || (letter.is_scalar(Class::INT) && letter.width == 8),
                "the format must be of 8-bit integers"
            );
        }
        _ => {}
    }
}
