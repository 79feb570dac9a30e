//! `chiaro spirv-dis`

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use chiaro_spirv_words::DisassembleOptions;

use super::{Files, words};
use crate::console::{self, Failure, Outcome};
use crate::streams::{self, Input, STANDARD};

const USAGE: &str = "\
Usage: chiaro spirv-dis [OPTIONS] [FILE] [-o OUT]

Disassembles SPIR-V. FILE and OUT default to `-`, the standard stream.
";

pub const FLAGS: &str = "
  --raw-id     Numbers in place of friendly names
  --no-header  No comments for the header
  --no-indent  Instructions start in the first column
  --offsets    A comment on each instruction with its offset in bytes
  --no-color   Accepted: there is never colour
";

pub fn run(arguments: &[OsString]) -> ExitCode {
    console::exit(command(arguments))
}

fn command(arguments: &[OsString]) -> Outcome {
    let mut options = DisassembleOptions::default();
    let Some(files) = Files::parse(arguments, &[USAGE, FLAGS], |name, _| Ok(flag(&mut options, name)))? else {
        return Ok(());
    };
    streams::write(files.output.as_deref().unwrap_or(Path::new(STANDARD)), &disassemble(&files.input()?, &options)?)
}

pub fn flag(options: &mut DisassembleOptions, name: &str) -> bool {
    match name {
        "--raw-id" => options.raw_ids = true,
        "--no-header" => options.no_header = true,
        "--no-indent" => options.no_indent = true,
        "--offsets" => options.offsets = true,
        _ => return name == "--no-color",
    }
    true
}

pub fn disassemble(input: &Input, options: &DisassembleOptions) -> Result<Vec<u8>, Failure> {
    chiaro_spirv_words::disassemble(&words(input)?, options).map_err(|error| input.fault(error))
}
