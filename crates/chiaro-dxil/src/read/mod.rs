//! Reads a DXIL module into the IR, in the form that a front end gives: the optimiser makes it legal.
//!
//! A value that crosses blocks goes through a variable. Handles and pointers are built again at each use.

mod arithmetic;
mod buffer;
mod flow;
mod function;
mod interface;
mod memory;
mod node;
mod operation;
mod resource;
mod texture;
mod token;
mod types;

use chiaro_dxil_module::{self as dx, Shader, ShaderFlags, Version};
use chiaro_ir::layout::{Layouts, Rules};
use chiaro_ir::{FunctionId, Module, Type, Value};
use chiaro_source::{Budget, Diagnostic, Loc, Result};
use rustc_hash::FxHashMap;

use crate::Options;

/// What the functions of a module share while they are read.
struct Unit<'a> {
    llvm: &'a dx::Module,
    shader: &'a Shader,
    budget: &'a Budget,
    types: FxHashMap<dx::Type, Type>,
    variables: FxHashMap<dx::GlobalId, Value>,
    functions: FxHashMap<dx::FunctionId, FunctionId>,
    resources: resource::Resources,
    constant_layouts: Layouts,
    structured_layouts: Layouts,
}

/// The IR of a valid module.
pub fn read(llvm: &dx::Module, shader: &Shader, budget: &Budget) -> Result<Module> {
    chiaro_dxil_val::check_structure(llvm, shader)?;
    let is_own = |(_, function): &(_, &dx::Function)| !function.is_intrinsic();
    let own: Vec<_> = llvm.live_functions().filter(is_own).map(|entry| entry.0).collect();
    let mut unit = Unit {
        llvm,
        shader,
        budget,
        types: FxHashMap::default(),
        variables: FxHashMap::default(),
        functions: own.iter().copied().zip((0..).map(FunctionId)).collect(),
        resources: resource::Resources::survey(llvm, shader),
        constant_layouts: Layouts::new(Rules::ConstantBuffer),
        structured_layouts: Layouts::new(Rules::Structured),
    };
    let mut module = Module::default();
    unit.declare_resources(&mut module.cx)?;
    let mut interfaces = Vec::new();
    for entry in &shader.entries {
        interfaces.push(unit.interface(&mut module.cx, entry)?);
    }
    for id in own {
        let interface = interfaces.iter_mut().find(|it| it.entry.functions().any(|function| function == id));
        module.functions.push(unit.function(&mut module.cx, id, interface)?);
    }
    module.entries = interfaces.into_iter().map(|interface| unit.entry(interface)).collect::<Result<_>>()?;
    module.subobjects = shader.subobjects.iter().map(interface::subobject).collect::<Result<_>>()?;
    chiaro_ir::verify(&module)?;
    Ok(module)
}

impl Options {
    /// The options that write a module like this one.
    pub fn like(llvm: &dx::Module, shader: &Shader) -> Options {
        let Version(major, minor) = shader.validator;
        Options {
            shader_model_minor: shader.model.1,
            library: shader.is_library(),
            validator_version: Some((major, minor)),
            native_16bit: llvm.native_16bit,
            ieee_strict: shader.flags.contains(ShaderFlags::DISABLE_MATH_REFACTORING),
            all_resources_bound: shader.flags.contains(ShaderFlags::ALL_RESOURCES_BOUND),
            resources_may_alias: shader.resources_may_alias,
            auto_binding_space: shader.auto_binding_space,
            pack_optimized: dx::Packing::of(shader, llvm.native_16bit) == dx::Packing::Optimized,
            ..Options::default()
        }
    }
}

#[cold]
fn refuse<T>(what: &str) -> Result<T> {
    Err(Diagnostic::error(Loc::default(), format!("cannot read DXIL that has {what}")))
}
