//! The pieces of a ray-tracing pipeline that a library can declare. The IR and DXIL's modules know nothing of each
//! other, and differ only in the form of a root signature.

#[derive(Clone, Debug, PartialEq)]
pub enum Kind<RootSignature> {
    StateObjectConfig {
        flags: u32,
    },
    GlobalRootSignature(RootSignature),
    LocalRootSignature(RootSignature),
    Association {
        subobject: String,
        exports: Vec<String>,
    },
    ShaderConfig {
        max_payload_bytes: u32,
        max_attribute_bytes: u32,
    },
    /// With flags, it is `RaytracingPipelineConfig1`.
    PipelineConfig {
        max_recursion_depth: u32,
        flags: Option<u32>,
    },
    HitGroup {
        procedural: bool,
        any_hit: String,
        closest_hit: String,
        intersection: String,
    },
}

impl<RootSignature> Kind<RootSignature> {
    /// Direct3D's number for the kind.
    pub fn number(&self) -> u32 {
        match self {
            Kind::StateObjectConfig { .. } => 0,
            Kind::GlobalRootSignature(_) => 1,
            Kind::LocalRootSignature(_) => 2,
            Kind::Association { .. } => 8,
            Kind::ShaderConfig { .. } => 9,
            Kind::PipelineConfig { flags: None, .. } => 10,
            Kind::HitGroup { .. } => 11,
            Kind::PipelineConfig { flags: Some(_), .. } => 12,
        }
    }

    /// The same, with a root signature in another form.
    pub fn convert<T, E>(self, convert: impl FnOnce(RootSignature) -> Result<T, E>) -> Result<Kind<T>, E> {
        use Kind::*;
        Ok(match self {
            GlobalRootSignature(signature) => GlobalRootSignature(convert(signature)?),
            LocalRootSignature(signature) => LocalRootSignature(convert(signature)?),
            StateObjectConfig { flags } => StateObjectConfig { flags },
            Association { subobject, exports } => Association { subobject, exports },
            ShaderConfig { max_payload_bytes, max_attribute_bytes } => {
                ShaderConfig { max_payload_bytes, max_attribute_bytes }
            }
            PipelineConfig { max_recursion_depth, flags } => PipelineConfig { max_recursion_depth, flags },
            HitGroup { procedural, any_hit, closest_hit, intersection } => {
                HitGroup { procedural, any_hit, closest_hit, intersection }
            }
        })
    }
}
