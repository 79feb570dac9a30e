//! Functions, their operands, and the choice of who writes each instruction.

use chiaro_ir::module::ForeignDecoration;
use chiaro_ir::{Entry, Flags, FunctionId, Linkage, Op, Signature, Space, Type, Value, ValueKind};
use chiaro_source::{Budget, Limit, Loc, Result};
use chiaro_spirv_words::{capability, decoration, function_control, linkage_type, op, storage_class};
use smallvec::SmallVec;

use super::code::Operands;

use super::memory::Place;
use super::types::Form;
use super::{Id, Writer};

/// SPIR-V's limit on the parameters of a function.
const MOST_PARAMETERS: usize = 255;

#[derive(Clone, Default)]
pub(super) struct Written {
    pub id: Id,
    /// The index of the first entry that starts in it.
    pub entry: Option<usize>,
    pub needs: Needs,
}

impl Written {
    /// One for each function, none of which is written yet.
    pub fn list(functions: usize, entries: &[Entry]) -> Vec<Written> {
        let mut list = vec![Written::default(); functions];
        for (index, entry) in entries.iter().enumerate().rev() {
            list[entry.function.0 as usize].entry = Some(index);
        }
        list
    }
}

/// What a function asks of the entries that reach it.
#[derive(Clone, Default)]
pub(super) struct Needs {
    pub variables: Vec<Id>,
    pub callees: Vec<FunctionId>,
    /// The first instruction that takes derivatives.
    pub derivatives: Option<Loc>,
    pub modes: Vec<ForeignDecoration>,
}

impl<'a> Writer<'a> {
    /// The id of a function, which is queued to be written if it is new.
    pub(super) fn function_id(&mut self, function: FunctionId) -> Id {
        if self.written[function.0 as usize].id == 0 {
            self.written[function.0 as usize].id = self.out.new_id();
            self.queue.push(function);
        }
        self.written[function.0 as usize].id
    }

    pub(super) fn write_queue(&mut self, budget: &Budget) -> Result<()> {
        while let Some(function) = self.queue.pop() {
            self.func = &self.functions[function.0 as usize];
            self.entry = self.written[function.0 as usize].entry.map(|index| &self.entries[index]);
            budget.check(Limit::Instructions, self.func.insts.len() as u64, self.func.loc)?;
            self.function(self.written[function.0 as usize].id);
            self.written[function.0 as usize].needs = std::mem::take(&mut self.needs);
            self.error.take().map_or(Ok(()), Err)?;
        }
        Ok(())
    }

    fn function(&mut self, id: Id) {
        let func = self.func;
        self.loc = func.loc;
        if func.params.len() > MOST_PARAMETERS {
            self.unsupported(&format!("a function of more than {MOST_PARAMETERS} parameters"));
        }
        let types = std::iter::once(func.result).chain(func.params.iter().map(|param| param.ty));
        let types: SmallVec<[Id; 8]> = types.map(|ty| self.ty(ty)).collect();
        types.iter().for_each(|&ty| self.compute_with(ty));
        let signature = self.out.declare(op::TypeFunction, 0, &types);
        let control = if func.no_inline { function_control::DontInline } else { function_control::None };
        self.out.name(id, &func.name);
        if let Linkage::Import(_) = func.linkage {
            self.link(id, linkage_type::Import);
            self.out.prototypes.push(op::Function, &[&[types[0], id, control, signature]]);
            for &ty in &types[1..] {
                let id = self.out.new_id();
                self.out.prototypes.push(op::FunctionParameter, &[&[ty, id]]);
            }
            return self.out.prototypes.push(op::FunctionEnd, &[]);
        }
        if matches!(func.linkage, Linkage::Export(_)) && self.options.target.vulkan.is_none() {
            self.link(id, linkage_type::Export);
        }

        self.values.clear();
        self.values.resize(func.insts.len(), 0);
        self.places.clear();
        self.handles.clear();
        self.pairs.clear();
        self.find_non_uniform();
        self.push(op::Function, types[0], id, Operands(&[], &[control], &[signature]), true);
        for (index, param) in func.params.iter().enumerate() {
            let id = self.action(op::FunctionParameter, types[index + 1], Operands::default());
            self.out.name(id, &param.name);
            self.values[index] = self.received(id, param.ty);
        }
        self.body();
        self.statement(op::FunctionEnd, &[]);
        self.needs.variables = self.flush_code();
    }

    fn link(&mut self, id: Id, kind: u32) {
        if self.options.target.vulkan.is_some() {
            self.fail(format!("`{}` has no body, and Vulkan cannot link functions", self.func.name));
        }
        self.need(capability::Linkage);
        self.out.annotations.push_text(op::Decorate, &[id, decoration::LinkageAttributes], &self.func.name, &[kind]);
    }

    /// What `values` holds for an id of any type that comes from outside the function's own code.
    pub(super) fn received(&mut self, id: Id, ty: Type) -> u32 {
        match self.cx.types.as_handle(ty) {
            Some(_) => self.received_handle(id),
            None if ty.is_pointer() => {
                let place = self.place(id, storage_class::Function, ty.pointee(), Form::Logical);
                self.add_place(place)
            }
            None => id,
        }
    }

    fn find_non_uniform(&mut self) {
        let func = self.func;
        self.non_uniform.clear();
        if !func.insts.iter().any(|inst| inst.op == Op::NonUniform) {
            return;
        }
        self.non_uniform.resize(func.insts.len(), false);
        for (value, inst) in func.values().zip(&func.insts) {
            let args = func.args(value);
            if inst.op == Op::Exit {
                for (result, &arg) in func.results(Value::inst(inst.imm)).zip(args) {
                    self.non_uniform[result.index()] |= self.is_non_uniform(arg);
                }
            } else if inst.op == Op::NonUniform || args.iter().any(|&arg| self.is_non_uniform(arg)) {
                self.non_uniform[value.index()] = true;
            }
        }
    }

    pub(super) fn is_non_uniform(&self, value: Value) -> bool {
        value.is_inst() && self.non_uniform.get(value.index()) == Some(&true)
    }

    #[inline]
    pub(super) fn type_of(&self, value: Value) -> Type {
        self.cx.type_of(self.func, value)
    }

    /// The id of an operand.
    #[inline]
    pub(super) fn value(&mut self, value: Value) -> Id {
        match value.kind() {
            ValueKind::Inst(index) if self.func.insts[index as usize].ty.is_numeric() => self.values[index as usize],
            ValueKind::Constant(_) if self.is_address(self.type_of(value)) && !self.cx.constants.is_undef(value) => {
                self.constant_address(value)
            }
            ValueKind::Constant(_) => self.constant(value),
            _ => self.other_value(value),
        }
    }

    /// The id of a constant or a specialisation constant, outside any function.
    pub(super) fn constant_operand(&mut self, value: Value) -> Id {
        match value.as_global() {
            Some(_) => self.value(value),
            None => self.constant(value),
        }
    }

    fn other_value(&mut self, value: Value) -> Id {
        let ty = self.type_of(value);
        match value.kind() {
            ValueKind::Absent => self.unsupported("an instruction that lacks an operand"),
            _ if ty.space() == Some(Space::Handle) => self.descriptor_pointer(value),
            _ if ty.is_pointer() => {
                let place = self.place_of(value);
                self.whole_pointer(&place)
            }
            ValueKind::Global(global) => self.spec_constant(global),
            _ if self.cx.types.as_handle(ty).is_some() => self.handle_value(value),
            _ if let Some(id) = self.carried_sampled_image(value) => id,
            _ => self.values[value.index()],
        }
    }

    pub(super) fn ids(&mut self, values: &[Value]) -> SmallVec<[Id; 4]> {
        values.iter().map(|&value| self.value(value)).collect()
    }

    /// Writes an instruction that is not a construct or a jump to one. Gives whether control goes on after it.
    pub(super) fn instruction(&mut self, value: Value) -> bool {
        let (inst, args) = (*self.func.inst(value), self.func.args(value));
        let first_new = self.out.bound();
        let result = match inst.op {
            Op::Nop | Op::Param | Op::Result => return true,
            operation if operation.is_terminator() || matches!(operation, Op::Discard | Op::DispatchMesh) => {
                return self.ending(inst.op, args);
            }
            Op::Splat | Op::Select | Op::UConvert if let Some(id) = self.narrowed_last(inst, args) => id,
            operation if operation.is_arithmetic() => self.arithmetic(inst, args),
            Op::Call if inst.flags.contains(Flags::KEEP) => {
                self.needs.callees.push(FunctionId(inst.imm));
                self.function_id(FunctionId(inst.imm))
            }
            Op::Call => self.call(FunctionId(inst.imm), inst.ty, args),
            Op::Foreign if self.is_abort(inst.imm) => return self.abort(args),
            Op::Foreign => self.foreign(inst.imm, inst.ty, args),
            Op::Precise | Op::NonUniform => self.value(args[0]),
            operation if (Op::Var..=Op::Dereference).contains(&operation) => self.memory(inst, args),

            operation if (Op::Construct..=Op::Select).contains(&operation) => self.composite(inst, args),
            operation if (Op::HeapHandle..=Op::Counter).contains(&operation) => self.buffer(inst, args),
            operation if (Op::Sample..=Op::IsResident).contains(&operation) => self.image(inst, args),
            operation if (Op::SystemValue..=Op::ReadClock).contains(&operation) => self.stage_operation(inst, args),
            operation if (Op::WaveIsFirstLane..=Op::QuadAll).contains(&operation) => self.wave(inst, args),
            operation if (Op::TraceRay..=Op::RayQueryGet).contains(&operation) => self.ray(inst, args),
            Op::Target | Op::TargetConvergent | Op::TargetRead | Op::TargetWrite => {
                let Some(result) = self.carried_instruction(value) else { return false };
                result
            }
            operation => self.unsupported(&format!("`{}`", operation.name())),
        };
        self.values[value.index()] = result;
        if inst.ty.is_numeric() && result >= first_new && self.code.defines_last(result) {
            self.mark_precision(value, result);
            let computes = matches!(inst.op.signature(), Signature::Float | Signature::Reduce) || inst.op == Op::MatMul;
            if computes && inst.flags.contains(Flags::PRECISE) {
                self.code.mark(result, decoration::NoContraction);
            }
        }
        true
    }

    pub(super) fn mark_precision(&mut self, value: Value, id: Id) {
        let inst = self.func.inst(value);
        if inst.ty.element().is_some_and(|scalar| {
            scalar.is_min_precision() || scalar.bits() == 32 && inst.flags.contains(Flags::RELAXED)
        }) {
            self.code.mark(id, decoration::RelaxedPrecision);
        }
    }

    fn call(&mut self, callee: FunctionId, ty: Type, args: &[Value]) -> Id {
        let mut operands: SmallVec<[Id; 8]> = SmallVec::from_slice(&[self.function_id(callee)]);
        self.needs.callees.push(callee);
        // Only a whole local variable can be passed, so anything else goes through one.
        let mut copies: Vec<(Place, Place)> = Vec::new();
        for &arg in args {
            let pointer = self.type_of(arg);
            let local = self.func.definition(arg).is_some_and(|inst| matches!(inst.op, Op::Var | Op::Param));
            if local || !pointer.is_pointer() || pointer.space() == Some(Space::Handle) {
                operands.push(self.value(arg));
                continue;
            }
            let (source, temporary) = (self.place_of(arg), self.local_place(pointer.pointee()));
            self.copy(&temporary, &source);
            operands.push(temporary.base);
            if pointer.space().is_some_and(|space| !space.is_read_only()) {
                copies.push((source, temporary));
            }
        }
        let result_type = self.ty(ty);
        let result = self.action(op::FunctionCall, result_type, Operands(&operands, &[], &[]));
        copies.iter().for_each(|(target, temporary)| self.copy(target, temporary));
        self.received(result, ty)
    }
}
