//! Rebuilds a tree of constructs from a reducible graph of blocks, with no copying.
//!
//! A block that several edges reach follows a `scope` around the rest of its dominator's code. A block that leaves a
//! loop follows that loop, where the lanes have rejoined. Any other block stands in place of the branch to it.

use chiaro_dxil_module::{self as dx, Block, Body, Cfg, ControlFlowHint, Dominators};
use chiaro_ir::{Flags, Label, Op, Value};
use chiaro_source::{Limit, Result};

use super::function::Reader;

#[derive(Clone, Default)]
pub struct Shape {
    is_header: bool,
    /// Whether its loop must not be unrolled.
    is_kept: bool,
    /// Whether branches to it are exits, and not the place of its code.
    is_follower: bool,
    leaves_loop: bool,
    /// How many other blocks it dominates.
    dominated: u32,
    /// The blocks that follow this one's code inside its loop, if it heads one, and then those outside; in order.
    followers: [Vec<Block>; 2],
    /// The open scope that it follows, and the open loop that it heads.
    scope: Option<Label>,
    cycle: Option<Label>,
}

/// The shape of each block, or `None` if a cycle has two ways in.
pub fn analyse(body: &Body) -> Option<Vec<Shape>> {
    let cfg = Cfg::new(body);
    let dominators = cfg.dominators();
    let (order, count) = (dominators.order.iter().copied().filter(|&block| block != cfg.exit), body.blocks.len());
    let mut rank = vec![usize::MAX; count];
    order.clone().enumerate().for_each(|(position, block)| rank[block.index()] = position);
    let mut shapes = vec![Shape::default(); count];
    let (innermost, outer) = find_loops(&cfg, &dominators, count);
    for block in order.clone().rev().filter(|&block| block != cfg.entry) {
        if let Some(parent) = dominators.parent(block) {
            shapes[parent.index()].dominated += shapes[block.index()].dominated + 1;
        }
    }
    for block in order {
        let mut forward = Vec::new();
        for &from in cfg.predecessors(block).iter().filter(|&&from| dominators.reaches(from)) {
            if rank[from.index()] < rank[block.index()] {
                forward.push(from);
            } else if dominators.dominates(block, from) {
                shapes[block.index()].is_header = true;
            } else {
                return None;
            }
        }
        let Some(mut parent) = dominators.parent(block).filter(|_| block != cfg.entry) else { continue };
        let holds =
            |header| std::iter::successors(innermost[block.index()], |it| outer[it.index()]).any(|it| it == header);
        let (mut around, mut leaves) = (innermost[parent.index()], false);
        while let Some(header) = around.filter(|&header| !holds(header)) {
            (parent, around, leaves) = (header, outer[header.index()], true);
        }
        if leaves || forward.iter().any(|&from| from != forward[0]) {
            (shapes[block.index()].is_follower, shapes[block.index()].leaves_loop) = (true, leaves);
            shapes[parent.index()].followers[usize::from(leaves)].push(block);
        }
    }
    for latch in body.attachments.iter().filter(|attachment| attachment.kind == "llvm.loop") {
        let targets = body.operands(latch.inst).iter().filter_map(|operand| operand.as_block());
        targets.for_each(|header| shapes[header.index()].is_kept = true);
    }
    Some(shapes)
}

/// The header of the innermost loop around each block, and for each header that of the next loop out.
fn find_loops(cfg: &Cfg, dominators: &Dominators, count: usize) -> (Vec<Option<Block>>, Vec<Option<Block>>) {
    let (mut innermost, mut outer) = (vec![None::<Block>; count], vec![None::<Block>; count]);
    for &header in dominators.order.iter().rev().filter(|&&block| block != cfg.exit) {
        let inside = |&block: &Block| dominators.reaches(block) && dominators.dominates(header, block);
        let mut stack: Vec<Block> = cfg.predecessors(header).iter().copied().filter(inside).collect();
        if !stack.is_empty() {
            innermost[header.index()] = Some(header);
        }
        while let Some(block) = stack.pop() {
            let known = std::iter::successors(innermost[block.index()], |it| outer[it.index()]).last();
            match known {
                Some(found) if found == header => continue,
                Some(found) => outer[found.index()] = Some(header),
                None => innermost[block.index()] = Some(header),
            }
            stack.extend(cfg.predecessors(known.unwrap_or(block)).iter().copied().filter(inside));
        }
    }
    (innermost, outer)
}

impl Reader<'_, '_> {
    /// Reads a block and all that it dominates.
    pub(super) fn tree(&mut self, mut block: Block) -> Result<()> {
        self.depth += 1;
        while let Some(next) = self.with_followers(block, self.shapes[block.index()].is_header.into())? {
            block = next;
        }
        self.depth -= 1;
        Ok(())
    }

    /// Reads a block's code (`level` 0) or its loop (1), then its followers. Gives the last, for the caller to read.
    fn with_followers(&mut self, block: Block, level: usize) -> Result<Option<Block>> {
        let followers = std::mem::take(&mut self.shapes[block.index()].followers[level]);
        self.depth += followers.len() as u64;
        self.unit.budget.check(Limit::Nesting, self.depth, self.b.loc)?;
        for follower in followers.iter().rev() {
            self.shapes[follower.index()].scope = Some(self.b.begin_scope());
        }
        let mut next = if level == 1 { self.cycle(block).map(|()| None)? } else { self.code(block)? };
        for follower in followers {
            next.map_or(Ok(()), |next| self.tree(next))?;
            self.b.end(&[]);
            self.depth -= 1;
            next = Some(follower);
        }
        Ok(next)
    }

    fn cycle(&mut self, header: Block) -> Result<()> {
        let is_kept = self.shapes[header.index()].is_kept;
        self.shapes[header.index()].cycle =
            Some(self.b.begin_loop(&[], if is_kept { Flags::KEEP } else { Flags::empty() }, None).0);
        self.depth += 1;
        self.with_followers(header, 0)?.map_or(Ok(()), |next| self.tree(next))?;
        self.depth -= 1;
        self.b.end(&[]);
        Ok(())
    }

    /// Reads a block's instructions. Gives the block that goes on in the same region, if one does.
    fn code(&mut self, block: Block) -> Result<Option<Block>> {
        let body = self.body;
        let Some((&terminator, rest)) = body.block(block).split_last() else { return self.refuse("an empty block") };
        self.begin_block(block);
        rest.iter().try_for_each(|&inst| self.instruction(inst))?;
        self.b.flags = Flags::empty();
        let operands = body.operands(terminator);
        let targets: Vec<Block> = operands.iter().filter_map(|operand| operand.as_block()).collect();
        targets.iter().try_for_each(|&target| self.set_phis(block, target))?;
        match (body.inst(terminator).op, &targets[..]) {
            (dx::Op::Br | dx::Op::Switch, &[to, ..]) if targets.iter().all(|&other| other == to) => Ok(self.go(to)),
            (dx::Op::Br, &[yes, no]) => {
                let condition = self.value(operands[0])?;
                self.conditional(condition, self.hints(terminator), [yes, no])
            }
            (dx::Op::Switch, _) => self.switch(terminator).map(|()| None),
            (dx::Op::Ret, _) => self.give_result(operands.first().copied()).map(|()| None),
            _ => {
                self.b.terminate(Op::Unreachable, &[]);
                Ok(None)
            }
        }
    }

    fn is_jump(&self, to: Block) -> bool {
        self.shapes[to.index()].is_follower || self.shapes[to.index()].cycle.is_some()
    }

    /// Jumps to a block, or gives it if its code belongs here.
    fn go(&mut self, to: Block) -> Option<Block> {
        match self.shapes[to.index()] {
            Shape { cycle: Some(cycle), .. } => self.b.continue_loop(cycle, &[]),
            Shape { scope: Some(scope), .. } => self.b.exit(scope, &[]),
            _ => return Some(to),
        };
        None
    }

    fn arm(&mut self, to: Block) -> Result<()> {
        self.go(to).map_or(Ok(()), |block| self.tree(block))
    }

    /// The larger arm of a guard goes on after the `if`, so that a run of guards does not nest.
    fn conditional(&mut self, condition: Value, hints: Flags, targets: [Block; 2]) -> Result<Option<Block>> {
        let jumps = targets.map(|to| self.is_jump(to));
        let leaves_loop = targets.iter().any(|to| self.shapes[to.index()].leaves_loop);
        let is_guard = jumps.contains(&true) && leaves_loop || self.depth > GUARD_DEPTH;
        let larger = (0..2).filter(|&arm| !jumps[arm]).max_by_key(|&arm| self.shapes[targets[arm].index()].dominated);
        let deferred = larger.filter(|_| is_guard);
        self.b.begin_if(condition, hints);
        for (position, to) in targets.into_iter().enumerate() {
            if position == 1 {
                self.b.next_arm(&[]);
            }
            if deferred != Some(position) {
                self.arm(to)?;
            }
        }
        self.b.end(&[]);
        Ok(deferred.map(|position| targets[position]))
    }

    fn switch(&mut self, terminator: dx::Inst) -> Result<()> {
        let operands = self.body.operands(terminator);
        let (selector, default) = (self.value(operands[0])?, operands[1]);
        let (mut arms, mut positions) = (Vec::<(dx::Value, Vec<Value>)>::new(), rustc_hash::FxHashMap::default());
        for &[case, to] in operands[2..].as_chunks().0.iter().filter(|pair| pair[1] != default) {
            let position = *positions.entry(to).or_insert(arms.len());
            if position == arms.len() {
                arms.push((to, Vec::new()));
            }
            arms[position].1.push(self.value(case)?);
        }
        arms.push((default, Vec::new()));
        if operands.len() > chiaro_ir::Function::MAX_ARGS {
            return self.refuse("a switch with so many cases");
        }
        for (position, (to, cases)) in arms.iter().enumerate() {
            match position {
                0 => drop(self.b.begin_switch(selector, self.hints(terminator), cases)),
                _ => self.b.next_arm(cases),
            }
            to.as_block().map_or(Ok(()), |to| self.arm(to))?;
        }
        self.b.end(&[]);
        Ok(())
    }

    fn hints(&self, terminator: dx::Inst) -> Flags {
        let module = self.unit.llvm;
        let node = self.attachments.get(&(terminator, "dx.controlflow.hints"));
        let number = |&md: &dx::Md| match module.metadata.get(md) {
            &dx::MdDef::Value(value) => module.constants.as_int(value),
            _ => None,
        };
        let hint = node.and_then(|&node| module.metadata.operands(node)?.iter().find_map(number));
        match hint.and_then(ControlFlowHint::from_number) {
            Some(ControlFlowHint::Branch) => Flags::KEEP,
            Some(ControlFlowHint::Flatten) => Flags::EXPAND,
            _ => Flags::empty(),
        }
    }
}

/// Below this depth, a branch that leaves no loop keeps both its arms.
const GUARD_DEPTH: u64 = 32;
