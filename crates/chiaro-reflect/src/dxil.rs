//! Reflection of DXIL, and the layouts that Direct3D's own reflection interfaces are made from.

use chiaro_dxil_module::{self as dx, ComponentType, FieldAnnotation, Program, ShaderKind, TypeDef};

use crate::model::span;
use crate::{Allowance, Binding, Entry, Member, Parameter, Reflection, Resource, ResourceKind, Scalar, Shape, Type};

/// Reads a container, or one that has only its reflection part.
pub fn read(binary: &[u8]) -> Result<Program, String> {
    let parts = dx::Container::parse(binary).map_err(|fault| fault.message)?;
    let program = match parts.part(b"STAT").filter(|_| parts.part(b"DXIL").is_none()) {
        Some(reflection) => Program::read(&dx::Container { parts: vec![(*b"DXIL", reflection)] }.to_bytes()),
        None => Program::read(binary),
    };
    program.map_err(|fault| fault.message)
}

pub(crate) fn reflect(binary: &[u8]) -> Result<Reflection, String> {
    let program = read(binary)?;
    let mut layouts = Layouts::new(&program);
    let resources = program
        .shader
        .resources
        .iter()
        .flatten()
        .map(|resource| layouts.resource(resource))
        .collect::<Result<_, _>>()?;
    let entries = program.shader.entries.iter().map(|entry| layouts.entry(entry)).collect();
    Ok(Reflection { entries, resources, spec_constants: Vec::new() })
}

#[derive(Clone, Copy, PartialEq)]
enum Rules {
    /// Rows of 16 bytes.
    Constant,
    /// Each member aligned as its scalars.
    Structured,
}

/// Turns LLVM's types and their annotations into [`Type`]s.
pub struct Layouts<'a> {
    program: &'a Program,
    allowance: Allowance,
}

impl<'a> Layouts<'a> {
    pub fn new(program: &'a Program) -> Layouts<'a> {
        Layouts { program, allowance: Allowance::default() }
    }

    fn entry(&self, entry: &dx::Entry) -> Entry {
        let stage = match entry.kind {
            ShaderKind::Pixel => "pixel",
            ShaderKind::Vertex => "vertex",
            ShaderKind::Geometry => "geometry",
            ShaderKind::Hull => "hull",
            ShaderKind::Domain => "domain",
            ShaderKind::Compute => "compute",
            ShaderKind::Mesh => "mesh",
            ShaderKind::Amplification => "amplification",
            other => other.name(),
        };
        let [inputs, outputs, per_primitive] = entry
            .signatures
            .each_ref()
            .map(|elements| elements.iter().map(|element| self.parameter(element)).collect());
        let threads = entry.kind.has_thread_groups().then_some(entry.threads);
        Entry { name: dx::unmangled(&entry.name).to_owned(), stage, threads, inputs, outputs, per_primitive }
    }

    fn parameter(&self, element: &dx::Element) -> Parameter {
        let row = Type::lanes(self.scalar(element.component).unwrap_or(Scalar::U32), element.columns.into());
        Parameter {
            name: format!("{}{}", element.name, element.indices.first().unwrap_or(&0)),
            is_system_value: element.kind != dx::Semantic::Arbitrary,
            location: element.start.map(|(row, column)| (row, column.into())),
            ty: if element.rows > 1 { Type::array(row, Some(element.rows), 0) } else { row },
            used: element.usage_mask != 0,
        }
    }

    fn resource(&mut self, resource: &dx::Resource) -> Result<Resource, String> {
        let kind = match resource.kind {
            dx::ResourceKind::CBuffer => ResourceKind::ConstantBuffer,
            dx::ResourceKind::TBuffer => ResourceKind::TextureBuffer,
            dx::ResourceKind::StructuredBuffer => ResourceKind::StructuredBuffer,
            dx::ResourceKind::RawBuffer => ResourceKind::ByteAddressBuffer,
            dx::ResourceKind::TypedBuffer => ResourceKind::TypedBuffer,
            dx::ResourceKind::Sampler => ResourceKind::Sampler,
            dx::ResourceKind::AccelerationStructure => ResourceKind::AccelerationStructure,
            kind if kind.is_feedback() => ResourceKind::FeedbackTexture,
            _ => ResourceKind::Texture,
        };
        let contents = self.contents(resource)?.map(|contents| match &contents.shape {
            // `ConstantBuffer<T>` is recorded as a buffer with one member of its own name.
            Shape::Struct { members, .. } if kind != ResourceKind::StructuredBuffer => match &members[..] {
                [Member { name, ty: ty @ Type { shape: Shape::Struct { .. }, .. }, .. }] if *name == resource.name => {
                    ty.clone()
                }
                _ => contents,
            },
            _ => contents,
        });
        let binding = Binding { space: resource.space, index: resource.register, class: Some(resource.class.letter()) };
        Ok(Resource {
            name: resource.name.clone(),
            kind,
            writable: resource.class == dx::ResourceClass::Uav,
            binding: (resource.register != dx::Resource::UNBOUND).then_some(binding),
            count: (resource.count != dx::Resource::UNBOUND).then_some(resource.count),
            dimension: resource.kind.name().split_once("Texture").map(|(_, dimension)| dimension.to_owned()),
            contents,
            stride: (kind == ResourceKind::StructuredBuffer).then_some(resource.bytes),
            used: true,
        })
    }

    /// What a resource holds. A buffer has nothing here if its reflection was stripped.
    pub fn contents(&mut self, resource: &dx::Resource) -> Result<Option<Type>, String> {
        let Program { module, shader, .. } = self.program;
        let own = module.types.without_arrays(resource.ty);
        let annotation = shader.struct_annotation(own);
        Ok(match (resource.kind, annotation, resource.element(&module.types)) {
            (dx::ResourceKind::CBuffer | dx::ResourceKind::TBuffer, Some(_), _) => {
                Some(self.layout(own, &FieldAnnotation::default(), Rules::Constant)?)
            }
            (dx::ResourceKind::StructuredBuffer, Some(dx::StructAnnotation { fields, .. }), Some(element))
                if !fields.is_empty() =>
            {
                Some(self.layout(element, &fields[0], Rules::Structured)?)
            }
            (kind, ..) if kind.is_typed() => {
                let lanes = dx::Properties(resource.properties(&module.types)).lanes();
                self.scalar(resource.component).map(|scalar| Type::lanes(scalar, lanes))
            }
            _ => None,
        })
    }

    fn scalar(&self, component: ComponentType) -> Option<Scalar> {
        use ComponentType::*;
        let sixteen = |native, minimum| if self.program.module.native_16bit { native } else { minimum };
        Some(match component {
            Invalid => return None,
            I1 => Scalar::Bool,
            I16 => sixteen(Scalar::I16, Scalar::MinI16),
            U16 => sixteen(Scalar::U16, Scalar::MinU16),
            F16 | SNormF16 | UNormF16 => sixteen(Scalar::F16, Scalar::MinF16),
            I32 => Scalar::I32,
            U32 | PackedS8x32 | PackedU8x32 => Scalar::U32,
            F32 | SNormF32 | UNormF32 => Scalar::F32,
            I64 => Scalar::I64,
            U64 => Scalar::U64,
            F64 | SNormF64 | UNormF64 => Scalar::F64,
        })
    }

    fn layout(&mut self, ty: dx::Type, field: &FieldAnnotation, rules: Rules) -> Result<Type, String> {
        self.allowance.enter()?;
        let types = &self.program.module.types;
        let pad = |size: u32| {
            if rules == Rules::Constant { size.checked_next_multiple_of(16).unwrap_or(u32::MAX) } else { size }
        };
        let scalar = self.scalar(field.component);
        // A matrix is a struct, or an array of vectors.
        let is_matrix = |element| {
            field.matrix.is_some() && !matches!(types.get(element), TypeDef::Array { .. } | TypeDef::Struct { .. })
        };
        let laid_out = match (types.get(ty), scalar, field.matrix) {
            (&TypeDef::Array { element, length }, ..) if !is_matrix(element) => {
                let element = self.layout(element, field, rules)?;
                let stride = pad(element.size);
                Type::array(element, Some(length.min(u32::MAX.into()) as u32), stride)
            }
            (_, Some(scalar), Some(dx::Matrix { rows, columns, orientation })) => {
                let row_major = orientation == dx::Orientation::RowMajor;
                let (vectors, lanes) = if row_major { (rows, columns) } else { (columns, rows) };
                let each = Type::lanes(scalar, lanes).size;
                Type { size: span(vectors, pad(each), each), shape: Shape::Matrix { scalar, rows, columns, row_major } }
            }
            (&TypeDef::Vector { length, .. }, Some(scalar), _) => {
                Type { shape: Shape::Vector(scalar, length), ..Type::lanes(scalar, length) }
            }
            (TypeDef::Struct { .. }, ..) if field.resource.is_none() => self.structure(ty, rules)?,
            (TypeDef::Int(_) | TypeDef::Float(_), Some(scalar), _) => Type::lanes(scalar, 1),
            _ => Type { size: 0, shape: Shape::Opaque },
        };
        self.allowance.leave();
        Ok(laid_out)
    }

    fn structure(&mut self, ty: dx::Type, rules: Rules) -> Result<Type, String> {
        let Program { module, shader, .. } = self.program;
        let Some(annotation) = shader.struct_annotation(ty) else { return Ok(Type { size: 0, shape: Shape::Opaque }) };
        let (mut members, mut end) = (Vec::new(), 0u32);
        for (&member, field) in module.types.fields(ty).iter().zip(&annotation.fields) {
            let ty = self.layout(member, field, rules)?;
            let offset = match rules {
                Rules::Constant => field.offset.unwrap_or(end),
                Rules::Structured => end.checked_next_multiple_of(alignment(&ty)).unwrap_or(end),
            };
            end = offset.saturating_add(ty.size);
            // Only a constant buffer's own members are tracked.
            let tracked = rules == Rules::Constant && self.allowance.depth == 1 && shader.validator_at_least(5);
            members.push(Member { name: field.name.clone(), offset, ty, used: field.used || !tracked });
        }
        let name = module.types.get(ty).name().unwrap_or_default();
        let name = ["dx.alignment.legacy.", "hostlayout.", "struct.", "class."]
            .iter()
            .fold(name, |name, prefix| name.strip_prefix(prefix).unwrap_or(name));
        let mut laid_out = Type { size: annotation.size, shape: Shape::Struct { name: name.to_owned(), members } };
        if rules == Rules::Structured {
            laid_out.size = end.checked_next_multiple_of(alignment(&laid_out)).unwrap_or(end);
        }
        Ok(laid_out)
    }
}

/// The size of the widest scalar in a type.
fn alignment(ty: &Type) -> u32 {
    match &ty.shape {
        Shape::Scalar(scalar) | Shape::Vector(scalar, _) | Shape::Matrix { scalar, .. } => scalar.size(),
        Shape::Array { element, .. } => alignment(element),
        Shape::Struct { members, .. } => members.iter().map(|member| alignment(&member.ty)).max().unwrap_or(1),
        Shape::Opaque => 1,
    }
}
