//! DXC's command line, which `chiaro dxc`, `chiaro build` and the COM interfaces share.

mod flags;
mod outputs;
mod parse;
mod values;

pub use flags::flag_table;
pub use outputs::{Output, depfile};
pub use parse::split_arguments;

use crate::{Form, Options, Request, Target};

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
    /// `-Fi`
    pub preprocessed_file: Option<String>,
    /// `-MF`
    pub depfile: Option<String>,
    /// `-MD`
    pub wants_depfile: bool,
    /// `-H`
    pub show_includes: bool,
    /// Whether `-T` was given.
    pub has_profile: bool,
    /// The first flag that asks for debug information.
    pub debug_flag: Option<String>,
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
        let warnings = &self.options.warnings;
        let ignored = warnings
            .levels
            .iter()
            .rev()
            .find(|level| level.0 == "debug-info")
            .is_some_and(|level| level.1 == crate::WarningLevel::Ignored);
        match &self.debug_flag {
            Some(flag) if !warnings.silenced && !ignored && self.form == Form::Binary => {
                format!("warning: {flag}: no debug information was written [-Wdebug-info]\n")
            }
            _ => String::new(),
        }
    }
}
