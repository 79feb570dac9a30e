//! The types that cross the boundary.

use std::ffi::{c_char, c_void};
use std::ptr::NonNull;

use crate::heap;

pub type HResult = i32;
pub type Status<T = ()> = Result<T, HResult>;

pub const S_OK: HResult = 0;
pub const E_NOTIMPL: HResult = 0x8000_4001_u32 as i32;
pub const E_NOINTERFACE: HResult = 0x8000_4002_u32 as i32;
pub const E_POINTER: HResult = 0x8000_4003_u32 as i32;
pub const E_FAIL: HResult = 0x8000_4005_u32 as i32;
pub const E_UNEXPECTED: HResult = 0x8000_ffff_u32 as i32;
pub const E_FILE_NOT_FOUND: HResult = 0x8007_0002_u32 as i32;
pub const E_OUTOFMEMORY: HResult = 0x8007_000e_u32 as i32;
pub const E_INVALIDARG: HResult = 0x8007_0057_u32 as i32;
pub const REGDB_E_CLASSNOTREG: HResult = 0x8004_0154_u32 as i32;

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Guid(u32, u16, u16, [u8; 8]);

pub const fn guid(text: &str) -> Guid {
    let (mut bits, mut at) = (0u128, 0);
    while at < text.len() {
        if let Some(digit) = (text.as_bytes()[at] as char).to_digit(16) {
            bits = bits << 4 | digit as u128;
        }
        at += 1;
    }
    Guid((bits >> 96) as u32, (bits >> 80) as u16, (bits >> 64) as u16, (bits as u64).to_be_bytes())
}

pub const IUNKNOWN: Guid = guid("00000000-0000-0000-c000-000000000046");

/// An entry of a table of methods.
pub type Slot = *const ();

/// Calls the method in a slot of a [`Com`]. It is unsafe: the signature must be that method's.
macro_rules! invoke {
    ($object:expr, $slot:expr, ($($value:expr => $ty:ty),*) -> $result:ty) => {
        std::mem::transmute::<$crate::abi::Slot, extern "system" fn(*mut std::ffi::c_void, $($ty),*) -> $result>(
            $object.slot($slot),
        )($object.as_ptr(), $($value),*)
    };
}
pub(crate) use invoke;

/// A counted reference to any COM object, ours or the caller's.
#[repr(transparent)]
pub struct Com(NonNull<*const Slot>);

impl Com {
    /// # Safety
    /// `face` is an interface pointer, and the result takes over one of its references.
    pub(crate) unsafe fn from_raw(face: NonNull<*const Slot>) -> Com {
        Com(face)
    }

    pub(crate) fn as_ptr(&self) -> *mut c_void {
        self.0.as_ptr().cast()
    }

    /// # Safety
    /// The interface has that many methods.
    pub(crate) unsafe fn slot(&self, index: usize) -> Slot {
        // SAFETY: an interface pointer points to a pointer to its table.
        unsafe { *self.0.as_ref().add(index) }
    }

    pub(crate) fn query(&self, interface: &Guid) -> Status<Com> {
        let mut found = None;
        // SAFETY: every interface starts with QueryInterface.
        let status = unsafe { invoke!(self, 0, (interface => &Guid, &mut found => &mut Option<Com>) -> HResult) };
        if status < 0 {
            // A failing callee need not have cleared it.
            std::mem::forget(found);
            return Err(status);
        }
        found.ok_or(E_NOINTERFACE)
    }
}

impl Clone for Com {
    fn clone(&self) -> Com {
        // SAFETY: AddRef is the second method of every interface.
        unsafe { invoke!(self, 1, () -> u32) };
        Com(self.0)
    }
}

impl Drop for Com {
    fn drop(&mut self) {
        // SAFETY: Release is the third.
        unsafe { invoke!(self, 2, () -> u32) };
    }
}

/// An object that the caller lends, or null.
#[repr(transparent)]
pub struct In(std::mem::ManuallyDrop<Option<Com>>);

impl In {
    pub(crate) const NULL: In = In(std::mem::ManuallyDrop::new(None));

    pub(crate) fn get(&self) -> Status<&Com> {
        self.0.as_ref().ok_or(E_INVALIDARG)
    }
}

/// A place for a result, which holds nothing yet, or null.
#[repr(transparent)]
pub struct Out<T>(*mut T);

impl<T> Out<T> {
    pub(crate) const NULL: Out<T> = Out(std::ptr::null_mut());

    pub(crate) fn set(&self, value: T) -> Status {
        let place = NonNull::new(self.0).ok_or(E_POINTER)?;
        // SAFETY: the caller gave a place for a `T`.
        unsafe { place.write(value) };
        Ok(())
    }

    pub(crate) fn is_wanted(&self) -> bool {
        !self.0.is_null()
    }

    /// For a result that the caller need not ask for.
    pub(crate) fn offer(&self, value: T) {
        let _ = self.set(value);
    }
}

impl Out<Option<Com>> {
    /// Gives the caller a new object. On failure, or if memory ran out, it gets null and nothing is left allocated.
    pub(crate) fn fill(&self, make: impl FnOnce() -> Status<Com>) -> Status {
        self.set(None)?;
        let made = make();
        heap::check()?;
        self.set(Some(made?))
    }

    pub(crate) fn fill_as(&self, interface: Option<&Guid>, make: impl FnOnce() -> Status<Com>) -> Status {
        self.fill(|| make()?.query(interface.ok_or(E_INVALIDARG)?))
    }
}

#[cfg_attr(windows, link(name = "ole32"))]
unsafe extern "system" {
    /// What the caller frees with `CoTaskMemFree`, which is `free` outside Windows.
    #[cfg_attr(windows, link_name = "CoTaskMemAlloc")]
    #[cfg_attr(not(windows), link_name = "malloc")]
    safe fn task_memory(size: usize) -> *mut c_void;
}

impl<Unit: Copy> Out<*mut Unit> {
    /// Gives the caller a copy of a string, which ends in NUL, for it to free.
    pub(crate) fn give(&self, text: &[Unit]) -> Status {
        self.set(std::ptr::null_mut())?;
        let copy = NonNull::new(task_memory(size_of_val(text)).cast::<Unit>()).ok_or(E_OUTOFMEMORY)?.as_ptr();
        // SAFETY: the block has room for the text, and is aligned for any unit.
        unsafe { copy.copy_from_nonoverlapping(text.as_ptr(), text.len()) };
        self.set(copy)
    }
}

impl Out<u8> {
    /// The caller must have said that there is room for them.
    pub(crate) fn set_bytes(&self, bytes: &[u8]) -> Status {
        let place = NonNull::new(self.0).ok_or(E_POINTER)?;
        // SAFETY: as above.
        unsafe { place.as_ptr().copy_from(bytes.as_ptr(), bytes.len()) };
        Ok(())
    }
}

/// The first of some items, or null. Their count is another parameter.
#[repr(transparent)]
pub struct Array<T>(pub(crate) *const T);

impl<T> Array<T> {
    /// `count` must be the one that the caller gave with it.
    pub(crate) fn first(&self, count: usize) -> Status<&[T]> {
        match count {
            0 => Ok(&[]),
            _ if self.0.is_null() => Err(E_INVALIDARG),
            // SAFETY: the caller has that many there.
            _ => Ok(unsafe { std::slice::from_raw_parts(self.0, count) }),
        }
    }
}

/// `BOOL`, which DXC's header makes a C++ `bool` outside Windows. `ULONG` is C's `unsigned long` everywhere.
#[cfg(windows)]
pub type Bool = i32;
#[cfg(not(windows))]
pub type Bool = u8;

/// `wchar_t`
#[cfg(windows)]
pub type Wide = u16;
#[cfg(not(windows))]
pub type Wide = u32;

/// A string that ends in NUL, or null.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Text<Unit>(pub(crate) *const Unit);

pub type WideText = Text<Wide>;
pub type Utf8Text = Text<c_char>;

impl<Unit: Copy + Default + PartialEq> Text<Unit> {
    fn bytes(&self) -> Option<&[u8]> {
        let start = NonNull::new(self.0.cast_mut())?;
        // SAFETY: every unit up to the NUL can be read.
        unsafe {
            let length = (0..).take_while(|&index| start.add(index).read() != Unit::default()).count();
            Some(std::slice::from_raw_parts(start.as_ptr().cast(), length * size_of::<Unit>()))
        }
    }

    pub(crate) fn same(self, other: Text<Unit>) -> bool {
        self.bytes() == other.bytes()
    }

    pub(crate) fn get(&self) -> Option<String> {
        Some(decode(self.bytes()?, size_of::<Unit>()))
    }
}

/// Reads UTF-8, UTF-16 or UTF-32, by the size of its units.
pub fn decode(bytes: &[u8], unit: usize) -> String {
    match unit {
        2 => String::from_utf16_lossy(
            &bytes.as_chunks().0.iter().map(|&unit| u16::from_ne_bytes(unit)).collect::<Vec<_>>(),
        ),
        4 => bytes
            .as_chunks()
            .0
            .iter()
            .map(|&unit| char::from_u32(u32::from_ne_bytes(unit)).unwrap_or(char::REPLACEMENT_CHARACTER))
            .collect(),
        _ => String::from_utf8_lossy(bytes).into_owned(),
    }
}

/// `text` with a NUL after it.
pub fn to_wide(text: &str) -> Vec<Wide> {
    #[cfg(windows)]
    let units = text.encode_utf16();
    #[cfg(not(windows))]
    let units = text.chars().map(Wide::from);
    units.chain([0]).collect()
}

/// `DxcBuffer`
#[repr(C)]
pub struct Buffer {
    data: Array<u8>,
    size: usize,
    pub code_page: u32,
}

impl Buffer {
    pub fn bytes(&self) -> Status<&[u8]> {
        self.data.first(self.size)
    }
}
