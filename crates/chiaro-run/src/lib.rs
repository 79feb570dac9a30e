//! Runs a shader's IR on the CPU: one vertex, one fragment, or a compute dispatch. docs/run.md gives the JSON.
//!
//! The threads of a group run in step, so barriers always hold and the results never depend on timing.

mod execute;
mod foreign;
mod inputs;
mod machine;
mod memory;
mod prepare;
mod resources;
mod sampling;
mod stage;
mod texture;
mod waves;

use chiaro_ir::Module;
use chiaro_source::{Budget, Diagnostic, Loc, Result};
pub use serde_json::Value as Json;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Settings {
    /// Which entry to run, if the module has several.
    pub entry: Option<String>,
    pub groups: [u32; 3],
    /// The lanes in a wave, unless the entry demands another number: a power of two from 4 to 128.
    pub wave_size: u32,
    /// How many loop turns and calls one group may make.
    pub max_turns: u64,
    /// Whether inputs and outputs go by their semantics, not by the names of their globals.
    pub semantic_names: bool,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings { entry: None, groups: [1; 3], wave_size: 32, max_turns: 1 << 20, semantic_names: true }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Outcome {
    /// An object with the stage's outputs and the resources that it can write.
    pub results: Json,
    /// The keys of the inputs that nothing asked for.
    pub unused_inputs: Vec<String>,
}

/// An access out of bounds, or a loop that runs away, is an error at its instruction.
pub fn run(mut module: Module, inputs: &Json, settings: &Settings, budget: &Budget) -> Result<Outcome> {
    let refuse = |message: &str| Diagnostic::error(Loc::default(), message);
    if !(4..=128).contains(&settings.wave_size) || !settings.wave_size.is_power_of_two() {
        return Err(refuse("the wave size must be a power of two from 4 to 128"));
    }
    let inputs = inputs::Inputs::new(inputs.as_object().ok_or_else(|| refuse("the inputs must be a JSON object"))?);
    let is_wanted = |name: &String| module.entries.len() == 1 || settings.entry.as_ref() == Some(name);
    let entry = module.entries.iter().find(|entry| is_wanted(&entry.name)).cloned();
    let entry = entry.ok_or_else(|| refuse("name the entry point to run"))?;
    let prepared = prepare::prepare(&mut module, &inputs, budget)?;
    let results = machine::Machine::new(&module, &entry, prepared, &inputs, settings, budget)?.dispatch()?;
    Ok(Outcome { results, unused_inputs: inputs.unused() })
}

/// Why an instruction or a binding fails. Its caller knows the position.
type Step<T = ()> = std::result::Result<T, String>;

fn at<T>(loc: Loc, step: Step<T>) -> Result<T> {
    step.map_err(|fault| Diagnostic::error(loc, fault))
}
