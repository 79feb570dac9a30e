//! Debug information in DXIL.

use chiaro_dxil_module::{self as dx, Container};
use chiaro_source::SourceMap;

pub use chiaro_dxil_module::DebugLevel;

use crate::{Options, Target};

/// What a DXIL container holds for debuggers. SPIR-V's is among [its own options](crate::spirv::Options).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct DebugOptions {
    pub level: DebugLevel,
    /// `-Zss`: the shader's hash, which names its PDB, depends on the sources as well as on the code.
    pub hash_sources: bool,
    /// The flags that either target records, for tools that compile the shader again. Macros and include folders are
    /// added to them.
    pub arguments: Vec<String>,
}

/// A file of debug information.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pdb {
    /// The name that debuggers look for.
    pub name: String,
    pub bytes: Vec<u8>,
}

/// Moves a DXIL container's debug information to a PDB, if it has any. The container keeps the PDB's name.
pub fn split_debug(container: &mut Vec<u8>) -> Result<Option<Pdb>, String> {
    let mut parts = Container::parse(container).map_err(|fault| fault.message)?;
    let Some(pdb) = Pdb::of(&parts) else { return Ok(None) };
    parts.parts.retain(|part| !Pdb::OWN_PARTS.contains(&part.0));
    *container = crate::binary::signed_like(&parts, container);
    Ok(Some(pdb))
}

impl Pdb {
    /// The parts that a shader can do without once it has a PDB.
    pub(crate) const OWN_PARTS: [dx::PartName; 2] = [*b"ILDB", *b"SRCI"];

    pub(crate) fn of(container: &Container) -> Option<Pdb> {
        Some(Pdb { bytes: container.to_pdb()?, name: container.debug_name().unwrap_or_default().into() })
    }
}

impl Options {
    /// Whether the output describes scopes and variables.
    pub(crate) fn describes_code(&self, target: Target) -> bool {
        match target {
            Target::Dxil => self.debug.level == DebugLevel::Full,
            Target::Spirv => self.spirv.variables,
        }
    }

    /// Whether the output depends on the files' names and text, and on the arguments.
    pub(crate) fn records_sources(&self, target: Target) -> bool {
        match target {
            Target::Dxil => {
                self.debug.hash_sources || matches!(self.debug.level, DebugLevel::Sources | DebugLevel::Full)
            }
            Target::Spirv => self.spirv.lines || self.spirv.variables,
        }
    }

    fn recorded_defines(&self) -> impl Iterator<Item = String> {
        self.defines.iter().map(|define| format!("{}={}", define.name, define.value))
    }

    pub(crate) fn recorded_arguments(&self) -> Vec<String> {
        let defines = self.recorded_defines().flat_map(|define| ["-D".into(), define]);
        let folders = self.include_folders.iter().flat_map(|folder| ["-I".into(), folder.clone()]);
        self.debug.arguments.iter().cloned().chain(defines).chain(folders).collect()
    }

    pub(crate) fn for_container<'a>(&self, map: &'a SourceMap) -> dx::DebugOptions<'a> {
        let sources = self.records_sources(Target::Dxil).then(|| dx::Sources {
            files: map.files().collect(),
            defines: self.recorded_defines().collect(),
            arguments: self.recorded_arguments(),
        });
        dx::DebugOptions {
            level: self.debug.level,
            hash_sources: self.debug.hash_sources,
            sources: sources.unwrap_or_default(),
        }
    }
}
