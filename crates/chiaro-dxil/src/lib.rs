//! Writes legal IR as a DXIL container.

mod options;

use chiaro_ir::Module;
use chiaro_source::{Budget, Diagnostic, Diagnostics, Loc, Result};

pub use options::Options;

/// The signed container of a module that is legal IR.
pub fn write(_module: Module, _options: &Options, _budget: &Budget, _diagnostics: &mut Diagnostics) -> Result<Vec<u8>> {
    Err(Diagnostic::error(Loc::default(), "writing DXIL is not supported"))
}
