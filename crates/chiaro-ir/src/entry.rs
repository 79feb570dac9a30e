//! Entry points, and the state that a pipeline takes from them.

use chiaro_source::Loc;

use crate::module::ForeignDecoration;
use crate::{FunctionId, GlobalId};

named_enum! {
    #[derive(Default)]
    pub enum Stage {
        Pixel, Vertex, Geometry, Hull, Domain, #[default] Compute,
        RayGeneration, Intersection, AnyHit, ClosestHit, Miss, Callable, Mesh, Amplification, Node,
    }
}

/// An entry's function takes no parameters and returns nothing: it talks through the globals of `interface`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Entry {
    pub name: String,
    /// The name that a DXIL library exports a ray-tracing entry by.
    pub link_name: Option<String>,
    pub stage: Stage,
    pub function: FunctionId,
    /// Its inputs, outputs, payloads, hit attributes and node ports, used or not, in signature order.
    pub interface: Vec<GlobalId>,
    pub workgroup_size: Option<[u32; 3]>,
    pub wave_size: Option<WaveSize>,
    pub flags: EntryFlags,
    pub tessellation: Option<Tessellation>,
    pub geometry: Option<Geometry>,
    /// The control points of a geometry shader's input, if that is a patch and not `Geometry::input`.
    pub patch_points: Option<u32>,
    pub mesh: Option<Mesh>,
    pub node: Option<Node>,
    pub root_signature: Option<RootSignature>,
    /// SPIR-V execution modes with no native meaning.
    pub modes: Vec<ForeignDecoration>,
    /// Globals that stay statically used in SPIR-V, as reflection sees it, even if the code that named them is gone.
    pub mentioned: Vec<GlobalId>,
    /// The same for system values.
    pub mentioned_builtins: Vec<crate::Builtin>,
    pub loc: Loc,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct EntryFlags: u8 {
        const EARLY_DEPTH_STENCIL = 1;
        const WAVES_INCLUDE_HELPER_LANES = 1 << 1;
        const POST_DEPTH_COVERAGE = 1 << 2;
    }
}

/// A single size has only `min`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WaveSize {
    pub min: u32,
    pub max: Option<u32>,
    pub preferred: Option<u32>,
}

/// A root signature in HLSL's notation, which the DXIL writer parses.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RootSignature {
    pub text: String,
    pub loc: Loc,
}

named_enum! { pub enum Domain { Isoline, Triangle, Quad } }
named_enum! { pub enum Partitioning { Integer, Pow2, FractionalOdd, FractionalEven } }
named_enum! { pub enum TessellatorOutput { Point, Line, TriangleClockwise, TriangleCounterClockwise } }
named_enum! { pub enum Topology { Point, Line, Triangle, LineAdjacent, TriangleAdjacent } }
named_enum! { pub enum NodeLaunch { Broadcasting, Coalescing, Thread } }

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tessellation {
    pub domain: Option<Domain>,
    pub partitioning: Option<Partitioning>,
    pub output: Option<TessellatorOutput>,
    pub input_control_points: u32,
    pub output_control_points: u32,
    pub max_factor: Option<f32>,
    /// A hull shader's second phase. It runs once a patch, after the entry's function has run for every control point
    /// and stored to its own element of each arrayed output, and it may load those outputs.
    pub patch_function: Option<FunctionId>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Geometry {
    pub input: Topology,
    /// Points, or strips of lines or triangles.
    pub output: Topology,
    pub max_vertices: u32,
    pub instances: u32,
    /// A bit for each declared stream.
    pub streams: u8,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Mesh {
    pub output: Topology,
    pub max_vertices: u32,
    pub max_primitives: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct NodeId {
    pub name: String,
    pub index: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    pub id: NodeId,
    pub launch: NodeLaunch,
    pub is_program_entry: bool,
    pub local_root_arguments_index: Option<u32>,
    pub shares_input_of: Option<NodeId>,
    pub dispatch_grid: Option<[u32; 3]>,
    pub max_dispatch_grid: Option<[u32; 3]>,
    pub max_recursion_depth: Option<u32>,
}

/// A node's input or one of its outputs. The handle's type says which, and gives the record.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct NodePort {
    /// The node that an output feeds.
    pub id: NodeId,
    pub max_records: Option<u32>,
    /// The index, among the outputs, of the one whose budget this shares.
    pub max_records_shared_with: Option<u32>,
    /// The length of an array of outputs; `u32::MAX` is unbounded.
    pub array_size: Option<u32>,
    pub allows_sparse_nodes: bool,
    pub coherent: bool,
}

/// A piece of a ray-tracing pipeline that a library declares.
#[derive(Clone, Debug, PartialEq)]
pub struct Subobject {
    pub name: String,
    pub kind: SubobjectKind,
    pub loc: Loc,
}

pub type SubobjectKind = chiaro_subobject::Kind<RootSignature>;
