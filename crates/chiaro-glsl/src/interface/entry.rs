//! `layout(...) in;` and its kin, and the entry point that they describe.

use chiaro_front::{Tokens, refuse_recursion};
use chiaro_ir::entry::{Domain, EntryFlags, Geometry, Mesh, Partitioning, Tessellation, TessellatorOutput, Topology};
use chiaro_ir::module::ForeignDecoration;
use chiaro_ir::{Entry, Function, Linkage, Module, Op, Scalar, Stage, Type, Value};
use chiaro_pp::TokenKind;
use chiaro_source::{Result, Span};
use chiaro_spirv_words::{capability, execution_mode as mode};

use super::Interface;
use crate::Api;
use crate::check::Expr;
use crate::parse::{Declared, Layout, Qualifiers};
use crate::profile::Needs;
use crate::shader::{Entity, Parser, Shader};
use crate::word::Qualifier as Q;

/// A layout qualifier that describes the whole stage.
#[derive(Clone, Copy)]
pub struct StageLayout {
    pub has_value: bool,
    storage: Q,
    stages: &'static [Stage],
    /// The execution mode that it is, if the IR has no field for it.
    pub mode: Option<u32>,
}

/// The constant that says whether ray queries honour opacity micromaps.
pub const MICROMAPS: &str = "gl_EnableOpacityMicromapEXT";
const DERIVATIVE_GROUPS: [u32; 2] = [mode::DerivativeGroupQuadsKHR, mode::DerivativeGroupLinearKHR];
const GROUPED: &[Stage] = &[Stage::Compute, Stage::Mesh, Stage::Amplification];
const AXES: [&str; 3] = ["local_size_x", "local_size_y", "local_size_z"];
const INTERLOCKS: [&str; 6] = [
    "pixel_interlock_ordered",
    "pixel_interlock_unordered",
    "sample_interlock_ordered",
    "sample_interlock_unordered",
    "shading_rate_interlock_ordered",
    "shading_rate_interlock_unordered",
];
/// The sets of layout qualifiers of which a shader has one at most.
const RIVALS: [&[&str]; 4] = [
    &["triangles", "quads", "isolines"],
    &["cw", "ccw"],
    &["equal_spacing", "fractional_even_spacing", "fractional_odd_spacing"],
    &INTERLOCKS,
];
const TILE_RATES: [&str; 3] = ["shading_rate_xqcom", "shading_rate_yqcom", "shading_rate_zqcom"];
const BLEND_EQUATIONS: &str = "multiply screen overlay darken lighten colordodge colorburn hardlight softlight difference \
    exclusion hsl_hue hsl_saturation hsl_color hsl_luminosity all_equations";
const MOST_PATCH_VERTICES: u32 = 32;

pub fn stage_layout(name: &str) -> Option<StageLayout> {
    use Stage::*;
    let row = |has_value, storage, stages| StageLayout { has_value, storage, stages, mode: None };
    let pixel = |number| StageLayout { mode: Some(number), ..row(false, Q::IN, &[Pixel]) };
    let grouped = |number| StageLayout { mode: Some(number), ..row(false, Q::IN, GROUPED) };
    Some(match name {
        _ if AXES.contains(&name.trim_end_matches("_id")) => row(true, Q::IN, GROUPED),
        "points" | "lines" | "triangles" => row(false, Q::IN | Q::OUT, &[Geometry, Domain, Mesh]),
        "lines_adjacency" | "triangles_adjacency" => row(false, Q::IN, &[Geometry]),
        "line_strip" | "triangle_strip" => row(false, Q::OUT, &[Geometry]),
        "invocations" => row(true, Q::IN, &[Geometry]),
        "max_vertices" => row(true, Q::OUT, &[Geometry, Mesh]),
        "max_primitives" => row(true, Q::OUT, &[Mesh]),
        "vertices" => row(true, Q::OUT, &[Hull]),
        "quads"
        | "isolines"
        | "cw"
        | "ccw"
        | "equal_spacing"
        | "fractional_even_spacing"
        | "fractional_odd_spacing" => row(false, Q::IN, &[Domain]),
        "point_mode" => StageLayout { mode: Some(mode::PointMode), ..row(false, Q::IN, &[Domain]) },
        "early_fragment_tests" | "post_depth_coverage" => row(false, Q::IN, &[Pixel]),
        "pixel_interlock_ordered" => pixel(mode::PixelInterlockOrderedEXT),
        "pixel_interlock_unordered" => pixel(mode::PixelInterlockUnorderedEXT),
        "sample_interlock_ordered" => pixel(mode::SampleInterlockOrderedEXT),
        "sample_interlock_unordered" => pixel(mode::SampleInterlockUnorderedEXT),
        "shading_rate_interlock_ordered" => pixel(mode::ShadingRateInterlockOrderedEXT),
        "shading_rate_interlock_unordered" => pixel(mode::ShadingRateInterlockUnorderedEXT),
        "early_and_late_fragment_tests_amd" => pixel(mode::EarlyAndLateFragmentTestsAMD),
        "stencil_ref_unchanged_front_amd" => pixel(mode::StencilRefUnchangedFrontAMD),
        "stencil_ref_greater_front_amd" => pixel(mode::StencilRefGreaterFrontAMD),
        "stencil_ref_less_front_amd" => pixel(mode::StencilRefLessFrontAMD),
        "stencil_ref_unchanged_back_amd" => pixel(mode::StencilRefUnchangedBackAMD),
        "stencil_ref_greater_back_amd" => pixel(mode::StencilRefGreaterBackAMD),
        "stencil_ref_less_back_amd" => pixel(mode::StencilRefLessBackAMD),
        "non_coherent_color_attachment_readext" => pixel(mode::NonCoherentColorAttachmentReadEXT),
        "non_coherent_depth_attachment_readext" => pixel(mode::NonCoherentDepthAttachmentReadEXT),
        "non_coherent_stencil_attachment_readext" => pixel(mode::NonCoherentStencilAttachmentReadEXT),
        // SPIR-V has no need of these.
        _ if name
            .strip_prefix("blend_support_")
            .is_some_and(|it| BLEND_EQUATIONS.split(' ').any(|known| known == it)) =>
        {
            row(false, Q::OUT, &[Pixel])
        }
        "non_coherent_attachment_readqcom" => pixel(mode::NonCoherentTileAttachmentReadQCOM),
        _ if TILE_RATES.contains(&name) => row(true, Q::IN, &[Compute]),
        "num_views" => row(true, Q::IN, &[Vertex]),
        "quad_derivatives" => pixel(mode::QuadDerivativesKHR),
        "full_quads" => pixel(mode::RequireFullQuadsKHR),
        "derivative_group_quadsnv" | "derivative_group_quadskhr" => grouped(mode::DerivativeGroupQuadsKHR),
        "derivative_group_linearnv" | "derivative_group_linearkhr" => grouped(mode::DerivativeGroupLinearKHR),
        "primitive_culling" => row(false, Q::empty(), Stage::ALL),
        _ => return None,
    })
}

/// A primitive's topology and vertices.
fn primitive(name: &str) -> Option<(Topology, u32)> {
    Some(match name {
        "points" => (Topology::Point, 1),
        "lines" | "line_strip" => (Topology::Line, 2),
        "triangles" | "triangle_strip" => (Topology::Triangle, 3),
        "lines_adjacency" => (Topology::LineAdjacent, 4),
        "triangles_adjacency" => (Topology::TriangleAdjacent, 6),
        _ => return None,
    })
}

impl Interface {
    /// What has been said for one storage qualifier so far.
    pub(super) fn said(&self, storage: Q) -> Layout {
        Layout(self.defaults.iter().filter(|it| it.0 == storage).flat_map(|it| it.1.0.iter().cloned()).collect())
    }
}

impl Parser<'_, '_, '_> {
    /// A declaration that has only qualifiers.
    pub fn defaults(&mut self, qualifiers: &Qualifiers) -> Result<()> {
        let storage = qualifiers.flags & Q::STORAGE;
        let earlier = self.s.interface.said(storage);
        if (qualifiers.flags - storage - Q::PER_PRIMITIVE).intersects(Q::VARYING | Q::MEMORY | Q::PRECISION) {
            bail!(qualifiers.span, "only layout qualifiers can be made a default");
        }
        for (name, value, at) in &qualifiers.layout.0 {
            let Some(row) = stage_layout(name) else {
                let inherited = [
                    "std140",
                    "std430",
                    "scalar",
                    "row_major",
                    "column_major",
                    "stream",
                    "xfb_buffer",
                    "xfb_stride",
                    "descriptor_heap",
                ];
                let is_output = name == "stream" || name.starts_with("xfb");
                if !inherited.contains(&name.as_str()) || storage == Q::IN || is_output != (storage == Q::OUT) {
                    bail!(*at, "'{name}' needs a variable or a block");
                }
                continue;
            };
            if !row.storage.contains(storage) || !row.stages.contains(&self.s.profile.stage) {
                bail!(*at, "the layout qualifier '{name}' cannot be used here");
            }
            let rival = primitive(name).is_some_and(|own| earlier.last(primitive).is_some_and(|other| other != own));
            let rival = rival
                || RIVALS
                    .iter()
                    .any(|set| set.contains(&name.as_str()) && set.iter().any(|it| it != name && earlier.has(it)));
            if rival || earlier.value(name).is_some_and(|known| Some(known) != *value) {
                bail!(*at, "'{name}' contradicts an earlier declaration");
            }
            if *value == Some(0) && (AXES.contains(&name.as_str()) || name == "vertices" || name == "invocations") {
                bail!(*at, "'{name}' must be at least 1");
            }
            if let Some(axis) =
                AXES.iter().position(|axis| axis == name).filter(|_| self.s.profile.stage == Stage::Compute)
            {
                self.require(Needs::version(430, 310).or("ARB_compute_shader"), name, *at)?;
                if *value > Some([1024, 1024, 64][axis]) {
                    bail!(*at, "'{name}' is above gl_MaxComputeWorkGroupSize");
                }
            }
            if row.mode.is_some_and(|own| {
                DERIVATIVE_GROUPS.contains(&own) && self.has_derivative_groups() && !self.has_mode(own)
            }) {
                bail!(*at, "derivatives are in quads or in lines, not both");
            }
            row.mode.into_iter().for_each(|number| self.add_mode(number, &[]));
            if name == "primitive_culling" {
                self.require(Needs::extension("EXT_ray_flags_primitive_culling"), name, *at)?;
                self.need(capability::RayTraversalPrimitiveCullingKHR);
            }
        }
        if storage == Q::OUT {
            self.feedback_buffer(&qualifiers.layout, qualifiers.span)?;
        }
        self.s.interface.defaults.push((storage, qualifiers.layout.clone()));
        Ok(())
    }

    fn has_mode(&self, number: u32) -> bool {
        self.s.interface.modes.iter().any(|mode| mode.number == number)
    }

    pub fn has_derivative_groups(&self) -> bool {
        DERIVATIVE_GROUPS.iter().any(|&number| self.has_mode(number))
    }

    pub fn has_workgroup_size(&self) -> bool {
        self.s.interface.said(Q::IN).0.iter().any(|item| item.0.starts_with("local_size"))
    }

    /// Declares [`MICROMAPS`].
    pub fn set_micromap_mode(&mut self, declared: &Declared, first: Option<Value>) -> Result<()> {
        let (flags, at) = (declared.qualifiers.flags, declared.name.span);
        self.require(Needs::extension("EXT_opacity_micromap_ray_query_mode"), MICROMAPS, at)?;
        let id = declared.qualifiers.layout.value("constant_id");
        let is_constant = declared.ty == Type::BOOL && (flags.contains(Q::CONST) != id.is_some());
        let Some(first) = first.filter(|first| is_constant && first.is_constant() && self.result.is_none()) else {
            bail!(at, "'{MICROMAPS}' is a global 'const bool', or has a constant_id and nothing else");
        };
        if self.has_mode(mode::OpacityMicromapIdKHR) {
            bail!(at, "redefinition of '{MICROMAPS}'");
        }
        let value = id.map_or(first, |id| self.layout_constant(MICROMAPS, id, first));
        self.add_micromap_mode(value);
        let variable = Expr { marks: Q::CONST | Q::UNIFORM, ..Expr::value(Type::BOOL, value, at) };
        self.s.bindings.bind(declared.name.text, Entity::Variable(variable));
        Ok(())
    }

    fn add_micromap_mode(&mut self, is_on: Value) {
        self.add_mode(mode::OpacityMicromapIdKHR, &[]);
        self.s
            .interface
            .modes
            .iter_mut()
            .filter(|it| it.number == mode::OpacityMicromapIdKHR)
            .for_each(|it| it.ids.push(is_on));
    }

    pub fn function_attributes(&mut self, attributes: &[String]) {
        for (name, number, extension) in [
            ("maximally_reconverges", mode::MaximallyReconvergesKHR, "SPV_KHR_maximal_reconvergence"),
            (
                "subgroup_uniform_control_flow",
                mode::SubgroupUniformControlFlowKHR,
                "SPV_KHR_subgroup_uniform_control_flow",
            ),
        ] {
            if attributes.iter().any(|attribute| attribute == name) {
                self.add_mode(number, &[]);
                self.need_extension(extension);
            }
        }
    }

    /// What is said for a storage qualifier, by this declaration and the later ones too.
    fn said_anywhere(&mut self, storage: Q) -> Layout {
        let mut layout = self.s.interface.said(storage);
        let mut index = self.cursor().index;
        while self.token_at(index).kind != TokenKind::End {
            let is_layout = self.word_at(index) == Some(crate::word::Word::Keyword(crate::word::Keyword::Layout));
            if is_layout && self.token_at(self.after_group(index + 1) + 1).kind == TokenKind::Semicolon {
                let later = self.at(index, Self::qualifiers).ok().filter(|it| it.flags == storage);
                layout.0.extend(later.into_iter().flat_map(|it| it.layout.0));
            }
            index = self.after_group(index);
        }
        layout
    }

    /// How many vertices or primitives an input or an output is an array of, if it is one of those.
    pub fn arrayed_length(&mut self, flags: Q, at: Span) -> Result<Option<u32>> {
        let is_output = flags.contains(Q::OUT);
        let name = match (self.s.profile.stage, is_output) {
            _ if flags.intersects(Q::PATCH | Q::PER_TASK) => return Ok(None),
            (Stage::Pixel, false) if flags.contains(Q::PER_VERTEX) => return Ok(Some(3)),
            (Stage::Hull | Stage::Domain, false) => return Ok(Some(MOST_PATCH_VERTICES)),
            (Stage::Geometry, false) => "an input primitive",
            (Stage::Hull, true) => "vertices",
            (Stage::Mesh, true) if flags.contains(Q::PER_PRIMITIVE) => "max_primitives",
            (Stage::Mesh, true) => "max_vertices",
            _ => return Ok(None),
        };
        let find = |layout: Layout| if is_output { layout.value(name) } else { layout.last(primitive).map(|it| it.1) };
        let storage = flags & Q::STORAGE;
        match find(self.s.interface.said(storage)).or_else(|| find(self.said_anywhere(storage))) {
            Some(length) => Ok(Some(length.max(1))),
            None => bail!(at, "this array's length comes from a layout with {name}, and there is none"),
        }
    }

    /// The length of `gl_PrimitiveIndicesNV`.
    pub fn index_count(&mut self, at: Span) -> Result<u32> {
        let primitives = self.block_length(Q::OUT | Q::PER_PRIMITIVE, at)?;
        Ok(primitives.saturating_mul(self.said_anywhere(Q::OUT).last(primitive).map_or(1, |it| it.1)))
    }

    /// `gl_WorkGroupSize`
    pub fn workgroup_size(&mut self) -> [Value; 3] {
        let layout = self.s.interface.said(Q::IN);
        AXES.map(|axis| {
            let size = self.b.u32(layout.value(axis).unwrap_or(1));
            layout.value(&format!("{axis}_id")).map_or(size, |id| self.layout_constant(axis, id, size))
        })
    }

    pub fn call_main(&mut self) -> Result<()> {
        let main = self.s.names.find("main").and_then(|name| self.s.overloads.get(&name)?.first().copied());
        let Some(main) = main.filter(|&main| self.s.prototypes[main].is_defined) else {
            bail!(self.span(), "there is no function 'main'");
        };
        self.b.func.loc = self.s.functions[main].loc;
        self.b.op_imm(Op::Call, Type::VOID, &[], main as u32);
        if self.s.profile.api == Api::OpenGl
            && self.s.profile.stage == Stage::Pixel
            && !self.s.interface.origin_upper_left
        {
            self.add_mode(mode::OriginLowerLeft, &[]);
        }
        if self.s.interface.interlock_calls > 0 && !INTERLOCKS.iter().any(|it| self.s.interface.said(Q::IN).has(it)) {
            self.add_mode(mode::PixelInterlockOrderedEXT, &[]);
        }
        if self.s.profile.vulkan_memory_model {
            self.need(capability::VulkanMemoryModel);
        }
        if self.s.interface.uses_device_scope && self.s.interface.capabilities.contains(&capability::VulkanMemoryModel)
        {
            self.need(capability::VulkanMemoryModelDeviceScope);
        }
        if self.s.profile.nvidia_rays {
            self.need_extension("SPV_NV_ray_tracing");
        }
        if self.s.profile.enables("EXT_opacity_micromap_ray_query_mode") && !self.has_mode(mode::OpacityMicromapIdKHR) {
            let off = self.b.bool(false);
            self.add_micromap_mode(off);
        }
        if self.s.profile.enables("KHR_compute_shader_derivatives")
            && GROUPED.contains(&self.s.profile.stage)
            && !self.has_derivative_groups()
        {
            bail!(self.span(), "GL_KHR_compute_shader_derivatives needs a derivative_group layout");
        }
        if self.s.interface.capabilities.contains(&capability::Groups) {
            self.need_extension("SPV_AMD_shader_ballot");
        }
        if self.s.profile.enables("NV_mesh_shader") {
            self.need_extension("SPV_NV_mesh_shader");
        }
        if self.s.profile.enables("QCOM_tile_shading") {
            let inputs = self.s.interface.said(Q::IN);
            if TILE_RATES.iter().any(|name| inputs.has(name)) {
                self.add_mode(mode::TileShadingRateQCOM, &TILE_RATES.map(|name| inputs.value(name).unwrap_or(1)));
            }
        }
        let ids = self.workgroup_size().to_vec();
        if !ids.iter().all(|size| size.is_constant()) {
            self.s.interface.modes.push(ForeignDecoration {
                number: mode::LocalSizeId,
                ids,
                ..ForeignDecoration::default()
            });
        }
        Ok(())
    }

    pub fn workgroup_size_vector(&mut self) -> Value {
        let sizes = self.workgroup_size();
        self.b.op(Op::Construct, Type::vector(Scalar::U32, 3), &sizes)
    }
}

impl Shader<'_> {
    /// Makes the module, given the entry's function.
    pub fn finish(&mut self, module: &mut Module, start: Function) -> Result<()> {
        let loc = start.loc;
        module.functions = std::mem::take(&mut self.functions);
        let (inputs, outputs) = (self.interface.said(Q::IN), self.interface.said(Q::OUT));
        let mut entry = Entry {
            name: self.options.entry_name.clone().unwrap_or_else(|| "main".into()),
            stage: self.profile.stage,
            function: module.add_function(start),
            interface: std::mem::take(&mut self.interface.globals),
            workgroup_size: (GROUPED.contains(&self.profile.stage) && !TILE_RATES.iter().any(|name| inputs.has(name)))
                .then(|| AXES.map(|axis| inputs.value(axis).unwrap_or(1))),
            modes: std::mem::take(&mut self.interface.modes),
            loc,
            ..Entry::default()
        };
        entry.flags.set(EntryFlags::POST_DEPTH_COVERAGE, inputs.has("post_depth_coverage"));
        entry.flags.set(
            EntryFlags::EARLY_DEPTH_STENCIL,
            inputs.has("early_fragment_tests") || inputs.has("post_depth_coverage"),
        );
        let mut outputs = outputs;
        if let Some(shape) = inputs
            .0
            .iter()
            .rev()
            .find(|it| primitive(&it.0).is_some())
            .filter(|_| !self.interface.passed_through.is_empty())
        {
            outputs.0.extend([shape.clone(), ("max_vertices".into(), primitive(&shape.0).map(|it| it.1), shape.2)]);
        }
        if describe_primitives(&mut entry, &inputs, &outputs).is_none() {
            bail!(loc, "this stage needs layouts that give its primitives and how many vertices it outputs");
        }
        module.entries.push(entry);
        module.capabilities = std::mem::take(&mut self.interface.capabilities);
        module.extensions = std::mem::take(&mut self.interface.extensions);
        refuse_recursion(module)?;
        self.assign_places(module)?;
        module.entries[0].mentioned.append(&mut self.interface.passed_through);
        self.assign_feedback_strides(module)?;
        // Nothing calls those that were only declared.
        for function in module.functions.iter_mut().filter(|function| function.insts.is_empty()) {
            function.linkage = Linkage::Import(function.name.clone());
        }
        Ok(())
    }
}

/// Gives nothing if a layout that the stage needs is missing.
fn describe_primitives(entry: &mut Entry, inputs: &Layout, outputs: &Layout) -> Option<()> {
    let output = || Some((outputs.last(primitive)?.0, outputs.value("max_vertices")?));
    match entry.stage {
        Stage::Geometry => {
            let (input, (output, max_vertices)) = (inputs.last(primitive)?.0, output()?);
            entry.geometry = Some(Geometry {
                input,
                output,
                max_vertices,
                instances: inputs.value("invocations").unwrap_or(1),
                streams: 1,
            });
        }
        Stage::Mesh => {
            let (output, max_vertices) = output()?;
            entry.mesh = Some(Mesh { output, max_vertices, max_primitives: outputs.value("max_primitives")? });
        }
        Stage::Hull => {
            let output_control_points = outputs.value("vertices")?;
            entry.tessellation = Some(Tessellation {
                input_control_points: MOST_PATCH_VERTICES,
                output_control_points,
                ..Tessellation::default()
            });
        }
        Stage::Domain => {
            let domains = [("triangles", Domain::Triangle), ("quads", Domain::Quad), ("isolines", Domain::Isoline)];
            let spacings = [
                ("fractional_even_spacing", Partitioning::FractionalEven),
                ("fractional_odd_spacing", Partitioning::FractionalOdd),
            ];
            entry.tessellation = Some(Tessellation {
                domain: Some(domains.into_iter().find(|it| inputs.has(it.0))?.1),
                partitioning: Some(
                    spacings.into_iter().find(|it| inputs.has(it.0)).map_or(Partitioning::Integer, |it| it.1),
                ),
                output: Some(if inputs.has("cw") {
                    TessellatorOutput::TriangleClockwise
                } else {
                    TessellatorOutput::TriangleCounterClockwise
                }),
                input_control_points: MOST_PATCH_VERTICES,
                ..Tessellation::default()
            });
        }
        _ => {}
    }
    Some(())
}
