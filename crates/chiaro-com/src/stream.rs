//! A read-only `IStream` over a blob.

use std::cell::Cell;
use std::ffi::c_ulong;

use crate::abi::{Com, E_FAIL, E_INVALIDARG, E_NOTIMPL, HResult, In, Out, S_OK, guid};
use crate::blob;
use crate::object::{self, Class, Interface, This};

const S_FALSE: HResult = 1;

/// As with DXC's, one thread uses it at a time.
#[derive(Clone)]
pub struct Stream {
    blob: Com,
    position: Cell<usize>,
}

impl Stream {
    pub fn of(blob: &Com) -> Com {
        object::new(Stream { blob: blob.clone(), position: Cell::new(0) })
    }
}

impl Class for Stream {
    const INTERFACES: &[Interface] = &[interface!(
        [guid("0c733a30-2a1c-11ce-ade5-00aa0044773d"), guid("0000000c-0000-0000-c000-000000000046")],
        read,
        write,
        seek,
        set_size,
        copy_to,
        commit,
        revert,
        lock,
        lock,
        statistics,
        duplicate,
    )];
}

/// `STATSTG`
#[repr(C)]
#[derive(Default)]
struct Statistics {
    name: usize,
    kind: u32,
    size: u64,
    /// Times, modes, a class and state.
    rest: [u32; 14],
}

extern "system" fn read(this: This<Stream>, place: Out<u8>, wanted: c_ulong, given: Out<c_ulong>) -> HResult {
    let rest = blob::contents(&this.blob).get(this.position.get()..).unwrap_or_default();
    let bytes = &rest[..rest.len().min(wanted as usize)];
    if let Err(fault) = place.set_bytes(bytes) {
        return fault;
    }
    this.position.update(|position| position + bytes.len());
    given.offer(bytes.len() as c_ulong);
    if bytes.len() < wanted as usize { S_FALSE } else { S_OK }
}

extern "system" fn seek(this: This<Stream>, distance: i64, origin: u32, reached: Out<u64>) -> HResult {
    this.call(|| {
        let size = blob::contents(&this.blob).len();
        let from = *[0, this.position.get(), size].get(origin as usize).ok_or(E_INVALIDARG)?;
        let position = (from as u64).checked_add_signed(distance).filter(|&it| it <= size as u64).ok_or(E_FAIL)?;
        this.position.set(position as usize);
        reached.offer(position);
        Ok(())
    })
}

extern "system" fn statistics(this: This<Stream>, out: Out<Statistics>, _flags: u32) -> HResult {
    const STREAM: u32 = 2;
    this.call(|| {
        out.set(Statistics { kind: STREAM, size: blob::contents(&this.blob).len() as u64, ..Statistics::default() })
    })
}

extern "system" fn duplicate(this: This<Stream>, out: Out<Option<Com>>) -> HResult {
    this.call(|| out.fill(|| Ok(object::new(Stream::clone(&this)))))
}

// DXC's stream has none of these either.

extern "system" fn write(_: This<Stream>, _data: *const u8, _size: c_ulong, _written: Out<c_ulong>) -> HResult {
    E_NOTIMPL
}

extern "system" fn set_size(_: This<Stream>, _size: u64) -> HResult {
    E_NOTIMPL
}

extern "system" fn copy_to(_: This<Stream>, _to: In, _size: u64, _read: Out<u64>, _written: Out<u64>) -> HResult {
    E_NOTIMPL
}

extern "system" fn commit(_: This<Stream>, _flags: u32) -> HResult {
    E_NOTIMPL
}

extern "system" fn revert(_: This<Stream>) -> HResult {
    E_NOTIMPL
}

extern "system" fn lock(_: This<Stream>, _offset: u64, _size: u64, _kind: u32) -> HResult {
    E_NOTIMPL
}
