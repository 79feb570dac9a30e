//! The interactive optimiser: a page that shows a shader's source, its IR after each pass, and its output.
//!
//! The page holds all the state. Each of its requests says what to compile and which step to show.

mod listing;
mod server;
mod view;

pub use server::Studio;
