//! Finds where a token or a comment ends. These are pure functions of the text.

use std::borrow::Cow;

use chiaro_source::scan::{is_line_break, is_name_byte, places_of, skip_far_while, skip_while};

use crate::TokenKind;

#[inline(always)]
pub fn is_word_byte(byte: u8) -> bool {
    is_name_byte(byte) | (byte == b'$')
}

/// Skips each backslash that joins two lines. Spaces may follow such a backslash.
pub fn skip_splices(bytes: &[u8], mut at: usize) -> usize {
    while bytes.get(at) == Some(&b'\\') {
        let end = at + 1 + bytes[at + 1..].iter().take_while(|&&byte| matches!(byte, b' ' | b'\t')).count();
        match bytes[end..] {
            [b'\r', b'\n', ..] => at = end + 2,
            [b'\n' | b'\r', ..] => at = end + 1,
            _ => break,
        }
    }
    at
}

/// The backslash that joins the line break at `at` to the next line, if there is one.
#[inline]
pub fn splice_before(bytes: &[u8], at: usize) -> Option<usize> {
    let line = match bytes[..=at] {
        [ref line @ .., b'\r', b'\n'] | [ref line @ .., b'\n' | b'\r'] => line,
        _ => return None,
    };
    line.iter().rposition(|byte| !matches!(byte, b' ' | b'\t')).filter(|&last| line[last] == b'\\')
}

pub fn remove_splices(text: &str) -> Cow<'_, str> {
    if !text.contains('\\') {
        return text.into();
    }
    let (mut joined, mut at) = (String::new(), 0);
    while let Some(c) = {
        at = skip_splices(text.as_bytes(), at);
        text[at..].chars().next()
    } {
        joined.push(c);
        at += c.len_utf8();
    }
    joined.into()
}

/// The first line break from `at` that no backslash joins, or the end of the text.
pub fn line_end(bytes: &[u8], mut at: usize) -> usize {
    loop {
        at = skip_far_while(bytes, at, |byte| !is_line_break(byte));
        if at == bytes.len() || splice_before(bytes, at).is_none() {
            return at;
        }
        at += 1;
    }
}

/// Just past the `*/` of a comment whose text starts at `start`.
pub fn comment_end(bytes: &[u8], start: usize) -> Option<usize> {
    let is_after_star = |&slash: &usize| {
        let mut before = slash;
        while let Some(backslash) = splice_before(bytes, before - 1) {
            before = backslash;
        }
        before > start && bytes[before - 1] == b'*'
    };
    places_of(&bytes[start..], |byte| byte == b'/').map(|offset| start + offset).find(is_after_star).map(|at| at + 1)
}

/// The kind and the end of the token at `start`. With `SPLICED`, it reads through joined lines.
#[inline(always)]
pub fn token<const SPLICED: bool>(text: &str, start: usize) -> (TokenKind, usize) {
    use TokenKind::*;
    let first = text.as_bytes()[start];
    let mut cursor = Cursor::<SPLICED> { text, at: start + 1 };
    let kind = match first {
        b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'$' => cursor.word(),
        b'0'..=b'9' => cursor.number(first),
        b'(' => OpenParen,
        b')' => CloseParen,
        b'[' => OpenBracket,
        b']' => CloseBracket,
        b'{' => OpenBrace,
        b'}' => CloseBrace,
        b',' => Comma,
        b';' => Semicolon,
        b'?' => Question,
        b'~' => Tilde,
        b'.' if cursor.peek().is_ascii_digit() => cursor.number(first),
        b'.' if cursor.eat_all(b"..") => Ellipsis,
        b'.' => Dot,
        b':' => cursor.either(b':', ColonColon, Colon),
        b'+' if cursor.eat(b'+') => PlusPlus,
        b'+' => cursor.either(b'=', PlusEq, Plus),
        b'-' if cursor.eat(b'-') => MinusMinus,
        b'-' if cursor.eat(b'>') => Arrow,
        b'-' => cursor.either(b'=', MinusEq, Minus),
        b'*' => cursor.either(b'=', StarEq, Star),
        b'/' => cursor.either(b'=', SlashEq, Slash),
        b'%' => cursor.either(b'=', PercentEq, Percent),
        b'&' if cursor.eat(b'&') => AmpAmp,
        b'&' => cursor.either(b'=', AmpEq, Amp),
        b'|' if cursor.eat(b'|') => PipePipe,
        b'|' => cursor.either(b'=', PipeEq, Pipe),
        b'^' if cursor.eat(b'^') => CaretCaret,
        b'^' => cursor.either(b'=', CaretEq, Caret),
        b'<' if cursor.eat(b'<') => cursor.either(b'=', ShlEq, Shl),
        b'<' => cursor.either(b'=', LessEq, Less),
        b'>' if cursor.eat(b'>') => cursor.either(b'=', ShrEq, Shr),
        b'>' => cursor.either(b'=', GreaterEq, Greater),
        b'=' => cursor.either(b'=', EqEq, Eq),
        b'!' => cursor.either(b'=', BangEq, Bang),
        b'#' => cursor.either(b'#', HashHash, Hash),
        b'"' => cursor.quoted(first, String),
        b'\'' => cursor.quoted(first, Char),
        _ => {
            cursor.at = text.ceil_char_boundary(start + 1);
            if text[start..].starts_with(char::is_alphabetic) { cursor.word() } else { Stray }
        }
    };
    (kind, cursor.at)
}

/// `at` is the end of what has been read.
struct Cursor<'a, const SPLICED: bool> {
    text: &'a str,
    at: usize,
}

impl<const SPLICED: bool> Cursor<'_, SPLICED> {
    #[inline(always)]
    fn next_index(&self) -> usize {
        if SPLICED { skip_splices(self.text.as_bytes(), self.at) } else { self.at }
    }

    #[inline(always)]
    fn peek(&self) -> u8 {
        let (bytes, next) = (self.text.as_bytes(), self.next_index());
        if next < bytes.len() { bytes[next] } else { 0 }
    }

    #[inline(always)]
    fn bump(&mut self) {
        self.at = self.next_index() + 1;
    }

    #[inline(always)]
    fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == byte;
        if found {
            self.bump();
        }
        found
    }

    fn eat_all(&mut self, bytes: &[u8]) -> bool {
        let start = self.at;
        let found = bytes.iter().all(|&byte| self.eat(byte));
        if !found {
            self.at = start;
        }
        found
    }

    #[inline(always)]
    fn either(&mut self, byte: u8, with: TokenKind, without: TokenKind) -> TokenKind {
        if self.eat(byte) { with } else { without }
    }

    #[inline(always)]
    fn word(&mut self) -> TokenKind {
        loop {
            while is_word_byte(self.peek()) {
                self.bump();
            }
            if self.peek().is_ascii() || !self.text[self.next_index()..].starts_with(char::is_alphanumeric) {
                return TokenKind::Word;
            }
            self.at = self.text.ceil_char_boundary(self.next_index() + 1);
        }
    }

    fn number(&mut self, first: u8) -> TokenKind {
        let exponent = if first == b'0' && self.peek().eq_ignore_ascii_case(&b'x') { b'p' } else { b'e' };
        let mut previous = first;
        loop {
            let byte = self.peek();
            let signs_exponent = matches!(byte, b'+' | b'-') && previous.to_ascii_lowercase() == exponent;
            if is_word_byte(byte) || byte == b'.' || signs_exponent {
                self.bump();
            } else if !(byte == b'#' && self.eat_all(b"#INF")) {
                return TokenKind::Number;
            }
            previous = byte;
        }
    }

    /// A literal that its line does not close is one stray token.
    fn quoted(&mut self, quote: u8, kind: TokenKind) -> TokenKind {
        let bytes = self.text.as_bytes();
        let mut escaping = false;
        loop {
            if !escaping {
                let is_plain = |byte| (byte != quote) & (byte != b'\\') & !is_line_break(byte);
                self.at = skip_while(bytes, self.at, is_plain);
            }
            let next = skip_splices(bytes, self.at);
            let Some(&byte) = bytes.get(next).filter(|byte| !matches!(byte, b'\n' | b'\r')) else {
                return TokenKind::Stray;
            };
            self.at = next + 1;
            if byte == quote && !escaping {
                return kind;
            }
            escaping = byte == b'\\' && !escaping;
        }
    }
}
