//! Tokens back to text that compiles to the same tokens, on the same lines.

use std::fmt::Write;

use chiaro_source::{Interner, SourceMap};

use crate::token::escape;
use crate::{Token, TokenKind, scan};

/// A longer gap between lines gets a `#line`.
const MOST_EMPTY_LINES: u32 = 8;

pub fn print(tokens: &[Token], names: &Interner, sources: &SourceMap) -> String {
    let mut out = String::new();
    let (mut file, mut line) = (None, 0);
    // The last token on the current line of output.
    let mut previous = "";
    // What has been printed of the current file. Tokens of a macro that point back into it stay on the line.
    let mut reached = 0..0;
    // Nothing may come before GLSL's `#version`, not even a `#line`.
    let mut in_directive =
        matches!(tokens, [hash, name, ..] if hash.kind == TokenKind::Directive && name.spelling(names) == "version");
    for &token in tokens {
        match token.kind {
            TokenKind::End => break,
            TokenKind::Directive | TokenKind::DirectiveEnd if !previous.is_empty() => {
                out.push('\n');
                (line, previous, reached) = (u32::saturating_add(line, 1), "", 0..0);
            }
            _ => {}
        }
        if !in_directive
            && !reached.contains(&token.span.start)
            && let Some(position) = sources.position(token.span.loc())
        {
            let gap =
                position.line.checked_sub(line).filter(|&gap| gap <= MOST_EMPTY_LINES && file == Some(position.file));
            if gap.is_none() {
                let _ = write!(out, "{}#line {} \"", if previous.is_empty() { "" } else { "\n" }, position.line);
                escape(position.file, &mut out);
                out.push('"');
            }
            if gap != Some(0) {
                out.extend(std::iter::repeat_n('\n', gap.unwrap_or(1) as usize));
                out.extend(std::iter::repeat_n(
                    ' ',
                    if token.kind == TokenKind::Directive { 0 } else { position.column as usize - 1 },
                ));
                previous = "";
            }
            (file, line) = (Some(position.file), position.line);
            reached = sources.inclusion(token.span.loc()).map_or(0, |inclusion| inclusion.start)..token.span.end;
        }
        let spelling = if token.kind == TokenKind::Directive { "#" } else { token.spelling(names) };
        if !previous.is_empty() && (token.spaced || would_join(previous, spelling)) {
            out.push(' ');
        }
        out += spelling;
        previous = spelling;
        in_directive = token.kind == TokenKind::Directive || (in_directive && token.kind != TokenKind::DirectiveEnd);
    }
    if !previous.is_empty() {
        out.push('\n');
    }
    out
}

/// Whether two tokens need a space to stay two.
fn would_join(left: &str, right: &str) -> bool {
    let starts_longer = matches!((left, right.as_bytes().first()), ("/", Some(b'/' | b'*')) | (".", Some(b'.')));
    starts_longer || scan::token::<false>(&[left, right].concat(), 0).1 != left.len()
}
