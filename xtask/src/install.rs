//! Installs chiaro as users do, from what is committed, and tries each result outside the checkout.

use std::error::Error;
use std::fs;
use std::path::Path;
use std::process::Command;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const SHADER: &str = "float4 main(float4 colour : COLOR) : SV_Target { return colour.bgra; }\n";
const FEATURES: [&str; 5] = ["arb", "dxil", "glsl", "hlsl", "spirv"];

pub fn check() -> Result<()> {
    let (root, scratch) = (Path::new(env!("CARGO_MANIFEST_DIR")).join("..").canonicalize()?, tempfile::tempdir()?);
    let (scratch, target) = (scratch.path(), root.join("target/install"));
    let cargo = |line: &str, folder: &Path| {
        let mut command = Command::new(env!("CARGO"));
        command.args(line.split(' ')).arg("--quiet").current_dir(folder);
        command.env("CARGO_TARGET_DIR", &target).env("CARGO_PROFILE_DEV_DEBUG", "false");
        command
    };
    fs::create_dir(scratch.join("shaders"))?;
    fs::write(scratch.join("shaders/swap.hlsl"), SHADER)?;

    run(cargo("install --debug --locked --root from-git chiaro-cli", scratch)
        .arg(format!("--git=file://{}", root.display())))?;
    try_out(&scratch.join("from-git/bin"), scratch)?;

    run(&mut cargo("package --workspace --no-verify --allow-dirty", &root))?;
    let suffix = concat!("-", env!("CARGO_PKG_VERSION"));
    let mut patches = String::from("[patch.crates-io]\n");
    for file in fs::read_dir(target.join("package"))? {
        let path = file?.path();
        let file_name = path.file_name().unwrap_or_default().to_string_lossy();
        let Some(name) = file_name.strip_suffix(&format!("{suffix}.crate")) else { continue };
        run(Command::new("tar").arg("-xmzf").arg(&path).current_dir(scratch))?;
        patches += &format!("{name}.path = \"{name}{suffix}\"\n");
    }
    // The unpacked crates stand in for a registry.
    fs::create_dir(scratch.join(".cargo"))?;
    fs::write(scratch.join(".cargo/config.toml"), patches)?;
    run(&mut cargo(&format!("install --debug --root from-crates --path chiaro-cli{suffix}"), scratch))?;
    try_out(&scratch.join("from-crates/bin"), scratch)?;

    let library = scratch.join(format!("chiaro{suffix}"));
    for feature in FEATURES {
        run(&mut cargo(&format!("build --no-default-features --features {feature}"), &library))?;
    }
    run(&mut cargo("run --example bindings --no-default-features --features hlsl,dxil", &library))?;
    run(&mut cargo("build --example build_script --no-default-features --features hlsl,spirv", &library))?;
    run(Command::new(target.join("debug/examples/build_script")).env("OUT_DIR", scratch).current_dir(scratch))?;
    run(Command::new(scratch.join("from-git/bin/spirv-val")).arg(scratch.join("swap.spv")))
}

/// Makes the drop-in links beside an installed command, and compiles and validates through them.
fn try_out(bin: &Path, folder: &Path) -> Result<()> {
    let tool = |name: &str| {
        let mut command = Command::new(bin.join(name));
        command.current_dir(folder);
        command
    };
    run(tool("chiaro").arg("links").arg(bin))?;
    run(tool("dxc").args(["-T", "ps_6_0", "-Fo", "swap.dxil", "shaders/swap.hlsl"]))?;
    run(tool("dxv").arg("swap.dxil"))?;
    ["bash", "zsh", "fish"].iter().try_for_each(|shell| run(tool("chiaro").args(["completions", shell])))
}

fn run(command: &mut Command) -> Result<()> {
    let output = command.output().map_err(|fault| format!("{command:?}: {fault}"))?;
    if output.status.success() {
        Ok(())
    } else {
        Err(format!("{command:?} failed:\n{}", String::from_utf8_lossy(&output.stderr)).into())
    }
}
