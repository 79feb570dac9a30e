//! The drop-ins that compile: `dxc`, `glslc` and `glslangValidator`.

use std::ffi::OsString;
use std::process::ExitCode;

use chiaro::command::{Action, Command, Output, Tool};
use chiaro::disk::{self, Disk};

use crate::console::{self, Failure, Outcome};

pub fn dxc(arguments: &[OsString]) -> ExitCode {
    console::exit(run(Tool::Dxc, arguments))
}

pub fn glslc(arguments: &[OsString]) -> ExitCode {
    console::exit(run(Tool::Glslc, arguments))
}

/// It exits with 2 for a fault in a shader, and with 1 for any other.
pub fn glslang(arguments: &[OsString]) -> ExitCode {
    match run(Tool::Glslang, arguments) {
        Err(Failure::Reported) => ExitCode::from(2),
        outcome => console::exit(outcome),
    }
}

fn run(tool: Tool, arguments: &[OsString]) -> Outcome {
    let text = arguments
        .iter()
        .map(|argument| argument.to_str().ok_or_else(|| format!("the argument {argument:?} is not UTF-8")));
    let mut outcome = Ok(());
    for command in Command::parse_as(tool, &text.collect::<Result<Vec<_>, _>>()?, &Disk)? {
        match obey(&command) {
            Err(Failure::Reported) => outcome = Err(Failure::Reported),
            other => other?,
        }
    }
    outcome
}

fn obey(command: &Command) -> Outcome {
    let outputs = match command.action {
        Action::Help => {
            return console::print(format!(
                "Usage: chiaro {} [FLAGS] FILE\n\n{}",
                command.tool.name(),
                command.tool.flag_table()
            ));
        }
        Action::Version => return console::print(format!("chiaro {}\n", chiaro::LONG_VERSION)),
        Action::Disassemble => {
            command.outputs(disk::read_file(command.input.as_deref().ok_or("no input file")?)?, &[])?
        }
        Action::Compile | Action::Link | Action::ListDependencies => compile(command)?,
    };
    disk::write_files(outputs.iter().filter_map(|output| Some((output.path.as_deref()?, &output.bytes[..]))))?;
    outputs.iter().filter(|output| output.path.is_none()).try_for_each(|output| console::print(&output.bytes))
}

fn compile(command: &Command) -> Result<Vec<Output>, Failure> {
    let source = match (command.action, &command.input) {
        (Action::Link, Some(list)) => crate::link::read(list.split_terminator(';'), &command.options)?,
        _ => command.source(&Disk)?,
    };
    let mut compilation = chiaro::compile(&source, &[command.request()], &command.options, &Disk);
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
