//! The command lines of DXC, glslc and glslangValidator, which the drop-ins, `chiaro build` and COM share.

#[macro_use]
mod table;

mod debug;
mod dxc;
mod glsl;
mod outputs;
mod parse;
mod products;
mod tool;
mod values;
mod words;

pub use outputs::{Output, depfile};
pub use products::Products;
pub use tool::Tool;
pub use values::identifier;
pub use words::{join_arguments, split_arguments};

use chiaro_source::{Diagnostic, Loc, Severity, SourceMap};

use crate::{Files, Form, Language, Options, Request, Source, Target, Warnings, spirv};

/// What a command line asks for.
#[derive(Clone, Debug, Default)]
pub struct Command {
    pub tool: Tool,
    pub action: Action,
    /// The file to read. The COM interfaces need none.
    pub input: Option<String>,
    pub target: Target,
    /// How far to compile.
    pub form: Form,
    pub options: Options,
    /// `-Fo`
    pub object_file: Option<String>,
    /// How `object_file` is written.
    pub format: Format,
    /// `-Fc`
    pub listing_file: Option<String>,
    /// `-Fh`
    pub header_file: Option<String>,
    /// `-Vn`
    pub variable_name: Option<String>,
    /// `-Fe`
    pub messages_file: Option<String>,
    /// `-Fre`
    pub reflection_file: Option<String>,
    /// `-Frs`
    pub root_signature_file: Option<String>,
    /// `-Fsh`
    pub hash_file: Option<String>,
    /// `-Fd`. One that ends in a slash is a folder.
    pub debug_file: Option<String>,
    /// `-Fi`
    pub preprocessed_file: Option<String>,
    /// `-MF`
    pub depfile: Option<String>,
    /// `-MT`
    pub depfile_target: Option<String>,
    /// `-MD`
    pub wants_depfile: bool,
    /// `-H`
    pub show_includes: bool,
    /// The arguments that still matter once the source is preprocessed, but for those that choose outputs.
    pub code_flags: Vec<String>,
    /// The parts that the output goes without.
    stripped: Vec<[u8; 4]>,
    debug: debug::DebugFlags,
    /// Whether `-T` was given.
    has_profile: bool,
    /// Whether glslangValidator was told which API to compile for.
    has_client: bool,
    spirv_version: Option<spirv::Version>,
    output_for_each_input: bool,
    notices: Vec<Diagnostic>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Action {
    #[default]
    Compile,
    /// `-M`
    ListDependencies,
    /// `-link`
    Link,
    /// `-dumpbin`
    Disassemble,
    Help,
    Version,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Format {
    #[default]
    Binary,
    Assembly,
    /// Hexadecimal words, apart by commas.
    Words,
    BracedWords,
    /// A C array of words with this name.
    WordArray(String),
}

impl Command {
    /// Reads the input, in the tool's language.
    pub fn source(&self, files: &dyn Files) -> Result<Source, String> {
        let source = Source::read(self.input.as_deref().ok_or("no input file")?, files)?;
        let language = match (self.tool, source.language) {
            (Tool::Glslc | Tool::Glslang, _) => Language::Glsl(Language::glsl_stage_of(&source.name)),
            // Some projects give HLSL files GLSL's extensions.
            (Tool::Dxc, Language::Glsl(_)) => Language::Hlsl,
            (Tool::Dxc, language) => language,
        };
        Ok(Source { language, ..source })
    }

    pub fn request(&self) -> Request {
        Request { target: self.target, form: self.form }
    }

    /// What is to be said about the command line itself. `-WX` does not make it an error.
    pub fn notices(&self) -> String {
        let warnings = Warnings { as_errors: false, ..self.options.warnings.clone() };
        let shown = self.notices.iter().filter_map(|notice| warnings.apply(notice, &Default::default()));
        shown.map(|notice| SourceMap::default().render(&notice).to_string()).collect()
    }

    /// Keeps the first notice of each group.
    fn notice(&mut self, group: &'static str, message: String) {
        if self.notices.iter().all(|notice| notice.severity != Severity::Warning(group)) {
            self.notices.push(*Diagnostic::warning(group, Loc::default(), message));
        }
    }
}
