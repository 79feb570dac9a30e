//! What the parts of the HLSL front end share: types, conversions, declarations and options.

mod base;
mod convert;
mod declaration;
mod describe;
mod object;
mod options;
mod to_ir;
mod types;

pub use base::Base;
pub use convert::Cost;
pub use declaration::{
    Annotated, Annotations, Attribute, AttributeArg, Buffer, FunctionDecl, Modifiers, PayloadAccess, Register,
    Semantic, Variable,
};
pub use object::{Object, ObjectKind};
pub use options::{DefaultLinkage, Options, Profile, Target, Version};
pub use types::{BitRange, EnumDef, Field, StructDef, TemplateArg, Ty, TyKind, TypeTable};

use chiaro_ir::GlobalId;
use chiaro_ir::entry::Partitioning;
use chiaro_source::{Budget, Diagnostics, Interner};

/// The state of one compile that every part of the front end reads.
pub struct Unit<'a> {
    pub options: &'a Options,
    pub budget: &'a Budget,
    pub names: &'a mut Interner,
    pub diagnostics: &'a mut Diagnostics,
    pub types: TypeTable,
    /// The output streams of every entry. A stream object's value is its index here, a `u32`.
    pub streams: Vec<Stream>,
    /// A hull shader's partitioning, which the `Process*TessFactors` intrinsics read.
    pub partitioning: Option<Partitioning>,
}

pub struct Stream {
    /// The stream object's type.
    pub ty: Ty,
    pub outputs: GlobalId,
    pub number: u32,
}
