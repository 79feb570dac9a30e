//! The subset of LLVM's instructions that DXIL allows.

use chiaro_dxil_module::*;

use crate::Code;
use crate::declarations::check_type;

/// Checks an instruction that is not a call.
#[inline(always)]
pub fn check(code: &Code, inst: Inst, previous: Option<Op>) {
    operands(code, inst);
    match (code.body.inst(inst).op, code.body.operands(inst)) {
        (Op::Binary(BinaryOp::SDiv | BinaryOp::UDiv, _), &[_, divisor]) => {
            demand!(code, code.at(inst), code.int(divisor) != Some(0), "integer division by zero")
        }
        (Op::Binary(..), _) => {}
        _ => {
            allowed(code, inst, previous);
            particular(code, inst);
        }
    }
}

fn allowed(code: &Code, inst: Inst, previous: Option<Op>) {
    let has_vectors = matches!(code.shader.kind, ShaderKind::Library | ShaderKind::Mesh | ShaderKind::Amplification);
    let (allowed, name) = match code.body.inst(inst).op {
        Op::ExtractElement | Op::InsertElement | Op::ShuffleVector => (has_vectors, "an operation on a vector"),
        Op::Unreachable => {
            (matches!(previous, Some(Op::Dx(op)) if op.class().effect == Effect::NeverReturns), "`unreachable`")
        }
        Op::InsertValue => (false, "`insertvalue`"),
        Op::Cast(CastOp::PtrToInt | CastOp::IntToPtr) => (false, "a cast between a pointer and an integer"),
        _ => return,
    };
    demand!(code, code.at(inst), allowed, "{name} is not allowed here");
}

#[inline(always)]
fn operands(code: &Code, inst: Inst) {
    let (data, at) = (code.body.inst(inst), code.at(inst));
    let (mut has_bytes, is_uniform) = (data.ty == Type::I8, matches!(data.op, Op::Binary(..) | Op::Phi));
    for (index, &operand) in code.body.operands(inst).iter().enumerate() {
        has_bytes |= !is_uniform && code.ty(operand) == Type::I8;
        let Some(constant) = code.module.constants.of(operand) else { continue };
        let may_be_undefined = matches!(
            (data.op, index),
            (Op::Phi, _) | (Op::InsertElement, 0) | (Op::ShuffleVector | Op::Store { .. }, 1)
        );
        let undefined = match constant {
            Constant::Undef => !may_be_undefined,
            Constant::Expression(_, inner) => inner.iter().any(|&inner| code.is_undef(inner)),
            _ => false,
        };
        demand!(code, at, !undefined, "an uninitialized value is read");
    }
    demand!(code, at, !has_bytes, "8-bit integers are only for the constant arguments of DXIL operations");
}

#[inline(never)]
fn particular(code: &Code, inst: Inst) {
    let (types, data, operands, at) =
        (&code.module.types, code.body.inst(inst), code.body.operands(inst), code.at(inst));
    let pointee = types.pointee(data.ty);
    match data.op {
        Op::ExtractValue => {
            let is_result = types.get(code.ty(operands[0])).name().is_some_and(|name| name.starts_with("dx.types."));
            let allowed = is_result || code.op_of(operands[0]) == Some(Op::CompareExchange);
            demand!(code, at, allowed, "`extractvalue` only takes the result of a DXIL operation or of `cmpxchg`");
        }
        Op::Alloca { .. } => check_type(code, at, pointee.unwrap_or_default()),
        Op::Load { .. } => check_type(code, at, data.ty),
        Op::Store { .. } => check_type(code, at, code.ty(operands[1])),
        Op::GetElementPtr { .. } => {
            check_type(code, at, pointee.unwrap_or_default());
            demand!(code, at, stays_inside(code, operands) != Some(false), "a constant index is out of bounds");
        }
        Op::Cast(CastOp::BitCast) => bit_cast(code, inst),
        Op::Cast(CastOp::AddrSpaceCast) => {
            let generic = [data.ty, code.ty(operands[0])].iter().any(|&ty| types.space(ty) == Some(AddressSpace(4)));
            demand!(code, at, generic, "a pointer cannot be cast to another address space");
        }
        Op::Atomic(_) | Op::CompareExchange => {
            let space = types.space(code.ty(operands[0]));
            let is_shared = matches!(space, Some(AddressSpace::GROUP_SHARED | AddressSpace::NODE_RECORD));
            let target = code.module.base_of(code.body, operands[0]).as_global();
            demand!(code, at, is_shared, "an atomic operation needs group-shared memory, a node record or a UAV");
            demand!(
                code,
                at,
                target.is_none_or(|it| !code.module.global(it).constant),
                "an atomic operation cannot change a constant"
            );
            demand!(
                code,
                at,
                code.ty(operands[1]) != Type::I64 || code.model_at_least(6),
                "64-bit atomics need Shader Model 6.6"
            );
        }
        _ => {}
    }
    if pointee.is_some() && types.space(data.ty) == Some(AddressSpace::GROUP_SHARED) {
        let from_variable = || operands[0].is_constant();
        let resolved = match data.op {
            Op::GetElementPtr { .. } => from_variable(),
            Op::Cast(CastOp::BitCast) => {
                from_variable() || matches!(code.op_of(operands[0]), Some(Op::GetElementPtr { .. }))
            }
            _ => false,
        };
        demand!(code, at, resolved, "a pointer to group-shared memory must come straight from one variable");
    }
}

/// Whether what `getelementptr` gives ends inside what its pointer points to, if its indices are constants.
fn stays_inside(code: &Code, operands: &[Value]) -> Option<bool> {
    let types = &code.module.types;
    let whole = types.pointee(code.ty(operands[0]))?;
    let (mut ty, mut offset) =
        (whole, i128::from(code.module.as_signed(*operands.get(1)?)?) * i128::from(code.size(whole)));
    for &index in &operands[2..] {
        let index = code.module.as_signed(index)?;
        // A field is always inside its struct, so its offset cannot matter.
        let (element, steps) = match types.fields(ty) {
            [] => (types.get(ty).parts().next()?, index),
            fields => (*fields.get(index as usize)?, 0),
        };
        (ty, offset) = (element, offset.saturating_add(i128::from(steps) * i128::from(code.size(element))));
    }
    Some((0..=code.size(whole).into()).contains(&offset.saturating_add(code.size(ty).into())) || code.size(whole) == 0)
}

fn bit_cast(code: &Code, inst: Inst) {
    let (types, at) = (&code.module.types, code.at(inst));
    let mut ends = [code.ty(code.body.operands(inst)[0]), code.body.inst(inst).ty];
    if let [Some(from), Some(to)] = ends.map(|ty| types.pointee(ty)) {
        // Lifetime markers take a pointer to bytes.
        if to == Type::I8 && code.model_at_least(6) {
            return;
        }
        demand!(code, at, code.size(from) == code.size(to), "a pointer can only be cast to a type of the same size");
        ends = [from, to].map(|ty| types.without_arrays(ty));
    }
    let has_struct = ends.iter().any(|&ty| matches!(types.get(ty), TypeDef::Struct { .. }));
    let is_minimum = !code.module.native_16bit && ends.iter().any(|&ty| types.bits(ty).is_some_and(|bits| bits < 32));
    demand!(code, at, !has_struct || code.shader.is_library(), "a struct cannot be bit-cast");
    demand!(code, at, !is_minimum, "a minimum-precision value cannot be bit-cast");
}
