//! The changes to legal IR that come before writing it: what SPIR-V has no instruction for is built from what it has.

mod bits;
mod phases;
mod raw;
mod regroup;
mod scatter;

use chiaro_ir::layout::{Layouts, Rules};
use chiaro_ir::resource::HandleFlags;
use chiaro_ir::{
    Builder, Builtin, Context, Function, FunctionId, Global, GlobalId, GlobalKind, Module, Op, Scalar, Shape, Space,
    Stage, Type, Value, expand,
};
use chiaro_opt::{Rewriter, remove_dead_code, rewrite, root_of};
use chiaro_source::Loc;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::Options;
use crate::write::is_native_matrix;

/// What the writer must know about the code before it declares variables.
#[derive(Default)]
pub(crate) struct Findings {
    /// The inputs of a pixel shader that are read at a vertex, each with a place where it is.
    pub read_by_vertex: FxHashMap<GlobalId, Loc>,
    /// For each variable that is one row of an input or output: which row, and of how many.
    pub rows: FxHashMap<GlobalId, (u32, u32)>,
    /// The globals that are handed to mesh shaders.
    pub task_payloads: FxHashSet<GlobalId>,
    /// The entry functions that hold a critical section.
    pub interlocked: FxHashSet<FunctionId>,
    pub resource_heap: bool,
    pub sampler_heap: bool,
}

#[derive(Clone, Copy)]
enum Lowering {
    Expand,
    Bits,
    Raw,
    ByRows,
    CompareBooleans,
    SamplePosition,
    /// A load or a store of a built-in whose meaning an option changes.
    Adjust(Builtin),
}

pub(crate) fn lower(module: &mut Module, options: &Options) -> Findings {
    let mut findings = Findings::default();
    if options.pack_locations {
        scatter::scatter(module, &mut findings);
    }
    let mut adjusted = Vec::new();
    for entry in &module.entries {
        let payload = entry.interface.iter().find(|&&id| module.cx.global(id).ty.space() == Some(Space::Payload));
        if let Some(&payload) = payload {
            hand_back(&mut module.cx, &mut module.functions[entry.function.0 as usize], Value::global(payload));
        }
        let interface = entry.interface.iter().map(|&global| (global, module.cx.global(global)));
        adjusted
            .extend(interface.filter_map(|(id, global)| Some((id, adjusted_builtin(global, entry.stage, options)?))));
    }
    let (mut positions, mut orders_pixels) = (None, false);
    let mut raw_layouts = Layouts::new(Rules::Structured);
    for func in &mut module.functions {
        let mut lowers = false;
        for value in func.values() {
            orders_pixels |= note(&module.cx, func, value, &mut findings);
            lowers |= lowering(&module.cx, func, value, &adjusted).is_some();
        }
        if lowers {
            rewrite(&mut module.cx, func, true, |r, value| {
                let chosen = lowering(r.b.cx, r.old, value, &adjusted)?;
                Some(apply(r, value, chosen, &mut raw_layouts, &mut positions))
            });
            remove_dead_code(func);
        }
        regroup::regroup(&mut module.cx, func);
    }
    phases::join(module, orders_pixels, &mut findings);
    findings
}

/// Stores a payload back if the entry never writes it. Later tools drop a variable that no instruction uses, and then
/// nothing tells the pipeline the payload's size.
fn hand_back(cx: &mut Context, func: &mut Function, payload: Value) {
    let may_write = |value: Value| {
        !matches!(func.inst(value).op, Op::Load | Op::Access)
            && func.args(value).iter().any(|&arg| root_of(func, arg) == payload)
    };
    if func.values().any(may_write) {
        return;
    }
    let mut r = Rewriter::verbatim(cx, func, false);
    let contents = r.b.load(payload);
    r.b.store(payload, contents);
    while let Some(value) = r.advance() {
        r.copy(value);
    }
    *func = r.finish();
}

fn adjusted_builtin(global: &Global, stage: Stage, options: &Options) -> Option<Builtin> {
    let GlobalKind::Varying(varying) = &global.kind else { return None };
    let is_adjusted = match (varying.builtin?, stage, global.ty.space()?) {
        (Builtin::Position, Stage::Pixel, Space::Input) => options.direct3d_position_w,
        (Builtin::Position, _, Space::Output) => options.invert_y && stage != Stage::Hull,
        (Builtin::InstanceIndex, Stage::Vertex, Space::Input) => options.instance_index_from_zero,
        (Builtin::VertexIndex, Stage::Vertex, Space::Input) => options.vertex_index_from_zero,
        _ => false,
    };
    varying.builtin.filter(|_| is_adjusted)
}

/// Adds what one instruction shows to the findings. Gives whether it yields a rasteriser-ordered view.
fn note(cx: &Context, func: &Function, value: Value, findings: &mut Findings) -> bool {
    let inst = func.inst(value);
    match inst.op {
        Op::InputAtVertex => {
            let input = root_of(func, func.args(value)[0]).as_global();
            findings.read_by_vertex.extend(input.map(|input| (input, func.loc_of(value))))
        }
        Op::DispatchMesh => findings.task_payloads.extend(func.args(value)[3].as_global()),
        Op::Load | Op::HeapHandle if !inst.ty.is_numeric() => {
            let Some(handle) = cx.types.as_handle(inst.ty) else { return false };
            findings.sampler_heap |= inst.op == Op::HeapHandle && handle.shape == Shape::Sampler;
            findings.resource_heap |= inst.op == Op::HeapHandle && handle.shape != Shape::Sampler;
            return handle.flags.contains(HandleFlags::RASTERIZER_ORDERED);
        }
        _ => {}
    }
    false
}

fn lowering(cx: &Context, func: &Function, value: Value, adjusted: &[(GlobalId, Builtin)]) -> Option<Lowering> {
    let (inst, args) = (func.inst(value), func.args(value));
    let type_of = |index: usize| cx.type_of(func, args[index]);
    let is_not_word = || type_of(0).element().is_some_and(|scalar| scalar.bits() != 32);
    match inst.op {
        Op::Load | Op::Store | Op::Atomic | Op::AtomicCompareExchange => match type_of(0).space()? {
            Space::Storage | Space::ReadOnlyStorage => {
                func.args_of(Op::RawAddress, root_of(func, args[0])).map(|_| Lowering::Raw)
            }
            Space::Input | Space::Output if !adjusted.is_empty() => {
                let root = root_of(func, args[0]).as_global()?;
                adjusted.iter().find(|entry| entry.0 == root).map(|entry| Lowering::Adjust(entry.1))
            }
            _ => None,
        },
        Op::Msad | Op::IDot => Some(Lowering::Expand),
        Op::MatMul | Op::Transpose | Op::Determinant | Op::Inverse => {
            let is_native = |ty: Type| is_native_matrix(ty) || !ty.is_matrix() && ty.lanes() > 1;
            (!(0..args.len()).map(type_of).all(is_native)).then_some(Lowering::Expand)
        }
        Op::UBitExtract | Op::SBitExtract | Op::BitInsert => is_not_word().then_some(Lowering::Expand),
        Op::ReverseBits | Op::CountBits | Op::LowestBit | Op::UHighestBit | Op::SHighestBit => {
            is_not_word().then_some(Lowering::Bits)
        }
        Op::Dot4AddPacked | Op::PackBytes | Op::UnpackBytes | Op::Dot2Add => Some(Lowering::Bits),
        Op::ExtractDynamic | Op::InsertDynamic | Op::WavePrefix | Op::WaveMatch | Op::Any | Op::All => {
            type_of(0).is_matrix().then_some(Lowering::ByRows)
        }
        Op::SLt | Op::SLe | Op::ULt | Op::ULe => {
            (type_of(0).element() == Some(Scalar::Bool)).then_some(Lowering::CompareBooleans)
        }
        Op::SamplePosition => args[0].present().map(|_| Lowering::SamplePosition),
        _ => None,
    }
}

fn apply(
    r: &mut Rewriter<'_>,
    value: Value,
    lowering: Lowering,
    raw_layouts: &mut Layouts,
    positions: &mut Option<Value>,
) -> Value {
    let (inst, args) = (*r.old.inst(value), r.args(value));
    let b = &mut r.b;
    match lowering {
        Lowering::Expand => expand(b, inst.op, inst.ty, &args, inst.imm),
        Lowering::Bits => bits::lower(b, inst, &args),
        Lowering::Raw => raw::lower(b, raw_layouts, inst, &args),
        Lowering::ByRows => by_rows(b, inst.op, inst.ty, &args, inst.imm),
        Lowering::CompareBooleans => {
            let numbers = [0, 1].map(|side| b.convert(args[side], Scalar::U32));
            b.apply(inst.op, &numbers)
        }
        Lowering::SamplePosition => {
            let table = *positions.get_or_insert_with(|| sample_positions(b));
            sample_position(b, table, args[0], args[1])
        }
        Lowering::Adjust(builtin) if inst.op == Op::Store => {
            let adjusted = adjust(b, builtin, args[0], args[1]);
            b.op(Op::Store, Type::VOID, &[args[0], adjusted])
        }
        Lowering::Adjust(builtin) => {
            let loaded = b.load(args[0]);
            adjust(b, builtin, args[0], loaded)
        }
    }
}

/// An operation on a matrix that SPIR-V has only for vectors.
fn by_rows(b: &mut Builder<'_>, operation: Op, ty: Type, args: &[Value], imm: u32) -> Value {
    let rows: SmallVec<[Value; 4]> = (0..b.type_of(args[0]).rows()).map(|row| b.extract(args[0], row)).collect();
    let choose = |b: &mut Builder<'_>, row: usize, index: Value, chosen: Value, other: Value| {
        let row = b.number(b.type_of(index), row as f64);
        let is_chosen = b.apply(Op::IEq, &[index, row]);
        b.select(is_chosen, chosen, other)
    };
    if operation == Op::ExtractDynamic {
        return (1..rows.len()).fold(rows[0], |other, row| choose(b, row, args[1], rows[row], other));
    }
    let each = |(row, &value): (usize, &Value)| match operation {
        Op::InsertDynamic => choose(b, row, args[2], args[1], value),
        Op::WavePrefix => b.op_imm(operation, ty.numeric_part(), &[value, args[1]], imm),
        _ => b.op(operation, ty, &[value]),
    };
    let parts: SmallVec<[Value; 4]> = rows.iter().enumerate().map(each).collect();
    if ty.is_matrix() {
        return b.op(Op::Construct, ty, &parts);
    }
    parts[1..]
        .iter()
        .fold(parts[0], |all, &part| b.apply(if operation == Op::Any { Op::Or } else { Op::And }, &[all, part]))
}

/// Turns the value at a built-in, or at one of its lanes, from Direct3D's meaning to Vulkan's or back.
fn adjust(b: &mut Builder<'_>, builtin: Builtin, pointer: Value, value: Value) -> Value {
    let ty = b.type_of(value);
    if builtin != Builtin::Position {
        let base = if builtin == Builtin::VertexIndex { Builtin::BaseVertex } else { Builtin::BaseInstance };
        let base = b.op_imm(Op::SystemValue, ty, &[], base as u32);
        return b.apply(Op::ISub, &[value, base]);
    }
    let is_output = b.type_of(pointer).space() == Some(Space::Output);
    let lane = if is_output { 1 } else { 3 };
    let change = |b: &mut Builder<'_>, scalar: Value| {
        let one = b.number(b.type_of(scalar), 1.0);
        if is_output { b.apply(Op::FNeg, &[scalar]) } else { b.apply(Op::FDiv, &[one, scalar]) }
    };
    if ty.lanes() > lane {
        let old = b.extract(value, lane);
        let new = change(b, old);
        return b.insert(value, lane, new);
    }
    let Some(&[_, index]) = b.func.args_of(Op::Access, pointer).filter(|_| ty.is_scalar()) else { return value };
    let (lane, changed) = (b.number(b.type_of(index), lane.into()), change(b, value));
    let is_lane = b.apply(Op::IEq, &[index, lane]);
    b.select(is_lane, changed, value)
}

/// Direct3D's standard sample positions, in sixteenths of a pixel. The pattern for `n` samples starts at index `n`.
#[rustfmt::skip]
const SAMPLE_POSITIONS: [[i8; 2]; 32] = [
    [0, 0], [0, 0],
    [4, 4], [-4, -4],
    [-2, -6], [6, -2], [-6, 2], [2, 6],
    [1, -3], [-1, 3], [5, 1], [-3, -5], [-5, 5], [-7, -1], [3, 7], [7, -7],
    [1, 1], [-1, -3], [-3, 2], [4, -1], [-5, -2], [2, 5], [5, 3], [3, -5],
    [-2, 6], [0, -7], [-4, -6], [-6, 4], [-8, 0], [7, -4], [6, 7], [-7, -8],
];

fn sample_positions(b: &mut Builder<'_>) -> Value {
    let (cx, pair) = (&mut *b.cx, Type::vector(Scalar::F32, 2));
    let parts = SAMPLE_POSITIONS.map(|position| {
        let lanes = position.map(|sixteenths| cx.constants.number(Type::F32, f64::from(sixteenths) / 16.0));
        cx.constants.composite(pair, &lanes)
    });
    let ty = cx.types.array(pair, parts.len() as u32);
    let kind = GlobalKind::Variable(Some(cx.constants.composite(ty, &parts)));
    Value::global(cx.add_global(Global::new("sample.positions", ty.pointer(Space::Constant), kind, b.loc)))
}

fn sample_position(b: &mut Builder<'_>, table: Value, texture: Value, sample: Value) -> Value {
    let (count, sample) = (b.op(Op::TextureSamples, Type::U32, &[texture]), b.convert(sample, Scalar::U32));
    let (index, end, centre) = (b.apply(Op::IAdd, &[count, sample]), b.u32(SAMPLE_POSITIONS.len() as u32), b.u32(0));
    let tests = [b.apply(Op::ULt, &[sample, count]), b.apply(Op::ULt, &[index, end])];
    let is_listed = b.apply(Op::And, &tests);
    let index = b.select(is_listed, index, centre);
    let pointer = b.access(table, index);
    b.load(pointer)
}
