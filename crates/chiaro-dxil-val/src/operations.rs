//! Calls of DXIL operations: where each is available, and the rules of those that use no resource or signature.

use chiaro_dxil_module::*;

use crate::reach::Summary;
use crate::{Code, access, signature_access};

/// Checks every instruction, and hands those that are not calls to their own rules.
pub fn check(code: &Code) -> Summary {
    let (mut summary, mut mesh, mut completions) = (Summary::default(), MeshCalls::default(), Vec::new());
    let (mut resources, mut last_checked) = (access::State::default(), vec![None; code.module.functions.len()]);
    let mut latest = None;
    for inst in code.body.insts() {
        let (data, operands) = (code.body.inst(inst), code.body.operands(inst));
        summary.note(code, inst);
        let previous = latest.replace(data.op);
        let Op::Dx(op) = data.op else {
            if data.op == Op::Call {
                other_call(code, inst)
            } else {
                crate::instructions::check(code, inst, previous)
            }
            continue;
        };
        let callee = operands[0].as_function().unwrap_or_default();
        if last_checked[callee.index()] != Some(op) {
            let declared =
                last_checked[callee.index()].is_some_and(|other: DxOp| std::ptr::eq(other.class(), op.class()));
            if !is_available(code, inst, op, callee) || !declared && !is_declared_right(code, inst, op, callee) {
                continue;
            }
            last_checked[callee.index()] = Some(op);
        }
        let arguments = &operands[2..];
        for (&(name, slot), &argument) in op.class().parameters.iter().zip(arguments) {
            let is_handle = matches!(slot, Slot::Handle | Slot::NodeHandle | Slot::NodeRecordHandle);
            demand!(
                code,
                code.at(inst),
                !slot.must_be_constant() || argument.is_constant(),
                "the `{name}` of `{}` must be a constant",
                op.name()
            );
            demand!(code, code.at(inst), !is_handle || !argument.is_constant(), "an uninitialized handle is used");
        }
        access::check(code, inst, op, arguments, &mut resources);
        signature_access::check(code, inst, op, arguments, &mut summary);
        particular(code, inst, op, arguments);
        mesh.note(code, inst, op);
        completions.extend((op == DxOp::OutputComplete).then(|| (arguments[0], inst)));
    }
    mesh.check(code);
    completed_records(code, &completions);
    resources.finish(code, &mut summary);
    summary
}

pub fn check_declarations(code: &Code) {
    let mut seen = rustc_hash::FxHashSet::default();
    for inst in code.body.insts() {
        let callee = code.body.operands(inst).first().and_then(|callee| callee.as_function());
        match (code.body.inst(inst).op, callee) {
            (Op::Dx(op), Some(callee)) if seen.insert((op, callee)) => _ = is_declared_right(code, inst, op, callee),
            (Op::Call, _) => other_call(code, inst),
            _ => {}
        }
    }
}

fn other_call(code: &Code, inst: Inst) {
    let callee = code.module.function(code.body.operands(inst)[0].as_function().unwrap_or_default());
    demand!(code, code.at(inst), !callee.is_dx_op(), "`{}` is called with no valid opcode and arguments", callee.name);
}

fn is_available(code: &Code, inst: Inst, op: DxOp, callee: FunctionId) -> bool {
    let (info, at, name) = (op.info(), code.at(inst), op.name());
    let overload = code.module.overload_of(op, callee).filter(|&ty| code.module.is_overload_of(op, ty));
    let spelled = || code.module.spell(code.module.overload_of(op, callee).unwrap_or_default());
    passes!(code, at, code.model_at_least(info.since), "`{name}` needs Shader Model 6.{}", info.since)
        && passes!(
            code,
            at,
            info.stages.contains(Stages::of(code.stage)),
            "`{name}` is not available in {}",
            stage_name(code.stage)
        )
        && passes!(code, at, overload.is_some(), "`{name}` does not take the type `{}`", spelled())
}

pub fn stage_name(stage: ShaderKind) -> String {
    match stage {
        ShaderKind::Library => "a library's function".into(),
        _ => format!("{stage:?} shaders").to_lowercase(),
    }
}

fn is_declared_right(code: &Code, inst: Inst, op: DxOp, callee: FunctionId) -> bool {
    let (module, class, function) = (code.module, op.class(), code.module.function(callee));
    let (overload, (result, parameters)) =
        (module.overload_of(op, callee).unwrap_or_default(), module.types.signature(function.ty).unwrap_or_default());
    let slots = [class.result, Slot::I32].into_iter().chain(class.parameters.iter().map(|parameter| parameter.1));
    let typed =
        [&result].into_iter().chain(parameters).zip(slots).all(|(&ty, slot)| module.is_slot_type(ty, slot, overload));
    // Linking may have renamed a struct, and not the overloads named after it.
    let named = if overload > Type::F64 {
        function.name.starts_with(&module.overload_name(op, Type::VOID))
    } else {
        function.name == module.overload_name(op, overload)
    };
    passes!(code, code.at(inst), typed && named, "`{}` is not the declaration that `{}` has", function.name, op.name())
}

fn particular(code: &Code, inst: Inst, op: DxOp, arguments: &[Value]) {
    use DxOp::*;
    let (at, name) = (code.at(inst), op.name());
    match op {
        Asin | Acos | Log | DerivCoarseX | DerivCoarseY | DerivFineX | DerivFineY => {
            demand!(
                code,
                at,
                !code.module.as_float(arguments[0]).is_some_and(f64::is_infinite),
                "`{name}` of an infinite constant is undefined"
            );
        }
        Barrier => {
            let mode = code.int(arguments[0]).unwrap_or(0);
            demand!(code, at, mode & 6 != 6, "a barrier cannot fence UAVs for both the group and the device");
            demand!(code, at, mode & 14 != 0, "a barrier must fence some memory");
        }
        BarrierByMemoryType | BarrierByMemoryHandle | BarrierByNodeRecordHandle => {
            let known =
                code.int(arguments[1]) < Some(8) && (op != BarrierByMemoryType || code.int(arguments[0]) < Some(16));
            demand!(code, at, known, "a barrier has an unknown flag");
        }
        ThreadId | GroupId | ThreadIdInGroup | FlattenedThreadIdInGroup if code.stage == ShaderKind::Node => {
            let launch = code.owner.map_or(NodeLaunch::Invalid, |entry| entry.node.launch);
            let has = launch == NodeLaunch::Broadcasting
                || launch == NodeLaunch::Coalescing && !matches!(op, ThreadId | GroupId);
            demand!(code, at, has, "`{name}` is not available in a node with {} launch", launch.name().to_lowercase());
        }
        _ => {}
    }
}

/// The calls of a mesh or amplification shader that must be made once, and those that rely on them.
#[derive(Default)]
struct MeshCalls {
    counts: Option<Inst>,
    payload: Option<Inst>,
    dispatch: Option<Inst>,
    outputs: Vec<Inst>,
}

const MAX_PAYLOAD_BYTES: u64 = 16 << 10;

impl MeshCalls {
    fn note(&mut self, code: &Code, inst: Inst, op: DxOp) {
        let only = match op {
            DxOp::SetMeshOutputCounts => &mut self.counts,
            DxOp::GetMeshPayload => &mut self.payload,
            DxOp::DispatchMesh => &mut self.dispatch,
            DxOp::StoreVertexOutput | DxOp::StorePrimitiveOutput | DxOp::EmitIndices => return self.outputs.push(inst),
            _ => return,
        };
        demand!(code, code.at(inst), only.replace(inst).is_none(), "`{}` can be called only once", op.name());
    }

    fn check(&self, code: &Code) {
        let Some(entry) = code.owner else { return };
        let block = |inst: Inst| code.positions[inst.index()].map(|position| position.0);
        for &output in &self.outputs {
            let counted =
                self.counts.is_some_and(|counts| block(counts) == block(output) || code.precedes(counts, output));
            demand!(
                code,
                code.at(output),
                counted,
                "`SetMeshOutputCounts` must be called on every path before an output is written"
            );
        }
        let pointers = [
            self.payload.map(|inst| (inst, inst.into())),
            self.dispatch.map(|inst| (inst, code.body.arguments(inst)[3])),
        ];
        for (inst, pointer) in pointers.into_iter().flatten() {
            let (size, declared) = (
                code.size(code.module.types.pointee(code.ty(pointer)).unwrap_or_default()),
                u64::from(entry.payload_bytes),
            );
            demand!(
                code,
                code.at(inst),
                size.max(declared) <= MAX_PAYLOAD_BYTES,
                "a payload can have at most {MAX_PAYLOAD_BYTES} bytes"
            );
            demand!(code, code.at(inst), size <= declared, "the payload has {size} bytes, but {declared} are declared");
        }
        if entry.kind == ShaderKind::Amplification {
            let always = self
                .dispatch
                .and_then(block)
                .is_some_and(|block| code.cfg.post_dominators().dominates(block, code.cfg.entry));
            let at = self.dispatch.map_or(code.function.into(), |inst| code.at(inst));
            demand!(code, at, always, "an amplification shader must call `DispatchMesh` on every path");
        }
    }
}

fn completed_records(code: &Code, completions: &[(Value, Inst)]) {
    for inst in code.body.insts().take_while(|_| !completions.is_empty()) {
        let is_stale =
            |&(record, done): &(Value, Inst)| code.body.operands(inst).contains(&record) && code.precedes(done, inst);
        demand!(code, code.at(inst), !completions.iter().any(is_stale), "a node record is used after `OutputComplete`");
    }
}
