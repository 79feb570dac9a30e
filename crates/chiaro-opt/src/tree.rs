//! Where each instruction sits in the tree of constructs, and what jumps where.

use chiaro_ir::{Function, Inst, Op, Value};

/// The parent of each instruction and the jumps to each construct, from one scan.
pub struct Tree {
    /// The head of the construct that each instruction is in; for a `result`, of the one that gives it.
    parent: Vec<Value>,
    /// Lists of exits, which start at a construct's `end`, and of continues, which start at a loop's head.
    link: Vec<Value>,
    /// The constructs, markers and terminators, in order.
    pub(crate) shape: Vec<Value>,
}

impl Tree {
    pub fn new(func: &Function) -> Tree {
        let (mut parent, mut shape) = (Vec::with_capacity(func.insts.len()), Vec::with_capacity(func.insts.len() / 4));
        let mut link = vec![Value::ABSENT; func.insts.len()];
        let (mut current, mut ended) = (Value::ABSENT, Value::ABSENT);
        for (value, inst) in func.values().zip(&func.insts).filter(|(_, inst)| inst.op.is_structure()) {
            shape.push(value);
            parent.resize(value.index(), current);
            parent.push(if inst.op == Op::Result { ended } else { current });
            match inst.op {
                Op::If | Op::Switch | Op::Loop | Op::Scope => current = value,
                Op::End => (ended, current) = (current, parent[current.index()]),
                Op::Exit | Op::Continue => {
                    let list = if inst.op == Op::Exit { func.insts[inst.imm as usize].imm } else { inst.imm };
                    link[value.index()] = std::mem::replace(&mut link[list as usize], value);
                }
                _ => {}
            }
        }
        parent.resize(func.insts.len(), current);
        Tree { parent, link, shape }
    }

    /// The head of the construct that holds an instruction, or that gives a `result`.
    pub fn parent(&self, value: Value) -> Option<Value> {
        self.parent[value.index()].present()
    }

    /// The parent of each instruction, or else an absent value.
    pub(crate) fn parents(&self) -> &[Value] {
        &self.parent
    }

    /// The exits of a construct, last first.
    pub fn exits(&self, func: &Function, head: Value) -> impl Iterator<Item = Value> + Clone + use<'_> {
        self.list(func.end_of(head))
    }

    /// The continues of a loop, last first.
    pub fn continues(&self, head: Value) -> impl Iterator<Item = Value> + Clone + use<'_> {
        self.list(head)
    }

    fn list(&self, start: Value) -> impl Iterator<Item = Value> + Clone + use<'_> {
        std::iter::successors(self.link[start.index()].present(), |jump| self.link[jump.index()].present())
    }

    /// The operands that a `result` or a loop's `param` can take its value from.
    pub fn incoming<'a>(&'a self, func: &'a Function, marker: Value) -> impl Iterator<Item = Value> + Clone + 'a {
        let inst = func.inst(marker);
        let head = self.parent(marker);
        let initial = head.filter(|_| inst.op == Op::Param);
        let jumps = initial.or(head.map(|head| func.end_of(head))).into_iter().flat_map(|start| self.list(start));
        initial.into_iter().chain(jumps).map(move |source| func.args(source)[inst.imm as usize])
    }
}

/// The loops around the instruction that a walk has reached.
#[derive(Default)]
pub(crate) struct OpenLoops {
    /// Outermost first.
    pub heads: Vec<Value>,
}

impl OpenLoops {
    #[inline]
    pub fn pass(&mut self, value: Value, inst: &Inst) {
        match inst.op {
            Op::Loop => self.heads.push(value),
            Op::End => drop(self.heads.pop_if(|head| head.index() == inst.imm as usize)),
            _ => {}
        }
    }

    /// The last instruction that can run between a variable's declaration and this load of it.
    #[inline]
    pub fn last_before(&self, func: &Function, variable: Value, load: Value) -> Value {
        let outermost = self.heads.get(self.heads.partition_point(|&head| head < variable));
        outermost.map_or(load, |&head| func.end_of(head))
    }
}

/// What an access chain starts from.
pub fn root_of(func: &Function, mut pointer: Value) -> Value {
    while let Some(args) = func.args_of(Op::Access, pointer) {
        pointer = args[0];
    }
    pointer
}

/// The instruction `count` places after another.
pub(crate) fn after(value: Value, count: u32) -> Value {
    Value::inst(value.index() as u32 + count)
}
