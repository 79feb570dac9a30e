//! The tokens that their first byte and the one after them decide: most words, integers and single marks.
//!
//! A run of them is found from masks of a whole window of text.

use chiaro_source::scan::{is_name_byte, mask_of, skip_while};
use chiaro_source::{Interner, Span, Symbol};

use crate::token::{Token, TokenKind};

/// What a byte does to the token before it, a bit for each kind of token that it may continue.
const ANY: u8 = 1;
const WORD: u8 = 2;
const NUMBER: u8 = 4;
const OPERATOR: u8 = 8;
const DOT: u8 = 16;
const SLASH: u8 = 32;

#[derive(Clone, Copy)]
#[repr(align(4))]
struct Uses {
    /// The token that it starts, unless what follows has one of the bits of `is`.
    starts: TokenKind,
    is: u8,
    continues: u8,
}

static USES: [Uses; 256] = {
    let mut uses = [Uses { starts: TokenKind::Stray, is: ANY, continues: ANY }; 256];
    let mut rest = TokenKind::PUNCTUATION;
    while let [(kind, spelling), tail @ ..] = rest {
        if let [only] = *spelling.as_bytes() {
            (uses[only as usize].starts, uses[only as usize].is) = (*kind, 0);
        }
        rest = tail;
    }
    let mut rest = TokenKind::PUNCTUATION;
    while let [(_, spelling), tail @ ..] = rest {
        if let [first, second, ..] = *spelling.as_bytes() {
            uses[first as usize].is |= OPERATOR;
            uses[second as usize].continues |= OPERATOR;
        }
        rest = tail;
    }
    let mut index = 0;
    while index < 256 {
        let it = &mut uses[index];
        match index as u8 {
            b'a'..=b'z' | b'A'..=b'Z' | b'_' => (it.starts, it.is) = (TokenKind::Word, WORD),
            b'0'..=b'9' => *it = Uses { starts: TokenKind::Number, is: WORD | NUMBER, continues: ANY | DOT },
            b'.' => (it.is, it.continues) = (it.is | DOT, it.continues | NUMBER),
            b'+' | b'-' => it.continues |= NUMBER,
            b'#' => (it.is, it.continues) = (ANY, it.continues | NUMBER),
            b'/' => (it.is, it.continues) = (it.is | SLASH, it.continues | SLASH),
            b'*' => it.continues |= SLASH,
            b'$' | 0x80.. => it.continues |= WORD,
            b'\\' => it.continues = u8::MAX,
            _ => {}
        }
        index += 1;
    }
    uses
};

/// The kind of a run of name bytes or of one other byte, if the byte after it cannot make it another token.
#[inline(always)]
fn kind_of(first: u8, next: u8) -> Option<TokenKind> {
    let Uses { starts, is, .. } = USES[first as usize];
    (is & USES[next as usize].continues == 0).then_some(starts)
}

/// The kind, the end and the spelling of the token at `start`, if it is a simple one.
#[inline(always)]
pub fn token(text: &str, start: usize, names: &mut Interner) -> Option<(TokenKind, usize, Symbol)> {
    let spelled = start..skip_while(text.as_bytes(), start, is_name_byte);
    let end = spelled.end.max(start + 1);
    let kind = kind_of(*text.as_bytes().get(start)?, *text.as_bytes().get(end)?)?;
    Some((kind, end, if spelled.is_empty() { Symbol::EMPTY } else { names.intern_part(text, spelled) }))
}

const WINDOW: usize = 64;

/// Where tokens would start and end in a window of text if all were simple, with a bit for each byte.
#[derive(Clone, Copy, Default)]
pub struct Window {
    origin: usize,
    starts: u64,
    /// The byte after each token.
    ends: u64,
}

impl Window {
    #[inline(never)]
    fn new(bytes: &[u8; WINDOW], origin: usize) -> Window {
        let names = mask_of(bytes, is_name_byte);
        let marks = !(names | mask_of(bytes, |byte| (byte == b' ') | (byte.wrapping_sub(b'\t') < 5)));
        Window { origin, starts: marks | names & !(names << 1), ends: marks << 1 | names << 1 & !names }
    }

    /// What is left of it after the token that ends at `at`.
    #[inline(always)]
    fn after(self, at: usize) -> Window {
        let passed = (at - self.origin).min(WINDOW - 1);
        Window { origin: at, starts: self.starts >> passed, ends: self.ends >> passed & !1 }
    }

    /// As `Lexer::copy_while`, for simple tokens with only white space between them.
    /// It starts from the token that ends at `at`, and gives the end of the last that it appends.
    #[inline(never)]
    pub fn copy_while(
        &mut self,
        (text, base): (&str, u32),
        mut at: usize,
        names: &mut Interner,
        (out, most): (&mut Vec<Token>, usize),
        pass: impl Fn(Symbol, &Interner) -> bool,
    ) -> usize {
        while let Some(bytes) = text.as_bytes()[at..].first_chunk::<{ WINDOW + Interner::SHORT }>() {
            *self = self.after(at);
            if self.ends == 0 {
                *self = Window::new(bytes.first_chunk().expect("a window fits"), at);
            }
            let (Window { mut starts, mut ends, .. }, offset, mut last) = (*self, base + at as u32, 0);
            while let (Some(start), Some(end)) = (lowest_bit(starts), lowest_bit(ends)) {
                let Some(kind) = kind_of(bytes[start], bytes[end]) else { break };
                let mut symbol = Symbol::EMPTY;
                if matches!(kind, TokenKind::Word | TokenKind::Number) {
                    let length = end.wrapping_sub(start);
                    let short = bytes[start..].first_chunk().filter(|_| length <= Interner::SHORT);
                    symbol = short.and_then(|short| names.find_short(short, length)).unwrap_or_else(|| {
                        std::hint::cold_path();
                        names.intern_part(text, at + start..at + end)
                    });
                    if !pass(symbol, names) {
                        break;
                    }
                }
                // With no call to grow it, the loop's state stays in registers.
                if out.len() == out.capacity() {
                    break;
                }
                let span = Span { start: offset + start as u32, end: offset + end as u32 };
                out.push(Token { kind, spaced: start != last, text: symbol, span });
                (starts, ends, last) = (starts & (starts - 1), ends & (ends - 1), end);
            }
            at += last;
            if ends != 0 || last == 0 || out.len() >= most {
                break;
            }
        }
        at
    }
}

#[inline(always)]
fn lowest_bit(mask: u64) -> Option<usize> {
    (mask != 0).then(|| mask.trailing_zeros() as usize)
}
