//! Links the command and the library so that they run fast on GNU/Linux, where fetching code can take longer than a small
//! compile.
//!
//! The functions in `function-order.txt` are put together, and the C library is linked into the command.
//!
//! `+crt-static` would do the second, but it holds for a whole build, procedural macros and `libdxcompiler` included. So the
//! linker is given scripts that stand in for the shared libraries. Set `CHIARO_DYNAMIC` to link in the usual way.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// What Rust's standard library asks the linker for.
const SHARED_LIBRARIES: [&str; 7] = ["c", "dl", "gcc_s", "m", "pthread", "rt", "util"];
/// What starts the hash in the names of chiaro's functions, and of its dependencies'.
const HASH: &str = "17h";
const SCRIPT: &str = "GROUP(-l:libc.a -l:libm.a -l:libgcc_eh.a -l:libgcc.a)\n";

/// For the build script of the command.
pub fn link_program() {
    let Some(linker) = Linker::of("bins") else { return };
    let arguments = [format!("-L{}", linker.folder.display()), "-static".to_owned(), "-no-pie".to_owned()];
    linker.offer(&SHARED_LIBRARIES.map(|name| (format!("lib{name}.so"), SCRIPT.to_owned())), &arguments);
    linker.lay_out();
}

/// For the build script of the shared library.
pub fn link_library() {
    Linker::of("cdylib").inspect(|linker| linker.lay_out());
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_default()
}

struct Linker {
    /// Cargo's name for what is linked.
    targets: &'static str,
    folder: PathBuf,
}

impl Linker {
    /// Gives nothing if the build is not a plain native one.
    fn of(targets: &'static str) -> Option<Linker> {
        println!("cargo::rerun-if-changed=build.rs");
        println!("cargo::rerun-if-env-changed=CHIARO_DYNAMIC");
        let is_plain_native = variable("TARGET") == variable("HOST") && variable("RUSTC_LINKER").is_empty();
        let has_own_linking = env::var_os("CHIARO_DYNAMIC").is_some()
            || ["link", "sanitizer", "crt-static"]
                .iter()
                .any(|flag| variable("CARGO_ENCODED_RUSTFLAGS").contains(flag));
        (variable("TARGET").ends_with("linux-gnu") && is_plain_native && !has_own_linking)
            .then(|| Linker { targets, folder: variable("OUT_DIR").into() })
    }

    fn lay_out(&self) {
        if variable("PROFILE") != "release" {
            return;
        }
        // A profile-guided build has marked the functions that never ran.
        let order = match variable("CARGO_ENCODED_RUSTFLAGS").contains("profile-use") {
            true => "-Wl,-z,keep-text-section-prefix".to_owned(),
            false => format!("-T{}", self.folder.join("order.ld").display()),
        };
        self.offer(&[("order.ld".to_owned(), ordering_script())], &[order]);
        // The C library has no section for each function, and only some linkers can order it by symbol.
        let others: String =
            listed_functions().filter(|name| !name.contains(HASH)).flat_map(|name| [name, "\n"]).collect();
        let by_symbol = format!(
            "-Wl,--no-warn-symbol-ordering,--symbol-ordering-file={}",
            self.folder.join("others.txt").display()
        );
        self.offer(&[("others.txt".to_owned(), others)], &[by_symbol]);
        // Linux caches a file that is written in one piece in larger pages, as it does an installed copy.
        // The linker of Rust 1.95 reads this flag the wrong way round.
        self.offer(&[], &["-Wl,--mmap-output-file".to_owned()]);
    }

    /// Gives the linker some arguments and the files that they need, if this system's can use them.
    fn offer(&self, files: &[(String, String)], arguments: &[String]) {
        let written = files.iter().try_for_each(|(name, text)| fs::write(self.folder.join(name), text));
        if written.and_then(|()| links_and_runs(&self.folder, arguments)).unwrap_or(false) {
            arguments.iter().for_each(|argument| println!("cargo::rustc-link-arg-{}={argument}", self.targets));
        }
    }
}

fn listed_functions() -> impl Iterator<Item = &'static str> + Clone {
    include_str!("../function-order.txt").lines().filter(|line| !line.starts_with('#'))
}

fn ordering_script() -> String {
    let names = listed_functions().filter(|name| name.contains(HASH));
    // A hash tells the instances of a generic function apart, but changes with the toolchain and the dependencies.
    let mut counts = HashMap::<&str, usize>::new();
    let mut stems: Vec<&str> = names.clone().filter_map(|name| Some(name.rsplit_once(HASH)?.0)).collect();
    stems.retain(|stem| *counts.entry(stem).and_modify(|count| *count += 1).or_default() == 0);
    // The more instances of a function are listed, the likelier it is that a shader needs another.
    stems.sort_by_key(|stem| Reverse(counts[stem].checked_ilog(4)));
    let prefixes = names.map(str::to_owned).chain(stems.iter().map(|stem| format!("{stem}{HASH}")));
    let patterns: String = prefixes.map(|name| format!("*(.text.{name}* .text.unlikely.{name}*)\n")).collect();
    format!("SECTIONS {{ .text.hot : {{\n{patterns}}} }} INSERT BEFORE .text;\n")
}

fn links_and_runs(folder: &Path, arguments: &[String]) -> std::io::Result<bool> {
    fs::write(folder.join("probe.rs"), "fn main() { std::thread::spawn(|| ()).join().unwrap() }")?;
    let mut rustc = Command::new(env::var_os("RUSTC").unwrap_or_default());
    rustc.arg("probe.rs").args(arguments.iter().map(|argument| format!("-Clink-arg={argument}"))).current_dir(folder);
    Ok(rustc.output()?.status.success() && Command::new(folder.join("probe")).output()?.status.success())
}
