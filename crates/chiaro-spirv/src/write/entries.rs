//! Entry points, with their execution modes and the variables that they list.

use chiaro_ir::entry::{Domain, EntryFlags, Partitioning, TessellatorOutput, Topology};
use chiaro_ir::{Builtin, Denormals, Entry, FunctionId, GlobalId, GlobalKind, Linkage, Scalar, Space, Stage, Type};
use chiaro_source::{Budget, Result};
use chiaro_spirv_words::{
    Kind, built_in, capability, decoration, execution_mode as mode, execution_model, op, storage_class,
};
use rustc_hash::FxHashSet;

use super::functions::Needs;
use super::locations::Location;
use super::{Id, Writer};

impl Writer<'_> {
    pub(super) fn write_entries(&mut self, budget: &Budget) -> Result<()> {
        let entries = self.entries;
        for entry in entries {
            self.stage = entry.stage;
            self.assign_locations(entry);
            self.function_id(entry.function);
            self.write_queue(budget)?;
            self.entry_point(entry);
        }
        // Vulkan has no linker, so a library for it is its entry points.
        if self.options.target.vulkan.is_none() {
            self.write_exports(budget)?;
        }
        if entries.is_empty() && self.options.target.vulkan.is_some() {
            self.fail("a module for Vulkan needs an entry point; -fspv-target-env=universal1.5 allows a library");
        } else if entries.is_empty() {
            self.need(capability::Linkage);
        }
        Ok(())
    }

    pub(super) fn write_exports(&mut self, budget: &Budget) -> Result<()> {
        let exports = (0..).zip(self.functions).filter(|(_, func)| matches!(func.linkage, Linkage::Export(_)));
        exports.for_each(|(index, _)| _ = self.function_id(FunctionId(index)));
        self.write_queue(budget)
    }

    fn entry_point(&mut self, entry: &Entry) {
        self.loc = entry.loc;
        let (id, needs) = (self.function_id(entry.function), self.reached(entry.function));
        let mut listed = needs.variables;
        listed.extend(entry.interface.iter().filter_map(|&global| self.kept_variable(global)).collect::<Vec<_>>());
        if self.options.preserve_bindings {
            for index in 0..self.cx.globals.len() as u32 {
                if matches!(self.cx.global(GlobalId(index)).kind, GlobalKind::Resource(_)) {
                    self.preserve_resource(GlobalId(index));
                }
            }
            if self.options.preserve_interface {
                listed.extend(self.descriptor_variables());
            }
        }
        listed.sort_unstable();
        listed.dedup();
        if !self.has_version(4) {
            listed
                .retain(|id| matches!(self.out.classes.get(id), Some(&(storage_class::Input | storage_class::Output))));
        }
        let model = self.execution_model();
        let name = self.options.entry_name.as_ref().filter(|_| self.entries.len() == 1).unwrap_or(&entry.name);
        self.out.entry_points.push_text(op::EntryPoint, &[model, id], name, &listed);

        let mut modes = self.stage_modes(entry);
        let has_groups = entry
            .modes
            .iter()
            .any(|it| matches!(it.number, mode::DerivativeGroupQuadsKHR | mode::DerivativeGroupLinearKHR));
        if let Some(loc) = needs.derivatives.filter(|_| entry.stage != Stage::Pixel && !has_groups) {
            self.loc = loc;
            modes.extend(self.derivative_group(entry).map(|group| vec![group]));
            self.loc = entry.loc;
        }
        match self.functions[entry.function.0 as usize].denormals {
            Denormals::Any => {}
            Denormals::Preserve => {
                modes.push(vec![self.mode_needing(mode::DenormPreserve, capability::DenormPreserve), 32])
            }
            Denormals::Flush => {
                modes.push(vec![self.mode_needing(mode::DenormFlushToZero, capability::DenormFlushToZero), 32])
            }
        }
        if self.options.maximal_reconvergence {
            self.need_extension("SPV_KHR_maximal_reconvergence");
            modes.push(vec![mode::MaximallyReconvergesKHR]);
        }
        for foreign in entry.modes.iter().chain(&needs.modes) {
            if foreign.number == mode::LocalSizeId && !self.has_version(6) {
                let (ty, sizes) = (self.ty(Type::vector(Scalar::U32, 3)), self.ids(&foreign.ids));
                let size = self.out.declare_unique(op::SpecConstantComposite, ty, &sizes);
                self.out.decorate(size, decoration::BuiltIn, &[built_in::WorkgroupSize]);
                continue;
            }
            self.enable_mode(foreign.number);
            let operands = self.foreign_operands(foreign);
            if !foreign.ids.is_empty() {
                self.out.modes.push(op::ExecutionModeId, &[&[id], &operands]);
            } else if !modes.contains(&operands) {
                modes.push(operands);
            }
        }
        modes.iter().for_each(|operands| self.out.modes.push(op::ExecutionMode, &[&[id], operands]));
    }

    /// What a function and all that it calls need.
    pub(super) fn reached(&self, function: FunctionId) -> Needs {
        let (mut all, mut seen) = (Needs { callees: vec![function], ..Needs::default() }, FxHashSet::default());
        while let Some(function) = all.callees.pop() {
            if seen.insert(function) {
                let needs = &self.written[function.0 as usize].needs;
                all.variables.extend(&needs.variables);
                all.callees.extend(&needs.callees);
                all.modes.extend_from_slice(&needs.modes);
                all.derivatives = all.derivatives.or(needs.derivatives);
            }
        }
        all
    }

    /// The variable of an input or output that stays even if it is unused: the next stage may read any output, a
    /// payload's size is part of the pipeline, and the sample index makes a pixel shader run for each sample.
    fn kept_variable(&mut self, global: GlobalId) -> Option<Id> {
        let declared = self.cx.global(global);
        let GlobalKind::Varying(varying) = &declared.kind else {
            return (declared.ty.space() == Some(Space::Payload)).then(|| self.global_place(global).base);
        };
        let is_located = matches!(self.locations.get(&global), Some(Location::At { .. }));
        let stays = self.options.preserve_interface
            || is_located && declared.ty.space() == Some(Space::Output)
            || varying.builtin == Some(Builtin::SampleIndex);
        stays.then(|| self.global_place(global).base)
    }

    fn execution_model(&mut self) -> u32 {
        match self.stage {
            Stage::Geometry => self.need(capability::Geometry),
            Stage::Hull | Stage::Domain => self.need(capability::Tessellation),
            Stage::Mesh | Stage::Amplification => self.need_mesh_shading(),
            stage if (Stage::RayGeneration..=Stage::Callable).contains(&stage) => self.need_ray_tracing(),
            _ => {}
        }
        match self.stage {
            Stage::Pixel => execution_model::Fragment,
            Stage::Vertex => execution_model::Vertex,
            Stage::Geometry => execution_model::Geometry,
            Stage::Hull => execution_model::TessellationControl,
            Stage::Domain => execution_model::TessellationEvaluation,
            Stage::Compute => execution_model::GLCompute,
            Stage::RayGeneration => execution_model::RayGenerationKHR,
            Stage::Intersection => execution_model::IntersectionKHR,
            Stage::AnyHit => execution_model::AnyHitKHR,
            Stage::ClosestHit => execution_model::ClosestHitKHR,
            Stage::Miss => execution_model::MissKHR,
            Stage::Callable => execution_model::CallableKHR,
            Stage::Mesh if self.uses_nvidia_mesh() => execution_model::MeshNV,
            Stage::Mesh => execution_model::MeshEXT,
            Stage::Amplification if self.uses_nvidia_mesh() => execution_model::TaskNV,
            Stage::Amplification => execution_model::TaskEXT,
            Stage::Node => self.unsupported("a work-graph node"),
        }
    }

    fn mode_needing(&mut self, mode: u32, capability: u32) -> u32 {
        self.need(capability);
        mode
    }

    /// Declares what the grammar asks for a mode that the source names by number.
    fn enable_mode(&mut self, number: u32) {
        let Some(entry) = Kind::ExecutionMode.enumerant(number) else { return };
        self.enable(entry);
        if !entry.version().is_some_and(|first| self.has_version(first.0)) {
            entry.extensions().for_each(|name| self.out.add_extension(name));
        }
    }

    fn derivative_group(&mut self, entry: &Entry) -> Option<u32> {
        match entry.workgroup_size {
            Some([x, y, _]) if x % 2 == 0 && y % 2 == 0 => {
                Some(self.mode_needing(mode::DerivativeGroupQuadsKHR, capability::ComputeDerivativeGroupQuadsKHR))
            }
            Some([x, 1, 1]) if x % 4 == 0 => {
                Some(self.mode_needing(mode::DerivativeGroupLinearKHR, capability::ComputeDerivativeGroupLinearKHR))
            }
            _ => {
                self.fail("this takes derivatives, which needs a pixel shader or a thread group made of whole quads");
                None
            }
        }
    }

    fn stage_modes(&mut self, entry: &Entry) -> Vec<Vec<u32>> {
        let mut plain = if entry.stage == Stage::Pixel { self.pixel_modes(entry) } else { Vec::new() };
        let mut counted = Vec::new();
        let sized_by_id = self.has_version(6) && entry.modes.iter().any(|it| it.number == mode::LocalSizeId);
        counted.extend(entry.workgroup_size.filter(|_| !sized_by_id).map(|[x, y, z]| vec![mode::LocalSize, x, y, z]));
        if let Some(tessellation) = &entry.tessellation {
            plain.extend(tessellation.domain.map(|domain| match domain {
                Domain::Isoline => mode::Isolines,
                Domain::Triangle => mode::Triangles,
                Domain::Quad => mode::Quads,
            }));
            plain.extend(tessellation.partitioning.map(|partitioning| match partitioning {
                Partitioning::Integer => mode::SpacingEqual,
                Partitioning::FractionalOdd => mode::SpacingFractionalOdd,
                Partitioning::FractionalEven => mode::SpacingFractionalEven,
                Partitioning::Pow2 => self.unsupported("`pow2` partitioning"),
            }));
            plain.extend(tessellation.output.and_then(|output| match output {
                TessellatorOutput::Point => Some(mode::PointMode),
                TessellatorOutput::Line => None,
                TessellatorOutput::TriangleClockwise => Some(mode::VertexOrderCw),
                TessellatorOutput::TriangleCounterClockwise => Some(mode::VertexOrderCcw),
            }));
            if entry.stage == Stage::Hull {
                counted.push(vec![mode::OutputVertices, tessellation.output_control_points]);
            }
        }
        if let Some(geometry) = &entry.geometry {
            plain.push(match geometry.input {
                Topology::Point => mode::InputPoints,
                Topology::Line => mode::InputLines,
                Topology::Triangle => mode::Triangles,
                Topology::LineAdjacent => mode::InputLinesAdjacency,
                Topology::TriangleAdjacent => mode::InputTrianglesAdjacency,
            });
            plain.push(match geometry.output {
                Topology::Point => mode::OutputPoints,
                Topology::Line | Topology::LineAdjacent => mode::OutputLineStrip,
                Topology::Triangle | Topology::TriangleAdjacent => mode::OutputTriangleStrip,
            });
            counted.push(vec![mode::OutputVertices, geometry.max_vertices]);
            counted.push(vec![mode::Invocations, geometry.instances.max(1)]);
        }
        if let Some(mesh) = &entry.mesh {
            plain.push(match mesh.output {
                Topology::Point => mode::OutputPoints,
                Topology::Line | Topology::LineAdjacent => mode::OutputLinesEXT,
                Topology::Triangle | Topology::TriangleAdjacent => mode::OutputTrianglesEXT,
            });
            counted.push(vec![mode::OutputVertices, mesh.max_vertices]);
            counted.push(vec![mode::OutputPrimitivesEXT, mesh.max_primitives]);
        }
        plain.into_iter().map(|mode| vec![mode]).chain(counted).collect()
    }

    fn pixel_modes(&mut self, entry: &Entry) -> Vec<u32> {
        let declares = |builtin| {
            let kinds = entry.interface.iter().map(|&global| &self.cx.global(global).kind);
            { kinds }.any(|kind| matches!(kind, GlobalKind::Varying(varying) if varying.builtin == Some(builtin)))
        };
        let has_origin = entry.modes.iter().any(|it| it.number == mode::OriginLowerLeft);
        let [greater, less] = [Builtin::DepthGreaterEqual, Builtin::DepthLessEqual].map(declares);
        let interlock = match () {
            _ if !self.findings.interlocked.contains(&entry.function) => None,
            _ if declares(Builtin::SampleIndex) => {
                Some((mode::SampleInterlockOrderedEXT, capability::FragmentShaderSampleInterlockEXT))
            }
            _ if declares(Builtin::ShadingRate) => {
                Some((mode::ShadingRateInterlockOrderedEXT, capability::FragmentShaderShadingRateInterlockEXT))
            }
            _ => Some((mode::PixelInterlockOrderedEXT, capability::FragmentShaderPixelInterlockEXT)),
        };
        let chosen = [
            (!has_origin, mode::OriginUpperLeft),
            (entry.flags.contains(EntryFlags::EARLY_DEPTH_STENCIL), mode::EarlyFragmentTests),
            (greater || less || declares(Builtin::Depth), mode::DepthReplacing),
            (greater, mode::DepthGreater),
            (less, mode::DepthLess),
        ];
        let mut modes: Vec<u32> =
            chosen.into_iter().filter_map(|(is_chosen, mode)| is_chosen.then_some(mode)).collect();
        if entry.flags.contains(EntryFlags::POST_DEPTH_COVERAGE) {
            modes.push(self.mode_needing(mode::PostDepthCoverage, capability::SampleMaskPostDepthCoverage));
        }
        modes.extend(interlock.map(|(mode, capability)| self.mode_needing(mode, capability)));
        modes
    }
}
