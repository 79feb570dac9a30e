//! The state of a compile, and the cursor over its tokens.

use std::borrow::Cow;

use chiaro_front::{Bindings, Cursor, Tokens, already_reported};
use chiaro_ir::{Builder, Function, Label, Length, Type, TypeKind, Value};
use chiaro_pp::{Token, TokenKind};
use chiaro_source::{Budget, Diagnostic, Diagnostics, Interner, Limit, Result, Span, Symbol};
use rustc_hash::FxHashMap;

use crate::Options;
use crate::check::{Expr, Extent, Form, Prototype};
use crate::interface::Interface;
use crate::profile::{Needs, Profile};
use crate::word::{self, Keyword, Word};

/// What a name means.
#[derive(Clone)]
pub enum Entity {
    Variable(Expr),
    Type(Type),
    /// The overloads that [`Shader::overloads`] lists under the name.
    Functions,
    /// Something whose declaration failed. Its uses say nothing more.
    Broken,
}

pub struct Shader<'a> {
    pub options: &'a Options,
    pub budget: &'a Budget,
    pub names: &'a mut Interner,
    pub diagnostics: &'a mut Diagnostics,
    pub profile: Profile,
    pub bindings: Bindings<Entity>,
    /// Where the innermost block's bindings start.
    pub block: u32,
    pub prototypes: Vec<Prototype>,
    /// The function of each prototype.
    pub functions: Vec<Function>,
    pub overloads: FxHashMap<Symbol, Vec<usize>>,
    /// The prototype of each name and list of parameter types.
    pub signatures: FxHashMap<(Symbol, smallvec::SmallVec<[Type; 4]>), usize>,
    /// The position of each member of the large structs.
    member_indices: FxHashMap<Type, FxHashMap<Symbol, usize>>,
    pub interface: Interface,
    /// Counts the uses of what is not a constant. An expression that leaves it unchanged is a constant expression.
    pub runtime_uses: u64,
    /// Counts the `return` statements that have a value.
    pub returns: u64,
    /// Whether this function has had a `return`.
    pub has_returned: bool,
    /// How many branches and loops the cursor is in.
    pub branches: u32,
    /// The types that have a default precision at the cursor.
    pub precisions: Vec<Type>,
    tokens: &'a [Token],
    cursor: Cursor,
    /// What each word in the tokens means.
    words: Vec<Option<Word>>,
    /// Those words.
    symbols: Vec<Symbol>,
    nesting: u64,
    /// Whether a limit was passed, after which nothing more is read.
    stopped: bool,
}

/// Reads tokens into one function.
pub struct Parser<'p, 'a, 'b> {
    pub s: &'p mut Shader<'a>,
    pub b: &'p mut Builder<'b>,
    /// The function's result type, and where an aggregate result goes. Outside a function there is none.
    pub result: Option<(Type, Value)>,
    pub break_to: Option<Label>,
    pub continue_to: Option<Label>,
    /// The block of the innermost `switch`, whose variables later cases can see.
    pub switch_block: Option<u32>,
}

impl<'a> Shader<'a> {
    pub fn new(
        tokens: &'a [Token],
        names: &'a mut Interner,
        options: &'a Options,
        profile: Profile,
        budget: &'a Budget,
        diagnostics: &'a mut Diagnostics,
    ) -> Shader<'a> {
        let (mut words, mut symbols) = (vec![None; names.count()], Vec::new());
        for token in tokens.iter().filter(|token| token.kind == TokenKind::Word) {
            words[token.text.index()].get_or_insert_with(|| {
                symbols.push(token.text);
                word::classify(names.text(token.text), &profile)
            });
        }
        Shader {
            options,
            budget,
            names,
            diagnostics,
            profile,
            bindings: Bindings::default(),
            block: 0,
            prototypes: Vec::new(),
            functions: Vec::new(),
            overloads: FxHashMap::default(),
            signatures: FxHashMap::default(),
            member_indices: FxHashMap::default(),
            interface: Interface::default(),
            runtime_uses: 0,
            returns: 0,
            has_returned: false,
            branches: 0,
            precisions: Vec::new(),
            tokens,
            cursor: Cursor::at(tokens, 0),
            words,
            symbols,
            nesting: 0,
            stopped: false,
        }
    }

    /// Where a name is among the `members` of a struct.
    pub fn member_index(&mut self, ty: Type, members: &[chiaro_ir::Member], name: Symbol) -> Option<usize> {
        const MOST_SEARCHED: usize = 64;
        let names = &*self.names;
        if members.len() <= MOST_SEARCHED {
            return members.iter().position(|member| member.name == names.text(name));
        }
        let indices =
            || members.iter().zip(0..).filter_map(|(it, index)| Some((names.find(&it.name)?, index))).collect();
        self.member_indices.entry(ty).or_insert_with(indices).get(&name).copied()
    }

    #[cold]
    fn classify_again(&mut self) {
        for &symbol in &self.symbols {
            self.words[symbol.index()] = Some(word::classify(self.names.text(symbol), &self.profile));
        }
    }
}

impl Tokens for Parser<'_, '_, '_> {
    fn tokens(&self) -> &[Token] {
        self.s.tokens
    }

    fn cursor(&self) -> Cursor {
        self.s.cursor
    }

    fn move_to(&mut self, cursor: Cursor) {
        self.s.cursor = cursor;
    }

    fn at_else(&self) -> bool {
        self.keyword() == Some(Keyword::Else)
    }
}

impl<'p, 'a, 'b> Parser<'p, 'a, 'b> {
    pub fn new(s: &'p mut Shader<'a>, b: &'p mut Builder<'b>) -> Self {
        Parser { s, b, result: None, break_to: None, continue_to: None, switch_block: None }
    }

    pub fn text(&self, symbol: Symbol) -> &str {
        self.s.names.text(symbol)
    }

    pub fn word_at(&self, index: usize) -> Option<Word> {
        let token = self.token_at(index);
        (token.kind == TokenKind::Word).then(|| self.s.words[token.text.index()].unwrap_or(Word::Name))
    }

    pub fn word(&self) -> Option<Word> {
        self.word_at(self.cursor().index)
    }

    pub fn keyword(&self) -> Option<Keyword> {
        match self.word()? {
            Word::Keyword(keyword) => Some(keyword),
            _ => None,
        }
    }

    pub fn eat_keyword(&mut self, keyword: Keyword) -> bool {
        self.keyword() == Some(keyword) && self.eat(TokenKind::Word)
    }

    pub fn identifier(&mut self) -> Result<Token> {
        match self.word() {
            Some(Word::Name) => Ok(self.advance()),
            Some(_) => bail!(self.span(), "'{}' is a reserved word", self.text(self.token().text)),
            None => bail!(self.span(), "expected an identifier"),
        }
    }

    pub fn require(&self, needs: Needs, what: &str, at: Span) -> Result<()> {
        self.s.profile.require(needs, what, at)
    }

    pub fn lookup(&self, name: Symbol) -> Option<&Entity> {
        self.s.bindings.of(name, 0).next()
    }

    pub fn declare(&mut self, name: Token, entity: Entity) -> Result<()> {
        if self.text(name.text).starts_with("gl_") && !self.s.profile.enables("EXT_spirv_intrinsics") {
            bail!(name.span, "names that start with 'gl_' are reserved");
        }
        if self.s.bindings.of(name.text, self.s.block).next().is_some() {
            bail!(name.span, "redefinition of '{}'", self.text(name.text));
        }
        self.s.bindings.bind(name.text, entity);
        Ok(())
    }

    /// Shows a local variable, or the parameter at a place from 1, to a debugger.
    pub fn show_variable(&mut self, name: Token, variable: &Expr, parameter: u32) {
        if let (true, &Form::Value(value) | &Form::Memory { pointer: value, .. }) =
            (self.b.cx.debug.is_some(), &variable.form)
            && self.result.is_some()
            && value.as_global().is_none()
        {
            self.b.describe(self.s.names.text(name.text), variable.ty, name.span.loc(), parameter, value);
        }
    }

    /// Reads something whose declarations end with it.
    pub fn in_block<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let height = self.s.bindings.height();
        let (outer, precisions) = (std::mem::replace(&mut self.s.block, height), self.s.precisions.len());
        let start = self.cursor().index;
        let result = read(self);
        if self.b.cx.debug.is_some() {
            let span = self.span_since(start);
            self.b.cx.debug.iter_mut().for_each(|debug| debug.blocks.push(span));
        }
        self.s.bindings.unbind_to(height);
        self.s.precisions.truncate(precisions);
        self.s.block = outer;
        result
    }

    /// Reads from another token, and comes back.
    pub fn at<T>(&mut self, index: usize, read: impl FnOnce(&mut Self) -> T) -> T {
        let saved = std::mem::replace(&mut self.s.cursor, Cursor::at(self.s.tokens, index));
        let result = read(self);
        self.s.cursor = saved;
        result
    }

    /// Whether there is more to read before a closing brace.
    pub fn in_braces(&self) -> bool {
        !self.s.stopped && !matches!(self.kind(), TokenKind::CloseBrace | TokenKind::End)
    }

    pub fn report(&mut self, diagnostic: Box<Diagnostic>) {
        if !self.s.stopped && !diagnostic.message.is_empty() {
            self.s.diagnostics.push(diagnostic);
        }
    }

    /// Obeys the `#extension` directives before the cursor, which can change what words mean.
    #[inline]
    pub fn follow_directives(&mut self) {
        if self.s.profile.follow(self.s.cursor.index) {
            self.s.classify_again();
        }
    }

    /// Reads one statement or declaration. After an error, reports it and skips to the end of the construct.
    pub fn recovering(&mut self, read: impl FnOnce(&mut Self) -> Result<()>) {
        self.follow_directives();
        let (start, jumps) = (self.cursor(), (self.break_to, self.continue_to));
        if let Err(error) = read(self) {
            self.report(error);
            let failed_at = self.cursor().index;
            (self.s.cursor, (self.break_to, self.continue_to)) = (start, jumps);
            self.skip_failed(failed_at);
        }
    }

    /// Checks an amount against the budget. After a refusal, nothing more is read.
    pub fn within(&mut self, limit: Limit, amount: u64) -> Result<()> {
        self.stop_unless(self.s.budget.check(limit, amount, self.span()))
    }

    pub fn stop_unless(&mut self, verdict: Result<()>) -> Result<()> {
        verdict.map_err(|error| {
            self.report(error);
            self.s.stopped = true;
            already_reported()
        })
    }

    /// Reads something one level deeper.
    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.within(Limit::Nesting, self.s.nesting + 1)?;
        self.s.nesting += 1;
        let result = read(self);
        self.s.nesting -= 1;
        result
    }

    /// A type as a message spells it.
    pub fn describe(&self, ty: Type) -> Cow<'static, str> {
        let types = &self.b.cx.types;
        match types.kind(ty) {
            TypeKind::Void => "void".into(),
            TypeKind::Array(element, Length::Fixed(length)) => format!("{}[{length}]", self.describe(element)).into(),
            TypeKind::Array(element, _) => format!("{}[]", self.describe(element)).into(),
            TypeKind::Struct(_) => types.as_struct(ty).map(|it| it.name.clone()).unwrap_or_default().into(),
            TypeKind::Address(block) => self.describe(block),
            _ if let Some(parts) = self.carried(ty) => match (self.small_float(parts.element), parts.extent) {
                (_, Extent::Matrix(_)) => format!("coopmat<{}>", self.describe(parts.element)).into(),
                (Some(small), Extent::Scalar) => format!("{}_t", small.name).into(),
                (Some(small), Extent::Lanes(lanes)) => format!("{}vec{lanes}", small.prefix).into(),
                _ => format!("vector<{}>", self.describe(parts.element)).into(),
            },
            _ => word::numeric_name(ty).map_or("an opaque type".into(), Cow::from),
        }
    }
}
