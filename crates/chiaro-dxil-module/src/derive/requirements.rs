//! The flags, shader model and stages that each function needs.
//!
//! The validator works these out too and demands the same answer, so each rule is its rule at its version.

use super::Handles;
use crate::llvm::*;
use crate::shader::*;
use crate::{DxOp, Stages, Traits};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Requirements {
    pub flags: ShaderFlags,
    pub model: Version,
    pub stages: Stages,
}

impl Default for Requirements {
    fn default() -> Requirements {
        Requirements { flags: ShaderFlags::empty(), model: Version(6, 0), stages: Stages::ANY }
    }
}

impl Requirements {
    fn join(self, other: Requirements) -> Requirements {
        Requirements {
            flags: self.flags | other.flags,
            model: self.model.max(other.model),
            stages: self.stages & other.stages,
        }
    }

    fn needs(&mut self, minor: u32) {
        self.model = self.model.max(Version(6, minor));
    }

    /// What one call of a DXIL operation needs. In a library, what linking can rewrite needs less.
    #[inline]
    pub fn of_call(module: &Module, shader: &Shader, body: &Body, inst: Inst) -> Requirements {
        let mut needs = Requirements::default();
        let Some((op, arguments)) = body.as_dx(inst) else { return needs };
        let (info, translated) = (op.info(), shader.is_library() && op.info().traits.contains(Traits::TRANSLATED));
        needs.needs(if translated { 0 } else { info.since });
        needs.stages = info.stages;
        if !shader.validator_at_least(8) && info.traits.contains(Traits::GRADIENT) {
            needs.stages -= Stages::COMPUTE | Stages::MESH | Stages::AMPLIFICATION;
        }
        if !shader.validator_at_least(5) {
            return needs;
        }
        match op {
            DxOp::Barrier
            | DxOp::BarrierByMemoryType
            | DxOp::BarrierByMemoryHandle
            | DxOp::BarrierByNodeRecordHandle => {
                let [first, second] = [0, 1].map(|at| arguments.get(at).and_then(|&it| module.constants.as_int(it)));
                let memory =
                    first.filter(|&memory| op == DxOp::BarrierByMemoryType && memory != ALL_MEMORY).unwrap_or(0);
                let group = match op {
                    DxOp::Barrier => first.is_some_and(|mode| mode != DEVICE_FENCE),
                    _ => memory & GROUP_MEMORY != 0 || second.unwrap_or(0) & (GROUP_SYNC | GROUP_SCOPE) != 0,
                };
                needs.flags.set(ShaderFlags::REQUIRES_GROUP, group);
                if translated && barrier_mode(first.unwrap_or(0), second.unwrap_or(0)).is_none() {
                    needs.needs(8);
                }
                if memory & NODE_MEMORY != 0 {
                    needs.stages &= Stages::LIBRARY | Stages::NODE;
                } else if group {
                    needs.stages &= Stages::LIBRARY | Stages::GROUPED;
                }
            }
            DxOp::AtomicBinOp | DxOp::AtomicCompareExchange if body.inst(inst).ty == Type::I64 => needs.needs(6),
            DxOp::AnnotateHandle | DxOp::CreateHandleFromBinding if shader.validator == Version(1, 6) => needs.needs(6),
            _ => {}
        }
        needs
    }
}

// The operands of `barrierByMemoryType`.
const UAV_MEMORY: u64 = 1;
const GROUP_MEMORY: u64 = 2;
const NODE_MEMORY: u64 = 12;
const ALL_MEMORY: u64 = 15;
const GROUP_SYNC: u64 = 1;
const GROUP_SCOPE: u64 = 2;
const DEVICE_SCOPE: u64 = 4;
// The operand of `barrier`.
const DEVICE_FENCE: u64 = 2;
const GROUP_FENCE: u64 = 4;
const SHARED_FENCE: u64 = 8;

/// The mode of the `barrier` that does what a `barrierByMemoryType` does, if one does.
pub fn barrier_mode(memory: u64, semantics: u64) -> Option<u32> {
    let uav_fence = match semantics & (GROUP_SCOPE | DEVICE_SCOPE) {
        0 => 0,
        GROUP_SCOPE => GROUP_FENCE,
        _ => DEVICE_FENCE,
    };
    let fence = |kind: u64, mode: u64| if memory & kind != 0 { mode } else { 0 };
    let mode = semantics & GROUP_SYNC | fence(UAV_MEMORY, uav_fence) | fence(GROUP_MEMORY, SHARED_FENCE);
    (mode != 0 && (memory == ALL_MEMORY || memory & !(UAV_MEMORY | GROUP_MEMORY) == 0)).then_some(mode as u32)
}

/// What each function needs, by its id, with what its callees need.
pub fn requirements(module: &Module, shader: &Shader) -> Vec<Requirements> {
    let handles = Handles::new(module, shader);
    let (mut all, mut calls) = (vec![Requirements::default(); module.functions.len()], Vec::new());
    let mut entries = vec![None; module.functions.len()];
    shader.entries.iter().for_each(|entry| entries[entry.function.index()] = Some(entry));
    let type_flags = &type_flags(module)[..];
    let is_flagged = |ty: Type| !type_flags[ty.index()].is_empty();
    let constants = (0..module.constants.count() as u32).map(|id| module.constants.get(ConstantId(id)).0);
    let shares_flagged_types = constants.chain(module.globals.iter().map(|global| global.pointer)).any(is_flagged);
    for (id, body) in module.bodies() {
        let mut scan = Scan {
            module,
            shader,
            handles: &handles,
            type_flags,
            body,
            needs: Requirements::default(),
            uses_uavs: false,
        };
        // In most shaders, nothing that a body can name has a type that needs a flag.
        let has_flagged_types = shares_flagged_types
            || body.all_insts().iter().map(|inst| inst.ty).chain(body.parameters.iter().copied()).any(is_flagged);
        body.unordered().for_each(|inst| match body.inst(inst).op {
            Op::Call => calls.extend(body.operands(inst)[0].as_function().map(|callee| (id, callee))),
            op => {
                if has_flagged_types {
                    scan.types(inst);
                }
                if let Op::Dx(op) = op {
                    scan.call(op, inst);
                }
            }
        });
        all[id.index()] = scan.finish(entries[id.index()]);
    }
    let mut changed = shader.validator_at_least(8);
    while std::mem::take(&mut changed) {
        for &(caller, callee) in &calls {
            let joined = all[caller.index()].join(all[callee.index()]);
            changed |= std::mem::replace(&mut all[caller.index()], joined) != joined;
        }
    }
    module.bodies().for_each(|(id, _)| settle(&mut all[id.index()], shader, entries[id.index()]));
    all
}

/// Adds what follows from a function's flags, and from being an entry.
fn settle(needs: &mut Requirements, shader: &Shader, entry: Option<&Entry>) {
    use ShaderFlags as F;
    let last_known = match () {
        _ if shader.validator_at_least(8) => ShaderKind::Node,
        _ if shader.validator_at_least(5) => ShaderKind::Amplification,
        _ => ShaderKind::Callable,
    };
    needs.stages &=
        entry.map_or(Stages::from_bits_retain((2 << last_known as u32) - 1), |entry| Stages::of(entry.kind));
    let native_16bit = needs.flags.contains(F::LOW_PRECISION | F::NATIVE_16BIT);
    needs.needs(if native_16bit { 2 } else { needs.flags.intersects(F::VIEW_ID | F::BARYCENTRICS).into() });
    if !shader.validator_at_least(8) {
        return;
    }
    let atomics = F::ATOMIC64_TYPED | F::ATOMIC64_GROUP_SHARED | F::ATOMIC64_HEAP;
    for (flags, minor) in [
        (F::SAMPLE_CMP_GRADIENT_OR_BIAS | F::EXTENDED_COMMAND_INFO, 8),
        (F::ADVANCED_TEXTURE_OPS | F::WRITABLE_MSAA, 7),
        (atomics | F::RESOURCE_HEAP | F::SAMPLER_HEAP, 6),
        (F::RAYTRACING_1_1 | F::SAMPLER_FEEDBACK, 5),
        (F::SHADING_RATE, 4),
    ] {
        needs.needs(if needs.flags.intersects(flags) { minor } else { 0 });
    }
    let Some(entry) = entry else { return };
    let meshes = matches!(entry.kind, ShaderKind::Mesh | ShaderKind::Amplification);
    if needs.flags.contains(F::USES_DERIVATIVES) && (meshes || entry.kind == ShaderKind::Compute) {
        needs.flags.set(F::MESH_DERIVATIVES, meshes);
        needs.needs(6);
    }
    needs.needs(entry.wave_size.map_or(0, |size| if size.max != 0 { 8 } else { 6 }));
    needs.needs(match entry.kind {
        ShaderKind::Node => 8,
        _ if meshes => 5,
        kind => 3 * u32::from(kind.is_ray_tracing()),
    });
}

/// The flags of the whole module, from those of its functions and from its resources.
pub fn module_flags(shader: &Shader, functions: &[Requirements]) -> ShaderFlags {
    use ShaderFlags as F;
    let mut flags =
        functions.iter().fold(shader.flags & F::OPTIONS, |flags, needs| flags | needs.flags) - F::PER_FUNCTION;
    let uavs = shader.resources(ResourceClass::Uav);
    let slots = |uav: &Resource| if shader.validator_at_least(6) { u64::from(uav.count) } else { 1 };
    let needs_every_stage = match shader.kind {
        ShaderKind::Vertex | ShaderKind::Hull | ShaderKind::Domain | ShaderKind::Geometry => true,
        ShaderKind::Pixel | ShaderKind::Compute => false,
        _ => !shader.validator_at_least(8),
    };
    let is_raw = |it: &Resource| matches!(it.kind, ResourceKind::RawBuffer | ResourceKind::StructuredBuffer);
    flags.set(F::MANY_UAVS, uavs.iter().map(slots).sum::<u64>() > 8);
    flags.set(F::UAVS_AT_EVERY_STAGE, needs_every_stage && !uavs.is_empty());
    flags.set(F::RASTERIZER_ORDERED, uavs.iter().any(|uav| uav.rasterizer_ordered));
    flags.set(F::RAW_AND_STRUCTURED_BUFFERS, shader.resources.iter().flatten().any(is_raw));
    flags.set(F::EARLY_DEPTH_STENCIL, shader.only_entry().is_some_and(|entry| entry.early_depth_stencil));
    flags
}

/// The flags that each type needs, by its id.
fn type_flags(module: &Module) -> Vec<ShaderFlags> {
    let of = |ty| match ty {
        Type::F64 => ShaderFlags::DOUBLES,
        Type::I64 => ShaderFlags::INT64,
        Type::F16 | Type::I16 => ShaderFlags::LOW_PRECISION,
        _ if module.types.space(ty) == Some(AddressSpace::GROUP_SHARED) => ShaderFlags::REQUIRES_GROUP,
        _ => ShaderFlags::empty(),
    };
    (0..module.types.count() as u32).map(Type).map(of).collect()
}

struct Scan<'a> {
    module: &'a Module,
    shader: &'a Shader,
    handles: &'a Handles<'a>,
    type_flags: &'a [ShaderFlags],
    body: &'a Body,
    needs: Requirements,
    uses_uavs: bool,
}

impl Scan<'_> {
    fn flag(&mut self, flags: ShaderFlags, wanted: bool) {
        if wanted {
            self.needs.flags |= flags;
        }
    }

    fn types(&mut self, inst: Inst) {
        use ShaderFlags as F;
        let data = self.body.inst(inst);
        if matches!(data.op, Op::ExtractElement | Op::InsertElement) {
            return;
        }
        // The operands of a binary operation have its own type.
        let operands = if let Op::Binary(..) = data.op { &[] } else { self.body.operands(inst) };
        let types = operands.iter().map(|&operand| self.module.type_in(self.body, operand));
        let flags = types.fold(self.type_flags[data.ty.index()], |flags, ty| flags | self.type_flags[ty.index()]);
        self.needs.flags |= flags;
        match data.op {
            Op::Binary(BinaryOp::FDiv, _)
            | Op::Cast(CastOp::FpToUi | CastOp::FpToSi | CastOp::UiToFp | CastOp::SiToFp)
            | Op::Dx(DxOp::Fma) => self.flag(F::DOUBLE_EXTENSIONS, flags.contains(F::DOUBLES)),
            Op::Atomic(_) | Op::CompareExchange => self.flag(F::ATOMIC64_GROUP_SHARED, flags.contains(F::INT64)),
            _ => {}
        }
    }

    /// What the validator sees of a handle: in a library before 6.6, nothing of an array's element.
    fn properties(&self, handle: Value) -> Properties {
        let traced = self.handles.trace(self.body, handle);
        let annotated = matches!(self.body.as_dx(handle), Some((DxOp::AnnotateHandle, _)));
        if traced.from_library_array && !annotated { Properties::default() } else { traced.properties }
    }

    fn call(&mut self, op: DxOp, inst: Inst) {
        use {DxOp::*, ShaderFlags as F};
        let (arguments, constants, traits) = (self.body.arguments(inst), &self.module.constants, op.info().traits);
        self.needs = self.needs.join(Requirements::of_call(self.module, self.shader, self.body, inst));
        let varies = |at: usize| !arguments[at].is_constant();
        self.flag(F::WAVE_OPS, traits.contains(Traits::WAVE));
        self.flag(F::USES_DERIVATIVES, traits.contains(Traits::GRADIENT) && !traits.contains(Traits::FEEDBACK));
        match op {
            CheckAccessFullyMapped => self.flag(F::TILED_RESOURCES, true),
            Msad => self.flag(F::MSAD, true),
            InnerCoverage => self.flag(F::INNER_COVERAGE, true),
            ViewID => self.flag(F::VIEW_ID, true),
            AllocateRayQuery | GeometryIndex => self.flag(F::RAYTRACING_1_1, true),
            AttributeAtVertex => self.flag(F::BARYCENTRICS, true),
            StartVertexLocation | StartInstanceLocation => self.flag(F::EXTENDED_COMMAND_INFO, true),
            SampleCmpLevel | TextureGatherRaw => self.flag(F::ADVANCED_TEXTURE_OPS, true),
            TextureStoreSample => self.flag(F::ADVANCED_TEXTURE_OPS | F::WRITABLE_MSAA, true),
            CreateHandleFromHeap if constants.is_zero(arguments[1]) => self.flag(F::RESOURCE_HEAP, true),
            CreateHandleFromHeap => self.flag(F::SAMPLER_HEAP, true),
            SampleLevel | SampleCmpLevelZero => self.flag(F::ADVANCED_TEXTURE_OPS, (6..9).any(varies)),
            Sample | SampleBias | SampleGrad | SampleCmp | SampleCmpBias | SampleCmpGrad => {
                let clamp = arguments[arguments.len() - 1];
                let clamps = !constants.is_undef(clamp) && self.module.as_float(clamp) != Some(0.0);
                self.flag(F::TILED_RESOURCES, clamps && self.shader.validator_at_least(8));
                self.flag(F::ADVANCED_TEXTURE_OPS, (6..9).any(varies));
                // The validator lets the last of these operations decide.
                self.needs.flags.set(F::SAMPLE_CMP_GRADIENT_OR_BIAS, matches!(op, SampleCmpBias | SampleCmpGrad));
            }
            TextureLoad | BufferLoad => {
                self.flag(F::ADVANCED_TEXTURE_OPS, op == TextureLoad && (varies(5) || varies(7)));
                let properties = self.properties(arguments[0]);
                let several = properties.lanes() > 1 || !self.shader.validator_at_least(1);
                self.flag(F::UAV_LOAD_FORMATS, properties.class() == ResourceClass::Uav && several);
            }
            AtomicBinOp | AtomicCompareExchange if self.body.inst(inst).ty == Type::I64 => {
                let handle = self.handles.trace(self.body, arguments[0]);
                self.flag(F::ATOMIC64_TYPED, self.properties(arguments[0]).kind().is_typed());
                self.flag(
                    F::ATOMIC64_HEAP,
                    handle.resource.is_none() || handle.from_library_array || self.shader.model < Version(6, 6),
                );
            }
            CreateHandle | CreateHandleForLib | AnnotateHandle => {
                let properties = self.properties(inst.into());
                let is_uav = properties.class() == ResourceClass::Uav;
                self.uses_uavs |= is_uav;
                self.flag(
                    F::WRITABLE_MSAA,
                    is_uav && properties.kind().is_multisampled() && self.shader.validator_at_least(8),
                );
            }
            _ => {}
        }
    }

    fn signatures(&mut self, entry: &Entry) {
        use {ShaderFlags as F, ShaderKind::*};
        let has = |side, kinds: &[Semantic]| entry.signature(side).iter().any(|element| kinds.contains(&element.kind));
        let layer = [Semantic::RenderTargetArrayIndex, Semantic::ViewportArrayIndex];
        let reads_layer =
            entry.kind == Geometry || matches!(entry.kind, Hull | Domain) && self.shader.validator_at_least(4);
        let writes_layer = matches!(entry.kind, Vertex | Hull | Domain);
        self.flag(
            F::VIEWPORT_AND_LAYER,
            reads_layer && has(Side::Input, &layer) || writes_layer && has(Side::Output, &layer),
        );
        self.flag(
            F::SHADING_RATE,
            has(Side::Input, &[Semantic::ShadingRate]) || has(Side::Output, &[Semantic::ShadingRate]),
        );
        self.flag(F::BARYCENTRICS, has(Side::Input, &[Semantic::Barycentrics]));
        self.flag(F::STENCIL_REF, has(Side::Output, &[Semantic::StencilRef]));
        let counts = self.shader.validator_at_least(8) || !self.shader.is_library();
        self.flag(
            F::MESH_DERIVATIVES,
            counts && matches!(entry.kind, Mesh | Amplification) && self.needs.flags.contains(F::USES_DERIVATIVES),
        );
    }

    fn finish(mut self, entry: Option<&Entry>) -> Requirements {
        use ShaderFlags as F;
        let (shader, uavs) = (self.shader, self.shader.resources(ResourceClass::Uav));
        entry.into_iter().for_each(|entry| self.signatures(entry));
        if !shader.validator_at_least(8) {
            self.needs.flags -= F::PER_FUNCTION;
            self.uses_uavs |= !uavs.is_empty();
            self.flag(F::WRITABLE_MSAA, uavs.iter().any(|uav| uav.kind.is_multisampled()));
            let needs_tier_1_1 = |subobject: &Subobject| match subobject.kind {
                SubobjectKind::StateObjectConfig { flags } => flags & 4 != 0,
                SubobjectKind::PipelineConfig { flags, .. } => flags.is_some(),
                _ => false,
            };
            self.flag(F::RAYTRACING_1_1, shader.validator_at_least(5) && shader.subobjects.iter().any(needs_tier_1_1));
        }
        if !shader.validator_at_least(6) {
            self.needs.flags -= F::BARYCENTRICS;
        }
        self.flag(F::NATIVE_16BIT, self.module.native_16bit);
        self.flag(
            F::RESOURCES_DO_NOT_ALIAS,
            self.uses_uavs && shader.model >= Version(6, 7) && !shader.resources_may_alias,
        );
        self.needs
    }
}
