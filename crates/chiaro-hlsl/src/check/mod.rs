//! HLSL's rules of meaning: each function here takes checked parts and gives a checked whole, or an error.

mod call;
mod constant;
mod conversion;
mod member;
mod modifier;
mod operator;
mod overload;
mod value;
mod variable;

pub use conversion::Initialiser;
