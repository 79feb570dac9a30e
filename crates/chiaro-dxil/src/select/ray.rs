//! Ray tracing, in pipelines and inline.

use chiaro_dxil_module::DxOp;
use chiaro_ir::immediate::RayQueryField;
use chiaro_ir::{Op, Type, Value};
use chiaro_source::Result;
use smallvec::smallvec;

use super::demand::scalar_count;
use super::{Lanes, Selector, lane_type};
use crate::native::query_getters;
use crate::target::Target;

impl Selector<'_, '_> {
    pub(super) fn ray(&mut self, value: Value) -> Result<Lanes> {
        let (inst, args) = (self.old.inst(value), self.old.args(value));
        let op = match inst.op {
            Op::TraceRay => DxOp::TraceRay,
            Op::ReportHit => DxOp::ReportHit,
            Op::CallShader => DxOp::CallShader,
            Op::RayQueryStart => DxOp::RayQueryTraceRayInline,
            Op::RayQueryProceed => DxOp::RayQueryProceed,
            Op::RayQueryAbort => DxOp::RayQueryAbort,
            Op::RayQueryCommitTriangle => DxOp::RayQueryCommitNonOpaqueTriangleHit,
            Op::RayQueryCommitProcedural => DxOp::RayQueryCommitProceduralPrimitiveHit,
            _ => return self.query_field(args[0], inst.ty, inst.imm),
        };
        let mut operands;
        if let (Op::TraceRay | Op::ReportHit | Op::CallShader, [values @ .., data]) = (inst.op, args) {
            operands = self.flattened(values);
            operands.push(self.whole_pointer(*data)?);
        } else {
            operands = self.flattened(&args[1..]);
            operands.insert(0, self.query(args[0])?);
        }
        Ok(smallvec![self.dx(op, inst.ty, &operands)])
    }

    fn query_field(&mut self, query: Value, ty: Type, imm: u32) -> Result<Lanes> {
        let (query, op) = (self.query(query)?, query_getters(RayQueryField::from_imm(imm / 2))[imm as usize % 2]);
        let read = |index: u32| {
            let (row, column) = (self.u32(index / ty.lanes()), self.u32(index % ty.lanes()));
            let args: &[Value] = if ty.is_matrix() {
                &[query, row, column]
            } else if ty.is_vector() {
                &[query, column]
            } else {
                &[query]
            };
            self.target(Op::TargetRead, Target::Dx(op), lane_type(ty), args)
        };
        Ok((0..scalar_count(ty)).map(read).collect())
    }
}
