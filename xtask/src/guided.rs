//! A release build that the compiler has optimised by watching everyday commands run.

use std::error::Error;
use std::fs;
use std::path::Path;
use std::process::Command;

use crate::workload::{repository, runs};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

pub fn build() -> Result<()> {
    let (folder, scratch) = (repository().canonicalize()?.join("target/guided"), tempfile::tempdir()?);
    let (counts, profile) = (scratch.path().join("counts"), scratch.path().join("merged.profdata"));
    let needs = "llvm-profdata must be on the PATH, with the LLVM version that `rustc -vV` shows";
    Command::new("llvm-profdata").arg("--version").output().map_err(|_| needs)?;

    release_build(&folder, &format!("-Cprofile-generate={}", folder.join("counts-of-build-scripts").display()))?;
    let manifest = repository().join("examples/uber/shaders.toml");
    let project = ["build", "--shard", "1/400", "-j1", "-o", "out", "--cache-dir", "cache"].map(Into::into);
    let project = project.into_iter().chain([manifest.into()]).collect();
    for arguments in runs()?.into_iter().map(|run| run.arguments).chain([project]) {
        let mut chiaro = Command::new(folder.join("release/chiaro"));
        chiaro.args(arguments).env("LLVM_PROFILE_FILE", counts.join("%m.profraw")).current_dir(&scratch).output()?;
    }
    let files = fs::read_dir(&counts)?.map(|file| Ok(file?.path())).collect::<Result<Vec<_>>>()?;
    succeed(Command::new("llvm-profdata").args(["merge", "-o"]).arg(&profile).args(files)).map_err(|_| needs)?;

    release_build(&folder, &format!("-Cprofile-use={}", profile.display()))?;
    println!("The command and the library are in {}", folder.join("release").display());
    Ok(())
}

/// Both builds must have the same packages, or their functions would have different names.
fn release_build(folder: &Path, flag: &str) -> Result<()> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--release", "-p", "chiaro-cli", "-p", "chiaro-dxcompiler", "--target-dir"]).arg(folder);
    succeed(cargo.env("CARGO_ENCODED_RUSTFLAGS", flag).current_dir(repository()))
}

fn succeed(command: &mut Command) -> Result<()> {
    if command.status()?.success() { Ok(()) } else { Err(format!("{command:?} failed").into()) }
}
