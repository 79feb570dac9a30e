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
    folder.ok("spirv-val --target-env vulkan1.3 --scalar-block-layout a.spv");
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
fn choosing_between_a_stored_half_and_a_float_needs_no_narrow_arithmetic() {
    let source = "#extension GL_EXT_shader_16bit_storage : require
        layout(binding = 0) buffer Data { uint count; float result; float16_t halves[]; };
        void main() { result = count > 3u ? halves[3] : result; }";
    let text = listing("a.comp", "--target-env=vulkan1.1", source);
    assert!(!text.contains("Capability Float16") && text.contains("OpPhi %float"), "{text}");
}

#[test]
fn converting_for_storage_needs_no_narrow_arithmetic() {
    let source = "#extension GL_EXT_shader_16bit_storage : require
        #extension GL_EXT_shader_8bit_storage : require
        layout(binding = 0) buffer Data { int wide; int16_t middle; uint8_t small; u8vec4 four; };
        void main() { middle = int16_t(int(uint(small))); four = u8vec4(uvec4(wide)); small = uint8_t(wide > 0 ? 1u : 2u); }";
    let text = listing("a.comp", "--target-env=vulkan1.2", source);
    assert!(!text.contains("Capability Int8") && !text.contains("Capability Int16"), "{text}");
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
fn a_group_size_keeps_its_default_when_a_constant_shares_its_id() {
    let source = "layout(constant_id = 0) const uint WIDTH = 128;
        layout(local_size_x = 8, local_size_x_id = 0) in;
        layout(binding = 0) buffer Out { uint width; };
        void main() { width = WIDTH; }";
    let text = listing("a.comp", "--target-env=vulkan1.3", source);
    assert!(
        text.contains("LocalSizeId %local_size_x") && text.contains("%local_size_x = OpSpecConstant %uint 8"),
        "{text}"
    );
    assert!(text.contains("%WIDTH = OpSpecConstant %uint 128"), "{text}");
}

#[test]
fn a_vertex_goes_to_its_stream() {
    let source = "layout(points) in; layout(points, max_vertices = 2) out;
        void main() { EmitStreamVertex(0); EmitStreamVertex(1); }";
    let text = listing("a.geom", "", source);
    assert!(text.contains("OpEmitStreamVertex %uint_0") && text.contains("OpEmitStreamVertex %uint_1"), "{text}");
}

/// Each shader in `glsl/` gives a valid module at both levels. At `-O0` that has what its `// spirv:` comments say.
#[test]
fn extensions_give_their_instructions() {
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/glsl");
    for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        let (name, source) = (path.file_name().unwrap().to_str().unwrap(), std::fs::read_to_string(&path).unwrap());
        listing(name, "--target-env=vulkan1.3 -O", &source);
        let text = listing(name, "--target-env=vulkan1.3", &source);
        let wanted: Vec<&str> = source.lines().filter_map(|line| Some(line.split_once("// spirv: ")?.1)).collect();
        assert!(!wanted.is_empty(), "{name}");
        wanted.iter().for_each(|wanted| assert!(text.contains(wanted), "{name} lacks `{wanted}`:\n{text}"));
    }
}

#[test]
fn what_the_source_uses_is_kept_until_it_is_optimised() {
    let source = "layout(binding = 0) uniform texture2D picture; layout(binding = 1) uniform sampler idle;
        layout(location = 0) out vec4 colour;
        void main() { colour = texelFetch(sampler2D(picture, idle), ivec2(0), 0); }";
    assert!(listing("a.frag", "", source).contains("%idle Binding 1"));
    assert!(!listing("a.frag", "-O", source).contains("%idle"));
}

#[test]
fn lowered_integers_need_no_capability() {
    let source = "#extension GL_ARB_gpu_shader_int64 : require
        layout(binding = 0) buffer Data { int64_t a, b; };
        void main() { a = min(a / b, a << 3); }";
    assert!(listing("a.comp", "", source).contains("Int64"));
    assert!(!listing("a.comp", "-flower-int64", source).contains("Int64"));
}

#[test]
fn an_opengl_struct_can_hold_a_sampler() {
    let source = "#version 450
        struct Layer { sampler2D picture; float scale; }; uniform Layer layers[2]; uniform sampler2D last; out vec4 colour;
        vec4 read(Layer layer) { return texture(layer.picture, vec2(layer.scale)); }
        void main() { colour = read(layers[1]) + texture(last, vec2(0)); }";
    let folder = Folder::with(&[("a.frag", source)]);
    folder.ok("glslangValidator -G --aml --amb a.frag -o a.spv");
    folder.ok("spirv-val --target-env opengl4.5 a.spv");
    let text = folder.ok("spirv-dis a.spv");
    assert!(text.contains("%layers Binding 0") && text.contains("%last Binding 2"), "{text}");
}

#[test]
fn attachments_points_and_dispatch_sizes_reach_dxil() {
    let fragment = "#version 450
        layout(binding = 3, input_attachment_index = 0) uniform subpassInput earlier;
        layout(location = 0) out vec4 colour;
        void main() { colour = subpassLoad(earlier) * gl_PointCoord.x; }";
    let kernel =
        "#version 450\nlayout(binding = 0) buffer Data { uint size; }; void main() { size = gl_NumWorkGroups.y; }";
    let folder = Folder::with(&[("a.frag", fragment), ("a.comp", kernel)]);
    for (file, wanted) in [
        ("a.frag", ["dx.op.textureLoad", "SV_Position", "5.000000e-01"]),
        ("a.comp", ["cb1,space1023", "NumWorkgroups", "cbufferLoad"]),
    ] {
        folder.ok(&format!("compile {file} -o a.dxil"));
        let listing = folder.ok("dis a.dxil");
        assert!(wanted.iter().all(|it| listing.contains(it)), "{listing}");
    }
}

#[test]
fn an_arb_program_is_reflected_with_its_bindings() {
    let program =
        "!!ARBfp1.0 TEMP t; TEX t, state.fog.color, texture[2], 2D; SLT result.color, t, program.local[1]; END";
    let folder = Folder::with(&[("a.fp", program)]);
    folder.ok("compile a.fp --floats-only -o a.spv -o a.dxil");
    for (file, texture) in [("a.spv", 5), ("a.dxil", 2)] {
        let model: serde_json::Value = folder.ok(&format!("reflect {file}")).parse().unwrap();
        let named = |name: &str| model["resources"].as_array().unwrap().iter().find(|it| it["name"] == name).unwrap();
        assert_eq!(named("state")["members"][0]["name"], "state.fog.color");
        for (name, binding) in [("program_local", 1), ("state", 2), ("texture[2]", texture)] {
            assert_eq!([&named(name)["space"], &named(name)["binding"]], [1, binding], "{file}: {name}");
        }
    }
}
