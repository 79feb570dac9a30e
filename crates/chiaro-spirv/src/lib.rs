//! The IR as SPIR-V, with DXC's mapping of HLSL to Vulkan.

mod options;

use chiaro_ir::Module;
use chiaro_source::{Budget, Diagnostic, Diagnostics, Loc, Result};

pub use options::{BufferLayout, Options, RegisterBinding, Shift, Slot, Target, Version};

/// The words of a SPIR-V module for legal IR.
pub fn write(_: Module, _: &Options, _: &Budget, _: &mut Diagnostics) -> Result<Vec<u32>> {
    Err(Diagnostic::error(Loc::default(), "SPIR-V output is not supported"))
}
