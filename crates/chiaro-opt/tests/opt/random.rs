//! Random shaders compute the same values before any pass, at `-Od` and at `-O3`, for both targets.
//!
//! `CHIARO_SEEDS=1000..101000` picks other programs.

use std::ops::Range;

use chiaro::{Form, Options, Request, Source, Target};
use chiaro_run::{Json, Settings};
use chiaro_source::{Budget, Loc};

use crate::programs::{THREADS, WORDS, program};

fn seeds() -> Range<u64> {
    let Ok(range) = std::env::var("CHIARO_SEEDS") else { return 0..12 };
    let (first, end) = range.split_once("..").expect("a range such as 0..100");
    first.parse().unwrap()..end.parse().unwrap()
}

fn results(text: &str, request: Request, optimise: bool) -> Result<Json, String> {
    let mut options = Options { optimise, ..Options::for_profile("cs_6_2")? };
    options.hlsl.native_16bit = true;
    let compilation = chiaro::compile(&Source::new("random.hlsl", text), &[request], &options, &chiaro::disk::Disk);
    let ir = String::from_utf8_lossy(compilation.outputs.first().ok_or_else(|| compilation.messages())?);
    let budget = Budget::default();
    let module = chiaro_ir::text::parse(&ir, Loc(1), &budget).map_err(|error| error.message)?;
    let data = (1..=(THREADS * WORDS) as u32).map(|word| word.wrapping_mul(0x9e37_79b9) >> (word % 29));
    let inputs = Json::from_iter([("Data", Json::from_iter(data))]);
    Ok(chiaro_run::run(module, &inputs, &Settings::default(), &budget).map_err(|error| error.message)?.results)
}

#[test]
fn optimising_keeps_results() {
    for seed in seeds() {
        let text = program(seed);
        let run = |target, form, optimise| {
            results(&text, Request { target, form }, optimise)
                .unwrap_or_else(|fault| panic!("{text}\nseed {seed}, {target:?}, {form:?}: {fault}"))
        };
        let expected = run(Target::Dxil, Form::UnoptimisedIr, false);
        for target in [Target::Dxil, Target::Spirv] {
            for optimise in [false, true] {
                let actual = run(target, Form::OptimisedIr, optimise);
                assert!(
                    actual == expected,
                    "{text}\nseed {seed}, {target:?}, optimise {optimise}:\n{actual}\n{expected}"
                );
            }
        }
    }
}
