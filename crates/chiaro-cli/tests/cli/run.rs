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
