//! Records the commit that is being built, for `chiaro --version`.

use std::process::Command;

fn main() {
    let commit = packaged_commit().or_else(checked_out_commit);
    println!("cargo:rustc-env=CHIARO_COMMIT={}", commit.as_deref().unwrap_or("unknown commit"));
    println!("cargo:rerun-if-changed=build.rs");
}

fn packaged_commit() -> Option<String> {
    let info = std::fs::read_to_string(".cargo_vcs_info.json").ok()?;
    Some(info.split('"').find(|text| text.len() == 40)?[..12].to_owned())
}

fn checked_out_commit() -> Option<String> {
    // The log of HEAD grows at each commit and checkout.
    let log = git(&["rev-parse", "--git-path", "logs/HEAD"])?;
    if std::path::Path::new(&log).exists() {
        println!("cargo:rerun-if-changed={log}");
    }
    git(&["rev-parse", "--short=12", "HEAD"])
}

fn git(args: &[&str]) -> Option<String> {
    let output = Command::new("git").args(args).output().ok().filter(|output| output.status.success())?;
    Some(String::from_utf8(output.stdout).ok()?.trim().to_owned())
}
