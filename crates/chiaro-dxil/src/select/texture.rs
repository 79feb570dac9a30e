//! Textures and typed buffers.

use chiaro_dxil_module::DxOp;
use chiaro_ir::resource::HandleFlags;
use chiaro_ir::{HandleClass, HandleType, Op, Scalar, Shape, Type, Value};
use chiaro_source::Result;
use smallvec::{SmallVec, smallvec};

use super::arithmetic::scalar_of;
use super::place::stored;
use super::{Lanes, Selector, signless};
use crate::target::Target;

type Operands = SmallVec<[Value; 20]>;

const ABSENT: Value = Value::ABSENT;

/// The scalar that a texel travels as: a 64-bit one takes two words.
fn texel_unit(scalar: Scalar) -> Scalar {
    if scalar.bits() == 64 { Scalar::U32 } else { stored(scalar) }
}

impl Selector<'_, '_> {
    /// The lanes of an old operand, then absent ones.
    pub(super) fn padded<const N: usize>(&mut self, old: Value) -> [Value; N] {
        let lanes = self.lanes(old);
        std::array::from_fn(|index| lanes.get(index).copied().unwrap_or(ABSENT))
    }

    pub(super) fn texture(&mut self, value: Value) -> Result<Lanes> {
        let (inst, args) = (self.old.inst(value), self.old.args(value));
        match (inst.op, args) {
            (Op::IsResident, &[status]) => {
                let status = self.scalar(status);
                return Ok(smallvec![self.r.b.convert(status, Scalar::Bool)]);
            }
            (Op::SamplePosition, &[texture, _]) => {
                let op = if texture == ABSENT {
                    DxOp::RenderTargetGetSamplePosition
                } else {
                    DxOp::Texture2DMSGetSamplePosition
                };
                let args = self.flattened(args);
                return Ok(self.dx_fields(op, Scalar::F32, 2, &args));
            }
            _ => {}
        }
        let (texture, handle) = (self.handle_type(args[0]), self.scalar(args[0]));
        if texture.flags.contains(HandleFlags::COMBINED) || texture.shape == Shape::SubpassInput {
            return self.unsupported("subpass inputs and combined samplers");
        }
        match (inst.op, args) {
            (Op::Sample | Op::SampleLevel, _) => self.sample(value, texture),
            (Op::Gather | Op::GatherRaw, _) => Ok(self.gather(value, texture)),
            (Op::TexelLoad, &[_, coordinate, level, offset]) => {
                Ok(self.texel_load(value, texture, handle, [coordinate, level, offset]))
            }
            (Op::TexelStore, &[_, coordinate, sample, texel]) => {
                self.texel_store(texture, handle, [coordinate, sample, texel])
            }
            (Op::TextureLod, &[_, sampler, coordinate]) => {
                let mut coordinate = self.padded::<3>(coordinate);
                coordinate[texture.dimensions() as usize..].fill(ABSENT);
                let args =
                    [handle, self.scalar(sampler), coordinate[0], coordinate[1], coordinate[2], self.u32(inst.imm)];
                Ok(smallvec![self.dx(DxOp::CalculateLOD, Type::F32, &args)])
            }
            (Op::WriteFeedback, _) => self.write_feedback(args),
            _ => {
                let has_levels =
                    texture.shape != Shape::TypedBuffer && !texture.flags.contains(HandleFlags::MULTISAMPLED);
                let level = args.get(1).map_or(ABSENT, |&level| self.scalar(level));
                let level = if has_levels { self.or_zero(level) } else { ABSENT };
                let sizes = self.dx_fields(DxOp::GetDimensions, Scalar::U32, 4, &[handle, level]);
                let wanted = if inst.op == Op::TextureSize { 0..inst.ty.lanes() as usize } else { 3..4 };
                Ok(Lanes::from_slice(&sizes[wanted]))
            }
        }
    }

    fn or_zero(&mut self, value: Value) -> Value {
        value.present().unwrap_or_else(|| self.u32(0))
    }

    /// A sample's offsets, which are zero by default in each dimension that can have one.
    fn offsets(&mut self, texture: HandleType, offset: Value) -> [Value; 3] {
        let count = if texture.shape == Shape::TextureCube { 0 } else { texture.dimensions() as usize };
        let lanes = self.padded::<3>(offset);
        std::array::from_fn(|index| if index < count { self.or_zero(lanes[index]) } else { ABSENT })
    }

    /// A texture, its sampler and four coordinates.
    fn sampled(&mut self, args: &[Value]) -> Operands {
        let mut operands: Operands = smallvec![self.scalar(args[0]), self.scalar(args[1])];
        operands.extend(self.padded::<4>(args[2]));
        operands
    }

    /// The type of what a read gives, and whether its status follows.
    fn read_type(&self, read: Value) -> (Type, bool) {
        let ty = self.old.inst(read).ty;
        if ty.is_numeric() { (ty, false) } else { (self.r.b.cx.types.part(ty, 0), true) }
    }

    /// Builds a read and gives the lanes of the old instruction's result.
    fn read(&mut self, old: Value, carrier: Op, op: DxOp, operands: &[Value]) -> Lanes {
        let (ty, with_status) = self.read_type(old);
        let (scalar, unit) = (scalar_of(ty), texel_unit(scalar_of(ty)));
        let texel = self.target(carrier, Target::Dx(op), Type::vector(unit, 4), operands);
        let units = self.unpack(texel);
        let mut lanes = self.repack(&units, unit, stored(scalar));
        lanes.resize(ty.lanes() as usize, self.undef(Type::scalar(stored(scalar))));
        lanes.iter_mut().for_each(|lane| *lane = self.r.b.convert(*lane, signless(scalar)));
        lanes.extend(with_status.then(|| self.status(texel)));
        lanes
    }

    fn sample(&mut self, value: Value, texture: HandleType) -> Result<Lanes> {
        let args = self.old.args(value);
        let (mut operands, compare) = (self.sampled(args), self.scalar(args[3]).present());
        let (&[.., offset, clamp], modifier) = (args, self.scalar(args[4]).present()) else {
            return self.unsupported("this sample");
        };
        operands.extend(self.offsets(texture, offset));
        operands.extend(compare.into_iter().chain(modifier));
        let is_implicit = self.old.inst(value).op == Op::Sample;
        let is_level_zero = modifier.is_some_and(|level| self.r.b.cx.constants.bits(level) == Some(0));
        let op = match (is_implicit, compare, modifier) {
            (true, None, None) => DxOp::Sample,
            (true, None, Some(_)) => DxOp::SampleBias,
            (true, Some(_), None) => DxOp::SampleCmp,
            (true, Some(_), Some(_)) => DxOp::SampleCmpBias,
            (false, None, None) => DxOp::SampleGrad,
            (false, None, Some(_)) => DxOp::SampleLevel,
            (false, Some(_), None) => DxOp::SampleCmpGrad,
            (false, Some(_), Some(_)) if is_level_zero => DxOp::SampleCmpLevelZero,
            (false, Some(_), Some(_)) => DxOp::SampleCmpLevel,
        };
        match (op, modifier) {
            (DxOp::SampleCmpLevelZero, _) => operands.truncate(operands.len() - 1),
            (DxOp::SampleLevel | DxOp::SampleCmpLevel, _) => {}
            (DxOp::SampleBias | DxOp::SampleCmpBias, Some(bias)) => {
                *operands.last_mut().expect("the bias is last") = self.limited_bias(bias);
                operands.push(self.scalar(clamp));
            }
            _ => {
                if !is_implicit {
                    operands.extend(self.padded::<3>(args[5]).into_iter().chain(self.padded::<3>(args[6])));
                }
                operands.push(self.scalar(clamp));
            }
        }
        Ok(self.read(value, if is_implicit { Op::TargetConvergent } else { Op::Target }, op, &operands))
    }

    /// The validator refuses a constant bias outside the range that hardware clamps to.
    fn limited_bias(&mut self, bias: Value) -> Value {
        let bits = self.r.b.cx.constants.bits(bias);
        bits.map_or(bias, |bits| self.r.b.number(Type::F32, f32::from_bits(bits as u32).clamp(-16.0, 15.99).into()))
    }

    fn gather(&mut self, value: Value, texture: HandleType) -> Lanes {
        let (inst, args) = (self.old.inst(value), self.old.args(value));
        let (compare, offsets) =
            if inst.op == Op::Gather { (self.scalar(args[3]).present(), &args[4..]) } else { (None, &args[3..]) };
        let gather_at = |&offset: &Value| {
            let mut operands = self.sampled(args);
            operands.extend_from_slice(&self.offsets(texture, offset)[..2]);
            if inst.op == Op::GatherRaw {
                return self.read_raw(value, &operands);
            }
            operands.push(self.u32(inst.imm));
            operands.extend(compare);
            self.read(
                value,
                Op::Target,
                if compare.is_some() { DxOp::TextureGatherCmp } else { DxOp::TextureGather },
                &operands,
            )
        };
        let count = if offsets.get(1).is_some_and(|&offset| offset != ABSENT) { 4 } else { 1 };
        let gathers: SmallVec<[Lanes; 4]> = offsets[..count].iter().map(gather_at).collect();
        let mut lanes = gathers[0].clone();
        for (index, other) in gathers.iter().enumerate().skip(1) {
            lanes[index] = other[index];
            if let (Some(status), Some(&own)) = (lanes.get_mut(4), other.get(4)) {
                *status = self.r.b.apply(Op::And, &[*status, own]);
            }
        }
        lanes
    }

    fn read_raw(&mut self, old: Value, operands: &[Value]) -> Lanes {
        let (ty, with_status) = self.read_type(old);
        let texels = self.dx(DxOp::TextureGatherRaw, Type::vector(signless(scalar_of(ty)), 4), operands);
        let mut lanes = self.unpack(texels);
        lanes.extend(with_status.then(|| self.status(texels)));
        lanes
    }

    fn texel_load(
        &mut self,
        value: Value,
        texture: HandleType,
        handle: Value,
        [coordinate, level, offset]: [Value; 3],
    ) -> Lanes {
        let is_writable = texture.class == HandleClass::ReadWrite;
        let (carrier, [x, y, z]) = (if is_writable { Op::TargetRead } else { Op::Target }, self.padded(coordinate));
        if texture.shape == Shape::TypedBuffer {
            return self.read(value, carrier, DxOp::BufferLoad, &[handle, x, ABSENT]);
        }
        let level = self.scalar(level);
        let has_level = !is_writable || texture.flags.contains(HandleFlags::MULTISAMPLED);
        let (level, [dx, dy, dz]) = (if has_level { self.or_zero(level) } else { ABSENT }, self.padded(offset));
        self.read(value, carrier, DxOp::TextureLoad, &[handle, level, x, y, z, dx, dy, dz])
    }

    /// A typed store writes all four lanes, so a narrower texel repeats.
    fn texel_store(
        &mut self,
        texture: HandleType,
        handle: Value,
        [coordinate, sample, texel]: [Value; 3],
    ) -> Result<Lanes> {
        let scalar = scalar_of(self.r.old_type(texel));
        let lanes: Lanes = self.lanes(texel).into_iter().map(|lane| self.r.b.convert(lane, stored(scalar))).collect();
        let units = self.repack(&lanes, stored(scalar), texel_unit(scalar));
        let period = if scalar.bits() == 64 { 2 } else { 1 };
        let [r, g, b, a] = std::array::from_fn(|index| units.get(index).copied().unwrap_or(units[index % period]));
        let ([x, y, z], mask, sample) = (self.padded(coordinate), self.u32(15), self.scalar(sample));
        if texture.shape == Shape::TypedBuffer {
            self.dx_void(DxOp::BufferStore, &[handle, x, ABSENT, r, g, b, a, mask])
        } else if texture.flags.contains(HandleFlags::MULTISAMPLED) {
            let sample = self.or_zero(sample);
            self.dx_void(DxOp::TextureStoreSample, &[handle, x, y, z, r, g, b, a, mask, sample])
        } else {
            self.dx_void(DxOp::TextureStore, &[handle, x, y, z, r, g, b, a, mask])
        }
    }

    fn write_feedback(&mut self, args: &[Value]) -> Result<Lanes> {
        let mut operands = self.sampled(&args[1..]);
        operands.insert(0, self.scalar(args[0]));
        let [bias, level, ddx, ddy, clamp] = std::array::from_fn(|index| args[4 + index]);
        let op = if level != ABSENT {
            operands.push(self.scalar(level));
            return self.dx_void(DxOp::WriteSamplerFeedbackLevel, &operands);
        } else if ddx != ABSENT {
            operands.extend(self.padded::<3>(ddx).into_iter().chain(self.padded::<3>(ddy)));
            DxOp::WriteSamplerFeedbackGrad
        } else if bias != ABSENT {
            operands.push(self.scalar(bias));
            DxOp::WriteSamplerFeedbackBias
        } else {
            DxOp::WriteSamplerFeedback
        };
        operands.push(self.scalar(clamp));
        self.dx_void(op, &operands)
    }
}
