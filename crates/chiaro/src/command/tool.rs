//! The tools whose command lines are understood.

use super::table::{self, Flag};
use super::{dxc, glsl};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tool {
    #[default]
    Dxc,
    Glslc,
    Glslang,
}

impl Tool {
    pub fn name(self) -> &'static str {
        ["dxc", "glslc", "glslangValidator"][self as usize]
    }

    /// The tool that a program's name means, in any letter case.
    pub fn named(name: &str) -> Option<Tool> {
        let mut tools = [Tool::Dxc, Tool::Glslc, Tool::Glslang].into_iter();
        tools.find(|tool| tool.name().eq_ignore_ascii_case(name)).or((name == "glslang").then_some(Tool::Glslang))
    }

    /// Every flag, as a Markdown table.
    pub fn flag_table(self) -> String {
        table::markdown(self.flags())
    }

    /// The flags that name the output and the depfile.
    pub fn file_flags(self) -> [&'static str; 2] {
        [["-Fo", "-MF"], ["-o", "-MF"], ["-o", "--depfile"]][self as usize]
    }

    pub(super) fn flags(self) -> &'static [Flag] {
        [dxc::FLAGS, glsl::GLSLC, glsl::GLSLANG][self as usize]
    }

    /// Whether a flag chooses what is written, or where.
    pub(super) fn chooses_output(self, name: &str) -> bool {
        let names = match self {
            Tool::Dxc => "Fo Fc Fh Vn Fe Fre Frs Fsh Fd P Fi M MD MF H Vi fcgl dumpbin help version",
            Tool::Glslc => "o c S E mfmt= M MM MD MF MT",
            Tool::Glslang => "o x -vn -variable-name E -depfile",
        };
        names.as_bytes().split(|&byte| byte == b' ').any(|own| own == name.as_bytes())
    }
}
