//! Recording template declarations, without reading what depends on their parameters.

use chiaro_front::Tokens;
use chiaro_hlsl_decl::{Attribute, Base, Modifiers, Version};
use chiaro_pp::TokenKind;
use chiaro_source::{Result, Symbol};

use super::{Definition, Kind, Parameter, Template, TemplateId};
use crate::hir::FunctionId;
use crate::reader::Reader;
use crate::scope::{Entity, ScopeId};
use crate::word::{Keyword, Word};

impl Reader<'_> {
    pub fn template_declaration(&mut self, mut attributes: Vec<Attribute>) -> Result<()> {
        let span = self.advance().span;
        if !self.since(Version::V2021) {
            bail!(span, "'template' is a reserved keyword before HLSL 2021");
        }
        if self.kind() != TokenKind::Less {
            // An explicit instantiation changes nothing: each use instantiates.
            return self.skip_declaration();
        }
        let parameters = self.template_parameters()?;
        let start = self.here.cursor.index;
        let mut definition = Definition {
            parameters,
            scope: self.here.scope,
            attributes: Vec::new(),
            start: Some(start),
            pattern: None,
            drops: Modifiers::MAJOR | Modifiers::NORM,
            span,
        };
        if self.keyword() == Some(Keyword::Template) {
            self.advance();
            self.template_parameters()?;
        }
        match self.keyword() {
            Some(Keyword::Struct | Keyword::Class) => self.struct_template(definition),
            Some(Keyword::Using) => {
                self.advance();
                let name = self.identifier()?;
                self.expect(TokenKind::Eq)?;
                (definition.start, definition.drops) = (Some(self.here.cursor.index), Modifiers::MAJOR);
                let template = self.add_template(name.text, Kind::Alias, definition);
                self.declare(name.text, Entity::Template(template), name.span)?;
                self.skip_declaration()
            }
            _ => {
                std::mem::swap(&mut definition.attributes, &mut attributes);
                self.value_template(definition)
            }
        }
    }

    fn add_template(&mut self, name: Symbol, kind: Kind, primary: Definition) -> TemplateId {
        self.templates.add(Template {
            name,
            kind,
            primary,
            specialisations: Default::default(),
            members: Vec::new(),
            structs: Vec::new(),
        })
    }

    fn template_parameters(&mut self) -> Result<Vec<Parameter>> {
        let (items, end) = self.list_items(self.here.cursor.index);
        let mut parameters = Vec::new();
        for item in items {
            let equals = self.top_level(item.clone()).find(|&index| self.token_at(index).kind == TokenKind::Eq);
            let head = item.start..equals.unwrap_or(item.end);
            let (first, last) = (self.token_at(head.start), self.token_at(head.end - 1));
            if head.clone().any(|index| self.token_at(index).kind == TokenKind::Ellipsis) {
                bail!(first.span, "variadic templates are not supported in HLSL");
            }
            self.seek(head.start);
            let is_template = self.keyword() == Some(Keyword::Template);
            let is_type =
                is_template || head.len() <= 2 && matches!(self.keyword(), Some(Keyword::Typename | Keyword::Class));
            if matches!(self.word(), Some(Word::Numeric(ty)) if !ty.is_scalar() || ty.base().is_some_and(Base::is_float))
            {
                bail!(first.span, "a template parameter cannot have the type '{}'", self.text(first.text));
            }
            let is_named = head.len() > 1
                && matches!(self.word_at(head.end - 1), Some(Word::Name | Word::Modifier(_) | Word::Numeric(_)))
                && self.token_at(head.end - 2).kind != TokenKind::ColonColon;
            let name = if is_named { last.text } else { Symbol::EMPTY };
            if name != Symbol::EMPTY && parameters.iter().any(|earlier: &Parameter| earlier.name == name) {
                bail!(last.span, "redefinition of '{}'", self.text(name));
            }
            parameters.push(Parameter {
                name,
                is_template,
                value_type: (!is_type).then_some(head.start),
                default: equals.map(|index| index + 1),
            });
        }
        self.seek(end);
        Ok(parameters)
    }

    /// Skips to the end of a declaration: past its `;`, or its body if it is a function.
    fn skip_declaration(&mut self) -> Result<()> {
        let mut has_value = false;
        while self.in_braces() && self.kind() != TokenKind::Semicolon {
            let is_operator = self.word_at(self.here.cursor.index - 1) == Some(Word::Keyword(Keyword::Operator));
            has_value |= self.kind() == TokenKind::Eq && !is_operator;
            let is_body = self.kind() == TokenKind::OpenBrace && !has_value;
            self.skip_group();
            if is_body {
                return Ok(());
            }
        }
        self.expect(TokenKind::Semicolon)
    }

    fn struct_template(&mut self, mut definition: Definition) -> Result<()> {
        let is_class = self.keyword() == Some(Keyword::Class);
        self.advance();
        definition.attributes = self.attributes()?.attributes.clone();
        let (qualifier, name) = self.path_to_template()?;
        if self.kind() == TokenKind::Less {
            definition.pattern = Some(self.here.cursor.index);
            self.seek(self.list_items(self.here.cursor.index).1);
        }
        if let (Some(pattern), TokenKind::ColonColon) = (definition.pattern, self.kind()) {
            self.member_of_template(pattern, definition)?;
            self.skip_declaration()?;
            return self.expect(TokenKind::Semicolon);
        }
        definition.start = (self.kind() != TokenKind::Semicolon).then_some(self.here.cursor.index);
        definition.span = name.span;
        let earlier = match (qualifier, definition.pattern) {
            (Some(scope), _) => self.scopes.member(scope, name.text, true),
            (None, Some(_)) => self.lookup(name.text, true),
            (None, None) => self.declared_here(name.text),
        };
        match (earlier, definition.pattern) {
            (Some(Entity::Template(template)), Some(_)) if definition.start.is_some() => {
                self.refuse_late_specialisation(template, &definition)?;
                self.templates.get_mut(template).specialisations.list.push(definition);
            }
            (Some(Entity::Template(_)), Some(_)) => {}
            (_, Some(_)) => bail!(name.span, "'{}' is not a template", self.text(name.text)),
            (Some(Entity::Template(template)), None) => {
                let primary = &mut self.templates.get_mut(template).primary;
                if primary.start.is_some() && definition.start.is_some()
                    || primary.parameters.len() != definition.parameters.len()
                {
                    bail!(name.span, "redefinition of '{}'", self.text(name.text));
                }
                for (new, old) in definition.parameters.iter_mut().zip(&primary.parameters) {
                    new.default = new.default.or(old.default);
                }
                if primary.start.is_none() {
                    *primary = definition;
                }
            }
            (_, None) => {
                let template = self.add_template(name.text, Kind::Struct { is_class }, definition);
                self.declare(name.text, Entity::Template(template), name.span)?;
            }
        }
        if self.kind() != TokenKind::Semicolon {
            self.skip_declaration()?;
        }
        self.expect(TokenKind::Semicolon)
    }

    /// Reads a name and looks it up, but instantiates nothing.
    pub(super) fn template_at_cursor(&mut self, types_only: bool) -> Option<Entity> {
        match self.path_to_template().ok()? {
            (Some(scope), name) => self.lookup_in(scope, name.text, types_only),
            (None, name) => self.lookup(name.text, types_only),
        }
    }

    /// Reads `a::b::name` without instantiating the last part.
    fn path_to_template(&mut self) -> Result<(Option<ScopeId>, chiaro_pp::Token)> {
        let mut scope = self.eat(TokenKind::ColonColon).then_some(ScopeId::GLOBAL);
        loop {
            let name = self.identifier()?;
            if !self.eat(TokenKind::ColonColon) {
                return Ok((scope, name));
            }
            let entity = match scope {
                Some(scope) => self.lookup_in(scope, name.text, true),
                None => self.lookup(name.text, true),
            };
            scope = entity.and_then(|entity| self.scopes.inside(entity));
            if scope.is_none() {
                bail!(name.span, "'{}' is not a namespace or a struct", self.text(name.text));
            }
        }
    }

    /// The template of a function or a variable, or a member of a struct template.
    fn value_template(&mut self, mut definition: Definition) -> Result<()> {
        let start = self.here.cursor.index;
        let (mut name_at, mut open) = (None, start);
        for index in self.top_level(start..usize::MAX) {
            open = index;
            match self.token_at(index).kind {
                TokenKind::Word if self.word_at(index) == Some(Word::Keyword(Keyword::Operator)) => {
                    (name_at, open) = (Some(index), self.after_group(index + 1));
                    if self.token_at(open).kind == TokenKind::Less {
                        open = self.list_items(open).1;
                    }
                    break;
                }
                TokenKind::Word => name_at = Some(index),
                TokenKind::OpenParen | TokenKind::Eq | TokenKind::Semicolon | TokenKind::OpenBrace => break,
                _ => {}
            }
        }
        let Some(name_at) = name_at else { bail!(self.span(), "expected a declaration") };
        let is_function = self.token_at(open).kind == TokenKind::OpenParen;
        // The `<` of `S<T>::name`.
        let qualifier_args =
            self.top_level(start..name_at).filter(|&index| self.token_at(index).kind == TokenKind::Less).last();
        let qualifier_args = qualifier_args.filter(|&index| {
            self.list_items(index).1 + 1 == name_at && self.token_at(name_at - 1).kind == TokenKind::ColonColon
        });
        if definition.parameters.is_empty() && is_function {
            return self.function_specialisation(&definition.attributes);
        }
        self.seek(name_at);
        definition.span = self.span();
        let name = self.declared_name()?;
        let is_outermost = self.word_at(definition.start.unwrap_or(start)) == Some(Word::Keyword(Keyword::Template))
            || !self.templates.instantiating;
        if let Some(pattern) = qualifier_args.filter(|_| is_outermost && self.owner().is_none()) {
            definition.pattern = Some(pattern);
            self.member_of_template(pattern, definition)?;
        } else if is_function {
            definition.pattern = Some(open);
            self.function_template(name, name_at, qualifier_args, definition)?;
        } else if let (TokenKind::Less, Some(Entity::Template(template))) = (self.kind(), self.lookup(name, false)) {
            definition.pattern = Some(self.here.cursor.index);
            self.templates.get_mut(template).specialisations.list.push(definition);
        } else {
            let at = definition.span;
            let template = self.add_template(name, Kind::Variable, definition);
            self.declare(name, Entity::Template(template), at)?;
        }
        self.seek(open);
        self.skip_declaration()
    }

    fn function_template(
        &mut self,
        name: Symbol,
        name_at: usize,
        qualifier_args: Option<usize>,
        mut definition: Definition,
    ) -> Result<()> {
        let at = definition.span;
        let overloads = if self.token_at(name_at - 1).kind == TokenKind::ColonColon {
            self.seek(self.start_of_path(qualifier_args.map_or(name_at - 2, |index| index - 1)));
            let name = self.name(false)?;
            let (Some(Entity::Functions(overloads)), Some(scope)) = (name.entity, name.qualifier) else {
                bail!(at, "out-of-line definition of '{}' does not match any declaration", self.text(name.symbol));
            };
            definition.scope = self.definition_scope(scope);
            overloads
        } else {
            self.overloads_named(name, at)?
        };
        let template = self.add_template(name, Kind::Function, definition);
        self.scopes.overloads(overloads).templates.push(template);
        Ok(())
    }

    /// The first token of the qualified name that ends at one.
    fn start_of_path(&self, mut last: usize) -> usize {
        while self.token_at(last - 1).kind == TokenKind::ColonColon {
            last -= 2;
        }
        last
    }

    /// Records a member that is defined outside its template, whose arguments open at `pattern`.
    fn member_of_template(&mut self, pattern: usize, definition: Definition) -> Result<()> {
        let owner =
            self.elsewhere(self.start_of_path(pattern - 1), self.here.scope, |this| this.template_at_cursor(true));
        let Some(Entity::Template(template)) = owner else {
            bail!(definition.span, "'{}' is not a template", self.text(self.token_at(pattern - 1).text));
        };
        for (ty, particularity) in self.templates.get(template).structs.clone() {
            self.define_member(&definition, ty, particularity)?;
        }
        self.templates.get_mut(template).members.push(definition);
        Ok(())
    }

    /// `template <> R f<args>(params)`, or a method of one instance of a struct template.
    fn function_specialisation(&mut self, earlier: &[Attribute]) -> Result<()> {
        let mut annotations = self.attributes_after(earlier)?;
        let specifier = self.specifier_with(&mut annotations)?;
        let mut declarator = self.declarator(specifier, annotations)?;
        let template_args = self.optional_template_args()?;
        let (name, at) = (declarator.variable.name, declarator.variable.span);
        let scope = declarator.qualifier.unwrap_or(self.here.scope);
        let Some(Entity::Functions(overloads)) = self.scopes.member(scope, name, false) else {
            bail!(at, "no function template named '{}' to specialise", self.text(name));
        };
        let known = self.scopes.overloads(overloads).clone();
        let first_token = known.templates.first().and_then(|&template| self.templates.get(template).primary.start);
        let is_static = match (first_token, known.functions.first()) {
            (Some(start), _) => self.elsewhere(start, scope, |this| this.modifiers().contains(Modifiers::STATIC)),
            (None, other) => other.is_some_and(|&function| !self.hir[function].has_this),
        };
        declarator.variable.modifiers |= if is_static { Modifiers::STATIC } else { Modifiers::empty() };
        let (decl, mut source) = self.signature(declarator.variable, scope, template_args)?;
        let is_defined = source.body.is_some();
        if is_defined {
            self.skip_group();
        } else {
            self.expect(TokenKind::Semicolon)?;
        }
        source.waits_for_call = true;
        let is_same = |it: &FunctionId| {
            let other = self.hir.decl(*it);
            self.same_parameters(other, &decl)
                && (known.templates.is_empty()
                    || (&other.template_args, other.head.ty) == (&decl.template_args, decl.head.ty))
        };
        let replaced = known.functions.iter().position(is_same).filter(|_| known.templates.is_empty());
        let earlier = known.specialisations.iter().copied().find(is_same);
        let function = match earlier {
            Some(_) if !is_defined => return Ok(()),
            Some(earlier) if self.sources[earlier.0 as usize].body.is_some() => {
                bail!(at, "redefinition of '{}'", self.text(name))
            }
            Some(earlier) => {
                (self.hir.decls[earlier.0 as usize], self.sources[earlier.0 as usize]) = (decl, source);
                earlier
            }
            None => self.add_function(decl, source),
        };
        let overloads = self.scopes.overloads(overloads);
        if let Some(position) = replaced {
            overloads.functions[position] = function;
        }
        overloads.specialisations.extend(earlier.is_none().then_some(function));
        if is_defined && !self.templates.instantiating {
            self.need_body(function);
            if !self.hir.decl(function).template_args.is_empty() {
                self.hir.defined_apart.push(function.0 as usize);
            }
        }
        Ok(())
    }
}
