//! `chiaro studio`

use std::ffi::OsString;
use std::process::ExitCode;

use chiaro::command::Command;
use chiaro::disk::{self, Disk};
use chiaro_studio::Studio;
use lexopt::prelude::*;

use crate::console::{self, Outcome};

const USAGE: &str = "\
Usage: chiaro studio FILE [OPTIONS] [-- DXC FLAGS]

Serves a page that shows FILE, its IR after each pass and its output, and prints the page's address.

  -T, --profile PROFILE  Stage and shader model, such as ps_6_6
  -E, --entry NAME       The entry point [default: main]
  -D NAME[=VALUE]        Defines a macro
  -I FOLDER              Searches a folder for includes
      --port N           The port, on this machine only [default: any that is free]
";

pub fn run(arguments: &[OsString]) -> ExitCode {
    console::exit(studio(arguments))
}

fn studio(arguments: &[OsString]) -> Outcome {
    let mut halves = arguments.splitn(2, |argument| argument == "--");
    let mut parser = lexopt::Parser::from_args(halves.next().unwrap_or_default());
    let (mut command, mut flags, mut port) = (Command::default(), Vec::new(), 0);
    while let Some(argument) = parser.next()? {
        match argument {
            Short(flag @ ('T' | 'E' | 'D' | 'I')) => flags.extend([format!("-{flag}"), parser.value()?.string()?]),
            Long("profile") => flags.extend(["-T".into(), parser.value()?.string()?]),
            Long("entry") => flags.extend(["-E".into(), parser.value()?.string()?]),
            Long("port") => port = parser.value()?.parse()?,
            Short('h') | Long("help") => return console::print(USAGE),
            Value(input) if command.input.is_none() => command.input = Some(input.string()?),
            _ => return Err(argument.unexpected().into()),
        }
    }
    for flag in halves.flatten() {
        flags.push(flag.clone().string()?);
    }
    command.extend_options(&flags, &Disk)?;
    disk::read_file(command.input.as_deref().ok_or("no input file")?)?;
    let studio = Studio::bind(command, port)?;
    console::print(format!("{}\n", studio.url()))?;
    Err(studio.serve().into())
}
