//! `chiaro dxc`

use std::ffi::OsString;
use std::process::ExitCode;

use chiaro::Source;
use chiaro::disk::{self, Disk};
use chiaro::dxc::{Action, Command, Output};

use crate::console::{self, Failure, Outcome};

pub fn run(arguments: &[OsString]) -> ExitCode {
    console::exit(dxc(arguments))
}

fn dxc(arguments: &[OsString]) -> Outcome {
    let text = arguments
        .iter()
        .map(|argument| argument.to_str().ok_or_else(|| format!("the argument {argument:?} is not UTF-8")));
    let command = Command::parse(&text.collect::<Result<Vec<_>, _>>()?, &Disk)?;
    let input = match command.action {
        Action::Help => {
            return console::print(format!("Usage: chiaro dxc [FLAGS] FILE\n\n{}", chiaro::dxc::flag_table()));
        }
        Action::Version => return console::print(format!("chiaro {}\n", chiaro::LONG_VERSION)),
        _ => command.input.as_deref().ok_or("no input file")?,
    };
    let outputs = if command.action == Action::Disassemble {
        command.outputs(disk::read_file(input)?, &[])?
    } else {
        compile(&command, input)?
    };
    disk::write_files(outputs.iter().filter_map(|output| Some((output.path.as_deref()?, &output.bytes[..]))))?;
    outputs.iter().filter(|output| output.path.is_none()).try_for_each(|output| console::print(&output.bytes))
}

fn compile(command: &Command, input: &str) -> Result<Vec<Output>, Failure> {
    let mut compilation = chiaro::compile(&Source::read(input, &Disk)?, &[command.request()], &command.options, &Disk);
    if command.show_includes {
        compilation.included.iter().for_each(|path| console::report(&format!("; Opening file [{path}]\n")));
    }
    let mut messages = compilation.messages();
    if compilation.succeeded() {
        messages += &command.notices();
    }
    match &command.messages_file {
        Some(path) => disk::write_file(path, messages.as_bytes())?,
        None => console::report(&messages),
    }
    let object = compilation.outputs.pop().ok_or(Failure::Reported)?;
    Ok(command.outputs(object, &compilation.included)?)
}
