//! Changes to a valid module that need no more than its words. Each leaves everything else exactly as it was.

mod evaluate;
mod fold;
mod specialise;
mod strip;

use crate::{BinaryError, HEADER_WORDS, Module};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Edit {
    /// Gives new defaults to specialisation constants: a `SpecId` and a literal for each.
    SetSpecDefaults(Vec<(u32, String)>),
    /// Makes each scalar specialisation constant a constant with its default value.
    FreezeSpecConstants,
    /// Evaluates the specialisation constants that are made only of constants.
    FoldSpecConstants,
    /// Removes sources, names, lines and debug information.
    StripDebug,
    /// Removes non-semantic instructions, and the decorations that serve only reflection.
    StripNonSemantic,
    /// Removes the functions that no entry point or export reaches.
    EliminateDeadFunctions,
    /// Renumbers ids from 1, in order of first appearance.
    CompactIds,
}

impl Edit {
    pub fn apply(&self, module: &Module) -> Result<Vec<u32>, BinaryError> {
        Ok(match self {
            Edit::SetSpecDefaults(values) => specialise::set_defaults(module, values)?,
            Edit::FreezeSpecConstants => specialise::freeze(module),
            Edit::FoldSpecConstants => fold::fold(module),
            Edit::StripDebug => strip::debug(module),
            Edit::StripNonSemantic => strip::non_semantic(module),
            Edit::EliminateDeadFunctions => strip::dead_functions(module),
            Edit::CompactIds => compact_ids(module),
        })
    }
}

/// A module's header, with room for the rest.
fn start(module: &Module) -> Vec<u32> {
    let mut words = Vec::with_capacity(module.words.len());
    words.extend_from_slice(&module.words[..HEADER_WORDS]);
    words
}

/// Appends an instruction whose words after the first are these runs.
fn push(words: &mut Vec<u32>, opcode: u32, runs: &[&[u32]]) {
    let count = 1 + runs.iter().map(|run| run.len() as u32).sum::<u32>();
    words.push(count << 16 | opcode);
    runs.iter().for_each(|run| words.extend_from_slice(run));
}

fn compact_ids(module: &Module) -> Vec<u32> {
    let (mut words, mut numbers, mut last) = (module.words.to_vec(), module.id_map::<u32>(), 0);
    for inst in &module.instructions {
        let (start, args) = (module.offset(inst), module.offset(inst) + inst.prefix_words());
        let operands = module.operands(inst).filter(|operand| operand.is_id()).map(|operand| args + operand.at);
        for place in (start + 1..args).chain(operands) {
            let number = numbers.slot(words[place]);
            if *number == 0 {
                last += 1;
                *number = last;
            }
            words[place] = *number;
        }
    }
    words[3] = last + 1;
    words
}
