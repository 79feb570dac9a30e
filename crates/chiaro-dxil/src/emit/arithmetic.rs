//! Scalar arithmetic.

use chiaro_dxil_module::{self as dx, BinaryOp, CastOp, DxOp, Predicate};
use chiaro_ir::constant::float_to_bits;
use chiaro_ir::{Flags, Op, Type, Value};

use super::{Emitter, plain_type};
use crate::native::{Native, native};

impl Emitter<'_, '_> {
    pub(super) fn arithmetic(&mut self, value: Value) -> dx::Value {
        let (inst, args) = (self.func.inst(value), self.func.args(value));
        let operands: &[dx::Value] = match *args {
            [x] => &[self.value(x)],
            [x, y] => &[self.value(x), self.value(y)],
            _ => &self.operands(args),
        };
        let ty = plain_type(inst.ty);
        let source = self.b.type_of(operands[0]);
        let is_fast = source.is_float() && !inst.flags.contains(Flags::PRECISE);
        let flags = if is_fast { dx::Flags::FAST } else { dx::Flags::empty() };
        let (b, is_zero) = (&mut self.b, |b: &dx::Builder<'_>, operand| b.module.constants.is_zero(operand));
        match (native(inst.op), operands) {
            // The validator refuses a constant zero divisor. Direct3D gives all ones.
            (
                Some(Native::Binary(BinaryOp::SDiv | BinaryOp::UDiv | BinaryOp::SRem | BinaryOp::URem)),
                &[_, divisor],
            ) if is_zero(b, divisor) => b.module.scalar(ty, u64::MAX),
            (Some(Native::Binary(op)), &[x, y]) => b.binary(op, flags, x, y),
            (Some(Native::Compare(predicate)), &[x, y]) => b.compare(predicate, flags, x, y),
            (Some(Native::Cast(_)), &[x]) if source == ty => x,
            (Some(Native::Cast(op)), &[x]) => {
                let narrows = b.module.types.bits(ty) < b.module.types.bits(source);
                let op = match op {
                    CastOp::SExt | CastOp::ZExt if narrows => CastOp::Trunc,
                    CastOp::FpExt if narrows => CastOp::FpTrunc,
                    _ => op,
                };
                b.cast(op, x, ty)
            }
            (Some(Native::Call(DxOp::Fma)), _) if ty != dx::Type::F64 => {
                self.call(DxOp::FMad, ty, operands, Flags::PRECISE)
            }
            (Some(Native::Call(op)), _) => self.call(op, source, operands, inst.flags),
            (_, &[x])
                if inst.op == Op::Not
                    && let Some(inverse) = inverted(b, x) =>
            {
                inverse
            }
            (_, &[condition, yes, no]) => self.select(inst.ty, condition, yes, no),
            (_, operands) => self.unary(inst.op, ty, flags, operands[0]),
        }
    }

    /// A negation, a complement or a shift's count.
    fn unary(&mut self, op: Op, ty: dx::Type, flags: dx::Flags, x: dx::Value) -> dx::Value {
        let b = &mut self.b;
        let bits = u64::from(b.module.types.bits(ty).unwrap_or(32));
        let (op, constant) = match op {
            Op::FNeg => (BinaryOp::FSub, 1 << (bits - 1)),
            Op::INeg => (BinaryOp::Sub, 0),
            Op::Not => (BinaryOp::Xor, u64::MAX),
            _ => (BinaryOp::And, bits - 1),
        };
        match (op, b.module.scalar(ty, constant), b.module.constants.as_int(x)) {
            (BinaryOp::And, _, Some(count)) => b.module.scalar(ty, count & constant),
            (BinaryOp::FSub | BinaryOp::Sub, constant, _) => b.binary(op, flags, constant, x),
            (_, constant, _) => b.binary(op, flags, x, constant),
        }
    }

    /// A choice between one and zero is a conversion of the condition.
    fn select(&mut self, ty: Type, condition: dx::Value, yes: dx::Value, no: dx::Value) -> dx::Value {
        let (b, to) = (&mut self.b, plain_type(ty));
        if let Some(scalar) = ty.element().filter(|_| to != dx::Type::I1 && b.module.constants.is_zero(no)) {
            let (one, op) =
                if scalar.is_float() { (float_to_bits(scalar, 1.0), CastOp::UiToFp) } else { (1, CastOp::ZExt) };
            // Converting to a double needs an optional feature.
            if yes == b.module.scalar(to, one) && to != dx::Type::F64 {
                return b.cast(op, condition, to);
            }
            if scalar.is_int() && yes == b.module.scalar(to, u64::MAX) {
                return b.cast(CastOp::SExt, condition, to);
            }
        }
        b.select(condition, yes, no)
    }
}

/// The opposite of an ordered comparison of floats, which the IR has no operation for.
fn inverted(b: &mut dx::Builder<'_>, comparison: dx::Value) -> Option<dx::Value> {
    let inst = comparison.as_inst()?;
    let (dx::Op::Compare(predicate, flags), &[x, y]) = (b.body.inst(inst).op, b.body.operands(inst)) else {
        return None;
    };
    match predicate {
        Predicate::OLt => Some(b.compare(Predicate::UnGe, flags, x, y)),
        Predicate::OLe => Some(b.compare(Predicate::UnGt, flags, x, y)),
        _ => None,
    }
}
