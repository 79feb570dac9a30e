//! The stack that compiles run on. A caller's may be far too small for the nesting that the budget allows.

use std::cell::Cell;

use chiaro_source::{Budget, Diagnostic, Diagnostics, Loc};
use corosensei::stack::DefaultStack;

/// Address space only: a page is committed when it is first used.
const BYTES: usize = 256 << 20;

thread_local! {
    static SPARE: Cell<Option<DefaultStack>> = const { Cell::new(None) };
}

/// Runs a step on this thread, on a large stack, and returns what it reports. That costs far less than a new thread.
pub fn with_large_stack(step: impl FnOnce(&mut Diagnostics)) -> Diagnostics {
    let mut diagnostics = Diagnostics::default();
    match SPARE.take().map_or_else(|| DefaultStack::new(BYTES), Ok) {
        Ok(mut stack) => {
            corosensei::on_stack(&mut stack, || step(&mut diagnostics));
            SPARE.set(Some(stack));
        }
        Err(error) => {
            diagnostics.push(Diagnostic::error(Loc::default(), format!("{}: no stack: {error}", Budget::OUT_OF_MEMORY)))
        }
    }
    diagnostics
}
