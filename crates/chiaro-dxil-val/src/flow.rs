//! Control flow, and the metadata that instructions carry.

use chiaro_dxil_module::*;

use crate::Code;

pub fn check(code: &Code) {
    loops(code);
    code.body
        .attachments
        .iter()
        .filter(|it| code.positions[it.inst.index()].is_some())
        .for_each(|it| attachment(code, it));
}

fn loops(code: &Code) {
    let (mut passed, mut headers) = (vec![false; code.cfg.exit.index() + 1], Vec::new());
    for &block in &code.dominators.order {
        passed[block.index()] = true;
        for &target in code.cfg.successors(block).iter().filter(|target| passed[target.index()]) {
            let back_edge = code.at(code.body.block(block)[code.body.block(block).len() - 1]);
            demand!(
                code,
                back_edge,
                code.dominators.dominates(target, block),
                "control flow must be reducible: a loop has two ways in"
            );
            headers.push((target, back_edge));
        }
    }
    if !headers.is_empty() {
        let exits = code.cfg.post_dominators();
        headers
            .into_iter()
            .for_each(|(header, at)| demand!(code, at, exits.reaches(header), "this loop can never end"));
    }
}

fn attachment(code: &Code, attachment: &Attachment) {
    let (metadata, at, op) = (&code.module.metadata, code.at(attachment.inst), code.body.inst(attachment.inst).op);
    let (kind, operands) = (&*attachment.kind, metadata.operands(attachment.node).unwrap_or_default());
    let number = |&md: &Md| if let MdDef::Value(value) = *metadata.get(md) { code.int(value) } else { None };
    let well_formed = match kind {
        "dx.controlflow.hints" => {
            let hints: Vec<_> = operands.iter().skip(2).map(|md| ControlFlowHint::from_number(number(md)?)).collect();
            let has = |hint| hints.contains(&Some(hint));
            let is_known = |hint: &Option<ControlFlowHint>| match hint {
                Some(ControlFlowHint::Branch | ControlFlowHint::Flatten) => true,
                hint => *hint == Some(ControlFlowHint::ForceCase) && op == Op::Switch,
            };
            demand!(
                code,
                at,
                !(has(ControlFlowHint::Branch) && has(ControlFlowHint::Flatten)),
                "`[branch]` and `[flatten]` cannot be used together"
            );
            op.is_terminator() && hints.iter().all(is_known)
        }
        "dx.precise" => {
            let is_small = |&operand: &Value| [Type::F16, Type::I16].contains(&code.ty(operand));
            let minimum = !code.module.native_16bit && code.body.operands(attachment.inst).iter().any(is_small);
            demand!(code, at, !minimum, "a `precise` operation cannot use minimum-precision values");
            matches!(operands, [flag] if number(flag) <= Some(1) && number(flag).is_some())
        }
        "dx.nonuniform" => {
            code.shader.is_library()
                && matches!(op, Op::GetElementPtr { .. })
                && matches!(operands, [one] if number(one) == Some(1))
        }
        "llvm.loop" => {
            let name = |option| match metadata.get(*metadata.operands(option)?.first()?) {
                MdDef::String(name) => name.strip_prefix("llvm.loop.unroll."),
                _ => Some("disable"),
            };
            let is_option = |&option: &Md| matches!(name(option), Some("full" | "disable" | "count"));
            operands.len() <= 2 && operands.first() == Some(&attachment.node) && operands[1..].iter().all(is_option)
        }
        "tbaa" | "range" | "noalias" | "alias.scope" => !operands.is_empty(),
        _ => return refuse!(code, at, "`!{kind}` is not metadata that DXIL has"),
    };
    demand!(code, at, well_formed, "`!{kind}` metadata is malformed or misplaced");
}
