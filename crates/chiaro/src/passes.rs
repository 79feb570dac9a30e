//! Which of the optimiser's passes run, and how IR text records those that are still to run.

use std::hash::{DefaultHasher, Hash, Hasher};

use chiaro_ir::Module;
use chiaro_opt::{PASSES, Pass};

use crate::{Options, Target};

/// Control over the optimiser's pipeline, for looking into it.
#[derive(Clone, Debug, Default)]
pub struct Passes {
    /// Passes to run in place of the pipeline. IR text shows their result; a binary also gets those that it needs.
    pub list: Option<Vec<String>>,
    /// The pass after which IR text is written.
    pub stop_after: Option<String>,
    /// Passes after which the IR is added to [`crate::Compilation::snapshots`].
    pub print_after: Vec<String>,
}

impl Passes {
    /// The name and the purpose of each pass, in the pipeline's order.
    pub fn all() -> impl Iterator<Item = (&'static str, &'static str)> {
        PASSES.iter().map(|pass| (pass.name, pass.about))
    }
}

pub(crate) struct Schedule {
    pub options: chiaro_opt::Options,
    pub passes: Vec<&'static Pass>,
    /// How many of them come before IR text is written.
    pub pause: usize,
}

impl Schedule {
    /// `ir` is the input, if that is IR text.
    pub fn new(options: &Options, target: Target, ir: Option<&str>) -> Result<Schedule, String> {
        let Passes { list, stop_after, print_after } = &options.passes;
        let mut options = options.for_optimiser(target);
        // A pass that is asked for by name does its work, even if the target would.
        options.scalar_target &= list.is_none();
        let mut passes = match list {
            Some(list) => list.iter().map(|name| named(name)).collect::<Result<_, _>>()?,
            None => ir.and_then(|text| remaining(text, target)).unwrap_or_else(|| chiaro_opt::pipeline(&options)),
        };
        let mut pause = passes.len();
        if list.is_some() && !leaves_legal_ir(&passes) {
            passes.extend(PASSES.iter().filter(|pass| pass.is_required));
        }
        let position = |name: &str| {
            named(name)?;
            passes
                .iter()
                .position(|pass| pass.name == name)
                .ok_or_else(|| format!("the pass '{name}' does not run in this compile"))
        };
        print_after.iter().try_for_each(|name| position(name).map(drop))?;
        if let Some(name) = stop_after {
            pause = position(name)? + 1;
        }
        Ok(Schedule { options, passes, pause })
    }

    /// A module as text, which ends in a comment that lists the passes after the pause.
    pub fn paused_text(&self, module: &Module, target: Target) -> String {
        let names: Vec<_> = self.passes[self.pause..].iter().map(|pass| pass.name).collect();
        let text = format!("{}\n{PASSES_LEFT}{}\n", chiaro_ir::text::print(module), names.join(","));
        format!("{text}{}\n", seal(&text, target))
    }
}

const PASSES_LEFT: &str = "; passes: ";

/// Whether a list is the pipeline, in its order, without some optional passes.
fn leaves_legal_ir(passes: &[&Pass]) -> bool {
    let mut rest = passes.iter().peekable();
    PASSES.iter().all(|pass| rest.next_if(|next| next.name == pass.name).is_some() || !pass.is_required)
        && rest.peek().is_none()
}

fn named(name: &str) -> Result<&'static Pass, String> {
    let known = || Passes::all().map(|pass| pass.0).collect::<Vec<_>>().join(", ");
    Pass::named(name).ok_or_else(|| format!("unknown pass '{name}': expected one of {}", known()))
}

/// Edited text, or text for another target, may need the earlier passes again. This comment tells.
fn seal(text: &str, target: Target) -> String {
    let mut hasher = DefaultHasher::new();
    text.lines().for_each(|line| line.hash(&mut hasher));
    format!("; for {target:?}, unless edited: {:016x}", hasher.finish())
}

fn remaining(text: &str, target: Target) -> Option<Vec<&'static Pass>> {
    let start = text.rfind(PASSES_LEFT)?;
    let mut lines = text[start..].lines();
    let (list, sealed) = (lines.next()?, lines.next()?);
    let names = list[PASSES_LEFT.len()..].split(',').filter(|name| !name.is_empty());
    let only_comments_follow = lines.all(|line| line.is_empty() || line.starts_with(';'));
    (only_comments_follow && sealed == seal(&text[..start + list.len()], target))
        .then(|| names.map(Pass::named).collect())?
}
