//! `OpTypeImage` and `OpTypeSampledImage`.

use crate::facts::{Class, Site, Type};
use chiaro_spirv_words::dim::*;
use chiaro_spirv_words::image_format::*;
use chiaro_spirv_words::{capability, op};

#[derive(Clone, Copy)]
pub struct ImageType<'a> {
    pub component: &'a Type<'a>,
    pub dim: u32,
    pub depth: u32,
    pub arrayed: bool,
    pub multisampled: bool,
    pub sampled: u32,
    pub format: u32,
}

impl<'a> ImageType<'a> {
    /// The operands of an image type, or of a sampled image type's image.
    pub fn of(at: Site<'a>, ty: &Type) -> ImageType<'a> {
        let image = at.ty(if ty.op == op::TypeSampledImage { ty.arg(0) } else { ty.id });
        let [component, dim, depth, arrayed, multisampled, sampled, format] =
            std::array::from_fn(|index| image.arg(index));
        ImageType {
            component: at.facts.ty(component),
            dim,
            depth,
            arrayed: arrayed != 0,
            multisampled: multisampled != 0,
            sampled,
            format,
        }
    }

    /// The coordinates within one layer.
    pub fn plane_size(&self) -> u32 {
        match self.dim {
            Dim1D | Buffer => 1,
            Dim3D | Cube => 3,
            _ => 2,
        }
    }

    /// The class and width of the values that the format converts to.
    pub fn format_type(&self) -> Option<(Class, u32)> {
        match self.format {
            Unknown => None,
            Rgba32i..=R8i => Some((Class::SIGNED, 32)),
            Rgba32ui..=R8ui => Some((Class::UNSIGNED, 32)),
            R64i => Some((Class::SIGNED, 64)),
            R64ui => Some((Class::UNSIGNED, 64)),
            _ => Some((Class::FLOAT, 32)),
        }
    }
}

pub fn check_image_type(at: Site) {
    let image = ImageType::of(at, at.ty(at.inst.result));
    let component = image.component;
    let wide = component.op == op::TypeInt && component.width == 64;
    check!(
        at,
        image.depth <= 2 && image.sampled <= 2 && at.arg(3) <= 1 && at.arg(4) <= 1,
        "Depth and Sampled go up to 2, and Arrayed and MS up to 1"
    );
    if at.vulkan {
        let half = component.op == op::TypeFloat && component.width == 16 && at.has(capability::Float16ImageAMD);
        let fits = wide || half || (component.is_scalar(Class::NUMBER) && component.width == 32);
        vulkan!(at, "OpTypeImage-04656", fits, "the sampled type must be a 32-bit number or a 64-bit integer");
        vulkan!(at, "OpTypeImage-04657", image.sampled != 0, "Sampled must be 1 or 2");
        vulkan!(at, "OpTypeImage-09638", image.dim != Rect, "Vulkan has no Rect images");
        vulkan!(at, "OpTypeImage-06214", image.dim != SubpassData || !image.arrayed, "subpass data cannot be arrayed");
        let converts = |(class, width): (Class, u32)| {
            (class == Class::FLOAT) == (component.class == Class::FLOAT) && (half || width == component.width)
        };
        vulkan!(
            at,
            "Image-04965",
            image.format_type().is_none_or(converts),
            "the format does not convert to the sampled type"
        );
    } else if at.opencl {
        check!(at, component.op == op::TypeVoid, "in OpenCL, the sampled type must be void");
        check!(
            at,
            !image.arrayed || matches!(image.dim, Dim1D | Dim2D),
            "in OpenCL, only 1D and 2D images can be arrayed"
        );
        check!(at, !image.multisampled && image.sampled == 0, "in OpenCL, MS and Sampled must be 0");
        check!(at, at.args.len() > 7, "in OpenCL, an image needs an access qualifier");
    } else {
        check!(
            at,
            component.op == op::TypeVoid || component.is_scalar(Class::NUMBER),
            "the sampled type must be void or a number"
        );
    }
    if matches!(image.dim, SubpassData | TileImageDataEXT) {
        check!(at, vuid = "OpTypeImage-06214", image.sampled == 2, "an attachment must have Sampled 2");
        check!(at, image.format == Unknown, "an attachment's format must be Unknown");
        let plain = component.op != op::TypeVoid && image.depth == 0 && !image.arrayed;
        check!(at, image.dim == SubpassData || plain, "a tile image needs a sampled type, and Depth and Arrayed of 0");
    } else if image.multisampled && image.sampled == 2 {
        check!(
            at,
            at.has(capability::StorageImageMultisample),
            "this image needs the capability StorageImageMultisample"
        );
    }
}

pub fn check_sampled_image_type(at: Site) {
    let ty = at.ty(at.arg(0));
    require!(at, ty.op == op::TypeImage, "%{} is not an image type", at.arg(0));
    let image = ImageType::of(at, ty);
    check!(at, vuid = "OpTypeImage-04657", image.sampled <= 1, "a sampled image must have Sampled 0 or 1");
    check!(at, image.dim != Buffer || !at.since(6), "from SPIR-V 1.6, a buffer cannot be a sampled image");
}
