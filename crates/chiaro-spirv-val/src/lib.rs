//! Checks a SPIR-V module against the specification and the rules of a client API, and reports every error.
//!
//! [`facts`] gathers what rules ask about: capabilities, types, decorations, functions and the stages that reach
//! them. One walk then visits each instruction. Most have a row in a [`signature`] table; the rest have a rule in
//! the module for their subject. Rules about the module as a whole come last.
//!
//! Looking up an id that is undefined, or is the wrong sort of thing, gives an empty answer that fails every rule,
//! so rules need no guards and the walk goes on after an error.

// Constants keep Khronos's spelling, also where they are patterns.
#![allow(non_upper_case_globals)]

#[macro_use]
mod report;

mod declarations;
mod extended;
mod facts;
mod flow;
mod image;
mod interface;
mod memory;
mod operations;
mod options;
mod requirements;
mod signature;
mod uses;
mod walk;

pub use options::{DescriptorLayout, Limits, Options};
pub use report::Error;

use chiaro_spirv_words::Module;

/// The module's errors, in the order of its instructions. A valid module has none.
pub fn validate(words: &[u32], options: &Options) -> Vec<Error> {
    match Module::parse(words) {
        Ok(module) => validate_module(&module, options),
        Err(error) => vec![Error { word: error.word, vuid: None, message: error.message, instruction: None }],
    }
}

/// As [`validate`], for a module that is already parsed.
pub fn validate_module(module: &Module, options: &Options) -> Vec<Error> {
    let mut facts = facts::Facts::new(module, options);
    if facts.gather() {
        walk::check(&facts);
    }
    facts.faults.finish(module)
}
