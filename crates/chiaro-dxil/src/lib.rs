//! Writes legal IR as a DXIL container.
//!
//! `select` rewrites each function into scalars and DXIL's operations, still in the IR, and the optimiser cleans it
//! up. Only then are the resources in use known, so `binding` comes next, and `emit` builds the LLVM module last.

mod binding;
mod debug;
mod declare;
mod emit;
mod entry;
mod native;
mod options;
mod read;
mod resource;
mod select;
mod signature;
mod target;
mod types;

use chiaro_dxil_module::{
    self as dx, ContainerOptions, Packing, RootSignatureUse, Shader, ShaderFlags, ShaderKind, Version,
};
use chiaro_ir::{Context, Entry, Function, Linkage, Module, Space};
use chiaro_source::{Budget, Diagnostic, Diagnostics, Loc, Result, Severity, SourceMap};
use rustc_hash::FxHashMap;

pub use debug::DebugInput;
use declare::{Role, Symbols};
pub use options::Options;
pub use read::read;
use types::{Form, TypeMap};

/// An exported function whose name starts so gives a library's statics their first values. It is written as a global
/// constructor, which a linker calls.
pub const INITIALISER_PREFIX: &str = "_GLOBAL__sub_I";

/// The container of a module that is legal IR, signed unless the options say that it is not to be validated.
pub fn write(module: Module, options: &Options, budget: &Budget, diagnostics: &mut Diagnostics) -> Result<Vec<u8>> {
    let debug = DebugInput { info: None, map: &SourceMap::default(), options: &dx::DebugOptions::default() };
    write_with_debug(module, options, debug, budget, diagnostics)
}

/// As [`write`], with parts for debuggers.
pub fn write_with_debug(
    module: Module,
    options: &Options,
    debug: DebugInput,
    budget: &Budget,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<u8>> {
    if let (false, [], Some(source)) = (options.library, &module.entries[..], &module.root_signature) {
        return Ok(dx::root_signature_container(&entry::root_signature_bytes(
            source,
            RootSignatureUse::Shader,
            options,
        )?));
    }
    let Lowered { mut llvm, shader, cx, notes } = lower_with_notes(module, options, budget)?;
    if !options.skip_validation && shader.validator != Version::UNVALIDATED {
        let mut faults = Diagnostics::default();
        chiaro_dxil_val::validate(&llvm, &shader, &mut faults);
        let last_error = faults.as_slice().iter().rposition(|fault| fault.severity == Severity::Error);
        for (position, fault) in faults.as_slice().iter().cloned().map(Box::new).enumerate() {
            if Some(position) == last_error {
                return Err(fault);
            }
            diagnostics.push(fault);
        }
    }
    let container = ContainerOptions {
        strip_reflection: options.strip_reflection,
        strip_root_signature: options.strip_root_signature,
        sign: !options.skip_validation,
    };
    Ok(dx::write_debug_container(&mut llvm, &shader, &container, debug.options, |llvm| {
        debug.info.into_iter().for_each(|info| debug::describe(llvm, &cx, info, debug, &notes));
    }))
}

/// The finished LLVM module for legal IR, and its description.
pub fn lower(module: Module, options: &Options, budget: &Budget) -> Result<(dx::Module, Shader)> {
    lower_with_notes(module, options, budget).map(|lowered| (lowered.llvm, lowered.shader))
}

struct Lowered {
    llvm: dx::Module,
    shader: Shader,
    cx: Context,
    notes: Vec<debug::Placed>,
}

fn lower_with_notes(module: Module, options: &Options, budget: &Budget) -> Result<Lowered> {
    let (mut shader, mut elements) = (describe(&module, options)?, FxHashMap::default());
    for (entry, described) in module.entries.iter().zip(&mut shader.entries) {
        signature::add_elements(&module.cx, entry, described, &mut elements)?;
    }
    let Module { mut cx, mut functions, entries, .. } = module;
    share_patch_functions(&mut functions, &mut shader);
    let roles = roles(&entries, functions.len());
    let mut selection = select::Unit::new(&mut cx, &functions, options, budget, &elements);
    let mut selected = Vec::with_capacity(functions.len());
    for (func, role) in functions.iter().zip(&roles) {
        selected.push(Function::default());
        if let (false, Some(slot)) = (func.insts.is_empty(), selected.last_mut()) {
            *slot = selection.select(&mut cx, func, role.map(|role| role.entry.stage))?;
            chiaro_opt::clean_up(&mut cx, slot);
        }
    }

    let mut llvm = dx::Module::new(options.native_16bit);
    let mut types = TypeMap::new(&cx.types, options.shader_model_minor >= 6);
    let symbols = declare_functions(&cx, &functions, &roles, &mut types, &mut llvm, &mut shader);
    let ranges = binding::declare_resources(&cx, &selected, options, &mut types, &mut llvm, &mut shader)?;
    for (entry, described) in entries.iter().zip(&mut shader.entries) {
        entry::add_ports(&cx, entry, &mut types, &mut described.node);
        add_payload_sizes(&cx, entry, &mut types, &mut llvm, described);
    }
    for ty in cx.types.interned().filter(|_| options.library) {
        if let Some(payload) = cx.types.as_struct(ty).filter(|payload| payload.is_ray_payload) {
            let masks = payload.members.iter().map(|member| member.payload_access.into()).collect();
            shader.payloads.push((types.memory(&mut llvm, ty, Form::Native, false), masks));
        }
    }
    let constants = vec![None; cx.constants.count()];
    let mut unit =
        emit::Unit { cx: &cx, types, symbols, shader, ranges, constants, break_variable: None, notes: Vec::new() };
    for ((func, &role), id) in selected.iter().zip(&roles).zip(0..).filter(|((func, _), _)| !func.insts.is_empty()) {
        unit.emit(&mut llvm, dx::FunctionId(id), func, role);
    }
    declare::list_initialisers(&mut llvm);
    let mut shader = Shader { structs: unit.types.into_annotations(), ..unit.shader };
    dx::finish(
        &mut llvm,
        &mut shader,
        if options.pack_optimized { Packing::Optimized } else { Packing::PrefixStable },
    )?;
    let notes = unit.notes;
    Ok(Lowered { llvm, shader, cx, notes })
}

/// What the options, the entries and the subobjects say, before any code is looked at.
fn describe(module: &Module, options: &Options) -> Result<Shader> {
    let kind = match &module.entries[..] {
        _ if options.library => ShaderKind::Library,
        [only] => entry::kind_of(only.stage),
        _ => return Err(Diagnostic::error(Loc::default(), "a DXIL shader has one entry point; use a library profile")),
    };
    let model = Version(6, options.shader_model_minor);
    let validator = match options.validator_version {
        _ if model == Version::OFFLINE_MODEL => Version::UNVALIDATED,
        version => version.map_or(Version::LATEST_VALIDATOR, |(major, minor)| Version(major, minor)),
    };
    let mut shader = Shader::new(kind, model, validator);
    shader.flags.set(ShaderFlags::DISABLE_OPTIMIZATIONS, options.optimisations_disabled);
    shader.flags.set(ShaderFlags::DISABLE_MATH_REFACTORING, options.ieee_strict);
    shader.flags.set(ShaderFlags::ALL_RESOURCES_BOUND, options.all_resources_bound);
    shader.resources_may_alias = options.resources_may_alias;
    shader.auto_binding_space = options.auto_binding_space.filter(|_| options.library);
    let describe = |entry| entry::describe(entry, module.root_signature.as_ref(), options);
    shader.entries = module.entries.iter().map(describe).collect::<Result<_>>()?;
    if options.library {
        shader.subobjects = module.subobjects.iter().map(|it| entry::subobject(it, options)).collect::<Result<_>>()?;
    }
    Ok(shader)
}

/// Hull shaders that name one patch constant function each come with a copy of it. Only the first is written.
fn share_patch_functions(functions: &mut [Function], shader: &mut Shader) {
    let mut first_by_name = FxHashMap::default();
    for id in shader.entries.iter_mut().filter_map(|entry| entry.tessellation.patch_function.as_mut()) {
        let func = &mut functions[id.index()];
        let Linkage::Export(name) = &func.linkage else { continue };
        let first = *first_by_name.entry(name.clone()).or_insert(*id);
        if std::mem::replace(id, first) != first {
            *func = Function::default();
        }
    }
}

fn roles(entries: &[Entry], function_count: usize) -> Vec<Option<Role<'_>>> {
    let mut roles = vec![None; function_count];
    for (index, entry) in entries.iter().enumerate() {
        roles[entry.function.0 as usize] = Some(Role { entry, index, is_patch_function: false });
        if let Some(patch) = entry.tessellation.as_ref().and_then(|state| state.patch_function) {
            roles[patch.0 as usize] = Some(Role { entry, index, is_patch_function: true });
        }
    }
    roles
}

fn declare_functions(
    cx: &Context,
    functions: &[Function],
    roles: &[Option<Role<'_>>],
    types: &mut TypeMap<'_>,
    llvm: &mut dx::Module,
    shader: &mut Shader,
) -> Symbols {
    let mut symbols = Symbols::default();
    shader.entries.iter().for_each(|entry| symbols.reserve(&entry.name));
    for func in functions {
        if let Linkage::Export(name) | Linkage::Import(name) = &func.linkage {
            symbols.reserve(name);
        }
    }
    for ((func, &role), id) in functions.iter().zip(roles).zip(0..) {
        let annotation = symbols.function(cx, types, llvm, (func, role), shader);
        if shader.is_library() || role.is_none() {
            shader.functions.push((dx::FunctionId(id), annotation));
        }
    }
    symbols
}

/// Records the sizes of an entry's payload and attributes.
fn add_payload_sizes(
    cx: &Context,
    entry: &Entry,
    types: &mut TypeMap<'_>,
    llvm: &mut dx::Module,
    described: &mut dx::Entry,
) {
    for pointer in entry.interface.iter().map(|&id| cx.global(id).ty) {
        let (bytes, form) = match pointer.space() {
            Some(Space::Payload) => (&mut described.payload_bytes, Form::Native),
            Some(Space::TaskPayload) => (&mut described.payload_bytes, Form::Arrays),
            Some(Space::HitAttribute) => (&mut described.attribute_bytes, Form::Native),
            _ => continue,
        };
        let ty = types.memory(llvm, pointer.pointee(), form, false);
        *bytes = llvm.types.size(ty, llvm.native_16bit).min(u32::MAX.into()) as u32;
    }
}
