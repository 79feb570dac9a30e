//! `IDxcVersionInfo`, 2 and 3, for any class.

use crate::abi::{HResult, Out, guid};
use crate::object::{Class, Interface, This};

/// The release of DXC that we stand in for. Callers choose their shader model by it.
const DXC: (u32, u32) = (1, 8);

pub trait Versioned: Class {
    const VERSION_INFO: Interface = interface!(
        [guid("b04f5b50-2059-4f12-a8ff-a1e0cde1cc7e"), guid("fb6904c4-42f0-4b62-9c46-983af7da7c83")],
        version::<Self>,
        flags::<Self>,
        commit::<Self>,
    );
    const VERSION_STRING: Interface =
        interface!([guid("5e13e843-9d25-473c-9ad2-03b2d0b44b1e")], version_string::<Self>);
}

impl<T: Class> Versioned for T {}

extern "system" fn version<T>(this: This<T>, major: Out<u32>, minor: Out<u32>) -> HResult {
    this.call(|| major.set(DXC.0).and(minor.set(DXC.1)))
}

extern "system" fn flags<T>(this: This<T>, out: Out<u32>) -> HResult {
    this.call(|| out.set(0))
}

extern "system" fn commit<T>(this: This<T>, count: Out<u32>, hash: Out<*mut u8>) -> HResult {
    this.call(|| count.set(0).and_then(|()| hash.give(&[chiaro::COMMIT.as_bytes(), &[0]].concat())))
}

extern "system" fn version_string<T>(this: This<T>, out: Out<*mut u8>) -> HResult {
    this.call(|| out.give(format!("chiaro {}\0", chiaro::LONG_VERSION).as_bytes()))
}
