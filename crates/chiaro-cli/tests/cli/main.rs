//! The `chiaro` command, run as a user runs it.

mod build;
mod compile;
mod dxc;
mod dxil_tools;
mod glsl;
mod hlsl;
mod reflect;
mod reproducible;
mod run;
mod spirv_tools;

use std::path::PathBuf;
use std::process::Command;

const CHIARO: &str = env!("CARGO_BIN_EXE_chiaro");

/// A compute shader that stores `VALUE`.
const KERNEL: &str = "RWStructuredBuffer<uint> data;\n[numthreads(1, 1, 1)] void main() { data[0] = VALUE; }\n";

/// A folder to run commands in.
struct Folder(tempfile::TempDir);

struct Run {
    succeeded: bool,
    out: String,
    err: String,
}

impl Folder {
    fn with(files: &[(&str, &str)]) -> Folder {
        let folder = Folder(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), bytes).unwrap();
    }

    #[track_caller]
    fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    #[track_caller]
    fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    /// The names in a folder, sorted.
    fn list(&self, name: &str) -> Vec<String> {
        let mut names: Vec<_> =
            self.path(name).read_dir().unwrap().map(|file| file.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// `line` is split as a response file is.
    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(CHIARO);
        command
            .args(chiaro::command::split_arguments(line).unwrap())
            .current_dir(self.path(""))
            .env("CHIARO_CACHE_DIR", self.path("cache"));
        command
    }

    #[track_caller]
    fn run(&self, line: &str) -> Run {
        let output = self.command(line).output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        assert!(matches!(output.status.code(), Some(0 | 1)), "`{line}` crashed: {err}");
        Run { succeeded: output.status.success(), out, err }
    }

    /// What a command that must succeed prints.
    #[track_caller]
    fn ok(&self, line: &str) -> String {
        let run = self.run(line);
        assert!(run.succeeded, "`{line}` failed: {}", run.err);
        run.out
    }

    #[track_caller]
    fn fails(&self, line: &str, message: &str) {
        let run = self.run(line);
        assert!(!run.succeeded && run.err.contains(message), "`{line}` should say `{message}`, but said: {}", run.err);
    }

    /// The output of `chiaro dxc`.
    #[track_caller]
    fn dxc(&self, arguments: &str) -> Vec<u8> {
        self.ok(&format!("dxc {arguments} -Fo single"));
        self.read("single")
    }
}

#[test]
fn version_and_usage() {
    let folder = Folder::with(&[]);
    assert_eq!(folder.ok("--version"), format!("chiaro {}\n", chiaro::LONG_VERSION));
    assert!(folder.ok("--help").contains("compile"));
    folder.fails("bogus", "unknown command 'bogus'");
}

#[test]
fn links_and_completions() {
    let folder = Folder::with(&[("taken/dxc", ""), ("taken/dxc.exe", "")]);
    assert!(folder.ok("links bin").contains("dxc"));
    assert_eq!(folder.ok("links bin"), "");
    folder.fails("links taken", "exists already");
    assert!(folder.ok("completions bash").contains("compile build"));
    folder.fails("completions csh", "unknown shell");
}
