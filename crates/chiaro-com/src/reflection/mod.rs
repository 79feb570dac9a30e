//! Direct3D 12's reflection interfaces.

mod bindings;
mod buffers;
mod library;
mod shader;

use std::ffi::{CString, c_char};

use crate::abi::{Com, E_INVALIDARG, HResult, Out, S_OK, Slot, Status};
use crate::object;

/// An `ID3D12ShaderReflection` or an `ID3D12LibraryReflection`, as the container has it.
pub fn new(container: &[u8]) -> Status<Com> {
    // DXC's reflection output is a bare part, with its name and size.
    if let Some((size, rest)) = container.strip_prefix(b"STAT").and_then(<[u8]>::split_first_chunk) {
        let part = rest.get(..u32::from_le_bytes(*size) as usize).ok_or(E_INVALIDARG)?;
        return new(&chiaro_dxil_module::Container { parts: vec![(*b"STAT", part)] }.to_bytes());
    }
    let program = chiaro_reflect::dxil::read(container).map_err(|_| E_INVALIDARG)?;
    let made = match program.shader.only_entry() {
        Some(entry) => {
            let counters = chiaro_dxil_module::Program::recorded_counters(container).map_err(|_| E_INVALIDARG)?;
            shader::Shader::new(&program, entry, &counters).map(object::new)
        }
        None => library::Library::new(&program).map(object::new),
    };
    made.map_err(|_| E_INVALIDARG)
}

/// A part of a reflection object. It has methods but no `IUnknown`, and lasts as long as the whole. Callers never get
/// null for one, but a part with no value, whose methods fail.
#[repr(C)]
struct Part<T> {
    table: *const Slot,
    value: Option<Box<T>>,
}

trait PartClass: Sized + 'static {
    const TABLE: &'static [Slot];
    const INVALID: &'static Part<Self>;

    fn into_part(self) -> Part<Self> {
        Part { table: Self::TABLE.as_ptr(), value: Some(Box::new(self)) }
    }
}

impl<T: PartClass> Part<T> {
    const EMPTY: Part<T> = Part { table: T::TABLE.as_ptr(), value: None };

    fn get(&self) -> Option<&T> {
        self.value.as_deref()
    }

    fn or_invalid(found: Option<&Part<T>>) -> *const Part<T> {
        found.unwrap_or(T::INVALID)
    }
}

/// Gives the caller a description, or else `failure`.
fn describe<T: Copy>(description: Option<&T>, out: Out<T>, failure: HResult) -> HResult {
    description.ok_or(failure).and_then(|description| out.set(*description)).err().unwrap_or(S_OK)
}

/// The strings that descriptions point to.
#[derive(Default)]
struct Names(Vec<CString>);

impl Names {
    fn add(&mut self, name: &str) -> *const c_char {
        self.0.push(CString::new(name.replace('\0', "")).unwrap_or_default());
        self.0[self.0.len() - 1].as_ptr()
    }
}

/// A shader's kind and model, as one word.
fn version(kind: chiaro_dxil_module::ShaderKind, model: chiaro_dxil_module::Version) -> u32 {
    (kind as u32) << 16 | model.0 << 4 | model.1
}
