//! LLVM 3.7 bitcode.

mod bit_writer;
mod codes;
mod numbering;
mod write;
mod write_body;

pub use write::write_bitcode;
pub(crate) use write::{Extent, write_with};
