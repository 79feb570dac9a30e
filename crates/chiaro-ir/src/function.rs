//! Functions: a tree of constructs, spelled as one flat list.
//!
//! ```text
//! function  = param* region
//! region    = (instruction | construct)* terminator
//! construct = (if | switch | loop | scope) (arm param* region)+ end result*
//! ```
//!
//! `if` has two arms, `switch` one for each group of cases with the default last, and `loop` and `scope` one each.
//! Only a loop's arm has `param`s. `exit` leaves any enclosing construct and its operands become that construct's
//! `result`s. `continue` starts the next turn of any enclosing loop and its operands become that loop's `param`s.
//! There are no phis and nothing falls through: a source `continue` is an `exit` from a scope around the loop's body.
//!
//! A value can be used after its definition, in its own region and in those inside it. So operands always point
//! backwards, dominance is a walk with a stack, and loops are in closed form. Lanes that part in a construct rejoin at
//! its `end`. A `nop` may stand anywhere but among the `param`s and `result`s.

use chiaro_source::Loc;

use crate::debug::Note;
use crate::{GlobalId, Op, Type};

/// An operand: an instruction of the same function, a constant, a global, or nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueKind {
    Inst(u32),
    Global(GlobalId),
    Constant(u32),
    Absent,
}

const TAG_SHIFT: u32 = 30;

impl Value {
    /// An optional operand that is left out. It is not an undefined value.
    pub const ABSENT: Value = Value(u32::MAX);

    pub const fn inst(index: u32) -> Value {
        Value(index)
    }

    pub const fn global(id: GlobalId) -> Value {
        Value(1 << TAG_SHIFT | id.0)
    }

    pub(crate) const fn constant(index: u32) -> Value {
        Value(2 << TAG_SHIFT | index)
    }

    #[inline]
    pub const fn kind(self) -> ValueKind {
        let index = self.index() as u32;
        match self.0 >> TAG_SHIFT {
            0 => ValueKind::Inst(index),
            1 => ValueKind::Global(GlobalId(index)),
            2 => ValueKind::Constant(index),
            _ => ValueKind::Absent,
        }
    }

    /// Its index among the values of its kind, for side tables.
    #[inline]
    pub const fn index(self) -> usize {
        (self.0 & ((1 << TAG_SHIFT) - 1)) as usize
    }

    /// What a table with an entry for each instruction has for it. Any other value gives itself, and no branch is taken.
    #[inline(always)]
    pub fn mapped_by(self, table: &[Value]) -> Value {
        let Some(last) = table.len().checked_sub(1) else { return self };
        std::hint::select_unpredictable(self.0 as usize <= last, table[last.min(self.0 as usize)], self)
    }

    /// Its entry in a table that has one for each instruction, and then a spare one that all other values share.
    #[inline(always)]
    pub fn entry_in<T>(self, table: &mut [T]) -> &mut T {
        &mut table[(self.0 as usize).min(table.len() - 1)]
    }

    pub const fn is_inst(self) -> bool {
        self.0 >> TAG_SHIFT == 0
    }

    pub const fn is_constant(self) -> bool {
        self.0 >> TAG_SHIFT == 2
    }

    pub const fn as_global(self) -> Option<GlobalId> {
        match self.kind() {
            ValueKind::Global(id) => Some(id),
            _ => None,
        }
    }

    /// `None` for an absent operand.
    pub fn present(self) -> Option<Value> {
        (self != Value::ABSENT).then_some(self)
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u8 {
        /// No rule that changes the result's bits may touch it, and the target must not contract it.
        const PRECISE = 1;
        /// `[unroll]` on a loop, `[flatten]` on a branch.
        const EXPAND = 1 << 1;
        /// `[loop]` on a loop, `[branch]` on a branch. A call with it is not made: it names its function to a `foreign`.
        const KEEP = 1 << 2;
        /// A heap handle that is globally coherent, or a memory access that must not be merged or removed.
        const COHERENT = 1 << 3;
        /// A loop that the source lets the target compile less carefully.
        const FAST_OPT = 1 << 4;
        /// The result may be computed with less precision, as with SPIR-V's `RelaxedPrecision`.
        const RELAXED = 1 << 5;
    }
}

/// How many operands an instruction holds itself. Passes treat that many alike, which spares them a loop.
const NEAR: usize = 3;

#[derive(Clone, Copy, Debug)]
pub struct Inst {
    pub op: Op,
    pub flags: Flags,
    arg_count: u16,
    /// The type of its result, or void.
    pub ty: Type,
    /// A number whose meaning each [`Op`] gives.
    pub imm: u32,
    /// Its operands if there are few enough, and then absent ones.
    near: [Value; NEAR],
    /// Where its operands start in the function's pool, if there are more.
    far: u32,
    pub loc: Loc,
}

const _: () = assert!(size_of::<Inst>() == 32);

impl Inst {
    #[inline(always)]
    fn far_range(&self) -> Option<std::ops::Range<usize>> {
        let count = usize::from(self.arg_count);
        (count > NEAR).then(|| self.far as usize..self.far as usize + count)
    }

    /// Whether it has at most three operands, and one of the first two is a constant.
    #[inline(always)]
    pub(crate) fn leads_with_constant(&self) -> bool {
        self.near[0].is_constant() | self.near[1].is_constant()
    }
}

named_enum! {
    #[derive(Default)]
    pub enum Direction { #[default] In, Out, InOut }
}

named_enum! {
    /// What a function does with 32-bit denormals.
    #[derive(Default)]
    pub enum Denormals { #[default] Any, Preserve, Flush }
}

/// A pointer parameter is not aliased by any other, nor by a global that the function uses.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Param {
    pub name: String,
    pub ty: Type,
    pub direction: Direction,
    /// Whether the matrices that it points to, alone or in an array, have contiguous rows where a linker sees them.
    pub row_major: bool,
}

/// Names here are those that linkers see.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Linkage {
    #[default]
    Internal,
    Export(String),
    /// Defined elsewhere: the function has no instructions.
    Import(String),
}

#[derive(Clone, Debug, Default)]
pub struct Function {
    pub name: String,
    /// A function that gives an aggregate takes a first `Out` parameter with no name for it, and returns void.
    pub params: Vec<Param>,
    pub result: Type,
    pub linkage: Linkage,
    pub no_inline: bool,
    pub denormals: Denormals,
    pub loc: Loc,
    pub insts: Vec<Inst>,
    /// For a debugger, in the order of the instructions.
    pub notes: Vec<Note>,
    /// The long lists of operands.
    pool: Vec<Value>,
}

impl Function {
    /// The most operands that an instruction can have.
    pub const MAX_ARGS: usize = u16::MAX as usize;

    pub fn new(name: impl Into<String>, params: Vec<Param>, result: Type, loc: Loc) -> Function {
        Function { name: name.into(), params, result, loc, ..Function::default() }
    }

    /// The same function with no instructions, and room for as many.
    pub fn without_body(&self) -> Function {
        self.with_room_for(self.insts.len())
    }

    /// The same function with no instructions, and room for about this many.
    pub fn with_room_for(&self, count: usize) -> Function {
        Function {
            name: self.name.clone(),
            params: self.params.clone(),
            linkage: self.linkage.clone(),
            insts: Vec::with_capacity(count),
            notes: Vec::with_capacity(self.notes.len()),
            pool: Vec::with_capacity(count / 2),
            ..*self
        }
    }

    /// Makes room for about this many more instructions.
    pub fn reserve(&mut self, count: usize) {
        self.insts.reserve(count);
        self.pool.reserve(count / 2);
    }

    /// Every instruction in order, markers included.
    pub fn values(&self) -> impl DoubleEndedIterator<Item = Value> + ExactSizeIterator + use<> {
        (0..self.insts.len() as u32).map(Value::inst)
    }

    #[inline]
    pub fn inst(&self, value: Value) -> &Inst {
        &self.insts[value.0 as usize]
    }

    /// The instruction that defines a value, if one does.
    #[inline]
    pub fn definition(&self, value: Value) -> Option<&Inst> {
        self.insts.get(value.0 as usize)
    }

    #[inline(always)]
    pub fn args(&self, value: Value) -> &[Value] {
        let inst = self.inst(value);
        match inst.far_range() {
            None => &inst.near[..inst.arg_count.into()],
            Some(range) => &self.pool[range],
        }
    }

    /// Calls `visit` with each operand of one of its instructions, and perhaps with absent ones too.
    #[inline(always)]
    pub fn visit_args(&self, inst: &Inst, mut visit: impl FnMut(Value)) {
        inst.near.into_iter().for_each(&mut visit);
        if let Some(range) = inst.far_range() {
            self.pool[range].iter().copied().for_each(visit);
        }
    }

    pub fn args_mut(&mut self, value: Value) -> &mut [Value] {
        let inst = &mut self.insts[value.0 as usize];
        match inst.far_range() {
            None => &mut inst.near[..inst.arg_count.into()],
            Some(range) => &mut self.pool[range],
        }
    }

    /// The operands of a value, if it is the result of `op`.
    #[inline]
    pub fn args_of(&self, op: Op, value: Value) -> Option<&[Value]> {
        (self.definition(value)?.op == op).then(|| self.args(value))
    }

    pub fn loc_of(&self, value: Value) -> Loc {
        self.inst(value).loc
    }

    /// Appends an instruction exactly as given. The builder is the usual way in.
    #[inline(always)]
    pub fn push(&mut self, op: Op, flags: Flags, ty: Type, args: &[Value], imm: u32, loc: Loc) -> Value {
        let (arg_count, near, far) = self.hold(args);
        self.append(Inst { op, flags, arg_count, ty, imm, near, far, loc })
    }

    #[inline(always)]
    fn append(&mut self, inst: Inst) -> Value {
        self.insts.push(inst);
        Value::inst(self.insts.len() as u32 - 1)
    }

    /// The fields of an instruction that has these operands.
    #[inline(always)]
    fn hold(&mut self, args: &[Value]) -> (u16, [Value; NEAR], u32) {
        if args.len() > NEAR {
            let count = args.len().try_into().expect("callers limit the number of operands");
            return (count, [Value::ABSENT; NEAR], self.add_to_pool(args, &[]));
        }
        let arg = |position: usize| *args.get(position).unwrap_or(&Value::ABSENT);
        (args.len() as u16, [arg(0), arg(1), arg(2)], 0)
    }

    #[inline(never)]
    fn add_to_pool(&mut self, args: &[Value], map: &[Value]) -> u32 {
        let start = self.pool.len() as u32;
        self.pool.extend(args.iter().map(|arg| arg.mapped_by(map)));
        start
    }

    /// Appends an instruction of another function, with what `map` has for its operands.
    #[inline(always)]
    pub fn push_copy(&mut self, source: &Function, mut inst: Inst, map: &[Value]) -> Value {
        inst.near.iter_mut().for_each(|arg| *arg = arg.mapped_by(map));
        if let Some(range) = inst.far_range() {
            inst.far = self.add_to_pool(&source.pool[range], map);
        }
        self.append(inst)
    }

    /// Gives an instruction another list of operands, of any length up to [`Self::MAX_ARGS`].
    #[inline]
    pub fn set_args(&mut self, value: Value, args: &[Value]) {
        let held = self.hold(args);
        let inst = &mut self.insts[value.index()];
        (inst.arg_count, inst.near, inst.far) = held;
    }

    /// Keeps the instructions that are `live`, and gives each operand its entry in `places`. Immediates stay as they are.
    pub fn retain(&mut self, live: &[bool], places: &[Value]) {
        let Some(first_dead) = live.iter().position(|is_live| !is_live) else { return };
        let mut kept = first_dead;
        let (insts, places) = (&mut self.insts[..live.len()], &places[..live.len()]);
        for index in first_dead..live.len() {
            let mut inst = insts[index];
            inst.near.iter_mut().for_each(|arg| *arg = arg.mapped_by(places));
            insts[kept] = inst;
            kept += usize::from(live[index]);
        }
        self.insts.truncate(kept);
        self.pool.iter_mut().for_each(|arg| *arg = arg.mapped_by(places));
    }

    /// Turns an instruction into a `nop`.
    pub fn erase(&mut self, value: Value) {
        self.set_args(value, &[]);
        let inst = &mut self.insts[value.index()];
        (inst.op, inst.flags, inst.ty, inst.imm) = (Op::Nop, Flags::empty(), Type::VOID, 0);
    }

    /// The `end` of a construct.
    pub fn end_of(&self, head: Value) -> Value {
        Value::inst(self.inst(head).imm)
    }

    /// The `arm` markers of a construct.
    pub fn arms(&self, head: Value) -> impl Iterator<Item = Value> {
        std::iter::successors(Some(Value(head.0 + 1)), |&arm| Some(Value::inst(self.inst(arm).imm)))
            .take_while(|&marker| self.inst(marker).op == Op::Arm)
    }

    /// The `result`s of a construct.
    pub fn results(&self, head: Value) -> impl Iterator<Item = Value> {
        self.run_of(Op::Result, self.end_of(head).0 + 1)
    }

    /// The `param`s of a loop.
    pub fn loop_params(&self, head: Value) -> impl Iterator<Item = Value> {
        self.run_of(Op::Param, head.0 + 2)
    }

    fn run_of(&self, op: Op, first: u32) -> impl Iterator<Item = Value> {
        (first..).map(Value).take_while(move |&value| self.definition(value).is_some_and(|inst| inst.op == op))
    }

    /// The outermost region. See [`Self::region`].
    pub fn body(&self) -> impl Iterator<Item = Value> {
        self.walk(0, self.insts.len() as u32)
    }

    /// The instructions directly in an arm: a nested construct shows as its head, followed by its `result`s.
    pub fn region(&self, arm: Value) -> impl Iterator<Item = Value> {
        self.walk(arm.0 + 1, self.inst(arm).imm)
    }

    fn walk(&self, mut next: u32, end: u32) -> impl Iterator<Item = Value> {
        std::iter::from_fn(move || {
            let value = (next < end).then_some(Value(next))?;
            let inst = self.inst(value);
            next = 1 + if inst.op.is_construct() { inst.imm } else { next };
            Some(value)
        })
    }
}
