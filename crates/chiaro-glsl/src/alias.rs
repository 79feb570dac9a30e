//! NVIDIA's extensions that Khronos later adopted. Their names are read as the later ones.

use chiaro_pp::{Token, TokenKind};
use chiaro_source::Interner;
use rustc_hash::FxHashMap;

use crate::profile::Profile;

/// Each extension, and the one that it stands for.
pub const ADOPTED: [(&str, &str); 3] = [
    ("NV_ray_tracing", "EXT_ray_tracing"),
    ("NV_fragment_shader_barycentric", "EXT_fragment_shader_barycentric"),
    ("NV_mesh_shader", "EXT_mesh_shader"),
];

/// For each of [`ADOPTED`], the names that end in `NV` there and in `EXT` later. `*` stands for any rest.
const NAMES: [&str; 3] = [
    "accelerationStructure rayPayload rayPayloadIn callableData callableDataIn hitAttribute shaderRecord \
     executeCallable reportIntersection ignoreIntersection terminateRay gl_Launch* gl_InstanceCustomIndex gl_World* \
     gl_Object* gl_RayTmin gl_IncomingRayFlags gl_HitKind gl_RayFlags*",
    "pervertex gl_BaryCoord*",
    "perprimitive gl_MeshVertices gl_MeshPrimitives",
];

fn later_name(name: &str, profile: &Profile) -> Option<String> {
    let stem = name.strip_suffix("NV")?;
    let is_stem = |listed: &str| listed.strip_suffix('*').map_or(stem == listed, |start| stem.starts_with(start));
    let mut enabled = ADOPTED.iter().zip(NAMES).filter(|(names, _)| profile.ever_enables(names.0));
    match stem {
        "trace" if profile.ever_enables(ADOPTED[0].0) => Some("traceRayEXT".into()),
        "gl_RayFlagsSkipBuiltinPrimitives" => None,
        "gl_HitT" => Some("gl_RayTmaxNV".into()),
        _ => enabled.any(|(_, names)| names.split(' ').any(is_stem)).then(|| format!("{stem}EXT")),
    }
}

pub fn rename(tokens: &mut [Token], names: &mut Interner, profile: &Profile) {
    if !ADOPTED.iter().any(|names| profile.ever_enables(names.0)) {
        return;
    }
    let mut renamed = FxHashMap::default();
    for token in tokens.iter_mut().filter(|token| token.kind == TokenKind::Word) {
        let old = token.text;
        token.text = *renamed
            .entry(old)
            .or_insert_with(|| later_name(names.text(old), profile).map_or(old, |it| names.intern(&it)));
    }
}
