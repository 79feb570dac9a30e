//! The same input gives the same bytes, wherever and however it is compiled or saved.

use crate::{Folder, KERNEL};

const HEADER: &str = "float shade(float x) { return x > 0 ? sqrt(x) : -x; }\n";
const HLSL: &str = "#include \"shade.h\"
Texture2D<float> maps[3]; SamplerState filtered; cbuffer Scene { float gains[4]; uint count; };
float main(float2 uv : UV) : SV_Target {
    float sum = 0;
    for (uint i = 0; i < count; ++i) sum += shade(maps[i].Sample(filtered, uv)) * gains[i];
    return sum;
}";
const GLSL: &str = "#version 450
#extension GL_GOOGLE_include_directive : require
#include \"shade.h\"
layout(location = 0) in float a; layout(location = 0) out float b;
void main() { b = shade(a); }";
const ARB: &str = "!!ARBfp1.0\nMUL result.color, fragment.color, program.local[2];\nEND\n";

const COMMANDS: [&str; 7] = [
    "dxc -T ps_6_6 src/a.hlsl -Fo 0.bin",
    "dxc -T ps_6_6 src/a.hlsl -Zi -Qembed_debug -Fo 1.bin",
    "dxc -T ps_6_6 src/a.hlsl -spirv -Fo 2.bin",
    "dxc -T ps_6_6 src/a.hlsl -spirv -fspv-debug=vulkan-with-source -Fo 3.bin",
    "dxc -T ps_6_0 src/a.fp -Fo 4.bin",
    "glslc -O src/a.frag -o 5.bin",
    "glslc -g src/a.frag -o 6.bin",
];

fn project() -> Folder {
    let list = COMMANDS.join("\n");
    Folder::with(&[
        ("src/shade.h", HEADER),
        ("src/a.hlsl", HLSL),
        ("src/a.frag", GLSL),
        ("src/a.fp", ARB),
        ("list", &list),
    ])
}

#[test]
fn runs_folders_and_thread_counts_agree() {
    let first = project();
    COMMANDS.iter().for_each(|command| _ = first.ok(command));
    for threads in [1, 3, 8] {
        let other = project();
        other.ok(&format!("build --commands list --no-cache -j {threads}"));
        for (number, command) in COMMANDS.iter().enumerate() {
            let output = format!("{number}.bin");
            assert!(other.read(&output) == first.read(&output), "`{command}` on {threads} threads");
        }
    }
}

#[test]
fn the_path_to_a_source_is_not_in_its_binary() {
    let (first, other) = (project(), project());
    for (input, output) in [("a.hlsl", "a.dxil"), ("a.hlsl", "a.spv"), ("a.frag", "a.dxil"), ("a.frag", "a.spv")] {
        first.ok(&format!("compile src/{input} -o {output}"));
        first.ok(&format!("compile \"{}\" -o far-{output}", other.path("src").join(input).display()));
        assert!(first.read(output) == first.read(&format!("far-{output}")), "{input} to {output}");
    }
}

#[test]
fn listings_assemble_however_they_are_saved() {
    let folder = Folder::with(&[("a.hlsl", KERNEL)]);
    for binary in ["a.dxil", "a.spv"] {
        folder.ok(&format!("compile a.hlsl -D VALUE=7 -o {binary}"));
        let listing = folder.ok(&format!("dis {binary}")) + "; café\n";
        let assemble = |bytes: Vec<u8>| {
            folder.write("listing", bytes);
            folder.ok("as listing -o again");
            folder.read("again")
        };
        let (expected, windows) =
            (assemble(listing.clone().into()), format!("\u{feff}{listing}").replace('\n', "\r\n"));
        let saved: [Vec<u8>; 6] = [
            windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            windows.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            windows.into(),
            listing.chars().map(|letter| letter as u8).collect(),
            listing.replace('\n', " \n\t").into(),
            listing.trim_end().into(),
        ];
        for (number, bytes) in saved.into_iter().enumerate() {
            assert!(assemble(bytes) == expected, "way {number} of {binary}");
        }
    }
}
