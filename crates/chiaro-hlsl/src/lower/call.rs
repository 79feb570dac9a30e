//! Calls. Arguments are copied in and out, except where passing the caller's own memory cannot be told apart.

use chiaro_hlsl_builtins::{Call, Passing};
use chiaro_hlsl_decl::{Modifiers, Target, Ty, Variable};
use chiaro_ir::{Op, Space, Type, Value};
use chiaro_source::{Result, Span};
use smallvec::SmallVec;

use super::place::Place;
use super::{Lowerer, ParamTypes};
use crate::hir::{ExprFlags, ExprId, ExprKind, FunctionId, LocalId};

pub(super) struct Argument {
    operand: Value,
    /// Where what it points to is copied after the call, with the parameter's type.
    copy_out: Option<(Place, Ty)>,
}

impl Argument {
    pub fn plain(operand: Value) -> Argument {
        Argument { operand, copy_out: None }
    }
}

impl Lowerer<'_, '_, '_> {
    /// A new variable that holds an operand.
    pub(super) fn copied(&mut self, operand: Value, ty: Ty) -> Value {
        let copy = self.temporary(ty);
        self.store_operand(copy, operand, ty);
        copy
    }

    pub(super) fn changes_parameter(&self, function: FunctionId, position: usize) -> bool {
        let body = self.hir[function].body.as_ref();
        body.is_none_or(|body| self.hir[LocalId(body.locals.start + position as u32)].written)
    }

    /// The variable that an argument is part of: a local's index, or `None` for `this` and anything else.
    fn owner(&self, arg: ExprId) -> Option<LocalId> {
        match self.hir.root(arg) {
            ExprKind::Local(local) => Some(local),
            _ => None,
        }
    }

    /// The positions of a call's arguments. If any has effects, outputs come last, so that they copy in what the others
    /// left, and DXIL takes the others from right to left, as DXC does.
    fn evaluation_order(
        &self,
        args: &[ExprId],
        is_output: &dyn Fn(usize) -> bool,
    ) -> impl Iterator<Item = usize> + use<> {
        let mut order = SmallVec::<[usize; 8]>::new();
        let has_effects = args.len() > 1 && args.iter().any(|&arg| self.hir[arg].flags.contains(ExprFlags::EFFECTS));
        if has_effects {
            order.extend((0..args.len()).filter(|&position| !is_output(position)));
            if self.unit.options.target == Target::Dxil {
                order.reverse();
            }
            order.extend((0..args.len()).filter(|&position| is_output(position)));
        }
        (0..args.len()).map(move |step| if has_effects { order[step] } else { step })
    }

    pub(super) fn call(
        &mut self,
        function: FunctionId,
        object: Option<ExprId>,
        args: &[ExprId],
        at: Span,
    ) -> Result<Value> {
        let hir = self.hir;
        if let Some(result) = self.foreign_call(hir.decl(function), args, at)? {
            return Ok(result);
        }
        let params = &hir.decl(function).params;
        let is_inlined = !self.is_opaque(function);
        self.shared.called.insert(function);
        let outputs = params.iter().zip(args).filter(|(param, _)| param.modifiers.contains(Modifiers::OUT));
        let changed: SmallVec<[_; 4]> = outputs.map(|(_, &arg)| arg).chain(object).map(|arg| self.owner(arg)).collect();
        let is_calm = is_inlined && !args.iter().any(|&arg| hir[arg].flags.contains(ExprFlags::ASSIGNS));
        let this = object.map(|object| self.object(object, function)).transpose()?;
        let mut arguments: Vec<_> = args.iter().map(|_| Argument::plain(Value::ABSENT)).collect();
        for position in self.evaluation_order(args, &|position| params[position].modifiers.contains(Modifiers::OUT)) {
            let (param, arg) = (&params[position], args[position]);
            let aliases = changed.iter().filter(|&&owner| owner == self.owner(arg)).count();
            arguments[position] = if param.modifiers.contains(Modifiers::OUT) {
                let place = self.place(arg)?;
                let shares = match self.space_of(&place) {
                    Some(_) if is_inlined && chiaro_hlsl_interface::is_reference(self.unit, &param.annotations) => true,
                    Some(Space::Function) => is_calm && aliases == 1,
                    Some(Space::Output | Space::Payload) => is_inlined && self.is_aggregate(param.ty),
                    // Shaders written for DXC's SPIR-V count on other threads seeing what the callee stores.
                    Some(Space::Workgroup) => is_inlined && self.unit.options.target == Target::Spirv,
                    _ => false,
                };
                self.output(place, param, shares)?
            } else if self.is_aggregate(param.ty) {
                let pointer = self.operand(arg)?;
                // Another function's result may hold matrices in another order.
                let is_fresh = matches!(hir[arg].kind, ExprKind::Call { .. } | ExprKind::Init(_))
                    && (is_inlined || !param.modifiers.intersects(Modifiers::MAJOR));
                let is_stable = match self.b.type_of(pointer).space() {
                    Some(Space::Function) => is_calm && aliases == 0,
                    space => is_inlined && space.is_some_and(Space::is_read_only),
                };
                let shares =
                    is_fresh || self.is_query(param.ty) || is_stable && !self.changes_parameter(function, position);
                Argument::plain(if shares { pointer } else { self.copied(pointer, param.ty) })
            } else {
                Argument::plain(self.value(arg)?)
            };
        }
        self.b.loc = at.loc();
        self.emit_call(function, this, arguments, false, at)
    }

    /// A method's `this`. A method that writes to a read-only object gets a copy.
    fn object(&mut self, object: ExprId, method: FunctionId) -> Result<Argument> {
        let (ty, place) = (self.hir[object].ty, self.place(object)?);
        let pointer = self.read(&place)?;
        let is_writable = self.space_of(&place).is_some_and(|space| !space.is_read_only());
        if !self.is_opaque(method) && (is_writable || !self.hir.changes_object(method)) {
            return Ok(Argument::plain(pointer));
        }
        Ok(Argument { operand: self.copied(pointer, ty), copy_out: is_writable.then_some((place, ty)) })
    }

    /// The argument for an `out` or `inout` parameter. With `shares`, it may be the place itself.
    pub(super) fn output(&mut self, place: Place, param: &Variable, shares: bool) -> Result<Argument> {
        match place.whole_pointer() {
            Some(pointer) if (shares || self.is_query(param.ty)) && place.ty == param.ty && !place.precise => {
                Ok(Argument::plain(pointer))
            }
            _ => self.through_temporary(place, param.ty, param.modifiers.contains(Modifiers::IN)),
        }
    }

    fn through_temporary(&mut self, place: Place, ty: Ty, copies_in: bool) -> Result<Argument> {
        let operand = self.temporary(ty);
        if copies_in {
            let old = self.read(&place)?;
            let old = self.convert(old, place.ty, ty)?;
            self.store_operand(operand, old, ty);
        }
        Ok(Argument { operand, copy_out: Some((place, ty)) })
    }

    fn copy_out(&mut self, arguments: impl IntoIterator<Item = Argument>) -> Result<()> {
        for argument in arguments {
            if let Some((place, ty)) = argument.copy_out {
                let new = self.load_operand(argument.operand, ty);
                let new = self.convert(new, ty, place.ty)?;
                self.write(&place, new)?;
            }
        }
        Ok(())
    }

    /// `is_entry` makes sure that the callee is inlined, since its arguments may be inputs and outputs.
    pub(super) fn emit_call(
        &mut self,
        function: FunctionId,
        this: Option<Argument>,
        arguments: Vec<Argument>,
        is_entry: bool,
        at: Span,
    ) -> Result<Value> {
        let ty = self.hir.decl(function).head.ty;
        let in_memory = self.is_aggregate(ty).then(|| self.temporary(ty));
        let operands: SmallVec<[Value; 8]> =
            in_memory.into_iter().chain(this.iter().chain(&arguments).map(|it| it.operand)).collect();
        let types: ParamTypes = operands.iter().map(|&operand| self.b.type_of(operand)).collect();
        let instance = self.instance(function, types, at)?;
        self.shared.functions[instance.0 as usize].no_inline &= !is_entry;
        let result = if in_memory.is_some() { Type::VOID } else { self.ir_type(ty) };
        let value = self.b.op_imm(Op::Call, result, &operands, instance.0);
        self.copy_out(this.into_iter().chain(arguments))?;
        Ok(if ty == Ty::VOID { Value::ABSENT } else { in_memory.unwrap_or(value) })
    }

    pub(super) fn intrinsic(
        &mut self,
        call: &Call,
        object: Option<ExprId>,
        args: &[ExprId],
        at: Span,
    ) -> Result<Value> {
        let object = object.map(|object| self.operand(object)).transpose()?;
        let mut operands = SmallVec::<[Value; 8]>::from_elem(Value::ABSENT, args.len());
        let mut outputs = Vec::new();
        for position in self.evaluation_order(args, &|position| call.params[position].1 != Passing::In) {
            let ((ty, passing), arg) = (call.params[position], args[position]);
            operands[position] = match passing {
                Passing::In => self.operand(arg)?,
                Passing::Place => {
                    let place = self.place(arg)?;
                    self.pointer_to(&place, self.hir[arg].span)?
                }
                Passing::Out | Passing::InOut => {
                    let place = self.place(arg)?;
                    let output = self.through_temporary(place, ty, passing == Passing::InOut)?;
                    let operand = output.operand;
                    outputs.push(output);
                    operand
                }
            };
        }
        self.b.loc = at.loc();
        let result = if self.b.is_reachable() {
            chiaro_hlsl_builtins::lower(self.unit, self.b, call, object, &operands)?
        } else if self.is_aggregate(call.result) || call.gives != chiaro_hlsl_builtins::Gives::Value {
            self.temporary(call.result)
        } else {
            let ty = self.ir_type(call.result);
            self.b.cx.constants.undef(ty)
        };
        self.copy_out(outputs)?;
        Ok(result)
    }
}
