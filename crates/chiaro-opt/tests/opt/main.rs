//! The optimiser's tests.

mod files;
