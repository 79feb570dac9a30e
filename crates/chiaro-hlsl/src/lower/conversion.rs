//! Converting an operand from one type to another.

use chiaro_hlsl_decl::{ObjectKind, Ty, TyKind};
use chiaro_ir::{Op, Type, Value};
use chiaro_source::Result;
use smallvec::SmallVec;

use super::Lowerer;

impl Lowerer<'_, '_, '_> {
    /// Any conversion that the checker allows.
    #[inline]
    pub(super) fn convert(&mut self, operand: Value, from: Ty, to: Ty) -> Result<Value> {
        match self.convert_whole(operand, from, to) {
            Some(converted) => Ok(converted),
            None => self.flat_cast(operand, from, to).map(|assembly| self.materialise(assembly, to)),
        }
    }

    /// The conversions that need not take their operand apart.
    #[inline]
    pub(super) fn convert_whole(&mut self, operand: Value, from: Ty, to: Ty) -> Option<Value> {
        if from == to {
            return Some(operand);
        }
        let target = self.ir_type(to);
        if target.is_numeric() && self.b.type_of(operand).is_numeric() {
            return Some(self.convert_numeric(operand, target));
        }
        match (self.unit.types.kind(from), self.unit.types.kind(to)) {
            (TyKind::Object(source), _)
                if matches!(source.kind, ObjectKind::HeapResource | ObjectKind::HeapSampler) =>
            {
                Some(self.b.op(Op::HeapHandle, target, &[operand]))
            }
            (TyKind::Object(_), TyKind::Object(_)) | (_, TyKind::Array(_, None)) | (TyKind::Array(_, None), _) => {
                Some(operand)
            }
            _ => None,
        }
    }

    /// Cuts a value down, converts its scalars, and spreads a single one.
    pub(super) fn convert_numeric(&mut self, value: Value, to: Type) -> Value {
        let (from, Some(scalar)) = (self.b.type_of(value), to.element()) else { return value };
        let shape = from.element().map_or(to, |own| to.with_element(own));
        let size = |ty: Type| (ty.rows() * ty.lanes()) as usize;
        let cut = if from == shape {
            value
        } else if size(from) == 1 || size(to) == 1 {
            let first = std::iter::successors(Some(value), |&part| {
                (!self.b.type_of(part).is_scalar()).then(|| self.b.extract(part, 0))
            });
            let first = first.last().unwrap_or(value);
            let first = self.b.convert(first, scalar);
            return self.b.splat(to, first);
        } else if from.is_vector() && to.is_vector() {
            self.b.swizzle(value, &[0, 1, 2, 3][..size(to)])
        } else if from.is_matrix() && to.is_matrix() {
            let row = |index| {
                let row = self.b.extract(value, index);
                self.convert_numeric(row, shape.numeric_part())
            };
            let rows: SmallVec<[Value; 4]> = (0..to.rows()).map(row).collect();
            self.b.op(Op::Construct, shape, &rows)
        } else {
            let scalars = self.b.scalars(value);
            self.b.assemble(shape, &scalars[..size(to)])
        };
        self.b.convert(cut, scalar)
    }
}
