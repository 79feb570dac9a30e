//! Tokens, and the spelling of names and strings.

use std::fmt::Write;

use chiaro_source::{Diagnostic, Loc, Result, Span};

/// A word, a number, a string, a name with its sigil, or one mark. The end of the text is an empty token.
#[derive(Clone, Copy)]
pub(super) struct Token<'a> {
    pub text: &'a str,
    pub loc: Loc,
    pub starts_line: bool,
}

impl Token<'_> {
    pub fn span(self) -> Span {
        Span { start: self.loc.0, end: self.loc.0 + self.text.len() as u32 }
    }
}

pub(super) fn tokens(text: &str, start: Loc) -> Result<Vec<Token<'_>>> {
    let (mut tokens, mut rest, mut starts_line) = (Vec::new(), text, true);
    loop {
        let loc = Loc(start.0 + (text.len() - rest.len()) as u32);
        let bytes = rest.as_bytes();
        let string = |from| string_end(bytes, from).ok_or_else(|| Diagnostic::error(loc, "this string has no end"));
        let length = match bytes {
            [] => {
                tokens.push(Token { text: "", loc, starts_line: true });
                return Ok(tokens);
            }
            [b';', ..] => {
                rest = &rest[rest.find('\n').unwrap_or(rest.len())..];
                continue;
            }
            [space, ..] if space.is_ascii_whitespace() => {
                (rest, starts_line) = (&rest[1..], starts_line || *space == b'\n');
                continue;
            }
            [b'"', ..] => string(1)?,
            [b'%' | b'@' | b'#' | b'$', b'"', ..] => word_end(bytes, string(2)?),
            [b'%' | b'@' | b'#' | b'$', ..] => word_end(bytes, 1),
            [b'-', b'>', ..] => 2,
            _ => word_end(bytes, 0).max(rest.chars().next().map_or(1, char::len_utf8)),
        };
        tokens.push(Token { text: &rest[..length], loc, starts_line });
        (rest, starts_line) = (&rest[length..], false);
    }
}

fn word_end(bytes: &[u8], from: usize) -> usize {
    from + bytes[from..].iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"_.-".contains(byte)).count()
}

fn string_end(bytes: &[u8], mut at: usize) -> Option<usize> {
    loop {
        match bytes.get(at)? {
            b'"' => return Some(at + 1),
            b'\\' => at += 2,
            b'\n' => return None,
            _ => at += 1,
        }
    }
}

/// A backslash goes before `"` and `\`, and before the two hexadecimal digits of a control character.
pub(super) fn quote(text: &str) -> String {
    let mut quoted = String::from('"');
    for character in text.chars() {
        match character {
            '"' | '\\' => quoted.extend(['\\', character]),
            _ if character.is_control() => _ = write!(quoted, "\\{:02x}", character as u32),
            _ => quoted.push(character),
        }
    }
    quoted + "\""
}

pub(super) fn unquote(quoted: &str) -> Option<String> {
    let (mut text, mut characters) = (String::new(), quoted.strip_prefix('"')?.chars());
    loop {
        text.push(match characters.next()? {
            '"' => return Some(text),
            '\\' => match characters.next()? {
                mark @ ('"' | '\\') => mark,
                high => char::from_u32(high.to_digit(16)? << 4 | characters.next()?.to_digit(16)?)?,
            },
            character => character,
        });
    }
}

/// A name as it follows a sigil. Equal names are told apart by a dot and a number after this.
pub(super) fn spell(name: &str) -> String {
    let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        && !name.starts_with(|first: char| first.is_ascii_digit());
    if is_plain { name.into() } else { quote(name) }
}

/// The name in a token that starts with a sigil.
pub(super) fn name_in(token: &str) -> String {
    unquote(&token[1..]).unwrap_or_else(|| token[1..].split('.').next().unwrap_or_default().into())
}
