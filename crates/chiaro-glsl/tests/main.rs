//! Shaders that say in their own text what must come of them.

use std::path::Path;
use std::sync::Arc;

use chiaro_glsl::Options;
use chiaro_ir::{Module, Stage};
use chiaro_source::{Budget, Diagnostics, Interner, Severity, SourceFile, SourceMap};
use serde_json::json;

const CHECK: &str = include_str!("check.glsl");

/// The module, and the line and message of each error.
fn compile(text: &str, stage: Stage) -> (Option<Module>, Vec<(usize, String)>) {
    compile_with(text, &Options { stage: Some(stage), ..Options::default() })
}

fn compile_with(text: &str, options: &Options) -> (Option<Module>, Vec<(usize, String)>) {
    let (mut sources, mut names) = (SourceMap::default(), Interner::default());
    let (budget, mut diagnostics) = (Budget::default(), Diagnostics::default());
    let files = |_: &str| Some(CHECK.as_bytes().to_vec());
    let context = chiaro_pp::Context {
        files: &files,
        sources: &mut sources,
        names: &mut names,
        budget: &budget,
        diagnostics: &mut diagnostics,
    };
    let dialect = chiaro_pp::Options { dialect: chiaro_pp::Dialect::Glsl, ..Default::default() };
    let tokens = chiaro_pp::preprocess("test", Arc::new(SourceFile::new(text)), &dialect, context).tokens;
    let module = chiaro_glsl::compile(&tokens, &mut names, options, &budget, &mut diagnostics);
    let errors = diagnostics.as_slice().iter().filter(|it| it.severity == Severity::Error);
    (module, errors.map(|it| (sources.position(it.span.loc()).unwrap().line as usize, it.message.clone())).collect())
}

fn each_shader(folder: &str, check: impl Fn(&str, &str, Stage)) {
    let entries = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(folder)).unwrap();
    let paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    assert!(!paths.is_empty());
    for path in paths {
        let stage = match path.extension().unwrap().to_str().unwrap() {
            "vert" => Stage::Vertex,
            "frag" => Stage::Pixel,
            "rgen" => Stage::RayGeneration,
            _ => Stage::Compute,
        };
        check(&path.display().to_string(), &std::fs::read_to_string(&path).unwrap(), stage);
    }
}

fn valid_module(path: &str, text: &str, stage: Stage) -> Module {
    let (module, errors) = compile(text, stage);
    assert_eq!(errors, [], "{path}");
    assert_eq!(chiaro_ir::verify(module.as_ref().unwrap()), Ok(()), "{path}");
    module.unwrap()
}

#[test]
fn every_check_holds_when_run() {
    each_shader("run", |path, text, stage| {
        let outcome =
            chiaro_run::run(valid_module(path, text, stage), &json!({}), &Default::default(), &Budget::default());
        let expected = json!({"failed_line": 0, "held": text.matches("CHECK(").count(), "zero": 0});
        assert_eq!(outcome.unwrap().results["tally"], expected, "{path}");
    });
}

#[test]
fn lowered_integers_give_the_same_results_with_no_64_bit_value() {
    let text = include_str!("wide.comp");
    let [whole, lowered] = [false, true].map(|lower_int64| {
        let (module, errors) =
            compile_with(text, &Options { stage: Some(Stage::Compute), lower_int64, ..Options::default() });
        assert_eq!(errors, []);
        module.unwrap()
    });
    assert_eq!(chiaro_ir::verify(&lowered), Ok(()));
    assert!(!chiaro_ir::text::print(&lowered).replace("f64", "").contains("64 ="));
    let numbers: [u64; 8] = [0, 1, 33, 0xffff_ffff, 1 << 32, 0x1234_5678_9abc_def0, 1 << 63, u64::MAX - 40];
    for (a, b) in numbers.into_iter().flat_map(|a| [numbers[1], numbers[2], numbers[4], numbers[7]].map(|b| (a, b))) {
        let inputs = json!({"data": {"words": [a as u32, a >> 32, b as u32, b >> 32]}});
        let [expected, actual] = [&whole, &lowered]
            .map(|it| chiaro_run::run(it.clone(), &inputs, &Default::default(), &Budget::default()).unwrap());
        assert_eq!(actual, expected, "{a:#x}, {b:#x}");
    }
}

#[test]
fn the_ir_holds_what_the_comments_say() {
    each_shader("accepted", |path, text, stage| {
        let printed = chiaro_ir::text::print(&valid_module(path, text, stage));
        let wanted: Vec<&str> = text.lines().filter_map(|line| Some(line.split_once("// ir: ")?.1)).collect();
        assert!(!wanted.is_empty(), "{path}");
        wanted.iter().for_each(|wanted| assert!(printed.contains(wanted), "{path} lacks `{wanted}`:\n{printed}"));
    });
}

#[test]
fn errors_stand_on_the_marked_lines_and_no_others() {
    each_shader("errors", |path, text, stage| {
        let (module, mut errors) = compile(text, stage);
        assert!(module.is_none(), "{path}");
        errors.sort();
        let marked =
            text.lines().zip(1..).filter_map(|(line, number)| Some((number, line.split_once("// error: ")?.1)));
        let marked: Vec<(usize, &str)> = marked.collect();
        let found = errors.iter().map(|(line, message)| {
            marked.iter().find(|it| it.0 == *line && message.contains(it.1)).copied().unwrap_or((*line, message))
        });
        assert_eq!(found.collect::<Vec<_>>(), marked, "{path}");
    });
}

#[test]
fn absurd_input_is_refused_at_a_limit() {
    let cases = [
        (format!("int x = {}1{};", "(".repeat(5000), ")".repeat(5000)), "levels of nesting"),
        ("int a[100000][100000];".to_owned(), "scalars in one variable"),
    ];
    for (line, limit) in cases {
        let text = format!("#version 450\n{line}\nvoid main() {{}}");
        let worker = std::thread::Builder::new().stack_size(256 << 20).spawn(move || compile(&text, Stage::Pixel).1);
        let errors = worker.unwrap().join().unwrap();
        assert!(matches!(&errors[..], [(2, message)] if message.contains(limit)), "{errors:?}");
    }
}
