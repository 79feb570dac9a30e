//! What HLSL's types say that LLVM's do not: names, offsets, signedness and matrix shapes.

use super::{ComponentType, Interpolation};
use crate::llvm::Type;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct StructAnnotation {
    /// Its size under constant-buffer rules.
    pub size: u32,
    /// One for each field of the LLVM struct. An empty struct may have none.
    pub fields: Vec<FieldAnnotation>,
    pub template_arguments: Vec<TemplateArgument>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TemplateArgument {
    Type(Type),
    Integer(i64),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct FieldAnnotation {
    pub name: String,
    /// Its offset in its struct, under constant-buffer rules.
    pub offset: Option<u32>,
    /// `Invalid` for a struct or a resource.
    pub component: ComponentType,
    pub matrix: Option<Matrix>,
    /// The lanes of a vector, or 0.
    pub vector_size: u32,
    pub semantic: String,
    pub interpolation: Option<Interpolation>,
    pub precise: bool,
    /// Derived, for the members of a constant buffer: whether the code reads it.
    pub used: bool,
    /// What [`super::Resource::properties`] would give, for a resource.
    pub resource: Option<[u32; 2]>,
    /// The bit-fields that share this field.
    pub bit_fields: Vec<FieldAnnotation>,
    /// The width of a bit-field, or 0.
    pub bit_width: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Matrix {
    pub rows: u32,
    pub columns: u32,
    pub orientation: Orientation,
}

numbered! { pub enum Orientation { Undefined = 0, RowMajor = 1, ColumnMajor = 2 } }

#[derive(Clone, Debug, Default, PartialEq)]
pub struct FunctionAnnotation {
    pub result: ParameterAnnotation,
    /// One for each parameter of the LLVM function.
    pub parameters: Vec<ParameterAnnotation>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ParameterAnnotation {
    pub qualifier: Qualifier,
    pub field: FieldAnnotation,
    pub semantic_indices: Vec<u32>,
}

numbered! {
    #[derive(Default)]
    pub enum Qualifier {
        #[default] In = 0, Out = 1, InOut = 2, InputPatch = 3, OutputPatch = 4, OutStream0 = 5, OutStream1 = 6,
        OutStream2 = 7, OutStream3 = 8, InputPrimitive = 9, OutIndices = 10, OutVertices = 11, OutPrimitives = 12,
        InPayload = 13, NodeIo = 14,
    }
}
