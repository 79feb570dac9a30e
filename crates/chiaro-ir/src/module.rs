//! The module, and the part of it that instructions refer to.

use crate::debug::DebugInfo;
use crate::entry::{RootSignature, Subobject};
use crate::{
    Builder, Constant, Constants, Entry, Function, Global, GlobalId, GlobalKind, Scalar, Type, Types, Value, ValueKind,
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FunctionId(pub u32);

/// Calls never form a cycle: readers refuse recursion.
#[derive(Clone, Debug, Default)]
pub struct Module {
    pub cx: Context,
    pub functions: Vec<Function>,
    pub entries: Vec<Entry>,
    pub subobjects: Vec<Subobject>,
    /// A root signature that stands alone, or that replaces each entry's.
    pub root_signature: Option<RootSignature>,
    /// SPIR-V capabilities that the source asks for by number.
    pub capabilities: Vec<u32>,
    /// SPIR-V extensions that the source asks for by name.
    pub extensions: Vec<String>,
}

impl Module {
    pub fn add_function(&mut self, function: Function) -> FunctionId {
        self.functions.push(function);
        FunctionId(self.functions.len() as u32 - 1)
    }

    pub fn function(&self, id: FunctionId) -> &Function {
        &self.functions[id.0 as usize]
    }
}

/// What functions share. It is apart from them so that a pass can read one function while it builds another.
#[derive(Clone, Debug, Default)]
pub struct Context {
    pub types: Types,
    pub constants: Constants,
    pub globals: Vec<Global>,
    /// What the immediates of `foreign` instructions index.
    pub foreign: Vec<Foreign>,
    /// What the immediates of `printf` index.
    pub strings: Vec<String>,
    /// Present only in a compile that writes debug information.
    pub debug: Option<Box<DebugInfo>>,
}

/// A SPIR-V instruction or type that the IR carries without understanding it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Foreign {
    pub opcode: u32,
    /// The extended instruction set that the opcode belongs to.
    pub set: Option<String>,
    /// Bit `n` is set if operand `n`, a constant, is written as a literal and not as an id.
    pub literal_operands: u64,
    /// A type's size and alignment in a buffer.
    pub layout: Option<(u32, u32)>,
    /// A decoration of the result, which has no operands.
    pub decoration: Option<u32>,
}

/// The number of a [`ForeignDecoration`] whose one literal replaces a global's SPIR-V storage class.
pub const STORAGE_CLASS: u32 = u32::MAX;

/// A SPIR-V decoration or execution mode that the IR carries without understanding it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ForeignDecoration {
    pub number: u32,
    pub literals: Vec<u32>,
    pub ids: Vec<Value>,
    pub strings: Vec<String>,
}

impl Context {
    pub fn add_global(&mut self, global: Global) -> GlobalId {
        self.globals.push(global);
        GlobalId(self.globals.len() as u32 - 1)
    }

    pub fn global(&self, id: GlobalId) -> &Global {
        &self.globals[id.0 as usize]
    }

    #[inline(always)]
    pub fn type_of(&self, function: &Function, value: Value) -> Type {
        match function.definition(value) {
            Some(inst) => inst.ty,
            None => self.type_of_fixed(value),
        }
    }

    #[inline(never)]
    fn type_of_fixed(&self, value: Value) -> Type {
        match value.kind() {
            ValueKind::Inst(_) => unreachable!("the function defines it"),
            ValueKind::Constant(_) => self.constants.ty(value),
            ValueKind::Global(id) => self.global(id).ty,
            ValueKind::Absent => Type::VOID,
        }
    }

    /// Works out what a specialisation constant or expression is by default, so that it can be an array's length.
    pub fn settle_length(&mut self, id: GlobalId) -> Option<u32> {
        if let Some(&known) = self.types.default_lengths.get(&id) {
            return Some(known);
        }
        let mut defaults: Vec<Value> = Vec::new();
        for index in 0..=id.0 as usize {
            let ty = self.globals[index].ty;
            defaults.push(match self.globals[index].kind {
                GlobalKind::SpecConstant { default, .. } => default,
                GlobalKind::SpecExpression { op, ref args, imm } => {
                    let known = |&arg: &Value| arg.as_global().map_or(arg, |_| defaults[arg.index()]);
                    let args: Vec<Value> = args.iter().map(known).collect();
                    let folded = Builder::new(self, Function::default()).fold(op, ty, &args, imm);
                    folded.unwrap_or(Value::global(GlobalId(index as u32)))
                }
                _ => Value::global(GlobalId(index as u32)),
            });
        }
        let length = self.constants.bits(defaults[id.0 as usize])? as u32;
        self.types.default_lengths.insert(id, length);
        Some(length)
    }

    /// Zero, or false, in every scalar of a type.
    pub fn zero(&mut self, ty: Type) -> Value {
        if ty.is_numeric() { self.constants.splat_bits(ty, 0) } else { self.constants.zero_aggregate(ty) }
    }

    /// A lane, row, element or member of a constant.
    pub fn constant_part(&mut self, constant: Value, index: u32) -> Value {
        let part = self.types.part(self.constants.ty(constant), index);
        match self.constants.get(constant) {
            Some(Constant::Composite(parts)) if (index as usize) < parts.len() => parts[index as usize],
            Some(Constant::Zero) => self.zero(part),
            _ => self.constants.undef(part),
        }
    }

    pub fn u32(&mut self, value: u32) -> Value {
        self.constants.scalar(Scalar::U32, value.into())
    }
}
