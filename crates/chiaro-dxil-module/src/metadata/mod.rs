//! Between a [`crate::Shader`] and the named metadata that holds it.

mod tags;
mod write;

pub(crate) use write::{Audience, write_metadata};
