//! Entry points and their execution modes.

use crate::facts::{Class, EntryPoint, Facts, Site, Stages, WHOLE};
use crate::report::{name, names};
use crate::signature::{BOOL, I32, check_id};
use chiaro_spirv_words::execution_mode::*;
use chiaro_spirv_words::{Kind, built_in, capability, decoration, fp_fast_math_mode, op};
use rustc_hash::{FxHashMap, FxHashSet};

/// Modes of which the entry points of some stages have at most one, and whether they need one.
const CHOICES: &[(Stages, bool, [u32; 6])] = &[
    (Stages::FRAGMENT, true, among([OriginUpperLeft, OriginLowerLeft])),
    (Stages::FRAGMENT, false, among([DepthGreater, DepthLess, DepthUnchanged])),
    (Stages::FRAGMENT, false, among([StencilRefUnchangedFrontAMD, StencilRefLessFrontAMD, StencilRefGreaterFrontAMD])),
    (Stages::FRAGMENT, false, among([StencilRefUnchangedBackAMD, StencilRefLessBackAMD, StencilRefGreaterBackAMD])),
    (
        Stages::FRAGMENT,
        false,
        [
            PixelInterlockOrderedEXT,
            PixelInterlockUnorderedEXT,
            SampleInterlockOrderedEXT,
            SampleInterlockUnorderedEXT,
            ShadingRateInterlockOrderedEXT,
            ShadingRateInterlockUnorderedEXT,
        ],
    ),
    (Stages::TESSELLATION, false, among([SpacingEqual, SpacingFractionalEven, SpacingFractionalOdd])),
    (Stages::TESSELLATION, false, among([Triangles, Quads, Isolines])),
    (Stages::TESSELLATION, false, among([VertexOrderCw, VertexOrderCcw])),
    (Stages::GEOMETRY, true, among([InputPoints, InputLines, InputLinesAdjacency, Triangles, InputTrianglesAdjacency])),
    (Stages::GEOMETRY, true, among([OutputPoints, OutputLineStrip, OutputTriangleStrip])),
    (Stages::MESH_EXT, true, among([OutputPoints, OutputLinesEXT, OutputTrianglesEXT])),
    (Stages::MESH_EXT, true, among([OutputVertices])),
    (Stages::MESH_EXT, true, among([OutputPrimitivesEXT])),
    (Stages::MODELS, false, among([FPFastMathDefault, SignedZeroInfNanPreserve])),
    (Stages::MODELS, false, among([FPFastMathDefault, ContractionOff])),
];

/// Capabilities that Vulkan allows only in a module whose entry points are all of some stages.
const CONFINED: [(u32, Stages, &str); 2] = [
    (capability::SplitBarrierEXT, Stages::COMPUTE, "SplitBarrierEXT-13552"),
    (capability::TileShadingQCOM, Stages::COMPUTE.union(Stages::FRAGMENT), "TileShadingQCOM-10686"),
];

const NO_MODE: u32 = u32::MAX;

const fn among<const N: usize>(modes: [u32; N]) -> [u32; 6] {
    let mut padded = [NO_MODE; 6];
    padded.split_at_mut(N).0.copy_from_slice(&modes);
    padded
}

/// The stages that can have a mode.
fn stages(mode: u32) -> Stages {
    match mode {
        Invocations
        | InputPoints..=InputLinesAdjacency
        | InputTrianglesAdjacency
        | OutputLineStrip
        | OutputTriangleStrip => Stages::GEOMETRY,
        OutputPoints => Stages::GEOMETRY | Stages::MESH,
        SpacingEqual..=VertexOrderCcw | PointMode | Quads | Isolines => Stages::TESSELLATION,
        Triangles => Stages::GEOMETRY | Stages::TESSELLATION,
        OutputVertices => Stages::GEOMETRY | Stages::TESSELLATION | Stages::MESH,
        OutputLinesEXT | OutputTrianglesEXT | OutputPrimitivesEXT => Stages::MESH,
        PixelCenterInteger..=EarlyFragmentTests
        | DepthReplacing..=DepthUnchanged
        | RequireFullQuadsKHR
        | EarlyAndLateFragmentTestsAMD
        | NonCoherentColorAttachmentReadEXT..=NonCoherentStencilAttachmentReadEXT
        | NonCoherentTileAttachmentReadQCOM
        | PixelInterlockOrderedEXT..=ShadingRateInterlockUnorderedEXT
        | StencilRefUnchangedFrontAMD..=StencilRefLessBackAMD => Stages::FRAGMENT,
        QuadDerivativesKHR => Stages::FRAGMENT | Stages::WORKGROUP,
        LocalSizeHint | VecTypeHint | ContractionOff | LocalSizeHintId => Stages::KERNEL,
        LocalSize | LocalSizeId => Stages::KERNEL | Stages::WORKGROUP,
        TileShadingRateQCOM => Stages::COMPUTE,
        _ => Stages::MODELS,
    }
}

/// Whether the mode is given once for each type or width.
pub fn is_per_type(mode: u32) -> bool {
    matches!(mode, DenormPreserve..=RoundingModeRTZ | FPFastMathDefault | RoundingModeRTPINTEL..=FloatingPointModeIEEEINTEL)
}

pub fn check(at: Site) {
    let (mode, operands) = (at.arg(1), at.args_from(2));
    let takes_ids = at.ids(at.inst).count() > 1;
    require!(
        at,
        takes_ids == (at.op == op::ExecutionModeId),
        "OpExecutionModeId is for exactly the modes whose operands are ids"
    );
    match mode {
        FPFastMathDefault => {
            check!(at, at.ty(at.arg(2)).is_scalar(Class::ANY_FLOAT), "the target must be a scalar float type");
            let mask = at.integer(at.arg(3)).filter(|_| at.operand(3).is_int32()).map(|mask| mask as u32);
            let known = mask.is_some_and(|mask| {
                chiaro_spirv_words::grammar::bits(mask).all(|bit| Kind::FPFastMathMode.enumerant(bit).is_some())
            });
            require!(at, known, "the default must be a 32-bit OpConstant of fast-math bits");
            check!(at, mask.unwrap_or(0) & fp_fast_math_mode::Fast == 0, "the default cannot include Fast");
            super::annotations::check_fast_math(at, mask.unwrap_or(0));
        }
        OpacityMicromapIdKHR => check_id(at, at.arg(2), &BOOL.constant()),
        LocalSizeId | LocalSizeHintId | SubgroupsPerWorkgroupId => {
            operands.iter().for_each(|&id| check_id(at, id, &I32.constant()))
        }
        TileShadingRateQCOM => check!(
            at,
            at.arg(2).is_power_of_two() && at.arg(3).is_power_of_two(),
            "the first two rates must be powers of 2"
        ),
        _ if takes_ids => operands.iter().for_each(|&id| check!(at, at.is_constant(id), "%{id} must be a constant")),
        _ => {}
    }
    vulkan!(at, "OriginLowerLeft-04653", mode != OriginLowerLeft, "Vulkan has no OriginLowerLeft");
    vulkan!(at, "PixelCenterInteger-04654", mode != PixelCenterInteger, "Vulkan has no PixelCenterInteger");
    let sizes_by_id = at.options.allow_local_size_id || at.options.env.release >= (1, 3);
    vulkan!(at, "", mode != LocalSizeId || sizes_by_id, "LocalSizeId needs Vulkan 1.3, or maintenance4");
}

pub fn check_entry_points(facts: &Facts) {
    let (mut names, mut by_function) = (FxHashSet::default(), FxHashMap::<u32, Stages>::default());
    let built_in = |found: &&crate::facts::Decoration| {
        found.kind == decoration::BuiltIn && found.value() == built_in::WorkgroupSize
    };
    let workgroup_size =
        facts.decorations.all.iter().find(built_in).map(|found| if found.member == WHOLE { found.target } else { 0 });
    for entry in &facts.entry_points {
        let at = facts.at(entry.inst);
        let unique = names.insert((entry.stage.bits(), entry.name)) || at.op != op::EntryPoint;
        check!(at, unique, "another entry point has this name and execution model");
        *by_function.entry(entry.function).or_default() |= entry.stage;
        check_entry_point(at, entry);
        check_workgroup_size(at, entry, workgroup_size);
    }
    for at in facts
        .globals
        .iter()
        .filter(|inst| matches!(inst.opcode, op::ExecutionMode | op::ExecutionModeId))
        .map(|inst| facts.at(inst))
    {
        let (mode, found) = (at.arg(1), by_function.get(&at.arg(0)).copied().unwrap_or_default());
        check!(at, !found.is_empty(), "%{} is not an entry point", at.arg(0));
        let vuid = match mode {
            NonCoherentTileAttachmentReadQCOM => "Execution-10687",
            TileShadingRateQCOM => "Execution-10688",
            _ => "",
        };
        Site { stages: found, ..at }.only_in(stages(mode), vuid, name(Kind::ExecutionMode, mode));
        if found.contains(Stages::MESH_EXT) && matches!(mode, OutputVertices | OutputPrimitivesEXT) {
            vulkan!(
                at,
                if mode == OutputVertices { "MeshEXT-07330" } else { "MeshEXT-07331" },
                at.arg(2) > 0,
                "the count cannot be 0"
            );
        }
    }
    let (at, all) = (facts.header(), by_function.into_values().fold(Stages::empty(), Stages::union));
    let library = facts.has_any(&[capability::Linkage, capability::GraphARM]);
    check!(at, library || !facts.entry_points.is_empty(), "a module needs an entry point, or the capability Linkage");
    let mixed =
        all.intersects(Stages::TASK_NV | Stages::MESH_NV) && all.intersects(Stages::TASK_EXT | Stages::MESH_EXT);
    vulkan!(at, "MeshEXT-07102", !mixed, "a module cannot mix the NV and EXT mesh stages");
}

fn check_entry_point(at: Site, entry: &EntryPoint) {
    let function = at.def(entry.function);
    require!(at, function.opcode == op::Function, "%{} is not a function", entry.function);
    let parameters = at.def(function.arg(1)).args_from(1);
    check!(
        at,
        vuid = "None-04633",
        parameters.is_empty() || entry.stage == Stages::KERNEL,
        "a shader's entry point has no parameters"
    );
    check!(at, vuid = "None-04633", at.ty(function.result_type).op == op::TypeVoid, "an entry point returns void");
    for (needed, stages, vuid) in CONFINED.into_iter().filter(|&(capability, ..)| at.vulkan && at.has(capability)) {
        Site { stages: entry.stage, ..at }.only_in(stages, vuid, name(Kind::Capability, needed));
    }
    for (_, needed, modes) in CHOICES.iter().filter(|(stages, ..)| stages.contains(entry.stage)) {
        let modes = &modes[..modes.partition_point(|&mode| mode != NO_MODE)];
        let count = at.count_modes(entry.function, modes.iter().copied());
        check!(at, count <= 1, "the entry point can have only one of {}", names(Kind::ExecutionMode, modes));
        check!(
            at,
            count > 0 || !needed,
            "the entry point needs the execution mode {}",
            names(Kind::ExecutionMode, modes)
        );
    }
}

/// `built_in` is what is decorated as `WorkgroupSize`, which overrides the modes.
fn check_workgroup_size(at: Site, entry: &EntryPoint, built_in: Option<u32>) {
    let has = |mode: u32| at.mode(entry.function, mode);
    let evaluate = |ids: &[u32]| ids.iter().map(|&id| at.integer(id)).collect::<Vec<_>>();
    let literal = has(LocalSize).map(|sizes| sizes.iter().map(|&size| Some(size.into())).collect());
    let constant =
        built_in.map(|id| at.def(id)).filter(|def| def.opcode == op::ConstantComposite).map(|def| evaluate(def.args));
    let sizes = [constant, literal, has(LocalSizeId).map(evaluate)];
    for sizes in sizes.iter().flatten() {
        check!(at, !sizes.contains(&Some(0)), "a workgroup's size cannot be 0");
    }
    let rated = has(TileShadingRateQCOM).is_none() || (has(LocalSize).is_none() && has(LocalSizeId).is_none());
    check!(
        at,
        vuid = "TileShadingRateQCOM-10692",
        rated,
        "TileShadingRateQCOM takes the place of LocalSize and LocalSizeId"
    );
    let sized = built_in.is_some() || has(TileShadingRateQCOM).is_some() || sizes.iter().any(Option::is_some);
    vulkan!(
        at,
        "None-10685",
        sized || !Stages::WORKGROUP.contains(entry.stage),
        "this stage needs LocalSize, LocalSizeId or WorkgroupSize"
    );
    let in_force = if built_in.is_some() { sizes[0].as_ref() } else { sizes.iter().flatten().next() };
    if let Some(&[Some(x), Some(y), Some(z)]) = in_force.map(Vec::as_slice) {
        let quads = has(DerivativeGroupQuadsKHR).is_none() || (x | y) % 2 == 0;
        check!(
            at,
            vuid = "DerivativeGroupQuadsKHR-10151",
            quads,
            "derivative quads need the workgroup's first two sizes to be even"
        );
        let linear = has(DerivativeGroupLinearKHR).is_none() || x.wrapping_mul(y).wrapping_mul(z) % 4 == 0;
        check!(
            at,
            vuid = "DerivativeGroupLinearKHR-10152",
            linear,
            "linear derivative groups need a multiple of 4 invocations"
        );
    }
}
