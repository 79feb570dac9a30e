//! What a host program sees of an HLSL shader: layouts, registers, locations and the conventions of libraries.

use crate::Folder;

/// The disassembly, with each run of white space as one blank.
#[track_caller]
fn listing(flags: &str, source: &str) -> String {
    let text = Folder::with(&[("a.hlsl", source)]).ok(&format!("dxc {flags} a.hlsl"));
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn assert_has(listing: &str, parts: &[&str]) {
    for part in parts {
        assert!(listing.contains(part), "no `{part}` in:\n{listing}");
    }
}

#[test]
fn matrices_of_one_vector_lie_where_dxc_puts_them() {
    let source = "
        struct Row { float a; row_major float1x2 m; float after_row; };
        cbuffer C { Row row; float4 gap; float x; double1x1 d; float after_double; bool1x1 flag; };
        float main() : SV_Target { return d[0][0] - x; }";
    let by_columns = listing("-T ps_6_0", source);
    assert_has(&by_columns, &["after_row; ; Offset: 24", "d; ; Offset: 52", "after_double; ; Offset: 60"]);
    assert_has(&by_columns, &["flag; ; Offset: 64", "makeDouble"]);
    assert_has(&listing("-T ps_6_0 -Zpr", source), &["after_row; ; Offset: 12"]);
}

#[test]
fn a_pragma_sets_the_order_of_the_matrices_after_it() {
    let source = "
        #pragma pack_matrix(column_major)
        #pragma pack_matrix(row_major)
        cbuffer C { float2x3 a;
        #pragma pack_matrix(column_major)
        float2x3 b; };
        float3 main() : SV_Target { return a[0] + b[0]; }";
    assert_has(&listing("-T ps_6_0", source), &["row_major float2x3 a;", "column_major float2x3 b; ; Offset: 32"]);
}

#[test]
fn an_inner_buffer_takes_its_register_first() {
    let source = "
        cbuffer Outer { float a; cbuffer Inner { float b; } float c; }
        cbuffer Last { float d; }
        float main() : SV_Target { return a + b + c + d; }";
    let registers = ["Inner cbuffer NA NA CB0 cb0", "Outer cbuffer NA NA CB1 cb1", "Last cbuffer NA NA CB2 cb2"];
    assert_has(&listing("-T ps_6_0", source), &registers);
}

#[test]
fn enums_and_groupshared_variables_in_a_buffer() {
    let source = "
        enum Plain { A }; enum Negative { B = -1 }; enum Wide { W = 0x100000000 };
        cbuffer C { Plain plain; groupshared float unused; Negative negative; Wide wide; }
        RWBuffer<int> o;
        [numthreads(1, 1, 1)] void main() { o[0] = negative; }";
    let members = ["uint plain; ; Offset: 0", " int negative; ; Offset: 8", "uint64_t wide; ; Offset: 16"];
    assert_has(&listing("-T cs_6_0", source), &members);
    assert_has(&listing("-T cs_6_0 -spirv", source), &["2 Offset 8"]);
}

#[test]
fn a_matrix_that_crosses_libraries_keeps_its_declared_order() {
    let scalar_of = |order: &str| {
        let source = format!("export void set(inout {order} float2x3 m) {{ m[0][1] = 5; }}");
        let text = listing("-T lib_6_3", &source);
        text.split_once(" store ").unwrap().0.rsplit_once("i32 ").unwrap().1.to_owned()
    };
    assert_eq!([scalar_of("row_major"), scalar_of("column_major")], ["1", "2"]);
}

#[test]
fn arrays_of_a_buffer_are_read_in_place() {
    let source = "
        cbuffer C { float scale; float4 weights[64]; row_major float3x4 m; }
        static const struct { float scale; struct { float4 weights[64]; } inner; } View = { scale, { weights } };
        float4 main(uint i : I) : SV_Target { return View.inner.weights[i] * View.scale + m[i]; }";
    let text = listing("-T ps_6_0", source);
    assert!(!text.contains("alloca") && !text.contains("select"), "{text}");
}

#[test]
fn two_branches_share_a_read_of_a_constant_buffer() {
    let source = "
        cbuffer C { uint limit; }
        RWBuffer<uint> o;
        [numthreads(8, 1, 1)] void main(uint i : SV_GroupIndex) {
            if (i & 1) o[i] = limit;
            if (i & 2) o[i + 8] = limit;
            if (i & 4) o[i + 16] = limit;
        }";
    assert_eq!(listing("-T cs_6_0", source).matches("@dx.op.cbufferLoadLegacy.i32(i32 59").count(), 1);
}

#[test]
fn a_constant_struct_is_stored_to_a_buffer_as_one_constant() {
    let source = "
        struct Inner { uint words[2]; }; struct Item { float weight; Inner inner; };
        RWStructuredBuffer<Item> items;
        [numthreads(8, 1, 1)] void main(uint i : SV_GroupIndex) { Item item = { 1.5, 2, 3 }; items[i] = item; }";
    for environment in ["vulkan1.0", "vulkan1.2"] {
        let text = listing(&format!("-T cs_6_0 -spirv -fspv-target-env={environment}"), source);
        assert!(!text.contains("OpCompositeConstruct") && !text.contains("OpCopyLogical"), "{text}");
        assert_eq!(text.matches("OpStore").count(), 1, "{text}");
    }
}

#[test]
fn a_library_describes_a_payload_that_it_does_not_use() {
    let source = r#"
        struct [raypayload] Unused { float distance : read(caller) : write(miss); };
        [shader("raygeneration")] void main() {}"#;
    assert_has(&listing("-T lib_6_7", source), &["dx.dxrPayloadAnnotations", "%struct.Unused undef"]);
}

#[test]
fn a_spirv_type_cannot_hold_the_struct_that_holds_it() {
    let folder = Folder::with(&[("a.hlsl", "struct Link { vk::SpirvOpaqueType<28, Link> next; }; void main() {}")]);
    folder
        .fails("dxc -T vs_6_0 -spirv a.hlsl", "a.hlsl:1:19: error: a SPIR-V type cannot refer to the incomplete type");
}

#[test]
fn a_helper_lane_needs_no_variable_outside_pixel_shaders() {
    let source = r#"
        struct Patch { float edges[3] : SV_TessFactor; float inside : SV_InsideTessFactor; };
        Patch patch() { return (Patch)IsHelperLane(); }
        [domain("tri")] [partitioning("integer")] [outputtopology("triangle_cw")] [outputcontrolpoints(3)]
        [patchconstantfunc("patch")] float main() : A { return IsHelperLane(); }"#;
    assert!(!listing("-T hs_6_0", source).contains("dx.ishelper"));
}

#[test]
fn an_array_of_structs_is_one_vulkan_variable() {
    let source = "
        struct Light { float2 at; float power; };
        struct Vertex { float4 position : SV_Position; Light lights[2] : LIGHT; float fog : FOG; };
        Vertex main(float x : X) { return (Vertex)x; }";
    let parts = ["%out_var_LIGHT Location 0 OpDecorate %out_var_FOG", "%out_var_FOG Location 4"];
    assert_has(&listing("-T vs_6_0 -spirv", source), &parts);
}

#[test]
fn packed_rows_are_variables_of_their_own() {
    let source = "
        float main(float a : A, float c[2] : C, float2x3 m : M, uint i : I) : SV_Target { return a + c[i] + m[i].x; }";
    let text = listing("-T ps_6_0 -spirv -pack-optimized", source);
    assert_has(&text, &["%in_var_C Location 1", "%in_var_C_0 Location 2", "%in_var_I Location 2"]);
    assert_has(&text, &["%in_var_M Location 0", "%in_var_M_0 Location 1", "%in_var_M_0 Component 1"]);
}

#[test]
fn a_built_in_with_two_names_is_one_variable() {
    let uses = ["numbered + named", "named + numbered"];
    for sum in uses {
        let source = format!(
            "[[vk::ext_builtin_input(15)]] static const float4 numbered;
            float4 main(float4 named : SV_Position) : SV_Target {{ return {sum}; }}"
        );
        assert_eq!(listing("-T ps_6_0 -spirv", &source).matches("BuiltIn FragCoord").count(), 1);
    }
}

#[test]
fn a_width_that_is_asked_for_and_not_used_is_not_demanded() {
    let source = "[[vk::ext_capability(22)]] float main() : SV_Target { return 1; }";
    assert!(!listing("-T ps_6_0 -spirv", source).contains("Int16"));
}

#[test]
fn inputs_that_are_read_at_a_vertex() {
    let source = "
        struct In { float smooth : S; nointerpolation float a : A; nointerpolation float b : B; };
        float main(In i) : SV_Target {
            return GetAttributeAtVertex(i.READ, 1) + i.b + i.smooth;
        }";
    let text = listing("-T ps_6_1 -spirv -DREAD=a", source);
    assert_has(&text, &["%in_var_A PerVertexKHR", "%in_var_B PerVertexKHR"]);
    assert!(!text.contains("%in_var_S PerVertexKHR"));
    Folder::with(&[("a.hlsl", source)]).fails("dxc -T ps_6_1 -spirv -DREAD=smooth a.hlsl", "a.hlsl:4:");
}

#[test]
fn a_payload_that_is_left_alone_is_handed_back() {
    let source = r#"struct Hit { float t; }; [shader("miss")] void main(inout Hit hit) {}"#;
    assert_has(&listing("-T lib_6_3 -spirv -fspv-target-env=vulkan1.2", source), &["OpStore %hit"]);
}

#[test]
fn a_library_exports_what_is_defined_apart_from_its_struct_or_template() {
    let source = "
        struct S { float x; float inside() { return x; } float apart(); static float alone(); };
        float S::apart() { return x; }
        float S::alone() { return 1; }
        template <typename T> T same(T x) { return x; }
        template <> int same<int>(int x) { return 2; }
        [earlydepthstencil] float4 implied() : SV_Target { return same(1.0f); }";
    let text = listing("-T lib_6_3 -default-linkage external", source);
    assert_has(&text, &["?apart@S@@QAAMXZ", "?alone@S@@SAMXZ", "??$same@H@@YAHH@Z", "define void @implied()"]);
    assert!(!text.contains("inside") && !text.contains("same@M"), "{text}");
}

#[test]
fn inexact_folding_chooses_a_resource_without_optimisation() {
    let source = "
        Texture2D never, always; float k;
        Texture2D choose(float x) { if (mad(k, 0, x) == 0) return never; return always; }
        float4 main() : SV_Target { return choose(1).Load(0); }";
    assert_has(&listing("-T ps_6_0 -Od", source), &["always texture"]);
}

#[test]
fn spirv_holds_an_unsigned_enum_as_an_int() {
    let source = "
        enum Forced { A, FORCE = 0xFFFFFFFF }; enum class Stated : uint { B };
        cbuffer C { Forced forced; Stated stated; }
        RWBuffer<float> o;
        [numthreads(1, 1, 1)] void main() { o[0] = forced; o[1] = (float)stated; o[2] = FORCE; }";
    let text = listing("-T cs_6_0 -spirv", source);
    assert_has(&text, &["OpTypeStruct %int %int", "OpConvertUToF", "4.2949673e+09"]);
    assert!(!text.contains("OpConvertSToF"), "{text}");
}

#[test]
fn members_with_no_data_start_a_register_in_a_struct() {
    let source = "
        struct Empty {}; struct Only { Texture2D t; };
        struct S { float a; Empty e; float b; Only o; float c; Texture2D many[2]; float d; Texture2D one; float f; };
        cbuffer C { S s; Only loose; float last; }
        float main() : SV_Target { return s.d * s.many[1].Load(0).x + loose.t.Load(0).x; }";
    let text = listing("-T ps_6_0", source);
    assert_has(&text, &["b; ; Offset: 16", "c; ; Offset: 32", "d; ; Offset: 48", "f; ; Offset: 52"]);
    assert_has(&text, &["loose; ; Offset: 56", "last; ; Offset: 56", ", i32 3) ; CBufferLoadLegacy"]);
}
