//! The whole compiler, on input that no one would write by hand.

mod absurd;
mod findings;
mod frames;
mod modules;
mod random;
mod saved;
mod shaders;

fn no_files(_: &str) -> Option<Vec<u8>> {
    None
}
