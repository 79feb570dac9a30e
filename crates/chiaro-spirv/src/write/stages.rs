//! What only some stages can do: system values, discarding, derivatives, interpolation, and emitting geometry.

use chiaro_ir::immediate::{Barrier, Derivative};
use chiaro_ir::varying::VaryingFlags;
use chiaro_ir::{Builtin, Inst, Op, Scalar, Stage, Type, Value};
use chiaro_spirv_words::{built_in, capability, debug_printf, decoration, glsl, op, scope, storage_class};
use smallvec::SmallVec;

use super::builtins::Port;
use super::code::Operands;
use super::memory::{Place, Step};
use super::types::{Form, scalar_of};
use super::{Id, Writer};

impl Writer<'_> {
    pub(super) fn stage_operation(&mut self, inst: Inst, args: &[Value]) -> Id {
        match inst.op {
            Op::SystemValue | Op::SystemState => return self.system_value(Builtin::from_imm(inst.imm), inst.ty),
            Op::Derivative => return self.derivative(Derivative::from_imm(inst.imm), inst.ty, args),
            Op::EvaluateAtCentroid | Op::EvaluateAtSample | Op::EvaluateAtOffset => {
                return self.interpolate(inst, args);
            }
            Op::InputAtVertex => {
                let mut place = self.place_of(args[0]);
                let is_by_vertex = chiaro_opt::root_of(self.func, args[0])
                    .as_global()
                    .is_some_and(|it| self.locations.contains_key(&it));
                if !is_by_vertex || place.step != Step::Plain {
                    return self.unsupported("a built-in's value at a vertex");
                }
                place.indices[0] = self.any_sign(args[1]);
                return self.load(&place, 0);
            }
            Op::ReadClock => {
                self.need(capability::ShaderClockKHR);
                let (ty, scope) =
                    (self.ty(inst.ty), self.u32(if inst.imm == 1 { scope::Device } else { scope::Subgroup }));
                return self.action(op::ReadClockKHR, ty, Operands(&[scope], &[], &[]));
            }
            Op::EmitVertex | Op::EndPrimitive => self.emit(inst),
            Op::SetMeshOutputCounts if self.uses_nvidia_mesh() => {
                let count = self.as_unsigned(args[1]);
                self.store_count(built_in::PrimitiveCountNV, count);
            }
            Op::SetMeshOutputCounts => {
                let counts = [self.as_unsigned(args[0]), self.as_unsigned(args[1])];
                self.statement(op::SetMeshOutputsEXT, &counts);
            }
            _ => self.printf(inst.imm, args),
        }
        0
    }

    /// Writes an instruction that can end its block. Gives whether control goes on after it.
    pub(super) fn ending(&mut self, operation: Op, args: &[Value]) -> bool {
        match operation {
            Op::Return => {
                let ids = self.ids(args);
                self.terminate(if ids.is_empty() { op::Return } else { op::ReturnValue }, &ids);
            }
            Op::Kill => self.kill(),
            Op::Discard => {
                return match self.cx.constants.bits(args[0]) {
                    Some(0) => true,
                    Some(_) => self.discard(),
                    None => {
                        self.when(args[0], Self::discard);
                        true
                    }
                };
            }
            Op::DispatchMesh => return self.dispatch_mesh(args),
            Op::IgnoreHit | Op::AcceptHitAndEndSearch => self.end_hit(operation == Op::IgnoreHit),
            _ => self.terminate(op::Unreachable, &[]),
        }
        false
    }

    fn kill(&mut self) {
        if self.stage != Stage::Pixel && !self.entries.is_empty() && self.carried.is_none() {
            self.fail("only a pixel shader can discard");
        }
        self.terminate(if self.has_version(6) { op::TerminateInvocation } else { op::Kill }, &[]);
    }

    fn asks_to_demote(&self) -> bool {
        self.asks_for("SPV_EXT_demote_to_helper_invocation")
            || self.asked_capabilities.contains(&capability::DemoteToHelperInvocation)
    }

    /// Gives whether the lane goes on as a helper.
    fn discard(&mut self) -> bool {
        let demotes = (self.has_version(6) || self.asks_to_demote()) && self.stage == Stage::Pixel;
        if demotes {
            self.need(capability::DemoteToHelperInvocation);
            self.statement(op::DemoteToHelperInvocation, &[]);
        } else {
            self.kill();
        }
        demotes
    }

    pub(super) fn system_value(&mut self, builtin: Builtin, ty: Type) -> Id {
        if builtin == Builtin::HelperLane && self.stage != Stage::Pixel {
            return self.number(ty, 0.0);
        }
        if builtin == Builtin::HelperLane && !self.has_version(6) && self.asks_to_demote() {
            self.need(capability::DemoteToHelperInvocation);
            let ty = self.ty(ty);
            return self.op(op::IsHelperInvocationEXT, ty, &[]);
        }
        let Some(place) = self.system_place(builtin, ty) else {
            return self.unsupported(&format!("the system value `{}`", builtin.name()));
        };
        let (value, result) = (self.load(&place, 0), self.ty(ty));
        if ty.is_matrix() { self.op(op::Transpose, result, &[value]) } else { value }
    }

    pub(super) fn system_place(&mut self, builtin: Builtin, ty: Type) -> Option<Place> {
        let mapping =
            self.mapping(builtin, Port { stage: self.stage, is_output: false, flags: VaryingFlags::empty() })?;
        mapping.needs.into_iter().for_each(|number| self.need(number));
        let stored = self.builtin_type(mapping.kind, ty);
        Some(
            self.builtin_place(mapping.number, storage_class::Input, if ty.is_matrix() { stored } else { ty }, stored)
                .0,
        )
    }

    fn derivative(&mut self, derivative: Derivative, ty: Type, args: &[Value]) -> Id {
        self.needs.derivatives.get_or_insert(self.loc);
        if derivative > Derivative::Y {
            self.need(capability::DerivativeControl);
        }
        let opcode =
            [op::DPdx, op::DPdy, op::DPdxCoarse, op::DPdyCoarse, op::DPdxFine, op::DPdyFine][derivative as usize];
        let (single, value) = (ty.with_element(Scalar::F32), self.value(args[0]));
        let (value, single_id) = (self.convert(value, ty, single), self.ty(single));
        let result = self.op(opcode, single_id, &[value]);
        self.convert(result, single, ty)
    }

    fn interpolate(&mut self, inst: Inst, args: &[Value]) -> Id {
        self.need(capability::InterpolationFunction);
        let (number, second) = match inst.op {
            Op::EvaluateAtCentroid => (glsl::InterpolateAtCentroid, None),
            Op::EvaluateAtSample => (glsl::InterpolateAtSample, Some(self.any_sign(args[1]))),
            _ => {
                let (from, pixels) = (self.type_of(args[1]), Type::vector(Scalar::F32, 2));
                let offset = self.value(args[1]);
                let mut offset = self.convert(offset, from, pixels);
                if !scalar_of(from).is_float() {
                    let (ty, sixteenth) = (self.ty(pixels), self.number(pixels, 1.0 / 16.0));
                    offset = self.op(op::FMul, ty, &[offset, sixteenth]);
                }
                (glsl::InterpolateAtOffset, Some(offset))
            }
        };
        let place = self.place_of(args[0]);
        self.interpolate_place(&place, number, second)
    }

    fn interpolate_place(&mut self, place: &Place, number: u32, second: Option<Id>) -> Id {
        if place.ty.is_matrix() || place.step != Step::Plain && !place.ty.is_scalar() {
            let count = self.cx.types.part_count(place.ty).unwrap_or(0);
            let part = |index| {
                let part = self.part_place(place, index);
                self.interpolate_place(&part, number, second)
            };
            let parts: SmallVec<[Id; 4]> = (0..count).map(part).collect();
            return self.assemble(place.ty, &parts);
        }
        if !scalar_of(place.ty).is_float() {
            return self.load(place, 0);
        }
        let operands: SmallVec<[Id; 2]> = [self.whole_pointer(place)].into_iter().chain(second).collect();
        let ty = self.ty(place.ty);
        self.glsl(number, ty, &operands)
    }

    fn emit(&mut self, inst: Inst) {
        let is_vertex = inst.op == Op::EmitVertex;
        let has_streams = inst.imm != 0
            || self.asked_capabilities.contains(&capability::GeometryStreams)
            || self.entries.iter().any(|entry| entry.geometry.as_ref().is_some_and(|geometry| geometry.streams > 1));
        if !has_streams {
            return self.statement(if is_vertex { op::EmitVertex } else { op::EndPrimitive }, &[]);
        }
        self.need(capability::GeometryStreams);
        let stream = self.u32(inst.imm);
        self.statement(if is_vertex { op::EmitStreamVertex } else { op::EndStreamPrimitive }, &[stream]);
    }

    fn printf(&mut self, format: u32, args: &[Value]) {
        if !self.has_version(6) {
            self.need_extension("SPV_KHR_non_semantic_info");
        }
        let (set, text, void) = (self.out.import("NonSemantic.DebugPrintf"), self.out.new_id(), self.ty(Type::VOID));
        self.out.strings.push_text(op::String, &[text], &self.cx.strings[format as usize], &[]);
        let mut operands = self.ids(args);
        operands.insert(0, text);
        self.action(op::ExtInst, void, Operands(&[set], &[debug_printf::DebugPrintf], &operands));
    }

    /// Whether mesh shaders use NVIDIA's extension, which is all that there is before SPIR-V 1.4.
    pub(super) fn uses_nvidia_mesh(&self) -> bool {
        const COMMON: &str = "SPV_EXT_mesh_shader";
        self.asked_extensions.iter().any(|name| name == "SPV_NV_mesh_shader")
            || !(self.asks_for(COMMON) || self.has_version(4) && self.allows(COMMON))
    }

    pub(super) fn need_mesh_shading(&mut self) {
        if self.uses_nvidia_mesh() {
            return self.need(capability::MeshShadingNV);
        }
        self.need_version(4, "SPV_EXT_mesh_shader");
        self.need(capability::MeshShadingEXT);
    }

    fn store_count(&mut self, builtin: u32, count: Id) {
        let (place, _) = self.builtin_place(builtin, storage_class::Output, Type::U32, Type::U32);
        self.store(&place, count, 0);
    }

    fn dispatch_mesh(&mut self, args: &[Value]) -> bool {
        let mut operands: SmallVec<[Id; 4]> = args[..3].iter().map(|&count| self.as_unsigned(count)).collect();
        self.barrier(Barrier::WORKGROUP | Barrier::SYNC | Barrier::GROUP_SCOPE, false);
        if let Some(source) = args[3].present().map(|payload| self.place_of(payload)) {
            if self.uses_nvidia_mesh() {
                let target = self.nvidia_task_payload(source.ty, storage_class::Output);
                self.copy(&target, &source);
            } else if source.class == storage_class::TaskPayloadWorkgroupEXT && source.indices.is_empty() {
                operands.push(source.base);
            } else {
                let target = self.passing_variable(storage_class::TaskPayloadWorkgroupEXT, source.ty).0;
                self.copy(&target, &source);
                operands.push(target.base);
            }
        }
        if !self.uses_nvidia_mesh() {
            self.terminate(op::EmitMeshTasksEXT, &operands);
            return false;
        }
        let ty = self.ty(Type::U32);
        let plane = self.op(op::IMul, ty, &operands[..2]);
        let count = self.op(op::IMul, ty, &[plane, operands[2]]);
        self.store_count(built_in::TaskCountNV, count);
        true
    }

    /// NVIDIA's payload is an input or an output for each member.
    pub(super) fn nvidia_task_payload(&mut self, ty: Type, class: u32) -> Place {
        let first = self.task_members.len() as u32;
        let members = self.cx.types.as_struct(ty).map(|definition| definition.members.clone()).unwrap_or_default();
        let rules = self.storage_rules();
        for (index, member) in members.iter().enumerate() {
            let offset = self.layouts[rules as usize].offsets(&self.cx.types, ty)[index];
            let pointee = self.type_in(member.ty, Form::Interface);
            let variable = self.out.variable(class, pointee, None, &member.name);
            self.out.decorate(variable, decoration::PerTaskNV, &[]);
            self.out.decorate(variable, decoration::Offset, &[offset]);
            let place = self.place(variable, class, member.ty, Form::Interface);
            self.task_members.push(place);
        }
        Place { step: Step::Members(first), ..self.place(0, class, ty, Form::Interface) }
    }
}
