//! Signatures: what an operation's result and operands must be, as one row of a table.

/// A row: the result, then each word of the operands. Operands past its end are not checked.
macro_rules! row {
    ($($want:expr),* $(,)?) => { const { &[$($want),*] } };
}

mod core;
mod glsl;
mod opencl;
mod rays;
mod scopes;
mod want;

pub use self::core::of_opcode;
pub use glsl::of_glsl;
pub use opencl::of_opencl;
pub use scopes::{check_execution_scope, check_memory_scope, check_scope};
pub use want::*;

use crate::facts::{Site, declares_variable};

/// Whether the operation has this signature.
#[inline]
pub fn check(at: Site, signature: &[Want]) -> bool {
    let Some((result, operands)) = signature.split_first() else { return true };
    let mut fits = verify!(at, result.accepts(at, at.result()), "the result type must be {}", result.describe(at));
    for (index, want) in operands.iter().enumerate().take(at.args.len()) {
        match want.role {
            Role::Ignored => {}
            Role::ExecutionScope => check_execution_scope(at, at.arg(index)),
            Role::MemoryScope => check_memory_scope(at, at.arg(index)),
            Role::Semantics => scopes::check_semantics(at, index, operands[index - 1].role == Role::Semantics),
            Role::Value | Role::Constant | Role::Variable => fits &= verify_id(at, at.arg(index), want),
        }
    }
    fits
}

/// Checks that one operand is what is wanted.
pub fn check_id(at: Site, id: u32, want: &Want) {
    verify_id(at, id, want);
}

/// As [`check_id`], and says whether it is.
#[inline]
pub fn verify_id(at: Site, id: u32, want: &Want) -> bool {
    let made = match want.role {
        Role::Constant => verify!(at, at.is_constant(id), "%{id} must be a constant"),
        Role::Variable => verify!(at, declares_variable(at.def(id).opcode), "%{id} must be a variable"),
        _ => true,
    };
    made && verify!(at, want.accepts(at, at.value(id)), "the type of %{id} must be {}", want.describe(at))
}
