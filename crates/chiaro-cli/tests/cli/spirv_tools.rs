//! The drop-ins for SPIRV-Tools, and `validate`, `as` and `dis`.

use std::fs::File;

use crate::{Folder, KERNEL};

const MODULE: &str = "\
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main \"main\"
OpName %main \"main\"
OpDecorate %size SpecId 3
%void = OpTypeVoid
%signature = OpTypeFunction %void
%uint = OpTypeInt 32 0
%size = OpSpecConstant %uint 1
%main = OpFunction %void None %signature
%entry = OpLabel
%unused = OpIAdd %uint %size %size
OpReturn
OpFunctionEnd
";

fn assembled() -> Folder {
    let folder = Folder::with(&[("a.spvasm", MODULE)]);
    folder.ok("spirv-as --target-env vulkan1.1 a.spvasm");
    folder
}

#[test]
fn text_and_words_go_through_files_and_streams() {
    let folder = assembled();
    folder.ok("spirv-dis out.spv -o b.spvasm");
    assert!(folder.text("b.spvasm").contains("; Version: 1.3\n"));
    let piped = folder.command("spirv-as - -o -").stdin(File::open(folder.path("b.spvasm")).unwrap()).output().unwrap();
    assert_eq!(piped.stdout, folder.read("out.spv"));
    folder.ok("as b.spvasm -o b.spv");
    assert_eq!(folder.ok("dis b.spv"), folder.text("b.spvasm"));
    assert!(folder.ok("spirv-dis --raw-id --no-header --no-indent out.spv").starts_with("OpCapability Shader\n"));
}

#[test]
fn faults_name_their_file_and_place_and_leave_no_output() {
    let folder = assembled();
    folder.write("bad.spvasm", "OpNop\n OpCapability Nothing");
    folder.fails("spirv-as bad.spvasm -o bad.spv", "bad.spvasm:2:15: error: ");
    folder.write("cut.spv", &folder.read("out.spv")[..24]);
    for command in ["spirv-dis", "spirv-val", "spirv-opt -O -o bad.spv", "dis", "validate"] {
        folder.fails(&format!("{command} cut.spv"), "cut.spv: error: word 5: ");
    }
    folder.fails("spirv-val missing.spv", "cannot read 'missing.spv'");
    assert!(!folder.path("bad.spv").exists());
}

#[test]
fn flags_are_honoured_or_refused_by_name() {
    let folder = assembled();
    for tool in ["spirv-as", "spirv-dis", "spirv-val", "spirv-opt"] {
        assert!(folder.ok(&format!("{tool} --version")).contains(chiaro::LONG_VERSION));
        assert!(folder.ok(&format!("{tool} --help")).starts_with(&format!("Usage: chiaro {tool}")));
        folder.fails(&format!("{tool} --relax-float-ops out.spv"), "the flag '--relax-float-ops' is not supported");
    }
    folder.ok("spirv-val out.spv");
    folder.fails("spirv-val --target-env=vulkan1.1 out.spv", "[VUID-StandaloneSpirv-None-10685]");
    folder.fails("spirv-val --target-env metal out.spv", "unknown environment 'metal'");
    folder.fails("spirv-val --max-id-bound 3 out.spv", "over the limit of 3");
}

#[test]
fn steps_run_in_the_order_given() {
    let folder = assembled();
    let after = |flags: &str| {
        folder.ok(&format!("spirv-opt {flags} out.spv -o b.spv"));
        folder.ok("spirv-dis b.spv")
    };
    assert!(after("--set-spec-const-default-value 3:8 --freeze-spec-const").contains("OpConstant %uint 8"));
    assert!(after("--freeze-spec-const --set-spec-const-default-value=3:8").contains("OpConstant %uint 1"));
    folder.write("flags", "# for release\n--strip-debug\n--eliminate-dead-code-aggressive\n");
    let stripped = after("-Oconfig=flags --validate-after-all");
    assert!(!stripped.contains("OpName") && !stripped.contains("OpIAdd"), "{stripped}");
    folder.fails("spirv-opt --set-spec-const-default-value \"3:1 3:2\" out.spv -o b.spv", "SpecId 3 has two values");
    folder.fails("spirv-opt --target-env vulkan1.1 --strip-debug out.spv -o b.spv", "None-10685");
}

#[test]
fn one_verb_serves_both_targets() {
    let folder = Folder::with(&[("a.hlsl", KERNEL), ("built/notes.txt", "not a shader")]);
    folder.ok("compile a.hlsl -T cs_6_0 -D VALUE=1 -o built/a.dxil -o built/a.spv");
    folder.ok("validate built");
    assert!(folder.ok("dis built/a.dxil").contains("define void @main"));
    assert!(folder.ok("dis built/a.spv").contains("OpEntryPoint GLCompute"));
    folder.write("built/b.dxil", &folder.read("built/a.dxil")[..100]);
    folder.fails("validate built", "b.dxil: error: ");
}
