//! Runs a call's lowering, and holds what the lowerings share.

use chiaro_hlsl_decl::{Object, ObjectKind, Profile, Target, Unit};
use chiaro_ir::{Builder, Op, Scalar, Stage, Type, Value};
use chiaro_source::{Diagnostic, Result};
use smallvec::SmallVec;

use crate::Call;
use crate::signature::{Lowering, Pattern, Role};

/// A call that is being lowered.
pub struct Emit<'a, 'u, 'b> {
    pub unit: &'a mut Unit<'u>,
    pub b: &'a mut Builder<'b>,
    pub call: &'a Call,
    /// Absent for a function.
    pub object: Value,
    pub args: &'a [Value],
    /// The result's type.
    pub ty: Type,
}

/// Builds a call whose arguments have their parameters' types.
///
/// Aggregates and arguments that are not passed `In` are pointers. So is a result that is an aggregate or a place; a
/// void one is absent.
pub fn lower(unit: &mut Unit, b: &mut Builder, call: &Call, object: Option<Value>, args: &[Value]) -> Result<Value> {
    let narrowed: SmallVec<[Value; 4]>;
    let mut args = args;
    if call.sized_by_value {
        let is_generic = |pattern| matches!(pattern, Pattern::Generic | Pattern::Lanes(_));
        let pairs = args.iter().zip(call.overload.params);
        narrowed = pairs.map(|(&arg, param)| if is_generic(param.pattern) { narrow(b, arg) } else { arg }).collect();
        args = &narrowed;
    }
    let ty = unit.ir_type(&mut b.cx.types, call.result);
    let mut e = Emit { unit, b, call, object: object.unwrap_or(Value::ABSENT), args, ty };
    let result = match call.overload.lowering {
        Lowering::Op(op, imm) => e.direct(op, imm),
        Lowering::ByKind(float, signed, unsigned) => e.direct(e.by_kind(0, [float, signed, unsigned]), 0),
        Lowering::With(build) => build(&mut e),
        Lowering::Checked(build) => build(&mut e)?,
    };
    Ok(if ty == Type::VOID { Value::ABSENT } else { result })
}

/// An integer literal in the first of `uint`, `int` and `int64_t` that holds it.
fn narrow(b: &mut Builder, literal: Value) -> Value {
    let scalar = match b.cx.constants.uniform_bits(literal).map(|bits| bits as i64) {
        Some(value) if u32::try_from(value).is_ok() => Scalar::U32,
        Some(value) if i32::try_from(value).is_err() => Scalar::I64,
        _ => Scalar::I32,
    };
    b.convert(literal, scalar)
}

impl Emit<'_, '_, '_> {
    /// One instruction on the object, if there is one, and the arguments.
    pub fn direct(&mut self, op: Op, imm: u32) -> Value {
        let operands: SmallVec<[Value; 8]> =
            self.object.present().into_iter().chain(self.args.iter().copied()).collect();
        self.b.op_imm(op, self.ty, &operands, imm)
    }

    pub fn arg_type(&self, index: usize) -> Type {
        self.b.type_of(self.args[index])
    }

    /// The scalar of an argument, or of what it points to.
    pub fn scalar(&self, index: usize) -> Scalar {
        self.arg_type(index).pointee().element().unwrap_or(Scalar::U32)
    }

    /// The first, second or third choice, as an argument is a float, signed or unsigned.
    pub fn by_kind<Choice>(&self, index: usize, [float, signed, unsigned]: [Choice; 3]) -> Choice {
        match self.scalar(index) {
            scalar if scalar.is_float() => float,
            scalar if scalar.is_signed() => signed,
            _ => unsigned,
        }
    }

    /// An argument that may have been left out.
    pub fn optional(&self, index: usize) -> Value {
        self.args.get(index).copied().unwrap_or(Value::ABSENT)
    }

    /// The `nth` argument with this role, or an absent value.
    pub fn nth_role(&self, role: Role, nth: usize) -> Value {
        let mut with_role = self.args.iter().zip(&*self.call.declared).filter(|pair| pair.1.role == role);
        with_role.nth(nth).map_or(Value::ABSENT, |pair| *pair.0)
    }

    pub fn role(&self, role: Role) -> Value {
        self.nth_role(role, 0)
    }

    /// An argument that must be a constant.
    pub fn constant(&self, index: usize, what: &str) -> Result<u32> {
        let bits = self.b.cx.constants.bits(self.args[index]);
        bits.map(|bits| bits as u32).ok_or_else(|| self.error(format!("{what} must be a constant")))
    }

    pub fn object(&self) -> Object {
        self.unit.types.as_object(self.call.object).unwrap_or(Object::plain(ObjectKind::Buffer))
    }

    /// The stage that the profile names, if it names one.
    pub fn stage(&self) -> Option<Stage> {
        if let Profile::Shader(stage) = self.unit.options.profile { Some(stage) } else { None }
    }

    pub fn targets_spirv(&self) -> bool {
        self.unit.options.target == Target::Spirv
    }

    #[cold]
    pub fn error(&self, message: impl Into<String>) -> Box<Diagnostic> {
        Diagnostic::error(self.call.at, message)
    }

    /// Applies a lanewise operation to a value and a number.
    pub fn with_number(&mut self, op: Op, value: Value, number: f64) -> Value {
        let number = self.b.number(self.b.type_of(value), number);
        self.b.apply(op, &[value, number])
    }

    /// Stores through an out argument, converting to its scalar, unless the argument is absent.
    pub fn set(&mut self, target: Value, value: Value) -> Value {
        if let Some(scalar) = self.b.type_of(target).pointee().element() {
            let value = self.b.convert(value, scalar);
            self.b.store(target, value);
        }
        Value::ABSENT
    }

    /// Builds an instruction that can also give a residency status, which goes to the status argument.
    pub fn with_status(&mut self, op: Op, ty: Type, operands: &[Value], imm: u32) -> Value {
        let Some(target) = self.role(Role::Status).present() else { return self.b.op_imm(op, ty, operands, imm) };
        let tuple = self.b.cx.types.tuple(&[ty, Type::U32]);
        let pair = self.b.op_imm(op, tuple, operands, imm);
        let status = self.b.extract(pair, 1);
        self.b.store(target, status);
        self.b.extract(pair, 0)
    }

    /// What a pointer holds, in the form of a result: an aggregate stays a pointer.
    pub fn read(&mut self, pointer: Value) -> Value {
        if self.b.cx.types.is_aggregate(self.b.type_of(pointer).pointee()) { pointer } else { self.b.load(pointer) }
    }

    /// Writes an `In` argument to memory.
    pub fn write(&mut self, target: Value, argument: Value) -> Value {
        if self.b.type_of(argument).is_pointer() {
            self.b.copy(target, argument);
        } else {
            self.b.store(target, argument);
        }
        Value::ABSENT
    }

    /// A new variable that holds what a pointer does.
    pub fn local_copy(&mut self, pointer: Value) -> Value {
        let copy = self.b.var(self.b.type_of(pointer).pointee());
        self.b.copy(copy, pointer);
        copy
    }

    /// The rows of a matrix. Any other value is its own one row.
    pub fn rows(&mut self, value: Value) -> SmallVec<[Value; 4]> {
        let ty = self.b.type_of(value);
        (0..ty.rows()).map(|row| if ty.is_matrix() { self.b.extract(value, row) } else { value }).collect()
    }

    /// Combines values of one type from left to right.
    pub fn combine(&mut self, op: Op, values: &[Value]) -> Value {
        values[1..].iter().fold(values[0], |sum, &value| self.b.apply(op, &[sum, value]))
    }
}
