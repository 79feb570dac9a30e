//! Runs each file in `passes/`. Its first line is `; run:` and the names of passes, or `all`, and of options to set.

use chiaro_ir::{text, verify};
use chiaro_opt::{Options, Pass, pipeline};
use chiaro_source::{Budget, Loc};

fn outcome(source: &str) -> String {
    let (mut options, mut passes) = (Options::default(), Vec::new());
    for word in source.lines().next().and_then(|line| line.strip_prefix("; run:")).unwrap().split_whitespace() {
        match word {
            "+direct3d" => {
                options = Options { unroll_small_loops: true, must_unroll: true, direct3d_unroll: true, ..options }
            }
            "+whole-aggregates" => options.whole_aggregates = true,
            "all" => passes = pipeline(&options),
            name => passes.push(Pass::named(name).unwrap()),
        }
    }
    let budget = Budget::default();
    let line_of = |offset: u32| source[..offset as usize].lines().last().unwrap().trim().to_owned();
    let mut module = text::parse(source, Loc(1), &budget)
        .unwrap_or_else(|error| panic!("{}, at `{}`", error.message, line_of(error.span.start)));
    for (index, pass) in passes.iter().enumerate() {
        if let Err(error) = pass.run(&mut module, &passes[index + 1..], &options, &budget) {
            return format!("error: {}\nat: {}", error.message, line_of(error.span.start));
        }
        verify(&module)
            .unwrap_or_else(|error| panic!("after {}: {}\n{}", pass.name, error.message, text::print(&module)));
    }
    text::print(&module)
}

#[test]
fn passes() {
    insta::glob!("passes/*.cir", |path| insta::assert_snapshot!(outcome(&std::fs::read_to_string(path).unwrap())));
}
