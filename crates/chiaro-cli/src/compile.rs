//! `chiaro compile`

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use chiaro::disk::{self, Disk};
use chiaro::dxc::Command;
use chiaro::{Define, Form, Request, Source, Target};
use lexopt::prelude::*;

use crate::console::{self, Failure, Outcome};

const USAGE: &str = "\
Usage: chiaro compile FILE -o OUT... [OPTIONS] [-- DXC FLAGS]

FILE is HLSL, or IR text if it ends in .cir. The end of each OUT says what it is:
.dxil or .cso for DXIL, .spv for SPIR-V, .cir for IR text, .i for preprocessed source.

  -o, --output OUT       An output; give as many as you need
  -T, --profile PROFILE  Stage and shader model, such as ps_6_6 or lib_6_8
      --stage STAGE      pixel, vertex, compute, geometry, hull, domain, mesh or amplification
  -E, --entry NAME       The entry point [default: main]
  -D NAME[=VALUE]        Defines a macro
  -I FOLDER              Searches a folder for includes
  -O LEVEL               0 runs only the passes that the target needs [default: 3]
      --front-end-only   IR text is written before any pass
      --depfile FILE     Writes the included files as a Make rule
  -- DXC FLAGS           Any other option, as `chiaro dxc --help` spells it

With neither --profile nor --stage, the entry point's declaration gives the stage.
IR text and preprocessed source are for DXIL, unless -spirv is among the DXC flags.
";

pub fn run(arguments: &[OsString]) -> ExitCode {
    console::exit(compile(arguments))
}

fn compile(arguments: &[OsString]) -> Outcome {
    let mut halves = arguments.splitn(2, |argument| argument == "--");
    let mut parser = lexopt::Parser::from_args(halves.next().unwrap_or_default());
    let (mut command, mut outputs, mut ir) = (Command::default(), Vec::new(), Form::OptimisedIr);
    while let Some(argument) = parser.next()? {
        let options = &mut command.options;
        match argument {
            Short('o') | Long("output") => outputs.push(PathBuf::from(parser.value()?)),
            Short('T') | Long("profile") => options.set_profile(&parser.value()?.string()?)?,
            Long("stage") => options.set_stage(&parser.value()?.string()?)?,
            Short('E') | Long("entry") => options.hlsl.entry = parser.value()?.string()?,
            Short('D') => options.defines.push(Define::parse(&parser.value()?.string()?)),
            Short('I') => options.include_folders.push(parser.value()?.string()?),
            Short('O') => options.optimise = parser.value()?.parse::<u8>()? > 0,
            Long("front-end-only") => ir = Form::UnoptimisedIr,
            Long("depfile") => command.depfile = Some(parser.value()?.string()?),
            Short('h') | Long("help") => return console::print(USAGE),
            Value(input) if command.input.is_none() => command.input = Some(input.string()?),
            _ => return Err(argument.unexpected().into()),
        }
    }
    let flags = halves.flatten().map(|flag| flag.clone().string());
    command.extend_options(&flags.collect::<Result<Vec<_>, _>>()?, &Disk)?;
    let input = command.input.as_deref().ok_or("no input file")?;
    let product = outputs.first().ok_or("no output: name one with -o")?;
    let requests = outputs.iter().map(|path| request(path, command.target, ir)).collect::<Result<Vec<_>, _>>()?;

    let compilation = chiaro::compile(&Source::read(input, &Disk)?, &requests, &command.options, &Disk);
    console::report(&compilation.messages());
    if !compilation.succeeded() {
        return Err(Failure::Reported);
    }
    console::report(&command.notices());
    let sources = std::iter::once(input).chain(compilation.included.iter().map(String::as_str));
    let rule =
        command.depfile.is_some().then(|| chiaro::dxc::depfile(&product.to_string_lossy(), sources)).transpose()?;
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
