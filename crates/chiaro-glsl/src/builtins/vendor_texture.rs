//! AMD's and Qualcomm's functions on textures and images.

use chiaro_ir::module::ForeignDecoration;
use chiaro_ir::resource::HandleFlags;
use chiaro_ir::{GlobalKind, HandleClass, HandleType, Op, Scalar, Shape, Type, Value};
use chiaro_source::Result;
use chiaro_spirv_words::{capability, decoration, image_operands, op};

use super::texture::Request;
use crate::check::{Expr, Form};
use crate::profile::Needs;
use crate::shader::Parser;

const PAIR: Type = Type::vector(Scalar::U32, 2);
const POINT: Type = Type::vector(Scalar::F32, 2);

impl Parser<'_, '_, '_> {
    /// `first` is the argument that the request was made from.
    pub(super) fn vendor_texture_function(&mut self, request: &mut Request<'_>, first: &Expr) -> Result<Option<Value>> {
        let (name, is_image) = (request.name, request.ty.class == HandleClass::ReadWrite);
        let is_combined = request.is(HandleFlags::COMBINED);
        let (extension, read): (_, fn(&mut Self, &mut Request<'_>, &Expr) -> _) = match name {
            "fragmentMaskFetchAMD" | "fragmentFetchAMD" if request.is(HandleFlags::MULTISAMPLED) && !is_image => {
                ("AMD_shader_fragment_mask", Self::fetch_fragment)
            }
            "imageLoadLodAMD" | "imageStoreLodAMD" | "sparseImageLoadLodAMD" if is_image => {
                ("AMD_shader_image_load_store_lod", Self::access_level)
            }
            _ if !is_combined => return Ok(None),
            _ if name.contains("extureGatherLod") => ("AMD_texture_gather_bias_lod", Self::gather_level),
            _ if name.starts_with("textureGather") => ("QCOM_image_processing3", Self::gather_pattern),
            _ if name.contains("Window") || name.contains("Gather") => ("QCOM_image_processing2", Self::process),
            _ => ("QCOM_image_processing", Self::process),
        };
        self.require(Needs::extension(extension), name, request.at)?;
        read(self, request, first).and_then(|result| self.finished(request, result))
    }

    /// A texture and its sampler as one value.
    fn sampled_image(&mut self, expr: &Expr) -> Result<Value> {
        match expr.form {
            Form::Combined(texture, sampler) => Ok(self.spirv(op::SampledImage, expr.ty, &[texture, sampler], 0)),
            _ => self.operand(expr),
        }
    }

    /// Builds a read. `extras` are image operands with their bits, in order.
    fn foreign_read(
        &mut self,
        opcodes: [u32; 2],
        texel: Type,
        output: Option<&Expr>,
        given: &[Value],
        extras: &[(u32, Value)],
    ) -> Result<Value> {
        let extras = || extras.iter().filter(|it| it.1 != Value::ABSENT);
        let mask = Some(extras().map(|it| it.0).sum()).filter(|&mask| mask != 0).map(|mask| self.b.u32(mask));
        let operands: Vec<Value> = given.iter().copied().chain(mask).chain(extras().map(|it| it.1)).collect();
        let Some(output) = output else { return Ok(self.spirv(opcodes[0], texel, &operands, 1 << given.len())) };
        let ty = self.b.cx.types.tuple(&[Type::I32, texel]);
        let pair = self.spirv(opcodes[1], ty, &operands, 1 << given.len());
        let value = self.b.extract(pair, 1);
        self.assign(output, &Expr::value(texel, value, output.span), output.span)?;
        Ok(self.b.extract(pair, 0))
    }

    fn fetch_fragment(&mut self, request: &mut Request<'_>, _: &Expr) -> Result<Value> {
        let mut operands = vec![request.texture];
        if self
            .b
            .cx
            .types
            .as_handle(self.b.type_of(request.texture))
            .is_some_and(|it| it.flags.contains(HandleFlags::COMBINED))
        {
            let bare =
                self.b.cx.types.handle(HandleType { flags: request.ty.flags - HandleFlags::COMBINED, ..request.ty });
            operands[0] = self.spirv(op::Image, bare, &operands, 0);
        }
        let ty = Type::lanes_of(Scalar::I32, request.coordinate_lanes());
        operands.push(if request.ty.shape == Shape::SubpassInput {
            self.b.cx.zero(ty)
        } else {
            self.take(request, ty)?
        });
        if request.name.contains("Mask") {
            return Ok(self.spirv(op::FragmentMaskFetchAMD, Type::U32, &operands, 0));
        }
        operands.push(self.take(request, Type::U32)?);
        Ok(self.spirv(op::FragmentFetchAMD, request.ty.element, &operands, 0))
    }

    /// The global that a handle is loaded from, or from an element of.
    pub(super) fn declaration_of(&self, handle: Value) -> Option<(usize, bool)> {
        let pointer = self.b.func.args_of(Op::Load, handle)?[0];
        let array = self.b.func.args_of(Op::Access, pointer).map(|args| args[0]);
        Some((array.unwrap_or(pointer).as_global()?.0 as usize, array.is_some()))
    }

    fn access_level(&mut self, request: &mut Request<'_>, _: &Expr) -> Result<Value> {
        self.need(capability::ImageReadWriteLodAMD);
        let writes = request.name.contains("Store");
        let declared = self.declaration_of(request.texture).map(|it| &self.b.cx.globals[it.0].kind);
        if !matches!(declared, Some(GlobalKind::Resource(it)) if it.image_format != Some(0)) {
            self.need(if writes {
                capability::StorageImageWriteWithoutFormat
            } else {
                capability::StorageImageReadWithoutFormat
            });
        }
        let lanes = if request.ty.shape == Shape::TextureCube { 3 } else { request.coordinate_lanes() };
        let mut given = vec![request.texture, self.take(request, Type::lanes_of(Scalar::I32, lanes))?];
        let level = [(image_operands::Lod, self.take(request, Type::I32)?)];
        if writes {
            given.push(self.take(request, request.ty.element)?);
            return self.foreign_read([op::ImageWrite; 2], Type::VOID, None, &given, &level);
        }
        let (_, output) = self.take_sparse(request, request.ty.element)?;
        self.foreign_read([op::ImageRead, op::ImageSparseRead], request.ty.element, output, &given, &level)
    }

    /// A gather's offset or offsets, as an image operand.
    fn gather_offset(&mut self, request: &mut Request<'_>) -> Result<(u32, Value)> {
        if !request.name.contains("Offsets") {
            let offset = self.take_offset(request)?;
            return Ok((if offset.is_inst() { image_operands::Offset } else { image_operands::ConstOffset }, offset));
        }
        self.need(capability::ImageGatherExtended);
        let ty = self.b.cx.types.array(Type::vector(Scalar::I32, 2), 4);
        let offsets = self.take(request, ty)?;
        if offsets.is_constant() {
            Ok((image_operands::ConstOffsets, offsets))
        } else {
            bail!(request.at, "the offsets must be constants")
        }
    }

    /// A gather that has a level before its offset, or a bias after its component.
    pub(super) fn gather_level(&mut self, request: &mut Request<'_>, first: &Expr) -> Result<Value> {
        self.need(capability::ImageGatherBiasLodAMD);
        let coordinate = self.take(request, Type::lanes_of(Scalar::F32, request.coordinate_lanes()))?;
        let level = self.take_if(request.name.contains("Lod"), request, Type::F32)?;
        let (offset, (_, output)) = (self.gather_offset(request)?, self.take_sparse(request, request.ty.element)?);
        let channel = self.take_channel(request).map(|channel| self.b.u32(channel))?;
        let bias = self.take_if(level == Value::ABSENT, request, Type::F32)?;
        let given = [self.sampled_image(first)?, coordinate, channel];
        let extras = [(image_operands::Bias, bias), (image_operands::Lod, level), offset];
        self.foreign_read([op::ImageGather, op::ImageSparseGather], request.ty.element, output, &given, &extras)
    }

    fn gather_pattern(&mut self, request: &mut Request<'_>, first: &Expr) -> Result<Value> {
        let stem = request.name.trim_start_matches("textureGather").trim_end_matches("QCOM").trim_end_matches("Offset");
        let Some(mode) = ["4x1", "D", "H2", "V2"].iter().position(|&it| it == stem) else {
            bail!(request.at, "unknown function '{}'", request.name)
        };
        self.need(if mode == 0 { capability::ImageGatherLinearQCOM } else { capability::ImageGatherExtendedModesQCOM });
        let coordinate = self.take(request, Type::lanes_of(Scalar::F32, request.coordinate_lanes()))?;
        let offset = self.gather_offset(request)?;
        let [channel, mode] = [self.take_channel(request)?, mode as u32].map(|number| self.b.u32(number));
        let given = [self.sampled_image(first)?, coordinate, channel, mode];
        self.foreign_read([op::ImageGatherQCOM; 2], request.ty.element, None, &given, &[offset])
    }

    /// Weighted sampling, box filters and block matching.
    fn process(&mut self, request: &mut Request<'_>, first: &Expr) -> Result<Value> {
        let stem = request.name.trim_start_matches("texture");
        let spelling = format!("Image{}", stem.replace("Weighted", "SampleWeighted"));
        let Some(entry) = chiaro_spirv_words::grammar::OPCODES.by_name(spelling.as_bytes()) else {
            bail!(request.at, "unknown function '{}'", request.name)
        };
        let (types, texture_mark): (&[Type], _) = match entry.value() {
            op::ImageBoxFilterQCOM => (&[POINT, POINT], None),
            op::ImageSampleWeightedQCOM => (&[POINT, Type::VOID], Some(decoration::WeightTextureQCOM)),
            _ => (&[PAIR, Type::VOID, PAIR, PAIR], Some(decoration::BlockMatchTextureQCOM)),
        };
        let matches_blocks = types.len() == 4;
        if matches_blocks {
            self.need(capability::TextureBlockMatchQCOM);
        }
        let marks = [texture_mark, stem.contains("Window").then_some(decoration::BlockMatchSamplerQCOM)];
        let mut operands = vec![self.marked_image(first, if matches_blocks { marks } else { [None; 2] })?];
        for &ty in types {
            let second = if ty == Type::VOID { request.rest.next() } else { None };
            operands.push(match second {
                Some((texture, _)) => self.marked_image(texture, marks)?,
                None => self.take(request, ty)?,
            });
        }
        Ok(self.spirv(entry.value(), Type::vector(Scalar::F32, 4), &operands, 0))
    }

    /// A sampled image, whose texture's and sampler's variables get these decorations.
    fn marked_image(&mut self, expr: &Expr, marks: [Option<u32>; 2]) -> Result<Value> {
        if !self.b.cx.types.as_handle(expr.ty).is_some_and(|it| it.flags.contains(HandleFlags::COMBINED)) {
            bail!(expr.span, "expected a texture with its sampler");
        }
        let handles = if let Form::Combined(texture, sampler) = expr.form {
            [texture, sampler]
        } else {
            [self.operand(expr)?; 2]
        };
        for (handle, number) in handles.into_iter().zip(marks).filter_map(|(handle, mark)| Some((handle, mark?))) {
            let Some((global, false)) = self.declaration_of(handle) else {
                bail!(expr.span, "a parameter or an element of an array is not supported here");
            };
            let (known, new) =
                (&mut self.b.cx.globals[global].decorations, ForeignDecoration { number, ..Default::default() });
            known.extend((!known.contains(&new)).then_some(new));
        }
        self.sampled_image(expr)
    }
}
