//! Selects DXIL's instructions, in the IR, so that the builder folds and numbers them.
//!
//! Needs: legal IR. Leaves: scalars only, all integers unsigned, memory as arrays of scalars, and everything that is
//! not arithmetic as a [`Target`]. Vectors remain as the structs that operations return, and at calls.

mod arithmetic;
mod buffer;
mod demand;
mod flat;
mod notes;
mod place;
mod ray;
mod stage;
mod texture;
mod varying;
mod wave;

use std::rc::Rc;

use chiaro_dxil_module::DxOp;
use chiaro_ir::layout::{Layouts, Rules};
use chiaro_ir::{Constant, Context, Flags, Function, GlobalId, HandleType, Op, Scalar, Stage, Type, Value};
use chiaro_opt::{Rewriter, Values};
use chiaro_source::{Budget, Diagnostic, Limit, Result};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use crate::Options;
use crate::target::Target;
use arithmetic::Operand;
use demand::Demand;
pub(crate) use demand::scalar_count;

/// The scalars of a value, row by row.
type Lanes = SmallVec<[Value; 4]>;

/// What the functions of a module share while they are selected.
pub(crate) struct Unit<'a> {
    options: &'a Options,
    budget: &'a Budget,
    /// The id of each input and output in its signature.
    elements: &'a FxHashMap<GlobalId, u32>,
    /// The globals that are handed to something whole, and so keep their type.
    whole_globals: FxHashSet<Value>,
    flat_globals: FxHashMap<Value, Rc<[flat::Leaf]>>,
    /// For each struct of a flattened variable, how many leaves come before each member.
    first_leaves: FxHashMap<Type, Vec<usize>>,
    own_resources: FxHashMap<(Value, u32), Value>,
    /// The global that holds each constant matrix whose row is chosen at run time.
    tables: FxHashMap<Value, Value>,
    /// The variable that says whether this is a helper lane, if the code asks before Shader Model 6.6.
    helper_flag: Option<Value>,
    functions: &'a [Function],
    /// Whether any function's parameter has matrices with contiguous rows.
    has_row_major: bool,
    constant_layouts: Layouts,
    structured_layouts: Layouts,
    expansions: FxHashMap<arithmetic::ExpansionKey, Rc<Function>>,
}

impl<'a> Unit<'a> {
    pub fn new(
        cx: &mut Context,
        functions: &'a [Function],
        options: &'a Options,
        budget: &'a Budget,
        elements: &'a FxHashMap<GlobalId, u32>,
    ) -> Unit<'a> {
        Unit {
            options,
            budget,
            elements,
            whole_globals: functions
                .iter()
                .flat_map(|func| place::escaping_roots(cx, func))
                .filter(|root| !root.is_inst())
                .collect(),
            own_resources: FxHashMap::default(),
            tables: FxHashMap::default(),
            functions,
            has_row_major: functions.iter().flat_map(|func| &func.params).any(|param| param.row_major),
            helper_flag: stage::helper_flag(cx, functions, options),
            flat_globals: FxHashMap::default(),
            first_leaves: FxHashMap::default(),
            constant_layouts: Layouts::new(Rules::ConstantBuffer),
            structured_layouts: Layouts::new(Rules::Structured),
            expansions: FxHashMap::default(),
        }
    }

    /// The selected form of a function with a body. `stage` is that of the entry it belongs to.
    pub fn select(&mut self, cx: &mut Context, old: &Function, stage: Option<Stage>) -> Result<Function> {
        let demands = demand::find(cx, old);
        let whole_locals = place::escaping_roots(cx, old).filter(|root| root.is_inst()).collect();
        let copies_queries = old
            .values()
            .filter_map(|value| old.args_of(Op::Store, value))
            .any(|args| flat::is_query(&cx.types, cx.type_of(old, args[1])));
        let mut selector = Selector {
            r: Rewriter::with_room_for(old.insts.len() * 7 / 4 + 32, cx, old, true),
            old,
            stage,
            starts: vec![UNBUILT; old.insts.len()],
            pool: Vec::with_capacity(old.insts.len() * 4 + 32),
            non_uniform: Vec::new(),
            whole_locals,
            row_major_roots: if self.has_row_major {
                place::row_major_roots(self.functions, old)
            } else {
                FxHashSet::default()
            },
            helper_flag: None,
            copies_queries,
            flat_locals: FxHashMap::default(),

            unit: self,
        };
        selector.begin_function();
        selector.r.holds_notes = true;
        while let Some(value) = selector.r.advance() {
            selector.r.notes.iter().for_each(|&note| selector.take_note(note));
            selector.instruction(value, demands[value.index()])?;
            selector.unit.budget.check(Limit::Instructions, selector.r.b.func.insts.len() as u64, old.loc)?;
        }
        Ok(selector.r.finish())
    }
}

struct Selector<'a, 'u> {
    r: Rewriter<'a>,
    old: &'a Function,
    unit: &'a mut Unit<'u>,
    stage: Option<Stage>,
    /// Where each old value's lanes start in `pool`.
    starts: Vec<u32>,
    pool: Vec<Value>,
    /// Whether each old value comes from a `non_uniform`. It is empty if the function has none.
    non_uniform: Vec<bool>,
    whole_locals: FxHashSet<Value>,
    /// The parameters, and the variables that are passed to others, whose matrices have contiguous rows.
    row_major_roots: FxHashSet<Value>,
    /// A pointer to the word that says whether this is a helper lane, if the code asks before Shader Model 6.6.
    helper_flag: Option<Value>,
    copies_queries: bool,
    flat_locals: FxHashMap<Value, Rc<[flat::Leaf]>>,
}

/// The scalar that DXIL has for one of the IR's: integers lose their sign.
pub(crate) fn signless(scalar: Scalar) -> Scalar {
    if scalar.is_int() { scalar.unsigned() } else { scalar }
}

/// The selected type of each lane of a numeric type.
fn lane_type(ty: Type) -> Type {
    ty.element().map_or(ty, |scalar| Type::scalar(signless(scalar)))
}

/// The selected type of a parameter or a result: a matrix travels as one vector.
fn passed_type(ty: Type) -> Type {
    match ty.element() {
        Some(scalar) if !ty.is_scalar() => Type::vector(signless(scalar), scalar_count(ty)),
        _ => lane_type(ty),
    }
}

impl Selector<'_, '_> {
    fn begin_function(&mut self) {
        let old = self.old;
        if old.insts.iter().any(|inst| inst.op == Op::NonUniform) {
            self.non_uniform = place::find_non_uniform(old);
        }
        self.r.b.func.result = passed_type(old.result);
        for (param, value) in old.params.iter().zip(old.values()) {
            self.r.b.func.params[value.index()].ty = passed_type(param.ty);
            self.r.b.func.insts[value.index()].ty = passed_type(param.ty);
            let lanes = self.unpack(value);
            self.define(value, &lanes);
        }
        self.begin_helper_tracking();
    }

    fn instruction(&mut self, value: Value, demand: Demand) -> Result<()> {
        let inst = self.old.inst(value);
        if inst.op.is_structure() {
            self.structure(value);
            return Ok(());
        }
        if demand == Demand::NONE && demand::is_removable(inst.op) || place::is_address(inst.op) {
            return Ok(());
        }
        let result = if arithmetic::is_arithmetic(inst.op) {
            let operands: &[Operand] = match *self.old.args(value) {
                [x] => &[self.operand(x)],
                [x, y] => &[self.operand(x), self.operand(y)],
                ref all => &all.iter().map(|&arg| self.operand(arg)).collect::<SmallVec<[_; 4]>>(),
            };
            self.arithmetic(inst.op, inst.ty, operands, inst.imm, demand)?
        } else {
            self.r.b.flags -= Flags::PRECISE;
            let lanes = self.operation(value, demand)?;
            self.pooled(inst.ty, &lanes)
        };
        self.starts[value.index()] = result.start;
        Ok(())
    }

    fn operation(&mut self, value: Value, demand: Demand) -> Result<Lanes> {
        use Op::*;
        let (inst, args) = (self.old.inst(value), self.old.args(value));
        match inst.op {
            Var => self.variable(value),
            Load | LoadWithStatus => self.load(args[0], demand, inst.op == LoadWithStatus),
            Store => {
                let lanes = self.lanes(args[1]);
                self.store(args[0], &lanes).map(|()| Lanes::new())
            }
            Atomic | AtomicCompareExchange => self.atomic(value),
            Call => self.call(value),
            HeapHandle | BufferLength | BufferStride | Counter => self.buffer_operation(value),
            Sample | SampleLevel | Gather | GatherRaw | TexelLoad | TexelStore | TextureSize | TextureLevels
            | TextureSamples | TextureLod | SamplePosition | WriteFeedback | IsResident => self.texture(value),
            EvaluateAtCentroid | EvaluateAtSample | EvaluateAtOffset | InputAtVertex => self.evaluate(value, demand),
            WaveIsFirstLane | WaveAny | WaveAll | WaveBallot | WaveCountBits | WavePrefix | WaveMatch | QuadAny
            | QuadAll => self.wave(value),
            TraceRay
            | ReportHit
            | CallShader
            | RayQueryStart
            | RayQueryProceed
            | RayQueryAbort
            | RayQueryCommitTriangle
            | RayQueryCommitProcedural
            | RayQueryGet => self.ray(value),
            _ => self.stage_operation(value),
        }
    }

    fn structure(&mut self, value: Value) {
        let (old, inst) = (self.old, self.old.inst(value));
        match inst.op {
            Op::If | Op::Switch => {
                // The cases keep their sign: only their bits matter.
                let selector = self.scalar(old.args(value)[0]);
                self.r.begin_branch(value, selector);
            }
            Op::Loop => {
                let initial = self.flattened(old.args(value));
                let params = self.r.begin_loop(value, &initial);
                self.define_run(old.loop_params(value), &params);
            }
            Op::End => {
                let results = self.r.end();
                if self.r.b.is_reachable() {
                    self.define_run(old.results(Value::inst(inst.imm)), &results);
                }
            }
            Op::Exit | Op::Continue => {
                let values = self.flattened(old.args(value));
                self.r.jump(value, &values);
            }
            Op::Return => {
                let result: Lanes = old.args(value).iter().map(|&arg| self.packed(arg)).collect();
                self.r.b.terminate(Op::Return, &result);
            }
            Op::Kill => {
                let always = self.r.b.bool(true);
                self.discard(always);
                self.r.b.terminate(Op::Kill, &[]);
            }
            _ => self.r.copy(value),
        }
    }

    fn call(&mut self, call: Value) -> Result<Lanes> {
        let (inst, mut args) = (self.old.inst(call), Values::new());
        for &arg in self.old.args(call) {
            args.push(if self.r.old_type(arg).is_pointer() { self.whole_pointer(arg)? } else { self.packed(arg) });
        }
        let result = self.r.b.op_imm(Op::Call, passed_type(inst.ty), &args, inst.imm);
        Ok(self.unpack(result))
    }

    /// An old operand in the form that crosses a call.
    fn packed(&mut self, old: Value) -> Value {
        let (ty, lanes) = (passed_type(self.r.old_type(old)), self.lanes(old));
        if ty.is_vector() { self.target(Op::Target, Target::Vector, ty, &lanes) } else { lanes[0] }
    }

    /// The lanes of a new value.
    fn unpack(&mut self, new: Value) -> Lanes {
        let ty = self.r.b.type_of(new);
        if ty.is_vector() { (0..ty.lanes()).map(|lane| self.r.b.extract(new, lane)).collect() } else { smallvec![new] }
    }

    fn define(&mut self, old: Value, lanes: &[Value]) {
        self.starts[old.index()] = self.pooled(self.old.inst(old).ty, lanes).start;
    }

    fn pooled(&mut self, ty: Type, lanes: &[Value]) -> Operand {
        let start = self.pool.len() as u32;
        lanes.iter().for_each(|&lane| self.pool.push(lane));
        Operand { ty, start, count: lanes.len() as u32 }
    }

    fn pooled_lanes(&self, operand: Operand) -> Lanes {
        match self.pool[operand.start as usize..].first_chunk() {
            // Copying a fixed number is much cheaper.
            Some(&four) if operand.count <= 4 => Lanes::from_buf_and_len(four, operand.count as usize),
            _ => Lanes::from_slice(&self.pool[operand.lanes()]),
        }
    }

    /// Gives consecutive old values their lanes from one list.
    fn define_run(&mut self, olds: impl Iterator<Item = Value>, lanes: &[Value]) {
        let mut start = self.pool.len() as u32;
        self.pool.extend_from_slice(lanes);
        for old in olds {
            self.starts[old.index()] = start;
            start += self.lane_count(self.old.inst(old).ty);
        }
    }

    #[inline]
    fn lane_count(&self, ty: Type) -> u32 {
        match if ty.is_numeric() { None } else { self.r.b.cx.types.as_struct(ty) } {
            Some(tuple) => tuple.members.iter().map(|member| scalar_count(member.ty)).sum(),
            None => scalar_count(ty),
        }
    }

    /// The lanes of an old operand: none if it is absent, and undefined ones if nothing needs it.
    fn lanes(&mut self, old: Value) -> Lanes {
        match self.built(old) {
            Some(operand) => self.pooled_lanes(operand),
            None if old.is_inst() => self.undefined_lanes(self.old.inst(old).ty),
            None => self.fixed_lanes(old),
        }
    }

    #[inline(always)]
    fn built(&self, old: Value) -> Option<Operand> {
        let ty = self.old.definition(old)?.ty;
        let start = Some(self.starts[old.index()]).filter(|&start| start != UNBUILT)?;
        Some(Operand { ty, start, count: self.lane_count(ty) })
    }

    fn undefined_lanes(&mut self, ty: Type) -> Lanes {
        smallvec![self.undef(lane_type(ty)); self.lane_count(ty) as usize]
    }

    /// The lanes of an operand that is not an instruction.
    fn fixed_lanes(&mut self, value: Value) -> Lanes {
        let cx = &mut *self.r.b.cx;
        match cx.constants.get(value) {
            Some(Constant::Scalar(bits)) => match cx.constants.ty(value).element() {
                Some(scalar) if scalar.is_signed() => smallvec![cx.constants.scalar(scalar.unsigned(), bits)],
                _ => smallvec![value],
            },
            Some(Constant::Composite(parts)) => {
                Lanes::from_slice(parts).into_iter().flat_map(|part| self.fixed_lanes(part)).collect()
            }
            Some(_) => self.undefined_lanes(self.r.old_type(value)),
            None => match value.as_global().map(|id| &cx.global(id).kind) {
                Some(&chiaro_ir::GlobalKind::SpecConstant { default, .. }) => self.fixed_lanes(default),
                _ => value.present().into_iter().collect(),
            },
        }
    }

    #[inline(always)]
    fn operand(&mut self, old: Value) -> Operand {
        self.built(old).unwrap_or_else(|| self.unbuilt_operand(old))
    }

    #[inline(never)]
    fn unbuilt_operand(&mut self, old: Value) -> Operand {
        let lanes = self.lanes(old);
        self.pooled(self.r.old_type(old), &lanes)
    }

    /// The one lane of an old operand, which may be absent.
    fn scalar(&mut self, old: Value) -> Value {
        self.lanes(old).first().copied().unwrap_or(Value::ABSENT)
    }

    /// The lanes of old operands, end to end.
    fn flattened(&mut self, olds: &[Value]) -> Values {
        let mut values = Values::new();
        olds.iter().for_each(|&old| values.extend_from_slice(&self.lanes(old)));
        values
    }

    fn undef(&mut self, ty: Type) -> Value {
        self.r.b.cx.constants.undef(ty)
    }

    fn u32(&mut self, value: u32) -> Value {
        self.r.b.u32(value)
    }

    fn handle_type(&self, old: Value) -> HandleType {
        self.r.b.cx.types.as_handle(self.r.old_type(old)).expect("the operand is a handle")
    }

    fn has_model(&self, minor: u32) -> bool {
        self.unit.options.shader_model_minor >= minor
    }

    fn target(&mut self, carrier: Op, target: Target, ty: Type, args: &[Value]) -> Value {
        self.r.b.unsimplified(carrier, ty, args, target.encode())
    }

    /// Builds a DXIL operation. Constant operands may be of any integer type, and absent ones become `undef`.
    fn dx(&mut self, op: DxOp, ty: Type, args: &[Value]) -> Value {
        self.target(crate::target::carrier(op), Target::Dx(op), ty, args)
    }

    /// Builds an operation that returns a struct of `count` scalars, and gives them.
    fn dx_fields(&mut self, op: DxOp, scalar: Scalar, count: u32, args: &[Value]) -> Lanes {
        let fields = self.dx(op, Type::vector(scalar, count), args);
        self.unpack(fields)
    }

    /// Builds an operation with no result.
    fn dx_void(&mut self, op: DxOp, args: &[Value]) -> Result<Lanes> {
        self.dx(op, Type::VOID, args);
        Ok(Lanes::new())
    }

    /// A lane with another scalar, converted as C does. `from` gives the sign that the lane has lost.
    fn convert(&mut self, lane: Value, from: Scalar, to: Scalar) -> Value {
        match from.is_signed() && to.is_int() && signless(from) != signless(to) {
            true => self.r.b.op(Op::SConvert, Type::scalar(signless(to)), &[lane]),
            false => self.r.b.convert(lane, signless(to)),
        }
    }

    #[cold]
    fn unsupported<T>(&self, what: &str) -> Result<T> {
        Err(Diagnostic::error(self.r.b.loc, format!("DXIL does not support {what}")))
    }
}

/// The start of an old value that nothing needs.
const UNBUILT: u32 = u32::MAX;
