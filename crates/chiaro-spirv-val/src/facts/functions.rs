//! Functions, entry points, and which stages reach each function.

use super::{Facts, Stages};
use chiaro_spirv_words::execution_mode::*;
use chiaro_spirv_words::{Instruction, op};
use rustc_hash::FxHashMap;
use std::ops::Range;

#[derive(Default)]
pub struct Function {
    pub id: u32,
    /// Its instructions, from `OpFunction` to `OpFunctionEnd`.
    pub range: Range<usize>,
    pub blocks: Range<usize>,
    /// The index of each function that it calls.
    pub callees: Vec<usize>,
    pub stages: Stages,
    pub is_entry_point: bool,
}

/// The instructions from a label up to and including a terminator.
pub struct Block {
    pub label: u32,
    pub start: usize,
    pub end: usize,
}

pub struct EntryPoint<'a> {
    pub inst: &'a Instruction<'a>,
    pub stage: Stages,
    /// The id of its function.
    pub function: u32,
    pub name: &'a [u32],
    pub interface: &'a [u32],
}

/// The first instruction that gives each function each execution mode.
pub(super) type Modes<'a> = FxHashMap<(u32, u32), &'a Instruction<'a>>;

impl<'a> Facts<'a> {
    /// The index of the function that an id names or is defined in.
    pub fn function_of(&self, id: u32) -> Option<usize> {
        let index = self.index_of(id)?;
        let found = self.functions.partition_point(|function| function.range.end <= index);
        self.functions.get(found).is_some_and(|function| function.range.contains(&index)).then_some(found)
    }

    /// The operands of one of a function's execution modes.
    pub fn mode(&self, function: u32, mode: u32) -> Option<&'a [u32]> {
        self.modes.get(&(function, mode)).map(|inst| inst.args_from(2))
    }

    /// How many of these execution modes a function has.
    pub fn count_modes(&self, function: u32, modes: impl IntoIterator<Item = u32>) -> usize {
        modes.into_iter().filter(|&mode| self.mode(function, mode).is_some()).count()
    }

    pub(super) fn gather_entry_points(&mut self) {
        for inst in self.globals {
            let skipped = match inst.opcode {
                op::EntryPoint => 0,
                op::ConditionalEntryPointINTEL => 1,
                op::ExecutionMode | op::ExecutionModeId => {
                    self.modes.entry((inst.arg(0), inst.arg(1))).or_insert(inst);
                    continue;
                }
                _ => continue,
            };
            let name = self.module.operands(inst).nth(skipped + 2).map_or(&[][..], |name| name.words);
            let (stage, function) = (Stages::of(inst.arg(skipped)), inst.arg(skipped + 1));
            self.entry_points.push(EntryPoint {
                inst,
                stage,
                function,
                name,
                interface: inst.args_from(skipped + 2 + name.len()),
            });
        }
        for index in 0..self.functions.len() {
            let calls = self.instructions[self.functions[index].range.clone()]
                .iter()
                .filter(|inst| inst.opcode == op::FunctionCall);
            let mut callees: Vec<usize> = calls.filter_map(|call| self.function_of(call.arg(0))).collect();
            callees.sort_unstable();
            callees.dedup();
            self.functions[index].callees = callees;
        }
        let roots = self
            .entry_points
            .iter()
            .filter_map(|entry| Some((self.function_of(entry.function)?, self.stages_of(entry))));
        let mut pending: Vec<(usize, Stages)> = roots.collect();
        pending.iter().for_each(|&(index, _)| self.functions[index].is_entry_point = true);
        while let Some((index, stages)) = pending.pop() {
            let function = &mut self.functions[index];
            if !function.stages.contains(stages) {
                function.stages |= stages;
                pending.extend(function.callees.iter().map(|&callee| (callee, function.stages)));
            }
        }
    }

    fn stages_of(&self, entry: &EntryPoint) -> Stages {
        let count = |first: u32, last: u32| self.count_modes(entry.function, first..=last);
        let mut stages = entry.stage;
        let ungrouped = count(DerivativeGroupQuadsKHR, DerivativeGroupLinearKHR) == 0;
        stages.set(Stages::NO_DERIVATIVES, entry.stage.intersects(Stages::WORKGROUP) && ungrouped);
        stages.set(Stages::NO_INTERLOCK, count(PixelInterlockOrderedEXT, ShadingRateInterlockUnorderedEXT) == 0);
        stages.set(Stages::NO_DEPTH_REPLACING, self.mode(entry.function, DepthReplacing).is_none());
        stages.set(Stages::MAXIMALLY_RECONVERGES, self.mode(entry.function, MaximallyReconvergesKHR).is_some());
        stages.set(Stages::FAST_MATH_DEFAULT, self.mode(entry.function, FPFastMathDefault).is_some());
        stages
    }
}
