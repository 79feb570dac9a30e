//! SPIR-V as words, with nothing lost: Khronos's grammar, and the tools that need no more than it.
//!
//! Every opcode, enumerant and extended instruction is a `u32` constant with Khronos's spelling, in a module named
//! after its kind: `op::Load`, `storage_class::Function`, `built_in::Position`, `dim::Dim2D`, `glsl::FMix`.
//! [`grammar`] says what operands, capabilities, extensions and version each one needs.

mod generated;
pub mod grammar;

pub use generated::constants::*;
pub use grammar::{Kind, Set, Version};

/// The first word of every module.
pub const MAGIC: u32 = 0x0723_0203;

/// Appends a literal string: its bytes, then zeros up to the end of a word.
pub fn push_string(words: &mut Vec<u32>, text: &[u8]) {
    let (whole, rest) = text.as_chunks();
    words.extend(whole.iter().copied().map(u32::from_le_bytes));
    let mut last = [0; 4];
    last[..rest.len()].copy_from_slice(rest);
    words.push(u32::from_le_bytes(last));
}
