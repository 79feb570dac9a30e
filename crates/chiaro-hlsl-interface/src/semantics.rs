//! The system values, and where each may stand.

use chiaro_ir::Builtin;

/// A place in a stage's signature.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Point {
    VertexIn,
    VertexOut,
    /// A parameter of a hull shader or of its patch constant function that is not a patch.
    HullIn,
    PatchIn,
    /// A control point or vertex that a hull, domain or geometry shader reads.
    ArrayedIn,
    ControlPointOut,
    PatchOut,
    DomainIn,
    DomainOut,
    GeometryIn,
    GeometryOut,
    PixelIn,
    PixelOut,
    /// Also the input of amplification and node shaders.
    ComputeIn,
    MeshIn,
    MeshVertexOut,
    MeshPrimitiveOut,
}

use Point::*;

impl Point {
    pub fn is_output(self) -> bool {
        matches!(
            self,
            VertexOut
                | ControlPointOut
                | PatchOut
                | DomainOut
                | GeometryOut
                | PixelOut
                | MeshVertexOut
                | MeshPrimitiveOut
        )
    }

    /// Whether semantics that are not system values may stand here.
    pub fn takes_user_values(self) -> bool {
        !matches!(self, HullIn | PatchIn | GeometryIn | PixelOut | ComputeIn | MeshIn)
    }
}

pub struct SystemValue {
    /// Without `SV_`.
    name: &'static str,
    pub builtin: Builtin,
    /// Where it has its meaning.
    pub system: &'static [Point],
    /// Where it is a value like any of the user's.
    pub ordinary: &'static [Point],
    /// The `n` of the first Shader Model 6.n that has it.
    pub since: u32,
}

const PER_VERTEX: &[Point] = &[VertexOut, ArrayedIn, ControlPointOut, DomainOut, GeometryOut, PixelIn, MeshVertexOut];
const PER_PRIMITIVE: &[Point] =
    &[VertexOut, ArrayedIn, ControlPointOut, DomainOut, GeometryOut, PixelIn, MeshPrimitiveOut];
const UNRASTERISED: &[Point] = &[VertexIn, PatchOut, DomainIn];
const THREADS: &[Point] = &[ComputeIn, MeshIn];

macro_rules! system_values {
    ($($name:ident $builtin:ident $since:literal $system:expr $(, $ordinary:expr)?;)*) => {
        static SYSTEM_VALUES: &[SystemValue] = &[$(SystemValue {
            name: stringify!($name),
            builtin: Builtin::$builtin,
            system: $system,
            ordinary: system_values!(@or_none $($ordinary)?),
            since: $since,
        },)*];
    };
    (@or_none) => { &[] };
    (@or_none $points:expr) => { $points };
}

system_values! {
    Position Position 0 PER_VERTEX, UNRASTERISED;
    Target Target 0 &[PixelOut];
    DispatchThreadID DispatchThreadId 0 THREADS;
    GroupID GroupId 0 THREADS;
    GroupIndex GroupIndex 0 THREADS;
    GroupThreadID GroupThreadId 0 THREADS;
    VertexID VertexIndex 0 &[VertexIn];
    InstanceID InstanceIndex 0 &[VertexIn], &[VertexOut, ArrayedIn, ControlPointOut, DomainOut, GeometryOut, PixelIn];
    RenderTargetArrayIndex Layer 0 PER_PRIMITIVE, UNRASTERISED;
    ViewportArrayIndex ViewportIndex 0 PER_PRIMITIVE, UNRASTERISED;
    ClipDistance ClipDistance 0 PER_VERTEX, UNRASTERISED;
    CullDistance CullDistance 0 PER_VERTEX, UNRASTERISED;
    OutputControlPointID OutputControlPoint 0 &[HullIn];
    DomainLocation DomainLocation 0 &[DomainIn];
    PrimitiveID PrimitiveId 0 &[HullIn, PatchIn, DomainIn, GeometryIn, GeometryOut, PixelIn, MeshPrimitiveOut];
    GSInstanceID GeometryInstance 0 &[GeometryIn];
    SampleIndex SampleIndex 0 &[PixelIn];
    IsFrontFace FrontFacing 0 &[GeometryOut, PixelIn];
    Coverage Coverage 0 &[PixelIn, PixelOut];
    InnerCoverage InnerCoverage 0 &[PixelIn];
    Depth Depth 0 &[PixelOut];
    DepthLessEqual DepthLessEqual 0 &[PixelOut];
    DepthGreaterEqual DepthGreaterEqual 0 &[PixelOut];
    StencilRef StencilRef 0 &[PixelOut];
    TessFactor TessFactor 0 &[PatchOut, DomainIn];
    InsideTessFactor InsideTessFactor 0 &[PatchOut, DomainIn];
    ViewID ViewIndex 1 &[VertexIn, HullIn, PatchIn, DomainIn, GeometryIn, PixelIn, MeshIn];
    Barycentrics Barycentrics 1 &[PixelIn];
    ShadingRate ShadingRate 4 PER_PRIMITIVE;
    CullPrimitive CullPrimitive 0 &[PixelIn, MeshPrimitiveOut];
    StartVertexLocation BaseVertex 8 &[VertexIn];
    StartInstanceLocation BaseInstance 8 &[VertexIn];
}

/// A semantic's name after `SV_`, if it starts so.
pub fn system_name(name: &str) -> Option<&str> {
    name.split_at_checked(3).filter(|(prefix, _)| prefix.eq_ignore_ascii_case("SV_")).map(|(_, rest)| rest)
}

pub fn system_value(name_after_prefix: &str) -> Option<&'static SystemValue> {
    SYSTEM_VALUES.iter().find(|value| value.name.eq_ignore_ascii_case(name_after_prefix))
}

/// A semantic's name and the index that ends it.
pub fn split(text: &str) -> (&str, Option<u32>) {
    let name = text.trim_end_matches(|character: char| character.is_ascii_digit());
    (name, text[name.len()..].parse().ok())
}

/// The system value that took the place of one of Direct3D 9's semantics.
pub fn modernised(name: &str, point: Point) -> Option<&'static str> {
    const RENAMED: [(&str, Point, &str); 4] = [
        ("POSITION", VertexOut, "SV_Position"),
        ("VPOS", PixelIn, "SV_Position"),
        ("COLOR", PixelOut, "SV_Target"),
        ("DEPTH", PixelOut, "SV_Depth"),
    ];
    RENAMED.iter().find(|old| old.1 == point && old.0.eq_ignore_ascii_case(name)).map(|old| old.2)
}
