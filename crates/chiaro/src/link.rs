//! Links DXIL libraries.

use chiaro_dxil_module::{ContainerOptions, LinkTarget, Program, ShaderKind, write_container};

use crate::hlsl::Profile;
use crate::options::STAGES;
use crate::{Options, Source};

/// Joins named libraries into a source, which [`crate::compile`] finishes with the same options.
///
/// A shader's profile keeps the entry point and what it calls. Any other profile keeps the exports.
pub fn link(libraries: &[(&str, &[u8])], options: &Options) -> Result<Source, String> {
    let read = |&(name, bytes)| match Program::read(bytes) {
        Ok(program) => Ok((name, program)),
        Err(fault) => Err(format!("{name}: {}", fault.message)),
    };
    let programs = libraries.iter().map(read).collect::<Result<Vec<_>, _>>()?;
    let hlsl = &options.hlsl;
    let stage = STAGES.iter().find(|row| hlsl.profile == Profile::Shader(row.stage));
    let target = match stage.and_then(|row| ShaderKind::from_name(row.prefix)) {
        Some(kind) => LinkTarget::Shader { entry: &hlsl.entry, kind },
        None => LinkTarget::Library { exports: &hlsl.exports, shaders_only: hlsl.export_shaders_only },
    };
    let Program { mut module, shader } = chiaro_dxil_module::link(&programs, target).map_err(|fault| fault.message)?;
    let name = libraries.iter().map(|library| library.0).collect::<Vec<_>>().join(";");
    let unsigned = ContainerOptions { sign: false, ..ContainerOptions::default() };
    Ok(Source::new(name, write_container(&mut module, &shader, &unsigned)))
}
