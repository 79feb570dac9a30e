//! The word layer, through its public interface.

mod edits;
mod numbers;
mod text;

use chiaro_spirv_words::{AssembleOptions, DisassembleOptions, assemble, disassemble};

#[track_caller]
fn words(text: &str) -> Vec<u32> {
    assemble(text.as_bytes(), &AssembleOptions::default()).unwrap()
}

/// The instructions alone, with friendly names.
#[track_caller]
fn listing(words: &[u32]) -> String {
    let options = DisassembleOptions { no_header: true, no_indent: true, ..Default::default() };
    String::from_utf8(disassemble(words, &options).unwrap()).unwrap()
}
