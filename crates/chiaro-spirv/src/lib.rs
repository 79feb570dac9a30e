//! The IR to and from SPIR-V.
//!
//! [`write`] gives SPIR-V for legal IR, with DXC's mapping of HLSL to Vulkan. [`read`] gives IR for a Vulkan shader,
//! with Direct3D's resources and signatures. [`optimise`] takes a module's functions through the IR and back, and
//! leaves its declarations as they are.

// Khronos's names are patterns here.
#![allow(non_upper_case_globals)]

mod instructions;
mod lower;
mod optimise;
mod options;
mod read;
mod sweep;
mod write;

pub use optimise::optimise;
pub use options::{BufferLayout, Options, RegisterBinding, Shift, Slot, Target, Version};
pub use read::{PUSH_CONSTANT_SPACE, read};
pub use write::{DebugInput, write, write_with_sources};
