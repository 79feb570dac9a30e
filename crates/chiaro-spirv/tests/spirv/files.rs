//! Tests that are files. A comment at the top of each gives its flags.

use std::fmt::Write;
use std::fs::read_to_string;

use chiaro::{Source, Target};
use chiaro_source::{Budget, Diagnostics, Loc};
use chiaro_spirv_words::{assemble, to_words};

use crate::{assert_valid, compile, no_files, optimised, options, read, run, text_of};

/// The flags of each compile that a shader asks for.
fn variants(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter_map(|line| line.strip_prefix("// dxc "))
}

fn compiled(text: &str, flags: &str) -> (Vec<u32>, String) {
    let compilation = compile(text, flags);
    assert!(compilation.succeeded(), "{}", compilation.messages());
    let named = flags.split_whitespace().find_map(|flag| flag.strip_prefix("-fspv-target-env="));
    let env = named.unwrap_or("vulkan1.0").replace("universal", "spv");
    let words = to_words(&compilation.outputs[0]).unwrap();
    assert_valid(&words, &env);
    (words, env)
}

/// What a pipeline sees of a module, in an order that does not depend on the code.
fn interface(words: &[u32]) -> String {
    let text = text_of(words);
    let shown = [
        "OpCapability",
        "OpExtension",
        "OpExecutionMode",
        "OpDecorate",
        "OpMemberDecorate",
        "OpVariable",
        "OpTypeImage",
    ];
    let declarations = text.lines().take_while(|line| !line.contains("OpFunction "));
    let without_numbers = |line: &str| {
        let is_number = |word: &str| word.strip_prefix('%').is_some_and(|id| id.parse::<u32>().is_ok());
        let word = |word| if is_number(word) { "%_" } else { word };
        line.split(' ').filter(|word| !word.starts_with("%_ptr")).map(word).collect::<Vec<_>>().join(" ")
    };
    let mut lines: Vec<String> =
        declarations.filter(|line| shown.iter().any(|name| line.contains(name))).map(without_numbers).collect();
    lines.sort();
    lines.dedup();
    lines.join("\n")
}

#[test]
fn shaders_are_valid_and_have_their_interfaces() {
    insta::glob!("shaders/*.hlsl", |path| {
        let (text, mut seen) = (read_to_string(path).unwrap(), String::new());
        for flags in variants(&text) {
            compiled(&text, &format!("{flags} -O0"));
            let (words, env) = compiled(&text, flags);
            assert_valid(&optimised(&words), &env);
            writeln!(seen, "; {flags}\n{}\n", interface(&words)).unwrap();
        }
        insta::assert_snapshot!(seen);
    });
}

#[test]
fn programs_compute_the_same_through_spirv() {
    insta::glob!("programs/*.hlsl", |path| {
        let text = read_to_string(path).unwrap();
        let flags = variants(&text).next().unwrap();
        let (module, _) =
            chiaro::lower(&Source::new("test.hlsl", text.as_str()), Target::Spirv, &options(flags), &no_files);
        let (expected, words) = (run(module.unwrap()), compiled(&text, flags).0);
        assert!(expected.is_array());
        assert_eq!(run(read(&words)), expected);
        assert_eq!(run(read(&optimised(&words))), expected);
    });
}

#[test]
fn legal_ir_is_written_with_no_needless_instructions() {
    insta::glob!("ir/*.cir", |path| {
        let budget = Budget::default();
        let module = chiaro_ir::text::parse(&read_to_string(path).unwrap(), Loc(1), &budget).unwrap();
        let words = chiaro_spirv::write(module, &Default::default(), &budget, &mut Diagnostics::default()).unwrap();
        assert_valid(&words, "vulkan1.0");
        let text = text_of(&words);
        insta::assert_snapshot!(text[text.find("%main = OpFunction").unwrap()..]);
    });
}

/// `; keeps` and `; drops` name text that the optimised module must have, and must not.
#[test]
fn optimising_keeps_what_it_does_not_model() {
    insta::glob!("modules/*.spvasm", |path| {
        let source = read_to_string(path).unwrap();
        let words = assemble(source.as_bytes(), &Default::default()).unwrap();
        assert_valid(&words, "spv1.6");
        let words = optimised(&words);
        assert_valid(&words, "spv1.6");
        let text = text_of(&words);
        for (prefix, is_wanted) in [("; keeps ", true), ("; drops ", false)] {
            for piece in source.lines().filter_map(|line| line.strip_prefix(prefix)) {
                assert_eq!(text.contains(piece), is_wanted, "{piece}\n{text}");
            }
        }
    });
}

#[test]
fn lines_lead_back_to_the_source() {
    let source = "float main(float x : X) : SV_Target {\n    return sin(x);\n}";
    let text = text_of(&compiled(source, "-T ps_6_0 -fspv-debug=line").0);
    let before_sine = text.lines().take_while(|line| !line.contains(" Sin ")).last().unwrap();
    assert!(before_sine.starts_with("OpLine") && before_sine.split(' ').nth(2) == Some("2"), "{text}");
    assert!(text.contains(source), "{text}");
}

#[test]
fn vulkan_shaders_become_valid_dxil() {
    insta::glob!("shaders/*.hlsl", |path| {
        let text = read_to_string(path).unwrap();
        if let Some(flags) = variants(&text).next().filter(|_| text.contains("// Direct3D has all of this.")) {
            let source = Source::new("test.spv", compile(&text, flags).outputs.remove(0));
            let translated = chiaro::compile(&source, &[chiaro::Request::DXIL], &Default::default(), &no_files);
            assert!(translated.succeeded(), "{}", translated.messages());
        }
    });
}
