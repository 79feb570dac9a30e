//! Turns a selected function into LLVM's blocks and instructions, nearly one for one.

mod arithmetic;
mod flow;
mod handle;
mod memory;

use chiaro_dxil_module::{self as dx, DxOp, Shader, Slot, Traits};
use chiaro_ir::{Constant, Context, Flags, Function, Op, Type, Value, ValueKind};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::binding::Ranges;
use crate::debug::Placed;
use crate::declare::{Role, Symbols};
use crate::target::Target;
use crate::types::{Form, TypeMap, handle_type, scalar_type};

type Operands = SmallVec<[dx::Value; 20]>;

/// What the functions of a module share while they are emitted.
pub(crate) struct Unit<'a> {
    pub cx: &'a Context,
    pub types: TypeMap<'a>,
    pub symbols: Symbols,
    pub shader: Shader,
    pub ranges: Ranges,
    /// The LLVM constant for each of the IR's, once it has been used.
    pub constants: Vec<Option<dx::Value>>,
    /// The variable behind `dx.break`.
    pub break_variable: Option<dx::GlobalId>,
    /// A debugger's notes, by function.
    pub notes: Vec<Placed>,
}

struct Emitter<'a, 'u> {
    unit: &'a mut Unit<'u>,
    cx: &'u Context,
    func: &'a Function,
    id: dx::FunctionId,
    role: Option<Role<'a>>,
    form: Form,
    b: dx::Builder<'a>,
    values: Vec<Option<dx::Value>>,
    /// The lanes that are extracted from each value.
    extracted: Vec<u8>,
    flow: flow::Flow,
    /// Holds what goes at the start of the function, until the end.
    prologue: dx::Block,
    /// What the prologue has made for a global, and for a resource's index.
    hoisted: FxHashMap<(Value, Value), dx::Value>,
    /// The heap handles whose counters are used.
    counted: Vec<Value>,
    /// How many of the function's notes have been dealt with.
    noted: usize,
}

impl Unit<'_> {
    pub fn emit(&mut self, module: &mut dx::Module, id: dx::FunctionId, func: &Function, role: Option<Role<'_>>) {
        let mut b = dx::Builder::new(module, id);
        b.body.reserve(func.insts.len() + func.insts.len() / 8);
        let mut extracted = vec![0; func.insts.len()];
        for value in func.values().filter(|&value| func.inst(value).op == Op::Extract) {
            if let Some(lanes) = extracted.get_mut(func.args(value)[0].index()) {
                *lanes |= 1u8.checked_shl(func.inst(value).imm).unwrap_or(0);
            }
        }
        let mut emitter = Emitter {
            cx: self.cx,
            func,
            id,
            role,
            form: crate::declare::form_in(self.shader.is_library(), role),
            prologue: b.new_block(),
            b,
            values: vec![None; func.insts.len()],
            extracted,
            flow: flow::Flow::default(),
            hoisted: FxHashMap::default(),
            counted: crate::binding::counted_handles(func).collect(),
            noted: 0,
            unit: self,
        };
        for value in func.values() {
            emitter.instruction(value);
        }
        emitter.finish();
    }
}

impl Emitter<'_, '_> {
    fn finish(mut self) {
        self.give_result();
        let parameters = crate::declare::parameters(self.cx, self.func, self.role);
        let body = &mut self.b.body;
        for (param, index) in parameters.into_iter().zip(0..) {
            let is_taken = body.names.iter().any(|(_, name)| **name == param.name);
            let name = if is_taken || param.name.is_empty() { format!("argument.{index}") } else { param.name };
            body.names.push((dx::Value::argument(index), name.into()));
        }
        body.layout.retain(|&block| block != self.prologue);
        let prologue = std::mem::take(&mut body.blocks[self.prologue.index()]);
        body.blocks[0].splice(0..0, prologue);
        self.b.finish();
    }

    /// Makes a value once, at the start of the function.
    fn hoist(&mut self, key: (Value, Value), make: impl FnOnce(&mut Self) -> dx::Value) -> dx::Value {
        if let Some(&known) = self.hoisted.get(&key) {
            return known;
        }
        let current = self.b.block();
        self.b.switch_to(self.prologue);
        let made = make(self);
        self.b.switch_to(current);
        self.hoisted.insert(key, made);
        made
    }

    fn instruction(&mut self, value: Value) {
        let (inst, args) = (self.func.inst(value), self.func.args(value));
        self.b.loc = inst.loc;
        if inst.op == Op::Param && value.index() < self.func.params.len() {
            self.values[value.index()] = Some(self.parameter(value));
            return;
        }
        if self.noted < self.func.notes.len() {
            self.place_notes(value);
        }
        if inst.op.is_arithmetic() {
            self.enter();
            self.values[value.index()] = Some(self.arithmetic(value));
            return;
        }
        if inst.op.is_structure() {
            return self.structure(value);
        }
        let target = Target::of(inst);
        if !self.is_hoisted(value) {
            self.enter();
        }
        self.values[value.index()] = match (inst.op, target) {
            (_, Some(Target::Dx(op))) => Some(self.operation(value, op)),
            (_, Some(Target::Handle | Target::LoadHandle | Target::StoreHandle)) => Some(self.handle(value)),
            (_, Some(Target::Status)) => Some(self.field(args[0], 4)),
            (Op::Extract, _) => Some(self.field(args[0], inst.imm)),
            (_, Some(Target::Member | Target::Vector)) | (Op::Var | Op::Access | Op::Call, _) => {
                self.address_or_call(value)
            }
            (Op::Load | Op::Store | Op::Atomic | Op::AtomicCompareExchange, _) => Some(self.access(value)),
            _ => Some(self.arithmetic(value)),
        };
    }

    /// Whether an instruction goes at the start of the function, and so needs no block where it stands.
    #[inline]
    fn is_hoisted(&self, value: Value) -> bool {
        let inst = self.func.inst(value);
        inst.op == Op::Var || Target::of(inst) == Some(Target::Handle) && self.func.args(value)[1].is_constant()
    }

    /// Puts the notes up to an instruction in its block. No block is made for them: they wait for one, or are dropped.
    #[cold]
    fn place_notes(&mut self, value: Value) {
        let (op, rest) = (self.func.inst(value).op, &self.func.notes[self.noted..]);
        let due = &rest[..rest.iter().take_while(|note| note.before as usize <= value.index()).count()];
        if matches!(op, Op::If | Op::Switch) || !op.is_structure() && !self.is_hoisted(value) {
            self.enter();
        }
        if self.flow.is_open {
            let (function, block, next) = (self.id, self.b.block(), self.b.body.inst_count());
            let held = |value: Value| self.values.get(value.index()).copied().flatten().filter(|_| value.is_inst());
            self.unit.notes.extend(due.iter().map(|&note| Placed {
                function,
                block,
                next,
                note,
                value: held(note.value),
            }));
        }
        if self.flow.is_open || op.is_terminator() {
            self.noted += due.len();
        }
    }

    fn field(&mut self, composite: Value, index: u32) -> dx::Value {
        let composite = self.value(composite);
        if self.b.module.types.fields(self.b.type_of(composite)).is_empty() {
            let index = self.b.module.i32(index);
            return self.b.extract_element(composite, index);
        }
        self.b.extract_value(composite, index)
    }

    /// The LLVM type of a number or a handle.
    fn value_type(&mut self, ty: Type) -> dx::Type {
        match self.cx.types.as_handle(ty) {
            Some(handle) => handle_type(self.b.module, handle),
            None if ty.is_vector() => self.b.module.types.vector(plain_type(ty), ty.lanes()),
            None => plain_type(ty),
        }
    }

    fn type_of(&self, value: Value) -> Type {
        self.cx.type_of(self.func, value)
    }

    /// An operand. What is undefined becomes zero, because the validator refuses to read `undef`.
    #[inline(always)]
    fn value(&mut self, value: Value) -> dx::Value {
        match value.kind() {
            ValueKind::Inst(index) => self.values[index as usize].expect("operands come before their uses"),
            ValueKind::Constant(index) if let Some(&Some(known)) = self.unit.constants.get(index as usize) => known,
            _ => self.new_value(value),
        }
    }

    #[inline(never)]
    fn new_value(&mut self, value: Value) -> dx::Value {
        match value.as_global() {
            Some(id) => self.global(id),
            _ if !self.type_of(value).is_numeric() => self.undef_like(value),
            _ => *self.unit.constants[value.index()].get_or_insert_with(|| {
                let bits = if let Some(Constant::Scalar(bits)) = self.cx.constants.get(value) { bits } else { 0 };
                self.b.module.scalar(plain_type(self.cx.constants.ty(value)), bits)
            }),
        }
    }

    fn operands(&mut self, values: &[Value]) -> Operands {
        let mut operands = Operands::new();
        values.iter().for_each(|&value| operands.push(self.value(value)));
        operands
    }

    fn operation(&mut self, value: Value, op: DxOp) -> dx::Value {
        let (inst, args, class) = (self.func.inst(value), self.func.args(value), op.class());
        let overload = match class.parameters.iter().position(|parameter| parameter.1 == Slot::T) {
            _ if inst.ty.is_pointer() => self.pointer_type(inst.ty),
            Some(position) => {
                let operand = self.value(args[position]);
                self.b.type_of(operand)
            }
            None => plain_type(inst.ty),
        };
        let mut convert = |arg: Value, slot: Slot| {
            if arg.is_inst() || arg.as_global().is_some() {
                return self.value(arg);
            }
            let ty = self.b.module.slot_type(slot, overload);
            match arg.present() {
                Some(constant) => self.b.module.scalar(ty, self.cx.constants.bits(constant).unwrap_or(0)),
                None => self.b.module.undef(ty),
            }
        };
        let mut operands = Operands::new();
        args.iter().zip(class.parameters).for_each(|(&arg, &(_, slot))| operands.push(convert(arg, slot)));
        match (op, self.role) {
            (DxOp::RawBufferLoad, _) => {
                operands[3] = self.b.module.i8(u8::MAX >> (self.extracted[value.index()] | 1).leading_zeros());
            }
            (DxOp::DispatchMesh, Some(role)) => {
                self.unit.shader.entries[role.index].payload_bytes = self.pointee_size(overload)
            }
            _ if op.info().traits.contains(Traits::WAVE) && inst.op == Op::TargetRead => {
                self.flow.last_wave = value.index()
            }
            _ => {}
        }
        let result = self.call(op, overload, &operands, inst.flags);
        match self.cx.types.as_handle(inst.ty) {
            Some(handle) => self.annotate_new_handle(value, handle, result),
            None => result,
        }
    }

    fn call(&mut self, op: DxOp, overload: dx::Type, operands: &[dx::Value], flags: Flags) -> dx::Value {
        let call = self.b.dx(op, overload, operands);
        let is_min_precision = overload == dx::Type::F16 && !self.b.module.native_16bit;
        if flags.contains(Flags::PRECISE) && overload.is_float() && !is_min_precision {
            self.b.mark_precise(call);
        }
        call
    }
}

/// The LLVM type of a scalar, or of a vector's lanes; otherwise `void`.
fn plain_type(ty: Type) -> dx::Type {
    ty.element().map_or(dx::Type::VOID, scalar_type)
}
