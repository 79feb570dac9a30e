//! Choosing among overloads, and matching a call's arguments to the one chosen.

use chiaro_front::already_reported;
use chiaro_hlsl_builtins::{Argument, Call, Gives, Intrinsic, Passing};
use chiaro_hlsl_decl::{Cost, Modifiers, TemplateArg, Ty};
use chiaro_source::{Diagnostic, Result, Span};
use smallvec::SmallVec;

use crate::hir::{Add, Expr, ExprFlags, ExprId, ExprKind, FunctionId};
use crate::parse::Name;
use crate::reader::Reader;
use crate::scope::{Entity, OverloadsId, ScopeId, ScopeKind};

/// A function that can take a call's arguments. The least is the best.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    cost: Cost,
    /// A plain function beats a template, and a more particular template beats a more general one.
    generality: u32,
    lacks_body: bool,
    differs_in_constness: bool,
}

impl Reader<'_> {
    /// Calls a function, a method or an intrinsic.
    pub fn call(
        &mut self,
        name: Name,
        object: Option<ExprId>,
        template_args: &[TemplateArg],
        args: &[ExprId],
    ) -> Result<ExprId> {
        let mut sets = SmallVec::<[OverloadsId; 2]>::new();
        let mut intrinsic = None;
        match name.entity {
            Some(Entity::Functions(overloads)) => sets.push(overloads),
            Some(Entity::Intrinsic(found)) => intrinsic = Some(found),
            _ => {}
        }
        if object.is_none() && name.qualifier.is_none() && self.scopes.is_nested(name.symbol) {
            self.add_namespace_overloads(name, args, &mut sets);
        }
        if !sets.is_empty() && object.is_none() && name.qualifier.is_none_or(|scope| scope == ScopeId::GLOBAL) {
            intrinsic = match self.builtin(ScopeId::GLOBAL, name.symbol) {
                Some(Entity::Intrinsic(found)) => Some(found),
                _ => None,
            };
        }
        let Some(intrinsic) = intrinsic else {
            if sets.is_empty() {
                return Err(self.undeclared(name));
            }
            let (function, _) = self.best_overload(&sets, name, object, template_args, args)?;
            return self.call_function(function, object, args, name.span);
        };
        if args.len() == 3
            && sets.is_empty()
            && intrinsic.name() == "select"
            && let Some(choice) = self.select_literal(args, name.span)?
        {
            return Ok(choice);
        }
        let own =
            (!sets.is_empty()).then(|| self.best_overload(&sets, name, object, template_args, args).ok()).flatten();
        let resolved = match own {
            Some((function, Cost::EXACT)) => return self.call_function(function, object, args, name.span),
            _ => self.resolve_intrinsic(intrinsic, object, template_args, args, name.span),
        };
        match (own, resolved) {
            (Some((function, cost)), resolved)
                if resolved.as_ref().map_or(true, |call| cost <= self.intrinsic_cost(call, args)) =>
            {
                self.call_function(function, object, args, name.span)
            }
            (_, resolved) => self.call_intrinsic(resolved?, object, args, name.span),
        }
    }

    /// Adds the overloads that `using namespace` brings in, and those in the namespaces of the arguments' types.
    fn add_namespace_overloads(&self, name: Name, args: &[ExprId], sets: &mut SmallVec<[OverloadsId; 2]>) {
        let is_namespace = |&scope: &ScopeId| matches!(self.scopes.get(scope).kind, ScopeKind::Namespace(_));
        let of_args = args.iter().map(|&arg| self.hir[arg].ty).filter(|ty| !ty.is_numeric());
        let homes = of_args.filter_map(|ty| self.scopes.outward(self.scopes.of_type(ty)?).find(is_namespace));
        let used = self
            .scopes
            .outward(self.here.scope)
            .filter(|&scope| !matches!(self.scopes.get(scope).kind, ScopeKind::Members(_)));
        let used = used.flat_map(|scope| self.scopes.get(scope).also.iter().copied());
        let is_method = |set: &OverloadsId| self.scopes.is_method_set(*set);
        if sets.first().is_some_and(is_method) {
            return;
        }
        for scope in homes.chain(used) {
            if let Some(Entity::Functions(set)) = self.scopes.member(scope, name.symbol, false)
                && !sets.contains(&set)
            {
                sets.push(set);
            }
        }
    }

    fn best_overload(
        &mut self,
        sets: &[OverloadsId],
        name: Name,
        object: Option<ExprId>,
        template_args: &[TemplateArg],
        args: &[ExprId],
    ) -> Result<(FunctionId, Cost)> {
        let mut candidates = SmallVec::<[(FunctionId, u32); 8]>::new();
        let mut refusal = None;
        // A template's body sees later functions only through the namespaces of its arguments, and scalars have none.
        let sees_later =
            self.templates.depth == 0 || object.is_some() || !args.iter().all(|&arg| self.hir[arg].ty.is_scalar());
        let is_seen = |this: &Self, function: FunctionId| {
            sees_later
                || this.hir.decl(function).owner.is_some()
                || this.sources[function.0 as usize].declared_at < this.here.cursor.index
        };
        for &set in sets {
            let overloads = self.scopes.overloads(set);
            if template_args.is_empty() {
                overloads.functions.iter().for_each(|&function| candidates.push((function, 0)));
            }
            for position in 0..overloads.templates.len() {
                let template = self.scopes.overloads(set).templates[position];
                match self.deduce_function(template, template_args, args, name.span) {
                    Ok((function, _)) if !is_seen(self, function) => {}
                    Ok((function, particularity)) => {
                        self.templates.overloads_of.insert(function, set);
                        candidates.push((self.specialised(set, function), u32::MAX - particularity))
                    }
                    Err(error) => refusal = Some(error),
                }
            }
        }
        if !sees_later {
            candidates.retain(|&mut (function, generality)| generality > 0 || is_seen(self, function));
        }
        let object_is_const = object.is_some_and(|object| self.hir[object].flags.contains(ExprFlags::READ_ONLY));
        let ranked = candidates.iter().filter_map(|&(function, generality)| {
            let source = &self.sources[function.0 as usize];
            let (lacks_body, differs_in_constness) =
                (generality > 0 && source.body.is_none(), source.is_const != object_is_const);
            Some((
                Rank { cost: self.call_cost(function, args)?, generality, lacks_body, differs_in_constness },
                function,
            ))
        });
        // The best so far, and whether another is as good.
        let best = ranked.fold(None, |best, (rank, function)| match best {
            Some((known, other, _)) if known == rank && other != function => Some((known, other, true)),
            Some((known, ..)) if known <= rank => best,
            _ => Some((rank, function, false)),
        });
        match best {
            Some((.., true)) => {
                bail!(name.span, "the call to '{}' is ambiguous", self.text(name.symbol))
            }
            Some((rank, function, _)) => Ok((function, rank.cost)),
            None => Err(self.no_match(name, args, &candidates, refusal)),
        }
    }

    #[cold]
    fn no_match(
        &self,
        name: Name,
        args: &[ExprId],
        candidates: &[(FunctionId, u32)],
        refusal: Option<Box<Diagnostic>>,
    ) -> Box<Diagnostic> {
        let list =
            |types: &mut dyn Iterator<Item = Ty>| types.map(|ty| self.describe(ty)).collect::<Vec<_>>().join(", ");
        let given = list(&mut args.iter().map(|&arg| self.hir[arg].ty));
        let mut error = Diagnostic::error(
            name.span,
            format!("no matching function for call to '{}({given})'", self.text(name.symbol)),
        );
        for decl in candidates.iter().take(8).map(|&(function, _)| self.hir.decl(function)) {
            error = error.note(
                decl.head.span,
                format!("this one takes ({})", list(&mut decl.params.iter().map(|param| param.ty))),
            );
        }
        match refusal.filter(|refusal| !refusal.message.is_empty()) {
            Some(refusal) => error.note(refusal.span, format!("a template does not fit: {}", refusal.message)),
            None => error,
        }
    }

    fn call_cost(&self, function: FunctionId, args: &[ExprId]) -> Option<Cost> {
        let params = &self.hir.decl(function).params;
        if self.sources[function.0 as usize].defaults.get(args.len()..)?.iter().any(Option::is_none) {
            return None;
        }
        params.iter().zip(args).try_fold(Cost::EXACT, |mut cost, (param, &arg)| {
            let ty = self.hir[arg].ty;
            if param.modifiers.contains(Modifiers::IN) {
                cost = cost + self.unit.implicit_cost(ty, param.ty)?;
            }
            if param.modifiers.contains(Modifiers::OUT) {
                let is_derived = !ty.is_numeric() && self.unit.types.distance_to_base(ty, param.ty).is_some();
                let (from, to) = if is_derived { (ty, param.ty) } else { (param.ty, ty) };
                cost = cost + self.unit.implicit_cost(from, to).filter(|_| self.is_writable(arg))?;
            }
            Some(cost)
        })
    }

    fn call_function(
        &mut self,
        function: FunctionId,
        object: Option<ExprId>,
        args: &[ExprId],
        at: Span,
    ) -> Result<ExprId> {
        let mut flags = ExprFlags::EFFECTS | ExprFlags::COSTLY;
        let mut operands = SmallVec::<[ExprId; 8]>::new();
        for position in 0..self.hir.decl(function).params.len() {
            let param = &self.hir.decl(function).params[position];
            let (ty, modifiers) = (param.ty, param.modifiers);
            let is_reference = param.annotations.attribute("vk::ext_reference").is_some();
            let arg = args.get(position).copied().or(self.sources[function.0 as usize].defaults[position]);
            let arg = arg.ok_or_else(already_reported)?;
            operands.push(if modifiers.contains(Modifiers::OUT) || is_reference && self.is_writable(arg) {
                flags |= ExprFlags::ASSIGNS;
                self.write_to(arg, self.hir[arg].span)?;
                let steps = self.unit.types.distance_to_base(self.hir[arg].ty, ty);
                self.base_part(arg, steps.unwrap_or(0))?
            } else {
                self.convert_for(arg, ty, modifiers.contains(Modifiers::GLOBALLY_COHERENT))?
            });
        }
        let args = self.hir.add_exprs(&operands);
        let object = match self.hir.decl(function).owner.filter(|_| self.hir[function].has_this) {
            Some(owner) => Some(self.method_object(function, owner, object, at)?),
            None => None,
        };
        flags.set(ExprFlags::ASSIGNS, flags.contains(ExprFlags::ASSIGNS) || object.is_some());
        object.into_iter().for_each(|object| operands.push(object));
        self.need_body(function);
        let ty = self.hir.decl(function).head.ty;
        if ty == Ty::ERROR {
            return Err(already_reported());
        }
        let call = self.derived(ExprKind::Call { function, object, args }, ty, &operands, at)?;
        Ok(self.flagged(call, flags))
    }

    /// What a method's `this` is.
    fn method_object(&mut self, method: FunctionId, owner: Ty, object: Option<ExprId>, at: Span) -> Result<ExprId> {
        let object = match object {
            Some(object) => object,
            None if self.here.this.is_some() => self.this(at)?,
            None => bail!(at, "'{}' is not static, and needs an object", self.text(self.hir.decl(method).head.name)),
        };
        match (self.hir.root(object), self.here.function) {
            (ExprKind::Local(local), _) => self.hir[local].written |= !self.sources[method.0 as usize].is_const,
            (ExprKind::This, Some(caller)) => self.hir[caller].own_methods.push(method),
            _ => {}
        }
        match self.unit.types.distance_to_base(self.hir[object].ty, owner) {
            Some(steps) => self.base_part(object, steps),
            // A second base has no fields, so any object of it will do.
            None if self.unit.types.leaves(owner) == 0 => self.derived(ExprKind::Convert(object), owner, &[object], at),
            None => bail!(at, "'{}' is not a '{}'", self.describe(self.hir[object].ty), self.describe(owner)),
        }
    }

    /// The call of an operator that the first operand's struct defines, if it is a struct that defines it.
    #[inline]
    pub fn overloaded_operator(
        &mut self,
        spelling: &str,
        first: ExprId,
        rest: &[ExprId],
        at: Span,
    ) -> Result<Option<ExprId>> {
        match self.unit.types.as_struct(self.hir[first].ty) {
            Some(_) => self.operator_of_struct(spelling, first, rest, at),
            None => Ok(None),
        }
    }

    #[cold]
    fn operator_of_struct(
        &mut self,
        spelling: &str,
        first: ExprId,
        rest: &[ExprId],
        at: Span,
    ) -> Result<Option<ExprId>> {
        let ty = self.hir[first].ty;
        let symbol = self.operator_name(spelling);
        let name = self.member_name(ty, symbol, at);
        name.entity.map(|_| self.call(name, Some(first), &[], rest)).transpose()
    }

    fn resolve_intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        object: Option<ExprId>,
        template_args: &[TemplateArg],
        args: &[ExprId],
        at: Span,
    ) -> Result<Call> {
        let described = |this: &Self, arg: ExprId| {
            let Expr { ty, span, .. } = this.hir[arg];
            let is_element =
                object.and_then(|it| this.unit.types.as_object(this.hir[it].ty)).is_some_and(|it| it.element == ty);
            Argument {
                ty: if is_element { ty } else { this.unit.types.promoted(ty) },
                is_place: this.is_writable(arg),
                span,
            }
        };
        let mut arguments = SmallVec::<[Argument; 6]>::new();
        args.iter().for_each(|&arg| arguments.push(described(self, arg)));
        let template_args: Vec<TemplateArg> = template_args.iter().map(|&arg| self.ordered(arg)).collect();
        let object = object.map(|object| self.hir[object].ty);
        let call = chiaro_hlsl_builtins::resolve(&mut self.unit, intrinsic, object, &template_args, &arguments, at)?;
        let is_constant = args.iter().all(|&arg| self.hir[arg].flags.contains(ExprFlags::CONSTANT));
        if is_constant || !call.params.iter().any(|(ty, _)| ty.is_literal()) {
            return Ok(call);
        }
        // Only constants are computed as literals.
        arguments.iter_mut().for_each(|argument| argument.ty = argument.ty.concrete());
        chiaro_hlsl_builtins::resolve(&mut self.unit, intrinsic, object, &template_args, &arguments, at)
    }

    fn intrinsic_cost(&self, call: &Call, args: &[ExprId]) -> Cost {
        let costs =
            call.params.iter().zip(args).filter_map(|(&(ty, _), &arg)| self.unit.implicit_cost(self.hir[arg].ty, ty));
        costs.fold(Cost::EXACT, |sum, cost| sum + cost)
    }

    fn call_intrinsic(&mut self, call: Call, object: Option<ExprId>, args: &[ExprId], at: Span) -> Result<ExprId> {
        let mut flags = if call.foldable { ExprFlags::empty() } else { ExprFlags::EFFECTS | ExprFlags::COSTLY };
        let mut operands = SmallVec::<[ExprId; 8]>::new();
        for (&(ty, passing), &arg) in call.params.iter().zip(args) {
            let Expr { ty: own, span, .. } = self.hir[arg];
            operands.push(match passing {
                Passing::In if own.is_numeric() => self.convert(arg, ty)?,
                Passing::In => self.converted(arg, ty, span)?,
                Passing::Place if !self.is_writable(arg) => arg,
                _ => {
                    flags |= ExprFlags::EFFECTS | ExprFlags::ASSIGNS;
                    self.write_to(arg, span).map(|()| arg)?
                }
            });
        }
        let args = self.hir.add_exprs(&operands);
        if let Some(ExprKind::Local(local)) =
            object.filter(|&it| self.unit.types.is_aggregate(self.hir[it].ty)).map(|it| self.hir.root(it))
        {
            self.hir[local].written = true;
        }
        object.into_iter().for_each(|object| operands.push(object));
        flags |= match call.gives {
            Gives::Value => ExprFlags::empty(),
            Gives::Place => ExprFlags::PLACE,
            Gives::ReadOnlyPlace => ExprFlags::PLACE | ExprFlags::READ_ONLY,
        };
        let ty = call.result;
        let call = self.hir.add(call);
        let call = self.derived(ExprKind::Intrinsic { call, object, args }, ty, &operands, at)?;
        Ok(self.flagged(call, flags))
    }
}
