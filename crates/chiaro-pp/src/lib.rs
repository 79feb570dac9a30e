//! Tokens, and the C-style preprocessor that HLSL and GLSL share.
//!
//! It behaves as the clang inside DXC does. It does no I/O: included files come through [`chiaro_source::Files`].

mod condition;
mod directive;
mod expand;
mod glsl;
mod include;
mod lexer;
mod macros;
mod pragma;
mod preprocessor;
mod print;
mod replay;
mod scan;
mod simple;
mod token;
mod warnings;

pub use preprocessor::{Context, Define, Dialect, Options, Preprocessed, preprocess};
pub use print::print;
pub use token::{Token, TokenKind};
pub use warnings::{WarningLevel, WarningPragmas};
