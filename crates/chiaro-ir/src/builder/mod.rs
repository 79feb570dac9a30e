//! Builds a function, simplifying each instruction and reusing an equal one that is in scope.
//!
//! After a terminator, nothing is reachable until the next arm or the end of a construct that something exits. What is
//! built there is dropped and gives an undefined value unless it folds, so callers need not ask.

mod control;
mod numbering;
mod values;

use chiaro_source::Loc;
use smallvec::SmallVec;

pub use control::Label;
use numbering::Numbering;

use crate::simplify::simplify;
use crate::{Context, Effects, Flags, Function, HandleClass, Op, Type, Value};

pub struct Builder<'a> {
    pub cx: &'a mut Context,
    pub func: Function,
    /// The position that new instructions get.
    pub loc: Loc,
    /// The flags that new instructions get, other than constructs.
    pub flags: Flags,
    /// Whether rules that can change a float's bits may fire on instructions that are not precise. It stays off until
    /// `precise` has been propagated.
    pub inexact: bool,
    reachable: bool,
    open: Vec<control::Open>,
    numbered: Numbering,
}

impl<'a> Builder<'a> {
    /// Starts the body of a function that has none. Its parameters are `Value::inst(0)` and onward.
    pub fn new(cx: &'a mut Context, mut func: Function) -> Builder<'a> {
        let loc = func.loc;
        for index in 0..func.params.len() {
            func.push(Op::Param, Flags::empty(), func.params[index].ty, &[], index as u32, loc);
        }
        // A pass reserves room for as many instructions as it reads.
        let expected = func.insts.capacity();
        Builder {
            cx,
            func,
            loc,
            flags: Flags::empty(),
            inexact: false,
            reachable: true,
            open: Vec::new(),
            numbered: Numbering::with_capacity(expected),
        }
    }

    /// Ends the body. Running off its end returns nothing, or an undefined value.
    pub fn finish(mut self) -> Function {
        let result = (self.func.result != Type::VOID).then(|| self.cx.constants.undef(self.func.result));
        self.terminate(Op::Return, result.as_slice());
        self.func
    }

    #[inline]
    pub fn type_of(&self, value: Value) -> Type {
        self.cx.type_of(&self.func, value)
    }

    /// Builds an instruction that is not part of the function's shape, with no immediate.
    #[inline]
    pub fn op(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.op_imm(op, ty, args, 0)
    }

    /// Builds an instruction that is not part of the function's shape.
    #[inline]
    pub fn op_imm(&mut self, op: Op, ty: Type, args: &[Value], imm: u32) -> Value {
        // Most have one or two operands, and with their number known no loop is left.
        match *args {
            [x] => self.build(op, ty, [x], imm),
            [x, y] => self.build(op, ty, [x, y], imm),
            _ => self.build(op, ty, args, imm),
        }
    }

    #[inline(never)]
    fn build(&mut self, op: Op, ty: Type, args: impl AsRef<[Value]>, imm: u32) -> Value {
        let args = args.as_ref();
        if !self.reachable {
            return self.unreached(op, ty, args, imm);
        }
        if !ty.is_scalar() && ty.is_matrix() && op.is_lanewise() {
            return self.by_rows(op, ty, args, imm);
        }
        match simplify(self, op, ty, args, imm) {
            Some(value) => value,
            None => self.reuse_or_append(op, ty, args, imm),
        }
    }

    #[inline(never)]
    fn unreached(&mut self, op: Op, ty: Type, args: &[Value], imm: u32) -> Value {
        let is_defined = args.first().is_some_and(|&arg| arg.is_constant() && !self.cx.constants.is_undef(arg));
        let folded = is_defined.then(|| self.fold(op, ty, args, imm)).flatten();
        folded.unwrap_or_else(|| self.cx.constants.undef(ty))
    }

    /// The constant that an instruction on constants gives, if it has one. Nothing is appended.
    pub fn fold(&mut self, op: Op, ty: Type, args: &[Value], imm: u32) -> Option<Value> {
        if ty == Type::VOID || args.iter().any(|arg| !arg.is_constant() && *arg != Value::ABSENT) {
            return None;
        }
        let (length, reachable) = (self.func.insts.len(), std::mem::replace(&mut self.reachable, true));
        let value = self.op_imm(op, ty, args, imm);
        self.numbered.forget_from(Value::inst(length as u32));
        self.func.insts.truncate(length);
        self.reachable = reachable;
        value.is_constant().then_some(value)
    }

    /// Appends an instruction, or reuses an equal one, without trying any rule.
    pub fn unsimplified(&mut self, op: Op, ty: Type, args: &[Value], imm: u32) -> Value {
        if self.reachable { self.reuse_or_append(op, ty, args, imm) } else { self.cx.constants.undef(ty) }
    }

    #[inline(always)]
    fn reuse_or_append(&mut self, op: Op, ty: Type, args: &[Value], imm: u32) -> Value {
        let (flags, effects) = (self.flags, self.cx.effects(&self.func, op, args));
        if !effects.intersects(Effects::READS | Effects::WRITES | Effects::UNIQUE) {
            let hash = numbering::hash(op, ty, args, imm);
            let mut position = self.numbered.first(hash);
            while let Some(value) = self.numbered.next(hash, &mut position) {
                let inst = self.func.inst(value);
                if (inst.op, inst.ty, inst.imm, inst.flags) == (op, ty, imm, flags)
                    && self.func.args(value).iter().eq(args)
                    && (!effects.contains(Effects::CONVERGENT) || value.index() >= self.region_start())
                {
                    return value;
                }
            }
            self.numbered.add(hash, Value::inst(self.func.insts.len() as u32));
        }
        self.func.push(op, flags, ty, args, imm, self.loc)
    }

    #[inline(never)]
    fn by_rows(&mut self, op: Op, ty: Type, args: &[Value], imm: u32) -> Value {
        let rows: SmallVec<[Value; 4]> = (0..ty.rows())
            .map(|row| {
                let row_of = |&arg| if self.type_of(arg).is_matrix() { self.extract(arg, row) } else { arg };
                let args: SmallVec<[Value; 4]> = args.iter().map(row_of).collect();
                self.op_imm(op, ty.numeric_part(), &args, imm)
            })
            .collect();
        self.op(Op::Construct, ty, &rows)
    }
}

impl Context {
    /// The effects of an instruction with these operands: reading what nothing can write is pure.
    #[inline(always)]
    pub fn effects(&self, function: &Function, op: Op, args: &[Value]) -> Effects {
        let read_only = match op {
            Op::Load | Op::LoadWithStatus => {
                self.type_of(function, args[0]).space().is_some_and(|it| it.is_read_only())
            }
            Op::TexelLoad => self
                .types
                .as_handle(self.type_of(function, args[0]))
                .is_some_and(|it| it.class == HandleClass::ReadOnly),
            _ => false,
        };
        if read_only { Effects::empty() } else { op.effects() }
    }
}
