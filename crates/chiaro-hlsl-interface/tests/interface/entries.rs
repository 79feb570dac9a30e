use chiaro_hlsl::Options;
use chiaro_ir::entry::{Domain, Mesh, NodeLaunch, Partitioning, Topology};
use chiaro_ir::{GlobalKind, Space, Stage};

use crate::compile::compile;
use crate::{library, shader, vulkan};

#[test]
fn a_hull_shader_shares_its_patches_with_its_patch_function() {
    let source = r#"
        struct V { float4 p : P; };
        struct F { float edges[3] : SV_TessFactor; float inside : SV_InsideTessFactor; };
        F factors(InputPatch<V, 3> i, const OutputPatch<V, 4> o) { return (F)(i[0].p.x + o[3].p.y); }
        [domain("tri")] [partitioning("pow2")] [outputtopology("triangle_cw")] [outputcontrolpoints(4)]
        [patchconstantfunc("factors")] [maxtessfactor(9)]
        V main(InputPatch<V, 3> i, uint id : SV_OutputControlPointID) { return i[id % 3]; }"#;
    let entry = &compile(source, &shader(Stage::Hull)).entries[0];
    let state = entry.tessellation.as_ref().unwrap();
    assert_eq!(
        (state.domain, state.partitioning, state.max_factor),
        (Some(Domain::Triangle), Some(Partitioning::Pow2), Some(9.0))
    );
    assert_eq!((state.input_control_points, state.output_control_points), (3, 4));
    assert!(state.patch_function.is_some());
    assert_eq!(entry.interface.len(), 4);
}

#[test]
fn a_geometry_shader_numbers_its_streams() {
    let source = "struct V { float4 p : SV_Position; };
        [maxvertexcount(2)] [instance(3)]
        void main(lineadj V v[4], inout PointStream<V> a, inout PointStream<V> b) { b.Append(v[3]); }";
    let state = compile(source, &shader(Stage::Geometry)).entries[0].geometry.clone().unwrap();
    assert_eq!((state.input, state.output), (Topology::LineAdjacent, Topology::Point));
    assert_eq!((state.max_vertices, state.instances, state.streams), (2, 3, 0b11));
}

#[test]
fn a_mesh_shader_takes_its_limits_from_its_arrays() {
    let source = r#"struct V { float4 p : SV_Position; }; struct P { uint n; };
        [numthreads(4, 1, 1)] [outputtopology("line")]
        void main(in payload P p, out vertices V v[8], out indices uint2 i[5]) { SetMeshOutputCounts(p.n, 0); }"#;
    let module = compile(source, &shader(Stage::Mesh));
    let entry = &module.entries[0];
    assert_eq!(entry.mesh, Some(Mesh { output: Topology::Line, max_vertices: 8, max_primitives: 5 }));
    assert_eq!(module.cx.global(entry.interface[0]).ty.space(), Some(Space::TaskPayload));
}

#[test]
fn a_node_names_its_outputs_after_its_parameters() {
    let source = r#"struct R { uint n; };
        [shader("node")] [NodeLaunch("thread")]
        void work(ThreadNodeInputRecord<R> i, [MaxRecords(2)] NodeOutput<R> a,
            [MaxRecordsSharedWith(a)] [NodeID("other", 1)] [UnboundedSparseNodes] NodeOutputArray<R> b) {}"#;
    let module = compile(source, &library(8));
    let entry = &module.entries[0];
    assert_eq!((entry.node.as_ref().unwrap().launch, entry.workgroup_size), (NodeLaunch::Thread, Some([1; 3])));
    let port = |index: usize| match &module.cx.global(entry.interface[index]).kind {
        GlobalKind::NodePort(port) => port,
        other => panic!("{other:?}"),
    };
    assert_eq!((port(1).id.name.as_str(), port(1).max_records), ("a", Some(2)));
    assert_eq!((port(2).id.name.as_str(), port(2).id.index), ("other", 1));
    assert_eq!((port(2).max_records_shared_with, port(2).array_size), (Some(0), Some(u32::MAX)));
}

#[test]
fn the_stage_is_inferred_without_a_profile() {
    for (source, stage) in [
        ("[numthreads(1, 1, 1)] void main() {}", Stage::Compute),
        ("struct S { float4 p : SV_Position; }; S main() { return (S)0; }", Stage::Vertex),
        ("void main(float4 p : SV_Position, out float4 c : SV_Target1) { c = p; }", Stage::Pixel),
        (r#"[shader("pixel")] void main() {}"#, Stage::Pixel),
    ] {
        assert_eq!(compile(source, &Options::default()).entries[0].stage, stage, "{source}");
    }
}

#[test]
fn only_vulkan_passes_groupshared_memory_by_reference() {
    let source = "groupshared uint g; void f(inout uint x) { x++; } [numthreads(2, 1, 1)] void main() { f(g); }";
    let space =
        |options| compile(source, &options).functions.iter().find(|it| it.name == "f").unwrap().params[0].ty.space();
    assert_eq!(space(vulkan(Stage::Compute)), Some(Space::Workgroup));
    assert_eq!(space(shader(Stage::Compute)), Some(Space::Function));
}
