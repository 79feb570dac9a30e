#[path = "../../../chiaro-hlsl-interface/tests/interface/compile.rs"]
mod compile;
mod methods;
mod typing;
mod values;

use chiaro_hlsl::{Options, Profile};

fn library() -> Options {
    Options { profile: Profile::Library, shader_model: 8, ..Options::default() }
}
