use crate::{Folder, KERNEL};

#[test]
fn a_pdb_goes_to_a_file_or_a_folder() {
    let folder = Folder::with(&[("a.hlsl", KERNEL), ("pdbs/.keep", "")]);
    for flags in ["-Zi -Fd a.pdb", "-Zs -Fd pdbs/"] {
        assert!(folder.run(&format!("dxc -T cs_6_0 -DVALUE=1 a.hlsl -Fo a.dxil {flags}")).succeeded);
    }
    assert!(folder.run("dxc -dumpbin a.pdb").out.contains("; line:2 "));
    let name = &folder.list("pdbs")[1];
    assert!(folder.run("dxc -dumpbin a.dxil").out.contains(&format!("; shader debug name: {name}\n")));
}

#[test]
fn spellings_of_flags_agree() {
    let folder = Folder::with(&[
        ("a.hlsl", KERNEL),
        ("flags.rsp", "# A comment\n-T cs_6_0\r\n\"-DVALUE=3 + 4\" @more.rsp"),
        ("more.rsp", "a.hlsl"),
    ]);
    let plain = folder.dxc("-T cs_6_0 -E main -D VALUE=7 a.hlsl");
    let absolute = format!("/Tcs_6_0 /DVALUE=7 {}", folder.path("a.hlsl").display());
    for line in [
        "a.hlsl /T cs_6_0 /Emain \"\" -DVALUE=7 /nologo",
        "@flags.rsp",
        "\"-T cs_6_0\" -HV2021 -DVALUE=7 -pack_prefix_stable a.hlsl",
        &absolute,
    ] {
        assert_eq!(folder.dxc(line), plain, "{line}");
    }
    assert_ne!(folder.dxc("-T cs_6_0 -DVALUE a.hlsl"), plain);
}

#[test]
fn faulty_command_lines_are_named() {
    let folder = Folder::with(&[("a.hlsl", KERNEL), ("loop.rsp", "@loop.rsp")]);
    for (line, message) in [
        ("a.hlsl", "no target profile"),
        ("-T cs_6_0", "no input file"),
        ("-T cs_6_0 none.hlsl", "cannot read 'none.hlsl'"),
        ("-T cs_6_0 a.hlsl b.hlsl", "'b.hlsl' is a second input"),
        ("-T cs_7_0 a.hlsl", "invalid profile 'cs_7_0'"),
        ("-T ms_6_0 a.hlsl", "the earliest is ms_6_5"),
        ("-T cs_6_0 a.hlsl -Fo", "-Fo needs FILE"),
        ("-T cs_6_0 a.hlsl -frobnicate", "unknown argument '-frobnicate'"),
        ("-T cs_6_0 a.hlsl -ast-dump", "-ast-dump is refused"),
        ("-T cs_6_0 a.hlsl -Zpr -Zpc", "cannot be used together"),
        ("-T cs_6_0 a.hlsl -enable-16bit-types", "needs Shader Model 6.2"),
        ("-T cs_6_0 a.hlsl -fvk-b-shift x 0", "-fvk-b-shift: expected a number"),
        ("-T cs_6_0 a.hlsl -Vn \"x;y\"", "expected an identifier"),
        ("@loop.rsp", "more than 256 response files"),
    ] {
        folder.fails(&format!("dxc {line}"), message);
    }
}

#[test]
fn a_failure_leaves_outputs_alone() {
    let folder = Folder::with(&[("a.hlsl", KERNEL), ("out", "old")]);
    folder.fails("dxc -T cs_6_0 a.hlsl -Fo out", "a.hlsl:2:47: error:");
    folder.fails("dxc -T cs_6_0 a.hlsl -DVALUE -Fo out -Fh none/a.h", "cannot write 'none/a.h'");
    assert_eq!((folder.text("out").as_str(), folder.list("")), ("old", vec!["a.hlsl".to_owned(), "out".to_owned()]));
}

#[test]
fn sources_saved_in_other_ways_give_the_same_bytes() {
    let source = format!("#include \"inc/value.h\"\n// café\n{KERNEL}");
    let folder = Folder::with(&[("a.hlsl", &source), ("inc/value.h", "#define VALUE \\\n 7\n")]);
    let clean = folder.dxc("-T cs_6_0 a.hlsl");
    let marked = format!("\u{feff}{source}");
    let forms: [Vec<u8>; 6] = [
        source.replace('\n', "\r\n").into(),
        marked.clone().into(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        source.chars().map(|c| c as u8).collect(),
        source.replace("inc/value", "INC\\Value").into(),
    ];
    for form in forms {
        folder.write("a.hlsl", form);
        assert_eq!(folder.dxc("-T cs_6_0 a.hlsl"), clean);
    }
}

#[test]
fn side_outputs() {
    let folder = Folder::with(&[
        ("a.hlsl", &format!("#include \"v $1.h\"\n{KERNEL}")),
        ("inc/v $1.h", "#define VALUE 7\n#warning hm"),
    ]);
    let run = folder.run("dxc -T cs_6_0 -I inc a.hlsl -Fo a.bin -MD -Fh a.h -Vn code -Fe a.log");
    assert!(run.succeeded && run.err.is_empty() && run.out.is_empty());
    assert_eq!(folder.text("a.d"), "a.bin: a.hlsl \\\n  inc/v\\ $$1.h\n");
    assert!(folder.text("a.log").starts_with("inc/v $1.h:2:2: warning: hm"));
    let header = folder.text("a.h");
    assert!(header.starts_with("const unsigned char code[] = {\n  0x44, 0x58, 0x42, 0x43,"));
    assert_eq!(header.matches("0x").count(), folder.read("a.bin").len());
    assert_eq!(folder.ok("dxc -M -I inc a.hlsl"), "a.hlsl: a.hlsl \\\n  inc/v\\ $$1.h\n");
    assert!(folder.ok("dxc -T cs_6_0 -I inc a.hlsl -fcgl").starts_with("chiaro-ir"));
    assert!(folder.ok("dxc -T cs_6_0 -I inc a.hlsl -spirv").contains("OpEntryPoint"));

    for line in ["-P", "-P -Fi a.i", "-P a.i"] {
        folder.ok(&format!("dxc {line} -I inc a.hlsl"));
        assert_eq!(folder.dxc("-T cs_6_0 a.i"), folder.read("a.bin"));
        std::fs::remove_file(folder.path("a.i")).unwrap();
    }
}

#[test]
fn warnings_obey_flags_and_pragmas() {
    let redefined = format!("#define VALUE 1\n#define VALUE 2\n{KERNEL}");
    let folder = Folder::with(&[
        ("a.hlsl", &redefined),
        ("b.hlsl", &format!("#pragma dxc diagnostic ignored \"-Wmacro-redefined\"\n{redefined}")),
    ]);
    for (line, succeeds, says) in [
        ("a.hlsl", true, "warning: 'VALUE'"),
        ("a.hlsl -WX", false, "error: 'VALUE'"),
        ("a.hlsl -Werror=macro-redefined", false, "error: 'VALUE'"),
        ("a.hlsl -WX -Wno-macro-redefined", true, ""),
        ("a.hlsl -no-warnings", true, ""),
        ("b.hlsl -WX", true, ""),
        ("b.hlsl -WX -Qembed_debug", true, "no debug information"),
    ] {
        let run = folder.run(&format!("dxc -T cs_6_0 -Fo out {line}"));
        assert!(
            run.succeeded == succeeds && run.err.contains(says) && run.err.is_empty() == says.is_empty(),
            "{line}: {}",
            run.err
        );
    }
}

#[test]
fn predefined_macros() {
    let folder = Folder::with(&[(
        "a.hlsl",
        "__HLSL_VERSION __SHADER_TARGET_STAGE __SHADER_STAGE_MESH __SHADER_TARGET_MINOR __spirv__",
    )]);
    folder.ok("dxc -P -T ms_6_6 -HV 2018 -spirv a.hlsl");
    assert!(folder.text("a.i").ends_with("\n2018 13 13 6 1\n"));
}

#[test]
fn root_signatures_from_macros() {
    let folder = Folder::with(&[("a.hlsl", &format!("#define RS \"UAV(\" \"u0)\"\n{KERNEL}"))]);
    let has_signature = |line| folder.dxc(line).windows(4).any(|name| name == b"RTS0");
    assert!(has_signature("-T rootsig_1_1 -E RS a.hlsl"));
    assert!(has_signature("-T cs_6_0 -DVALUE -rootsig-define RS a.hlsl"));
    assert!(!has_signature("-T cs_6_0 -DVALUE a.hlsl"));
    folder.fails("dxc -T rootsig_1_1 -E OTHER a.hlsl", "'OTHER' is not defined");
}

#[cfg(unix)]
#[test]
fn a_link_is_the_tool() {
    let folder = Folder::with(&[("a.hlsl", KERNEL)]);
    std::os::unix::fs::symlink(crate::CHIARO, folder.path("dxc")).unwrap();
    let mut link = std::process::Command::new(folder.path("dxc"));
    assert!(
        link.args(["-Tcs_6_0", "-DVALUE", "-Foout", "a.hlsl"]).current_dir(folder.path("")).status().unwrap().success()
    );
    assert_eq!(folder.read("out"), folder.dxc("-T cs_6_0 -DVALUE a.hlsl"));
}

#[test]
fn the_manual_has_every_flag() {
    let page = include_str!("../../../../docs/dxc-flags.md").replace('\r', "");
    assert!(page.ends_with(&chiaro::command::Tool::Dxc.flag_table()), "run `cargo xtask flag-docs`");
}
