//! The resources of a shader or of a library's function, and the methods that the two share.

use std::ffi::c_char;

use chiaro_dxil_module::{self as dx, ComponentType, Program, ResourceClass, ResourceKind};
use chiaro_reflect::dxil::Layouts;
use chiaro_reflect::{Member, Shape, Type};

use super::buffers::{Buffer, BufferKind, Variable};
use super::{Names, Part, describe};
use crate::abi::{E_INVALIDARG, HResult, Out, Text, Utf8Text};

const E_NOT_FOUND: HResult = 0x8007_0490_u32 as i32;

/// `D3D12_SHADER_INPUT_BIND_DESC`
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Binding {
    name: *const c_char,
    kind: u32,
    register: u32,
    count: u32,
    flags: u32,
    return_type: u32,
    dimension: u32,
    samples: u32,
    space: u32,
    id: u32,
}

#[derive(Default)]
pub struct Bindings {
    pub bindings: Vec<Binding>,
    #[expect(clippy::vec_box, reason = "variables point to their buffers")]
    pub buffers: Vec<Box<Part<Buffer>>>,
    names: Names,
}

impl Bindings {
    /// The resources that are `wanted`, in DXC's order.
    pub fn new(
        program: &Program,
        layouts: &mut Layouts,
        wanted: impl Fn(&dx::Resource) -> bool,
    ) -> Result<Bindings, String> {
        use ResourceClass::*;
        let mut made = Bindings::default();
        let of_class = |class| program.shader.resources(class).iter().zip(0..).filter(|(resource, _)| wanted(resource));
        for (resource, id) in [CBuffer, Sampler, Srv, Uav].into_iter().flat_map(of_class) {
            made.bindings.push(binding(program, resource, id, made.names.add(&resource.name)));
        }
        for (resource, _) in
            [CBuffer, Uav, Srv].into_iter().flat_map(of_class).filter(|(resource, _)| !resource.kind.is_typed())
        {
            let whole_rows = |size: u32| size.checked_next_multiple_of(16).unwrap_or(size);
            let (kind, size, mut members) = match (resource.kind, layouts.contents(resource)?) {
                (ResourceKind::StructuredBuffer, Some(ty)) => {
                    let element = Member {
                        name: "$Element".into(),
                        offset: 0,
                        ty: Type { size: resource.bytes, ..ty },
                        used: true,
                    };
                    (BufferKind::Structured, resource.bytes, vec![element])
                }
                (ResourceKind::StructuredBuffer, None) => (BufferKind::Structured, resource.bytes, Vec::new()),
                (ResourceKind::CBuffer, Some(Type { shape: Shape::Struct { members, .. }, .. })) => {
                    (BufferKind::Constant, whole_rows(resource.bytes), members)
                }
                (ResourceKind::CBuffer, _) => (BufferKind::Constant, whole_rows(resource.bytes), Vec::new()),
                (ResourceKind::TBuffer, Some(Type { shape: Shape::Struct { members, .. }, size })) => {
                    (BufferKind::Texture, whole_rows(size), members)
                }
                _ => continue,
            };
            // DXC marks the member of an array of constant buffers as an array of one.
            if let ([Member { ty, .. }], BufferKind::Constant, 2..) = (&mut members[..], kind, resource.count) {
                ty.shape = Shape::Array { element: Box::new(ty.clone()), length: Some(1), stride: ty.size };
            }
            let suffix =
                if resource.kind == ResourceKind::StructuredBuffer && resource.count != 1 { "[0]" } else { "" };
            made.buffers.push(Buffer::new(&[&resource.name, suffix].concat(), kind, size, &members, &mut made.names));
        }
        Ok(made)
    }

    pub fn buffer_by_index(&self, index: u32) -> *const Part<Buffer> {
        Part::or_invalid(self.buffers.get(index as usize).map(Box::as_ref))
    }

    pub fn buffer_by_name(&self, name: Utf8Text) -> *const Part<Buffer> {
        Part::or_invalid(
            self.buffers
                .iter()
                .map(Box::as_ref)
                .find(|buffer| buffer.get().is_some_and(|buffer| buffer.is_named(name))),
        )
    }

    pub fn variable_by_name(&self, name: Utf8Text) -> *const Part<Variable> {
        Part::or_invalid(self.buffers.iter().find_map(|buffer| buffer.get()?.variable(name)))
    }

    pub fn binding_by_index(&self, index: u32, out: Out<Binding>) -> HResult {
        describe(self.bindings.get(index as usize), out, E_INVALIDARG)
    }

    pub fn binding_by_name(&self, name: Utf8Text, out: Out<Binding>) -> HResult {
        describe(self.bindings.iter().find(|binding| name.same(Text(binding.name))), out, E_NOT_FOUND)
    }
}

fn binding(program: &Program, resource: &dx::Resource, id: u32, name: *const c_char) -> Binding {
    use ResourceKind::*;
    let writable = resource.class == ResourceClass::Uav;
    // D3D_SHADER_INPUT_TYPE
    let kind = match resource.kind {
        CBuffer => 0,
        TBuffer => 1,
        Sampler => 3,
        StructuredBuffer if writable && resource.has_counter => 11,
        StructuredBuffer => 5 + u32::from(writable),
        RawBuffer => 7 + u32::from(writable),
        AccelerationStructure => 12,
        FeedbackTexture2D | FeedbackTexture2DArray => 13,
        _ if writable => 4,
        _ => 2,
    };
    // D3D_SRV_DIMENSION
    let dimension = match resource.kind {
        TypedBuffer | RawBuffer | StructuredBuffer => 1,
        Texture1D => 2,
        Texture1DArray => 3,
        Texture2D | FeedbackTexture2D => 4,
        Texture2DArray | FeedbackTexture2DArray => 5,
        Texture2DMS => 6,
        Texture2DMSArray => 7,
        Texture3D => 8,
        TextureCube => 9,
        TextureCubeArray => 10,
        _ => 0,
    };
    let lanes = dx::Properties(resource.properties(&program.module.types)).lanes();
    let (flags, return_type, samples) = match resource.kind {
        CBuffer | TBuffer => (1, 0, 0),
        Sampler => (u32::from(resource.comparison) << 1, 0, 0),
        StructuredBuffer => (0, MIXED, resource.bytes),
        RawBuffer => (0, MIXED, 0),
        kind => (
            lanes.saturating_sub(1).min(3) << 2,
            return_type(resource.component),
            if kind.is_multisampled() { resource.samples } else { u32::MAX },
        ),
    };
    let count = if resource.count == dx::Resource::UNBOUND { 0 } else { resource.count };
    Binding {
        name,
        kind,
        register: resource.register,
        count,
        flags,
        return_type,
        dimension,
        samples,
        space: resource.space,
        id,
    }
}

const MIXED: u32 = 6;

/// `D3D_RESOURCE_RETURN_TYPE`
fn return_type(component: ComponentType) -> u32 {
    use ComponentType::*;
    match component {
        UNormF16 | UNormF32 | UNormF64 => 1,
        SNormF16 | SNormF32 | SNormF64 => 2,
        I16 | I32 | I64 => 3,
        U16 | U32 | U64 => 4,
        F16 | F32 => 5,
        F64 => 7,
        Invalid | I1 | PackedS8x32 | PackedU8x32 => MIXED,
    }
}
