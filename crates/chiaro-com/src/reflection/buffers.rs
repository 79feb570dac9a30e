//! `ID3D12ShaderReflectionConstantBuffer`, `Variable` and `Type`.

use std::ffi::{c_char, c_void};
use std::ptr::null;

use chiaro_reflect::{Member, Scalar, Shape};

use super::{Names, Part, PartClass, describe};
use crate::abi::{E_FAIL, HResult, Out, S_OK, Slot, Text, Utf8Text};

const S_FALSE: HResult = 1;

/// `D3D_CBUFFER_TYPE`
#[derive(Clone, Copy, PartialEq)]
#[repr(u32)]
pub enum BufferKind {
    Constant = 0,
    Texture = 1,
    Structured = 3,
}

/// `D3D12_SHADER_BUFFER_DESC`
#[repr(C)]
#[derive(Clone, Copy)]
struct BufferDescription {
    name: *const c_char,
    kind: BufferKind,
    variables: u32,
    size: u32,
    flags: u32,
}

/// `D3D12_SHADER_VARIABLE_DESC`
#[repr(C)]
#[derive(Clone, Copy)]
struct VariableDescription {
    name: *const c_char,
    offset: u32,
    size: u32,
    flags: u32,
    default_value: *const c_void,
    /// The first texture and their count, and the same for samplers.
    resources: [u32; 4],
}

/// `D3D12_SHADER_TYPE_DESC`
#[repr(C)]
#[derive(Clone, Copy)]
struct TypeDescription {
    class: u32,
    scalar: u32,
    rows: u32,
    columns: u32,
    elements: u32,
    members: u32,
    offset: u32,
    name: *const c_char,
}

pub struct Buffer {
    description: BufferDescription,
    variables: Vec<Part<Variable>>,
}

pub struct Variable {
    description: VariableDescription,
    ty: Part<Type>,
    buffer: *const Part<Buffer>,
}

struct Type {
    description: TypeDescription,
    members: Vec<(*const c_char, Part<Type>)>,
}

impl Buffer {
    pub fn new(name: &str, kind: BufferKind, size: u32, members: &[Member], names: &mut Names) -> Box<Part<Buffer>> {
        const USED: u32 = 2;
        let description =
            BufferDescription { name: names.add(name), kind, variables: members.len() as u32, size, flags: 0 };
        let mut part = Box::new(Part::EMPTY);
        let buffer = &raw const *part;
        let variables = members.iter().map(|Member { name, offset, ty, used }| {
            let description = VariableDescription {
                name: names.add(name),
                offset: *offset,
                size: ty.size,
                flags: if *used || members.len() == 1 || kind != BufferKind::Constant { USED } else { 0 },
                default_value: null(),
                resources: if kind == BufferKind::Constant { [0; 4] } else { [u32::MAX, 0, u32::MAX, 0] },
            };
            Variable { description, ty: Type::new(ty, 0, names).into_part(), buffer }.into_part()
        });
        *part = Buffer { description, variables: variables.collect() }.into_part();
        part
    }

    pub fn is_named(&self, name: Utf8Text) -> bool {
        name.same(Text(self.description.name))
    }

    pub fn variable(&self, name: Utf8Text) -> Option<&Part<Variable>> {
        self.variables
            .iter()
            .find(|variable| variable.get().is_some_and(|variable| name.same(Text(variable.description.name))))
    }
}

impl Type {
    fn new(ty: &chiaro_reflect::Type, offset: u32, names: &mut Names) -> Type {
        let (element, count) = ty.without_arrays();
        let mut members = Vec::new();
        let (class, scalar, rows, columns) =
            match element.shape {
                Shape::Scalar(scalar) => (0, Some(scalar), 1, 1),
                Shape::Vector(scalar, lanes) => (1, Some(scalar), 1, lanes),
                Shape::Matrix { scalar, rows, columns, row_major } => {
                    (if row_major { 2 } else { 3 }, Some(scalar), rows, columns)
                }
                Shape::Struct { members: ref own, .. } => {
                    let data = own.iter().filter(|member| member.ty.without_arrays().0.shape != Shape::Opaque);
                    members.extend(data.map(|member| {
                        (names.add(&member.name), Type::new(&member.ty, member.offset, names).into_part())
                    }));
                    let scalars = members.iter().filter_map(|member| member.1.get()).map(Type::scalar_count);
                    (5, None, 1, scalars.fold(0, u32::saturating_add))
                }
                Shape::Array { .. } | Shape::Opaque => (4, None, 0, 0),
            };
        let name = match element.shape {
            Shape::Scalar(Scalar::U32) => names.add("dword"),
            _ => names.add(&element.name()),
        };
        let (scalar, elements) = (scalar.map_or(0, variable_type), count.unwrap_or(0));
        Type {
            description: TypeDescription {
                class,
                scalar,
                rows,
                columns,
                elements,
                members: members.len() as u32,
                offset,
                name,
            },
            members,
        }
    }

    fn scalar_count(&self) -> u32 {
        let TypeDescription { rows, columns, elements, .. } = self.description;
        rows.saturating_mul(columns).saturating_mul(elements.max(1))
    }
}

/// `D3D_SHADER_VARIABLE_TYPE`
fn variable_type(scalar: Scalar) -> u32 {
    match scalar {
        Scalar::Bool => 1,
        Scalar::I32 | Scalar::I8 => 2,
        Scalar::F32 => 3,
        Scalar::U32 => 19,
        Scalar::U8 => 20,
        Scalar::F64 => 39,
        Scalar::MinF16 => 54,
        Scalar::MinI16 => 56,
        Scalar::MinU16 => 57,
        Scalar::I16 => 58,
        Scalar::U16 => 59,
        Scalar::F16 => 60,
        Scalar::I64 => 61,
        Scalar::U64 => 62,
    }
}

impl PartClass for Buffer {
    const TABLE: &[Slot] = &[describe_buffer as _, variable_by_index as _, variable_by_name as _];
    const INVALID: &Part<Buffer> = &Part::EMPTY;
}

extern "system" fn describe_buffer(this: &Part<Buffer>, out: Out<BufferDescription>) -> HResult {
    describe(this.get().map(|buffer| &buffer.description), out, E_FAIL)
}

extern "system" fn variable_by_index(this: &Part<Buffer>, index: u32) -> *const Part<Variable> {
    Part::or_invalid(this.get().and_then(|buffer| buffer.variables.get(index as usize)))
}

extern "system" fn variable_by_name(this: &Part<Buffer>, name: Utf8Text) -> *const Part<Variable> {
    Part::or_invalid(this.get().and_then(|buffer| buffer.variable(name)))
}

impl PartClass for Variable {
    const TABLE: &[Slot] = &[describe_variable as _, type_of as _, buffer_of as _, interface_slot as _];
    const INVALID: &Part<Variable> = &Part::EMPTY;
}

extern "system" fn describe_variable(this: &Part<Variable>, out: Out<VariableDescription>) -> HResult {
    describe(this.get().map(|variable| &variable.description), out, E_FAIL)
}

extern "system" fn type_of(this: &Part<Variable>) -> *const Part<Type> {
    Part::or_invalid(this.get().map(|variable| &variable.ty))
}

extern "system" fn buffer_of(this: &Part<Variable>) -> *const Part<Buffer> {
    this.get().map_or(Buffer::INVALID, |variable| variable.buffer)
}

extern "system" fn interface_slot(_: &Part<Variable>, _index: u32) -> u32 {
    u32::MAX
}

/// Its later methods are about Direct3D 11's class linkage, which DXIL does not have.
impl PartClass for Type {
    const TABLE: &[Slot] = &[
        describe_type as _,
        member_by_index as _,
        member_by_name as _,
        member_name as _,
        is_same_type as _,
        no_relative as _,
        no_relative as _,
        interface_count as _,
        no_interface as _,
        is_same_type as _,
        implements as _,
    ];
    const INVALID: &Part<Type> = &Part::EMPTY;
}

extern "system" fn describe_type(this: &Part<Type>, out: Out<TypeDescription>) -> HResult {
    describe(this.get().map(|ty| &ty.description), out, E_FAIL)
}

extern "system" fn member_by_index(this: &Part<Type>, index: u32) -> *const Part<Type> {
    Part::or_invalid(this.get().and_then(|ty| Some(&ty.members.get(index as usize)?.1)))
}

extern "system" fn member_by_name(this: &Part<Type>, name: Utf8Text) -> *const Part<Type> {
    Part::or_invalid(this.get().and_then(|ty| Some(&ty.members.iter().find(|member| name.same(Text(member.0)))?.1)))
}

extern "system" fn member_name(this: &Part<Type>, index: u32) -> *const c_char {
    this.get().and_then(|ty| ty.members.get(index as usize)).map_or(null(), |member| member.0)
}

extern "system" fn is_same_type(this: &Part<Type>, other: *const Part<Type>) -> HResult {
    if std::ptr::eq(this, other) { S_OK } else { S_FALSE }
}

extern "system" fn no_relative(_: &Part<Type>) -> *const Part<Type> {
    null()
}

extern "system" fn interface_count(_: &Part<Type>) -> u32 {
    0
}

extern "system" fn no_interface(_: &Part<Type>, _index: u32) -> *const Part<Type> {
    null()
}

extern "system" fn implements(_: &Part<Type>, _interface: *const Part<Type>) -> HResult {
    S_FALSE
}
