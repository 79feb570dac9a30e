//! Image types, and sampling, reading, writing and measuring images.

use chiaro_ir::resource::HandleFlags;
use chiaro_ir::{Constant, HandleClass, HandleType, Inst, Op, Scalar, Shape, Type, Value};
use chiaro_spirv_words::{capability, decoration, dim, image_format, image_operands, op, storage_class};
use smallvec::{SmallVec, smallvec};

use super::code::Operands;
use super::resources::{Handle, is_buffer};
use super::types::{Form, scalar_of};
use super::{Id, Writer};

/// The formats that stand for a texel of one, two and four lanes.
const FORMATS: [(Scalar, [u32; 3]); 8] = {
    use image_format::*;
    [
        (Scalar::F32, [R32f, Rg32f, Rgba32f]),
        (Scalar::I32, [R32i, Rg32i, Rgba32i]),
        (Scalar::U32, [R32ui, Rg32ui, Rgba32ui]),
        (Scalar::F16, [R16f, Rg16f, Rgba16f]),
        (Scalar::I16, [R16i, Rg16i, Rgba16i]),
        (Scalar::U16, [R16ui, Rg16ui, Rgba16ui]),
        (Scalar::I64, [R64i, Unknown, Unknown]),
        (Scalar::U64, [R64ui, Unknown, Unknown]),
    ]
};

/// The optional operands of an image instruction. They must be added in the order of their bits.
#[derive(Default, Clone)]
struct Extras {
    mask: u32,
    ids: SmallVec<[Id; 4]>,
}

impl Extras {
    fn add(&mut self, bit: u32, ids: &[Id]) {
        self.mask |= bit;
        self.ids.extend_from_slice(ids);
    }

    fn after<'a>(&'a self, ids: &'a [Id]) -> Operands<'a> {
        Operands(ids, if self.mask == 0 { &[] } else { std::slice::from_ref(&self.mask) }, &self.ids)
    }
}

/// The scalar that an image's instructions give and take.
fn sampled_scalar(handle: HandleType) -> Scalar {
    match handle.element.element() {
        Some(scalar) if scalar.bits() == 64 => scalar,
        Some(scalar) if scalar.is_signed() => Scalar::I32,
        Some(scalar) if !scalar.is_float() => Scalar::U32,
        _ => Scalar::F32,
    }
}

impl Writer<'_> {
    /// The type of an image, a sampler or an acceleration structure.
    pub(super) fn handle_type(&mut self, handle: HandleType, format: Option<u32>) -> Id {
        let has = |flag| handle.flags.contains(flag);
        let is_storage = handle.class == HandleClass::ReadWrite;
        let (dimension, sampled_needs, storage_needs) = match handle.shape {
            Shape::Sampler => return self.out.declare(op::TypeSampler, 0, &[]),
            Shape::AccelerationStructure => return self.acceleration_structure_type(),
            Shape::Texture1D => (dim::Dim1D, capability::Sampled1D, capability::Image1D),
            Shape::Texture2D if has(HandleFlags::MULTISAMPLED) && has(HandleFlags::ARRAYED) => {
                (dim::Dim2D, capability::Shader, capability::ImageMSArray)
            }
            Shape::Texture2D => (dim::Dim2D, capability::Shader, capability::Shader),
            Shape::Texture3D => (dim::Dim3D, capability::Shader, capability::Shader),
            Shape::TextureCube if has(HandleFlags::ARRAYED) => {
                (dim::Cube, capability::SampledCubeArray, capability::ImageCubeArray)
            }
            Shape::TextureCube => (dim::Cube, capability::Shader, capability::Shader),
            Shape::TextureRect => (dim::Rect, capability::SampledRect, capability::ImageRect),
            Shape::TypedBuffer => (dim::Buffer, capability::SampledBuffer, capability::ImageBuffer),
            Shape::SubpassInput => (dim::SubpassData, capability::InputAttachment, capability::InputAttachment),
            Shape::FeedbackTexture => return self.unsupported("sampler feedback"),
            _ if is_buffer(handle) => {
                return self.unsupported("a buffer that is kept in a variable or passed to a call");
            }
            _ => return self.unsupported("a work-graph node's input or output"),
        };
        self.need(if is_storage { storage_needs } else { sampled_needs });
        if is_storage && has(HandleFlags::MULTISAMPLED) {
            self.need(capability::StorageImageMultisample);
        }
        let scalar = sampled_scalar(handle);
        match scalar {
            Scalar::F64 => _ = self.unsupported("a texture of doubles"),
            Scalar::I64 | Scalar::U64 => self.need(capability::Int64ImageEXT),
            _ => {}
        }
        let format = self.format_of(handle, format);
        chiaro_spirv_words::Kind::ImageFormat.enumerant(format).into_iter().for_each(|entry| self.enable(entry));
        let operands = [
            self.ty(Type::scalar(scalar)),
            dimension,
            if has(HandleFlags::COMPARISON) { 1 } else { 2 },
            has(HandleFlags::ARRAYED).into(),
            has(HandleFlags::MULTISAMPLED).into(),
            if is_storage || handle.shape == Shape::SubpassInput { 2 } else { 1 },
            format,
        ];
        let image = self.out.declare(op::TypeImage, 0, &operands);
        if has(HandleFlags::COMBINED) && self.can_combine(handle) {
            self.out.declare(op::TypeSampledImage, 0, &[image])
        } else {
            image
        }
    }

    fn can_combine(&self, handle: HandleType) -> bool {
        handle.shape != Shape::TypedBuffer || !self.has_version(6)
    }

    fn format_of(&self, handle: HandleType, declared: Option<u32>) -> u32 {
        let has_format = handle.class == HandleClass::ReadWrite || handle.shape == Shape::TypedBuffer;
        let inferred = || {
            let scalar = match handle.element.element()? {
                Scalar::Bool => Scalar::U32,
                Scalar::MinF16 => Scalar::F16,
                Scalar::MinI16 => Scalar::I16,
                Scalar::MinU16 => Scalar::U16,
                scalar => scalar,
            };
            let column = [1, 2, 4].iter().position(|&lanes| lanes == handle.element.lanes() * handle.element.rows())?;
            FORMATS.iter().find(|row| row.0 == scalar).map(|row| row.1[column])
        };
        let inferred = inferred().filter(|_| has_format && !self.options.unknown_image_format);
        declared.or(inferred).unwrap_or(image_format::Unknown)
    }

    pub(super) fn image(&mut self, inst: Inst, args: &[Value]) -> u32 {
        if inst.op == Op::IsResident {
            let ty = self.ty(Type::BOOL);
            self.need(capability::SparseResidency);
            return self.plain(op::ImageSparseTexelsResident, ty, args);
        }
        let (texture, handle) = (args[0], self.handle_type_of(self.type_of(args[0])));
        if matches!(inst.op, Op::Sample | Op::TextureLod) {
            self.needs.derivatives.get_or_insert(self.loc);
        }
        match (inst.op, args) {
            (Op::Sample, &[_, sampler, coordinate, compare, bias, offset, clamp]) => {
                let mut extras = Extras::default();
                self.add_extra(&mut extras, image_operands::Bias, &[bias]);
                let opcodes = match compare.present() {
                    Some(_) => [op::ImageSampleDrefImplicitLod, op::ImageSparseSampleDrefImplicitLod],
                    None => [op::ImageSampleImplicitLod, op::ImageSparseSampleImplicitLod],
                };
                self.sample(inst, opcodes, [texture, sampler, coordinate, compare, offset, clamp], extras)
            }
            (Op::SampleLevel, &[_, sampler, coordinate, compare, lod, ddx, ddy, offset, clamp]) => {
                let mut extras = Extras::default();
                self.add_extra(&mut extras, image_operands::Lod, &[lod]);
                self.add_extra(&mut extras, image_operands::Grad, &[ddx, ddy]);
                let opcodes = match compare.present() {
                    Some(_) => [op::ImageSampleDrefExplicitLod, op::ImageSparseSampleDrefExplicitLod],
                    None => [op::ImageSampleExplicitLod, op::ImageSparseSampleExplicitLod],
                };
                self.sample(inst, opcodes, [texture, sampler, coordinate, compare, offset, clamp], extras)
            }
            (Op::Gather, _) => self.gather(inst, handle, args),
            (Op::TexelLoad, &[_, coordinate, level, offset]) => {
                self.texel_load(inst, handle, [texture, coordinate, level, offset])
            }
            (Op::TexelStore, &[_, coordinate, sample, value]) => {
                let (mut extras, from) = (Extras::default(), self.type_of(value));
                self.add_extra(&mut extras, image_operands::Sample, &[sample]);
                self.storage_access(texture, &mut extras, true);
                let (from, value) = (self.physical(from, Form::Logical), self.value(value));
                let texel = self.convert(value, from, from.with_element(sampled_scalar(handle)));
                let operands = [self.bare_image(texture), self.any_sign(coordinate), texel];
                self.push(op::ImageWrite, 0, 0, extras.after(&operands), true);
                0
            }
            (Op::TexelAddress, &[_, coordinate, sample]) => {
                let (image, texel) = (self.handle(texture), Type::scalar(sampled_scalar(handle)));
                let sample = if sample == Value::ABSENT { self.u32(0) } else { self.any_sign(sample) };
                let operands = [self.opaque_pointer(image, handle).0, self.any_sign(coordinate), sample];
                let pointee = self.ty(texel);
                let pointer = if self.is_in_heap(image) {
                    let (ty, image) =
                        (self.untyped_pointer(storage_class::Image), self.handle_type(handle, image.format));
                    self.op_with(op::UntypedImageTexelPointerEXT, ty, Operands(&[image], &[], &operands))
                } else {
                    let ty = self.out.pointer_type(storage_class::Image, pointee);
                    self.op(op::ImageTexelPointer, ty, &operands)
                };
                self.mark_non_uniform(pointer, &[image]);
                let mut place = self.place(pointer, storage_class::Image, texel, Form::Logical);
                place.ty = inst.ty.pointee();
                self.add_place(place)
            }
            (Op::TextureSize | Op::TextureLevels | Op::TextureSamples | Op::TextureLod, _) => {
                self.query(inst, handle, args)
            }
            _ => self.unsupported(&format!("`{}`", inst.op.name())),
        }
    }

    fn add_extra(&mut self, extras: &mut Extras, bit: u32, values: &[Value]) {
        if values[0] != Value::ABSENT {
            extras.add(bit, &self.ids(values));
        }
    }

    fn mark_non_uniform(&mut self, id: Id, sources: &[Handle]) {
        if sources.iter().any(|handle| handle.non_uniform) {
            self.code.mark(id, decoration::NonUniform);
        }
    }

    fn bare_image_type(&mut self, texture: Value) -> Id {
        let handle = self.handle_type_of(self.type_of(texture));
        self.handle_type(
            HandleType { flags: handle.flags - HandleFlags::COMBINED, ..handle },
            self.handle(texture).format,
        )
    }

    fn is_combined(&self, texture: Value) -> bool {
        let handle = self.handle_type_of(self.type_of(texture));
        (self.handle(texture).combined || handle.flags.contains(HandleFlags::COMBINED)) && self.can_combine(handle)
    }

    /// The image without any sampler that it carries.
    fn bare_image(&mut self, texture: Value) -> Id {
        let id = self.handle_value(texture);
        if !self.is_combined(texture) {
            return id;
        }
        let ty = self.bare_image_type(texture);
        let image = self.op(op::Image, ty, &[id]);
        self.mark_non_uniform(image, &[self.handle(texture)]);
        image
    }

    fn sampled_image(&mut self, texture: Value, sampler: Value) -> Id {
        if sampler == Value::ABSENT || self.is_combined(texture) && self.handle(sampler).combined {
            return self.handle_value(texture);
        }
        let (image_type, operands) =
            (self.bare_image_type(texture), [self.bare_image(texture), self.handle_value(sampler)]);
        let ty = self.out.declare(op::TypeSampledImage, 0, &[image_type]);
        let id = self.shared_in_block(op::SampledImage, ty, operands);
        self.mark_non_uniform(id, &[self.handle(texture), self.handle(sampler)]);
        id
    }

    /// An offset that is present and not zero.
    fn real_offset(&self, offset: Value) -> Option<Value> {
        offset.present().filter(|&it| self.cx.constants.uniform_bits(it) != Some(0) && !self.cx.constants.is_undef(it))
    }

    fn is_defined_constant(&self, value: Value) -> bool {
        match self.cx.constants.get(value) {
            Some(Constant::Composite(parts)) => parts.iter().all(|&part| self.is_defined_constant(part)),
            constant => constant.map_or(value.as_global().is_some(), |it| it != Constant::Undef),
        }
    }

    fn sample(&mut self, inst: Inst, opcodes: [u32; 2], args: [Value; 6], mut extras: Extras) -> u32 {
        let [texture, sampler, coordinate, compare, offset, clamp] = args;
        if let Some(offset) = self.real_offset(offset) {
            let bit = match self.is_defined_constant(offset) {
                true => image_operands::ConstOffset,
                false if self.asked_capabilities.contains(&capability::ImageGatherExtended) => image_operands::Offset,
                false => return self.fail("the offset of a texture sample must be a constant"),
            };
            self.add_extra(&mut extras, bit, &[offset]);
        }
        if clamp != Value::ABSENT && extras.mask & image_operands::Lod == 0 {
            self.need(capability::MinLod);
            self.add_extra(&mut extras, image_operands::MinLod, &[clamp]);
        }
        let mut ids: SmallVec<[Id; 3]> = smallvec![self.sampled_image(texture, sampler), self.value(coordinate)];
        ids.extend(compare.present().map(|compare| self.value(compare)));
        let scalar = sampled_scalar(self.handle_type_of(self.type_of(texture)));
        let texel = Type::lanes_of(scalar, if compare == Value::ABSENT { 4 } else { 1 });
        let read = self.read(inst, opcodes, texel, extras.after(&ids));
        self.texel_result(inst, texel, read)
    }

    /// A texel, and its residency status if the instruction asks for one.
    fn read(&mut self, inst: Inst, [plain, sparse]: [u32; 2], texel: Type, operands: Operands) -> [Id; 2] {
        let ty = self.ty(texel);
        if inst.ty.is_numeric() {
            return [self.op_with(plain, ty, operands), 0];
        }
        self.need(capability::SparseResidency);
        let status = self.ty(Type::U32);
        let pair = self.out.declare(op::TypeStruct, 0, &[status, ty]);
        let both = self.op_with(sparse, pair, operands);
        [self.extract(ty, both, 1), self.extract(status, both, 0)]
    }

    fn texel_result(&mut self, inst: Inst, texel: Type, [id, status]: [Id; 2]) -> u32 {
        let wanted = if status == 0 { inst.ty } else { self.cx.types.part(inst.ty, 0) };
        let wanted = self.physical(wanted, Form::Logical);
        let id = self.adapt(id, texel, wanted);
        if status == 0 {
            return id;
        }
        self.pairs.push([id, status]);
        self.pairs.len() as u32 - 1
    }

    fn gather(&mut self, inst: Inst, handle: HandleType, args: &[Value]) -> u32 {
        let (third, opcodes) = match args[3].present() {
            Some(_) if inst.imm != 0 => return self.unsupported("a comparison of any channel but red"),
            Some(compare) => (self.value(compare), [op::ImageDrefGather, op::ImageSparseDrefGather]),
            None => (self.number(Type::I32, inst.imm.into()), [op::ImageGather, op::ImageSparseGather]),
        };
        let ids = [self.sampled_image(args[0], args[1]), self.value(args[2]), third];
        let (texel, offsets) = (Type::vector(sampled_scalar(handle), 4), &args[4..]);
        let read_at = |w: &mut Self, offset: Option<Value>, is_list: bool| {
            let mut extras = Extras::default();
            if let Some(offset) = offset {
                let bit = match w.is_defined_constant(offset) {
                    true if is_list => image_operands::ConstOffsets,
                    true => image_operands::ConstOffset,
                    false => image_operands::Offset,
                };
                if bit != image_operands::ConstOffset {
                    w.need(capability::ImageGatherExtended);
                }
                w.add_extra(&mut extras, bit, &[offset]);
            }
            w.read(inst, opcodes, texel, extras.after(&ids))
        };
        let read = if offsets[1] == Value::ABSENT {
            read_at(self, self.real_offset(offsets[0]), false)
        } else if offsets.iter().all(|&offset| offset.is_constant() && self.is_defined_constant(offset)) {
            let list = self.cx.types.array(self.type_of(offsets[0]), 4);
            let list = self.cx.constants.composite(list, offsets);
            read_at(self, Some(list), true)
        } else {
            let reads = [0, 1, 2, 3].map(|lane| read_at(self, Some(offsets[lane]), false));
            let lanes = [0, 1, 2, 3].map(|lane| self.part(texel, reads[lane][0], lane as u32));
            [self.assemble(texel, &lanes), self.worst_status(reads.map(|read| read[1]))]
        };
        self.texel_result(inst, texel, read)
    }

    /// A status that is resident only if all of these are.
    fn worst_status(&mut self, [first, rest @ ..]: [Id; 4]) -> Id {
        let (boolean, ty) = (self.ty(Type::BOOL), self.ty(Type::U32));
        rest.into_iter().filter(|_| first != 0).fold(first, |worst, status| {
            let resident = self.op(op::ImageSparseTexelsResident, boolean, &[worst]);
            self.op(op::Select, ty, &[resident, status, worst])
        })
    }

    fn texel_load(&mut self, inst: Inst, handle: HandleType, [texture, coordinate, level, offset]: [Value; 4]) -> u32 {
        let mut extras = Extras::default();
        let is_storage = handle.class == HandleClass::ReadWrite;
        let is_fetch = !is_storage && handle.shape != Shape::SubpassInput;
        let is_multisampled = handle.flags.contains(HandleFlags::MULTISAMPLED);
        let level = if level == Value::ABSENT { self.u32(0) } else { self.any_sign(level) };
        if is_fetch && !is_multisampled && !matches!(handle.shape, Shape::TypedBuffer | Shape::TextureRect) {
            extras.add(image_operands::Lod, &[level]);
        }
        let mut position = match coordinate.present() {
            Some(coordinate) => self.any_sign(coordinate),
            None => self.number(Type::vector(Scalar::I32, 2), 0.0),
        };
        match self.real_offset(offset) {
            Some(offset) if is_fetch && self.is_defined_constant(offset) => {
                self.add_extra(&mut extras, image_operands::ConstOffset, &[offset]);
            }
            Some(offset) => {
                let (from, to) = (self.physical(self.type_of(offset), Form::Logical), self.type_of(coordinate));
                let (offset, to) = (self.value(offset), self.physical(to, Form::Logical));
                let (offset, ty) = (self.adapt(offset, from, to), self.ty(to));
                position = self.op(op::IAdd, ty, &[position, offset]);
            }
            None => {}
        }
        if is_multisampled {
            extras.add(image_operands::Sample, &[level]);
        }
        if is_storage {
            self.storage_access(texture, &mut extras, false);
        }
        let opcodes =
            if is_fetch { [op::ImageFetch, op::ImageSparseFetch] } else { [op::ImageRead, op::ImageSparseRead] };
        let (texel, ids) = (Type::vector(sampled_scalar(handle), 4), [self.bare_image(texture), position]);
        let read = self.read(inst, opcodes, texel, extras.after(&ids));
        self.texel_result(inst, texel, read)
    }

    /// Declares and adds what a read or a write of a storage image needs.
    fn storage_access(&mut self, texture: Value, extras: &mut Extras, writes: bool) {
        let handle = self.handle(texture);
        if self.format_of(self.handle_type_of(self.type_of(texture)), handle.format) == image_format::Unknown {
            self.need(if writes {
                capability::StorageImageWriteWithoutFormat
            } else {
                capability::StorageImageReadWithoutFormat
            });
        }
        if self.options.vulkan_memory_model {
            if handle.coherent {
                let bit = if writes { image_operands::MakeTexelAvailable } else { image_operands::MakeTexelVisible };
                extras.add(bit, &[self.device_scope()]);
            }
            extras.add(image_operands::NonPrivateTexel, &[]);
        }
    }

    fn query(&mut self, inst: Inst, handle: HandleType, args: &[Value]) -> Id {
        self.need(capability::ImageQuery);
        let ty = self.ty(inst.ty);
        if inst.op == Op::TextureLod {
            let (pair, operands) = (
                self.ty(Type::vector(scalar_of(inst.ty), 2)),
                [self.sampled_image(args[0], args[1]), self.value(args[2])],
            );
            let both = self.op(op::ImageQueryLod, pair, &operands);
            return self.extract(ty, both, 1 - inst.imm);
        }
        let is_multisampled = handle.flags.contains(HandleFlags::MULTISAMPLED);
        let has_levels = handle.class == HandleClass::ReadOnly
            && !is_multisampled
            && !matches!(handle.shape, Shape::TypedBuffer | Shape::TextureRect);
        let image = self.bare_image(args[0]);
        match inst.op {
            Op::TextureSize if has_levels => {
                let level = if args[1] == Value::ABSENT { self.u32(0) } else { self.any_sign(args[1]) };
                self.op(op::ImageQuerySizeLod, ty, &[image, level])
            }
            Op::TextureSize => self.op(op::ImageQuerySize, ty, &[image]),
            Op::TextureLevels if has_levels => self.op(op::ImageQueryLevels, ty, &[image]),
            Op::TextureSamples if is_multisampled => self.op(op::ImageQuerySamples, ty, &[image]),
            _ => self.number(inst.ty, 1.0),
        }
    }
}
