//! HLSL's built-in object types.

use chiaro_ir::resource::HandleFlags;
use chiaro_ir::{HandleClass, Shape};

use crate::{Modifiers, Ty};

/// An object type with its template arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Object {
    pub kind: ObjectKind,
    /// The type argument, or void.
    pub element: Ty,
    /// The integer argument: a sample count, a patch's length, ray flags or a kind of feedback.
    pub count: u32,
    /// The element's `snorm`, `unorm` and `row_major`; the last is set wherever rows are contiguous.
    pub modifiers: Modifiers,
}

impl Object {
    pub fn plain(kind: ObjectKind) -> Object {
        Object { kind, element: Ty::VOID, count: 0, modifiers: Modifiers::empty() }
    }
}

macro_rules! objects {
    (handles { $($handle:ident $class:ident $shape:ident $($flag:ident)|*;)* } others { $($(#[$doc:meta])* $other:ident)* }) => {
        /// Variants are spelled as in HLSL.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum ObjectKind { $($handle,)* $($(#[$doc])* $other,)* }

        impl ObjectKind {
            pub fn name(self) -> &'static str {
                match self {
                    $(ObjectKind::$handle => stringify!($handle),)*
                    $(ObjectKind::$other => stringify!($other),)*
                }
            }

            pub fn from_name(name: &str) -> Option<ObjectKind> {
                match name {
                    $(stringify!($handle) => Some(ObjectKind::$handle),)*
                    $(stringify!($other) => Some(ObjectKind::$other),)*
                    _ => None,
                }
            }

            /// What it is in the IR, if it is a handle.
            pub fn handle(self) -> Option<(HandleClass, Shape, HandleFlags)> {
                match self {
                    $(ObjectKind::$handle => {
                        Some((HandleClass::$class, Shape::$shape, HandleFlags::empty()$(.union(HandleFlags::$flag))*))
                    })*
                    _ => None,
                }
            }
        }
    };
}

objects! {
    handles {
        Texture1D ReadOnly Texture1D;
        Texture1DArray ReadOnly Texture1D ARRAYED;
        Texture2D ReadOnly Texture2D;
        Texture2DArray ReadOnly Texture2D ARRAYED;
        Texture2DMS ReadOnly Texture2D MULTISAMPLED;
        Texture2DMSArray ReadOnly Texture2D MULTISAMPLED | ARRAYED;
        Texture3D ReadOnly Texture3D;
        TextureCube ReadOnly TextureCube;
        TextureCubeArray ReadOnly TextureCube ARRAYED;
        Buffer ReadOnly TypedBuffer;
        ByteAddressBuffer ReadOnly RawBuffer;
        StructuredBuffer ReadOnly StructuredBuffer;
        RWTexture1D ReadWrite Texture1D;
        RWTexture1DArray ReadWrite Texture1D ARRAYED;
        RWTexture2D ReadWrite Texture2D;
        RWTexture2DArray ReadWrite Texture2D ARRAYED;
        RWTexture2DMS ReadWrite Texture2D MULTISAMPLED;
        RWTexture2DMSArray ReadWrite Texture2D MULTISAMPLED | ARRAYED;
        RWTexture3D ReadWrite Texture3D;
        RWBuffer ReadWrite TypedBuffer;
        RWByteAddressBuffer ReadWrite RawBuffer;
        RWStructuredBuffer ReadWrite StructuredBuffer;
        AppendStructuredBuffer ReadWrite StructuredBuffer APPEND;
        ConsumeStructuredBuffer ReadWrite StructuredBuffer CONSUME;
        RasterizerOrderedTexture1D ReadWrite Texture1D RASTERIZER_ORDERED;
        RasterizerOrderedTexture1DArray ReadWrite Texture1D RASTERIZER_ORDERED | ARRAYED;
        RasterizerOrderedTexture2D ReadWrite Texture2D RASTERIZER_ORDERED;
        RasterizerOrderedTexture2DArray ReadWrite Texture2D RASTERIZER_ORDERED | ARRAYED;
        RasterizerOrderedTexture3D ReadWrite Texture3D RASTERIZER_ORDERED;
        RasterizerOrderedBuffer ReadWrite TypedBuffer RASTERIZER_ORDERED;
        RasterizerOrderedByteAddressBuffer ReadWrite RawBuffer RASTERIZER_ORDERED;
        RasterizerOrderedStructuredBuffer ReadWrite StructuredBuffer RASTERIZER_ORDERED;
        FeedbackTexture2D ReadWrite FeedbackTexture;
        FeedbackTexture2DArray ReadWrite FeedbackTexture ARRAYED;
        ConstantBuffer Constant Block VIEW;
        TextureBuffer ReadOnly Block VIEW;
        SamplerState Sampler Sampler;
        SamplerComparisonState Sampler Sampler COMPARISON;
        RaytracingAccelerationStructure ReadOnly AccelerationStructure;
        SubpassInput ReadOnly SubpassInput;
        SubpassInputMS ReadOnly SubpassInput MULTISAMPLED;
        DispatchNodeInputRecord ReadOnly NodeRecords NODE_INPUT;
        RWDispatchNodeInputRecord ReadWrite NodeRecords NODE_INPUT;
        GroupNodeInputRecords ReadOnly NodeRecords NODE_INPUT | NODE_GROUP;
        RWGroupNodeInputRecords ReadWrite NodeRecords NODE_INPUT | NODE_GROUP;
        ThreadNodeInputRecord ReadOnly NodeRecords NODE_INPUT | NODE_THREAD;
        RWThreadNodeInputRecord ReadWrite NodeRecords NODE_INPUT | NODE_THREAD;
        EmptyNodeInput ReadOnly NodeRecords NODE_INPUT | NODE_GROUP;
        GroupNodeOutputRecords ReadWrite NodeRecords NODE_GROUP;
        ThreadNodeOutputRecords ReadWrite NodeRecords NODE_THREAD;
        NodeOutput ReadWrite NodeOutput;
        NodeOutputArray ReadWrite NodeOutputArray;
        EmptyNodeOutput ReadWrite NodeOutput;
        EmptyNodeOutputArray ReadWrite NodeOutputArray;
    }
    others {
        /// An array of its element in the IR, like the next.
        InputPatch
        OutputPatch
        PointStream
        LineStream
        TriangleStream
        RayQuery
        /// What indexing `ResourceDescriptorHeap` gives: the index, a `u32`, which converts to any resource.
        HeapResource
        HeapSampler
        /// `vk::ext_type` and its kin: `count` indexes the IR's foreign types.
        Foreign
    }
}

impl ObjectKind {
    pub fn shape(self) -> Option<Shape> {
        self.handle().map(|(_, shape, _)| shape)
    }

    pub fn is_stream(self) -> bool {
        matches!(self, ObjectKind::PointStream | ObjectKind::LineStream | ObjectKind::TriangleStream)
    }

    pub fn is_patch(self) -> bool {
        matches!(self, ObjectKind::InputPatch | ObjectKind::OutputPatch)
    }

    pub fn is_node(self) -> bool {
        matches!(self.shape(), Some(Shape::NodeRecords | Shape::NodeOutput | Shape::NodeOutputArray))
    }
}
