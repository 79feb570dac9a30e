//! The tests of the SPIR-V writer and reader.

mod errors;
mod files;
mod random;

use chiaro::{Compilation, Request, Source};
use chiaro_ir::Module;
use chiaro_run::Json;
use chiaro_source::{Budget, Diagnostics};
use chiaro_spirv_words::{DisassembleOptions, TargetEnv, disassemble};

fn options(flags: &str) -> chiaro::Options {
    let args: Vec<String> = flags.split_whitespace().chain(["-spirv"]).map(String::from).collect();
    chiaro::command::Command::parse(&args, &no_files).unwrap().options
}

fn no_files(_: &str) -> Option<Vec<u8>> {
    None
}

/// Compiles HLSL with DXC's flags.
fn compile(text: &str, flags: &str) -> Compilation {
    chiaro::compile(&Source::new("test.hlsl", text), &[Request::SPIRV], &options(flags), &no_files)
}

fn text_of(words: &[u32]) -> String {
    let options = DisassembleOptions { no_header: true, no_indent: true, ..DisassembleOptions::default() };
    String::from_utf8(disassemble(words, &options).unwrap()).unwrap()
}

#[track_caller]
fn assert_valid(words: &[u32], env: &str) {
    let env = TargetEnv::named(env).unwrap();
    let options = chiaro_spirv_val::Options { env, scalar_block_layout: true, ..Default::default() };
    let errors = chiaro_spirv_val::validate(words, &options);
    assert!(errors.is_empty(), "{errors:#?}\n{}", text_of(words));
}

fn optimised(words: &[u32]) -> Vec<u32> {
    let mut diagnostics = Diagnostics::default();
    let result =
        chiaro_spirv::optimise(words, &Default::default(), false, &Budget::default(), &mut diagnostics).unwrap();
    assert_eq!(diagnostics.as_slice(), []);
    result
}

fn read(words: &[u32]) -> Module {
    chiaro_spirv::read(words, None, &Budget::default(), &mut Diagnostics::default()).unwrap()
}

/// What a compute shader leaves in its raw buffer, `data`, which starts with arbitrary words.
fn run(mut module: Module) -> Json {
    chiaro_opt::optimise(
        &mut module,
        &chiaro_opt::Options { optimise: false, ..Default::default() },
        &Budget::default(),
        &mut Diagnostics::default(),
    )
    .unwrap();
    let words: Vec<u32> = (1..=128u32).map(|index| index.wrapping_mul(0x9E37_79B9)).collect();
    let outcome =
        chiaro_run::run(module, &serde_json::json!({ "data": words }), &Default::default(), &Budget::default());
    outcome.unwrap().results["data"].take()
}
