//! Reinterpreting, counting and packing bits.

use chiaro_hlsl_decl::Base;
use chiaro_ir::{Op, Scalar, Value};
use chiaro_source::Result;
use smallvec::SmallVec;

use crate::emit::Emit;
use crate::resolve::Request;
use crate::signature::Class::{Any, BitPattern, Integer, Width16, Width32};
use crate::signature::Lowering::{ByKind, With};
use crate::signature::*;

const UINTS: Param = shaped(Base::Uint);
const FLOATS: Param = shaped(Base::Float);
const DOUBLES: Param = shaped(Base::Double);
const HALF2: Param = fixed(Base::Half, 2);
const SIGNED_BYTES: Param = fixed(Base::Int8Packed, 1);
const UNSIGNED_BYTES: Param = fixed(Base::Uint8Packed, 1);

const fn reinterpret(class: Class, base: Base) -> Overload {
    pure(class, shaped(base), &[T], With(|e| if e.arg_type(0) == e.ty { e.args[0] } else { e.direct(Op::Bitcast, 0) }))
}

const fn pack(result: Param, clamping: u32) -> Overload {
    pure(Integer, result, const { &[lanes(4)] }, Lowering::Op(Op::PackBytes, clamping)).typed(if clamping == 0 {
        packable
    } else {
        clampable
    })
}

const fn unpack(base: Base) -> Overload {
    pure(Any, fixed(base, 4), &[UINT], Lowering::Op(Op::UnpackBytes, !base.is_unsigned() as u32))
}

intrinsics! {
    pub fn find {
        AddUint64: pure(Any, UINTS, &[UINTS, UINTS], With(add_pairs)).typed(pairs);
        asdouble: pure(Any, DOUBLES, &[UINTS, UINTS], op(Op::MakeDouble));
        asfloat: reinterpret(Width32, Base::Float);
        asfloat16: reinterpret(Width16, Base::Half).typed(native_16bit);
        asint: reinterpret(Width32, Base::Int);
        asint16: reinterpret(Width16, Base::Int16).typed(native_16bit);
        asuint: reinterpret(Width32, Base::Uint), plain(VOID, &[DOUBLES, UINTS.out(), UINTS.out()], With(split_double));
        asuint16: reinterpret(Width16, Base::Uint16).typed(native_16bit);
        countbits: pure(BitPattern, UINTS, &[T], op(Op::CountBits));
        D3DCOLORtoUBYTE4: pure(Any, fixed(Base::Int, 4), &[FLOAT4], With(colour_to_bytes));
        dot2add: pure(Any, FLOAT, &[HALF2, HALF2, FLOAT], op(Op::Dot2Add)).typed(native_16bit);
        dot4add_i8packed: pure(Any, INT, &[UINT, UINT, INT], Lowering::Op(Op::Dot4AddPacked, 1));
        dot4add_u8packed: pure(Any, UINT, &[UINT, UINT, UINT], op(Op::Dot4AddPacked));
        f16tof32: pure(Any, FLOATS, &[UINTS], op(Op::F16BitsToF32));
        f32tof16: pure(Any, UINTS, &[FLOATS], op(Op::F32ToF16Bits));
        firstbithigh: pure(BitPattern, UINTS, &[T], ByKind(Op::UHighestBit, Op::SHighestBit, Op::UHighestBit));
        firstbitlow: pure(BitPattern, UINTS, &[T], op(Op::LowestBit));
        msad4: pure(Any, UINT4, &[UINT, fixed(Base::Uint, 2), UINT4], With(masked_differences));
        pack_clamp_s8: pack(SIGNED_BYTES, 2);
        pack_clamp_u8: pack(UNSIGNED_BYTES, 1);
        pack_s8: pack(SIGNED_BYTES, 0);
        pack_u8: pack(UNSIGNED_BYTES, 0);
        reversebits: pure(Integer, T, &[T], op(Op::ReverseBits)).typed(concrete);
        unpack_s8s16: unpack(Base::Int16).typed(native_16bit);
        unpack_s8s32: unpack(Base::Int);
        unpack_u8u16: unpack(Base::Uint16).typed(native_16bit);
        unpack_u8u32: unpack(Base::Uint);
    }
}

fn native_16bit(request: &mut Request, _: &mut Types) -> Result<()> {
    if request.unit.options.native_16bit { Ok(()) } else { Err(request.mismatch("it needs -enable-16bit-types")) }
}

/// The result depends on the width, so a literal must have one.
fn concrete(_: &mut Request, types: &mut Types) -> Result<()> {
    types.iter_mut().filter(|ty| ty.is_literal()).for_each(|ty| *ty = ty.with_base(Base::Uint));
    Ok(())
}

fn packable(request: &mut Request, types: &mut Types) -> Result<()> {
    types[1] = types[1].concrete();
    let wide = matches!(types[1].base(), Some(Base::Int64 | Base::Uint64));
    if wide { Err(request.wrong_argument(0, "four integers of 16 or 32 bits")) } else { Ok(()) }
}

fn clampable(request: &mut Request, types: &mut Types) -> Result<()> {
    if types[1].base().is_some_and(Base::is_unsigned) {
        Err(request.wrong_argument(0, "signed"))
    } else {
        packable(request, types)
    }
}

fn pairs(request: &mut Request, types: &mut Types) -> Result<()> {
    let paired = types[0].is_vector() && types[0].columns().is_multiple_of(2);
    if paired { Ok(()) } else { Err(request.wrong_argument(0, "'uint2' or 'uint4'")) }
}

/// Adds 64-bit integers, each a low word and a high one.
fn add_pairs(e: &mut Emit) -> Value {
    let [a, b] = [0, 1].map(|index| e.b.scalars(e.args[index]));
    let mut words = SmallVec::<[Value; 4]>::new();
    for (a, b) in a.chunks(2).zip(b.chunks(2)) {
        let low = e.b.apply(Op::IAdd, &[a[0], b[0]]);
        let wrapped = e.b.apply(Op::ULt, &[low, a[0]]);
        let carry = e.b.convert(wrapped, Scalar::U32);
        words.extend([low, e.combine(Op::IAdd, &[a[1], b[1], carry])]);
    }
    e.b.assemble(e.ty, &words)
}

fn split_double(e: &mut Emit) -> Value {
    for word in 0..2 {
        let bits = e.b.op_imm(Op::DoubleWord, e.arg_type(1).pointee(), &[e.args[0]], word);
        e.set(e.args[1 + word as usize], bits);
    }
    Value::ABSENT
}

fn colour_to_bytes(e: &mut Emit) -> Value {
    let reordered = e.b.swizzle(e.args[0], &[2, 1, 0, 3]);
    let scaled = e.with_number(Op::FMul, reordered, 255.0 + 1.0 / 512.0);
    e.b.convert(scaled, Scalar::I32)
}

/// Compares the reference with the four windows that start at the source's first four bytes.
fn masked_differences(e: &mut Emit) -> Value {
    let words = e.b.scalars(e.args[1]);
    let mut windows = [words[0]; 4];
    for (window, shift) in windows[1..].iter_mut().zip([8.0, 16.0, 24.0]) {
        let parts = [e.with_number(Op::UShr, words[0], shift), e.with_number(Op::Shl, words[1], 32.0 - shift)];
        *window = e.b.apply(Op::Or, &parts);
    }
    let operands = [e.b.splat(e.ty, e.args[0]), e.b.assemble(e.ty, &windows), e.args[2]];
    e.b.apply(Op::Msad, &operands)
}
