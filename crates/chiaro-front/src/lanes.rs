//! Reading and writing swizzles. A matrix's lane is 4 times its row, plus its column.

use chiaro_ir::immediate::pack_lanes;
use chiaro_ir::{Builder, Op, Scalar, Space, Type, Value};
use smallvec::SmallVec;

/// Some lanes of a numeric value, as a value of type `ty`.
pub fn pick(b: &mut Builder<'_>, whole: Value, lanes: &[u8], ty: Type) -> Value {
    let from = b.type_of(whole);
    if from.is_scalar() {
        return b.splat(ty, whole);
    }
    if from.is_vector() {
        return b.swizzle(whole, lanes);
    }
    let scalar = |&lane: &u8| {
        let row = b.extract(whole, (lane / 4).into());
        b.extract(row, (lane % 4).into())
    };
    let scalars: SmallVec<[Value; 4]> = lanes.iter().map(scalar).collect();
    b.assemble(ty, &scalars)
}

/// The lane that a swizzle has at an index that is known only at run time.
pub fn at_index(b: &mut Builder<'_>, lanes: &[u8], index: Value) -> Value {
    let lanes: SmallVec<[Value; 4]> = lanes.iter().map(|&lane| b.u32(lane.into())).collect();
    let table = b.op(Op::Construct, Type::vector(Scalar::U32, lanes.len() as u32), &lanes);
    b.op(Op::ExtractDynamic, Type::U32, &[table, index])
}

/// A pointer to one lane of a vector or a matrix.
pub fn pointer(b: &mut Builder<'_>, mut whole: Value, lane: u8) -> Value {
    if b.type_of(whole).pointee().is_matrix() {
        whole = b.access_at(whole, (lane / 4).into());
    }
    b.access_at(whole, (lane % 4).into())
}

/// A vector with some lanes replaced.
pub fn replace(b: &mut Builder<'_>, old: Value, lanes: &[u8], new: Value) -> Value {
    let ty = b.type_of(old);
    if lanes.len() == 1 || ty.lanes() > 4 {
        return lanes
            .iter()
            .zip(b.scalars(new))
            .fold(old, |vector, (&lane, scalar)| b.insert(vector, lane.into(), scalar));
    }
    let width = ty.lanes() as u8;
    let source = |lane| lanes.iter().position(|&it| it == lane).map_or(lane, |position| width + position as u8);
    let sources: SmallVec<[u8; 4]> = (0..width).map(source).collect();
    b.op_imm(Op::Shuffle, ty, &[old, new], pack_lanes(&sources))
}

/// Writes some lanes of a vector or a matrix in memory. Lanes that other threads may own are left alone.
pub fn store(b: &mut Builder<'_>, whole: Value, lanes: &[u8], value: Value) {
    let ty = b.type_of(whole);
    let is_ours = matches!(ty.space(), Some(Space::Function | Space::Private));
    if lanes.len() == 1 || ty.pointee().is_matrix() || !is_ours && lanes.len() < ty.pointee().lanes() as usize {
        for (&lane, scalar) in lanes.iter().zip(b.scalars(value)) {
            let lane = pointer(b, whole, lane);
            b.store(lane, scalar);
        }
    } else {
        let old = b.load(whole);
        let new = replace(b, old, lanes, value);
        b.store(whole, new);
    }
}
