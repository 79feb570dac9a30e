//! What a module is checked against.

use chiaro_spirv_words::TargetEnv;

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub env: TargetEnv,
    pub limits: Limits,
    /// Logical pointers may be stored, returned and chosen between.
    pub relax_logical_pointer: bool,
    /// A struct may be stored through a pointer to another with the same layout.
    pub relax_struct_store: bool,
    /// Allows what an HLSL front end writes before it legalises. Implies `relax_logical_pointer`.
    pub before_hlsl_legalization: bool,
    /// Vectors need only their components' alignment, as from Vulkan 1.1.
    pub relax_block_layout: bool,
    pub uniform_buffer_standard_layout: bool,
    pub scalar_block_layout: bool,
    pub workgroup_scalar_block_layout: bool,
    pub skip_block_layout: bool,
    /// Allows `LocalSizeId` before Vulkan 1.3.
    pub allow_local_size_id: bool,
    /// Allows Vulkan's image operand `Offset` outside gathers.
    pub allow_offset_texture_operand: bool,
    /// Allows Vulkan's bit-field instructions on integers that are not of 32 bits.
    pub allow_any_width_bitwise: bool,
    pub buffer_descriptor: Option<DescriptorLayout>,
    pub image_descriptor: Option<DescriptorLayout>,
    pub sampler_descriptor: Option<DescriptorLayout>,
    pub tensor_descriptor: Option<DescriptorLayout>,
}

/// The bytes that one kind of descriptor takes in a heap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DescriptorLayout {
    pub size: u32,
    pub alignment: u32,
}

/// The defaults are the specification's universal limits.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub struct_members: u32,
    pub struct_depth: u32,
    pub local_variables: u32,
    pub global_variables: u32,
    pub switch_branches: u32,
    pub function_arguments: u32,
    pub control_flow_depth: u32,
    pub access_chain_indexes: u32,
    pub id_bound: u32,
}

impl Default for Limits {
    fn default() -> Limits {
        Limits {
            struct_members: 16_383,
            struct_depth: 255,
            local_variables: 524_287,
            global_variables: 65_535,
            switch_branches: 16_383,
            function_arguments: 255,
            control_flow_depth: 1023,
            access_chain_indexes: 255,
            id_bound: 4_194_303,
        }
    }
}
