//! Tokens, and the C-style preprocessor that HLSL and GLSL share.

mod token;

pub use token::{Token, TokenKind};
