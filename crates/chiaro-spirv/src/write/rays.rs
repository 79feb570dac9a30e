//! Ray-tracing pipelines and ray queries.

use chiaro_ir::immediate::RayQueryField;
use chiaro_ir::{Inst, Op, Scalar, Stage, Type, TypeKind, Value};
use chiaro_spirv_words::{capability, decoration, op, storage_class};
use smallvec::SmallVec;

use super::code::Operands;
use super::memory::Place;
use super::types::Form;
use super::{Id, Writer};

/// A variable through which values of one type go to another stage.
pub(super) struct RayData {
    place: Place,
    location: u32,
}

impl Writer<'_> {
    pub(super) fn uses_nvidia_rays(&self) -> bool {
        self.asks_for("SPV_NV_ray_tracing")
    }

    pub(super) fn need_ray_tracing(&mut self) {
        if self.uses_nvidia_rays() {
            return self.need(capability::RayTracingNV);
        }
        self.need_version(4, "ray tracing");
        self.need(capability::RayTracingKHR);
    }

    pub(super) fn acceleration_structure_type(&mut self) -> Id {
        let in_pipeline = (Stage::RayGeneration..=Stage::Callable).contains(&self.stage);
        if in_pipeline || !self.allows("SPV_KHR_ray_query") {
            self.need_ray_tracing()
        } else {
            self.need(capability::RayQueryKHR)
        }
        self.out.declare(op::TypeAccelerationStructureKHR, 0, &[])
    }

    pub(super) fn ray(&mut self, inst: Inst, args: &[Value]) -> Id {
        let is_nvidia = self.uses_nvidia_rays();
        match inst.op {
            Op::TraceRay => self.call_stage(
                if is_nvidia { op::TraceNV } else { op::TraceRayKHR },
                storage_class::RayPayloadKHR,
                args,
            ),
            Op::CallShader => {
                let opcode = if is_nvidia { op::ExecuteCallableNV } else { op::ExecuteCallableKHR };
                self.call_stage(opcode, storage_class::CallableDataKHR, args);
            }
            Op::ReportHit => {
                let source = self.place_of(args[2]);
                let target = self.passing_variable(storage_class::HitAttributeKHR, source.ty).0;
                self.copy(&target, &source);
                let (ty, operands) = (self.ty(inst.ty), [self.value(args[0]), self.as_unsigned(args[1])]);
                return self.action(op::ReportIntersectionKHR, ty, Operands(&operands, &[], &[]));
            }
            Op::RayQueryStart => {
                let mut operands = self.ids(args);
                if let TypeKind::RayQuery(always @ 1..) = self.cx.types.kind(self.type_of(args[0]).pointee()) {
                    operands[2] = match self.cx.constants.bits(args[2]) {
                        Some(bits) => self.u32(bits as u32 | always),
                        None => {
                            let (ty, always) = (self.ty(Type::U32), self.u32(always));
                            self.op(op::BitwiseOr, ty, &[operands[2], always])
                        }
                    };
                }
                self.statement(op::RayQueryInitializeKHR, &operands);
            }
            Op::RayQueryProceed => {
                let (ty, operands) = (self.ty(inst.ty), self.ids(args));
                return self.action(op::RayQueryProceedKHR, ty, Operands(&operands, &[], &[]));
            }
            Op::RayQueryGet => return self.ray_query_get(inst, args[0]),
            operation => {
                let opcode = match operation {
                    Op::RayQueryAbort => op::RayQueryTerminateKHR,
                    Op::RayQueryCommitTriangle => op::RayQueryConfirmIntersectionKHR,
                    _ => op::RayQueryGenerateIntersectionKHR,
                };
                let operands = self.ids(args);
                self.statement(opcode, &operands);
            }
        }
        0
    }

    /// The module's variable for passing a type to another stage, and its location.
    pub(super) fn passing_variable(&mut self, class: u32, ty: Type) -> (Place, u32) {
        let in_class = || self.ray_data.iter().filter(|data| data.place.class == class);
        if let Some(data) = in_class().find(|data| data.place.ty == ty) {
            return (data.place.clone(), data.location);
        }
        let (location, pointee) = (in_class().count() as u32, self.ty(ty));
        let variable = self.out.variable(class, pointee, None, "");
        if self.uses_nvidia_rays() && matches!(class, storage_class::RayPayloadKHR | storage_class::CallableDataKHR) {
            self.out.decorate(variable, decoration::Location, &[location]);
        }
        let place = self.place(variable, class, ty, Form::Logical);
        self.ray_data.push(RayData { place: place.clone(), location });
        (place, location)
    }

    /// Runs another stage on the data that the last operand points to.
    fn call_stage(&mut self, opcode: u32, class: u32, args: &[Value]) {
        let Some((&data, others)) = args.split_last() else { return };
        let is_int = |w: &Self, value| w.type_of(value).element().is_some_and(Scalar::is_int);
        let operand = |&arg| if is_int(self, arg) { self.as_unsigned(arg) } else { self.value(arg) };
        let mut operands: SmallVec<[Id; 11]> = others.iter().map(operand).collect();
        let own = self.place_of(data);
        let (shared, location) = self.passing_variable(class, own.ty);
        self.copy(&shared, &own);
        operands.push(if self.uses_nvidia_rays() { self.u32(location) } else { shared.base });
        self.statement(opcode, &operands);
        self.copy(&own, &shared);
    }

    pub(super) fn end_hit(&mut self, ignores: bool) {
        if self.uses_nvidia_rays() {
            self.statement(if ignores { op::IgnoreIntersectionNV } else { op::TerminateRayNV }, &[]);
            self.terminate(if self.func.result == Type::VOID { op::Return } else { op::Unreachable }, &[]);
        } else {
            self.terminate(if ignores { op::IgnoreIntersectionKHR } else { op::TerminateRayKHR }, &[]);
        }
    }

    fn ray_query_get(&mut self, inst: Inst, query: Value) -> Id {
        use RayQueryField::*;
        let field = RayQueryField::from_imm(inst.imm / 2);
        let (opcode, names_hit) = match field {
            Status => (op::RayQueryGetIntersectionTypeKHR, true),
            ProceduralIsNonOpaque => (op::RayQueryGetIntersectionCandidateAABBOpaqueKHR, false),
            TriangleFrontFace => (op::RayQueryGetIntersectionFrontFaceKHR, true),
            TriangleBarycentrics => (op::RayQueryGetIntersectionBarycentricsKHR, true),
            ObjectToWorld => (op::RayQueryGetIntersectionObjectToWorldKHR, true),
            WorldToObject => (op::RayQueryGetIntersectionWorldToObjectKHR, true),
            RayFlags => (op::RayQueryGetRayFlagsKHR, false),
            WorldRayOrigin => (op::RayQueryGetWorldRayOriginKHR, false),
            WorldRayDirection => (op::RayQueryGetWorldRayDirectionKHR, false),
            RayMin => (op::RayQueryGetRayTMinKHR, false),
            RayCurrent => (op::RayQueryGetIntersectionTKHR, true),
            InstanceIndex => (op::RayQueryGetIntersectionInstanceIdKHR, true),
            InstanceId => (op::RayQueryGetIntersectionInstanceCustomIndexKHR, true),
            InstanceContribution => (op::RayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR, true),
            GeometryIndex => (op::RayQueryGetIntersectionGeometryIndexKHR, true),
            PrimitiveIndex => (op::RayQueryGetIntersectionPrimitiveIndexKHR, true),
            ObjectRayOrigin => (op::RayQueryGetIntersectionObjectRayOriginKHR, true),
            ObjectRayDirection => (op::RayQueryGetIntersectionObjectRayDirectionKHR, true),
        };
        let operands = [self.value(query), self.u32(inst.imm % 2)];
        let given = if inst.ty.is_matrix() { Type::matrix(Scalar::F32, 4, 3) } else { inst.ty };
        let (given, ty) = (self.ty(given), self.ty(inst.ty));
        let value = self.op(opcode, given, &operands[..1 + usize::from(names_hit)]);
        match field {
            ProceduralIsNonOpaque => self.op(op::LogicalNot, ty, &[value]),
            ObjectToWorld | WorldToObject => self.op(op::Transpose, ty, &[value]),
            _ => value,
        }
    }
}
