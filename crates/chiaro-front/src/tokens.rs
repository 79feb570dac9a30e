//! A parser's view of its tokens.

use chiaro_pp::{Token, TokenKind};
use chiaro_source::{Diagnostic, Result, Span};

use crate::BinaryOp;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Cursor {
    pub index: usize,
    /// That of the token there, or `Greater` once the first half of a `>>` has been taken.
    pub kind: TokenKind,
}

impl Cursor {
    #[inline]
    pub fn at(tokens: &[Token], index: usize) -> Cursor {
        Cursor { index, kind: tokens.get(index).map_or(TokenKind::End, |token| token.kind) }
    }
}

/// The error of something that fails because of an error that has been reported. It is never shown.
pub fn already_reported() -> Box<Diagnostic> {
    Diagnostic::error(Span::default(), "")
}

pub trait Tokens {
    /// They end with an `End` token, which is read again and again.
    fn tokens(&self) -> &[Token];
    fn cursor(&self) -> Cursor;
    fn move_to(&mut self, cursor: Cursor);
    fn at_else(&self) -> bool;

    #[inline]
    fn seek(&mut self, index: usize) {
        self.move_to(Cursor::at(self.tokens(), index));
    }

    #[inline]
    fn token_at(&self, index: usize) -> Token {
        let tokens = self.tokens();
        *tokens.get(index).unwrap_or_else(|| &tokens[tokens.len() - 1])
    }

    #[inline]
    fn token(&self) -> Token {
        Token { kind: self.kind(), ..self.token_at(self.cursor().index) }
    }

    #[inline]
    fn kind(&self) -> TokenKind {
        self.cursor().kind
    }

    #[inline]
    fn kind_after(&self, ahead: usize) -> TokenKind {
        Cursor::at(self.tokens(), self.cursor().index + ahead).kind
    }

    #[inline]
    fn span(&self) -> Span {
        self.token().span
    }

    /// From the token at an index to the last one that has been read.
    fn span_since(&self, index: usize) -> Span {
        self.token_at(index).span.to(self.token_at(self.cursor().index.saturating_sub(1)).span)
    }

    #[inline]
    fn advance(&mut self) -> Token {
        let token = self.token();
        self.seek(self.cursor().index + 1);
        token
    }

    #[inline]
    fn eat(&mut self, kind: TokenKind) -> bool {
        let found = self.kind() == kind;
        if found {
            self.seek(self.cursor().index + 1);
        }
        found
    }

    /// Takes an assignment's operator, and gives what it computes first if it is a compound one.
    #[inline]
    fn eat_assignment(&mut self) -> Option<(Option<BinaryOp>, Span)> {
        let compound = BinaryOp::of_assignment(self.kind());
        (self.kind() == TokenKind::Eq || compound.is_some()).then(|| (compound, self.advance().span))
    }

    #[inline]
    fn expect(&mut self, kind: TokenKind) -> Result<()> {
        if self.eat(kind) { Ok(()) } else { Err(self.missing(kind)) }
    }

    #[cold]
    fn missing(&self, kind: TokenKind) -> Box<Diagnostic> {
        let previous = self.token_at(self.cursor().index.saturating_sub(1)).span;
        let at = if kind == TokenKind::Semicolon { previous } else { self.span() };
        Diagnostic::error(at, format!("expected '{}'", kind.spelling()))
    }

    /// The index after the token at `index`, or after the whole group if that token opens one.
    fn after_group(&self, index: usize) -> usize {
        let mut depth = 0_isize;
        for (token, at) in self.tokens().get(index..).unwrap_or_default().iter().zip(index..) {
            depth += match token.kind {
                TokenKind::OpenParen | TokenKind::OpenBracket | TokenKind::OpenBrace => 1,
                TokenKind::CloseParen | TokenKind::CloseBracket | TokenKind::CloseBrace => -1,
                _ => 0,
            };
            if depth <= 0 {
                return at + usize::from(token.kind != TokenKind::End);
            }
        }
        index.max(self.tokens().len() - 1)
    }

    fn skip_group(&mut self) {
        self.seek(self.after_group(self.cursor().index));
    }

    /// Skips from the start of a statement or a declaration to its end, which is no earlier than where it failed.
    fn skip_failed(&mut self, failed_at: usize) {
        while !matches!(self.kind(), TokenKind::CloseBrace | TokenKind::End) {
            let kind = self.kind();
            self.skip_group();
            let is_followed = matches!(self.kind(), TokenKind::Semicolon | TokenKind::Comma);
            let ends = kind == TokenKind::Semicolon || kind == TokenKind::OpenBrace && !is_followed;
            if ends && !self.at_else() && self.cursor().index >= failed_at {
                return;
            }
        }
    }
}
