//! The preprocessor, from text to tokens and messages.

use std::cell::RefCell;
use std::sync::Arc;

use chiaro_pp::{Context, Define, Dialect, Options, Preprocessed, TokenKind, WarningLevel, preprocess, print};
use chiaro_source::{Budget, Diagnostics, Interner, Limit, SourceFile, SourceMap};

struct Run {
    result: Preprocessed,
    names: Interner,
    sources: SourceMap,
    messages: String,
    /// Each path that was asked for.
    reads: Vec<String>,
}

impl Run {
    fn new(source: &str, headers: &[(&str, &str)], options: Options) -> Run {
        Run::of_file(Arc::new(SourceFile::new(source)), headers, options)
    }

    fn of_file(source: Arc<SourceFile>, headers: &[(&str, &str)], options: Options) -> Run {
        let reads = RefCell::new(Vec::new());
        let files = |path: &str| {
            reads.borrow_mut().push(path.to_owned());
            headers.iter().find(|header| header.0 == path).map(|header| header.1.as_bytes().to_vec())
        };
        let (mut names, mut sources, mut found) = (Interner::default(), SourceMap::default(), Diagnostics::default());
        let budget = &Budget::default().with_limit(Limit::MacroTokens, 100_000).with_limit(Limit::Nesting, 64);
        let context =
            Context { files: &files, sources: &mut sources, names: &mut names, budget, diagnostics: &mut found };
        let result = preprocess("a.hlsl", source, &options, context);
        let messages = found.as_slice().iter().map(|diagnostic| sources.render(diagnostic).to_string()).collect();
        Run { result, names, sources, messages, reads: reads.into_inner() }
    }

    fn of(source: &str) -> Run {
        Run::new(source, &[], Options::default())
    }

    /// The tokens, apart by spaces, with a directive in braces.
    fn text(&self) -> String {
        let spellings = self.result.tokens.iter().map(|token| match token.kind {
            TokenKind::Directive => "{",
            TokenKind::DirectiveEnd => "}",
            _ => token.spelling(&self.names),
        });
        spellings.collect::<Vec<_>>().join(" ").trim_end().to_owned()
    }

    #[track_caller]
    fn gives(&self, expected: &str) {
        assert_eq!((self.text().as_str(), self.messages.as_str()), (expected, ""));
    }
}

#[track_caller]
fn check(cases: &[(&str, &str)]) {
    for (source, expected) in cases {
        for line_end in ["\n", "\r\n", "\r"] {
            let run = Run::of(&source.replace('\n', line_end));
            assert_eq!(
                (run.text().as_str(), run.messages.as_str()),
                (*expected, ""),
                "in {source:?}, with {line_end:?}"
            );
        }
    }
}

#[test]
fn tokens() {
    check(&[
        ("a+++b>>=c...d::e", "a ++ + b >>= c ... d :: e"),
        ("1.e-3f+.5 1.xxx 1.#INF 0xe+1 0x1p-3", "1.e-3f + .5 1.xxx 1.#INF 0xe + 1 0x1p-3"),
        (r#""a\"b//" '\'' größe"#, r#""a\"b//" '\'' größe"#),
        ("a/*/ b */c// d \\\n e\nf", "a c f"),
        ("ab\\\ncd +\\ \n= 1\\\n2 \"x\\\ny\" /\\\n* z *\\\n/ w", "abcd += 12 \"xy\" w"),
        ("a\u{a0}b\u{feff}c\x0cd", "a b c d"),
        ("a # b", "a # b"),
    ]);
}

#[test]
fn expansion() {
    check(&[
        ("#define A A B\n#define B A\nA", "A A"),
        ("#define F(x) [x]\nF F(1) F\n(2) F() F((a,b)) F(F(3))", "F [ 1 ] [ 2 ] [ ] [ ( a , b ) ] [ [ 3 ] ]"),
        ("#define F (x)\nF(1)", "( x ) ( 1 )"),
        ("#define f(a) a*g\n#define g(a) f(a)\nf(2)(9)", "2 * 9 * g"),
        ("#define I(x) x\n#define A I(A)\nI(A) I(I)(1)", "A I ( 1 )"),
        ("#define E\n#define D(x) x E\n#define I(x) x\n#define F() 1\nD(F)() I(D(F)())", "F ( ) 1"),
        ("#define O F(\n#define F(x) <x>\nO 1)", "< 1 >"),
        ("#define F(a,b) b\nF(1,\n#ifdef F\n2\n#else\n3\n#endif\n)", "2"),
        ("#define A 1\n#define A /**/ 1\n#undef A\nA", "A"),
        (
            "#define L __LINE__\n__LINE__ L\n#line 70 \"b\\\\c\"\nL __FILE__ __COUNTER__ __COUNTER__",
            r#"2 2 70 "b\\c" 0 1"#,
        ),
        ("#define A 1\n#pragma push_macro(\"A\")\n#undef A\nA\n#pragma pop_macro(\"A\")\nA", "A 1"),
    ]);
}

#[test]
fn pasting_and_stringifying() {
    check(&[
        ("#define C(a,b,c) a##b##c\nC(1,2,3) C(,4,5) C(6,,7) C(,,) C(x y,,z w) C(<,<,=)", "123 45 67 x yz w <<="),
        ("#define C(a,b) x a##b\nC(,y)", "x y"),
        ("#define A 1\n#define AB 2\n#define C(a,b) a##b a\nC(A,B)", "2 1"),
        ("#define S(x) #x\nS(  a  +\n\"b\\n\" 'c' ) S()", r#""a + \"b\\n\" 'c'" """#),
        ("#define S(x) #x\n#define X(x) S(x)\n#define P(a,b) a b/b\nX(P(1,2))", "\"1 2/2\""),
        ("#define V(a,...) a(__VA_ARGS__) #__VA_ARGS__\nV(f) V(g,1, 2)", "f ( ) \"\" g ( 1 , 2 ) \"1, 2\""),
        ("#define V(a,rest...) f(a,##rest)\nV(1) V(1,2,3)", "f ( 1 ) f ( 1 , 2 , 3 )"),
    ]);
    let legacy = Options { legacy_macro_expansion: true, ..Options::default() };
    Run::new("#define A 1\n#define C(a) a##A A##a\nC(A)", &[], legacy).gives("1A A1");
}

#[test]
fn conditions() {
    let true_ones = [
        "1 + 2 * 3 == 7 && (1 ? 2 : 1 / 0) && !(0 && 1 % 0)",
        "-1 < 0 && -1 > 0u && -8 >> 1 == -4 && 1 << 63 < 0 && 1 << 64 == 0",
        "0x10 == 16 && 010 == 8 && 0b11 == 3ULL && 'a' == 97 && '\\n' == 10 && 18446744073709551615 > 0",
        "true && !false && !UNKNOWN && defined __LINE__ && !defined(UNKNOWN)",
        "(-9223372036854775807 - 1) / -1 < 0 && -7 / 2 == -3 && -7 % 2 == -1 && (1 ? -1 : 0u) > 0",
        "0 ? 0 : 1 ? 1 : 0",
    ];
    for condition in true_ones {
        check(&[(&format!("#if {condition}\nyes\n#else\nno\n#endif"), "yes")]);
    }
    check(&[
        ("#if 0\n#if 1\na\n#else\nb\n#endif\n#elif 1\nc\n#elif 1 / 0\nd\n#else\ne\n#endif", "c"),
        ("#if 0\n/*\n#else\n*/ it's /*\n\"/*\" x \\\n#else\n #bogus\n/**/ # else\nyes\n#endif", "yes"),
        ("#define D defined(D)\n#if D\nyes\n#endif", "yes"),
    ]);
}

#[test]
fn includes() {
    let headers = [
        ("inc/guarded.h", "// A guard\n#ifndef G\n#define G\ng\n#endif\n"),
        ("inc/once.h", "#pragma once\no\n#include \"guarded.h\"\n#include \"beside.h\""),
        ("beside.h", "b"),
        ("lib/half.h", "#ifndef H\n#define H\n#endif\nh"),
    ];
    let source = "#include \"inc\\once.h\"\n#include \"inc/../inc/once.h\"\n#include \"inc/guarded.h\"\n\
                  #define NAME <half.h>\n#include NAME\n#include \"half.h\"\n\
                  #if __has_include(<half.h>) && !__has_include(\"none.h\")\nyes\n#endif\n\
                  #undef G\n#include \"inc/guarded.h\"";
    let run = Run::new(source, &headers, Options { include_folders: &["lib".into()], ..Options::default() });
    run.gives("o g b h h yes g");
    assert_eq!(run.result.included, ["inc/once.h", "inc/guarded.h", "beside.h", "lib/half.h"]);
    assert_eq!(run.reads.iter().filter(|path| path.ends_with("guarded.h")).count(), 1);
    assert_eq!(run.sources.inclusions().iter().filter(|inclusion| inclusion.name.ends_with("guarded.h")).count(), 2);
}

#[test]
fn directives_for_the_parser() {
    check(&[
        ("a\n#pragma pack_matrix(row_major)\n#pragma unheard of\nb", "a { pragma pack_matrix ( row_major ) } b"),
        ("#define P(x) _Pragma(#x)\n#define T(x) 1 x\nT(P(pack_matrix(a)) 2)", "1 { pragma pack_matrix ( a ) } 2"),
    ]);
}

#[test]
fn glsl() {
    let options =
        Options { dialect: Dialect::Glsl, is_known_extension: Some(|name| name == "GL_EXT_a"), ..Options::default() };
    let source = "#version 310 es\n#if GL_EXT_a && !defined GL_EXT_b\n__VERSION__ GL_ES GL_core_profile __FILE__\n#endif\n#line 9 4\n__LINE__ __FILE__";
    Run::new(source, &[], options).gives("{ version 310 es } 310 1 GL_core_profile 0 9 4");
    Run::new("#line 9\n__LINE__ __VERSION__", &[], options).gives("10 110");
}

#[test]
fn command_line_macros() {
    let defines = ["A", "B=x\\", "F(x)=[x]", "E=", "N=1\n#error"].map(Define::parse);
    Run::new("A B F(2) E N", &[], Options { defines: &defines, ..Options::default() }).gives("1 x [ 2 ] 1");
}

#[test]
fn a_macro_as_a_string() {
    let source = "#define S(x) #x\n#define RS \"CBV(b\" S(0) \"),\" \\\n \"SRV(t1)\"";
    let run = Run::new(source, &[], Options { string_macro: Some("RS"), ..Options::default() });
    assert_eq!(run.result.macro_string.unwrap().0, "CBV(b0),SRV(t1)");
}

#[test]
fn diagnostic_pragmas_follow_the_order_of_reading() {
    let source = "a\n#pragma dxc diagnostic push\n#include \"h\"\nc\n#pragma dxc diagnostic pop\nd";
    let run = Run::new(source, &[("h", "#pragma dxc diagnostic ignored \"-Wconversion\"\nb")], Options::default());
    let levels =
        run.result.tokens[..4].iter().map(|token| run.result.warning_pragmas.level("conversion", token.span.loc()));
    assert!(levels.eq([None, Some(WarningLevel::Ignored), Some(WarningLevel::Ignored), None]));
}

#[test]
fn faults() {
    let doubling: String = (0..40).map(|n| format!("#define M{} M{n} M{n}\n", n + 1)).collect();
    let cases = [
        ("#if 1\n", "1:2: error: unterminated conditional"),
        ("\n#endif", "2:2: error: #endif without #if"),
        ("#if 0\n#else\n#elif 1\n#endif", "3:2: error: #elif after #else"),
        ("#if 1 / 0\n#endif", "1:7: error: division by zero"),
        ("#if 1.5\n#endif", "1:5: error: '1.5' is not a 64-bit integer"),
        ("#if defined(\n#endif", "1:13: error: 'defined' needs"),
        ("a /* b", "1:3: error: unterminated /* comment"),
        ("#define F(a,a)", "1:13: error: duplicate macro parameter"),
        ("#define F(a) #b", "1:14: error: '#' is not followed"),
        ("#define F(a) a\nF(1,2)", "2:6: error: too many arguments"),
        ("#define F(a) a\nF(1", "2:1: error: unterminated function-like"),
        ("#define C(a) a##+\nC(x)", "2:1: error: pasting formed 'x+'"),
        ("#define A 1\n#define A 2", "2:9: warning: 'A' macro redefined"),
        ("#error it's \\\nwrong", "1:2: error: it's wrong"),
        ("#include \"none.h\"", "1:10: error: 'none.h' file not found"),
        ("#include \"a.hlsl\"", "1:10: error: more than 200 nested includes"),
        (&format!("{doubling}M40"), "41:1: error: more than 100000 tokens from macro expansion"),
        (&format!("#if {}", "(".repeat(100)), "1:69: error: more than 64 levels"),
        (&format!("#define F(a) a\n{}{}", "F(".repeat(70), ")".repeat(70)), "2:129: error: more than 64 levels"),
    ];
    for (source, expected) in cases {
        let messages = Run::of(source).messages;
        assert!(messages.starts_with(&format!("a.hlsl:{expected}")), "{source:?} gave {messages}");
    }
}

#[test]
fn a_message_shows_its_line() {
    let run = Run::new("\n#include \"h\"", &[("h", "\t/* é\x1b */ #bogus\r\n")], Options::default());
    let expected = "h:1:13: error: invalid preprocessing directive\n\t/* é\u{fffd} */ #bogus\n\t          ^~~~~\n  included from a.hlsl:2\n";
    assert_eq!(run.messages, expected);
}

#[test]
fn printed_text_keeps_tokens_and_lines() {
    let source =
        "#define N -\n#define I(x) x\n-N I(a)I(b) I(/)I(/)\n#include \"h\"\n#pragma x y\n\n  z\n#line 90 \"q\"\nw";
    let keep = Options { keep_pragmas: true, ..Options::default() };
    let first = Run::new(source, &[("h", "\nh")], keep);
    let printed = print(&first.result.tokens, &first.names, &first.sources);
    let expected = "#line 3 \"a.hlsl\"\n- - a b / /\n#line 2 \"h\"\nh\n#line 5 \"a.hlsl\"\n#pragma x y\n\n  z\n#line 90 \"q\"\nw\n";
    assert_eq!(printed, expected);
    Run::new(&printed, &[], keep).gives(&first.text());
}

#[test]
fn any_soup_of_tokens_ends_and_is_the_same_from_a_shared_file() {
    let pieces: Vec<_> = "\n|\n|\n#define |\n#define F(a,...) |\n#if |\n#else|\n#endif|\n#include |\n#line |\n#pragma |F|F(|A|a|(|)|,|#|##|\
                          __VA_ARGS__|defined|_Pragma|__has_include|\"|\"h\"|'|<|>|\\|\\\n|/*|*/|//|é|1|.| |\r"
        .split('|')
        .collect();
    let mut seed = 1u64;
    let mut next = || {
        seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        pieces[(seed >> 33) as usize % pieces.len()]
    };
    for _ in 0..3000 {
        let source: String = (0..24).map(|_| next()).collect();
        let (headers, options) = (&[("h", "F(A")], Options { keep_pragmas: true, ..Options::default() });
        let run = Run::new(&source, headers, options);
        let shared = Run::of_file(Arc::new(SourceFile::new(&source).shared()), headers, options);
        assert_eq!((&shared.result.tokens, &shared.messages), (&run.result.tokens, &run.messages), "{source:?}");
        print(&run.result.tokens, &run.names, &run.sources);
        assert_eq!(
            run.result.tokens.iter().position(|token| token.kind == TokenKind::End),
            Some(run.result.tokens.len() - 1)
        );
    }
}
