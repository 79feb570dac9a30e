//! System values, and what each means at each point of the pipeline.

use super::{ShaderKind, Side, Version};

numbered! {
    #[derive(Default)]
    pub enum Semantic {
        #[default] Arbitrary = 0, VertexId = 1: "SV_VertexID", InstanceId = 2: "SV_InstanceID",
        Position = 3: "SV_Position", RenderTargetArrayIndex = 4: "SV_RenderTargetArrayIndex",
        ViewportArrayIndex = 5: "SV_ViewportArrayIndex", ClipDistance = 6: "SV_ClipDistance",
        CullDistance = 7: "SV_CullDistance", OutputControlPointId = 8: "SV_OutputControlPointID",
        DomainLocation = 9: "SV_DomainLocation", PrimitiveId = 10: "SV_PrimitiveID",
        GsInstanceId = 11: "SV_GSInstanceID", SampleIndex = 12: "SV_SampleIndex", IsFrontFace = 13: "SV_IsFrontFace",
        Coverage = 14: "SV_Coverage", InnerCoverage = 15: "SV_InnerCoverage", Target = 16: "SV_Target",
        Depth = 17: "SV_Depth", DepthLessEqual = 18: "SV_DepthLessEqual", DepthGreaterEqual = 19: "SV_DepthGreaterEqual",
        StencilRef = 20: "SV_StencilRef", DispatchThreadId = 21: "SV_DispatchThreadID", GroupId = 22: "SV_GroupID",
        GroupIndex = 23: "SV_GroupIndex", GroupThreadId = 24: "SV_GroupThreadID", TessFactor = 25: "SV_TessFactor",
        InsideTessFactor = 26: "SV_InsideTessFactor", ViewId = 27: "SV_ViewID", Barycentrics = 28: "SV_Barycentrics",
        ShadingRate = 29: "SV_ShadingRate", CullPrimitive = 30: "SV_CullPrimitive",
        StartVertexLocation = 31: "SV_StartVertexLocation", StartInstanceLocation = 32: "SV_StartInstanceLocation",
    }
}

numbered! {
    /// A place where values enter or leave a stage. `Cp` is a control point's and `V` a vertex's; `Pc` is the
    /// patch constant function; `HsIn`, `DsIn` and `GsIn` hold what is not per vertex.
    pub enum SigPoint {
        VsIn = 0: "VSIn", VsOut = 1: "VSOut", PcIn = 2: "PCIn", HsIn = 3: "HSIn", HsCpIn = 4: "HSCPIn",
        HsCpOut = 5: "HSCPOut", PcOut = 6: "PCOut", DsIn = 7: "DSIn", DsCpIn = 8: "DSCPIn", DsOut = 9: "DSOut",
        GsVIn = 10: "GSVIn", GsIn = 11: "GSIn", GsOut = 12: "GSOut", PsIn = 13: "PSIn", PsOut = 14: "PSOut",
        CsIn = 15: "CSIn", MsIn = 16: "MSIn", MsOut = 17: "MSOut", MsPOut = 18: "MSPOut", AsIn = 19: "ASIn",
    }
}

impl SigPoint {
    /// The point that a stage's signature describes.
    pub fn of(kind: ShaderKind, side: Side) -> Option<SigPoint> {
        use SigPoint::*;
        let points: &[SigPoint] = match kind {
            ShaderKind::Vertex => &[VsIn, VsOut],
            ShaderKind::Hull => &[HsCpIn, HsCpOut, PcOut],
            ShaderKind::Domain => &[DsCpIn, DsOut, DsIn],
            ShaderKind::Geometry => &[GsVIn, GsOut],
            ShaderKind::Pixel => &[PsIn, PsOut],
            ShaderKind::Compute => &[CsIn],
            ShaderKind::Mesh => &[MsIn, MsOut, MsPOut],
            ShaderKind::Amplification => &[AsIn],
            _ => &[],
        };
        points.get(side as usize).copied()
    }

    /// Whether the stage reads the values, rather than writing them.
    pub fn is_input(self) -> bool {
        self.name().ends_with("In")
    }
}

/// How a semantic is treated at a [`SigPoint`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interpretation {
    /// It may not be used there.
    Unavailable,
    /// An ordinary value: its element's kind is `Arbitrary`, whatever its name.
    Arbitrary,
    SystemValue,
    /// A system-generated value, packed after all others in its row.
    Generated,
    /// Read by an operation of its own, with no element.
    NotInSignature,
    /// An element with no row.
    NotPacked,
    Target,
    TessFactor,
    /// An element with no row, read by an operation of its own.
    Shadow,
    ClipCull,
}

impl Interpretation {
    /// Whether such an element is given a row.
    pub fn is_packed(self) -> bool {
        use Interpretation::*;
        !matches!(self, Unavailable | NotInSignature | NotPacked | Shadow)
    }
}

/// A row for each semantic and a letter for each point: `a`rbitrary, `s`ystem value, `g`enerated, `n`ot in the
/// signature, `u`npacked, `t`arget, tessellation `f`actor, s`h`adow or `c`lip and cull.
/// The groups are the vertex, hull, domain, geometry, pixel, compute, mesh and amplification stages.
const INTERPRETATIONS: [&[u8; 27]; 33] = [
    b"aa ..aaa aaa a.a a. . .aa .", // Arbitrary
    b"s. ..... ... ... .. . ... .", // VertexId
    b"sa ..aa. .aa a.a a. . ... .", // InstanceId
    b"as ..ssa ass s.s s. . .s. .", // Position
    b"as ..ssa ass s.s s. . ..s .", // RenderTargetArrayIndex
    b"as ..ssa ass s.s s. . ..s .", // ViewportArrayIndex
    b"ac ..cca acc c.c c. . .c. .", // ClipDistance
    b"ac ..cca acc c.c c. . .c. .", // CullDistance
    b".. .n... ... ... .. . ... .", // OutputControlPointId
    b".. ..... n.. ... .. . ... .", // DomainLocation
    b".. nn... n.. .hg g. . ..s .", // PrimitiveId
    b".. ..... ... .n. .. . ... .", // GsInstanceId
    b".. ..... ... ... h. . ... .", // SampleIndex
    b".. ..... ... ..g g. . ... .", // IsFrontFace
    b".. ..... ... ... nu . ... .", // Coverage
    b".. ..... ... ... n. . ... .", // InnerCoverage
    b".. ..... ... ... .t . ... .", // Target
    b".. ..... ... ... .u . ... .", // Depth
    b".. ..... ... ... .u . ... .", // DepthLessEqual
    b".. ..... ... ... .u . ... .", // DepthGreaterEqual
    b".. ..... ... ... .u . ... .", // StencilRef
    b".. ..... ... ... .. n n.. n", // DispatchThreadId
    b".. ..... ... ... .. n n.. n", // GroupId
    b".. ..... ... ... .. n n.. n", // GroupIndex
    b".. ..... ... ... .. n n.. n", // GroupThreadId
    b".. ....f f.. ... .. . ... .", // TessFactor
    b".. ....f f.. ... .. . ... .", // InsideTessFactor
    b"n. nn... n.. .n. n. . n.. .", // ViewId
    b".. ..... ... ... u. . ... .", // Barycentrics
    b".s ..ss. .ss s.s s. . ..s .", // ShadingRate
    b".. ..... ... ... n. . ..u .", // CullPrimitive
    b"n. ..... ... ... .. . ... .", // StartVertexLocation
    b"n. ..... ... ... .. . ... .", // StartInstanceLocation
];

impl Semantic {
    /// The meaning of a name without its index. A name that starts with `SV_` and is no system value has none.
    pub fn parse(name: &str) -> Option<Semantic> {
        match name.get(..3) {
            Some(prefix) if prefix.eq_ignore_ascii_case("SV_") => Semantic::from_name(name),
            _ => Some(Semantic::Arbitrary),
        }
    }

    /// The first shader model that has it.
    pub fn since(self) -> Version {
        match self {
            Semantic::ViewId | Semantic::Barycentrics => Version(6, 1),
            Semantic::ShadingRate => Version(6, 4),
            Semantic::StartVertexLocation | Semantic::StartInstanceLocation => Version(6, 8),
            _ => Version(6, 0),
        }
    }

    pub fn interpretation(self, point: SigPoint) -> Interpretation {
        match INTERPRETATIONS[self as usize].iter().filter(|&&letter| letter != b' ').nth(point as usize) {
            Some(b'a') => Interpretation::Arbitrary,
            Some(b's') => Interpretation::SystemValue,
            Some(b'g') => Interpretation::Generated,
            Some(b'n') => Interpretation::NotInSignature,
            Some(b'u') => Interpretation::NotPacked,
            Some(b't') => Interpretation::Target,
            Some(b'f') => Interpretation::TessFactor,
            Some(b'h') => Interpretation::Shadow,
            Some(b'c') => Interpretation::ClipCull,
            _ => Interpretation::Unavailable,
        }
    }

    pub fn is_depth(self) -> bool {
        matches!(self, Semantic::Depth | Semantic::DepthLessEqual | Semantic::DepthGreaterEqual)
    }
}
