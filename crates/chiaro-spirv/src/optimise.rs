//! SPIR-V through the optimiser.

use chiaro_source::{Budget, Diagnostic, Diagnostics, Loc, Result};
use chiaro_spirv_words::{Module, Set, execution_mode, glsl, op};

use crate::read::{parse, read_carried};
use crate::sweep::sweep;
use crate::write::write_carried;
use crate::{Options, Target, Version};

/// Optimises a valid module. `passes` says how; what concerns the target is set here. With `preserve`, unused
/// resources and specialisation constants stay.
///
/// A module that holds something that the IR cannot carry comes back as it is, with a warning that names it.
pub fn optimise(
    words: &[u32],
    passes: &chiaro_opt::Options,
    preserve: bool,
    budget: &Budget,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<u32>> {
    let original = parse(words)?;
    let (mut module, carried) = match read_carried(&original, budget) {
        Ok(read) => read,
        Err(error) => {
            let message = format!("the module is left as it is: {}", error.message);
            diagnostics.push(Diagnostic::warning("not-optimised", Loc::default(), message));
            return Ok(words.to_vec());
        }
    };
    if cfg!(debug_assertions) {
        module.functions.iter().try_for_each(|func| chiaro_ir::verify_function(&module, func))?;
    }
    if carried.drops_debug_info {
        diagnostics.push(Diagnostic::warning("debug-info", Loc::default(), "optimising drops debug information"));
    }
    let all_precise = passes.all_precise || keeps_special_floats(&original);
    let passes = chiaro_opt::Options { whole_aggregates: true, must_unroll: false, all_precise, ..passes.clone() };
    chiaro_opt::optimise(&mut module, &passes, budget, diagnostics)?;
    let options = Options {
        target: Target { spirv: Version(1, original.version.0), vulkan: None },
        finite_math: !orders_nan(&original),
        max_id: Some(u32::MAX),
        preserve_interface: preserve,
        ..Options::default()
    };
    let mut words = sweep(&parse(&write_carried(module, &carried, &options, budget)?)?, preserve);
    words[2] = original.words[2];
    Ok(words)
}

/// Whether an execution mode takes away the usual liberties with floats.
fn keeps_special_floats(module: &Module) -> bool {
    use execution_mode::*;
    let mut modes =
        module.instructions.iter().filter(|inst| matches!(inst.opcode, op::ExecutionMode | op::ExecutionModeId));
    modes.any(|inst| matches!(inst.arg(1), SignedZeroInfNanPreserve | ContractionOff | FPFastMathDefault))
}

/// Whether any minimum, maximum or clamp says what it does with NaN.
fn orders_nan(module: &Module) -> bool {
    module.instructions.iter().any(|inst| {
        module.import_of(inst).is_some_and(|import| import.set == Some(Set::Glsl))
            && matches!(inst.arg(1), glsl::NMin | glsl::NMax | glsl::NClamp)
    })
}
