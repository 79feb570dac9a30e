//! DXIL as text: LLVM 3.7's assembly language, under the comments that DXC puts before it.

/// Appends to a string, which cannot fail.
macro_rules! put {
    ($out:expr, $($format:tt)*) => {{
        use std::fmt::Write;
        let _ = write!($out, $($format)*);
    }};
}

mod buffers;
mod listing;
mod print;
mod print_body;
mod spell;

pub use listing::disassemble;
pub use print::print_module;
