//! Reflection of SPIR-V, which need only follow the grammar.

use chiaro_spirv_words::{
    Instruction, Kind, Module, decoration, dim, execution_mode, execution_model, op, read_string, source_language,
    storage_class, to_words,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::model::span;
use crate::{
    Allowance, Binding, Entry, Member, Parameter, Reflection, Resource, ResourceKind, Scalar, Shape, SpecConstant, Type,
};

/// An id, or a member of it.
type Target = (u32, Option<u32>);

struct Reader<'a> {
    module: &'a Module<'a>,
    names: FxHashMap<Target, String>,
    decorations: FxHashMap<(Target, u32), &'a [u32]>,
    /// The variables that code refers to, with the member that it selects if that is known.
    uses: FxHashSet<Target>,
    used_at_all: FxHashSet<u32>,
    /// HLSL's rows are SPIR-V's columns.
    is_hlsl: bool,
    allowance: Allowance,
}

pub fn reflect(binary: &[u8]) -> Result<Reflection, String> {
    let words = to_words(binary).map_err(|fault| fault.to_string())?;
    let module = Module::parse(&words).map_err(|fault| fault.to_string())?;
    let mut reader = Reader::new(&module);
    let mut reflection = Reflection::default();
    for inst in module.instructions.iter().take_while(|inst| inst.opcode != op::Function) {
        match inst.opcode {
            op::EntryPoint => reflection.entries.push(reader.entry(inst)?),
            op::Variable => reflection.resources.extend(reader.resource(inst)?),
            op::SpecConstant | op::SpecConstantTrue | op::SpecConstantFalse => {
                reflection.spec_constants.extend(reader.spec_constant(inst))
            }
            _ => {}
        }
    }
    Ok(reflection)
}

fn text(words: &[u32]) -> String {
    String::from_utf8_lossy(&read_string(words)).into_owned()
}

impl<'a> Reader<'a> {
    fn new(module: &'a Module<'a>) -> Reader<'a> {
        let (names, decorations, uses, used_at_all, allowance) = Default::default();
        let mut reader = Reader { module, names, decorations, uses, used_at_all, is_hlsl: false, allowance };
        let mut in_code = false;
        for inst in &module.instructions {
            let (whole, member) = ((inst.arg(0), None), (inst.arg(0), Some(inst.arg(1))));
            match inst.opcode {
                op::Source => reader.is_hlsl = inst.arg(0) == source_language::HLSL,
                op::Name => _ = reader.names.insert(whole, text(inst.args_from(1))),
                op::MemberName => _ = reader.names.insert(member, text(inst.args_from(2))),
                op::Decorate | op::DecorateString => {
                    _ = reader.decorations.insert((whole, inst.arg(1)), inst.args_from(2))
                }
                op::MemberDecorate | op::MemberDecorateString => {
                    _ = reader.decorations.insert((member, inst.arg(2)), inst.args_from(3))
                }
                op::Function => in_code = true,
                _ if in_code => reader.record_uses(inst),
                _ => {}
            }
        }
        reader
    }

    fn record_uses(&mut self, inst: &Instruction<'a>) {
        let module = self.module;
        for id in module.ids(inst).filter(|&id| module.def(id).opcode == op::Variable) {
            let selects = matches!(inst.opcode, op::AccessChain | op::InBoundsAccessChain)
                && self.pointee(id).opcode == op::TypeStruct;
            self.uses.insert((id, self.constant(inst.arg(1)).filter(|_| selects)));
            self.used_at_all.insert(id);
        }
    }

    fn pointee(&self, variable: u32) -> &'a Instruction<'a> {
        self.module.def(self.module.def(self.module.def(variable).result_type).arg(1))
    }

    fn constant(&self, id: u32) -> Option<u32> {
        Some(self.module.def(id))
            .filter(|def| matches!(def.opcode, op::Constant | op::SpecConstant))
            .map(|def| def.arg(0))
    }

    fn name(&self, target: Target) -> String {
        self.names.get(&target).cloned().unwrap_or_default()
    }

    /// The first operand of a decoration, or 0 if it has none.
    fn decoration(&self, target: Target, which: u32) -> Option<u32> {
        self.decorations.get(&(target, which)).map(|operands| operands.first().copied().unwrap_or(0))
    }

    fn entry(&mut self, inst: &Instruction<'a>) -> Result<Entry, String> {
        use execution_model::*;
        let model = inst.arg(0);
        let stages = [
            (Vertex, "vertex"),
            (TessellationControl, "hull"),
            (TessellationEvaluation, "domain"),
            (Geometry, "geometry"),
            (Fragment, "pixel"),
            (GLCompute, "compute"),
            (TaskNV, "amplification"),
            (TaskEXT, "amplification"),
            (MeshNV, "mesh"),
            (MeshEXT, "mesh"),
            (RayGenerationKHR, "raygeneration"),
            (IntersectionKHR, "intersection"),
            (AnyHitKHR, "anyhit"),
            (ClosestHitKHR, "closesthit"),
            (MissKHR, "miss"),
            (CallableKHR, "callable"),
        ];
        let stage = stages.iter().find(|row| row.0 == model).map_or("kernel", |row| row.1);
        let mut entry =
            Entry { name: text(inst.args_from(2)), stage, threads: self.threads(inst.arg(1)), ..Entry::default() };
        for id in self.module.ids(inst).skip(1) {
            let is_input = match self.module.def(id).arg(0) {
                storage_class::Input => true,
                storage_class::Output => false,
                _ => continue,
            };
            let has = |which| self.decoration((id, None), which);
            let (is_patch, built_in) = (has(decoration::Patch).is_some(), has(decoration::BuiltIn));
            let per_primitive = is_patch || (!is_input && has(decoration::PerPrimitiveEXT).is_some());
            let per_vertex = !is_patch
                && if is_input {
                    matches!(stage, "hull" | "domain" | "geometry") || has(decoration::PerVertexKHR).is_some()
                } else {
                    matches!(stage, "hull" | "mesh")
                };
            let location =
                has(decoration::Location).map(|location| (location, has(decoration::Component).unwrap_or(0)));
            let ty = self.pointee(id);
            let ty = if per_vertex && ty.opcode == op::TypeArray { ty.arg(0) } else { ty.result };
            let semantic = self.decorations.get(&((id, None), decoration::UserSemantic)).map(|operands| text(operands));
            let built_in_name =
                built_in.and_then(|number| Kind::BuiltIn.enumerant(number)).map(|entry| entry.name().to_owned());
            let name = semantic.or(built_in_name).unwrap_or_else(|| self.name((id, None)));
            let name =
                ["in.var.", "out.var."].iter().find_map(|prefix| name.strip_prefix(prefix)).unwrap_or(&name).to_owned();
            let parameter = Parameter {
                name,
                is_system_value: location.is_none(),
                location,
                ty: self.layout(ty, (id, None))?,
                used: self.used_at_all.contains(&id),
            };
            match (per_primitive, is_input) {
                (true, _) => entry.per_primitive.push(parameter),
                (_, true) => entry.inputs.push(parameter),
                _ => entry.outputs.push(parameter),
            }
        }
        Ok(entry)
    }

    fn threads(&self, function: u32) -> Option<[u32; 3]> {
        let mut modes = self
            .module
            .instructions
            .iter()
            .take_while(|inst| inst.opcode != op::Function)
            .filter(|inst| inst.arg(0) == function);
        modes.find_map(|inst| match (inst.opcode, inst.arg(1)) {
            (op::ExecutionMode, execution_mode::LocalSize) => Some([2, 3, 4].map(|index| inst.arg(index))),
            (op::ExecutionModeId, execution_mode::LocalSizeId) => {
                Some([self.constant(inst.arg(2))?, self.constant(inst.arg(3))?, self.constant(inst.arg(4))?])
            }
            _ => None,
        })
    }

    fn spec_constant(&self, inst: &Instruction) -> Option<SpecConstant> {
        let default_bits =
            if inst.opcode == op::SpecConstantTrue { 1 } else { u64::from(inst.arg(1)) << 32 | u64::from(inst.arg(0)) };
        let target = (inst.result, None);
        Some(SpecConstant {
            name: self.name(target),
            id: self.decoration(target, decoration::SpecId)?,
            scalar: self.scalar(inst.result_type)?,
            default_bits,
        })
    }

    fn resource(&mut self, variable: &Instruction) -> Result<Option<Resource>, String> {
        use storage_class::*;
        let (id, class) = (variable.result, variable.arg(0));
        if ![UniformConstant, Uniform, StorageBuffer, PushConstant].contains(&class) {
            return Ok(None);
        }
        let (mut ty, mut count) = (self.pointee(id), Some(1u32));
        for _ in 0..Allowance::MOST_DEPTH {
            if matches!(ty.opcode, op::TypeArray | op::TypeRuntimeArray) {
                count = count.zip(self.constant(ty.arg(1))).map(|(count, length)| count.saturating_mul(length));
                ty = self.module.def(ty.arg(0));
            }
        }
        let has = |which| self.decoration((id, None), which);
        let binding = has(decoration::Binding).map(|index| Binding {
            space: has(decoration::DescriptorSet).unwrap_or(0),
            index,
            class: None,
        });
        let (name, used) = (self.name((id, None)), self.used_at_all.contains(&id));
        let mut resource = Resource {
            name,
            kind: ResourceKind::Sampler,
            writable: false,
            binding,
            count,
            dimension: None,
            contents: None,
            stride: None,
            used,
        };
        match ty.opcode {
            op::TypeSampler => {}
            op::TypeAccelerationStructureKHR => resource.kind = ResourceKind::AccelerationStructure,
            op::TypeImage => self.image(ty, ResourceKind::Texture, &mut resource),
            op::TypeSampledImage => {
                self.image(self.module.def(ty.arg(0)), ResourceKind::TextureWithSampler, &mut resource)
            }
            op::TypeStruct => self.buffer(variable, ty, &mut resource)?,
            _ => return Ok(None),
        }
        Ok(Some(resource))
    }

    fn image(&self, ty: &Instruction, kind: ResourceKind, resource: &mut Resource) {
        let dimension = [(dim::Dim1D, "1D"), (dim::Dim2D, "2D"), (dim::Dim3D, "3D"), (dim::Cube, "Cube")]
            .into_iter()
            .find(|row| row.0 == ty.arg(1));
        let suffix = |flag, name| if ty.arg(flag) == 1 { name } else { "" };
        resource.dimension = dimension.map(|(_, name)| [name, suffix(4, "MS"), suffix(3, "Array")].concat());
        resource.kind = match ty.arg(1) {
            dim::Buffer => ResourceKind::TypedBuffer,
            dim::SubpassData => ResourceKind::SubpassInput,
            _ => kind,
        };
        resource.writable = ty.arg(5) == 2 && resource.kind != ResourceKind::SubpassInput;
        resource.contents = self.scalar(ty.arg(0)).map(|scalar| Type::lanes(scalar, 4));
    }

    fn buffer(&mut self, variable: &Instruction, ty: &Instruction, resource: &mut Resource) -> Result<(), String> {
        let id = variable.result;
        let is_storage = variable.arg(0) == storage_class::StorageBuffer
            || self.decoration((ty.result, None), decoration::BufferBlock).is_some();
        let read_only = |target| self.decoration(target, decoration::NonWritable).is_some();
        resource.writable = is_storage
            && !read_only((id, None))
            && !(0..ty.args.len() as u32).all(|member| read_only((ty.result, Some(member))));
        let mut contents = self.layout(ty.result, (id, None))?;
        resource.kind = match variable.arg(0) {
            storage_class::PushConstant => ResourceKind::PushConstants,
            _ if is_storage => ResourceKind::StorageBuffer,
            _ => ResourceKind::ConstantBuffer,
        };
        if resource.name.is_empty() {
            resource.name = contents.name();
        }
        if let Shape::Struct { members, .. } = &mut contents.shape {
            for (member, index) in members.iter_mut().zip(0..) {
                member.used = self.uses.contains(&(id, None)) || self.uses.contains(&(id, Some(index)));
            }
            if let [Member { offset: 0, ty: Type { shape: Shape::Array { element, length: None, stride }, .. }, .. }] =
                &members[..]
            {
                (resource.kind, resource.stride) = (ResourceKind::StructuredBuffer, Some(*stride));
                contents = Type::clone(element);
            }
        }
        resource.contents = Some(contents);
        Ok(())
    }

    fn scalar(&self, id: u32) -> Option<Scalar> {
        use Scalar::*;
        let ty = self.module.def(id);
        let choices = match (ty.opcode, ty.arg(1)) {
            (op::TypeBool, _) => return Some(Bool),
            (op::TypeInt, 0) => [Some(U8), Some(U16), Some(U32), Some(U64)],
            (op::TypeInt, _) => [Some(I8), Some(I16), Some(I32), Some(I64)],
            (op::TypeFloat, _) => [None, Some(F16), Some(F32), Some(F64)],
            _ => return None,
        };
        choices[[8, 16, 32, 64].iter().position(|&bits| bits == ty.arg(0))?]
    }

    /// `holder` is the member or variable whose decorations lay out the matrices in the type.
    fn layout(&mut self, id: u32, holder: Target) -> Result<Type, String> {
        self.allowance.enter()?;
        let ty = self.module.def(id);
        let opaque = Type { size: if ty.opcode == op::TypePointer { 8 } else { 0 }, shape: Shape::Opaque };
        let laid_out = match ty.opcode {
            op::TypeVector => self.scalar(ty.arg(0)).map_or(opaque, |scalar| Type::lanes(scalar, ty.arg(1))),
            op::TypeMatrix => self.matrix(ty, holder).unwrap_or(opaque),
            op::TypeArray | op::TypeRuntimeArray => {
                let stride = self.decoration((id, None), decoration::ArrayStride).unwrap_or(0);
                Type::array(self.layout(ty.arg(0), holder)?, self.constant(ty.arg(1)), stride)
            }
            op::TypeStruct => {
                let mut members = Vec::new();
                for (&member, index) in ty.args.iter().zip(0..) {
                    let target = (id, Some(index));
                    let offset = self.decoration(target, decoration::Offset).unwrap_or(0);
                    members.push(Member {
                        name: self.name(target),
                        offset,
                        ty: self.layout(member, target)?,
                        used: true,
                    });
                }
                let size = members.iter().map(|member| member.offset.saturating_add(member.ty.size)).max().unwrap_or(0);
                let name = self.name((id, None));
                let name = ["type.", "ConstantBuffer.", "PushConstant."]
                    .iter()
                    .fold(&*name, |name, prefix| name.strip_prefix(prefix).unwrap_or(name));
                Type { size, shape: Shape::Struct { name: name.to_owned(), members } }
            }
            _ => self.scalar(id).map_or(opaque, |scalar| Type::lanes(scalar, 1)),
        };
        self.allowance.leave();
        Ok(laid_out)
    }

    fn matrix(&self, ty: &Instruction, holder: Target) -> Option<Type> {
        let column = self.module.def(ty.arg(0));
        let (scalar, rows, columns) = (self.scalar(column.arg(0))?, column.arg(1), ty.arg(1));
        let row_major = self.decoration(holder, decoration::RowMajor).is_some();
        let (vectors, lanes) = if row_major { (rows, columns) } else { (columns, rows) };
        let size = self
            .decoration(holder, decoration::MatrixStride)
            .map_or(0, |stride| span(vectors, stride, Type::lanes(scalar, lanes).size));
        let (rows, columns) = if self.is_hlsl { (columns, rows) } else { (rows, columns) };
        Some(Type { size, shape: Shape::Matrix { scalar, rows, columns, row_major: row_major != self.is_hlsl } })
    }
}
