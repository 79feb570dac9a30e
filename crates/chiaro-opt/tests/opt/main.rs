//! The optimiser's tests.

mod files;
mod programs;
mod random;
