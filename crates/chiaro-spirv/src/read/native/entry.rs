//! The entry point: its state, and the functions that copy its inputs in and its outputs out.

use chiaro_ir::entry::{Domain, EntryFlags, Geometry, Partitioning, Tessellation, TessellatorOutput, Topology};
use chiaro_ir::module::ForeignDecoration;
use chiaro_ir::varying::VaryingFlags;
use chiaro_ir::{
    Builder, Builtin, Denormals, Entry, Flags, Function, FunctionId, Module, Op, Space, Stage, Type, Value,
};
use chiaro_source::{Diagnostic, Loc, Result};
use chiaro_spirv_words::{
    Instruction, Kind, Module as Words, built_in, decoration, execution_mode as mode, execution_model, op,
    storage_class,
};

use super::ports::{self, Port, store_converted};
use crate::read::declarations::Declarations;
use crate::read::{Id, text, unsupported};

pub(super) fn choose<'a>(words: &'a Words<'a>, name: Option<&str>) -> Result<&'a Instruction<'a>> {
    let points: Vec<&Instruction> = words.instructions.iter().filter(|inst| inst.opcode == op::EntryPoint).collect();
    let named = points.iter().find(|inst| Some(text(inst.args_from(2)).as_str()) == name);
    match (named, &points[..], name) {
        (Some(point), ..) | (_, [point], None) => Ok(point),
        (.., Some(name)) => {
            Err(Diagnostic::error(Loc::default(), format!("the module has no entry point called `{name}`")))
        }
        _ => Err(Diagnostic::error(Loc::default(), format!("the module has {} entry points; name one", points.len()))),
    }
}

pub(super) fn add(module: &mut Module, d: &Declarations, point: &Instruction) -> Result<()> {
    let (mut entry, denormals) = state(module, d, point)?;
    let ports = ports::find(d, &mut module.cx, &entry, point)?;
    entry.interface = ports.iter().filter_map(|port| port.global).collect();
    entry.modes.clear();
    ports::supply_position(module, &ports, &mut entry);
    let Some(&(main, _)) = d.functions.get(&point.arg(1)) else { return unsupported("a missing entry point") };
    let (outputs, inputs): (Vec<&Port>, Vec<&Port>) = ports.iter().partition(|port| port.is_output);
    let name = entry.name.clone();
    let mut function = |name: &str, build: &dyn Fn(&mut Builder<'_>)| {
        let mut b = Builder::new(&mut module.cx, Function::new(name, Vec::new(), Type::VOID, Loc::default()));
        build(&mut b);
        let func = b.finish();
        module.add_function(func)
    };
    let call = |b: &mut Builder<'_>, callee: FunctionId| _ = b.op_imm(Op::Call, Type::VOID, &[], callee.0);
    let copy_out = function("outputs", &|b| outputs.iter().for_each(|port| port.copy_all(b, true)));

    if let Some(tessellation) = &mut entry.tessellation {
        tessellation.input_control_points = inputs.iter().find_map(|port| port.vertices).unwrap_or(1);
    }
    if let (Stage::Hull, Some(tessellation)) = (entry.stage, &mut entry.tessellation) {
        check_hull_order(d)?;
        let (invocation, inputs): (Vec<&Port>, Vec<&Port>) =
            inputs.iter().partition(|port| port.builtin == Some(Builtin::OutputControlPoint));
        let (constants, points): (Vec<&Port>, Vec<&Port>) =
            outputs.iter().partition(|port| port.flags.contains(VaryingFlags::PER_PATCH));
        let run = |b: &mut Builder<'_>, index: Value| {
            for port in &invocation {
                let own = port.own(b, None);
                store_converted(b, own, index);
            }
            call(b, main);
        };
        entry.function = function(&name, &|b| {
            inputs.iter().for_each(|port| port.copy_all(b, false));
            let index = b.op_imm(Op::SystemValue, Type::U32, &[], Builtin::OutputControlPoint as u32);
            run(b, index);
            points.iter().for_each(|port| port.copy(b, Some(index), true));
        });
        // The patch phase starts from the finished control points, and runs every invocation in turn.
        let count = tessellation.output_control_points;
        tessellation.patch_function = Some(function("patch", &|b| {
            inputs.iter().chain(&points).for_each(|port| port.copy_all(b, false));
            let [zero, one, count] = [0, 1, count].map(|number| b.u32(number));
            let (turns, index) = b.begin_loop(&[zero], Flags::EXPAND, None);
            let is_done = b.apply(Op::ULe, &[count, index[0]]);
            b.begin_if(is_done, Flags::empty());
            b.exit(turns, &[]);
            b.end(&[]);
            run(b, index[0]);
            let next = b.apply(Op::IAdd, &[index[0], one]);
            b.continue_loop(turns, &[next]);
            b.end(&[]);
            constants.iter().for_each(|port| port.copy_all(b, true));
        }));
    } else {
        let stage = entry.stage;
        entry.function = function(&name, &|b| {
            inputs.iter().for_each(|port| port.copy_all(b, false));
            for port in inputs.iter().filter(|port| stage == Stage::Pixel && port.builtin == Some(Builtin::Position)) {
                let position = port.own(b, None);
                let w = b.access_at(position, 3);
                let sides = [b.number(Type::F32, 1.0), b.load(w)];
                let reciprocal = b.apply(Op::FDiv, &sides);
                b.store(w, reciprocal);
            }
            call(b, main);
            if stage != Stage::Geometry {
                call(b, copy_out);
            }
        });
    }
    module.functions.iter_mut().for_each(|func| func.denormals = denormals);
    module.entries.push(entry);
    Ok(())
}

/// The entry with its execution modes, which it also lists by number.
fn state(module: &mut Module, d: &Declarations, point: &Instruction) -> Result<(Entry, Denormals)> {
    let stage = match point.arg(0) {
        execution_model::Vertex => Stage::Vertex,
        execution_model::TessellationControl => Stage::Hull,
        execution_model::TessellationEvaluation => Stage::Domain,
        execution_model::Geometry => Stage::Geometry,
        execution_model::Fragment => Stage::Pixel,
        execution_model::GLCompute => Stage::Compute,
        model => {
            return unsupported(format_args!(
                "the stage {}",
                Kind::ExecutionModel.enumerant(model).map_or("used", |it| it.name())
            ));
        }
    };
    let mut entry = Entry { name: text(point.args_from(2)), stage, ..Entry::default() };
    let (mut tessellation, mut denormals) = (Tessellation::default(), Denormals::Any);
    let mut geometry =
        Geometry { input: Topology::Point, output: Topology::Point, max_vertices: 1, instances: 1, streams: 1 };
    let mut is_point_mode = false;
    let reads_position =
        d.words.ids(point).any(|id| d.notes.number(id, decoration::BuiltIn) == Some(built_in::FragCoord))
            || d.words
                .instructions
                .iter()
                .any(|inst| inst.opcode == op::TypeImage && inst.arg(1) == chiaro_spirv_words::dim::SubpassData);
    let number = |id: Id| d.values.get(id).and_then(|value| module.cx.constants.bits(value)).unwrap_or(1) as u32;
    let declarations = d.words.instructions.iter().take_while(|inst| inst.opcode != op::Function);
    for inst in declarations
        .clone()
        .filter(|inst| matches!(inst.opcode, op::ExecutionMode | op::ExecutionModeId) && inst.arg(0) == point.arg(1))
    {
        // Direct3D's conservative depth would move the pixel's position, so plain depth stands in for it.
        if !(reads_position && matches!(inst.arg(1), mode::DepthGreater | mode::DepthLess)) {
            entry.modes.push(ForeignDecoration { number: inst.arg(1), ..ForeignDecoration::default() });
        }
        match inst.arg(1) {
            mode::LocalSize => entry.workgroup_size = Some([2, 3, 4].map(|index| inst.arg(index))),
            mode::LocalSizeId => entry.workgroup_size = Some([2, 3, 4].map(|index| number(inst.arg(index)))),
            mode::EarlyFragmentTests => entry.flags |= EntryFlags::EARLY_DEPTH_STENCIL,
            mode::Invocations => geometry.instances = inst.arg(2),
            mode::OutputVertices => {
                (geometry.max_vertices, tessellation.output_control_points) = (inst.arg(2), inst.arg(2))
            }
            mode::InputPoints => geometry.input = Topology::Point,
            mode::InputLines => geometry.input = Topology::Line,
            mode::InputLinesAdjacency => geometry.input = Topology::LineAdjacent,
            mode::InputTrianglesAdjacency => geometry.input = Topology::TriangleAdjacent,
            mode::Triangles => (geometry.input, tessellation.domain) = (Topology::Triangle, Some(Domain::Triangle)),
            mode::OutputPoints => geometry.output = Topology::Point,
            mode::OutputLineStrip => geometry.output = Topology::Line,
            mode::OutputTriangleStrip => geometry.output = Topology::Triangle,
            mode::Quads => tessellation.domain = Some(Domain::Quad),
            mode::Isolines => tessellation.domain = Some(Domain::Isoline),
            mode::SpacingEqual => tessellation.partitioning = Some(Partitioning::Integer),
            mode::SpacingFractionalEven => tessellation.partitioning = Some(Partitioning::FractionalEven),
            mode::SpacingFractionalOdd => tessellation.partitioning = Some(Partitioning::FractionalOdd),
            mode::VertexOrderCw => tessellation.output = Some(TessellatorOutput::TriangleClockwise),
            mode::VertexOrderCcw => tessellation.output = Some(TessellatorOutput::TriangleCounterClockwise),
            mode::PointMode => is_point_mode = true,
            mode::DenormPreserve if inst.arg(2) == 32 => denormals = Denormals::Preserve,
            mode::DenormFlushToZero if inst.arg(2) == 32 => denormals = Denormals::Flush,
            mode::OriginUpperLeft
            | mode::DepthReplacing
            | mode::DepthGreater
            | mode::DepthLess
            | mode::DepthUnchanged => {}
            mode::StencilRefReplacingEXT
            | mode::MaximallyReconvergesKHR
            | mode::DerivativeGroupQuadsKHR
            | mode::DerivativeGroupLinearKHR => {}
            other => {
                return unsupported(format_args!(
                    "the execution mode {}",
                    Kind::ExecutionMode.enumerant(other).map_or("used", |it| it.name())
                ));
            }
        }
    }
    let mut sizes = declarations
        .filter(|inst| inst.opcode == op::Decorate && inst.args[1..] == [decoration::BuiltIn, built_in::WorkgroupSize]);
    if let Some(size) = sizes.next().filter(|_| stage == Stage::Compute) {
        entry.workgroup_size = Some([0, 1, 2].map(|index| number(d.words.def(size.arg(0)).arg(index))));
    }
    match tessellation.domain {
        _ if is_point_mode => tessellation.output = Some(TessellatorOutput::Point),
        Some(Domain::Isoline) => tessellation.output = Some(TessellatorOutput::Line),
        _ => {}
    }
    match (stage, &tessellation) {
        (Stage::Geometry, _) => entry.geometry = Some(geometry),
        (Stage::Domain, &Tessellation { domain: Some(domain), .. }) => {
            entry.tessellation = Some(Tessellation { domain: Some(domain), ..Tessellation::default() });
        }
        (Stage::Hull, Tessellation { domain: Some(_), partitioning: Some(_), output: Some(_), .. }) => {
            entry.tessellation = Some(tessellation)
        }
        (Stage::Hull | Stage::Domain, _) => {
            return unsupported("a tessellation stage that leaves its domain, spacing or winding to the other");
        }
        _ => {}
    }
    Ok((entry, denormals))
}

/// Direct3D finishes the control points before the patch constants, so neither may wait for another invocation.
fn check_hull_order(d: &Declarations) -> Result<()> {
    let Some(body) = d.bodies.iter().find(|body| body.iter().any(|inst| inst.opcode == op::ControlBarrier)) else {
        return Ok(());
    };
    let before = &body[..body.iter().take_while(|inst| inst.opcode != op::ControlBarrier).count()];
    for inst in d.bodies.iter().copied().flatten().filter(|inst| matches!(inst.opcode, op::Load | op::Store)) {
        let mut root = d.words.def(inst.arg(0));
        while matches!(root.opcode, op::AccessChain | op::InBoundsAccessChain) {
            root = d.words.def(root.arg(0));
        }
        let is_late = !before.as_ptr_range().contains(&std::ptr::from_ref(inst));
        let is_output = root.opcode == op::Variable && root.arg(0) == storage_class::Output;
        if is_output && is_late && d.notes.has(root.result, decoration::Patch) == (inst.opcode == op::Load) {
            return unsupported("writing control points or reading patch constants after a barrier");
        }
    }
    Ok(())
}

/// A hull shader's code runs in both phases, so it must have no effect but its outputs.
pub(super) fn check_hull_effects(module: &Module) -> Result<()> {
    let writes = |func: &Function, value| match func.inst(value).op {
        Op::Store => module.cx.type_of(func, func.args(value)[0]).space() == Some(Space::Storage),
        operation => matches!(operation, Op::Atomic | Op::AtomicCompareExchange | Op::TexelStore),
    };
    let is_hull = module.entries.iter().any(|entry| entry.stage == Stage::Hull);
    if is_hull && module.functions.iter().any(|func| func.values().any(|value| writes(func, value))) {
        return unsupported("a tessellation control shader that writes to a resource");
    }
    Ok(())
}
