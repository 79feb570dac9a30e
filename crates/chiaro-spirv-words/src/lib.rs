//! SPIR-V as words, with nothing lost: Khronos's grammar, and the tools that need no more than it.
//!
//! Every opcode, enumerant and extended instruction is a `u32` constant with Khronos's spelling, in a module named
//! after its kind: `op::Load`, `storage_class::Function`, `built_in::Position`, `dim::Dim2D`, `glsl::FMix`.
//! [`grammar`] says what operands, capabilities, extensions and version each one needs, and [`Module`] cuts a binary
//! into instructions and operands by it.

// Constants keep Khronos's spelling, also where they are patterns.
#![allow(non_upper_case_globals)]

mod assemble;
mod binary;
mod disassemble;
mod edit;
mod env;
mod generated;
pub mod grammar;
mod id_map;
mod module;
mod number;
mod parse;
mod pattern;

pub use assemble::{AssembleError, AssembleOptions, assemble};
pub use binary::{BinaryError, HEADER_WORDS, MAGIC, push_string, read_string, to_bytes, to_words};
pub use disassemble::{DisassembleOptions, Disassembler, disassemble};
pub use edit::Edit;
pub use env::{Api, TargetEnv};
pub use generated::constants::*;
pub use grammar::{Import, Kind, Set, Version};
pub use id_map::IdMap;
pub use module::{Instruction, Module, Operand};
pub use number::NumberType;
