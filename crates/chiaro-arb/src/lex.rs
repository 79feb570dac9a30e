//! Tokens, read one ahead.

use std::fmt::Display;

use chiaro_source::{Diagnostic, Loc, Result, Span};

#[derive(Clone, Copy)]
pub struct Lexer<'a> {
    /// The next word, number, `..` or single mark. It is empty at the end of the text.
    pub token: &'a str,
    pub span: Span,
    rest: &'a str,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str, start: Loc) -> Lexer<'a> {
        let mut lexer = Lexer { token: "", span: start.into(), rest: text };
        lexer.advance();
        lexer
    }

    /// Gives the token that it steps over.
    pub fn advance(&mut self) -> &'a str {
        let mut text = self.rest.trim_ascii_start();
        while text.starts_with('#') {
            text = text[text.find(['\n', '\r']).unwrap_or(text.len())..].trim_ascii_start();
        }
        let start = self.span.end + (self.rest.len() - text.len()) as u32;
        let (token, rest) = text.split_at(token_length(text));
        (self.span, self.rest) = (Span { start, end: start + token.len() as u32 }, rest);
        std::mem::replace(&mut self.token, token)
    }

    pub fn eat(&mut self, token: &str) -> bool {
        self.token == token && self.advance() == token
    }

    pub fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(format_args!("`{token}`"))) }
    }

    pub fn expected(&self, what: impl Display) -> Box<Diagnostic> {
        match self.token {
            "" => self.error(format!("expected {what}, found the end of the text")),
            token => self.error(format!("expected {what}, found `{}`", token.escape_debug())),
        }
    }

    pub fn error(&self, message: impl Into<String>) -> Box<Diagnostic> {
        Diagnostic::error(self.span, message)
    }

    /// Takes a dot and one of these words, if they are next.
    pub fn eat_field(&mut self, words: &[&'static str]) -> Option<&'static str> {
        let mut ahead = *self;
        let word = ahead.eat(".").then(|| words.iter().find(|word| ahead.eat(word)))??;
        *self = ahead;
        Some(word)
    }

    pub fn field(&mut self, words: &[&'static str]) -> Result<&'static str> {
        self.eat_field(words).ok_or_else(|| {
            self.eat(".");
            self.expected(words.iter().map(|word| format!("`.{word}`")).collect::<Vec<_>>().join(" or "))
        })
    }

    pub fn integer_below(&mut self, limit: u32) -> Result<u32> {
        let integer = self.token.parse().ok().filter(|&integer| integer < limit);
        let integer = integer.ok_or_else(|| self.expected(format_args!("an integer below {limit}")))?;
        self.advance();
        Ok(integer)
    }

    pub fn index_below(&mut self, limit: u32) -> Result<u32> {
        self.expect("[")?;
        let index = self.integer_below(limit)?;
        self.expect("]").map(|()| index)
    }

    /// An index that is 0 if it is left out.
    pub fn optional_index_below(&mut self, limit: u32) -> Result<u32> {
        if self.token == "[" { self.index_below(limit) } else { Ok(0) }
    }

    /// Takes a sign if there is one, and says whether it is a minus.
    pub fn eat_sign(&mut self) -> bool {
        !self.eat("+") && self.eat("-")
    }

    pub fn at_number(&self) -> bool {
        matches!(self.token.as_bytes(), [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..])
    }

    pub fn at_word(&self) -> bool {
        self.token.bytes().next().is_some_and(is_word_byte) && !self.at_number()
    }

    pub fn signed_number(&mut self) -> Result<f32> {
        let sign = if self.eat_sign() { -1.0 } else { 1.0 };
        let number = self.token.parse::<f32>().ok().filter(|_| self.at_number());
        let number = number.ok_or_else(|| self.expected("a number"))?;
        self.advance();
        Ok(sign * number)
    }
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$')
}

fn token_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let digits_from = |at: usize| at + bytes[at..].iter().take_while(|byte| byte.is_ascii_digit()).count();
    match bytes {
        [b'1'..=b'3', b'D', ..] | [b'.', b'.', ..] => 2,
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => {
            let whole = digits_from(0);
            let has_point = bytes[whole..].starts_with(b".") && !bytes[whole..].starts_with(b"..");
            let end = if has_point { digits_from(whole + 1) } else { whole };
            match bytes[end..] {
                [b'e' | b'E', b'0'..=b'9', ..] | [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => digits_from(end + 2),
                _ => end,
            }
        }
        [first, ..] if is_word_byte(*first) => bytes.iter().take_while(|&&byte| is_word_byte(byte)).count(),
        _ => text.chars().next().map_or(0, char::len_utf8),
    }
}
