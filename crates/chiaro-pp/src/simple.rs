//! The tokens that their first byte and the one after them decide: most words, integers and single marks.
//!
//! A run of them is found from masks of a whole window of text, and all take one path, so few branches are mispredicted.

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
    Some((kind, end, names.intern_part(text, spelled)))
}

/// As `Lexer::copy_while`, for simple tokens with only blanks and line breaks between them. It starts from the token
/// that ends at `at`, and gives the end of the last that it appends.
#[inline(always)]
pub fn copy_while(
    (text, base): (&str, u32),
    mut at: usize,
    names: &mut Interner,
    (out, most): (&mut Vec<Token>, usize),
    pass: impl Fn(Symbol, &Interner) -> bool,
) -> usize {
    const WINDOW: usize = 64;
    while let Some(window) = text.as_bytes()[at..].first_chunk::<WINDOW>().filter(|_| out.len() < most) {
        let is_space = |byte| (byte == b' ') | (byte == b'\t') | (byte == b'\n') | (byte == b'\r');
        let (origin, in_names) = (at, mask_of(window, is_name_byte));
        let mut starts = !(mask_of(window, is_space) | in_names & in_names << 1);
        while starts != 0 {
            let first = starts.trailing_zeros() as usize;
            let spelled = (in_names >> first).trailing_ones() as usize;
            let Some(&next) = window.get(first + spelled.max(1)) else { break };
            let Some(kind) = kind_of(window[first], next) else { return at };
            let start = origin + first;
            let symbol = names.intern_part(text, start..start + spelled);
            if !pass(symbol, names) {
                return at;
            }
            let (spaced, end) = (start != at, start + spelled.max(1));
            out.push(Token {
                kind,
                spaced,
                text: symbol,
                span: Span { start: base + start as u32, end: base + end as u32 },
            });
            (at, starts) = (end, starts & (starts - 1));
        }
        if at == origin {
            break;
        }
    }
    at
}
