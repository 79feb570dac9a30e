//! Functions and their control flow.

mod graph;
mod instructions;
mod structure;

pub use instructions::check as check_instruction;

use crate::facts::{Block, Facts, Function, Site, Stages, declares_variable};
use chiaro_spirv_words::op::*;
use chiaro_spirv_words::{Instruction, capability};
use graph::{Dominators, Graph};

/// A function's control-flow graph. Blocks are numbered from the function's first.
pub struct Flow<'a> {
    facts: &'a Facts<'a>,
    pub function: &'a Function,
    pub blocks: &'a [Block],
    successors: Graph,
    predecessors: Graph,
    dominators: Dominators,
}

impl<'a> Flow<'a> {
    pub fn new(facts: &'a Facts<'a>, function: &'a Function) -> Flow<'a> {
        let blocks = &facts.blocks[function.blocks.clone()];
        let (successors, predecessors, dominators) = Default::default();
        let mut flow = Flow { facts, function, blocks, successors, predecessors, dominators };
        flow.successors = Graph::new(blocks.len(), |block, edges| {
            edges.extend(flow.targets(block).filter_map(|label| flow.block(label)))
        });
        flow.predecessors = flow.successors.reversed();
        flow.dominators = Dominators::new(&flow.successors, &flow.predecessors);
        flow
    }

    /// The block of this function that has this label.
    fn block(&self, label: u32) -> Option<usize> {
        self.blocks.binary_search_by_key(&self.facts.index_of(label)?, |block| block.start).ok()
    }

    fn terminator(&self, block: usize) -> &'a Instruction<'a> {
        &self.facts.instructions[self.blocks[block].end - 1]
    }

    /// A header's `OpSelectionMerge` or `OpLoopMerge`.
    fn merge(&self, block: usize) -> Option<&'a Instruction<'a>> {
        Some(&self.facts.instructions[self.blocks[block].end - 2])
            .filter(|inst| matches!(inst.opcode, SelectionMerge | LoopMerge))
    }

    /// The labels that a block branches to, in order and with repeats.
    fn targets(&self, block: usize) -> impl Iterator<Item = u32> + use<'a> {
        let terminator = self.terminator(block);
        let skipped = match terminator.opcode {
            Branch => 0,
            BranchConditional | Switch => 1,
            _ => usize::MAX,
        };
        self.facts.ids(terminator).skip(skipped)
    }

    /// Whether the instruction at `index` in this function has run whenever `block` has.
    pub fn is_available(&self, index: usize, block: usize) -> bool {
        let home = self.blocks.partition_point(|block| block.start <= index).checked_sub(1);
        !self.dominators.reaches(block) || home.is_none_or(|home| self.dominators.dominates(home, block))
    }

    fn at_label(&self, block: usize) -> Site<'a> {
        self.facts.at(&self.facts.instructions[self.blocks[block].start])
    }

    fn at_terminator(&self, block: usize) -> Site<'a> {
        self.facts.at(self.terminator(block))
    }
}

pub fn check_function(flow: &Flow) {
    let facts = flow.facts;
    let Some(first) = flow.blocks.first() else { return };
    let locals =
        facts.instructions[first.start..first.end].iter().filter(|inst| declares_variable(inst.opcode)).count();
    let most = facts.options.limits.local_variables;
    check!(flow.at_label(0), locals <= most as usize, "the function has {locals} variables, over the limit of {most}");

    let faults = facts.faults.count();
    let mut is_merge = vec![false; flow.blocks.len()];
    let mut rejoins = is_merge.clone();
    for block in 0..flow.blocks.len() {
        let at = flow.at_terminator(block);
        for label in flow.targets(block) {
            check!(at, flow.block(label).is_some(), "%{label} is not a block of this function");
            check!(at, label != first.label, "nothing can branch to a function's first block");
        }
        if let Some(dominator) = flow.dominators.parent(block) {
            let label = flow.blocks[dominator].label;
            check!(flow.at_label(block), dominator < block, "this block must come after %{label}, which dominates it");
        }
        let Some(merge) = flow.merge(block).map(|merge| facts.at(merge)) else { continue };
        for label in facts.ids(merge.inst) {
            check!(merge, flow.block(label).is_some(), "%{label} is not a block of this function");
        }
        if let Some(target) = flow.block(merge.arg(0)) {
            check!(
                merge,
                !std::mem::replace(&mut is_merge[target], true),
                "%{} is already another header's merge block",
                merge.arg(0)
            );
        }
        let cases = flow.targets(block).filter(|_| at.op == Switch);
        facts
            .ids(merge.inst)
            .chain(cases)
            .filter_map(|label| flow.block(label))
            .for_each(|target| rejoins[target] = true);
        rejoins[block] |= merge.op == LoopMerge;
    }
    if flow.function.stages.contains(Stages::MAXIMALLY_RECONVERGES) {
        for block in (0..flow.blocks.len()).filter(|&block| flow.predecessors.edges(block).len() > 1) {
            let rule = "only a loop header, merge block, continue target or case can have several predecessors";
            check!(flow.at_label(block), rejoins[block], "under MaximallyReconvergesKHR, {rule}");
        }
    }
    if facts.has(capability::Shader) && facts.faults.count() == faults {
        structure::check(flow);
    }
}

/// Whether a function that an entry point reaches can call itself.
pub fn has_recursion(facts: &Facts) -> bool {
    let calls = Graph::new(facts.functions.len(), |function, edges| edges.extend(&facts.functions[function].callees));
    let mut found = false;
    let entry_points = (0..facts.functions.len()).filter(|&function| facts.functions[function].is_entry_point);
    calls.search(entry_points, |step| found |= matches!(step, graph::Step::Back { .. }));
    found
}
