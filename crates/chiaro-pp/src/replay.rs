//! A shared file is tokenised once, and each compile copies runs of those tokens.
//!
//! What follows the end of a token depends on nothing before it. So a lexer that stands at the end of a kept token may
//! take the next ones as they are, whatever directives and macros have done meanwhile.

use std::sync::Arc;

use chiaro_source::{Interner, SourceFile, Span, Symbol};

use crate::lexer::Lexer;
use crate::{Token, TokenKind};

/// The budget does not count kept tokens, so a larger file has none.
const MOST_BYTES: usize = 16 << 20;

#[derive(Debug)]
struct Tokenised {
    /// Their spans count from the start of the file, and their symbols are in `names`.
    tokens: Vec<Token>,
    names: Interner,
}

#[derive(Debug)]
pub struct Replay {
    kept: Arc<Tokenised>,
    /// The compile's symbol for each of the file's, once it has been needed.
    symbols: Vec<Option<Symbol>>,
    base: u32,
}

impl Replay {
    pub fn new(file: &Arc<SourceFile>, base: u32) -> Option<Box<Replay>> {
        let tokenise = || {
            let (mut lexer, mut names) = (Lexer::new(file.clone(), 0), Interner::default());
            let all = std::iter::repeat_with(|| lexer.next(&mut names).token());
            Tokenised { tokens: all.take_while(|token| token.kind != TokenKind::End).collect(), names }
        };
        let kept = if file.text().len() <= MOST_BYTES { file.memo(tokenise)? } else { return None };
        Some(Box::new(Replay { symbols: vec![None; kept.names.count()], kept, base }))
    }

    /// As [`Lexer::copy_while`], from the token that ends at `at`. Gives the end of the last that it appends.
    #[inline(never)]
    pub fn copy_while(
        &mut self,
        at: usize,
        names: &mut Interner,
        (out, most): (&mut Vec<Token>, usize),
        pass: impl Fn(Symbol, &Interner) -> bool,
    ) -> usize {
        let (Tokenised { tokens, names: own_names }, base, mut end) = (&*self.kept, self.base, at as u32);
        let Ok(last) = tokens.binary_search_by_key(&end, |token| token.span.end) else { return at };
        for token in tokens[last + 1..].iter().take(most.saturating_sub(out.len())) {
            let text = *self.symbols[token.text.index()].get_or_insert_with(|| names.import(own_names, token.text));
            if token.kind == TokenKind::Directive || !pass(text, names) {
                break;
            }
            end = token.span.end;
            out.push(Token { text, span: Span { start: base + token.span.start, end: base + end }, ..*token });
        }
        end as usize
    }
}
