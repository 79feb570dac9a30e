//! The `chiaro` command. A link to it that is named after a tool behaves as that tool.

#![cfg_attr(all(target_os = "linux", target_env = "gnu", not(test)), no_main)]

mod binaries;
mod build;
mod compile;
mod console;
mod drop_in;
mod dxv;
mod install;
mod link;
mod reflect;
mod run;
mod spirv;
#[cfg(all(target_os = "linux", target_env = "gnu", not(test)))]
mod start;
mod streams;
mod studio;

use std::ffi::OsString;
use std::fmt::Write;
use std::path::Path;
use std::process::ExitCode;

struct Verb {
    name: &'static str,
    /// It takes another tool's flags, and a link of its name runs it.
    drop_in: bool,
    about: &'static str,
    run: fn(&[OsString]) -> ExitCode,
}

const fn own(name: &'static str, about: &'static str, run: fn(&[OsString]) -> ExitCode) -> Verb {
    Verb { name, drop_in: false, about, run }
}

const fn drop_in(name: &'static str, about: &'static str, run: fn(&[OsString]) -> ExitCode) -> Verb {
    Verb { name, drop_in: true, about, run }
}

static VERBS: &[Verb] = &[
    own("compile", "Compiles a shader to DXIL, SPIR-V or IR text", compile::run),
    own("build", "Builds every permutation of a project, in parallel and cached", build::run),
    own("run", "Runs a shader on the CPU and prints its results as JSON", run::run),
    own("opt", "Runs chosen passes; it takes the options of compile", compile::run),
    own("validate", "Validates SPIR-V or DXIL", binaries::validate),
    own("as", "Assembles SPIR-V or DXIL", binaries::assemble),
    own("dis", "Disassembles SPIR-V or DXIL", binaries::disassemble),
    own("link", "Links DXIL libraries into a shader or a library", link::run),
    own("reflect", "Prints a binary's bindings, layouts and signatures as JSON", reflect::run),
    own("studio", "Shows a shader's way through the optimiser, in a browser", studio::run),
    own("links", "Makes a link for each drop-in in a folder", install::links),
    own("completions", "Prints completions for bash, zsh or fish", install::completions),
    drop_in("dxc", "Compiles HLSL, with DXC's flags", drop_in::dxc),
    drop_in("glslc", "Compiles GLSL, with glslc's flags", drop_in::glslc),
    drop_in("glslangValidator", "Compiles GLSL, with glslang's flags", drop_in::glslang),
    drop_in("dxv", "Validates DXIL", dxv::run),
    drop_in("spirv-as", "Assembles SPIR-V", spirv::assemble::run),
    drop_in("spirv-dis", "Disassembles SPIR-V", spirv::disassemble::run),
    drop_in("spirv-val", "Validates SPIR-V", spirv::validate::run),
    drop_in("spirv-opt", "Optimises, specialises and strips SPIR-V", spirv::optimise::run),
];

/// Most commands compile once, so a large block is better split up than kept for its own size.
#[global_allocator]
static ALLOCATOR: chiaro_heap::Recycler<{ 32 << 10 }> = chiaro_heap::Recycler;

fn main() -> ExitCode {
    let arguments: Vec<OsString> = std::env::args_os().collect();
    let Some((program, arguments)) = arguments.split_first() else { return ExitCode::FAILURE };
    let link = Path::new(program).file_stem().unwrap_or_default();
    if let Some(verb) = VERBS.iter().find(|verb| verb.drop_in && verb.name == link) {
        return (verb.run)(arguments);
    }
    let first = arguments.first().map(|first| first.to_string_lossy());
    console::exit(match first.as_deref() {
        Some("--version" | "-V") => console::print(format!("chiaro {}\n", chiaro::LONG_VERSION)),
        Some("--help" | "-h" | "help") => console::print(usage()),
        Some(name) => match VERBS.iter().find(|verb| verb.name == name) {
            Some(verb) => return (verb.run)(&arguments[1..]),
            None => Err(format!("unknown command '{name}'\n\n{}", usage().trim_end()).into()),
        },
        None => Err(format!("no command\n\n{}", usage().trim_end()).into()),
    })
}

fn usage() -> String {
    let mut text = String::from("Usage: chiaro COMMAND [ARGUMENTS]\n");
    for (heading, drop_in) in [("Commands", false), ("Drop-ins for other tools", true)] {
        let _ = writeln!(text, "\n{heading}:");
        for verb in VERBS.iter().filter(|verb| verb.drop_in == drop_in) {
            let _ = writeln!(text, "  {:<17} {}", verb.name, verb.about);
        }
    }
    text + "\n`chiaro COMMAND --help` describes a command, and `chiaro --version` prints the version.\n"
}
