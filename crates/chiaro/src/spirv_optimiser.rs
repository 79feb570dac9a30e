//! The compiler's optimiser, run on a SPIR-V module.

use chiaro_source::{Budget, Severity};

use crate::stack::with_large_stack;

/// Optimises a valid module, and gives the result with any warnings. Without `improve`, it only makes it legal.
/// With `preserve`, unused resources and specialisation constants stay.
pub fn optimise_spirv(words: &[u32], improve: bool, preserve: bool) -> Result<(Vec<u32>, Vec<String>), String> {
    let passes = chiaro_opt::Options { optimise: improve, ..Default::default() };
    let mut optimised = None;
    let diagnostics = with_large_stack(|diagnostics| {
        let result = chiaro_spirv::optimise(words, &passes, preserve, &Budget::default(), diagnostics);
        optimised = diagnostics.report(result);
    });
    let messages = |errors: bool| -> Vec<String> {
        let chosen = diagnostics.as_slice().iter().filter(|found| (found.severity == Severity::Error) == errors);
        chosen.map(|found| found.message.clone()).collect()
    };
    match optimised.filter(|_| !diagnostics.has_errors()) {
        Some(words) => Ok((words, messages(false))),
        None => Err(messages(true).join("\n")),
    }
}
