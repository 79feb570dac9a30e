//! The calls into the other crates. Each gives nothing once there is an error.

use std::collections::HashMap;

use chiaro_ir::Module;
use chiaro_ir::debug::DebugInfo;
use chiaro_source::{Budget, Diagnostic, Diagnostics, Loc, SourceMap};

use crate::{Language, Options, Target};

pub use chiaro_hlsl::compile as hlsl;

/// `main` also stands for the only entry point, whatever its name.
pub fn read_spirv(
    binary: &[u8],
    entry: &str,
    budget: &Budget,
    diagnostics: &mut Diagnostics,
) -> chiaro_source::Result<Module> {
    let error = |fault: String| Diagnostic::error(Loc::default(), fault);
    let words = chiaro_spirv_words::to_words(binary).map_err(|fault| error(fault.to_string()))?;
    let module = chiaro_spirv_words::Module::parse(&words).map_err(|fault| error(fault.to_string()))?;
    let rules = chiaro_spirv_val::Options { skip_block_layout: true, ..Default::default() };
    if let Some(fault) = chiaro_spirv_val::validate_module(&module, &rules).first() {
        return Err(error(format!("the module is not valid: {fault}")));
    }
    let entries = module.instructions.iter().filter(|inst| inst.opcode == chiaro_spirv_words::op::EntryPoint).count();
    chiaro_spirv::read(&words, Some(entry).filter(|&entry| entry != "main" || entries > 1), budget, diagnostics)
}

pub fn write(
    module: Module,
    options: &Options,
    (language, map, info): (&Language, &SourceMap, Option<&DebugInfo>),
    recorded: Option<chiaro_dxil::Options>,
    target: Target,
    budget: &Budget,
    diagnostics: &mut Diagnostics,
) -> Option<Vec<u8>> {
    let result = match target {
        Target::Dxil if !cfg!(feature = "dxil") => Err(left_out("dxil")),
        Target::Spirv if !cfg!(feature = "spirv") => Err(left_out("spirv")),
        Target::Dxil => {
            let debug = chiaro_dxil::DebugInput { info, map, options: &options.for_container(map) };
            chiaro_dxil::write_with_debug(module, &options.for_dxil(recorded), debug, budget, diagnostics)
        }
        Target::Spirv if options.root_signature_only => {
            Err(Diagnostic::error(Loc::default(), "SPIR-V has no root signatures"))
        }
        // The IR has Direct3D's form of a module's interface, which must not reach Vulkan.
        Target::Spirv if let Language::Spirv(binary) = language => {
            let passes = chiaro_opt::Options { optimise: options.optimise, ..Default::default() };
            chiaro_spirv_words::to_words(binary)
                .map_err(|fault| Diagnostic::error(Loc::default(), fault.to_string()))
                .and_then(|words| chiaro_spirv::optimise(&words, &passes, false, budget, diagnostics))
                .map(|words| chiaro_spirv_words::to_bytes(&words))
        }
        Target::Spirv => {
            let arguments = info.map(|_| crate::command::join_arguments(&options.recorded_arguments()));
            let debug = chiaro_spirv::DebugInput { info, map, arguments: arguments.as_deref().unwrap_or_default() };
            chiaro_spirv::write_with_sources(module, &options.for_spirv(language), debug, budget)
                .map(|words| chiaro_spirv_words::to_bytes(&words))
        }
    };
    diagnostics.report(result).filter(|_| !diagnostics.has_errors())
}

/// Gives a module that is made for Vulkan Direct3D's form of its interface, which is the SPIR-V reader's job. Later
/// errors are at the global that they are about, or else at the entry point.
pub fn for_direct3d(
    mut module: Module,
    options: chiaro_spirv::Options,
    budget: &Budget,
    diagnostics: &mut Diagnostics,
) -> chiaro_source::Result<Module> {
    let at = module.entries.first().map_or(Loc::default(), |entry| entry.loc);
    for entry in &mut module.entries {
        (entry.mentioned, entry.mentioned_builtins) = Default::default();
    }
    let places: HashMap<String, Loc> = module.cx.globals.iter().map(|it| (it.name.clone(), it.loc)).collect();
    let passes = chiaro_opt::Options { optimise: false, whole_aggregates: true, ..Default::default() };
    chiaro_opt::optimise(&mut module, &passes, budget, diagnostics)?;
    let target = chiaro_spirv::Target::from_name("vulkan1.2").unwrap_or(options.target);
    let words = chiaro_spirv::write(module, &chiaro_spirv::Options { target, ..options }, budget, diagnostics)?;
    let mut module =
        chiaro_spirv::read(&words, None, budget, diagnostics).map_err(|fault| Diagnostic::error(at, fault.message))?;
    module.cx.globals.iter_mut().for_each(|global| global.loc = places.get(&global.name).copied().unwrap_or(at));
    module.entries.iter_mut().for_each(|entry| entry.loc = at);
    for function in &mut module.functions {
        function.loc = at;
        function.insts.iter_mut().for_each(|inst| inst.loc = at);
    }
    Ok(module)
}

/// In debug builds, checks what a step has made.
pub fn verify(module: &Module, step: &str, diagnostics: &mut Diagnostics) -> Option<()> {
    let result = if cfg!(debug_assertions) { chiaro_ir::verify(module) } else { Ok(()) };
    diagnostics.report(result.map_err(|fault| {
        Diagnostic::error(fault.span, format!("internal compiler error: {step} made invalid IR: {}", fault.message))
    }))
}

pub fn left_out(feature: &str) -> Box<Diagnostic> {
    Diagnostic::error(Loc::default(), format!("chiaro was built without its '{feature}' feature"))
}
