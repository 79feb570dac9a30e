//! `chiaro dxv`

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use chiaro_dxil_module::{Container, sign};
use chiaro_source::Diagnostics;

use crate::console::{self, Failure, Outcome};

const USAGE: &str = "Usage: chiaro dxv [-o OUT] FILE

Validates a DXIL container, a bare DXIL part or bare bitcode.

  -o OUT  Writes the container, signed, if it is valid
";

pub fn run(arguments: &[OsString]) -> ExitCode {
    console::exit(dxv(arguments))
}

fn dxv(arguments: &[OsString]) -> Outcome {
    let (mut input, mut output, mut arguments) = (None, None, arguments.iter());
    while let Some(argument) = arguments.next() {
        match argument.to_str().unwrap_or_default() {
            "-?" | "/?" | "-h" | "-help" | "--help" => return console::print(USAGE),
            "-o" | "/o" => output = Some(Path::new(arguments.next().ok_or("-o needs a file")?)),
            flag if flag.starts_with("-o=") => output = Some(Path::new(&flag[3..])),
            flag if flag.starts_with('-') => return Err(format!("unknown flag '{flag}'").into()),
            _ if input.is_some() => return Err("more than one input file".into()),
            _ => input = Some(Path::new(argument)),
        }
    }
    let input = input.ok_or("no input file")?;
    let mut bytes = std::fs::read(input).map_err(|error| format!("cannot read '{}': {error}", input.display()))?;
    validate(&input.display().to_string(), &bytes)?;
    if let Some(output) = output {
        Container::parse(&bytes).map_err(|fault| format!("cannot sign '{}': {}", input.display(), fault.message))?;
        sign(&mut bytes);
        chiaro::disk::write_file(output, &bytes)?;
    }
    console::print("Validation succeeded.\n")
}

/// Prints each fault of a binary under its name.
pub fn validate(name: &str, bytes: &[u8]) -> Outcome {
    let mut faults = Diagnostics::default();
    let valid = chiaro_dxil_val::validate_container(bytes, &mut faults);
    faults.as_slice().iter().for_each(|fault| console::report(&format!("{name}: error: {}\n", fault.message)));
    if valid { Ok(()) } else { Err(Failure::Reported) }
}
