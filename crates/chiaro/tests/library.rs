//! What embedding relies on: threads, small stacks, limits and cancellation.

mod debug;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use chiaro::command::{depfile, join_arguments, split_arguments};
use chiaro::{Compilation, Limit, Options, Request, Source};

fn compile(value: &str, options: &Options) -> Compilation {
    let source = Source::new("a.hlsl", format!("float main(float x : X) : SV_Target {{ return {value}; }}"));
    chiaro::compile(&source, &[Request::DXIL, Request::SPIRV], options, &|_: &str| None)
}

#[test]
fn threads_with_small_stacks_share_options_and_agree() {
    let (options, deep) = (Options::default(), format!("{}x{}", "sin(".repeat(60), ")".repeat(60)));
    let expected = compile(&deep, &options).outputs;
    assert_eq!(expected.len(), 2);
    std::thread::scope(|scope| {
        for _ in 0..3 {
            let thread = std::thread::Builder::new().stack_size(128 << 10);
            thread.spawn_scoped(scope, || assert!(compile(&deep, &options).outputs == expected)).unwrap();
        }
    });
}

#[test]
fn a_limit_can_be_lowered() {
    let options = Options { limits: vec![(Limit::Nesting, 10)], ..Options::default() };
    let compiled = compile(&format!("{}x{}", "(".repeat(20), ")".repeat(20)), &options);
    assert!(
        compiled.outputs.is_empty() && compiled.messages().contains("error: more than 10 levels"),
        "{}",
        compiled.messages()
    );
}

#[test]
fn any_memory_budget_gives_the_output_or_says_that_it_ran_out() {
    let long = (0..100).map(|term| format!("sin(x + {term})")).collect::<Vec<_>>().join(" + ");
    let within = |bytes| compile(&long, &Options { limits: vec![(Limit::Memory, bytes)], ..Options::default() });
    let expected = compile(&long, &Options::default()).outputs;
    let enough = (0..24).map(|power| 1 << power).find(|&bytes| {
        let compiled = within(bytes);
        assert!(compiled.outputs == expected || compiled.is_out_of_memory(), "{}", compiled.messages());
        compiled.succeeded()
    });
    assert!(enough.is_some_and(|bytes| bytes >= 1 << 16), "{enough:?}");
}

#[test]
fn a_compile_is_cancelled_part_way() {
    let flag = Arc::new(AtomicBool::new(false));
    let options = Options { cancel: Some(flag.clone()), ..Options::default() };
    let cancelling = |_: &str| {
        flag.store(true, Ordering::Relaxed);
        Some(b"float main() : SV_Target { return 0; }".to_vec())
    };
    let compiled = chiaro::compile(&Source::new("a.hlsl", "#include \"b\""), &[Request::DXIL], &options, &cancelling);
    assert!(compiled.outputs.is_empty() && compiled.messages().contains("cancelled"));
}

#[test]
fn arguments_survive_being_joined() {
    let arguments = ["#a", "", "b c", "C:\\d e\\", "\\\"", "f\\\\g", "é\t"];
    assert_eq!(split_arguments(&join_arguments(&arguments)).unwrap(), arguments);
}

#[test]
fn names_in_a_depfile_stay_names() {
    assert_eq!(depfile("C:\\a b", ["$(c)#:"]).unwrap(), "C:\\a\\ b: $$(c)\\#\\:\n");
    assert!(depfile("a", ["b\nc: d"]).is_err());
}

#[test]
fn the_manual_has_every_limit() {
    let page = include_str!("../../../docs/limits.md");
    for (most, what) in Limit::table() {
        assert!(page.contains(&format!("| {most} | {what} |")), "docs/limits.md lacks `| {most} | {what} |`");
    }
}
