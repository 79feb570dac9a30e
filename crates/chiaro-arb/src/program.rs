//! A program that has been parsed and checked.

use chiaro_source::Loc;

use crate::opcodes::Opcode;

#[derive(Default)]
pub struct Program {
    pub is_fragment: bool,
    pub options: ProgramOptions,
    pub instructions: Vec<Instruction>,
    /// Temporaries and address registers.
    pub registers: usize,
    pub arrays: Vec<Vec<Parameter>>,
    pub loc: Loc,
}

#[derive(Default)]
pub struct ProgramOptions {
    pub position_invariant: bool,
    pub fog: Option<Fog>,
    pub draw_buffers: bool,
    pub shadow: bool,
    pub origin_upper_left: bool,
    pub integer_centres: bool,
    /// Whether the precision hint, if there is one, is "nicest".
    pub nicest: Option<bool>,
    /// The highest NV option, as a level: 1 for the stage's first and 2 for its second.
    pub nv_level: u8,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fog {
    Linear,
    Exp,
    Exp2,
}

/// An input or an output. Conventional and generic attributes are distinct, though they share locations.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Port {
    Position,
    Color { back: bool, secondary: bool },
    FogCoord,
    TexCoord(u32),
    Normal,
    Generic(u32),
    PointSize,
    Target(u32),
    Depth,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Parameter {
    /// The bits of four floats.
    Constant([u32; 4]),
    /// An element of `program.env` or `program.local`.
    Program(Bank, u32),
    /// A binding's name, with no part left out.
    State(String),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Bank {
    Env,
    Local,
}

#[derive(Clone)]
pub enum Place {
    Register(usize),
    Input(Port),
    Output(Port),
    Parameter(Parameter),
    Relative { array: usize, address: usize, offset: i32 },
}

/// Lanes 4 and 5 of a swizzle are the numbers 0 and 1.
pub struct Source {
    pub place: Place,
    pub swizzle: [u8; 4],
    pub negated: [bool; 4],
}

pub struct Instruction {
    pub opcode: Opcode,
    pub saturate: bool,
    /// With the lanes that are written.
    pub destination: Option<(Place, [bool; 4])>,
    pub sources: Vec<Source>,
    pub texture: Option<Texture>,
    pub loc: Loc,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Texture {
    pub unit: u32,
    pub target: Target,
    pub shadow: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Target {
    Line,
    Plane,
    Volume,
    Cube,
    Rectangle,
}
