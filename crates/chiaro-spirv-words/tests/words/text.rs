//! Assembling, parsing and disassembling.

use chiaro_spirv_words::*;

use crate::{listing, words};

const TOUR: &str = include_str!("modules/tour.spvasm");

#[test]
fn tour() {
    insta::assert_snapshot!(String::from_utf8(disassemble(&words(TOUR), &Default::default()).unwrap()).unwrap());
}

#[test]
fn text_gives_back_the_same_words() {
    let original = words(TOUR);
    for raw_ids in [false, true] {
        let text =
            disassemble(&original, &DisassembleOptions { raw_ids, offsets: true, ..Default::default() }).unwrap();
        assert_eq!(
            assemble(&text, &AssembleOptions { version: None, preserve_numeric_ids: raw_ids }).unwrap(),
            original
        );
    }
}

#[test]
fn either_byte_order() {
    let original = words(TOUR);
    let swapped: Vec<u8> = original.iter().flat_map(|word| word.to_be_bytes()).collect();
    assert_eq!(to_words(&swapped).unwrap(), original);
    assert_eq!(to_words(&to_bytes(&original)).unwrap(), original);
    assert_eq!(to_words(&swapped[..9]).unwrap_err().word, 2);
}

#[test]
fn numeric_ids_are_kept_on_request() {
    let text = b"%a = OpTypeVoid %1 = OpTypeBool %4000000000 = OpTypeSampler %b = OpTypeQueue";
    let words = assemble(text, &AssembleOptions { preserve_numeric_ids: true, ..Default::default() }).unwrap();
    let module = Module::parse(&words).unwrap();
    assert_eq!(module.instructions.iter().map(|inst| inst.result).collect::<Vec<_>>(), [2, 1, 4_000_000_000, 3]);
    assert_eq!((module.bound(), module.def(4_000_000_000).opcode), (4_000_000_001, op::TypeSampler));
}

#[test]
fn bad_text_is_placed_and_explained() {
    let glsl = "%set = OpExtInstImport \"GLSL.std.450\"\n";
    for (text, expected) in [
        ("OpNop\n  OpNothing", "2:3: error: expected an opcode, but found 'OpNothing'"),
        ("OpCapability Shadr", "1:14: error: expected a name of kind Capability, but found 'Shadr'"),
        ("OpMemoryModel Logical", "1:15: error: OpMemoryModel lacks an operand: MemoryModel"),
        ("OpTypeVoid", "1:1: error: OpTypeVoid has a result: write '%name =' before it"),
        ("%a = OpNop", "1:6: error: OpNop has no result to name"),
        ("%a-b = OpTypeVoid", "1:8: error: '%a-b' is not an id: use letters, digits and '_'"),
        ("OpName %a \"open", "1:11: error: expected a quoted string, but found '\\\"open'"),
        ("%a = OpTypeVoid %a = OpTypeBool", "1:17: error: the result is already defined"),
        ("; Version: 1.3\n%a = OpPtrEqual %b %c %d", "2:6: error: OpPtrEqual is not in SPIR-V 1.3"),
        ("OpUnknown(1, 3) 5", "1:17: error: OpUnknown does not have the 3 words it says"),
        (&format!("{glsl}%a = OpExtInst %b %set Sqrt %c 1"), "2:32: error: expected an opcode, but found '1'"),
    ] {
        assert_eq!(assemble(text.as_bytes(), &Default::default()).unwrap_err().to_string(), expected);
    }
}

#[test]
fn bad_words_are_placed_and_explained() {
    let glsl = "%set = OpExtInstImport \"GLSL.std.450\"";
    for (text, expected) in [
        ("!0x00020000 0", "word 5: OpNop has 1 words after its last operand"),
        ("!0x0001fff0", "word 5: unknown opcode 65520"),
        ("!0x00050011 1", "word 5: OpCapability has 5 words, but the module ends after 2"),
        ("OpCapability !9999999", "word 5: OpCapability has an unknown Capability, 9999999"),
        ("OpBranch !0", "word 5: OpBranch has an id of 0"),
        ("OpExtension !0x61616161", "word 5: OpExtension has a string with no end"),
        ("%a = OpLabel %a = OpLabel", "word 7: OpLabel defines %1 a second time"),
        (&format!("{glsl} %a = OpExtInst %b %set !31 %c %c"), "word 11: OpExtInst has 1 words after its last operand"),
    ] {
        assert_eq!(Module::parse(&words(text)).err().unwrap().to_string(), expected);
    }
}

#[test]
fn every_truncation_is_an_error_or_a_prefix() {
    let (whole, text) = (words(TOUR), listing(&words(TOUR)));
    let parsed = (0..whole.len()).filter(|&length| Module::parse(&whole[..length]).is_ok());
    assert_eq!(parsed.count(), text.lines().count());
}

#[test]
fn names_cannot_grow_without_end() {
    let levels: String = (1..64).map(|level| format!("%t{level} = OpTypeArray %t{0} %t{0}\n", level - 1)).collect();
    let text = listing(&words(&format!("%t0 = OpTypeBool\n{levels}")));
    assert!(text.lines().all(|line| line.len() < 1024));
}

#[test]
fn the_grammar_finds_every_name_and_value() {
    for table in [&grammar::OPCODES, Kind::Capability.table(), Kind::ImageOperands.table(), Set::OpenCl.table()] {
        for entry in table.entries() {
            assert_eq!(table.by_name(entry.name().as_bytes()).unwrap().value(), entry.value());
            assert_eq!(table.by_value(entry.value()).unwrap().name(), entry.name());
        }
    }
    assert_eq!(grammar::OPCODES.by_name(b"ReportIntersectionNV").unwrap().value(), op::ReportIntersectionKHR);
    assert!(TargetEnv::all().all(|env| TargetEnv::named(&env.to_string()) == Some(env)));
}
