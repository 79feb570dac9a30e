//! Metadata, untyped. [`crate::Shader`] is the typed view of DXIL's.

use super::interned::Interned;
use super::{DebugField, Module, Value};

ids! {
    /// The default is `null`.
    Md;
}

impl Md {
    pub const NULL: Md = Md(0);
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum MdDef {
    Null,
    String(Box<str>),
    /// A constant, global or function; or, as the operand of a debug intrinsic, a value of the body that holds that.
    Value(Value),
    Node(Box<[Md]>),
    /// A node that is never merged with another, and that may refer to itself.
    Distinct(Box<[Md]>),
    /// A node of debug information, as the code and the operands of its record.
    Debug(u8, Box<[DebugField]>),
}

#[derive(Clone, Debug)]
pub struct Metadata {
    defs: Interned<MdDef>,
    /// What stands for each constant, if anything does yet.
    of_constant: Vec<Md>,
    /// Named lists of nodes, such as `dx.entryPoints`.
    pub named: Vec<(String, Vec<Md>)>,
}

impl Default for Metadata {
    fn default() -> Metadata {
        let mut defs = Interned::with_capacity(224);
        defs.push(MdDef::Null);
        Metadata { defs, of_constant: Vec::new(), named: Vec::new() }
    }
}

impl Metadata {
    pub fn get(&self, md: Md) -> &MdDef {
        &self.defs.items[md.index()]
    }

    /// One more than the highest id.
    pub fn count(&self) -> usize {
        self.defs.items.len()
    }

    #[inline(never)]
    pub fn string(&mut self, text: &str) -> Md {
        let is_same = |def: &MdDef| matches!(def, MdDef::String(other) if **other == *text);
        Md(self.defs.intern_by(text, is_same, || MdDef::String(text.into())))
    }

    #[inline]
    pub fn value(&mut self, value: Value) -> Md {
        let known = self.of_constant.get(value.constant_index_or(usize::MAX)).filter(|&&md| md != Md::NULL);
        known.copied().unwrap_or_else(|| self.add_value(value))
    }

    #[inline(never)]
    fn add_value(&mut self, value: Value) -> Md {
        if let Some(id) = value.as_constant() {
            if self.of_constant.len() <= id.index() {
                self.of_constant.resize(id.index() + 128, Md::NULL);
            }
            self.of_constant[id.index()] = Md(self.defs.push(MdDef::Value(value)));
            return self.of_constant[id.index()];
        }
        let is_same = |def: &MdDef| matches!(*def, MdDef::Value(other) if other == value);
        Md(self.defs.intern_by(value, is_same, || MdDef::Value(value)))
    }

    #[inline(never)]
    pub fn node(&mut self, operands: &[Md]) -> Md {
        let is_same = |def: &MdDef| matches!(def, MdDef::Node(other) if **other == *operands);
        Md(self.defs.intern_by(operands, is_same, || MdDef::Node(operands.into())))
    }

    /// A new id, to be given its meaning by [`Metadata::define`].
    pub fn reserve(&mut self) -> Md {
        Md(self.defs.push(MdDef::Null))
    }

    pub fn define(&mut self, reserved: Md, def: MdDef) {
        self.defs.items[reserved.index()] = def;
    }

    /// A node's operands.
    pub fn operands(&self, md: Md) -> Option<&[Md]> {
        match self.get(md) {
            MdDef::Node(operands) | MdDef::Distinct(operands) => Some(operands),
            _ => None,
        }
    }

    pub fn find(&self, name: &str) -> Option<&[Md]> {
        self.named.iter().find(|entry| entry.0 == name).map(|entry| &entry.1[..])
    }
}

impl Module {
    pub fn md_i32(&mut self, value: u32) -> Md {
        let value = self.i32(value);
        self.metadata.value(value)
    }

    /// A node of 32-bit integers.
    #[inline(never)]
    pub fn md_numbers(&mut self, values: &[u32]) -> Md {
        let mut operands = smallvec::SmallVec::<[Md; 8]>::new();
        values.iter().for_each(|&value| operands.push(self.md_i32(value)));
        self.metadata.node(&operands)
    }

    /// A distinct node whose first operand is itself, as loop and branch hints are.
    pub fn md_self_referring(&mut self, rest: &[Md]) -> Md {
        let node = self.metadata.reserve();
        self.metadata.define(node, MdDef::Distinct([&[node], rest].concat().into()));
        node
    }
}
