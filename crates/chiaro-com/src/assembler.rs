//! `IDxcAssembler`

use chiaro_dxil_module::{self as dx, Container};

use crate::abi::{Com, E_POINTER, HResult, In, Out, guid};
use crate::blob::{self, Blob};
use crate::object::{self, Class, Interface, This};
use crate::result::{Kind, Outcome, Output};

pub struct Assembler;

impl Class for Assembler {
    const INTERFACES: &[Interface] = &[interface!([guid("091f7a26-1c1f-4948-904b-e6e3a8a771d5")], assemble)];
}

/// The container of a module that is given as a container, a program part, bitcode or a listing.
pub fn container_of(module: &Com) -> Result<Vec<u8>, String> {
    let bytes = blob::contents(module);
    let assembled = match dx::program_bitcode(bytes).unwrap_or(bytes) {
        _ if Container::is_container(bytes) => return Ok(bytes.to_vec()),
        bitcode @ [b'B', b'C', 0xc0, 0xde, ..] => dx::assemble_bitcode(bitcode),
        _ => dx::assemble(&blob::text(module)),
    };
    assembled.map(|(container, _)| container).map_err(|fault| fault.message)
}

/// As with DXC, the container is neither validated nor signed.
extern "system" fn assemble(this: This<Assembler>, module: In, out: Out<Option<Com>>) -> HResult {
    this.call(|| {
        out.fill(|| {
            let container = container_of(module.get().map_err(|_| E_POINTER)?);
            Ok(object::new(Outcome::of(
                container.map(|bytes| Some(Output::unnamed(Kind::Object, Blob::bytes(bytes, 0)))),
            )))
        })
    })
}
