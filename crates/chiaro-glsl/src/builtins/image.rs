//! Loading, storing and querying images.

use chiaro_ir::resource::HandleFlags;
use chiaro_ir::{GlobalKind, Op, Scalar, Shape, Space, Type, Value};
use chiaro_source::Result;
use chiaro_spirv_words::image_format::{R32f, R32i, R32ui, R64i, R64ui};

use super::Call;
use super::texture::Request;
use crate::shader::Parser;
use crate::word::Qualifier as Q;

impl Parser<'_, '_, '_> {
    /// `marks` are the image's qualifiers.
    pub(super) fn image_function(&mut self, request: &mut Request<'_>, marks: Q) -> Result<Option<Value>> {
        let (image, texel) = (request.texture, request.ty.element);
        let barred = match request.name {
            "imageSize" => {
                let size = self.size(request, Value::ABSENT);
                return self.finished(request, size);
            }
            "imageSamples" if request.is(HandleFlags::MULTISAMPLED) => {
                let count = self.count(Op::TextureSamples, image);
                return self.finished(request, count);
            }
            "imageLoad" | "sparseImageLoadARB" => Q::WRITE_ONLY,
            "imageStore" => Q::READ_ONLY,
            name if name.starts_with("imageAtomic") => Q::READ_ONLY | Q::WRITE_ONLY,
            _ => return Ok(None),
        };
        if marks.intersects(barred) {
            bail!(request.at, "'{}' cannot be used on an image that is {}", request.name, (marks & barred).keyword());
        }
        // A cube array's faces and layers share one coordinate.
        let lanes = if request.ty.shape == Shape::TextureCube { 3 } else { request.coordinate_lanes() };
        let coordinate = self.take(request, Type::lanes_of(Scalar::I32, lanes))?;
        let sample = self.take_if(request.is(HandleFlags::MULTISAMPLED), request, Type::I32)?;
        let result = match request.name.strip_prefix("imageAtomic") {
            Some(operation) => {
                let scalar = texel.numeric_part();
                let declared = self.declaration_of(image).map(|it| &self.b.cx.globals[it.0].kind);
                if self.b.func.definition(image).is_some_and(|it| it.op == Op::Param)
                    || matches!(declared, Some(GlobalKind::Resource(it)) if ![R32f, R32i, R32ui, R64i, R64ui].map(Some).contains(&it.image_format))
                {
                    bail!(request.at, "an atomic needs an image whose format has one channel of 32 or 64 bits");
                }
                let mut args =
                    vec![self.b.op(Op::TexelAddress, scalar.pointer(Space::Texel), &[image, coordinate, sample])];
                let values = usize::from(operation != "Load") + usize::from(operation == "CompSwap");
                while request.rest.len() > 0 {
                    args.push(self.take(request, if args.len() <= values { scalar } else { Type::I32 })?);
                }
                self.atomic(
                    operation,
                    &Call { ty: if operation == "Store" { Type::VOID } else { scalar }, args: &args, at: request.at },
                )?
            }
            None if request.name == "imageStore" => {
                let value = self.take(request, texel)?;
                self.b.op(Op::TexelStore, Type::VOID, &[image, coordinate, sample, value])
            }
            None => {
                let (ty, output) = self.take_sparse(request, texel)?;
                let read = self.b.op(Op::TexelLoad, ty, &[image, coordinate, sample, Value::ABSENT]);
                self.delivered(read, output)?
            }
        };
        self.finished(request, result)
    }
}
