//! Qualcomm's image processing, whose textures and samplers are decorated for it.

use crate::facts::{Facts, Site};
use crate::report::name;
use chiaro_spirv_words::decoration::{BlockMatchSamplerQCOM, BlockMatchTextureQCOM, WeightTextureQCOM};
use chiaro_spirv_words::op::*;
use chiaro_spirv_words::{Kind, capability};

pub fn check(at: Site) {
    let (operands, decorations): (&[usize], &[u32]) = match at.op {
        ImageSampleWeightedQCOM => (&[2], &[WeightTextureQCOM]),
        ImageBlockMatchWindowSSDQCOM | ImageBlockMatchWindowSADQCOM => {
            (&[0, 2], &[BlockMatchTextureQCOM, BlockMatchSamplerQCOM])
        }
        ImageBlockMatchSSDQCOM
        | ImageBlockMatchSADQCOM
        | ImageBlockMatchGatherSSDQCOM
        | ImageBlockMatchGatherSADQCOM => (&[0, 2], &[BlockMatchTextureQCOM]),
        _ => return,
    };
    for id in operands.iter().map(|&index| at.arg(index)) {
        for (part, &decoration) in decorations.iter().enumerate() {
            let decorated = at.decorations.has(source(&at, id, part), decoration);
            check!(
                at,
                decorated,
                "%{id} must be loaded from a variable decorated {}",
                name(Kind::Decoration, decoration)
            );
        }
    }
}

/// The variable that an image, or `part` of a sampled image, is loaded from.
fn source(facts: &Facts, id: u32, part: usize) -> u32 {
    let def = facts.def(id);
    let load = if def.opcode == SampledImage { facts.def(def.arg(part)) } else { def };
    if load.opcode == Load { load.arg(0) } else { 0 }
}

pub fn check_use(at: Site, id: u32) {
    let samples = matches!(at.op, ImageSampleImplicitLod..=ImageSparseRead);
    if samples
        && at.has_any(&[
            capability::TextureSampleWeightedQCOM,
            capability::TextureBlockMatchQCOM,
            capability::TextureBlockMatch2QCOM,
        ])
    {
        let decorated =
            [WeightTextureQCOM, BlockMatchTextureQCOM].iter().any(|&kind| at.decorations.has(source(&at, id, 0), kind));
        check!(at, !decorated, "%{id} is decorated for image processing, so it has no other use");
    }
}
