//! Reads valid SPIR-V into the IR, in one of two ways.
//!
//! To optimise, only what the optimiser can improve gets a meaning: control flow, arithmetic and memory. The rest is
//! [`Carried`]. To translate, everything gets its [`native`] meaning, or is an error.
//!
//! The IR that comes out is like a front end's. Phis, values that outlive their region, arrays and structs are all in
//! variables, which the optimiser then removes.

mod arithmetic;
mod carried;
mod control;
mod declarations;
mod function;
mod memory;
mod native;
mod notes;

use chiaro_ir::Module;
use chiaro_source::{Budget, Diagnostic, Loc, Result};
use chiaro_spirv_words::{Module as Words, read_string};

pub(crate) use carried::{Carried, Word, read_carried};
pub use native::{PUSH_CONSTANT_SPACE, read};

use declarations::Declarations;

type Id = u32;

pub(crate) fn parse(words: &[u32]) -> Result<Words<'_>> {
    Words::parse(words).map_err(|error| Diagnostic::error(Loc::default(), error.to_string()))
}

/// A literal string.
pub(crate) fn text(words: &[u32]) -> String {
    String::from_utf8_lossy(&read_string(words)).into_owned()
}

#[cold]
fn unsupported<T>(what: impl std::fmt::Display) -> Result<T> {
    Err(Diagnostic::error(Loc::default(), format!("{what} is not supported")))
}

/// Gives each function its body.
fn read_functions(
    module: &mut Module,
    declarations: &Declarations,
    shapes: &mut carried::Shapes,
    budget: &Budget,
) -> Result<()> {
    let mut slots = declarations.words.id_map();
    for (func, &code) in module.functions.iter_mut().zip(&declarations.bodies) {
        *func = function::lift(&mut module.cx, std::mem::take(func), code, declarations, &mut slots, shapes, budget)?;
    }
    Ok(())
}
