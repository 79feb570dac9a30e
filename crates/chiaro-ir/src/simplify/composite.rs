//! Putting composites together and taking them apart.
//!
//! Each lane of a vector is traced to where it was computed. If one instruction can gather the lanes from there, it
//! replaces the one asked for, and those in between may die.

use smallvec::{SmallVec, smallvec};

use crate::immediate::{lane_at, pack_lanes};
use crate::{Builder, Constant, Op, Type, Value};

type Parts = SmallVec<[Value; 4]>;
type Lanes = SmallVec<[Lane; 4]>;

/// How many instructions a trace looks through.
const MAX_DEPTH: usize = 12;
/// The most parts that are traced to simplify one instruction.
const MAX_PARTS: u32 = 16;

/// Where a lane can be had: as a scalar, from a vector, or both. The other is absent.
#[derive(Clone, Copy, PartialEq)]
struct Lane {
    scalar: Value,
    vector: Value,
    index: u32,
}

impl Lane {
    fn of_scalar(b: &Builder<'_>, scalar: Value) -> Lane {
        match b.func.args_of(Op::Extract, scalar) {
            Some(&[vector]) if b.type_of(vector).is_vector() => Lane { scalar, vector, index: b.func.inst(scalar).imm },
            _ => Lane { scalar, vector: Value::ABSENT, index: 0 },
        }
    }

    fn trace(b: &mut Builder<'_>, mut vector: Value, mut index: u32) -> Lane {
        for _ in 0..MAX_DEPTH {
            if vector.is_constant() {
                return Lane { scalar: b.cx.constant_part(vector, index), vector: Value::ABSENT, index: 0 };
            }
            let Some(inst) = b.func.definition(vector) else { break };
            let args = b.func.args(vector);
            (vector, index) = match inst.op {
                Op::Splat => return Lane::of_scalar(b, args[0]),
                Op::Insert if inst.imm == index => return Lane::of_scalar(b, args[1]),
                Op::Insert => (args[0], index),
                Op::Shuffle => locate(b, args, lane_at(inst.imm, index)),
                Op::Construct if args.len() == inst.ty.lanes() as usize => (args[index as usize], 0),
                Op::Construct => locate(b, args, index),
                _ => break,
            };
            if b.type_of(vector).is_scalar() {
                return Lane::of_scalar(b, vector);
            }
        }
        Lane { scalar: Value::ABSENT, vector, index }
    }

    fn of_part(b: &mut Builder<'_>, part: Value, index: u32) -> Lane {
        if b.type_of(part).is_scalar() { Lane::of_scalar(b, part) } else { Lane::trace(b, part, index) }
    }
}

/// The part that holds a lane of parts laid end to end, and the lane within it.
fn locate(b: &Builder<'_>, parts: &[Value], mut index: u32) -> (Value, u32) {
    for &part in parts {
        match index.checked_sub(b.type_of(part).lanes()) {
            Some(rest) => index = rest,
            None => return (part, index),
        }
    }
    unreachable!("the lane is within the parts")
}

/// The vector of these lanes, if it takes at most one instruction.
fn gather(b: &mut Builder<'_>, ty: Type, lanes: &[Lane]) -> Option<Value> {
    let first = lanes[0];
    if lanes.iter().all(|lane| lane.scalar.is_constant()) {
        return Some(constant(b, ty, &lanes.iter().map(|lane| lane.scalar).collect::<Parts>()));
    }
    if whole_vector(b, lanes) == Some(lanes.len()) {
        return Some(first.vector);
    }
    if lanes.len() > 1 && first.scalar != Value::ABSENT && lanes.iter().all(|lane| lane.scalar == first.scalar) {
        return Some(b.unsimplified(Op::Splat, ty, &[first.scalar], 0));
    }
    gather_by_shuffle(b, ty, lanes).or_else(|| {
        let (mut parts, mut rest) = (Parts::new(), lanes);
        while let Some(lane) = rest.first() {
            let (part, count) = whole_vector(b, rest).map_or((lane.scalar, 1), |count| (lane.vector, count));
            parts.push(part.present()?);
            rest = &rest[count..];
        }
        Some(b.unsimplified(Op::Construct, ty, &parts, 0))
    })
}

/// How many lanes the first lane's vector has, if the list starts with all of them in order.
fn whole_vector(b: &Builder<'_>, lanes: &[Lane]) -> Option<usize> {
    let vector = lanes[0].vector.present()?;
    let count = b.type_of(vector).lanes() as usize;
    lanes.get(..count)?.iter().zip(0..).all(|(lane, at)| (lane.vector, lane.index) == (vector, at)).then_some(count)
}

/// From two vectors, or from one and some constants.
fn gather_by_shuffle(b: &mut Builder<'_>, ty: Type, lanes: &[Lane]) -> Option<Value> {
    if !(2..=4).contains(&lanes.len()) {
        return None;
    }
    let (mut sources, mut constants) = (Parts::new(), Parts::new());
    for lane in lanes {
        if lane.scalar.is_constant() {
            constants.push(lane.scalar);
        } else if !sources.contains(&lane.vector) {
            sources.push(Some(lane.vector).filter(|&it| (2..=MAX_PARTS).contains(&b.type_of(it).lanes()))?);
        }
    }
    if sources.len() + usize::from(!constants.is_empty()) > 2 {
        return None;
    }
    if let Some(&filler) = constants.first() {
        constants.resize(constants.len().max(2), filler);
        sources.push(constant(b, Type::vector(ty.element()?, constants.len() as u32), &constants));
    }
    sources.resize(2, Value::ABSENT);
    let second = b.type_of(sources[0]).lanes();
    let pick = |lane: &Lane| match constants.iter().position(|&it| it == lane.scalar) {
        Some(at) => second as u8 + at as u8,
        None if lane.vector == sources[0] => lane.index as u8,
        None => (second + lane.index) as u8,
    };
    let picks: SmallVec<[u8; 4]> = lanes.iter().map(pick).collect();
    Some(b.unsimplified(Op::Shuffle, ty, &sources, pack_lanes(&picks)))
}

fn constant(b: &mut Builder<'_>, ty: Type, parts: &[Value]) -> Value {
    let constants = &mut b.cx.constants;
    if !parts.is_empty() && parts.iter().all(|&part| constants.is_undef(part)) {
        return constants.undef(ty);
    }
    constants.composite(ty, parts)
}

pub(super) fn construct(b: &mut Builder<'_>, ty: Type, parts: &[Value]) -> Option<Value> {
    let all_constant = parts.iter().all(|part| part.is_constant());
    if ty.is_vector() && (ty.lanes() <= MAX_PARTS || all_constant) {
        let mut lanes = Lanes::new();
        for &part in parts {
            lanes.extend((0..b.type_of(part).lanes()).map(|index| Lane::of_part(b, part, index)));
        }
        return gather(b, ty, &lanes);
    }
    if all_constant {
        return Some(constant(b, ty, parts));
    }
    let whole = b.func.args_of(Op::Extract, parts[0])?[0];
    let in_place = |(&part, at)| b.func.args_of(Op::Extract, part) == Some(&[whole]) && b.func.inst(part).imm == at;
    (b.type_of(whole) == ty && parts.iter().zip(0..).all(in_place)).then_some(whole)
}

pub(super) fn splat(b: &mut Builder<'_>, ty: Type, scalar: Value) -> Option<Value> {
    match ty.lanes() as usize {
        1 => construct(b, ty, &[scalar]),
        lanes => scalar.is_constant().then(|| constant(b, ty, &Parts::from_elem(scalar, lanes))),
    }
}

pub(super) fn extract(b: &mut Builder<'_>, ty: Type, composite: Value, index: u32) -> Option<Value> {
    if b.type_of(composite).is_vector() {
        let lane = Lane::trace(b, composite, index);
        return lane.scalar.present().or_else(|| Some(b.unsimplified(Op::Extract, ty, &[lane.vector], lane.index)));
    }
    let mut source = composite;
    for _ in 0..MAX_DEPTH {
        if source.is_constant() {
            return Some(b.cx.constant_part(source, index));
        }
        match b.func.definition(source).map(|inst| (inst.op, inst.imm)) {
            Some((Op::Construct, _)) => return Some(b.func.args(source)[index as usize]),
            Some((Op::Insert, at)) if at == index => return Some(b.func.args(source)[1]),
            Some((Op::Insert, _)) => source = b.func.args(source)[0],
            _ => break,
        }
    }
    Some(b.unsimplified(Op::Extract, ty, &[source], index))
}

pub(super) fn insert(b: &mut Builder<'_>, ty: Type, composite: Value, part: Value, index: u32) -> Option<Value> {
    if b.func.args_of(Op::Extract, part) == Some(&[composite]) && b.func.inst(part).imm == index {
        return Some(composite);
    }
    let count = b.cx.types.part_count(ty).filter(|&count| count <= MAX_PARTS)?;
    if ty.is_vector() {
        let lane = |at| if at == index { Lane::of_scalar(b, part) } else { Lane::trace(b, composite, at) };
        let lanes: Lanes = (0..count).map(lane).collect();
        if let Some(vector) = gather(b, ty, &lanes) {
            return Some(vector);
        }
    } else if let Some(mut parts) = known_parts(b, composite, count, index) {
        parts[index as usize] = part;
        return Some(b.op(Op::Construct, ty, &parts));
    }
    let inner = b.func.args_of(Op::Insert, composite).filter(|_| b.func.inst(composite).imm == index)?[0];
    Some(b.insert(inner, index, part))
}

/// The parts of a matrix or an aggregate, if all but the one at `unwanted` are at hand.
fn known_parts(b: &mut Builder<'_>, mut composite: Value, count: u32, unwanted: u32) -> Option<Parts> {
    let mut parts: Parts = smallvec![Value::ABSENT; count as usize];
    parts[unwanted as usize] = composite;
    for _ in 0..MAX_DEPTH {
        let Some(&[inner, part]) = b.func.args_of(Op::Insert, composite) else { break };
        let slot = &mut parts[b.func.inst(composite).imm as usize];
        (*slot, composite) = (slot.present().unwrap_or(part), inner);
    }
    for (slot, at) in parts.iter_mut().zip(0..).filter(|(slot, _)| **slot == Value::ABSENT) {
        *slot = match composite.is_constant() {
            true => b.cx.constant_part(composite, at),
            false => b.func.args_of(Op::Construct, composite)?[at as usize],
        };
    }
    Some(parts)
}

pub(super) fn shuffle(b: &mut Builder<'_>, ty: Type, sources: &[Value], picks: u32) -> Option<Value> {
    let mut lanes = Lanes::new();
    for at in 0..ty.lanes() {
        let (source, index) = locate(b, sources, lane_at(picks, at));
        lanes.push(Lane::of_part(b, source, index));
    }
    gather(b, ty, &lanes)
}

/// A `select` whose condition is a constant vector.
pub(super) fn blend(b: &mut Builder<'_>, ty: Type, condition: Value, arms: [Value; 2]) -> Option<Value> {
    let Some(Constant::Composite(conditions)) = b.cx.constants.get(condition) else { return None };
    let arm = |&holds| arms[usize::from(b.cx.constants.bits(holds) != Some(1))];
    let chosen: Parts = conditions.iter().map(arm).collect();
    let lanes: Lanes = chosen.iter().zip(0..).map(|(&arm, at)| Lane::trace(b, arm, at)).collect();
    gather(b, ty, &lanes)
}

/// `extract_dynamic` or `insert_dynamic`, whose index is the last operand.
pub(super) fn dynamic(b: &mut Builder<'_>, op: Op, args: &[Value]) -> Option<Value> {
    let (composite, index) = (args[0], args[args.len() - 1]);
    let count = b.cx.types.part_count(b.type_of(composite))?;
    let is_extract = op == Op::ExtractDynamic;
    let index = match b.cx.constants.bits(index) {
        Some(index) => index,
        None if count == 1 || is_extract && b.func.args_of(Op::Splat, composite).is_some() => 0,
        None if is_extract && b.cx.constants.uniform_bits(composite).is_some() => 0,
        None => return None,
    };
    Some(match (is_extract, index < count.into()) {
        (true, true) => b.extract(composite, index as u32),
        (true, false) => b.extract(composite, count - 1),
        (false, true) => b.insert(composite, index as u32, args[1]),
        (false, false) => composite,
    })
}
