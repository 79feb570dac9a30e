//! The macros that DXC defines.

use std::fmt::Write;

use crate::glsl::Api;
use crate::hlsl::{Profile, Version};
use crate::{Options, Target};

/// The date and time are unknown on purpose: the same input must give the same output.
const FIXED: &str = "\
#define __hlsl_dx_compiler 1
#define __chiaro__ 1
#define __DXC_VERSION_MAJOR 1
#define __DXC_VERSION_MINOR 8
#define __DXC_VERSION_RELEASE 2407
#define __DXC_VERSION_COMMITS 0
#define __SHADER_STAGE_PIXEL 0
#define __SHADER_STAGE_VERTEX 1
#define __SHADER_STAGE_GEOMETRY 2
#define __SHADER_STAGE_HULL 3
#define __SHADER_STAGE_DOMAIN 4
#define __SHADER_STAGE_COMPUTE 5
#define __SHADER_STAGE_LIBRARY 6
#define __SHADER_STAGE_MESH 13
#define __SHADER_STAGE_AMPLIFICATION 14
#define __SHADER_TARGET_MAJOR 6
#define __clang__ 1
#define __clang_major__ 3
#define __clang_minor__ 7
#define __clang_patchlevel__ 0
#define __llvm__ 1
#define __GNUC__ 4
#define __GNUC_MINOR__ 2
#define __LITTLE_ENDIAN__ 1
#define __FLT_MAX__ 3.40282347e+38F
#define __FLT_MIN__ 1.17549435e-38F
#define __FLT_EPSILON__ 1.19209290e-7F
#define __DATE__ \"??? ?? ????\"
#define __TIME__ \"??:??:??\"
";

/// The macros that only SPIR-V has: a mark, and the two halves of its version.
pub const FOR_SPIRV: [&str; 3] = ["__spirv__", "__SPIRV_MAJOR_VERSION__", "__SPIRV_MINOR_VERSION__"];

/// The `#define` lines that a compile starts with.
pub fn macros(options: &Options, target: Target) -> String {
    let mut text = String::with_capacity(FIXED.len() + 256) + FIXED;
    let mut define = |name: &str, value: u32| {
        let _ = writeln!(text, "#define {name} {value}");
    };
    let year = match options.hlsl.version {
        Version::V2016 => 2016,
        Version::V2017 => 2017,
        Version::V2018 => 2018,
        Version::V2021 => 2021,
        Version::V202x => 2029,
    };
    let stage = match options.hlsl.profile {
        // DXIL numbers stages as the IR does, but with libraries at 6.
        Profile::Shader(stage) => stage as u32 + u32::from(stage as u32 >= 6),
        Profile::Library => 6,
        Profile::Inferred => 16,
    };
    define("__HLSL_VERSION", year);
    define("__SHADER_TARGET_STAGE", stage);
    define("__SHADER_TARGET_MINOR", options.hlsl.shader_model);
    if options.hlsl.native_16bit {
        define("__HLSL_ENABLE_16_BIT", 1);
    }
    if target == Target::Spirv {
        let version = options.spirv.target.spirv;
        FOR_SPIRV.into_iter().zip([1, version.0, version.1]).for_each(|(name, value)| define(name, value.into()));
    }
    text
}

/// The `#define` lines that GLSL starts with. The preprocessor adds those of the version and the extensions.
pub fn for_glsl(options: &Options, language: &crate::Language) -> String {
    let mut text = format!("#define {} 100\n", if options.glsl.api == Api::Vulkan { "VULKAN" } else { "GL_SPIRV" });
    if let &crate::Language::Glsl(stage) = language
        && let Some(name) = options.for_glsl(stage).stage.and_then(chiaro_glsl::stage_macro)
    {
        text.extend(["#define ", name, " 1\n"]);
    }
    text
}
