//! The optimiser: one fixed pipeline that leaves legal IR, and the tools that targets build their own passes from.

mod dead_code;
mod rewriter;
mod tree;

use chiaro_ir::{Context, Function, Module};
use chiaro_source::{Budget, Diagnostics, Result};

pub use dead_code::remove_dead_code;
pub use rewriter::{Rewriter, Values, is_structure, rewrite};
pub use tree::{Tree, root_of};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Options {
    /// Whether to do more than legal IR needs. It is off for `-Od` and `-O0`.
    pub optimise: bool,
    /// Whether every float operation is precise, as with `-Gis`.
    pub all_precise: bool,
    /// Whether the target can load and store a whole array or struct in its own memory, as SPIR-V can.
    pub whole_aggregates: bool,
    /// Whether small loops with a constant count unroll without being asked to, as they do for DXIL.
    pub unroll_small_loops: bool,
    /// Whether `[unroll]` on a loop whose count is unknown is an error. Otherwise the loop stays, with its hint.
    pub must_unroll: bool,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            optimise: true,
            all_precise: false,
            whole_aggregates: false,
            unroll_small_loops: false,
            must_unroll: false,
        }
    }
}

/// Runs the whole pipeline.
pub fn optimise(module: &mut Module, _: &Options, _: &Budget, _: &mut Diagnostics) -> Result<()> {
    for func in module.functions.iter_mut().filter(|func| !func.insts.is_empty()) {
        clean_up(&mut module.cx, func);
    }
    Ok(())
}

/// Tidies a function of legal IR after a target's own pass: folds, simplifies control flow and removes dead code.
pub fn clean_up(cx: &mut Context, func: &mut Function) {
    rewrite(cx, func, true, |_, _| None);
    remove_dead_code(func);
}
