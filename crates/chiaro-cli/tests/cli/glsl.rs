use crate::Folder;

const SOURCE: &str =
    "#version 450\n#include \"value.h\"\nlayout(location = 0) out float colour;\nvoid main() { colour = VALUE; }\n";

fn project() -> Folder {
    Folder::with(&[
        ("src/a.frag", SOURCE),
        ("src/b.glsl", SOURCE),
        ("inc/value.h", "#define VALUE float(VULKAN + N)\n"),
    ])
}

#[test]
fn every_way_in_gives_the_same_bytes() {
    let folder = project();
    folder.ok("glslc -I inc -DN=2 src/a.frag");
    folder.ok("glslc -Iinc -D N=2 -E src/a.frag -o flat.frag");
    assert!(folder.text("flat.frag").starts_with("#version 450\n"));
    folder.write("list.txt", "glslc -Iinc -DN=2 src/a.frag -o listed.spv");
    for (line, output) in [
        ("glslc -Iinc -DN=2 -c src/a.frag", "a.frag.spv"),
        ("glslc -Iinc -DN=2 -fshader-stage=fragment -c src/a.frag src/b.glsl", "b.spv"),
        ("glslc flat.frag -oflat.spv --target-env=vulkan1.0", "flat.spv"),
        ("glslangValidator -V -Iinc -DN=2 src/a.frag", "frag.spv"),
        ("glslangValidator --target-env vulkan1.0 -S frag -Iinc -DN=2 src/b.glsl -o c.spv", "c.spv"),
        ("compile src/a.frag -I inc -D N=2 -O0 -o d.spv", "d.spv"),
        ("build --commands list.txt", "listed.spv"),
    ] {
        folder.ok(line);
        assert!(folder.read(output) == folder.read("a.spv"), "{line}");
    }
}

#[test]
fn formats_and_depfiles() {
    let folder = project();
    for (line, start) in [
        ("glslc -mfmt=num", "0x07230203,0x00010000,"),
        ("glslc -mfmt=c --target-env=vulkan1.1 --target-spv=spv1.4", "{0x07230203,0x00010400,"),
        ("glslc -S", "; SPIR-V"),
        ("glslangValidator -V --vn code", "#pragma once\nconst uint32_t code[] = {\n0x07230203,"),
        ("glslc -M -MT all", "all: src/a.frag \\\n  inc/value.h\n"),
    ] {
        let printed = folder.ok(&format!("{line} -Iinc -DN=2 src/a.frag -o -"));
        assert!(printed.starts_with(start), "{line}: {printed}");
    }
    folder.ok("glslc -MD -Iinc -DN=2 src/a.frag -o x.spv");
    assert!(folder.text("x.spv.d").starts_with("x.spv: src/a.frag"));
}

#[test]
fn faults_are_named() {
    let folder = project();
    folder.fails("glslc -Iinc src/a.frag", "src/a.frag:4:");
    folder.fails("glslc src/a.frag src/b.glsl", "several inputs");
    folder.fails("glslc -fhlsl-iomap src/a.frag", "is refused");
    folder.fails("glslangValidator src/a.frag", "give -V or -G");
    assert_eq!(folder.command("glslangValidator -V src/a.frag").output().unwrap().status.code(), Some(2));
}

#[test]
fn combined_samplers_and_storage_blocks_reach_dxil() {
    let source = "#version 450
        layout(binding = 0) uniform sampler2D picture;
        layout(binding = 1) buffer Data { vec4 texel; };
        void main() { texel = texture(picture, vec2(0.5)); }";
    let folder = Folder::with(&[("a.comp", source)]);
    folder.ok("compile a.comp -o a.dxil");
    let listing = folder.ok("dis a.dxil");
    assert!(listing.contains("dx.op.sampleLevel") && listing.contains("ufferStore"), "{listing}");
}

/// The listing of a valid module.
fn listing(name: &str, flags: &str, source: &str) -> String {
    let folder = Folder::with(&[(name, &format!("#version 460\n{source}"))]);
    folder.ok(&format!("glslc {flags} {name} -o a.spv"));
    folder.ok("spirv-val --target-env vulkan1.3 a.spv");
    folder.ok("spirv-dis a.spv")
}

#[test]
fn a_demoted_invocation_goes_on() {
    let source = |statement| {
        format!(
            "#extension GL_EXT_demote_to_helper_invocation : require
            layout(location = 0) in float x; layout(location = 0) out float y;
            void main() {{ if (x < 0) {statement}; y = dFdx(x); }}"
        )
    };
    for (statement, flags, demotes) in
        [("demote", "", true), ("discard", "", false), ("discard", "--target-env=vulkan1.3", true)]
    {
        let text = listing("a.frag", flags, &source(statement));
        assert_eq!((text.contains("OpDemote"), text.contains("OpKill")), (demotes, !demotes), "{text}");
    }
}

#[test]
fn storing_narrow_constants_needs_no_narrow_arithmetic() {
    let source = "#extension GL_EXT_shader_16bit_storage : require
        layout(binding = 0) buffer Data { float16_t pair[2]; i16vec2 whole; };
        void main() { pair[0] = float16_t(1.5); pair[1] = float16_t(2.0); whole = i16vec2(ivec2(-3, 4)); }";
    let text = listing("a.comp", "--target-env=vulkan1.1", source);
    assert!(!text.contains("Capability Float16") && !text.contains("Capability Int16"), "{text}");
    assert!(text.contains("OpConstant %float 1.5") && text.contains("OpConstant %int -3"), "{text}");
}

#[test]
fn a_shared_scalar_can_start_as_zero() {
    let source = "#extension GL_EXT_null_initializer : require
        shared uint count = {};
        void main() { atomicAdd(count, 1); }";
    assert!(listing("a.comp", "--target-env=vulkan1.3", source).contains("OpConstantNull %uint"));
}

#[test]
fn each_block_sizes_its_own_array() {
    let source = "layout(binding = 0) uniform Fixed { vec4 items[]; } few;
        layout(binding = 1) buffer Open { vec4 items[]; } many;
        void main() { many.items[gl_LocalInvocationIndex] = few.items[6]; }";
    assert!(listing("a.comp", "", source).contains("OpTypeArray %v4float %uint_7"));
}

#[test]
fn a_specialised_group_size_overrides_the_mode() {
    let source = "#extension GL_NV_compute_shader_derivatives : require
        layout(local_size_x_id = 0, derivative_group_linearNV) in;
        void main() {}";
    assert!(listing("a.comp", "--target-env=vulkan1.2", source).contains("BuiltIn WorkgroupSize"));
}

#[test]
fn a_vertex_goes_to_its_stream() {
    let source = "layout(points) in; layout(points, max_vertices = 2) out;
        void main() { EmitStreamVertex(0); EmitStreamVertex(1); }";
    let text = listing("a.geom", "", source);
    assert!(text.contains("OpEmitStreamVertex %uint_0") && text.contains("OpEmitStreamVertex %uint_1"), "{text}");
}
