//! The stack that compiles run on. A caller's may be far too small for the nesting that the budget allows.

use std::cell::Cell;

use corosensei::stack::DefaultStack;

/// Address space only: a page is committed when it is first used.
const BYTES: usize = 256 << 20;

thread_local! {
    static SPARE: Cell<Option<DefaultStack>> = const { Cell::new(None) };
}

/// Runs `work` on this thread, on a large stack. That costs far less than starting a thread.
pub fn with_large_stack<T>(work: impl FnOnce() -> T) -> std::io::Result<T> {
    let mut stack = SPARE.take().map_or_else(|| DefaultStack::new(BYTES), Ok)?;
    let result = corosensei::on_stack(&mut stack, work);
    SPARE.set(Some(stack));
    Ok(result)
}
