use chiaro_hlsl::Options;
use chiaro_ir::Linkage;
use chiaro_ir::entry::SubobjectKind;

use crate::compile::compile;
use crate::library;

fn exports(source: &str, options: &Options) -> Vec<String> {
    let functions = compile(source, options).functions.into_iter();
    functions
        .filter_map(|it| if let Linkage::Export(name) = it.linkage { Some(name.replace('\u{1}', "")) } else { None })
        .collect()
}

#[test]
fn names_are_mangled_as_dxc_has_them() {
    let types = "struct S { float x; }; enum E { A }; template<typename T, int N> struct P { T t; };";
    for (function, name) in [
        ("void f() {}", "?f@@YAXXZ"),
        ("float4 f(float4 a, inout float4 b, float4 c) { return a; }", "?f@@YA?AV?$vector@M$03@@V1@AIAV1@0@Z"),
        ("void f(S a, inout S b, E e, bool c, half h) {}", "?f@@YAXUS@@U1@W4E@@_N$halff@@Z"),
        ("void f(int a[3], inout uint b[2][2], const int c[2]) {}", "?f@@YAXY02HY111$$CAIY01$$CBH@Z"),
        (
            "void f(P<float4, 12> p, Texture2DMS<float, 4> t) {}",
            "?f@@YAXU?$P@V?$vector@M$03@@$0M@@@V?$Texture2DMS@M$03@@@Z",
        ),
    ] {
        assert_eq!(exports(&format!("{types} export {function}"), &library(3)), [name]);
    }
    assert_eq!(
        exports("namespace N { struct T { int i; }; export void f(T t) {} }", &library(3)),
        ["?f@N@@YAXUT@1@@Z"]
    );
}

#[test]
fn default_linkage_follows_the_profile() {
    let source = "static void hidden() {} void plain() {} export void marked() {}";
    assert_eq!(exports(source, &library(3)), ["?marked@@YAXXZ"]);
    assert_eq!(exports(source, &library(15)), ["?plain@@YAXXZ", "?marked@@YAXXZ"]);
}

#[test]
fn requested_exports_select_and_rename() {
    let source = r#"void a() {} export void b() {} [shader("raygeneration")] void c() {}"#;
    let options = Options { exports: vec!["x,y=a;z=c".into()], ..library(3) };
    assert_eq!(exports(source, &options), ["?x@@YAXXZ", "?y@@YAXXZ"]);
    assert_eq!(compile(source, &options).entries[0].link_name.as_deref(), Some("\u{1}?z@@YAXXZ"));
}

#[test]
fn subobjects_are_read_from_their_initialisers() {
    let source = r#"SubobjectToExportsAssociation a = { "s", "p;q" }; RaytracingShaderConfig s = { 16, 8 };"#;
    let kinds: Vec<_> = compile(source, &library(3)).subobjects.into_iter().map(|subobject| subobject.kind).collect();
    let association = SubobjectKind::Association { subobject: "s".into(), exports: vec!["p".into(), "q".into()] };
    assert_eq!(kinds, [association, SubobjectKind::ShaderConfig { max_payload_bytes: 16, max_attribute_bytes: 8 }]);
}
