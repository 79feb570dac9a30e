//! `chiaro link`

use std::ffi::OsString;
use std::process::ExitCode;

use chiaro::disk::{self, Disk};
use chiaro::{Options, Request, Source};
use lexopt::prelude::*;

use crate::console::{self, Failure, Outcome};

const USAGE: &str = "\
Usage: chiaro link LIBRARY... -o OUT [OPTIONS]

Links DXIL libraries into a shader or a library.

  -o, --output OUT       The container to write
  -T, --profile PROFILE  Such as ps_6_6 or lib_6_3; by default, a library of the inputs' latest shader model
  -E, --entry NAME       The shader to keep, for a shader's profile; by default, main
      --exports LIST     What a library exports, as for dxc's -exports
";

pub fn run(arguments: &[OsString]) -> ExitCode {
    console::exit(link(arguments))
}

fn link(arguments: &[OsString]) -> Outcome {
    let (mut parser, mut options) = (lexopt::Parser::from_args(arguments), Options::default());
    let (mut inputs, mut output) = (Vec::new(), None);
    while let Some(argument) = parser.next()? {
        match argument {
            Short('o') | Long("output") => output = Some(parser.value()?),
            Short('T') | Long("profile") => options.set_profile(&parser.value()?.string()?)?,
            Short('E') | Long("entry") => options.hlsl.entry = parser.value()?.string()?,
            Long("exports") => options.hlsl.exports.push(parser.value()?.string()?),
            Short('h') | Long("help") => return console::print(USAGE),
            Value(path) => inputs.push(path.string()?),
            _ => return Err(argument.unexpected().into()),
        }
    }
    let output = output.ok_or("no output file: give one with -o")?;
    let source = read(inputs.iter().map(String::as_str), &options)?;
    let compilation = chiaro::compile(&source, &[Request::DXIL], &options, &Disk);
    console::report(&compilation.messages());
    Ok(disk::write_file(output, compilation.outputs.first().ok_or(Failure::Reported)?)?)
}

/// The libraries at these paths, linked.
pub fn read<'a>(paths: impl Iterator<Item = &'a str>, options: &Options) -> Result<Source, String> {
    let files = paths.map(|path| Ok((path, disk::read_file(path)?))).collect::<Result<Vec<_>, String>>()?;
    chiaro::link(&files.iter().map(|(path, bytes)| (*path, &bytes[..])).collect::<Vec<_>>(), options)
}
