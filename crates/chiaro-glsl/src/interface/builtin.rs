//! The built-in variables and constants. A variable is declared when it is first used.

use chiaro_front::Tokens;
use chiaro_ir::varying::VaryingFlags;
use chiaro_ir::{Builtin as B, Op, Scalar, Stage, Type, Value};
use chiaro_pp::{Token, TokenKind};
use chiaro_source::{Result, Span, Symbol};
use chiaro_spirv_words::{Kind, built_in as spirv, capability, decoration::BuiltIn, execution_mode as mode};

use super::decoration;
use crate::Api;
use crate::check::{Expr, Form};
use crate::parse::{Declared, Qualifiers};
use crate::profile::{NEVER, Needs};
use crate::shader::Parser;
use crate::word::{self, Qualifier as Q};

/// The arrays of blocks of built-ins, by the qualifiers of their members.
pub type BuiltinBlock = Q;

#[derive(Clone, Copy)]
enum Source {
    Varying(B),
    System(B),
    /// A system value that can change.
    State(B),
    /// SPIR-V's built-in, and a capability that it needs beyond the one its grammar lists last.
    Spirv(u32, Option<u32>),
}

/// Its type, where it comes from, the stages that it is an input and an output of, and when it exists. Stages are the
/// letters of [`STAGE_LETTERS`], and `[]` takes its length from use.
type Row = (&'static str, Source, &'static str, &'static str, Needs);

/// In the order of [`Stage`]: fragment, vertex, geometry, control, evaluation, compute; then ray generation,
/// intersection, any-hit, closest-hit, miss, callable; then mesh and task.
const STAGE_LETTERS: &str = "fvgcekRIACMLmt";
const EVERY: &str = STAGE_LETTERS;

fn variable(name: &str, api: Api) -> Option<Row> {
    use Source::*;
    const ANY: Needs = Needs::NOTHING;
    const SAMPLES: Needs = Needs::version(400, 320).or("ARB_sample_shading OES_sample_variables");
    const DRAW: Needs = Needs::extension("ARB_shader_draw_parameters");
    const BASIC: Needs = Needs::extension("KHR_shader_subgroup_* NV_shader_subgroup_partitioned");
    const BALLOT: Needs = Needs::extension("ARB_shader_ballot");
    const RAYS: Needs = Needs::extension("EXT_ray_tracing");
    const MESH: Needs = Needs::extension("EXT_mesh_shader");
    const RATE: Needs = Needs::extension("EXT_fragment_shading_rate");
    const DENSITY: Needs = Needs::extension("EXT_fragment_invocation_density");
    const CORNERS: Needs = Needs::extension("EXT_fragment_shader_barycentric");
    let named = |number| Spirv(number, None);
    let mask = |number| ("uvec4", Spirv(number, Some(capability::GroupNonUniformBallot)), EVERY, "", BASIC);
    Some(match name {
        "Position" => ("vec4", Varying(B::Position), "", "vgem", ANY),
        "PointSize" => ("float", Varying(B::PointSize), "", "vgem", ANY),
        "ClipDistance" => ("float[]", Varying(B::ClipDistance), "f", "vgem", ANY),
        "CullDistance" => ("float[]", Varying(B::CullDistance), "f", "vgem", ANY),
        "VertexIndex" if api == Api::Vulkan => ("int", Varying(B::VertexIndex), "v", "", ANY),
        "InstanceIndex" if api == Api::Vulkan => ("int", Varying(B::InstanceIndex), "v", "", ANY),
        "VertexID" if api == Api::OpenGl => ("int", named(spirv::VertexId), "v", "", ANY),
        "InstanceID" if api == Api::OpenGl => ("int", named(spirv::InstanceId), "v", "", ANY),
        "BaseVertex" | "BaseVertexARB" => ("int", Varying(B::BaseVertex), "v", "", Needs { desktop: 460, ..DRAW }),
        "BaseInstance" | "BaseInstanceARB" => {
            ("int", Varying(B::BaseInstance), "v", "", Needs { desktop: 460, ..DRAW })
        }
        "DrawID" | "DrawIDARB" => ("int", Varying(B::DrawIndex), "vmt", "", Needs { desktop: 460, ..DRAW }),
        "ViewIndex" => ("int", Varying(B::ViewIndex), "fvgcem", "", Needs::extension("EXT_multiview")),
        "DeviceIndex" => ("int", Varying(B::DeviceIndex), EVERY, "", Needs::extension("EXT_device_group")),
        "PrimitiveID" => ("int", Varying(B::PrimitiveId), "fceIAC", "gm", ANY),
        "PrimitiveIDIn" => ("int", Varying(B::PrimitiveId), "g", "", ANY),
        "InvocationID" => ("int", Varying(B::OutputControlPoint), "gc", "", ANY),
        "Layer" => ("int", Varying(B::Layer), "f", "vgem", ANY),
        "ViewportIndex" => ("int", Varying(B::ViewportIndex), "f", "vgem", ANY),
        "PatchVerticesIn" => ("int", Varying(B::PatchVertices), "ce", "", ANY),
        "TessLevelOuter" => ("float[4]", Varying(B::TessFactor), "e", "c", ANY),
        "TessLevelInner" => ("float[2]", Varying(B::InsideTessFactor), "e", "c", ANY),
        "TessCoord" => ("vec3", Varying(B::DomainLocation), "e", "", ANY),
        "FragColor" => ("vec4", Varying(B::Target), "", "f", ANY),
        "FragData" => ("vec4[]", Varying(B::Target), "", "f", ANY),
        "FragCoord" => ("vec4", Varying(B::Position), "f", "", ANY),
        "FrontFacing" => ("bool", Varying(B::FrontFacing), "f", "", ANY),
        "PointCoord" => ("vec2", Varying(B::PointCoord), "f", "", ANY),
        "FragDepth" | "FragDepthEXT" => ("float", Varying(B::Depth), "", "f", ANY),
        "HelperInvocation" => ("bool", Varying(B::HelperLane), "f", "", Needs::version(450, 310)),
        "SampleID" => ("int", Varying(B::SampleIndex), "f", "", SAMPLES),
        "SamplePosition" => ("vec2", Varying(B::SamplePosition), "f", "", SAMPLES),
        "SampleMaskIn" => (
            "int[1]",
            named(spirv::SampleMask),
            "f",
            "",
            SAMPLES.or("ARB_sample_shading OES_sample_variables ARB_gpu_shader5"),
        ),
        "SampleMask" => ("int[1]", named(spirv::SampleMask), "", "f", SAMPLES),
        "FragStencilRefARB" => ("int", Varying(B::StencilRef), "", "f", Needs::extension("ARB_shader_stencil_export")),
        "ShadingRateEXT" => ("int", Varying(B::ShadingRate), "f", "", RATE),
        "PrimitiveShadingRateEXT" => ("int", Varying(B::ShadingRate), "", "vgm", RATE),
        "FragSizeEXT" => ("ivec2", named(spirv::FragSizeEXT), "f", "", DENSITY),
        "FragInvocationCountEXT" => ("int", named(spirv::FragInvocationCountEXT), "f", "", DENSITY),
        "BaryCoordEXT" => ("vec3", Varying(B::Barycentrics), "f", "", CORNERS),
        "BaryCoordNoPerspEXT" => ("vec3", named(spirv::BaryCoordNoPerspKHR), "f", "", CORNERS),
        "NumWorkGroups" => ("uvec3", Varying(B::GroupCount), "kmt", "", ANY),
        "WorkGroupID" => ("uvec3", Varying(B::GroupId), "kmt", "", ANY),
        "LocalInvocationID" => ("uvec3", Varying(B::GroupThreadId), "kmt", "", ANY),
        "GlobalInvocationID" => ("uvec3", Varying(B::DispatchThreadId), "kmt", "", ANY),
        "LocalInvocationIndex" => ("uint", Varying(B::GroupIndex), "kmt", "", ANY),
        "SubgroupSize" => ("uint", System(B::WaveLaneCount), EVERY, "", BASIC),
        "SubgroupInvocationID" => ("uint", System(B::WaveLaneIndex), EVERY, "", BASIC),
        "NumSubgroups" => ("uint", System(B::WaveCount), "kmt", "", BASIC),
        "SubgroupID" => ("uint", System(B::WaveIndex), "kmt", "", BASIC),
        "SubgroupEqMask" => mask(spirv::SubgroupEqMask),
        "SubgroupGeMask" => mask(spirv::SubgroupGeMask),
        "SubgroupGtMask" => mask(spirv::SubgroupGtMask),
        "SubgroupLeMask" => mask(spirv::SubgroupLeMask),
        "SubgroupLtMask" => mask(spirv::SubgroupLtMask),
        "SubGroupSizeARB" => {
            ("uint", Spirv(spirv::SubgroupSize, Some(capability::SubgroupBallotKHR)), EVERY, "", BALLOT)
        }
        "SubGroupInvocationARB" => {
            ("uint", Spirv(spirv::SubgroupLocalInvocationId, Some(capability::SubgroupBallotKHR)), EVERY, "", BALLOT)
        }
        "CullPrimitiveEXT" => ("bool", Varying(B::CullPrimitive), "", "m", MESH),
        "PrimitivePointIndicesEXT" => ("uint", Varying(B::PrimitiveIndices), "", "m", MESH),
        "PrimitiveLineIndicesEXT" => ("uvec2", Varying(B::PrimitiveIndices), "", "m", MESH),
        "PrimitiveTriangleIndicesEXT" => ("uvec3", Varying(B::PrimitiveIndices), "", "m", MESH),
        "LaunchIDEXT" => ("uvec3", System(B::RayIndex), "RIACML", "", RAYS),
        "LaunchSizeEXT" => ("uvec3", System(B::RayDimensions), "RIACML", "", RAYS),
        "InstanceID" => ("int", System(B::HitInstanceIndex), "IAC", "", RAYS),
        "InstanceCustomIndexEXT" => ("int", System(B::HitInstanceId), "IAC", "", RAYS),
        "GeometryIndexEXT" => ("int", System(B::HitGeometryIndex), "IAC", "", RAYS),
        "WorldRayOriginEXT" => ("vec3", System(B::WorldRayOrigin), "IACM", "", RAYS),
        "WorldRayDirectionEXT" => ("vec3", System(B::WorldRayDirection), "IACM", "", RAYS),
        "ObjectRayOriginEXT" => ("vec3", System(B::ObjectRayOrigin), "IAC", "", RAYS),
        "ObjectRayDirectionEXT" => ("vec3", System(B::ObjectRayDirection), "IAC", "", RAYS),
        "RayTminEXT" => ("float", System(B::RayMin), "IACM", "", RAYS),
        "RayTmaxEXT" | "HitTEXT" => ("float", State(B::RayCurrent), "IACM", "", RAYS),
        "IncomingRayFlagsEXT" => ("uint", System(B::RayFlags), "IACM", "", RAYS),
        "HitKindEXT" => ("uint", System(B::HitKind), "AC", "", RAYS),
        "ObjectToWorld3x4EXT" | "ObjectToWorldEXT" => ("mat3x4", System(B::ObjectToWorld), "IAC", "", RAYS),
        "WorldToObject3x4EXT" | "WorldToObjectEXT" => ("mat3x4", System(B::WorldToObject), "IAC", "", RAYS),
        "CullMaskEXT" => ("uint", named(spirv::CullMaskKHR), "IACM", "", Needs::extension("EXT_ray_cull_mask")),
        "HitTriangleVertexPositionsEXT" => (
            "vec3[3]",
            named(spirv::HitTriangleVertexPositionsKHR),
            "AC",
            "",
            Needs::version(NEVER, NEVER).or("EXT_ray_tracing_position_fetch"),
        ),
        _ => return vendor_variable(name),
    })
}

fn vendor_variable(name: &str) -> Option<Row> {
    use {capability as can, spirv::*};
    const SPHERES: &str = "NV_linear_swept_spheres";
    const MICROMAP: &str = "NV_displacement_micromap";
    let input =
        |ty, number, stages, extension| (ty, Source::Spirv(number, None), stages, "", Needs::extension(extension));
    let output = |ty, number, extension| (ty, Source::Spirv(number, None), "", "vge", Needs::extension(extension));
    const MESH: &str = "NV_mesh_shader";
    let mesh_output = |ty, number, stages| (ty, Source::Spirv(number, None), "", stages, Needs::extension(MESH));
    let per_view = |ty, number| {
        (
            ty,
            Source::Spirv(number, Some(can::PerViewAttributesNV)),
            "",
            "vge",
            Needs::extension("NVX_multiview_per_view_attributes"),
        )
    };
    let core = |number| input("uint", number, EVERY, "ARM_shader_core_builtins");
    let multiprocessor = |number| input("uint", number, EVERY, "NV_shader_sm_builtins");
    Some(match name {
        "RayTmaxNV" => {
            ("float", Source::Spirv(RayTmaxKHR, Some(can::Shader)), "IACM", "", Needs::extension("NV_ray_tracing"))
        }
        "CurrentRayTimeNV" => input("float", CurrentRayTimeNV, "IACM", "NV_ray_tracing_motion_blur"),
        "ClusterIDNV" => input("int", ClusterIDNV, "AC", "NV_cluster_acceleration_structure"),
        "HitIsSphereNV" => input("bool", HitIsSphereNV, "AC", SPHERES),
        "HitIsLSSNV" => input("bool", HitIsLSSNV, "AC", SPHERES),
        "HitSpherePositionNV" => input("vec3", HitSpherePositionNV, "AC", SPHERES),
        "HitSphereRadiusNV" => input("float", HitSphereRadiusNV, "AC", SPHERES),
        "HitLSSPositionsNV" => input("vec3[2]", HitLSSPositionsNV, "AC", SPHERES),
        "HitLSSRadiiNV" => input("float[2]", HitLSSRadiiNV, "AC", SPHERES),
        "HitMicroTriangleVertexPositionsNV" => input("vec3[3]", HitMicroTriangleVertexPositionsNV, "AC", MICROMAP),
        "HitMicroTriangleVertexBarycentricsNV" => {
            input("vec2[3]", HitMicroTriangleVertexBarycentricsNV, "AC", MICROMAP)
        }
        "HitKindFrontFacingMicroTriangleNV" => input("uint", HitKindFrontFacingMicroTriangleNV, EVERY, MICROMAP),
        "HitKindBackFacingMicroTriangleNV" => input("uint", HitKindBackFacingMicroTriangleNV, EVERY, MICROMAP),
        "FragFullyCoveredNV" => input("bool", FullyCoveredEXT, "f", "NV_conservative_raster_underestimation"),
        "TileOffsetQCOM" => input("uvec2", TileOffsetQCOM, "fk", "QCOM_tile_shading"),
        "TileDimensionQCOM" => input("uvec3", TileDimensionQCOM, "fk", "QCOM_tile_shading"),
        "TileApronSizeQCOM" => input("uvec2", TileApronSizeQCOM, "fk", "QCOM_tile_shading"),
        "FragmentSizeNV" => input("ivec2", FragSizeEXT, "f", "NV_shading_rate_image"),
        "InvocationsPerPixelNV" => input("int", FragInvocationCountEXT, "f", "NV_shading_rate_image"),
        _ if let Some(entry) = Kind::BuiltIn
            .table()
            .by_name(name.as_bytes())
            .filter(|_| name.starts_with("BaryCoord") && name.ends_with("AMD")) =>
        {
            input(
                if name.contains("Pull") { "vec3" } else { "vec2" },
                entry.value(),
                "f",
                "AMD_shader_explicit_vertex_parameter",
            )
        }
        "MeshViewCountNV" => input("uint", MeshViewCountNV, "mt", MESH),
        "MeshViewIndicesNV" => input("uint[4]", MeshViewIndicesNV, "mt", MESH),
        "TaskCountNV" => mesh_output("uint", TaskCountNV, "t"),
        "PrimitiveCountNV" => mesh_output("uint", PrimitiveCountNV, "m"),
        "PrimitiveIndicesNV" => mesh_output("uint[]", PrimitiveIndicesNV, "m"),
        "ClipDistancePerViewNV" => mesh_output("float[]", ClipDistancePerViewNV, ""),
        "CullDistancePerViewNV" => mesh_output("float[]", CullDistancePerViewNV, ""),
        "LayerPerViewNV" => mesh_output("int", LayerPerViewNV, ""),
        "PositionPerViewNV" => per_view("vec4[]", PositionPerViewNV),
        "ViewportMaskPerViewNV" => per_view("int[]", ViewportMaskPerViewNV),
        "CoreCountARM" => core(CoreCountARM),
        "CoreIDARM" => core(CoreIDARM),
        "CoreMaxIDARM" => core(CoreMaxIDARM),
        "WarpIDARM" => core(WarpIDARM),
        "WarpMaxIDARM" => core(WarpMaxIDARM),
        "SMCountNV" => multiprocessor(SMCountNV),
        "SMIDNV" => multiprocessor(SMIDNV),
        "WarpIDNV" => multiprocessor(WarpIDNV),
        "WarpsPerSMNV" => multiprocessor(WarpsPerSMNV),
        "ViewID_OVR" => ("uint", Source::Varying(B::ViewIndex), "fvgce", "", Needs::extension("OVR_multiview*")),
        "ViewportMask" => {
            let source = Source::Spirv(ViewportMaskNV, Some(can::ShaderViewportMaskNV));
            ("int[]", source, "", "vge", Needs::extension("NV_viewport_array2"))
        }
        "SecondaryPositionNV" => output("vec4", SecondaryPositionNV, "NV_stereo_view_rendering"),
        "SecondaryViewportMaskNV" => output("int[]", SecondaryViewportMaskNV, "NV_stereo_view_rendering"),
        _ => return None,
    })
}

const MOST_DRAW_BUFFERS: u32 = 8;

/// A constant's type and components. Limits are glslc's.
fn constant(name: &str) -> Option<(Scalar, Vec<i64>)> {
    let line = include_str!("constants.txt").lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(' '))?;
    let values = line.split(' ').map(|number| number.trim_end_matches('u').parse().ok()).collect::<Option<_>>()?;
    Some((if line.ends_with('u') { Scalar::U32 } else { Scalar::I32 }, values))
}

impl Parser<'_, '_, '_> {
    fn stage_is_among(&self, letters: &str) -> bool {
        STAGE_LETTERS.chars().nth(self.s.profile.stage as usize).is_some_and(|letter| letters.contains(letter))
    }

    pub fn builtin_variable(&mut self, name: Token) -> Result<Expr> {
        let (text, at) = (self.text(name.text).strip_prefix("gl_").unwrap_or_default().to_owned(), name.span);
        let block = match text.as_str() {
            "in" if self.stage_is_among("gce") => Some(Q::IN),
            "out" if self.stage_is_among("c") => Some(Q::OUT),
            "MeshVerticesEXT" if self.stage_is_among("m") => Some(Q::OUT),
            "MeshPrimitivesEXT" if self.stage_is_among("m") => Some(Q::OUT | Q::PER_PRIMITIVE),
            _ => None,
        };
        let known =
            |this: &Self, value| Expr { marks: Q::CONST | Q::UNIFORM, ..Expr::value(this.b.type_of(value), value, at) };
        if let Some(block) = block {
            return Ok(Expr { ty: Type::VOID, form: Form::Builtins(block, None), marks: block, span: at });
        } else if text == "WorkGroupSize" && self.stage_is_among("kmt") {
            let is_read = self.kind() == TokenKind::Semicolon
                || self.kind() == TokenKind::Dot && self.kind_after(2) == TokenKind::Semicolon;
            if is_read && !self.has_workgroup_size() {
                bail!(at, "'gl_WorkGroupSize' cannot be read before the size is declared");
            }
            let size = self.workgroup_size_vector();
            return Ok(known(self, size));
        }
        if let Some(which) = text.strip_prefix("SubGroup").and_then(|rest| rest.strip_suffix("MaskARB")) {
            self.require(Needs::extension("ARB_shader_ballot"), &text, at)?;
            let text = self.s.names.intern(&format!("gl_Subgroup{which}Mask"));
            let mask = self.builtin(Token { text, ..name }, Q::IN, false).and_then(|mask| self.operand(&mask))?;
            let low = self.b.swizzle(mask, &[0, 1]);
            return Ok(Expr::value(Type::U64, self.b.op(Op::Repack, Type::U64, &[low]), at));
        }
        let Some((_, source, inputs, outputs, needs)) = variable(&text, self.s.profile.api) else {
            let Some((scalar, values)) = constant(&text).filter(|_| !text.is_empty()) else {
                bail!(at, "use of undeclared identifier '{}'", self.text(name.text));
            };
            if matches!(text.as_str(), "RayFlagsSkipAABBEXT" | "RayFlagsSkipTrianglesEXT") {
                self.require(Needs::extension("EXT_ray_flags_primitive_culling"), &text, at)?;
            }
            if text == "RayFlagsForceOpacityMicromap2StateEXT" {
                self.need(capability::RayTracingOpacityMicromapEXT);
            }
            let values: Vec<Value> =
                values.into_iter().map(|value| self.b.cx.constants.scalar(scalar, value as u64)).collect();
            let value = self.b.assemble(Type::lanes_of(scalar, values.len() as u32), &values);
            return Ok(known(self, value));
        };
        let is_indices = matches!(source, Source::Varying(B::PrimitiveIndices));
        let is_output = self.stage_is_among(outputs)
            && (outputs == "m" && text != "CullPrimitiveEXT" || self.s.profile.stage != Stage::Mesh);
        if !is_output && !self.stage_is_among(inputs) {
            bail!(at, "'gl_{text}' cannot be used in this stage");
        }
        self.require(needs, self.text(name.text), at)?;
        let flags = if is_output { Q::OUT } else { Q::IN };
        self.builtin(name, if is_indices { flags | Q::PER_PRIMITIVE } else { flags }, is_indices)
    }

    /// `gl_in[index].name`
    pub fn builtin_member(&mut self, block: BuiltinBlock, index: Value, name: Token) -> Result<Expr> {
        let members: &[&str] = match block.contains(Q::PER_PRIMITIVE) {
            true => &[
                "gl_PrimitiveID",
                "gl_Layer",
                "gl_ViewportIndex",
                "gl_CullPrimitiveEXT",
                "gl_PrimitiveShadingRateEXT",
                "gl_ViewportMask",
                "gl_LayerPerViewNV",
                "gl_ViewportMaskPerViewNV",
            ],
            false => &[
                "gl_Position",
                "gl_PointSize",
                "gl_ClipDistance",
                "gl_CullDistance",
                "gl_ViewportMask",
                "gl_SecondaryPositionNV",
                "gl_SecondaryViewportMaskNV",
                "gl_PositionPerViewNV",
                "gl_ClipDistancePerViewNV",
                "gl_CullDistancePerViewNV",
                "gl_ViewportMaskPerViewNV",
            ],
        };
        if !members.contains(&self.text(name.text)) {
            bail!(name.span, "this block has no member named '{}'", self.text(name.text));
        }
        let array = self.builtin(name, block, true)?;
        let element = array.pointer().map_or(Value::ABSENT, |array| self.b.access(array, index));
        Ok(Expr { marks: array.marks, ..Expr::memory(self.b.cx.types.part(array.ty, 0), element, name.span) })
    }

    pub fn block_length(&mut self, block: BuiltinBlock, at: Span) -> Result<u32> {
        Ok(self.arrayed_length(block, at)?.unwrap_or(1))
    }

    fn builtin(&mut self, name: Token, flags: Q, is_arrayed: bool) -> Result<Expr> {
        let key = (name.text, flags.contains(Q::OUT));
        if let Some(known) = self.s.interface.builtins.get(&key) {
            return Ok(known.clone());
        }
        let Some((spelling, source, ..)) = variable(&self.text(name.text)[3..], self.s.profile.api) else {
            bail!(name.span, "there is no built-in variable '{}'", self.text(name.text));
        };
        let (element, length) =
            spelling.split_once('[').map_or((spelling, None), |(element, rest)| (element, Some(rest)));
        let element = word::numeric(element).map_or(Type::VOID, |(kind, _)| self.b.cx.types.intern(kind));
        let mut declared = Declared { name, ty: element, qualifiers: Qualifiers::default() };
        if let Some(length) = length {
            let length =
                length.trim_end_matches(']').parse().map_or(chiaro_ir::Length::Runtime, chiaro_ir::Length::Fixed);
            declared.ty = self.b.cx.types.intern(chiaro_ir::TypeKind::Array(element, length));
        }
        let text = self.text(name.text);
        if self.s.profile.stage == Stage::Mesh && text.ends_with("PerViewNV") {
            let one = if text == "gl_PositionPerViewNV" {
                element
            } else {
                self.with_length(declared.ty, if text.contains("Distance") { 4 } else { 1 })
            };
            (declared.ty, declared.qualifiers.flags) =
                (self.b.cx.types.array(one, super::varying::MOST_VIEWS), Q::PER_VIEW);
        } else if text == "gl_PrimitiveIndicesNV" {
            declared.ty = self.index_count(name.span).map(|count| self.with_length(declared.ty, count))?;
        }
        if let Some(redeclared) = self.s.interface.redeclared.get(&key).cloned() {
            declared = Declared { name, ty: self.sized_like(declared.ty, redeclared.ty), ..redeclared };
        }
        declared.qualifiers.flags |= flags;
        if self.is_unsized(declared.ty) {
            let most = (self.text(name.text) == "gl_FragData").then_some(MOST_DRAW_BUFFERS);
            let Some(length) = self.extent(Symbol::EMPTY, name.text, false).or(most) else {
                bail!(name.span, "redeclare '{}' with a length", self.text(name.text))
            };
            declared.ty = self.with_length(declared.ty, length);
        }
        if is_arrayed {
            let length = self.block_length(flags, name.span)?;
            declared.ty = self.b.cx.types.array(declared.ty, length);
        }
        let mut varying = self.varying_for(&declared)?;
        varying.flags.set(VaryingFlags::ARRAYED, is_arrayed);
        match source {
            Source::System(builtin) => return Ok(self.system_value(Op::SystemValue, builtin, &declared)),
            Source::State(builtin) => return Ok(self.system_value(Op::SystemState, builtin, &declared)),
            Source::Varying(B::PrimitiveId) if self.stage_is_among("IAC") => {
                return Ok(self.system_value(Op::SystemValue, B::HitPrimitiveIndex, &declared));
            }
            Source::Varying(B::OutputControlPoint) if self.stage_is_among("g") => {
                varying.builtin = Some(B::GeometryInstance)
            }
            Source::Varying(builtin) => varying.builtin = Some(builtin),
            Source::Spirv(number, needed) => {
                let listed = Kind::BuiltIn.enumerant(number).and_then(|entry| entry.capabilities().last().copied());
                let is_old_ballot = needed == Some(capability::GroupNonUniformBallot)
                    && !self.s.profile.enables("KHR_shader_subgroup_*");
                let needed = if is_old_ballot { Some(capability::SubgroupBallotKHR) } else { needed };
                needed.or(listed).into_iter().for_each(|capability| self.need(capability));
                if (spirv::BaryCoordNoPerspAMD..=spirv::BaryCoordPullModelAMD).contains(&number) {
                    self.need_extension("SPV_AMD_shader_explicit_vertex_parameter");
                }
                varying.decorations.push(decoration(BuiltIn, &[number]));
            }
        }
        if varying.builtin == Some(B::StencilRef) {
            self.add_mode(mode::StencilRefReplacingEXT, &[]);
        }
        if varying.builtin == Some(B::Target) {
            if self.s.profile.has(Needs::version(420, 300)) {
                bail!(name.span, "'{}' is not in this version of GLSL", self.text(name.text));
            }
            varying.location = Some(0);
        }
        if matches!(varying.builtin, Some(B::TessFactor | B::InsideTessFactor)) {
            varying.flags |= VaryingFlags::PER_PATCH;
        }
        let variable = self.add_varying(&declared, varying);
        self.s.interface.builtins.insert(key, variable.clone());
        Ok(variable)
    }

    fn system_value(&mut self, op: Op, builtin: B, declared: &Declared) -> Expr {
        let (mut ty, at) = (declared.ty, declared.name.span);
        let mut value = self.b.op_imm(op, if ty == Type::I32 { Type::U32 } else { ty }, &[], builtin as u32);
        if ty.is_matrix() && !self.text(declared.name.text).contains("3x4") {
            ty = Type::matrix(Scalar::F32, 4, 3);
            value = self.b.op(Op::Transpose, ty, &[value]);
        }
        Expr::value(ty, if ty == Type::I32 { self.b.convert(value, Scalar::I32) } else { value }, at)
    }

    /// Keeps a built-in's length and qualifiers for its first use.
    pub fn redeclare_builtin(&mut self, declared: Declared) -> Result<()> {
        let (name, layout) = (declared.name, &declared.qualifiers.layout);
        let key = (name.text, declared.qualifiers.flags.contains(Q::OUT));
        if self.text(name.text).strip_prefix("gl_").and_then(|name| variable(name, self.s.profile.api)).is_none() {
            bail!(name.span, "there is no built-in variable '{}' to redeclare", self.text(name.text));
        }
        if self
            .s
            .interface
            .builtins
            .get(&key)
            .is_some_and(|used| ![used.ty, self.b.cx.types.part(used.ty, 0)].contains(&declared.ty))
        {
            bail!(name.span, "'{}' cannot be redeclared after it is used", self.text(name.text));
        }
        let own = variable(&self.text(name.text)[3..], self.s.profile.api)
            .and_then(|row| word::numeric(row.0.split('[').next()?));
        if own.is_some_and(|own| own.0 != self.b.cx.types.kind(self.b.cx.types.innermost(declared.ty))) {
            bail!(name.span, "a redeclaration cannot change the type of '{}'", self.text(name.text));
        } else if self.text(name.text).ends_with("Distance")
            && self.b.cx.types.part_count(declared.ty).is_some_and(|count| count > 8)
        {
            bail!(name.span, "there are at most 8 clip or cull distances");
        }
        let modes = [
            ("depth_greater", mode::DepthGreater),
            ("depth_less", mode::DepthLess),
            ("depth_unchanged", mode::DepthUnchanged),
            ("pixel_center_integer", mode::PixelCenterInteger),
        ];
        for (_, number) in modes.into_iter().filter(|it| layout.has(it.0)) {
            self.add_mode(number, &[]);
        }
        for number in layout.0.iter().filter_map(|it| super::entry::stage_layout(&it.0)?.mode) {
            self.add_mode(number, &[]);
        }
        self.s.interface.origin_upper_left |= layout.has("origin_upper_left");
        let is_indices = self.text(name.text).ends_with("IndicesEXT");
        let ty = if is_indices { self.b.cx.types.innermost(declared.ty) } else { declared.ty };
        let is_passed = layout.has("passthrough");
        self.s.interface.redeclared.insert(key, Declared { ty, ..declared });
        if is_passed {
            self.builtin(name, Q::IN, false)?;
        }
        Ok(())
    }
}
