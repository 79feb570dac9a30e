//! `#pragma` and `_Pragma`. Those that nothing here knows are ignored.

use std::sync::Arc;

use chiaro_source::{Result, SourceFile, Span};

use crate::lexer::Lexer;
use crate::preprocessor::Preprocessor;
use crate::token::{Lexeme, unquote};
use crate::{Dialect, TokenKind, WarningLevel};

impl Preprocessor<'_> {
    /// Obeys the tokens after the word `pragma`.
    pub fn pragma(&mut self, line: &[Lexeme], at: Span) -> Result<()> {
        let word = |index: usize| line.get(index).map_or("", |lexeme| lexeme.spelling(self.names));
        let mut for_parser = self.options.keep_pragmas || self.options.dialect == Dialect::Glsl;
        match (word(0), word(1)) {
            ("once", _) => {
                self.current_header().once = true;
                return Ok(());
            }
            (verb @ ("push_macro" | "pop_macro"), _) => {
                self.save_or_restore_macro(verb == "push_macro", line, at);
                return Ok(());
            }
            ("pack_matrix", _) => for_parser = true,
            ("message", _) => {
                let operand = self.expand_all(&line[1..])?;
                match self.strings(&operand) {
                    Some(message) => self.warn("#pragma-messages", line[0].span, message),
                    None => self.error(line[0].span, "pragma message requires a string"),
                }
            }
            ("dxc" | "clang" | "GCC", "diagnostic") => self.diagnostic_pragma(&line[2..], at),
            _ => {}
        }
        if for_parser {
            let name = Lexeme::new(TokenKind::Word, self.names.intern("pragma"), at);
            self.hand_on(name, line);
        }
        Ok(())
    }

    pub fn pragma_operator(&mut self, operand: &[Lexeme], at: Span) -> Result<()> {
        let operand = self.expand_all(operand)?;
        let Some(text) = self.strings(&operand) else {
            self.error(at, "_Pragma takes a parenthesized string literal");
            return Ok(());
        };
        let mut lexer = Lexer::new(Arc::new(SourceFile::new(text)), 0);
        let tokens = std::iter::repeat_with(|| Lexeme { span: at, ..lexer.next_in_line(self.names) });
        let line: Vec<_> = tokens.take_while(|lexeme| !lexeme.is_end()).collect();
        self.pragma(&line, at)
    }

    /// What the string literals among some tokens say, if there are any.
    fn strings(&self, tokens: &[Lexeme]) -> Option<String> {
        let strings = tokens.iter().filter(|lexeme| lexeme.kind == TokenKind::String);
        strings.map(|string| unquote(string.spelling(self.names))).reduce(|text, more| text + &more)
    }

    fn save_or_restore_macro(&mut self, save: bool, line: &[Lexeme], at: Span) {
        let Some(name) = self.strings(line).filter(|name| name.starts_with(|c: char| c.is_alphabetic() || c == '_'))
        else {
            return self.error(at, "this pragma requires a macro's name in a string");
        };
        let name = self.names.intern(&name);
        let current = self.macros.find(name);
        let saved = self.macros.saved.entry(name).or_default();
        if save {
            saved.push(current);
        } else if let Some(definition) = saved.pop() {
            self.macros.set(name, definition);
        } else {
            self.warn("ignored-pragmas", at, "pragma pop_macro has no matching push_macro");
        }
    }

    fn diagnostic_pragma(&mut self, operands: &[Lexeme], at: Span) {
        let option = self.strings(operands);
        let group = option.as_deref().and_then(|option| option.strip_prefix("-W"));
        let pragmas = &mut self.out.warning_pragmas;
        match (operands.first().map_or("", |verb| verb.spelling(self.names)), group) {
            ("push", _) => pragmas.push(),
            ("pop", _) if pragmas.pop() => {}
            ("pop", _) => self.warn("unknown-pragmas", at, "pragma diagnostic pop has no matching push"),
            ("ignored", Some(group)) => pragmas.set(group, WarningLevel::Ignored),
            ("warning", Some(group)) => pragmas.set(group, WarningLevel::Warning),
            ("error" | "fatal", Some(group)) => pragmas.set(group, WarningLevel::Error),
            _ => self.warn(
                "unknown-pragmas",
                at,
                "expected 'push', 'pop', or 'ignored', 'warning' or 'error' and a \"-Wname\"",
            ),
        }
        self.out.warning_pragmas.mark(self.lexer.loc());
    }
}
