//! The state of parsing and checking.

use chiaro_front::{Bindings, Cursor, Tokens, already_reported};
use chiaro_hlsl_decl::{Ty, Unit, Variable, Version};
use chiaro_ir::Module;
use chiaro_pp::{Token, TokenKind};
use chiaro_source::{Diagnostic, Limit, Result, Span, Symbol};

use crate::hir::{ExprKind, FunctionId, Hir};
use crate::lower::Lowered;
use crate::parse::{FunctionSource, InnerLabel, Jumps, Name, Packing};
use crate::scope::{Entity, ScopeId, Scopes};
use crate::template::Templates;
use crate::word::{Keyword, Word, classify};

pub struct Reader<'a> {
    pub unit: Unit<'a>,
    pub hir: Hir,
    /// The module so far: the types, constants and globals that constant expressions have needed.
    pub module: Module,
    pub lowered: Lowered,
    pub scopes: Scopes,
    pub blocks: Bindings<Entity>,
    pub templates: Templates,
    pub here: Position,
    /// What the source says of each function beyond its declaration.
    pub sources: Vec<FunctionSource>,
    /// Methods whose bodies wait for the end of the outermost struct.
    pub waiting_methods: Vec<FunctionId>,
    /// Methods whose default arguments may name later members.
    pub waiting_defaults: Vec<FunctionId>,
    /// Functions of templates that have been called, each with how deep in instantiations the call was.
    pub needed_bodies: Vec<(FunctionId, u64)>,
    /// The last name that was looked ahead at: where it starts, what it is, and where it ends.
    pub peeked_name: Option<(usize, ScopeId, Name, Cursor)>,
    /// The fields so far of each struct whose braces are open, with the widths of bit-fields.
    pub open_structs: Vec<Vec<(Variable, Option<u32>)>>,
    /// The labels inside the statements of the switches that are open.
    pub inner_labels: Vec<InnerLabel>,
    pub packing: Packing,
    /// The value of each number that has been read.
    numbers: Vec<(ExprKind, Ty)>,
    tokens: &'a [Token],
    words: Vec<Word>,
    nesting: u64,
    /// Whether a limit was passed, after which nothing more is read.
    stopped: bool,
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
    fn new(cursor: Cursor, scope: ScopeId, floor: u32) -> Position {
        Position {
            cursor,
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

impl Tokens for Reader<'_> {
    fn tokens(&self) -> &[Token] {
        self.tokens
    }

    fn cursor(&self) -> Cursor {
        self.here.cursor
    }

    fn move_to(&mut self, cursor: Cursor) {
        self.here.cursor = cursor;
    }

    fn at_else(&self) -> bool {
        self.keyword() == Some(Keyword::Else)
    }
}

impl<'a> Reader<'a> {
    pub fn new(unit: Unit<'a>, tokens: &'a [Token], packing: Packing) -> Reader<'a> {
        let words = unit.names.texts().map(|text| classify(text, unit.options)).collect();
        let names = unit.names.count();
        Reader {
            scopes: Scopes::new(unit.names),
            unit,
            blocks: Bindings::for_names(names),
            hir: Hir::for_tokens(tokens.len()),
            module: Module::default(),
            lowered: Lowered::default(),
            templates: Templates::default(),
            here: Position::new(Cursor::at(tokens, 0), ScopeId::GLOBAL, 0),
            sources: Vec::with_capacity(tokens.len() / 64),
            waiting_methods: Vec::new(),
            waiting_defaults: Vec::new(),
            needed_bodies: Vec::new(),
            peeked_name: None,
            open_structs: Vec::new(),
            inner_labels: Vec::new(),
            packing,
            numbers: Vec::with_capacity(names / 8),
            tokens,
            words,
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

    #[inline]
    pub fn word_of(&self, symbol: Symbol) -> Word {
        self.words.get(symbol.index()).copied().unwrap_or(Word::Name)
    }

    /// The value of a number that has been read before.
    #[inline]
    pub fn known_number(&self, symbol: Symbol) -> Option<(ExprKind, Ty)> {
        if let Word::Number(index) = self.word_of(symbol) { Some(self.numbers[index as usize]) } else { None }
    }

    pub fn remember_number(&mut self, symbol: Symbol, value: (ExprKind, Ty)) {
        self.words[symbol.index()] = Word::Number(self.numbers.len() as u32);
        self.numbers.push(value);
    }

    /// What the token at an index is, if it is a word.
    #[inline]
    pub fn word_at(&self, index: usize) -> Option<Word> {
        let token = self.token_at(index);
        (token.kind == TokenKind::Word).then(|| self.word_of(token.text))
    }

    #[inline]
    pub fn word(&self) -> Option<Word> {
        (self.kind() == TokenKind::Word).then(|| self.word_of(self.token().text))
    }

    #[inline]
    pub fn keyword(&self) -> Option<Keyword> {
        match self.word()? {
            Word::Keyword(keyword) => Some(keyword),
            _ => None,
        }
    }

    /// Whether the token is a word that can be a name.
    #[inline]
    pub fn at_identifier(&self) -> bool {
        self.word().is_some_and(|word| !matches!(word, Word::Keyword(_)))
    }

    #[inline]
    pub fn eat_keyword(&mut self, keyword: Keyword) -> bool {
        let found = self.keyword() == Some(keyword);
        if found {
            self.advance();
        }
        found
    }

    /// Takes the `>` that closes a template's arguments, which may be half of a `>>`.
    pub fn close_angle(&mut self) -> Result<()> {
        if self.kind() != TokenKind::Shr {
            return self.expect(TokenKind::Greater);
        }
        if !self.since(Version::V202x) {
            self.report(Diagnostic::error(self.span(), "a space is required between consecutive right angle brackets"));
        }
        self.here.cursor.kind = TokenKind::Greater;
        Ok(())
    }

    #[inline]
    pub fn identifier(&mut self) -> Result<Token> {
        if self.at_identifier() { Ok(self.advance()) } else { Err(self.not_an_identifier()) }
    }

    #[cold]
    fn not_an_identifier(&self) -> Box<Diagnostic> {
        Diagnostic::error(
            self.span(),
            match self.keyword() {
                Some(Keyword::Reserved) => format!("'{}' is a reserved keyword in HLSL", self.text(self.token().text)),
                _ => "expected an identifier".into(),
            },
        )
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
        if !self.stopped {
            self.skip_failed(failed_at);
        }
        None
    }

    /// Passes on a budget's verdict. After a refusal, the reader stops.
    #[inline(always)]
    pub fn within(&mut self, verdict: Result<()>) -> Result<()> {
        verdict.map_err(|error| {
            self.report(error);
            self.stopped = true;
            already_reported()
        })
    }

    /// Checks a depth or a size. Unlike the budget's own check, it does not ask whether the compile is cancelled.
    #[inline(always)]
    pub fn bounded(&mut self, limit: Limit, amount: u64, at: Span) -> Result<()> {
        if amount <= self.unit.budget.most(limit) { Ok(()) } else { self.check_budget(limit, amount, at) }
    }

    #[cold]
    #[inline(never)]
    fn check_budget(&mut self, limit: Limit, amount: u64, at: Span) -> Result<()> {
        self.within(self.unit.budget.check(limit, amount, at))
    }

    /// Reads something one level deeper.
    #[inline]
    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.bounded(Limit::Nesting, self.nesting + 1, self.span())?;
        self.nesting += 1;
        let result = read(self);
        self.nesting -= 1;
        result
    }

    /// Reads from another token, in another scope, and comes back.
    pub fn elsewhere<T>(&mut self, index: usize, scope: ScopeId, read: impl FnOnce(&mut Self) -> T) -> T {
        let height = self.blocks.height();
        let saved = std::mem::replace(&mut self.here, Position::new(Cursor::at(self.tokens, index), scope, height));
        let result = read(self);
        self.blocks.unbind_to(height);
        self.here = saved;
        self.peeked_name = None;
        result
    }
}
