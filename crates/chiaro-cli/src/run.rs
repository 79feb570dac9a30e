//! `chiaro run`

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use chiaro::command::Command;
use chiaro::disk::{self, Disk};
use chiaro::{Language, Options, Source, Target};
use chiaro_run::{Json, Settings};
use lexopt::prelude::*;

use crate::console::{self, Failure, Outcome};

const USAGE: &str = "\
Usage: chiaro run FILE [--inputs IN.json] [OPTIONS] [-- DXC FLAGS]

Runs one vertex, one fragment or a compute dispatch on the CPU, and prints the results as JSON.

      --inputs IN.json    An object with the stage's inputs, uniforms and resources, by name
      --groups X[,Y[,Z]]  The size of the dispatch [default: 1]
      --wave-size N       The lanes in a wave [default: 32]
      --max-turns N       The loop turns and calls that one group may make [default: 1048576]
  -O LEVEL                Above 0, the optimiser may remove a fault [default: 0]
  -T, --stage, -E, -D, -I, -- DXC FLAGS
                          As for `chiaro compile`
";

pub fn run(arguments: &[OsString]) -> ExitCode {
    console::exit(execute(arguments))
}

fn execute(arguments: &[OsString]) -> Outcome {
    let mut halves = arguments.splitn(2, |argument| argument == "--");
    let mut parser = lexopt::Parser::from_args(halves.next().unwrap_or_default());
    let (mut input, mut inputs, mut settings) = (None, None, Settings::default());
    let mut flags = vec!["-O0".to_owned()];
    while let Some(argument) = parser.next()? {
        match argument {
            Long("inputs") => inputs = Some(PathBuf::from(parser.value()?)),
            Long("groups") => settings.groups = groups(&parser.value()?.string()?)?,
            Long("wave-size") => settings.wave_size = parser.value()?.parse()?,
            Long("max-turns") => settings.max_turns = parser.value()?.parse()?,
            Short('T') | Long("profile") => flags.extend(["-T".into(), parser.value()?.string()?]),
            Long("stage") => flags.extend(["-T".into(), Options::profile_of_stage(&parser.value()?.string()?)?]),
            Long("entry") => flags.extend(["-E".into(), parser.value()?.string()?]),
            Short(flag @ ('E' | 'D' | 'I')) => flags.extend([format!("-{flag}"), parser.value()?.string()?]),
            Short('O') => flags[0] = format!("-O{}", parser.value()?.parse::<u8>()?),
            Short('h') | Long("help") => return console::print(USAGE),
            Value(file) if input.is_none() => input = Some(file.string()?),
            _ => return Err(argument.unexpected().into()),
        }
    }
    for flag in halves.flatten() {
        flags.push(flag.clone().string()?);
    }
    let mut command = Command::default();
    command.extend_options(&flags, &Disk)?;
    let input = input.ok_or("no input file")?;
    let source = Source::new(&input, disk::read_file(&input)?);
    let inputs = inputs.map_or(Ok(serde_json::json!({})), read_json)?;

    // OpenGL's languages keep their own names and conventions on the way to SPIR-V.
    let is_arb = source.language == Language::Arb;
    let target = if is_arb || matches!(source.language, Language::Glsl(_)) { Target::Spirv } else { command.target };
    let (module, compilation) = chiaro::lower(&source, target, &command.options, &Disk);
    console::report(&compilation.messages());
    (settings.entry, settings.semantic_names) = (Some(command.options.hlsl.entry), !is_arb);
    let outcome = chiaro_run::run(module.ok_or(Failure::Reported)?, &inputs, &settings, &Default::default());
    let mut outcome = outcome.map_err(|fault| {
        console::report(&compilation.sources.render(&fault).to_string());
        Failure::Reported
    })?;
    for key in outcome.unused_inputs {
        console::report(&format!("chiaro: warning: nothing reads the input {}\n", Json::from(key)));
    }
    // Every ARB result has four lanes, even those of which only one counts.
    for result in outcome.results.as_object_mut().into_iter().flat_map(|results| results.values_mut()) {
        if is_arb && (result.is_number() || result.is_string()) {
            *result = vec![result.take(); 4].into();
        }
    }
    console::print(format!("{}\n", outcome.results))
}

fn groups(text: &str) -> Result<[u32; 3], String> {
    let sizes = text.split(',').map(|size| size.parse::<u16>().ok()).collect::<Option<Vec<_>>>();
    let sizes = sizes.filter(|sizes| sizes.len() <= 3).ok_or("--groups takes one to three numbers up to 65535")?;
    Ok(std::array::from_fn(|axis| sizes.get(axis).map_or(1, |&size| size.into())))
}

fn read_json(path: PathBuf) -> Result<Json, String> {
    let bytes = std::fs::read(&path).map_err(|error| format!("cannot read '{}': {error}", path.display()))?;
    serde_json::from_slice(&bytes).map_err(|error| format!("'{}' is not JSON: {error}", path.display()))
}
