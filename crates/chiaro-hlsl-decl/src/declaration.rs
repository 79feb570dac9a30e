//! Declarations as the source gives them, with their types resolved and their constants evaluated.

use chiaro_source::{Span, Symbol};

use crate::{TemplateArg, Ty};

macro_rules! modifiers {
    ($($name:ident = $bit:literal $keyword:literal;)*) => {
        bitflags::bitflags! {
            /// The keywords that can come before a type.
            #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
            pub struct Modifiers: u64 { $(const $name = 1 << $bit;)* }
        }

        impl Modifiers {
            pub fn from_keyword(word: &str) -> Option<Modifiers> {
                match word {
                    $($keyword => Some(Modifiers::$name),)*
                    "inout" => Some(Modifiers::IN.union(Modifiers::OUT)),
                    _ => None,
                }
            }

            /// The keyword of the first modifier in the set.
            pub fn keyword(self) -> &'static str {
                [$($keyword,)*].get(self.bits().trailing_zeros() as usize).copied().unwrap_or("")
            }
        }
    };
}

modifiers! {
    CONST = 0 "const"; STATIC = 1 "static"; EXTERN = 2 "extern"; UNIFORM = 3 "uniform"; SHARED = 4 "shared";
    GROUPSHARED = 5 "groupshared"; VOLATILE = 6 "volatile"; PRECISE = 7 "precise"; INLINE = 8 "inline";
    EXPORT = 9 "export"; GLOBALLY_COHERENT = 10 "globallycoherent"; ROW_MAJOR = 11 "row_major";
    COLUMN_MAJOR = 12 "column_major"; SNORM = 13 "snorm"; UNORM = 14 "unorm"; IN = 15 "in"; OUT = 16 "out";
    LINEAR = 17 "linear"; CENTROID = 18 "centroid"; NO_INTERPOLATION = 19 "nointerpolation";
    NO_PERSPECTIVE = 20 "noperspective"; SAMPLE = 21 "sample"; CENTER = 22 "center"; POINT = 23 "point";
    LINE = 24 "line"; TRIANGLE = 25 "triangle"; LINE_ADJACENT = 26 "lineadj"; TRIANGLE_ADJACENT = 27 "triangleadj";
    VERTICES = 28 "vertices"; PRIMITIVES = 29 "primitives"; INDICES = 30 "indices"; PAYLOAD = 31 "payload";
    TYPEDEF = 32 "typedef";
}

impl Modifiers {
    /// No keyword: it marks a resource's type that is written with no template arguments.
    pub const BARE_TEMPLATE: Modifiers = Modifiers::from_bits_retain(1 << 63);
    /// No keyword: it marks a declaration whose type is written in terms of a template's parameters.
    pub const DEPENDENT: Modifiers = Modifiers::from_bits_retain(1 << 62);
    pub const MAJOR: Modifiers = Modifiers::ROW_MAJOR.union(Modifiers::COLUMN_MAJOR);
    pub const NORM: Modifiers = Modifiers::SNORM.union(Modifiers::UNORM);
    pub const INTERPOLATION: Modifiers = Modifiers::from_bits_retain(0b11_1111 << 17);
    pub const PRIMITIVE: Modifiers = Modifiers::from_bits_retain(0b1_1111 << 23);
    pub const MESH: Modifiers = Modifiers::from_bits_retain(0b1111 << 28);
}

/// A global, a parameter, a member or a function's result.
#[derive(Clone, Debug, Default)]
pub struct Variable {
    pub name: Symbol,
    pub ty: Ty,
    /// A matrix, or an array of them, always has one of `ROW_MAJOR` and `COLUMN_MAJOR`. A parameter always has `IN`,
    /// `OUT` or both.
    pub modifiers: Modifiers,
    pub annotations: Annotations,
    /// Of its name.
    pub span: Span,
}

/// What stands in brackets before a declaration, and after colons behind it. Most declarations have nothing there.
#[derive(Clone, Debug, Default)]
pub struct Annotations(Option<Box<Annotated>>);

#[derive(Clone, Debug)]
pub struct Annotated {
    pub attributes: Vec<Attribute>,
    pub semantic: Option<Semantic>,
    pub registers: Vec<Register>,
    /// In bytes.
    pub pack_offset: Option<(u32, Span)>,
    pub payload_access: Vec<PayloadAccess>,
}

static PLAIN: Annotated = Annotated {
    attributes: Vec::new(),
    semantic: None,
    registers: Vec::new(),
    pack_offset: None,
    payload_access: Vec::new(),
};

impl std::ops::Deref for Annotations {
    type Target = Annotated;

    #[inline]
    fn deref(&self) -> &Annotated {
        self.0.as_deref().unwrap_or(&PLAIN)
    }
}

impl std::ops::DerefMut for Annotations {
    fn deref_mut(&mut self) -> &mut Annotated {
        self.0.get_or_insert_with(|| Box::new(PLAIN.clone()))
    }
}

impl Annotations {
    /// Whether none has been added.
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    /// The first attribute with this name, given in lower case.
    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes.iter().find(|attribute| attribute.name == name)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Attribute {
    /// In lower case, with its namespace: `numthreads`, `vk::binding`.
    pub name: String,
    pub args: Vec<AttributeArg>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum AttributeArg {
    Int(i64),
    Float(f64),
    String(String),
    /// A bare name that is not a constant, such as another parameter or a clip plane.
    Name(Symbol),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Semantic {
    /// With its index, if it has one.
    pub text: Symbol,
    pub span: Span,
}

/// `register(profile, t3[1], space2)`, with any part left out. The subscript means nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Register {
    pub profile: Option<Symbol>,
    /// The letter in lower case, and the index.
    pub slot: Option<(char, u32)>,
    pub space: Option<u32>,
    pub span: Span,
}

/// `read(caller, miss)` or `write(...)`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PayloadAccess {
    pub write: bool,
    pub stages: Vec<Symbol>,
    pub span: Span,
}

/// A `cbuffer` or `tbuffer` declaration.
#[derive(Clone, Debug, Default)]
pub struct Buffer {
    pub name: Symbol,
    pub is_texture_buffer: bool,
    /// How many namespaces are around it.
    pub depth: usize,
    /// The index of the token that ends it.
    pub last_token: usize,
    pub annotations: Annotations,
    pub span: Span,
}

#[derive(Clone, Debug, Default)]
pub struct FunctionDecl {
    /// The function's name, modifiers and attributes, with the type and semantic of its result.
    pub head: Variable,
    pub params: Vec<Variable>,
    /// The namespaces around it, outermost first.
    pub namespaces: Vec<Symbol>,
    /// The struct that it is a method of, static or not.
    pub owner: Option<Ty>,
    pub template_args: Vec<TemplateArg>,
}
