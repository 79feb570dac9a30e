//! LLVM's own arithmetic.

use chiaro_dxil_module::{self as dx, BinaryOp, CastOp, Predicate};
use chiaro_ir::{Op, Scalar, Type, Value};
use chiaro_opt::Values;
use chiaro_source::Result;

use super::function::Reader;
use super::refuse;
use crate::native::{Native, operation_for};

impl Reader<'_, '_> {
    pub(super) fn arithmetic(&mut self, op: dx::Op, ty: Type, args: &[Value]) -> Result<Value> {
        let b = &mut self.b;
        let source = args.first().map(|&arg| b.type_of(arg));
        let is_bool = source.and_then(Type::element) == Some(Scalar::Bool);
        let native = match (op, args) {
            (dx::Op::Select, &[condition, yes, no]) => return Ok(b.select(condition, yes, no)),
            (dx::Op::ExtractElement, _) => return Ok(b.op(Op::ExtractDynamic, ty, args)),
            (dx::Op::InsertElement, _) => return Ok(b.op(Op::InsertDynamic, ty, args)),
            (dx::Op::ShuffleVector, &[first, second, mask]) => {
                let lanes: Values = b.scalars(first).into_iter().chain(b.scalars(second)).collect();
                let mask = b.scalars(mask);
                let pick =
                    |&index| lanes.get(b.cx.constants.bits(index).unwrap_or(0) as usize).copied().unwrap_or(lanes[0]);
                let picked: Values = mask.iter().map(pick).collect();
                return Ok(b.assemble(ty, &picked));
            }
            (dx::Op::Compare(predicate, _), &[x, y]) => return self.compare(predicate, x, y),
            (dx::Op::Binary(BinaryOp::Add | BinaryOp::Sub, _), _) if is_bool => Native::Binary(BinaryOp::Xor),
            (dx::Op::Binary(BinaryOp::Mul, _), _) if is_bool => Native::Binary(BinaryOp::And),
            (dx::Op::Binary(op, _), _) => Native::Binary(op),
            (dx::Op::Cast(op), &[x]) if is_bool => {
                let truth = b.number(ty, if matches!(op, CastOp::SExt | CastOp::SiToFp) { -1.0 } else { 1.0 });
                let zero = b.cx.zero(ty);
                return Ok(b.select(x, truth, zero));
            }
            (dx::Op::Cast(CastOp::Trunc), &[x]) if ty.element() == Some(Scalar::Bool) => {
                let one = b.number(b.type_of(x), 1.0);
                let low = b.apply(Op::And, &[x, one]);
                return Ok(b.convert(low, Scalar::Bool));
            }
            (dx::Op::Cast(CastOp::Trunc), _) => Native::Cast(CastOp::ZExt),
            (dx::Op::Cast(CastOp::FpTrunc), _) => Native::Cast(CastOp::FpExt),
            (dx::Op::Cast(CastOp::BitCast), _) if source.map(Type::lanes) != Some(ty.lanes()) => {
                return Ok(b.op(Op::Repack, ty, args));
            }
            (dx::Op::Cast(op), _) => Native::Cast(op),
            _ => return refuse("an instruction on aggregates"),
        };
        operation_for(native)
            .map_or_else(|| refuse("a cast between pointers and integers"), |op| Ok(b.op(op, ty, args)))
    }

    fn compare(&mut self, predicate: Predicate, x: Value, y: Value) -> Result<Value> {
        use Predicate::*;
        let (base, [x, y], is_negated) = match predicate {
            OGt => (OLt, [y, x], false),
            OGe => (OLe, [y, x], false),
            UGt => (ULt, [y, x], false),
            UGe => (ULe, [y, x], false),
            SGt => (SLt, [y, x], false),
            SGe => (SLe, [y, x], false),
            UnGe => (OLt, [x, y], true),
            UnGt => (OLe, [x, y], true),
            UnLe => (OLt, [y, x], true),
            UnLt => (OLe, [y, x], true),
            UnEq => (ONe, [x, y], true),
            Ordered => (Unordered, [x, y], true),
            _ => (predicate, [x, y], false),
        };
        let b = &mut self.b;
        let result = match (base, operation_for(Native::Compare(base))) {
            (_, Some(op)) => b.apply(op, &[x, y]),
            (ONe, _) => {
                let sides = [b.apply(Op::FLt, &[x, y]), b.apply(Op::FLt, &[y, x])];
                b.apply(Op::Or, &sides)
            }
            (Unordered, _) => {
                let nans = [x, y].map(|side| b.apply(Op::IsNan, &[side]));
                b.apply(Op::Or, &nans)
            }
            _ => b.number(b.type_of(x).with_element(Scalar::Bool), f64::from(base == True)),
        };
        Ok(if is_negated { b.apply(Op::Not, &[result]) } else { result })
    }
}
