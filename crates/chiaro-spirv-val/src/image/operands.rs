//! Image operands.

use super::{Access, Verb};
use crate::facts::{Class, Site};
use crate::report::name;
use crate::signature::{F32, FLOATS, I32, INTS, check_id, check_memory_scope};
use chiaro_spirv_words::image_operands::*;
use chiaro_spirv_words::{Kind, capability, dim, grammar};

const OFFSETS: u32 = ConstOffset | Offset | ConstOffsets | Offsets;

/// `words` are the mask, if there is one, and its parameters.
pub fn check(at: Site, access: Access, words: &[u32]) {
    let (mask, mut parameters) = words.split_first().map_or((0, &[][..]), |(&mask, rest)| (mask, rest));
    let Access { verb, image, texel, .. } = access;
    check!(
        at,
        image.multisampled == (mask & Sample != 0),
        "the operand Sample is for multisampled images, which need it"
    );
    check!(at, (mask & OFFSETS).count_ones() <= 1, "there can be only one sort of offset");
    check!(at, mask & (Lod | Grad) != Lod | Grad, "Lod and Grad cannot go together");
    let unsynchronised = mask & (MakeTexelAvailable | MakeTexelVisible) == 0;
    check!(
        at,
        unsynchronised || mask & NonPrivateTexel != 0,
        "making a texel available or visible needs NonPrivateTexel"
    );
    if at.opencl {
        check!(
            at,
            mask & ConstOffset == 0 && (verb != Verb::Write || mask == 0),
            "OpenCL has no ConstOffset, and no operands on a write"
        );
    }
    for bit in grammar::bits(mask) {
        check!(
            at,
            applies(at, access, bit, mask),
            "the operand {} does not apply to this instruction and image",
            name(Kind::ImageOperands, bit)
        );
        let count = Kind::ImageOperands.enumerant(bit).map_or(0, |entry| entry.operands().len());
        let Some((ids, rest)) = parameters.split_at_checked(count) else { return };
        ids.iter().for_each(|&id| check_parameter(at, access, bit, id));
        parameters = rest;
    }

    let signedness = match mask & (SignExtend | ZeroExtend) {
        0 => image.component.class,
        SignExtend => Class::SIGNED,
        ZeroExtend => Class::UNSIGNED,
        _ => return at.fail("", format_args!("SignExtend and ZeroExtend cannot go together")),
    };
    let extends = mask & (SignExtend | ZeroExtend) != 0;
    check!(at, !extends || texel.class.intersects(Class::INT), "only integers can be extended");
    check!(at, mask & ZeroExtend == 0 || texel.class != Class::SIGNED, "ZeroExtend needs an unsigned texel");
    let agrees = image.format_type().is_none_or(|(class, _)| class == Class::FLOAT || class == signedness);
    vulkan!(at, "Image-04965", agrees, "the access must have the signedness of the image's format");
}

fn applies(at: Site, Access { verb, image, .. }: Access, bit: u32, mask: u32) -> bool {
    let implicit = matches!(verb, Verb::Sample { explicit_lod: false, .. });
    let explicit = matches!(verb, Verb::Sample { explicit_lod: true, .. });
    let has_levels = matches!(image.dim, dim::Dim1D | dim::Dim2D | dim::Dim3D | dim::Cube) && !image.multisampled;
    let biased_gather = verb == Verb::Gather && at.has(capability::ImageGatherBiasLodAMD);
    let stored = matches!(verb, Verb::Read | Verb::Write);
    match bit {
        Bias => has_levels && (implicit || biased_gather),
        Lod => {
            has_levels
                && (explicit
                    || biased_gather
                    || verb == Verb::Fetch
                    || (stored && at.has(capability::ImageReadWriteLodAMD)))
        }
        Grad => explicit,
        ConstOffset | Offset => image.dim != dim::Cube,
        ConstOffsets | Offsets => image.dim != dim::Cube && verb == Verb::Gather,
        Sample => stored || verb == Verb::Fetch,
        MinLod => has_levels && (implicit || mask & Grad != 0),
        MakeTexelAvailable => verb == Verb::Write,
        MakeTexelVisible => verb == Verb::Read,
        _ => true,
    }
}

fn check_parameter(at: Site, Access { verb, image, .. }: Access, bit: u32, id: u32) {
    let plane = 1 << image.plane_size();
    let want = match bit {
        Lod if matches!(verb, Verb::Fetch | Verb::Read | Verb::Write) => I32,
        Bias | Lod | MinLod => F32,
        Grad => FLOATS.bits(32).counts(plane),
        ConstOffset => INTS.bits(32).counts(plane).constant(),
        Offset => {
            let allowed =
                verb == Verb::Gather || at.options.allow_offset_texture_operand || at.options.before_hlsl_legalization;
            vulkan!(at, "RuntimeSpirv-Offset-10213", allowed, "only a gather can have an offset that is not constant");
            INTS.bits(32).counts(plane)
        }
        ConstOffsets => I32.vector(2).array(4).constant(),
        Offsets => I32.vector(2).array(4),
        Sample => I32,
        _ => return check_memory_scope(at, id),
    };
    check_id(at, id, &want);
}
