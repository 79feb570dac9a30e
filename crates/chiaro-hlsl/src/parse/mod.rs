//! HLSL's grammar, by recursive descent.

mod annotation;
mod declaration;
mod default;
mod directive;
mod effect;
mod expression;
mod function;
mod inner_label;
mod literal;
mod name;
mod record;
mod statement;
mod switch;
mod types;

pub use declaration::Declarator;
pub use directive::{Packing, take_directives};
pub use function::FunctionSource;
pub use inner_label::InnerLabel;
pub use name::Name;
pub use statement::Jumps;
