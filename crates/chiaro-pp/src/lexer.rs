//! Reads one file: as tokens, or by skipping whole lines without making any.

use std::sync::Arc;

use chiaro_source::scan::{is_line_break, places_of, skip_far_while, skip_while};
use chiaro_source::{Inclusion, Interner, Loc, SourceFile, Span, Symbol};

use crate::replay::Replay;
use crate::simple;
use crate::token::Lexeme;
use crate::{Token, TokenKind, scan};

#[derive(Debug)]
pub struct Lexer {
    file: Arc<SourceFile>,
    place: Place,
    replay: Option<Box<Replay>>,
}

/// A lexer's state apart from its text, so that a loop can keep it in registers.
#[derive(Clone, Copy, Debug)]
struct Place {
    /// The offset of the file's first byte in the source map.
    base: u32,
    at: usize,
    /// No token has been read on this line.
    at_line_start: bool,
    open_comment: Option<Loc>,
}

impl Lexer {
    pub fn new(file: Arc<SourceFile>, base: u32) -> Lexer {
        Lexer { file, place: Place { base, at: 0, at_line_start: true, open_comment: None }, replay: None }
    }

    /// A lexer that copies tokens from an earlier reading, if the file is shared.
    pub fn replaying(file: Arc<SourceFile>, base: u32) -> Lexer {
        Lexer { replay: Replay::new(&file, base), ..Lexer::new(file, base) }
    }

    pub fn resume(inclusion: &Inclusion, at: Loc) -> Lexer {
        let mut lexer = Lexer::new(inclusion.file.clone(), inclusion.start);
        lexer.place.at = (at.0 - inclusion.start) as usize;
        lexer
    }

    #[inline]
    pub fn loc(&self) -> Loc {
        Loc(self.place.base + self.place.at as u32)
    }

    /// Where a comment that never ends begins.
    pub fn open_comment(&self) -> Option<Loc> {
        self.place.open_comment
    }

    /// The next token. A `#` that starts a line is a `Directive`.
    #[inline(never)]
    pub fn next(&mut self, names: &mut Interner) -> Lexeme {
        self.place.next(self.file.text(), names)
    }

    /// Appends the tokens that `pass`, until `out` has about `most`, and gives the next. No directive or end passes.
    #[inline(never)]
    pub fn copy_while(
        &mut self,
        names: &mut Interner,
        (out, most): (&mut Vec<Token>, usize),
        pass: impl Fn(Symbol, &Interner) -> bool,
    ) -> Lexeme {
        let (text, mut place, mut window) = (self.file.text(), self.place, simple::Window::default());
        loop {
            let lexeme = place.next(text, names);
            if matches!(lexeme.kind, TokenKind::Directive | TokenKind::End)
                || !pass(lexeme.text, names)
                || out.len() >= most
            {
                self.place = place;
                return lexeme;
            }
            out.push(lexeme.token());
            place.at = match &mut self.replay {
                Some(replay) => replay.copy_while(place.at, names, (out, most), &pass),
                None => window.copy_while((text, place.base), place.at, names, (out, most), &pass),
            };
        }
    }

    /// Moves on by some bytes, to the start of a line.
    pub fn skip_bytes(&mut self, count: usize) {
        self.place.at += count;
    }

    /// The next token of this line, or `DirectiveEnd`.
    pub fn next_in_line(&mut self, names: &mut Interner) -> Lexeme {
        let text = self.file.text();
        let spaced = self.place.skip_space::<false>(text);
        match text.as_bytes().get(self.place.at) {
            None | Some(b'\n' | b'\r') => Lexeme::new(TokenKind::DirectiveEnd, Symbol::EMPTY, self.loc().into()),
            _ => self.place.token(text, spaced, names),
        }
    }

    /// The first byte of the next token, which is left unread.
    pub fn peek(&mut self) -> Option<u8> {
        let start = self.place;
        let byte = self.skip_to_byte();
        self.place = start;
        byte
    }

    /// Moves to the next token and says where that is.
    pub fn skip_to_token(&mut self) -> Loc {
        self.skip_to_byte();
        self.loc()
    }

    fn skip_to_byte(&mut self) -> Option<u8> {
        self.place.skip_space::<true>(self.file.text());
        self.file.text().as_bytes().get(self.place.at).copied()
    }

    /// Whether a `(` comes next with no space before it.
    pub fn touches_parenthesis(&self) -> bool {
        let bytes = self.file.text().as_bytes();
        bytes.get(scan::skip_splices(bytes, self.place.at)) == Some(&b'(')
    }

    /// Moves to the line break that ends this line, and returns the text that it passed.
    pub fn skip_line(&mut self) -> &str {
        let (text, start) = (self.file.text(), self.place.at);
        self.place.skip_line(text);
        &text[start..self.place.at]
    }

    /// Skips lines up to the next directive and reads its `#`. It returns false at the end of the file.
    pub fn skip_to_directive(&mut self) -> bool {
        loop {
            self.skip_line();
            self.place.skip_plain_lines(self.file.text().as_bytes());
            match self.skip_to_byte() {
                None => return false,
                Some(b'#') => break,
                Some(_) => {}
            }
        }
        (self.place.at, self.place.at_line_start) = (self.place.at + 1, false);
        true
    }

    /// Reads a `"name"` or `<name>`, in which a backslash is no escape, if one comes next. It keeps its delimiters.
    pub fn header_name(&mut self) -> Option<(String, Span)> {
        self.place.skip_space::<false>(self.file.text());
        let rest = &self.file.text()[self.place.at..];
        let close = match rest.bytes().next()? {
            b'"' => b'"',
            b'<' => b'>',
            _ => return None,
        };
        let last = 1 + places_of(&rest.as_bytes()[1..], |byte| (byte == close) | is_line_break(byte)).next()?;
        let name = rest[..=last].to_owned();
        let start = self.loc().0;
        (rest.as_bytes()[last] == close).then(|| {
            self.place.at += name.len();
            (name, Span { start, end: self.loc().0 })
        })
    }
}

impl Place {
    #[inline(always)]
    fn next(&mut self, text: &str, names: &mut Interner) -> Lexeme {
        let spaced = self.skip_space::<true>(text);
        let mut lexeme = self.token(text, spaced, names);
        if lexeme.kind == TokenKind::Hash && self.at_line_start {
            lexeme.kind = TokenKind::Directive;
        }
        self.at_line_start = false;
        lexeme
    }

    #[inline(always)]
    fn token(&mut self, text: &str, spaced: bool, names: &mut Interner) -> Lexeme {
        let start = self.at;
        let (kind, end, symbol) = simple::token(text, start, names).unwrap_or_else(|| any_token(text, start, names));
        self.at = end;
        let span = Span { start: self.base + start as u32, end: self.base + end as u32 };
        Lexeme { kind, spaced: spaced && end != start, painted: false, text: symbol, span }
    }

    /// Skips white space and comments, and says whether there were any.
    #[inline(always)]
    fn skip_space<const ACROSS_LINES: bool>(&mut self, text: &str) -> bool {
        let bytes = text.as_bytes();
        let mut spaced = bytes.get(self.at) == Some(&b' ');
        self.at += usize::from(spaced);
        while let Some(&byte) = bytes.get(self.at).filter(|&&byte| MAY_BE_SPACE[byte as usize]) {
            let end = match byte {
                b'\n' | b'\r' if ACROSS_LINES => {
                    self.at_line_start = true;
                    skip_while(bytes, self.at, |byte| is_blank(byte) | is_line_break(byte))
                }
                b' ' | b'\t' => skip_while(bytes, self.at, is_blank),
                b'/' => self.comment_end(bytes),
                b'\\' => scan::skip_splices(bytes, self.at),
                b'\n' | b'\r' => break,
                _ => unusual_space_end(text, self.at),
            };
            if end == self.at {
                break;
            }
            (self.at, spaced) = (end, spaced || byte != b'\\');
        }
        spaced
    }

    /// The end of the comment that the `/` here begins. It is here if the `/` begins none.
    #[inline(always)]
    fn comment_end(&mut self, bytes: &[u8]) -> usize {
        #[inline(never)]
        fn end(bytes: &[u8], at: usize) -> Option<usize> {
            let second = scan::skip_splices(bytes, at + 1);
            match bytes.get(second) {
                Some(b'/') => Some(scan::line_end(bytes, second)),
                Some(b'*') => scan::comment_end(bytes, second + 1),
                _ => Some(at),
            }
        }
        end(bytes, self.at).unwrap_or_else(|| {
            self.open_comment = Some(Loc(self.base + self.at as u32));
            bytes.len()
        })
    }

    /// From the end of a line, moves to the end of the last that can start no directive, comment or literal.
    fn skip_plain_lines(&mut self, bytes: &[u8]) {
        let next =
            skip_far_while(bytes, self.at, |byte| (byte != b'#') & (byte != b'/') & (byte != b'"') & (byte != b'\''));
        let ends_line = |&at: &usize| is_line_break(bytes[at]) && scan::splice_before(bytes, at).is_none();
        self.at = (self.at..next).rfind(ends_line).unwrap_or(self.at);
    }

    fn skip_line(&mut self, text: &str) {
        let bytes = text.as_bytes();
        loop {
            let is_plain = |byte| !is_line_break(byte) & (byte != b'/') & (byte != b'"') & (byte != b'\'');
            self.at = skip_far_while(bytes, self.at, is_plain);
            self.at = match bytes.get(self.at) {
                Some(b'/') => self.comment_end(bytes).max(self.at + 1),
                Some(b'"' | b'\'') => spliced_token_end(text, self.at).1,
                Some(_) if scan::splice_before(bytes, self.at).is_some() => self.at + 1,
                _ => return,
            };
        }
    }
}

#[inline(always)]
fn is_blank(byte: u8) -> bool {
    (byte == b' ') | (byte == b'\t')
}

static MAY_BE_SPACE: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0);
    while byte < 256 {
        table[byte] = matches!(byte as u8, 0 | b'\t'..=b'\r' | 0x1a | b' ' | b'/' | b'\\' | 0x80..);
        byte += 1;
    }
    table
};

#[cold]
fn unusual_space_end(text: &str, at: usize) -> usize {
    let after = text[at..].strip_prefix(|c: char| c.is_whitespace() || matches!(c, '\0' | '\x1a' | '\u{feff}'));
    after.map_or(at, |after| text.len() - after.len())
}

/// The kind, the end and the spelling of the token at `start`.
#[inline(never)]
fn any_token(text: &str, start: usize, names: &mut Interner) -> (TokenKind, usize, Symbol) {
    if start == text.len() {
        return (TokenKind::End, start, Symbol::EMPTY);
    }
    let (kind, end) = scan::token::<false>(text, start);
    if text.as_bytes().get(end) == Some(&b'\\') || matches!(kind, TokenKind::String | TokenKind::Char) {
        let (kind, end) = spliced_token_end(text, start);
        let is_spelled = kind.spelling().is_empty();
        return (
            kind,
            end,
            if is_spelled { names.intern(&scan::remove_splices(&text[start..end])) } else { Symbol::EMPTY },
        );
    }
    let is_spelled = matches!(kind, TokenKind::Word | TokenKind::Number | TokenKind::Stray);
    (kind, end, if is_spelled { names.intern_part(text, start..end) } else { Symbol::EMPTY })
}

#[inline(never)]
fn spliced_token_end(text: &str, start: usize) -> (TokenKind, usize) {
    scan::token::<true>(text, start)
}
