//! GLSL's rules of meaning. Each function here checks its operands and builds the instructions for the whole.

mod call;
mod constant;
mod construct;
mod conversion;
mod cooperative;
mod operator;
mod select;
mod value;

pub use call::Prototype;
pub use value::{Expr, Form};
