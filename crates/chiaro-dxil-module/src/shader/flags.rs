//! What a shader asks of the device.

macro_rules! shader_flags {
    ($($bit:literal $name:ident $(=> $feature:literal $title:literal)?;)*) => {
        bitflags::bitflags! {
            #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
            pub struct ShaderFlags: u64 { $(const $name = 1 << $bit;)* }
        }

        /// Each flag that is an optional feature, with its bit in the `SFI0` part and its title in a listing.
        pub const FEATURES: &[(ShaderFlags, u32, &str)] = &[$($((ShaderFlags::$name, $feature, $title),)?)*];
    };
}

shader_flags! {
    0 DISABLE_OPTIMIZATIONS;
    1 DISABLE_MATH_REFACTORING;
    2 DOUBLES => 0 "Double-precision floating point";
    3 EARLY_DEPTH_STENCIL;
    4 RAW_AND_STRUCTURED_BUFFERS;
    5 LOW_PRECISION => 4 "Minimum-precision data types";
    6 DOUBLE_EXTENSIONS => 5 "Double-precision extensions for 11.1";
    7 MSAD => 6 "Shader extensions for 11.1";
    8 ALL_RESOURCES_BOUND;
    9 VIEWPORT_AND_LAYER => 13 "SV_RenderTargetArrayIndex or SV_ViewportArrayIndex from any shader feeding rasterizer";
    10 INNER_COVERAGE => 10 "PS Inner Coverage";
    11 STENCIL_REF => 9 "PS Output Stencil Ref";
    12 TILED_RESOURCES => 8 "Tiled resources";
    13 UAV_LOAD_FORMATS => 11 "Typed UAV Load Additional Formats";
    14 LEVEL9_COMPARISON => 7 "Comparison filtering for feature level 9";
    15 MANY_UAVS => 3 "64 UAV slots";
    16 UAVS_AT_EVERY_STAGE => 2 "UAVs at every shader stage";
    17 SHADER4_RAW_BUFFERS => 1 "Raw and Structured buffers";
    18 RASTERIZER_ORDERED => 12 "Raster Ordered UAVs";
    19 WAVE_OPS => 14 "Wave level operations";
    20 INT64 => 15 "64-Bit integer";
    21 VIEW_ID => 16 "View Instancing";
    22 BARYCENTRICS => 17 "Barycentrics";
    23 NATIVE_16BIT => 18 "Use native low precision";
    24 SHADING_RATE => 19 "Shading Rate";
    25 RAYTRACING_1_1 => 20 "Raytracing tier 1.1 features";
    26 SAMPLER_FEEDBACK => 21 "Sampler feedback";
    27 ATOMIC64_TYPED => 22 "64-bit Atomics on Typed Resources";
    28 ATOMIC64_GROUP_SHARED => 23 "64-bit Atomics on Group Shared";
    29 MESH_DERIVATIVES => 24 "Derivatives in mesh and amplification shaders";
    30 RESOURCE_HEAP => 25 "Resource descriptor heap indexing";
    31 SAMPLER_HEAP => 26 "Sampler descriptor heap indexing";
    32 ATOMIC64_HEAP => 28 "64-bit Atomics on Heap Resources";
    33 RESOURCES_DO_NOT_ALIAS;
    34 ADVANCED_TEXTURE_OPS => 29 "Advanced Texture Ops";
    35 WRITABLE_MSAA => 30 "Writeable MSAA Textures";
    37 SAMPLE_CMP_GRADIENT_OR_BIAS => 31 "SampleCmp with gradient or bias";
    38 EXTENDED_COMMAND_INFO => 32 "Extended command info";
    39 USES_DERIVATIVES => 40 "Function uses derivatives";
    40 REQUIRES_GROUP => 41 "Function requires visible group";
}

impl ShaderFlags {
    /// The flags that come from a compile's options, not from the code.
    pub const OPTIONS: ShaderFlags = ShaderFlags::DISABLE_OPTIMIZATIONS
        .union(ShaderFlags::DISABLE_MATH_REFACTORING)
        .union(ShaderFlags::ALL_RESOURCES_BOUND);
    /// The flags that describe one function, and never a whole module.
    pub const PER_FUNCTION: ShaderFlags = ShaderFlags::USES_DERIVATIVES.union(ShaderFlags::REQUIRES_GROUP);

    /// The optional features, as the `SFI0` part has them.
    pub fn features(mut self) -> u64 {
        // Of the two kinds of low precision, only the one in use is needed.
        self.remove(match self.contains(ShaderFlags::LOW_PRECISION | ShaderFlags::NATIVE_16BIT) {
            true => ShaderFlags::LOW_PRECISION,
            false => ShaderFlags::NATIVE_16BIT,
        });
        FEATURES.iter().filter(|row| self.contains(row.0)).map(|row| 1 << row.1).sum()
    }
}
