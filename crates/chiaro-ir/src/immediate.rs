//! What the immediates of instructions can mean.

use crate::Op;

named_enum! {
    /// How `atomic`, `wave_reduce` and `wave_prefix` combine two values. `Add` and `Mul` take integers or floats.
    pub enum Combine { Add, Mul, And, Or, Xor, SMin, SMax, UMin, UMax, FMin, FMax, Exchange }
}

named_enum! { pub enum Derivative { X, Y, CoarseX, CoarseY, FineX, FineY } }
named_enum! { pub enum QuadDirection { X, Y, Diagonal } }

named_enum! {
    /// What `ray_query_get` reads.
    pub enum RayQueryField {
        /// The candidate's type or the committed status, numbered as in HLSL.
        Status,
        ProceduralIsNonOpaque, TriangleFrontFace, TriangleBarycentrics,
        /// A matrix of 3 rows and 4 columns, like the next.
        ObjectToWorld,
        WorldToObject,
        RayFlags, WorldRayOrigin, WorldRayDirection, RayMin, RayCurrent,
        InstanceIndex, InstanceId, InstanceContribution, GeometryIndex, PrimitiveIndex,
        ObjectRayOrigin, ObjectRayDirection,
    }
}

bitflags::bitflags! {
    /// What a `barrier` orders, and for whom.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Barrier: u32 {
        const STORAGE = 1;
        const WORKGROUP = 1 << 1;
        const NODE_INPUT = 1 << 2;
        const NODE_OUTPUT = 1 << 3;
        /// The group's threads wait for each other.
        const SYNC = 1 << 4;
        const GROUP_SCOPE = 1 << 5;
        const DEVICE_SCOPE = 1 << 6;
    }
}

/// The immediate of a `shuffle` that picks these lanes, at most four.
pub fn pack_lanes(lanes: &[u8]) -> u32 {
    lanes.iter().rev().fold(0, |packed, &lane| packed << 8 | u32::from(lane))
}

/// The lane that a `shuffle` puts at `position`.
pub fn lane_at(imm: u32, position: u32) -> u32 {
    imm >> (8 * position) & 0xFF
}

/// How to read an operation's immediate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Immediate {
    /// It is 0.
    Unused,
    /// A choice or a number, at most this, whose usual value is 0.
    UpTo(u32),
    /// The position of a part or of an instruction, or a writer's own number.
    Index,
    Lanes,
    Combine,
    Derivative,
    QuadDirection,
    Builtin,
    Barrier,
    Function,
    String,
    Foreign,
}

impl Op {
    pub fn immediate(self) -> Immediate {
        use Op::*;
        match self {
            If | Switch | Loop | Scope | Arm | End | Param | Result | Exit | Continue | Extract | Insert => {
                Immediate::Index
            }
            Target | TargetConvergent | TargetRead | TargetWrite => Immediate::Index,
            Load | Store => Immediate::UpTo(u32::MAX),
            Dot4AddPacked | UnpackBytes | DoubleWord | RawAddress | Counter | TextureLod => Immediate::UpTo(1),
            ReadClock | WaveCountBits | NodeIncrement => Immediate::UpTo(1),
            PackBytes => Immediate::UpTo(2),
            Gather | EmitVertex | EndPrimitive => Immediate::UpTo(3),
            RayQueryGet => Immediate::UpTo(2 * RayQueryField::ALL.len() as u32 - 1),
            Shuffle => Immediate::Lanes,
            Atomic | WaveReduce | WavePrefix => Immediate::Combine,
            Derivative => Immediate::Derivative,
            QuadReadAcross => Immediate::QuadDirection,
            SystemValue | SystemState => Immediate::Builtin,
            Barrier => Immediate::Barrier,
            Call => Immediate::Function,
            Printf => Immediate::String,
            Foreign => Immediate::Foreign,
            _ => Immediate::Unused,
        }
    }
}
