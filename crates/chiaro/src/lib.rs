//! Compiles HLSL to signed DXIL and to SPIR-V.
//!
//! A compile is a function of its arguments. It keeps no state, so any number can run at once, and it reads files only
//! through [`Files`], which a closure implements.

mod binary;
mod compile;
pub mod disk;
pub mod dxc;
mod options;
mod passes;
mod predefined;
mod report;
mod source;
mod stack;
mod steps;
mod unit;

pub use binary::disassemble;
pub use chiaro_hlsl_decl::Target;
pub use chiaro_ir::Stage;
pub use chiaro_pp::{Define, WarningLevel};
pub use chiaro_source::{Diagnostic, Files, Limit, Position, Severity, SourceFile, SourceMap};
pub use compile::{Compilation, Form, Request, compile, lower};
pub use options::{Options, Warnings, dxil, hlsl, spirv};
pub use passes::Passes;
pub use source::{Language, Source};
pub use unit::Unit;

/// The version of this library.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The commit that this library was built from.
pub const COMMIT: &str = env!("CHIARO_COMMIT");

/// The version, with the commit that it was built from.
pub const LONG_VERSION: &str = concat!(env!("CARGO_PKG_VERSION"), " (", env!("CHIARO_COMMIT"), ")");
