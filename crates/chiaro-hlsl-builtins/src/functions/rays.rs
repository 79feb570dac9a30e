//! The functions of ray-tracing pipelines.

use chiaro_hlsl_decl::Base;
use chiaro_ir::{Builtin, Op, Scalar, Type, Value};
use chiaro_source::Result;
use smallvec::SmallVec;

use super::stages::system_value;
use crate::Passing;
use crate::declarations::has_attribute;
use crate::emit::Emit;
use crate::signature::Lowering::With;
use crate::signature::*;

const UINT3: Param = fixed(Base::Uint, 3);
const PAYLOAD: Param = RECORD.passed(Passing::InOut);

intrinsics! {
    pub fn find {
        AcceptHitAndEndSearch: plain(VOID, &[], With(|e| leave(e, Op::AcceptHitAndEndSearch)));
        CallShader: plain(VOID, &[UINT, PAYLOAD], op(Op::CallShader));
        DispatchRaysDimensions: system_value(UINT3, Builtin::RayDimensions);
        DispatchRaysIndex: system_value(UINT3, Builtin::RayIndex);
        GeometryIndex: system_value(UINT, Builtin::HitGeometryIndex);
        HitKind: system_value(UINT, Builtin::HitKind);
        IgnoreHit: plain(VOID, &[], With(|e| leave(e, Op::IgnoreHit)));
        InstanceID: system_value(UINT, Builtin::HitInstanceId);
        InstanceIndex: system_value(UINT, Builtin::HitInstanceIndex);
        ObjectRayDirection: system_value(FLOAT3, Builtin::ObjectRayDirection);
        ObjectRayOrigin: system_value(FLOAT3, Builtin::ObjectRayOrigin);
        ObjectToWorld: system_value(FLOAT3X4, Builtin::ObjectToWorld);
        ObjectToWorld3x4: system_value(FLOAT3X4, Builtin::ObjectToWorld);
        ObjectToWorld4x3: plain(FLOAT4X3, &[], With(|e| transposed(e, Op::SystemValue, Builtin::ObjectToWorld as u32)));
        PrimitiveIndex: system_value(UINT, Builtin::HitPrimitiveIndex);
        RayFlags: system_value(UINT, Builtin::RayFlags);
        RayTCurrent: system_value(FLOAT, Builtin::RayCurrent);
        RayTMin: system_value(FLOAT, Builtin::RayMin);
        ReportHit: plain(BOOL, &[FLOAT, UINT, RECORD], With(report_hit));
        TraceRay: plain(VOID, &[SCENE, UINT, UINT, UINT, UINT, UINT, RAY, PAYLOAD], Lowering::Checked(trace_ray));
        WorldRayDirection: system_value(FLOAT3, Builtin::WorldRayDirection);
        WorldRayOrigin: system_value(FLOAT3, Builtin::WorldRayOrigin);
        WorldToObject: system_value(FLOAT3X4, Builtin::WorldToObject);
        WorldToObject3x4: system_value(FLOAT3X4, Builtin::WorldToObject);
        WorldToObject4x3: plain(FLOAT4X3, &[], With(|e| transposed(e, Op::SystemValue, Builtin::WorldToObject as u32)));
    }
}

fn trace_ray(e: &mut Emit) -> Result<Value> {
    let (options, payload) = (e.unit.options, e.call.params[7].0);
    let is_qualified = options.payload_qualifiers.unwrap_or(options.shader_model >= 7) && !e.targets_spirv();
    if is_qualified && !has_attribute(e.unit, payload, "raypayload") {
        return Err(e.error(format!(
            "'{}' is used as a payload, so it needs the [raypayload] attribute",
            e.unit.describe(payload)
        )));
    }
    Ok(trace(e, Op::TraceRay, 6))
}

fn leave(e: &mut Emit, terminator: Op) -> Value {
    e.b.terminate(terminator, &[]);
    Value::ABSENT
}

/// The transpose of the matrix of 3 rows and 4 columns that an instruction gives.
pub fn transposed(e: &mut Emit, op: Op, imm: u32) -> Value {
    let matrix = e.b.op_imm(op, Type::matrix(Scalar::F32, 3, 4), e.object.present().as_slice(), imm);
    e.b.op(Op::Transpose, e.ty, &[matrix])
}

/// An instruction on the object and the arguments, with the members of the `RayDesc` at `ray` in its place.
pub fn trace(e: &mut Emit, op: Op, ray: usize) -> Value {
    let mut operands: SmallVec<[Value; 12]> = e.object.present().into_iter().collect();
    operands.extend_from_slice(&e.args[..ray]);
    for member in 0..4 {
        let pointer = e.b.access_at(e.args[ray], member);
        operands.push(e.b.load(pointer));
    }
    operands.extend_from_slice(&e.args[ray + 1..]);
    e.b.op(op, Type::VOID, &operands)
}

fn report_hit(e: &mut Emit) -> Value {
    let attributes = e.local_copy(e.args[2]);
    e.b.op(Op::ReportHit, e.ty, &[e.args[0], e.args[1], attributes])
}
