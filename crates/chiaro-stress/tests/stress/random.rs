//! Random programs compute the same before any pass as their DXIL and SPIR-V do, at `-Od` and at `-O3`.
//!
//! `CHIARO_SEEDS=1000..101000` picks other programs. Each one that fails is left in Cargo's `target/tmp`.

use std::collections::HashSet;
use std::ops::Range;
use std::path::Path;

use chiaro::{Options, Request, Source, Target};
use chiaro_ir::Module;
use chiaro_run::{Json, Settings};
use chiaro_source::{Budget, Diagnostics};

use crate::{modules, no_files, shaders};

/// The threads of the one group, and the words of each buffer that one thread owns.
pub const THREADS: u32 = 4;
pub const WORDS: u32 = 8;
const BUFFERS: [&str; 2] = ["data", "raw"];

#[test]
fn shaders_keep_their_results() {
    check_seeds("hlsl", |seed| {
        let (text, mut module) = (shaders::shader(seed), None);
        let options = Options { optimise: false, ..options(seed) };
        let mut keep_first = |step: chiaro::Step| _ = module.get_or_insert_with(|| step.module.clone());
        let request = Request { target: Target::Dxil, form: chiaro::Form::UnoptimisedIr };
        let compiled = chiaro::observe(&Source::new("a.hlsl", &text), request, &options, &no_files, &mut keep_first);
        (text, module.ok_or_else(|| compiled.messages()))
    });
}

#[test]
fn modules_keep_their_results() {
    check_seeds("cir", |seed| {
        let module = modules::module(seed, 4 + seed as u32 % 24);
        (chiaro_ir::text::print(&module), Ok(module))
    });
}

fn seeds() -> Range<u64> {
    let Ok(range) = std::env::var("CHIARO_SEEDS") else { return 0..16 };
    let (first, end) = range.split_once("..").expect("a range such as 0..100");
    first.parse().unwrap()..end.parse().unwrap()
}

/// Shader Models 6.2 and 6.6 differ in their handles, and these versions of Vulkan in their buffers and selects.
/// Every fifth program has debug information.
fn options(seed: u64) -> Options {
    let mut options = Options::for_profile(["cs_6_2", "cs_6_6"][seed as usize % 2]).unwrap();
    options.hlsl.native_16bit = true;
    options.spirv.target = chiaro_spirv::Target::from_name(["vulkan1.1", "vulkan1.3"][seed as usize / 2 % 2]).unwrap();
    options.spirv.variables = seed % 5 == 4;
    options
}

/// `generate` gives a program's text, and its IR before any pass.
fn check_seeds(extension: &str, generate: impl Fn(u64) -> (String, Result<Module, String>)) {
    let (mut faults, mut distinct) = (0, HashSet::new());
    for seed in seeds() {
        let (text, module) = generate(seed);
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{seed}.{extension}"));
        let source = Source::new(path.to_string_lossy(), &text);
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| check(&source, module?, seed)));
        match outcome.unwrap_or_else(|_| Err("a panic".into())) {
            Ok(results) => _ = distinct.insert(results),
            Err(fault) => {
                std::fs::write(&path, text).unwrap();
                println!("{}: {fault}", path.display());
                faults += 1;
            }
        }
    }
    assert_eq!(faults, 0);
    assert!(distinct.len() * 2 >= seeds().count(), "most programs must compute something");
}

fn check(source: &Source, module: Module, seed: u64) -> Result<Vec<Json>, String> {
    let expected = results(module)?;
    for (request, optimise) in [Request::DXIL, Request::SPIRV].into_iter().flat_map(|it| [(it, false), (it, true)]) {
        let mut options = Options { optimise, ..options(seed) };
        // The modules mark any loop for unrolling, which only the oldest HLSL takes as a hint.
        if source.language == chiaro::Language::Ir {
            (options.hlsl.version, options.hlsl.native_16bit) = (chiaro::hlsl::Version::V2016, false);
        }
        let compiled = chiaro::compile(source, &[request], &options, &no_files);
        let mut binary = compiled.outputs.first().ok_or_else(|| compiled.messages());
        if let (Ok(plain), Target::Dxil, true) = (&binary, request.target, options.spirv.variables) {
            options.debug.level = chiaro::DebugLevel::Full;
            let described = chiaro::compile(source, &[request], &options, &no_files);
            if described.outputs.first().map(|it| code(it)) != Some(code(plain)) {
                binary = Err(format!("debug information changes the code {}", described.messages()));
            }
        }
        let fault = match binary.and_then(|binary| results(read(binary, request.target)?)) {
            Ok(actual) if actual == expected => continue,
            Ok(_) => "the results differ".into(),
            Err(fault) => fault,
        };
        return Err(format!("{:?} at {}: {fault}", request.target, if optimise { "-O3" } else { "-Od" }));
    }
    Ok(expected)
}

fn code(container: &[u8]) -> &[u8] {
    chiaro_dxil_module::Container::parse(container).unwrap().part(b"DXIL").unwrap()
}

/// DXIL has been validated already, by its writer.
fn read(binary: &[u8], target: Target) -> Result<Module, String> {
    let budget = Budget::default();
    let module = match target {
        Target::Dxil => chiaro_dxil_module::Program::read(binary)
            .and_then(|program| chiaro_dxil::read(&program.module, &program.shader, &budget)),
        Target::Spirv => {
            let words = chiaro_spirv_words::to_words(binary).unwrap();
            let env = chiaro_spirv_words::TargetEnv::named("vulkan1.3").unwrap();
            let rules = chiaro_spirv_val::Options { env, ..Default::default() };
            if let Some(fault) = chiaro_spirv_val::validate(&words, &rules).first() {
                return Err(fault.to_string());
            }
            chiaro_spirv::read(&words, None, &budget, &mut Diagnostics::default())
        }
    };
    module.map_err(|fault| format!("reading: {}", fault.message))
}

/// The words of each buffer after a run. A buffer that is never used is not in a binary, and keeps its words.
fn results(module: Module) -> Result<Vec<Json>, String> {
    let words = Json::from_iter((1..=THREADS * WORDS).map(|word| word.wrapping_mul(0x9e37_79b9) >> (word * 7 % 32)));
    let inputs = Json::from_iter(BUFFERS.map(|name| (name, words.clone())));
    let outcome = chiaro_run::run(module, &inputs, &Settings::default(), &Budget::default());
    let results = outcome.map_err(|fault| format!("running: {}", fault.message))?.results;
    Ok(BUFFERS.map(|name| results.get(name).unwrap_or(&words).clone()).into())
}
