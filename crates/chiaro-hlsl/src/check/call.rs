//! Calls: matching the arguments to the function, method or intrinsic that is chosen.

use std::ops::Range;

use chiaro_front::already_reported;
use chiaro_hlsl_builtins::{Argument, Call, Gives, Intrinsic, Passing};
use chiaro_hlsl_decl::{Cost, Modifiers, TemplateArg, Ty};
use chiaro_source::{Result, Span};
use smallvec::SmallVec;

use crate::hir::{Add, Expr, ExprFlags, ExprId, ExprKind, FunctionId};
use crate::parse::Name;
use crate::reader::Reader;
use crate::scope::{Entity, ScopeId};

impl Reader<'_> {
    /// Calls a function, a method or an intrinsic. `spelled` is the tokens after its name, if the source has any.
    pub fn call(
        &mut self,
        name: Name,
        object: Option<ExprId>,
        template_args: &[TemplateArg],
        args: &[ExprId],
        spelled: Range<usize>,
    ) -> Result<ExprId> {
        let sets = self.overload_sets(name, object, args, spelled);
        let mut intrinsic = match name.entity {
            Some(Entity::Intrinsic(found)) => Some(found),
            _ => None,
        };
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
            let arrays: Vec<ExprId>;
            let mut args = args;
            if args.iter().any(|&arg| self.hir[arg].ty == Ty::STRING) {
                arrays = args.iter().map(|&arg| self.characters(arg)).collect::<Result<_>>()?;
                args = &arrays;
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
            // Only a function of a namespace, called by its bare name, competes with an intrinsic.
            Some((function, cost))
                if cost == Cost::EXACT || name.qualifier.is_some() || self.hir.decl(function).owner.is_some() =>
            {
                return self.call_function(function, object, args, name.span);
            }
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

    fn call_function(
        &mut self,
        function: FunctionId,
        object: Option<ExprId>,
        args: &[ExprId],
        at: Span,
    ) -> Result<ExprId> {
        if let Some(object) = object.filter(|_| !self.hir[function].has_this) {
            let call = self.call_function(function, None, args, at)?;
            return self.after_effects(object, call);
        }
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
        self.need_members(ty);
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
        name.entity.map(|_| self.call(name, Some(first), &[], rest, 0..0)).transpose()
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
        self.need_members_of(template_args);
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
