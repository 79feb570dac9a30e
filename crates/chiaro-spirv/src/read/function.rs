//! One function's instructions and the values that they name.

use chiaro_ir::{Builder, Context, Flags, Function, Linkage, Op, Space, Type, Value};
use chiaro_source::{Budget, Limit, Loc, Result};
use chiaro_spirv_words::{IdMap, Instruction, decoration, op};
use smallvec::SmallVec;

use super::carried::{Shapes, is_debug_info};
use super::control::Blocks;
use super::declarations::Declarations;
use super::{Id, unsupported};

/// What is known of an id in a function.
#[derive(Clone, Copy, Default)]
pub(super) struct Slot {
    /// Its value, and the region in which that can be used.
    value: Option<(Value, u32)>,
    /// The variable that holds it for other regions.
    spill: Option<Value>,
    block: Id,
    leaves_block: bool,
    non_uniform: bool,
}

pub(super) struct Lifter<'a, 'b> {
    pub b: Builder<'b>,
    pub d: &'a Declarations<'a>,
    pub shapes: &'b mut Shapes,
    pub budget: &'b Budget,
    pub blocks: Blocks<'a>,
    slots: &'b mut IdMap<Slot>,
    /// Whether each region so far is open, and the open ones in order.
    is_open: Vec<bool>,
    pub open: Vec<u32>,
    /// How many instructions are being built again, one for the operand of another.
    repeats: u64,
}

/// Whether an instruction only derives a pointer or a handle. It is built again wherever its result is out of scope.
fn is_address(d: &Declarations, inst: &Instruction) -> bool {
    let copies_pointer = inst.opcode == op::CopyObject && d.words.def(inst.result_type).opcode == op::TypePointer;
    copies_pointer
        || matches!(inst.opcode, op::AccessChain | op::InBoundsAccessChain | op::ImageTexelPointer | op::SampledImage)
}

pub(super) fn lift<'a>(
    cx: &mut Context,
    func: Function,
    code: &'a [Instruction<'a>],
    declarations: &'a Declarations<'a>,
    slots: &mut IdMap<Slot>,
    shapes: &mut Shapes,
    budget: &Budget,
) -> Result<Function> {
    if matches!(func.linkage, Linkage::Import(_)) {
        return Ok(func);
    }
    budget.check(Limit::Instructions, code.len() as u64, Loc::default())?;
    let mut lifter = Lifter::new(Builder::new(cx, func), declarations, slots, shapes, budget);
    let params: SmallVec<[Id; 8]> =
        code.iter().filter(|inst| inst.opcode == op::FunctionParameter).map(|inst| inst.result).collect();
    let first = lifter.b.func.params.len() - params.len();
    (first as u32..).zip(params).for_each(|(index, id)| lifter.slots.slot(id).value = Some((Value::inst(index), 0)));
    lifter.plan_spills(code);
    lifter.body(code)?;
    Ok(lifter.b.finish())
}

/// The constant that an operation on constants gives.
pub(super) fn fold<'a>(
    b: Builder,
    inst: &Instruction<'a>,
    declarations: &'a Declarations<'a>,
    budget: &Budget,
) -> Result<Option<Value>> {
    let (mut slots, mut shapes) = (IdMap::default(), Shapes::default());
    let mut lifter = Lifter::new(b, declarations, &mut slots, &mut shapes, budget);
    let value = match lifter.composite(inst)? {
        None => lifter.arithmetic(inst)?,
        value => value,
    };
    Ok(value.filter(|value| value.is_constant()))
}

impl<'a, 'b> Lifter<'a, 'b> {
    fn new(
        b: Builder<'b>,
        d: &'a Declarations<'a>,
        slots: &'b mut IdMap<Slot>,
        shapes: &'b mut Shapes,
        budget: &'b Budget,
    ) -> Self {
        Lifter {
            b,
            d,
            shapes,
            budget,
            blocks: Blocks::default(),
            slots,
            is_open: vec![true],
            open: vec![0],
            repeats: 0,
        }
    }

    /// Makes a variable for each value that another block uses, and traces `NonUniform` back to indices.
    fn plan_spills(&mut self, code: &'a [Instruction<'a>]) {
        let (words, mut block) = (self.d.words, 0);
        let entry = code.iter().find(|inst| inst.opcode == op::Label).map_or(0, |inst| inst.result);
        let place = |inst: &Instruction| {
            block = if inst.opcode == op::Label { inst.result } else { block };
            self.slots.slot(inst.result).block = block;
            block
        };
        let blocks: Vec<Id> = code.iter().map(place).collect();
        // A phi can use a later value, whose operands must be known to leave their block when it is reached.
        let phis = code.iter().filter(|inst| inst.opcode == op::Phi);
        phis.flat_map(|phi| phi.args).for_each(|&id| self.slots.slot(id).leaves_block = true);
        for (block, inst) in blocks.into_iter().zip(code).rev() {
            let (own, is_address) = (self.slots.get(inst.result), is_address(self.d, inst));
            let derives = is_address || matches!(inst.opcode, op::Load | op::Image | op::CopyObject);
            let non_uniform = derives && (own.non_uniform || self.d.notes.has(inst.result, decoration::NonUniform));
            self.slots.slot(inst.result).non_uniform = non_uniform;
            for (position, id) in words.ids(inst).enumerate() {
                let slot = self.slots.slot(id);
                slot.leaves_block |= own.leaves_block && is_address || slot.block != block;
                slot.non_uniform |= non_uniform && (position == 0 || inst.opcode == op::SampledImage);
            }
        }
        for inst in code.iter().filter(|inst| inst.result_type != 0) {
            let (slot, ty) = (self.slots.get(inst.result), self.d.ty(inst.result_type));
            if slot.leaves_block
                && slot.block != entry
                && slot.block != 0
                && ty != Type::VOID
                && !is_address(self.d, inst)
            {
                self.slots.slot(inst.result).spill = Some(self.b.var(ty));
            }
        }
    }

    pub(super) fn open_region(&mut self) {
        self.open.push(self.is_open.len() as u32);
        self.is_open.push(true);
    }

    pub(super) fn close_region(&mut self) {
        self.open.pop().into_iter().for_each(|region| self.is_open[region as usize] = false);
    }

    pub(super) fn is_non_uniform(&self, id: Id) -> bool {
        self.slots.get(id).non_uniform
    }

    pub(super) fn is_aggregate(&self, ty: Id) -> bool {
        self.b.cx.types.is_aggregate(self.d.ty(ty))
    }

    /// The value of an id. For an array or a struct it is a constant, or a pointer to a copy that never changes.
    pub(super) fn operand(&mut self, id: Id) -> Result<Value> {
        let (slot, inst) = (self.slots.get(id), self.d.words.def(id));
        match (slot.value, slot.spill) {
            (Some((value, region)), _) if !value.is_inst() || self.is_open.get(region as usize) == Some(&true) => {
                Ok(value)
            }
            (_, Some(spill)) => Ok(self.fetch(spill)),
            _ if let Some(value) = self.d.values.get(id) => Ok(value),
            _ if is_address(self.d, inst) => {
                self.repeats += 1;
                self.budget.check(Limit::Nesting, self.repeats, Loc::default())?;
                let value = self.evaluate(inst)?;
                self.repeats -= 1;
                self.define(id, value);
                Ok(value)
            }
            _ => unsupported(format_args!("the result of Op{} as an operand here", inst.entry().name())),
        }
    }

    pub(super) fn operands(&mut self, ids: &[Id]) -> Result<SmallVec<[Value; 4]>> {
        ids.iter().map(|&id| self.operand(id)).collect()
    }

    pub(super) fn define(&mut self, id: Id, value: Value) {
        let slot = self.slots.slot(id);
        slot.value = Some((value, self.open[self.open.len() - 1]));
        if let Some(spill) = slot.spill.filter(|_| value.is_inst()) {
            self.put(spill, value);
        }
    }

    pub(super) fn instruction(&mut self, inst: &'a Instruction<'a>) -> Result<()> {
        if inst.opcode == op::Nop
            || is_debug_info(self.d.words, inst)
            || !self.d.carries && self.is_resolved_at_use(inst)
        {
            return Ok(());
        }
        self.b.flags = Flags::empty();
        for words in self.d.notes.all(inst.result) {
            match words[0] {
                decoration::NoContraction => self.b.flags |= Flags::PRECISE,
                decoration::RelaxedPrecision if self.d.carries && inst.opcode != op::Variable => {
                    self.b.flags |= Flags::RELAXED
                }
                _ => {}
            }
        }
        let value = self.evaluate(inst)?;
        self.b.flags = Flags::empty();
        if inst.result != 0 && value != Value::ABSENT {
            self.define(inst.result, value);
        }
        Ok(())
    }

    fn evaluate(&mut self, inst: &'a Instruction<'a>) -> Result<Value> {
        if inst.opcode == op::FunctionCall {
            return self.call(inst);
        }
        for family in [Self::memory, Self::composite, Self::arithmetic] {
            if let Some(value) = family(self, inst)? {
                return Ok(value);
            }
        }
        if self.d.carries { self.carry(inst) } else { self.native(inst) }
    }

    fn call(&mut self, inst: &Instruction) -> Result<Value> {
        let Some((callee, params)) = self.d.functions.get(&inst.arg(0)) else {
            return unsupported("a call of a missing function");
        };
        let ty = self.d.ty(inst.result_type);
        let result = self.is_aggregate(inst.result_type).then(|| self.b.var(ty));
        let mut args: SmallVec<[Value; 8]> = result.into_iter().collect();
        let mut copies: SmallVec<[(Value, Value); 2]> = SmallVec::new();
        for (&id, &param) in inst.args_from(1).iter().zip(&params[args.len()..]) {
            let mut arg = if param.is_pointer() { self.operand(id)? } else { self.datum(id)? };
            let given = self.b.type_of(arg);
            if given != param {
                if param != given.pointee().pointer(Space::Function) {
                    return unsupported("an argument whose type is not its parameter's");
                }
                let (source, temporary) = (arg, self.b.var(param.pointee()));
                if given.is_pointer() {
                    self.b.copy(temporary, source)
                } else {
                    self.put(temporary, source)
                }
                copies.extend(given.space().filter(|space| !space.is_read_only()).map(|_| (source, temporary)));
                arg = temporary;
            }
            args.push(arg);
        }
        let value = self.b.op_imm(Op::Call, if result.is_some() { Type::VOID } else { ty }, &args, callee.0);
        copies.into_iter().for_each(|(target, temporary)| self.b.copy(target, temporary));
        Ok(result.unwrap_or(value))
    }
}
