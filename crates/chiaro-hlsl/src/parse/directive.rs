//! `#pragma pack_matrix`, which may stand between any two tokens.

use std::borrow::Cow;

use chiaro_pp::{Token, TokenKind};
use chiaro_source::{Diagnostic, Diagnostics, Interner};

/// Each change of the default matrix order: the index of the first token that it holds for, and whether it is row-major.
pub struct Packing(Vec<(usize, bool)>);

impl Packing {
    /// Whether matrices at a token are row-major, if a pragma says.
    pub fn at(&self, index: usize) -> Option<bool> {
        self.0[..self.0.partition_point(|&(start, _)| start <= index)].last().map(|&(_, row_major)| row_major)
    }
}

/// The tokens without their directives, and what those said.
pub fn take_directives<'a>(
    tokens: &'a [Token],
    names: &Interner,
    diagnostics: &mut Diagnostics,
) -> (Cow<'a, [Token]>, Packing) {
    let mut packing = Packing(Vec::new());
    if names.find("pack_matrix").is_none() {
        return (Cow::Borrowed(tokens), packing);
    }
    let mut pieces = tokens.split(|token| token.kind == TokenKind::Directive);
    let mut kept = Cow::Borrowed(pieces.next().unwrap_or_default());
    for piece in pieces {
        let end = piece.iter().position(|token| token.kind == TokenKind::DirectiveEnd).unwrap_or(piece.len());
        let words: Vec<&str> = piece[..end].iter().map(|token| names.text(token.text)).collect();
        match words[..] {
            ["pragma", "pack_matrix", _, order @ ("row_major" | "column_major"), _] => {
                packing.0.push((kept.len(), order == "row_major"));
            }
            ["pragma", "pack_matrix", ..] => {
                let message = "expected `pack_matrix(row_major)` or `pack_matrix(column_major)`; the pragma is ignored";
                diagnostics.push(Diagnostic::warning("ignored-pragmas", piece[1].span, message));
            }
            _ => {}
        }
        let rest = piece.get(end + 1..).unwrap_or_default();
        if kept.is_empty() {
            kept = Cow::Borrowed(rest);
        } else {
            let room = tokens.len() - kept.len();
            kept.to_mut().reserve_exact(room);
            kept.to_mut().extend_from_slice(rest);
        }
    }
    (kept, packing)
}
