//! What passes between stages, and what the system provides.

use chiaro_source::Loc;

use crate::Norm;
use crate::module::ForeignDecoration;

named_enum! {
    /// A value with a meaning to the pipeline: the role of a [`Varying`], or the immediate of `system_value`.
    pub enum Builtin {
        /// Clip-space position, and in a pixel shader's input the fragment's coordinate.
        Position,
        PointSize, ClipDistance, CullDistance, VertexIndex, InstanceIndex, BaseVertex, BaseInstance, DrawIndex,
        PrimitiveId, Layer, ViewportIndex, ViewIndex, DeviceIndex, ViewportMask, ShadingRate,
        FrontFacing, SampleIndex, SamplePosition, SampleCount, Coverage, InnerCoverage, PointCoord, Barycentrics,
        HelperLane,
        /// A render target; the semantic index says which.
        Target,
        Depth, DepthGreaterEqual, DepthLessEqual, StencilRef,
        OutputControlPoint, GeometryInstance, DomainLocation, TessFactor, InsideTessFactor, PatchVertices,
        DispatchThreadId, GroupId, GroupThreadId, GroupIndex, GroupCount,
        CullPrimitive, PrimitiveIndices,
        WaveLaneIndex, WaveLaneCount, WaveIndex, WaveCount,
        RayIndex, RayDimensions, WorldRayOrigin, WorldRayDirection, ObjectRayOrigin, ObjectRayDirection,
        RayMin, RayCurrent, RayFlags, HitKind, HitInstanceIndex, HitInstanceId, HitGeometryIndex, HitPrimitiveIndex,
        /// A matrix of 3 rows and 4 columns, like the next.
        ObjectToWorld,
        WorldToObject,
        RemainingRecursionLevels,
    }
}

bitflags::bitflags! {
    /// Qualifiers as the source gives them. Each writer adds what its target implies, such as flat integers.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct VaryingFlags: u16 {
        const FLAT = 1;
        const NO_PERSPECTIVE = 1 << 1;
        const CENTROID = 1 << 2;
        const SAMPLE = 1 << 3;
        /// The source says `linear`.
        const LINEAR = 1 << 4;
        const PRECISE = 1 << 5;
        const INVARIANT = 1 << 6;
        /// The outermost array counts vertices, control points or primitives, not rows of the signature.
        const ARRAYED = 1 << 7;
        const PER_PATCH = 1 << 8;
        const PER_PRIMITIVE = 1 << 9;
        /// A matrix takes one signature row for each of its rows, not each of its columns.
        const ROW_MAJOR = 1 << 10;
        /// Its interpolation is that of a struct around it.
        const INHERITED = 1 << 11;
        /// It is an array of structs, which stays in one piece.
        const WHOLE = 1 << 12;
    }
}

/// One input or output of a stage.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Varying {
    /// The semantic as written, without its index. It is empty in languages that have none.
    pub semantic: String,
    /// The semantic index of each signature row.
    pub semantic_indices: Vec<u32>,
    /// Whether the semantic has an index in the source, or takes one from its place in a struct.
    pub index_written: bool,
    pub builtin: Option<Builtin>,
    pub flags: VaryingFlags,
    /// `snorm` or `unorm`.
    pub norm: Norm,
    pub location: Option<u32>,
    pub component: Option<u32>,
    /// The input of dual-source blending.
    pub blend_index: Option<u32>,
    pub stream: u32,
    pub decorations: Vec<ForeignDecoration>,
    pub loc: Loc,
}
