//! The blocks and instructions of a function.

use std::borrow::Cow;

use chiaro_source::Loc;

use super::{AttributeList, Block, Inst, Location, Md, Op, Type, Value};

#[derive(Clone, Copy, Debug)]
pub struct InstData {
    pub op: Op,
    /// The result's type.
    pub ty: Type,
    pub loc: Loc,
    first: u32,
    count: u32,
}

/// Metadata on an instruction, such as `dx.precise`.
#[derive(Clone, Debug)]
pub struct Attachment {
    pub inst: Inst,
    pub kind: Cow<'static, str>,
    pub node: Md,
}

#[derive(Clone, Debug, Default)]
pub struct Body {
    pub parameters: Vec<Type>,
    /// The function's blocks, in order, from its entry. A block that is not listed is not part of it.
    pub layout: Vec<Block>,
    /// Each block's instructions.
    pub blocks: Vec<Vec<Inst>>,
    pub attachments: Vec<Attachment>,
    pub call_attributes: Vec<(Inst, AttributeList)>,
    /// The names of those arguments, instructions and blocks that have one.
    pub names: Vec<(Value, Box<str>)>,
    /// For each instruction, if the body has debug information.
    pub locations: Vec<Location>,
    insts: Vec<InstData>,
    operands: Vec<Value>,
}

impl Body {
    pub fn new(parameters: &[Type]) -> Body {
        Body { parameters: parameters.to_vec(), ..Body::default() }
    }

    /// Makes room for about this many instructions.
    pub fn reserve(&mut self, count: usize) {
        self.insts.reserve(count);
        self.operands.reserve(4 * count);
    }

    /// A new block, not yet in the layout.
    pub fn add_block(&mut self) -> Block {
        self.blocks.push(Vec::new());
        Block(self.blocks.len() as u32 - 1)
    }

    /// A new instruction, not yet in a block.
    #[inline(always)]
    pub fn add_inst(&mut self, op: Op, ty: Type, operands: &[Value], loc: Loc) -> Inst {
        self.insts.push(InstData { op, ty, loc, first: self.operands.len() as u32, count: operands.len() as u32 });
        self.operands.extend_from_slice(operands);
        Inst(self.insts.len() as u32 - 1)
    }

    /// Gives more operands to the instruction that has just been added.
    #[inline]
    pub(super) fn add_operands(&mut self, operands: &[Value]) {
        operands.iter().for_each(|&operand| self.operands.push(operand));
        self.insts.last_mut().into_iter().for_each(|inst| inst.count += operands.len() as u32);
    }

    /// Every instruction that has been added. One that has been removed since is an `unreachable` in no block.
    pub fn all_insts(&self) -> &[InstData] {
        &self.insts
    }

    /// The ids of [`Body::all_insts`]. It is faster than [`Body::insts`], where order is of no account.
    pub fn unordered(&self) -> impl DoubleEndedIterator<Item = Inst> + use<> {
        (0..self.insts.len() as u32).map(Inst)
    }

    /// The operands of [`Body::all_insts`], end to end.
    pub fn all_operands(&self) -> &[Value] {
        &self.operands
    }

    /// Leaves nothing of an instruction that has been taken out of its block.
    pub(super) fn blank(&mut self, inst: Inst) {
        self.operands_mut(inst).fill(Value::index(0));
        let data = self.inst_mut(inst);
        (data.op, data.ty, data.count) = (Op::Unreachable, Type::VOID, 0);
    }

    /// One more than the highest instruction's id.
    pub fn inst_count(&self) -> usize {
        self.insts.len()
    }

    #[inline]
    pub fn inst(&self, inst: Inst) -> &InstData {
        &self.insts[inst.index()]
    }

    pub fn inst_mut(&mut self, inst: Inst) -> &mut InstData {
        &mut self.insts[inst.index()]
    }

    #[inline(always)]
    pub fn operands(&self, inst: Inst) -> &[Value] {
        let data = self.inst(inst);
        &self.operands[data.first as usize..data.first as usize + data.count as usize]
    }

    pub fn operands_mut(&mut self, inst: Inst) -> &mut [Value] {
        let data = self.insts[inst.index()];
        &mut self.operands[data.first as usize..data.first as usize + data.count as usize]
    }

    /// Replaces the operands with any number of others: how a phi is completed.
    pub fn set_operands(&mut self, inst: Inst, operands: &[Value]) {
        self.operands_mut(inst).fill(Value::index(0));
        let data = &mut self.insts[inst.index()];
        (data.first, data.count) = (self.operands.len() as u32, operands.len() as u32);
        self.operands.extend_from_slice(operands);
    }

    /// Changes every operand of every instruction.
    pub fn map_operands(&mut self, mut change: impl FnMut(Value) -> Value) {
        self.operands.iter_mut().for_each(|operand| *operand = change(*operand));
    }

    /// The arguments of a call. Those of a DXIL operation start after its opcode.
    #[inline]
    pub fn arguments(&self, inst: Inst) -> &[Value] {
        &self.operands(inst)[if self.inst(inst).op == Op::Call { 1 } else { 2 }..]
    }

    /// The operation and arguments of a value that is a call of a DXIL operation.
    #[inline]
    pub fn as_dx(&self, value: impl Into<Value>) -> Option<(crate::DxOp, &[Value])> {
        let inst = value.into().as_inst()?;
        match self.inst(inst).op {
            Op::Dx(op) => Some((op, &self.operands(inst)[2..])),
            _ => None,
        }
    }

    pub fn block(&self, block: Block) -> &[Inst] {
        &self.blocks[block.index()]
    }

    /// The function's instructions, in order.
    pub fn insts(&self) -> impl Iterator<Item = Inst> {
        self.layout.iter().flat_map(|&block| self.block(block)).copied()
    }

    pub fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        let last = self.block(block).last().filter(|&&last| self.inst(last).op.is_terminator());
        last.map_or(&[][..], |&last| self.operands(last)).iter().filter_map(|operand| operand.as_block())
    }
}

impl super::Module {
    /// What a call with these operands is: a DXIL operation, if its callee, opcode and argument count make one.
    pub fn call_op(&self, operands: &[Value]) -> Op {
        let op = || {
            let (callee, opcode) = (self.function(operands.first()?.as_function()?), *operands.get(1)?);
            let op = crate::DxOp::from_number(self.constants.as_int(opcode)?)?;
            (callee.is_dx_op() && operands.len() == 2 + op.class().parameters.len()).then_some(op)
        };
        op().map_or(Op::Call, Op::Dx)
    }
}
