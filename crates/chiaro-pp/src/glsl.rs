//! The macros that GLSL defines by its version, and by the extensions that the compiler has.

use chiaro_source::Symbol;

use crate::macros::{Builtin, MacroId};
use crate::preprocessor::Preprocessor;
use crate::token::Lexeme;

/// The version of a shader with no `#version`.
pub const DEFAULT_VERSION: u32 = 110;

pub fn may_be_extension(name: &str) -> bool {
    name.starts_with("GL_")
}

impl Preprocessor<'_> {
    /// The macro of a name. An extension's is made when it is first asked for.
    #[inline(always)]
    pub fn lookup(&mut self, name: Symbol) -> Option<MacroId> {
        match self.macros.find(name) {
            None if self.options.is_known_extension.is_some() => self.define_extension(name),
            found => found,
        }
    }

    fn define_extension(&mut self, name: Symbol) -> Option<MacroId> {
        let (is_known, text) = (self.options.is_known_extension?, self.names.text(name));
        (may_be_extension(text) && is_known(text)).then(|| self.macros.add_builtin(name, Builtin::Number(1)))
    }

    pub fn define_number(&mut self, name: &str, value: u32) {
        self.macros.add_builtin(self.names.intern(name), Builtin::Number(value));
    }

    /// Obeys the operands of `#version`. The parser checks them.
    pub fn set_version(&mut self, line: &[Lexeme]) {
        let word = |index: usize| line.get(index).map_or("", |lexeme| lexeme.spelling(self.names));
        let Ok(version) = word(0).parse() else { return };
        let (es, compatibility) = (word(1) == "es" || version == 100, word(1) == "compatibility");
        let flags = [
            ("GL_ES", es),
            ("GL_es_profile", es && version >= 300),
            ("GL_core_profile", !es && version >= 150),
            ("GL_compatibility_profile", compatibility),
            ("GL_FRAGMENT_PRECISION_HIGH", es || version >= 130),
        ];
        flags.into_iter().filter(|flag| flag.1).for_each(|flag| self.define_number(flag.0, 1));
        self.define_number("__VERSION__", version);
        self.line_names_itself = !es && version < 330;
    }
}
