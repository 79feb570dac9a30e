//! Declarations, and the variables that are plain memory.

use chiaro_front::Tokens;
use chiaro_ir::{Flags, Global, GlobalKind, Length, Space, Type, TypeKind, Value};
use chiaro_pp::TokenKind;
use chiaro_source::{Limit, Result};

use super::{Declared, Qualifiers};
use crate::check::{Expr, Extent};
use crate::interface::MICROMAPS;
use crate::profile::{NEVER, Needs};
use crate::shader::{Entity, Parser};
use crate::word::{Keyword, Qualifier as Q, Word};

const LISTS: Needs = Needs::version(420, NEVER).or("ARB_shading_language_420pack EXT_null_initializer");

impl Parser<'_, '_, '_> {
    pub fn translation_unit(&mut self) {
        while self.in_braces() {
            self.recovering(Self::declaration);
        }
        if self.kind() == TokenKind::CloseBrace {
            self.report(chiaro_source::Diagnostic::error(self.span(), "extraneous closing brace"));
        }
    }

    pub fn declaration(&mut self) -> Result<()> {
        self.b.loc = self.span().loc();
        if self.eat_keyword(Keyword::Precision) {
            return self.precision_statement();
        }
        let attributes = self.attributes();
        let qualifiers = self.qualifiers()?;
        if self.eat(TokenKind::Semicolon) {
            return self.defaults(&qualifiers);
        }
        if self.text(self.token().text) == MICROMAPS && qualifiers.layout.has("constant_id") {
            let (name, off) = (self.advance(), self.b.bool(false));
            self.set_micromap_mode(&Declared { name, ty: Type::BOOL, qualifiers }, Some(off))?;
            return self.expect(TokenKind::Semicolon);
        }
        let is_qualified =
            (!qualifiers.flags.is_empty() || qualifiers.layout.has("constant_id")) && self.word() == Some(Word::Name);
        match self.kind_after(1) {
            TokenKind::OpenBrace if is_qualified && self.result.is_none() => return self.block(qualifiers),
            TokenKind::Semicolon | TokenKind::Comma if is_qualified => return self.requalify(&qualifiers),
            _ => {}
        }
        let element = self.qualified_type(&qualifiers)?;
        let mut is_first = true;
        while self.kind() != TokenKind::Semicolon || !is_first {
            let name = self.identifier()?;
            if std::mem::take(&mut is_first) && self.kind() == TokenKind::OpenParen {
                return self.function(Declared { name, ty: element, qualifiers }, attributes);
            }
            let declared = Declared { name, ty: self.array_suffix(element)?, qualifiers: qualifiers.clone() };
            self.variable(declared).inspect_err(|_| self.s.bindings.bind(name.text, Entity::Broken))?;
            if !self.eat(TokenKind::Comma) {
                break;
            }
        }
        self.expect(TokenKind::Semicolon)
    }

    /// `invariant a, b;`, `precise a;` or a buffer reference that is defined later.
    fn requalify(&mut self, qualifiers: &Qualifiers) -> Result<()> {
        loop {
            let name = self.identifier()?;
            if qualifiers.layout.has("buffer_reference") {
                self.reference_type(name)?;
            } else if qualifiers.layout.has("constant_id") && self.text(name.text).starts_with("gl_Max") {
                let limit = self.builtin_variable(name)?;
                let (first, qualifiers) =
                    (self.operand(&limit)?, Qualifiers { flags: qualifiers.flags | Q::CONST, ..qualifiers.clone() });
                let id = qualifiers.layout.value("constant_id").unwrap_or_default();
                let constant =
                    self.declare_spec_constant(&Declared { name, ty: limit.ty, qualifiers }, id, Some(first))?;
                self.s.bindings.bind(name.text, Entity::Variable(constant));
            } else {
                self.allow_only(qualifiers, Q::INVARIANT, Q::empty(), "an existing variable")?;
                let mut variable = self.variable_named(name)?;
                variable.marks |= qualifiers.flags & Q::PRECISE;
                if qualifiers.flags.contains(Q::INVARIANT) {
                    self.make_invariant(&variable)?;
                }
                if variable.pointer().is_some_and(|pointer| self.result.is_some() || !pointer.is_inst()) {
                    self.s.bindings.bind(name.text, Entity::Variable(variable));
                }
            }
            if !self.eat(TokenKind::Comma) {
                return self.expect(TokenKind::Semicolon);
            }
        }
    }

    /// The rest of a variable, after its name and array lengths.
    pub fn variable(&mut self, mut declared: Declared) -> Result<()> {
        let (flags, at) = (declared.qualifiers.flags, declared.name.span);
        if declared.ty == Type::VOID {
            bail!(at, "a variable cannot be void");
        }
        if self.result.is_some() {
            self.allow_only(&declared.qualifiers, Q::CONST | Q::MEMORY, Q::empty(), "a local variable")?;
        }
        self.check_variable(&declared)?;
        if self.kind() != TokenKind::Eq
            && !declared.ty.is_numeric()
            && !self.s.profile.is_es
            && self.gives_length(&declared)
        {
            return Ok(());
        }
        let uses = self.s.runtime_uses;
        let first = self.eat(TokenKind::Eq).then(|| self.initialiser(declared.ty)).transpose()?;
        let is_constant = uses == self.s.runtime_uses;
        declared.ty = first.as_ref().map_or(declared.ty, |first| first.ty);
        let first = first.map(|first| self.operand(&first)).transpose()?;
        if self.text(declared.name.text) == MICROMAPS {
            return self.set_micromap_mode(&declared, first);
        }
        if flags.contains(Q::SHARED)
            && first.is_some()
            && self.token_at(self.cursor().index - 2).kind != TokenKind::OpenBrace
        {
            bail!(at, "a shared variable's only initialiser is `{{}}`");
        }
        if flags.intersects(Q::STORAGE) || declared.qualifiers.layout.has("constant_id") {
            return self.interface_variable(declared, first);
        }
        self.allow_only(
            &declared.qualifiers,
            Q::CONST | Q::MEMORY | Q::INTERPOLATION | Q::CENTROID | Q::SAMPLE,
            Q::empty(),
            "this variable",
        )?;
        if self.holds_handles(declared.ty)
            && self
                .b
                .cx
                .types
                .as_handle(declared.ty)
                .is_none_or(|it| it.shape != chiaro_ir::Shape::AccelerationStructure)
        {
            bail!(at, "a sampler or an image can only be a uniform or a parameter");
        }
        if flags.contains(Q::CONST) && first.is_none() {
            bail!(at, "a const variable needs an initialiser");
        }
        let may_vary = match (flags.contains(Q::CONST), self.result) {
            (true, None) => Needs::version(NEVER, NEVER),
            (true, Some(_)) => Needs::version(420, NEVER).or("ARB_shading_language_420pack"),
            (false, None) => Needs::version(0, NEVER).or("EXT_shader_non_constant_global_initializers"),
            (false, Some(_)) => Needs::NOTHING,
        };
        if !is_constant && !self.s.profile.has(may_vary) {
            bail!(at, "the initialiser of '{}' must be a constant expression", self.text(declared.name.text));
        }
        declared.ty = self.sized_by_use(&declared)?;
        let variable =
            match first.filter(|_| is_constant && flags.contains(Q::CONST)).and_then(|first| self.specialised(first)) {
                Some(constant) => Expr::value(declared.ty, constant, at),
                None => Expr::memory(declared.ty, self.storage(&declared, first)?, at),
            };
        self.show_variable(declared.name, &variable, 0);
        let known = if is_constant && flags.contains(Q::CONST) { Q::CONST | Q::UNIFORM } else { flags };
        self.declare(declared.name, Entity::Variable(Expr { marks: known, ..variable }))
    }

    /// New memory for a variable, with its first value stored.
    fn storage(&mut self, declared: &Declared, mut first: Option<Value>) -> Result<Value> {
        self.check_size(declared.ty)?;
        let is_precise = declared.qualifiers.flags.contains(Q::PRECISE);
        let pointer = if self.result.is_some() && self.switch_block != Some(self.s.block) {
            self.b.flags.set(Flags::PRECISE, is_precise);
            let variable = self.b.var(declared.ty);
            self.b.flags -= Flags::PRECISE;
            variable
        } else {
            let constant = first.take_if(|first| first.is_constant() && self.result.is_none());
            self.global(declared, Space::Private, GlobalKind::Variable(constant))
        };
        if let Some(first) = first {
            self.store(pointer, first);
        }
        Ok(pointer)
    }

    pub fn global(&mut self, declared: &Declared, space: Space, kind: GlobalKind) -> Value {
        let mut global =
            Global::new(self.text(declared.name.text), declared.ty.pointer(space), kind, declared.name.span.loc());
        global.decorations.clone_from(&declared.qualifiers.decorations);
        Value::global(self.b.cx.add_global(global))
    }

    pub fn check_size(&mut self, ty: Type) -> Result<()> {
        if !self.b.cx.types.is_aggregate(ty) {
            return Ok(());
        }
        let bytes = self.s.interface.sizes.of(&self.b.cx.types, ty, true).size;
        self.within(Limit::Scalars, u64::from(bytes / 4))
    }

    /// A value of a type, whose unsettled lengths it settles.
    fn initialiser(&mut self, ty: Type) -> Result<Expr> {
        let at = self.span();
        if !self.eat(TokenKind::OpenBrace) {
            let value = self.assignment_expression()?;
            let ty = self.sized_like(ty, value.ty);
            return self.convert(&value, ty);
        }
        self.require(LISTS, "an initialiser list", at)?;
        let mut items = Vec::new();
        while self.kind() != TokenKind::CloseBrace {
            let carried = self.carried(ty).filter(|it| it.extent != Extent::Scalar);
            let count = carried.map_or(self.b.cx.types.part_count(ty), |parts| self.fixed_count(parts));
            if count.map_or(!self.b.cx.types.is_aggregate(ty), |count| items.len() >= count as usize) {
                bail!(self.span(), "too many initialisers for '{}'", self.describe(ty));
            }
            let part = carried.map_or_else(|| self.b.cx.types.part(ty, items.len() as u32), |parts| parts.element);
            if self.b.cx.types.innermost(part) != part
                && self.kind_after(1) == TokenKind::CloseBrace
                && self.kind() == TokenKind::OpenBrace
            {
                bail!(self.span(), "the initialiser of an array within another cannot be empty");
            }
            let item = self.nested(|this| this.initialiser(part))?;
            items.push(self.evaluated(item)?);
            if !self.eat(TokenKind::Comma) {
                break;
            }
        }
        self.expect(TokenKind::CloseBrace)?;
        if items.is_empty() && !self.is_unsized(ty) {
            self.require(Needs::extension("EXT_null_initializer"), "{}", at)?;
            return Ok(Expr::value(ty, self.b.cx.zero(ty), at));
        }
        self.compose(ty, &items, at)
    }

    /// A type whose unsettled lengths are taken from another.
    pub fn sized_like(&mut self, ty: Type, model: Type) -> Type {
        match (self.b.cx.types.kind(ty), self.b.cx.types.kind(model)) {
            (TypeKind::Array(element, length), TypeKind::Array(its_element, its_length)) => {
                let element = self.sized_like(element, its_element);
                self.b
                    .cx
                    .types
                    .intern(TypeKind::Array(element, if length == Length::Runtime { its_length } else { length }))
            }
            _ => ty,
        }
    }
}
