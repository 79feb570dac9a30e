//! What Vulkan says about each built-in, with the numbers of its VUIDs.

use crate::facts::Stages;
use crate::signature::{BOOL, F32, I32, INT, Want};
use chiaro_spirv_words::built_in::*;
use chiaro_spirv_words::execution_mode;

/// A VUID's number is 0 where Vulkan has none.
#[derive(Clone, Copy)]
pub struct Rules {
    /// The stages that can read it and that can write it.
    pub inputs: Stages,
    pub outputs: Stages,
    pub ty: Want,
    /// It can be an array of `ty`, with an element for each vertex or primitive.
    pub arrayed: bool,
    pub wrong_stage: u16,
    /// For storage that is neither Input nor Output, for a misplaced input, and for a misplaced output.
    pub wrong_storage: [u16; 3],
    pub wrong_type: u16,
}

const fn read(inputs: Stages, ty: Want, [wrong_stage, storage, wrong_type]: [u16; 3]) -> Rules {
    Rules { inputs, outputs: Stages::empty(), ty, arrayed: false, wrong_stage, wrong_storage: [storage; 3], wrong_type }
}

/// An input whose VUIDs for stage, storage and type are in a row.
const fn input(stages: Stages, ty: Want, first: u16) -> Rules {
    read(stages, ty, [first, first + 1, first + 2])
}

/// An input of every stage, whose VUIDs for storage and type are in a row.
const fn anywhere(ty: Want, first: u16) -> Rules {
    read(Stages::MODELS, ty, [0, first, first + 1])
}

const fn output(outputs: Stages, ty: Want, first: u16) -> Rules {
    Rules { inputs: Stages::empty(), outputs, ..input(outputs, ty, first) }
}

/// Something that one stage passes to the next.
const fn passed(
    inputs: Stages,
    outputs: Stages,
    ty: Want,
    [stage, not_input, not_output, storage, wrong_type]: [u16; 5],
) -> Rules {
    Rules {
        inputs,
        outputs,
        ty,
        arrayed: true,
        wrong_stage: stage,
        wrong_storage: [storage, not_input, not_output],
        wrong_type,
    }
}

pub fn rules(built_in: u32) -> Option<Rules> {
    use Stages as S;
    let (f2, f3, f4, i3) = (F32.vector(2), F32.vector(3), F32.vector(4), I32.vector(3));
    let middle = S::TESSELLATION | S::GEOMETRY;
    let before_raster = S::VERTEX | middle | S::MESH;
    let layered = before_raster - S::CONTROL;
    let (object, ray) = (S::HIT | S::INTERSECTION, S::HIT | S::INTERSECTION | S::MISS);
    let tiled = S::FRAGMENT | S::COMPUTE;
    let indices = |ty: Want, first: u16| Rules { wrong_stage: first, ..output(S::MESH_EXT, ty.array(0), first + 1) };
    let level = |length: u8, first: u16| Rules {
        arrayed: false,
        ..passed(S::EVALUATION, S::CONTROL, F32.array(length), [first, first + 1, first + 2, first + 1, first + 3])
    };
    Some(match built_in {
        Position => passed(middle, before_raster, f4, [4318, 4319, 4320, 4320, 4321]),
        PointSize => passed(middle, before_raster, F32, [4314, 4315, 4316, 4316, 4317]),
        ClipDistance => passed(middle | S::FRAGMENT, before_raster, F32.array(0), [4187, 4188, 4189, 4190, 4191]),
        CullDistance => passed(middle | S::FRAGMENT, before_raster, F32.array(0), [4196, 4197, 4198, 4199, 4200]),
        Layer => passed(S::FRAGMENT, layered, I32, [4272, 4274, 4275, 4274, 4276]),
        ViewportIndex => passed(S::FRAGMENT, layered, I32, [4404, 4406, 4407, 4406, 4408]),
        PrimitiveId => {
            passed(middle | S::FRAGMENT | object, S::GEOMETRY | S::MESH, I32, [4330, 4336, 4334, 4334, 4337])
        }
        PrimitiveShadingRateKHR => Rules { arrayed: true, ..output(S::VERTEX | S::GEOMETRY | S::MESH, I32, 4484) },

        BaseInstance => input(S::VERTEX, I32, 4181),
        BaseVertex => input(S::VERTEX, I32, 4184),
        InstanceIndex => input(S::VERTEX, I32, 4263),
        VertexIndex => input(S::VERTEX, I32, 4398),
        DrawIndex => input(S::VERTEX | S::TASK | S::MESH, I32, 4207),
        ViewIndex => input(S::MODELS - S::COMPUTE, I32, 4401),
        InvocationId => input(S::CONTROL | S::GEOMETRY, I32, 4257),
        PatchVertices => input(S::TESSELLATION, I32, 4308),
        TessCoord => input(S::EVALUATION, f3, 4387),
        TessLevelOuter => level(4, 4390),
        TessLevelInner => level(2, 4394),

        CullPrimitiveEXT => Rules { arrayed: true, ..output(S::MESH_EXT, BOOL, 7034) },
        PrimitivePointIndicesEXT => indices(I32, 7041),
        PrimitiveLineIndicesEXT => indices(I32.vector(2), 7047),
        PrimitiveTriangleIndicesEXT => indices(i3, 7053),

        BaryCoordKHR => input(S::FRAGMENT, f3, 4154),
        BaryCoordNoPerspKHR => input(S::FRAGMENT, f3, 4160),
        FragCoord => input(S::FRAGMENT, f4, 4210),
        FragDepth => output(S::FRAGMENT, F32, 4213),
        FragInvocationCountEXT => input(S::FRAGMENT, I32, 4217),
        FragSizeEXT => input(S::FRAGMENT, I32.vector(2), 4220),
        FragStencilRefEXT => output(S::FRAGMENT, INT, 4223),
        FrontFacing => input(S::FRAGMENT, BOOL, 4229),
        FullyCoveredEXT => input(S::FRAGMENT, BOOL, 4232),
        HelperInvocation => input(S::FRAGMENT, BOOL, 4239),
        PointCoord => input(S::FRAGMENT, f2, 4311),
        SampleId => input(S::FRAGMENT, I32, 4354),
        SampleMask => Rules { outputs: S::FRAGMENT, ..input(S::FRAGMENT, I32.array(0), 4357) },
        SamplePosition => input(S::FRAGMENT, f2, 4360),
        ShadingRateKHR => input(S::FRAGMENT, I32, 4490),

        GlobalInvocationId => input(S::WORKGROUP, i3, 4236),
        LocalInvocationId => input(S::WORKGROUP, i3, 4281),
        LocalInvocationIndex => input(S::WORKGROUP, I32, 4284),
        NumSubgroups => input(S::WORKGROUP, I32, 4293),
        NumWorkgroups => input(S::WORKGROUP, i3, 4296),
        SubgroupId => input(S::WORKGROUP, I32, 4367),
        WorkgroupId => input(S::WORKGROUP, i3, 4422),
        WorkgroupSize => input(S::WORKGROUP, i3, 4425),
        TileOffsetQCOM => input(tiled, I32.vector(2), 10626),
        TileDimensionQCOM => input(tiled, i3, 10629),
        TileApronSizeQCOM => input(tiled, I32.vector(2), 10632),

        DeviceIndex => anywhere(I32, 4205),
        SubgroupEqMask..=SubgroupLtMask => anywhere(I32.vector(4), 4370 + 2 * (built_in - SubgroupEqMask) as u16),
        SubgroupLocalInvocationId => anywhere(I32, 4380),
        SubgroupSize => anywhere(I32, 4382),
        SMCountNV => anywhere(I32, 4363),
        SMIDNV => anywhere(I32, 4365),
        WarpsPerSMNV => anywhere(I32, 4418),
        WarpIDNV => anywhere(I32, 4420),
        CoreCountARM => anywhere(I32, 7595),
        CoreMaxIDARM => anywhere(I32, 7597),
        CoreIDARM => anywhere(I32, 7599),
        WarpMaxIDARM => anywhere(I32, 7601),
        WarpIDARM => anywhere(I32, 7603),

        LaunchIdKHR => input(S::RAYS, i3, 4266),
        LaunchSizeKHR => input(S::RAYS, i3, 4269),
        CullMaskKHR => input(ray, I32, 6735),
        IncomingRayFlagsKHR => input(ray, I32, 4248),
        RayTmaxKHR => input(ray, F32, 4348),
        RayTminKHR => input(ray, F32, 4351),
        WorldRayDirectionKHR => input(ray, f3, 4428),
        WorldRayOriginKHR => input(ray, f3, 4431),
        CurrentRayTimeNV => input(ray, F32, 4942),
        InstanceCustomIndexKHR => input(object, I32, 4251),
        InstanceId => input(object, I32, 4254),
        ObjectRayDirectionKHR => input(object, f3, 4299),
        ObjectRayOriginKHR => input(object, f3, 4302),
        ObjectToWorldKHR => input(object, f3.columns(4), 4305),
        WorldToObjectKHR => input(object, f3.columns(4), 4434),
        RayGeometryIndexKHR => input(object, I32, 4345),
        HitKindKHR => input(S::HIT, I32, 4242),
        HitTNV => input(S::HIT, F32, 4245),
        HitTriangleVertexPositionsKHR => input(S::HIT, f3.array(3), 8747),
        _ => return None,
    })
}

/// The VUIDs of a built-in that a `MeshEXT` shader writes for each primitive.
pub struct PerPrimitive {
    pub undecorated: u16,
    pub wrong_type: u16,
    /// For an array's length, and for that of an array of blocks.
    pub wrong_length: [u16; 2],
}

pub fn per_primitive(built_in: u32) -> Option<PerPrimitive> {
    let (undecorated, wrong_type, length) = match built_in {
        CullPrimitiveEXT => (7038, 7036, 10589),
        Layer => (7039, 10592, 10593),
        PrimitiveId => (7040, 10595, 10596),
        PrimitiveShadingRateKHR => (7059, 10598, 10599),
        ViewportIndex => (7060, 10601, 10602),
        _ => return None,
    };
    Some(PerPrimitive { undecorated, wrong_type, wrong_length: [length, length + 1] })
}

/// For a mesh's indices: the execution mode that they need, the VUID for that, and the VUID for their length.
pub fn topology(built_in: u32) -> Option<(u32, u16, u16)> {
    match built_in {
        PrimitivePointIndicesEXT => Some((execution_mode::OutputPoints, 7042, 7046)),
        PrimitiveLineIndicesEXT => Some((execution_mode::OutputLinesEXT, 7048, 7052)),
        PrimitiveTriangleIndicesEXT => Some((execution_mode::OutputTrianglesEXT, 7054, 7058)),
        _ => None,
    }
}
