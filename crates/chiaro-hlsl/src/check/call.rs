//! Calls: matching the arguments to the function, method or intrinsic that is chosen.

use std::ops::Range;

use chiaro_front::already_reported;
use chiaro_hlsl_builtins::{Argument, Call, Gives, Intrinsic, Passing};
use chiaro_hlsl_decl::{Cost, Modifiers, TemplateArg, Ty};
use chiaro_pp::TokenKind;
use chiaro_source::{Result, Span};
use smallvec::SmallVec;

use super::overload::Set;
use crate::hir::{Add, CallId, Expr, ExprFlags, ExprId, ExprKind, FunctionId};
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
        if !sets.is_empty() {
            return self.call_declared(&sets, name, object, template_args, args);
        }
        let Some(Entity::Intrinsic(intrinsic)) = name.entity else { return Err(self.undeclared(name)) };
        if args.len() == 3
            && intrinsic.name() == "select"
            && let Some(choice) = self.select_literal(args, name.span)?
        {
            return Ok(choice);
        }
        let call = self.resolve_intrinsic(intrinsic, object, template_args, args, name.span)?;
        self.call_intrinsic(call, object, args, name.span)
    }

    /// Calls one of the source's own functions, or an intrinsic of the same name that fits better.
    #[inline(never)]
    fn call_declared(
        &mut self,
        sets: &[Set],
        name: Name,
        object: Option<ExprId>,
        template_args: &[TemplateArg],
        args: &[ExprId],
    ) -> Result<ExprId> {
        let is_global = object.is_none() && name.qualifier.is_none_or(|scope| scope == ScopeId::GLOBAL);
        let rival = if is_global { self.builtin(ScopeId::GLOBAL, name.symbol) } else { name.entity };
        let Some(Entity::Intrinsic(intrinsic)) = rival else {
            let arrays: Vec<ExprId>;
            let mut args = args;
            if args.iter().any(|&arg| self.hir[arg].ty == Ty::STRING) {
                arrays = args.iter().map(|&arg| self.characters(arg)).collect::<Result<_>>()?;
                args = &arrays;
            }
            let (function, _) = self.best_overload(sets, name, object, template_args, args)?;
            return self.call_function(function, object, args, name.span);
        };
        let own = self.best_overload(sets, name, object, template_args, args).ok();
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
                if resolved.as_ref().map_or(true, |&call| cost <= self.intrinsic_cost(&self.hir[call], args)) =>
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
            let is_reference =
                !param.annotations.is_empty() && param.annotations.attribute("vk::ext_reference").is_some();
            let arg = args.get(position).copied().or_else(|| self.sources[function.0 as usize].defaults[position]);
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
        operator: TokenKind,
        first: ExprId,
        rest: &[ExprId],
        at: Span,
    ) -> Result<Option<ExprId>> {
        match self.unit.types.as_struct(self.hir[first].ty) {
            Some(_) => self.operator_of_struct(operator, first, rest, at),
            None => Ok(None),
        }
    }

    #[cold]
    fn operator_of_struct(
        &mut self,
        operator: TokenKind,
        first: ExprId,
        rest: &[ExprId],
        at: Span,
    ) -> Result<Option<ExprId>> {
        let ty = self.hir[first].ty;
        let symbol = self.operator_name(match operator {
            TokenKind::OpenBracket => "[]",
            TokenKind::OpenParen => "()",
            _ => operator.spelling(),
        });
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
    ) -> Result<CallId> {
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
        let mut ordered = Vec::new();
        template_args.iter().for_each(|&arg| ordered.push(self.ordered(arg)));
        let object = object.map(|object| self.hir[object].ty);
        let call =
            self.hir.add(chiaro_hlsl_builtins::resolve(&mut self.unit, intrinsic, object, &ordered, &arguments, at)?);
        // Only constants are computed as literals.
        if self.hir[call].params.iter().any(|(ty, _)| ty.is_literal())
            && !args.iter().all(|&arg| self.hir[arg].flags.contains(ExprFlags::CONSTANT))
        {
            arguments.iter_mut().for_each(|argument| argument.ty = argument.ty.concrete());
            self.hir[call] =
                chiaro_hlsl_builtins::resolve(&mut self.unit, intrinsic, object, &ordered, &arguments, at)?;
        }
        Ok(call)
    }

    fn intrinsic_cost(&self, call: &Call, args: &[ExprId]) -> Cost {
        let costs =
            call.params.iter().zip(args).filter_map(|(&(ty, _), &arg)| self.unit.implicit_cost(self.hir[arg].ty, ty));
        costs.fold(Cost::EXACT, |sum, cost| sum + cost)
    }

    fn call_intrinsic(&mut self, call: CallId, object: Option<ExprId>, args: &[ExprId], at: Span) -> Result<ExprId> {
        let Call { result, gives, foldable, .. } = self.hir[call];
        let mut flags = if foldable { ExprFlags::empty() } else { ExprFlags::EFFECTS | ExprFlags::COSTLY };
        let mut operands = SmallVec::<[ExprId; 8]>::new();
        for (position, &arg) in args.iter().enumerate() {
            let ((ty, passing), Expr { ty: own, span, .. }) = (self.hir[call].params[position], self.hir[arg]);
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
        flags |= match gives {
            Gives::Value => ExprFlags::empty(),
            Gives::Place => ExprFlags::PLACE,
            Gives::ReadOnlyPlace => ExprFlags::PLACE | ExprFlags::READ_ONLY,
        };

        let call = self.derived(ExprKind::Intrinsic { call, object, args }, result, &operands, at)?;
        Ok(self.flagged(call, flags))
    }
}
