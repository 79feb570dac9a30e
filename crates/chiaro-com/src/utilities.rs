//! `IDxcUtils`, and the older `IDxcLibrary`, which has many of the same methods in another order.

use crate::abi::{
    Array, Buffer, Com, E_FAIL, E_FILE_NOT_FOUND, E_INVALIDARG, E_NOTIMPL, Guid, HResult, In, Out, WideText, guid,
};
use crate::arguments::{Arguments, Define, define_flags, strings, target_flags};
use crate::blob::{self, Blob, Owner};
use crate::include::DefaultHandler;
use crate::object::{self, Class, Interface, This};
use crate::stream::Stream;
use crate::{container, reflection};

pub struct Utilities;

impl Class for Utilities {
    const INTERFACES: &[Interface] = &[
        interface!(
            [guid("4605c4cb-2019-492a-ada4-65f20bb7d67f")],
            part_of_blob,
            pinned_blob,
            moved_blob,
            copied_blob,
            load_file,
            stream_of_blob,
            default_include_handler,
            as_utf8,
            as_wide,
            container_part,
            reflect,
            build_arguments,
            contents_of_pdb,
        ),
        interface!(
            [guid("e5204dc7-d18c-4c3c-bdfb-851673980fe7")],
            set_malloc,
            part_of_blob,
            load_file,
            pinned_blob,
            copied_blob,
            moved_blob,
            default_include_handler,
            stream_of_blob,
            as_utf8,
            as_wide,
        ),
    ];
}

type Receiver = This<Utilities>;

extern "system" fn part_of_blob(this: Receiver, whole: In, offset: u32, length: u32, out: Out<Option<Com>>) -> HResult {
    this.call(|| {
        out.fill(|| {
            let whole = whole.get()?;
            let part = blob::contents(whole).get(offset as usize..).and_then(|rest| rest.get(..length as usize));
            Ok(Blob::view(part.ok_or(E_INVALIDARG)?, blob::code_page(whole), Owner::Other(Some(whole.clone()))))
        })
    })
}

extern "system" fn pinned_blob(
    this: Receiver,
    data: Array<u8>,
    size: u32,
    code_page: u32,
    out: Out<Option<Com>>,
) -> HResult {
    this.call(|| out.fill(|| Ok(Blob::view(data.first(size as usize)?, code_page, Owner::Other(None)))))
}

/// The blob takes the data over only if the call succeeds.
extern "system" fn moved_blob(
    this: Receiver,
    data: Array<u8>,
    malloc: In,
    size: u32,
    code_page: u32,
    out: Out<Option<Com>>,
) -> HResult {
    this.call(|| {
        out.set(None)?;
        let (bytes, malloc) = (data.first(size as usize)?, malloc.get()?);
        out.set(Some(Blob::view(bytes, code_page, Owner::Malloc(malloc.clone(), data.0))))
    })
}

extern "system" fn copied_blob(
    this: Receiver,
    data: Array<u8>,
    size: u32,
    code_page: u32,
    out: Out<Option<Com>>,
) -> HResult {
    this.call(|| out.fill(|| Ok(Blob::bytes(data.first(size as usize)?.to_vec(), code_page))))
}

extern "system" fn load_file(
    this: Receiver,
    name: WideText,
    code_page: Option<&u32>,
    out: Out<Option<Com>>,
) -> HResult {
    this.call(|| {
        out.fill(|| {
            let bytes = std::fs::read(name.get().ok_or(E_INVALIDARG)?).map_err(|_| E_FILE_NOT_FOUND)?;
            Ok(Blob::bytes(bytes, code_page.copied().unwrap_or(0)))
        })
    })
}

extern "system" fn default_include_handler(this: Receiver, out: Out<Option<Com>>) -> HResult {
    this.call(|| out.fill(|| Ok(object::new(DefaultHandler))))
}

extern "system" fn as_utf8(this: Receiver, text: In, out: Out<Option<Com>>) -> HResult {
    this.call(|| out.fill(|| Ok(Blob::utf8(blob::text(text.get()?)))))
}

extern "system" fn as_wide(this: Receiver, text: In, out: Out<Option<Com>>) -> HResult {
    this.call(|| out.fill(|| Ok(Blob::wide(&blob::text(text.get()?)))))
}

extern "system" fn container_part(
    this: Receiver,
    shader: Option<&Buffer>,
    kind: u32,
    data: Out<*const u8>,
    size: Out<u32>,
) -> HResult {
    this.call(|| {
        let part = container::part(shader.ok_or(E_INVALIDARG)?.bytes()?, kind)?;
        data.set(part.as_ptr()).and(size.set(part.len() as u32))
    })
}

extern "system" fn reflect(
    this: Receiver,
    shader: Option<&Buffer>,
    interface: Option<&Guid>,
    out: Out<Option<Com>>,
) -> HResult {
    this.call(|| out.fill_as(interface, || reflection::new(shader.ok_or(E_INVALIDARG)?.bytes()?)))
}

extern "system" fn build_arguments(
    this: Receiver,
    name: WideText,
    entry: WideText,
    profile: WideText,
    arguments: Array<WideText>,
    argument_count: u32,
    defines: Array<Define>,
    define_count: u32,
    out: Out<Option<Com>>,
) -> HResult {
    this.call(|| {
        out.fill(|| {
            let built = Arguments::default();
            built.add(name.get().as_slice());
            built.add(
                &[
                    target_flags(entry, profile),
                    strings(&arguments, argument_count)?,
                    define_flags(&defines, define_count)?,
                ]
                .concat(),
            );
            Ok(object::new(built))
        })
    })
}

extern "system" fn stream_of_blob(this: Receiver, blob: In, out: Out<Option<Com>>) -> HResult {
    this.call(|| out.fill(|| blob.get().map(Stream::of)))
}

extern "system" fn contents_of_pdb(
    this: Receiver,
    pdb: In,
    hash: Out<Option<Com>>,
    container: Out<Option<Com>>,
) -> HResult {
    this.call(|| {
        hash.offer(None);
        let mut digest = None;
        container.fill(|| {
            let bytes = chiaro_dxil_module::container_in_pdb(blob::contents(pdb.get()?)).ok_or(E_FAIL)?;
            let part = container::part(&bytes, u32::from_le_bytes(*b"HASH")).ok().and_then(<[u8]>::last_chunk::<16>);
            digest = Some(Blob::bytes(part.unwrap_or(&[0; 16]).to_vec(), 0));
            Ok(Blob::bytes(bytes, 0))
        })?;
        hash.offer(digest);
        Ok(())
    })
}

/// DXC does not implement it either: an allocator is given to `DxcCreateInstance2`.
extern "system" fn set_malloc(_: Receiver, _malloc: In) -> HResult {
    E_NOTIMPL
}
