//! Reads `ARB_vertex_program` and `ARB_fragment_program` assembly. docs/arb.md says what its modules expect of a host.

mod bindings;
mod interface;
mod lex;
mod lower;
mod opcodes;
mod parse;
mod program;

use chiaro_ir::Module;
use chiaro_source::{Budget, Loc, Result};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// Whether the module follows Direct3D's conventions for signatures and the fragment's position, not Vulkan's.
    pub direct3d: bool,
    /// Computes no integers, and no booleans but the test that `KIL` hands to `discard`.
    pub floats_only: bool,
}

/// Whether a text claims to be an ARB program.
pub fn is_program(text: &str) -> bool {
    text.starts_with("!!")
}

/// `start` is the position of the text's first byte. The entry point is called `main`.
pub fn compile(text: &str, start: Loc, options: &Options, budget: &Budget) -> Result<Module> {
    lower::lower(&parse::parse(text, start, budget)?, options, budget)
}
