//! DXC's command line, which `chiaro dxc`, `chiaro build` and the COM interfaces share.

mod flags;
mod outputs;
mod parse;
mod products;
mod values;
mod words;

pub use flags::flag_table;
pub use outputs::{Output, depfile};
pub use products::Products;
pub use values::identifier;
pub use words::{join_arguments, split_arguments};

use chiaro_source::{Diagnostic, Loc, Severity, SourceMap};

use crate::{Form, Options, Request, Target, Warnings};

/// What a command line asks for.
#[derive(Clone, Debug, Default)]
pub struct Command {
    pub action: Action,
    /// The file to read. The COM interfaces need none.
    pub input: Option<String>,
    pub target: Target,
    /// How far to compile.
    pub form: Form,
    pub options: Options,
    /// `-Fo`
    pub object_file: Option<String>,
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
    /// `-Fi`
    pub preprocessed_file: Option<String>,
    /// `-MF`
    pub depfile: Option<String>,
    /// `-MD`
    pub wants_depfile: bool,
    /// `-H`
    pub show_includes: bool,
    /// The arguments that still matter once the source is preprocessed, but for those that choose outputs.
    pub code_flags: Vec<String>,
    /// The parts that the output goes without.
    stripped: Vec<[u8; 4]>,
    /// Whether `-T` was given.
    has_profile: bool,
    notices: Vec<Diagnostic>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Action {
    #[default]
    Compile,
    /// `-M`
    ListDependencies,
    /// `-dumpbin`
    Disassemble,
    Help,
    Version,
}

impl Command {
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
