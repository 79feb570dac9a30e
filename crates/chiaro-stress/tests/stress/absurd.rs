//! Absurd input in each language gets an answer: a binary, or an error that says what is too large. Without its limit,
//! each of these would overflow a stack, or take hours or gigabytes.

use crate::frames;

#[test]
fn glsl() {
    frames::glsl(&[
        ("parentheses", "¦x = «5000:(»x«5000:)»;", "levels of nesting"),
        ("blocks", "¦«5000:{»«5000:}»", "levels of nesting"),
        ("ifs", "¦«5000:if (x > 0) »x++;", "levels of nesting"),
        ("unary chain", "¦x = «5000:~»x;", "levels of nesting"),
        ("assignments", "¦«5000:x = »1;", "levels of nesting"),
        ("conditionals", "¦x = «5000:x > § ? t : »1;", "more than"),
        ("binary chain", "¦x = x«5000: + t»;", ""),
        ("swizzle chain", "¦x = x«5000:.x»;", ""),
        ("else-if chain", "¦«5000:if (x == §) x = o[§]; else »x = 0;", "more than"),
        ("initialisers", "¦uint a[1] = «5000:{»1«5000:}»;", "too many initialisers"),
        ("dimensions", "¦uint a«5000:[1]»;", "more than"),
        ("nested structs", "struct S0 { uint a; }; «2000:struct S¶ { S§ a; };»¦S2000 s;", "more than"),
        ("directive parentheses", "#if «5000:(»1«5000:)»\n#endif¦", "levels of nesting"),
        ("doubling macros", "#define M0 x++;\n«40:#define M¶ M§ M§\n»¦M40", "tokens from macro expansion"),
        (
            "doubling calls",
            "uint f0(uint x) { return o[x]; } «40:uint f¶(uint x) { return f§(f§(x)); }»¦x = f40(x);",
            "more than",
        ),
        (
            "chain of calls",
            "uint f0(uint x) { return o[x]; } «2000:uint f¶(uint x) { return f§(x); }»¦x = f2000(x);",
            "",
        ),
        (
            "doubling structs",
            "struct S0 { uint a; }; «40:struct S¶ { S§ a, b; };»¦S40 s, c; x = uint(s == c);",
            "more than",
        ),
        (
            "doubling block",
            "struct S0 { uint a; }; «40:struct S¶ { S§ a, b; };» layout(binding = 1) buffer B { S40 s; };¦",
            "more than",
        ),
        ("doubling constants", "const uint c0 = 1; «200:const uint c¶ = c§ + c§;»¦x = c200;", ""),
        (
            "doubling specialisation",
            "layout(constant_id = 0) const uint c0 = 1; «60:const uint c¶ = c§ + c§;»¦x = c60;",
            "",
        ),
        ("endless unroll", "¦[[unroll]] for (uint i = 0; i < 500000000; i++) x = o[x + i];", "iterations"),
        ("nested unroll", "¦«8:[[unroll]] for (uint i§ = 0; i§ < 100; ++i§) »x = o[x];", "more than"),
        ("huge array", "¦uint a[1000000000]; a[t] = 2; x = a[x];", "scalars in one variable"),
        ("huge comparison", "¦uint a[16000000], b[16000000]; a[t] = 2; x = uint(a == b);", "more than"),
        ("huge copy", "layout(binding = 1) buffer B { uint m[16000000]; };¦uint a[16000000] = m; x = a[x];", ""),
        ("recursion", "uint f(uint x) { return x > 0 ? f(x - 1) + o[x] : 0; }¦x = f(x);", "recurs"),
    ]);
}

#[test]
fn hlsl() {
    frames::hlsl(&[
        (
            "specialisations",
            "template <int N> struct S; «600:template <> struct S<§> { enum { v = § }; };»¦«600:_Static_assert(S<§>::v == §);»",
            "",
        ),
        (
            "specialisations between uses",
            "template <int N> struct S; «600:template <> struct S<§> { enum { v = § }; }; _Static_assert(S<§>::v == §);»¦",
            "",
        ),
        ("struct of resources", "struct R { «2000:Buffer<uint> b§;» }; R r;¦«2000:x += r.b§[x];»", ""),
        (
            "used namespaces",
            "«200:namespace n§ { static const uint c§ = §; } using namespace n§;»¦«200:_Static_assert(c§ == §);»",
            "",
        ),
    ]);
}

#[test]
fn arb() {
    frames::arb(&[
        ("huge array", "PARAM p[500000000] = { program.local[0..1999999999] };¦", "error"),
        ("huge range", "PARAM p[] = { «100:program.local[0..4095], »1 };¦", "error"),
        ("braces", "PARAM p = «5000:{»1«5000:}»;¦", "error"),
        ("signs", "¦MOV x, «5000:-»x;", "error"),
        ("long number", "¦MOV x, 1«5000:0»;", ""),
        ("chain of aliases", "ALIAS a0 = x; «5000:ALIAS a¶ = a§;»¦MOV x, a5000;", ""),
        ("instructions", "¦«17000:POW x, x.y, x.x; ADD x, x, §;»", "instructions in one function"),
    ]);
}

#[test]
fn ir() {
    frames::ir(&[
        ("constructs", "¦«5000:if %c {\n»«5000:}\n»", ""),
        ("array type", "¦%v: &Function «5000:[»u32«5000:, 1]» = var", "levels of nesting"),
        ("constant", "¦store @g, «5000:[u32, 1](»1u«5000:)»", "error"),
        (
            "nested structs",
            "type #S0 = struct {a: u32}\n«2000:type #S¶ = struct {a: #S§}\n»¦%v: &Function #S2000 = var",
            "error",
        ),
        (
            "doubling structs",
            "type #S0 = struct {a: u32}\n«40:type #S¶ = struct {a: #S§, b: #S§}\n»¦%v: &Function #S40 = var\n%w: &Function #S40 = var\ncopy %v, %w",
            "more than",
        ),
        (
            "huge array",
            "¦%v: &Function [u32, 1000000000] = var\n%w: &Function [u32, 1000000000] = var\ncopy %v, %w\n%p: &Function u32 = access %v, %x\n%y: u32 = load %p\nstore @g, %y",
            "more than",
        ),
        (
            "doubling calls",
            "fn @f0() {\n%a: u32 = load @g\n%b = imul %a, %a\nstore @g, %b\nreturn\n}\n«40:fn @f¶() {\ncall<@f§>\ncall<@f§>\nreturn\n}\n»¦call<@f40>",
            "more than",
        ),
        ("recursion", "fn @f() {\ncall<@f>\nreturn\n}¦call<@f>", "recurs"),
        ("operands", "¦%y: u32 = iadd «70000:%x, »%x", "error"),
    ]);
}

#[test]
fn spirv() {
    frames::spirv(&[
        (
            "nested arrays",
            "«5000:%t¶ = OpTypeArray %t§ %c0\n»%p = OpTypePointer Function %t5000¦%v = OpVariable %p Function",
            "error",
        ),
        (
            "doubling structs",
            "«40:%t¶ = OpTypeStruct %t§ %t§\n»%p = OpTypePointer Function %t40\n%z = OpConstantNull %t40¦%v = OpVariable %p Function %z",
            "more than",
        ),
        (
            "doubling constants",
            "«40:%t¶ = OpTypeStruct %t§ %t§\n%c¶ = OpConstantComposite %t¶ %c§ %c§\n»%p = OpTypePointer Function %t40¦%v = OpVariable %p Function %c40",
            "more than",
        ),
        ("chain of specialisations", "«5000:%c¶ = OpSpecConstantOp %t0 IAdd %c§ %c§\n»¦OpStore %g %c5000", ""),
        (
            "huge array",
            "%n = OpConstant %t0 1000000000\n%a = OpTypeArray %t0 %n\n%p = OpTypePointer Function %a\n%q = OpTypePointer Function %t0\n%z = OpConstantNull %a¦%v = OpVariable %p Function %z\n%x = OpLoad %t0 %g\n%e = OpAccessChain %q %v %x\nOpStore %e %x\n%f = OpAccessChain %q %v %c0\n%y = OpLoad %t0 %f\nOpStore %g %y",
            "more than",
        ),
        (
            "selections",
            "%yes = OpUndef %bool¦«5000:OpSelectionMerge %m§ None\nOpBranchConditional %yes %b§ %m§\n%b§ = OpLabel\n»«5000:OpReturn\n%m§ = OpLabel\n»",
            "nest",
        ),
        ("chain of blocks", "¦«5000:OpBranch %b§\n%b§ = OpLabel\n»", ""),
        (
            "doubling calls",
            "%f0 = OpFunction %void None %fn\n%l = OpLabel\nOpStore %g %c0\nOpReturn\nOpFunctionEnd\n«40:%f¶ = OpFunction %void None %fn\n%l§ = OpLabel\n%a§ = OpFunctionCall %void %f§\n%b§ = OpFunctionCall %void %f§\nOpReturn\nOpFunctionEnd\n»¦%r = OpFunctionCall %void %f40",
            "more than",
        ),
        (
            "recursion",
            "%f = OpFunction %void None %fn\n%l = OpLabel\n%a = OpFunctionCall %void %f\nOpReturn\nOpFunctionEnd¦%r = OpFunctionCall %void %f",
            "recurs",
        ),
        ("operands", "%s = OpTypeStruct«70000: %t0»¦", "words"),
    ]);
}

#[test]
fn dxil() {
    frames::dxil(&[
        ("array type", "¦%v = alloca «5000:[1 x »i32«5000:]»", "nest"),
        ("pointer type", "¦%v = alloca i32«5000:*»", "nest"),
        ("nested structs", "%t0 = type { i32 }\n«5000:%t¶ = type { %t§ }\n»¦%v = alloca %t5000", "nest"),
        (
            "doubling structs",
            "%t0 = type { i32 }\n«40:%t¶ = type { %t§, %t§ }\n»@h = internal global %t40 zeroinitializer¦",
            "large",
        ),
        (
            "huge array",
            "@h = internal global [1000000000 x i32] zeroinitializer¦%p = getelementptr [1000000000 x i32], [1000000000 x i32]* @h, i32 0, i32 %x\n%y = load i32, i32* %p\nstore i32 %y, i32 addrspace(3)* @g",
            "more than",
        ),
        (
            "constant",
            "¦store i32 1, i32 addrspace(3)* «5000:bitcast (i32 addrspace(3)* »@g«5000: to i32 addrspace(3)*)»",
            "nest",
        ),
        ("metadata", "!9 = «5000:!{»«5000:}»¦", "error"),
        ("chain of metadata", "!llvm.ident = !{!105000}\n!100 = !{}\n«5000:!10¶ = !{!10§}\n»¦", ""),
        ("chain of blocks", "¦«5000:br label %b§\nb§:\n»", ""),
        (
            "nested branches",
            "¦«2000:br i1 %c, label %b§, label %m§\nb§:\n»br label %m2000\n«2000:m¶:\nstore i32 §, i32 addrspace(3)* @g, align 4\nbr label %m§\n»m0:",
            "nest",
        ),
    ]);
}
