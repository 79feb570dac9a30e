//! Finding the functions that a call can mean, and choosing among them.

use std::cmp::Reverse;
use std::ops::Range;

use chiaro_front::Tokens;
use chiaro_hlsl_decl::{Cost, Modifiers, TemplateArg, Ty, TyKind};
use chiaro_pp::TokenKind;
use chiaro_source::{Diagnostic, Result};
use smallvec::SmallVec;

use crate::hir::{ExprFlags, ExprId, FunctionId};
use crate::parse::Name;
use crate::reader::Reader;
use crate::scope::{Entity, Overloads, OverloadsId, ScopeId};

/// Some functions of one scope that a call can mean.
#[derive(Clone, Copy)]
pub(super) struct Set {
    overloads: OverloadsId,
    /// Whether those that are declared after the call count, as they do for a dependent call's arguments.
    has_later: bool,
    /// Whether the call has `<>`, so that only templates count.
    templates_only: bool,
}

/// A function that can take a call's arguments. The least is the best.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    cost: Cost,
    /// A plain function beats a template, and a more particular template beats a more general one.
    generality: u32,
    /// A method hides an equal one that `using` brings from a base.
    bases: Reverse<usize>,
    lacks_body: bool,
    differs_in_constness: bool,
}

impl Reader<'_> {
    /// What a call's name means here, and in the namespaces of its arguments' types.
    #[inline]
    pub(super) fn overload_sets(
        &self,
        name: Name,
        object: Option<ExprId>,
        args: &[ExprId],
        spelled: Range<usize>,
    ) -> SmallVec<[Set; 2]> {
        let templates_only = !spelled.is_empty() && self.token_at(spelled.start).kind == TokenKind::Less;
        let mut sets = SmallVec::<[Set; 2]>::new();
        let mut add = |entity, has_later| {
            let Entity::Functions(overloads) = entity else { return };
            match sets.iter_mut().find(|set| set.overloads == overloads) {
                Some(set) => set.has_later |= has_later,
                None => sets.push(Set { overloads, has_later, templates_only }),
            }
        };
        name.entity.into_iter().for_each(|entity| add(entity, false));
        let is_method = matches!(name.entity, Some(Entity::Functions(set)) if self.scopes.is_method_set(set));
        if object.is_none() && !is_method && (self.scopes.is_nested(name.symbol) || self.templates.depth > 0) {
            self.add_further_meanings(name, args, spelled, &mut add);
        }
        sets
    }

    #[inline(never)]
    fn add_further_meanings(
        &self,
        name: Name,
        args: &[ExprId],
        spelled: Range<usize>,
        add: &mut dyn FnMut(Entity, bool),
    ) {
        let query = self.query(name.symbol, false);
        if let Some(scope) = name.qualifier {
            return self.scopes.members(scope, query).into_iter().for_each(|entity| add(entity, false));
        }
        if self.blocks.of(name.symbol, self.here.floor).next().is_none() {
            self.scopes.visible(self.here.scope, query).into_iter().for_each(|entity| add(entity, false));
        }
        for entity in self.namespaces_of(args).into_iter().filter_map(|scope| self.scopes.own(scope, name.symbol)) {
            add(entity, self.is_dependent(spelled.clone()));
        }
    }

    /// The namespaces of some values' types, and of their bases, elements and template arguments.
    fn namespaces_of(&self, args: &[ExprId]) -> SmallVec<[ScopeId; 4]> {
        let mut waiting: SmallVec<[Ty; 8]> = args.iter().map(|&arg| self.hir[arg].ty).collect();
        let (mut seen, mut found) = (SmallVec::<[Ty; 8]>::new(), SmallVec::new());
        while let Some(ty) = waiting.pop() {
            let ty = self.unit.types.innermost(ty);
            if ty.is_scalar() || seen.contains(&ty) {
                continue;
            }
            seen.push(ty);
            if let Some(definition) = self.unit.types.as_struct(ty) {
                let types = definition
                    .template_args
                    .iter()
                    .filter_map(|arg| if let &TemplateArg::Type(ty, _) = arg { Some(ty) } else { None });
                waiting.extend(types.chain(definition.base));
            } else if let TyKind::Object(object) = self.unit.types.kind(ty) {
                waiting.push(object.element);
            }
            let home = self
                .scopes
                .of_type(ty)
                .and_then(|scope| self.scopes.outward(scope).find(|&it| self.scopes.is_namespace(it)));
            found.extend(Some(home.unwrap_or(ScopeId::GLOBAL)).filter(|home| !found.contains(home)));
        }
        found
    }

    pub(super) fn best_overload(
        &mut self,
        sets: &[Set],
        name: Name,
        object: Option<ExprId>,
        template_args: &[TemplateArg],
        args: &[ExprId],
    ) -> Result<(FunctionId, Cost)> {
        if let Some(only) = self.only_function(sets)
            && let Some(cost) = self.call_cost(only, args)
        {
            return Ok((only, cost));
        }
        let mut candidates = SmallVec::<[(FunctionId, u32); 8]>::new();
        let mut refusal = None;
        for &Set { overloads: set, has_later, templates_only } in sets {
            let is_seen = |this: &Self, function: FunctionId| {
                this.templates.depth == 0
                    || has_later
                    || this.hir.decl(function).owner.is_some()
                    || this.sources[function.0 as usize].declared_at < this.here.cursor.index
            };
            for position in 0..if templates_only { 0 } else { self.scopes.overloads(set).functions.len() } {
                let function = self.scopes.overloads(set).functions[position];
                if is_seen(self, function) {
                    candidates.push((function, 0));
                }
            }
            for position in 0..self.scopes.overloads(set).templates.len() {
                let template = self.scopes.overloads(set).templates[position];
                let types: SmallVec<[Ty; 8]> = args.iter().map(|&arg| self.hir[arg].ty).collect();
                match self.deduce_function(template, template_args, &types, name.span) {
                    Ok((function, _)) if !is_seen(self, function) => {}
                    Ok((function, particularity)) => {
                        self.templates.overloads_of.insert(function, set);
                        candidates.push((self.specialised(set, template, function), u32::MAX - particularity))
                    }
                    Err(error) => refusal = Some(error),
                }
            }
        }
        let object_is_const = object.is_some_and(|object| self.hir[object].flags.contains(ExprFlags::READ_ONLY));
        let ranked = candidates.iter().filter_map(|&(function, generality)| {
            let source = &self.sources[function.0 as usize];
            let bases = Reverse(
                std::iter::successors(self.hir.decl(function).owner, |&ty| self.unit.types.as_struct(ty)?.base).count(),
            );
            let (lacks_body, differs_in_constness) =
                (generality > 0 && source.body.is_none(), source.is_const != object_is_const);
            Some((
                Rank { cost: self.call_cost(function, args)?, generality, bases, lacks_body, differs_in_constness },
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

    /// The function that a call means if it can, where there is no other.
    fn only_function(&mut self, sets: &[Set]) -> Option<FunctionId> {
        let &[Set { overloads, templates_only: false, .. }] = sets else { return None };
        let Overloads { functions, templates, .. } = self.scopes.overloads(overloads);
        (functions.len() == 1 && templates.is_empty() && self.templates.depth == 0).then(|| functions[0])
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

    #[inline(never)]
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
}
