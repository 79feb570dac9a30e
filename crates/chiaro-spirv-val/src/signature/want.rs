//! The vocabulary of signatures.

use crate::facts::{Class, Facts, Form, Site, Type};
use crate::report::{any_of, names};
use chiaro_spirv_words::{Kind, grammar, op, storage_class};

/// A pattern for a type, and for the instruction that makes a value of it. An empty field allows anything.
#[derive(Clone, Copy)]
pub struct Want {
    pub(super) role: Role,
    wrapper: Wrapper,
    op: u16,
    class: Class,
    form: Form,
    /// The allowed widths, or-ed together; or `POINTER_WIDTH`.
    widths: u8,
    /// A bit for each allowed count of components.
    counts: u32,
    like: Like,
    /// What `like` compares with: `RESULT`, or an operand's index.
    other: u8,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Ignored,
    Value,
    Constant,
    Variable,
    ExecutionScope,
    MemoryScope,
    Semantics,
}

/// What the rest of the pattern is inside.
#[derive(Clone, Copy, PartialEq)]
enum Wrapper {
    None,
    Pointer(Space),
    Array(u8),
    Matrix(u8),
}

/// A set of storage classes.
#[derive(Clone, Copy, PartialEq)]
pub enum Space {
    Any,
    Input,
    Global,
    Generic,
    KernelWritable,
    KernelReadable,
    RayPayload,
    CallableData,
    HitObjectAttribute,
    TaskPayload,
}

impl Space {
    fn classes(self) -> &'static [u32] {
        use storage_class::*;
        match self {
            Space::Any => &[],
            Space::Input => &[Input],
            Space::Generic => &[Generic],
            Space::Global => &[CrossWorkgroup],
            Space::KernelWritable => &[Generic, CrossWorkgroup, Workgroup, Function],
            Space::KernelReadable => &[UniformConstant, Generic, CrossWorkgroup, Workgroup, Function],
            Space::RayPayload => &[RayPayloadKHR, IncomingRayPayloadKHR],
            Space::CallableData => &[CallableDataKHR, IncomingCallableDataKHR],
            Space::HitObjectAttribute => &[HitObjectAttributeNV, HitObjectAttributeEXT],
            Space::TaskPayload => &[TaskPayloadWorkgroupEXT],
        }
    }
}

bitflags::bitflags! {
    /// What a type shares with another.
    #[derive(Clone, Copy, PartialEq)]
    pub struct Like: u8 {
        const TYPE = 1;
        const SCALAR = 1 << 1;
        const SHAPE = 1 << 2;
        const WIDTH = 1 << 3;
    }
}

pub const RESULT: u8 = u8::MAX;
const POINTER_WIDTH: u8 = 1;

/// A word that is not checked here, or the result of an instruction that has none.
pub const SKIP: Want = Want {
    role: Role::Ignored,
    wrapper: Wrapper::None,
    op: 0,
    class: Class::empty(),
    form: Form::empty(),
    widths: 0,
    counts: 0,
    like: Like::empty(),
    other: RESULT,
};
pub const ANY: Want = Want { role: Role::Value, ..SKIP };
pub const EXECUTION: Want = Want { role: Role::ExecutionScope, ..SKIP };
pub const MEMORY: Want = Want { role: Role::MemoryScope, ..SKIP };
pub const SEMANTICS: Want = Want { role: Role::Semantics, ..SKIP };
/// The result's type.
pub const SAME: Want = ANY.same(RESULT);
pub const VOID: Want = opaque(op::TypeVoid);
pub const POINTER: Want = ANY.pointer(Space::Any);

// A singular name is a scalar, and a plural one a scalar or a vector.
pub const BOOL: Want = scalar(Class::BOOL);
pub const INT: Want = scalar(Class::INT);
pub const UINT: Want = scalar(Class::UNSIGNED);
pub const FLOAT: Want = scalar(Class::FLOAT);
pub const I32: Want = INT.bits(32);
pub const U32: Want = UINT.bits(32);
pub const F32: Want = FLOAT.bits(32);
pub const SIZE_T: Want = INT.bits(POINTER_WIDTH);
pub const BOOLS: Want = BOOL.or(Form::VECTOR);
pub const INTS: Want = INT.or(Form::VECTOR);
pub const UINTS: Want = UINT.or(Form::VECTOR);
pub const FLOATS: Want = FLOAT.or(Form::VECTOR);
pub const ANY_FLOATS: Want = scalar(Class::ANY_FLOAT).or(Form::VECTOR);
pub const NUMBERS: Want = scalar(Class::NUMBER).or(Form::VECTOR);

pub const fn scalar(class: Class) -> Want {
    Want { class, form: Form::SCALAR, ..ANY }
}

/// The type that this opcode declares.
pub const fn opaque(opcode: u32) -> Want {
    Want { op: opcode as u16, ..ANY }
}

impl Want {
    pub const fn or(self, form: Form) -> Want {
        Want { form: self.form.union(form), ..self }
    }

    pub const fn only(self, form: Form) -> Want {
        Want { form, ..self }
    }

    /// Any of these widths, or-ed together.
    pub const fn bits(self, widths: u8) -> Want {
        Want { widths, ..self }
    }

    pub const fn vector(self, count: u32) -> Want {
        self.only(Form::VECTOR).counts(1 << count)
    }

    /// A count of components whose bit is set here.
    pub const fn counts(self, counts: u32) -> Want {
        Want { counts, ..self }
    }

    pub const fn like(self, other: u8, like: Like) -> Want {
        Want { other, like, ..self }
    }

    pub const fn same(self, other: u8) -> Want {
        self.like(other, Like::TYPE)
    }

    /// With as many components as the result.
    pub const fn shaped(self) -> Want {
        self.like(RESULT, Like::SHAPE)
    }

    /// With as many components as the result, and as many bits in each.
    pub const fn sized(self) -> Want {
        self.like(RESULT, Like::SHAPE.union(Like::WIDTH))
    }

    /// Made of the same scalars as the result.
    pub const fn alike(self) -> Want {
        self.like(RESULT, Like::SCALAR)
    }

    pub const fn pointer(self, space: Space) -> Want {
        Want { wrapper: Wrapper::Pointer(space), ..self }
    }

    /// An array of this length, or of any if that is 0.
    pub const fn array(self, length: u8) -> Want {
        Want { wrapper: Wrapper::Array(length), ..self }
    }

    pub const fn columns(self, count: u8) -> Want {
        Want { wrapper: Wrapper::Matrix(count), ..self }
    }

    pub const fn constant(self) -> Want {
        Want { role: Role::Constant, ..self }
    }

    pub const fn variable(self) -> Want {
        Want { role: Role::Variable, ..self }
    }

    #[inline]
    pub fn accepts(&self, at: Site, ty: &Type) -> bool {
        match self.wrapper {
            Wrapper::None => self.accepts_bare(at, ty),
            Wrapper::Pointer(space) => {
                let placed =
                    if space == Space::Any { ty.is_pointer() } else { space.classes().contains(&ty.storage()) };
                placed && (ty.op != op::TypePointer || self.accepts_bare(at, at.pointee(ty)))
            }
            Wrapper::Array(length) => {
                let fits = length == 0 || at.length(ty).is_none_or(|found| found == u64::from(length));
                ty.op == op::TypeArray && fits && self.accepts_bare(at, at.element(ty))
            }
            Wrapper::Matrix(count) => {
                ty.form == Form::MATRIX && ty.count == u32::from(count) && self.accepts_bare(at, at.element(ty))
            }
        }
    }

    #[inline]
    fn accepts_bare(&self, at: Site, ty: &Type) -> bool {
        (self.op == 0 || ty.op == u32::from(self.op))
            && (self.class.is_empty() || self.class.intersects(ty.class))
            && (self.form.is_empty() || self.form.intersects(ty.form))
            && (self.widths == 0 || (ty.width.is_power_of_two() && self.widths(&at) & ty.width != 0))
            && (self.counts == 0 || ty.count == 0 || self.counts.checked_shr(ty.count).is_some_and(|bit| bit & 1 != 0))
            && (self.like.is_empty() || self.resembles(at, ty))
    }

    fn widths(&self, facts: &Facts) -> u32 {
        if self.widths == POINTER_WIDTH { facts.pointer_width() } else { self.widths.into() }
    }

    #[inline]
    fn resembles(&self, at: Site, ty: &Type) -> bool {
        let other = if self.other == RESULT { at.result() } else { at.operand(self.other.into()) };
        ty.is(other)
            || (!self.like.contains(Like::TYPE)
                && (!self.like.contains(Like::SCALAR) || ty.scalar == other.scalar)
                && (!self.like.contains(Like::WIDTH) || ty.width == other.width)
                && (!self.like.contains(Like::SHAPE) || same_shape(&at, ty, other)))
    }

    #[cold]
    pub fn describe(&self, at: Site) -> String {
        let mut words = vec![match self.wrapper {
            Wrapper::None => String::new(),
            Wrapper::Pointer(Space::Any) => "a pointer to".into(),
            Wrapper::Pointer(space) => format!("a pointer in {} to", names(Kind::StorageClass, space.classes())),
            Wrapper::Array(0) => "an array, each element".into(),
            Wrapper::Array(length) => format!("an array of {length}, each"),
            Wrapper::Matrix(count) => format!("a matrix of {count} columns, each"),
        }];
        let other = if self.other == RESULT { "the result".into() } else { format!("%{}", at.arg(self.other.into())) };
        let forms = [
            (Form::SCALAR, "scalar"),
            (Form::VECTOR, "vector"),
            (Form::MATRIX, "matrix"),
            (Form::COOPERATIVE, "cooperative matrix"),
        ];
        let forms = any_of(forms.iter().filter(|(form, _)| self.form.intersects(*form)).map(|(_, name)| name));
        words.push(match grammar::instruction(self.op.into()).filter(|_| self.op != 0) {
            Some(entry) => format!("an Op{}", entry.name()),
            None if self.like == Like::TYPE => format!("the type of {other}"),
            None if forms.is_empty() => "anything".into(),
            None => format!("a {forms} of {}", self.describe_scalars(&at)),
        });
        if self.counts != 0 {
            words.push(format!("with {} components", any_of((0..32).filter(|count| self.counts >> count & 1 != 0))));
        }
        let shared = [(Like::SCALAR, "component type"), (Like::SHAPE, "dimensions"), (Like::WIDTH, "component width")];
        let shared: Vec<&str> =
            shared.iter().filter(|(like, _)| self.like.contains(*like)).map(|(_, name)| *name).collect();
        if !shared.is_empty() {
            words.push(format!("that has the {} of {other}", shared.join(" and ")));
        }
        words.join(" ").trim_start().to_owned()
    }

    fn describe_scalars(&self, facts: &Facts) -> String {
        let integers = if self.class.contains(Class::SIGNED) { "integers" } else { "unsigned integers" };
        let floats = if self.class.contains(Class::ENCODED) { "floats" } else { "IEEE floats" };
        let classes =
            [(Class::BOOL, "Booleans"), (Class::INT, integers), (Class::FLOAT, floats), (Class::POINTER, "pointers")];
        let classes = any_of(classes.iter().filter(|(class, _)| self.class.intersects(*class)).map(|(_, name)| name));
        match self.widths {
            0 => classes,
            POINTER_WIDTH => format!("{classes} as wide as a physical pointer"),
            _ => format!("{}-bit {classes}", any_of(grammar::bits(self.widths(facts)))),
        }
    }
}

/// Whether two types have the same dimensions, so far as can be told before specialisation.
pub fn same_shape(facts: &Facts, a: &Type, b: &Type) -> bool {
    a.form == b.form
        && (a.count == b.count || a.count == 0 || b.count == 0)
        && (!a.is_cooperative() || (1..a.args.len()).all(|index| may_equal(facts, a.arg(index), b.arg(index))))
}

/// Whether two integer constants are equal, or could be once specialised.
pub fn may_equal(facts: &Facts, a: u32, b: u32) -> bool {
    facts.integer(a).zip(facts.integer(b)).is_none_or(|(a, b)| a == b)
}
