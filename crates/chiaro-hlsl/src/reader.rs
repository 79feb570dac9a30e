//! The state of parsing and checking, and the cursor over the tokens.

use chiaro_hlsl_decl::{Ty, Unit, Variable, Version};
use chiaro_ir::Module;
use chiaro_pp::{Token, TokenKind};
use chiaro_source::{Diagnostic, Limit, Result, Span, Symbol};

use crate::hir::{FunctionId, Hir};
use crate::lower::Lowered;
use crate::parse::{FunctionSource, Jumps, Name, Packing};
use crate::scope::{ScopeId, Scopes};
use crate::template::Templates;
use crate::word::{Keyword, Word, classify};

pub struct Reader<'a> {
    pub unit: Unit<'a>,
    pub hir: Hir,
    /// The module so far: the types, constants and globals that constant expressions have needed.
    pub module: Module,
    pub lowered: Lowered,
    pub scopes: Scopes,
    pub templates: Templates,
    pub here: Position,
    /// What the source says of each function beyond its declaration.
    pub sources: Vec<FunctionSource>,
    /// Methods whose bodies wait for the end of the outermost struct.
    pub waiting_methods: Vec<FunctionId>,
    /// Functions of templates that have been called, each with how deep in instantiations the call was.
    pub needed_bodies: Vec<(FunctionId, u64)>,
    /// The last name that was looked ahead at: where it starts, what it is, and where it ends.
    pub peeked_name: Option<(usize, ScopeId, Name, Cursor)>,
    /// The fields so far of each struct whose braces are open, with the widths of bit-fields.
    pub open_structs: Vec<Vec<(Variable, Option<u32>)>>,
    pub packing: Packing,
    tokens: &'a [Token],
    words: Vec<Word>,
    nesting: u64,
    /// Whether a limit was passed, after which nothing more is read.
    stopped: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Cursor {
    pub index: usize,
    /// Whether the first half of a `>>` has been taken.
    half_taken: bool,
}

impl Cursor {
    pub fn at(index: usize) -> Cursor {
        Cursor { index, half_taken: false }
    }
}

/// Everything that says where the reader is. Reading a template or a method's body swaps it for another.
#[derive(Clone, Copy)]
pub struct Position {
    pub cursor: Cursor,
    pub scope: ScopeId,
    /// Block bindings below this belong to another function.
    pub floor: u32,
    /// Block bindings from this up to `floor` belong to the function around a local struct.
    pub outer_floor: u32,
    /// Where the innermost block's bindings start, in a function's body.
    pub block: Option<u32>,
    pub function: Option<FunctionId>,
    /// The type of `this`.
    pub this: Option<Ty>,
    pub jumps: Jumps,
    /// The `cbuffer` or `tbuffer` whose members are being read.
    pub buffer: Option<u32>,
    /// Whether a `>` closes a template's arguments.
    pub in_template_args: bool,
}

impl Position {
    fn new(index: usize, scope: ScopeId, floor: u32) -> Position {
        Position {
            cursor: Cursor::at(index),
            scope,
            floor,
            outer_floor: floor,
            block: None,
            function: None,
            this: None,
            jumps: Jumps::default(),
            buffer: None,
            in_template_args: false,
        }
    }
}

/// The error of something that fails because of an error that has been reported. It is never shown.
pub fn already_reported() -> Box<Diagnostic> {
    Diagnostic::error(Span::default(), "")
}

impl<'a> Reader<'a> {
    pub fn new(unit: Unit<'a>, tokens: &'a [Token], packing: Packing) -> Reader<'a> {
        let mut words = vec![None; unit.names.count()];
        for token in tokens.iter().filter(|token| token.kind == TokenKind::Word) {
            words[token.text.index()].get_or_insert_with(|| classify(unit.names.text(token.text), unit.options));
        }
        let mut hir = Hir::default();
        hir.exprs.reserve(tokens.len() / 2);
        Reader {
            scopes: Scopes::new(unit.names),
            unit,
            hir,
            module: Module::default(),
            lowered: Lowered::default(),
            templates: Templates::default(),
            here: Position::new(0, ScopeId::GLOBAL, 0),
            sources: Vec::new(),
            waiting_methods: Vec::new(),
 needed_bodies: Vec::new(),
            peeked_name: None,
            open_structs: Vec::new(),
            packing,
            tokens,
            words: words.into_iter().map(|word| word.unwrap_or(Word::Name)).collect(),
            nesting: 0,
            stopped: false,
        }
    }

    pub fn text(&self, symbol: Symbol) -> &str {
        self.unit.names.text(symbol)
    }

    pub fn describe(&self, ty: Ty) -> String {
        self.unit.describe(ty)
    }

    pub fn since(&self, version: Version) -> bool {
        self.unit.options.version >= version
    }

    pub fn word_of(&self, symbol: Symbol) -> Word {
        self.words.get(symbol.index()).copied().unwrap_or(Word::Name)
    }

    #[inline]
    pub fn token_at(&self, index: usize) -> Token {
        self.tokens[index.min(self.tokens.len() - 1)]
    }

    #[inline]
    pub fn token(&self) -> Token {
        let token = self.token_at(self.here.cursor.index);
        if self.here.cursor.half_taken { Token { kind: TokenKind::Greater, ..token } } else { token }
    }

    #[inline]
    pub fn kind(&self) -> TokenKind {
        self.token().kind
    }

    pub fn kind_after(&self, ahead: usize) -> TokenKind {
        self.token_at(self.here.cursor.index + ahead).kind
    }

    pub fn span(&self) -> Span {
        self.token().span
    }

    /// What the token at an index is, if it is a word.
    #[inline]
    pub fn word_at(&self, index: usize) -> Option<Word> {
        let token = self.token_at(index);
        (token.kind == TokenKind::Word).then(|| self.word_of(token.text))
    }

    pub fn word(&self) -> Option<Word> {
        self.word_at(self.here.cursor.index)
    }

    pub fn keyword(&self) -> Option<Keyword> {
        match self.word()? {
            Word::Keyword(keyword) => Some(keyword),
            _ => None,
        }
    }

    /// Whether the token is a word that can be a name.
    pub fn at_identifier(&self) -> bool {
        self.word().is_some_and(|word| !matches!(word, Word::Keyword(_)))
    }

    #[inline]
    pub fn advance(&mut self) -> Token {
        let token = self.token();
        self.here.cursor = Cursor::at(self.here.cursor.index + 1);
        token
    }

    #[inline]
    pub fn eat(&mut self, kind: TokenKind) -> bool {
        let found = self.kind() == kind;
        if found {
            self.advance();
        }
        found
    }

    pub fn eat_keyword(&mut self, keyword: Keyword) -> bool {
        let found = self.keyword() == Some(keyword);
        if found {
            self.advance();
        }
        found
    }

    #[inline]
    pub fn expect(&mut self, kind: TokenKind) -> Result<()> {
        if self.eat(kind) { Ok(()) } else { Err(self.missing(kind)) }
    }

    #[cold]
    fn missing(&self, kind: TokenKind) -> Box<Diagnostic> {
        let previous = self.token_at(self.here.cursor.index.saturating_sub(1)).span;
        let at = if kind == TokenKind::Semicolon { previous } else { self.span() };
        Diagnostic::error(at, format!("expected '{}'", kind.spelling()))
    }

    /// Takes the `>` that closes a template's arguments, which may be half of a `>>`.
    pub fn close_angle(&mut self) -> Result<()> {
        if self.kind() != TokenKind::Shr {
            return self.expect(TokenKind::Greater);
        }
        if !self.since(Version::V202x) {
            self.report(Diagnostic::error(self.span(), "a space is required between consecutive right angle brackets"));
        }
        self.here.cursor.half_taken = true;
        Ok(())
    }

    pub fn identifier(&mut self) -> Result<Token> {
        match self.keyword() {
            _ if self.at_identifier() => Ok(self.advance()),
            Some(Keyword::Reserved) => bail!(self.span(), "'{}' is a reserved keyword in HLSL", self.text(self.token().text)),
            _ => bail!(self.span(), "expected an identifier"),
        }
    }

    /// The index after the token at `index`, or after the whole group if that token opens one.
    pub fn after_group(&self, mut index: usize) -> usize {
        let mut depth = 0_usize;
        loop {
            match self.token_at(index).kind {
                TokenKind::OpenParen | TokenKind::OpenBracket | TokenKind::OpenBrace => depth += 1,
                TokenKind::CloseParen | TokenKind::CloseBracket | TokenKind::CloseBrace => depth = depth.saturating_sub(1),
                TokenKind::End => return index,
                _ => {}
            }
            index += 1;
            if depth == 0 {
                return index;
            }
        }
    }

    pub fn skip_group(&mut self) {
        self.here.cursor = Cursor::at(self.after_group(self.here.cursor.index));
    }

    /// Whether there is more to read before a closing brace.
    pub fn in_braces(&self) -> bool {
        !self.stopped && !matches!(self.kind(), TokenKind::CloseBrace | TokenKind::End)
    }

    pub fn has_stopped(&self) -> bool {
        self.stopped
    }

    pub fn report(&mut self, diagnostic: Box<Diagnostic>) {
        if !self.stopped && !diagnostic.message.is_empty() {
            self.unit.diagnostics.push(diagnostic);
        }
    }

    pub fn warn(&mut self, group: &'static str, at: Span, message: impl Into<String>) {
        self.report(Diagnostic::warning(group, at, message));
    }

    /// Reads one statement or declaration. After an error, reports it and skips to the end of the construct.
    pub fn recovering<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Option<T> {
        let start = self.here;
        let error = match read(self) {
            Ok(value) => return Some(value),
            Err(error) => error,
        };
        self.report(error);
        let failed_at = self.here.cursor.index;
        self.here = start;
        while self.in_braces() {
            let kind = self.kind();
            self.skip_group();
            let continues = matches!(self.kind(), TokenKind::Semicolon | TokenKind::Comma) || self.keyword() == Some(Keyword::Else);
            let ends = kind == TokenKind::Semicolon && self.keyword() != Some(Keyword::Else) || kind == TokenKind::OpenBrace && !continues;
            if ends && self.here.cursor.index >= failed_at {
                break;
            }
        }
        None
    }

    /// Passes on a budget's verdict. After a refusal, the reader stops.
    #[inline]
    pub fn within(&mut self, verdict: Result<()>) -> Result<()> {
        verdict.map_err(|error| {
            self.report(error);
            self.stopped = true;
            already_reported()
        })
    }

    /// Reads something one level deeper.
    #[inline]
    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.within(self.unit.budget.check(Limit::Nesting, self.nesting + 1, self.span()))?;
        self.nesting += 1;
        let result = read(self);
        self.nesting -= 1;
        result
    }

    /// Reads from another token, in another scope, and comes back.
    pub fn elsewhere<T>(&mut self, index: usize, scope: ScopeId, read: impl FnOnce(&mut Self) -> T) -> T {
        let height = self.scopes.height();
        let saved = std::mem::replace(&mut self.here, Position::new(index, scope, height));
        let result = read(self);
        self.scopes.unbind_to(height);
        self.here = saved;
        self.peeked_name = None;
        result
    }
}
