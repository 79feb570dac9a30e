//! Debug information: what it says, and that it changes nothing else.

use std::collections::HashMap;

use chiaro::command::{Command, Products, Tool, split_arguments};
use chiaro::disk::Disk;
use chiaro::{DebugLevel, Options, Request, Source};
use chiaro_dxil_module::{Container, container_in_pdb, print_module, program_bitcode, read_bitcode};

fn build(tool: Tool, flags: &str) -> Products {
    let command = Command::parse_as(tool, &split_arguments(flags).unwrap(), &Disk).unwrap().remove(0);
    let mut compiled = chiaro::compile(&command.source(&Disk).unwrap(), &[command.request()], &command.options, &Disk);
    command.split(compiled.outputs.pop().unwrap_or_else(|| panic!("{}", compiled.messages()))).unwrap()
}

fn lit(flags: &str) -> Products {
    build(Tool::Dxc, &format!("tests/debug/lit.hlsl -T ps_6_0 {flags}"))
}

fn part(container: &[u8], name: &[u8; 4]) -> Vec<u8> {
    Container::parse(container).unwrap().part(name).unwrap().to_vec()
}

/// The parts that depend on the debug flags.
fn debug_parts(container: &[u8]) -> String {
    let names = Container::parse(container).unwrap().parts.into_iter().map(|part| part.0.escape_ascii().to_string());
    names.filter(|name| ["ILDB", "ILDN", "SRCI", "PRIV"].contains(&&**name)).collect::<Vec<_>>().join(" ")
}

#[test]
fn flags_choose_where_it_goes() {
    for (flags, in_object, in_pdb) in [
        ("", "", None),
        ("-Zi", "ILDB ILDN", None),
        ("-Zi -Qstrip_debug", "ILDN", None),
        ("-Zi -Fd a.pdb", "ILDN", Some("ILDN ILDB")),
        ("-Zi -Fd a.pdb -Qembed_debug", "ILDB ILDN", Some("ILDN ILDB")),
        ("-Zi -Qpdb_in_private", "ILDN PRIV", Some("ILDN ILDB")),
        ("-Zs", "ILDN", None),
        ("-Zs -Fd pdbs/", "ILDN", Some("ILDN SRCI")),
    ] {
        let Products { object, pdb, .. } = lit(flags);
        assert_eq!(chiaro::validate(&object), Ok(()), "{flags}");
        assert_eq!(debug_parts(&object), in_object, "{flags}");
        let held = pdb.map(|pdb| debug_parts(&container_in_pdb(&pdb.bytes).unwrap()));
        assert_eq!(held.as_deref(), in_pdb, "{flags}");
    }
}

#[test]
fn a_pdb_is_named_after_its_file_or_the_hash() {
    let name = |flags| lit(flags).pdb.unwrap().name;
    let digits: String = lit("").hash.unwrap()[4..].iter().map(|byte| format!("{byte:02x}")).collect();
    assert_eq!([name("-Zi -Fd a/b.pdb"), name("-Zi -Fd a/ -DUNUSED")], ["a/b.pdb".to_owned(), digits + ".pdb"]);
    assert_ne!(name("-Zi -Fd a/ -Zss"), name("-Zi -Fd a/ -Zss -DUNUSED"));
}

#[test]
fn the_library_splits_off_a_pdb() {
    let mut options = Options::default();
    options.debug.level = DebugLevel::Full;
    let source = Source::read("tests/debug/lit.hlsl", &Disk).unwrap();
    let mut object = chiaro::compile(&source, &[Request::DXIL], &options, &Disk).outputs.remove(0);
    let (whole, pdb) = (part(&object, b"ILDB"), chiaro::split_debug(&mut object).unwrap().unwrap());
    assert!(part(&container_in_pdb(&pdb.bytes).unwrap(), b"ILDB") == whole);
    assert_eq!((debug_parts(&object), chiaro::validate(&object)), ("ILDN".into(), Ok(())));
    assert!((0..pdb.bytes.len() - 512).step_by(97).all(|length| container_in_pdb(&pdb.bytes[..length]).is_none()));
}

#[test]
fn dxil_code_is_unchanged_and_the_debug_module_has_it_too() {
    for level in ["-Od", "-O3"] {
        let (plain, described) = (lit(level).object, lit(&format!("{level} -Zi")).object);
        assert!([b"DXIL", b"STAT", b"HASH", b"PSV0"].iter().all(|name| part(&plain, name) == part(&described, name)));
        let [code, debug] = [b"DXIL", b"ILDB"]
            .map(|name| print_module(&read_bitcode(program_bitcode(&part(&described, name)).unwrap()).unwrap()));
        let body = |text: &str| {
            text.lines()
                .filter(|line| line.starts_with("  "))
                .map(|line| line.split(" ;").next().unwrap().trim_end())
                .collect::<Vec<_>>()
                .join("\n")
        };
        assert_eq!(body(&code), body(&debug));
        assert!(debug.contains(r#"twice.hlsli", !"float twice(float x)"#), "{debug}");
    }
}

/// The words of each instruction of a valid module.
fn instructions(module: &[u8]) -> Vec<Vec<String>> {
    assert_eq!(chiaro::validate(module), Ok(()));
    let text = chiaro::disassemble(module).unwrap();
    text.lines().map(|line| line.split_whitespace().map(str::to_owned).collect()).collect()
}

/// The code, with the numbers of ids in the order of their first use.
fn code(module: &[u8]) -> Vec<String> {
    let is_debug = |words: &Vec<String>| words.iter().any(|word| word == "OpLine" || word.starts_with("Debug"));
    let functions = instructions(module).into_iter().skip_while(|words| !words.contains(&"OpFunction".into()));
    let mut numbers = HashMap::new();
    let mut number = |word: String| {
        let next = numbers.len().to_string();
        if word.starts_with('%') && word.ends_with(char::is_numeric) {
            numbers.entry(word).or_insert(next).clone()
        } else {
            word
        }
    };
    functions.filter(|words| !is_debug(words)).flatten().map(&mut number).collect()
}

/// Each statement about a variable, as its name, its indices, and its value or the operation that makes that.
fn story(module: &[u8]) -> String {
    let all = instructions(module);
    let definition = |id: &str| all.iter().find(|words| words.first().is_some_and(|first| first == id)).unwrap();
    let told = all.iter().filter(|words| words.get(5).is_some_and(|it| it == "DebugValue" || it == "DebugDeclare"));
    let tell = |words: &Vec<String>| {
        let (name, value) = (definition(&definition(&words[6])[6])[3].trim_matches('"'), definition(&words[7]));
        let indices: String = words[9..].iter().map(|index| format!("[{}]", definition(index)[4])).collect();
        format!("{name}{indices} = {}\n", if value[2] == "OpConstant" { &value[4] } else { &value[2] })
    };
    told.map(tell).collect()
}

#[test]
fn spirv_code_is_unchanged() {
    for level in ["-Od", "-O3"] {
        let plain = code(&lit(&format!("-spirv {level}")).object);
        for flag in ["-Zi", "-fspv-debug=vulkan", "-fspv-debug=vulkan-with-source"] {
            assert_eq!(code(&lit(&format!("-spirv {level} {flag}")).object), plain, "{level} {flag}");
        }
    }
    let glsl = |flags| code(&build(Tool::Glslang, &format!("-V tests/debug/lit.frag {flags}")).object);
    assert_eq!(glsl("-gVS"), glsl(""));
}

#[test]
fn variables_follow_their_values() {
    let hlsl = story(&lit("-spirv -fspv-debug=vulkan").object);
    let glsl = story(&build(Tool::Glslang, "-V -gV tests/debug/lit.frag").object);
    let expected: [(&str, &[&str]); 2] = [
        (
            &hlsl,
            &[
                "total = 2",
                "light[1][0] = 11",
                "pixel[1] = OpLoad",
                "places = OpVariable",
                "colour = OpImageSampleImplicitLod",
                "i = OpPhi",
                "total = OpFAdd",
                "facing = OpDot",
                "x = OpFAdd",
                "i = OpIAdd",
            ],
        ),
        (&glsl, &["spent = 3", "spent = OpPhi", "facing = OpDot", "spent = OpFAdd", "i = OpIAdd"]),
    ];
    for (story, statements) in expected {
        let mut rest = story.lines();
        statements.iter().for_each(|&it| assert!(rest.any(|line| line == it), "no `{it}` in its place in\n{story}"));
    }
}

#[test]
fn inlined_code_knows_its_call_and_its_block() {
    let all = instructions(&lit("-spirv -fspv-debug=vulkan").object);
    let lines_of = |kind: &str, at: usize| -> Vec<&str> {
        all.iter().filter(|words| words.get(5).is_some_and(|it| it == kind)).map(|words| &words[at][6..]).collect()
    };
    assert_eq!(lines_of("DebugFunction", 9), ["19", "17", "8", "1"]);
    assert_eq!(lines_of("DebugInlinedAt", 6), ["27", "30", "30"]);
    assert_eq!(lines_of("DebugLexicalBlock", 7), ["28", "28", "10", "10"]);
}

#[test]
fn globals_are_described() {
    let all = instructions(&build(Tool::Glslang, "-V -gV tests/debug/lit.frag").object);
    let globals = all.iter().filter(|words| words.get(5).is_some_and(|it| it == "DebugGlobalVariable"));
    assert_eq!(globals.map(|words| &*words[13]).collect::<Vec<_>>(), ["%normal", "%colour"]);
}

#[test]
fn values_that_can_only_be_stored_stay_valid() {
    let text = "#version 450\n#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
        layout(binding = 0) buffer Data { float16_t narrow; float wide; };
        void main() { float16_t copy = narrow; wide = float(copy); }";
    let mut options = Options::default();
    (options.spirv.variables, options.spirv.target) = (true, chiaro::spirv::Target::from_name("vulkan1.2").unwrap());
    let compiled = chiaro::compile(&Source::new("a.comp", text), &[Request::SPIRV], &options, &Disk);
    assert_eq!(chiaro::validate(&compiled.outputs[0]), Ok(()));
}

#[test]
fn a_listing_has_the_lines() {
    let listing = chiaro::disassemble(&lit("-Zi").object).unwrap();
    assert!(listing.lines().any(|line| line.contains("dx.op.dot3") && line.contains("; line:9 col:20")), "{listing}");
    assert!(chiaro::assemble_dxil(&listing).is_ok());
}

#[test]
fn errors_in_inlined_code_keep_their_lines() {
    let text = "Texture2D a, b;\nfloat pick(bool c) {\n Texture2D t = a;\n if (c) t = b;\n return t[int2(0, 0)].x; }
        float main(bool c : C) : SV_Target { return pick(c); }";
    let messages = |level| {
        let mut options = Options::default();
        options.debug.level = level;
        chiaro::compile(&Source::new("a.hlsl", text), &[Request::DXIL], &options, &Disk).messages()
    };
    assert!(
        messages(DebugLevel::Full).starts_with("a.hlsl:4:") && messages(DebugLevel::Full) == messages(DebugLevel::None)
    );
}
