//! Sampling, fetching and querying textures. A function's name lists the arguments that it takes.

use chiaro_ir::resource::HandleFlags;
use chiaro_ir::{HandleClass, HandleType, Op, Scalar, Shape, Stage, Type, Value};
use chiaro_source::{Result, Span};

use crate::check::{Expr, Form};
use crate::profile::Needs;
use crate::shader::Parser;

const NONE: Value = Value::ABSENT;

/// A call of a function on a texture or an image, with the arguments that are still to be taken.
pub struct Request<'r> {
    pub name: &'r str,
    pub ty: HandleType,
    pub texture: Value,
    sampler: Value,
    pub rest: std::slice::Iter<'r, (Expr, Expr)>,
    pub at: Span,
}

impl Request<'_> {
    pub fn is(&self, flags: HandleFlags) -> bool {
        self.ty.flags.contains(flags)
    }

    pub fn coordinate_lanes(&self) -> u32 {
        self.ty.dimensions() + u32::from(self.is(HandleFlags::ARRAYED))
    }

    fn has_levels(&self) -> bool {
        !self.is(HandleFlags::MULTISAMPLED) && !matches!(self.ty.shape, Shape::TextureRect | Shape::TypedBuffer)
    }

    fn says(&self, word: &str) -> bool {
        self.name.contains(word)
    }
}

/// The words that may follow each family's name, in order.
const SUFFIXES: [(&str, &[&str]); 3] = [
    ("textureGather", &["Offsets", "Offset"]),
    ("texelFetch", &["Offset"]),
    ("texture", &["Proj", "Lod", "Grad", "Offset", "Clamp"]),
];

/// The family of a well-formed name.
fn family(name: &str) -> Option<&'static str> {
    let plain = name.strip_prefix("sparseT").map_or_else(|| name.to_owned(), |rest| format!("t{rest}"));
    let needs_suffix = plain != name || name.contains("Clamp");
    let plain = if needs_suffix { plain.strip_suffix("ARB")? } else { &plain };
    SUFFIXES.into_iter().find_map(|(family, words)| {
        let rest = words.iter().fold(plain.strip_prefix(family)?, |rest, word| rest.strip_prefix(word).unwrap_or(rest));
        (rest.is_empty() && !name.contains("LodGrad")).then_some(family)
    })
}

impl Parser<'_, '_, '_> {
    /// Calls a function whose first argument is a handle, if it is one of the texture or image functions.
    pub(super) fn handle_function(&mut self, name: &str, args: &[(Expr, Expr)], at: Span) -> Result<Option<Value>> {
        let Some((handle, ty)) = args.first().and_then(|arg| Some((&arg.0, self.b.cx.types.as_handle(arg.0.ty)?)))
        else {
            return Ok(None);
        };
        let (texture, sampler) = match handle.form {
            Form::Combined(texture, sampler) => (texture, sampler),
            _ => (self.operand(handle)?, NONE),
        };
        let mut request = Request { name, ty, texture, sampler, rest: args[1..].iter(), at };
        if name.ends_with("AMD") || name.ends_with("QCOM") {
            return self.vendor_texture_function(&mut request, handle);
        }
        let is_texture = ty.class == HandleClass::ReadOnly && ty.shape <= Shape::TypedBuffer;
        let result = match (name, family(name)) {
            _ if ty.class == HandleClass::ReadWrite => return self.image_function(&mut request, handle.marks),
            ("subpassLoad", _) if ty.shape == Shape::SubpassInput => {
                let sample = self.take_if(request.is(HandleFlags::MULTISAMPLED), &mut request, Type::I32)?;
                self.b.op(Op::TexelLoad, ty.element, &[texture, NONE, sample, NONE])
            }
            _ if !is_texture => return Ok(None),
            ("textureSize", _) => {
                let level = self.take_if(request.has_levels(), &mut request, Type::I32)?;
                self.size(&request, level)
            }
            ("textureQueryLevels", _) if request.has_levels() => self.count(Op::TextureLevels, texture),
            ("textureSamples", _) if request.is(HandleFlags::MULTISAMPLED) => self.count(Op::TextureSamples, texture),
            (_, Some("texelFetch")) if ty.shape != Shape::TextureCube && !request.is(HandleFlags::COMPARISON) => {
                self.fetch(&mut request)?
            }
            _ if !request.is(HandleFlags::COMBINED)
                || request.is(HandleFlags::MULTISAMPLED)
                || ty.shape == Shape::TypedBuffer =>
            {
                return Ok(None);
            }
            ("textureQueryLod" | "textureQueryLOD", _) => {
                let coordinate = self.take(&mut request, Type::lanes_of(Scalar::F32, ty.dimensions()))?;
                let levels = [1, 0]
                    .map(|clamped| self.b.op_imm(Op::TextureLod, Type::F32, &[texture, sampler, coordinate], clamped));
                self.b.assemble(Type::vector(Scalar::F32, 2), &levels)
            }
            (_, Some("textureGather"))
                if args.last().is_some_and(|it| it.0.ty == Type::F32) && !request.is(HandleFlags::COMPARISON) =>
            {
                self.require(Needs::extension("AMD_texture_gather_bias_lod"), "a gather with a bias", at)?;
                self.gather_level(&mut request, handle)?
            }
            (_, Some("textureGather")) if ty.dimensions() == 2 || ty.shape == Shape::TextureCube => {
                self.gather(&mut request)?
            }
            (_, Some("texture")) => self.sample(&mut request)?,
            _ => return Ok(None),
        };
        self.finished(&mut request, result)
    }

    pub(super) fn finished(&mut self, request: &mut Request<'_>, result: Value) -> Result<Option<Value>> {
        match request.rest.next() {
            Some(extra) => bail!(extra.0.span, "too many arguments for '{}'", request.name),
            None => Ok(Some(result)),
        }
    }

    pub(super) fn take(&mut self, request: &mut Request<'_>, ty: Type) -> Result<Value> {
        let Some((_, arg)) = request.rest.next() else { bail!(request.at, "too few arguments for '{}'", request.name) };
        self.converted(arg, ty)
    }

    pub(super) fn take_if(&mut self, is_present: bool, request: &mut Request<'_>, ty: Type) -> Result<Value> {
        if is_present { self.take(request, ty) } else { Ok(NONE) }
    }

    pub(super) fn take_offset(&mut self, request: &mut Request<'_>) -> Result<Value> {
        let offset =
            self.take_if(request.says("Offset"), request, Type::lanes_of(Scalar::I32, request.ty.dimensions()))?;
        if offset == NONE {
            return Ok(NONE);
        }
        if request.ty.shape == Shape::TextureCube {
            bail!(request.at, "a cube texture takes no offset");
        }
        if offset.is_constant()
            && !request.says("Gather")
            && self
                .b
                .scalars(offset)
                .into_iter()
                .any(|it| self.known_integer(it).is_some_and(|it| !(-8..=7).contains(&it)))
        {
            bail!(request.at, "a texel offset is from gl_MinProgramTexelOffset (-8) to gl_MaxProgramTexelOffset (7)");
        }
        let may_vary = request.says("Gather") || self.s.profile.enables("EXT_texture_offset_non_const");
        if may_vary && self.specialised(offset).is_none() {
            self.need(chiaro_spirv_words::capability::ImageGatherExtended);
        }
        self.specialised(offset)
            .or(may_vary.then_some(offset))
            .map_or_else(|| bail!(request.at, "a texel offset must be a constant"), Ok)
    }

    pub(super) fn count(&mut self, op: Op, texture: Value) -> Value {
        let count = self.b.op(op, Type::U32, &[texture]);
        self.b.convert(count, Scalar::I32)
    }

    pub(super) fn size(&mut self, request: &Request<'_>, level: Value) -> Value {
        let lanes = request.coordinate_lanes() - u32::from(request.ty.shape == Shape::TextureCube);
        let size = self.b.op(Op::TextureSize, Type::lanes_of(Scalar::U32, lanes), &[request.texture, level]);
        self.b.convert(size, Scalar::I32)
    }

    /// Takes a sparse function's output argument, and gives the type that its instruction has.
    pub(super) fn take_sparse<'r>(
        &mut self,
        request: &mut Request<'r>,
        texel: Type,
    ) -> Result<(Type, Option<&'r Expr>)> {
        if !request.name.starts_with("sparse") {
            return Ok((texel, None));
        }
        self.require(
            Needs::extension("ARB_sparse_texture* AMD_shader_image_load_store_lod AMD_texture_gather_bias_lod"),
            request.name,
            request.at,
        )?;
        let Some((output, _)) = request.rest.next() else {
            bail!(request.at, "too few arguments for '{}'", request.name)
        };
        Ok((self.b.cx.types.tuple(&[texel, Type::U32]), Some(output)))
    }

    /// What a read gives: its texel, or for a sparse function its status.
    pub(super) fn delivered(&mut self, read: Value, output: Option<&Expr>) -> Result<Value> {
        let Some(output) = output else { return Ok(read) };
        let (texel, status) = (self.b.extract(read, 0), self.b.extract(read, 1));
        self.assign(output, &Expr::value(self.b.type_of(texel), texel, output.span), output.span)?;
        Ok(self.b.convert(status, Scalar::I32))
    }

    fn fetch(&mut self, request: &mut Request<'_>) -> Result<Value> {
        let coordinate = self.take(request, Type::lanes_of(Scalar::I32, request.coordinate_lanes()))?;
        let level = self.take_if(request.has_levels() || request.is(HandleFlags::MULTISAMPLED), request, Type::I32)?;
        let offset = self.take_offset(request)?;
        let (ty, output) = self.take_sparse(request, request.ty.element)?;
        let read = self.b.op(Op::TexelLoad, ty, &[request.texture, coordinate, level, offset]);
        self.delivered(read, output)
    }

    pub(super) fn take_channel(&mut self, request: &mut Request<'_>) -> Result<u32> {
        let channel = self.take_if(request.rest.len() > 0, request, Type::I32)?;
        match channel.present().map_or(Some(0), |channel| self.known_integer(channel)) {
            Some(channel @ 0..=3) => Ok(channel as u32),
            _ => bail!(request.at, "the component to gather must be a constant from 0 to 3"),
        }
    }

    fn gather(&mut self, request: &mut Request<'_>) -> Result<Value> {
        self.require(Needs::version(400, 310).or("ARB_texture_gather ARB_gpu_shader5"), request.name, request.at)?;
        let coordinate = self.take(request, Type::lanes_of(Scalar::F32, request.coordinate_lanes()))?;
        let reference = self.take_if(request.is(HandleFlags::COMPARISON), request, Type::F32)?;
        let offsets = if request.says("Offsets") {
            let ty = self.b.cx.types.array(Type::vector(Scalar::I32, 2), 4);
            let array = self.take(request, ty)?;
            [0, 1, 2, 3].map(|index| self.part_of(array, index))
        } else {
            [self.take_offset(request)?, NONE, NONE, NONE]
        };
        let (ty, output) = self.take_sparse(request, request.ty.element)?;
        let channel = if reference == NONE { self.take_channel(request)? } else { 0 };
        let args = [[request.texture, request.sampler, coordinate, reference], offsets].concat();
        let read = self.b.op_imm(Op::Gather, ty, &args, channel);
        self.delivered(read, output)
    }

    /// The coordinate and the reference of a comparison, which share a vector with each other and with the divisor.
    fn take_coordinate(&mut self, request: &mut Request<'_>) -> Result<(Value, Value)> {
        let (lanes, compares, projects) =
            (request.coordinate_lanes(), request.is(HandleFlags::COMPARISON), request.says("Proj"));
        if projects && (request.is(HandleFlags::ARRAYED) || request.ty.shape == Shape::TextureCube) {
            bail!(request.at, "this texture cannot be sampled with projection");
        }
        let is_wide = request.rest.as_slice().first().is_some_and(|arg| arg.0.ty.lanes() == 4);
        let reference_at = (compares && lanes < 4).then_some(lanes.max(2));
        let width = match reference_at {
            _ if projects && (is_wide || compares) => 4,
            Some(position) => position + 1,
            None => lanes + u32::from(projects),
        };
        let mut all = self.take(request, Type::lanes_of(Scalar::F32, width))?;
        if projects {
            let divisor = self.b.extract(all, width - 1);
            // Drivers project by multiplying with a reciprocal, which can round differently from a division.
            let one = self.b.number(Type::F32, 1.0);
            let factor = self.b.apply(Op::FDiv, &[one, divisor]);
            let factor = self.b.splat(self.b.type_of(all), factor);
            all = self.b.apply(Op::FMul, &[all, factor]);
        }
        let reference = match reference_at {
            Some(position) => self.b.extract(all, position),
            None => self.take_if(compares, request, Type::F32)?,
        };
        Ok((if width == lanes { all } else { self.b.swizzle(all, &[0, 1, 2, 3][..lanes as usize]) }, reference))
    }

    fn sample(&mut self, request: &mut Request<'_>) -> Result<Value> {
        let (coordinate, reference) = self.take_coordinate(request)?;
        let mut level = self.take_if(request.says("Lod"), request, Type::F32)?;
        let has_wide_shadow = reference != NONE && request.coordinate_lanes() > 2;
        if has_wide_shadow && level != NONE {
            self.require(Needs::extension("EXT_texture_shadow_lod"), request.name, request.at)?;
        }
        let slope = Type::lanes_of(Scalar::F32, request.ty.dimensions());
        let (ddx, ddy) =
            (self.take_if(request.says("Grad"), request, slope)?, self.take_if(request.says("Grad"), request, slope)?);
        let offset = self.take_offset(request)?;
        let clamp = self.take_if(request.says("Clamp"), request, Type::F32)?;
        let (ty, output) = self.take_sparse(request, if reference == NONE { request.ty.element } else { Type::F32 })?;
        let has_derivatives = self.s.profile.stage == Stage::Pixel || self.has_derivative_groups();
        let (texture, sampler) = (request.texture, request.sampler);
        let read = if level == NONE && ddx == NONE && has_derivatives {
            let bias = self.take_if(request.rest.len() > 0, request, Type::F32)?;
            self.b.op(Op::Sample, ty, &[texture, sampler, coordinate, reference, bias, offset, clamp])
        } else {
            if level == NONE && ddx == NONE {
                level = self.b.number(Type::F32, 0.0);
            }
            self.b.op(Op::SampleLevel, ty, &[texture, sampler, coordinate, reference, level, ddx, ddy, offset, clamp])
        };
        self.delivered(read, output)
    }
}
