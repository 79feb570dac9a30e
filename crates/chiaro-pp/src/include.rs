//! Finding, entering and leaving files.

use std::sync::Arc;

use chiaro_source::scan::places_of;
use chiaro_source::{Diagnostic, Limit, Loc, Result, SourceFile, Span, Symbol};
use rustc_hash::FxHashMap;

use crate::TokenKind;
use crate::directive::Conditional;
use crate::lexer::Lexer;
use crate::preprocessor::Preprocessor;
use crate::token::Lexeme;

/// A file that has been loaded.
#[derive(Debug)]
pub struct Header {
    path: Arc<str>,
    file: Arc<SourceFile>,
    /// It said `#pragma once`.
    pub once: bool,
    /// While this macro is defined, the file is empty.
    pub guard: Option<Symbol>,
}

#[derive(Debug, Default)]
pub struct Headers {
    list: Vec<Header>,
    /// Every path that has been tried, with `.` and `..` resolved.
    by_path: FxHashMap<String, Option<usize>>,
    by_identity: FxHashMap<u128, usize>,
}

/// A file that is being read.
#[derive(Debug)]
pub struct Frame {
    header: usize,
    first_token: Loc,
    /// How many conditionals were open when it was entered.
    outer_conditionals: usize,
    /// Where reading goes on after it.
    includer: Lexer,
}

impl Headers {
    pub fn add(&mut self, path: &str, file: Arc<SourceFile>) -> usize {
        let new = self.list.len();
        let index = file.identity().map_or(new, |identity| *self.by_identity.entry(identity).or_insert(new));
        if index == new {
            self.list.push(Header { path: path.into(), file, once: false, guard: None });
        }
        self.by_path.insert(resolve_dots(path), Some(index));
        index
    }

    pub fn main_path(&self) -> &str {
        &self.list[0].path
    }
}

fn is_absolute(path: &str) -> bool {
    matches!(path.as_bytes(), [b'/', ..] | [_, b':', b'/', ..])
}

fn join(folder: &str, name: &str) -> String {
    let slash = if folder.is_empty() || folder.ends_with(['/', '\\']) { "" } else { "/" };
    let mut path = with_slashes([folder, slash, name.trim_start_matches("./")].concat());
    if path.starts_with("./") && !path.starts_with(".//") {
        path.drain(..2);
    }
    path
}

fn with_slashes(path: String) -> String {
    if path.contains('\\') { path.replace('\\', "/") } else { path }
}

fn resolve_dots(path: &str) -> String {
    let path = with_slashes(path.to_owned());
    let (mut parts, mut start) = (Vec::with_capacity(16), 0);
    for end in places_of(path.as_bytes(), |byte| byte == b'/').chain([path.len()]) {
        match &path[start..end] {
            "." => {}
            "" if start > 0 => {}
            ".." if parts.last().is_some_and(|last| !matches!(*last, ".." | "")) => drop(parts.pop()),
            part => parts.push(part),
        }
        start = end + 1;
    }
    let is_plain = parts.iter().map(|part| part.len() + 1).sum::<usize>() == start;
    if is_plain { path } else { parts.join("/") }
}

impl Preprocessor<'_> {
    pub fn enter(&mut self, header: usize, included_at: Option<Loc>) -> Result<()> {
        let Header { path, file, .. } = &self.headers.list[header];
        let start = self.sources.add(path.clone(), file.clone(), included_at, self.budget)?;
        let includer = std::mem::replace(&mut self.lexer, Lexer::replaying(file.clone(), start));
        self.out.warning_pragmas.mark(Loc(start));
        let first_token = self.lexer.skip_to_token();
        self.frames.push(Frame { header, first_token, outer_conditionals: self.conditionals.len(), includer });
        Ok(())
    }

    /// Returns to the file that included this one, if one did.
    pub fn leave(&mut self) -> bool {
        if self.frames.len() == 1 {
            return false;
        }
        self.check_file_end();
        if let Some(frame) = self.frames.pop() {
            self.lexer = frame.includer;
        }
        self.out.warning_pragmas.mark(self.lexer.loc());
        true
    }

    pub fn check_file_end(&mut self) {
        if let Some(at) = self.lexer.open_comment() {
            self.error(at, "unterminated /* comment");
        }
        let outer = self.frame().outer_conditionals;
        for open in self.conditionals.drain(outer..) {
            self.diagnostics.push(Diagnostic::error(open.span, "unterminated conditional directive"));
        }
    }

    fn frame(&self) -> &Frame {
        &self.frames[self.frames.len() - 1]
    }

    pub fn current_header(&mut self) -> &mut Header {
        let header = self.frame().header;
        &mut self.headers.list[header]
    }

    pub fn is_first_in_file(&self, at: Loc) -> bool {
        self.frame().first_token == at
    }

    /// The conditionals that this file has opened.
    pub fn open_conditionals(&self) -> &[Conditional] {
        &self.conditionals[self.frame().outer_conditionals..]
    }

    pub fn include(&mut self, directive: Lexeme) -> Result<()> {
        let written = match self.lexer.header_name() {
            Some(written) => Some(written),
            None => {
                let line = self.rest_of_line();
                self.computed_name(&line, directive.span)?
            }
        };
        self.end_of_directive(directive);
        let Some((written, at)) = written else { return Ok(()) };
        if self.is_nested() {
            return Err(Diagnostic::error(at, "#include is not supported inside the arguments of a macro"));
        }
        let Some(header) = self.find(&written, at)? else {
            return Err(Diagnostic::error(at, format!("'{}' file not found", &written[1..written.len() - 1])));
        };
        let Header { once, guard, .. } = self.headers.list[header];
        if once || guard.is_some_and(|guard| self.macros.find(guard).is_some()) {
            return Ok(());
        }
        self.budget.check(Limit::IncludeDepth, self.frames.len() as u64, at)?;
        self.budget.spend(Limit::Includes, 1, at)?;
        self.enter(header, Some(at.loc()))
    }

    pub fn has_include(&mut self, operand: &[Lexeme], at: Span) -> Result<bool> {
        match self.computed_name(operand, at)? {
            Some((written, at)) => Ok(self.find(&written, at)?.is_some()),
            None => Ok(false),
        }
    }

    /// The `"name"` or `<name>` that tokens spell.
    fn computed_name(&mut self, tokens: &[Lexeme], at: Span) -> Result<Option<(String, Span)>> {
        let is_literal = tokens.first().is_some_and(|first| first.kind == TokenKind::Less);
        let tokens = if is_literal { tokens.to_vec() } else { self.expand_all(tokens)? };
        let name = match tokens[..] {
            [Lexeme { kind: TokenKind::String, .. }, ..] => &tokens[..1],
            [Lexeme { kind: TokenKind::Less, .. }, .., Lexeme { kind: TokenKind::Greater, .. }] => &tokens,
            _ => {
                self.error(tokens.first().map_or(at, |first| first.span), "expected \"FILENAME\" or <FILENAME>");
                return Ok(None);
            }
        };
        let spelled = name.iter().flat_map(|part| [if part.spaced { " " } else { "" }, part.spelling(self.names)]);
        Ok(Some((spelled.collect::<String>().trim_start().to_owned(), name[0].span)))
    }

    /// Searches for a `"name"` beside each file that is being read, innermost first, and then, as for a `<name>`, in
    /// the include folders. Letter case is ignored only if that finds nothing.
    fn find(&mut self, written: &str, at: Span) -> Result<Option<usize>> {
        let name = with_slashes(written[1..written.len() - 1].to_owned());
        let beside = if written.starts_with('"') { self.frames.len() } else { 0 };
        let places = if is_absolute(&name) { 1 } else { beside + self.options.include_folders.len() };
        for ignoring_case in [false, true] {
            for place in 0..places {
                let folder = if is_absolute(&name) {
                    ""
                } else if place < beside {
                    let includer = &self.headers.list[self.frames[beside - 1 - place].header].path;
                    &includer[..includer.rfind(['/', '\\']).map_or(0, |slash| slash + 1)]
                } else {
                    &self.options.include_folders[place - beside]
                };
                let path = join(folder, &name);
                let path = if ignoring_case { self.files.find_ignoring_case(&path) } else { Some(path) };
                if let Some(path) = path
                    && let Some(header) = self.load(path, at)?
                {
                    return Ok(Some(header));
                }
            }
        }
        Ok(None)
    }

    fn load(&mut self, path: String, at: Span) -> Result<Option<usize>> {
        let key = resolve_dots(&path);
        if let Some(&known) = self.headers.by_path.get(&key) {
            return Ok(known);
        }
        // Windows resolves `..` without looking at the folder before it, which need not exist.
        for path in std::iter::once(&path).chain(Some(&key).filter(|key| **key != path)) {
            let file = self
                .files
                .read(path)
                .map_err(|error| Diagnostic::error(at, format!("cannot read '{path}': {error}")))?;
            if let Some(file) = file {
                self.out.included.push(path.clone());
                return Ok(Some(self.headers.add(path, file)));
            }
        }
        self.headers.by_path.insert(key, None);
        Ok(None)
    }
}
