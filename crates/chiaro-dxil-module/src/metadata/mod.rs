//! Between a [`crate::Shader`] and the named metadata that holds it.

mod read;
mod read_entry;
mod tags;
mod write;

pub use read::Unknown;
pub use tags::NAMES as METADATA_NAMES;
pub(crate) use write::{Audience, write_metadata};
