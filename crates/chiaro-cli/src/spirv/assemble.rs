//! `chiaro spirv-as`

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use chiaro_spirv_words::{AssembleOptions, to_bytes};
use lexopt::Parser;

use super::{Files, target_env};
use crate::console::{self, Failure, Outcome};
use crate::streams::{self, Input};

const USAGE: &str = "\
Usage: chiaro spirv-as [OPTIONS] [FILE] [-o OUT]

Assembles SPIR-V. FILE defaults to standard input, and OUT to out.spv; `-` is the standard stream.
";

pub const FLAGS: &str = "
  --target-env ENV        Gives the version [default: that of a `; Version:` comment, or 1.6]
  --preserve-numeric-ids  %12 is id 12, and other names fill the gaps
";

pub fn run(arguments: &[OsString]) -> ExitCode {
    console::exit(command(arguments))
}

fn command(arguments: &[OsString]) -> Outcome {
    let mut options = AssembleOptions::default();
    let Some(files) = Files::parse(arguments, &[USAGE, FLAGS], |name, parser| flag(&mut options, name, parser))? else {
        return Ok(());
    };
    streams::write(
        files.output.as_deref().unwrap_or(Path::new("out.spv")),
        &assemble(files.input()?.into_listing()?, &options)?,
    )
}

pub fn flag(options: &mut AssembleOptions, name: &str, parser: &mut Parser) -> Result<bool, Failure> {
    match name {
        "--target-env" => options.version = Some(target_env(parser)?.spirv),
        "--preserve-numeric-ids" => options.preserve_numeric_ids = true,
        _ => return Ok(false),
    }
    Ok(true)
}

pub fn assemble(input: Input, options: &AssembleOptions) -> Result<Vec<u8>, Failure> {
    let words = chiaro_spirv_words::assemble(&input.bytes, options).map_err(|error| {
        console::report(&format!("{}:{error}\n", input.name));
        Failure::Reported
    });
    // The output reuses its pages.
    drop(input);
    Ok(to_bytes(&words?))
}
