use crate::{Folder, KERNEL};

#[test]
fn several_targets_equal_single_compiles() {
    let by_target = format!("#ifdef __spirv__\n#define VALUE 1\n#else\n#define VALUE 2\n#endif\n{KERNEL}");
    let folder = Folder::with(&[
        ("same.hlsl", &format!("#warning once\n#define VALUE 3\n{KERNEL}")),
        ("differs.hlsl", &by_target),
    ]);
    for (name, warnings) in [("same.hlsl", 1), ("differs.hlsl", 0)] {
        let run = folder.run(&format!("compile {name} -o a.spv -o a.dxil -o a.cir --stage compute"));
        assert_eq!(run.err.matches("warning:").count(), warnings);
        assert_eq!(folder.read("a.dxil"), folder.dxc(&format!("-T cs_6_0 {name}")));
        assert_eq!(folder.read("a.spv"), folder.dxc(&format!("-T cs_6_0 -spirv {name}")));
    }
}

#[test]
fn the_source_can_give_the_stage() {
    let folder = Folder::with(&[("a.hlsl", KERNEL)]);
    folder.ok("compile a.hlsl -D VALUE=5 -o a.dxil");
    assert_eq!(folder.read("a.dxil"), folder.dxc("-T cs_6_0 -DVALUE=5 a.hlsl"));
}

#[test]
fn faults_are_named() {
    let folder = Folder::with(&[("a.hlsl", &KERNEL.replace("VALUE", "1")), ("a.cir", "chiaro-ir 1\nbogus")]);
    for (line, message) in [
        ("a.hlsl", "no output"),
        ("a.hlsl -o a.txt", "cannot tell what 'a.txt' is"),
        ("a.hlsl -o a.spv --stage sky", "unknown stage 'sky'"),
        ("a.hlsl -o a.spv -- -Fo b", "-Fo chooses an output"),
        ("a.hlsl -o b.cir --stop-after nothing", "unknown pass 'nothing'"),
        ("a.cir -o a.spv", "a.cir:2:1: error:"),
    ] {
        folder.fails(&format!("compile {line}"), message);
    }
}

#[test]
fn pausing_after_each_pass_changes_nothing() {
    let folder = Folder::with(&[]);
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/uber/material.hlsl");
    let compile = format!("compile \"{source}\" -T ps_6_2 -DLIGHTS=2 -DPARALLAX -DNORMAL_MAP -DFOG=2");
    for (output, flags) in [("dxil", "-- -Zpr"), ("spv", "-- -spirv -fvk-t-shift 20 0 -fvk-s-shift 40 0")] {
        for (pass, _) in chiaro::Passes::all() {
            folder.ok(&format!("{compile} --stop-after {pass} -o paused.cir -o whole.{output} {flags}"));
            folder.ok(&format!("compile paused.cir -o resumed.{output}"));
            assert!(
                folder.read(&format!("resumed.{output}")) == folder.read(&format!("whole.{output}")),
                "{output}, after {pass}"
            );
        }
    }
}

#[test]
fn chosen_passes() {
    let folder = Folder::with(&[("a.hlsl", &KERNEL.replace("VALUE", "1"))]);
    assert!(folder.ok("opt --list-passes").starts_with("inline"));
    assert!(
        folder
            .ok("opt a.hlsl --passes inline --print-after inline -o a.cir -o a.spv")
            .starts_with("; after inline\nchiaro-ir")
    );
    // Edited text cannot say that it needs no passes.
    folder.ok("compile a.hlsl --front-end-only -o a.cir");
    folder.write("b.cir", folder.text("a.cir") + "; passes: \n; for Dxil, unless edited: 0\n");
    folder.ok("compile b.cir -o b.dxil");
}

#[test]
fn binaries_are_inputs() {
    let folder = Folder::with(&[("a.hlsl", &KERNEL.replace("VALUE", "12345"))]);
    folder.ok("compile a.hlsl -T cs_6_6 -o a.dxil -o a.spv");
    for input in ["a.dxil", "a.spv"] {
        folder.ok(&format!("compile {input} -o b.dxil -o b.spv"));
        assert!(
            ["b.dxil", "b.spv"].iter().all(|output| folder.ok(&format!("dxc -dumpbin {output}")).contains("12345"))
        );
        folder.write("cut", &folder.read(input)[..100]);
        folder.fails("compile cut -o c.spv", "error:");
    }
    folder.ok("opt a.dxil -o b.dxil");
    assert!(folder.ok("dxc -dumpbin b.dxil").contains("!\"cs\", i32 6, i32 6"));
}
