//! The calls into the other crates. Each gives nothing once there is an error.

use chiaro_ir::Module;
use chiaro_source::{Budget, Diagnostic, Diagnostics, Loc};

use crate::{Options, Target};

pub use chiaro_hlsl::compile as hlsl;

pub fn write(
    module: Module,
    options: &Options,
    target: Target,
    budget: &Budget,
    diagnostics: &mut Diagnostics,
) -> Option<Vec<u8>> {
    let result = match target {
        Target::Dxil => chiaro_dxil::write(module, &options.for_dxil(), budget, diagnostics),
        Target::Spirv if options.root_signature_only => {
            Err(Diagnostic::error(Loc::default(), "SPIR-V has no root signatures"))
        }
        Target::Spirv => chiaro_spirv::write(module, &options.for_spirv(), budget, diagnostics)
            .map(|words| chiaro_spirv_words::to_bytes(&words)),
    };
    diagnostics.report(result).filter(|_| !diagnostics.has_errors())
}

/// In debug builds, checks what a step has made.
pub fn verify(module: &Module, step: &str, diagnostics: &mut Diagnostics) -> Option<()> {
    let result = if cfg!(debug_assertions) { chiaro_ir::verify(module) } else { Ok(()) };
    diagnostics.report(result.map_err(|fault| {
        Diagnostic::error(fault.span, format!("internal compiler error: {step} made invalid IR: {}", fault.message))
    }))
}
