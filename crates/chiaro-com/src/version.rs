//! `IDxcVersionInfo`, 2 and 3, for any class.

use std::ffi::{c_char, c_void};

use crate::abi::{E_OUTOFMEMORY, HResult, Out, Status, guid};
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

extern "system" fn commit<T>(this: This<T>, count: Out<u32>, hash: Out<*mut c_char>) -> HResult {
    this.call(|| count.set(0).and_then(|()| give(chiaro::COMMIT, &hash)))
}

extern "system" fn version_string<T>(this: This<T>, out: Out<*mut c_char>) -> HResult {
    this.call(|| give(&format!("chiaro {}", chiaro::LONG_VERSION), &out))
}

#[cfg_attr(windows, link(name = "ole32"))]
unsafe extern "system" {
    /// What the caller frees with `CoTaskMemFree`, which is `free` outside Windows.
    #[cfg_attr(windows, link_name = "CoTaskMemAlloc")]
    #[cfg_attr(not(windows), link_name = "malloc")]
    safe fn task_memory(size: usize) -> *mut c_void;
}

fn give(text: &str, out: &Out<*mut c_char>) -> Status {
    out.set(std::ptr::null_mut())?;
    let copy = std::ptr::NonNull::new(task_memory(text.len() + 1).cast::<u8>()).ok_or(E_OUTOFMEMORY)?.as_ptr();
    // SAFETY: the block has room for the text and a NUL.
    unsafe {
        copy.copy_from_nonoverlapping(text.as_ptr(), text.len());
        copy.add(text.len()).write(0);
    }
    out.set(copy.cast())
}
