//! The operands, immediate and result of one instruction.

mod kinds;

use smallvec::SmallVec;

use super::{Check, ensure};
use crate::immediate::{Barrier, Combine, Derivative, Immediate, QuadDirection, lane_at};
use crate::{Builtin, Context, Function, Op, Scalar, Signature, Space, Type, TypeKind, Value};

impl Context {
    /// The type of an instruction's result, if its operands decide it.
    pub(crate) fn implied_type(&self, function: &Function, op: Op, args: &[Value], imm: u32) -> Option<Type> {
        let first = self.type_of(function, *args.first()?);
        let part = |whole: Type, index: Option<u64>| match self.types.kind(whole) {
            TypeKind::Vector(..) | TypeKind::Matrix(..) | TypeKind::Array(..) => Some(self.types.part(whole, 0)),
            _ => Some(self.types.as_struct(whole)?.members.get(index? as usize)?.ty),
        };
        Some(match (op, op.signature()) {
            (_, Signature::Float | Signature::Int | Signature::Bits | Signature::Shift) => first,
            (Op::WaveAllEqual, _) | (_, Signature::FloatTest | Signature::IntTest) => {
                first.element().map(|_| first.with_element(Scalar::Bool))?
            }
            (Op::IDot, _) | (_, Signature::Reduce) => Type::scalar(first.element()?),
            (Op::Access, _) => part(first.pointee(), self.constants.bits(*args.get(1)?))?.pointer(first.space()?),
            (Op::Load | Op::Atomic | Op::AtomicCompareExchange, _) => first.is_pointer().then(|| first.pointee())?,
            (Op::Extract, _) => part(first, Some(imm.into()))?,
            (Op::ExtractDynamic, _) => part(first, None)?,
            (Op::Select, _) => self.type_of(function, *args.get(1)?),
            (Op::Any | Op::All, _) => Type::BOOL,
            (Op::Transpose, _) if first.is_matrix() => Type::matrix(first.element()?, first.lanes(), first.rows()),
            (Op::Insert | Op::InsertDynamic | Op::Precise | Op::NonUniform | Op::Refract | Op::WavePrefix, _) => first,
            (_, Signature::Special) if op.is_lanewise() => first,
            _ => return None,
        })
    }
}

pub(super) fn check(cx: &Context, function: &Function, op: Op, ty: Type, args: &[Value], imm: u32) -> Check {
    let types: SmallVec<[Type; 8]> = args.iter().map(|&arg| cx.type_of(function, arg)).collect();
    if op.takes_list() {
        let may_lack = matches!(op, Op::Target | Op::TargetConvergent | Op::TargetRead | Op::TargetWrite);
        ensure(may_lack || !types.contains(&Type::VOID), "lacks an operand")?;
    } else {
        ensure(args.len() == op.operands().len(), "has the wrong number of operands")?;
        op.operands().iter().zip(&types).try_for_each(|(name, &ty)| kinds::operand(cx, op, name, ty))?;
    }
    ensure(immediate_fits(cx, op, ty, &types, imm), "has an immediate that is out of range")?;
    ensure(cx.implied_type(function, op, args, imm).is_none_or(|implied| implied == ty), "has the wrong result type")?;
    ensure(kinds::result_fits(cx, op, ty), "has the wrong kind of result")?;
    let all_alike = types.iter().all(|&it| it == types[0]);
    let holds = match op.signature() {
        Signature::Float | Signature::FloatTest | Signature::Reduce => all_alike && is(types[0], Scalar::is_float),
        Signature::Int => all_alike && is(ty, Scalar::is_int),
        Signature::Bits | Signature::IntTest => all_alike && is(types[0], |scalar| !scalar.is_float()),
        Signature::Shift => is(ty, Scalar::is_int) && is(types[1], Scalar::is_int) && same_shape(ty, types[1]),
        Signature::Convert => all_alike && converts(cx, op, types[0], ty),
        Signature::Special => true,
    };
    ensure(holds && fits_description(cx, op, ty, &types, imm), "has operands or a result of the wrong type")?;
    let needs_part = matches!(op, Op::Access | Op::Extract | Op::ExtractDynamic);
    ensure(!needs_part || cx.implied_type(function, op, args, imm).is_some(), "names no part of its operand")?;
    let writes = matches!(op, Op::Store | Op::Copy | Op::Atomic | Op::AtomicCompareExchange);
    ensure(!writes || !types[0].space().is_some_and(Space::is_read_only), "writes to read-only memory")
}

fn is(ty: Type, test: impl FnOnce(Scalar) -> bool) -> bool {
    ty.element().is_some_and(test)
}

fn is_word(ty: Type) -> bool {
    matches!(ty, Type::I32 | Type::U32)
}

fn same_shape(a: Type, b: Type) -> bool {
    a.is_numeric() && b.is_numeric() && a.with_element(Scalar::Bool) == b.with_element(Scalar::Bool)
}

fn immediate_fits(cx: &Context, op: Op, ty: Type, types: &[Type], imm: u32) -> bool {
    let count = match op.immediate() {
        Immediate::Unused => 1,
        Immediate::UpTo(most) => return imm <= most,
        Immediate::Index if matches!(op, Op::Extract | Op::Insert) => {
            cx.types.part_count(types[0]).unwrap_or(0) as usize
        }
        Immediate::Index | Immediate::Function => return true,
        Immediate::Lanes => {
            let lanes = types.iter().filter(|ty| ty.is_numeric()).map(|ty| ty.lanes()).sum();
            return ty.lanes() <= 4 && (0..ty.lanes()).all(|at| lane_at(imm, at) < lanes);
        }
        Immediate::Barrier => return Barrier::from_bits(imm).is_some(),
        Immediate::Combine => Combine::ALL.len(),
        Immediate::Derivative => Derivative::ALL.len(),
        Immediate::QuadDirection => QuadDirection::ALL.len(),
        Immediate::Builtin => Builtin::ALL.len(),
        Immediate::String => cx.strings.len(),
        Immediate::Foreign => cx.foreign.len(),
    };
    (imm as usize) < count
}

fn converts(cx: &Context, op: Op, source: Type, result: Type) -> bool {
    let (Some(from), Some(to)) = (source.element(), result.element()) else {
        let is_address = |ty| ty == Type::U64 || matches!(cx.types.kind(ty), TypeKind::Address(_));
        return op == Op::Bitcast && is_address(source) && is_address(result);
    };
    let is_word = |scalar| is_word(Type::scalar(scalar));
    same_shape(source, result)
        && match op {
            Op::SConvert | Op::UConvert => from.is_int() && to.is_int(),
            Op::FConvert => from.is_float() && to.is_float(),
            Op::FToS | Op::FToU => from.is_float() && to.is_int(),
            Op::SToF | Op::UToF => from.is_int() && to.is_float(),
            Op::Bitcast => from.bits() == to.bits(),
            Op::CountBits | Op::LowestBit | Op::UHighestBit | Op::SHighestBit => from.is_int() && is_word(to),
            Op::F32ToF16Bits => from == Scalar::F32 && is_word(to),
            Op::F16BitsToF32 => is_word(from) && to == Scalar::F32,
            Op::MakeDouble => is_word(from) && to == Scalar::F64,
            Op::DoubleWord => from == Scalar::F64 && is_word(to),
            _ => true,
        }
}

/// What an operation's description demands beyond its signature.
fn fits_description(cx: &Context, op: Op, ty: Type, types: &[Type], imm: u32) -> bool {
    let is_lanes_of = |part: Type| part.is_numeric() && !part.is_matrix() && part.element() == ty.element();
    let is_bytes = |lanes: Type| lanes.is_vector() && lanes.lanes() == 4 && is(lanes, Scalar::is_int);
    let width = |ty: Type| ty.element().filter(|_| !ty.is_matrix()).map(|scalar| scalar.bits() * ty.lanes());
    match (op, types) {
        (Op::Var, _) => ty.space() == Some(Space::Function),
        (Op::Access, &[_, index]) => is_word(index),
        (Op::Store, &[pointer, value]) => pointer.pointee() == value && ty == Type::VOID,
        (Op::Copy, &[target, source]) => source.is_pointer() && target.pointee() == source.pointee(),
        (Op::Atomic | Op::AtomicCompareExchange, [_, values @ ..]) => {
            ty.is_scalar() && values.iter().all(|&it| it == ty)
        }
        (Op::Dereference, _) => ty.space() == Some(Space::Physical),
        (Op::Contents | Op::RawAddress, &[buffer, ..]) => {
            ty.space() == cx.types.as_handle(buffer).map(|handle| handle.contents_space())
        }
        (Op::Construct, _) if ty.is_vector() => {
            types.iter().all(|&part| is_lanes_of(part)) && types.iter().map(|it| it.lanes()).sum::<u32>() == ty.lanes()
        }
        (Op::Construct, _) => {
            cx.types.part_count(ty) == Some(types.len() as u32)
                && types.iter().zip(0..).all(|(&part, at)| part == cx.types.part(ty, at))
        }
        (Op::Splat, &[scalar]) => ty.is_vector() && scalar == ty.numeric_part(),
        (Op::Insert, &[_, part]) => part == cx.types.part(ty, imm),
        (Op::ExtractDynamic, &[composite, _]) => composite.is_numeric(),
        (Op::InsertDynamic, &[_, part, _]) => ty.is_numeric() && !ty.is_scalar() && part == ty.numeric_part(),
        (Op::Shuffle, &[first, second]) => {
            ty.is_vector() && first.is_vector() && is_lanes_of(first) && (second == Type::VOID || is_lanes_of(second))
        }
        (Op::Select, &[condition, _, if_false]) => {
            if_false == ty && (condition == Type::BOOL || ty.is_numeric() && condition == ty.with_element(Scalar::Bool))
        }
        (Op::UBitExtract | Op::SBitExtract | Op::BitInsert, [values @ .., offset, width]) => {
            is(ty, Scalar::is_int) && values.iter().all(|&it| it == ty) && is_word(*offset) && is_word(*width)
        }
        (Op::Any | Op::All, &[lanes]) => lanes.element() == Some(Scalar::Bool),
        (Op::IDot, &[a, b]) => a == b && is(a, Scalar::is_int),
        (Op::Dot4AddPacked, _) => is_word(ty) && types.iter().all(|&it| is_word(it)),
        (Op::PackBytes, &[lanes]) => is_word(ty) && is_bytes(lanes),
        (Op::UnpackBytes, &[packed]) => is_word(packed) && is_bytes(ty),
        (Op::Dot, &[a, _]) => a.is_vector() && (2..=4).contains(&a.lanes()),
        (Op::Dot2Add, &[a, b, sum]) => {
            a == b && a.lanes() == 2 && is(a, Scalar::is_float) && [sum, ty] == [Type::F32; 2]
        }
        (Op::Length | Op::Distance | Op::Normalize | Op::Reflect | Op::FaceForward, _) => !types[0].is_matrix(),
        (Op::Cross, _) => ty.is_vector() && ty.lanes() == 3,
        (Op::Refract, &[_, normal, eta]) => {
            is(ty, Scalar::is_float) && is_lanes_of(ty) && normal == ty && eta == ty.numeric_part()
        }
        (Op::MatMul, &[a, b]) => {
            let (inner, columns) = if b.is_matrix() { (b.rows(), b.lanes()) } else { (b.lanes(), 1) };
            is(ty, |scalar| scalar != Scalar::Bool && [a.element(), b.element()] == [Some(scalar); 2])
                && a.lanes() == inner
                && ty.rows() * ty.lanes() == a.rows() * columns
        }
        (Op::EvaluateAtCentroid | Op::EvaluateAtSample | Op::EvaluateAtOffset | Op::InputAtVertex, &[input, ..]) => {
            input.is_pointer() || input == ty
        }
        (Op::Transpose, &[a]) => a.is_matrix(),
        (Op::Determinant | Op::Inverse, &[a]) => a.is_matrix() && a.rows() == a.lanes(),
        (Op::Repack, &[a]) => width(a).is_some() && width(a) == width(ty),
        _ => true,
    }
}
