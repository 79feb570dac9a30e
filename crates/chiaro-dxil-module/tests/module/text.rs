use chiaro_dxil_module::*;

const LANGUAGE: &str = include_str!("inputs/language.ll");

#[test]
fn text_survives_parsing_and_bitcode() {
    let module = parse_module(LANGUAGE).unwrap();
    assert_eq!(print_module(&module), LANGUAGE);
    assert_eq!(print_module(&read_bitcode(&write_bitcode(&module)).unwrap()), LANGUAGE);
}

#[test]
fn numbers_may_have_gaps() {
    let module = parse_module(&LANGUAGE.replace("%7", "%70").replace("  %6 = icmp ult i32 %a, %2\n", "")).unwrap();
    assert!(print_module(&module).contains("%6 = xor i1 %5, true"));
}

#[test]
fn errors_name_their_line() {
    let cases = [
        ("%1, 3", "%99, 3", "line 18: `%99` is not defined"),
        ("%3, %b", "%3, %a", "line 20: `%a` has the type `i32`, not `float`"),
        ("%6 = icmp", "%5 = icmp", "line 22: `%5` is defined twice"),
        ("add nuw", "plus nuw", "line 17: expected an instruction, not `plus`"),
        ("add nuw", "fadd nuw", "line 17: `fadd` does not take this type"),
        ("i8 1,", "i8 256,", "line 9: expected a value of the type `i8`, not `256`"),
        ("[3 x i8] c", "[4 x i8] c", "line 10: the members do not fit `[4 x i8]`"),
        ("@hidden =", "@text =", "line 13: `@text` is defined twice"),
        ("type opaque", "type { %struct.Hidden* }", "line 6: this nests more than 256 deep, or holds itself"),
        ("(i32 %8, ", "(", "line 56: expected the type `double (i32, float)`, not `double (float)`"),
        ("%3, 0\n", "%3, 2\n", "line 40: there is no member 2"),
        ("!1 = !{i32 1}", "!1 = !DILocation(line: 1)", "line 66: debug information is not supported"),
        ("\"key\"", "\"key", "line 60: a quotation mark is not closed"),
    ];
    for (old, new, message) in cases {
        assert!(LANGUAGE.contains(old), "{old}");
        assert_eq!(parse_module(&LANGUAGE.replacen(old, new, 1)).unwrap_err().message, message);
    }
}

#[test]
fn deep_nesting_is_refused() {
    for text in ["@a = external global i32".to_owned() + &"*".repeat(9999), "!0 = ".to_owned() + &"!{".repeat(9999)] {
        assert!(parse_module(&text).unwrap_err().message.contains("more than 256 deep"));
    }
}
