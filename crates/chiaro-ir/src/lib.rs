//! The one IR that every reader produces and every writer consumes.
//!
//! A [`Module`] is a [`Context`] (types, constants, globals), its [`Function`]s and its [`Entry`] points. A function
//! is one flat list of instructions that spells a tree of constructs; [`function`] describes it. Instructions are only
//! ever appended, by a [`Builder`], which folds and numbers values as it goes. A pass therefore reads one function and
//! builds another. [`Op`] defines each instruction.

#[macro_use]
mod macros;

pub mod builder;
pub mod constant;
pub mod debug;
pub mod entry;
pub mod eval;
mod expand;
mod extent;
pub mod function;
pub mod global;
pub mod immediate;
pub mod layout;
pub mod module;
pub mod op;
pub mod resource;
pub mod simplify;
pub mod text;
pub mod types;
pub mod varying;
pub mod verify;

pub use builder::{Builder, Label};
pub use constant::{Constant, Constants};
pub use entry::{Entry, Stage};
pub use expand::expand;
pub use extent::Extents;
pub use function::{Denormals, Direction, Flags, Function, Inst, Linkage, Param, Value, ValueKind};
pub use global::{Global, GlobalId, GlobalKind};
pub use module::{Context, FunctionId, Module};
pub use op::{Effects, Op, Signature};
pub use resource::{Binding, HandleClass, HandleType, Resource, Shape};
pub use types::{Length, Member, Norm, Scalar, Space, StructType, Type, TypeKind, Types};
pub use varying::{Builtin, Varying};
pub use verify::{verify, verify_function};
