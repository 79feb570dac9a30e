//! Removes the declarations that nothing uses, with their names and decorations, and numbers the rest from 1.

use chiaro_spirv_words::{HEADER_WORDS, IdMap, Instruction, Module, built_in, decoration, op};

/// The id that an instruction only says something about.
fn subject(inst: &Instruction) -> Option<u32> {
    let describes = matches!(
        inst.opcode,
        op::Name
            | op::MemberName
            | op::Decorate
            | op::DecorateId
            | op::DecorateString
            | op::MemberDecorate
            | op::MemberDecorateString
            | op::TypeForwardPointer
    );
    describes.then(|| inst.arg(0))
}

pub(crate) fn sweep(module: &Module, preserve: bool) -> Vec<u32> {
    let first_function = module.instructions.iter().position(|inst| inst.opcode == op::Function);
    let (declarations, code) = module.instructions.split_at(first_function.unwrap_or(module.instructions.len()));
    let mut live: IdMap<bool> = module.id_map();
    let mut pending: Vec<&Instruction> = code.iter().collect();
    code.iter().for_each(|inst| live.set(inst.result, true));
    let acts_unused = |inst: &&Instruction| {
        inst.opcode == op::Decorate
            && (inst.arg(1) == decoration::LinkageAttributes
                || preserve && matches!(inst.arg(1), decoration::Binding | decoration::SpecId)
                || inst.args[1..] == [decoration::BuiltIn, built_in::WorkgroupSize])
            && module.index_of(inst.arg(0)).is_some()
    };
    pending.extend(declarations.iter().filter(|inst| inst.result == 0 && subject(inst).is_none() || acts_unused(inst)));
    mark(module, &mut live, pending);
    let naming_others =
        declarations.iter().filter(|inst| inst.opcode == op::DecorateId && live.get(inst.arg(0))).collect();
    mark(module, &mut live, naming_others);

    let stays =
        |inst: &&Instruction| subject(inst).map_or(inst.result == 0 || live.get(inst.result), |id| live.get(id));
    let (mut numbers, mut count): (IdMap<u32>, u32) = (module.id_map(), 0);
    for inst in module.instructions.iter().filter(stays).filter(|inst| inst.result != 0) {
        count += 1;
        numbers.set(inst.result, count);
    }
    let mut words = Vec::with_capacity(module.words.len());
    words.extend_from_slice(&module.words[..HEADER_WORDS]);
    words[3] = count + 1;
    for inst in module.instructions.iter().filter(stays) {
        words.push(module.words_of(inst)[0]);
        words.extend([inst.result_type, inst.result].into_iter().filter(|&id| id != 0).map(|id| numbers.get(id)));
        let start = words.len();
        words.extend_from_slice(inst.args);
        module.operands(inst).filter(|it| it.is_id()).for_each(|it| words[start + it.at] = numbers.get(it.value()));
    }
    words
}

/// Marks all that these instructions lead to.
fn mark<'a>(module: &'a Module<'a>, live: &mut IdMap<bool>, mut pending: Vec<&'a Instruction<'a>>) {
    while let Some(inst) = pending.pop() {
        for id in module.ids(inst).chain([inst.result_type]) {
            if !std::mem::replace(live.slot(id), true) && id != 0 {
                pending.push(module.def(id));
            }
        }
    }
}
