mod compile;
mod entries;
mod faults;
mod libraries;
mod signatures;
mod uniforms;

use chiaro_hlsl::{Options, Profile, Target};
use chiaro_ir::Stage;

fn shader(stage: Stage) -> Options {
    Options { profile: Profile::Shader(stage), shader_model: 6, ..Options::default() }
}

fn vulkan(stage: Stage) -> Options {
    Options { target: Target::Spirv, ..shader(stage) }
}

fn library(shader_model: u32) -> Options {
    Options { profile: Profile::Library, shader_model, ..Options::default() }
}
