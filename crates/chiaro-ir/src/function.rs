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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Inst {
    pub op: Op,
    pub flags: Flags,
    arg_count: u16,
    first_arg: u32,
    /// The type of its result, or void.
    pub ty: Type,
    /// A number whose meaning each [`Op`] gives.
    pub imm: u32,
}

const _: () = assert!(size_of::<Inst>() == 16);

impl Inst {
    #[inline(always)]
    fn operand_range(&self) -> std::ops::Range<usize> {
        self.first_arg as usize..self.first_arg as usize + self.arg_count as usize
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
    /// The source position of each instruction.
    pub locs: Vec<Loc>,
    /// For a debugger, in the order of the instructions.
    pub notes: Vec<Note>,
    operands: Vec<Value>,
}

#[inline]
fn arg_count(count: usize) -> u16 {
    count.try_into().expect("callers limit the number of operands")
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
            locs: Vec::with_capacity(count),
            notes: Vec::with_capacity(self.notes.len()),
            operands: Vec::with_capacity(2 * count),
            ..*self
        }
    }

    /// Makes room for about this many more instructions.
    pub fn reserve(&mut self, count: usize) {
        self.insts.reserve(count);
        self.locs.reserve(count);
        self.operands.reserve(2 * count);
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
        &self.operands[inst.operand_range()]
    }

    pub fn args_mut(&mut self, value: Value) -> &mut [Value] {
        let inst = *self.inst(value);
        &mut self.operands[inst.operand_range()]
    }

    /// The operands of a value, if it is the result of `op`.
    #[inline]
    pub fn args_of(&self, op: Op, value: Value) -> Option<&[Value]> {
        (self.definition(value)?.op == op).then(|| self.args(value))
    }

    pub fn loc_of(&self, value: Value) -> Loc {
        self.locs[value.index()]
    }

    /// Appends an instruction exactly as given. The builder is the usual way in.
    #[inline(always)]
    pub fn push(&mut self, op: Op, flags: Flags, ty: Type, args: &[Value], imm: u32, loc: Loc) -> Value {
        self.push_from(op, flags, ty, args.iter().copied(), imm, loc)
    }

    /// As [`Self::push`], with operands that are made on the way.
    #[inline(always)]
    pub fn push_from(
        &mut self,
        op: Op,
        flags: Flags,
        ty: Type,
        args: impl ExactSizeIterator<Item = Value>,
        imm: u32,
        loc: Loc,
    ) -> Value {
        let (value, first_arg) = (Value::inst(self.insts.len() as u32), self.operands.len() as u32);
        self.insts.push(Inst { op, flags, arg_count: arg_count(args.len()), first_arg, ty, imm });
        self.locs.push(loc);
        // There are too few for a bulk copy to pay.
        args.for_each(|arg| self.operands.push(arg));
        value
    }

    /// Gives an instruction another list of operands, of any length up to [`Self::MAX_ARGS`].
    #[inline]
    pub fn set_args(&mut self, value: Value, args: &[Value]) {
        let inst = &mut self.insts[value.index()];
        inst.first_arg = self.operands.len() as u32;
        inst.arg_count = arg_count(args.len());
        self.operands.extend_from_slice(args);
    }

    /// Keeps the instructions that are `live`, in place. `edit` sees each at its old position, may change it and its
    /// operands, and gives how many of those remain.
    #[inline]
    pub fn retain(&mut self, live: &[bool], mut edit: impl FnMut(Value, &mut Inst, &mut [Value]) -> usize) {
        let mut kept = 0;
        let count = self.insts.len();
        let (insts, locs, live) = (&mut self.insts[..], &mut self.locs[..count], &live[..count]);
        for index in 0..count {
            if !live[index] {
                continue;
            }
            let mut inst = insts[index];
            let args = &mut self.operands[inst.operand_range()];
            inst.arg_count = edit(Value::inst(index as u32), &mut inst, args) as u16;
            (insts[kept], locs[kept]) = (inst, locs[index]);
            kept += 1;
        }
        self.insts.truncate(kept);
        self.locs.truncate(kept);
    }

    /// Turns an instruction into a `nop`.
    pub fn erase(&mut self, value: Value) {
        self.insts[value.index()] =
            Inst { op: Op::Nop, flags: Flags::empty(), arg_count: 0, first_arg: 0, ty: Type::VOID, imm: 0 };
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
