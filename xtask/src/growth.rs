//! Times each command on inputs of two sizes, to find costs that grow faster than the input.

use std::fs;
use std::io::read_to_string;
use std::path::Path;
use std::process::{Command, Stdio};

use crate::bench::Result;

const SMALL: usize = 500;
const RUNS: usize = 5;
/// Ten times the input may cost this many times the time.
const WORST_RATIO: f64 = 15.0;

/// Each shape is a name, declarations and statements. Text between `[[` and `]]` is repeated, with `@` counting from 0
/// and `@+` from 1. `@n` is the size.
type Shape = (&'static str, &'static str, &'static str);

const GLSL: &[Shape] = &[
    ("statements", "", "[[x = x * 747796405u + (x >> (@ % 13 + 1));]]"),
    ("branches", "", "[[if ((x & (1u << (@ % 32))) != 0) { o[t + @+] = x; x = x * 3 + @; }]]"),
    ("live-values", "", "[[uint v@ = o[@] + t; if (v@ > 9) v@ ^= x;]] [[x = x * 5 + v@;]]"),
    ("loops", "", "[[for (uint i = 0; i < (x & 3); ++i) x += o[i + @];]]"),
    ("breaks", "", "while (x > t) { [[if (o[@] == x) break; x += @;]] }"),
    ("continues", "", "while (x > t) { x--; [[if (o[@] == x) continue; o[@+] = x;]] }"),
    ("stores", "", "[[o[t + @+] = x; x += o[x & 255];]]"),
    ("unroll", "", "UNROLL for (uint i = 0; i < @n; i++) x = x * 31 + o[i];"),
    ("switch", "", "switch (x) { [[case @: x = o[t + @] * @+; break;]] }"),
    ("early-returns", "uint f(uint x) { [[if (o[@] == x) return @;]] return x; }", "x = f(x);"),
    ("calls", "[[uint f@(uint x) { if (x > @) return x * 7; return x + @+; }]]", "[[x = f@(x);]]"),
    ("overloads", "[[struct S@ { uint a; }; uint f(S@ s) { return s.a * @; }]]", "[[x += f(S@(x));]]"),
    ("unused-functions", "[[vec3 g@(vec3 a, vec3 b) { return normalize(cross(a, b) + @); }]]", ""),
    ("macros", "[[#define M@(a) ((a) * 3 + ((a) >> 5) + @)]]", "[[x = M@(x);]]"),
    ("struct-fields", "struct S { [[uint f@;]] };", "S s; [[s.f@ = o[@];]] S c = s; [[x = x * 3 + c.f@;]]"),
    ("array-elements", "", "uint a[@n]; [[a[@] = o[@];]] x = a[x];"),
    ("constant-table", "const uint table[] = { [[@ * 2654435761u,]] };", "x = table[x % @n];"),
    ("globals", "[[uint g@ = @;]]", "[[g@ += x; x ^= g@ * 3;]]"),
    ("shared", "[[shared uint s@;]]", "[[s@ = x;]] barrier(); [[x += s@;]]"),
    ("block-members", "layout(binding = 1) buffer M { [[uint m@;]] };", "[[x += m@;]]"),
    ("resources", "[[layout(binding = @+) readonly buffer B@ { uint b@; };]]", "[[x += b@;]]"),
    ("spec-constants", "[[layout(constant_id = @) const uint c@ = @;]]", "[[x = x * 3 + c@;]]"),
];
const GLSL_FRAME: &str = "#version 450
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 8) in;
layout(binding = 0) buffer O { uint o[]; };
DECLARATIONS
void main() { uint t = gl_GlobalInvocationID.x, x = o[t];
STATEMENTS
o[t] = x; }
";

/// They start from a GLSL shape and make each other form of it, in turn.
const GLSL_COMMANDS: &[&str] = &[
    "glslc in -fshader-stage=comp -o plain.spv",
    "glslc in -fshader-stage=comp -O -o out",
    "glslc in -fshader-stage=comp -g -O -o out",
    "glslc in -fshader-stage=comp -E -o out",
    "spirv-val plain.spv",
    "spirv-dis plain.spv -o a.spvasm",
    "spirv-as a.spvasm -o out",
    "spirv-opt -O plain.spv -o out",
    "reflect plain.spv",
    "compile plain.spv --front-end-only -o a.cir",
    "compile a.cir -o out.spv",
    "compile plain.spv -o a.dxil",
    "validate a.dxil",
    "reflect a.dxil",
    "dis a.dxil -o a.ll",
    "as a.ll -o out",
    "compile a.dxil -o out.spv",
    "compile a.dxil -o out.dxil",
];

/// What GLSL cannot say.
const HLSL: &[Shape] = &[
    ("hlsl-exports", "[[export uint f@(uint x) { return o[x] * 3 + @; }]]", ""),
    ("hlsl-entries", "[[RWBuffer<uint> b@; [shader(\"compute\")] [numthreads(1, 1, 1)] void e@() { b@[0] = @; }]]", ""),
    ("hlsl-warnings", "[[#pragma warning(disable : 3@)\nfloat2 w@(float3 v) { return v; }]]", ""),
    ("hlsl-namespaces", "[[namespace n@ { enum E { A = @ }; typedef uint T; }]]", "[[x = x * 3 + (n@::T)n@::A;]]"),
    ("hlsl-globals", "[[float2 g@;]]", "[[x += g@.y;]]"),
    ("hlsl-loaded-struct", "struct S { [[uint f@;]] }; RWByteAddressBuffer r;", "r.Store(4, r.Load<S>(x));"),
    ("hlsl-casts", "struct S { [[uint f@;]] };", "S s = (S)x; uint a[@n] = (uint[@n])s; a[t] = 1; x = a[x];"),
    ("hlsl-out-parameters", "[[void f@(inout uint x, out uint y) { y = x; x *= @; }]]", "[[f@(x, o[@]);]]"),
    ("hlsl-methods", "struct S { uint a; [[void m@() { a = a * 3 + @; }]] };", "S s = { x }; [[s.m@();]] x = s.a;"),
    (
        "hlsl-specialisations",
        "template <int N> struct S; [[template <> struct S<@> { static const uint v = @; };]]",
        "[[x = x * 3 + S<@>::v;]]",
    ),
];
const HLSL_FRAME: &str = "RWStructuredBuffer<uint> o;
DECLARATIONS
[shader(\"compute\")] [numthreads(8, 1, 1)] void main(uint t : SV_DispatchThreadID) { uint x = o[t];
STATEMENTS
o[t] = x; }
";
const HLSL_COMMANDS: &[&str] = &[
    "dxc -T lib_6_6 in -Fo lib.dxil -Fc out",
    "link lib.dxil -T cs_6_6 -E main -o out",
    "dxc -T cs_6_6 -Od in -Fo out",
    "dxc -T lib_6_6 -Zi -Qembed_debug in -Fo out",
    "dxc -T lib_6_6 -spirv in -Fo out",
    "dxc -T lib_6_6 -spirv -fspv-debug=vulkan-with-source in -Fo out",
];

const ARB: &[Shape] = &[
    ("arb-instructions", "", "[[MAD x, x, x.yzwx, {@, 1, 2, 3};]]"),
    ("arb-temporaries", "[[TEMP t@;]]", "[[ADD t@, x, {@, 0, 0, 0};]] [[MAD x, x, x, t@;]]"),
    ("arb-parameters", "[[PARAM p@ = {@, 1, 2, 3};]]", "[[MAD x, x, x, p@;]]"),
    ("arb-aliases", "ALIAS a0 = x; [[ALIAS a@+ = a@;]]", "[[MUL x, a@, x.wzyx;]]"),
    ("arb-textures", "", "[[TEX x, x, texture[0], 2D; KIL x;]]"),
];
const ARB_FRAME: &str =
    "!!ARBfp1.0\nTEMP x;\nDECLARATIONS\nMOV x, fragment.color;\nSTATEMENTS\nMOV result.color, x;\nEND\n";
const ARB_COMMANDS: &[&str] = &["compile in -o out.dxil", "compile in -o out.spv"];

pub fn growth(chiaro: &Path, filter: &str) -> Result<()> {
    let (chiaro, mut cliffs) = (chiaro.canonicalize()?, 0);
    println!("| Shape | Command | Milliseconds at {SMALL} | At {} | Ratio |\n|---|---|--:|--:|--:|", 10 * SMALL);
    let languages =
        [(GLSL, GLSL_FRAME, GLSL_COMMANDS), (HLSL, HLSL_FRAME, HLSL_COMMANDS), (ARB, ARB_FRAME, ARB_COMMANDS)];
    for (shapes, frame, commands) in languages {
        for (name, declarations, statements) in shapes.iter().filter(|shape| shape.0.contains(filter)) {
            let pattern = frame.replace("DECLARATIONS", declarations).replace("STATEMENTS", statements);
            let folders = [tempfile::tempdir()?, tempfile::tempdir()?];
            for (folder, size) in folders.iter().zip([SMALL, 10 * SMALL]) {
                fs::write(folder.path().join("in"), expand(&pattern, size))?;
            }
            for command in commands {
                let row = match folders.each_ref().map(|folder| median_milliseconds(&chiaro, command, folder.path())) {
                    [Ok(small), Ok(large)] => {
                        cliffs += usize::from(large > WORST_RATIO * small);
                        format!("{small:.1} | {large:.1} | {:.1}", large / small)
                    }
                    [Err(fault), _] | [_, Err(fault)] => {
                        cliffs += 1;
                        format!("{fault} | |")
                    }
                };
                println!("| {name} | `{command}` | {row} |");
            }
        }
    }
    if cliffs == 0 { Ok(()) } else { Err(format!("{cliffs} rows fail or have a ratio above {WORST_RATIO}").into()) }
}

fn expand(pattern: &str, size: usize) -> String {
    let mut text = String::new();
    for piece in pattern.replace("@n", &size.to_string()).split("[[") {
        let (repeated, rest) = piece.split_once("]]").unwrap_or(("", piece));
        for count in (0..size).filter(|_| !repeated.is_empty()) {
            text += &repeated.replace("@+", &(count + 1).to_string()).replace('@', &count.to_string());
            text += "\n";
        }
        text += rest;
    }
    text.replace("UNROLL", "[[unroll]]")
}

fn median_milliseconds(chiaro: &Path, command: &str, folder: &Path) -> Result<f64> {
    let mut times = (0..RUNS).map(|_| milliseconds(chiaro, command, folder)).collect::<Result<Vec<_>>>()?;
    times.sort_by(f64::total_cmp);
    Ok(times[RUNS / 2])
}

/// The processor time of a command. Linux's `/proc` still has it between the command's end and `wait`.
fn milliseconds(chiaro: &Path, command: &str, folder: &Path) -> Result<f64> {
    let mut process = Command::new(chiaro);
    let mut child =
        process.args(command.split(' ')).current_dir(folder).stdout(Stdio::null()).stderr(Stdio::piped()).spawn()?;
    let messages = read_to_string(child.stderr.take().ok_or("no pipe")?)?;
    let statistics = fs::read_to_string(format!("/proc/{}/schedstat", child.id()))?;
    if !child.wait()?.success() {
        return Err(messages.lines().find(|line| line.contains("error")).unwrap_or("crashed").into());
    }
    Ok(statistics.split(' ').next().unwrap_or_default().parse::<f64>()? / 1e6)
}
