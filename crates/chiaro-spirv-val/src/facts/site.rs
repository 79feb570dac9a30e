//! An instruction that is being checked.

use super::{Facts, Stages, Type};
use chiaro_spirv_words::{Instruction, grammar};
use std::fmt;
use std::ops::Deref;

#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub facts: &'a Facts<'a>,
    pub inst: &'a Instruction<'a>,
    /// The operation and its operands. They are the instruction's own, unless it wraps them, as `OpExtInst` does.
    pub op: u32,
    pub args: &'a [u32],
    /// The entry points that can run it.
    pub stages: Stages,
}

impl<'a> Deref for Site<'a> {
    type Target = Facts<'a>;

    fn deref(&self) -> &Facts<'a> {
        self.facts
    }
}

impl<'a> Facts<'a> {
    #[inline]
    pub fn at(&'a self, inst: &'a Instruction<'a>) -> Site<'a> {
        Site { facts: self, inst, op: inst.opcode, args: inst.args, stages: Stages::empty() }
    }

    /// The place for faults of the module as a whole.
    pub fn header(&'a self) -> Site<'a> {
        self.at(&Instruction::NONE)
    }
}

impl<'a> Site<'a> {
    #[cold]
    pub fn fail(&self, vuid: &str, message: fmt::Arguments) {
        self.faults.add(self.offset(self.inst), if self.vulkan { vuid } else { "" }, message);
    }

    /// The operation that the word `args[index]` names, with the words after it as its operands.
    pub fn wrapped(&self, index: usize) -> Site<'a> {
        Site { op: self.arg(index), args: self.args_from(index + 1), ..*self }
    }

    /// A word of `args`, or 0 past their end.
    #[inline]
    pub fn arg(&self, index: usize) -> u32 {
        self.args.get(index).copied().unwrap_or(0)
    }

    #[inline]
    pub fn args_from(&self, index: usize) -> &'a [u32] {
        self.args.get(index..).unwrap_or_default()
    }

    /// The type of the value that is this operand.
    #[inline]
    pub fn operand(&self, index: usize) -> &'a Type<'a> {
        self.facts.value(self.arg(index))
    }

    #[inline]
    pub fn result(&self) -> &'a Type<'a> {
        self.facts.ty(self.inst.result_type)
    }

    /// The opcode's name, without `Op`.
    pub fn name(&self) -> &'static str {
        grammar::instruction(self.op).map_or("", |entry| entry.name())
    }

    /// Reports the stages that reach this instruction and are not `allowed`.
    #[inline]
    pub fn only_in(&self, allowed: Stages, vuid: &str, what: impl fmt::Display) {
        let wrong = (self.stages & Stages::MODELS) - allowed;
        check!(self, vuid = vuid, wrong.is_empty(), "{what} cannot be used by a {wrong} entry point");
    }
}
