//! What is compiled.

use std::sync::Arc;

use chiaro_dxil_module::Container;
use chiaro_ir::Stage;
use chiaro_source::{Files, SourceFile};

/// The main file of a compile.
#[derive(Clone, Debug)]
pub struct Source {
    /// Its path, which diagnostics show and `#include` starts from.
    pub name: String,
    pub file: Arc<SourceFile>,
    pub language: Language,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Language {
    Hlsl,
    /// With the stage that the file's name gives.
    Glsl(Option<Stage>),
    /// OpenGL's assembly for vertex and fragment programs.
    Arb,
    /// The text form of chiaro's IR.
    Ir,
    /// A container. The source's text is empty.
    Dxil(Arc<[u8]>),
    /// A module. The source's text is empty.
    Spirv(Arc<[u8]>),
}

pub(crate) const GLSL_STAGES: [(&str, Stage); 14] = {
    use Stage::*;
    [
        ("vert", Vertex),
        ("frag", Pixel),
        ("tesc", Hull),
        ("tese", Domain),
        ("geom", Geometry),
        ("comp", Compute),
        ("mesh", Mesh),
        ("task", Amplification),
        ("rgen", RayGeneration),
        ("rint", Intersection),
        ("rahit", AnyHit),
        ("rchit", ClosestHit),
        ("rmiss", Miss),
        ("rcall", Callable),
    ]
};

pub(crate) fn glsl_stage(extension: &str) -> Option<Stage> {
    GLSL_STAGES.iter().find(|row| row.0 == extension).map(|row| row.1)
}

impl Language {
    pub(crate) fn is_preprocessed(&self) -> bool {
        matches!(self, Language::Hlsl | Language::Glsl(_))
    }

    /// The stage in a name such as `a.frag` or `a.frag.glsl`.
    pub(crate) fn glsl_stage_of(name: &str) -> Option<Stage> {
        glsl_stage(name.trim_end_matches(".glsl").rsplit_once('.')?.1)
    }
}

impl Source {
    /// Reads a binary, UTF-8, or UTF-16 with a byte-order mark.
    pub fn new(name: impl Into<String>, bytes: impl AsRef<[u8]>) -> Source {
        let language = match bytes.as_ref() {
            bytes if Container::is_container(bytes) => Language::Dxil(bytes.into()),
            bytes if crate::binary::is_spirv(bytes) => Language::Spirv(bytes.into()),
            bytes => return Source::from_file(name, Arc::new(SourceFile::decode(bytes))),
        };
        Source { name: name.into(), file: Arc::default(), language }
    }

    /// The language comes from the text's header or the name's extension, and is otherwise HLSL.
    pub fn from_file(name: impl Into<String>, file: Arc<SourceFile>) -> Source {
        let name = name.into();
        let language = match name.rsplit_once('.').map_or("", |(_, extension)| extension) {
            _ if file.text().starts_with(chiaro_ir::text::HEADER) => Language::Ir,
            _ if chiaro_arb::is_program(file.text()) => Language::Arb,
            "cir" => Language::Ir,
            "vp" | "fp" => Language::Arb,
            extension if extension == "glsl" || glsl_stage(extension).is_some() => {
                Language::Glsl(Language::glsl_stage_of(&name))
            }
            _ => Language::Hlsl,
        };
        Source { name, file, language }
    }

    /// Reads text.
    pub fn read(name: &str, files: &dyn Files) -> Result<Source, String> {
        match files.read(name) {
            Ok(Some(file)) => Ok(Source::from_file(name, file)),
            Ok(None) => Err(format!("cannot read '{name}': no such file")),
            Err(error) => Err(format!("cannot read '{name}': {error}")),
        }
    }
}
