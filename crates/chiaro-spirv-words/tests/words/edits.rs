//! Edits.

use chiaro_spirv_words::{Edit, Module};

use crate::{listing, words};

const SPECIALISED: &str = include_str!("modules/specialised.spvasm");
const ANNOTATED: &str = include_str!("modules/annotated.spvasm");

fn edited(text: &str, edits: &[Edit]) -> Vec<u32> {
    edits.iter().fold(words(text), |words, edit| edit.apply(&Module::parse(&words).unwrap()).unwrap())
}

/// The instructions, with raw ids, that an edit takes out of `ANNOTATED`.
fn removed(edit: Edit) -> String {
    let lines = |words: &[u32]| {
        let options =
            chiaro_spirv_words::DisassembleOptions { raw_ids: true, no_header: true, no_indent: true, offsets: false };
        String::from_utf8(chiaro_spirv_words::disassemble(words, &options).unwrap()).unwrap()
    };
    let (before, after) = (lines(&words(ANNOTATED)), lines(&edited(ANNOTATED, &[edit])));
    let mut kept = after.lines().peekable();
    let gone =
        before.lines().filter(|&line| kept.next_if_eq(&line).is_none()).map(|line| format!("{line}\n")).collect();
    assert_eq!(kept.next(), None);
    gone
}

fn defaults(pairs: &[(u32, &str)]) -> Edit {
    Edit::SetSpecDefaults(pairs.iter().map(|&(id, text)| (id, text.into())).collect())
}

#[test]
fn specialising() {
    let edits = [defaults(&[(1, "-7"), (2, "true"), (9, "0")]), Edit::FreezeSpecConstants, Edit::FoldSpecConstants];
    insta::assert_snapshot!(listing(&edited(SPECIALISED, &edits)));
}

#[test]
fn folding_leaves_what_can_still_be_specialised() {
    assert_eq!(edited(SPECIALISED, &[Edit::FoldSpecConstants]), words(SPECIALISED));
}

#[test]
fn a_default_must_fit_its_type() {
    let error = defaults(&[(1, "2.5")]).apply(&Module::parse(&words(SPECIALISED)).unwrap()).unwrap_err();
    assert_eq!(error.message, "SpecId 1: '2.5' is not a 32-bit signed integer");
}

#[test]
fn folded_values() {
    for (ty, operation, operands, expected) in [
        ("Int 32 1", "SMod", &["-7", "3"][..], "2"),
        ("Int 32 1", "SRem", &["-7", "3"], "-1"),
        ("Int 32 1", "SDiv", &["1", "0"], "0"),
        ("Int 32 0", "SDiv", &["0xfffffffa", "2"], "4294967293"),
        ("Int 32 1", "UDiv", &["-2", "2"], "2147483647"),
        ("Int 8 1", "IAdd", &["127", "1"], "-128"),
        ("Int 16 0", "Not", &["1"], "65534"),
        ("Int 16 0", "ShiftRightArithmetic", &["0x8000", "15"], "65535"),
        ("Int 64 0", "ShiftLeftLogical", &["1", "40"], "1099511627776"),
        ("Float 32", "FDiv", &["1", "3"], "0.333333343"),
        ("Float 32", "QuantizeToF16", &["1.3"], "1.29980469"),
        ("Float 32", "QuantizeToF16", &["-1e9"], "-0x1p+128"),
    ] {
        let constants: String =
            operands.iter().enumerate().map(|(index, value)| format!("%c{index} = OpConstant %t {value} ")).collect();
        let ids = ["%c0", "%c1"][..operands.len()].join(" ");
        let text = format!("%t = OpType{ty} {constants} %r = OpSpecConstantOp %t {operation} {ids}");
        let folded = listing(&edited(&text, &[Edit::FoldSpecConstants]));
        assert_eq!(folded.split_whitespace().next_back(), Some(expected), "{text}");
    }
}

#[test]
fn stripping() {
    let edits = [Edit::StripDebug, Edit::StripNonSemantic, Edit::EliminateDeadFunctions];
    insta::assert_snapshot!(edits.map(|edit| format!("; {edit:?} removes\n{}", removed(edit.clone()))).join("\n"));
}

#[test]
fn compacting_numbers_ids_as_the_assembler_does() {
    let compact = edited(ANNOTATED, &[Edit::EliminateDeadFunctions, Edit::CompactIds]);
    assert_eq!(compact[3], words(ANNOTATED)[3] - 3);
    assert_eq!(compact, words(&listing(&compact)));
}
