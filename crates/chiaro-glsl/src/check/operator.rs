//! Operators.

use chiaro_front::BinaryOp;
use chiaro_ir::{Op, Scalar, Type, TypeKind, Value};
use chiaro_pp::TokenKind;
use chiaro_source::{Limit, Result, Span};
use chiaro_spirv_words::op::{FNegate, SNegate};

use super::Expr;
use crate::shader::Parser;

impl Parser<'_, '_, '_> {
    pub fn binary(&mut self, op: BinaryOp, left: &Expr, right: &Expr, at: Span) -> Result<Expr> {
        self.b.loc = at.loc();
        let value = match op {
            _ if self.carried(left.ty).or(self.carried(right.ty)).is_some() => {
                self.carried_arithmetic(op, left, right, at)?
            }
            BinaryOp::Equal | BinaryOp::NotEqual => self.equality(op, left, right)?,
            _ if [left, right].iter().any(|it| self.referent(it.ty).is_some()) => {
                self.reference_arithmetic(op, left, right)?
            }
            _ => self.arithmetic(op, left, right)?,
        };
        match value {
            Some(value) => Ok(Expr::value(self.b.type_of(value), value, at)),
            None => bail!(
                at,
                "this operator does not apply to '{}' and '{}'",
                self.describe(left.ty),
                self.describe(right.ty)
            ),
        }
    }

    fn arithmetic(&mut self, op: BinaryOp, left: &Expr, right: &Expr) -> Result<Option<Value>> {
        use BinaryOp::*;
        let (Some(first), Some(second)) = (left.ty.element(), right.ty.element()) else { return Ok(None) };
        let Some(scalar) = (if op.is_shift() { Some(first) } else { self.common_scalar(first, second) }) else {
            return Ok(None);
        };
        let are_scalars = left.ty.is_scalar() && right.ty.is_scalar();
        let suits = match op {
            LogicalXor => are_scalars && scalar == Scalar::Bool,
            Shl | Shr => first.is_int() && second.is_int() && (right.ty.is_scalar() || !left.ty.is_scalar()),
            And | Or | Xor | Rem => scalar.is_int(),
            _ => scalar != Scalar::Bool && (are_scalars || !op.is_comparison()),
        };
        let (a, b) = (left.ty.with_element(scalar), right.ty.with_element(scalar));
        let is_product = op == Mul && (a.is_matrix() || b.is_matrix()) && !a.is_scalar() && !b.is_scalar();
        if !suits || !is_product && a != b && !a.is_scalar() && !b.is_scalar() {
            return Ok(None);
        }
        let (mut x, mut y) =
            (self.converted(left, a)?, self.converted(right, if op.is_shift() { right.ty } else { b })?);
        if is_product {
            return Ok(self.product(x, y));
        }
        match (a.is_scalar(), b.is_scalar()) {
            (true, false) => x = self.b.splat(b, x),
            (false, true) => y = self.b.splat(a.with_element(if op.is_shift() { second } else { scalar }), y),
            _ => {}
        }
        // GLSL leaves negative operands open. As in glslang, the sign is the divisor's unless both are constants.
        if op == Rem && scalar.is_signed() && !(x.is_constant() && y.is_constant()) {
            return Ok(Some(self.b.apply(Op::SMod, &[x, y])));
        }
        Ok(Some(op.build(self.b, x, y)))
    }

    /// The IR sees each matrix transposed, so it takes the factors in the other order.
    pub fn product(&mut self, left: Value, right: Value) -> Option<Value> {
        let (a, b) = (self.b.type_of(left), self.b.type_of(right));
        let scalar = a.element()?;
        let (inner, ty) = match (a.is_matrix(), b.is_matrix()) {
            (true, true) => (a.rows(), Type::matrix(scalar, b.rows(), a.lanes())),
            (true, false) => (a.rows(), a.numeric_part()),
            _ => (a.lanes(), Type::vector(scalar, b.rows())),
        };
        (inner == b.lanes()).then(|| self.b.op(Op::MatMul, ty, &[right, left]))
    }

    fn equality(&mut self, op: BinaryOp, left: &Expr, right: &Expr) -> Result<Option<Value>> {
        let comparable = |&ty: &Type| ty != Type::VOID && !self.holds_handles(ty) && !self.is_unsized(ty);
        let Some(ty) = self.common_type(left.ty, right.ty).filter(comparable) else { return Ok(None) };
        let (a, b) = (self.converted(left, ty)?, self.converted(right, ty)?);
        self.compare(op, a, b)
    }

    /// Whether all parts of two operands are equal, or whether any differs.
    fn compare(&mut self, op: BinaryOp, a: Value, b: Value) -> Result<Option<Value>> {
        self.within(Limit::Instructions, self.b.func.insts.len() as u64)?;
        let (ty, is_equal) = (self.b.type_of(a).pointee(), op == BinaryOp::Equal);
        if ty.is_scalar() || ty.is_vector() {
            let lanes = op.build(self.b, a, b);
            return Ok(Some(if ty.is_scalar() {
                lanes
            } else {
                self.b.op(if is_equal { Op::All } else { Op::Any }, Type::BOOL, &[lanes])
            }));
        }
        let Some(count) = self.b.cx.types.part_count(ty) else { return Ok(None) };
        let mut verdict = self.b.bool(is_equal);
        for index in 0..count {
            let (a, b) = (self.part_of(a, index), self.part_of(b, index));
            let Some(part) = self.compare(op, a, b)? else { return Ok(None) };
            verdict = self.b.apply(if is_equal { Op::And } else { Op::Or }, &[verdict, part]);
        }
        Ok(Some(verdict))
    }

    /// The block that a buffer reference points to.
    pub fn referent(&self, ty: Type) -> Option<Type> {
        match self.b.cx.types.kind(ty) {
            TypeKind::Address(block) => Some(block),
            _ => None,
        }
    }

    /// A reference plus or minus a count of blocks, or the blocks between two references.
    fn reference_arithmetic(&mut self, op: BinaryOp, left: &Expr, right: &Expr) -> Result<Option<Value>> {
        let (reference, other) = if op == BinaryOp::Add && left.is_integer() { (right, left) } else { (left, right) };
        let is_difference = op == BinaryOp::Sub && left.ty == right.ty;
        let is_allowed = matches!(op, BinaryOp::Add | BinaryOp::Sub) && self.s.profile.enables("EXT_buffer_reference2");
        let Some(stride) =
            self.reference_stride(reference.ty).filter(|_| is_allowed && (is_difference || other.is_integer()))
        else {
            return Ok(None);
        };
        let (base, other) = (self.operand(reference)?, self.operand(other)?);
        let (base, stride) = (self.b.op(Op::Bitcast, Type::U64, &[base]), self.b.number(Type::U64, stride.into()));
        if is_difference {
            let other = self.b.op(Op::Bitcast, Type::U64, &[other]);
            let bytes = op.build(self.b, base, other);
            let count = self.b.apply(Op::SDiv, &[bytes, stride]);
            return Ok(Some(self.b.convert(count, Scalar::I64)));
        }
        let count = self.b.convert(other, Scalar::U64);
        let bytes = self.b.apply(Op::IMul, &[count, stride]);
        let address = op.build(self.b, base, bytes);
        Ok(Some(self.b.op(Op::Bitcast, reference.ty, &[address])))
    }

    /// `++` or `--`
    fn step(&mut self, operator: TokenKind, operand: &Expr, one: Value, at: Span) -> Result<Expr> {
        let op = if operator == TokenKind::PlusPlus { BinaryOp::Add } else { BinaryOp::Sub };
        let new = self.binary(op, operand, &Expr::value(operand.ty, one, at), at)?;
        self.assign(operand, &new, at)
    }

    /// A prefix operator.
    pub fn unary(&mut self, operator: TokenKind, operand: &Expr, at: Span) -> Result<Expr> {
        let ty = operand.ty;
        let op = match (operator, ty.element()) {
            (_, None) if let Some(parts) = self.carried(ty).filter(|it| it.element.is_numeric()) => {
                let value = self.operand(operand)?;
                let result = match operator {
                    TokenKind::Minus if parts.element != Type::BOOL => {
                        self.spirv(parts.by_kind([FNegate, SNegate, SNegate]), ty, &[value], 0)
                    }
                    TokenKind::PlusPlus | TokenKind::MinusMinus => {
                        let one = self.b.number(parts.element, 1.0);
                        return self
                            .spread(one, parts.extent, at)
                            .and_then(|one| self.step(operator, operand, one, at));
                    }
                    TokenKind::Plus => value,
                    _ if operator == TokenKind::Tilde && self.counted(ty).is_some() => {
                        self.map_elements(&[value], &[], at, |this, it| {
                            this.unary(operator, &Expr::value(parts.element, it[0], at), at)
                                .and_then(|it| this.operand(&it))
                        })?
                    }
                    _ => bail!(at, "'{}' does not apply to '{}'", operator.spelling(), self.describe(ty)),
                };
                return Ok(Expr::value(ty, result, at));
            }
            (TokenKind::Bang, _) if ty == Type::BOOL => Op::Not,
            (TokenKind::Tilde, Some(scalar)) if scalar.is_int() => Op::Not,
            (TokenKind::Bang | TokenKind::Tilde, _) | (_, None | Some(Scalar::Bool)) => {
                bail!(at, "'{}' does not apply to '{}'", operator.spelling(), self.describe(ty))
            }
            (TokenKind::Plus, _) => return self.evaluated(operand.clone()),
            (TokenKind::Minus, Some(scalar)) => {
                if scalar.is_float() {
                    Op::FNeg
                } else {
                    Op::INeg
                }
            }
            _ => {
                let one = self.b.number(ty, 1.0);
                return self.step(operator, operand, one, at);
            }
        };
        let value = self.operand(operand)?;
        Ok(Expr::value(ty, self.b.apply(op, &[value]), at))
    }
}
