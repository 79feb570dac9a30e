//! Random modules give the same results before and after optimisation, and after a trip through SPIR-V.
//!
//! `CHIARO_SEEDS=1000..2000` picks other modules, and `CHIARO_STATEMENTS=6` makes them small enough to read.

use std::collections::HashSet;

use chiaro_ir::{Module, text};
use chiaro_run::{Json, Settings};
use chiaro_source::{Budget, Diagnostics, Loc, Result};

use crate::generator::{self, THREADS, WORDS};

fn results(module: &Module) -> Result<Json> {
    chiaro_ir::verify(module)?;
    let data = (1..=THREADS * WORDS).map(|word| word.wrapping_mul(0x9e37_79b9) >> (word * 7 % 32));
    let inputs = Json::from_iter([("data", Json::from_iter(data))]);
    let outcome = chiaro_run::run(module.clone(), &inputs, &Settings::default(), &Budget::default())?;
    let mut buffers = outcome.results.as_object().into_iter().flat_map(|results| results.values());
    Ok(buffers.next().cloned().unwrap_or_else(|| inputs["data"].clone()))
}

fn optimised(module: &Module, optimise: bool, for_spirv: bool) -> Result<Module> {
    let options = chiaro_opt::Options {
        optimise,
        whole_aggregates: for_spirv,
        unroll_small_loops: !for_spirv,
        ..Default::default()
    };
    let mut module = module.clone();
    chiaro_opt::optimise(&mut module, &options, &Budget::default(), &mut Diagnostics::default()).map(|()| module)
}

fn through_spirv(module: &Module, optimise: bool) -> Result<Module> {
    let (budget, diagnostics) = (Budget::default(), &mut Diagnostics::default());
    let target = chiaro_spirv::Target::from_name("vulkan1.1").unwrap();
    let options = chiaro_spirv::Options { target, ..Default::default() };
    let words = chiaro_spirv::write(optimised(module, optimise, true)?, &options, &budget, diagnostics)?;
    if let Some(error) = chiaro_spirv_val::validate(&words, &Default::default()).pop() {
        return Err(chiaro_source::Diagnostic::error(Loc(0), error.message));
    }
    chiaro_spirv::read(&words, None, &budget, diagnostics)
}

/// DXIL cannot be run here, but its writer validates what it signs.
fn for_dxil(module: &Module, optimise: bool) -> Result<Module> {
    let (module, diagnostics) = (optimised(module, optimise, false)?, &mut Diagnostics::default());
    chiaro_dxil::write(module.clone(), &Default::default(), &Budget::default(), diagnostics)?;
    diagnostics.as_slice().first().map_or(Ok(module), |fault| Err(Box::new(fault.clone())))
}

#[test]
fn every_stage_keeps_the_results() {
    let seeds = std::env::var("CHIARO_SEEDS").unwrap_or("0..20".into());
    let (first, end) = seeds.split_once("..").expect("a range such as 0..100");
    let [first, end]: [u64; 2] = [first, end].map(|seed| seed.parse().unwrap());
    let statements = std::env::var("CHIARO_STATEMENTS").map_or(24, |count| count.parse().unwrap());
    let (mut faults, mut distinct) = (Vec::new(), HashSet::new());
    for seed in first..end {
        let module = generator::module(seed, statements);
        let (expected, printed) = (results(&module).unwrap(), text::print(&module));
        distinct.insert(expected.to_string());
        let stages = [
            ("as text", text::parse(&printed, Loc(1), &Budget::default())),
            ("legal for DXIL", for_dxil(&module, false)),
            ("optimised for DXIL", for_dxil(&module, true)),
            ("through unoptimised SPIR-V", through_spirv(&module, false)),
            ("through optimised SPIR-V", through_spirv(&module, true)),
        ];
        for (stage, changed) in stages {
            let fault = match changed.and_then(|changed| results(&changed)) {
                Ok(actual) if actual == expected => continue,
                Ok(_) => "the results differ".into(),
                Err(error) => error.message,
            };
            faults.push((format!("seed {seed}, {stage}: {fault}"), printed.clone()));
        }
    }
    assert!(distinct.len() as u64 * 2 >= end - first, "most modules must compute something");
    let summary: Vec<&str> = faults.iter().map(|fault| fault.0.as_str()).collect();
    if let Some((fault, printed)) = faults.iter().min_by_key(|fault| fault.1.len()) {
        panic!("{}\n\nthe smallest is {fault}\n{printed}", summary.join("\n"));
    }
}
