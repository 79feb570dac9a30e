//! Links the C library into the program on GNU/Linux, where loading it takes as long as compiling a small shader.
//!
//! `+crt-static` would do this, but it holds for a whole build, procedural macros and `libdxcompiler` included. So the
//! linker is given scripts that stand in for the shared libraries. Set `CHIARO_DYNAMIC` to link in the usual way.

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
    if links_and_runs(&folder, &arguments).unwrap_or(false) {
        arguments.iter().for_each(|argument| println!("cargo::rustc-link-arg-bins={argument}"));
    }
}

/// Writes the scripts and tries them, since not every system has the static libraries.
fn links_and_runs(folder: &Path, arguments: &[String]) -> std::io::Result<bool> {
    SHARED_LIBRARIES.iter().try_for_each(|name| fs::write(folder.join(format!("lib{name}.so")), SCRIPT))?;
    fs::write(folder.join("probe.rs"), "fn main() { std::thread::spawn(|| ()).join().unwrap() }")?;
    let mut rustc = Command::new(env::var_os("RUSTC").unwrap_or_default());
    rustc.arg("probe.rs").args(arguments.iter().map(|argument| format!("-Clink-arg={argument}"))).current_dir(folder);
    Ok(rustc.output()?.status.success() && Command::new(folder.join("probe")).output()?.status.success())
}
