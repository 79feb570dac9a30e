//! What a pipeline sees of a shader: its inputs, outputs, resources and execution modes.

mod assign;
mod block;
mod builtin;
mod entry;
mod feedback;
mod heap;
mod length;
mod overlap;
mod resource;
mod restrictions;
mod tile;
mod varying;

use chiaro_ir::layout::{Layouts, Rules};
use chiaro_ir::module::ForeignDecoration;
use chiaro_ir::{GlobalId, Op, Type, Value};
use chiaro_source::Symbol;
use rustc_hash::{FxHashMap, FxHashSet};

pub use self::builtin::BuiltinBlock;
pub use self::entry::{MICROMAPS, stage_layout};
pub use self::heap::HeapPlace;
pub use self::length::Lengths;
pub use self::resource::image_format;
use crate::check::Expr;
use crate::parse::{Declared, Layout};
use crate::shader::Parser;
use crate::word::Qualifier;

pub struct Interface {
    /// The entry's inputs, outputs, payloads and attributes, in order of declaration.
    pub globals: Vec<GlobalId>,
    /// What `layout(...) in;` and its kin have said, for each storage qualifier.
    defaults: Vec<(Qualifier, Layout)>,
    pub modes: Vec<ForeignDecoration>,
    origin_upper_left: bool,
    interlock_calls: u32,
    /// The inputs that a geometry shader hands on untouched.
    passed_through: Vec<GlobalId>,
    capabilities: Vec<u32>,
    extensions: Vec<String>,
    /// The built-in variables in use, and those that the source redeclares, by name and by whether they are outputs.
    builtins: FxHashMap<(Symbol, bool), Expr>,
    redeclared: FxHashMap<(Symbol, bool), Declared>,
    /// The qualifiers of each member of each block.
    members: FxHashMap<Type, Vec<Qualifier>>,
    /// The declared type of each struct that has been copied.
    logical: FxHashMap<Type, Type>,
    /// The copy of each struct whose matrices have contiguous rows (false), or whose members are invariant (true).
    copies: FxHashMap<(Type, bool), Type>,
    pub heaps: heap::Heaps,
    /// Each instruction that gives a matrix's length, by its immediate, as a specialisation constant.
    pub matrix_lengths: FxHashMap<u32, Value>,
    pub lengths: Lengths,
    /// The names of blocks, with their storage.
    block_names: FxHashSet<(Symbol, Qualifier)>,
    /// The value of each constant that is a small float.
    pub small_constants: FxHashMap<Value, f64>,
    /// The next free offset at each binding of atomic counters.
    counter_offsets: FxHashMap<u32, u32>,
    /// The bytes between the blocks of each buffer reference.
    strides: FxHashMap<Type, u32>,
    /// Outgoing payloads and callable data by location, hit attributes and the task payload.
    pub passed: Vec<(Qualifier, Option<u32>, Value)>,
    /// The strides that the source states for transform feedback's buffers.
    feedback_strides: FxHashMap<u32, u32>,
    claims: Vec<overlap::Claim>,
    /// Measures variables against the budget.
    pub sizes: Layouts,
    pub struct_extents: chiaro_ir::Extents,
    pub uses_device_scope: bool,
    pub has_spec_constants: bool,
    layout_constants: FxHashMap<(&'static str, u32, Value), Value>,
    pub spec_expressions: FxHashMap<(Op, Type, u32, Vec<Value>), Value>,
    /// The memory of each constant array that is indexed at run time.
    pub tables: FxHashMap<Value, Value>,
}

impl Default for Interface {
    fn default() -> Interface {
        Interface {
            globals: Vec::new(),
            defaults: Vec::new(),
            modes: Vec::new(),
            origin_upper_left: false,
            interlock_calls: 0,
            passed_through: Vec::new(),
            capabilities: Vec::new(),
            extensions: Vec::new(),
            builtins: FxHashMap::default(),
            redeclared: FxHashMap::default(),
            members: FxHashMap::default(),
            logical: FxHashMap::default(),
            copies: FxHashMap::default(),
            heaps: heap::Heaps::default(),
            matrix_lengths: FxHashMap::default(),
            lengths: Lengths::default(),
            block_names: FxHashSet::default(),
            small_constants: FxHashMap::default(),
            counter_offsets: FxHashMap::default(),
            strides: FxHashMap::default(),
            passed: Vec::new(),

            feedback_strides: FxHashMap::default(),
            claims: Vec::new(),
            sizes: Layouts::new(Rules::Scalar),
            struct_extents: Default::default(),
            uses_device_scope: false,
            has_spec_constants: false,
            layout_constants: FxHashMap::default(),
            spec_expressions: FxHashMap::default(),
            tables: FxHashMap::default(),
        }
    }
}

/// A SPIR-V decoration or execution mode.
fn decoration(number: u32, literals: &[u32]) -> ForeignDecoration {
    ForeignDecoration { number, literals: literals.to_vec(), ..ForeignDecoration::default() }
}

impl Parser<'_, '_, '_> {
    /// Asks for a SPIR-V capability.
    pub fn need(&mut self, capability: u32) {
        if !self.s.interface.capabilities.contains(&capability) {
            self.s.interface.capabilities.push(capability);
        }
    }

    pub fn need_extension(&mut self, name: &str) {
        if !self.s.interface.extensions.iter().any(|known| known == name) {
            self.s.interface.extensions.push(name.to_owned());
        }
    }

    /// Adds a SPIR-V execution mode, with the capability that it needs.
    pub fn add_mode(&mut self, number: u32, literals: &[u32]) {
        let entry = chiaro_spirv_words::Kind::ExecutionMode.enumerant(number);
        if let Some(&capability) = entry.and_then(|entry| entry.capabilities().last()) {
            self.need(capability);
        }
        if !self.s.interface.modes.iter().any(|mode| mode.number == number) {
            self.s.interface.modes.push(decoration(number, literals));
        }
    }
}
