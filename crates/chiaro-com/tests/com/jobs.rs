//! What must hold for every shader. `CHIARO_JOBS` may name a file of more of them: a line for each, of DXC's arguments
//! apart by tabs, with the source's path last.

use std::io::Write;
use std::process::{Command as Process, Stdio};

use chiaro::command::Command;
use chiaro::disk::Disk;
use chiaro_dxil_module::{Container, Counters, Program, program_bitcode};

use crate::call;
use crate::client::{COMPILER, Library, Object, UTILITIES, VALIDATOR, dxc, ours};

const OWN: [&str; 8] = [
    "-T ps_6_0 ../chiaro/tests/debug/lit.hlsl",
    "-T ps_6_6 -Od ../chiaro/tests/debug/lit.hlsl",
    "-T ps_6_0 -spirv ../chiaro/tests/debug/lit.hlsl",
    "-T ps_6_6 -enable-16bit-types tests/com/resources.hlsl",
    "-T gs_6_0 -E geometry tests/com/resources.hlsl",
    "-T hs_6_0 -E hull tests/com/resources.hlsl",
    "-T lib_6_3 tests/com/resources.hlsl",
    "-T ps_6_0 -DLIGHTS=2 ../../examples/tint.hlsl",
];

pub struct Job(pub Vec<String>);

pub fn jobs() -> Vec<Job> {
    let more = std::env::var_os("CHIARO_JOBS").map(|path| std::fs::read_to_string(path).unwrap()).unwrap_or_default();
    let job = |line: &str, separator| Job(line.split(separator).map(str::to_owned).collect());
    OWN.iter().map(|line| job(line, ' ')).chain(more.lines().map(|line| job(line, '\t'))).collect()
}

/// Fails with all that `check` finds wrong.
pub fn for_each_job(check: impl Fn(&Job) -> Result<(), String>) {
    let faults: Vec<_> =
        jobs().iter().filter_map(|job| Some(format!("{}\n{}", job.0.join(" "), check(job).err()?))).collect();
    assert!(faults.is_empty(), "{} faults:\n{}", faults.len(), faults.join("\n"));
}

impl Job {
    pub fn is_spirv(&self) -> bool {
        self.0.iter().any(|argument| argument == "-spirv")
    }

    /// What `chiaro dxc` writes.
    pub fn compiled(&self, more: &[&str]) -> Result<Vec<u8>, String> {
        let arguments: Vec<&str> = self.0.iter().map(String::as_str).chain(more.iter().copied()).collect();
        let command = Command::parse(&arguments, &Disk)?;
        let mut compiled = chiaro::compile(&command.source(&Disk)?, &[command.request()], &command.options, &Disk);
        Ok(command.split(compiled.outputs.pop().ok_or_else(|| compiled.messages())?)?.object)
    }

    /// What a library gives, with its own include handler.
    pub fn compiled_by(&self, library: &Library) -> Result<Vec<u8>, String> {
        let utilities = library.create(UTILITIES);
        let handler = Object::made(|out| call!(utilities.0, 9, out => i32)).unwrap();
        let source = std::fs::read(self.0.last().unwrap()).unwrap();
        library.create(COMPILER).compile_with(&source, &self.0, handler.0).unwrap().object()
    }
}

fn ensure(holds: bool, fault: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(fault.into()) }
}

#[test]
fn the_library_gives_the_bytes_of_the_command() {
    let library = Library::open(ours());
    for_each_job(|job| ensure(job.compiled_by(&library)? == job.compiled(&[])?, "the bytes differ"));
}

/// The opcodes of a module's functions, without the non-semantic instructions, whose set is the first that is imported.
fn opcodes(module: &[u8], is_described: bool) -> Vec<u32> {
    let words: Vec<u32> = module.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
    let starts =
        std::iter::successors(Some(5), |&at| Some(at + (words[at] >> 16) as usize).filter(|&at| at < words.len()));
    let (import, extended, function) = (11, 12, 54);
    let set = starts.clone().find(|&at| is_described && words[at] & 0xffff == import).map(|at| words[at + 1]);
    let code = starts.filter(|&at| words[at] & 0xffff != extended || Some(words[at + 3]) != set).map(|at| words[at]);
    code.skip_while(|first| first & 0xffff != function).collect()
}

#[test]
fn debug_information_changes_no_code() {
    for_each_job(|job| {
        let plain = job.compiled(&[])?;
        if job.is_spirv() {
            let described = job.compiled(&["-fspv-debug=vulkan"])?;
            return ensure(opcodes(&plain, false) == opcodes(&described, true), "the code differs");
        }
        let described = job.compiled(&["-Zi"])?;
        let mut parts = Container::parse(&described).unwrap().parts;
        parts.retain(|part| !part.0.starts_with(b"ILD"));
        ensure(parts == Container::parse(&plain).unwrap().parts, "the other parts differ")
    });
}

fn spirv_val(module: &[u8]) -> Result<(), String> {
    let mut process = Process::new("spirv-val");
    let process = process.args(["--scalar-block-layout", "-"]).stdin(Stdio::piped()).stderr(Stdio::piped());
    let mut child = process.spawn().unwrap();
    child.stdin.take().unwrap().write_all(module).unwrap();
    let output = child.wait_with_output().unwrap();
    ensure(output.status.success(), &String::from_utf8_lossy(&output.stderr))
}

#[test]
#[ignore = "needs DXC and SPIRV-Tools"]
fn debug_information_is_valid() {
    let dxc = dxc();
    let (utilities, validator) = (dxc.create(UTILITIES), dxc.create(VALIDATOR));
    let validate = |bytes: &[u8], flags: u32| {
        let blob = utilities.blob(bytes);
        Object::made(|out| call!(validator.0, 3, blob.0, flags, out => i32)).unwrap().status()
    };
    for_each_job(|job| {
        if job.is_spirv() {
            return ["-Zi", "-fspv-debug=vulkan-with-source"]
                .iter()
                .try_for_each(|flag| spirv_val(&job.compiled(&[flag])?));
        }
        let container = job.compiled(&["-Zi"])?;
        validate(&container, 0)?;
        // DXC drops debug information that LLVM's verifier refuses, or fails.
        let listing = dxc.create(COMPILER).disassemble(&container)?;
        ensure(listing.contains("!DISubprogram("), "DXC sees no debug information")?;
        let (assembler, text) = (dxc.create(crate::client::ASSEMBLER), utilities.blob(listing.as_bytes()));
        Object::made(|out| call!(assembler.0, 3, text.0, out => i32)).unwrap().status()?;
        let optimiser = dxc.create(crate::client::OPTIMISER);
        let bitcode =
            utilities.blob(program_bitcode(Container::parse(&container).unwrap().part(b"ILDB").unwrap()).unwrap());
        let verify = crate::client::wide("-verify");
        let options = [verify.as_ptr()];
        Object::made(|out| call!(optimiser.0, 5, bitcode.0, options.as_ptr(), 1, out, 0 => i32))
            .map(drop)
            .map_err(|it| format!("{it:#x}"))
    });
}

#[test]
#[ignore = "needs DXC"]
fn instructions_are_counted_as_dxc_counts_them() {
    let dxc = dxc();
    for_each_job(|job| {
        if job.is_spirv() {
            return Ok(());
        }
        let container = job.compiled_by(&dxc)?;
        let counted = Counters::of(&Program::read(&container).map_err(|fault| fault.message)?.module);
        let recorded = Program::recorded_counters(&container).unwrap();
        ensure(counted == recorded, &format!("ours:  {counted:?}\nDXC's: {recorded:?}"))
    });
}
