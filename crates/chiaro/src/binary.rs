//! What can be done with a compiled shader.

use chiaro_dxil_module::{Container, Version};
use chiaro_source::Diagnostics;

/// The text of a DXIL container, a PDB or a SPIR-V module.
pub fn disassemble(binary: &[u8]) -> Result<String, String> {
    if let Some(held) = chiaro_dxil_module::container_in_pdb(binary) {
        let module = Container::parse(&held).map_err(|fault| fault.message)?.part(b"ILDB");
        return chiaro_dxil_module::disassemble(module.ok_or("the PDB has no code")?).map_err(|fault| fault.message);
    }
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

/// Checks a DXIL container or its bitcode, or a SPIR-V module against the rules of its version.
pub fn validate(binary: &[u8]) -> Result<(), String> {
    let faults: Vec<String> = if is_spirv(binary) {
        let words = chiaro_spirv_words::to_words(binary).map_err(|fault| fault.to_string())?;
        let module = chiaro_spirv_words::Module::parse(&words).map_err(|fault| fault.to_string())?;
        chiaro_spirv_val::validate_module(&module, &Default::default()).iter().map(ToString::to_string).collect()
    } else {
        let mut found = Diagnostics::default();
        let is_valid = chiaro_dxil_val::validate_container(binary, &mut found);
        found.as_slice().iter().filter(|_| !is_valid).map(|fault| fault.message.clone()).collect()
    };
    if faults.is_empty() { Ok(()) } else { Err(faults.join("\n")) }
}

/// Signs a DXIL container, if it is valid.
pub fn validate_and_sign(container: &mut [u8]) -> Result<(), String> {
    Container::parse(container).map_err(|fault| fault.message)?;
    validate(container)?;
    chiaro_dxil_module::sign(container);
    Ok(())
}

pub(crate) fn is_spirv(binary: &[u8]) -> bool {
    binary.first_chunk().is_some_and(|&first| {
        [u32::from_le_bytes(first), u32::from_be_bytes(first)].contains(&chiaro_spirv_words::MAGIC)
    })
}

/// The bytes of a container, signed if the one that it was made from is.
pub(crate) fn signed_like(container: &Container, original: &[u8]) -> Vec<u8> {
    let mut bytes = container.to_bytes();
    if original[4..20] != [0; 16] {
        chiaro_dxil_module::sign(&mut bytes);
    }
    bytes
}
