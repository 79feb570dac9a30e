//! The optimiser: one fixed pipeline that leaves legal IR, and the tools that targets build their own passes from.

mod branches;
mod conditions;
mod copies;
mod cost;
mod dead_code;
mod debug;
mod handles;
mod hoist;
mod inline;
mod interpolants;
mod lanes;
mod last_stores;
mod localise;
mod memory;
mod nest;
mod pipeline;
mod precise;
mod promote;
mod rewriter;
mod scalarise;
mod splice;
mod split;
mod tables;
mod tree;
mod unpack;
mod unroll;

use chiaro_ir::{Context, Function, Module};
use chiaro_source::{Budget, Diagnostics, Result};

pub use dead_code::remove_dead_code;
pub use pipeline::{PASSES, Pass, pipeline};
pub use rewriter::{Rewriter, Values, rewrite};
pub use tree::{Tree, root_of};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Options {
    /// Whether to do more than legal IR needs. It is off for `-Od` and `-O0`.
    pub optimise: bool,
    /// Whether every float operation is precise, as with `-Gis`.
    pub all_precise: bool,
    /// Whether the target can load and store a whole array or struct in its own memory, as SPIR-V can.
    pub whole_aggregates: bool,
    /// Whether the target splits vectors into lanes and builds only those that are read, as DXIL does.
    pub scalar_target: bool,
    /// Whether small loops with a constant count unroll without being asked to, as they do for DXIL.
    pub unroll_small_loops: bool,
    /// Whether `[unroll]` on a loop whose count is unknown is an error. Otherwise the loop stays, with its hint.
    pub must_unroll: bool,
    /// Whether `[unroll]` has Direct3D's meaning: any loop with a count unrolls, and `[unroll(n)]` ends one after `n`
    /// turns whatever its condition. Otherwise only simple counted loops unroll, and the rest keep the hint.
    pub direct3d_unroll: bool,
    /// Whether handles from different resources may meet, as in a library that is only for linking. They then stay in
    /// selects, results, loop parameters and variables.
    pub mixed_handles: bool,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            optimise: true,
            all_precise: false,
            whole_aggregates: false,
            scalar_target: false,
            unroll_small_loops: false,
            must_unroll: false,
            direct3d_unroll: false,
            mixed_handles: false,
        }
    }
}

/// Runs the whole pipeline.
pub fn optimise(module: &mut Module, options: &Options, budget: &Budget, _: &mut Diagnostics) -> Result<()> {
    let passes = pipeline(options);
    passes.iter().enumerate().try_for_each(|(index, pass)| pass.run(module, &passes[index + 1..], options, budget))
}

/// Tidies a function of legal IR that a target's own pass has just built: flattens small branches and removes dead code.
pub fn clean_up(cx: &mut Context, func: &mut Function) {
    remove_dead_code(func);
    if branches::flatten_if_any(cx, func) {
        remove_dead_code(func);
    }
}
