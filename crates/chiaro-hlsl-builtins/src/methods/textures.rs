//! The methods of textures and typed buffers.

use chiaro_hlsl_decl::{Base, ObjectKind, Target, Ty};
use chiaro_ir::{Op, Scalar, Shape, Stage, Type, Value};
use chiaro_source::{Diagnostic, Result};

use crate::emit::Emit;
use crate::resolve::Request;
use crate::signature::Lowering::With;
use crate::signature::*;
use crate::texel::{Texture, base_of, element_from, four_lanes};

const SAMPLER: Param = object(ObjectKind::SamplerState);
const COMPARER: Param = object(ObjectKind::SamplerComparisonState);
const COORDINATE: Param = Param::of(Pattern::Coordinate);
const DIRECTION: Param = Param::of(Pattern::PerDimension(Base::Float));
const GRADIENT: Param = DIRECTION.role(Role::Gradient);
const OFFSET: Param = Param::of(Pattern::PerDimension(Base::Int)).role(Role::Offset);
const COMPARE: Param = FLOAT.role(Role::Compare);
const BIAS: Param = FLOAT.role(Role::Bias);
const LOD: Param = FLOAT.role(Role::Lod);
const CLAMP: Param = FLOAT.role(Role::Clamp);
const SAMPLE: Param = INT.role(Role::Sample);
const FOUR_TEXELS: Param = Param::of(Pattern::FourTexels);

/// Everything from the offset on may be left out.
const fn sample(result: Param, params: &'static [Param], lowering: fn(&mut Emit) -> Value) -> Overload {
    let mut required = 0;
    while !matches!(params[required].role, Role::Offset) {
        required += 1;
    }
    plain(result, params, With(lowering)).optional((params.len() - required) as u8)
}

const fn filtered(params: &'static [Param], lowering: fn(&mut Emit) -> Value) -> Overload {
    sample(ELEMENT, params, lowering).typed(filterable)
}

const fn gather<const CHANNEL: u32>() -> Overload {
    sample(FOUR_TEXELS, &[SAMPLER, COORDINATE, OFFSET, STATUS], |e| gather_channel(e, CHANNEL))
}

const fn gather_apart<const CHANNEL: u32>() -> Overload {
    Overload {
        params: &[SAMPLER, COORDINATE, OFFSET, OFFSET, OFFSET, OFFSET, STATUS],
        ..gather::<CHANNEL>().optional(1)
    }
}

const fn compare<const CHANNEL: u32>() -> Overload {
    Overload { params: &[COMPARER, COORDINATE, COMPARE, OFFSET, STATUS], ..gather::<CHANNEL>() }
}

const fn compare_apart<const CHANNEL: u32>() -> Overload {
    Overload {
        params: &[COMPARER, COORDINATE, COMPARE, OFFSET, OFFSET, OFFSET, OFFSET, STATUS],
        ..gather_apart::<CHANNEL>()
    }
}

const fn level_of_detail(clamped: bool) -> Overload {
    plain(FLOAT, const { &[Param::of(Pattern::AnySampler), DIRECTION] }, Lowering::Op(Op::TextureLod, clamped as u32))
}

/// The first parameter is the texture that is sampled.
const fn write_feedback(params: &'static [Param], optional: u8) -> Overload {
    plain(VOID, params, With(record_feedback)).optional(optional).typed(paired_texture)
}

intrinsics! {
    pub fn sampling {
        CalculateLevelOfDetail: level_of_detail(true);
        CalculateLevelOfDetailUnclamped: level_of_detail(false);
        Sample: filtered(&[SAMPLER, COORDINATE, OFFSET, CLAMP, STATUS], implicit_level);
        SampleBias: filtered(&[SAMPLER, COORDINATE, BIAS, OFFSET, CLAMP, STATUS], implicit_level);
        SampleGrad: filtered(&[SAMPLER, COORDINATE, GRADIENT, GRADIENT, OFFSET, CLAMP, STATUS], explicit_level);
        SampleLevel: filtered(&[SAMPLER, COORDINATE, LOD, OFFSET, STATUS], explicit_level);
    }
}

intrinsics! {
    pub fn comparing {
        SampleCmp: sample(FLOAT, &[COMPARER, COORDINATE, COMPARE, OFFSET, CLAMP, STATUS], implicit_level);
        SampleCmpBias: sample(FLOAT, &[COMPARER, COORDINATE, COMPARE, BIAS, OFFSET, CLAMP, STATUS], implicit_level);
        SampleCmpGrad:
            sample(FLOAT, &[COMPARER, COORDINATE, COMPARE, GRADIENT, GRADIENT, OFFSET, CLAMP, STATUS], explicit_level);
        SampleCmpLevel: sample(FLOAT, &[COMPARER, COORDINATE, COMPARE, LOD, OFFSET, STATUS], explicit_level);
        SampleCmpLevelZero: sample(FLOAT, &[COMPARER, COORDINATE, COMPARE, OFFSET, STATUS], explicit_level);
    }
}

intrinsics! {
    pub fn gathering {
        Gather: gather::<0>();
        GatherRed: gather::<0>(), gather_apart::<0>();
        GatherGreen: gather::<1>(), gather_apart::<1>();
        GatherBlue: gather::<2>(), gather_apart::<2>();
        GatherAlpha: gather::<3>(), gather_apart::<3>();
        GatherCmp: compare::<0>();
        GatherCmpRed: compare::<0>(), compare_apart::<0>();
        GatherCmpGreen: compare::<1>(), compare_apart::<1>();
        GatherCmpBlue: compare::<2>(), compare_apart::<2>();
        GatherCmpAlpha: compare::<3>(), compare_apart::<3>();
        GatherRaw: sample(FOUR_TEXELS, &[SAMPLER, COORDINATE, OFFSET, STATUS], gather_raw).typed(raw_texels);
    }
}

intrinsics! {
    pub fn loading {
        Load: sample(ELEMENT, &[Param::of(Pattern::Location), SAMPLE, OFFSET, STATUS], load);
    }
}

intrinsics! {
    pub fn measuring {
        GetDimensions:
            plain(VOID, &[UINT.out(); 4], With(dimensions)).optional(3).typed(|request, _| count_sizes(request, false)),
            plain(VOID, &[UINT.role(Role::Lod), UINT.out(), UINT.out(), UINT.out(), UINT.out()], With(dimensions))
                .optional(2)
                .typed(|request, _| count_sizes(request, true));
    }
}

intrinsics! {
    pub fn multisampled {
        GetSamplePosition: plain(FLOAT2, &[INT], op(Op::SamplePosition));
    }
}

intrinsics! {
    pub fn subpass {
        SubpassLoad: plain(ELEMENT, &[SAMPLE], Lowering::Checked(subpass_load));
    }
}

intrinsics! {
    pub fn feedback {
        WriteSamplerFeedback: write_feedback(&[OWN, SAMPLER, COORDINATE, CLAMP], 1);
        WriteSamplerFeedbackBias: write_feedback(&[OWN, SAMPLER, COORDINATE, BIAS, CLAMP], 1);
        WriteSamplerFeedbackGrad: write_feedback(&[OWN, SAMPLER, COORDINATE, GRADIENT, GRADIENT, CLAMP], 1);
        WriteSamplerFeedbackLevel: write_feedback(&[OWN, SAMPLER, COORDINATE, LOD], 0);
    }
}

fn wrong_element(request: &Request, reason: &str) -> Box<Diagnostic> {
    let (name, element) = (request.callee.name(), request.unit.describe(request.object().element));
    Diagnostic::error(request.at, format!("'{name}' cannot read a texture of '{element}'{reason}"))
}

fn filterable(request: &mut Request, _: &mut Types) -> Result<()> {
    let options = request.unit.options;
    let base = base_of(request.unit, request.object().element);
    if !base.is_float() && options.shader_model < 7 && options.target == Target::Dxil {
        return Err(wrong_element(request, " before Shader Model 6.7"));
    }
    Ok(())
}

fn raw_texels(request: &mut Request, _: &mut Types) -> Result<()> {
    let object = request.object();
    if object.kind.shape() != Some(Shape::Texture2D) {
        return Err(request.mismatch("only two-dimensional textures have it"));
    }
    let fits = object.element.size() == 1 && object.element.base().is_some_and(Base::is_unsigned);
    if fits { Ok(()) } else { Err(wrong_element(request, ": it needs one unsigned integer")) }
}

fn count_sizes(request: &Request, with_mips: bool) -> Result<()> {
    let texture = Texture::of(request.object().kind);
    let count = texture.sizes + u32::from(texture.multisampled) + 2 * u32::from(with_mips);
    let fits = request.args.len() == count as usize && (texture.has_mips || !with_mips);
    if fits { Ok(()) } else { Err(request.mismatch("it has the wrong number of arguments for this resource")) }
}

fn paired_texture(request: &mut Request, types: &mut Types) -> Result<()> {
    let arrayed = request.object().kind == ObjectKind::FeedbackTexture2DArray;
    let expected = if arrayed { ObjectKind::Texture2DArray } else { ObjectKind::Texture2D };
    let is_expected = |ty: Ty| request.unit.types.as_object(ty).is_some_and(|object| object.kind == expected);
    if is_expected(types[1]) { Ok(()) } else { Err(request.wrong_argument(0, &format!("a '{}'", expected.name()))) }
}

/// Builds a sampling instruction, and cuts what it gives down to the method's result.
fn sampled(e: &mut Emit, op: Op, operands: &[Value]) -> Value {
    if e.role(Role::Compare) != Value::ABSENT {
        return e.with_status(op, e.ty, operands, 0);
    }
    let object = e.object();
    let lanes = e.with_status(op, four_lanes(e.unit, object), operands, 0);
    element_from(e.unit, e.b, object, lanes)
}

fn implicit_level(e: &mut Emit) -> Value {
    let [compare, bias, offset, clamp] =
        [Role::Compare, Role::Bias, Role::Offset, Role::Clamp].map(|role| e.role(role));
    sampled(e, Op::Sample, &[e.object, e.args[0], e.args[1], compare, bias, offset, clamp])
}

fn explicit_level(e: &mut Emit) -> Value {
    let [compare, mut lod, offset, clamp] =
        [Role::Compare, Role::Lod, Role::Offset, Role::Clamp].map(|role| e.role(role));
    let [ddx, ddy] = [0, 1].map(|axis| e.nth_role(Role::Gradient, axis));
    if lod == Value::ABSENT && ddx == Value::ABSENT {
        lod = e.b.number(Type::F32, 0.0);
    }
    sampled(e, Op::SampleLevel, &[e.object, e.args[0], e.args[1], compare, lod, ddx, ddy, offset, clamp])
}

fn gather_channel(e: &mut Emit, channel: u32) -> Value {
    let [first, second, third, fourth] = [0, 1, 2, 3].map(|texel| e.nth_role(Role::Offset, texel));
    let operands = [e.object, e.args[0], e.args[1], e.role(Role::Compare), first, second, third, fourth];
    e.with_status(Op::Gather, e.ty, &operands, channel)
}

fn gather_raw(e: &mut Emit) -> Value {
    e.with_status(Op::GatherRaw, e.ty, &[e.object, e.args[0], e.args[1], e.role(Role::Offset)], 0)
}

fn read(e: &mut Emit, coordinate: Value, lod_or_sample: Value) -> Value {
    sampled(e, Op::TexelLoad, &[e.object, coordinate, lod_or_sample, e.role(Role::Offset)])
}

fn subpass_load(e: &mut Emit) -> Result<Value> {
    if e.stage().is_some_and(|stage| stage != Stage::Pixel) {
        return Err(e.error("only pixel shaders can read subpass inputs"));
    }
    Ok(read(e, Value::ABSENT, e.role(Role::Sample)))
}

fn load(e: &mut Emit) -> Value {
    let texture = Texture::of(e.object().kind);
    if !texture.has_mips {
        return read(e, e.args[0], e.role(Role::Sample));
    }
    let coordinate = e.b.swizzle(e.args[0], &[0, 1, 2][..texture.coordinates as usize]);
    let lod = e.b.extract(e.args[0], texture.coordinates);
    read(e, coordinate, lod)
}

fn dimensions(e: &mut Emit) -> Value {
    let (texture, given) = (Texture::of(e.object().kind), e.role(Role::Lod));
    let lod = if texture.has_mips { texture.level_or_sample(e.b, given) } else { Value::ABSENT };
    let size = e.b.op(Op::TextureSize, Type::lanes_of(Scalar::U32, texture.sizes), &[e.object, lod]);
    let mut numbers = e.b.scalars(size);
    let targets = &e.args[usize::from(given != Value::ABSENT)..];
    if targets.len() > numbers.len() {
        let op = if texture.multisampled { Op::TextureSamples } else { Op::TextureLevels };
        numbers.push(e.b.op(op, Type::U32, &[e.object]));
    }
    targets.iter().zip(numbers).for_each(|(&target, number)| e.b.store(target, number));
    Value::ABSENT
}

fn record_feedback(e: &mut Emit) -> Value {
    let [bias, lod, clamp] = [Role::Bias, Role::Lod, Role::Clamp].map(|role| e.role(role));
    let [ddx, ddy] = [0, 1].map(|axis| e.nth_role(Role::Gradient, axis));
    e.b.op(Op::WriteFeedback, Type::VOID, &[e.object, e.args[0], e.args[1], e.args[2], bias, lod, ddx, ddy, clamp])
}
