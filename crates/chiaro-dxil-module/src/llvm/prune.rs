//! Takes out what nothing uses.

use super::{Body, ConstantId, Inst, Linkage, Module, Op, Value, ValueKind};
use crate::Effect;

impl Op {
    /// Whether an instruction may go when its result is unused.
    pub fn is_removable(self) -> bool {
        match self {
            Op::Dx(op) => matches!(op.class().effect, Effect::None | Effect::Reads),
            Op::Load { volatile, .. } => !volatile,
            Op::Store { .. } | Op::CompareExchange | Op::Atomic(_) | Op::Call => false,
            _ => !self.is_terminator(),
        }
    }
}

impl Body {
    /// Takes out the instructions that have no effect, and that no instruction with an effect needs.
    pub fn remove_dead_code(&mut self) {
        let spare = self.inst_count();
        let mut live = vec![false; spare + 1];
        // Code from the optimiser seldom has any: only a cycle of phis could be dead while everything is used.
        self.all_operands().iter().for_each(|operand| live[operand.inst_index_or(spare)] = true);
        if self.all_insts().iter().zip(&live).all(|(inst, &is_used)| is_used || !inst.op.is_removable()) {
            return;
        }
        live.fill(false);
        live[spare] = true;
        let mut stack = Vec::new();
        self.insts().for_each(|inst| live[inst.index()] = !self.inst(inst).op.is_removable());
        // A backward scan reaches most uses before their definitions. The stack is for those that it has passed.
        for scanned in self.unordered().rev() {
            let mut next = live[scanned.index()].then_some(scanned);
            while let Some(inst) = next {
                for operand in self.operands(inst).iter().map(|operand| operand.inst_index_or(spare)) {
                    let was_live = std::mem::replace(&mut live[operand], true);
                    if std::hint::select_unpredictable(was_live, 0, operand) > scanned.index() {
                        stack.push(Inst(operand as u32));
                    }
                }
                next = stack.pop();
            }
        }
        self.blocks.iter_mut().for_each(|block| block.retain(|inst| live[inst.index()]));
        self.unordered().filter(|inst| !live[inst.index()]).for_each(|inst| self.blank(inst));
    }
}

impl Module {
    /// Erases the globals and functions that neither `roots` nor an exported definition leads to.
    pub fn erase_unused(&mut self, roots: impl IntoIterator<Item = Value>) {
        let exported = self.bodies().map(|(id, _)| id).filter(|&id| self.function(id).linkage == Linkage::External);
        let mut stack: Vec<Value> = roots.into_iter().chain(exported.map(Value::from)).collect();

        let (mut globals, mut functions) = (vec![false; self.globals.len()], vec![false; self.functions.len()]);
        let ids = (0..self.constants.count() as u32).map(ConstantId);
        // Whether a constant has operands and is yet to be looked at. The spare entry is for other values.
        let mut unseen: Vec<bool> =
            ids.map(|id| !self.constants.get(id).1.operands().is_empty()).chain([false]).collect();
        let first_time = |seen: &mut bool| !std::mem::replace(seen, true);
        while let Some(value) = stack.pop() {
            match value.kind() {
                ValueKind::Constant(id) if std::mem::take(&mut unseen[id.index()]) => {
                    stack.extend(self.constants.get(id).1.operands());
                }
                ValueKind::Global(id) if first_time(&mut globals[id.index()]) => {
                    stack.extend(self.global(id).initializer);
                }
                ValueKind::Function(id) if first_time(&mut functions[id.index()]) => {
                    let Some(body) = &self.function(id).body else { continue };
                    for &operand in body.all_operands() {
                        if let Some(id) = operand.as_function().filter(|&id| self.function(id).body.is_none()) {
                            functions[id.index()] = true;
                        } else if operand.is_symbol() | unseen[operand.constant_index_or(unseen.len() - 1)] {
                            stack.push(operand);
                        }
                    }
                }
                _ => {}
            }
        }
        self.globals.iter_mut().zip(globals).for_each(|(global, used)| global.erased = !used);
        self.functions.iter_mut().zip(functions).for_each(|(function, used)| function.erased = !used);
    }
}
