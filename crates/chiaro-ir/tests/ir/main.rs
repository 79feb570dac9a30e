//! The tests of the IR, as one binary.

mod text;

use chiaro_ir::Module;
use chiaro_source::{Budget, Loc, Result};

/// Parses a module that lacks the header.
fn parse(text: &str) -> Result<Module> {
    chiaro_ir::text::parse(&format!("chiaro-ir 1\n{text}"), Loc(1), &Budget::default())
}
