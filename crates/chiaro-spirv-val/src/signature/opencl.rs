//! The signatures of OpenCL.std.

use super::want::*;
use crate::facts::{Class, Form};
use chiaro_spirv_words::opencl::*;

/// The sizes of a scalar or vector: any, those of geometry, and those of shuffles.
const SIZES: u32 = 0b1_0000_0001_0001_1110;
const GEOMETRIC: u32 = 0b1_1110;
const SHUFFLED: u32 = 0b1_0000_0001_0001_0100;

const GENTYPE: Want = FLOATS.counts(SIZES);
const INTEGERS: Want = INTS.counts(SIZES);
const VECTOR: Want = NUMBERS.only(Form::VECTOR);
const HALF: Want = FLOAT.bits(16);
const EXPONENT: Want = INTS.bits(32).shaped();

pub fn of_opencl(number: u32) -> &'static [Want] {
    use Space::{KernelReadable, KernelWritable};
    match number {
        fract | modf | sincos => row![GENTYPE, SAME, SAME.pointer(KernelWritable)],
        frexp | lgamma_r => row![GENTYPE, SAME, EXPONENT.pointer(KernelWritable)],
        remquo => row![GENTYPE, SAME, SAME, EXPONENT.pointer(KernelWritable)],
        ilogb => row![INTEGERS.bits(32), FLOATS.shaped()],
        ldexp | pown | rootn => row![GENTYPE, SAME, EXPONENT],
        nan => row![GENTYPE, INTS.sized()],
        cross => row![FLOAT.only(Form::VECTOR).counts(0b1_1000), SAME, SAME],
        distance | length | fast_distance | fast_length => row![FLOAT, FLOATS.counts(GEOMETRIC).alike(), ANY.same(0)],
        normalize | fast_normalize => row![FLOATS.counts(GEOMETRIC), SAME],
        u_upsample | s_upsample => row![INTEGERS.bits(16 | 32 | 64), INTS.shaped(), ANY.same(0)],
        s_mad24..=u_mul24 => row![INTEGERS.bits(32), SAME, SAME, SAME],
        s_abs..=popcount | u_abs..=u_mad_hi => row![INTEGERS, SAME, SAME, SAME],
        vloadn => row![VECTOR.counts(SIZES), SIZE_T, scalar(Class::NUMBER).alike().pointer(KernelReadable)],
        vstoren => row![
            VOID,
            VECTOR.counts(SIZES),
            SIZE_T,
            scalar(Class::NUMBER).like(0, Like::SCALAR).pointer(KernelWritable)
        ],
        vload_half => row![FLOAT, SIZE_T, HALF.pointer(KernelReadable)],
        vload_halfn | vloada_halfn => row![GENTYPE.only(Form::VECTOR), SIZE_T, HALF.pointer(KernelReadable)],
        vstore_half | vstore_half_r => row![VOID, FLOAT.bits(32 | 64), SIZE_T, HALF.pointer(KernelWritable)],
        vstore_halfn | vstore_halfn_r | vstorea_halfn | vstorea_halfn_r => {
            row![VOID, GENTYPE.only(Form::VECTOR).bits(32 | 64), SIZE_T, HALF.pointer(KernelWritable)]
        }
        shuffle => row![VECTOR.counts(SHUFFLED), VECTOR.counts(SHUFFLED).alike(), INTS.sized()],
        shuffle2 => row![VECTOR.counts(SHUFFLED), VECTOR.counts(SHUFFLED).alike(), ANY.same(0), INTS.sized()],
        printf => row![I32, ANY.pointer(KernelReadable)],
        prefetch => row![VOID, NUMBERS.counts(SIZES).pointer(Space::Global), SIZE_T],
        bitselect => row![NUMBERS.counts(SIZES), SAME, SAME, SAME],
        select => row![NUMBERS.counts(SIZES), SAME, SAME, INTS.sized()],
        _ => row![GENTYPE, SAME, SAME, SAME],
    }
}
