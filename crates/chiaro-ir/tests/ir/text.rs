//! The text form and the verifier.

use chiaro_ir::text;
use chiaro_source::{Budget, Loc};

use crate::parse;

const EVERYTHING: &str = include_str!("everything.cir");

#[test]
fn a_module_prints_as_it_was_written() {
    let module = text::parse(EVERYTHING, Loc(1), &Budget::default()).unwrap();
    assert_eq!(text::print(&module), EVERYTHING);
}

#[test]
fn printed_lines_lead_back_to_their_source() {
    let module = text::parse(EVERYTHING, Loc(0), &Budget::default()).unwrap();
    let (printed, located) = text::print_located(&module);
    let line = |offset: usize| printed[..offset].matches('\n').count();
    assert!(located.len() > 30 && located.iter().all(|&(offset, loc)| line(offset) == line(loc.0 as usize)));
}

#[test]
fn types_are_inferred() {
    let module = parse(
        "fn @f(%v: f32x4) -> f32 {
            %a = shuffle<1, 0> %v  ; a comment
            %x = dot %a, %a
            %c = flt %x, 1.0
            %r = if $i %c { exit $i (%x) } else { exit $i (2.0) }
            return %r
        }",
    );
    let module = module.unwrap();
    insta::assert_snapshot!(text::print_function(&module.cx, &module.functions[0]), @r"
    fn @f(%v: f32x4) -> f32 {
        %0: f32x2 = shuffle<1, 0> %v
        %1: f32 = dot %0, %0
        %2: bool = flt %1, 1.0
        %3: f32 = if $0 %2 {
            exit $0 (%1)
        } else {
            exit $0 (2.0)
        }
        return %3
    }
    ");
}

#[test]
fn faults_are_named() {
    let deep = format!("global @g: &Private {}", "[".repeat(1000));
    let cases = [
        ("fn @f() { %a = fadd 1.0, 1 }", "`fadd` has operands or a result of the wrong type"),
        ("fn @f() { %a = fadd 1.0 }", "`fadd` lacks an operand"),
        ("fn @f() { %a: i32 = fneg 1.0 }", "`fneg` has the wrong result type"),
        ("fn @f() { %a = extract<2> f32x2(1.0) }", "`extract` has an immediate that is out of range"),
        ("fn @f() -> i32 { scope { %a = ineg 1 }\n return %a }", "`return` uses a value that is not in scope"),
        ("fn @f() { return\n discard true }", "`discard` follows a terminator"),
        ("fn @f() { %r: i32 = scope { } }", "`exit` has values that do not match its target"),
        ("fn @f() { scope $s { continue $s } }", "`continue` names a construct that is no loop"),
        ("fn @f() { scope $s { }\n exit $s }", "expected the label of an enclosing construct"),
        ("fn @f() { switch 1 { case 1, 1 { } default { } } }", "`end` closes a switch whose cases are not distinct"),
        ("fn @f() { switch 1 { case 1 { } } }", "`end` closes a construct with the wrong arms"),
        ("fn @f() { if 1 { } }", "`if` needs a boolean"),
        ("fn @f() { call<@f> }", "`f` is reached by recursion"),
        ("fn @f() { %a = var }", "the type of `%a` must be written"),
        ("fn @f()", "function `f` must have a body"),
        ("global @g: &Input f32\nfn @f() { store @g, 1.0 }", "`store` writes to read-only memory"),
        ("global @g: &Private f32 = 1", "global `g` has an initialiser that is not a constant of its type"),
        ("global @g: &Private u8 = u8(256)", "expected a number of this type"),
        ("type #A = struct {a: [#A, 2]}", "a type holds itself"),
        (&deep, "more than 256 levels of nesting"),
    ];
    for (source, expected) in cases {
        let message = parse(source).expect_err(source).message;
        assert!(message.starts_with(expected), "{source}: {message}");
    }
}

/// Whatever is accepted must also print and parse again.
#[test]
fn damaged_text_never_panics() {
    let words: Vec<&str> = EVERYTHING.split_inclusive([' ', '\n']).filter(|word| *word != " ").collect();
    for at in 0..words.len() {
        let mut damaged = words.clone();
        damaged[at] = if at % 2 == 0 { "" } else { words[at * 31 % words.len()] };
        if let Ok(module) = text::parse(&damaged.concat(), Loc(1), &Budget::default()) {
            let printed = text::print(&module);
            assert_eq!(text::print(&text::parse(&printed, Loc(1), &Budget::default()).unwrap()), printed);
        }
    }
}
