//! Diagnostics as text: the line that editors parse, then the source with a mark under it.

use std::fmt;

use crate::{Diagnostic, Severity, SourceMap, Span};

/// How many bytes of a long line are shown on each side of the mark.
const CONTEXT: usize = 120;

/// How many of the `#include`s that lead to a diagnostic are shown.
const INCLUDES_SHOWN: usize = 10;

impl SourceMap {
    /// A diagnostic with its notes, ending in a newline.
    pub fn render<'a>(&'a self, diagnostic: &'a Diagnostic) -> impl fmt::Display + 'a {
        fmt::from_fn(move |out| {
            let Diagnostic { severity, span, message, notes } = diagnostic;
            match severity {
                Severity::Error => self.render_one(out, *span, format_args!("error: {message}"))?,
                Severity::Warning(group) => {
                    self.render_one(out, *span, format_args!("warning: {message} [-W{group}]"))?
                }
            }
            for note in notes {
                self.render_one(out, note.span, format_args!("note: {}", note.message))?;
            }
            let includer = |at| self.inclusion(at)?.included_at;
            let includers = std::iter::successors(includer(span.loc()), |&at| includer(at));
            for position in includers.take(INCLUDES_SHOWN).filter_map(|at| self.position(at)) {
                writeln!(out, "  included from {}:{}", Printable(position.file), position.line)?;
            }
            Ok(())
        })
    }

    fn render_one(&self, out: &mut fmt::Formatter, span: Span, message: fmt::Arguments) -> fmt::Result {
        let message = message.to_string();
        let (Some(position), Some(inclusion)) = (self.position(span.loc()), self.inclusion(span.loc())) else {
            return writeln!(out, "{}", Printable(&message));
        };
        writeln!(out, "{}:{}:{}: {}", Printable(position.file), position.line, position.column, Printable(&message))?;

        let text = inclusion.file.text();
        let at = (span.start - inclusion.start) as usize;
        let start = text.floor_char_boundary(at - CONTEXT.min(position.column as usize - 1));
        let at = text.floor_char_boundary(at);
        let rest = &text[at..text.floor_char_boundary(at + CONTEXT)];
        let rest = rest.split(['\n', '\r']).next().unwrap_or_default();
        writeln!(out, "{}{}", Printable(&text[start..at]), Printable(rest))?;
        let indent: String = text[start..at].chars().map(|before| if before == '\t' { '\t' } else { ' ' }).collect();
        let marked = &rest[..rest.floor_char_boundary(span.end.saturating_sub(span.start) as usize)];
        writeln!(out, "{indent}^{}", "~".repeat(marked.chars().count().saturating_sub(1)))
    }
}

/// Text with the control characters that a terminal would obey replaced.
struct Printable<'a>(&'a str);

impl fmt::Display for Printable<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let obeyed = |c: char| c.is_control() && !matches!(c, '\t' | '\n');
        let mut pieces = self.0.split(obeyed);
        out.write_str(pieces.next().unwrap_or_default())?;
        pieces.try_for_each(|piece| write!(out, "{}{piece}", char::REPLACEMENT_CHARACTER))
    }
}
