//! The validator, through its public interface.
//!
//! Each file in `modules` is a valid module for the environment that its first line names. After the module come its
//! faults, one to a line: `;! OLD => NEW :: MESSAGE`. With `NEW` in place of `OLD`, an error must contain `MESSAGE`.

mod shapes;

use std::io::Write;
use std::process::{Command, Stdio};

use chiaro_spirv_val::{Options, validate};
use chiaro_spirv_words::{AssembleOptions, TargetEnv, assemble, to_bytes};

const MODULES: [&str; 6] = [
    include_str!("modules/arithmetic.spvasm"),
    include_str!("modules/compute.spvasm"),
    include_str!("modules/flow.spvasm"),
    include_str!("modules/fragment.spvasm"),
    include_str!("modules/kernel.spvasm"),
    include_str!("modules/rays.spvasm"),
];

struct Case {
    title: &'static str,
    options: Options,
    words: Vec<u32>,
    /// Part of an error; none if the module is valid.
    expected: Option<&'static str>,
}

fn words(text: &str, env: TargetEnv) -> Vec<u32> {
    assemble(text.as_bytes(), &AssembleOptions { version: Some(env.spirv), ..Default::default() }).unwrap()
}

fn errors(words: &[u32], options: &Options) -> String {
    validate(words, options).iter().map(|error| format!("{error}\n")).collect()
}

fn cases() -> Vec<Case> {
    let mut cases = Vec::new();
    for file in MODULES {
        let mut parts = file.split("\n;! ");
        let (module, title) = (parts.next().unwrap(), file.lines().next().unwrap());
        let options = Options { env: TargetEnv::named(&title[2..]).unwrap(), ..Default::default() };
        cases.push(Case { title, options, words: words(module, options.env), expected: None });
        for title in parts.map(str::trim_end) {
            let (change, expected) = title.split_once(" :: ").unwrap();
            let (old, new) = change.split_once(" =>").unwrap();
            assert_eq!(module.matches(old).count(), 1, "{title}");
            cases.push(Case {
                title,
                options,
                words: words(&module.replace(old, new), options.env),
                expected: Some(expected),
            });
        }
    }
    cases
}

#[test]
fn each_fault_is_found_and_no_valid_module_has_one() {
    let wrong = cases().into_iter().filter_map(|case| {
        let found = errors(&case.words, &case.options);
        let right = case.expected.map_or(found.is_empty(), |expected| found.contains(expected));
        (!right).then(|| format!("{}\n{found}", case.title))
    });
    let wrong: Vec<String> = wrong.collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
#[ignore = "needs spirv-val"]
fn spirv_val_gives_the_same_verdicts() {
    let differing = cases().into_iter().filter(|case| {
        let mut command = Command::new("spirv-val");
        command.args(["--target-env", &case.options.env.to_string(), "-"]).stdin(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn().unwrap();
        child.stdin.take().unwrap().write_all(&to_bytes(&case.words)).unwrap();
        child.wait().unwrap().success() != case.expected.is_none()
    });
    assert_eq!(differing.map(|case| case.title).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn every_error_is_reported_in_order_with_its_instruction() {
    let text = "OpCapability Shader OpCapability Linkage OpMemoryModel Logical GLSL450
        %double = OpTypeFloat 64 %vector = OpTypeVector %double 5 %true = OpConstantTrue %double";
    let expected = "\
word 12: no declared capability allows 64-bit IEEE floats
  %double = OpTypeFloat 64
word 15: no declared capability allows vectors of 5 components
  %v5double = OpTypeVector %double 5
word 19: the result type must be a scalar of Booleans
  %true = OpConstantTrue %double
";
    assert_eq!(errors(&words(text, TargetEnv::default()), &Options::default()), expected);
}

/// A seeded stream of numbers below a limit.
fn random(mut state: u64) -> impl FnMut(usize) -> usize {
    move |limit| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) as usize % limit
    }
}

#[test]
fn a_corrupt_word_gives_errors_inside_the_module() {
    let mut below = random(1);
    for case in cases().iter().filter(|case| case.expected.is_none()) {
        let refused = (0..300).filter(|_| {
            let mut words = case.words.clone();
            let (place, id) = (below(words.len()), below(words[3] as usize) as u32);
            words[place] = [id, id, id, 0, u32::MAX, words[place] + 1][below(6)];
            let errors = validate(&words, &case.options);
            assert!(errors.iter().all(|error| error.word <= words.len()));
            !errors.is_empty()
        });
        assert!(refused.count() > 200, "{}", case.title);
    }
}
