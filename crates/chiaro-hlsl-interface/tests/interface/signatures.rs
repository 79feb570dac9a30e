use chiaro_hlsl::Options;
use chiaro_ir::varying::VaryingFlags;
use chiaro_ir::{Builtin, GlobalKind, Stage, Varying};

use crate::compile::compile;
use crate::{shader, vulkan};

fn varyings(source: &str, options: &Options) -> Vec<Varying> {
    let module = compile(source, options);
    let leaves = module.entries[0].interface.iter().flat_map(|&id| match &module.cx.global(id).kind {
        GlobalKind::Varying(leaf) => vec![leaf.clone()],
        GlobalKind::Varyings(leaves) => leaves.clone(),
        _ => Vec::new(),
    });
    leaves.collect()
}

fn semantics(source: &str, options: &Options) -> String {
    let spell = |leaf: &Varying| format!("{}{:?}", leaf.semantic, leaf.semantic_indices);
    varyings(source, options).iter().map(spell).collect::<Vec<_>>().join(" ")
}

const NESTED: &str = "struct S { float a; float2 b[2]; row_major float2x3 r; float2x3 c; }; void main(S s : Y3) {}";

#[test]
fn direct3d_gives_each_row_an_index() {
    assert_eq!(semantics(NESTED, &shader(Stage::Pixel)), "Y[3] Y[4, 5] Y[6, 7] Y[8, 9, 10]");
}

#[test]
fn vulkan_gives_each_member_an_index() {
    let firsts: Vec<u32> =
        varyings(NESTED, &vulkan(Stage::Pixel)).iter().map(|leaf| leaf.semantic_indices[0]).collect();
    assert_eq!(firsts, [3, 4, 5, 6]);
}

#[test]
fn arrays_of_structs_interleave_their_indices() {
    let source = "struct S { float p; float q; }; void main(S s[2] : W1) {}";
    assert_eq!(semantics(source, &shader(Stage::Pixel)), "W[1, 3] W[2, 4]");
}

#[test]
fn the_result_comes_first_and_empty_structs_take_nothing() {
    let source = "struct E {}; struct B { float b : B; }; struct D : B { E e; float d : D; };
        float4 main(E e, inout D d) : SV_Position { return 0; }";
    assert_eq!(semantics(source, &shader(Stage::Vertex)), "SV_Position[0] B[0] D[0] B[0] D[0]");
}

#[test]
fn a_system_value_means_nothing_where_the_pipeline_does_not_read_it() {
    let source = "float4 main(float4 p : sv_position, inout uint i : SV_InstanceID) : SV_Position { return p; }";
    let builtins: Vec<_> = varyings(source, &shader(Stage::Vertex)).iter().map(|leaf| leaf.builtin).collect();
    assert_eq!(builtins, [Some(Builtin::Position), None, Some(Builtin::InstanceIndex), None]);
}

#[test]
fn a_members_interpolation_replaces_that_around_it() {
    let source = "struct S { float a : A; nointerpolation float b : B; }; void main(noperspective centroid S s) {}";
    let flags: Vec<_> = varyings(source, &shader(Stage::Pixel)).iter().map(|leaf| leaf.flags).collect();
    assert_eq!(flags, [VaryingFlags::NO_PERSPECTIVE | VaryingFlags::CENTROID, VaryingFlags::FLAT]);
}

#[test]
fn old_semantics_are_renamed_on_request() {
    let options = Options { backward_compatible: true, version: chiaro_hlsl::Version::V2016, ..shader(Stage::Pixel) };
    assert_eq!(semantics("float4 main(float4 c : COLOR) : COLOR1 { return c; }", &options), "SV_Target[1] COLOR[0]");
}

#[test]
fn vulkan_attributes_count_only_on_vulkan() {
    let source =
        r#"void main([[vk::location(4)]] float a : A, [[vk::builtin("PointSize")]] out float s : S) { s = a; }"#;
    let facts =
        |options| varyings(source, &options).iter().map(|leaf| (leaf.location, leaf.builtin)).collect::<Vec<_>>();
    assert_eq!(facts(vulkan(Stage::Vertex)), [(Some(4), None), (None, Some(Builtin::PointSize))]);
    assert_eq!(facts(shader(Stage::Vertex)), [(None, None), (None, None)]);
}

#[test]
fn clip_planes_become_distances() {
    let source = "struct P { float4 sides[2]; }; P p; float4 q;
        [clipplanes(p.sides[1], q)] float4 main() : SV_Position { return 1; }";
    assert_eq!(semantics(source, &shader(Stage::Vertex)), "SV_Position[0] SV_ClipDistance[0] SV_ClipDistance[1]");
}

#[test]
fn direct3d_splits_an_array_of_render_targets() {
    let source = "struct O { float4 c[2] : SV_Target1; float d : SV_Depth; }; O main() { return (O)1; }";
    assert_eq!(semantics(source, &shader(Stage::Pixel)), "SV_Target[1] SV_Target[2] SV_Depth[0]");
    assert_eq!(semantics(source, &vulkan(Stage::Pixel)), "SV_Target[1, 2] SV_Depth[0]");
}
