//! The preprocessor's options, its state and its main loop.

use std::fmt::Write;
use std::sync::Arc;

use chiaro_source::{
    Budget, Diagnostic, Diagnostics, Files, Interner, Limit, Result, SourceFile, SourceMap, Span, Symbol,
};

use crate::directive::Conditional;
use crate::expand::Expansions;
use crate::include::{Frame, Headers};
use crate::lexer::Lexer;
use crate::macros::Macros;
use crate::token::{Lexeme, unquote};
use crate::{Token, TokenKind, WarningPragmas, glsl};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Dialect {
    #[default]
    Hlsl,
    /// Hands `#version` and `#extension` to the parser, defines the macros of the version, and numbers files.
    Glsl,
}

/// A macro from the command line.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Define {
    /// The name, with its parameter list if it has one.
    pub name: String,
    pub value: String,
}

impl Define {
    /// Reads `NAME=VALUE`, or `NAME`, whose value is 1.
    pub fn parse(text: &str) -> Define {
        let (name, value) = text.split_once('=').unwrap_or((text, "1"));
        Define { name: name.to_owned(), value: value.to_owned() }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Options<'a> {
    pub dialect: Dialect,
    /// Says which of the names that start with `GL_` are macros with the value 1.
    pub is_known_extension: Option<fn(&str) -> bool>,
    /// Lines of exactly the form `#define NAME VALUE`, which come before `defines`.
    pub predefined: &'a str,
    pub defines: &'a [Define],
    pub include_folders: &'a [String],
    /// Expands the operands of `##` before pasting them, as FXC does.
    pub legacy_macro_expansion: bool,
    /// Hands on every `#pragma` that still has meaning after preprocessing, for printing.
    pub keep_pragmas: bool,
    /// A macro whose string literals are wanted at the end, such as a root signature.
    pub string_macro: Option<&'a str>,
}

/// What the preprocessor shares with the rest of a compile.
pub struct Context<'a> {
    pub files: &'a dyn Files,
    pub sources: &'a mut SourceMap,
    pub names: &'a mut Interner,
    pub budget: &'a Budget,
    pub diagnostics: &'a mut Diagnostics,
}

#[derive(Clone, Debug, Default)]
pub struct Preprocessed {
    /// Ends in `TokenKind::End`.
    pub tokens: Vec<Token>,
    /// The path of each included file, once, in the order of first use.
    pub included: Vec<String>,
    pub warning_pragmas: WarningPragmas,
    /// The text of `Options::string_macro` and the place of its definition, if it is defined.
    pub macro_string: Option<(String, Span)>,
}

/// Preprocesses the file called `name`. If it reports an error, the result is incomplete.
pub fn preprocess<'a>(
    name: &str,
    file: Arc<SourceFile>,
    options: &'a Options<'a>,
    context: Context<'a>,
) -> Preprocessed {
    let Context { files, sources, names, budget, diagnostics } = context;
    let mut preprocessor = Preprocessor {
        lexer: Lexer::new(Arc::default(), 0),
        frames: Vec::new(),
        conditionals: Vec::new(),
        headers: Headers::default(),
        macros: Macros::new(names),
        expansions: Expansions::default(),
        out: Preprocessed::default(),
        line_names_itself: options.dialect == Dialect::Glsl,
        options,
        files,
        sources,
        names,
        budget,
        diagnostics,
    };
    let result = preprocessor.run(name, file);
    preprocessor.diagnostics.report(result);
    let end = Lexeme::new(TokenKind::End, Symbol::EMPTY, preprocessor.lexer.loc().into());
    preprocessor.out.tokens.push(end.token());
    preprocessor.out.warning_pragmas.finish();
    preprocessor.out
}

/// Its methods return an error only when preprocessing cannot go on. They report the others and recover.
pub(crate) struct Preprocessor<'a> {
    /// The lexer of the last of `frames`.
    pub lexer: Lexer,
    pub frames: Vec<Frame>,
    pub conditionals: Vec<Conditional>,
    pub headers: Headers,
    pub macros: Macros,
    pub expansions: Expansions,
    pub out: Preprocessed,
    /// `#line` numbers its own line, not the next, as in desktop GLSL before 3.30.
    pub line_names_itself: bool,
    pub options: &'a Options<'a>,
    pub files: &'a dyn Files,
    pub sources: &'a mut SourceMap,
    pub names: &'a mut Interner,
    pub budget: &'a Budget,
    pub diagnostics: &'a mut Diagnostics,
}

impl Preprocessor<'_> {
    fn run(&mut self, name: &str, file: Arc<SourceFile>) -> Result<()> {
        if self.options.dialect == Dialect::Glsl {
            self.define_number("__VERSION__", glsl::DEFAULT_VERSION);
            self.define_number("__FILE__", 0);
        }
        let main = self.headers.add(name, file);
        self.enter(main, None)?;
        let prelude = self.headers.add("<command line>", Arc::new(SourceFile::new(self.prelude())));
        self.enter(prelude, None)?;
        self.predefine();
        self.read_all()?;
        if let Some(name) = self.options.string_macro {
            self.out.macro_string = self.macro_string(name)?;
        }
        Ok(())
    }

    fn prelude(&self) -> String {
        let mut text = self.options.predefined.to_owned();
        for Define { name, value } in self.options.defines {
            let first_line = |text| str::split(text, ['\n', '\r']).next().unwrap_or_default();
            // The empty line absorbs a backslash at the end of the value.
            let _ = writeln!(text, "#define {} {}\n", first_line(name), first_line(value));
        }
        text
    }

    fn read_all(&mut self) -> Result<()> {
        let mut next_check = 0;
        loop {
            if self.out.tokens.len() >= next_check {
                next_check = self.make_room()?;
            }
            let lexeme = if self.expansions.is_idle() {
                let (macros, out) = (&self.macros, (&mut self.out.tokens, next_check));
                let lexeme = match self.options.is_known_extension {
                    None => self.lexer.copy_while(self.names, out, |name, _| macros.find(name).is_none()),
                    Some(_) => self.lexer.copy_while(self.names, out, |name, names| {
                        macros.find(name).is_none() && !glsl::may_be_extension(names.text(name))
                    }),
                };
                if lexeme.kind == TokenKind::Directive {
                    self.directive(lexeme)?;
                    continue;
                }
                lexeme
            } else {
                self.next_unexpanded()?
            };
            let lexeme = match lexeme.kind {
                TokenKind::End if self.leave() => continue,
                TokenKind::End => break,
                TokenKind::Word if self.lookup(lexeme.text).is_some() => match self.expand(lexeme)? {
                    Some(lexeme) => lexeme,
                    None => continue,
                },
                _ => lexeme,
            };
            self.out.tokens.push(lexeme.token());
        }
        self.check_file_end();
        Ok(())
    }

    /// Checks the budget, and gives the number of tokens at which to check it again.
    fn make_room(&mut self) -> Result<usize> {
        const BETWEEN_CHECKS: usize = 2048;
        let tokens = &mut self.out.tokens;
        let at = tokens.last().map_or(self.lexer.loc().into(), |last| last.span);
        self.budget.check(Limit::Tokens, tokens.len() as u64, at)?;
        if tokens.capacity() <= tokens.len() + BETWEEN_CHECKS {
            tokens.reserve(6 * BETWEEN_CHECKS + tokens.len().min(1 << 14));
        }
        Ok(tokens.len() + BETWEEN_CHECKS)
    }

    /// Expands a macro and joins what its string literals say. Other tokens stand for their spelling.
    fn macro_string(&mut self, name: &str) -> Result<Option<(String, Span)>> {
        let name = self.names.intern(name);
        let Some(id) = self.macros.find(name) else { return Ok(None) };
        let span = self.macros[id].span;
        let mut text = String::new();
        for lexeme in self.expand_all(&[Lexeme::new(TokenKind::Word, name, span)])? {
            match lexeme.kind {
                TokenKind::String => text += &unquote(lexeme.spelling(self.names)),
                _ => text.extend([if lexeme.spaced { " " } else { "" }, lexeme.spelling(self.names)]),
            }
        }
        Ok(Some((text, span)))
    }

    pub fn error(&mut self, at: impl Into<Span>, message: impl Into<String>) {
        self.diagnostics.push(Diagnostic::error(at, message));
    }

    pub fn warn(&mut self, group: &'static str, at: impl Into<Span>, message: impl Into<String>) {
        self.diagnostics.push(Diagnostic::warning(group, at, message));
    }

    pub fn next_in_line(&mut self) -> Lexeme {
        self.lexer.next_in_line(self.names)
    }

    /// The tokens that are left on a directive's line, unexpanded.
    pub fn rest_of_line(&mut self) -> Vec<Lexeme> {
        std::iter::from_fn(|| Some(self.next_in_line()).filter(|lexeme| !lexeme.is_end())).collect()
    }
}
