//! Entry points, and the state that a pipeline takes from them.

use chiaro_source::Loc;

use super::{ComponentType, Element, Interpolation, Semantic, ShaderKind, Side};
use crate::llvm::FunctionId;

/// Each stage reads only the fields that concern it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Entry {
    pub function: FunctionId,
    /// The function's name, which in a library is mangled for ray-tracing stages.
    pub name: String,
    pub kind: ShaderKind,
    /// By [`Side`]. An element's position in its list is the id that `loadInput` and `storeOutput` take.
    pub signatures: [Vec<Element>; 3],
    pub threads: [u32; 3],
    pub wave_size: Option<WaveSize>,
    pub early_depth_stencil: bool,
    pub geometry: Geometry,
    pub tessellation: Tessellation,
    pub mesh: Mesh,
    /// The size of a ray's or mesh's payload, or of a callable shader's parameter.
    pub payload_bytes: u32,
    pub attribute_bytes: u32,
    pub node: Node,
    /// From [`crate::RootSignature::to_bytes`], or empty.
    pub root_signature: Vec<u8>,
    pub loc: Loc,
}

impl Entry {
    pub fn signature(&self, side: Side) -> &[Element] {
        &self.signatures[side as usize]
    }

    /// Adds an element to a signature, and gives its id.
    pub fn add_element(&mut self, side: Side, element: Element) -> u32 {
        self.signatures[side as usize].push(element);
        self.signatures[side as usize].len() as u32 - 1
    }

    pub fn writes_position(&self) -> bool {
        self.signature(Side::Output).iter().any(|element| element.kind == Semantic::Position)
    }

    pub fn writes_depth(&self) -> bool {
        self.signature(Side::Output).iter().any(|element| element.kind.is_depth())
    }

    pub fn runs_per_sample(&self) -> bool {
        let modes = [Interpolation::Sample, Interpolation::NoPerspectiveSample];
        self.signature(Side::Input)
            .iter()
            .any(|it| it.kind == Semantic::SampleIndex || modes.contains(&it.interpolation))
    }

    /// Its function, and a hull shader's patch constant function.
    pub fn functions(&self) -> impl Iterator<Item = FunctionId> + use<> {
        [self.function].into_iter().chain(self.tessellation.patch_function)
    }
}

/// A single size has only `min`; the others are then 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct WaveSize {
    pub min: u32,
    pub max: u32,
    pub preferred: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Geometry {
    pub input: InputPrimitive,
    pub max_vertices: u32,
    /// A bit for each declared stream.
    pub streams: u32,
    pub output: Topology,
    pub instances: u32,
}

/// A geometry shader's input.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct InputPrimitive(pub u32);

impl InputPrimitive {
    pub const POINT: InputPrimitive = InputPrimitive(1);
    pub const LINE: InputPrimitive = InputPrimitive(2);
    pub const TRIANGLE: InputPrimitive = InputPrimitive(3);
    pub const LINE_ADJACENT: InputPrimitive = InputPrimitive(6);
    pub const TRIANGLE_ADJACENT: InputPrimitive = InputPrimitive(7);

    pub fn patch(control_points: u32) -> InputPrimitive {
        InputPrimitive(7 + control_points)
    }

    /// How many vertices it has, if it is a primitive at all.
    pub fn vertices(self) -> Option<u32> {
        match self.0 {
            1..=3 => Some(self.0),
            6 => Some(4),
            7 => Some(6),
            8..=39 => Some(self.0 - 7),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tessellation {
    pub patch_function: Option<FunctionId>,
    pub input_control_points: u32,
    pub output_control_points: u32,
    pub domain: Domain,
    pub partitioning: Partitioning,
    pub output: TessellatorOutput,
    /// 64 where the source gives none.
    pub max_factor: f32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Mesh {
    pub max_vertices: u32,
    pub max_primitives: u32,
    pub output: MeshTopology,
}

numbered! {
    #[derive(Default)]
    pub enum Topology {
        #[default] Undefined = 0: "invalid", PointList = 1: "point", LineList = 2: "linelist", LineStrip = 3: "line",
        TriangleList = 4: "trianglelist", TriangleStrip = 5: "triangle",
    }
}
numbered! {
    #[derive(Default)]
    pub enum Domain { #[default] Undefined = 0: "invalid", Isoline = 1: "isoline", Triangle = 2: "tri", Quad = 3: "quad" }
}
numbered! {
    #[derive(Default)]
    pub enum Partitioning { #[default] Undefined = 0, Integer = 1, Pow2 = 2, FractionalOdd = 3, FractionalEven = 4 }
}
numbered! {
    #[derive(Default)]
    pub enum TessellatorOutput {
        #[default] Undefined = 0: "invalid", Point = 1: "point", Line = 2: "line",
        TriangleClockwise = 3: "triangle_cw", TriangleCounterClockwise = 4: "triangle_ccw",
    }
}
numbered! {
    #[derive(Default)]
    pub enum MeshTopology { #[default] Undefined = 0: "undefined", Line = 1: "line", Triangle = 2: "triangle" }
}
numbered! {
    #[derive(Default)]
    pub enum NodeLaunch { #[default] Invalid = 0, Broadcasting = 1, Coalescing = 2, Thread = 3 }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct NodeId {
    pub name: String,
    pub index: u32,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Node {
    pub launch: NodeLaunch,
    pub is_program_entry: bool,
    pub id: NodeId,
    pub local_root_arguments_index: Option<u32>,
    pub shares_input_of: Option<NodeId>,
    pub dispatch_grid: Option<[u32; 3]>,
    pub max_dispatch_grid: Option<[u32; 3]>,
    pub max_recursion_depth: u32,
    /// A node that declares no input has one that is `INPUT | EMPTY_RECORD`.
    pub inputs: Vec<NodePort>,
    pub outputs: Vec<NodePort>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct NodePort {
    pub flags: NodeFlags,
    /// The node that an output feeds.
    pub id: NodeId,
    pub record_bytes: u32,
    pub record_alignment: u32,
    pub dispatch_grid: Option<DispatchGridField>,
    pub max_records: u32,
    pub max_records_shared_with: Option<u32>,
    /// 0 if it is no array, and `u32::MAX` if it is unbounded.
    pub array_size: u32,
    pub allows_sparse_nodes: bool,
}

/// The field of a record that is its `SV_DispatchGrid`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct DispatchGridField {
    pub offset: u32,
    pub component: ComponentType,
    pub count: u32,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct NodeFlags: u32 {
        const INPUT = 1;
        const OUTPUT = 2;
        const READ_WRITE = 4;
        const EMPTY_RECORD = 8;
        const ARRAY = 0x10;
        const THREAD_RECORD = 0x20;
        const GROUP_RECORD = 0x40;
        const DISPATCH_RECORD = 0x60;
        const TRACK_INPUT_SHARING = 0x100;
        const GLOBALLY_COHERENT = 0x200;
    }
}
