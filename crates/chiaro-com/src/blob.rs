//! `IDxcBlob` and its kin, and reading the caller's blobs.

use chiaro::SourceFile;

use crate::abi::{Bool, Com, Guid, HResult, Out, Wide, decode, guid, invoke, to_wide};
use crate::heap;
use crate::object::{self, Class, Interface, This};

const BLOB: Guid = guid("8ba5fb08-5195-40e2-ac58-0d989c3a0102");
const BLOB_ENCODING: Guid = guid("7241d424-2646-4191-97c0-98e96e42fc68");
const BLOB_UTF8: Guid = guid("3da636c9-ba71-4024-a301-30cbf125305b");
const BLOB_WIDE: Guid = guid("a3f84eab-0faa-497e-a39c-ee6ed60b2d84");

const UTF8: u32 = 65001;
const UTF16: u32 = 1200;
const UTF32: u32 = 12000;
const WIDE: u32 = if size_of::<Wide>() == 2 { UTF16 } else { UTF32 };

pub struct Blob {
    data: *const u8,
    size: usize,
    /// 0 if it is not known.
    code_page: u32,
    owner: Owner,
}

/// What keeps a blob's data alive.
pub enum Owner {
    Bytes(Vec<u8>),
    /// Text that ends in NUL.
    Utf8(String),
    Wide(Vec<Wide>),
    /// The blob that this is a part of, or nothing if the caller sees to it.
    Other(Option<Com>),
    /// The `IMalloc` that is to free a block.
    Malloc(Com, *const u8),
}

impl Blob {
    pub fn bytes(bytes: Vec<u8>, code_page: u32) -> Com {
        Blob::owned(Owner::Bytes(bytes), code_page)
    }

    pub fn utf8(text: String) -> Com {
        Blob::owned(Owner::Utf8(text + "\0"), UTF8)
    }

    pub fn wide(text: &str) -> Com {
        Blob::owned(Owner::Wide(to_wide(text)), WIDE)
    }

    fn owned(owner: Owner, code_page: u32) -> Com {
        let (data, size) = match &owner {
            Owner::Bytes(bytes) => (bytes.as_ptr(), bytes.len()),
            // Callers take any size as a sign that there are messages.
            Owner::Utf8(text) => (text.as_ptr(), if text.len() == 1 { 0 } else { text.len() }),
            Owner::Wide(units) => (units.as_ptr().cast(), size_of_val(&units[..])),
            Owner::Other(_) | Owner::Malloc(..) => (std::ptr::null(), 0),
        };
        object::new(Blob { data, size, code_page, owner })
    }

    /// `owner` must keep `bytes` where they are.
    pub fn view(bytes: &[u8], code_page: u32, owner: Owner) -> Com {
        object::new(Blob { data: bytes.as_ptr(), size: bytes.len(), code_page, owner })
    }
}

impl Drop for Blob {
    fn drop(&mut self) {
        match &mut self.owner {
            // SAFETY: the caller said that the data came from this allocator.
            Owner::Malloc(malloc, block) => unsafe { heap::free(malloc, block.cast_mut().cast()) },
            Owner::Other(whole) => drop(whole.take()),
            _ => {}
        }
    }
}

impl Class for Blob {
    const INTERFACES: &[Interface] =
        &[interface!([BLOB, BLOB_ENCODING, BLOB_UTF8, BLOB_WIDE], pointer, size, encoding, pointer, string_length)];

    fn offers(&self, interface: &Guid) -> bool {
        match *interface {
            BLOB_UTF8 => matches!(self.owner, Owner::Utf8(_)),
            BLOB_WIDE => matches!(self.owner, Owner::Wide(_)),
            _ => true,
        }
    }
}

extern "system" fn pointer(this: This<Blob>) -> *const u8 {
    this.data
}

extern "system" fn size(this: This<Blob>) -> usize {
    this.size
}

extern "system" fn encoding(this: This<Blob>, known: Out<Bool>, code_page: Out<u32>) -> HResult {
    this.call(|| known.set((this.code_page != 0).into()).and(code_page.set(this.code_page)))
}

extern "system" fn string_length(this: This<Blob>) -> usize {
    (this.size / if this.code_page == UTF8 { 1 } else { size_of::<Wide>() }).saturating_sub(1)
}

/// The contents of an `IDxcBlob`.
pub fn contents(blob: &Com) -> &[u8] {
    // SAFETY: these are GetBufferPointer and GetBufferSize, whose memory lasts as long as the blob.
    unsafe {
        match (invoke!(blob, 3, () -> *const u8), invoke!(blob, 4, () -> usize)) {
            (data, size) if data.is_null() || size == 0 => &[],
            (data, size) => std::slice::from_raw_parts(data, size),
        }
    }
}

/// The code page of an `IDxcBlob`, or 0.
pub fn code_page(blob: &Com) -> u32 {
    let (mut known, mut page) = (0, 0);
    if let Ok(encoded) = blob.query(&BLOB_ENCODING) {
        // SAFETY: this is GetEncoding.
        unsafe { invoke!(encoded, 5, (&mut known => &mut i32, &mut page => &mut u32) -> HResult) };
    }
    if known == 0 { 0 } else { page }
}

pub fn source_file(bytes: &[u8], code_page: u32) -> SourceFile {
    match code_page {
        UTF16 => SourceFile::new(decode(bytes, 2)),
        UTF32 => SourceFile::new(decode(bytes, 4)),
        _ => SourceFile::decode(bytes),
    }
}

/// The text of an `IDxcBlob`, without the NUL that may end it.
pub fn text(blob: &Com) -> String {
    source_file(contents(blob), code_page(blob)).text().trim_end_matches('\0').to_owned()
}

/// Gives an `IDxcBlob` that the caller has said may be edited new contents of the same size.
pub fn overwrite(blob: &Com, bytes: &[u8]) -> Com {
    if contents(blob) != bytes && contents(blob).len() == bytes.len() {
        // SAFETY: this is GetBufferPointer, and that many bytes are there.
        unsafe { invoke!(blob, 3, () -> *mut u8).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
    }
    blob.clone()
}
