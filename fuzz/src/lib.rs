//! What each fuzz target does with its input. A panic, a hang, a blow-up or an internal compiler error is a finding.

pub mod mutate;
pub mod survey;

use std::sync::LazyLock;

use chiaro::command::{Command, Tool, join_arguments, split_arguments};
use chiaro::hlsl::Profile;
use chiaro::{Form, Language, Limit, Options, Request, Source, Target};
use chiaro_dxil_module::{RootSignature, RootSignatureUse, RootSignatureVersion};
use chiaro_source::Loc;
use chiaro_spirv_words::{Edit, Module, TargetEnv};

/// Low enough that a slow compile is one that some limit does not reach.
const LIMITS: [(Limit, u64); 9] = [
    (Limit::Memory, 1 << 24),
    (Limit::Includes, 64),
    (Limit::SourceBytes, 1 << 20),
    (Limit::Tokens, 1 << 16),
    (Limit::MacroTokens, 1 << 16),
    (Limit::Instantiations, 1 << 9),
    (Limit::Scalars, 1 << 13),
    (Limit::Instructions, 1 << 14),
    (Limit::UnrolledIterations, 1 << 8),
];

fn no_files(_: &str) -> Option<Vec<u8>> {
    None
}

fn compile(source: &Source, request: Request, options: &Options) -> Option<Vec<u8>> {
    let options = Options { limits: LIMITS.into(), ..options.clone() };
    let itself = |path: &str| (path == source.name).then(|| source.file.text().into());
    let mut compilation = chiaro::compile(source, &[request], &options, &itself);
    let messages = compilation.messages();
    assert!(!messages.contains("error: internal compiler error"), "{messages}");
    compilation.outputs.pop()
}

/// Options that allow every feature.
fn latest(profile: Profile) -> Options {
    let mut options = Options::default();
    (options.hlsl.profile, options.hlsl.shader_model, options.hlsl.native_16bit) = (profile, 8, true);
    options.spirv.target = chiaro::spirv::Target::from_name("vulkan1.3").expect("a target");
    options
}

fn compile_for_both_targets(source: &Source, options: &Options) {
    compile(source, Request::DXIL, options);
    compile(source, Request::SPIRV, options);
}

/// Compiles with the tool's flags that the first line gives after `//`.
pub fn compile_as(tool: Tool, data: &[u8]) -> Option<Vec<u8>> {
    let mut source = Source::new("input", data);
    let flags = source.file.text().lines().next().and_then(|line| line.strip_prefix("//")).unwrap_or_default();
    let arguments = [split_arguments(flags).ok()?, vec!["input".into()]].concat();
    let mut command = Command::parse_as(tool, &arguments, &no_files).ok()?.pop()?;
    if data.len().is_multiple_of(5) {
        (command.options.debug.level, command.options.spirv.variables) = (chiaro::DebugLevel::Full, true);
    }
    source.language = if tool == Tool::Dxc { Language::Hlsl } else { Language::Glsl(None) };
    let binary = compile(&source, command.request(), &command.options)?;
    if tool != Tool::Dxc && data.len().is_multiple_of(4) {
        compile(&source, Request::DXIL, &command.options);
    }
    Some(binary)
}

pub fn preprocessor(data: &[u8]) {
    let options = Options { legacy_macro_expansion: data.len().is_multiple_of(3), ..Options::default() };
    for name in ["input.hlsl", "input.comp"] {
        compile(&Source::new(name, data), Request { target: Target::Spirv, form: Form::Preprocessed }, &options);
    }
}

pub fn hlsl(data: &[u8]) {
    compile_as(Tool::Dxc, data);
}

pub fn glsl(data: &[u8]) {
    compile_as(Tool::Glslc, data);
}

pub fn arb(data: &[u8]) {
    let options = Options { floats_only: data.len().is_multiple_of(2), ..Options::default() };
    compile_for_both_targets(&Source::new("input.fp", data), &options);
}

pub fn ir(data: &[u8]) {
    let profile = if data.len().is_multiple_of(4) { Profile::Library } else { Profile::Inferred };
    compile_for_both_targets(&Source::new("input.cir", data), &latest(profile));
}

pub fn spirv(data: &[u8]) {
    let Ok(words) = chiaro_spirv_words::to_words(data) else { return };
    let Ok(module) = Module::parse(&words) else { return };
    _ = chiaro::disassemble(data);
    _ = chiaro::reflect(data);
    let environment = ["vulkan1.3", "vulkan1.0", "opencl2.2", "opengl4.5"][words.len() % 4];
    let rules = chiaro_spirv_val::Options { env: TargetEnv::named(environment).expect("a name"), ..Default::default() };
    chiaro_spirv_val::validate_module(&module, &rules);
    let defaults = Edit::SetSpecDefaults(vec![(0, "1".into()), (1, "-2.5".into())]);
    let edits = [Edit::FreezeSpecConstants, Edit::FoldSpecConstants, Edit::StripDebug, Edit::StripNonSemantic];
    for edit in edits.into_iter().chain([defaults, Edit::EliminateDeadFunctions, Edit::CompactIds]) {
        _ = edit.apply(&module);
    }
    if chiaro_spirv_val::validate_module(&module, &Default::default()).is_empty() {
        compile_for_both_targets(&Source::new("input.spv", data), &latest(Profile::Inferred));
    }
}

pub fn spirv_text(data: &[u8]) {
    let options =
        chiaro_spirv_words::AssembleOptions { version: None, preserve_numeric_ids: data.len().is_multiple_of(2) };
    if let Ok(words) = chiaro_spirv_words::assemble(data, &options) {
        spirv(&chiaro_spirv_words::to_bytes(&words));
    }
}

pub fn dxil(data: &[u8]) {
    _ = chiaro::disassemble(data);
    _ = chiaro::reflect(data);
    let mut unsigned = data.to_vec();
    unsigned.iter_mut().take(20).skip(4).for_each(|byte| *byte = 0);
    _ = chiaro::validate_and_sign(&mut unsigned);
    let source = Source::new("input.dxil", data);
    if matches!(source.language, Language::Dxil(_)) {
        compile_for_both_targets(&source, &Options::default());
        let options = latest(Profile::Library);
        if let Ok(linked) = chiaro::link(&[("input.dxil", data)], &options) {
            compile(&linked, Request::DXIL, &options);
        }
    }
}

pub fn dxil_text(data: &[u8]) {
    if let Ok((container, _)) = chiaro_dxil_module::assemble(&String::from_utf8_lossy(data)) {
        dxil(&container);
    }
}

/// Either form, once it is accepted, must survive being serialised.
pub fn root_signature(data: &[u8]) {
    let version = if data.len().is_multiple_of(2) { RootSignatureVersion::V1_0 } else { RootSignatureVersion::V1_1 };
    let usage = [RootSignatureUse::Shader, RootSignatureUse::Global, RootSignatureUse::Local][data.len() % 3];
    let parsed = RootSignature::parse(&String::from_utf8_lossy(data), version, usage, Loc(1));
    for signature in [parsed, RootSignature::from_bytes(data)].into_iter().flatten() {
        let read = RootSignature::from_bytes(&signature.to_bytes()).expect("what was written can be read");
        assert_eq!(read.to_string(), signature.to_string());
    }
}

/// The first line is the arguments of each tool, and every response file holds the whole input.
pub fn command_line(data: &[u8]) {
    let text = String::from_utf8_lossy(data);
    let Ok(arguments) = split_arguments(text.lines().next().unwrap_or_default()) else { return };
    assert_eq!(split_arguments(&join_arguments(&arguments)).as_ref(), Ok(&arguments));
    for tool in [Tool::Dxc, Tool::Glslc, Tool::Glslang] {
        for command in Command::parse_as(tool, &arguments, &|_: &str| Some(data.to_vec())).unwrap_or_default() {
            command.notices();
            _ = command.options.check();
            _ = command.outputs(vec![0; 8], &arguments);
        }
    }
}

/// Reads the input as a manifest and as a list of commands, in a folder of its own. Nothing is built.
pub fn manifest(data: &[u8]) {
    static FOLDER: LazyLock<tempfile::TempDir> = LazyLock::new(|| tempfile::tempdir().expect("a temporary folder"));
    // Patterns and response files are looked for on disk, so they may not leave the folder.
    let text = String::from_utf8_lossy(data).replace(['/', '\\'], "_").replace("..", "_").replace(".*", "_");
    std::fs::write(FOLDER.path().join("material.hlsl"), "").expect("a writable folder");
    let path = FOLDER.path().join("shaders.toml");
    std::fs::write(&path, text).expect("a writable folder");
    _ = chiaro_build::Plan::from_manifest(&path);
    _ = chiaro_build::Plan::from_commands(&path);
}

/// The entry points of a target: its function here, and its mutation.
#[macro_export]
macro_rules! target {
    ($function:ident, $mutation:ident) => {
        libfuzzer_sys::fuzz_target!(|data: &[u8]| $crate::survey::run($crate::$function, data));
        libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
            $crate::mutate::with($crate::mutate::$mutation, data, size, max_size, seed)
        });
    };
}
