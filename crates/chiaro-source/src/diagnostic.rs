//! Errors and warnings, as data. Rendering waits until the compile has ended.

use crate::Span;

/// The result of a step that stops at its first error.
pub type Result<T> = std::result::Result<T, Box<Diagnostic>>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Error,
    /// A warning, with the name that `-Wno-` takes.
    Warning(&'static str),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    pub span: Span,
    pub message: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub severity: Severity,
    pub span: Span,
    pub message: String,
    pub notes: Vec<Note>,
}

impl Diagnostic {
    #[cold]
    pub fn error(at: impl Into<Span>, message: impl Into<String>) -> Box<Diagnostic> {
        Box::new(Diagnostic { severity: Severity::Error, span: at.into(), message: message.into(), notes: Vec::new() })
    }

    #[cold]
    pub fn warning(group: &'static str, at: impl Into<Span>, message: impl Into<String>) -> Box<Diagnostic> {
        Box::new(Diagnostic { severity: Severity::Warning(group), ..*Diagnostic::error(at, message) })
    }

    pub fn note(mut self: Box<Self>, at: impl Into<Span>, message: impl Into<String>) -> Box<Diagnostic> {
        self.notes.push(Note { span: at.into(), message: message.into() });
        self
    }
}

/// What a compile has to say, in the order in which it was found.
#[derive(Clone, Debug, Default)]
pub struct Diagnostics {
    list: Vec<Diagnostic>,
    errors: usize,
}

impl Diagnostics {
    #[expect(clippy::boxed_local, reason = "diagnostics travel boxed, to keep results small")]
    pub fn push(&mut self, diagnostic: Box<Diagnostic>) {
        self.errors += usize::from(diagnostic.severity == Severity::Error);
        self.list.push(*diagnostic);
    }

    /// Records the error of a step, if it failed.
    pub fn report<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.push(error)).ok()
    }

    pub fn error_count(&self) -> usize {
        self.errors
    }

    pub fn has_errors(&self) -> bool {
        self.errors > 0
    }

    pub fn as_slice(&self) -> &[Diagnostic] {
        &self.list
    }
}
