//! The GLSL front end: tokens in, IR out, in one pass.
//!
//! GLSL declares everything before it is used and its types are the IR's, so there is no tree: [`parse`] hands each
//! construct to [`check`], which builds its instructions at once. The builder's folding is the constant evaluator.
//! A GLSL matrix's columns are the IR's rows.

#[macro_use]
extern crate chiaro_front;

mod alias;
mod builtins;
mod check;
mod int64;
mod interface;
mod parse;
mod profile;
mod shader;
mod word;

use chiaro_ir::{Builder, Function, Module, Stage, Type};
use chiaro_pp::Token;
use chiaro_source::{Budget, Diagnostics, Interner, Loc};
pub use profile::{is_known_extension, stage_macro};

use crate::shader::{Parser, Shader};

/// The API whose rules a shader follows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Api {
    #[default]
    Vulkan,
    OpenGl,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// Without one, `#pragma shader_stage` must say.
    pub stage: Option<Stage>,
    pub api: Api,
    /// The entry point's name in the output. The default is `main`.
    pub entry_name: Option<String>,
    /// `-fauto-map-locations`
    pub auto_locations: bool,
    /// `-fauto-bind-uniforms`
    pub auto_bindings: bool,
    /// Computes 64-bit integers with 32-bit ones, for devices that lack them.
    pub lower_int64: bool,
    /// `discard` makes a helper invocation, as glslang's does from SPIR-V 1.6 on.
    pub discard_demotes: bool,
    /// Whatever the source uses stays statically used in SPIR-V, however little it matters, as at glslc's `-O0`.
    pub keeps_used: bool,
    /// Whether blocks and variables are described for a debugger.
    pub debug_info: bool,
}

/// Compiles a preprocessed source, which ends with an `End` token. Gives nothing if it reported an error.
pub fn compile(
    tokens: &[Token],
    names: &mut Interner,
    options: &Options,
    budget: &Budget,
    diagnostics: &mut Diagnostics,
) -> Option<Module> {
    let read = profile::read_directives(tokens, names, options, diagnostics);
    let (mut tokens, profile) = diagnostics.report(read)?;
    alias::rename(&mut tokens, names, &profile);
    let mut lengths = Some(interface::Lengths::default());
    loop {
        let mut found = diagnostics.clone();
        let module = translate(&tokens, names, options, profile.clone(), budget, &mut found, &mut lengths);
        if lengths.is_none() {
            *diagnostics = found;
            return module;
        }
    }
}

/// Leaves `lengths` only if the shader must be compiled again with them.
fn translate(
    tokens: &[Token],
    names: &mut Interner,
    options: &Options,
    profile: profile::Profile,
    budget: &Budget,
    diagnostics: &mut Diagnostics,
    lengths: &mut Option<interface::Lengths>,
) -> Option<Module> {
    let mut module = Module::default();
    module.cx.debug = options.debug_info.then(Box::default);
    if profile.ever_enables(word::REORDERING) {
        let foreign = |opcode| (chiaro_ir::module::Foreign { opcode, ..Default::default() }, Vec::new());
        module.cx.types.foreign.extend(word::HIT_OBJECTS.map(|it| foreign(it.1)));
    }
    let mut shader = Shader::new(tokens, names, options, profile, budget, diagnostics);
    shader.interface.lengths = lengths.take()?;
    // The entry's function initialises the globals as they are declared, and then calls `main`.
    let mut b = Builder::new(&mut module.cx, Function::new("main", Vec::new(), Type::VOID, Loc::default()));
    let mut parser = Parser::new(&mut shader, &mut b);
    parser.translation_unit();
    *lengths = parser.s.interface.lengths.for_second_compile();
    if lengths.is_some() {
        return None;
    }
    if !parser.s.diagnostics.has_errors() {
        parser.s.profile.forget_lines();
        let called = parser.call_main();
        parser.s.diagnostics.report(called);
    }
    let start = b.finish();
    if !shader.diagnostics.has_errors() {
        let finished = shader.finish(&mut module, start);
        let lowered = finished.and_then(|()| if options.lower_int64 { int64::lower(&mut module) } else { Ok(()) });
        shader.diagnostics.report(lowered);
    }
    (!diagnostics.has_errors()).then_some(module)
}
