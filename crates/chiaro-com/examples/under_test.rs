//! The library that the tests load. It is `libdxcompiler` by another name.

pub use chiaro_com::{DxcCreateInstance, DxcCreateInstance2};
