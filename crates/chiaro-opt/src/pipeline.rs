//! The table of passes, in the order in which they run.

use chiaro_ir::{Context, Function, Module};
use chiaro_source::{Budget, Result};

use crate::branches::flatten_branches;
use crate::copies::forward_copies;
use crate::handles::legalise_handles;
use crate::hoist::hoist_common;
use crate::inline::inline;
use crate::interpolants::trace_interpolants;
use crate::lanes::drop_unread_lanes;
use crate::localise::localise;
use crate::memory::reuse_memory;
use crate::nest::nest_guards;
use crate::precise::propagate_precise;
use crate::promote::promote;
use crate::scalarise::scalarise;
use crate::split::split;
use crate::tables::hoist_tables;
use crate::unpack::unpack_values;
use crate::unroll::unroll;
use crate::{Options, remove_dead_code};

/// What every pass is given.
pub(crate) struct Job<'a> {
    pub options: &'a Options,
    pub budget: &'a Budget,
    /// Whether `precise` has been propagated, so that rules may change the bits of other floats.
    pub inexact: bool,
}

type FunctionPass = fn(&mut Context, &mut Function, &mut Job<'_>) -> Result<()>;

#[derive(Debug)]
enum Action {
    Whole(fn(&mut Module, &mut Job<'_>) -> Result<()>),
    Each(FunctionPass),
}

/// One step of the pipeline.
#[derive(Debug)]
pub struct Pass {
    pub name: &'static str,
    pub about: &'static str,
    /// Whether legal IR needs it, so that it runs at every level.
    pub is_required: bool,
    action: Action,
}

const PRECISE: &str = "precise";

/// Every pass, in order.
pub static PASSES: &[Pass] = {
    use Action::{Each, Whole};
    const fn required(name: &'static str, action: Action, about: &'static str) -> Pass {
        Pass { name, about, is_required: true, action }
    }
    const fn optional(name: &'static str, action: Action, about: &'static str) -> Pass {
        Pass { name, about, is_required: false, action }
    }
    &[
        required("inline", Whole(inline), "inline calls and drop unreached functions"),
        required("localise", Whole(localise), "turn private globals into local variables"),
        required("unpack", Each(unpack_values), "take apart aggregates that are passed around as values"),
        required("copies", Each(forward_copies), "read unchanged copies of aggregates in place"),
        required("split", Whole(split), "split structs and arrays into variables"),
        required("promote", Each(promote), "turn variables into values, folding constants and branches"),
        required(PRECISE, Whole(propagate_precise), "mark what precise values are computed from"),
        required("dead-code", Each(dead_code), "remove what nothing observes"),
        required("unroll", Each(unroll), "unroll loops, then split and promote again"),
        optional("memory", Each(reuse_memory), "reuse loaded and stored values, and drop overwritten stores"),
        required("tables", Each(hoist_tables), "move arrays of constants to globals"),
        optional("nest", Each(nest_guards), "turn early exits into nested branches"),
        optional("hoist", Each(hoist_common), "compute once what several paths compute"),
        optional("scalarise", Each(scalarise), "offset a vector lane by lane where only lanes are read"),
        optional("lanes", Each(drop_unread_lanes), "cut off what goes into unread lanes of vectors"),
        optional("branches", Each(branches), "turn small branches into selects"),
        required("sweep", Each(dead_code), "remove what the passes above left dead"),
        required("handles", Each(legalise_handles), "trace each handle to one declaration"),
        required("interpolants", Each(trace_interpolants), "trace attribute evaluation to inputs"),
    ]
};

impl Pass {
    pub fn named(name: &str) -> Option<&'static Pass> {
        PASSES.iter().find(|pass| pass.name == name)
    }

    /// Runs this pass. `later` is the passes that will follow it: until `precise` has run, floats are kept exact.
    pub fn run(&self, module: &mut Module, later: &[&Pass], options: &Options, budget: &Budget) -> Result<()> {
        let inexact = later.iter().all(|pass| pass.name != PRECISE) && self.name != PRECISE;
        let mut job = Job { options, budget, inexact };
        match self.action {
            Action::Whole(pass) => pass(module, &mut job),
            Action::Each(pass) => each_function(module, &mut job, pass),
        }
    }
}

/// The passes that [`optimise`](crate::optimise) runs with these options.
pub fn pipeline(options: &Options) -> Vec<&'static Pass> {
    PASSES.iter().filter(|pass| pass.is_required || options.optimise).collect()
}

/// Runs a pass on each function that has a body.
pub(crate) fn each_function(
    module: &mut Module,
    job: &mut Job<'_>,
    pass: impl Fn(&mut Context, &mut Function, &mut Job<'_>) -> Result<()>,
) -> Result<()> {
    for func in module.functions.iter_mut().filter(|func| !func.insts.is_empty()) {
        job.budget.check(chiaro_source::Limit::Instructions, func.insts.len() as u64, func.loc)?;
        pass(&mut module.cx, func, job)?;
    }
    Ok(())
}

fn dead_code(_: &mut Context, func: &mut Function, _: &mut Job<'_>) -> Result<()> {
    remove_dead_code(func);
    Ok(())
}

fn branches(cx: &mut Context, func: &mut Function, job: &mut Job<'_>) -> Result<()> {
    flatten_branches(cx, func, job.inexact);
    Ok(())
}
