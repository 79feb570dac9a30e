//! The `ISG1`, `OSG1` and `PSG1` parts: a signature row by row, in Direct3D's numbering.

use super::PartBytes;
use crate::shader::*;

const HEADER_BYTES: usize = 8;
const ROW_BYTES: usize = 32;

/// Direct3D's number for a component type. Early validators have none for a Boolean.
pub(super) fn component_number(component: ComponentType, shader: &Shader) -> u8 {
    use ComponentType::*;
    let component = if component == I1 && shader.validator_at_least(5) { U32 } else { component };
    [U32, I32, F32, U16, I16, F16, U64, I64, F64].iter().position(|&it| it == component).map_or(0, |at| at as u8 + 1)
}

/// Direct3D's number for the system value in one of an element's rows.
fn system_value(kind: Semantic, domain: Domain, row: u32) -> u32 {
    use Semantic::*;
    match (kind, domain) {
        (Arbitrary, _) | (TessFactor | InsideTessFactor, Domain::Undefined) | (InsideTessFactor, Domain::Isoline) => 0,
        (Position, _) => 1,
        (ClipDistance, _) => 2,
        (CullDistance, _) => 3,
        (RenderTargetArrayIndex, _) => 4,
        (ViewportArrayIndex, _) => 5,
        (VertexId, _) => 6,
        (PrimitiveId, _) => 7,
        (InstanceId, _) => 8,
        (IsFrontFace, _) => 9,
        (SampleIndex, _) => 10,
        (TessFactor, Domain::Quad) => 11,
        (InsideTessFactor, Domain::Quad) => 12,
        (TessFactor, Domain::Triangle) => 13,
        (InsideTessFactor, Domain::Triangle) => 14,
        (TessFactor, Domain::Isoline) => 15 + u32::from(row == 0),
        (Barycentrics, _) => 23,
        (ShadingRate, _) => 24,
        (CullPrimitive, _) => 25,
        (Target, _) => 64,
        (Depth, _) => 65,
        (Coverage, _) => 66,
        (DepthGreaterEqual, _) => 67,
        (DepthLessEqual, _) => 68,
        (InnerCoverage, _) => 70,
        _ => 69,
    }
}

/// A row's fields, in the order of the part.
type Row = [u32; 8];

pub(super) fn write(shader: &Shader, entry: &Entry, side: Side, native_16bit: bool) -> Vec<u8> {
    let (point, signature) = (SigPoint::of(entry.kind, side), entry.signature(side));
    let is_listed = |element: &Element| {
        let role = point.map(|point| element.interpretation(point));
        !matches!(role, None | Some(Interpretation::Unavailable | Interpretation::NotInSignature))
    };
    let count: usize = signature.iter().filter(|it| is_listed(it)).map(|element| element.indices.len()).sum();
    let (mut rows, mut text) = (Vec::<Row>::with_capacity(count), Vec::new());
    let mut names = rustc_hash::FxHashMap::default();
    for element in signature {
        let next = (HEADER_BYTES + ROW_BYTES * count + text.len()) as u32;
        let shared = shader.validator_at_least(7) || element.kind != Semantic::Arbitrary;
        let name = if shared { *names.entry(&element.name).or_insert(next) } else { next };
        if name == next {
            text.extend(element.name.bytes().chain([0]));
        }
        let used = element.usage_mask << element.first_column();
        let usage = match (point.is_some_and(SigPoint::is_input), shader.validator_at_least(5)) {
            (true, true) => used,
            (true, false) => 0,
            (false, true) => !used & 0xf,
            (false, false) => !element.mask(),
        };
        let precision = match element.component {
            _ if native_16bit => 0,
            ComponentType::F16 => 1,
            ComponentType::I16 => 4,
            ComponentType::U16 => 5,
            _ => 0,
        };
        rows.extend((0..).zip(&element.indices).filter(|_| is_listed(element)).map(|(row, &index)| {
            [
                element.stream,
                name,
                index,
                system_value(element.kind, entry.tessellation.domain, row),
                component_number(element.component, shader).into(),
                element.start.map_or(u32::MAX, |start| start.0.wrapping_add(row)),
                u32::from(element.mask()) | u32::from(usage) << 8,
                precision,
            ]
        }));
    }
    partition(&mut rows);
    rows.sort_by_key(order);

    let mut bytes = Vec::with_capacity(HEADER_BYTES + ROW_BYTES * count + text.len() + 3);
    bytes.words(&[count as u32, HEADER_BYTES as u32]);
    bytes.words(rows.as_flattened());
    bytes.extend(text);
    if shader.validator_at_least(7) {
        bytes.pad();
    }
    bytes
}

fn order(&[stream, name, _, _, _, register, ..]: &Row) -> (u32, u32, u32) {
    (stream, register, name)
}

/// Rows of one name and register have no defined order, yet the validator compares bytes. It orders them by a quicksort
/// on the median of three that leaves runs of 16 to a stable sort, and this moves them as that does.
fn partition(mut rows: &mut [Row]) {
    while rows.len() > 16 {
        let ([a, b, c], less) =
            ([1, rows.len() / 2, rows.len() - 1], |a: usize, b: usize| order(&rows[a]) < order(&rows[b]));
        let (low, high) = if less(a, b) { (a, b) } else { (b, a) };
        let median = if less(high, c) {
            high
        } else if less(low, c) {
            c
        } else {
            low
        };
        rows.swap(0, median);
        let (pivot, mut left, mut right) = (order(&rows[0]), 1, rows.len());
        loop {
            left += rows[left..].iter().take_while(|row| order(row) < pivot).count();
            right -= 1 + rows[..right].iter().rev().take_while(|row| pivot < order(row)).count();
            if left >= right {
                break;
            }
            rows.swap(left, right);
            left += 1;
        }
        let (head, tail) = rows.split_at_mut(left);
        let (shorter, longer) = if head.len() < tail.len() { (head, tail) } else { (tail, head) };
        partition(shorter);
        rows = longer;
    }
}
