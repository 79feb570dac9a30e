//! What a caller decides about the output.

/// Plain data; the default is a Shader Model 6.0 shader.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// The `x` of Shader Model 6.x, up to 8, or [`Options::OFFLINE_LIBRARY`].
    pub shader_model_minor: u32,
    /// Whether the output is a library. Otherwise the module has one entry, which gives the stage.
    pub library: bool,
    /// `-validator-version`. `(0, 0)` marks a module that is not to be validated; the default is 1.8.
    pub validator_version: Option<(u32, u32)>,
    /// `-Vd`: neither validate nor sign.
    pub skip_validation: bool,
    /// `-enable-16bit-types`.
    pub native_16bit: bool,
    /// `-Od`, which the module records.
    pub optimisations_disabled: bool,
    /// `-Gis`: every float operation is precise.
    pub ieee_strict: bool,
    /// `-all-resources-bound`.
    pub all_resources_bound: bool,
    /// `-res-may-alias`.
    pub resources_may_alias: bool,
    /// `-auto-binding-space`. A library without it leaves unbound resources to the linker.
    pub auto_binding_space: Option<u32>,
    /// `-flegacy-resource-reservation`: unused resources keep their explicit registers from others.
    pub legacy_resource_reservation: bool,
    /// `-pack-optimized`, in place of prefix-stable signature packing.
    pub pack_optimized: bool,
    /// Whether the container goes without its reflection part.
    pub strip_reflection: bool,
    /// Whether the container goes without its root signature.
    pub strip_root_signature: bool,
    /// Whether root signatures are written as version 1.0, not 1.1.
    pub root_signature_1_0: bool,
}

impl Options {
    /// The minor version of `lib_6_x`, a library that is only for linking.
    pub const OFFLINE_LIBRARY: u32 = 15;
}
