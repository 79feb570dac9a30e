//! The library, loaded and called as engines do.

#![expect(unsafe_code, reason = "these tests are the other side of the foreign boundary")]

mod client;
mod jobs;
mod memory;
mod reflection;
mod tools;

use client::{COMPILER, Library, Object, UTILITIES, guid, ours};
use hassle_rs::{Dxc, DxcIncludeHandler, Dxil};

const KERNEL: &str = "RWStructuredBuffer<uint> data;\n[RootSignature(\"UAV(u0)\")] [numthreads(4, 3, 2)] void main() { data[0] = VALUE; }\n";

fn compiled_in_process(source: &str, arguments: &str) -> Vec<u8> {
    let none = |_: &str| None;
    let command = chiaro::command::Command::parse(&arguments.split(' ').collect::<Vec<_>>(), &none).unwrap();
    let mut compilation =
        chiaro::compile(&chiaro::Source::new("a.hlsl", source), &[command.request()], &command.options, &none);
    command.split(compilation.outputs.pop().unwrap_or_else(|| panic!("{}", compilation.messages()))).unwrap().object
}

#[test]
fn outputs_equal_the_command_line() {
    let compiler = Library::open(ours()).create(COMPILER);
    for flags in ["-O3", "-spirv", "-Qstrip_reflect -Qstrip_rootsignature", "-Qstrip_reflect -Vd", "-Zi -Qembed_debug"]
    {
        let arguments = format!("-T cs_6_0 -DVALUE=1 {flags} a.hlsl");
        let result = compiler.compile(KERNEL, &arguments).unwrap();
        assert_eq!(result.output(1).unwrap(), compiled_in_process(KERNEL, &arguments), "{flags}");
        assert_eq!(result.output(2).unwrap(), b"", "{flags}");
        // The hash, the reflection and the root signature.
        assert!([4, 8, 9].iter().all(|&kind| result.output(kind).is_ok() == (flags != "-spirv")), "{flags}");
    }
    let preprocessed = compiler.compile("VALUE", "-P -DVALUE=7 b.hlsl").unwrap();
    assert_eq!(preprocessed.output(6).unwrap(), b"#line 1 \"b.hlsl\"\n7\n\0");
}

#[test]
fn failures_are_results() {
    let compiler = Library::open(ours()).create(COMPILER);
    for (arguments, message) in [("-T cs_6_0 a.hlsl", "a.hlsl:2:"), ("-T cs_6_0 -bogus", "error: unknown argument")] {
        let (result, mut status) = (compiler.compile(KERNEL, arguments).unwrap(), 0);
        assert!(call!(result.0, 3, &raw mut status => i32) == 0 && status < 0);
        assert!(result.output(2).unwrap().starts_with(message.as_bytes()));
    }
    let id = guid(client::BLOB);
    assert!(Object::made(|out| call!(compiler.0, 0, id.as_ptr(), out => i32)).is_err());
    assert!(Object::made(|out| call!(compiler.0, 3, 0, 0, 0, 0, id.as_ptr(), out => i32)).is_err());
}

#[test]
fn a_container_is_rebuilt_without_a_part() {
    let library = Library::open(ours());
    let (whole, utilities) = (compiled_in_process(KERNEL, "-T cs_6_0 -DVALUE"), library.create(UTILITIES));
    let builder = library.create(["94134294-411f-4574-b4d0-8741e25240d2", "334b1f50-2292-4b35-99a1-25588d8c17fe"]);
    let blob = Object::made(|out| call!(utilities.0, 6, whole.as_ptr(), whole.len(), 0, out => i32)).unwrap();
    assert_eq!(call!(builder.0, 3, blob.0 => i32), 0);
    assert_eq!(
        [b"RTS0", b"RTS0", b"DXIL"].map(|name| call!(builder.0, 5, u32::from_le_bytes(*name) => i32) == 0),
        [true, false, false]
    );
    let result = Object::made(|out| call!(builder.0, 6, out => i32)).unwrap();
    assert_eq!(result.output(1).unwrap(), compiled_in_process(KERNEL, "-T cs_6_0 -DVALUE -Qstrip_rootsignature"));
}

#[test]
fn hassle_compiles_validates_and_reflects() {
    struct Headers;
    impl DxcIncludeHandler for Headers {
        fn load_source(&mut self, name: String) -> Option<String> {
            (name == "./value.h").then(|| "#define VALUE (N + 1)".into())
        }
    }
    let dxc = Dxc::new(Some(ours())).unwrap();
    let (compiler, library) = (dxc.create_compiler().unwrap(), dxc.create_library().unwrap());
    let text = format!("#include \"value.h\"\n{KERNEL}");
    let source = library.create_blob_with_encoding_from_str(&text).unwrap();
    let compile = |defines| {
        compiler.compile(&source, "a.hlsl", "main", "cs_6_0", &["-HV 2021", "-Vd"], Some(&mut Headers), defines)
    };

    let (failed, _) = compile(&[]).err().unwrap();
    let message = library.get_blob_as_string(&failed.get_error_buffer().unwrap().into()).unwrap();
    assert!(message.starts_with("a.hlsl:3:"), "{message}");

    let unsigned = compile(&[("N", Some("4"))]).ok().unwrap().get_result().unwrap();
    let dxil = Dxil::new(Some(ours())).unwrap();
    let validator = dxil.create_validator().unwrap();
    assert_eq!(validator.version().unwrap(), (1, 8));
    let signed = validator.validate(unsigned).ok().unwrap();
    assert_eq!(signed.to_vec::<u8>(), compiled_in_process(KERNEL, "-T cs_6_0 -DVALUE=5"));
    assert!(validator.validate(library.create_blob_with_encoding(&signed.as_slice()[..99]).unwrap().into()).is_err());

    assert!(
        library
            .get_blob_as_string(&compiler.disassemble(&signed).unwrap().into())
            .unwrap()
            .contains("define void @main()")
    );
    assert_eq!(dxc.create_reflector().unwrap().reflect(signed).unwrap().thread_group_size(), [4, 3, 2]);
}
