//! Describes resources to the runtime: their classes, kinds and element types.

use chiaro_dxil_module::{self as dx, ComponentType, ResourceClass, ResourceKind, StructAnnotation, TemplateArgument};
use chiaro_ir::resource::HandleFlags;
use chiaro_ir::{HandleClass, HandleType, Member, Scalar, Shape, Type, Types};

use crate::types::{Form, TypeMap, component};

pub fn class_of(handle: HandleType) -> ResourceClass {
    ResourceClass::ALL[handle.class as usize]
}

/// `Invalid` for what Direct3D has no resource for.
pub fn kind_of(handle: HandleType) -> ResourceKind {
    use ResourceKind::*;
    let has = |flag| handle.flags.contains(flag);
    let [single, arrayed] = match handle.shape {
        Shape::Texture1D => [Texture1D, Texture1DArray],
        Shape::Texture2D if has(HandleFlags::MULTISAMPLED) => [Texture2DMS, Texture2DMSArray],
        Shape::Texture2D => [Texture2D, Texture2DArray],
        Shape::Texture3D => [Texture3D; 2],
        Shape::TextureCube => [TextureCube, TextureCubeArray],
        Shape::TypedBuffer => [TypedBuffer; 2],
        Shape::RawBuffer => [RawBuffer; 2],
        Shape::StructuredBuffer => [StructuredBuffer; 2],
        Shape::Block if handle.class == HandleClass::Constant => [CBuffer; 2],
        Shape::Block if handle.class == HandleClass::ReadOnly => [TBuffer; 2],
        Shape::Sampler => [Sampler; 2],
        Shape::AccelerationStructure => [AccelerationStructure; 2],
        Shape::FeedbackTexture => [FeedbackTexture2D, FeedbackTexture2DArray],
        _ => [Invalid; 2],
    };
    if has(HandleFlags::ARRAYED) { arrayed } else { single }
}

fn first_scalar(types: &Types, ty: Type) -> Option<Scalar> {
    let ty = types.innermost(ty);
    ty.element().or_else(|| types.as_struct(ty)?.members.iter().find_map(|member| first_scalar(types, member.ty)))
}

/// The name of a resource's class in HLSL, without its template arguments.
fn class_name(handle: HandleType) -> String {
    let has = |flag| handle.flags.contains(flag);
    let prefix = match kind_of(handle) {
        _ if has(HandleFlags::RASTERIZER_ORDERED) => "RasterizerOrdered",
        _ if has(HandleFlags::APPEND) => "Append",
        _ if has(HandleFlags::CONSUME) => "Consume",
        kind if handle.class == HandleClass::ReadWrite && !kind.is_feedback() => "RW",
        _ => "",
    };
    let stem = match kind_of(handle) {
        ResourceKind::TypedBuffer => "Buffer",
        ResourceKind::RawBuffer => "ByteAddressBuffer",
        ResourceKind::Sampler if has(HandleFlags::COMPARISON) => "SamplerComparisonState",
        ResourceKind::Sampler => "SamplerState",
        ResourceKind::AccelerationStructure => "RaytracingAccelerationStructure",
        ResourceKind::CBuffer => "ConstantBuffer",
        ResourceKind::TBuffer => "TextureBuffer",
        kind => kind.name(),
    };
    [prefix, stem].concat()
}

impl TypeMap<'_> {
    /// All that a handle's type says about its resource.
    pub fn describe(&mut self, module: &mut dx::Module, handle: HandleType, name: &str) -> dx::Resource {
        let (kind, has) = (kind_of(handle), |flag| handle.flags.contains(flag));
        let layouts =
            if handle.shape == Shape::Block { &mut self.constant_layouts } else { &mut self.structured_layouts };
        let has_size = matches!(handle.shape, Shape::Block | Shape::StructuredBuffer);
        let layout = has_size.then(|| layouts.of(self.types, handle.element, has(HandleFlags::ROW_MAJOR)));
        let component = match (kind, first_scalar(self.types, handle.element)) {
            (ResourceKind::TBuffer, _) => ComponentType::U32,
            (ResourceKind::AccelerationStructure, _) => ComponentType::I32,
            (_, Some(scalar)) if kind.is_typed() && scalar.bits() == 64 => ComponentType::U32,
            (_, Some(scalar)) if kind.is_typed() => component(scalar, handle.norm),
            _ => ComponentType::Invalid,
        };
        dx::Resource {
            name: name.into(),
            class: class_of(handle),
            kind,
            ty: self.resource_class(module, handle, name),
            component,
            samples: handle.samples.into(),
            bytes: layout.map_or(0, |layout| layout.size),
            align_log2: layout.map_or(0, |layout| layout.align.max(1).ilog2()),
            region_feedback: has(HandleFlags::REGION_FEEDBACK),
            rasterizer_ordered: has(HandleFlags::RASTERIZER_ORDERED),
            comparison: kind == ResourceKind::Sampler && has(HandleFlags::COMPARISON),
            ..dx::Resource::default()
        }
    }

    /// The struct that stands for a resource. A block's is named after the block.
    pub fn resource_class(&mut self, module: &mut dx::Module, handle: HandleType, name: &str) -> dx::Type {
        let (kind, element, class) = (kind_of(handle), handle.element, class_name(handle));
        let has = |flag| handle.flags.contains(flag);
        if handle.shape == Shape::Block && !has(HandleFlags::VIEW) {
            return self.named_structure(module, element, Form::Host, name);
        }
        if kind.is_feedback() {
            let name = format!("class.{class}<{}>", u32::from(has(HandleFlags::REGION_FEEDBACK)));
            return module.types.structure(&name, &[dx::Type::I32]);
        }
        if element == Type::VOID {
            return module.types.structure(&["struct.", &class].concat(), &[dx::Type::I32]);
        }
        let mut arguments = self.spelling(element);
        if kind.is_multisampled() {
            arguments += &format!(", {}", handle.samples);
        }
        let space = if arguments.ends_with('>') { " " } else { "" };
        let is_named = handle.shape == Shape::Block && !name.is_empty();
        let class = if is_named { name.into() } else { format!("class.{class}<{arguments}{space}>") };
        let form = if kind.is_typed() { Form::Native } else { Form::Host };
        let mut fields = vec![self.memory(module, element, form, has(HandleFlags::ROW_MAJOR))];
        let has_subscript =
            kind.is_texture() && handle.class == HandleClass::ReadOnly && handle.shape != Shape::TextureCube;
        if has_subscript || kind.is_multisampled() {
            let subscript = if kind.is_multisampled() { "::sample_type" } else { "::mips_type" };
            fields.push(module.types.structure(&[&class, subscript].concat(), &[dx::Type::I32]));
        }
        let ty = module.types.structure(&self.host_name(&class, element, form), &fields);
        if !kind.is_typed() {
            let (name, row_major) = (if is_named { name } else { "h" }.into(), has(HandleFlags::ROW_MAJOR));
            let member = Member { name, ty: element, row_major, norm: handle.norm, ..Member::default() };
            let annotation = StructAnnotation {
                size: self.constant_layouts.of(self.types, element, row_major).size,
                fields: vec![self.field(&member, Some(0))],
                template_arguments: if is_named { Vec::new() } else { vec![TemplateArgument::Type(fields[0])] },
            };
            self.annotate(ty, annotation);
        }
        ty
    }
}
