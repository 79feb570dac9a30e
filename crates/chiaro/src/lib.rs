//! Compiles HLSL and GLSL to signed DXIL and to SPIR-V.
//!
//! A compile is a function of its arguments. It keeps no state, so any number can run at once, and it reads files only
//! through [`Files`], which a closure implements.
//!
//! ```
//! use chiaro::{Options, Request, Source};
//!
//! let source = Source::new("tint.hlsl", "#include \"colour.h\"\nfloat4 main() : SV_Target { return COLOUR; }");
//! let headers = |path: &str| (path == "colour.h").then(|| b"#define COLOUR 0.5".to_vec());
//! let options = Options::for_profile("ps_6_0")?;
//!
//! let compiled = chiaro::compile(&source, &[Request::DXIL, Request::SPIRV], &options, &headers);
//! assert!(compiled.succeeded(), "{}", compiled.messages());
//! for binary in &compiled.outputs {
//!     assert_eq!(chiaro::reflect(binary)?.entries[0].stage, "pixel");
//! }
//! # Ok::<(), String>(())
//! ```

mod binary;
pub mod command;
mod compile;
mod debug;
pub mod disk;
mod link;
mod options;
mod passes;
mod predefined;
mod report;
mod source;
mod spirv_optimiser;
mod stack;
mod steps;
mod unit;

pub use binary::{assemble_dxil, disassemble, validate, validate_and_sign};
pub use chiaro_hlsl_decl::Target;
pub use chiaro_ir::Stage;
pub use chiaro_pp::{Define, WarningLevel};
pub use chiaro_reflect::{self as reflection, Reflection, reflect};
pub use chiaro_source::{Diagnostic, Files, Limit, Position, Severity, SourceFile, SourceMap};
pub use compile::{Compilation, Form, Request, Step, compile, lower, observe};
pub use debug::{DebugLevel, DebugOptions, Pdb, split_debug};
pub use link::link;
pub use options::{Options, Warnings, dxil, glsl, hlsl, spirv};
pub use passes::Passes;
pub use source::{Language, Source};
pub use spirv_optimiser::optimise_spirv;
pub use unit::Unit;

/// The version of this library.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The commit that this library was built from.
pub const COMMIT: &str = env!("CHIARO_COMMIT");

/// The version, with the commit that it was built from.
pub const LONG_VERSION: &str = concat!(env!("CARGO_PKG_VERSION"), " (", env!("CHIARO_COMMIT"), ")");
