//! What can be done with a compiled shader.

/// The text of a DXIL container or a SPIR-V module.
pub fn disassemble(binary: &[u8]) -> Result<String, String> {
    if binary.starts_with(b"DXBC") {
        return Err("disassembling DXIL is not supported: name an output file with -Fo".into());
    }
    let text = chiaro_spirv_words::to_words(binary)
        .and_then(|words| chiaro_spirv_words::disassemble(&words, &Default::default()));
    Ok(String::from_utf8_lossy(&text.map_err(|fault| fault.to_string())?).into_owned())
}
