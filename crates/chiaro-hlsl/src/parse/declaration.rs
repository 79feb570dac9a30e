//! Declarations: namespaces, buffers, typedefs and variables.

use chiaro_front::Tokens;
use chiaro_hlsl_decl::{Annotations, Buffer, Modifiers, Ty, Variable, Version};
use chiaro_hlsl_interface::Site;
use chiaro_pp::TokenKind;
use chiaro_source::{Diagnostic, Limit, Result, Symbol};
use smallvec::SmallVec;

use super::types::{Specifier, TYPE_MODIFIERS};
use crate::check::Initialiser;
use crate::hir::{ExprId, StmtId};
use crate::reader::Reader;
use crate::scope::{Entity, ScopeId, ScopeKind};
use crate::word::{Keyword, Word};

/// One name of a declaration.
pub struct Declarator {
    pub variable: Variable,
    /// The scope that the name is qualified with, when it defines something declared there.
    pub qualifier: Option<ScopeId>,
}

impl Reader<'_> {
    pub fn translation_unit(&mut self) {
        while self.kind() != TokenKind::End && !self.has_stopped() {
            self.declarations();
            if self.kind() == TokenKind::CloseBrace {
                let at = self.advance().span;
                self.report(Diagnostic::error(at, "extraneous closing brace"));
            }
        }
        self.read_needed_bodies();
    }

    fn declarations(&mut self) {
        while self.in_braces() {
            self.recovering(|this| {
                this.check_memory()?;
                let annotations = this.attributes()?;
                this.nested(|this| this.declaration(annotations))
            });
        }
    }

    /// Stops the reader if the tree has outgrown its budget, or the compile is cancelled.
    #[inline]
    pub fn check_memory(&mut self) -> Result<()> {
        self.within(self.unit.budget.check(Limit::Memory, size_of_val(&self.hir.exprs[..]) as u64, self.span()))
    }

    /// Whether a declaration that starts with a keyword of its own, not with a type, is here.
    pub fn at_keyword_declaration(&self) -> bool {
        use Keyword::*;
        matches!(self.keyword(), Some(Using | StaticAssert | Template | Namespace | Cbuffer | Tbuffer))
    }

    /// Reads any declaration, in any scope. In a function, gives the statements that initialise its variables.
    pub fn declaration(&mut self, annotations: Annotations) -> Result<SmallVec<[StmtId; 2]>> {
        match self.plain_specifier() {
            Some(specifier) => self.declarators(specifier, annotations),
            None => self.other_declaration(annotations),
        }
    }

    #[inline(never)]
    fn other_declaration(&mut self, annotations: Annotations) -> Result<SmallVec<[StmtId; 2]>> {
        let in_namespace = self.here.block.is_none() && self.owner().is_none();
        match self.keyword() {
            _ if self.eat(TokenKind::Semicolon) => {}
            Some(Keyword::Namespace) if in_namespace => self.namespace()?,
            Some(Keyword::Cbuffer | Keyword::Tbuffer) if in_namespace => self.buffer(annotations)?,
            Some(Keyword::Template) if self.here.block.is_none() => {
                self.template_declaration(annotations.attributes.clone())?
            }
            Some(Keyword::Using) => self.using()?,
            Some(Keyword::StaticAssert) => self.static_assertion()?,
            Some(Keyword::Operator) if self.here.block.is_none() && self.owner().is_some() => {
                self.conversion_operator(annotations)?
            }
            _ if self.at_effect() => self.skip_effect(),
            _ if self.at_keyword_declaration() => {
                bail!(self.span(), "'{}' is not allowed here", self.text(self.token().text))
            }
            _ => return self.typed_declaration(annotations),
        }
        Ok(SmallVec::new())
    }

    fn typed_declaration(&mut self, mut annotations: Annotations) -> Result<SmallVec<[StmtId; 2]>> {
        let specifier = self.specifier_with(&mut annotations)?;
        let is_anonymous = self.unit.types.as_struct(specifier.ty).is_some_and(|it| it.name == Symbol::EMPTY);
        if is_anonymous && self.kind() == TokenKind::Semicolon && self.here.block.is_none() && self.owner().is_some() {
            self.anonymous_member(specifier.ty, specifier.span)?;
        }
        self.declarators(specifier, annotations)
    }

    /// What follows a specifier, with the `;`.
    pub fn declarators(&mut self, specifier: Specifier, annotations: Annotations) -> Result<SmallVec<[StmtId; 2]>> {
        let mut statements = SmallVec::new();
        while self.kind() != TokenKind::Semicolon {
            let declarator = self.declarator(specifier, annotations.clone())?;
            if self.kind() == TokenKind::OpenParen {
                if self.function(declarator)? {
                    return Ok(statements);
                }
            } else if specifier.modifiers.contains(Modifiers::TYPEDEF) {
                self.typedef(declarator.variable)?;
            } else {
                self.variable(declarator)?.into_iter().for_each(|statement| statements.push(statement));
            }
            if !self.eat(TokenKind::Comma) {
                break;
            }
        }
        self.expect(TokenKind::Semicolon)?;
        Ok(statements)
    }

    /// `operator T()`, which is a method like any other that only its own name calls.
    fn conversion_operator(&mut self, annotations: Annotations) -> Result<()> {
        let span = self.advance().span;
        let (ty, modifiers) = self.type_id()?;
        self.warn("conversion-operator", span, "no conversion calls this operator: a cast takes the struct's members");
        let variable = Variable { name: self.conversion_name(ty), ty, modifiers, annotations, span };
        let has_body = self.function(Declarator { variable, qualifier: None })?;
        if has_body { Ok(()) } else { self.expect(TokenKind::Semicolon) }
    }

    /// A specifier, and the attributes that stand among its modifiers.
    pub fn specifier_with(&mut self, annotations: &mut Annotations) -> Result<Specifier> {
        let start = self.span();
        let mut early = self.modifiers();
        while let Some(Word::Modifier(modifier)) = self.word()
            && self.kind_after(1) == TokenKind::OpenBracket
        {
            self.advance();
            self.more_attributes(annotations)?;
            early |= modifier | self.modifiers();
        }
        let Specifier { ty, mut modifiers, .. } = self.specifier()?;
        if early.intersects(Modifiers::MAJOR) {
            modifiers -= Modifiers::MAJOR;
        }
        Ok(Specifier { ty, modifiers: modifiers | early, span: start })
    }

    /// A name with its array lengths.
    #[inline(always)]
    pub fn declarator(&mut self, specifier: Specifier, annotations: Annotations) -> Result<Declarator> {
        let goes_on = matches!(self.kind_after(1), TokenKind::Less | TokenKind::ColonColon | TokenKind::OpenBracket);
        if goes_on || self.word() != Some(Word::Name) {
            return self.compound_declarator(specifier, annotations);
        }
        let (name, Specifier { ty, modifiers, .. }) = (self.advance(), specifier);
        Ok(Declarator {
            variable: Variable { name: name.text, ty, modifiers, annotations, span: name.span },
            qualifier: None,
        })
    }

    #[inline(never)]
    fn compound_declarator(&mut self, specifier: Specifier, mut annotations: Annotations) -> Result<Declarator> {
        if matches!(self.kind(), TokenKind::Star | TokenKind::Amp | TokenKind::AmpAmp) {
            bail!(self.span(), "pointers and references are not supported in HLSL");
        }
        let is_template = self.kind_after(1) == TokenKind::Less
            && (self.owner().is_none() || self.templates.is_substituting())
            && self.at_identifier();
        let qualified = self.kind_after(1) == TokenKind::ColonColon
            || is_template
                && match self.lookup(self.token().text, true) {
                    Some(Entity::Type(instance, _)) => self.templates.origin(instance).is_some(),
                    other => matches!(other, Some(Entity::Template(_))),
                };
        let (name, span, qualifier) = if qualified {
            let name = self.name(false)?;
            (name.symbol, name.span, name.qualifier)
        } else if self.kind() == TokenKind::Colon && self.owner().is_some() {
            (Symbol::EMPTY, self.span(), None)
        } else if self.kind() == TokenKind::OpenParen && self.kind_after(2) == TokenKind::CloseParen {
            self.advance();
            let (span, name) = (self.span(), self.declared_name()?);
            self.expect(TokenKind::CloseParen)?;
            (name, span, None)
        } else {
            let span = self.span();
            (self.declared_name()?, span, None)
        };
        let outer = self.here.scope;
        if let (Some(owner), TokenKind::OpenBracket) = (qualifier, self.kind()) {
            self.here.scope = self.definition_scope(owner);
        }
        let ty = self.array_suffix(specifier.ty)?;
        self.here.scope = outer;
        if self.kind() == TokenKind::OpenBracket {
            self.more_attributes(&mut annotations)?;
        }
        Ok(Declarator { variable: Variable { name, ty, modifiers: specifier.modifiers, annotations, span }, qualifier })
    }

    fn typedef(&mut self, mut variable: Variable) -> Result<()> {
        self.trailing_annotations(&mut variable.annotations)?;

        let Variable { name, ty, modifiers, span, .. } = variable;
        self.check_modifiers(
            &variable,
            TYPE_MODIFIERS | Modifiers::TYPEDEF | Modifiers::VOLATILE | Modifiers::PRECISE,
            "typedef",
        );
        if let Some(definition) = self.unit.types.as_struct_mut(ty).filter(|it| it.name == Symbol::EMPTY) {
            definition.name = name;
        }
        // A pragma sets the order of a typedef, but the command line does not.
        let ordered =
            self.packing.at(self.here.cursor.index).map_or(modifiers, |_| self.with_matrix_order(ty, modifiers));
        self.declare(name, Entity::Type(ty, ordered & TYPE_MODIFIERS), span)
    }

    /// The rest of a variable or a member, after its declarator.
    pub fn variable(&mut self, mut declarator: Declarator) -> Result<Option<StmtId>> {
        let variable = &mut declarator.variable;
        variable.modifiers = self.with_matrix_order(variable.ty, variable.modifiers);
        self.trailing_annotations(&mut variable.annotations)?;
        if self.here.block.is_none() && self.owner().is_some() && !variable.modifiers.contains(Modifiers::STATIC) {
            return self.field(declarator.variable).map(|()| None);
        }
        self.skip_effect_annotation();
        // `float3 v { 1, 2, 3 };` would be skipped in silence.
        if self.here.block.is_none() || self.unit.types.has_objects(variable.ty) {
            self.skip_state_block();
        }
        self.declare_variable(declarator, |this| this.eat(TokenKind::Eq).then(|| this.initialiser()).transpose())
    }

    pub fn initialiser(&mut self) -> Result<Initialiser> {
        if self.kind() != TokenKind::OpenBrace {
            return self.assignment_expression().map(Initialiser::Value);
        }
        let (span, mut items) = (self.span(), Vec::new());
        self.braced_items(&mut items)?;
        Ok(Initialiser::List(items, span))
    }

    /// Inner braces mean nothing in HLSL.
    pub fn braced_items(&mut self, items: &mut Vec<ExprId>) -> Result<()> {
        self.expect(TokenKind::OpenBrace)?;
        while self.kind() != TokenKind::CloseBrace {
            match self.kind() {
                TokenKind::OpenBrace => self.nested(|this| this.braced_items(items))?,
                _ => items.push(self.assignment_expression()?),
            }
            if !self.eat(TokenKind::Comma) {
                break;
            }
        }
        self.expect(TokenKind::CloseBrace)
    }

    fn namespace(&mut self) -> Result<()> {
        self.advance();
        let outer = self.here.scope;
        while self.kind() != TokenKind::OpenBrace {
            let name = self.identifier()?;
            self.here.scope = match self.lookup_in(self.here.scope, name.text, true) {
                Some(Entity::Namespace(scope)) if self.scopes.get(scope).parent == Some(self.here.scope) => scope,
                _ => {
                    let scope = self.scopes.add(ScopeKind::Namespace(name.text), self.here.scope);
                    self.declare(name.text, Entity::Namespace(scope), name.span)?;
                    scope
                }
            };
            if !self.eat(TokenKind::ColonColon) {
                break;
            }
        }
        self.expect(TokenKind::OpenBrace)?;
        self.declarations();
        self.here.scope = outer;
        self.expect(TokenKind::CloseBrace)
    }

    fn buffer(&mut self, annotations: Annotations) -> Result<()> {
        let is_texture_buffer = self.keyword() == Some(Keyword::Tbuffer);
        self.advance();
        let name = self.identifier()?;
        let mut head = Variable { name: name.text, annotations, span: name.span, ..Variable::default() };
        self.trailing_annotations(&mut head.annotations)?;
        self.check_annotations(Site::Buffer, &head);
        self.skip_effect_annotation();
        self.expect(TokenKind::OpenBrace)?;
        let index = self.hir.buffers.len();
        let outer = self.here.buffer.replace(index as u32);
        let buffer = Buffer {
            name: head.name,
            is_texture_buffer,
            depth: self.path(self.here.scope, false).len(),
            last_token: 0,
            annotations: head.annotations,
            span: head.span,
        };
        self.hir.buffers.push((buffer, self.hir.uniforms.len()));
        self.declarations();
        let (buffer, end) = &mut self.hir.buffers[index];
        (buffer.last_token, *end) = (self.here.cursor.index, self.hir.uniforms.len());
        self.here.buffer = outer;
        self.expect(TokenKind::CloseBrace)
    }

    fn using(&mut self) -> Result<()> {
        let at = self.advance().span;
        if !self.since(Version::V2021) {
            self.warn("hlsl-2021-extensions", at, "'using' is an HLSL 2021 feature");
        }
        if self.eat_keyword(Keyword::Namespace) {
            let name = self.name(true)?;
            let Some(Entity::Namespace(namespace)) = name.entity else { bail!(name.span, "expected a namespace") };
            if self.here.block.is_some() {
                self.here.scope = self.scopes.add(ScopeKind::Nameless, self.here.scope);
            }
            self.scopes.include(self.here.scope, namespace, self.here.cursor.index as u32);
        } else if self.kind_after(1) == TokenKind::Eq {
            let name = self.identifier()?;
            self.advance();
            let (ty, modifiers) = self.type_id()?;
            self.declare(name.text, Entity::Type(ty, modifiers), name.span)?;
        } else {
            self.eat_keyword(Keyword::Typename);
            self.using_declaration()?;
        }
        self.expect(TokenKind::Semicolon)
    }

    /// `using a::b`, which may name a template with no arguments.
    fn using_declaration(&mut self) -> Result<()> {
        let name = self.name_in(None, false, false)?;
        match name.entity.ok_or_else(|| self.undeclared(name))? {
            Entity::Functions(theirs) => {
                let theirs = self.scopes.overloads(theirs).clone();
                let ours = self.overloads_named(name.symbol, name.span)?;
                let ours = self.scopes.overloads(ours);
                ours.functions.extend(theirs.functions);
                ours.templates.extend(theirs.templates);
                ours.specialisations.extend(theirs.specialisations);
            }
            entity => self.redeclare(name.symbol, entity),
        }
        Ok(())
    }

    fn static_assertion(&mut self) -> Result<()> {
        let at = self.advance().span;
        self.expect(TokenKind::OpenParen)?;
        let condition = self.assignment_expression()?;
        let message = if self.eat(TokenKind::Comma) { self.string() } else { String::new() };
        self.expect(TokenKind::CloseParen)?;
        self.expect(TokenKind::Semicolon)?;
        let condition = self.convert(condition, Ty::BOOL)?;
        if self.integer_constant(condition)? == 0 {
            bail!(at, "static assertion failed: {message}");
        }
        Ok(())
    }
}
