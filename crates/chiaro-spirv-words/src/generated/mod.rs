//! What chiaro-spirv-tables makes of Khronos's grammar.

pub mod constants;
pub mod tables;
