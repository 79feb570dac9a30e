//! Names, with their qualifiers and the arguments of the type templates among them.

use chiaro_front::Tokens;
use chiaro_hlsl_decl::{Modifiers, Target, TemplateArg, Ty};
use chiaro_pp::TokenKind;
use chiaro_source::{Diagnostic, Result, Span, Symbol};

use crate::reader::Reader;
use crate::scope::{Entity, ScopeId};
use crate::word::Keyword;

#[derive(Clone, Copy)]
pub struct Name {
    /// Its last part.
    pub symbol: Symbol,
    /// The scope that its qualifiers name.
    pub qualifier: Option<ScopeId>,
    pub entity: Option<Entity>,
    pub span: Span,
}

impl Reader<'_> {
    /// Reads a name and looks it up. With `types_only`, variables and functions that hide a type are passed over.
    #[inline]
    pub fn name(&mut self, types_only: bool) -> Result<Name> {
        let Some(name) = self.plain_name(types_only) else { return self.compound_name(types_only) };
        self.advance();
        Ok(name)
    }

    /// The name at the cursor, if it is one token, as most are.
    #[inline]
    fn plain_name(&mut self, types_only: bool) -> Option<Name> {
        let (token, after) = (self.token(), self.kind_after(1));
        if !self.at_identifier() || after == TokenKind::ColonColon {
            return None;
        }
        match self.lookup(token.text, types_only) {
            Some(Entity::Template(_) | Entity::Object(_) | Entity::BuiltinTemplate(_)) => None,
            Some(Entity::Type(..)) if after == TokenKind::Less => None,
            entity => Some(Name { symbol: token.text, qualifier: None, entity, span: token.span }),
        }
    }

    fn compound_name(&mut self, types_only: bool) -> Result<Name> {
        if let Some((start, scope, name, end)) = self.peeked_name.take()
            && (start, scope) == (self.here.cursor.index, self.here.scope)
            && (!types_only || matches!(name.entity, Some(Entity::Type(..))))
        {
            self.here.cursor = end;
            return Ok(name);
        }
        self.name_in(None, types_only, true)
    }

    /// Reads a name that starts in a scope, or else here. Without `applies_defaults`, it may end in a bare template.
    pub fn name_in(
        &mut self,
        mut qualifier: Option<ScopeId>,
        types_only: bool,
        applies_defaults: bool,
    ) -> Result<Name> {
        if self.eat(TokenKind::ColonColon) {
            qualifier = Some(ScopeId::GLOBAL);
        }
        loop {
            self.eat_keyword(Keyword::Template);
            let span = self.span();
            let symbol = self.declared_name()?;
            let types_only = types_only || self.kind() == TokenKind::ColonColon;
            let entity = match qualifier {
                Some(scope) => self.lookup_in(scope, symbol, types_only),
                None => self.lookup(symbol, types_only),
            };
            let entity = match entity {
                Some(entity) if applies_defaults || self.kind() != TokenKind::Semicolon => {
                    Some(self.apply_template_args(entity, symbol, span)?)
                }
                other => other,
            };
            let name = Name { symbol, qualifier, entity, span };
            match entity.and_then(|entity| self.scope_after(entity)) {
                Some(scope) => qualifier = Some(scope),
                None if self.kind() == TokenKind::ColonColon && entity.is_none() => return Err(self.undeclared(name)),
                None => return Ok(name),
            }
        }
    }

    /// If `::` follows an entity that has members, takes it and gives their scope.
    fn scope_after(&mut self, entity: Entity) -> Option<ScopeId> {
        if self.kind() != TokenKind::ColonColon {
            return None;
        }
        let scope = match entity {
            // The enumerators of a built-in enum are global.
            Entity::Type(ty, _) if self.unit.types.as_enum(ty).is_some() => {
                self.scopes.of_type(ty).unwrap_or(ScopeId::GLOBAL)
            }
            Entity::Type(ty, _) => self.member_scope(ty)?,
            _ => self.scopes.inside(entity)?,
        };
        self.advance();
        Some(scope)
    }

    /// Looks ahead at a name. Gives it with the kind of the token after it.
    pub fn peek_name(&mut self) -> Result<(Name, TokenKind)> {
        if let Some(name) = self.plain_name(false) {
            return Ok((name, self.kind_after(1)));
        }
        let start = self.here.cursor;
        let name = self.compound_name(false)?;
        let after = self.kind();
        self.peeked_name = Some((start.index, self.here.scope, name, self.here.cursor));
        self.here.cursor = start;
        Ok((name, after))
    }

    /// An identifier, or `operator` with its symbol or type.
    #[inline(always)]
    pub fn declared_name(&mut self) -> Result<Symbol> {
        if self.eat_keyword(Keyword::Operator) { self.operator_symbol() } else { Ok(self.identifier()?.text) }
    }

    #[cold]
    fn operator_symbol(&mut self) -> Result<Symbol> {
        let spelling = match self.kind() {
            TokenKind::OpenParen if self.kind_after(1) == TokenKind::CloseParen => "()",
            TokenKind::OpenBracket => "[]",
            TokenKind::Word if self.keyword() == Some(Keyword::Reserved) => {
                bail!(self.span(), "overloading 'operator {}' is not allowed", self.text(self.token().text))
            }
            TokenKind::Word => return self.nested(Self::type_id).map(|(ty, _)| self.conversion_name(ty)),
            kind => kind.spelling(),
        };
        if spelling.is_empty() {
            bail!(self.span(), "expected an operator");
        }
        self.skip_group();
        Ok(self.operator_name(spelling))
    }

    pub fn conversion_name(&mut self, to: Ty) -> Symbol {
        self.operator_name(&format!(" {}", self.describe(to)))
    }

    pub fn operator_name(&mut self, spelling: &str) -> Symbol {
        self.unit.names.intern(&format!("operator{spelling}"))
    }

    /// What a template gives for the arguments that follow it, if any do. Other entities give themselves.
    fn apply_template_args(&mut self, entity: Entity, symbol: Symbol, at: Span) -> Result<Entity> {
        let has_args = self.kind() == TokenKind::Less;
        let ty = match entity {
            // Inside a struct template, its bare name is the instance.
            Entity::Type(ty, _) if has_args && let Some(template) = self.templates.origin(ty) => {
                return self.apply_template_args(Entity::Template(template), symbol, at);
            }
            Entity::Template(template) => {
                let args = self.optional_template_args()?;
                return self.instantiate(template, &args, at);
            }
            Entity::Object(kind) => {
                let args = self.optional_template_args()?;
                self.need_members_of(&args);
                let args: Vec<_> = args.into_iter().map(|arg| self.ordered(arg)).collect();
                let object = chiaro_hlsl_builtins::object_type(&mut self.unit, kind, &args, at);
                let ty = object.or_else(|error| self.broken_type(error))?;
                if args.is_empty() && self.unit.options.target == Target::Spirv {
                    return Ok(Entity::Type(ty, Modifiers::BARE_TEMPLATE));
                }
                ty
            }
            Entity::BuiltinTemplate(template) => {
                let args = self.optional_template_args()?;
                self.need_members_of(&args);
                return self.instantiate_builtin(template, symbol, args, at);
            }
            _ => return Ok(entity),
        };
        Ok(Entity::Type(ty, Modifiers::empty()))
    }

    #[inline]
    pub fn optional_template_args(&mut self) -> Result<Vec<TemplateArg>> {
        if self.kind() == TokenKind::Less { self.template_args() } else { Ok(Vec::new()) }
    }

    pub fn template_args(&mut self) -> Result<Vec<TemplateArg>> {
        self.expect(TokenKind::Less)?;
        let mut args = Vec::new();
        while !matches!(self.kind(), TokenKind::Greater | TokenKind::Shr) {
            args.push(self.nested(Self::template_arg)?);
            if !self.eat(TokenKind::Comma) {
                break;
            }
        }
        self.close_angle()?;
        Ok(args)
    }

    pub fn template_arg(&mut self) -> Result<TemplateArg> {
        if let Some(stand_in) = self.template_as_argument() {
            return Ok(TemplateArg::Type(stand_in, Modifiers::empty()));
        }
        if self.at_type()? {
            let (ty, modifiers) = self.type_id()?;
            return Ok(TemplateArg::Type(ty, modifiers));
        }
        let outer = std::mem::replace(&mut self.here.in_template_args, true);
        let value = self.conditional_expression();
        self.here.in_template_args = outer;
        Ok(TemplateArg::Int(self.integer_constant(value?)?))
    }

    #[cold]
    pub fn undeclared(&self, name: Name) -> Box<Diagnostic> {
        let text = self.text(name.symbol);
        Diagnostic::error(
            name.span,
            match name.qualifier {
                Some(_) => format!("no member named '{text}' in that scope"),
                None => format!("use of undeclared identifier '{text}'"),
            },
        )
    }
}
