//! What pixel, mesh and node shaders ask of their stage.

use chiaro_hlsl_decl::{Base, Ty};
use chiaro_ir::immediate::Derivative;
use chiaro_ir::{Builtin, Op, Space, Type, Value};
use chiaro_source::Result;

use super::maths::any;
use crate::Passing;
use crate::emit::Emit;
use crate::resolve::Request;
use crate::signature::Class::{Any, Numeric, Real};
use crate::signature::Lowering::{Checked, With};
use crate::signature::*;

pub const fn system_value(result: Param, builtin: Builtin) -> Overload {
    let changes = matches!(builtin, Builtin::HelperLane | Builtin::RayCurrent);
    plain(result, &[], Lowering::Op(if changes { Op::SystemState } else { Op::SystemValue }, builtin as u32))
}

const fn derivative(kind: Derivative) -> Overload {
    generic(Real, T, &[T], Lowering::Op(Op::Derivative, kind as u32))
}

intrinsics! {
    pub fn find {
        abort: plain(VOID, &[], Checked(|e| Err(e.error("'abort' is not supported on this target"))));
        CheckAccessFullyMapped: plain(BOOL, &[UINT], op(Op::IsResident));
        clip: plain(VOID, &[shaped(Base::Float)], With(clip));
        ddx: derivative(Derivative::X);
        ddx_coarse: derivative(Derivative::CoarseX);
        ddx_fine: derivative(Derivative::FineX);
        ddy: derivative(Derivative::Y);
        ddy_coarse: derivative(Derivative::CoarseY);
        ddy_fine: derivative(Derivative::FineY);
        DispatchMesh: plain(VOID, &[UINT, UINT, UINT, RECORD.passed(Passing::Place)], Checked(dispatch_mesh));
        EvaluateAttributeAtSample: generic(Numeric, T, &[T, UINT], op(Op::EvaluateAtSample));
        EvaluateAttributeCentroid: generic(Numeric, T, &[T], op(Op::EvaluateAtCentroid));
        EvaluateAttributeSnapped: generic(Numeric, T, &[T, fixed(Base::Int, 2)], op(Op::EvaluateAtOffset));
        fwidth: generic(Real, T, &[T], With(filter_width));
        GetAttributeAtVertex: generic(Any, T, &[T, UINT], op(Op::InputAtVertex));
        GetRemainingRecursionLevels: system_value(UINT, Builtin::RemainingRecursionLevels);
        GetRenderTargetSampleCount: system_value(UINT, Builtin::SampleCount);
        GetRenderTargetSamplePosition:
            plain(FLOAT2, &[INT], With(|e| e.b.op(Op::SamplePosition, e.ty, &[Value::ABSENT, e.args[0]])));
        IsHelperLane: system_value(BOOL, Builtin::HelperLane);
        NonUniformResourceIndex: generic(Any, T, &[T], op(Op::NonUniform));
        printf: plain(VOID, &[is(Ty::STRING)], Checked(printf)).variadic().typed(printable);
        SetMeshOutputCounts: plain(VOID, &[UINT, UINT], op(Op::SetMeshOutputCounts));
    }
}

fn clip(e: &mut Emit) -> Value {
    let negative = e.with_number(Op::FLt, e.args[0], 0.0);
    let condition = any(e, negative);
    e.b.op(Op::Discard, Type::VOID, &[condition])
}

fn filter_width(e: &mut Emit) -> Value {
    let slopes = [Derivative::X, Derivative::Y].map(|axis| {
        let slope = e.direct(Op::Derivative, axis as u32);
        e.b.apply(Op::FAbs, &[slope])
    });
    e.b.apply(Op::FAdd, &slopes)
}

fn dispatch_mesh(e: &mut Emit) -> Result<Value> {
    let mut payload = e.args[3];
    if e.arg_type(3).space() != Some(Space::Workgroup) {
        if e.targets_spirv() {
            return Err(e.error("the payload of 'DispatchMesh' must be groupshared on Vulkan"));
        }
        payload = e.local_copy(payload);
    }
    Ok(e.b.op(Op::DispatchMesh, Type::VOID, &[e.args[0], e.args[1], e.args[2], payload]))
}

fn printable(request: &mut Request, types: &mut Types) -> Result<()> {
    for (index, ty) in types[1..].iter_mut().enumerate().skip(1) {
        *ty = request.unit.types.arithmetic(*ty);
        if !ty.is_numeric() {
            return Err(request.wrong_argument(index, "a scalar, vector or matrix"));
        }
    }
    Ok(())
}

fn printf(e: &mut Emit) -> Result<Value> {
    if !e.targets_spirv() {
        return Err(e.error("'printf' is only supported on Vulkan"));
    }
    let format = e.constant(0, "the format of 'printf'")?;
    Ok(e.b.op_imm(Op::Printf, Type::VOID, &e.args[1..], format))
}
