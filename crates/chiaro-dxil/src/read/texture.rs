//! Operations on textures and typed buffers. Their operands are found by the names in the table of operations.

use chiaro_dxil_module::{self as dx, DxOp, Inst};
use chiaro_ir::resource::HandleFlags;
use chiaro_ir::{HandleClass, HandleType, Op, Scalar, Shape, Space, Type, Value};
use chiaro_opt::Values;
use chiaro_source::Result;

use super::function::Reader;
use super::refuse;

const ABSENT: Value = Value::ABSENT;

fn coordinate_count(texture: HandleType) -> u32 {
    texture.dimensions() + u32::from(texture.flags.contains(HandleFlags::ARRAYED))
}

/// The scalar of a texture's texels.
fn texel_scalar(texture: HandleType) -> Result<Scalar> {
    texture
        .element
        .element()
        .filter(|_| texture.shape != Shape::StructuredBuffer)
        .map_or_else(|| refuse("a texel of another kind of resource"), Ok)
}

impl Reader<'_, '_> {
    /// The vector of some operands, or nothing if the first is undefined.
    pub(super) fn vector(&mut self, lanes: &[dx::Value]) -> Result<Value> {
        if lanes.first().is_none_or(|&first| self.unit.llvm.constants.is_undef(first)) {
            return Ok(ABSENT);
        }
        let lanes = self.values(lanes)?;
        let scalar = self.b.type_of(lanes[0]).element().unwrap_or(Scalar::U32);
        Ok(self.b.assemble(Type::lanes_of(scalar, lanes.len() as u32), &lanes))
    }

    /// `count` operands from the first that has one of these names.
    fn named(&mut self, inst: Inst, op: DxOp, names: &[&str], count: u32) -> Result<Value> {
        let first = names.iter().find_map(|name| op.parameter(name));
        self.vector(
            first.and_then(|first| self.body.arguments(inst)[first..].get(..count as usize)).unwrap_or_default(),
        )
    }

    fn offset(&mut self, inst: Inst, op: DxOp, texture: HandleType) -> Result<Value> {
        let offset = self.named(inst, op, &["offset0"], texture.dimensions())?;
        let is_zero = offset == ABSENT || self.b.cx.constants.uniform_bits(offset) == Some(0);
        Ok(if is_zero { ABSENT } else { self.reinterpret(offset, Scalar::I32) })
    }

    pub(super) fn texel_address(
        &mut self,
        handle: Value,
        texture: HandleType,
        coordinates: &[dx::Value],
    ) -> Result<Value> {
        let (scalar, coordinate) =
            (texel_scalar(texture)?, self.vector(&coordinates[..coordinate_count(texture).min(3) as usize])?);
        Ok(self.b.op(Op::TexelAddress, Type::scalar(scalar).pointer(Space::Texel), &[handle, coordinate, ABSENT]))
    }

    /// A sample, a gather, a level of detail or sampler feedback.
    pub(super) fn sampled(&mut self, inst: Inst, op: DxOp) -> Result<()> {
        let args = self.body.arguments(inst);
        let position = op.parameter("sampler").unwrap_or(1);
        let ((handle, view), sampler) = (self.handle(args[position - 1])?, self.handle(args[position])?.0);
        let (texture, dimensions) = (view.handle, view.handle.dimensions());
        let count = if op == DxOp::CalculateLOD { dimensions } else { coordinate_count(texture) };
        let (coordinate, offset) = (self.named(inst, op, &["coord0", "c0"], count)?, self.offset(inst, op, texture)?);
        let mut optional = [ABSENT; 6];
        let names =
            [("compareValue", 1), ("bias", 1), ("lod", 1), ("ddx0", dimensions), ("ddy0", dimensions), ("clamp", 1)];
        for (operand, (name, count)) in optional.iter_mut().zip(names) {
            *operand = self.named(inst, op, &[name, &name.to_ascii_uppercase()], count)?;
        }
        let [compare, bias, mut level, ddx, ddy, clamp] = optional;
        if op == DxOp::SampleCmpLevelZero {
            level = self.b.number(Type::F32, 0.0);
        }

        match op {
            DxOp::CalculateLOD => {
                let level =
                    self.b.op_imm(Op::TextureLod, Type::F32, &[handle, sampler, coordinate], self.number(args[5])?);
                self.define(inst, level);
                Ok(())
            }
            _ if position == 2 => {
                let args = [self.handle(args[0])?.0, handle, sampler, coordinate, bias, level, ddx, ddy, clamp];
                self.b.op(Op::WriteFeedback, Type::VOID, &args);
                Ok(())
            }
            DxOp::TextureGatherRaw => {
                let texels = Type::vector(self.overload(inst, op)?, 4);
                self.read(inst, op, (Op::GatherRaw, 0), texels, &[handle, sampler, coordinate, offset])
            }
            DxOp::TextureGather | DxOp::TextureGatherCmp => {
                let (channel, texels) = (self.number(args[8])?, Type::vector(texel_scalar(texture)?, 4));
                self.read(
                    inst,
                    op,
                    (Op::Gather, channel),
                    texels,
                    &[handle, sampler, coordinate, compare, offset, ABSENT, ABSENT, ABSENT],
                )
            }
            _ => {
                let texel = if compare == ABSENT {
                    Type::vector(texel_scalar(texture)?, 4)
                } else {
                    Type::scalar(self.overload(inst, op)?)
                };
                match level == ABSENT && ddx == ABSENT {
                    true => self.read(
                        inst,
                        op,
                        (Op::Sample, 0),
                        texel,
                        &[handle, sampler, coordinate, compare, bias, offset, clamp],
                    ),
                    false => self.read(
                        inst,
                        op,
                        (Op::SampleLevel, 0),
                        texel,
                        &[handle, sampler, coordinate, compare, level, ddx, ddy, offset, clamp],
                    ),
                }
            }
        }
    }

    /// Builds a read, and defines the four fields and the status of the operation's result.
    fn read(&mut self, inst: Inst, source: DxOp, (op, imm): (Op, u32), ty: Type, args: &[Value]) -> Result<()> {
        let (wants_status, scalar) = (self.fields_used(inst, 4).1, self.overload(inst, source)?);
        let result = if wants_status { self.b.cx.types.tuple(&[ty, Type::U32]) } else { ty };
        let read = self.b.op_imm(op, result, args, imm);
        let texel = if wants_status { self.b.extract(read, 0) } else { read };
        let lanes = self.b.scalars(texel);
        let mut fields: Values = match ty.element().is_some_and(|it| it.bits() == 64) {
            true => self.repack(&lanes, scalar),
            false => lanes.into_iter().map(|lane| self.reinterpret(lane, scalar)).collect(),
        };
        fields.resize(4, fields[0]);
        fields.extend(wants_status.then(|| self.b.extract(read, 1)));
        self.define_fields(inst, &fields)
    }

    pub(super) fn texel_load(&mut self, inst: Inst, op: DxOp, handle: Value, texture: HandleType) -> Result<()> {
        let coordinate = self.named(inst, op, &["coord0", "index"], coordinate_count(texture))?;
        let (level, offset) = (self.named(inst, op, &["mipLevelOrSampleCount"], 1)?, self.offset(inst, op, texture)?);
        self.read(
            inst,
            op,
            (Op::TexelLoad, 0),
            Type::vector(texel_scalar(texture)?, 4),
            &[handle, coordinate, level, offset],
        )
    }

    pub(super) fn texel_store(&mut self, inst: Inst, op: DxOp, handle: Value, texture: HandleType) -> Result<()> {
        let (scalar, first) = (texel_scalar(texture)?, op.parameter("value0").unwrap_or(0));
        let (coordinate, sample) =
            (self.named(inst, op, &["coord0"], coordinate_count(texture))?, self.named(inst, op, &["sampleIdx"], 1)?);
        let values = self.values(&self.body.arguments(inst)[first..][..4])?;
        let mut lanes: Values = match scalar.bits() {
            64 => self.repack(&values, scalar),
            _ => values.into_iter().map(|value| self.reinterpret(value, scalar)).collect(),
        };
        lanes.resize(texture.element.lanes() as usize, lanes[0]);
        let texel = self.b.assemble(texture.element, &lanes);
        self.b.op(Op::TexelStore, Type::VOID, &[handle, coordinate, sample, texel]);
        Ok(())
    }

    pub(super) fn dimensions(&mut self, inst: Inst, handle: Value, texture: HandleType) -> Result<()> {
        let is_multisampled = texture.flags.contains(HandleFlags::MULTISAMPLED);
        let is_buffer = matches!(texture.shape, Shape::TypedBuffer | Shape::RawBuffer | Shape::StructuredBuffer);
        let has_levels = texture.class == HandleClass::ReadOnly && !is_multisampled && !is_buffer;
        let level = if has_levels { self.named(inst, DxOp::GetDimensions, &["mipLevel"], 1)? } else { ABSENT };
        let b = &mut self.b;
        let sizes = match texture.shape {
            Shape::RawBuffer | Shape::StructuredBuffer => b.op(Op::BufferLength, Type::U32, &[handle]),
            shape => {
                let count = coordinate_count(texture) - u32::from(shape == Shape::TextureCube);
                b.op(Op::TextureSize, Type::lanes_of(Scalar::U32, count), &[handle, level])
            }
        };
        let mut fields = b.scalars(sizes);
        fields.resize(3, b.u32(0));
        fields.push(match (is_multisampled, has_levels) {
            (true, _) => b.op(Op::TextureSamples, Type::U32, &[handle]),
            (_, true) => b.op(Op::TextureLevels, Type::U32, &[handle]),
            _ => b.u32(1),
        });
        self.define_fields(inst, &fields)
    }
}
