//! What can be done with a compiled shader.

use chiaro_dxil_module::{Container, Version};
use chiaro_source::Diagnostics;

/// The text of a DXIL container or a SPIR-V module.
pub fn disassemble(binary: &[u8]) -> Result<String, String> {
    if !is_spirv(binary) {
        return chiaro_dxil_module::disassemble(binary).map_err(|fault| fault.message);
    }
    let text = chiaro_spirv_words::to_words(binary)
        .and_then(|words| chiaro_spirv_words::disassemble(&words, &Default::default()));
    Ok(String::from_utf8_lossy(&text.map_err(|fault| fault.to_string())?).into_owned())
}

/// The container of a DXIL listing, validated and signed unless its validator version is 0.0.
pub fn assemble_dxil(listing: &str) -> Result<Vec<u8>, String> {
    let (mut container, validator) = chiaro_dxil_module::assemble(listing).map_err(|fault| fault.message)?;
    if validator != Version::UNVALIDATED {
        validate_and_sign(&mut container)?;
    }
    Ok(container)
}

/// Signs a DXIL container, if it is valid.
pub fn validate_and_sign(container: &mut [u8]) -> Result<(), String> {
    Container::parse(container).map_err(|fault| fault.message)?;
    let mut faults = Diagnostics::default();
    if !chiaro_dxil_val::validate_container(container, &mut faults) {
        return Err(faults.as_slice().iter().map(|fault| &*fault.message).collect::<Vec<_>>().join("\n"));
    }
    chiaro_dxil_module::sign(container);
    Ok(())
}

pub(crate) fn is_spirv(binary: &[u8]) -> bool {
    binary.first_chunk().is_some_and(|&first| {
        [u32::from_le_bytes(first), u32::from_be_bytes(first)].contains(&chiaro_spirv_words::MAGIC)
    })
}
