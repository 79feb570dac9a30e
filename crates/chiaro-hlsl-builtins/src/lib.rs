//! HLSL's intrinsics, objects and methods.
//!
//! Each name is a row of a static table that holds generic signatures and their lowerings. [`resolve`] matches a call
//! against those signatures, and [`lower`] builds its IR.

#[macro_use]
mod signature;

mod declarations;
mod emit;
mod functions;
mod methods;
mod objects;
mod resolve;
mod texel;

use std::borrow::Cow;

use chiaro_hlsl_decl::{Object, ObjectKind, TemplateArg, Ty, Unit};
use chiaro_source::Span;
use smallvec::SmallVec;

pub use emit::lower;
pub use objects::object_type;
pub use resolve::resolve;
pub use texel::{load_texel, store_texel};

use signature::{Overload, Param};

/// What a predeclared name stands for.
#[derive(Clone, Copy)]
pub enum Builtin {
    Function(Intrinsic),
    Type(Ty),
    Object(ObjectKind),
    Constant(Ty, i64),
}

/// The overloads of one function or method.
#[derive(Clone, Copy)]
pub struct Intrinsic(&'static (&'static str, &'static [Overload]));

impl Intrinsic {
    pub fn name(self) -> &'static str {
        self.0.0
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Argument {
    pub ty: Ty,
    /// Whether it is a writable l-value.
    pub is_place: bool,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passing {
    In,
    Out,
    InOut,
    /// The pointer to the argument's own memory.
    Place,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gives {
    Value,
    Place,
    ReadOnlyPlace,
}

/// A call whose overload and types are settled.
#[derive(Clone)]
pub struct Call {
    /// One for each argument. The object is not among them.
    pub params: SmallVec<[(Ty, Passing); 4]>,
    pub result: Ty,
    pub gives: Gives,
    /// Whether constant arguments give a constant.
    pub foldable: bool,
    overload: &'static Overload,
    /// The parameter that each argument meets.
    declared: Cow<'static, [Param]>,
    object: Ty,
    template_arg: Option<TemplateArg>,
    /// Whether the generic arguments are integer literals, passed in 64 bits, whose values decide their type.
    sized_by_value: bool,
    at: Span,
}

/// What a name means in the global namespace (`""`) or in `vk`. A struct is declared anew each time it is asked for.
pub fn lookup(unit: &mut Unit, namespace: &str, name: &str) -> Option<Builtin> {
    match namespace {
        "" => functions::global(name).map(Builtin::Function).or_else(|| declarations::global(unit, name)),
        "vk" => functions::vulkan(name).map(Builtin::Function).or_else(|| declarations::vulkan(name)),
        _ => None,
    }
}

pub fn method(_unit: &Unit, object: Object, name: &str) -> Option<Intrinsic> {
    methods::find(object, name)
}
