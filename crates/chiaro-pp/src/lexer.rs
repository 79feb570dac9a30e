//! Reads one file: as tokens, or by skipping whole lines without making any.

use std::sync::Arc;

use chiaro_source::{Inclusion, Interner, Loc, SourceFile, Span, Symbol};
use memchr::{memchr2, memchr3};

use crate::token::Lexeme;
use crate::{TokenKind, scan};

#[derive(Clone, Debug)]
pub struct Lexer {
    file: Arc<SourceFile>,
    /// The offset of the file's first byte in the source map.
    base: u32,
    at: usize,
    /// No token has been read on this line.
    at_line_start: bool,
    /// Where a comment that never ends begins.
    pub open_comment: Option<Loc>,
}

impl Lexer {
    pub fn new(file: Arc<SourceFile>, base: u32) -> Lexer {
        Lexer { file, base, at: 0, at_line_start: true, open_comment: None }
    }

    pub fn resume(inclusion: &Inclusion, at: Loc) -> Lexer {
        Lexer { at: (at.0 - inclusion.start) as usize, ..Lexer::new(inclusion.file.clone(), inclusion.start) }
    }

    #[inline]
    pub fn loc(&self) -> Loc {
        Loc(self.base + self.at as u32)
    }

    #[inline]
    fn bytes(&self) -> &[u8] {
        self.file.text().as_bytes()
    }

    /// The next token. A `#` that starts a line is a `Directive`.
    #[inline(always)]
    pub fn next(&mut self, names: &mut Interner) -> Lexeme {
        let spaced = self.skip_space::<true>();
        let mut lexeme = self.token(spaced, names);
        if self.at_line_start && lexeme.kind == TokenKind::Hash {
            lexeme.kind = TokenKind::Directive;
        }
        self.at_line_start = false;
        lexeme
    }

    /// The next token of this line, or `DirectiveEnd`.
    pub fn next_in_line(&mut self, names: &mut Interner) -> Lexeme {
        let spaced = self.skip_space::<false>();
        match self.bytes().get(self.at) {
            None | Some(b'\n' | b'\r') => Lexeme::new(TokenKind::DirectiveEnd, Symbol::EMPTY, self.loc().into()),
            _ => self.token(spaced, names),
        }
    }

    /// The first byte of the next token, which is left unread.
    pub fn peek(&mut self) -> Option<u8> {
        let (at, at_line_start) = (self.at, self.at_line_start);
        self.skip_space::<true>();
        let byte = self.bytes().get(self.at).copied();
        (self.at, self.at_line_start) = (at, at_line_start);
        byte
    }

    /// Moves to the next token and says where that is.
    pub fn skip_to_token(&mut self) -> Loc {
        self.skip_space::<true>();
        self.loc()
    }

    /// Whether a `(` comes next with no space before it.
    pub fn touches_parenthesis(&self) -> bool {
        self.bytes().get(scan::skip_splices(self.bytes(), self.at)) == Some(&b'(')
    }

    #[inline(always)]
    fn token(&mut self, spaced: bool, names: &mut Interner) -> Lexeme {
        let (text, start) = (self.file.text(), self.at);
        if start == text.len() {
            return Lexeme::new(TokenKind::End, Symbol::EMPTY, self.loc().into());
        }
        let (mut kind, mut end) = scan::token::<false>(text, start);
        let mut symbol = Symbol::EMPTY;
        if text.as_bytes().get(end) == Some(&b'\\') || matches!(kind, TokenKind::String | TokenKind::Char) {
            (kind, end, symbol) = spliced_token(text, start, names);
        } else if matches!(kind, TokenKind::Word | TokenKind::Number | TokenKind::Stray) {
            symbol = names.intern(&text[start..end]);
        }
        self.at = end;
        let span = Span { start: self.base + start as u32, end: self.base + end as u32 };
        Lexeme { kind, spaced, painted: false, text: symbol, span }
    }

    /// Skips white space and comments, and says whether there were any.
    #[inline(always)]
    fn skip_space<const ACROSS_LINES: bool>(&mut self) -> bool {
        let mut spaced = false;
        loop {
            let (bytes, mut at) = (self.file.text().as_bytes(), self.at);
            while at < bytes.len() {
                match bytes[at] {
                    b' ' | b'\t' => {}
                    b'\n' | b'\r' if ACROSS_LINES => self.at_line_start = true,
                    _ => break,
                }
                at += 1;
            }
            spaced |= at != self.at;
            self.at = at;
            match bytes.get(at).copied() {
                Some(b'/') if self.skip_comment() => spaced = true,
                Some(b'\\') if self.skip_splices() => {}
                Some(0 | 0x0b | 0x0c | 0x1a | 0x80..) if self.skip_unusual_space() => spaced = true,
                _ => return spaced,
            }
        }
    }

    fn skip_splices(&mut self) -> bool {
        let start = self.at;
        self.at = scan::skip_splices(self.bytes(), start);
        self.at != start
    }

    #[cold]
    fn skip_unusual_space(&mut self) -> bool {
        let rest = &self.file.text()[self.at..];
        let after = rest.strip_prefix(|c: char| c.is_whitespace() || matches!(c, '\0' | '\x1a' | '\u{feff}'));
        after.inspect(|after| self.at += rest.len() - after.len()).is_some()
    }

    /// Skips the comment that the `/` here begins, if it begins one.
    fn skip_comment(&mut self) -> bool {
        let bytes = self.file.text().as_bytes();
        let second = scan::skip_splices(bytes, self.at + 1);
        self.at = match bytes.get(second) {
            Some(b'/') => scan::line_end(bytes, second),
            Some(b'*') => scan::comment_end(bytes, second + 1).unwrap_or_else(|| {
                self.open_comment = Some(Loc(self.base + self.at as u32));
                bytes.len()
            }),
            _ => return false,
        };
        true
    }

    /// Moves to the line break that ends this line, and returns the text that it passed.
    pub fn skip_line(&mut self) -> &str {
        let start = self.at;
        loop {
            let text = self.file.text();
            let bytes = text.as_bytes();
            let stop = memchr3(b'\n', b'\r', b'/', &bytes[self.at..]).map_or(bytes.len(), |far| self.at + far);
            if bytes.get(stop) != Some(&b'/') {
                let joined = stop < bytes.len() && scan::splice_before(bytes, stop).is_some();
                // A literal may run on into the next line, and hide a `/*` there.
                if joined && self.skip_literals(stop) {
                    continue;
                }
                self.at = stop + usize::from(joined);
                if !joined {
                    return &self.file.text()[start..stop];
                }
            } else if !self.skip_literals(stop) {
                self.at = stop;
                if !self.skip_comment() {
                    self.at += 1;
                }
            }
        }
    }

    /// Skips the literals that begin before `stop`, and says whether one of them holds it.
    fn skip_literals(&mut self, stop: usize) -> bool {
        let text = self.file.text();
        while let Some(quote) = text.as_bytes().get(self.at..stop).and_then(|part| memchr2(b'"', b'\'', part)) {
            self.at = scan::token::<true>(text, self.at + quote).1;
        }
        self.at > stop
    }

    /// Skips lines up to the next directive and reads its `#`. It returns false at the end of the file.
    pub fn skip_to_directive(&mut self) -> bool {
        loop {
            self.skip_line();
            self.skip_space::<true>();
            match self.bytes().get(self.at) {
                None => return false,
                Some(b'#') => break,
                Some(_) => {}
            }
        }
        (self.at, self.at_line_start) = (self.at + 1, false);
        true
    }

    /// Reads a `"name"` or `<name>`, in which a backslash is no escape, if one comes next. It keeps its delimiters.
    pub fn header_name(&mut self) -> Option<(String, Span)> {
        self.skip_space::<false>();
        let rest = &self.file.text()[self.at..];
        let close = match rest.bytes().next()? {
            b'"' => b'"',
            b'<' => b'>',
            _ => return None,
        };
        let last = 1 + memchr3(close, b'\n', b'\r', &rest.as_bytes()[1..])?;
        let name = rest[..=last].to_owned();
        let start = self.loc().0;
        (rest.as_bytes()[last] == close).then(|| {
            self.at += name.len();
            (name, Span { start, end: self.loc().0 })
        })
    }
}

#[cold]
fn spliced_token(text: &str, start: usize, names: &mut Interner) -> (TokenKind, usize, Symbol) {
    let (kind, end) = scan::token::<true>(text, start);
    let punctuation = !kind.spelling().is_empty();
    (kind, end, if punctuation { Symbol::EMPTY } else { names.intern(&scan::remove_splices(&text[start..end])) })
}
