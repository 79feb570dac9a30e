//! Makes the system's allocator cheaper for compiles, which take many short-lived blocks and touch each page once.

#![allow(unsafe_code, reason = "this crate is the boundary with the system's allocator")]

mod huge_pages;
mod recycler;

pub use huge_pages::prefer_huge_pages;
pub use recycler::Recycler;
