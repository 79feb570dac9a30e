//! A client of any `libdxcompiler`, which calls methods by their slots.

use std::ffi::{CStr, c_char, c_void};
use std::path::{Path, PathBuf};
use std::ptr::null_mut;

pub type Pointer = *mut c_void;

pub const COMPILER: [&str; 2] = ["73e22d93-e6ce-47f3-b5bf-f0664f39c1b0", "228b4687-5a6a-4730-900c-9702b2203f54"];
pub const UTILITIES: [&str; 2] = ["6245d6af-66e0-48fd-80b4-4d271796748c", "4605c4cb-2019-492a-ada4-65f20bb7d67f"];
pub const LINKER: [&str; 2] = ["ef6a8087-b0ea-4d56-9e45-d07e1a8b7806", "f1b5be2a-62dd-4327-a1c2-42ac1e1e78e6"];
pub const VALIDATOR: [&str; 2] = ["8ca3e215-f728-4cf3-8cdd-88af917587a1", "a6e82bd2-1fd7-4826-9811-2857e797f49a"];
pub const ASSEMBLER: [&str; 2] = ["d728db68-f903-4f80-94cd-dccf76ec7151", "091f7a26-1c1f-4948-904b-e6e3a8a771d5"];
pub const OPTIMISER: [&str; 2] = ["ae2cd79f-cc22-453f-9b6b-b124e7a5204c", "25740e2e-9cba-401b-9119-4fb42f39f270"];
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

/// Microsoft's library.
pub fn dxc() -> Library {
    Library::open(std::env::var_os("CHIARO_DXC_LIBRARY").unwrap())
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
        self.compile_with(source.as_bytes(), &arguments.split(' ').map(str::to_owned).collect::<Vec<_>>(), null_mut())
    }

    pub fn compile_with(&self, source: &[u8], arguments: &[String], handler: Pointer) -> Result<Object, i32> {
        let strings: Vec<_> = arguments.iter().map(|argument| wide(argument)).collect();
        let pointers: Vec<_> = strings.iter().map(Vec::as_ptr).collect();
        let (buffer, id) = (buffer(source), guid(RESULT));
        Object::made(
            |out| call!(self.0, 3, buffer.as_ptr(), pointers.as_ptr(), pointers.len(), handler, id.as_ptr(), out => i32),
        )
    }

    pub fn disassemble(&self, binary: &[u8]) -> Result<String, String> {
        let (buffer, id) = (buffer(binary), guid(RESULT));
        let result = Object::made(|out| call!(self.0, 4, buffer.as_ptr(), id.as_ptr(), out => i32));
        let text = result.map_err(|status| format!("{status:#x}"))?.object()?;
        Ok(String::from_utf8_lossy(&text).trim_end_matches('\0').into())
    }

    /// A copy of some bytes, from `IDxcUtils`.
    pub fn blob(&self, bytes: &[u8]) -> Object {
        Object::made(|out| call!(self.0, 6, bytes.as_ptr(), bytes.len(), 0, out => i32)).unwrap()
    }

    /// A result's messages, if it is a failure.
    pub fn status(&self) -> Result<(), String> {
        let mut status = 0;
        assert_eq!(call!(self.0, 3, &raw mut status => i32), 0);
        let messages = || Object::made(|out| call!(self.0, 5, out => i32)).unwrap().bytes();
        if status < 0 { Err(String::from_utf8_lossy(&messages()).into()) } else { Ok(()) }
    }

    /// A result's primary output.
    pub fn object(&self) -> Result<Vec<u8>, String> {
        self.status().map(|()| Object::made(|out| call!(self.0, 4, out => i32)).unwrap().bytes())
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

/// A wide string that is ASCII.
pub fn wide_text(pointer: Pointer) -> String {
    // SAFETY: the library's strings end in NUL.
    let units = (0..).map(|at| unsafe { pointer.cast::<u8>().add(at * size_of_val(&wide("")[0])).read() });
    units.take_while(|&unit| unit != 0).map(char::from).collect()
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
