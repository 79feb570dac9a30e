//! GLSL's grammar, by recursive descent.

mod declaration;
mod expression;
mod function;
mod inline_spirv;
mod precision;
mod qualifier;
mod statement;
mod types;

pub use qualifier::{Layout, Qualifiers};
pub use types::Declared;
