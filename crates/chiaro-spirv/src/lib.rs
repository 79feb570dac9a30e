//! The IR as SPIR-V, with DXC's mapping of HLSL to Vulkan.

mod lower;
mod options;
mod write;

pub use options::{BufferLayout, Options, RegisterBinding, Shift, Slot, Target, Version};
pub use write::write;
