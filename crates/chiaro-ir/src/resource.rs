//! Resources: the types of handles, and the declarations that they lead back to.

use crate::layout::Rules;
use crate::{Norm, Space, Type};

named_enum! {
    /// Direct3D's `t`, `u`, `b` and `s` registers, in DXIL's order.
    pub enum HandleClass { ReadOnly, ReadWrite, Constant, Sampler }
}

named_enum! {
    pub enum Shape {
        Texture1D, Texture2D, Texture3D, TextureCube, TextureRect,
        TypedBuffer,
        /// Bytes with no type, reached by `raw_address`.
        RawBuffer,
        /// Its contents are a runtime array of the element.
        StructuredBuffer,
        /// Its contents are one element, a struct: a constant buffer, a texture buffer or a GLSL storage block.
        Block,
        Sampler,
        AccelerationStructure,
        FeedbackTexture,
        SubpassInput,
        /// One output of a work-graph node. The element is its record, or void.
        NodeOutput,
        /// An array of outputs, indexed by `node_output_at`.
        NodeOutputArray,
        /// Input or output records of a work-graph node.
        NodeRecords,
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct HandleFlags: u16 {
        const ARRAYED = 1;
        const MULTISAMPLED = 1 << 1;
        /// A comparison sampler, or a shadow texture.
        const COMPARISON = 1 << 2;
        const RASTERIZER_ORDERED = 1 << 3;
        /// A texture that carries its sampler.
        const COMBINED = 1 << 4;
        /// The element, a matrix, has contiguous rows.
        const ROW_MAJOR = 1 << 5;
        const APPEND = 1 << 6;
        const CONSUME = 1 << 7;
        /// Feedback records the regions used, not the lowest mip.
        const REGION_FEEDBACK = 1 << 8;
        /// A block that is a variable (`ConstantBuffer<T>`), not a scope (`cbuffer`).
        const VIEW = 1 << 9;
        /// Node records that are an input, not an output.
        const NODE_INPUT = 1 << 10;
        /// Node records of one thread. With neither this nor `NODE_GROUP`, they are a dispatch's.
        const NODE_THREAD = 1 << 11;
        const NODE_GROUP = 1 << 12;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct HandleType {
    pub class: HandleClass,
    pub shape: Shape,
    /// The texel as declared, the structured element, the block's struct or the record; otherwise void.
    pub element: Type,
    pub norm: Norm,
    /// The declared sample count, or 0.
    pub samples: u8,
    pub flags: HandleFlags,
}

impl HandleType {
    pub fn new(class: HandleClass, shape: Shape, element: Type) -> HandleType {
        HandleType { class, shape, element, norm: Norm::None, samples: 0, flags: HandleFlags::empty() }
    }

    /// The space of pointers into a buffer's contents.
    pub fn contents_space(self) -> Space {
        match (self.class, self.shape) {
            (_, Shape::NodeRecords) => Space::NodeRecord,
            (HandleClass::ReadWrite, _) => Space::Storage,
            (_, Shape::Block) => Space::Uniform,
            _ => Space::ReadOnlyStorage,
        }
    }

    /// The lanes of a texture's coordinate, without the array layer.
    pub fn dimensions(self) -> u32 {
        match self.shape {
            Shape::Texture2D | Shape::TextureRect | Shape::FeedbackTexture | Shape::SubpassInput => 2,
            Shape::Texture3D | Shape::TextureCube => 3,
            _ => 1,
        }
    }
}

/// Where the source puts a resource. Each writer assigns what is left open, by its target's rules.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Binding {
    pub register: Option<u32>,
    pub space: Option<u32>,
    /// The letter that the source wrote before the register, in lower case.
    pub register_letter: Option<char>,
    pub vulkan_binding: Option<u32>,
    pub vulkan_set: Option<u32>,
    pub counter_binding: Option<u32>,
    pub input_attachment: Option<u32>,
}

named_enum! {
    #[derive(Default)]
    pub enum ResourceRole {
        #[default]
        Descriptor,
        /// The block that collects HLSL's loose uniforms, `$Globals`.
        LooseUniforms,
        PushConstants,
        ShaderRecord,
    }
}

/// The declaration of a handle, or of an array of them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Resource {
    pub binding: Binding,
    pub role: ResourceRole,
    pub coherent: bool,
    /// Whether a texture and the sampler at the same binding are one Vulkan descriptor.
    pub combined_sampler: bool,
    /// SPIR-V's number for the declared image format.
    pub image_format: Option<u32>,
    /// The layout that the source demands. Otherwise the target's default holds.
    pub layout: Option<Rules>,
    /// Its template arguments as written, with no blanks after commas, such as `unorm float4`.
    pub type_arguments: String,
    pub in_struct: Option<StructPlace>,
}

/// Where a resource lies in a global struct, or array of structs. On Vulkan each element of each leaf takes one
/// binding, depth first, from the variable's.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct StructPlace {
    /// Whether it is the variable's first leaf.
    pub first: bool,
    /// The bindings before this leaf's first element.
    pub offset: u32,
    /// The bindings in one step of each of the leaf's array dimensions.
    pub strides: Vec<u32>,
    /// The bindings of the whole variable.
    pub total: u32,
}
