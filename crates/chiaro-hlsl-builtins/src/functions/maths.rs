//! Arithmetic and logic, lane by lane.

use std::f64::consts::{LOG10_2, PI};

use chiaro_hlsl_decl::{Base, Version};
use chiaro_ir::constant::float_from_bits;
use chiaro_ir::{Op, Scalar, Type, Value};
use chiaro_source::Result;

use crate::emit::Emit;
use crate::resolve::Request;
use crate::signature::Class::{Any, AnyFloat, Double, Numeric, Real};
use crate::signature::Lowering::{ByKind, With};
use crate::signature::*;

const BOOLS: Param = shaped(Base::Bool);
const FLOATS: Param = shaped(Base::Float);

const fn unary(operation: Op) -> Overload {
    pure(Real, T, &[T], op(operation))
}

const fn binary(operation: Op) -> Overload {
    pure(Real, T, &[T, T], op(operation))
}

intrinsics! {
    pub fn find {
        abs: pure(Numeric, T, &[T], With(abs));
        acos: unary(Op::Acos);
        all: pure(Any, BOOL, &[BOOLS], With(|e| reduce(e, e.args[0], Op::And, Op::All)));
        and: pure(Any, BOOLS, &[BOOLS, BOOLS], op(Op::And));
        any: pure(Any, BOOL, &[BOOLS], With(|e| any(e, e.args[0])));
        asin: unary(Op::Asin);
        atan: unary(Op::Atan);
        atan2: binary(Op::Atan2);
        ceil: unary(Op::Ceil);
        clamp: pure(Numeric, T, &[T, T, T], ByKind(Op::FClamp, Op::SClamp, Op::UClamp));
        cos: unary(Op::Cos);
        cosh: unary(Op::Cosh);
        degrees: pure(Real, T, &[T], With(|e| e.with_number(Op::FMul, e.args[0], 180.0 / PI)));
        exp: unary(Op::Exp);
        exp2: unary(Op::Exp2);
        floor: unary(Op::Floor);
        fma: pure(Double, T, &[T, T, T], op(Op::Fma));
        fmod: binary(Op::FModTrunc);
        frac: unary(Op::Fract);
        frexp: plain(FLOATS, &[FLOATS, FLOATS.out()], With(frexp));
        isfinite: pure(Real, BOOLS, &[T], op(Op::IsFinite));
        isinf: pure(Real, BOOLS, &[T], op(Op::IsInf));
        isnan: pure(Real, BOOLS, &[T], op(Op::IsNan));
        ldexp: pure(Real, T, &[T, T], With(ldexp));
        lerp: pure(Real, T, &[T, T, T], op(Op::Lerp));
        log: unary(Op::Log);
        log10: pure(Real, T, &[T], With(log10));
        log2: unary(Op::Log2);
        mad: pure(Numeric, T, &[T, T, T], ByKind(Op::FMad, Op::SMad, Op::UMad));
        max: pure(Numeric, T, &[T, T], ByKind(Op::FMax, Op::SMax, Op::UMax));
        min: pure(Numeric, T, &[T, T], ByKind(Op::FMin, Op::SMin, Op::UMin));
        modf: generic(Real, T, &[T, T.out()], With(modf));
        or: pure(Any, BOOLS, &[BOOLS, BOOLS], op(Op::Or));
        pow: pure(Real, T, &[T, T], With(power));
        radians: pure(Real, T, &[T], With(|e| e.with_number(Op::FMul, e.args[0], PI / 180.0)));
        rcp: pure(AnyFloat, T, &[T], With(reciprocal));
        round: unary(Op::RoundEven);
        rsqrt: unary(Op::Rsqrt);
        saturate: pure(AnyFloat, T, &[T], op(Op::Saturate));
        select: pure(Any, T, &[BOOLS, T, T], op(Op::Select)),
            plain(VOID, &[BOOL, OWN, OWN], op(Op::Select)).typed(select_object);
        sign: pure(Numeric, shaped(Base::Int), &[T], With(sign));
        sin: unary(Op::Sin);
        sincos: generic(Real, VOID, &[T, T.out(), T.out()], With(sincos));
        sinh: unary(Op::Sinh);
        smoothstep: pure(Real, T, &[T, T, T], op(Op::SmoothStep));
        sqrt: unary(Op::Sqrt);
        step: binary(Op::Step);
        tan: unary(Op::Tan);
        tanh: unary(Op::Tanh);
        trunc: unary(Op::Trunc);
    }
}

fn select_object(request: &mut Request, types: &mut Types) -> Result<()> {
    if request.unit.types.as_object(types[2]).is_none_or(|object| object.kind.handle().is_none()) {
        return Err(request.wrong_argument(1, "a sampler"));
    }
    (types[0], types[3]) = (types[2], types[2]);
    Ok(())
}

/// Whether any scalar of a boolean value is true.
pub fn any(e: &mut Emit, value: Value) -> Value {
    reduce(e, value, Op::Or, Op::Any)
}

fn reduce(e: &mut Emit, value: Value, across_rows: Op, across_lanes: Op) -> Value {
    let rows = e.rows(value);
    let row = e.combine(across_rows, &rows);
    if e.b.type_of(row).lanes() == 1 { e.b.scalars(row)[0] } else { e.b.op(across_lanes, Type::BOOL, &[row]) }
}

fn abs(e: &mut Emit) -> Value {
    e.by_kind(0, [Some(Op::FAbs), Some(Op::SAbs), None]).map_or(e.args[0], |op| e.direct(op, 0))
}

fn sign(e: &mut Emit) -> Value {
    let sign = match e.by_kind(0, [Some(Op::FSign), Some(Op::SSign), None]) {
        Some(op) => e.b.apply(op, e.args),
        None => e.b.convert(e.args[0], Scalar::Bool),
    };
    e.b.convert(sign, Scalar::I32)
}

/// In HLSL 2016, as in FXC, a small whole exponent multiplies, and so has a value for a negative base.
fn power(e: &mut Emit) -> Value {
    let Some(exponent) = multiplied_exponent(e) else { return e.direct(Op::Pow, 0) };
    let (base, one) = (e.args[0], e.b.number(e.ty, 1.0));
    let mut product = one;
    for bit in (0..u32::BITS - exponent.unsigned_abs().leading_zeros()).rev() {
        product = e.b.apply(Op::FMul, &[product, product]);
        if exponent.unsigned_abs() >> bit & 1 == 1 {
            product = e.b.apply(Op::FMul, &[product, base]);
        }
    }
    if exponent < 0 { e.b.apply(Op::FDiv, &[one, product]) } else { product }
}

/// The exponent of `pow`, if multiplying takes no more steps than a logarithm and an exponential in each lane would.
fn multiplied_exponent(e: &Emit) -> Option<i32> {
    if e.unit.options.version != Version::V2016 {
        return None;
    }
    let number = float_from_bits(e.scalar(1), e.b.cx.constants.uniform_bits(e.args[1])?);
    let exponent = Some(number as i32).filter(|&whole| f64::from(whole) == number)?;
    let size = exponent.unsigned_abs().max(1);
    let steps = size.ilog2() + size.count_ones() - 1 + u32::from(exponent < 0);
    (steps <= 2 * e.ty.lanes() * e.ty.rows() + 1).then_some(exponent)
}

fn reciprocal(e: &mut Emit) -> Value {
    let one = e.b.number(e.ty, 1.0);
    e.b.apply(Op::FDiv, &[one, e.args[0]])
}

fn log10(e: &mut Emit) -> Value {
    let log2 = e.direct(Op::Log2, 0);
    e.with_number(Op::FMul, log2, LOG10_2)
}

fn ldexp(e: &mut Emit) -> Value {
    let scale = e.b.apply(Op::Exp2, &[e.args[1]]);
    e.b.apply(Op::FMul, &[scale, e.args[0]])
}

fn modf(e: &mut Emit) -> Value {
    let whole = e.b.apply(Op::Trunc, &[e.args[0]]);
    e.set(e.args[1], whole);
    e.b.apply(Op::FSub, &[e.args[0], whole])
}

fn sincos(e: &mut Emit) -> Value {
    let [sine, cosine] = [Op::Sin, Op::Cos].map(|op| e.b.apply(op, &[e.args[0]]));
    e.set(e.args[1], sine);
    e.set(e.args[2], cosine)
}

/// The mantissa keeps its sign on Vulkan and loses it on Direct3D, as with DXC.
fn frexp(e: &mut Emit) -> Value {
    const EXPONENT: u32 = 0x7F80_0000;
    const ONE_HALF: u32 = 0x3F00_0000;
    let kept = if e.targets_spirv() { !EXPONENT } else { !EXPONENT & i32::MAX as u32 };
    let bits = e.b.op(Op::Bitcast, e.ty.with_element(Scalar::I32), &[e.args[0]]);
    let (nonzero, zero) = (e.b.convert(e.args[0], Scalar::Bool), e.b.number(e.ty, 0.0));

    let exponent = [(Op::And, EXPONENT), (Op::ISub, ONE_HALF), (Op::SShr, 23)]
        .into_iter()
        .fold(bits, |value, (op, number)| e.with_number(op, value, number.into()));
    let exponent = e.b.convert(exponent, Scalar::F32);
    let exponent = e.b.select(nonzero, exponent, zero);
    e.set(e.args[1], exponent);

    let mantissa = e.with_number(Op::And, bits, kept.into());
    let mantissa = e.with_number(Op::Or, mantissa, ONE_HALF.into());
    let mantissa = e.b.op(Op::Bitcast, e.ty, &[mantissa]);
    e.b.select(nonzero, mantissa, zero)
}
