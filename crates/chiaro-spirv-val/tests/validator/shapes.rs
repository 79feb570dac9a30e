//! Modules that are generated: random graphs, and shapes that would cost too much if a rule were naive.

use chiaro_spirv_val::Options;
use chiaro_spirv_words::TargetEnv;

use crate::{errors, random, words};

const DECLARATIONS: &str = "%void = OpTypeVoid %signature = OpTypeFunction %void %bool = OpTypeBool
    %true = OpConstantTrue %bool %uint = OpTypeInt 32 0 %one = OpConstant %uint 1";

fn check(env: &str, head: &str, types: &str, body: &str) -> String {
    let options = Options { env: TargetEnv::named(env).unwrap(), ..Default::default() };
    let text = format!("{head} {DECLARATIONS} {types} %main = OpFunction %void None %signature {body} OpFunctionEnd");
    errors(&words(&text, options.env), &options)
}

fn shader(decorations: &str, types: &str, body: &str) -> String {
    let head = "OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint Vertex %main \"main\"";
    check("vulkan1.0", &format!("{head} {decorations}"), types, &format!("%entry = OpLabel {body} OpReturn"))
}

#[test]
fn dominance_agrees_with_searching_for_another_way() {
    const BLOCKS: usize = 9;
    let mut below = random(2);
    for _ in 0..400 {
        let edges: [[usize; 2]; BLOCKS] = std::array::from_fn(|_| [1 + below(BLOCKS - 1), 1 + below(BLOCKS - 1)]);
        let (def, user) = (below(BLOCKS - 1), BLOCKS - 1);
        let mut reached = [false; BLOCKS];
        let mut pending = vec![0];
        while let Some(block) = pending.pop() {
            if block != def && !std::mem::replace(&mut reached[block], true) {
                pending.extend(edges[block]);
            }
        }
        let blocks = edges.iter().enumerate().map(|(block, [a, b])| {
            let code = [(def, "%value = OpIAdd %uint %one %one"), (user, "%use = OpNot %uint %value")];
            let code = code.iter().find(|(home, _)| *home == block).map_or("", |(_, code)| code);
            format!("%b{block} = OpLabel {code} OpBranchConditional %true %b{a} %b{b}\n")
        });
        let head = "OpCapability Kernel OpCapability Linkage OpMemoryModel Logical OpenCL";
        let found = check("spv1.0", head, "", &blocks.collect::<String>());
        assert_eq!(found.contains("does not dominate this use"), reached[user], "{edges:?}, defined in {def}");
    }
}

fn nested_selections(depth: usize) -> String {
    let opens = (0..depth).map(|level| {
        format!("OpSelectionMerge %m{level} None OpBranchConditional %true %t{level} %m{level} %t{level} = OpLabel\n")
    });
    let closes = (0..depth).rev().map(|level| format!("OpBranch %m{level} %m{level} = OpLabel\n"));
    shader("", "", &opens.chain(closes).collect::<String>())
}

#[test]
fn control_flow_nests_up_to_its_limit() {
    assert_eq!(nested_selections(1023), "");
    assert!(nested_selections(1024).contains("control flow nests over the limit of 1023"));
}

#[test]
fn a_type_with_countless_leaves_is_laid_out_once_a_level() {
    let level = |level: usize| {
        let offsets = format!("OpMemberDecorate %s{level} 0 Offset 0 OpMemberDecorate %s{level} 1 Offset 0\n");
        (offsets, format!("%s{level} = OpTypeStruct %s{0} %s{0}\n", level - 1))
    };
    let (offsets, structs): (String, String) = (1..=200).map(level).collect();
    let types = format!(
        "%s0 = OpTypeStruct {structs} %pointer = OpTypePointer PushConstant %s200 %block = OpVariable %pointer PushConstant"
    );
    assert_eq!(shader(&format!("OpDecorate %s200 Block {offsets}"), &types, ""), "");
}

#[test]
fn types_nest_up_to_their_limit() {
    let nested = |depth: usize| {
        let level = |level| {
            (format!("OpDecorate %a{level} ArrayStride 4\n"), format!("%a{level} = OpTypeArray %a{} %one\n", level - 1))
        };
        let (strides, arrays): (String, String) = (1..depth).map(level).collect();
        let types = format!(
            "%a0 = OpTypeFloat 32 {arrays} %block = OpTypeStruct %a{} %pointer = OpTypePointer PushConstant %block
            %constants = OpVariable %pointer PushConstant",
            depth - 1
        );
        shader(&format!("OpDecorate %block Block OpMemberDecorate %block 0 Offset 0 {strides}"), &types, "")
    };
    assert_eq!(nested(1024), "");
    assert!(nested(1025).contains("types nest more than 1024 deep"));
}

#[test]
fn a_huge_bound_and_a_huge_array_cost_nothing() {
    let text = "OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint Vertex %main \"main\" %output
        OpDecorate %output Location 0";
    let types = "%most = OpConstant %uint 0xffffffff %row = OpTypeArray %uint %most %rows = OpTypeArray %row %most
        %pointer = OpTypePointer Output %rows %output = OpVariable %pointer Output";
    assert_eq!(check("vulkan1.0", text, types, "%entry = OpLabel OpReturn"), "");

    let mut empty =
        words("OpCapability Shader OpCapability Linkage OpMemoryModel Logical GLSL450", TargetEnv::default());
    empty[3] = u32::MAX;
    assert_eq!(errors(&empty, &Options::default()), "word 0: the id bound, 4294967295, is over the limit of 4194303\n");
}
