//! A small program in each language, with room for a case, and what checks the case.

use chiaro::{Limit, Options, Request, Source};

use crate::no_files;

/// A name, text, and part of the error that it gives, or nothing if it compiles. `«n:text»` repeats text n times,
/// with `§` counting from 0 and `¶` from 1. `¦` parts the declarations from the code.
pub type Case = (&'static str, &'static str, &'static str);

/// The defaults are the same checks with more patience.
const LIMITS: [(Limit, u64); 3] =
    [(Limit::MacroTokens, 1 << 16), (Limit::Instructions, 1 << 15), (Limit::UnrolledIterations, 1 << 10)];

const GLSL: &str = "#version 450
#extension GL_EXT_control_flow_attributes : require
#extension GL_GOOGLE_include_directive : require
layout(binding = 0) buffer O { uint o[]; };
¦
void main() { uint t = gl_GlobalInvocationID.x, x = o[t];
¦
o[t] = x; }";

const IR: &str = r#"chiaro-ir 1
global @g: &Workgroup u32
entry {name: "main", stage: Compute, function: @main, workgroup_size: [8, 1, 1]}
¦
fn @main() {
%x: u32 = load @g
%c = ult %x, 9u
¦
return
}"#;

const SPIRV: &str = r#"OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main" %g
OpExecutionMode %main LocalSize 8 1 1
%void = OpTypeVoid
%fn = OpTypeFunction %void
%t0 = OpTypeInt 32 0
%bool = OpTypeBool
%c0 = OpConstant %t0 1
%shared = OpTypePointer Workgroup %t0
%g = OpVariable %shared Workgroup
¦
%main = OpFunction %void None %fn
%start = OpLabel
¦
OpReturn
OpFunctionEnd"#;

const DXIL: &str = r#"target triple = "dxil-ms-dx"
@g = addrspace(3) global i32 undef, align 4
¦
define void @main() {
start:
%x = load i32, i32 addrspace(3)* @g, align 4
%c = icmp ult i32 %x, 9
store i32 1, i32 addrspace(3)* @g, align 4
¦
ret void
}
!dx.version = !{!0}
!dx.valver = !{!1}
!dx.shaderModel = !{!2}
!dx.entryPoints = !{!3}
!0 = !{i32 1, i32 0}
!1 = !{i32 1, i32 8}
!2 = !{!"cs", i32 6, i32 0}
!3 = !{void ()* @main, !"main", null, null, !4}
!4 = !{i32 4, !5}
!5 = !{i32 8, i32 1, i32 1}"#;

pub fn glsl(cases: &[Case]) {
    check(GLSL, cases, |text| compile("a.comp", text.as_bytes()));
}

pub fn hlsl(cases: &[Case]) {
    let frame = "RWStructuredBuffer<uint> o;\n¦\n[shader(\"compute\")] [numthreads(1, 1, 1)] void main() { uint x = o[0];\n¦\no[0] = x; }";
    check(frame, cases, |text| compile("a.hlsl", text.as_bytes()));
}

pub fn arb(cases: &[Case]) {
    let frame = "!!ARBvp1.0\nTEMP x;\n¦\nMOV x, vertex.position;\n¦\nMOV result.position, x;\nEND";
    check(frame, cases, |text| compile("a.vp", text.as_bytes()));
}

pub fn ir(cases: &[Case]) {
    check(IR, cases, |text| compile("a.cir", text.as_bytes()));
}

pub fn spirv(cases: &[Case]) {
    check(SPIRV, cases, |text| {
        let words = chiaro_spirv_words::assemble(text.as_bytes(), &Default::default()).map_err(|it| it.to_string())?;
        compile_binary(&chiaro_spirv_words::to_bytes(&words))
    });
}

pub fn dxil(cases: &[Case]) {
    check(DXIL, cases, compile_listing);
}

pub fn compile_listing(text: &str) -> Result<(), String> {
    let (mut container, _) = chiaro_dxil_module::assemble(text).map_err(|fault| format!("error: {}", fault.message))?;
    _ = chiaro::validate_and_sign(&mut container);
    compile_binary(&container)
}

fn compile_binary(binary: &[u8]) -> Result<(), String> {
    chiaro::disassemble(binary)?;
    _ = chiaro::reflect(binary);
    compile("a", binary)
}

fn compile(name: &str, bytes: &[u8]) -> Result<(), String> {
    let (source, options) = (Source::new(name, bytes), Options { limits: LIMITS.into(), ..Options::default() });
    let compiled = [Request::DXIL, Request::SPIRV].map(|it| chiaro::compile(&source, &[it], &options, &no_files));
    compiled.iter().find(|it| !it.succeeded()).map_or(Ok(()), |failed| Err(failed.messages()))
}

fn check(frame: &str, cases: &[Case], run: impl Fn(&str) -> Result<(), String>) {
    let mut faults = Vec::new();
    for &(name, text, expected) in [("the frame", "¦", "")].iter().chain(cases) {
        let text: String = frame.split('¦').zip(text.split('¦').chain([""])).flat_map(<[_; 2]>::from).collect();
        println!("{name}");
        match run(&expand(&text)) {
            Ok(()) if expected.is_empty() => {}
            Err(message) if !expected.is_empty() && message.contains(expected) && !message.contains("internal") => {}
            outcome => faults.push(format!("{name}: {:.200}", outcome.err().unwrap_or("it compiles".into()))),
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

fn expand(pattern: &str) -> String {
    let mut text = String::new();
    for piece in pattern.split('«') {
        let (repeat, rest) = piece.split_once('»').unwrap_or(("0:", piece));
        let (count, repeated) = repeat.split_once(':').unwrap();
        for index in 0..count.parse::<u32>().unwrap() {
            text += &repeated.replace('§', &index.to_string()).replace('¶', &(index + 1).to_string());
        }
        text += rest;
    }
    text
}
