//! DXIL as text: LLVM 3.7's assembly language, under the comments that DXC puts before it.

/// Appends to a string, which cannot fail.
macro_rules! put {
    ($out:expr, $($format:tt)*) => {{
        use std::fmt::Write;
        let _ = write!($out, $($format)*);
    }};
}

mod buffers;
mod lex;
mod listing;
mod parse;
mod parse_body;
mod parse_value;
mod print;
mod print_body;
mod spell;

use chiaro_source::Result;

pub use listing::disassemble;
pub use parse::parse_module;
pub use print::print_module;

use crate::{ContainerOptions, Program, Unknown, Version, module_flags, requirements, write_bitcode, write_container};

/// The unsigned container of a listing, and the version of the validator that it is for.
/// The shader flags come from the code. Comments are not read, so it has no root signature and no subobjects.
pub fn assemble(listing: &str) -> Result<(Vec<u8>, Version)> {
    // Reading the bitcode applies the limits that all input has.
    assemble_bitcode(&write_bitcode(&parse_module(listing)?))
}

/// As [`assemble`], from bitcode.
pub fn assemble_bitcode(bitcode: &[u8]) -> Result<(Vec<u8>, Version)> {
    let Program { mut module, mut shader } = Program::read_code(bitcode, Unknown::Refuse)?;
    shader.flags = module_flags(&shader, &requirements(&module, &shader));
    let unsigned = ContainerOptions { sign: false, ..ContainerOptions::default() };
    Ok((write_container(&mut module, &shader, &unsigned), shader.validator))
}
