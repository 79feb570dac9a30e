use crate::Folder;

#[test]
fn each_language_runs_with_its_own_names() {
    let folder = Folder::with(&[
        ("a.hlsl", "float main(float x : X) : SV_Target { return 2 * x; }"),
        (
            "a.frag",
            "#version 450\nlayout(location = 0) in float X; layout(location = 0) out float y; void main() { y = 2 * X; }",
        ),
        ("a.fp", "!!ARBfp1.0 MUL result.depth, 2, program.env[1].x; END"),
        ("in.json", r#"{"X": 1.5, "program.env[1]": [0.25, 0, 0, 0]}"#),
    ]);
    for (file, expected) in [
        ("a.hlsl", r#"{"SV_Target":3.0,"killed":false}"#),
        ("a.frag", r#"{"killed":false,"y":3.0}"#),
        ("a.fp", r#"{"killed":false,"result.depth":[0.5,0.5,0.5,0.5]}"#),
    ] {
        let printed = folder.run(&format!("run {file} --inputs in.json")).out;
        assert_eq!(printed.parse::<serde_json::Value>().ok(), expected.parse().ok(), "{file}");
    }
}

#[test]
fn a_fault_is_reported_at_its_line() {
    let folder = Folder::with(&[("a.hlsl", &crate::KERNEL.replace("VALUE", "1")), ("bad.json", "{")]);
    folder.fails("run a.hlsl", "a.hlsl:2:");
    folder.fails("run a.hlsl --inputs bad.json", "is not JSON");
}

#[test]
fn a_storage_block_ends_in_a_list_of_any_length() {
    let kernel = "#version 450
        layout(local_size_x = 2) in; layout(binding = 0) buffer Data { int shift; int items[]; } data;
        void main() { data.items[gl_LocalInvocationIndex + data.shift] += data.items.length(); }";
    let folder = Folder::with(&[
        ("a.comp", kernel),
        ("in.json", r#"{"data": {"shift": 1, "items": [1, 2, 3]}}"#),
        ("short.json", r#"{"data.items": {"length": 1}}"#),
    ]);
    assert_eq!(folder.ok("run a.comp --inputs in.json"), "{\"data\":{\"items\":[1,5,6],\"shift\":1}}\n");
    folder.fails("run a.comp --inputs short.json", "a.comp:3:");
}

#[test]
fn compiled_shaders_run() {
    let folder = Folder::with(&[
        ("a.hlsl", "float main(float x : TEXCOORD0) : SV_Target { return 2 * x; }"),
        ("in.json", r#"{"TEXCOORD0": 1.5, "TEXCOORD": 1.5}"#),
    ]);
    folder.ok("compile a.hlsl -T ps_6_0 -o a.spv -o a.dxil -o a.cir");
    for file in ["a.spv", "a.dxil", "a.cir"] {
        let printed = folder.ok(&format!("run {file} --inputs in.json"));
        assert!(printed.contains("3.0"), "{file}: {printed}");
    }
}
