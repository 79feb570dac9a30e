//! Runs the front end on a string.

use std::sync::Arc;

use chiaro_hlsl::Options;
use chiaro_ir::Module;
use chiaro_source::{Budget, Diagnostics, Interner, Severity, SourceFile, SourceMap};

/// The module, or the first error's line and message.
fn try_compile(source: &str, options: &Options) -> Result<Module, (usize, String)> {
    let (mut sources, mut names, mut diagnostics) = (SourceMap::default(), Interner::default(), Diagnostics::default());
    let (budget, files) = (Budget::default(), |_: &str| None);
    let context = chiaro_pp::Context {
        files: &files,
        sources: &mut sources,
        names: &mut names,
        budget: &budget,
        diagnostics: &mut diagnostics,
    };
    let tokens =
        chiaro_pp::preprocess("test.hlsl", Arc::new(SourceFile::new(source)), &Default::default(), context).tokens;
    chiaro_hlsl::compile(&tokens, &mut names, options, &budget, &mut diagnostics).ok_or_else(|| {
        let error =
            diagnostics.as_slice().iter().find(|it| it.severity == Severity::Error).expect("a failure has an error");
        (sources.position(error.span.loc()).map_or(0, |position| position.line as usize), error.message.clone())
    })
}

#[track_caller]
pub fn compile(source: &str, options: &Options) -> Module {
    let module =
        try_compile(source, options).unwrap_or_else(|(line, message)| panic!("line {line}: {message}\n{source}"));
    chiaro_ir::verify(&module).unwrap_or_else(|error| panic!("{}\n{source}", error.message));
    module
}

/// Asserts that the first error is on the line that has a comment, and that its message holds that comment's text.
#[track_caller]
pub fn refuses(source: &str, options: &Options) {
    let marked = source.lines().zip(1..).find_map(|(line, number)| Some((number, line.split_once("// ")?.1)));
    let (expected_line, expected) = marked.expect("a comment marks the error");
    let Err((line, message)) = try_compile(source, options) else { panic!("accepted:\n{source}") };
    assert!(line == expected_line && message.contains(expected), "line {line}: {message}\n{source}");
}
