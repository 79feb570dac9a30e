//! DXIL as a format: modules, their metadata, bitcode, containers and text. It knows nothing of chiaro's IR.
//!
//! A producer builds a [`Module`] with a [`Builder`], and describes it in a [`Shader`].

#[macro_use]
mod macros;

mod dxop;
mod llvm;
mod shader;

pub use dxop::{Class, DxOp, Effect, OpInfo, Slot, Stages, Traits};
pub use llvm::*;
pub use shader::*;
