//! Building composites and taking them apart.

use crate::facts::{Facts, Form, Site, Type};
use chiaro_spirv_words::op::*;
use rustc_hash::FxHashSet;

const MOST_INDEXES: usize = 255;

#[inline]
pub fn check(at: Site) {
    let result = at.result();
    match at.op {
        CompositeConstruct => check_constituents(at, true),
        CompositeConstructReplicateEXT => check_constituents(at, false),
        CompositeExtract => {
            let found = walk(at, at.operand(0), at.args_from(1));
            check!(
                at,
                found.is_none_or(|found| found.is(result)),
                "the result type must be that of the part that is extracted"
            );
        }
        CompositeInsert => {
            let found = walk(at, result, at.args_from(2));
            check!(
                at,
                found.is_none_or(|found| found.is(at.operand(0))),
                "the object must have the type of the part that it replaces"
            );
        }
        VectorShuffle => {
            let (picks, a, b) = (at.args_from(2), at.operand(0).count, at.operand(1).count);
            check!(
                at,
                result.count == 0 || picks.len() == result.count as usize,
                "each of the result's components needs one index"
            );
            let within = a == 0 || b == 0 || picks.iter().all(|&pick| pick == u32::MAX || pick < a.saturating_add(b));
            check!(at, within, "an index is past the end of the two vectors");
        }
        CopyObject => return check!(at, result.op != TypeVoid, "a void value cannot be copied"),
        CopyLogical => {
            let source = at.operand(0);
            check!(
                at,
                !source.is(result) && logically_match(&at, source, result),
                "the types must differ, but match logically"
            );
        }
        AbortKHR => {
            let matches = logically_match(&at, at.ty(at.arg(0)), at.operand(1));
            return check!(at, matches, "the message must logically match the message type");
        }
        Undef | PoisonKHR => check!(at, result.op != TypeVoid, "a void value cannot be made"),
        VectorExtractDynamic | VectorInsertDynamic => {}
        _ => return,
    }
    check!(
        at,
        !result.holds.intersects(at.storage_only),
        "without the capability for its 8- or 16-bit type, this value can only be loaded"
    );
}

/// How many parts a composite has, if that is known.
fn length(facts: &Facts, ty: &Type) -> Option<u64> {
    match ty.op {
        TypeStruct => Some(ty.args.len() as u64),
        TypeArray => facts.length(ty),
        _ => Some(ty.count.into()).filter(|&count| count != 0),
    }
}

/// The type of a composite's part. It is the empty type if there is no such part.
#[inline]
pub fn part<'a>(facts: &'a Facts, ty: &Type, index: u64) -> &'a Type<'a> {
    match ty.op {
        TypeStruct => facts.ty(ty.arg(usize::try_from(index).unwrap_or(usize::MAX))),
        TypeTensorARM => facts.ty(0),
        _ => facts.element(ty),
    }
}

fn walk<'a>(at: Site<'a>, mut ty: &'a Type<'a>, indexes: &[u32]) -> Option<&'a Type<'a>> {
    require!(at, (1..=MOST_INDEXES).contains(&indexes.len()), "there must be from 1 to {MOST_INDEXES} indexes");
    for &index in indexes {
        let next = part(at.facts, ty, index.into());
        require!(
            at,
            next.id != 0 && length(&at, ty).is_none_or(|length| u64::from(index) < length),
            "%{} has no part {index}",
            ty.id
        );
        ty = next;
    }
    Some(ty)
}

/// Checks that the operands make up the result. With `flatten`, vectors can give a vector several components.
pub fn check_constituents(at: Site, flatten: bool) {
    let result = at.result();
    if result.op == TypeTensorARM {
        return super::tensors::check_constituents(at);
    }
    let composite = matches!(result.op, TypeStruct | TypeArray) || !(result.form - Form::SCALAR).is_empty();
    require!(at, composite, "the result type must be a composite");
    if matches!(
        at.op,
        CompositeConstructReplicateEXT | ConstantCompositeReplicateEXT | SpecConstantCompositeReplicateEXT
    ) {
        let fits = (0..if result.op == TypeStruct { result.args.len() } else { 1 })
            .all(|index| part(&at, result, index as u64).is(at.operand(0)));
        return check!(at, fits, "the value must have the type of every part of the result");
    }
    let (mut given, mut known) = (0, true);
    for &id in at.args {
        let (ty, wanted) = (at.value(id), part(&at, result, given));
        let spreads = flatten && result.is_vector() && ty.is_vector() && ty.scalar == wanted.id;
        require!(at, ty.is(wanted) || spreads || wanted.id == 0, "the constituent %{id} must be a %{}", wanted.id);
        known &= !spreads || ty.count != 0;
        given += if spreads { u64::from(ty.count) } else { 1 };
    }
    let wanted = if result.is_cooperative() { Some(1) } else { length(&at, result) };
    if let Some(wanted) = wanted.filter(|_| known) {
        check!(at, given == wanted, "the result has {wanted} parts, but {given} are given");
    }
    check!(
        at,
        !flatten || result.op != TypeVector || at.args.len() >= 2,
        "a vector is made of at least two constituents"
    );
}

/// Whether two types differ only in the decorations and identity of their arrays and structs.
pub fn logically_match(facts: &Facts, a: &Type, b: &Type) -> bool {
    let (mut pending, mut seen) = (vec![(a.id, b.id)], FxHashSet::default());
    while let Some((a, b)) = pending.pop() {
        let (a, b) = (facts.ty(a), facts.ty(b));
        match (a.op, b.op) {
            _ if a.is(b) || !seen.insert((a.id, b.id)) => {}
            (TypeArray, TypeArray) if a.arg(1) == b.arg(1) => pending.push((a.arg(0), b.arg(0))),
            (TypeStruct, TypeStruct) if a.args.len() == b.args.len() => {
                pending.extend(a.args.iter().copied().zip(b.args.iter().copied()))
            }
            _ => return false,
        }
    }
    true
}
