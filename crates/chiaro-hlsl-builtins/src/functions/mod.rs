//! The intrinsic functions, one file a family.

mod algebra;
mod bits;
mod maths;
pub mod memory;
pub mod rays;
mod stages;
mod tessellation;
mod vulkan;
mod waves;

use crate::Intrinsic;

pub use vulkan::find as vulkan;

pub fn global(name: &str) -> Option<Intrinsic> {
    [maths::find, algebra::find, bits::find, stages::find, memory::find, waves::find, rays::find, tessellation::find]
        .into_iter()
        .find_map(|find| find(name))
}
