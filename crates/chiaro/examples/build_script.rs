//! A `build.rs` that compiles each shader in `shaders/` to SPIR-V, for
//! `include_bytes!(concat!(env!("OUT_DIR"), "/NAME.spv"))`.

use std::error::Error;
use std::path::PathBuf;

use chiaro::disk::{self, Disk};
use chiaro::{Options, Request, Source};

fn main() -> Result<(), Box<dyn Error>> {
    let out = PathBuf::from(std::env::var("OUT_DIR")?);
    println!("cargo::rerun-if-changed=shaders");
    for file in std::fs::read_dir("shaders")? {
        let path = file?.path();
        let Some(name) = path.file_name().filter(|_| path.extension() == Some("hlsl".as_ref())) else { continue };
        let source = Source::read(&path.to_string_lossy(), &Disk)?;
        let compiled = chiaro::compile(&source, &[Request::SPIRV], &Options::default(), &Disk);
        compiled.included.iter().for_each(|header| println!("cargo::rerun-if-changed={header}"));
        compiled.messages().lines().for_each(|line| println!("cargo::warning={line}"));
        let binary = compiled.outputs.first().ok_or_else(|| format!("{} does not compile", source.name))?;
        disk::write_file(out.join(name).with_extension("spv"), binary)?;
    }
    Ok(())
}
