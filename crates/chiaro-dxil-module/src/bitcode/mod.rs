//! LLVM 3.7 bitcode.

mod bit_reader;
mod bit_writer;
mod codes;
mod numbering;
mod read;
mod read_body;
mod read_constants;
mod write;
mod write_body;

pub use read::read_bitcode;
pub use write::write_bitcode;
pub(crate) use write::{Extent, write_with};
