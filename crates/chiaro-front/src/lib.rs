//! What the front ends of C-like shading languages share: reading tokens, block scopes, literals, and lowering
//! operators, swizzles and `switch`.

mod bindings;
pub mod cases;
pub mod lanes;
pub mod literal;
mod operator;
mod recursion;
mod tokens;

pub use bindings::Bindings;
pub use operator::BinaryOp;
pub use recursion::refuse_recursion;
pub use tokens::{Cursor, Tokens, already_reported};

/// Returns an error at a span.
#[macro_export]
macro_rules! bail {
    ($at:expr, $($message:tt)*) => {
        return Err(chiaro_source::Diagnostic::error($at, format!($($message)*)))
    };
}
