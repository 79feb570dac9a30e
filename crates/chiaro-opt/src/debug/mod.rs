//! Keeps debug information true while passes change the code. Nothing here builds an instruction or a constant.

mod inlined;
mod memory;
mod values;

pub(crate) use inlined::Inlined;
pub(crate) use memory::{Watchers, follow_accesses};
pub(crate) use values::{forget_unread_lanes, salvage};
