//! `ID3D12LibraryReflection` and `ID3D12FunctionReflection`.

use std::ffi::c_char;

use chiaro_dxil_module::{self as dx, Program, ShaderKind, ValueKind};
use chiaro_reflect::dxil::Layouts;

use super::bindings::{Binding, Bindings};
use super::buffers::{Buffer, Variable};
use super::{Names, Part, PartClass, describe, version};
use crate::abi::{Bool, E_FAIL, HResult, Out, Slot, Utf8Text, guid};
use crate::object::{Class, Interface, This};

/// `D3D12_LIBRARY_DESC`
#[repr(C)]
#[derive(Clone, Copy, Default)]
struct Description {
    creator: *const c_char,
    flags: u32,
    functions: u32,
}

/// `D3D12_FUNCTION_DESC`
#[repr(C)]
#[derive(Clone, Copy, Default)]
struct FunctionDescription {
    version: u32,
    creator: *const c_char,
    flags: u32,
    buffers: u32,
    bindings: u32,
    /// Counts of registers and instructions, which are not recorded.
    statistics: [u32; 21],
    minimum_feature_level: u32,
    requirements: u64,
    name: *const c_char,
    /// What only Direct3D 11's libraries have: parameters, and then a result and level 9 code.
    parameters: i32,
    linkage: [Bool; 3],
}

pub struct Library {
    functions: Vec<Part<Function>>,
    _names: Names,
}

struct Function {
    description: FunctionDescription,
    resources: Bindings,
}

impl Library {
    /// Without code, as in a reflection blob, every function is said to use every resource.
    pub fn new(program: &Program) -> Result<Library, String> {
        let Program { module, shader, .. } = program;
        let has_code = module.bodies().next().is_some();
        let is_listed = |id, function: &dx::Function| {
            if has_code { function.body.is_some() } else { shader.functions.iter().any(|row| row.0 == id) }
        };
        let mut listed: Vec<_> = module.live_functions().filter(|&(id, function)| is_listed(id, function)).collect();
        listed.sort_by_key(|(_, function)| &function.name);
        let (mut names, mut layouts, mut functions) = (Names::default(), Layouts::new(program), Vec::new());
        for (id, function) in listed {
            let globals = function.body.as_ref().map(|body| globals_in(module, body));
            let is_used = |resource: &dx::Resource| {
                globals.as_ref().is_none_or(|used| resource.global.is_some_and(|id| used.contains(&id)))
            };
            let resources = Bindings::new(program, &mut layouts, is_used)?;
            let description = FunctionDescription {
                version: version(shader.entry_of(id).map_or(ShaderKind::Library, |entry| entry.kind), shader.model),
                buffers: resources.buffers.len() as u32,
                bindings: resources.bindings.len() as u32,
                requirements: super::shader::requirements(shader),
                name: names.add(&function.name),
                ..FunctionDescription::default()
            };
            functions.push(Function { description, resources }.into_part());
        }
        Ok(Library { functions, _names: names })
    }
}

fn globals_in(module: &dx::Module, body: &dx::Body) -> std::collections::BTreeSet<dx::GlobalId> {
    let global = |&operand: &dx::Value| {
        // An element of an array of resources is a constant expression on it.
        let base = match module.constants.of(operand) {
            Some(dx::Constant::Expression(_, operands)) => *operands.first()?,
            _ => operand,
        };
        if let ValueKind::Global(id) = base.kind() { Some(id) } else { None }
    };
    body.insts().flat_map(|inst| body.operands(inst)).filter_map(global).collect()
}

impl Class for Library {
    const INTERFACES: &[Interface] =
        &[interface!([guid("8e349d19-54db-4a56-9dc9-119d87bdb804")], describe_library, function_by_index)];
}

extern "system" fn describe_library(this: This<Library>, out: Out<Description>) -> HResult {
    this.call(|| out.set(Description { functions: this.functions.len() as u32, ..Description::default() }))
}

extern "system" fn function_by_index(this: This<Library>, index: u32) -> *const Part<Function> {
    Part::or_invalid(this.functions.get(index as usize))
}

impl PartClass for Function {
    const TABLE: &[Slot] = &[
        describe_function as _,
        buffer_by_index as _,
        buffer_by_name as _,
        binding_by_index as _,
        variable_by_name as _,
        binding_by_name as _,
        parameter as _,
    ];
    const INVALID: &Part<Function> = &Part::EMPTY;
}

impl Part<Function> {
    fn with_resources<T>(&self, work: impl FnOnce(&Bindings) -> T) -> T {
        work(self.get().map_or(&Bindings::default(), |function| &function.resources))
    }
}

extern "system" fn describe_function(this: &Part<Function>, out: Out<FunctionDescription>) -> HResult {
    describe(this.get().map(|function| &function.description), out, E_FAIL)
}

extern "system" fn buffer_by_index(this: &Part<Function>, index: u32) -> *const Part<Buffer> {
    this.with_resources(|resources| resources.buffer_by_index(index))
}

extern "system" fn buffer_by_name(this: &Part<Function>, name: Utf8Text) -> *const Part<Buffer> {
    this.with_resources(|resources| resources.buffer_by_name(name))
}

extern "system" fn binding_by_index(this: &Part<Function>, index: u32, out: Out<Binding>) -> HResult {
    this.with_resources(|resources| resources.binding_by_index(index, out))
}

extern "system" fn variable_by_name(this: &Part<Function>, name: Utf8Text) -> *const Part<Variable> {
    this.with_resources(|resources| resources.variable_by_name(name))
}

extern "system" fn binding_by_name(this: &Part<Function>, name: Utf8Text, out: Out<Binding>) -> HResult {
    this.with_resources(|resources| resources.binding_by_name(name, out))
}

/// `ID3D12FunctionParameterReflection`. As with DXC, a function reports no parameters.
enum Parameter {}

impl PartClass for Parameter {
    const TABLE: &[Slot] = &[describe_parameter as _];
    const INVALID: &Part<Parameter> = &Part::EMPTY;
}

extern "system" fn parameter(_: &Part<Function>, _index: i32) -> *const Part<Parameter> {
    Parameter::INVALID
}

extern "system" fn describe_parameter(_: &Part<Parameter>, _out: Out<u8>) -> HResult {
    E_FAIL
}
