//! What the front end is told.

use chiaro_ir::{Denormals, Stage};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Version {
    V2016,
    V2017,
    V2018,
    #[default]
    V2021,
    V202x,
}

/// Some declarations and checks hold for one target only.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Target {
    #[default]
    Dxil,
    Spirv,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Profile {
    Shader(Stage),
    Library,
    /// One shader, whose stage its `[shader]` attribute or the rest of its declaration gives.
    #[default]
    Inferred,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DefaultLinkage {
    Internal,
    External,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Options {
    pub version: Version,
    pub target: Target,
    pub profile: Profile,
    /// The `n` of Shader Model 6.n. `lib_6_x` is 15.
    pub shader_model: u32,
    pub entry: String,
    pub native_16bit: bool,
    /// Whether matrices are row-major unless the source says otherwise.
    pub row_major: bool,
    /// Whether SPIR-V's raw buffers hold matrices by rows, as old versions of DXC had it.
    pub legacy_buffer_matrix_order: bool,
    pub denormals: Denormals,
    /// `-Gec`: uniforms can be written, and old semantics are read as system values.
    pub backward_compatible: bool,
    /// Whether a library exports functions that say neither `static` nor `export`. The default follows the profile.
    pub default_linkage: Option<DefaultLinkage>,
    /// The values of `-exports`.
    pub exports: Vec<String>,
    pub export_shaders_only: bool,
    /// Whether ray payloads carry access qualifiers. The default follows the shader model.
    pub payload_qualifiers: Option<bool>,
    /// Whether blocks and variables are described for a debugger.
    pub debug_info: bool,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            version: Version::default(),
            target: Target::default(),
            profile: Profile::default(),
            shader_model: 0,
            entry: "main".into(),
            native_16bit: false,
            row_major: false,
            legacy_buffer_matrix_order: false,
            denormals: Denormals::Any,
            backward_compatible: false,
            default_linkage: None,
            exports: Vec::new(),
            export_shaders_only: false,
            payload_qualifiers: None,
            debug_info: false,
        }
    }
}
