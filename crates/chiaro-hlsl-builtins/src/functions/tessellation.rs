//! The functions that correct tessellation factors for a hull shader's partitioning.

use chiaro_ir::entry::Partitioning;
use chiaro_ir::{Op, Scalar, Value};
use chiaro_source::Result;

use crate::emit::Emit;
use crate::signature::Lowering::Checked;
use crate::signature::*;

const TRIANGLE: &[Param] = &[FLOAT3, FLOAT, FLOAT3.out(), FLOAT.out(), FLOAT.out()];
const QUAD: &[Param] = &[FLOAT4, FLOAT, FLOAT4.out(), FLOAT2.out(), FLOAT2.out()];
const QUAD_BY_AXIS: &[Param] = &[FLOAT4, FLOAT2, FLOAT4.out(), FLOAT2.out(), FLOAT2.out()];

const AVERAGE: Lowering = Checked(|e| process(e, Op::FAdd));
const MAXIMUM: Lowering = Checked(|e| process(e, Op::FMax));
const MINIMUM: Lowering = Checked(|e| process(e, Op::FMin));

intrinsics! {
    pub fn find {
        Process2DQuadTessFactorsAvg: plain(VOID, QUAD_BY_AXIS, AVERAGE);
        Process2DQuadTessFactorsMax: plain(VOID, QUAD_BY_AXIS, MAXIMUM);
        Process2DQuadTessFactorsMin: plain(VOID, QUAD_BY_AXIS, MINIMUM);
        ProcessIsolineTessFactors: plain(VOID, &[FLOAT, FLOAT, FLOAT.out(), FLOAT.out()], Checked(isoline));
        ProcessQuadTessFactorsAvg: plain(VOID, QUAD, AVERAGE);
        ProcessQuadTessFactorsMax: plain(VOID, QUAD, MAXIMUM);
        ProcessQuadTessFactorsMin: plain(VOID, QUAD, MINIMUM);
        ProcessTriTessFactorsAvg: plain(VOID, TRIANGLE, AVERAGE);
        ProcessTriTessFactorsMax: plain(VOID, TRIANGLE, MAXIMUM);
        ProcessTriTessFactorsMin: plain(VOID, TRIANGLE, MINIMUM);
    }
}

/// Below this, a fractional odd inside factor is raised toward the edges'.
const ODD_THRESHOLD: f64 = 3.0;

fn partitioning(e: &Emit) -> Result<Partitioning> {
    e.unit.partitioning.ok_or_else(|| e.error("tessellation factors can only be processed in a hull shader"))
}

fn range(partitioning: Partitioning) -> (f64, f64) {
    match partitioning {
        Partitioning::Integer | Partitioning::Pow2 => (1.0, 64.0),
        Partitioning::FractionalOdd => (1.0, 63.0),
        Partitioning::FractionalEven => (2.0, 64.0),
    }
}

fn clamp(e: &mut Emit, value: Value, (low, high): (f64, f64)) -> Value {
    let raised = e.with_number(Op::FMax, value, low);
    e.with_number(Op::FMin, raised, high)
}

fn round_up(e: &mut Emit, factor: Value, partitioning: Partitioning) -> Value {
    const MANTISSA: u32 = 0x7F_FFFF;
    match partitioning {
        Partitioning::Integer => e.b.apply(Op::Ceil, &[factor]),
        Partitioning::Pow2 => {
            let ty = e.b.type_of(factor);
            let bits = e.b.op(Op::Bitcast, ty.with_element(Scalar::U32), &[factor]);
            let carried = e.with_number(Op::IAdd, bits, MANTISSA.into());
            let power = e.with_number(Op::And, carried, (!MANTISSA).into());
            e.b.op(Op::Bitcast, ty, &[power])
        }
        _ => factor,
    }
}

fn isoline(e: &mut Emit) -> Result<Value> {
    let partitioning = partitioning(e)?;
    for index in 0..2 {
        let clamped = clamp(e, e.args[index], range(partitioning));
        let rounded = round_up(e, clamped, partitioning);
        e.set(e.args[index + 2], rounded);
    }
    Ok(Value::ABSENT)
}

/// The average, maximum or minimum of some edges' factors.
fn reduce(e: &mut Emit, op: Op, edges: &[Value]) -> Value {
    let combined = e.combine(op, edges);
    if op == Op::FAdd { e.with_number(Op::FMul, combined, 1.0 / edges.len() as f64) } else { combined }
}

/// Where `factor` is under the threshold, gives `substitute`, but no more than the threshold.
fn raise_small(e: &mut Emit, factor: Value, substitute: Value) -> Value {
    let small = e.with_number(Op::FLt, factor, ODD_THRESHOLD);
    let capped = e.with_number(Op::FMin, substitute, ODD_THRESHOLD);
    e.b.select(small, capped, factor)
}

fn process(e: &mut Emit, op: Op) -> Result<Value> {
    let partitioning = partitioning(e)?;
    let (range, scale_type) = (range(partitioning), e.arg_type(1));
    let clamped = clamp(e, e.args[0], range);
    let rounded = round_up(e, clamped, partitioning);
    e.set(e.args[2], rounded);

    let edges = e.with_number(Op::FMax, e.args[0], range.0);
    let edges = e.b.scalars(edges);
    let per_axis = edges.chunks(edges.len() / scale_type.lanes() as usize);
    let unscaled: Vec<Value> = per_axis.map(|edges| reduce(e, op, edges)).collect();
    let unscaled = e.b.assemble(scale_type, &unscaled);
    let scale = clamp(e, e.args[1], (0.0, 1.0));
    let scaled = e.b.apply(Op::FMul, &[unscaled, scale]);
    let mut inside = clamp(e, scaled, range);
    if partitioning == Partitioning::FractionalOdd {
        let unscaled = clamp(e, unscaled, range);
        inside = raise_small(e, inside, unscaled);
        if scale_type.is_vector() {
            let axes = e.b.scalars(inside);
            let larger = e.combine(Op::FMax, &axes);
            let larger = e.b.splat(scale_type, larger);
            inside = raise_small(e, inside, larger);
        }
    }
    if scale_type.is_scalar() {
        inside = e.b.splat(e.arg_type(3).pointee(), inside);
    }
    let rounded = round_up(e, inside, partitioning);
    e.set(e.args[3], rounded);
    Ok(e.set(e.args[4], inside))
}
