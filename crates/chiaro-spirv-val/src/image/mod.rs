//! Image types, and the instructions that sample, read, write and query images.

mod operands;
mod processing;
mod types;

pub use processing::check_use as check_processing_use;
pub use types::{check_image_type, check_sampled_image_type};

use crate::facts::{Class, Site, Stages, Type};
use crate::report::name;
use chiaro_spirv_words::dim::*;
use chiaro_spirv_words::op::*;
use chiaro_spirv_words::{Kind, capability, image_format, storage_class};
use types::ImageType;

/// What an instruction does with texels.
#[derive(Clone, Copy, PartialEq)]
enum Verb {
    Sample { explicit_lod: bool, projects: bool },
    Gather,
    Fetch,
    Read,
    Write,
}

#[derive(Clone, Copy)]
struct Access<'a> {
    verb: Verb,
    compares: bool,
    image: ImageType<'a>,
    texel: &'a Type<'a>,
}

#[inline]
pub fn check(at: Site) {
    match at.op {
        ImageSampleImplicitLod..=ImageWrite | ImageGatherQCOM => access(at, at.op, at.result()),
        ImageSparseSampleImplicitLod..=ImageSparseDrefGather | ImageSparseRead => sparse(at),
        SampledImage => sampled_image(at),
        Image => {
            check!(at, at.operand(0).arg(0) == at.result().id, "the result must be the sampled image's image type")
        }
        ImageQueryFormat..=ImageQuerySamples => query(at),
        ImageTexelPointer => texel_pointer(at, at.pointee(at.operand(0)), 1),
        UntypedImageTexelPointerEXT => texel_pointer(at, at.ty(at.arg(0)), 2),
        ColorAttachmentReadEXT => {
            let image = ImageType::of(at, at.operand(0));
            check!(at, image.dim == TileImageDataEXT, "the image must be a tile image");
            check_texel(at, image, at.result());
        }
        ImageSampleWeightedQCOM..=ImageBlockMatchGatherSADQCOM => processing::check(at),
        _ => {}
    }
}

/// An `OpSampledImage` can only go straight to an instruction that takes one.
pub fn check_sampled_image_use(at: Site, id: u32) {
    let takes = matches!(
        at.op,
        ImageSampleImplicitLod..=ImageSampleProjDrefExplicitLod | ImageGather | ImageDrefGather | Image | ImageQueryLod
            | ImageSparseSampleImplicitLod..=ImageSparseSampleProjDrefExplicitLod | ImageSparseGather | ImageSparseDrefGather
            | CopyObject | ColorAttachmentReadEXT..
    );
    let stored = (matches!(at.op, Store | Phi | Select) && at.has(capability::BindlessTextureNV))
        || (at.op == Phi && at.options.before_hlsl_legalization);
    check!(at, takes || stored, "Op{} cannot take the sampled image %{id}", at.name());
}

fn sparse(at: Site) {
    let plain = match at.op {
        ImageSparseSampleProjImplicitLod..=ImageSparseSampleProjDrefExplicitLod => {
            return at.fail("", format_args!("Op{} is reserved", at.name()));
        }
        ImageSparseRead => ImageRead,
        opcode => opcode - ImageSparseSampleImplicitLod + ImageSampleImplicitLod,
    };
    let result = at.result();
    let fits = result.op == TypeStruct && result.args.len() == 2 && at.ty(result.arg(0)).is_scalar(Class::INT);
    require!(at, fits, "the result must be a struct of an integer and a texel");
    access(at, plain, at.facts.ty(result.arg(1)));
}

/// `opcode` is the instruction's, or that of its counterpart if it is sparse.
fn access<'a>(at: Site<'a>, opcode: u32, texel: &'a Type<'a>) {
    let (verb, compares, mask_at) = match opcode {
        ImageFetch => (Verb::Fetch, false, 2),
        ImageRead => (Verb::Read, false, 2),
        ImageWrite => (Verb::Write, false, 3),
        ImageGather | ImageDrefGather => (Verb::Gather, opcode == ImageDrefGather, 3),
        ImageGatherQCOM => (Verb::Gather, false, 4),
        // The eight sampling opcodes count through these three choices.
        _ => {
            let [explicit_lod, compares, projects] = [1, 2, 4].map(|bit| (opcode - ImageSampleImplicitLod) & bit != 0);
            (Verb::Sample { explicit_lod, projects }, compares, 2 + usize::from(compares))
        }
    };
    let image = ImageType::of(at, at.operand(0));
    let texel = if verb == Verb::Write { at.operand(2) } else { texel };
    let access = Access { verb, compares, image, texel };
    check_texel(at, image, texel);
    check!(at, !compares || image.component.op != TypeVoid, "a depth comparison needs an image with a sampled type");
    check!(at, image.dim != TileImageDataEXT, "a tile image can only be read as an attachment");
    vulkan!(at, "OpImage-04777", !compares || image.dim != Dim3D, "a depth comparison cannot use a 3D image");

    let mut coordinates = image.plane_size() + u32::from(image.arrayed);
    match verb {
        Verb::Sample { projects, .. } => {
            coordinates += u32::from(projects);
            let flat = matches!(image.dim, Dim1D | Dim2D | Dim3D | Rect) && !image.arrayed;
            check!(at, !projects || flat, "a projected image must be 1D, 2D, 3D or Rect, and not arrayed");
            check!(
                at,
                at.operand(1).class == Class::FLOAT || at.has(capability::Kernel),
                "the coordinate must be of floats"
            );
        }
        Verb::Gather => gather(at, access),
        Verb::Fetch => check!(
            at,
            image.dim != Cube && image.sampled == 1,
            "a fetched image must have Sampled 1, and not be a cube"
        ),
        Verb::Read | Verb::Write => {
            coordinates = if image.dim == Cube { 3 } else { coordinates };
            storage(at, access);
        }
    }
    if matches!(verb, Verb::Sample { .. } | Verb::Gather) {
        check!(at, !image.multisampled, "a multisampled image cannot be sampled");
    }
    if !matches!(verb, Verb::Read | Verb::Write) {
        let count = if compares && verb != Verb::Gather { 1 } else { 4 };
        check!(at, texel.count == count, "the texel must have {count} components");
    }
    check!(at, at.operand(1).count >= coordinates, "the coordinate needs at least {coordinates} components");
    operands::check(at, access, at.args_from(mask_at));
}

fn check_texel(at: Site, image: ImageType, texel: &Type) {
    require!(at, texel.is_scalar_or_vector(Class::NUMBER), "a texel must be a scalar or vector of numbers");
    check!(
        at,
        image.component.op == TypeVoid || texel.scalar == image.component.id,
        "the texel must be of the image's sampled type"
    );
}

fn gather(at: Site, access: Access) {
    check!(
        at,
        vuid = "OpImage-04777",
        matches!(access.image.dim, Dim2D | Cube | Rect),
        "a gathered image must be 2D, Cube or Rect"
    );
    vulkan!(
        at,
        "OpImageGather-04664",
        access.compares || at.is_constant(at.arg(2)),
        "the component must be a constant"
    );
    if at.op == ImageGatherQCOM
        && let Some(mode) = at.integer(at.arg(3))
    {
        let mode = Kind::GatherModes.enumerant(mode as u32);
        let needed = if mode.is_some_and(|mode| mode.value() == 0) {
            capability::ImageGatherLinearQCOM
        } else {
            capability::ImageGatherExtendedModesQCOM
        };
        check!(at, mode.is_some() && at.has(needed), "the mode must be a gather mode whose capability is declared");
    }
}

fn storage(at: Site, Access { verb, image, texel, .. }: Access) {
    use capability::*;
    require!(at, image.sampled != 1, "an image with Sampled 1 cannot be read or written");
    let needs = |applies: bool, capability: u32| {
        check!(
            at,
            !applies || at.has(capability),
            "access to this image needs the capability {}",
            name(Kind::Capability, capability)
        );
    };
    if image.sampled == 2 {
        needs(image.dim == Dim1D, Image1D);
        needs(image.dim == Rect, ImageRect);
        needs(image.dim == Buffer, ImageBuffer);
        needs(image.dim == Cube && image.arrayed, ImageCubeArray);
        needs(image.multisampled && image.arrayed, ImageMSArray);
    }
    let formatless = at.vulkan && image.format == image_format::Unknown && image.dim != SubpassData;
    needs(formatless, if verb == Verb::Read { StorageImageReadWithoutFormat } else { StorageImageWriteWithoutFormat });
    if verb == Verb::Read {
        vulkan!(at, "Result-04780", texel.count == 4, "the texel must have 4 components");
        let fits = if image.depth == 1 { texel.is_scalar(Class::FLOAT) } else { texel.count == 4 };
        check!(at, !at.opencl || fits, "OpenCL reads one float from a depth image, and 4 components from any other");
    }
    if image.dim == SubpassData {
        check!(at, at.op == ImageRead, "subpass data can only be read with OpImageRead");
        at.only_in(Stages::FRAGMENT, "", "subpass data");
        let coordinate = at.def(at.arg(1));
        let zero = matches!(coordinate.opcode, ConstantNull | ConstantComposite | ConstantCompositeReplicateEXT)
            && coordinate.args.iter().all(|&id| at.integer(id) == Some(0));
        vulkan!(at, "SubpassData-04660", zero, "the coordinate of subpass data must be the constant (0, 0)");
    }
}

fn sampled_image(at: Site) {
    let (wanted, given) = (at.ty(at.result().arg(0)), at.operand(0));
    let alike = wanted.args.len() == given.args.len()
        && (0..given.args.len()).all(|index| index == 2 || wanted.arg(index) == given.arg(index));
    check!(at, alike, "the image's type must be the result's image type, apart from Depth");
    let image = ImageType::of(at, given);
    check!(
        at,
        vuid = "OpTypeSampledImage-06671",
        image.sampled <= 1 && image.dim != SubpassData,
        "the image cannot be sampled"
    );
}

fn query(at: Site) {
    let image = ImageType::of(at, at.operand(0));
    let has_levels = matches!(image.dim, Dim1D | Dim2D | Dim3D | Cube);
    match at.op {
        ImageQuerySizeLod | ImageQueryLod | ImageQueryLevels => {
            check!(at, has_levels, "the image must be 1D, 2D, 3D or Cube");
            check!(at, at.op != ImageQuerySizeLod || !image.multisampled, "the image cannot be multisampled");
            vulkan!(at, "OpImageQuerySizeLod-04659", image.sampled == 1, "the image must have Sampled 1");
        }
        ImageQuerySize => {
            let one_level =
                if has_levels { image.multisampled || image.sampled != 1 } else { matches!(image.dim, Buffer | Rect) };
            check!(at, one_level, "the image must be a buffer or a rectangle, or multisampled, or not have Sampled 1");
        }
        ImageQuerySamples => {
            check!(at, image.dim == Dim2D && image.multisampled, "the image must be 2D and multisampled")
        }
        _ => check!(at, image.dim != TileImageDataEXT, "a tile image cannot be queried"),
    }
    match at.op {
        ImageQuerySizeLod | ImageQuerySize => {
            let count = if image.dim == Cube { 2 } else { image.plane_size() } + u32::from(image.arrayed);
            check!(at, at.result().count == count, "the result must have {count} components");
        }
        ImageQueryLod => {
            let coordinate = at.operand(1);
            check!(
                at,
                coordinate.class == Class::FLOAT || at.has(capability::Kernel),
                "the coordinate must be of floats"
            );
            check!(
                at,
                coordinate.count >= image.plane_size(),
                "the coordinate needs at least {} components",
                image.plane_size()
            );
        }
        _ => {}
    }
}

fn texel_pointer(at: Site, ty: &Type, coordinate: usize) {
    use image_format::*;
    require!(at, ty.op == TypeImage, "the image must have an image type");
    let (image, result) = (ImageType::of(at, ty), at.result());
    let texel = at.pointee(result);
    check!(at, result.storage() == storage_class::Image, "the result must point into Image storage");
    let halves = at.has(capability::AtomicFloat16VectorNV)
        && texel.is_vector()
        && texel.width == 16
        && matches!((texel.count, image.format), (2, Rg16f) | (4, Rgba16f));
    check!(
        at,
        result.op != TypePointer || halves || texel.is(image.component),
        "the result must point to the image's sampled type"
    );
    check!(at, !matches!(image.dim, SubpassData | TileImageDataEXT), "an attachment's texels have no pointers");
    check!(at, !image.arrayed || matches!(image.dim, Dim1D | Dim2D | Cube), "an arrayed image must be 1D, 2D or Cube");
    let count = image.plane_size() + u32::from(image.arrayed && image.dim != Cube);
    check!(at, at.operand(coordinate).count == count, "the coordinate must have {count} components");
    check!(
        at,
        image.multisampled || at.integer(at.arg(coordinate + 1)) == Some(0),
        "without multisampling, the sample must be the constant 0"
    );
    let vuid =
        if at.op == ImageTexelPointer { "OpImageTexelPointer-04658" } else { "OpUntypedImageTexelPointerEXT-11416" };
    vulkan!(
        at,
        vuid,
        halves || matches!(image.format, R64i | R64ui | R32f | R32i | R32ui),
        "the format must be R64i, R64ui, R32f, R32i or R32ui"
    );
}
