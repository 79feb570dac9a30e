//! What every stage of a compile shares: source positions, names, diagnostics and the budget.

mod budget;
mod diagnostic;
mod file;
mod map;
mod render;
pub mod scan;
mod span;
mod symbol;

pub use budget::{Budget, Limit};
pub use diagnostic::{Diagnostic, Diagnostics, Note, Result, Severity};
pub use file::{Files, SourceFile};
pub use map::{Inclusion, Position, SourceMap};
pub use span::{Loc, Span};
pub use symbol::{Interner, Symbol};
