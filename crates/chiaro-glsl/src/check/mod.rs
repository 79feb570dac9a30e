//! GLSL's rules of meaning. Each function here checks its operands and builds the instructions for the whole.

mod call;
mod carried;
mod constant;
mod construct;
mod conversion;
mod cooperative;
mod counted;
mod operator;
mod select;
mod small_float;
mod value;

pub use call::Prototype;
pub use carried::{Extent, Parts};
pub use small_float::{SMALL_FLOATS, SmallFloat};
pub use value::{Expr, Form};
