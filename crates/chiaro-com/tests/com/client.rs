//! A client of any `libdxcompiler`, which calls methods by their slots.

use std::ffi::{CStr, c_char, c_void};
use std::path::{Path, PathBuf};
use std::ptr::null_mut;

pub type Pointer = *mut c_void;

pub const COMPILER: [&str; 2] = ["73e22d93-e6ce-47f3-b5bf-f0664f39c1b0", "228b4687-5a6a-4730-900c-9702b2203f54"];
pub const UTILITIES: [&str; 2] = ["6245d6af-66e0-48fd-80b4-4d271796748c", "4605c4cb-2019-492a-ada4-65f20bb7d67f"];
pub const LINKER: [&str; 2] = ["ef6a8087-b0ea-4d56-9e45-d07e1a8b7806", "f1b5be2a-62dd-4327-a1c2-42ac1e1e78e6"];
pub const RESULT: &str = "58346cda-dde7-4497-9461-6f87af5e0659";
pub const BLOB: &str = "8ba5fb08-5195-40e2-ac58-0d989c3a0102";
pub const E_OUTOFMEMORY: i32 = 0x8007_000e_u32 as i32;

/// Calls a slot of an interface pointer. Each argument is one machine word.
#[macro_export]
macro_rules! call {
    ($this:expr, $slot:expr $(, $argument:expr)* => $result:ty) => {{
        let this: $crate::client::Pointer = $this;
        $crate::client::method::<extern "system" fn($crate::client::Pointer $(, $crate::word!($argument))*) -> $result>(this, $slot)(this $(, $argument as usize)*)
    }};
}

#[macro_export]
macro_rules! word {
    ($argument:expr) => {
        usize
    };
}

pub fn method<Signature>(this: Pointer, slot: usize) -> Signature {
    // SAFETY: the tests pass what DXC's headers say that each slot takes.
    unsafe { (*this.cast::<*const Signature>()).add(slot).read() }
}

pub fn guid(text: &str) -> Box<[u32; 4]> {
    let bits = u128::from_str_radix(&text.replace('-', ""), 16).unwrap();
    Box::new([
        (bits >> 96) as u32,
        ((bits >> 64) as u32).rotate_left(16),
        ((bits >> 32) as u32).swap_bytes(),
        (bits as u32).swap_bytes(),
    ])
}

/// The library that Cargo has built from this crate's example.
pub fn ours() -> PathBuf {
    let tests = std::env::current_exe().unwrap();
    let path = tests.parent().unwrap().with_file_name("examples").join(libloading::library_filename("under_test"));
    assert!(path.exists(), "build it with `cargo build --examples`");
    path
}

/// A reference that is released when it is dropped.
pub struct Object(pub Pointer);

impl Drop for Object {
    fn drop(&mut self) {
        call!(self.0, 2 => u32);
    }
}

impl Object {
    /// The object that a method puts in its last parameter, or its error.
    pub fn made(method: impl FnOnce(*mut Pointer) -> i32) -> Result<Object, i32> {
        let mut made = null_mut();
        let status = method(&raw mut made);
        assert_eq!(status < 0, made.is_null(), "status {status:#x}");
        if status < 0 { Err(status) } else { Ok(Object(made)) }
    }

    pub fn bytes(&self) -> Vec<u8> {
        // SAFETY: a blob has that many bytes.
        unsafe { std::slice::from_raw_parts(call!(self.0, 3 => *const u8), call!(self.0, 4 => usize)).to_vec() }
    }

    pub fn compile(&self, source: &str, arguments: &str) -> Result<Object, i32> {
        let strings: Vec<_> = arguments.split(' ').map(wide).collect();
        let pointers: Vec<_> = strings.iter().map(Vec::as_ptr).collect();
        let (buffer, id) = (buffer(source.as_bytes()), guid(RESULT));
        Object::made(
            |out| call!(self.0, 3, buffer.as_ptr(), pointers.as_ptr(), pointers.len(), 0, id.as_ptr(), out => i32),
        )
    }

    /// One of a result's outputs, by its `DXC_OUT_KIND`.
    pub fn output(&self, kind: u32) -> Result<Vec<u8>, i32> {
        let id = guid(BLOB);
        Object::made(|out| call!(self.0, 7, kind, id.as_ptr(), out, 0 => i32)).map(|blob| blob.bytes())
    }
}

#[cfg(windows)]
pub fn wide(text: &str) -> Vec<u16> {
    text.encode_utf16().chain([0]).collect()
}

#[cfg(not(windows))]
pub fn wide(text: &str) -> Vec<u32> {
    text.chars().map(u32::from).chain([0]).collect()
}

/// A `DxcBuffer`.
pub fn buffer(bytes: &[u8]) -> [usize; 3] {
    [bytes.as_ptr() as usize, bytes.len(), 0]
}

pub fn text(pointer: *const c_char) -> String {
    // SAFETY: the library's strings end in NUL.
    if pointer.is_null() { "null".into() } else { unsafe { CStr::from_ptr(pointer) }.to_string_lossy().into() }
}

type Create = unsafe extern "system" fn(Pointer, *const u32, *const u32, *mut Pointer) -> i32;
type CreatePlain = unsafe extern "system" fn(*const u32, *const u32, *mut Pointer) -> i32;

/// It is never unloaded.
pub struct Library(&'static libloading::Library);

impl Library {
    pub fn open(path: impl AsRef<Path>) -> Library {
        // SAFETY: loading it runs nothing that we depend on.
        Library(Box::leak(Box::new(unsafe { libloading::Library::new(path.as_ref()) }.unwrap())))
    }

    pub fn create(&self, ids: [&str; 2]) -> Object {
        let [class, interface] = ids.map(guid);
        // SAFETY: that is its signature.
        Object::made(|out| unsafe {
            self.0.get::<CreatePlain>(b"DxcCreateInstance").unwrap()(class.as_ptr(), interface.as_ptr(), out)
        })
        .unwrap()
    }

    pub fn create_with(&self, malloc: Pointer, ids: [&str; 2]) -> Result<Object, i32> {
        let [class, interface] = ids.map(guid);
        // SAFETY: that is its signature.
        Object::made(|out| unsafe {
            self.0.get::<Create>(b"DxcCreateInstance2").unwrap()(malloc, class.as_ptr(), interface.as_ptr(), out)
        })
    }
}
