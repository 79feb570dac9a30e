//! What can be done with a compiled shader.

/// The text of a DXIL container or a SPIR-V module.
pub fn disassemble(_binary: &[u8]) -> Result<String, String> {
    Err("disassembly is not supported: name an output file with -Fo".into())
}
