//! Values that belong to the module.

use chiaro_source::Loc;

use crate::entry::NodePort;
use crate::module::ForeignDecoration;
use crate::{Op, Resource, Type, Value, Varying};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct GlobalId(pub u32);

/// Globals stand in source order, and unused ones stay: bindings and signatures depend on both.
#[derive(Clone, Debug, PartialEq)]
pub struct Global {
    pub name: String,
    /// The type of the global as an operand: a pointer, except for specialisation constants and node ports.
    pub ty: Type,
    pub kind: GlobalKind,
    /// The name that other DXIL libraries know it by.
    pub link_name: Option<String>,
    pub decorations: Vec<ForeignDecoration>,
    pub loc: Loc,
}

#[derive(Clone, Debug, PartialEq)]
pub enum GlobalKind {
    /// Plain memory, with the constant that it starts as, if any.
    Variable(Option<Value>),
    /// A handle or an array of handles, in `Space::Handle`.
    Resource(Resource),
    /// One input or output.
    Varying(Varying),
    /// Inputs or outputs held in structs and arrays of structs: one for each leaf (a member that holds no struct), in
    /// depth-first order. Legalisation splits it into a `Varying` for each leaf, whose type is the leaf's inside every
    /// array on the way to it. A varying that is `WHOLE` stands for the outermost array of structs around its place.
    Varyings(Vec<Varying>),
    /// A scalar that the host may set.
    SpecConstant { id: u32, default: Value },
    /// An operation on constants and specialisation constants.
    SpecExpression { op: Op, args: Vec<Value>, imm: u32 },
    /// The handle of a work-graph node's input records or of one of its outputs.
    NodePort(NodePort),
}

impl Global {
    pub fn new(name: impl Into<String>, ty: Type, kind: GlobalKind, loc: Loc) -> Global {
        Global { name: name.into(), ty, kind, link_name: None, decorations: Vec::new(), loc }
    }
}
