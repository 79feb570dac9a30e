//! Functions that belong to particular stages, and ray queries.

use chiaro_ir::immediate::{Derivative, RayQueryField as Field};
use chiaro_ir::{Builtin, Op, Scalar, Stage, Type, Value};
use chiaro_source::Result;
use chiaro_spirv_words::{amd_gcn_shader, capability, op as opcode};

use super::Call;
use super::signature::Lowering::{self, With};
use super::signature::{op, spirv};
use crate::profile::{NEVER, Needs};
use crate::shader::Parser;
use crate::word::{Qualifier as Q, TILE_IMAGES};

const GCN: &str = "SPV_AMD_gcn_shader";
const PIXEL: &[Stage] = &[Stage::Pixel];
const DIFFERENTIABLE: &[Stage] = &[Stage::Pixel, Stage::Compute, Stage::Mesh, Stage::Amplification];
const RAYS: Needs = Needs::extension("EXT_ray_tracing");
const MESH: Needs = Needs::extension("EXT_mesh_shader");

macro_rules! derivative {
    ($kind:ident) => {
        With(|p, call| slope(p, call, Derivative::$kind))
    };
}

macro_rules! query {
    ($field:ident) => {
        With(|p, call| p.query(Field::$field, call))
    };
}

functions! {
    Needs::NOTHING.only(DIFFERENTIABLE) => {
        "dFdx": "f: T T" => derivative!(X);
        "dFdy": "f: T T" => derivative!(Y);
        "fwidth": "f: T T" => With(|p, call| width(p, call, [Derivative::X, Derivative::Y]));
    }
    Needs::version(450, NEVER).or("ARB_derivative_control").only(DIFFERENTIABLE) => {
        "dFdxFine": "f: T T" => derivative!(FineX);
        "dFdyFine": "f: T T" => derivative!(FineY);
        "dFdxCoarse": "f: T T" => derivative!(CoarseX);
        "dFdyCoarse": "f: T T" => derivative!(CoarseY);
        "fwidthFine": "f: T T" => With(|p, call| width(p, call, [Derivative::FineX, Derivative::FineY]));
        "fwidthCoarse": "f: T T" => With(|p, call| width(p, call, [Derivative::CoarseX, Derivative::CoarseY]));
    }
    Needs::version(400, 320).or("ARB_gpu_shader5 OES_shader_multisample_interpolation").only(PIXEL) => {
        "interpolateAtCentroid": "f: T T" => op(Op::EvaluateAtCentroid);
        "interpolateAtSample": "f: T T int" => op(Op::EvaluateAtSample);
        "interpolateAtOffset": "f: T T vec2" => op(Op::EvaluateAtOffset), "f: T T T2" => With(|p, call| {
            let offset = p.b.convert(call.args[1], Scalar::F32);
            Ok(p.b.op(Op::EvaluateAtOffset, call.ty, &[call.args[0], offset]))
        });
    }
    Needs::extension("EXT_demote_to_helper_invocation").only(PIXEL) => {
        "helperInvocationEXT": "bool" => With(|p, call| {
            p.need(capability::DemoteToHelperInvocation);
            Ok(p.b.op_imm(Op::SystemState, call.ty, &[], Builtin::HelperLane as u32))
        });
    }
    Needs::extension("ARB_fragment_shader_interlock").only(PIXEL) => {
        "beginInvocationInterlockARB": "void" => spirv(opcode::BeginInvocationInterlockEXT, "");
        "endInvocationInterlockARB": "void" => spirv(opcode::EndInvocationInterlockEXT, "");
    }
    Needs::NOTHING.only(&[Stage::Geometry]) => {
        "EmitVertex": "void" => op(Op::EmitVertex);
        "EndPrimitive": "void" => op(Op::EndPrimitive);
        "EmitStreamVertex": "void #int" => With(|p, call| on_stream(p, call, Op::EmitVertex));
        "EndStreamPrimitive": "void #int" => With(|p, call| on_stream(p, call, Op::EndPrimitive));
    }
    MESH.only(&[Stage::Mesh]) => {
        "SetMeshOutputsEXT": "void uint uint" => op(Op::SetMeshOutputCounts);
    }
    MESH.only(&[Stage::Amplification]) => {
        "EmitMeshTasksEXT": "void uint uint uint" => With(|p, call| {
            let payload = p.s.interface.passed.first().map_or(Value::ABSENT, |payload| payload.2);
            Ok(p.b.op(Op::DispatchMesh, Type::VOID, &[call.args, &[payload]].concat()))
        });
    }
    RAYS.only(&[Stage::RayGeneration, Stage::ClosestHit, Stage::Miss]) => {
        "traceRayEXT": "void accelerationStructureEXT uint uint uint uint uint vec3 float vec3 float #int" =>
            With(|p, call| p.with_passed(Op::TraceRay, Q::RAY_PAYLOAD | Q::RAY_PAYLOAD_IN, call));
    }
    RAYS.only(&[Stage::RayGeneration, Stage::ClosestHit, Stage::Miss, Stage::Callable]) => {
        "executeCallableEXT": "void uint #int" => With(|p, call| p.with_passed(Op::CallShader, Q::CALLABLE_DATA | Q::CALLABLE_DATA_IN, call));
    }
    RAYS.only(&[Stage::Intersection]) => {
        "reportIntersectionEXT": "bool float uint" => With(report_hit);
    }
    Needs::extension("EXT_ray_query") => {
        "rayQueryInitializeEXT": "void &rayQueryEXT accelerationStructureEXT uint uint vec3 float vec3 float" => op(Op::RayQueryStart);
        "rayQueryProceedEXT": "bool &rayQueryEXT" => op(Op::RayQueryProceed);
        "rayQueryTerminateEXT": "void &rayQueryEXT" => op(Op::RayQueryAbort);
        "rayQueryConfirmIntersectionEXT": "void &rayQueryEXT" => op(Op::RayQueryCommitTriangle);
        "rayQueryGenerateIntersectionEXT": "void &rayQueryEXT float" => op(Op::RayQueryCommitProcedural);
        "rayQueryGetIntersectionTypeEXT": "uint &rayQueryEXT #bool" => query!(Status);
        "rayQueryGetRayTMinEXT": "float &rayQueryEXT" => query!(RayMin);
        "rayQueryGetRayFlagsEXT": "uint &rayQueryEXT" => query!(RayFlags);
        "rayQueryGetWorldRayOriginEXT": "vec3 &rayQueryEXT" => query!(WorldRayOrigin);
        "rayQueryGetWorldRayDirectionEXT": "vec3 &rayQueryEXT" => query!(WorldRayDirection);
        "rayQueryGetIntersectionTEXT": "float &rayQueryEXT #bool" => query!(RayCurrent);
        "rayQueryGetIntersectionInstanceCustomIndexEXT": "int &rayQueryEXT #bool" => query!(InstanceId);
        "rayQueryGetIntersectionInstanceIdEXT": "int &rayQueryEXT #bool" => query!(InstanceIndex);
        "rayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetEXT": "uint &rayQueryEXT #bool" => query!(InstanceContribution);
        "rayQueryGetIntersectionGeometryIndexEXT": "int &rayQueryEXT #bool" => query!(GeometryIndex);
        "rayQueryGetIntersectionPrimitiveIndexEXT": "int &rayQueryEXT #bool" => query!(PrimitiveIndex);
        "rayQueryGetIntersectionBarycentricsEXT": "vec2 &rayQueryEXT #bool" => query!(TriangleBarycentrics);
        "rayQueryGetIntersectionFrontFaceEXT": "bool &rayQueryEXT #bool" => query!(TriangleFrontFace);
        "rayQueryGetIntersectionCandidateAABBOpaqueEXT": "bool &rayQueryEXT" => query!(ProceduralIsNonOpaque);
        "rayQueryGetIntersectionObjectRayDirectionEXT": "vec3 &rayQueryEXT #bool" => query!(ObjectRayDirection);
        "rayQueryGetIntersectionObjectRayOriginEXT": "vec3 &rayQueryEXT #bool" => query!(ObjectRayOrigin);
        "rayQueryGetIntersectionObjectToWorldEXT": "mat3x4 &rayQueryEXT #bool" => query!(ObjectToWorld);
        "rayQueryGetIntersectionWorldToObjectEXT": "mat3x4 &rayQueryEXT #bool" => query!(WorldToObject);
    }
    Needs::extension("NV_mesh_shader").only(&[Stage::Mesh]) => {
        "writePackedPrimitiveIndices4x8NV": "void uint uint" => spirv(opcode::WritePackedPrimitiveIndices4x8NV, "$0 $1");
    }
    Needs::extension("AMD_shader_explicit_vertex_parameter").only(PIXEL) => {
        "interpolateAtVertexAMD": "x: T &T #uint" => Lowering::Extended("SPV_AMD_shader_explicit_vertex_parameter", [1; 3]);
    }
    Needs::extension("AMD_gcn_shader") => {
        "cubeFaceIndexAMD": "float vec3" => Lowering::Extended(GCN, [amd_gcn_shader::CubeFaceIndexAMD; 3]);
        "cubeFaceCoordAMD": "vec2 vec3" => Lowering::Extended(GCN, [amd_gcn_shader::CubeFaceCoordAMD; 3]);
        "timeAMD": "uint64_t" => Lowering::Extended(GCN, [amd_gcn_shader::TimeAMD; 3]);
    }
    Needs::extension("ARB_shader_clock") => {
        "clockARB": "uint64_t" => op(Op::ReadClock);
        "clock2x32ARB": "uvec2" => spirv(opcode::ReadClockKHR, "3");
    }
    Needs::extension("EXT_shader_realtime_clock") => {
        "clockRealtimeEXT": "uint64_t" => Lowering::Op(Op::ReadClock, 1);
        "clockRealtime2x32EXT": "uvec2" => spirv(opcode::ReadClockKHR, "1");
    }
    Needs::extension("ARB_sparse_texture2") => {
        "sparseTexelsResidentARB": "bool int" => op(Op::IsResident);
    }
    TILE_IMAGES => {
        "colorAttachmentReadEXT": "vec4 ?" => With(read_attachment), "vec4 ? int" => With(read_attachment);
        "depthAttachmentReadEXT": "float" => spirv(opcode::DepthAttachmentReadEXT, ""), "float int" => spirv(opcode::DepthAttachmentReadEXT, "$0");
        "stencilAttachmentReadEXT": "uint" => spirv(opcode::StencilAttachmentReadEXT, ""), "uint int" => spirv(opcode::StencilAttachmentReadEXT, "$0");
    }
    Needs::extension("EXT_abort") => {
        "abortEXT": "void" => spirv(opcode::AbortKHR, ""), "void void ..." => With(|p, call| {
            let as_number = |&arg| if p.b.type_of(arg).element() == Some(Scalar::Bool) { p.b.convert(arg, Scalar::U32) } else { arg };
            let args: Vec<Value> = call.args.iter().map(as_number).collect();
            if !args[0].is_constant() || !args.iter().all(|&arg| p.b.type_of(arg).is_numeric()) {
                bail!(call.at, "a message is a string, and then numbers");
            }
            Ok(p.spirv(opcode::AbortKHR, Type::VOID, &args, 0))
        });
    }
    Needs::extension("EXT_debug_printf") => {
        "debugPrintfEXT": "void void ..." => With(|p, call| match p.b.cx.constants.bits(call.args[0]) {
            Some(format) => Ok(p.b.op_imm(Op::Printf, Type::VOID, &call.args[1..], format as u32)),
            None => bail!(call.at, "the first argument must be a string"),
        });
    }
}

/// NVIDIA's extension makes derivatives zero in a group that has no layout for them.
fn slope(p: &mut Parser<'_, '_, '_>, call: &Call<'_>, kind: Derivative) -> Result<Value> {
    if p.s.profile.stage == Stage::Pixel || p.has_derivative_groups() {
        Ok(p.b.op_imm(Op::Derivative, call.ty, call.args, kind as u32))
    } else if p.s.profile.enables("NV_compute_shader_derivatives") {
        Ok(p.b.cx.zero(call.ty))
    } else {
        bail!(call.at, "a derivative needs a derivative_group layout in this stage")
    }
}

fn width(p: &mut Parser<'_, '_, '_>, call: &Call<'_>, kinds: [Derivative; 2]) -> Result<Value> {
    let slopes = [slope(p, call, kinds[0])?, slope(p, call, kinds[1])?].map(|slope| p.b.apply(Op::FAbs, &[slope]));
    Ok(p.b.apply(Op::FAdd, &slopes))
}

fn on_stream(p: &mut Parser<'_, '_, '_>, call: &Call<'_>, op: Op) -> Result<Value> {
    let Some(stream @ 0..=3) = p.known_integer(call.args[0]) else {
        bail!(call.at, "a stream is a constant from 0 to 3")
    };
    p.need(capability::GeometryStreams);
    Ok(p.b.op_imm(op, Type::VOID, &[], stream as u32))
}

fn read_attachment(p: &mut Parser<'_, '_, '_>, call: &Call<'_>) -> Result<Value> {
    let Some(texel) = p.attachment_texel(p.b.type_of(call.args[0])) else {
        bail!(call.at, "this is not an attachment")
    };
    Ok(p.spirv(opcode::ColorAttachmentReadEXT, texel, call.args, 0))
}

fn report_hit(p: &mut Parser<'_, '_, '_>, call: &Call<'_>) -> Result<Value> {
    let attributes = match p.s.interface.passed.first() {
        Some(&(_, _, attributes)) => p.copied(p.b.type_of(attributes).pointee(), attributes),
        None => p.b.var(Type::F32),
    };
    Ok(p.b.op(Op::ReportHit, call.ty, &[call.args, &[attributes]].concat()))
}

impl Parser<'_, '_, '_> {
    /// An instruction whose last argument is the location of the variable that it hands to another shader.
    fn with_passed(&mut self, op: Op, storage: Q, call: &Call<'_>) -> Result<Value> {
        let (args, location) = call.args.split_at(call.args.len() - 1);
        let variable = self.passed_at(storage, location[0], call)?;
        let copy = self.copied(self.b.type_of(variable).pointee(), variable);
        self.b.op(op, Type::VOID, &[args, &[copy]].concat());
        self.store(variable, copy);
        Ok(Value::ABSENT)
    }

    fn query(&mut self, field: Field, call: &Call<'_>) -> Result<Value> {
        let committed = call.args.get(1).map_or(Some(0), |&flag| self.b.cx.constants.bits(flag));
        let Some(committed) = committed else { bail!(call.at, "whether the hit is committed must be a constant") };
        let ty = if call.ty == Type::I32 { Type::U32 } else { call.ty };
        let value = self.b.op_imm(Op::RayQueryGet, ty, &call.args[..1], 2 * field as u32 + committed as u32);
        Ok(match field {
            Field::ProceduralIsNonOpaque => self.b.apply(Op::Not, &[value]),
            _ if ty.is_matrix() => self.b.op(Op::Transpose, Type::matrix(Scalar::F32, 4, 3), &[value]),
            _ if call.ty == Type::I32 => self.b.convert(value, Scalar::I32),
            _ => value,
        })
    }
}
