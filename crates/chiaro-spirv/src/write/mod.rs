//! Writes legal IR as SPIR-V, in one walk over each function.
//!
//! Types, constants and variables are declared when code first needs them. The first error is kept and the walk goes
//! on with made-up ids, so that only the top level has to ask whether it failed.

mod addresses;
mod aggregates;
mod arithmetic;
mod bindings;
mod builtins;
mod carried;
mod code;
mod composites;
mod constants;
mod control;
mod debug;
mod entries;
mod foreign;
mod functions;
mod heaps;
mod images;
mod lines;
mod locations;
mod memory;
mod mentions;
mod narrow;
mod nesting;
mod rays;
mod resources;
mod sections;
mod stages;
mod types;
mod varyings;
mod waves;

use std::borrow::Cow;

use chiaro_ir::layout::{Layouts, Rules};
use chiaro_ir::{Context, Entry, Function, FunctionId, GlobalId, Module, Stage, Type};
use chiaro_source::{Budget, Diagnostic, Diagnostics, Loc, Result, SourceMap};
use chiaro_spirv_words::capability;
use rustc_hash::FxHashMap;

pub(crate) use carried::write_carried;
pub use debug::DebugInput;
pub(crate) use types::{is_native_matrix, is_two_dimensional, scalar_of, widened};

use crate::Options;
use crate::lower::{Findings, lower};

/// A SPIR-V id. Zero stands for none.
type Id = u32;

/// The words of a SPIR-V module for legal IR.
pub fn write(module: Module, options: &Options, budget: &Budget, _: &mut Diagnostics) -> Result<Vec<u32>> {
    write_with_sources(module, options, DebugInput { info: None, map: &SourceMap::default(), arguments: "" }, budget)
}

/// As [`write`], with what [`Options::lines`] and [`Options::variables`] refer to.
pub fn write_with_sources(
    mut module: Module,
    options: &Options,
    debug: DebugInput,
    budget: &Budget,
) -> Result<Vec<u32>> {
    let mut options = Cow::Borrowed(options);
    if module.capabilities.contains(&capability::VulkanMemoryModel) {
        options.to_mut().vulkan_memory_model = true;
    }
    let options = &*options;
    let findings = lower(&mut module, options);
    let Module { cx, functions, entries, capabilities, extensions, .. } = &mut module;
    let nothing = Function::default();
    let mut w = Writer::new(cx, functions, entries, &nothing, options, findings);
    (w.asked_capabilities, w.asked_extensions) = (&*capabilities, &*extensions);
    w.need(capability::Shader);
    extensions.iter().for_each(|name| w.out.add_extension(name));
    capabilities.iter().filter(|&&number| !types::is_for_a_width(number)).for_each(|&number| w.need(number));
    if let Some(info) = debug.info.filter(|_| options.variables) {
        w.start_debugger(info, debug);
    } else if options.lines {
        w.record_lines(debug.map);
    }
    w.assign_bindings();
    w.write_entries(budget)?;
    w.finish()
}

struct Writer<'a> {
    cx: &'a mut Context,
    functions: &'a [Function],
    entries: &'a [Entry],
    options: &'a Options,
    /// What the source asks for.
    asked_capabilities: &'a [u32],
    asked_extensions: &'a [String],
    lines: Option<lines::Lines<'a>>,
    debugger: Option<Box<debug::Debugger<'a>>>,
    findings: Findings,
    /// The module that the IR was read from, if its declarations are to stay.
    carried: Option<&'a crate::read::Carried<'a>>,
    out: sections::Sections,
    error: Option<Box<Diagnostic>>,
    /// Where an error would be reported.
    loc: Loc,
    /// The stage of the entry that reaches the current function.
    stage: Stage,

    layouts: Vec<Layouts>,
    types: FxHashMap<(Type, types::Form), Id>,
    /// The 8-bit and 16-bit types and values, each with the capability that computing with it needs.
    narrow: FxHashMap<Id, u32>,
    /// How many types are being declared, one inside another.
    open_types: u32,
    /// The arrays that have been marked as text.
    text_types: rustc_hash::FxHashSet<Id>,
    /// The address types that are announced and not yet declared, with what they point to.
    open_addresses: Vec<(Id, Type)>,
    /// The id of each IR constant that has been declared.
    constants: Vec<Id>,
    aggregates: aggregates::Aggregates,
    spec_constants: FxHashMap<GlobalId, Id>,
    /// The variable of each global that has been declared, other than resources.
    variables: FxHashMap<GlobalId, memory::Place>,
    bindings: bindings::Bindings,
    descriptors: resources::Descriptors,
    locations: FxHashMap<GlobalId, locations::Location>,
    builtins: Vec<builtins::Declared>,
    ray_data: Vec<rays::RayData>,
    /// The variables that stand for the members of NVIDIA's task payloads.
    task_members: Vec<memory::Place>,
    written: Vec<functions::Written>,
    /// The entry that starts in the function being written.
    entry: Option<&'a Entry>,
    /// The functions that are called and not yet written.
    queue: Vec<FunctionId>,

    func: &'a Function,
    code: code::Code,
    flow: control::Flow,
    /// For each instruction: its id, or its index in `places` for a pointer, or in `handles` for a resource.
    values: Vec<u32>,
    places: Vec<memory::Place>,
    handles: Vec<resources::Handle>,
    /// The two parts of each texel that comes with a residency status.
    pairs: Vec<[Id; 2]>,
    /// Which instructions depend on a `non_uniform`. It is empty if none does.
    non_uniform: Vec<bool>,
    needs: functions::Needs,
}

impl<'a> Writer<'a> {
    fn new(
        cx: &'a mut Context,
        functions: &'a [Function],
        entries: &'a [Entry],
        func: &'a Function,
        options: &'a Options,
        findings: Findings,
    ) -> Writer<'a> {
        Writer {
            cx,
            functions,
            entries,
            options,
            asked_capabilities: &[],
            asked_extensions: &[],
            lines: None,
            debugger: None,
            findings,
            carried: None,
            out: sections::Sections::default(),
            error: None,
            loc: Loc::default(),
            stage: Stage::default(),
            layouts: Rules::ALL.iter().map(|&rules| Layouts::new(rules)).collect(),
            types: FxHashMap::default(),
            narrow: FxHashMap::default(),
            open_types: 0,
            text_types: Default::default(),
            open_addresses: Vec::new(),
            constants: Vec::new(),
            aggregates: aggregates::Aggregates::default(),
            spec_constants: FxHashMap::default(),
            variables: FxHashMap::default(),
            bindings: bindings::Bindings::default(),
            descriptors: resources::Descriptors::default(),
            locations: FxHashMap::default(),
            builtins: Vec::new(),
            ray_data: Vec::new(),
            task_members: Vec::new(),
            written: functions::Written::list(functions.len(), entries),
            entry: None,
            queue: Vec::new(),
            func,
            code: code::Code::default(),
            flow: control::Flow::default(),
            values: Vec::new(),
            places: Vec::new(),
            handles: Vec::new(),
            pairs: Vec::new(),
            non_uniform: Vec::new(),
            needs: functions::Needs::default(),
        }
    }

    /// Records an error at the current position, and gives an id to go on with.
    #[cold]
    fn fail(&mut self, message: impl Into<String>) -> Id {
        self.error.get_or_insert_with(|| Diagnostic::error(self.loc, message));
        self.out.new_id()
    }

    #[cold]
    fn unsupported(&mut self, what: &str) -> Id {
        self.fail(format!("{what} cannot be written as SPIR-V"))
    }

    /// Whether the target is at least SPIR-V `1.minor`.
    fn has_version(&self, minor: u8) -> bool {
        self.options.target.spirv.1 >= minor
    }
}
