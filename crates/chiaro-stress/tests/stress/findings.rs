//! Each kind of fault that fuzzing has found, in its smallest form.

use crate::{frames, no_files};

#[test]
fn ir_with_operands_of_the_wrong_kind() {
    frames::ir(&[
        (
            "a handle among the inputs",
            "type #T = handle {shape: TypedBuffer, element: f32x4}\nglobal @t: &Handle #T varying {}¦",
            "is not a resource",
        ),
        ("a global among the locals", "global @v: &Function u32¦", "is in the space of local variables"),
        (
            "a pointer as a texel",
            "type #T = handle {class: ReadWrite, shape: TypedBuffer, element: u32}
            global @t: &Handle #T resource {}¦%t: #T = load @t\ntexel_store %t, 0u, _, @g",
            "`texel_store` needs numbers",
        ),
        (
            "a pointer as an offset",
            "type #T = handle {class: ReadWrite, shape: RawBuffer}
            global @t: &Handle #T resource {}¦%t: #T = load @t\n%p: &Storage u32 = raw_address %t, @g",
            "`raw_address` needs an integer",
        ),
        (
            "an input that changes its type",
            "global @i: &Input f32x3 varying {}¦%i: f32x3 = load @i\n%j: f32 = input_at_vertex %i, 2u",
            "`input_at_vertex` has operands or a result of the wrong type",
        ),
        (
            "an input in a buffer",
            "global @i: &Storage u32 varying {}¦%i: u32 = load @i",
            "is not an input or an output",
        ),
        (
            "an argument in another space",
            "global @a: &Workgroup [u32, 2]
            fn @f(%p: &Function [u32, 2]) {\n%q: &Function u32 = access %p, 1u\nstore %q, 1u\nreturn\n}¦call<@f> @a",
            "",
        ),
        (
            "a constant as an argument to write",
            "global @k: &Constant u32 = 1u\nfn @f(%p: &Function u32) { return }¦call<@f> @k",
            "passes read-only memory",
        ),
        (
            "a block of one number",
            "type #B = handle {class: Constant, shape: Block, element: u32}¦",
            "must hold a struct",
        ),
        ("a buffer with no resource", "global @b: &Storage u32¦store @b, %x", "does not lead back to one resource"),
        ("a texel as a variable", "global @t: &Texel u32¦", "a space that has no variables"),
        (
            "a ray in two dimensions",
            "type #T = handle {shape: AccelerationStructure}\nglobal @t: &Handle #T resource {}¦%t: #T = load @t
            trace_ray %t, 0u, 0u, 0u, 0u, 0u, f32x2(0.0), 0.0, f32x3(1.0), 1.0, @g",
            "`trace_ray` needs three floats",
        ),
    ]);
}

#[test]
fn glsl_with_recursion_that_nothing_reaches() {
    frames::glsl(&[("a function that calls itself", "void f() { f(); }¦", "recursion is not allowed")]);
}

#[test]
fn dxil_with_resources_of_the_wrong_kind() {
    let listing = listing(
        "RWStructuredBuffer<uint> data; uint scale;
        [numthreads(1, 1, 1)] void main() { data[0] = scale; }",
    );
    let damaged = listing.replace("i32 57, i8 2", "i32 57, i8 1");
    assert!(frames::compile_listing(&damaged).unwrap_err().contains("from another kind of resource"));
}

fn listing(hlsl: &str) -> String {
    let compiled =
        chiaro::compile(&chiaro::Source::new("a.hlsl", hlsl), &[chiaro::Request::DXIL], &Default::default(), &no_files);
    chiaro::disassemble(&compiled.outputs[0]).unwrap()
}
