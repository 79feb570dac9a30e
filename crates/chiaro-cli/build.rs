//! Links the program so that it starts fast on GNU/Linux, where paging code in can take longer than a small compile.
//!
//! The functions in `function-order.txt` are put together, and the C library is linked in.
//!
//! `+crt-static` would do the second, but it holds for a whole build, procedural macros and `libdxcompiler` included. So the
//! linker is given scripts that stand in for the shared libraries. Set `CHIARO_DYNAMIC` to link in the usual way.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// What Rust's standard library asks the linker for.
const SHARED_LIBRARIES: [&str; 7] = ["c", "dl", "gcc_s", "m", "pthread", "rt", "util"];
const SCRIPT: &str = "GROUP(-l:libc.a -l:libm.a -l:libgcc_eh.a -l:libgcc.a)\n";

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-env-changed=CHIARO_DYNAMIC");
    let variable = |name| env::var(name).unwrap_or_default();
    let is_plain_native = variable("TARGET") == variable("HOST") && variable("RUSTC_LINKER").is_empty();
    let has_own_linking =
        ["link", "sanitizer", "crt-static"].iter().any(|flag| variable("CARGO_ENCODED_RUSTFLAGS").contains(flag));
    if !variable("TARGET").ends_with("linux-gnu")
        || !is_plain_native
        || has_own_linking
        || env::var_os("CHIARO_DYNAMIC").is_some()
    {
        return;
    }
    let folder = PathBuf::from(variable("OUT_DIR"));
    let arguments = [format!("-L{}", folder.display()), "-static".to_owned(), "-no-pie".to_owned()];
    let scripts = SHARED_LIBRARIES.map(|name| (format!("lib{name}.so"), SCRIPT.to_owned()));
    link_with(&folder, &scripts, &arguments);
    if variable("PROFILE") == "release" {
        // A profile-guided build has marked the functions that never ran.
        let order = match variable("CARGO_ENCODED_RUSTFLAGS").contains("profile-use") {
            true => "-Wl,-z,keep-text-section-prefix".to_owned(),
            false => format!("-T{}", folder.join("order.ld").display()),
        };
        link_with(&folder, &[("order.ld".to_owned(), ordering_script())], &[order]);
        // Linux caches a file that is written in one piece in larger pages, as it does an installed copy.
        // The linker of Rust 1.95 reads this flag the wrong way round.
        link_with(&folder, &[], &["-Wl,--mmap-output-file".to_owned()]);
    }
}

fn ordering_script() -> String {
    let names = include_str!("function-order.txt").lines().filter(|line| !line.starts_with('#'));
    // A hash tells the instances of a generic function apart, but changes with the toolchain and the dependencies.
    let mut stems: Vec<&str> = names.clone().filter_map(|name| Some(name.rsplit_once("17h")?.0)).collect();
    let mut seen = HashSet::new();
    stems.retain(|stem| seen.insert(*stem));
    let prefixes = names.map(str::to_owned).chain(stems.iter().map(|stem| format!("{stem}17h")));
    let patterns: String = prefixes.map(|name| format!("*(.text.{name}* .text.unlikely.{name}*)\n")).collect();
    format!("SECTIONS {{ .text.hot : {{\n{patterns}}} }} INSERT BEFORE .text;\n")
}

/// Gives the linker some arguments and the files that they need, if this system's can use them.
fn link_with(folder: &Path, files: &[(String, String)], arguments: &[String]) {
    let written = files.iter().try_for_each(|(name, text)| fs::write(folder.join(name), text));
    if written.and_then(|()| links_and_runs(folder, arguments)).unwrap_or(false) {
        arguments.iter().for_each(|argument| println!("cargo::rustc-link-arg-bins={argument}"));
    }
}

fn links_and_runs(folder: &Path, arguments: &[String]) -> std::io::Result<bool> {
    fs::write(folder.join("probe.rs"), "fn main() { std::thread::spawn(|| ()).join().unwrap() }")?;
    let mut rustc = Command::new(env::var_os("RUSTC").unwrap_or_default());
    rustc.arg("probe.rs").args(arguments.iter().map(|argument| format!("-Clink-arg={argument}"))).current_dir(folder);
    Ok(rustc.output()?.status.success() && Command::new(folder.join("probe")).output()?.status.success())
}
