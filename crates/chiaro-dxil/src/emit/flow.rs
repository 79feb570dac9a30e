//! Turns the tree into blocks and phis.
//!
//! A block is only made when an instruction needs one. Until then the position is a list of edges, and a jump hands
//! them on to its target, so empty arms and joins that only jump cost nothing. Each loop has one back edge.

use chiaro_dxil_module::{self as dx, AddressSpace, Block, ControlFlowHint, DxOp, Predicate};
use chiaro_ir::{Flags, Op, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use super::Emitter;

type Carried = SmallVec<[dx::Value; 4]>;

/// A way out of a block that has no target yet.
struct Edge {
    from: Block,
    /// The operands of the block's terminator to fill in. With none, the block has no terminator yet.
    slots: SmallVec<[u32; 2]>,
    values: Carried,
}

pub struct Flow {
    /// Whether the builder's block is the position. Otherwise `pending` is, and with no edges it is unreachable.
    pub is_open: bool,
    pending: Vec<Edge>,
    /// The first `result` whose values the pending edges carry.
    pending_results: usize,
    frames: Vec<Frame>,
    /// The index of the `if` or `switch` that ends a block.
    branches: FxHashMap<Block, usize>,
    /// The edges to the function's one `ret`.
    returns: Vec<Edge>,
    /// The frame of each open construct, by its head.
    depths: FxHashMap<u32, usize>,
    /// The index of the latest wave operation.
    pub last_wave: usize,
}

impl Default for Flow {
    fn default() -> Flow {
        Flow {
            is_open: true,
            pending: Vec::new(),
            pending_results: usize::MAX,
            frames: Vec::new(),
            branches: FxHashMap::default(),
            returns: Vec::new(),
            depths: FxHashMap::default(),
            last_wave: 0,
        }
    }
}

#[derive(Default)]
struct Frame {
    head: usize,
    /// The edges into the arms to come, last first. A loop has the one that enters it, until its end.
    arms: Vec<Edge>,
    exits: Vec<Edge>,
    continues: Vec<Edge>,
    header: Option<Block>,
    /// The index of the current arm, or of a loop's latest `continue`.
    since: usize,
}

impl Emitter<'_, '_> {
    pub(super) fn structure(&mut self, value: Value) {
        let (inst, args) = (self.func.inst(value), self.func.args(value));
        match inst.op {
            Op::If | Op::Switch => self.branch(value),
            Op::Scope => self.open(Frame { head: value.index(), ..Frame::default() }),
            Op::Loop => self.begin_loop(value),
            Op::Arm => {
                let frame = self.flow.frames.last_mut().expect("a construct is open");
                if frame.header.is_none() {
                    self.flow.pending.extend(frame.arms.pop());
                }
                frame.since = value.index();
            }
            Op::End => self.end(value),
            Op::Exit | Op::Continue => self.jump(value),
            Op::Nop | Op::Param | Op::Result => {}
            _ if !self.flow.is_open && self.flow.pending.is_empty() => {}
            Op::IgnoreHit | Op::AcceptHitAndEndSearch => {
                self.enter();
                let op = if inst.op == Op::IgnoreHit { DxOp::IgnoreHit } else { DxOp::AcceptHitAndEndSearch };
                self.b.dx(op, dx::Type::VOID, &[]);
                self.b.unreachable();
                self.flow.is_open = false;
            }
            // Only libraries may hold `unreachable`, so it returns too.
            _ => {
                let result = args.first().map(|&result| self.value(result));
                let ty = self.value_type(self.func.result);
                let result = result.or_else(|| (ty != dx::Type::VOID).then(|| self.b.module.undef(ty)));
                let edges = self.leave().into_iter();
                self.flow.returns.extend(edges.map(|edge| Edge { values: result.into_iter().collect(), ..edge }));
            }
        }
    }

    pub(super) fn give_result(&mut self) {
        let edges = std::mem::take(&mut self.flow.returns);
        if edges.is_empty() {
            return;
        }
        let result = match self.join(edges).pop() {
            Some(handle) if !self.func.result.is_numeric() => {
                self.store_handle(dx::Value::argument(0), handle);
                None
            }
            result => {
                let module = &self.b.module;
                let ty = module.types.signature(module.function(self.id).ty).unwrap_or_default().0;
                result.map(|result| self.recast(result, ty))
            }
        };
        self.b.ret(result);
    }

    fn open(&mut self, frame: Frame) {
        self.flow.depths.insert(frame.head as u32, self.flow.frames.len());
        self.flow.frames.push(frame);
    }

    /// Makes the position a block.
    pub(super) fn enter(&mut self) {
        if !self.flow.is_open {
            let edges = std::mem::take(&mut self.flow.pending);
            self.join(edges);
        }
    }

    /// Leaves the position, as edges.
    fn leave(&mut self) -> Vec<Edge> {
        if std::mem::take(&mut self.flow.is_open) {
            self.flow.pending.push(Edge { from: self.b.block(), slots: SmallVec::new(), values: Carried::new() });
        }
        std::mem::take(&mut self.flow.pending)
    }

    /// Goes on in a block that the edges reach, and gives the values that they carry.
    fn join(&mut self, mut edges: Vec<Edge>) -> Carried {
        self.flow.is_open = true;
        if let [only] = &mut edges[..]
            && only.slots.is_empty()
        {
            self.b.switch_to(only.from);
            return std::mem::take(&mut only.values);
        }
        self.separate(&mut edges);
        let block = self.b.new_block();
        edges.iter().for_each(|edge| self.link(edge, block));
        self.b.switch_to(block);
        let merge = |column: usize| {
            let first = edges[0].values[column];
            if edges.iter().all(|edge| edge.values[column] == first) {
                let is_undef = self.b.module.constants.is_undef(first);
                return if is_undef { self.b.module.zero(self.b.type_of(first)) } else { first };
            }
            let phi = self.b.phi(self.b.type_of(first));
            self.set_incoming(phi, &edges, column);
            phi
        };
        (0..edges.first().map_or(0, |edge| edge.values.len())).map(merge).collect()
    }

    /// Gives a block of its own to each edge that a phi could not tell from another.
    fn separate(&mut self, edges: &mut [Edge]) {
        let mut first_from = FxHashMap::default();
        for index in 0..edges.len() {
            if edges[index].slots.is_empty() || edges[index].values.is_empty() {
                continue;
            }
            let first = *first_from.entry(edges[index].from).or_insert(index);
            if edges[first].values != edges[index].values {
                let block = self.b.new_block();
                self.link(&edges[index], block);
                self.b.switch_to(block);
                edges[index].from = block;
                edges[index].slots.clear();
            }
        }
    }

    fn link(&mut self, edge: &Edge, to: Block) {
        match self.b.body.block(edge.from).last() {
            Some(&terminator) if !edge.slots.is_empty() => {
                let operands = self.b.body.operands_mut(terminator);
                edge.slots.iter().for_each(|&slot| operands[slot as usize] = to.into());
            }
            _ => {
                self.b.switch_to(edge.from);
                self.b.jump(to);
            }
        }
    }

    fn set_incoming(&mut self, phi: dx::Value, edges: &[Edge], column: usize) {
        let each = |edge: &Edge| std::iter::repeat_n((edge.values[column], edge.from), edge.slots.len().max(1));
        self.b.set_incoming(phi, edges.iter().flat_map(each));
    }

    fn branch(&mut self, head: Value) {
        self.enter();
        let (func, from) = (self.func, self.b.block());
        let selector = self.value(func.args(head)[0]);
        let edge = |slots| Edge { from, slots, values: Carried::new() };
        let (terminator, mut arms) = if func.inst(head).op == Op::If {
            (self.b.branch(selector, from, from), vec![edge(smallvec![1]), edge(smallvec![2])])
        } else {
            let (ty, mut cases, mut arms) = (self.b.type_of(selector), Vec::new(), Vec::new());
            for arm in func.arms(head) {
                let first = cases.len() as u32;
                let case = |&case| (self.b.module.scalar(ty, self.cx.constants.bits(case).unwrap_or(0)), from);
                cases.extend(func.args(arm).iter().map(case));
                arms.push(edge((first..cases.len() as u32).map(|case| 3 + 2 * case).collect()));
            }
            arms.last_mut().expect("a switch has a default").slots.push(1);
            (self.b.switch(selector, from, &cases), arms)
        };
        for (flag, hint) in [(Flags::KEEP, ControlFlowHint::Branch), (Flags::EXPAND, ControlFlowHint::Flatten)] {
            if func.inst(head).flags.contains(flag) {
                self.b.hint(terminator, &[hint]);
            }
        }
        arms.reverse();
        self.flow.branches.insert(from, head.index());
        self.flow.is_open = false;
        self.open(Frame { head: head.index(), arms, ..Frame::default() });
    }

    /// A value for a phi, which may be `undef`.
    fn carried(&mut self, value: Value) -> dx::Value {
        if self.cx.constants.is_undef(value) { self.undef_like(value) } else { self.value(value) }
    }

    pub(super) fn undef_like(&mut self, value: Value) -> dx::Value {
        let ty = self.value_type(self.type_of(value));
        self.b.module.undef(ty)
    }

    fn begin_loop(&mut self, head: Value) {
        if self.flow.pending.len() > 1 {
            self.enter();
        }
        let (mut arms, header) = (self.leave(), self.b.new_block());
        for edge in &mut arms {
            edge.values = self.func.args(head).iter().map(|&initial| self.carried(initial)).collect();
            self.link(edge, header);
        }
        self.b.switch_to(header);
        self.flow.is_open = true;
        for param in self.func.loop_params(head) {
            let ty = self.value_type(self.type_of(param));
            self.values[param.index()] = Some(self.b.phi(ty));
        }
        self.open(Frame { head: head.index(), arms, header: Some(header), ..Frame::default() });
    }

    fn end_loop(&mut self, frame: &mut Frame, header: Block) {
        let (head, mut back) = (Value::inst(frame.head as u32), std::mem::take(&mut frame.continues));
        if back.len() > 1 || back.first().is_some_and(|edge| self.reads_params_after(head, edge)) {
            let values = self.join(back);
            back = self.leave();
            back[0].values = values;
        }
        if let Some(edge) = back.pop() {
            self.link(&edge, header);
            if let (true, Some(&last)) =
                (self.func.inst(head).flags.contains(Flags::KEEP), self.b.body.block(edge.from).last())
            {
                self.b.forbid_unrolling(last.into());
            }
            frame.arms.push(edge);
        }
        for (column, param) in self.func.loop_params(head).enumerate() {
            let phi = self.value(param);
            self.set_incoming(phi, &frame.arms, column);
        }
    }

    /// Whether an edge is one side of a branch, and the loop's parameters are read past that branch. DXC never writes such
    /// a back edge, and vkd3d would update the phis on both sides.
    fn reads_params_after(&self, head: Value, edge: &Edge) -> bool {
        let Some(&branch) = self.flow.branches.get(&edge.from).filter(|_| !edge.slots.is_empty()) else { return false };
        let phis: FxHashSet<_> = self.func.loop_params(head).map(|param| self.values[param.index()]).collect();
        let later = (branch + 1..self.func.end_of(head).index()).map(|index| Value::inst(index as u32));
        let mut operands = later
            .filter(|&it| (self.func.inst(it).op, self.func.inst(it).imm as usize) != (Op::Continue, head.index()))
            .flat_map(|it| self.func.args(it));
        operands.any(|operand| operand.is_inst() && phis.contains(&self.values[operand.index()]))
    }

    fn end(&mut self, end: Value) {
        let mut frame = self.flow.frames.pop().expect("a construct is open");
        self.flow.depths.remove(&(frame.head as u32));
        if let Some(header) = frame.header {
            self.end_loop(&mut frame, header);
        }
        let (first, count) = (end.index() + 1, self.func.results(Value::inst(frame.head as u32)).count());
        let only_jumps =
            self.func.insts.get(first + count).is_some_and(|next| matches!(next.op, Op::Exit | Op::Continue));
        if count == 0 || frame.exits.is_empty() || only_jumps && !self.breaks_with_wave(first + count) {
            (self.flow.pending, self.flow.pending_results) = (frame.exits, first);
            return;
        }
        for (result, value) in (first..).zip(self.join(frame.exits)) {
            self.values[result] = Some(value);
        }
    }

    fn jump(&mut self, jump: Value) {
        let (inst, args) = (self.func.inst(jump), self.func.args(jump));
        if self.breaks_with_wave(jump.index()) {
            self.stay_in_loop();
        }
        let mut edges = self.leave();
        for edge in &mut edges {
            let results = std::mem::take(&mut edge.values);
            let result = |arg: Value| arg.index().checked_sub(self.flow.pending_results).filter(|_| arg.is_inst());
            let forwarded: SmallVec<[_; 4]> = args.iter().map(|&arg| results.get(result(arg)?).copied()).collect();
            edge.values =
                args.iter().zip(forwarded).map(|(&arg, own)| own.unwrap_or_else(|| self.carried(arg))).collect();
        }
        let frame = &mut self.flow.frames[self.flow.depths[&inst.imm]];
        if inst.op == Op::Continue {
            frame.since = jump.index();
        }
        if inst.op == Op::Exit { &mut frame.exits } else { &mut frame.continues }.append(&mut edges);
    }

    /// Whether a jump leaves a loop after a wave operation that would then lie outside the loop's cycle of blocks.
    fn breaks_with_wave(&self, jump: usize) -> bool {
        let (flow, inst) = (&self.flow, &self.func.insts[jump]);
        let Some(innermost) =
            (flow.last_wave > 0).then(|| flow.frames.iter().rposition(|frame| frame.header.is_some())).flatten()
        else {
            return false;
        };
        let leaves = flow.depths[&inst.imm] < innermost + usize::from(inst.op == Op::Exit);
        let mut inner = flow.frames[innermost + 1..].iter();
        let branch = inner.find(|frame| self.func.insts[frame.head].op != Op::Scope);
        leaves && flow.last_wave > branch.unwrap_or(&flow.frames[innermost]).since
    }

    /// Adds DXC's `dx.break`: a branch that always goes on, but that could start the innermost loop's next turn for
    /// all that a driver knows.
    fn stay_in_loop(&mut self) {
        self.enter();
        let always = self.hoist((Value::ABSENT, Value::ABSENT), |this| {
            let module = &mut *this.b.module;
            let variable = *this.unit.break_variable.get_or_insert_with(|| break_variable(module));
            let zero = module.i32(0);
            let pointer = this.b.element_pointer(variable.into(), &[zero, zero], true);
            let loaded = this.b.load(pointer, 0);
            this.b.compare(Predicate::Eq, dx::Flags::empty(), loaded, zero)
        });
        let from = self.b.block();
        self.b.branch(always, from, from);
        self.flow.is_open = false;
        self.flow.pending.push(Edge { from, slots: smallvec![1], values: Carried::new() });
        let frame = self.flow.frames.iter_mut().rfind(|frame| frame.header.is_some()).expect("a loop is open");
        let params = self.func.loop_params(Value::inst(frame.head as u32));
        let values = params.filter_map(|param| self.values[param.index()]).collect();
        frame.continues.push(Edge { from, slots: smallvec![2], values });
    }
}

fn break_variable(module: &mut dx::Module) -> dx::GlobalId {
    let ty = module.types.array(dx::Type::I32, 1);
    let (id, zero) = (module.add_global("dx.break.cond", ty, AddressSpace::DEFAULT), module.zero(ty));
    let variable = module.global_mut(id);
    (variable.initializer, variable.constant, variable.linkage) = (Some(zero), true, dx::Linkage::Internal);
    id
}
