//! The notation that the tables of intrinsics are written in.

use chiaro_hlsl_decl::{Base, ObjectKind, Ty};
use chiaro_ir::{Op, Value};
use chiaro_source::Result;
use smallvec::SmallVec;

use crate::Passing;
use crate::emit::Emit;
use crate::resolve::Request;

/// Defines a function that finds an [`Intrinsic`](crate::Intrinsic) by name.
macro_rules! intrinsics {
    ($(#[$doc:meta])* $visibility:vis fn $table:ident { $($name:ident: $($overload:expr),+;)* }) => {
        $(#[$doc])*
        $visibility fn $table(name: &str) -> Option<$crate::Intrinsic> {
            match name {
                $(stringify!($name) => {
                    static ROW: (&str, &[$crate::signature::Overload]) = (stringify!($name), &[$($overload),+]);
                    Some($crate::Intrinsic(&ROW))
                })*
                _ => None,
            }
        }
    };
}

pub struct Overload {
    pub class: Class,
    pub shapes: Shapes,
    pub result: Pattern,
    pub params: &'static [Param],
    /// How many of the last parameters may be left out.
    pub optional: u8,
    /// Whether any arguments may follow the parameters.
    pub variadic: bool,
    pub foldable: bool,
    /// Gives the types where patterns cannot, or refuses the call.
    pub typing: Option<Typing>,
    pub lowering: Lowering,
}

/// The result's type, and then each parameter's.
pub type Types = SmallVec<[Ty; 8]>;
pub type Typing = fn(&mut Request, &mut Types) -> Result<()>;

#[derive(Clone, Copy)]
pub enum Lowering {
    /// One instruction with this immediate, on the object and the arguments.
    Op(Op, u32),
    /// One instruction, chosen by whether the first argument is a float, signed or unsigned.
    ByKind(Op, Op, Op),
    With(fn(&mut Emit) -> Value),
    Checked(fn(&mut Emit) -> Result<Value>),
}

pub const fn op(op: Op) -> Lowering {
    Lowering::Op(op, 0)
}

/// The bases that a signature's generic type may have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    Any,
    Numeric,
    /// Floats other than `double`.
    Real,
    AnyFloat,
    Double,
    Integer,
    /// Integers, with literals typed by their values.
    BitPattern,
    Unsigned,
    Width16,
    Width32,
}

impl Class {
    /// The base that arguments with this common base convert to, if they may.
    pub fn admit(self, base: Base, native_16bit: bool) -> Option<Base> {
        let scalar = base.scalar(native_16bit);
        let base = if matches!(base, Base::Int8Packed | Base::Uint8Packed) { Base::Uint } else { base };
        let (fits, otherwise) = match self {
            Class::Any => (true, None),
            Class::Numeric => (base != Base::Bool, Some(Base::Float)),
            Class::Real => (base.is_float() && base != Base::Double, Some(Base::Float)),
            Class::AnyFloat => (base.is_float(), Some(Base::Float)),
            Class::Double => (base == Base::Double, base.is_literal().then_some(Base::Double)),
            Class::Integer | Class::BitPattern => (base.is_int() && !scalar.is_min_precision(), Some(Base::Int)),
            Class::Unsigned => {
                (matches!(base, Base::Uint | Base::Uint64), (base == Base::LiteralInt).then_some(Base::Uint))
            }
            Class::Width16 => match base {
                Base::LiteralInt => (false, Some(Base::Int16)),
                Base::LiteralFloat => (false, Some(Base::Half)),
                _ => (scalar.bytes() == 2, None),
            },
            Class::Width32 => (scalar.bits() == 32 || base.is_literal(), None),
        };
        if fits { Some(base) } else { otherwise }
    }
}

/// The shapes that a signature's generic type may have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shapes {
    Any,
    /// Vectors and scalars.
    Vectors,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pattern {
    Is(Ty),
    /// The generic base in the generic shape.
    Generic,
    /// This base in the generic shape.
    Shaped(Base),
    /// The generic base in so many lanes.
    Lanes(u32),
    /// The argument's own type.
    Own,
    /// The argument's own type, a struct with no objects in it.
    Record,
    RayDesc,
    Object(ObjectKind),
    AnySampler,
    /// The call's template argument, or else the argument's own type, or else `uint`.
    Template,
    /// The object's element.
    Element,
    /// Four lanes of the base of the object's element.
    FourTexels,
    /// A float for each dimension of the texture, and one for its layer.
    Coordinate,
    /// An integer for each dimension of the texture, and for its layer and mip level if it has them.
    Location,
    /// One of these for each dimension of the texture.
    PerDimension(Base),
}

/// What a parameter means, where its position varies.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Plain,
    Compare,
    Bias,
    Lod,
    Gradient,
    /// Only textures that take offsets have this parameter.
    Offset,
    Clamp,
    Status,
    /// Only multisampled textures have this parameter.
    Sample,
}

#[derive(Clone, Copy)]
pub struct Param {
    pub pattern: Pattern,
    pub passing: Passing,
    pub role: Role,
}

impl Param {
    pub const fn of(pattern: Pattern) -> Param {
        Param { pattern, passing: Passing::In, role: Role::Plain }
    }

    pub const fn passed(self, passing: Passing) -> Param {
        Param { passing, ..self }
    }

    pub const fn out(self) -> Param {
        self.passed(Passing::Out)
    }

    pub const fn role(self, role: Role) -> Param {
        Param { role, ..self }
    }
}

pub const fn is(ty: Ty) -> Param {
    Param::of(Pattern::Is(ty))
}

pub const fn fixed(base: Base, lanes: u32) -> Param {
    is(Ty::lanes_of(base, lanes))
}

pub const fn shaped(base: Base) -> Param {
    Param::of(Pattern::Shaped(base))
}

pub const fn lanes(count: u32) -> Param {
    Param::of(Pattern::Lanes(count))
}

pub const fn object(kind: ObjectKind) -> Param {
    Param::of(Pattern::Object(kind))
}

pub const T: Param = Param::of(Pattern::Generic);
pub const SCALAR: Param = lanes(1);
pub const OWN: Param = Param::of(Pattern::Own);
pub const RECORD: Param = Param::of(Pattern::Record);
pub const RAY: Param = Param::of(Pattern::RayDesc);
pub const TEMPLATE: Param = Param::of(Pattern::Template);
pub const ELEMENT: Param = Param::of(Pattern::Element);
pub const SCENE: Param = object(ObjectKind::RaytracingAccelerationStructure);
pub const VOID: Param = is(Ty::VOID);
pub const BOOL: Param = is(Ty::BOOL);
pub const INT: Param = is(Ty::INT);
pub const UINT: Param = is(Ty::UINT);
pub const UINT4: Param = fixed(Base::Uint, 4);
pub const UINT64: Param = fixed(Base::Uint64, 1);
pub const FLOAT: Param = is(Ty::FLOAT);
pub const FLOAT2: Param = fixed(Base::Float, 2);
pub const FLOAT3: Param = fixed(Base::Float, 3);
pub const FLOAT4: Param = fixed(Base::Float, 4);
pub const FLOAT3X4: Param = is(Ty::matrix(Base::Float, 3, 4));
pub const FLOAT4X3: Param = is(Ty::matrix(Base::Float, 4, 3));
pub const STATUS: Param = UINT.out().role(Role::Status);

/// A signature with a generic type.
pub const fn generic(class: Class, result: Param, params: &'static [Param], lowering: Lowering) -> Overload {
    Overload {
        class,
        shapes: Shapes::Any,
        result: result.pattern,
        params,
        optional: 0,
        variadic: false,
        foldable: false,
        typing: None,
        lowering,
    }
}

/// A signature with no generic type.
pub const fn plain(result: Param, params: &'static [Param], lowering: Lowering) -> Overload {
    generic(Class::Any, result, params, lowering)
}

/// A function of its arguments alone.
pub const fn pure(class: Class, result: Param, params: &'static [Param], lowering: Lowering) -> Overload {
    Overload { foldable: true, ..generic(class, result, params, lowering) }
}

impl Overload {
    pub const fn on_vectors(self) -> Overload {
        Overload { shapes: Shapes::Vectors, ..self }
    }

    pub const fn optional(self, optional: u8) -> Overload {
        Overload { optional, ..self }
    }

    pub const fn variadic(self) -> Overload {
        Overload { variadic: true, ..self }
    }

    pub const fn typed(self, typing: Typing) -> Overload {
        Overload { typing: Some(typing), ..self }
    }
}
