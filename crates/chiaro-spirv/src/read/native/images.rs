//! Images and samplers. A combined image has its image's type, and is sampled with no sampler until it gets one.

use chiaro_ir::resource::HandleFlags;
use chiaro_ir::{Builtin, HandleClass, HandleType, Norm, Op, Scalar, Shape, Space, Type, Value};
use chiaro_source::Result;
use chiaro_spirv_words::{Instruction, Kind, dim, grammar, image_operands, op};
use smallvec::SmallVec;

use crate::read::declarations::Declarations;
use crate::read::function::Lifter;
use crate::read::{Id, unsupported};
use crate::write::scalar_of;

const NONE: Value = Value::ABSENT;

pub(in crate::read) fn handle_type(d: &Declarations, inst: &Instruction) -> Option<HandleType> {
    let operands = match inst.opcode {
        op::TypeSampler => return Some(HandleType::new(HandleClass::Sampler, Shape::Sampler, Type::VOID)),
        op::TypeSampledImage => d.words.def(inst.arg(0)).args,
        op::TypeImage => inst.args,
        _ => return None,
    };
    let &[texel, dimension, _, arrayed, multisampled, sampled, format, ..] = operands else { return None };
    let class =
        if sampled == 2 && dimension != dim::SubpassData { HandleClass::ReadWrite } else { HandleClass::ReadOnly };
    let is_cube_of_layers = dimension == dim::Cube && class == HandleClass::ReadWrite;
    let shape = match dimension {
        dim::Dim1D => Shape::Texture1D,
        dim::Dim2D | dim::SubpassData => Shape::Texture2D,
        dim::Dim3D => Shape::Texture3D,
        dim::Cube if is_cube_of_layers => Shape::Texture2D,
        dim::Cube => Shape::TextureCube,
        dim::Buffer => Shape::TypedBuffer,
        _ => return None,
    };
    // A format's name spells its channels, and ends with how they are encoded.
    let name = Kind::ImageFormat.enumerant(format).filter(|_| format != 0).map_or("Rgba32f", |entry| entry.name());
    let lanes = name.bytes().filter(|letter| b"RGBAgba".contains(letter)).count() as u32;
    let mut handle = HandleType::new(class, shape, Type::lanes_of(d.ty(texel).element()?, lanes));
    handle.norm = match name.as_bytes() {
        [.., b'm'] => Norm::Signed,
        [.., b'0'..=b'9'] => Norm::Unsigned,
        _ => Norm::None,
    };
    handle.flags.set(HandleFlags::ARRAYED, arrayed != 0 || is_cube_of_layers);
    handle.flags.set(HandleFlags::MULTISAMPLED, multisampled != 0);
    Some(handle)
}

/// The optional operands of an image instruction.
struct Extras {
    bias: Value,
    level: Value,
    gradients: [Value; 2],
    offsets: [Value; 4],
    clamp: Value,
}

impl Lifter<'_, '_> {
    /// The texture, the sampler if there is one apart, and the texture's type.
    fn texture(&mut self, id: Id) -> Result<(Value, Value, HandleType)> {
        let inst = self.d.words.def(id);
        let (texture, sampler) = match inst.opcode {
            op::SampledImage => (self.operand(inst.arg(0))?, self.operand(inst.arg(1))?),
            _ => (self.operand(id)?, NONE),
        };
        let handle = self.b.cx.types.as_handle(self.b.type_of(texture));
        handle.map_or_else(|| unsupported("this kind of image"), |handle| Ok((texture, sampler, handle)))
    }

    fn extras(&mut self, words: &[u32]) -> Result<Extras> {
        let mut extras = Extras { bias: NONE, level: NONE, gradients: [NONE; 2], offsets: [NONE; 4], clamp: NONE };
        let Some((&mask, ids)) = words.split_first() else { return Ok(extras) };
        let mut values = self.operands(ids)?.into_iter();
        let mut next = || values.next().unwrap_or(NONE);
        for bit in grammar::bits(mask) {
            match bit {
                image_operands::Bias => extras.bias = next(),
                image_operands::Lod | image_operands::Sample => extras.level = next(),
                image_operands::Grad => extras.gradients = [next(), next()],
                image_operands::ConstOffset | image_operands::Offset => {
                    extras.offsets[0] = self.b.convert(next(), Scalar::I32)
                }
                image_operands::ConstOffsets => {
                    let list = next();
                    extras.offsets = [0, 1, 2, 3].map(|index| self.part(list, index));
                }
                image_operands::MinLod => extras.clamp = next(),
                image_operands::MakeTexelAvailable | image_operands::MakeTexelVisible => _ = next(),
                image_operands::Offsets => return unsupported("a list of offsets that is not constant"),
                _ => {}
            }
        }
        Ok(extras)
    }

    /// A scalar or a vector as another, with lanes dropped or zeros added.
    pub(super) fn fitted(&mut self, value: Value, ty: Type) -> Value {
        let value = self.b.convert(value, scalar_of(ty));
        if self.b.type_of(value) == ty {
            return value;
        }
        let mut lanes = self.b.scalars(value);
        lanes.resize(ty.lanes() as usize, self.b.cx.zero(ty.numeric_part()));
        self.b.assemble(ty, &lanes)
    }

    fn coordinate(&mut self, value: Value, handle: HandleType) -> Value {
        let lanes = handle.dimensions() + u32::from(handle.flags.contains(HandleFlags::ARRAYED));
        self.fitted(value, Type::lanes_of(scalar_of(self.b.type_of(value)), lanes))
    }

    pub(super) fn image(&mut self, inst: &Instruction) -> Result<Value> {
        let ty = self.d.ty(inst.result_type);
        if inst.opcode == op::ImageTexelPointer {
            let pointer = self.operand(inst.arg(0))?;
            let (texture, coordinate) = (self.b.load(pointer), self.operand(inst.arg(1))?);
            let texel = self.d.ty(self.d.words.def(inst.result_type).arg(1));
            return Ok(self.b.op(Op::TexelAddress, texel.pointer(Space::Texel), &[texture, coordinate, NONE]));
        }
        let (texture, sampler, handle) = self.texture(inst.arg(0))?;
        let texel = Type::vector(scalar_of(handle.element), 4);
        let second = inst.args.get(1).map_or(Ok(NONE), |&id| self.operand(id))?;
        let value = match inst.opcode {
            op::Image => return Ok(texture),
            op::ImageSampleImplicitLod..=op::ImageSampleProjDrefExplicitLod => {
                self.sample(inst, texel, [texture, sampler, second], handle)?
            }
            op::ImageGather | op::ImageDrefGather => {
                let (third, extras) = (self.operand(inst.arg(2))?, self.extras(inst.args_from(3))?);
                let (compare, channel) = match inst.opcode {
                    op::ImageGather => (NONE, self.b.cx.constants.bits(third).unwrap_or(0) as u32 & 3),
                    _ => (third, 0),
                };
                let args = [[texture, sampler, self.coordinate(second, handle), compare], extras.offsets];
                self.b.op_imm(Op::Gather, texel, args.as_flattened(), channel)
            }
            op::ImageFetch | op::ImageRead => {
                let (mut coordinate, extras) = (self.coordinate(second, handle), self.extras(inst.args_from(2))?);
                // An input attachment is read at this pixel, whose position the entry supplies.
                if inst.opcode == op::ImageRead && handle.class == HandleClass::ReadOnly {
                    let position =
                        self.b.op_imm(Op::SystemValue, Type::vector(Scalar::F32, 4), &[], Builtin::Position as u32);
                    coordinate = self.fitted(position, self.b.type_of(coordinate));
                }
                let has_levels = handle.class == HandleClass::ReadOnly && handle.shape != Shape::TypedBuffer;
                let level = if has_levels && extras.level == NONE { self.b.u32(0) } else { extras.level };
                self.b.op(Op::TexelLoad, texel, &[texture, coordinate, level, extras.offsets[0]])
            }
            op::ImageWrite => {
                let (value, extras) = (self.operand(inst.arg(2))?, self.extras(inst.args_from(3))?);
                let args = [texture, self.coordinate(second, handle), extras.level, self.fitted(value, handle.element)];
                return Ok(self.b.op(Op::TexelStore, Type::VOID, &args));
            }
            op::ImageQuerySize | op::ImageQuerySizeLod => {
                let sides = if handle.shape == Shape::TextureCube { 2 } else { handle.dimensions() };
                let lanes = sides + u32::from(handle.flags.contains(HandleFlags::ARRAYED));
                self.b.op(Op::TextureSize, Type::lanes_of(Scalar::U32, lanes), &[texture, second])
            }
            op::ImageQueryLevels => self.b.op(Op::TextureLevels, Type::U32, &[texture]),
            op::ImageQuerySamples => self.b.op(Op::TextureSamples, Type::U32, &[texture]),
            op::ImageQueryLod => {
                let coordinate = self.fitted(second, Type::lanes_of(Scalar::F32, handle.dimensions()));
                let levels = [1, 0]
                    .map(|clamped| self.b.op_imm(Op::TextureLod, Type::F32, &[texture, sampler, coordinate], clamped));
                self.b.assemble(Type::vector(Scalar::F32, 2), &levels)
            }
            _ => return unsupported(format_args!("Op{}", inst.entry().name())),
        };
        Ok(self.fitted(value, ty))
    }

    fn sample(
        &mut self,
        inst: &Instruction,
        texel: Type,
        [texture, sampler, position]: [Value; 3],
        handle: HandleType,
    ) -> Result<Value> {
        // The eight opcodes count through explicit levels, then comparisons, then projections.
        let [is_explicit, compares, projects] =
            [1, 2, 4].map(|bit| (inst.opcode - op::ImageSampleImplicitLod) & bit != 0);
        let mut compare = if compares { self.operand(inst.arg(2))? } else { NONE };
        let Extras { bias, level, gradients: [ddx, ddy], offsets: [offset, ..], clamp } =
            self.extras(inst.args_from(2 + usize::from(compares)))?;
        let mut coordinate = self.coordinate(position, handle);
        if projects {
            let divisor = self.b.extract(position, handle.dimensions());
            let divisors = self.b.splat(self.b.type_of(coordinate), divisor);
            coordinate = self.b.apply(Op::FDiv, &[coordinate, divisors]);
            compare = compare.present().map_or(NONE, |compare| self.b.apply(Op::FDiv, &[compare, divisor]));
        }
        let mut args: SmallVec<[Value; 9]> = SmallVec::from_slice(&[texture, sampler, coordinate, compare]);
        if is_explicit {
            args.extend([level, ddx, ddy])
        } else {
            args.push(bias)
        }
        args.extend([offset, clamp]);
        Ok(self.b.op(
            if is_explicit { Op::SampleLevel } else { Op::Sample },
            if compares { texel.numeric_part() } else { texel },
            &args,
        ))
    }
}
