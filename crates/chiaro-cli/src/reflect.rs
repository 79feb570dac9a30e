//! `chiaro reflect`

use std::ffi::OsString;
use std::process::ExitCode;

use chiaro::disk;
use lexopt::prelude::*;

use crate::console::{self, Outcome};

const USAGE: &str = "\
Usage: chiaro reflect FILE [-o OUT]

Describes a DXIL container or a SPIR-V module, as JSON.

  -o, --output OUT  Writes to a file
";

pub fn run(arguments: &[OsString]) -> ExitCode {
    console::exit(reflect(arguments))
}

fn reflect(arguments: &[OsString]) -> Outcome {
    let (mut parser, mut input, mut output) = (lexopt::Parser::from_args(arguments), None, None);
    while let Some(argument) = parser.next()? {
        match argument {
            Short('o') | Long("output") => output = Some(parser.value()?),
            Short('h') | Long("help") => return console::print(USAGE),
            Value(path) if input.is_none() => input = Some(path),
            _ => return Err(argument.unexpected().into()),
        }
    }
    let input = input.ok_or("no input file")?;
    let json =
        chiaro::reflect(&disk::read_file(&input)?).map_err(|fault| format!("{}: {fault}", input.display()))?.to_json();
    match output {
        Some(path) => Ok(disk::write_file(path, json.as_bytes())?),
        None => console::print(json),
    }
}
