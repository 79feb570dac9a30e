//! Reading a template with its parameters bound.

use chiaro_front::{Tokens, already_reported};
use chiaro_hlsl_decl::{Modifiers, StructDef, TemplateArg, Ty};
use chiaro_pp::TokenKind;
use chiaro_source::{Diagnostic, Limit, Result, Span};

use super::deduce::Deduction;
use super::{Definition, Kind, TemplateId};
use crate::hir::FunctionId;
use crate::parse::FunctionSource;
use crate::reader::Reader;
use crate::scope::{Entity, OverloadsId, ScopeId, ScopeKind};

impl Reader<'_> {
    /// The scope in which something that belongs to `owner` is defined from outside it.
    pub fn definition_scope(&mut self, owner: ScopeId) -> ScopeId {
        if self.scopes.get(self.here.scope).kind != ScopeKind::Nameless {
            return owner;
        }
        let scope = self.scopes.add(ScopeKind::Nameless, owner);
        self.scopes.include(scope, self.here.scope, 0);
        scope
    }

    /// Reads part of a template, one instantiation deeper.
    fn read_template<T>(
        &mut self,
        start: usize,
        scope: ScopeId,
        substituting: bool,
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let at = self.token_at(start).span;
        self.within(self.unit.budget.check(Limit::InstantiationDepth, self.templates.depth + 1, at))?;
        let outer = (self.templates.instantiating, self.templates.substituting);
        (self.templates.instantiating, self.templates.substituting) = (true, substituting);
        self.templates.depth += 1;
        let result = self.elsewhere(start, scope, read);
        self.templates.depth -= 1;
        (self.templates.instantiating, self.templates.substituting) = outer;
        result
    }

    /// Makes the scope in which a definition's parameters have values. Missing values take their defaults.
    fn bind(
        &mut self,
        definition: &Definition,
        values: &[Option<TemplateArg>],
        at: Span,
    ) -> Result<(ScopeId, Vec<TemplateArg>)> {
        self.within(self.unit.budget.spend(Limit::Instantiations, 1, at))?;
        if values.len() > definition.parameters.len() {
            bail!(at, "too many template arguments");
        }
        let scope = self.scopes.add(ScopeKind::Nameless, definition.scope);
        let mut args = Vec::with_capacity(definition.parameters.len());
        for (position, parameter) in definition.parameters.iter().enumerate() {
            let value = match (values.get(position).copied().flatten(), parameter.default) {
                (Some(value), _) => value,
                (None, Some(default)) => self.read_template(default, scope, true, Self::template_arg)?,
                (None, None) => bail!(at, "the template parameter '{}' has no argument", self.text(parameter.name)),
            };
            let (arg, entity) = match (value, parameter.value_type) {
                (TemplateArg::Type(ty, modifiers), None) => {
                    match (self.templates.stood_for.get(&ty), parameter.is_template) {
                        (Some(&template), true) => (value, Entity::Template(template)),
                        (None, false) => {
                            let kept = modifiers - definition.drops;
                            (TemplateArg::Type(ty, kept), Entity::Type(ty, kept))
                        }
                        // Where a type is wanted, a template's bare name takes its defaults.
                        (Some(&template), false) => match self.instantiate(template, &[], at)? {
                            entity @ Entity::Type(ty, modifiers) => (TemplateArg::Type(ty, modifiers), entity),
                            _ => bail!(at, "the template argument for '{}' must be a type", self.text(parameter.name)),
                        },
                        (None, true) => {
                            bail!(at, "the template argument for '{}' must be a template", self.text(parameter.name))
                        }
                    }
                }
                (TemplateArg::Int(number), Some(start)) => {
                    let ty = self.read_template(start, scope, true, Self::specifier)?.ty;
                    let Some(base) = self.unit.types.arithmetic(ty).base().filter(|base| !base.is_float()) else {
                        bail!(
                            self.token_at(start).span,
                            "a template parameter cannot have the type '{}'",
                            self.describe(ty)
                        );
                    };
                    let number = self.as_integer(base, number as u64);
                    (TemplateArg::Int(number), Entity::Constant(ty, number))
                }
                (_, None) => bail!(at, "the template argument for '{}' must be a type", self.text(parameter.name)),
                (_, Some(_)) => {
                    bail!(at, "the template argument for '{}' must be a constant", self.text(parameter.name))
                }
            };
            self.scopes.insert(scope, parameter.name, entity);
            args.push(arg);
        }
        Ok((scope, args))
    }

    /// The scope and particularity of a specialisation or a member, if it is for these arguments.
    fn fit(
        &mut self,
        definition: &Definition,
        template: TemplateId,
        args: &[TemplateArg],
        at: Span,
    ) -> Option<(ScopeId, u32)> {
        let (open, mut deduction) = (definition.pattern?, Deduction::new(definition, &[]));
        self.elsewhere(open, definition.scope, |this| this.match_list(&mut deduction, open, args));
        let (scope, _) = self.bind(definition, &deduction.values, at).ok()?;
        (self.spelled_args(open, scope, template, at)? == args).then_some((scope, deduction.particularity))
    }

    /// The arguments of a template that open at a token, with its defaults.
    fn spelled_args(
        &mut self,
        open: usize,
        scope: ScopeId,
        template: TemplateId,
        at: Span,
    ) -> Option<Vec<TemplateArg>> {
        let spelled: Vec<_> =
            self.read_template(open, scope, true, Self::template_args).ok()?.into_iter().map(Some).collect();
        let primary = self.templates.get(template).primary.clone();
        Some(self.bind(&primary, &spelled, at).ok()?.1)
    }

    /// The arguments that a specialisation is for, if it has no parameters.
    fn explicit_args(&mut self, definition: &Definition, template: TemplateId) -> Option<Vec<TemplateArg>> {
        let open = definition.pattern.filter(|_| definition.parameters.is_empty())?;
        self.spelled_args(open, definition.scope, template, definition.span)
    }

    /// The specialisations that may fit some arguments, in the order of the source.
    fn specialisations_for(&mut self, id: TemplateId, args: &[TemplateArg]) -> Vec<Definition> {
        loop {
            let all = &mut self.templates.get_mut(id).specialisations;
            let position = all.sorted;
            let Some(next) = all.list.get(position).cloned() else { break };
            all.sorted += 1;
            let (explicit, all) = (self.explicit_args(&next, id), &mut self.templates.get_mut(id).specialisations);
            match explicit {
                Some(own) => _ = all.explicit.entry(own).or_insert(position),
                None => all.partial.push(position),
            }
        }
        let all = &self.templates.get(id).specialisations;
        let mut positions: Vec<usize> = all.partial.iter().chain(all.explicit.get(args)).copied().collect();
        positions.sort_unstable();
        positions.into_iter().map(|position| all.list[position].clone()).collect()
    }

    /// Refuses a specialisation that a struct made earlier would have come from.
    pub(super) fn refuse_late_specialisation(&mut self, id: TemplateId, definition: &Definition) -> Result<()> {
        let is_used = !self.templates.get(id).structs.is_empty();
        let Some(args) = is_used.then(|| self.explicit_args(definition, id)).flatten() else { return Ok(()) };
        let Some(&Entity::Type(ty, _)) = self.templates.instances.get(&(id, args.clone())) else { return Ok(()) };
        let made = self.templates.get(id).structs.iter().find(|made| made.0 == ty).copied();
        if made.is_some_and(|made| self.fit(definition, id, &args, definition.span).is_some_and(|fit| fit.1 >= made.1))
        {
            bail!(definition.span, "'{}' is specialised after it has been used", self.describe(ty));
        }
        Ok(())
    }

    /// The struct, type or variable that a template gives for some arguments.
    pub fn instantiate(&mut self, id: TemplateId, given: &[TemplateArg], at: Span) -> Result<Entity> {
        if let Some(&known) = self.templates.instances.get(&(id, given.to_vec())) {
            return Ok(known);
        }
        let primary = self.templates.get(id).primary.clone();
        let (scope, args) = self.bind(&primary, &given.iter().copied().map(Some).collect::<Vec<_>>(), at)?;
        if let Some(&known) = self.templates.instances.get(&(id, args.clone())) {
            self.templates.instances.insert((id, given.to_vec()), known);
            return Ok(known);
        }
        let (name, kind) = (self.templates.get(id).name, self.templates.get(id).kind);
        let entity = match (kind, primary.start) {
            (Kind::Struct { is_class }, _) => {
                let declared = StructDef {
                    name,
                    template_args: args.clone(),
                    is_class,
                    span: primary.span,
                    ..StructDef::default()
                };
                let ty = self.elsewhere(0, scope, |this| this.new_struct(declared));
                self.templates.origins.insert(ty, id);
                self.templates.unread.insert(ty);
                Entity::Type(ty, Modifiers::empty())
            }
            (Kind::Alias, Some(start)) => {
                let (ty, modifiers) = self.read_template(start, scope, self.templates.substituting, Self::type_id)?;
                Entity::Type(ty, modifiers)
            }
            _ => {
                let (definition, scope, _) = self.best_definition(id, &args, at)?;
                self.read_template(
                    definition.start.ok_or_else(already_reported)?,
                    scope,
                    false,
                    Self::variable_instance,
                )?;
                self.scopes.own(scope, name).ok_or_else(already_reported)?
            }
        };
        self.templates.instances.insert((id, args), entity);
        Ok(entity)
    }

    /// The most particular definition that fits some arguments, with its scope and its particularity.
    fn best_definition(
        &mut self,
        id: TemplateId,
        args: &[TemplateArg],
        at: Span,
    ) -> Result<(Definition, ScopeId, u32)> {
        let mut best = None;
        for special in self.specialisations_for(id, args) {
            let is_better = |fit: &(ScopeId, u32)| best.as_ref().is_none_or(|&(_, _, known)| fit.1 > known);
            if let Some((scope, particularity)) = self.fit(&special, id, args, at).filter(is_better) {
                best = Some((special, scope, particularity));
            }
        }
        best.map_or_else(
            || {
                let primary = self.templates.get(id).primary.clone();
                let (scope, _) = self.bind(&primary, &args.iter().copied().map(Some).collect::<Vec<_>>(), at)?;
                Ok((primary, scope, 0))
            },
            Ok,
        )
    }

    fn variable_instance(&mut self) -> Result<()> {
        let mut specifier = self.specifier()?;
        specifier.modifiers |= Modifiers::STATIC;
        let name = self.identifier()?;
        self.optional_template_args()?;
        let ty = self.array_suffix(specifier.ty)?;
        let variable = chiaro_hlsl_decl::Variable {
            name: name.text,
            ty,
            modifiers: specifier.modifiers,
            span: name.span,
            ..Default::default()
        };
        self.variable(crate::parse::Declarator { variable, qualifier: None }).map(|_| ())
    }

    /// Reads the members of a struct template's instance, or of an array's, when they are first needed.
    #[inline(always)]
    pub fn need_members(&mut self, ty: Ty) {
        if !self.templates.unread.is_empty() && !ty.is_numeric() {
            self.read_if_unread(self.unit.types.innermost(ty));
        }
    }

    #[inline(never)]
    fn read_if_unread(&mut self, ty: Ty) {
        if self.templates.unread.remove(&ty) {
            self.read_members(ty).unwrap_or_else(|error| self.report(error));
        }
    }

    /// As [`need_members`](Self::need_members), for what a built-in is given.
    pub fn need_members_of(&mut self, args: &[TemplateArg]) {
        for &arg in args {
            if let TemplateArg::Type(ty, _) = arg {
                self.need_members(ty);
            }
        }
    }

    #[cold]
    fn read_members(&mut self, ty: Ty) -> Result<()> {
        let (Some(id), Some(declared), Some(members)) =
            (self.templates.origin(ty), self.unit.types.as_struct(ty), self.scopes.of_type(ty))
        else {
            return Ok(());
        };
        let (name, args, at) = (declared.name, declared.template_args.clone(), declared.span);
        let (Definition { attributes, span, start, .. }, scope, particularity) = self.best_definition(id, &args, at)?;
        let (Some(start), Some(declared)) = (start, self.unit.types.as_struct_mut(ty)) else {
            // It may yet be defined.
            self.templates.unread.insert(ty);
            return Ok(());
        };
        (declared.attributes, declared.span) = (attributes, span);
        self.scopes.get_mut(members).parent = Some(scope);
        self.scopes.insert(scope, name, Entity::Type(ty, Modifiers::empty()));
        self.read_template(start, scope, false, |this| this.struct_body(ty))?;
        self.templates.get_mut(id).structs.push((ty, particularity));
        self.templates
            .get(id)
            .members
            .clone()
            .iter()
            .try_for_each(|member| self.define_member(member, ty, particularity))
    }

    /// Reads the out-of-line definition of a member for an instance, if it is for that instance's definition.
    pub(super) fn define_member(&mut self, member: &Definition, ty: Ty, particularity: u32) -> Result<()> {
        let args = self.unit.types.as_struct(ty).map(|it| it.template_args.clone()).unwrap_or_default();
        let fit = self.templates.origin(ty).and_then(|template| self.fit(member, template, &args, member.span));
        match (fit, member.start) {
            (Some((scope, own)), Some(start)) if own == particularity => {
                self.read_template(start, scope, false, |this| {
                    let annotations = this.attributes_after(&member.attributes)?;
                    this.declaration(annotations).map(|_| ())
                })
            }
            _ => Ok(()),
        }
    }

    /// The instance of a function template that a call's arguments lead to, and how particular the template is.
    pub fn deduce_function(
        &mut self,
        id: TemplateId,
        given: &[TemplateArg],
        args: &[Ty],
        at: Span,
    ) -> Result<(FunctionId, u32)> {
        let definition = self.templates.get(id).primary.clone();
        let (Some(start), Some(open)) = (definition.start, definition.pattern) else { return Err(already_reported()) };
        let types: Vec<_> = args.iter().map(|&ty| TemplateArg::Type(ty, Modifiers::empty())).collect();
        let mut deduction = Deduction::new(&definition, given);
        self.elsewhere(open, definition.scope, |this| this.match_list(&mut deduction, open, &types));
        if deduction.conflicts {
            return Err(Diagnostic::error(definition.span, "the arguments lead to conflicting types"));
        }
        for value in deduction.values.iter_mut().skip(given.len()) {
            if let Some(TemplateArg::Type(ty, _)) = value {
                *ty = ty.concrete();
            }
        }
        let key = (id, deduction.values.clone());
        if let Some(&function) = self.templates.deduced.get(&key) {
            return Ok((function, deduction.particularity));
        }
        let (scope, template_args) = self.bind(&definition, &deduction.values, at)?;
        let full_key = (id, template_args.iter().copied().map(Some).collect());
        let function = match self.templates.deduced.get(&full_key) {
            Some(&function) => function,
            None => self.read_template(start, scope, true, |this| {
                let mut annotations = this.attributes_after(&definition.attributes)?;
                let specifier = this.specifier_with(&mut annotations)?;
                let head = this.declarator(specifier, annotations)?.variable;
                let (decl, source) = this.signature(head, scope, template_args)?;
                Ok(this.add_function(decl, source))
            })?,
        };
        self.templates.deduced.extend([(key, function), (full_key, function)]);
        Ok((function, deduction.particularity))
    }

    /// Gives an instance of a template that was only declared the body of a later definition of that template.
    pub fn adopt_definition(&mut self, instance: FunctionId) {
        let lacks_body = self.sources[instance.0 as usize].body.is_none();
        let Some(&overloads) = self.templates.overloads_of.get(&instance).filter(|_| lacks_body) else { return };
        let (args, at) = (self.hir.decl(instance).template_args.clone(), self.hir.decl(instance).head.span);
        for template in self.scopes.overloads(overloads).templates.clone() {
            let Ok((other, _)) = self.deduce_function(template, &args, &[], at) else { continue };
            let FunctionSource { scope, body, .. } = self.sources[other.0 as usize];
            let (declared, defined) = (self.hir.decl(instance), self.hir.decl(other));
            if body.is_some() && declared.head.ty == defined.head.ty && self.same_parameters(declared, defined) {
                self.hir.decls[instance.0 as usize].params = defined.params.clone();
                let source = &mut self.sources[instance.0 as usize];
                (source.scope, source.body) = (scope, body);
                return;
            }
        }
    }

    /// If a template's bare name is the whole of the argument at the cursor, takes it and gives the type that stands for it.
    pub fn template_as_argument(&mut self) -> Option<Ty> {
        let start = self.here.cursor;
        let entity = self.at_identifier().then(|| self.template_at_cursor(false)).flatten();
        let (Some(Entity::Template(template)), TokenKind::Comma | TokenKind::Greater | TokenKind::Shr) =
            (entity, self.kind())
        else {
            self.here.cursor = start;
            return None;
        };
        Some(self.stand_in(template))
    }

    /// The empty struct that stands for a template as an argument.
    pub(super) fn stand_in(&mut self, template: TemplateId) -> Ty {
        let name = self.templates.get(template).name;
        let ty = *self
            .templates
            .stand_ins
            .entry(template)
            .or_insert_with(|| self.unit.types.new_struct(StructDef { name, ..StructDef::default() }));
        self.templates.stood_for.insert(ty, template);
        ty
    }

    /// The explicit specialisation of a function template's instance, or else the instance.
    pub fn specialised(&mut self, overloads: OverloadsId, template: TemplateId, instance: FunctionId) -> FunctionId {
        let specialisations = self.scopes.overloads(overloads).specialisations.clone();
        let fits = |&candidate: &FunctionId| {
            let (general, special) = (self.hir.decl(instance), self.hir.decl(candidate));
            if !general.template_args.starts_with(&special.template_args)
                || general.head.ty != special.head.ty
                || !self.same_parameters(general, special)
            {
                return false;
            }
            // The arguments that it leaves out come from its parameters or their defaults, or else from its result.
            let (given, at) = (special.template_args.clone(), special.head.span);
            let types: Vec<Ty> = special.params.iter().map(|param| param.ty).collect();
            self.deduce_function(template, &given, &types, at).map_or(true, |(meant, _)| meant == instance)
        };
        specialisations.into_iter().find(fits).unwrap_or(instance)
    }
}
