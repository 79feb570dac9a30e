//! Splits a listing into tokens, and steps through them.

use chiaro_source::Result;

use super::spell::is_name_byte;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A keyword, a number or one mark of punctuation.
    Plain,
    Quoted,
    /// `%`, `@`, `!` or `#`, before a name or a quoted text.
    Sigil(u8),
    /// `!"text"`
    MetadataString,
    Label,
    End,
}

/// Its text has no sigil and no quotation marks.
#[derive(Clone, Copy, Debug)]
pub struct Token<'t> {
    pub kind: Kind,
    pub text: &'t str,
    pub line: u32,
}

/// The comment that stands before a block with no name. Reading it lets a listing be edited without renumbering.
const NUMBERED_LABEL: &str = "; <label>:";

/// The text that a token starts with, what follows it, and whether it was quoted.
fn split_name(text: &str) -> Option<(&str, &str, bool)> {
    if let Some(inside) = text.strip_prefix('"') {
        return inside.split_once('"').filter(|it| !it.0.contains('\n')).map(|(name, rest)| (name, rest, true));
    }
    let end = text.bytes().position(|byte| !is_name_byte(byte) && !b"$+".contains(&byte)).unwrap_or(text.len());
    Some((&text[..end], &text[end..], false))
}

pub struct Cursor<'t> {
    /// The last is `End`.
    tokens: Vec<Token<'t>>,
    pub position: usize,
}

impl<'t> Cursor<'t> {
    pub fn new(listing: &'t str) -> Result<Cursor<'t>> {
        // DXC ends a listing as a C string.
        let (mut tokens, mut rest, mut line) = (Vec::new(), listing.trim_end_matches('\0'), 1);
        while let Some(first) = rest.chars().next() {
            let label = rest.strip_prefix(NUMBERED_LABEL);
            if first.is_ascii_whitespace() || first == ';' && label.is_none() {
                line += u32::from(first == '\n');
                rest = &rest[if first == ';' { rest.find('\n').unwrap_or(rest.len()) } else { 1 }..];
                continue;
            }
            let sigil = rest.strip_prefix(['%', '@', '!', '#']);
            let Some((name, after, quoted)) = split_name(label.or(sigil).unwrap_or(rest)) else {
                fail!("line {line}: a quotation mark is not closed");
            };
            let (kind, text, after) = match after.strip_prefix(':') {
                _ if label.is_some() => (Kind::Label, name, after),
                _ if name.is_empty() && !quoted => {
                    let (mark, after) = rest.split_at(first.len_utf8());
                    (Kind::Plain, mark, after)
                }
                _ if first == '!' && quoted => (Kind::MetadataString, name, after),
                _ if sigil.is_some() => (Kind::Sigil(first as u8), name, after),
                Some(after) => (Kind::Label, name, after),
                None => (if quoted { Kind::Quoted } else { Kind::Plain }, name, after),
            };
            tokens.push(Token { kind, text, line });
            rest = after;
        }
        tokens.push(Token { kind: Kind::End, text: "", line });
        Ok(Cursor { tokens, position: 0 })
    }

    pub fn ahead(&self, distance: usize) -> Token<'t> {
        self.tokens[(self.position + distance).min(self.tokens.len() - 1)]
    }

    pub fn peek(&self) -> Token<'t> {
        self.ahead(0)
    }

    /// An error on the line of the last token that was taken.
    pub fn fault<T>(&self, message: impl std::fmt::Display) -> Result<T> {
        fail!("line {}: {message}", self.tokens[self.position.saturating_sub(1)].line)
    }

    pub fn expected<T>(&self, what: &str) -> Result<T> {
        match self.peek() {
            Token { kind: Kind::End, line, .. } => fail!("line {line}: expected {what}, but the text ends"),
            Token { text, line, .. } => fail!("line {line}: expected {what}, not `{}`", text.escape_debug()),
        }
    }

    /// Takes a token of a kind, if `read` makes something of its text.
    pub fn take_if<T>(&mut self, kind: Kind, read: impl FnOnce(&'t str) -> Option<T>) -> Option<T> {
        let value = Some(self.peek()).filter(|token| token.kind == kind).and_then(|token| read(token.text))?;
        self.position += 1;
        Some(value)
    }

    pub fn take(&mut self, kind: Kind) -> Option<&'t str> {
        self.take_if(kind, Some)
    }

    pub fn word<T>(&mut self, read: impl FnOnce(&'t str) -> Option<T>) -> Option<T> {
        self.take_if(Kind::Plain, read)
    }

    pub fn require<T>(&mut self, kind: Kind, what: &str, read: impl FnOnce(&'t str) -> Option<T>) -> Result<T> {
        self.take_if(kind, read).map_or_else(|| self.expected(what), Ok)
    }

    pub fn number<T: std::str::FromStr>(&mut self) -> Result<T> {
        self.require(Kind::Plain, "a number in range", |text| text.parse().ok())
    }

    /// Takes these plain tokens, if they all come next.
    pub fn eat(&mut self, words: &str) -> bool {
        let is_next = |(distance, word)| self.ahead(distance).kind == Kind::Plain && self.ahead(distance).text == word;
        let found = words.split(' ').enumerate().all(is_next);
        self.position += if found { words.split(' ').count() } else { 0 };
        found
    }

    pub fn expect(&mut self, words: &str) -> Result<()> {
        if self.eat(words) { Ok(()) } else { self.expected(&format!("`{words}`")) }
    }

    /// Whether a list has another item, after `count` of them.
    pub fn continues(&mut self, count: usize, close: &str) -> Result<bool> {
        match self.eat(close) {
            true => Ok(false),
            false if count == 0 || self.eat(",") => Ok(true),
            false => self.expected(&format!("`,` or `{close}`")),
        }
    }

    /// Goes to the next line that starts outside all brackets.
    pub fn skip_statement(&mut self) {
        let mut depth = 0u32;
        while let token = self.peek()
            && token.kind != Kind::End
        {
            match (token.kind, token.text) {
                (Kind::Plain, "{" | "[" | "(") => depth += 1,
                (Kind::Plain, "}" | "]" | ")") => depth = depth.saturating_sub(1),
                _ => {}
            }
            self.position += 1;
            if depth == 0 && self.peek().line != token.line {
                break;
            }
        }
    }

    /// A name or a quoted text, without its escapes.
    pub fn text(&self, escaped: &str) -> Result<String> {
        String::from_utf8(unescape(escaped)).or_else(|_| self.fault("a name is not UTF-8"))
    }
}

pub fn unescape(text: &str) -> Vec<u8> {
    let (mut bytes, mut rest) = (Vec::with_capacity(text.len()), text);
    while let Some((plain, after)) = rest.split_once('\\') {
        bytes.extend(plain.as_bytes());
        let byte = after.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok());
        bytes.push(byte.unwrap_or(b'\\'));
        rest = if byte.is_some() { &after[2..] } else { after.strip_prefix('\\').unwrap_or(after) };
    }
    bytes.extend(rest.as_bytes());
    bytes
}
