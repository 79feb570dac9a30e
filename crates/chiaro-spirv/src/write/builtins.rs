//! The SPIR-V built-in that each of the IR's stands for, stage by stage.

use chiaro_ir::varying::VaryingFlags;
use chiaro_ir::{Builtin, Scalar, Stage, Type};
use chiaro_spirv_words::{built_in, capability, decoration, storage_class};

use super::memory::Place;
use super::types::{Form, scalar_of, widened};
use super::{Id, Writer};

/// The type that Vulkan demands of a built-in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Exactly(Type),
    /// This many 32-bit integers of either sign.
    Integers(u32),
    ArrayOf(Type, u32),
    /// One array for all the clip or cull distances of an interface.
    Distances,
    /// Whatever the source declares.
    Declared,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Mapping {
    pub number: u32,
    pub kind: Kind,
    pub needs: Option<u32>,
}

/// A built-in's variable. An entry may have only one for each built-in and direction.
pub(super) struct Declared {
    number: u32,
    class: u32,
    stage: Stage,
    stored: Type,
    variable: Id,
}

/// Where a value enters or leaves a stage.
#[derive(Clone, Copy)]
pub(super) struct Port {
    pub stage: Stage,
    pub is_output: bool,
    pub flags: VaryingFlags,
}

impl Writer<'_> {
    /// `None` where the value is passed at a location like any other, or Vulkan lacks it.
    pub(super) fn mapping(&self, builtin: Builtin, port: Port) -> Option<Mapping> {
        use Builtin as B;
        use built_in::*;
        const fn floats(lanes: u32) -> Kind {
            Kind::Exactly(Type::lanes_of(Scalar::F32, lanes))
        }
        let Port { stage, is_output, flags } = port;
        let (boolean, integer) = (Kind::Exactly(Type::BOOL), Kind::Integers(1));
        let transform = Kind::Exactly(Type::matrix(Scalar::F32, 4, 3));
        let is_attribute = stage == Stage::Vertex && !is_output;
        let is_pixel_input = stage == Stage::Pixel && !is_output;
        let is_per_vertex = !is_attribute && !flags.contains(VaryingFlags::PER_PATCH);
        let is_rasterised = is_output && stage != Stage::Hull;
        let is_early = matches!(stage, Stage::Vertex | Stage::Domain);
        let in_mesh = |needs| (stage != Stage::Mesh).then_some(needs);
        let (number, kind, needs) = match builtin {
            B::Position if is_pixel_input => (FragCoord, floats(4), None),
            B::Position if is_per_vertex => (Position, floats(4), None),
            B::PointSize if is_per_vertex && !is_pixel_input => (PointSize, floats(1), None),
            B::ClipDistance if is_per_vertex => (ClipDistance, Kind::Distances, Some(capability::ClipDistance)),
            B::CullDistance if is_per_vertex => (CullDistance, Kind::Distances, Some(capability::CullDistance)),
            B::VertexIndex if is_attribute => (VertexIndex, integer, None),
            B::InstanceIndex if is_attribute => (InstanceIndex, integer, None),
            B::BaseVertex => (BaseVertex, integer, Some(capability::DrawParameters)),
            B::BaseInstance => (BaseInstance, integer, Some(capability::DrawParameters)),
            B::DrawIndex => (DrawIndex, integer, Some(capability::DrawParameters)),
            B::PrimitiveId => (PrimitiveId, integer, is_pixel_input.then_some(capability::Geometry)),
            B::Layer | B::ViewportIndex if is_rasterised && is_early => {
                let (number, core) = match builtin {
                    B::Layer => (Layer, capability::ShaderLayer),
                    _ => (ViewportIndex, capability::ShaderViewportIndex),
                };
                (
                    number,
                    integer,
                    Some(if self.has_version(5) { core } else { capability::ShaderViewportIndexLayerEXT }),
                )
            }
            B::Layer if is_rasterised || is_pixel_input => (Layer, integer, in_mesh(capability::Geometry)),
            B::ViewportIndex if is_rasterised || is_pixel_input => {
                (ViewportIndex, integer, in_mesh(capability::MultiViewport))
            }
            B::ViewIndex => (ViewIndex, integer, Some(capability::MultiView)),
            B::DeviceIndex => (DeviceIndex, integer, Some(capability::DeviceGroup)),
            B::ViewportMask => (ViewportMaskNV, Kind::Declared, in_mesh(capability::ShaderViewportMaskNV)),
            B::ShadingRate if is_pixel_input => (ShadingRateKHR, integer, Some(capability::FragmentShadingRateKHR)),
            B::ShadingRate if is_rasterised && stage != Stage::Domain => {
                (PrimitiveShadingRateKHR, integer, Some(capability::FragmentShadingRateKHR))
            }
            B::FrontFacing if is_pixel_input => (FrontFacing, boolean, None),
            B::SampleIndex => (SampleId, integer, Some(capability::SampleRateShading)),
            B::SamplePosition => (SamplePosition, floats(2), Some(capability::SampleRateShading)),
            B::Coverage => (SampleMask, Kind::ArrayOf(Type::U32, 1), None),
            B::InnerCoverage => (FullyCoveredEXT, boolean, Some(capability::FragmentFullyCoveredEXT)),
            B::PointCoord => (PointCoord, floats(2), None),
            B::Barycentrics => {
                let number =
                    if flags.contains(VaryingFlags::NO_PERSPECTIVE) { BaryCoordNoPerspKHR } else { BaryCoordKHR };
                (number, floats(3), Some(capability::FragmentBarycentricKHR))
            }
            B::HelperLane => (HelperInvocation, boolean, None),
            B::Depth | B::DepthGreaterEqual | B::DepthLessEqual => (FragDepth, floats(1), None),
            B::StencilRef => (FragStencilRefEXT, integer, Some(capability::StencilExportEXT)),
            B::OutputControlPoint | B::GeometryInstance => (InvocationId, integer, None),
            B::DomainLocation => (TessCoord, floats(3), None),
            B::TessFactor => (TessLevelOuter, Kind::ArrayOf(Type::F32, 4), None),
            B::InsideTessFactor => (TessLevelInner, Kind::ArrayOf(Type::F32, 2), None),
            B::PatchVertices => (PatchVertices, integer, None),
            B::DispatchThreadId => (GlobalInvocationId, Kind::Integers(3), None),
            B::GroupId => (WorkgroupId, Kind::Integers(3), None),
            B::GroupThreadId => (LocalInvocationId, Kind::Integers(3), None),
            B::GroupIndex => (LocalInvocationIndex, integer, None),
            B::GroupCount => (NumWorkgroups, Kind::Integers(3), None),
            B::CullPrimitive => (CullPrimitiveEXT, boolean, Some(capability::MeshShadingEXT)),
            B::PrimitiveIndices => (PrimitiveIndicesNV, Kind::Declared, None),
            B::WaveLaneIndex => (SubgroupLocalInvocationId, integer, Some(capability::GroupNonUniform)),
            B::WaveLaneCount => (SubgroupSize, integer, Some(capability::GroupNonUniform)),
            B::WaveIndex => (SubgroupId, integer, Some(capability::GroupNonUniform)),
            B::WaveCount => (NumSubgroups, integer, Some(capability::GroupNonUniform)),
            B::RayIndex => (LaunchIdKHR, Kind::Integers(3), None),
            B::RayDimensions => (LaunchSizeKHR, Kind::Integers(3), None),
            B::WorldRayOrigin => (WorldRayOriginKHR, floats(3), None),
            B::WorldRayDirection => (WorldRayDirectionKHR, floats(3), None),
            B::ObjectRayOrigin => (ObjectRayOriginKHR, floats(3), None),
            B::ObjectRayDirection => (ObjectRayDirectionKHR, floats(3), None),
            B::RayMin => (RayTminKHR, floats(1), None),
            B::RayCurrent if self.uses_nvidia_rays() && matches!(stage, Stage::AnyHit | Stage::ClosestHit) => {
                (HitTNV, floats(1), None)
            }
            B::RayCurrent => (RayTmaxKHR, floats(1), None),
            B::RayFlags => (IncomingRayFlagsKHR, integer, None),
            B::HitKind => (HitKindKHR, integer, None),
            B::HitInstanceIndex => (InstanceId, integer, None),
            B::HitInstanceId => (InstanceCustomIndexKHR, integer, None),
            B::HitGeometryIndex => (RayGeometryIndexKHR, integer, Some(capability::RayTracingKHR)),
            B::HitPrimitiveIndex => (PrimitiveId, integer, None),
            B::ObjectToWorld => (ObjectToWorldKHR, transform, None),
            B::WorldToObject => (WorldToObjectKHR, transform, None),
            _ => return None,
        };
        Some(Mapping { number, kind, needs })
    }

    /// The type of a built-in's variable for one vertex or primitive, given the IR's.
    pub(super) fn builtin_type(&mut self, kind: Kind, declared: Type) -> Type {
        match kind {
            Kind::Exactly(ty) => ty,
            Kind::Integers(lanes) => {
                let is_signed = widened(scalar_of(self.cx.types.innermost(declared))) == Scalar::I32;
                Type::lanes_of(if is_signed { Scalar::I32 } else { Scalar::U32 }, lanes)
            }
            Kind::ArrayOf(element, length) => self.cx.types.array(element, length),
            Kind::Distances | Kind::Declared => self.physical(declared, Form::Logical),
        }
    }

    /// The place of a built-in that the IR sees as `ty`, and whether its variable is new.
    pub(super) fn builtin_place(&mut self, number: u32, class: u32, ty: Type, stored: Type) -> (Place, bool) {
        let (variable, stored, is_new) = match self.known_builtin(number, class, stored) {
            Some((variable, stored)) => (variable, stored, false),
            None => (self.declare_builtin(number, class, stored), stored, true),
        };
        let mut place = Place { stored, ..self.place(variable, class, ty, Form::Logical) };
        place.volatile = self.is_volatile(number);
        (place, is_new)
    }

    /// The variable that a built-in has already, and its type.
    pub(super) fn known_builtin(&self, number: u32, class: u32, stored: Type) -> Option<(Id, Type)> {
        let fits = |other: Type| other == stored || other.is_numeric() && stored.is_numeric();
        let is_it = |it: &&Declared| (it.number, it.class, it.stage) == (number, class, self.stage) && fits(it.stored);
        self.builtins.iter().find(is_it).map(|known| (known.variable, known.stored))
    }

    pub(super) fn note_builtin(&mut self, number: u32, class: u32, stored: Type, variable: Id) {
        self.builtins.push(Declared { number, class, stage: self.stage, stored, variable });
    }

    fn declare_builtin(&mut self, number: u32, class: u32, stored: Type) -> Id {
        let ty = self.ty(stored);
        let name = chiaro_spirv_words::Kind::BuiltIn.enumerant(number).map(|entry| format!("gl_{}", entry.name()));
        let variable = self.out.variable(class, ty, None, &name.unwrap_or_default());
        self.out.decorate(variable, decoration::BuiltIn, &[number]);
        let is_integer = self.cx.types.innermost(stored).element().is_some_and(Scalar::is_int);
        if is_integer && self.stage == Stage::Pixel && class == storage_class::Input {
            self.out.decorate(variable, decoration::Flat, &[]);
        }
        if self.is_volatile(number) && !self.options.vulkan_memory_model {
            self.out.decorate(variable, decoration::Volatile, &[]);
        }
        self.note_builtin(number, class, stored, variable);
        variable
    }

    /// Whether a built-in can change while the shader runs.
    fn is_volatile(&self, number: u32) -> bool {
        match number {
            built_in::RayTmaxKHR => self.stage == Stage::Intersection,
            built_in::HelperInvocation => self.has_version(6) && self.stage == Stage::Pixel,
            built_in::SubgroupSize | built_in::SubgroupLocalInvocationId => {
                (Stage::RayGeneration..=Stage::Callable).contains(&self.stage) && self.stage != Stage::AnyHit
            }
            _ => false,
        }
    }
}
