//! Text in each language gives the same bytes however an editor saved it.

use chiaro::{Form, Options, Request, Source, Target};

const HEADER: &str = "// Größe\n#define MIX(a) \\\n  ((a) * 7u + 3u)\n";
const GLSL: &str = "#version 450
#extension GL_GOOGLE_include_directive : require
#include \"inc/mix.glsl\"
// café
layout(local_size_x = 8) in;
layout(binding = 0) buffer Data { uint data[]; };
void main() { data[0] = MIX(data[1]); }
";
const ARB: &str = "!!ARBfp1.0\n# café\nTEMP x;\nMUL x, fragment.color, 0.5;\nMOV result.color, x;\nEND\n";

type Save = fn(&str) -> Vec<u8>;

const WAYS: &[(&str, Save)] = &[
    ("CRLF", |text| text.replace('\n', "\r\n").into()),
    ("UTF-8 with a mark", |text| format!("\u{feff}{text}").into()),
    ("UTF-16 LE", |text| {
        format!("\u{feff}{text}").replace('\n', "\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect()
    }),
    ("UTF-16 BE", |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect()),
    ("Latin-1", |text| text.chars().map(|letter| letter as u8).collect()),
    ("no final newline", |text| text.trim_end().into()),
    ("tabs", |text| text.replace("  ", "\t").into()),
    ("spaces at the ends of lines", |text| text.replace(";\n", "; \t\n").replace("}\n", "} \n").into()),
    ("backslashes in includes", |text| text.replace("inc/", "inc\\").into()),
];

fn compile(name: &str, text: &str, save: Save, requests: &[Request]) -> Result<Vec<Vec<u8>>, String> {
    let headers = |path: &str| (path.replace('\\', "/") == "inc/mix.glsl").then(|| save(HEADER));
    let compiled = chiaro::compile(&Source::new(name, save(text)), requests, &Options::default(), &headers);
    if compiled.succeeded() { Ok(compiled.outputs) } else { Err(compiled.messages()) }
}

fn output(name: &str, text: &str, request: Request) -> Vec<u8> {
    compile(name, text, |text| text.into(), &[request]).unwrap().remove(0)
}

#[test]
fn sources() {
    let ir =
        String::from_utf8(output("a.fp", ARB, Request { target: Target::Dxil, form: Form::UnoptimisedIr })).unwrap();
    for (name, text) in [("a.comp", GLSL), ("a.txt", ARB), ("a.txt", &format!("{ir}; café\n"))] {
        let expected = [Request::DXIL, Request::SPIRV].map(|request| output(name, text, request));
        for (way, save) in WAYS {
            let outputs = compile(name, text, *save, &[Request::DXIL, Request::SPIRV]);
            assert!(outputs.unwrap_or_else(|fault| panic!("{way}: {fault}")) == expected, "{way}:\n{text}");
        }
    }
}
