//! DXC's COM interfaces. Linking this crate replaces the global allocator; see `heap`.
//!
//! Each method is an `extern "system"` function whose parameters are transparent wrappers of what DXC's header says.
//! The caller's side of that contract is what makes the wrappers' safe methods sound.

#![expect(unsafe_code, reason = "this crate is the foreign boundary")]

#[macro_use]
mod object;

mod abi;
mod arguments;
mod assembler;
mod blob;
mod compiler;
mod container;
mod heap;
mod include;
mod linker;
mod optimiser;
mod reflection;
mod result;
mod stream;
mod utilities;
mod validator;
mod version;

use abi::{Com, Guid, HResult, In, Out, REGDB_E_CLASSNOTREG, guid};

type Constructor = fn() -> Com;

const CLASSES: &[(Guid, Constructor)] = &[
    (guid("73e22d93-e6ce-47f3-b5bf-f0664f39c1b0"), || object::new(compiler::Compiler)),
    (guid("6245d6af-66e0-48fd-80b4-4d271796748c"), || object::new(utilities::Utilities)),
    (guid("3e56ae82-224d-470f-a1a1-fe3016ee9f9d"), || object::new(arguments::Arguments::default())),
    (guid("ef6a8087-b0ea-4d56-9e45-d07e1a8b7806"), || object::new(linker::Linker::default())),
    (guid("8ca3e215-f728-4cf3-8cdd-88af917587a1"), || object::new(validator::Validator)),
    (guid("b9f54489-55b8-400c-ba3a-1675e4728b91"), || object::new(container::Reader::default())),
    (guid("94134294-411f-4574-b4d0-8741e25240d2"), || object::new(container::Builder::default())),
    (guid("d728db68-f903-4f80-94cd-dccf76ec7151"), || object::new(assembler::Assembler)),
    (guid("ae2cd79f-cc22-453f-9b6b-b124e7a5204c"), || object::new(optimiser::Optimiser)),
];

/// Makes an object of one of DXC's classes.
///
/// # Safety
/// The arguments are as `dxcapi.h` describes them.
#[unsafe(no_mangle)]
pub unsafe extern "system" fn DxcCreateInstance(
    class: Option<&Guid>,
    interface: Option<&Guid>,
    out: Out<Option<Com>>,
) -> HResult {
    // SAFETY: the caller's promise is the same.
    unsafe { DxcCreateInstance2(In::NULL, class, interface, out) }
}

/// Makes an object that allocates, as do all that come from it, through the `IMalloc` that is given.
///
/// # Safety
/// The arguments are as `dxcapi.h` describes them.
#[unsafe(no_mangle)]
pub unsafe extern "system" fn DxcCreateInstance2(
    malloc: In,
    class: Option<&Guid>,
    interface: Option<&Guid>,
    out: Out<Option<Com>>,
) -> HResult {
    object::call(malloc.get().ok(), || {
        out.fill_as(interface, || Ok(CLASSES.iter().find(|row| Some(&row.0) == class).ok_or(REGDB_E_CLASSNOTREG)?.1()))
    })
}
