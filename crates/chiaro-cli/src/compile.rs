//! `chiaro compile`

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use chiaro::command::{Command, join_arguments, split_arguments};
use chiaro::disk::{self, Disk};
use chiaro::{Form, Options, Passes, Request, Source, Target};
use lexopt::prelude::*;

use crate::console::{self, Failure, Outcome};

const USAGE: &str = "\
Usage: chiaro compile FILE -o OUT... [OPTIONS] [-- DXC FLAGS]

FILE is HLSL, GLSL, ARB assembly, IR text, DXIL or SPIR-V. The end of each OUT says what it is:
.dxil or .cso for DXIL, .spv for SPIR-V, .cir for IR text, .i for preprocessed source.

  -o, --output OUT       An output; give as many as you need
  -T, --profile PROFILE  Stage and shader model, such as ps_6_6 or lib_6_8
      --stage STAGE      pixel, vertex, compute, geometry, hull, domain, mesh or amplification
  -E, --entry NAME       The entry point [default: main]
  -D NAME[=VALUE]        Defines a macro
  -I FOLDER              Searches a folder for includes
  -O LEVEL               0 runs only the passes that the target needs [default: 3]
      --floats-only      An ARB program gets no integer or Boolean values
      --front-end-only   IR text is written before any pass
      --stop-after PASS  IR text is written after a pass, and compiling it runs the rest
      --passes A,B       Runs these passes in place of the pipeline
      --print-after PASS Prints the IR after a pass
      --list-passes      Prints the pipeline
      --depfile FILE     Writes the included files as a Make rule
  -- DXC FLAGS           Any other option, as `chiaro dxc --help` spells it

With neither --profile nor --stage, the entry point's declaration gives the stage.
IR text and preprocessed source are for DXIL, unless -spirv is among the DXC flags.
";

/// Starts the last line of IR text, which has the flags that a compile from it starts with.
const RECORDED_FLAGS: &str = "; flags: ";

pub fn run(arguments: &[OsString]) -> ExitCode {
    console::exit(compile(arguments))
}

fn compile(arguments: &[OsString]) -> Outcome {
    let mut halves = arguments.splitn(2, |argument| argument == "--");
    let mut parser = lexopt::Parser::from_args(halves.next().unwrap_or_default());
    let (mut command, mut outputs, mut ir) = (Command::default(), Vec::new(), Form::OptimisedIr);
    let mut flags = Vec::new();
    while let Some(argument) = parser.next()? {
        let passes = &mut command.options.passes;
        match argument {
            Short('o') | Long("output") => outputs.push(PathBuf::from(parser.value()?)),
            Short('T') | Long("profile") => flags.extend(["-T".into(), parser.value()?.string()?]),
            Long("stage") => flags.extend(["-T".into(), Options::profile_of_stage(&parser.value()?.string()?)?]),
            Long("entry") => flags.extend(["-E".into(), parser.value()?.string()?]),
            Short(flag @ ('E' | 'D' | 'I')) => flags.extend([format!("-{flag}"), parser.value()?.string()?]),
            Short('O') => flags.push(format!("-O{}", parser.value()?.parse::<u8>()?)),
            Long("depfile") => command.depfile = Some(parser.value()?.string()?),
            Long("floats-only") => command.options.floats_only = true,
            Long("front-end-only") => ir = Form::UnoptimisedIr,
            Long("passes") => {
                passes.list = Some(parser.value()?.string()?.split_terminator(',').map(Into::into).collect())
            }
            Long("stop-after") => passes.stop_after = Some(parser.value()?.string()?),
            Long("print-after") => passes.print_after.push(parser.value()?.string()?),
            Long("list-passes") => {
                return console::print(
                    Passes::all().map(|(name, about)| format!("{name:14} {about}\n")).collect::<String>(),
                );
            }
            Short('h') | Long("help") => return console::print(USAGE),
            Value(input) if command.input.is_none() => command.input = Some(input.string()?),
            _ => return Err(argument.unexpected().into()),
        }
    }
    for flag in halves.flatten() {
        flags.push(flag.clone().string()?);
    }
    let input = &*command.input.clone().ok_or("no input file")?;
    let source = Source::new(input, disk::read_file(input)?);
    if let Some(line) = source.file.text().lines().next_back().and_then(|last| last.strip_prefix(RECORDED_FLAGS)) {
        command.extend_options(&split_arguments(line)?, &Disk)?;
    }
    command.extend_options(&flags, &Disk)?;
    let product = outputs.first().ok_or("no output: name one with -o")?;
    let requests = outputs.iter().map(|path| request(path, command.target, ir)).collect::<Result<Vec<_>, _>>()?;

    let mut compilation = chiaro::compile(&source, &requests, &command.options, &Disk);
    compilation.snapshots.iter().try_for_each(|(pass, text)| console::print(format!("; after {pass}\n{text}")))?;
    console::report(&compilation.messages());
    if !compilation.succeeded() {
        return Err(Failure::Reported);
    }
    console::report(&command.notices());
    for (output, _) in compilation.outputs.iter_mut().zip(&requests).filter(|(_, request)| request.form == ir) {
        output.extend(format!("{RECORDED_FLAGS}{}\n", join_arguments(&command.code_flags)).bytes());
    }
    let sources = std::iter::once(input).chain(compilation.included.iter().map(String::as_str));
    let rule =
        command.depfile.is_some().then(|| chiaro::command::depfile(&product.to_string_lossy(), sources)).transpose()?;
    let depfile = command.depfile.as_deref().map(Path::new).zip(rule.as_deref().map(str::as_bytes));
    let files = outputs.iter().map(PathBuf::as_path).zip(compilation.outputs.iter().map(Vec::as_slice));
    Ok(disk::write_files(files.chain(depfile))?)
}

/// What the name of an output asks for.
fn request(path: &Path, target: Target, ir: Form) -> Result<Request, String> {
    match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("dxil" | "cso") => Ok(Request::DXIL),
        Some("spv") => Ok(Request::SPIRV),
        Some("cir") => Ok(Request { target, form: ir }),
        Some("i") => Ok(Request { target, form: Form::Preprocessed }),
        _ => Err(format!("cannot tell what '{}' is to be: end it in .dxil, .spv, .cir or .i", path.display())),
    }
}
