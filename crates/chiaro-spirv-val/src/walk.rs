//! Visits every instruction once, handing each to the rules for its subject.

use crate::facts::{Facts, Site};
use crate::flow::Flow;
use crate::uses::{Position, Uses};
use crate::{declarations, extended, flow, image, interface, memory, operations, requirements, signature};
use chiaro_spirv_words::op::*;

pub fn check(facts: &Facts) {
    let mut walk = Walk { uses: Uses::new(facts), extended: Default::default(), memory: Default::default() };
    let mut declarations = declarations::Seen::default();
    let mut outside = |walk: &mut Walk<'_>, range: std::ops::Range<usize>| {
        for index in range {
            let at = facts.at(&facts.instructions[index]);
            if walk.instruction(at, &Position { index, inside: None }) {
                declarations.check(at, index);
            }
        }
    };
    let mut done = 0;
    for function in &facts.functions {
        outside(&mut walk, done..function.range.start);
        done = function.range.end;
        let flow = Flow::new(facts, function);
        let mut block = 0;
        walk.uses.start_function();
        for index in function.range.clone() {
            let at = Site { stages: function.stages, ..facts.at(&facts.instructions[index]) };
            block += usize::from(flow.blocks.get(block + 1).is_some_and(|next| next.start == index));
            if walk.instruction(at, &Position { index, inside: Some((&flow, block)) }) {
                flow::check_instruction(at, &flow, block);
            }
        }
        flow::check_function(&flow);
    }
    outside(&mut walk, done..facts.instructions.len());
    requirements::check_header(facts);
    if !facts.faults.any_basic() {
        declarations::check_module(facts);
        interface::check(facts, &walk.uses);
        memory::check_variable_pointers(facts);
        operations::check_graphs(facts);
    }
}

struct Walk<'a> {
    uses: Uses<'a>,
    extended: extended::Sets,
    memory: memory::Memory,
}

impl Walk<'_> {
    /// Fails if the instruction's ids are too broken for its rules to run.
    #[inline]
    fn instruction(&mut self, at: Site, position: &Position) -> bool {
        requirements::check_opcode(at);
        if !self.uses.check(at, position) || at.faults.any_basic() {
            return false;
        }
        match at.op {
            Line => check!(at, at.def(at.arg(0)).opcode == String, "the file must be an OpString"),
            ExtInstImport => self.extended.check_import(at),
            ExtInst | ExtInstWithForwardRefsKHR => self.extended.check(at, position),
            SpecConstantOp => self.operation(at.wrapped(0)),
            _ => self.operation(at),
        }
        true
    }

    #[inline]
    fn operation(&mut self, at: Site) {
        if signature::check(at, signature::of_opcode(at.op)) {
            self.memory.check(at);
            image::check(at);
            operations::check(at);
        }
    }
}
