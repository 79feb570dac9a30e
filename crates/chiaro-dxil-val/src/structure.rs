//! What LLVM itself demands of a body: terminated blocks, operands of the right types, and definitions before uses.

use chiaro_dxil_module::*;

use crate::Code;

/// Tells whether the body is sound.
pub fn check(code: &Code) -> bool {
    let (body, entry) = (code.body, code.cfg.entry);
    let mut sound =
        passes!(code, code.function, code.cfg.predecessors(entry).is_empty(), "a branch leads to the entry block");
    for &block in &body.layout {
        let insts = body.block(block);
        let op = |inst: &Inst| body.inst(*inst).op;
        let terminators = insts.iter().filter(|inst| op(inst).is_terminator()).count();
        let ends = terminators == 1 && insts.last().is_some_and(|last| op(last).is_terminator());
        sound &= passes!(code, code.function, ends, "a block must end with its only terminator");
        let phis = insts.iter().take_while(|inst| op(inst) == Op::Phi).count();
        for (position, &inst) in insts.iter().enumerate() {
            let at = code.at(inst);
            sound &= passes!(code, at, types_agree(code, inst), "an instruction's operands have the wrong types");
            if op(&inst) == Op::Phi {
                sound &= passes!(code, at, position < phis, "a phi must be at the start of its block")
                    && phi(code, block, inst);
                continue;
            }
            for operand in body.operands(inst) {
                let is_ready = operand.as_inst().is_none_or(|it| code.is_before(it, block, position as u32));
                sound &= passes!(code, at, is_ready, "a value is used where its definition does not dominate");
            }
        }
    }
    sound
}

#[inline(never)]
fn phi(code: &Code, block: Block, inst: Inst) -> bool {
    let edges = code.body.operands(inst).as_chunks().0.iter();
    let mut edges: Vec<(Block, Value)> = edges.filter_map(|&[value, from]| Some((from.as_block()?, value))).collect();
    let mut sources = code.cfg.predecessors(block).to_vec();
    edges.sort_unstable();
    sources.sort_unstable();
    let complete = !edges.is_empty() && edges.iter().map(|edge| edge.0).eq(sources);
    let agree = edges.windows(2).all(|pair| pair[0].0 != pair[1].0 || pair[0].1 == pair[1].1);
    let is_ready = |&(from, value): &(Block, Value)| {
        value
            .as_inst()
            .is_none_or(|it| code.positions[it.index()].is_some_and(|at| code.dominators.dominates(at.0, from)))
    };
    passes!(code, code.at(inst), complete && agree, "a phi must have one value for each edge into its block")
        && passes!(
            code,
            code.at(inst),
            edges.iter().all(is_ready),
            "a phi takes a value whose definition does not dominate its edge"
        )
}

#[inline(always)]
fn types_agree(code: &Code, inst: Inst) -> bool {
    let data = code.body.inst(inst);
    match (data.op, code.body.operands(inst)) {
        (Op::Call | Op::Dx(_), [callee, arguments @ ..]) => {
            let signature =
                callee.as_function().and_then(|id| code.module.types.signature(code.module.function(id).ty));
            signature.is_some_and(|(returned, parameters)| {
                (returned, parameters.len()) == (data.ty, arguments.len())
                    && arguments.iter().zip(parameters).all(|(&argument, &ty)| code.ty(argument) == ty)
            })
        }
        (Op::Binary(op, _), &[x, y]) => {
            let scalar = code.module.types.scalar(data.ty);
            let fits = if op.is_float() {
                scalar.is_float()
            } else {
                matches!(code.module.types.get(scalar), TypeDef::Int(_))
            };
            fits && code.ty(x) == data.ty && code.ty(y) == data.ty
        }
        _ => rarer_types_agree(code, inst),
    }
}

#[inline(never)]
fn rarer_types_agree(code: &Code, inst: Inst) -> bool {
    let (types, data, operands) = (&code.module.types, code.body.inst(inst), code.body.operands(inst));
    let (result, ty) = (data.ty, |index: usize| code.ty(operands[index]));
    let is_int = |ty| matches!(types.get(types.scalar(ty)), TypeDef::Int(_));
    let is_float = |ty| types.scalar(ty).is_float();
    let is_vector = |ty| types.scalar(ty) != ty;
    let points_to = |pointee| types.pointee(ty(0)) == Some(pointee);
    match data.op {
        Op::Call | Op::Dx(_) | Op::Binary(..) => false,
        Op::Compare(predicate, _) => {
            ty(0) == ty(1) && if predicate.is_float() { is_float(ty(0)) } else { is_int(ty(0)) }
        }
        Op::Cast(op) => cast_is_valid(types, op, ty(0), result),
        Op::Select => types.scalar(ty(0)) == Type::I1 && ty(1) == result && ty(2) == result,
        Op::Phi => result != Type::VOID && operands.iter().step_by(2).all(|&value| code.ty(value) == result),
        Op::Alloca { .. } => is_int(ty(0)),
        Op::Load { .. } => points_to(result),
        Op::Store { .. } => points_to(ty(1)),
        Op::GetElementPtr { .. } => {
            types.pointee(ty(0)).is_some() && (1..operands.len()).all(|index| is_int(ty(index)))
        }
        Op::Atomic(_) => points_to(ty(1)) && ty(1).is_int(),
        Op::CompareExchange => points_to(ty(1)) && ty(1).is_int() && ty(2) == ty(1),
        Op::ExtractValue => !is_vector(ty(0)) && types.length(ty(0)).is_some(),
        Op::InsertValue => ty(0) == result,
        Op::ExtractElement => is_vector(ty(0)) && is_int(ty(1)),
        Op::InsertElement => is_vector(ty(0)) && ty(1) == types.scalar(ty(0)) && is_int(ty(2)),
        Op::ShuffleVector => is_vector(ty(0)) && ty(0) == ty(1) && operands[2].is_constant(),
        Op::Ret => {
            let returned = types.signature(code.module.function(code.function).ty).map(|signature| signature.0);
            returned == Some(if operands.is_empty() { Type::VOID } else { ty(0) })
        }
        Op::Br => operands.len() == 1 || ty(0) == Type::I1,
        Op::Switch => {
            let mut cases: Vec<Value> = operands[2..].iter().step_by(2).copied().collect();
            cases.sort_unstable();
            cases.iter().all(|&case| code.ty(case) == ty(0) && code.int(case).is_some())
                && cases.is_sorted_by(|a, b| a < b)
                && ty(0).is_int()
        }
        Op::Unreachable => true,
    }
}

fn cast_is_valid(types: &Types, op: CastOp, from: Type, to: Type) -> bool {
    use {CastOp::*, TypeDef::*};
    let lanes = |ty| if types.scalar(ty) == ty { 1 } else { types.length(ty).unwrap_or(1) };
    match (op, types.get(types.scalar(from)), types.get(types.scalar(to))) {
        (BitCast, Int(a) | Float(a), Int(b) | Float(b)) => u64::from(*a) * lanes(from) == u64::from(*b) * lanes(to),
        _ if lanes(from) != lanes(to) => false,
        (Trunc, Int(a), Int(b)) | (FpTrunc, Float(a), Float(b)) => a > b,
        (ZExt | SExt, Int(a), Int(b)) | (FpExt, Float(a), Float(b)) => a < b,
        (FpToUi | FpToSi, Float(_), Int(_)) | (UiToFp | SiToFp, Int(_), Float(_)) => true,
        (PtrToInt, Pointer { .. }, Int(_)) | (IntToPtr, Int(_), Pointer { .. }) => true,
        (BitCast | AddrSpaceCast, Pointer { space: a, .. }, Pointer { space: b, .. }) => (a == b) == (op == BitCast),
        _ => false,
    }
}
