//! Edits that remove instructions.

use super::{push, start};
use crate::op::*;
use crate::{IdMap, Import, Instruction, Module, Set, debug_info, decoration, linkage_type, read_string};

/// A module without the instructions that are `unwanted`, nor what only describes them.
fn without(module: &Module, mut unwanted: impl FnMut(&Instruction) -> bool) -> Vec<u32> {
    let mut removed: Vec<bool> = module.instructions.iter().map(&mut unwanted).collect();
    let is_gone = |removed: &[bool], id: u32| module.index_of(id).is_some_and(|index| removed[index]);
    let non_semantic = |inst: &Instruction| module.import_of(inst).is_some_and(|import| import.non_semantic);
    let remarks = module.instructions.iter().enumerate().filter(|(_, inst)| non_semantic(inst));
    let mut users: Vec<(u32, usize)> =
        remarks.flat_map(|(index, inst)| module.ids(inst).map(move |id| (id, index))).collect();
    users.sort_unstable();
    let mut pending: Vec<usize> =
        users.iter().filter(|&&(id, _)| is_gone(&removed, id)).map(|&(_, user)| user).collect();
    while let Some(index) = pending.pop() {
        if !std::mem::replace(&mut removed[index], true) {
            let id = module.instructions[index].result;
            let after = &users[users.partition_point(|&(used, _)| used < id)..];
            pending.extend(after.iter().take_while(|&&(used, _)| used == id).map(|&(_, user)| user));
        }
    }

    let mut words = start(module);
    for (inst, _) in module.instructions.iter().zip(&removed).filter(|&(_, removed)| !removed) {
        match inst.opcode {
            Name | Decorate | DecorateId | DecorateString if is_gone(&removed, inst.arg(0)) => {}
            GroupDecorate => {
                let kept: Vec<u32> = inst.args.iter().copied().filter(|&id| !is_gone(&removed, id)).collect();
                if kept.len() > 1 || kept.len() == inst.args.len() {
                    push(&mut words, inst.opcode, &[&kept]);
                }
            }
            _ => words.extend_from_slice(module.words_of(inst)),
        }
    }
    words
}

fn is_debug_info(import: Import) -> bool {
    matches!(import.set, Some(Set::DebugInfo | Set::OpenClDebugInfo | Set::ShaderDebugInfo))
}

pub fn debug(module: &Module) -> Vec<u32> {
    // Other sets have strings too, such as the formats of DebugPrintf.
    let mut needed: IdMap<bool> = module.id_map();
    for inst in
        module.instructions.iter().filter(|inst| module.import_of(inst).is_some_and(|import| !is_debug_info(import)))
    {
        module.ids(inst).for_each(|id| needed.set(id, true));
    }
    without(module, |inst| match inst.opcode {
        String => !needed.get(inst.result),
        SourceContinued..=MemberName | Line | NoLine | ModuleProcessed => true,
        _ => module.import_of(inst).is_some_and(is_debug_info),
    })
}

pub fn non_semantic(module: &Module) -> Vec<u32> {
    let is_reflection = |inst: &Instruction| {
        let kind = inst.arg(if inst.opcode == MemberDecorateString { 2 } else { 1 });
        matches!(kind, decoration::UserSemantic | decoration::UserTypeGOOGLE | decoration::CounterBuffer)
    };
    let has_strings = |inst: &&Instruction| matches!(inst.opcode, DecorateString | MemberDecorateString);
    let keeps_strings = !module.instructions.iter().filter(has_strings).all(is_reflection);
    without(module, |inst| match inst.opcode {
        DecorateId | DecorateString | MemberDecorateString => is_reflection(inst),
        Extension => match &read_string(inst.args)[..] {
            b"SPV_GOOGLE_hlsl_functionality1" | b"SPV_GOOGLE_user_type" | b"SPV_KHR_non_semantic_info" => true,
            name => name == b"SPV_GOOGLE_decorate_string" && !keeps_strings,
        },
        ExtInstImport => module.import(inst.result).is_some_and(|import| import.non_semantic),
        _ => false,
    })
}

pub fn dead_functions(module: &Module) -> Vec<u32> {
    let instructions = &module.instructions;
    let is_function = |id: &u32| module.def(*id).opcode == Function;
    let mut pending = Vec::new();
    for inst in instructions.iter().take_while(|inst| inst.opcode != Function) {
        let keeps = match inst.opcode {
            Decorate => inst.arg(1) == decoration::LinkageAttributes && inst.args.last() != Some(&linkage_type::Import),
            opcode => matches!(opcode, EntryPoint | ConditionalEntryPointINTEL | ConstantFunctionPointerINTEL),
        };
        pending.extend(module.ids(inst).filter(|id| keeps && is_function(id)));
    }
    let mut live: IdMap<bool> = module.id_map();
    while let Some(function) = pending.pop() {
        if let Some(index) = module.index_of(function).filter(|_| !std::mem::replace(live.slot(function), true)) {
            let code = instructions[index..].iter().take_while(|inst| inst.opcode != FunctionEnd);
            pending
                .extend(code.filter(|inst| !inst.is_extended()).flat_map(|inst| module.ids(inst)).filter(is_function));
        }
    }
    let mut dead = false;
    let words = without(module, |inst| {
        dead |= inst.opcode == Function && !live.get(inst.result);
        let unwanted = dead;
        dead &= inst.opcode != FunctionEnd;
        unwanted
    });
    forget_debug_functions(words, |id| is_function(&id) && !live.get(id))
}

/// The older debug sets name each function's code. They get a `DebugInfoNone` in place of what `is_gone`.
fn forget_debug_functions(words: Vec<u32>, is_gone: impl Fn(u32) -> bool) -> Vec<u32> {
    const FUNCTION: usize = 11;
    let Ok(module) = Module::parse(&words) else { return words };
    let (mut out, mut none) = (start(&module), None);
    for inst in &module.instructions {
        let describes = module.import_of(inst).is_some_and(is_debug_info) && inst.arg(1) == debug_info::DebugFunction;
        if describes && inst.args.len() > FUNCTION && is_gone(inst.arg(FUNCTION)) {
            let none = *none.get_or_insert_with(|| {
                out[3] += 1;
                push(&mut out, ExtInst, &[&[inst.result_type, module.bound(), inst.arg(0), debug_info::DebugInfoNone]]);
                module.bound()
            });
            let (before, after) = (&inst.args[..FUNCTION], inst.args_from(FUNCTION + 1));
            push(&mut out, inst.opcode, &[&[inst.result_type, inst.result], before, &[none], after]);
        } else {
            out.extend_from_slice(module.words_of(inst));
        }
    }
    out
}
