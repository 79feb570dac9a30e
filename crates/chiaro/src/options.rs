//! Everything that a caller decides about a compile.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use chiaro_ir::{Denormals, Stage};
use chiaro_pp::{Define, WarningLevel};
use chiaro_source::{Budget, Limit};

use crate::{DebugOptions, Language, Passes, Target};

/// The options of the HLSL front end.
pub mod hlsl {
    pub use chiaro_hlsl_decl::{DefaultLinkage, Options, Profile, Version};
    pub use chiaro_ir::Denormals;
}

/// The options of the GLSL front end.
pub mod glsl {
    pub use chiaro_glsl::{Api, Options};
}

/// The options of the DXIL writer.
pub mod dxil {
    pub use chiaro_dxil::Options;
}

/// The options of the SPIR-V writer.
pub mod spirv {
    pub use chiaro_spirv::{BufferLayout, Options, RegisterBinding, Shift, Slot, Target, Version};
}

/// The default compiles `main` for Shader Model 6.0 and Vulkan 1.0, at the stage that its declaration gives.
#[derive(Clone, Debug)]
pub struct Options {
    pub defines: Vec<Define>,
    pub include_folders: Vec<String>,
    /// Expands the operands of `##` before pasting them, as FXC does.
    pub legacy_macro_expansion: bool,
    /// A macro that holds the root signature.
    pub root_signature_macro: Option<String>,
    /// The output is only the root signature in the macro that `hlsl.entry` names.
    pub root_signature_only: bool,
    pub optimise: bool,
    pub passes: Passes,
    /// Treats every floating-point operation as `precise`.
    pub ieee_strict: bool,
    /// Lowers ARB programs with no integer or Boolean values.
    pub floats_only: bool,
    pub warnings: Warnings,
    pub debug: DebugOptions,
    /// Its `target` follows each request.
    pub hlsl: hlsl::Options,
    /// Without a stage here, the profile of `hlsl` or the file's name gives it.
    pub glsl: glsl::Options,
    /// GLSL's `min`, `max` and `clamp` prefer the operand that is not NaN.
    pub glsl_nan_clamp: bool,
    /// Its shader model, `library`, `native_16bit` and `ieee_strict` follow the options above.
    pub dxil: dxil::Options,
    /// Its shader model follows `hlsl`.
    pub spirv: spirv::Options,
    /// Replacements for the default limits.
    pub limits: Vec<(Limit, u64)>,
    /// Setting this flag, from any thread, ends the compile with an error.
    pub cancel: Option<Arc<AtomicBool>>,
}

#[derive(Clone, Debug, Default)]
pub struct Warnings {
    pub silenced: bool,
    pub as_errors: bool,
    /// Levels by the name after `-W`. The last that applies wins.
    pub levels: Vec<(String, WarningLevel)>,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            defines: Vec::new(),
            include_folders: Vec::new(),
            legacy_macro_expansion: false,
            root_signature_macro: None,
            root_signature_only: false,
            optimise: true,
            passes: Passes::default(),
            ieee_strict: false,
            floats_only: false,
            warnings: Warnings::default(),
            debug: DebugOptions::default(),
            hlsl: hlsl::Options::default(),
            glsl: glsl::Options::default(),
            glsl_nan_clamp: false,
            dxil: dxil::Options::default(),
            spirv: spirv::Options::default(),
            limits: Vec::new(),
            cancel: None,
        }
    }
}

/// A stage that has profiles of its own.
pub(crate) struct StageProfile {
    pub stage: Stage,
    pub prefix: &'static str,
    pub name: &'static str,
    /// The first `n` of Shader Model 6.n that has it.
    pub since: u32,
}

pub(crate) const STAGES: [StageProfile; 8] = {
    const fn row(stage: Stage, prefix: &'static str, name: &'static str, since: u32) -> StageProfile {
        StageProfile { stage, prefix, name, since }
    }
    [
        row(Stage::Pixel, "ps", "pixel", 0),
        row(Stage::Vertex, "vs", "vertex", 0),
        row(Stage::Geometry, "gs", "geometry", 0),
        row(Stage::Hull, "hs", "hull", 0),
        row(Stage::Domain, "ds", "domain", 0),
        row(Stage::Compute, "cs", "compute", 0),
        row(Stage::Mesh, "ms", "mesh", 5),
        row(Stage::Amplification, "as", "amplification", 5),
    ]
};

const LATEST_SHADER_MODEL: u32 = 8;

impl Options {
    /// The default options for a profile such as `ps_6_0`.
    pub fn for_profile(profile: &str) -> Result<Options, String> {
        let mut options = Options::default();
        options.set_profile(profile).map(|()| options)
    }

    /// Sets the stage and the shader model from a name such as `ps_6_0`, `lib_6_x` or `rootsig_1_1`.
    pub fn set_profile(&mut self, name: &str) -> Result<(), String> {
        let invalid = || {
            format!("invalid profile '{name}': expected one such as ps_6_0, up to Shader Model 6.{LATEST_SHADER_MODEL}")
        };
        self.root_signature_only = matches!(name, "rootsig_1_0" | "rootsig_1_1");
        if self.root_signature_only {
            self.dxil.root_signature_1_0 = name == "rootsig_1_0";
            return Ok(());
        }
        let (prefix, minor) = name.split_once("_6_").ok_or_else(invalid)?;
        let (profile, since) = match STAGES.iter().find(|row| row.prefix == prefix) {
            Some(row) => (hlsl::Profile::Shader(row.stage), row.since),
            None if prefix == "lib" => (hlsl::Profile::Library, 1),
            None => return Err(invalid()),
        };
        self.hlsl.profile = profile;
        self.hlsl.shader_model = match minor.parse() {
            Ok(minor) if minor < since => {
                return Err(format!("invalid profile '{name}': the earliest is {prefix}_6_{since}"));
            }
            Ok(minor) if minor <= LATEST_SHADER_MODEL => minor,
            _ if name == "lib_6_x" => dxil::Options::OFFLINE_LIBRARY,
            _ => return Err(invalid()),
        };
        Ok(())
    }

    /// The earliest profile of a stage such as `pixel`.
    pub fn profile_of_stage(name: &str) -> Result<String, String> {
        let profile = STAGES.iter().find(|row| row.name == name).map(|row| format!("{}_6_{}", row.prefix, row.since));
        profile
            .ok_or_else(|| format!("unknown stage '{name}': expected one of {}", STAGES.map(|row| row.name).join(", ")))
    }

    /// Fails if the options contradict each other.
    pub fn check(&self) -> Result<(), String> {
        let hlsl::Options { shader_model, version, .. } = self.hlsl;
        let old_library = self.hlsl.profile == hlsl::Profile::Library && shader_model < 3;
        let unvalidated = self.dxil.skip_validation || self.dxil.validator_version == Some((0, 0));
        let too_old_a_validator =
            self.dxil.validator_version.is_some_and(|(major, minor)| major == 1 && minor < shader_model);
        let faults = [
            (
                self.hlsl.native_16bit && (shader_model < 2 || version < hlsl::Version::V2018),
                "-enable-16bit-types needs Shader Model 6.2 and HLSL 2018, or later",
            ),
            (self.hlsl.denormals != Denormals::Any && shader_model < 2, "-denorm needs Shader Model 6.2 or later"),
            (self.hlsl.backward_compatible && version > hlsl::Version::V2016, "-Gec needs -HV 2016"),
            (
                self.hlsl.payload_qualifiers == Some(true) && shader_model < 6,
                "-enable-payload-qualifiers needs Shader Model 6.6 or later",
            ),
            (old_library && !unvalidated, "lib_6_1 and lib_6_2 cannot be validated, so they need -Vd"),
            (too_old_a_validator, "the validator version is older than the shader model"),
        ];
        faults.iter().find(|fault| fault.0).map_or(Ok(()), |fault| Err(fault.1.to_owned()))
    }

    pub(crate) fn macro_of_root_signature(&self) -> Option<&str> {
        if self.root_signature_only { Some(&self.hlsl.entry) } else { self.root_signature_macro.as_deref() }
    }

    pub(crate) fn budget(&self) -> Budget {
        let budget =
            self.limits.iter().fold(Budget::default(), |budget, &(limit, most)| budget.with_limit(limit, most));
        match &self.cancel {
            Some(flag) => budget.with_cancel_flag(flag.clone()),
            None => budget,
        }
    }

    pub(crate) fn for_front_end(&self, target: Target) -> hlsl::Options {
        hlsl::Options { target, ..self.hlsl.clone() }
    }

    pub(crate) fn for_optimiser(&self, target: Target) -> chiaro_opt::Options {
        let dxil = target == Target::Dxil;
        chiaro_opt::Options {
            optimise: self.optimise,
            all_precise: self.ieee_strict,
            whole_aggregates: !dxil,
            unroll_small_loops: dxil,
            direct3d_unroll: dxil,
            scalar_target: dxil,
            mixed_handles: dxil && self.hlsl.shader_model == dxil::Options::OFFLINE_LIBRARY,
            must_unroll: dxil && self.hlsl.version > hlsl::Version::V2016,
        }
    }

    /// What the DXIL writer is given. `recorded` are those of a DXIL input. They hold unless a profile is given.
    pub fn for_dxil(&self, recorded: Option<dxil::Options>) -> dxil::Options {
        let native_16bit = self.hlsl.native_16bit || recorded.as_ref().is_some_and(|recorded| recorded.native_16bit);
        if let Some(recorded) = recorded.filter(|_| self.hlsl.profile == hlsl::Profile::Inferred) {
            let dxil::Options {
                strip_reflection, strip_root_signature, skip_validation, optimisations_disabled, ..
            } = self.dxil;
            return dxil::Options {
                strip_reflection,
                strip_root_signature,
                skip_validation,
                optimisations_disabled,
                ..recorded
            };
        }
        let offline = self.hlsl.shader_model == dxil::Options::OFFLINE_LIBRARY;
        dxil::Options {
            shader_model_minor: self.hlsl.shader_model,
            library: self.hlsl.profile == hlsl::Profile::Library,
            validator_version: self.dxil.validator_version.or(offline.then_some((0, 0))),
            native_16bit,
            ieee_strict: self.ieee_strict,
            ..self.dxil.clone()
        }
    }

    pub(crate) fn for_glsl(&self, stage_of_name: Option<Stage>) -> glsl::Options {
        let of_profile = if let hlsl::Profile::Shader(stage) = self.hlsl.profile { Some(stage) } else { None };
        glsl::Options {
            stage: self.glsl.stage.or(of_profile).or(stage_of_name),
            keeps_used: self.glsl.keeps_used || !self.optimise,
            discard_demotes: self.glsl.discard_demotes || self.spirv.target.spirv >= spirv::Version(1, 6),
            ..self.glsl.clone()
        }
    }

    pub(crate) fn for_spirv(&self, language: &Language) -> spirv::Options {
        let given = self.spirv.clone();
        if !matches!(language, Language::Glsl(_)) {
            return spirv::Options { shader_model: Some((6, self.hlsl.shader_model as u8)), ..given };
        }
        spirv::Options {
            layout: spirv::BufferLayout::OpenGl,
            preserve_interface: true,
            preserve_bindings: given.preserve_bindings || !self.optimise,
            unknown_image_format: true,
            finite_math: !self.glsl_nan_clamp,
            ..given
        }
    }
}
