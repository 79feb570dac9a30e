//! Expressions.

use chiaro_hlsl_decl::Ty;
use chiaro_ir::{Flags, Op, Value};
use chiaro_source::Result;

use super::Lowerer;
use super::place::Place;
use crate::hir::{Expr, ExprFlags, ExprId, ExprKind, UnaryOp};

impl Lowerer<'_, '_, '_> {
    #[inline]
    pub(super) fn operand(&mut self, expr: ExprId) -> Result<Value> {
        if !self.is_aggregate(self.hir[expr].ty) {
            return self.value(expr);
        }
        let place = self.place(expr)?;
        self.read(&place)
    }

    /// The value of an expression that is not an aggregate.
    pub(super) fn value(&mut self, expr: ExprId) -> Result<Value> {
        let Expr { kind, span, .. } = self.hir[expr];
        match kind {
            ExprKind::Local(local) if self.has_memory(local) => Ok(self.b.load(self.local(local))),
            ExprKind::Texel { .. } | ExprKind::BitField(..) => self.read_place(expr, span),
            _ if self.is_in_memory(expr) => self.read_place(expr, span),
            _ => self.computed(expr),
        }
    }

    fn read_place(&mut self, expr: ExprId, at: chiaro_source::Span) -> Result<Value> {
        let place = self.place(expr)?;
        self.b.loc = at.loc();
        self.read(&place)
    }

    /// Evaluates an expression for its effects.
    pub(super) fn discard(&mut self, expr: ExprId) -> Result<()> {
        if self.hir[expr].flags.contains(ExprFlags::EFFECTS) { self.computed(expr).map(|_| ()) } else { Ok(()) }
    }

    /// The operand of an expression that does more than name memory.
    pub(super) fn computed(&mut self, expr: ExprId) -> Result<Value> {
        let Expr { kind, ty, flags, span, .. } = self.hir[expr];
        match kind {
            ExprKind::Int(bits) => {
                let ty = self.ir_type(ty);
                Ok(self.b.cx.constants.splat_bits(ty, bits))
            }
            ExprKind::Float(number) => {
                let ty = self.ir_type(ty);
                Ok(self.b.number(ty, number))
            }
            ExprKind::Local(local) if !self.has_memory(local) => {
                Ok(self.local(local).present().unwrap_or_else(|| self.undefined(ty)))
            }
            ExprKind::Global(global) if !self.is_in_memory(expr) => self.global(global),
            ExprKind::Swizzle(whole, lanes) => {
                let (whole, result) = (self.value(whole)?, self.ir_type(ty));
                Ok(chiaro_front::lanes::pick(self.b, whole, &lanes[..ty.size() as usize], result))
            }
            ExprKind::Index(whole, index) if !self.is_in_memory(expr) => {
                let (whole, index, ty) = (self.value(whole)?, self.value(index)?, self.ir_type(ty));
                Ok(self.b.op(Op::ExtractDynamic, ty, &[whole, index]))
            }
            ExprKind::NodeOutputAt(outputs, index) => {
                let (outputs, index, ty) = (self.value(outputs)?, self.value(index)?, self.ir_type(ty));
                Ok(self.b.op(Op::NodeOutputAt, ty, &[outputs, index]))
            }
            ExprKind::Unary(op, operand) => {
                let operand = self.value(operand)?;
                let negate = if ty.base().is_some_and(|base| base.is_float()) { Op::FNeg } else { Op::INeg };
                self.b.loc = span.loc();
                Ok(self.b.apply(if op == UnaryOp::Negate { negate } else { Op::Not }, &[operand]))
            }
            ExprKind::Binary(op, left, right) => {
                let (left, right) = (self.value(left)?, self.value(right)?);
                self.b.loc = span.loc();
                Ok(op.build(self.b, left, right))
            }
            ExprKind::Conditional { condition, if_true, if_false, lazy } => {
                let condition = self.value(condition)?;
                if lazy {
                    return self.branch(condition, [if_true, if_false], ty);
                }
                let (if_true, if_false) = (self.value(if_true)?, self.value(if_false)?);
                self.b.loc = span.loc();
                Ok(self.b.select(condition, if_true, if_false))
            }
            ExprKind::Assign(..) | ExprKind::Update { .. } => Ok(self.assignment(expr)?.1),
            ExprKind::Convert(source) if ty == Ty::VOID => self.discard(source).map(|()| Value::ABSENT),
            ExprKind::Convert(source) => {
                let operand = self.operand(source)?;
                self.b.loc = span.loc();
                self.b.flags.set(Flags::COHERENT, flags.contains(ExprFlags::COHERENT) && !self.is_aggregate(ty));
                let converted = self.convert(operand, self.hir[source].ty, ty);
                self.b.flags -= Flags::COHERENT;
                converted
            }
            ExprKind::Init(_) => self.assembled(expr).map(|assembly| self.materialise(assembly, ty)),
            ExprKind::Call { function, object, args } => self.call(function, object, self.hir.exprs(args), span),
            ExprKind::Intrinsic { call, object, args } if !flags.contains(ExprFlags::PLACE) => {
                self.intrinsic(&self.hir[call], object, self.hir.exprs(args), span)
            }
            ExprKind::Comma(first, last) => self.discard(first).and_then(|()| self.operand(last)),
            _ => self.read_place(expr, span),
        }
    }

    pub(super) fn undefined(&mut self, ty: Ty) -> Value {
        let ty = self.ir_type(ty);
        self.b.cx.constants.undef(ty)
    }

    /// Evaluates only the arm that a condition picks.
    fn branch(&mut self, condition: Value, arms: [ExprId; 2], ty: Ty) -> Result<Value> {
        if let Some(known) = self.b.cx.constants.bits(condition) {
            return self.operand(arms[usize::from(known == 0)]);
        }
        let in_memory = self.is_aggregate(ty).then(|| self.temporary(ty));
        let result = (in_memory.is_none() && ty != Ty::VOID).then(|| self.ir_type(ty));
        let label = self.b.begin_if(condition, Flags::empty());
        for (position, arm) in arms.into_iter().enumerate() {
            if position > 0 {
                self.b.next_arm(&[]);
            }
            let operand = self.operand(arm)?;
            if let Some(target) = in_memory {
                self.store_operand(target, operand, ty);
            }
            self.b.exit(label, result.map(|_| operand).as_slice());
        }
        let results = self.b.end(result.as_slice());
        Ok(in_memory.or(results.first().copied()).unwrap_or(Value::ABSENT))
    }

    /// Carries out an assignment. Gives its place, and its operand.
    pub(super) fn assignment(&mut self, expr: ExprId) -> Result<(Place, Value)> {
        let Expr { kind, ty, span, .. } = self.hir[expr];
        match kind {
            ExprKind::Assign(target, source) => {
                let operand = self.operand(source)?;
                let place = self.place(target)?;
                self.b.loc = span.loc();
                let result = self.assign(&place, operand)?;
                Ok((place, result))
            }
            ExprKind::Update { op, place, value, work, gives_old } => {
                let (right, place) = (self.value(value)?, self.place(place)?);
                self.b.loc = span.loc();
                let old = self.read(&place)?;
                let left = self.convert(old, ty, work)?;
                let new = op.build(self.b, left, right);
                let new = self.convert(new, work, ty)?;
                let new = self.assign(&place, new)?;
                Ok((place, if gives_old { old } else { new }))
            }
            _ => bail!(span, "expected an assignment"),
        }
    }
}
