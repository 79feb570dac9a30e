//! The assembler, the optimiser, streams and PDBs.

use std::ptr::null_mut;

use crate::client::*;
use crate::{KERNEL, call, compiled_in_process};

const FLAGS: &str = "-T cs_6_0 -DVALUE=1 -Qstrip_rootsignature";

#[test]
fn a_listing_is_assembled_and_then_signed() {
    let library = Library::open(ours());
    let (utilities, assembler, validator) =
        (library.create(UTILITIES), library.create(ASSEMBLER), library.create(VALIDATOR));
    let assemble = |bytes: &[u8]| {
        let blob = utilities.blob(bytes);
        Object::made(|out| call!(assembler.0, 3, blob.0, out => i32)).unwrap().object()
    };
    let listing = chiaro::disassemble(&compiled_in_process(KERNEL, FLAGS)).unwrap();
    let unsigned = utilities.blob(&assemble(listing.as_bytes()).unwrap());
    let signed = Object::made(|out| call!(validator.0, 3, unsigned.0, 0, out => i32)).unwrap().object().unwrap();
    assert_eq!(chiaro::reflect(&signed).unwrap().resources.len(), 1);
    assert!(signed[4..20] != [0; 16] && assemble(b"define").unwrap_err().contains("line 1"));
}

#[test]
fn the_optimiser_lists_and_runs_passes() {
    let library = Library::open(ours());
    let (utilities, optimiser, mut count) = (library.create(UTILITIES), library.create(OPTIMISER), 0u32);
    assert!(call!(optimiser.0, 3, &raw mut count => i32) == 0 && count as usize == chiaro::Passes::all().count());
    let (first, mut name) = (Object::made(|out| call!(optimiser.0, 4, 0, out => i32)).unwrap(), null_mut());
    assert!(call!(first.0, 3, &raw mut name => i32) == 0 && wide_text(name) == chiaro::Passes::all().next().unwrap().0);

    let source = "RWBuffer<uint> data; [numthreads(1, 1, 1)] void main() { for (uint i = 0; i < 2; i++) data[i] = 5; }";
    let blob = utilities.blob(&compiled_in_process(source, "-T cs_6_0 -Od"));
    let run = |flags: [&str; 2]| {
        let (flags, mut text) = (flags.map(wide), null_mut());
        let pointers = flags.each_ref().map(|flag| flag.as_ptr());
        let bitcode =
            Object::made(|out| call!(optimiser.0, 5, blob.0, pointers.as_ptr(), 2, out, &raw mut text => i32));
        (bitcode, String::from_utf8(Object(text).bytes()).unwrap())
    };
    assert!(run(["-S", "-S"]).1.contains(" phi "));
    let (bitcode, listing) = run(["-O3", "-S"]);
    assert!(listing.contains("bufferStore") && !listing.contains(" phi "), "{listing}");
    let (assembler, bitcode) = (library.create(ASSEMBLER), bitcode.unwrap());
    let container = Object::made(|out| call!(assembler.0, 3, bitcode.0, out => i32)).unwrap().object().unwrap();
    assert_eq!(chiaro::validate(&container), Ok(()));
    assert!(run(["-dead-code", "-S"]).0.is_ok());
    assert!(matches!(run(["-S", "-mem2reg"]), (Err(_), message) if message.contains("'-mem2reg'")));
}

/// What reading, seeking and asking for the size give.
fn stream_story(library: &Library) -> String {
    let utilities = library.create(UTILITIES);
    let blob = utilities.blob(b"0123456789");
    let stream = Object::made(|out| call!(utilities.0, 8, blob.0, out => i32)).unwrap();
    let read = |wanted: u32| {
        let (mut bytes, mut given) = ([0u8; 16], std::ffi::c_ulong::MAX);
        let status = call!(stream.0, 3, bytes.as_mut_ptr(), wanted, &raw mut given => i32);
        format!("{status}:{}", bytes[..given as usize].escape_ascii())
    };
    let (first, mut position, mut statistics) = (read(3), 0u64, [0u64; 10]);
    let sought = call!(stream.0, 5, 4, 1, &raw mut position => i32);
    let described = call!(stream.0, 12, statistics.as_mut_ptr(), 1 => i32);
    let (mut known, mut page) = ([7u8; 4], 0u32);
    call!(blob.0, 5, known.as_mut_ptr(), &raw mut page => i32);
    assert_eq!(known[1], if cfg!(windows) { 0 } else { 7 }, "the size of a BOOL");
    format!("{first} {sought}:{position} {} {described}:{}", read(9), statistics[2])
}

const STREAM_STORY: &str = "0:012 0:7 1:789 0:10";

#[test]
fn a_blob_is_read_as_a_stream() {
    assert_eq!(stream_story(&Library::open(ours())), STREAM_STORY);
}

#[test]
#[ignore = "needs DXC"]
fn dxc_reads_a_stream_alike() {
    assert_eq!(stream_story(&dxc()), STREAM_STORY);
}

/// The object, the PDB's name and the PDB, from `CompileWithDebug`.
fn with_debug(flag: &str) -> (Vec<u8>, String, Vec<u8>) {
    let library = Library::open(ours());
    let compiler = library.create([COMPILER[0], "a005a9d9-b8bb-4594-b5c9-0e633bec4d37"]);
    let source = library.create(UTILITIES).blob(KERNEL.as_bytes());
    let [file, entry, profile, flag, define] = ["a.hlsl", "main", "cs_6_0", flag, "-DVALUE=1"].map(wide);
    let (flags, mut name, mut pdb) = ([flag.as_ptr(), define.as_ptr()], null_mut(), null_mut());
    let result = Object::made(|out| {
        call!(compiler.0, 6, source.0, file.as_ptr(), entry.as_ptr(), profile.as_ptr(), flags.as_ptr(), 2, 0, 0, 0, out,
            &raw mut name, &raw mut pdb => i32)
    });
    let (result, pdb) = (result.unwrap(), Object(pdb).bytes());
    assert!(result.output(3).unwrap() == pdb);
    (result.object().unwrap(), wide_text(name), pdb)
}

/// The hash and the container that a library finds in a PDB.
fn contents(library: &Library, pdb: &[u8]) -> [Vec<u8>; 2] {
    let (utilities, mut hash) = (library.create(UTILITIES), null_mut());
    let blob = utilities.blob(pdb);
    let container = Object::made(|out| call!(utilities.0, 15, blob.0, &raw mut hash, out => i32)).unwrap();
    [Object(hash).bytes(), container.bytes()]
}

#[test]
fn a_pdb_comes_beside_the_object() {
    let (object, name, pdb) = with_debug("-Zi");
    assert!(object == compiled_in_process(KERNEL, "-T cs_6_0 -DVALUE=1 -Zi -Qstrip_debug"));
    let [hash, container] = contents(&Library::open(ours()), &pdb);
    assert_eq!(name, hash.iter().map(|byte| format!("{byte:02x}")).collect::<String>() + ".pdb");
    assert_eq!(chiaro::reflect(&container).unwrap().resources[0].name, "data");
}

/// `IDxcPdbUtils2` is how PIX reads them.
#[test]
#[ignore = "needs DXC"]
fn dxc_reads_our_pdbs() {
    let dxc = dxc();
    for flag in ["-Zi", "-Zs"] {
        let (_, name, pdb) = with_debug(flag);
        let [theirs, own] = [&dxc, &Library::open(ours())].map(|library| contents(library, &pdb));
        // DXC gives whole blocks.
        assert!(theirs[0] == own[0] && theirs[1].starts_with(&own[1]), "{flag}");
        let reader = dxc.create(["54621dfb-f2ce-457e-ae8c-ec355faeec7c", "4315d938-f369-4f93-95a2-252017cc3807"]);
        let blob = dxc.create(UTILITIES).blob(&pdb);
        assert_eq!(call!(reader.0, 3, blob.0 => i32), 0, "{flag}");
        let text = |blob: Result<Object, i32>| wide_text(call!(blob.as_ref().unwrap().0, 3 => Pointer));
        let facts = [17, 18, 19, 21].map(|slot| text(Object::made(|out| call!(reader.0, slot, out => i32))));
        assert_eq!(
            facts.each_ref().map(|it| it.trim_start_matches("./")),
            ["cs_6_0", "main", "a.hlsl", &name],
            "{flag}"
        );
        assert_eq!(text(Object::made(|out| call!(reader.0, 16, 0, out => i32))), "VALUE=1", "{flag}");
        let source = Object::made(|out| call!(reader.0, 5, 0, out => i32)).unwrap().bytes();
        assert!(source.starts_with(KERNEL.as_bytes()), "{flag}");
        assert_eq!(call!(reader.0, 26 => u8) != 0, flag == "-Zi");
    }
}
