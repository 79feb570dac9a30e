//! Operations across the lanes of a wave or a quad.

use chiaro_hlsl_decl::Base;
use chiaro_ir::immediate::{Combine, QuadDirection};
use chiaro_ir::{Builtin, Op, Value};
use smallvec::SmallVec;

use super::memory::{maximum, minimum};
use super::stages::system_value;
use crate::emit::Emit;
use crate::signature::Class::{Any, Integer, Numeric, Unsigned};
use crate::signature::Lowering::With;
use crate::signature::*;

const fn reduce(class: Class, how: Combine) -> Overload {
    generic(class, T, &[T], Lowering::Op(Op::WaveReduce, how as u32))
}

const fn across(direction: QuadDirection) -> Overload {
    generic(Numeric, T, &[T], Lowering::Op(Op::QuadReadAcross, direction as u32))
}

intrinsics! {
    pub fn find {
        QuadAll: plain(BOOL, &[BOOL], op(Op::QuadAll));
        QuadAny: plain(BOOL, &[BOOL], op(Op::QuadAny));
        QuadReadAcrossDiagonal: across(QuadDirection::Diagonal);
        QuadReadAcrossX: across(QuadDirection::X);
        QuadReadAcrossY: across(QuadDirection::Y);
        QuadReadLaneAt: generic(Numeric, T, &[T, UINT], op(Op::QuadReadLane));
        WaveActiveAllEqual: generic(Any, shaped(Base::Bool), &[T], op(Op::WaveAllEqual));
        WaveActiveAllTrue: plain(BOOL, &[BOOL], op(Op::WaveAll));
        WaveActiveAnyTrue: plain(BOOL, &[BOOL], op(Op::WaveAny));
        WaveActiveBallot: plain(UINT4, &[BOOL], op(Op::WaveBallot));
        WaveActiveBitAnd: reduce(Unsigned, Combine::And);
        WaveActiveBitOr: reduce(Unsigned, Combine::Or);
        WaveActiveBitXor: reduce(Unsigned, Combine::Xor);
        WaveActiveCountBits: plain(UINT, &[BOOL], With(|e| count_bits(e, false)));
        WaveActiveMax: generic(Numeric, T, &[T], With(|e| e.direct(Op::WaveReduce, maximum(e, 0) as u32)));
        WaveActiveMin: generic(Numeric, T, &[T], With(|e| e.direct(Op::WaveReduce, minimum(e, 0) as u32)));
        WaveActiveProduct: reduce(Numeric, Combine::Mul);
        WaveActiveSum: reduce(Numeric, Combine::Add);
        WaveGetLaneCount: system_value(UINT, Builtin::WaveLaneCount);
        WaveGetLaneIndex: system_value(UINT, Builtin::WaveLaneIndex);
        WaveIsFirstLane: plain(BOOL, &[], op(Op::WaveIsFirstLane));
        WaveMatch: generic(Numeric, UINT4, &[T], With(matching_lanes));
        WaveMultiPrefixBitAnd: generic(Integer, T, &[T, UINT4], With(|e| prefix(e, Combine::And)));
        WaveMultiPrefixBitOr: generic(Integer, T, &[T, UINT4], With(|e| prefix(e, Combine::Or)));
        WaveMultiPrefixBitXor: generic(Integer, T, &[T, UINT4], With(|e| prefix(e, Combine::Xor)));
        WaveMultiPrefixCountBits: plain(UINT, &[BOOL, UINT4], With(|e| count_bits(e, true)));
        WaveMultiPrefixProduct: generic(Numeric, T, &[T, UINT4], With(|e| prefix(e, Combine::Mul)));
        WaveMultiPrefixSum: generic(Numeric, T, &[T, UINT4], With(|e| prefix(e, Combine::Add)));
        WavePrefixCountBits: plain(UINT, &[BOOL], With(|e| count_bits(e, true)));
        WavePrefixProduct: generic(Numeric, T, &[T], With(|e| prefix(e, Combine::Mul)));
        WavePrefixSum: generic(Numeric, T, &[T], With(|e| prefix(e, Combine::Add)));
        WaveReadLaneAt: generic(Any, T, &[T, UINT], op(Op::WaveReadLane));
        WaveReadLaneFirst: generic(Any, T, &[T], op(Op::WaveReadFirst));
    }
}

fn count_bits(e: &mut Emit, below_this_lane: bool) -> Value {
    e.b.op_imm(Op::WaveCountBits, e.ty, &[e.args[0], e.optional(1)], below_this_lane.into())
}

fn prefix(e: &mut Emit, how: Combine) -> Value {
    let (rows, mask) = (e.rows(e.args[0]), e.optional(1));
    let scan = |row| e.b.op_imm(Op::WavePrefix, e.b.type_of(row), &[row, mask], how as u32);
    let rows: SmallVec<[Value; 4]> = rows.into_iter().map(scan).collect();
    if e.ty.is_matrix() { e.b.op(Op::Construct, e.ty, &rows) } else { rows[0] }
}

fn matching_lanes(e: &mut Emit) -> Value {
    let mut masks = e.rows(e.args[0]);
    masks.iter_mut().for_each(|row| *row = e.b.op(Op::WaveMatch, e.ty, &[*row]));
    e.combine(Op::And, &masks)
}
