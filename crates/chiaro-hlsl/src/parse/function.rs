//! Functions and methods: their signatures, their redeclarations and their bodies.

use chiaro_front::{Cursor, Tokens};
use chiaro_hlsl_decl::{FunctionDecl, Modifiers, TemplateArg, Ty, TyKind, Variable, Version};
use chiaro_hlsl_interface::Site;
use chiaro_pp::TokenKind;
use chiaro_source::{Diagnostic, Limit, Result, Span, Symbol};

use rustc_hash::FxHashSet;

use super::Declarator;
use crate::hir::{Add, Body, ExprId, Function, FunctionId};
use crate::reader::Reader;
use crate::scope::{Entity, OverloadsId, ScopeId};
use crate::word::{Keyword, Word};

type Defaults = smallvec::SmallVec<[Option<ExprId>; 6]>;

pub struct FunctionSource {
    /// The scope that its body looks names up in.
    pub scope: ScopeId,
    /// The default of each parameter.
    pub defaults: Defaults,
    /// The index of its body's opening brace.
    pub body: Option<usize>,
    /// The index of a token of its first declaration.
    pub declared_at: usize,
    pub is_const: bool,
    /// Whether its body belongs to a template and is read only once it is called.
    pub waits_for_call: bool,
}

/// Operators that HLSL does not let a struct define.
const FIXED_OPERATORS: [&str; 15] =
    ["=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>=", "++", "--", "->", "."];

/// The first parameter that has the name of an earlier one. A short list needs no set.
fn first_repeated(params: &[Variable]) -> Option<&Variable> {
    let mut names = FxHashSet::default();
    let mut named = params.iter().enumerate().filter(|(_, param)| param.name != Symbol::EMPTY);
    let repeated = named.find(|&(index, param)| match params.len() {
        ..=16 => params[..index].iter().any(|earlier| earlier.name == param.name),
        _ => !names.insert(param.name),
    });
    repeated.map(|(_, param)| param)
}

impl Reader<'_> {
    /// The rest of a function, from its `(`. Gives whether it had a body.
    pub fn function(&mut self, declarator: Declarator) -> Result<bool> {
        if self.here.block.is_some() {
            return self.block_declaration(declarator);
        }
        let scope = declarator.qualifier.map_or(self.here.scope, |owner| self.definition_scope(owner));
        let (name, span) = (declarator.variable.name, declarator.variable.span);
        let (decl, source) = self.signature(declarator.variable, scope, Vec::new())?;
        let has_body = source.body.is_some();
        let overloads =
            match (declarator.qualifier, declarator.qualifier.and_then(|owner| self.scopes.own(owner, name))) {
                (Some(_), Some(Entity::Functions(overloads))) => Some(overloads),
                (Some(_), _) => None,
                (None, _) => Some(self.overloads_named(name, span)?),
            };
        let candidates = overloads.map_or(&[][..], |it| self.scopes.functions(it));
        let id = match (candidates.iter().copied().find(|&other| self.redeclares(other, &decl, &source)), overloads) {
            (Some(_), _)
                if declarator.qualifier.is_none() && decl.owner.is_some() && !self.templates.is_instantiating() =>
            {
                bail!(span, "a member cannot be redeclared")
            }
            (Some(earlier), _) => self.merge_declarations(earlier, decl, source)?,
            (None, Some(overloads)) if declarator.qualifier.is_none() => {
                let id = self.add_function(decl, source);
                self.scopes.overloads(overloads).functions.push(id);
                id
            }
            _ => bail!(span, "out-of-line definition of '{}' does not match any declaration", self.text(name)),
        };
        if self.owner().is_some() && self.first_default(id).is_some() {
            self.waiting_defaults.push(id);
        } else {
            self.check_defaults(id)?;
        }
        if has_body
            && declarator.qualifier.is_some()
            && self.hir.decl(id).owner.is_some()
            && !self.templates.is_instantiating()
        {
            self.hir.defined_apart.push(id.0 as usize);
        }
        let mut end = None;
        if has_body && !self.sources[id.0 as usize].waits_for_call {
            match self.owner() {
                Some(_) => self.waiting_methods.push(id),
                None => end = self.read_body(id, None),
            }
        }
        match end {
            Some(end) => self.move_to(end),
            None if has_body => self.skip_group(),
            None => {}
        }
        Ok(has_body)
    }

    /// A function that is declared in a block belongs to the namespace around it.
    fn block_declaration(&mut self, declarator: Declarator) -> Result<bool> {
        let (outer, span) = (self.here, declarator.variable.span);
        if self.token_at(self.after_group(outer.cursor.index)).kind == TokenKind::OpenBrace {
            bail!(span, "a function cannot be defined inside another");
        }
        let namespace = self.scopes.outward(outer.scope).find(|&it| self.scopes.is_namespace(it));
        (self.here.block, self.here.scope) = (None, namespace.unwrap_or(ScopeId::GLOBAL));
        let result = self.function(declarator);
        (self.here.block, self.here.scope) = (outer.block, outer.scope);
        result
    }

    /// The overloads that the innermost scope declares under a name, which may be new.
    pub fn overloads_named(&mut self, name: Symbol, at: Span) -> Result<OverloadsId> {
        if let Some(Entity::Functions(overloads)) = self.declared_here(name) {
            return Ok(overloads);
        }
        let overloads = self.scopes.new_overloads(self.owner().is_some());
        self.declare(name, Entity::Functions(overloads), at)?;
        Ok(overloads)
    }

    /// Reads from a function's `(` up to its body or its `;`.
    pub fn signature(
        &mut self,
        mut head: Variable,
        scope: ScopeId,
        template_args: Vec<TemplateArg>,
    ) -> Result<(FunctionDecl, FunctionSource)> {
        let declared_at = self.here.cursor.index;
        let in_open_struct = self.owner().is_some() && !self.templates.is_substituting();
        let outer = std::mem::replace(&mut self.here.scope, scope);
        let parameters = self.parameters(in_open_struct);
        self.here.scope = outer;
        let (params, defaults) = parameters?;
        let is_const = self.word() == Some(Word::Modifier(Modifiers::CONST));
        if is_const {
            self.advance();
        }
        head.ty = self.array_suffix(head.ty)?;
        head.modifiers = self.with_matrix_order(head.ty, head.modifiers);
        self.trailing_annotations(&mut head.annotations)?;
        self.skip_effect_annotation();
        let body = (self.kind() == TokenKind::OpenBrace).then_some(self.here.cursor.index);
        let owner = self.owner_of(scope);
        self.check_head(&head, owner)?;
        self.check_operator(&head, owner, params.len())?;
        if is_const && (owner.is_none() || head.modifiers.contains(Modifiers::STATIC)) {
            bail!(head.span, "only a method that is not static can be const");
        }
        let decl = FunctionDecl { head, params, namespaces: self.path(scope, false), owner, template_args };
        let waits_for_call = self.templates.is_instantiating();
        Ok((decl, FunctionSource { scope, defaults, body, declared_at, is_const, waits_for_call }))
    }

    fn check_head(&mut self, head: &Variable, owner: Option<Ty>) -> Result<()> {
        let allowed = Modifiers::STATIC
            | Modifiers::INLINE
            | Modifiers::EXPORT
            | Modifiers::EXTERN
            | Modifiers::CONST
            | Modifiers::VOLATILE
            | Modifiers::PRECISE
            | Modifiers::MAJOR
            | Modifiers::NORM
            | Modifiers::INTERPOLATION
            | Modifiers::GLOBALLY_COHERENT;
        self.check_modifiers(head, allowed, "function");
        self.check_annotations(Site::Function, head);
        if owner.is_some() && head.modifiers.contains(Modifiers::EXPORT) {
            bail!(head.span, "'export' is not a valid modifier for a method");
        }
        if head.ty == Ty::STRING {
            bail!(head.span, "a function cannot return '{}'", self.describe(head.ty));
        }
        Ok(())
    }

    fn check_operator(&self, head: &Variable, owner: Option<Ty>, params: usize) -> Result<()> {
        let name = self.text(head.name);
        match name
            .strip_prefix("operator")
            .filter(|rest| rest.starts_with(|c: char| c.is_ascii_punctuation() && c != '_'))
        {
            Some(_) if !self.since(Version::V2021) => bail!(head.span, "operator overloading needs HLSL 2021"),
            Some(operator) if FIXED_OPERATORS.contains(&operator) => {
                bail!(head.span, "overloading '{name}' is not allowed")
            }
            Some(_) if owner.is_none() => bail!(head.span, "overloading non-member '{name}' is not allowed"),
            Some(_) if head.modifiers.contains(Modifiers::STATIC) => bail!(head.span, "'{name}' cannot be static"),
            Some(operator) if operator != "()" && params > usize::from(!matches!(operator, "!" | "~")) => {
                bail!(head.span, "'{name}' has too many parameters")
            }
            Some("[]") if params == 0 => bail!(head.span, "'{name}' needs a parameter"),
            _ => Ok(()),
        }
    }

    pub(super) fn parameters(&mut self, in_open_struct: bool) -> Result<(Vec<Variable>, Defaults)> {
        self.expect(TokenKind::OpenParen)?;
        if self.keyword() == Some(Keyword::Void) && self.kind_after(1) == TokenKind::CloseParen {
            self.advance();
        }
        let usual_count = if self.kind() == TokenKind::CloseParen { 0 } else { 4 };
        let (mut params, mut defaults) = (Vec::with_capacity(usual_count), Defaults::new());
        while self.kind() != TokenKind::CloseParen || !params.is_empty() {
            let param = self.parameter()?;
            defaults.push(if self.eat(TokenKind::Eq) {
                self.default_argument(param.ty, in_open_struct)?
            } else {
                None
            });
            params.push(param);
            if !self.eat(TokenKind::Comma) {
                break;
            }
        }
        if let Some(param) = first_repeated(&params) {
            bail!(param.span, "redefinition of '{}'", self.text(param.name));
        }
        self.within(self.unit.budget.check(Limit::Chain, params.len() as u64, self.span()))?;
        self.expect(TokenKind::CloseParen)?;
        Ok((params, defaults))
    }

    fn parameter(&mut self) -> Result<Variable> {
        let mut annotations = self.attributes()?;
        let specifier = self.plain_specifier().map_or_else(|| self.specifier_with(&mut annotations), Ok)?;
        let mut param = match self.kind() {
            TokenKind::Word | TokenKind::Star | TokenKind::Amp | TokenKind::OpenParen => {
                self.declarator(specifier, annotations)?.variable
            }
            _ => Variable {
                name: Symbol::EMPTY,
                ty: self.array_suffix(specifier.ty)?,
                modifiers: specifier.modifiers,
                annotations,
                span: specifier.span,
            },
        };
        self.trailing_annotations(&mut param.annotations)?;
        param.modifiers = self.with_matrix_order(param.ty, param.modifiers);
        if !param.modifiers.contains(Modifiers::OUT) {
            param.modifiers |= Modifiers::IN;
        }
        let refused = Modifiers::STATIC
            | Modifiers::EXTERN
            | Modifiers::SHARED
            | Modifiers::GROUPSHARED
            | Modifiers::INLINE
            | Modifiers::EXPORT
            | Modifiers::TYPEDEF;
        self.check_modifiers(&param, !refused, "parameter");
        self.check_annotations(Site::Parameter, &param);
        let mesh = param.modifiers & Modifiers::MESH;
        let direction = if mesh == Modifiers::PAYLOAD { Modifiers::IN } else { Modifiers::OUT };
        if !mesh.is_empty() && param.modifiers & (Modifiers::IN | Modifiers::OUT) != direction {
            let message = format!("the '{}' parameter must be '{}'", mesh.keyword(), direction.keyword());
            self.report(Diagnostic::error(param.span, message));
        }
        let is_stream = self.unit.types.as_object(param.ty).is_some_and(|object| object.kind.is_stream());
        match self.unit.types.kind(param.ty) {
            TyKind::Void | TyKind::String => {
                bail!(param.span, "a parameter cannot have the type '{}'", self.describe(param.ty))
            }
            _ if is_stream && !param.modifiers.contains(Modifiers::IN | Modifiers::OUT) => {
                self.report(Diagnostic::error(param.span, "stream-output object must be an inout parameter"));
            }
            _ => self.check_size(param.ty, param.span)?,
        }
        Ok(param)
    }

    pub fn add_function(&mut self, decl: FunctionDecl, source: FunctionSource) -> FunctionId {
        let has_this = decl.owner.is_some() && !decl.head.modifiers.contains(Modifiers::STATIC);
        self.hir.decls.push(decl);
        self.sources.push(source);
        self.hir.add(Function { has_this, ..Function::default() })
    }

    pub fn same_parameters(&self, a: &FunctionDecl, b: &FunctionDecl) -> bool {
        let key = |param: &Variable| (param.ty, param.modifiers & (Modifiers::IN | Modifiers::OUT));
        a.params.iter().map(key).eq(b.params.iter().map(key))
    }

    fn redeclares(&self, earlier: FunctionId, decl: &FunctionDecl, source: &FunctionSource) -> bool {
        let old = self.hir.decl(earlier);
        self.same_parameters(old, decl)
            && (&old.namespaces, old.owner) == (&decl.namespaces, decl.owner)
            && self.sources[earlier.0 as usize].is_const == source.is_const
    }

    /// Adds a later declaration to an earlier one. The definition's names and semantics win.
    fn merge_declarations(
        &mut self,
        id: FunctionId,
        mut decl: FunctionDecl,
        source: FunctionSource,
    ) -> Result<FunctionId> {
        let (old, old_source) = (&mut self.hir.decls[id.0 as usize], &mut self.sources[id.0 as usize]);
        let error = |message: &str| {
            let message = format!("{message} '{}'", self.unit.names.text(decl.head.name));
            Err(Diagnostic::error(decl.head.span, message).note(old.head.span, "the earlier declaration is here"))
        };
        if old.head.ty != decl.head.ty {
            return error("only the return type differs between two declarations of");
        }
        if old_source.body.is_some() && source.body.is_some() {
            return error("redefinition of");
        }
        if decl.owner.is_none() && (decl.head.modifiers - old.head.modifiers).contains(Modifiers::STATIC) {
            return error("a static declaration follows one that is not static, of");
        }
        if old_source.defaults.iter().zip(&source.defaults).any(|(old, new)| old.and(*new).is_some()) {
            return error("a default argument is given twice, for");
        }
        for (old, new) in old_source.defaults.iter_mut().zip(source.defaults) {
            *old = old.or(new);
        }
        if source.body.is_some() {
            std::mem::swap(old, &mut decl);
            (old_source.body, old_source.scope) = (source.body, source.scope);
        }
        old.head.modifiers |= decl.head.modifiers - Modifiers::MAJOR;
        for (kept, other) in
            std::iter::once(&mut old.head).chain(&mut old.params).zip(std::iter::once(decl.head).chain(decl.params))
        {
            let (kept, other) = (&mut kept.annotations, other.annotations);
            if other.is_empty() {
                continue;
            }
            kept.semantic = kept.semantic.or(other.semantic);
            let fresh = |it: &&chiaro_hlsl_decl::Attribute| {
                !kept.attributes.iter().any(|known| (&known.name, &known.args) == (&it.name, &it.args))
            };
            let fresh: Vec<_> = other.attributes.iter().filter(fresh).cloned().collect();
            kept.attributes.extend(fresh);
        }
        Ok(id)
    }

    /// Notes a call, so that a template's body will be read.
    pub fn need_body(&mut self, id: FunctionId) {
        if std::mem::take(&mut self.sources[id.0 as usize].waits_for_call) {
            self.needed_bodies.push((id, self.templates.depth + 1));
        }
    }

    pub fn read_needed_bodies(&mut self) {
        while let Some((id, depth)) = self.needed_bodies.pop() {
            self.templates.depth = depth;
            let verdict = self.unit.budget.check(Limit::InstantiationDepth, depth, self.hir.decl(id).head.span);
            if self.within(verdict).is_err() || self.has_stopped() {
                return;
            }
            self.adopt_definition(id);
            self.read_body(id, None);
        }
    }

    /// Gives where the body ends, if it could be read. `outer_floor` lets a local struct's method see what the function around it declares.
    pub fn read_body(&mut self, id: FunctionId, outer_floor: Option<u32>) -> Option<Cursor> {
        let FunctionSource { scope, body: Some(start), .. } = self.sources[id.0 as usize] else { return None };
        if self.hir[id].body.is_some() {
            return None;
        }
        self.elsewhere(start, scope, |this| {
            this.here.outer_floor = outer_floor.unwrap_or(this.here.floor);
            this.here.block = Some(this.here.floor);
            this.here.function = Some(id);
            this.here.this = this.hir.decl(id).owner.filter(|_| this.hir[id].has_this);
            let first = this.cursor().index;
            let result = this.body(id);
            this.list_block(first);
            this.hir[id].body = result.map_err(|error| this.report(error)).ok();
            this.hir[id].body.as_ref().map(|_| this.cursor())
        })
    }

    fn body(&mut self, id: FunctionId) -> Result<Body> {
        let Variable { ty: result, span, .. } = self.hir.decl(id).head;
        if result != Ty::VOID && self.is_incomplete(result) {
            bail!(span, "a function cannot return '{}'", self.describe(result));
        }
        let first = self.hir.locals.len() as u32;
        for index in 0..self.hir.decl(id).params.len() {
            let &Variable { name, ty, modifiers, span, .. } = &self.hir.decl(id).params[index];
            if !ty.is_numeric() {
                if self.is_incomplete(ty) {
                    bail!(span, "variable has incomplete type '{}'", self.describe(ty));
                }
                self.check_size(ty, span)?;
            }
            let local = self.add_local(name, ty, modifiers, span);
            self.declare(name, Entity::Local(local), span)?;
        }
        let (errors, earlier_exprs) = (self.unit.diagnostics.error_count(), self.hir.exprs.len());
        let block = self.braced_statements()?;
        if self.hir[block].completes
            && self.hir.decl(id).head.ty != Ty::VOID
            && errors == self.unit.diagnostics.error_count()
        {
            let end = self.token_at(self.here.cursor.index - 1).span;
            self.warn("return-type", end, "control reaches end of non-void function");
        }
        Ok(Body {
            block,
            locals: first..self.hir.locals.len() as u32,
            expr_count: self.hir.exprs.len() - earlier_exprs,
        })
    }
}
