use crate::{Folder, KERNEL};

const CALLER: &str = "
RWByteAddressBuffer data : register(u2);
uint next(uint n);
[shader(\"compute\")] [numthreads(1, 1, 1)] void main() { data.Store(0, next(40)); }";

const CALLEE: &str = "
RWByteAddressBuffer data : register(u2);
static uint step = 3;
export uint next(uint n) { data.Store(4, 9); return n + step; }";

#[test]
fn libraries_link_into_an_optimised_shader() {
    let folder = Folder::with(&[("a.hlsl", CALLER), ("b.hlsl", CALLEE)]);
    folder.ok("dxc -T lib_6_3 a.hlsl -Fo a.dxil");
    folder.ok("dxc -T lib_6_6 b.hlsl -Fo b.dxil");
    folder.ok("link a.dxil b.dxil -T cs_6_6 -o shader.dxil");
    folder.ok("dxv shader.dxil");
    let listing = folder.ok("dis shader.dxil");
    assert!(listing.contains("i32 0, i32 undef, i32 43,") && listing.matches("define ").count() == 1, "{listing}");
    assert_eq!(folder.dxc("-link -T cs_6_6 a.dxil;b.dxil"), folder.read("shader.dxil"));
    let with_debug = folder.run("dxc -link -Zi -WX -T cs_6_6 a.dxil;b.dxil -Fo debug.dxil");
    assert!(with_debug.succeeded && with_debug.err.contains("warning: linking drops"), "{}", with_debug.err);

    folder.ok("link a.dxil b.dxil -o both.dxil");
    folder.ok("link both.dxil -T cs_6_6 -o again.dxil");
    folder.fails("link a.dxil -T cs_6_6 -o none.dxil", "'a.dxil' calls `next`, which no library defines");
    folder.fails("link a.hlsl -o none.dxil", "a.hlsl: ");
}

#[test]
fn the_length_of_a_read_only_buffer_is_read_back() {
    let source = "
        StructuredBuffer<uint> items; RWStructuredBuffer<uint> length;
        [numthreads(1, 1, 1)] void main() { uint stride; items.GetDimensions(length[0], stride); }";
    let folder = Folder::with(&[("a.hlsl", source), ("in.json", r#"{"items": [7, 8, 9], "length": [0]}"#)]);
    folder.ok("compile a.hlsl -o a.dxil");
    assert_eq!(folder.ok("run a.dxil --inputs in.json").trim(), r#"{"length":[3]}"#);
}

#[test]
fn a_long_chain_of_arms_is_read_back() {
    let arms: String = (0..400).map(|n| format!("if (i == {n}) o[{}] = i + 1; else ", n % 3)).collect();
    let source = format!(
        "StructuredBuffer<uint> keys; RWStructuredBuffer<uint> o;
        [numthreads(3, 1, 1)] void main(uint t : SV_GroupIndex) {{ uint i = keys[t]; {arms} o[2] = 7; }}"
    );
    let folder = Folder::with(&[("a.hlsl", &source), ("in.json", r#"{"keys": [3, 397, 400], "o": [0, 0, 0]}"#)]);
    folder.ok("compile a.hlsl -o a.dxil");
    assert_eq!(folder.ok("run a.dxil --inputs in.json").trim(), r#"{"o":[4,398,7]}"#);
}

#[test]
fn an_edited_listing_is_assembled_if_it_is_valid() {
    let folder = Folder::with(&[("a.hlsl", KERNEL)]);
    let listing = folder.ok("dxc -T cs_6_0 -D VALUE=1234 a.hlsl");
    folder.write("good.ll", listing.replace("i32 1234", "i32 5678"));
    folder.ok("as good.ll -o good.dxil");
    assert_ne!(folder.read("good.dxil")[4..20], [0; 16]);
    assert!(folder.ok("dxc -dumpbin good.dxil").contains("i32 5678"));
    folder.write("bad.ll", listing.replace("i32 1234", "i32 undef"));
    folder.fails("as bad.ll -o bad.dxil", "bad.ll: error: an uninitialized value is stored to a UAV");
}

#[test]
fn dxv_signs_what_is_valid() {
    let folder = Folder::with(&[("a.hlsl", KERNEL)]);
    folder.ok("dxc -T cs_6_0 -D VALUE=1 -Vd a.hlsl -Fo unsigned.dxil");
    folder.ok("dxv unsigned.dxil -o signed.dxil");
    assert_eq!(folder.read("signed.dxil"), folder.dxc("-T cs_6_0 -D VALUE=1 a.hlsl"));
    folder.write("short.dxil", &folder.read("signed.dxil")[..100]);
    folder.fails("dxv short.dxil", "the container is cut short");
}
