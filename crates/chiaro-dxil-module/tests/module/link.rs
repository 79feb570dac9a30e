use chiaro_dxil_module::*;

const CALLER: &str = r#"
%Buffer = type { i32 }
@buffer = external constant %Buffer
@count = internal global i32 1
define void @main() {
  %1 = load %Buffer, %Buffer* @buffer
  %2 = load i32, i32* @count
  %3 = call i32 @"\01?next@@YAHH@Z"(i32 %2)
  ret void
}
define void @spare() {
  call void @missing()
  ret void
}
declare i32 @"\01?next@@YAHH@Z"(i32)
declare void @missing()
!dx.shaderModel = !{!{!"lib", i32 6, i32 3}}
!dx.entryPoints = !{!{null, !"", null, !{null, !{!0}, null, null}, null}, !1}
!0 = !{i32 0, %Buffer* @buffer, !"buffer", i32 -1, i32 -1, i32 1, i32 11, i1 false, i1 false, i1 false, null}
!1 = !{void ()* @main, !"main", null, null, !{i32 8, i32 5, i32 4, !{i32 1, i32 1, i32 1}}}
"#;

const CALLEE: &str = r#"
%dx.types.Handle = type { i8* }
%Buffer = type { i32 }
@buffer = external constant %dx.types.Handle
@count = internal global i32 0
@llvm.global_ctors = appending global [1 x { i32, void ()*, i8* }] [{ i32, void ()*, i8* } { i32 65535, void ()* @start, i8* null }]
define internal void @start() {
  store i32 5, i32* @count
  ret void
}
define i32 @"\01?next@@YAHH@Z"(i32 %n) {
  %1 = load %dx.types.Handle, %dx.types.Handle* @buffer
  %2 = call %dx.types.Handle @dx.op.createHandleForLib.dx.types.Handle(i32 160, %dx.types.Handle %1)
  %3 = load i32, i32* @count
  ret i32 %3
}
declare %dx.types.Handle @dx.op.createHandleForLib.dx.types.Handle(i32, %dx.types.Handle)
!dx.shaderModel = !{!{!"lib", i32 6, i32 6}}
!dx.entryPoints = !{!{null, !"", null, !{null, !{!0}, null, null}, null}}
!0 = !{i32 0, %Buffer* bitcast (%dx.types.Handle* @buffer to %Buffer*), !"buffer", i32 0, i32 3, i32 1, i32 11, i1 false, i1 false, i1 false, null}
"#;

const MAIN: LinkTarget = LinkTarget::Shader { entry: "main", kind: ShaderKind::Compute };

fn linked(listings: &[&str], target: LinkTarget) -> Result<Program, String> {
    let libraries: Vec<_> = ["a", "b"].into_iter().zip(listings.iter().map(|it| crate::program(it))).collect();
    link(&libraries, target).map_err(|fault| fault.message)
}

fn exported(list: &str) -> Result<Vec<String>, String> {
    let target = LinkTarget::Library { exports: &[list.into()], shaders_only: false };
    let Program { module, .. } = linked(&[CALLER, CALLEE], target)?;
    assert_eq!(module.constructors().count(), 1);
    let visible = module.live_functions().filter(|(_, it)| it.body.is_some() && it.linkage == Linkage::External);
    Ok(visible.map(|(_, it)| it.name.clone()).collect())
}

#[test]
fn a_shader_keeps_what_it_reaches_and_runs_other_libraries_constructors() {
    let Program { module, shader } = linked(&[CALLER, CALLEE], MAIN).unwrap();
    let [buffer] = shader.resources(ResourceClass::Uav) else { panic!("the buffers are not merged") };
    assert_eq!((buffer.space, buffer.register, shader.model), (0, 3, Version(6, 6)));
    let text = print_module(&module);
    parse_module(&text).unwrap();
    insta::assert_snapshot!(text);
}

#[test]
fn a_library_exports_what_is_asked() {
    assert_eq!(exported("").unwrap(), ["main", "spare", "\x01?next@@YAHH@Z"]);
    assert_eq!(exported("first=main").unwrap(), ["first"]);
    assert_eq!(exported("one,two=next").unwrap(), ["\x01?one@@YAHH@Z", "\x01?two@@YAHH@Z"]);
    assert_eq!(exported("other").unwrap_err(), "-exports names `other`, which no library defines");
    assert_eq!(exported("main;main=spare").unwrap_err(), "two functions are exported as `main`");
}

#[test]
fn faults_name_the_symbol_and_the_libraries() {
    let fault = |listings: &[&str]| linked(listings, MAIN).unwrap_err();
    assert_eq!(fault(&[]), "there is no library to link");
    assert_eq!(fault(&[CALLER]), "'a' calls `next`, which no library defines");
    assert_eq!(fault(&[CALLEE]), "no library has a shader named `main`");
    assert_eq!(fault(&[CALLEE, CALLEE]), "`next` is defined in both 'a' and 'b'");
    assert_eq!(fault(&[include_str!("inputs/vertex.ll")]), "'a' is a shader, not a library");
    assert_eq!(
        fault(&[CALLER, &CALLEE.replace("i32 %n", "float %n")]),
        "`next` is declared differently in 'a' and 'b'"
    );
    for (old, new) in [("i32 -1, i32 -1", "i32 0, i32 4"), ("i32 1, i32 11", "i32 1, i32 12")] {
        assert_eq!(fault(&[&CALLER.replace(old, new), CALLEE]), "`buffer` is declared differently in 'a' and 'b'");
    }
    let pixel = LinkTarget::Shader { entry: "main", kind: ShaderKind::Pixel };
    assert_eq!(linked(&[CALLER], pixel).unwrap_err(), "`main` is a cs shader, but the profile is for ps");
}
