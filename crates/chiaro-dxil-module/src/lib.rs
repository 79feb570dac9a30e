//! DXIL as a format: modules, their metadata, bitcode, containers and text. It knows nothing of chiaro's IR.
//!
//! A producer builds a [`Module`] with a [`Builder`], describes it in a [`Shader`], and calls [`finish`] and then
//! [`write_container`].

#[macro_use]
mod macros;

mod bitcode;
mod container;
mod derive;
mod dxop;
mod link;
mod llvm;
mod metadata;
mod program;
mod root_signature;
mod shader;
mod text;

use chiaro_source::{Diagnostic, Span};

pub use bitcode::{read_bitcode, write_bitcode};
pub use container::*;
pub use derive::*;
pub use dxop::{Class, DxOp, Effect, OpInfo, Slot, Stages, Traits};
pub use link::{LinkTarget, link};
pub use llvm::*;
pub use metadata::{METADATA_NAMES, Unknown};
pub use program::Program;
pub use root_signature::{RootSignature, RootSignatureUse, RootSignatureVersion};
pub use shader::*;
pub use text::{assemble, assemble_bitcode, disassemble, parse_module, print_module};

/// The name that a module records as its compiler's.
const PRODUCER: &str = concat!("chiaro ", env!("CARGO_PKG_VERSION"));

/// An error in binary input, which has no lines to point at.
#[cold]
fn error(message: String) -> Box<Diagnostic> {
    Diagnostic::error(Span::default(), message)
}
