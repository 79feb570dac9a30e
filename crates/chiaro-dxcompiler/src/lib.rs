//! `libdxcompiler`. It is a crate apart from `chiaro-com` because Cargo gives tests no library that is only dynamic, and
//! optimises no library across crates unless it is.

pub use chiaro_com::{DxcCreateInstance, DxcCreateInstance2};
