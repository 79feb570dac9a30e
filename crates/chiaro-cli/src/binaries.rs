//! `chiaro validate`, `as` and `dis`, which tell SPIR-V from DXIL by what is in the file.

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use chiaro_source::{Diagnostics, Severity};
use chiaro_spirv_words::MAGIC;

use crate::console::{self, Failure, Outcome};
use crate::spirv::{Files, assemble, disassemble, validate};
use crate::streams::{self, Input, STANDARD};

const VALIDATE: &str = "\
Usage: chiaro validate [OPTIONS] [FILE | FOLDER]...

Validates SPIR-V and DXIL, and reports every error. FILE defaults to `-`, standard input.
A folder stands for its .spv, .dxil and .cso files. The options are for SPIR-V:
";

const ASSEMBLE: &str = "\
Usage: chiaro as [OPTIONS] [FILE] -o OUT

Assembles SPIR-V, or DXIL into a signed container. FILE defaults to `-`, the standard stream.
The options are for SPIR-V:
";

const DISASSEMBLE: &str = "\
Usage: chiaro dis [OPTIONS] [FILE] [-o OUT]

Disassembles SPIR-V or DXIL. FILE and OUT default to `-`, the standard stream. The options are for SPIR-V:
";

pub fn validate(arguments: &[OsString]) -> ExitCode {
    let mut options = Default::default();
    let files = Files::parse(arguments, &[VALIDATE, validate::FLAGS], |name, parser| {
        validate::flag(&mut options, name, parser)
    });
    with(files, |files| {
        validate::each_input(files, &["spv", "dxil", "cso"], |input| match is_spirv(input) {
            true => validate::validate(input, &options),
            false => validate_dxil(input),
        })
    })
}

fn validate_dxil(input: &Input) -> Outcome {
    let mut diagnostics = Diagnostics::default();
    let valid = chiaro_dxil_val::validate_container(&input.bytes, &mut diagnostics);
    for found in diagnostics.as_slice() {
        input.report(if found.severity == Severity::Error { "error" } else { "warning" }, [&found.message]);
    }
    if valid { Ok(()) } else { Err(Failure::Reported) }
}

pub fn assemble(arguments: &[OsString]) -> ExitCode {
    let mut options = Default::default();
    let files = Files::parse(arguments, &[ASSEMBLE, assemble::FLAGS], |name, parser| {
        assemble::flag(&mut options, name, parser)
    });
    with(files, |files| {
        let output = files.output.as_deref().ok_or("no output: name one with -o")?;
        let input = files.input()?.into_listing()?;
        let listing = chiaro::SourceFile::decode(&input.bytes);
        let is_dxil = listing.text().lines().any(|line| line.trim_start().starts_with("target "));
        let binary =
            if is_dxil { assemble_dxil(&input, listing.text())? } else { assemble::assemble(input, &options)? };
        streams::write(output, &binary)
    })
}

fn assemble_dxil(input: &Input, text: &str) -> Result<Vec<u8>, Failure> {
    chiaro::assemble_dxil(text).map_err(|faults| {
        input.report("error", faults.lines());
        Failure::Reported
    })
}

pub fn disassemble(arguments: &[OsString]) -> ExitCode {
    let mut options = Default::default();
    let files = Files::parse(arguments, &[DISASSEMBLE, disassemble::FLAGS], |name, _| {
        Ok(disassemble::flag(&mut options, name))
    });
    with(files, |files| {
        let input = files.input()?;
        let text = match is_spirv(&input) {
            true => disassemble::disassemble(&input, &options)?,
            false => chiaro::disassemble(&input.bytes).map_err(|error| input.fault(error))?.into_bytes(),
        };
        streams::write(files.output.as_deref().unwrap_or(Path::new(STANDARD)), &text)
    })
}

fn with(files: Result<Option<Files>, Failure>, command: impl FnOnce(Files) -> Outcome) -> ExitCode {
    console::exit(files.and_then(|files| files.map_or(Ok(()), command)))
}

fn is_spirv(input: &Input) -> bool {
    [MAGIC.to_le_bytes(), MAGIC.to_be_bytes()].iter().any(|magic| input.bytes.starts_with(magic))
}
