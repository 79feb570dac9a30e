//! Arithmetic, geometry, comparison and packing.

use std::f64::consts::PI;

use chiaro_front::BinaryOp;
use chiaro_ir::{Op, Scalar, Type, Value};
use chiaro_source::Result;
use chiaro_spirv_words::{amd_trinary_minmax as amd, capability, glsl, op as opcode};

use super::Call;
use super::signature::Lowering::{ByKind, Extended, With};
use super::signature::{op, spirv};
use crate::check::Expr;
use crate::profile::{NEVER, Needs};
use crate::shader::Parser;
use crate::word::INT_64;

const STANDARD: &str = "GLSL.std.450";
const TRINARY: &str = "SPV_AMD_shader_trinary_minmax";
const GPU_SHADER_5: Needs = Needs::version(400, 310).or("ARB_gpu_shader5");
const SIZED: Needs = Needs::extension("EXT_shader_explicit_arithmetic_types* AMD_gpu_shader_*");

const fn by_sign(signed: u32, unsigned: u32) -> super::Lowering {
    super::Lowering::Spirv([0, signed, unsigned, 0], "$0 $1", None)
}

functions! {
    Needs::NOTHING => {
        "radians": "r: T T" => With(|p, call| Ok(p.scaled(call.args[0], PI / 180.0)));
        "degrees": "r: T T" => With(|p, call| Ok(p.scaled(call.args[0], 180.0 / PI)));
        "sin": "r: T T" => op(Op::Sin);
        "cos": "r: T T" => op(Op::Cos);
        "tan": "r: T T" => op(Op::Tan);
        "asin": "r: T T" => op(Op::Asin);
        "acos": "r: T T" => op(Op::Acos);
        "atan": "r: T T" => op(Op::Atan), "r: T T T" => op(Op::Atan2);
        "sinh": "r: T T" => op(Op::Sinh);
        "cosh": "r: T T" => op(Op::Cosh);
        "tanh": "r: T T" => op(Op::Tanh);
        "asinh": "r: T T" => op(Op::Asinh);
        "acosh": "r: T T" => op(Op::Acosh);
        "atanh": "r: T T" => op(Op::Atanh);
        "pow": "r: T T T" => op(Op::Pow);
        "exp": "r: T T" => op(Op::Exp);
        "log": "r: T T" => op(Op::Log);
        "exp2": "r: T T" => op(Op::Exp2);
        "log2": "r: T T" => op(Op::Log2);
        "sqrt": "f: T T" => op(Op::Sqrt);
        "inversesqrt": "f: T T" => op(Op::Rsqrt);
        "abs": "s: T T" => ByKind([Op::FAbs, Op::SAbs, Op::SAbs]);
        "sign": "s: T T" => ByKind([Op::FSign, Op::SSign, Op::SSign]);
        "floor": "f: T T" => op(Op::Floor);
        "ceil": "f: T T" => op(Op::Ceil);
        "trunc": "f: T T" => op(Op::Trunc);
        "round" | "roundEven": "f: T T" => op(Op::RoundEven);
        "fract": "f: T T" => op(Op::Fract);
        "mod": "f: T T T" => op(Op::FModFloor), "f: T V t" => op(Op::FModFloor);
        "modf": "f: T T >T" => With(split_whole);
        "min": "x: T T T" => ByKind([Op::FMin, Op::SMin, Op::UMin]), "x: T V t" => ByKind([Op::FMin, Op::SMin, Op::UMin]);
        "max": "x: T T T" => ByKind([Op::FMax, Op::SMax, Op::UMax]), "x: T V t" => ByKind([Op::FMax, Op::SMax, Op::UMax]);
        "clamp": "x: T T T T" => ByKind([Op::FClamp, Op::SClamp, Op::UClamp]), "x: T V t t" => ByKind([Op::FClamp, Op::SClamp, Op::UClamp]);
        "mix": "f: T T T T" => op(Op::Lerp), "f: T V V t" => op(Op::Lerp),
            "a: T T T B" => With(|p, call| Ok(p.b.select(call.args[2], call.args[1], call.args[0])));
        "step": "f: T T T" => op(Op::Step), "f: T t V" => op(Op::Step);
        "smoothstep": "f: T T T T" => op(Op::SmoothStep), "f: T t t V" => op(Op::SmoothStep);
        "isnan": "f: B T" => op(Op::IsNan);
        "isinf": "f: B T" => op(Op::IsInf);
        "length": "f: t T" => op(Op::Length);
        "distance": "f: t T T" => op(Op::Distance);
        "dot": "f: t T T" => With(dot);
        "cross": "f: T3 T3 T3" => op(Op::Cross);
        "normalize": "f: T T" => op(Op::Normalize);
        "faceforward": "f: T T T T" => op(Op::FaceForward);
        "reflect": "f: T T T" => op(Op::Reflect);
        "refract": "f: T T T t" => op(Op::Refract);
        "matrixCompMult": "f: M M M" => op(Op::FMul);
        "transpose": "f: W M" => op(Op::Transpose);
        "determinant": "f: t S" => op(Op::Determinant);
        "inverse": "f: S S" => op(Op::Inverse);
        "outerProduct": "f: T V ..." => With(outer_product);
        "lessThan": "x: B V V" => With(|p, call| Ok(BinaryOp::Less.build(p.b, call.args[0], call.args[1])));
        "lessThanEqual": "x: B V V" => With(|p, call| Ok(BinaryOp::LessEq.build(p.b, call.args[0], call.args[1])));
        "greaterThan": "x: B V V" => With(|p, call| Ok(BinaryOp::Greater.build(p.b, call.args[0], call.args[1])));
        "greaterThanEqual": "x: B V V" => With(|p, call| Ok(BinaryOp::GreaterEq.build(p.b, call.args[0], call.args[1])));
        "equal": "a: B V V" => ByKind([Op::FEq, Op::IEq, Op::IEq]);
        "notEqual": "a: B V V" => ByKind([Op::FNe, Op::INe, Op::INe]);
        "any": "bool B" => op(Op::Any);
        "all": "bool B" => op(Op::All);
        "not": "B B" => op(Op::Not);
    }
    Needs::version(330, 300).or("ARB_shader_bit_encoding ARB_gpu_shader5") => {
        "floatBitsToInt": "I F" => op(Op::Bitcast);
        "floatBitsToUint": "U F" => op(Op::Bitcast);
        "intBitsToFloat": "F I" => op(Op::Bitcast);
        "uintBitsToFloat": "F U" => op(Op::Bitcast);
    }
    Needs::version(400, 320).or("ARB_gpu_shader5 EXT_gpu_shader5 OES_gpu_shader5") => {
        "fma": "f: T T T T" => op(Op::Fma);
    }
    GPU_SHADER_5 => {
        "frexp": "f: T T >I" => With(split_exponent);
        "ldexp": "f: T T I" => Extended(STANDARD, [glsl::Ldexp; 3]);
        "uaddCarry": "u: T T T >T" => With(|p, call| with_overflow(p, call, Op::IAdd));
        "usubBorrow": "u: T T T >T" => With(|p, call| with_overflow(p, call, Op::ISub));
        "umulExtended": "u: void T T >T >T" => With(|p, call| wide_product(p, call, Op::UMulHigh));
        "imulExtended": "i: void T T >T >T" => With(|p, call| wide_product(p, call, Op::SMulHigh));
        "bitfieldExtract": "n: T T int int" => ByKind([Op::SBitExtract, Op::SBitExtract, Op::UBitExtract]);
        "bitfieldInsert": "n: T T T int int" => op(Op::BitInsert);
        "bitfieldReverse": "n: T T" => op(Op::ReverseBits);
        "bitCount": "n: I T" => With(|p, call| Ok(count_bits(p, call, [Op::CountBits; 2])));
        "findLSB": "n: I T" => With(|p, call| Ok(count_bits(p, call, [Op::LowestBit; 2])));
        "findMSB": "n: I T" => With(|p, call| Ok(count_bits(p, call, [Op::UHighestBit, Op::SHighestBit])));
    }
    Needs::version(400, 300).or("ARB_shading_language_packing ARB_gpu_shader5") => {
        "packUnorm2x16": "uint vec2" => With(|p, call| pack(p, call, false));
        "packSnorm2x16": "uint vec2" => With(|p, call| pack(p, call, true));
        "packUnorm4x8": "uint vec4" => With(|p, call| pack(p, call, false));
        "packSnorm4x8": "uint vec4" => With(|p, call| pack(p, call, true));
        "unpackUnorm2x16": "vec2 uint" => With(|p, call| unpack(p, call, false));
        "unpackSnorm2x16": "vec2 uint" => With(|p, call| unpack(p, call, true));
        "unpackUnorm4x8": "vec4 uint" => With(|p, call| unpack(p, call, false));
        "unpackSnorm4x8": "vec4 uint" => With(|p, call| unpack(p, call, true));
        "packHalf2x16": "uint vec2" => With(|p, call| {
            let halves = p.b.op(Op::F32ToF16Bits, Type::vector(Scalar::U32, 2), call.args);
            Ok(p.join_fields(halves))
        });
        "unpackHalf2x16": "vec2 uint" => With(|p, call| {
            let halves = p.split_fields(call.args[0], Type::vector(Scalar::U32, 2));
            Ok(p.b.op(Op::F16BitsToF32, call.ty, &[halves]))
        });
    }
    Needs::version(400, NEVER).or("ARB_gpu_shader_fp64") => {
        "packDouble2x32": "double uvec2" => op(Op::Repack);
        "unpackDouble2x32": "uvec2 double" => op(Op::Repack);
    }
    INT_64 => {
        "doubleBitsToInt64" | "float64BitsToInt64": "f: T T" => With(|p, call| reinterpret(p, call, Scalar::I64));
        "doubleBitsToUint64" | "float64BitsToUint64": "f: T T" => With(|p, call| reinterpret(p, call, Scalar::U64));
        "int64BitsToDouble" | "uint64BitsToDouble" | "int64BitsToFloat64" | "uint64BitsToFloat64": "n: T T" => With(|p, call| reinterpret(p, call, Scalar::F64));
        "packInt2x32" | "pack64": "int64_t ivec2" => op(Op::Repack);
        "packUint2x32": "uint64_t uvec2" => op(Op::Repack);
        "unpackInt2x32" | "unpack32": "ivec2 int64_t" => op(Op::Repack);
        "unpackUint2x32": "uvec2 uint64_t" => op(Op::Repack);
    }
    SIZED => {
        "frexp": "f: T T >H" => With(split_exponent);
        "ldexp": "f: T T H" => Extended(STANDARD, [glsl::Ldexp; 3]);
        "halfBitsToInt16" | "float16BitsToInt16": "f: T T" => With(|p, call| reinterpret(p, call, Scalar::I16));
        "halfBitsToUint16" | "float16BitsToUint16": "f: T T" => With(|p, call| reinterpret(p, call, Scalar::U16));
        "int16BitsToHalf" | "uint16BitsToHalf" | "int16BitsToFloat16" | "uint16BitsToFloat16": "n: T T" => With(|p, call| reinterpret(p, call, Scalar::F16));
        "packFloat2x16": "uint f16vec2" => op(Op::Repack);
        "unpackFloat2x16": "f16vec2 uint" => op(Op::Repack);
        "packInt2x16": "int i16vec2" => op(Op::Repack);
        "packUint2x16": "uint u16vec2" => op(Op::Repack);
        "packInt4x16": "int64_t i16vec4" => op(Op::Repack);
        "packUint4x16": "uint64_t u16vec4" => op(Op::Repack);
        "unpackInt2x16": "i16vec2 int" => op(Op::Repack);
        "unpackUint2x16": "u16vec2 uint" => op(Op::Repack);
        "unpackInt4x16": "i16vec4 int64_t" => op(Op::Repack);
        "unpackUint4x16": "u16vec4 uint64_t" => op(Op::Repack);
        "pack16": "n: T V" => With(|p, call| repack(p, call, 16));
        "pack32" | "unpack32": "n: T T" => With(|p, call| repack(p, call, 32));
        "pack64": "n: T V" => With(|p, call| repack(p, call, 64));
        "unpack8": "n: T t" => With(|p, call| repack(p, call, 8));
        "unpack16": "n: T t" => With(|p, call| repack(p, call, 16));
    }
    Needs::extension("EXT_integer_dot_product") => {
        "dotEXT": "n: t V ?" => With(|p, call| integer_dot(p, call, false));
        "dotAccSatEXT": "n: t V ? ?" => With(|p, call| integer_dot(p, call, false));
        "dotPacked4x8EXT": "n: t t ?" => With(|p, call| integer_dot(p, call, true));
        "dotPacked4x8AccSatEXT": "n: t t ? ?" => With(|p, call| integer_dot(p, call, true));
    }
    Needs::extension("INTEL_shader_integer_functions2") => {
        "countLeadingZeros": "U U" => spirv(opcode::UCountLeadingZerosINTEL, "$0");
        "countTrailingZeros": "U U" => spirv(opcode::UCountTrailingZerosINTEL, "$0");
        "absoluteDifference": "n: T T T" => With(|p, call| {
            let own = call.ty.element().unwrap_or(Scalar::U32);
            let instruction = if own.is_signed() { opcode::AbsISubINTEL } else { opcode::AbsUSubINTEL };
            Ok(p.spirv(instruction, call.ty.with_element(own.unsigned()), call.args, 0))
        });
        "addSaturate": "n: T T T" => by_sign(opcode::IAddSatINTEL, opcode::UAddSatINTEL);
        "subtractSaturate": "n: T T T" => by_sign(opcode::ISubSatINTEL, opcode::USubSatINTEL);
        "average": "n: T T T" => by_sign(opcode::IAverageINTEL, opcode::UAverageINTEL);
        "averageRounded": "n: T T T" => by_sign(opcode::IAverageRoundedINTEL, opcode::UAverageRoundedINTEL);
        "multiply32x16": "n: T T T" => by_sign(opcode::IMul32x16INTEL, opcode::UMul32x16INTEL);
    }
    Needs::extension("EXT_expect_assume") => {
        "assumeEXT": "void bool" => spirv(opcode::AssumeTrueKHR, "$0");
        "expectEXT": "a: T T T" => spirv(opcode::ExpectKHR, "$0 $1");
    }
    Needs::extension("AMD_shader_trinary_minmax") => {
        "min3": "x: T T T T" => Extended(TRINARY, [amd::FMin3AMD, amd::SMin3AMD, amd::UMin3AMD]);
        "max3": "x: T T T T" => Extended(TRINARY, [amd::FMax3AMD, amd::SMax3AMD, amd::UMax3AMD]);
        "mid3": "x: T T T T" => Extended(TRINARY, [amd::FMid3AMD, amd::SMid3AMD, amd::UMid3AMD]);
    }
}

impl Parser<'_, '_, '_> {
    fn with_number(&mut self, op: Op, value: Value, number: f64) -> Value {
        let number = self.b.number(self.b.type_of(value), number);
        self.b.apply(op, &[value, number])
    }

    fn scaled(&mut self, value: Value, factor: f64) -> Value {
        self.with_number(Op::FMul, value, factor)
    }

    /// One `uint` from the low bits of each lane, the first lowest.
    fn join_fields(&mut self, fields: Value) -> Value {
        let fields = self.b.convert(fields, Scalar::U32);
        let (lanes, zero) = (self.b.scalars(fields), self.b.u32(0));
        let width = 32 / lanes.len() as u32;
        (0..).zip(lanes).fold(zero, |packed, (position, field)| {
            let (offset, width) = (self.b.u32(position * width), self.b.u32(width));
            self.b.op(Op::BitInsert, Type::U32, &[packed, field, offset, width])
        })
    }

    fn split_fields(&mut self, packed: Value, ty: Type) -> Value {
        let (element, width) = (ty.numeric_part(), 32 / ty.lanes());
        let packed = self.b.convert(packed, element.element().unwrap_or(Scalar::U32));
        let field = |position| {
            let (offset, width) = (self.b.u32(position * width), self.b.u32(width));
            self.b.op(
                if element == Type::I32 { Op::SBitExtract } else { Op::UBitExtract },
                element,
                &[packed, offset, width],
            )
        };
        let fields: Vec<Value> = (0..ty.lanes()).map(field).collect();
        self.b.assemble(ty, &fields)
    }
}

/// The integer that stands for 1 in a normalised field of a vector.
fn full_scale(ty: Type, is_signed: bool) -> f64 {
    f64::from((1_u32 << (32 / ty.lanes() - u32::from(is_signed))) - 1)
}

fn pack(p: &mut Parser<'_, '_, '_>, call: &Call<'_>, is_signed: bool) -> Result<Value> {
    let ty = p.b.type_of(call.args[0]);
    let (low, high) = (p.b.number(ty, if is_signed { -1.0 } else { 0.0 }), p.b.number(ty, 1.0));
    let clamped = p.b.apply(Op::FClamp, &[call.args[0], low, high]);
    let scaled = p.scaled(clamped, full_scale(ty, is_signed));
    let rounded = p.b.apply(Op::RoundEven, &[scaled]);
    let fields = p.b.convert(rounded, Scalar::I32);
    Ok(p.join_fields(fields))
}

fn unpack(p: &mut Parser<'_, '_, '_>, call: &Call<'_>, is_signed: bool) -> Result<Value> {
    let fields = p.split_fields(call.args[0], call.ty.with_element(if is_signed { Scalar::I32 } else { Scalar::U32 }));
    let floats = p.b.convert(fields, Scalar::F32);
    let scaled = p.with_number(Op::FDiv, floats, full_scale(call.ty, is_signed));
    Ok(if is_signed { p.with_number(Op::FMax, scaled, -1.0) } else { scaled })
}

fn reinterpret(p: &mut Parser<'_, '_, '_>, call: &Call<'_>, to: Scalar) -> Result<Value> {
    if call.ty.element().map(Scalar::bits) != Some(to.bits()) {
        bail!(call.at, "this function takes {}-bit values", to.bits());
    }
    Ok(p.b.op(Op::Bitcast, call.ty.with_element(to), call.args))
}

/// The same bits, in integers of another width.
fn repack(p: &mut Parser<'_, '_, '_>, call: &Call<'_>, width: u32) -> Result<Value> {
    let (from, lanes) = (p.b.type_of(call.args[0]).element().unwrap_or(Scalar::U32), p.b.type_of(call.args[0]).lanes());
    let to = Scalar::ALL.iter().find(|it| it.is_int() && it.bits() == width && it.is_signed() == from.is_signed());
    match (to, from.bits() * lanes / width) {
        (Some(&to), count @ 1..=4) if (count == 1) != (lanes == 1) && from.bits() * lanes == count * width => {
            Ok(p.b.op(Op::Repack, Type::lanes_of(to, count), call.args))
        }
        _ => bail!(call.at, "this value cannot be repacked in {width}-bit integers"),
    }
}

fn dot(p: &mut Parser<'_, '_, '_>, call: &Call<'_>) -> Result<Value> {
    if (2..=4).contains(&p.b.type_of(call.args[0]).lanes()) {
        return Ok(p.b.apply(Op::Dot, call.args));
    }
    let products = p.b.apply(Op::FMul, call.args);
    Ok(p.b
        .scalars(products)
        .into_iter()
        .reduce(|sum, product| p.b.apply(Op::FAdd, &[sum, product]))
        .unwrap_or(products))
}

/// The operations are for unsigned and for signed integers. With explicit types, the result has the operand's width.
fn count_bits(p: &mut Parser<'_, '_, '_>, call: &Call<'_>, ops: [Op; 2]) -> Value {
    let own = p.b.type_of(call.args[0]).element().unwrap_or(Scalar::U32);
    let count = p.b.op(ops[usize::from(own.is_signed())], call.ty, call.args);
    p.b.convert(count, own.signed())
}

fn integer_dot(p: &mut Parser<'_, '_, '_>, call: &Call<'_>, is_packed: bool) -> Result<Value> {
    use capability::*;
    let mut args = call.args.to_vec();
    let types = [0, 1].map(|index| p.b.type_of(args[index]));
    let [a, b] = types.map(|ty| ty.element().unwrap_or(Scalar::Bool));
    if !b.is_int() || types[1].with_element(a) != types[0] || a.bits() != b.bits() || is_packed && a.bits() != 32 {
        bail!(call.at, "a dot product takes integers of one width and shape");
    }
    if b.is_signed() && !a.is_signed() {
        args.swap(0, 1);
    }
    let unsigned = if a.bits() == 64 { Scalar::U64 } else { Scalar::U32 };
    let ty = Type::scalar(if a.is_signed() || b.is_signed() { unsigned.signed() } else { unsigned });
    let opcodes = match args.get_mut(2) {
        Some(sum) => {
            *sum = p.converted(&Expr::value(p.b.type_of(*sum), *sum, call.at), ty)?;
            [opcode::UDotAccSat, opcode::SUDotAccSat, opcode::SDotAccSat]
        }
        None => [opcode::UDot, opcode::SUDot, opcode::SDot],
    };
    p.need(DotProduct);
    p.need(match (a.bits(), types[0].lanes()) {
        _ if is_packed => DotProductInput4x8BitPacked,
        (8, 4) => DotProductInput4x8Bit,
        _ => DotProductInputAll,
    });
    let literals = 1 << args.len();
    args.extend(is_packed.then(|| p.b.u32(chiaro_spirv_words::packed_vector_format::PackedVectorFormat4x8Bit)));
    Ok(p.spirv(opcodes[usize::from(a.is_signed()) + usize::from(b.is_signed())], ty, &args, literals))
}

fn outer_product(p: &mut Parser<'_, '_, '_>, call: &Call<'_>) -> Result<Value> {
    let (&[column, row], Some(scalar)) = (call.args, call.ty.element()) else {
        bail!(call.at, "'outerProduct' takes two vectors")
    };
    let row_type = p.b.type_of(row);
    if !row_type.is_vector()
        || row_type.lanes().max(call.ty.lanes()) > 4
        || p.cost(row_type, row_type.with_element(scalar)).is_none()
    {
        bail!(call.at, "'outerProduct' takes two vectors");
    }
    let row = p.b.convert(row, scalar);
    let factors = p.b.scalars(row);
    let columns: Vec<Value> = factors
        .into_iter()
        .map(|factor| {
            let factor = p.b.splat(call.ty, factor);
            p.b.apply(Op::FMul, &[column, factor])
        })
        .collect();
    Ok(p.b.op(Op::Construct, Type::matrix(scalar, row_type.lanes(), call.ty.lanes()), &columns))
}

fn split_whole(p: &mut Parser<'_, '_, '_>, call: &Call<'_>) -> Result<Value> {
    let whole = p.b.apply(Op::Trunc, &call.args[..1]);
    p.b.store(call.args[1], whole);
    Ok(p.b.apply(Op::FSub, &[call.args[0], whole]))
}

fn split_exponent(p: &mut Parser<'_, '_, '_>, call: &Call<'_>) -> Result<Value> {
    let ty = p.b.cx.types.tuple(&[call.ty, call.ty.with_element(Scalar::I32)]);
    let pair = p.lower(Extended(STANDARD, [glsl::FrexpStruct; 3]), &Call { ty, args: &call.args[..1], at: call.at })?;
    let (exponent, wanted) = (p.b.extract(pair, 1), p.b.type_of(call.args[1]).pointee().element());
    let exponent = p.b.convert(exponent, wanted.unwrap_or(Scalar::I32));
    p.b.store(call.args[1], exponent);
    Ok(p.b.extract(pair, 0))
}

fn with_overflow(p: &mut Parser<'_, '_, '_>, call: &Call<'_>, op: Op) -> Result<Value> {
    let result = p.b.apply(op, &call.args[..2]);
    let wrapped =
        p.b.apply(Op::ULt, &if op == Op::IAdd { [result, call.args[0]] } else { [call.args[0], call.args[1]] });
    let wrapped = p.b.convert(wrapped, call.ty.element().unwrap_or(Scalar::U32));
    p.b.store(call.args[2], wrapped);
    Ok(result)
}

fn wide_product(p: &mut Parser<'_, '_, '_>, call: &Call<'_>, high: Op) -> Result<Value> {
    for (op, &target) in [high, Op::IMul].into_iter().zip(&call.args[2..]) {
        let half = p.b.apply(op, &call.args[..2]);
        p.b.store(target, half);
    }
    Ok(Value::ABSENT)
}
