//! Structured control flow as a tree. Each merge instruction is a construct, a loop's body is a scope that ends at the
//! continue target, and a case that another falls into follows a scope around the switch.

use chiaro_ir::{Flags, Label, Op, Type, Value};
use chiaro_source::{Diagnostic, Loc, Result};
use chiaro_spirv_words::{Instruction, loop_control, op, selection_control};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::function::Lifter;
use super::{Id, unsupported};
use crate::write::scalar_of;

/// Three regions for each of the 1023 constructs that SPIR-V lets nest.
const MOST_REGIONS: usize = 3 * 1024;

type Copies = SmallVec<[(Value, Id); 2]>;

#[derive(Default)]
pub(super) struct Blocks<'a> {
    by_label: FxHashMap<Id, Block<'a>>,
    /// The variable and the value that each edge gives to each phi.
    copies: FxHashMap<(Id, Id), Copies>,
    /// The variable of each phi.
    phis: FxHashMap<Id, Value>,
}

#[derive(Clone, Copy)]
struct Block<'a> {
    /// From after the label to the terminator.
    code: &'a [Instruction<'a>],
    /// What a branch to it means while a construct is open.
    jump: Option<Jump>,
    /// Its place in a depth-first walk's order of finishing, and how many reached blocks branch to it.
    finished: u32,
    predecessors: u32,
    is_read: bool,
}

#[derive(Clone, Copy)]
enum Jump {
    Exit(Label),
    Continue(Label),
}

impl<'a> Block<'a> {
    fn terminator(&self) -> &'a Instruction<'a> {
        &self.code[self.code.len() - 1]
    }

    fn merge(&self) -> Option<&'a Instruction<'a>> {
        let is_merge = |inst: &&Instruction| matches!(inst.opcode, op::SelectionMerge | op::LoopMerge);
        self.code.iter().rev().skip(1).find(|inst| !matches!(inst.opcode, op::Line | op::NoLine)).filter(is_merge)
    }
}

fn hints(control: u32, expand: u32, keep: u32) -> Flags {
    match control {
        _ if control & expand != 0 => Flags::EXPAND,
        _ if control & keep != 0 => Flags::KEEP,
        _ => Flags::empty(),
    }
}

impl<'a> Lifter<'a, '_> {
    pub(super) fn body(&mut self, code: &'a [Instruction<'a>]) -> Result<()> {
        let mut entry = None;
        for block in
            code[..code.len() - 1].chunk_by(|_, next| next.opcode != op::Label).filter(|it| it[0].opcode == op::Label)
        {
            let (label, last) =
                (block[0].result, block.iter().rposition(|it| !matches!(it.opcode, op::Line | op::NoLine)));
            let code = &block[1..=last.unwrap_or(0)];
            if code.is_empty() {
                return unsupported("a block with no terminator");
            }
            self.blocks
                .by_label
                .insert(label, Block { code, jump: None, finished: 0, predecessors: 0, is_read: false });
            entry.get_or_insert(label);
            for phi in code.iter().filter(|inst| inst.opcode == op::Phi) {
                let variable = self.b.var(self.d.ty(phi.result_type));
                self.blocks.phis.insert(phi.result, variable);
                for &[value, from] in phi.args.as_chunks().0 {
                    self.blocks.copies.entry((from, label)).or_default().push((variable, value));
                }
            }
        }
        let Some(entry) = entry else { return unsupported("a function with no blocks") };
        if code.iter().any(|inst| inst.opcode == op::Switch) {
            self.order_blocks(entry);
        }
        self.go_to(entry)
    }

    fn block(&mut self, label: Id) -> Result<&mut Block<'a>> {
        self.blocks
            .by_label
            .get_mut(&label)
            .ok_or_else(|| Diagnostic::error(Loc::default(), "a branch leaves its function"))
    }

    fn order_blocks(&mut self, entry: Id) {
        let (words, mut count, mut pending) = (self.d.words, 0, vec![(entry, false)]);
        while let Some((label, is_done)) = pending.pop() {
            let Some(block) = self.blocks.by_label.get_mut(&label) else { continue };
            if is_done {
                count += 1;
                block.finished = count;
                continue;
            }
            block.predecessors += 1;
            if block.predecessors == 1 {
                let mut targets: SmallVec<[Id; 2]> = words.ids(block.terminator()).collect();
                targets.sort_unstable();
                targets.dedup();
                pending.push((label, true));
                pending.extend(targets.into_iter().map(|target| (target, false)));
            }
        }
    }

    /// Reads from a block on, until control leaves the region.
    fn go_to(&mut self, mut label: Id) -> Result<()> {
        if self.open.len() > MOST_REGIONS {
            return unsupported("control flow that nests this deep");
        }
        while self.b.is_reachable() {
            let block = *self.block(label)?;
            let next = match (block.jump, block.merge()) {
                (Some(Jump::Exit(construct)), _) => self.b.exit(construct, &[]).and(None),
                (Some(Jump::Continue(construct)), _) => self.b.continue_loop(construct, &[]).and(None),
                _ if std::mem::replace(&mut self.block(label)?.is_read, true) => {
                    return unsupported("unstructured control flow");
                }
                (_, Some(merge)) if merge.opcode == op::LoopMerge => Some(self.repeat(label, block, merge)?),
                _ => self.contents(label, block)?,
            };
            let Some(next) = next else { break };
            label = next;
        }
        Ok(())
    }

    /// Gives a block's phis their values for an edge.
    fn cross(&mut self, from: Id, to: Id) -> Result<Id> {
        for (variable, id) in self.blocks.copies.get(&(from, to)).cloned().unwrap_or_default() {
            let value = self.datum(id)?;
            self.put(variable, value);
        }
        Ok(to)
    }

    /// Reads what an edge leads to as a region of its own.
    fn arm(&mut self, from: Id, to: Id) -> Result<()> {
        self.open_region();
        self.cross(from, to)?;
        self.go_to(to)?;
        self.close_region();
        Ok(())
    }

    /// Gives a block a meaning as a target, and gives back the one that it had.
    fn set_jump(&mut self, label: Id, jump: Option<Jump>) -> Result<Option<Jump>> {
        Ok(std::mem::replace(&mut self.block(label)?.jump, jump))
    }

    /// Reads a block, and the construct that it heads unless that is a loop. Gives the block to go on with.
    fn contents(&mut self, label: Id, block: Block<'a>) -> Result<Option<Id>> {
        for inst in &block.code[..block.code.len() - 1] {
            match inst.opcode {
                op::SelectionMerge | op::LoopMerge => {}
                op::Phi => {
                    let value = self.snapshot(self.blocks.phis[&inst.result]);
                    self.define(inst.result, value);
                }
                _ => self.instruction(inst)?,
            }
        }
        let (last, selection) = (block.terminator(), block.merge().filter(|merge| merge.opcode == op::SelectionMerge));
        let flags = selection
            .map_or(Flags::empty(), |it| hints(it.arg(1), selection_control::Flatten, selection_control::DontFlatten));
        let ending = match (last.opcode, selection.map(|merge| merge.arg(0))) {
            (op::Branch, _) => return self.cross(label, last.arg(0)).map(Some),
            (op::BranchConditional, _) if last.arg(1) == last.arg(2) && selection.is_none() => {
                return self.cross(label, last.arg(1)).map(Some);
            }
            (op::BranchConditional, merge) => return self.branch(label, last, merge, flags),
            (op::Switch, Some(merge)) => return self.switch(label, last, merge, flags).map(|()| Some(merge)),
            (op::Return, _) => Op::Return,
            (op::ReturnValue, _) => {
                let value = self.datum(last.arg(0))?;
                if self.b.func.result != Type::VOID {
                    self.b.terminate(Op::Return, &[value]);
                    return Ok(None);
                }
                self.put(Value::inst(0), value);
                Op::Return
            }
            (op::Kill | op::TerminateInvocation, _) => Op::Kill,
            (op::IgnoreIntersectionKHR, _) => Op::IgnoreHit,
            (op::TerminateRayKHR, _) => Op::AcceptHitAndEndSearch,
            (op::Unreachable, _) => Op::Unreachable,
            (op::EmitMeshTasksEXT, _) => self.instruction(last).map(|()| Op::Unreachable)?,
            _ => return unsupported(format_args!("Op{} with no merge block", last.entry().name())),
        };
        self.b.terminate(ending, &[]);
        Ok(None)
    }

    fn branch(&mut self, from: Id, inst: &Instruction, merge: Option<Id>, flags: Flags) -> Result<Option<Id>> {
        let (condition, targets) = (self.operand(inst.arg(0))?, [inst.arg(1), inst.arg(2)]);
        // With no merge block, one side leaves a construct and the other goes on after the `if`.
        let goes_on = match merge {
            Some(merge) if targets[0] == targets[1] => return self.single_path(from, targets[0], merge),
            Some(_) => None,
            None => Some(usize::from(self.block(targets[0])?.jump.is_some())),
        };
        let construct = self.b.begin_if(condition, flags);
        let outer = merge.map(|merge| self.set_jump(merge, Some(Jump::Exit(construct)))).transpose()?;
        for (side, target) in targets.into_iter().enumerate() {
            if side == 1 {
                self.b.next_arm(&[]);
            }
            if goes_on != Some(side) {
                self.arm(from, target)?;
            }
        }
        self.b.end(&[]);
        if let (Some(merge), Some(outer)) = (merge, outer) {
            self.set_jump(merge, outer)?;
        }
        goes_on.map_or(Ok(merge), |side| self.cross(from, targets[side]).map(Some))
    }

    /// A selection whose every branch leads to one block.
    fn single_path(&mut self, from: Id, to: Id, merge: Id) -> Result<Option<Id>> {
        let scope = self.b.begin_scope();
        let outer = self.set_jump(merge, Some(Jump::Exit(scope)))?;
        self.arm(from, to)?;
        self.b.end(&[]);
        self.set_jump(merge, outer).map(|_| Some(merge))
    }

    fn switch(&mut self, from: Id, inst: &Instruction, merge: Id, flags: Flags) -> Result<()> {
        let (selector, default) = (self.operand(inst.arg(0))?, inst.arg(1));
        let scalar = scalar_of(self.b.type_of(selector));
        let (mut arms, mut positions) = (Vec::<(Id, Vec<Value>)>::new(), FxHashMap::default());
        for case in inst.args_from(2).chunks_exact(1 + scalar.bits().div_ceil(32) as usize) {
            let (target, bits) = (
                case[case.len() - 1],
                case[..case.len() - 1].iter().rfold(0, |high, &low| high << 32 | u64::from(low)),
            );
            if target != default {
                let position = *positions.entry(target).or_insert_with(|| {
                    arms.push((target, Vec::new()));
                    arms.len() - 1
                });
                arms[position].1.push(self.b.cx.constants.scalar(scalar, bits));
            }
        }
        arms.push((default, Vec::new()));

        // The cases that are fallen into, last first.
        let mut shared = Vec::new();
        for &(target, _) in &arms {
            let block = self.block(target)?;
            shared.extend(
                (block.predecessors > 1 && block.jump.is_none() && target != merge).then_some((block.finished, target)),
            );
        }
        shared.sort_unstable();
        let mut outer = None;
        for label in [merge].into_iter().chain(shared.iter().map(|entry| entry.1)).filter(|_| !shared.is_empty()) {
            let scope = self.b.begin_scope();
            outer = outer.or(Some(self.set_jump(label, Some(Jump::Exit(scope)))?));
            self.open_region();
        }
        let construct = self.b.begin_switch(selector, flags, &arms[0].1);
        let outer = match outer {
            Some(outer) => outer,
            None => self.set_jump(merge, Some(Jump::Exit(construct)))?,
        };
        for (position, (target, cases)) in arms.iter().enumerate() {
            if position > 0 {
                self.b.next_arm(cases);
            }
            self.arm(from, *target)?;
        }
        self.b.end(&[]);
        for &(_, target) in shared.iter().rev() {
            self.close_region();
            self.b.end(&[]);
            self.set_jump(target, None)?;
            self.go_to(target)?;
        }
        if !shared.is_empty() {
            self.close_region();
            self.b.end(&[]);
        }
        self.set_jump(merge, outer).map(drop)
    }

    /// Reads a loop, and gives its merge block.
    fn repeat(&mut self, header: Id, block: Block<'a>, merge: &Instruction) -> Result<Id> {
        let (end, latch) = (merge.arg(0), merge.arg(1));
        let (construct, _) =
            self.b.begin_loop(&[], hints(merge.arg(2), loop_control::Unroll, loop_control::DontUnroll), None);
        self.open_region();
        let outer = self.set_jump(end, Some(Jump::Exit(construct)))?;
        self.set_jump(header, Some(Jump::Continue(construct)))?;
        if latch != header {
            let scope = self.b.begin_scope();
            self.set_jump(latch, Some(Jump::Exit(scope)))?;
            self.open_region();
        }
        if let Some(next) = self.contents(header, block)? {
            self.go_to(next)?;
        }
        if latch != header {
            self.close_region();
            self.b.end(&[]);
            self.set_jump(latch, None)?;
            self.go_to(latch)?;
        }
        self.close_region();
        self.b.end(&[]);
        self.set_jump(header, None)?;
        self.set_jump(end, outer).map(|_| end)
    }
}
