//! Cuts assembly text into words, with one word of lookahead.

use chiaro_source::scan::{places_of, skip_while};

/// A word of the text and where it starts. It is empty at the end of the text.
#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub text: &'a [u8],
    pub at: usize,
}

impl Token<'_> {
    #[inline]
    pub fn is_opcode(&self) -> bool {
        matches!(self.text, [b'O', b'p', b'A'..=b'Z', ..])
    }
}

pub struct Lexer<'a> {
    text: &'a [u8],
    at: usize,
    pub current: Token<'a>,
    following: Token<'a>,
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Plain,
    Space,
    Comment,
    Punctuation,
    Quote,
    Escape,
}

static CLASSES: [Class; 256] = {
    let mut classes = [Class::Plain; 256];
    let mut byte = 0;
    while byte < 256 {
        classes[byte] = match byte as u8 {
            b' ' | b'\t' | b'\r' | b'\n' => Class::Space,
            b';' => Class::Comment,
            b'(' | b')' | b',' => Class::Punctuation,
            b'"' => Class::Quote,
            b'\\' => Class::Escape,
            _ => Class::Plain,
        };
        byte += 1;
    }
    classes
};

impl<'a> Lexer<'a> {
    pub fn new(text: &'a [u8]) -> Lexer<'a> {
        let none = Token { text: &[], at: 0 };
        let mut lexer = Lexer { text, at: 0, current: none, following: none };
        lexer.next();
        lexer.next();
        lexer
    }

    #[inline]
    pub fn next(&mut self) -> Token<'a> {
        let taken = self.current;
        self.current = self.following;
        self.following = self.scan();
        taken
    }

    /// Whether the current token starts an instruction or ends the text.
    #[inline]
    pub fn at_boundary(&self) -> bool {
        match self.current.text {
            [] => true,
            [b'%', ..] => matches!(self.following.text, b"="),
            _ => self.current.is_opcode(),
        }
    }

    #[inline]
    fn scan(&mut self) -> Token<'a> {
        let (text, mut at) = (self.text, self.at);
        let class = |at: usize| text.get(at).map(|&byte| CLASSES[usize::from(byte)]);
        loop {
            match class(at) {
                Some(Class::Space) => at = skip_while(text, at + 1, |byte| byte == b' '),
                Some(Class::Comment) => at = skip_while(text, at, |byte| byte != b'\n'),
                _ => break,
            }
        }
        let start = at;
        while class(at) == Some(Class::Plain) {
            at = skip_while(text, at + 1, is_surely_plain);
        }
        match class(at) {
            Some(Class::Punctuation) if at == start => at += 1,
            Some(Class::Quote | Class::Escape) => at = end_of_quoted(text, at),
            _ => {}
        }
        self.at = at;
        Token { text: &text[start..at], at: start }
    }
}

/// True of most bytes that are `Plain`, and of no other.
#[inline(always)]
fn is_surely_plain(byte: u8) -> bool {
    (byte >= b'-') & (byte != b';') & (byte != b'\\')
}

fn end_of_quoted(text: &[u8], mut at: usize) -> usize {
    let mut quoting = false;
    while let Some(&byte) = text.get(at) {
        match CLASSES[usize::from(byte)] {
            Class::Escape => at += 1,
            Class::Quote => quoting = !quoting,
            Class::Space | Class::Comment | Class::Punctuation if !quoting => break,
            _ => {}
        }
        at += 1;
    }
    at.min(text.len())
}

/// The bytes that a quoted string stands for: a backslash makes the next byte literal.
pub fn unquote(token: &[u8], out: &mut Vec<u8>) -> Option<()> {
    let mut rest = token.strip_prefix(b"\"")?.strip_suffix(b"\"")?;
    out.clear();
    while let Some(backslash) = places_of(rest, |byte| byte == b'\\').next() {
        out.extend_from_slice(&rest[..backslash]);
        out.push(*rest.get(backslash + 1)?);
        rest = &rest[backslash + 2..];
    }
    out.extend_from_slice(rest);
    (!out.contains(&0)).then_some(())
}
