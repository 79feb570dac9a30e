//! Shaders that say in their own text what must come of them.

use std::path::Path;
use std::sync::Arc;

use chiaro_hlsl::{Options, Profile, Version};
use chiaro_ir::{Module, Stage};
use chiaro_source::{Budget, Diagnostics, Interner, Severity, SourceFile, SourceMap};
use serde_json::json;

const CHECK: &str = include_str!("run/check.hlsli");

/// The module, and the line and message of each error.
fn compile(text: &str, stage: Stage) -> (Option<Module>, Vec<(usize, String)>) {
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
    let tokens =
        chiaro_pp::preprocess("test.hlsl", Arc::new(SourceFile::new(text)), &Default::default(), context).tokens;
    let version = match text.lines().next() {
        Some("// version: 2016") => Version::V2016,
        Some("// version: 2018") => Version::V2018,
        _ => Version::V2021,
    };
    let options = Options { profile: Profile::Shader(stage), version, ..Options::default() };
    let module = chiaro_hlsl::compile(&tokens, &mut names, &options, &budget, &mut diagnostics);
    let errors = diagnostics.as_slice().iter().filter(|it| it.severity == Severity::Error);
    (module, errors.map(|it| (sources.position(it.span.loc()).unwrap().line as usize, it.message.clone())).collect())
}

fn each_shader(folder: &str, check: impl Fn(&str, &str)) {
    let entries = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(folder)).unwrap();
    let paths: Vec<_> =
        entries.map(|entry| entry.unwrap().path()).filter(|it| it.extension().unwrap() == "hlsl").collect();
    assert!(!paths.is_empty());
    for path in paths {
        check(&path.display().to_string(), &std::fs::read_to_string(&path).unwrap());
    }
}

#[test]
fn every_check_holds_when_run() {
    each_shader("run", |path, text| {
        let (module, errors) = compile(text, Stage::Compute);
        assert_eq!(errors, [], "{path}");
        let module = module.unwrap();
        chiaro_ir::verify(&module).unwrap();
        let mut inputs = json!({"Out": [0, 0]});
        if text.contains("Matrices") {
            inputs["Matrices"] = json!([[[0, 0, 0], [0, 0, 0]]]);
        }
        let outcome = chiaro_run::run(module, &inputs, &Default::default(), &Budget::default());
        let checks = text.matches("CHECK(").count();
        assert_eq!(
            outcome.unwrap().results["Out"],
            json!([0, checks]),
            "{path}: [the line that failed, checks that held]"
        );
    });
}

#[test]
fn errors_stand_on_the_marked_lines_and_no_others() {
    each_shader("errors", |path, text| {
        let (module, mut errors) = compile(text, Stage::Pixel);
        assert!(module.is_none(), "{path}");
        errors.sort();
        let marked =
            text.lines().zip(1..).filter_map(|(line, number)| Some((number, line.split_once("// error: ")?.1)));
        let marked: Vec<(usize, &str)> = marked.collect();
        let found = errors.iter().map(|(line, message)| {
            let expected = marked.iter().find(|it| it.0 == *line && message.contains(it.1));
            expected.copied().unwrap_or((*line, message))
        });
        assert_eq!(found.collect::<Vec<_>>(), marked, "{path}");
    });
}

#[test]
fn absurd_input_is_refused_at_a_limit() {
    let deep = 5000;
    let cases = [
        (format!("int x = {}1{};", "(".repeat(deep), ")".repeat(deep)), "levels of nesting"),
        (format!("int a; static int x = a{};", " + a".repeat(deep)), "in one chain"),
        ("template <int N> int f() { return f<N + 1>(); } static int x = f<0>();".to_owned(), "nested template"),
        ("static int a[100000][100000];".to_owned(), "scalars in one variable"),
    ];
    for (text, limit) in cases {
        let worker = std::thread::Builder::new().stack_size(256 << 20).spawn(move || compile(&text, Stage::Pixel).1);
        let errors = worker.unwrap().join().unwrap();
        assert!(matches!(&errors[..], [(1, message)] if message.contains(limit)), "{errors:?}");
    }
}
