//! Chores of the workspace, run as `cargo xtask CHORE`.

mod bench;
mod growth;
mod guided;
mod install;
mod order;
mod workload;

use std::env;
use std::path::Path;
use std::process::{Command, ExitCode};

const USAGE: &str = "\
Usage: cargo xtask CHORE

  outside-tests [FILTER]  Runs the tests that need an outside program
  spirv-tables FOLDER     Regenerates SPIR-V's tables from the grammar in spirv-headers' include/spirv/unified1
  install-tests           Installs from git and from packaged crates, and tries the commands, features and examples
  order-functions CHIARO  Regenerates the list of functions that the linker puts together; it needs valgrind
  guided-build            Makes a profile-guided release build in target/guided; it needs llvm-profdata
  flag-docs               Regenerates the table in docs/dxc-flags.md
  bench-growth CHIARO [SHAPE]  Times a chiaro binary's commands on inputs of two sizes
  bench-build CHIARO DXC...  Times a chiaro binary on examples/uber, against a command that runs DXC";

/// Programs that the outside tests run.
const PROGRAMS: &[&str] = &["chromedriver", "ninja", "spirv-val"];

/// Variables that name the files that the outside tests load.
const FILES: &[(&str, &str)] = &[
    ("CHIARO_DXC_LIBRARY", "Microsoft's libdxcompiler.so"),
    ("CHIARO_VULKAN_LIBRARY", "the Vulkan loader"),
    ("VK_DRIVER_FILES", "lavapipe's manifest"),
];

fn main() -> ExitCode {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    let outcome = match arguments[..] {
        ["outside-tests", ref filter @ ..] => outside_tests(filter),
        ["spirv-tables", folder] => cargo(&["run", "--package", "chiaro-spirv-tables", "--", folder]),
        ["bench-build", chiaro, ref dxc @ ..] if !dxc.is_empty() => {
            bench::build(Path::new(chiaro), dxc).map_err(|fault| fault.to_string())
        }
        ["bench-growth", chiaro, ref shape @ ..] if shape.len() < 2 => {
            growth::growth(Path::new(chiaro), &shape.concat()).map_err(|fault| fault.to_string())
        }
        ["install-tests"] => install::check().map_err(|fault| fault.to_string()),
        ["order-functions", chiaro] => order::write_list(Path::new(chiaro)).map_err(|fault| fault.to_string()),
        ["guided-build"] => guided::build().map_err(|fault| fault.to_string()),
        ["flag-docs"] => flag_docs(),
        _ => Err(USAGE.to_owned()),
    };
    outcome.inspect_err(|fault| eprintln!("{fault}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

/// A test that needs an outside program is marked `#[ignore = "needs ..."]`, so that `cargo test` needs only Rust.
fn outside_tests(filter: &[&str]) -> Result<(), String> {
    let absent = PROGRAMS.iter().filter(|program| Command::new(program).arg("--version").output().is_err());
    let unset =
        FILES.iter().filter(|(variable, _)| !env::var_os(variable).is_some_and(|path| Path::new(&path).is_file()));
    let missing: Vec<_> = absent
        .map(|program| format!("{program} is not on the PATH"))
        .chain(unset.map(|(variable, what)| format!("{variable} must name {what}")))
        .collect();
    if !missing.is_empty() {
        return Err(format!("{}\n.ci/run shows how to install them", missing.join("\n")));
    }
    // The COM tests load an example.
    cargo(&["build", "--workspace", "--examples"])?;
    cargo(&[&["test", "--workspace", "--tests", "--", "--ignored"], filter].concat())
}

fn flag_docs() -> Result<(), String> {
    let page = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs/dxc-flags.md");
    let help =
        Command::new(env!("CARGO")).args(["run", "--quiet", "--package", "chiaro-cli", "dxc", "--help"]).output();
    let help = String::from_utf8_lossy(&help.map_err(|error| error.to_string())?.stdout).into_owned();
    let text = std::fs::read_to_string(&page).map_err(|error| error.to_string())?;
    let (old, new) = text.find("| Flag |").zip(help.find("| Flag |")).ok_or("the page or the help has no table")?;
    std::fs::write(page, [&text[..old], &help[new..]].concat()).map_err(|error| error.to_string())
}

fn cargo(arguments: &[&str]) -> Result<(), String> {
    match Command::new(env!("CARGO")).args(arguments).status() {
        Ok(status) if status.success() => Ok(()),
        _ => Err(format!("cargo {} failed", arguments.join(" "))),
    }
}
