//! The drop-ins for SPIRV-Tools, and the flags that they share.

pub mod assemble;
pub mod disassemble;
pub mod optimise;
pub mod validate;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use chiaro_spirv_words::TargetEnv;
use lexopt::Parser;
use lexopt::prelude::*;

use crate::console::{self, Failure};
use crate::streams::{Input, STANDARD};

/// What is left of a command line after the command's own flags.
#[derive(Default)]
pub struct Files {
    pub inputs: Vec<PathBuf>,
    pub output: Option<PathBuf>,
}

impl Files {
    /// Hands each flag, with its dashes, to `own`, which says whether it knows it.
    /// Gives nothing if the line only asked for help or the version.
    pub fn parse(
        arguments: &[OsString],
        usage: &[&str],
        mut own: impl FnMut(&str, &mut Parser) -> Result<bool, Failure>,
    ) -> Result<Option<Files>, Failure> {
        let (mut parser, mut files) = (Parser::from_args(arguments), Files::default());
        while let Some(argument) = parser.next()? {
            let flag = match argument {
                Short('h') | Long("help") => return console::print(usage.concat()).map(|()| None),
                Long("version") => return console::print(version()).map(|()| None),
                Short('o') | Long("output") => {
                    files.output = Some(parser.value()?.into());
                    continue;
                }
                Value(path) => {
                    files.inputs.push(path.into());
                    continue;
                }
                Short(letter) => format!("-{letter}"),
                Long(name) => format!("--{name}"),
            };
            if !own(&flag, &mut parser)? {
                return Err(format!("the flag '{flag}' is not supported").into());
            }
        }
        Ok(Some(files))
    }

    /// The only input. With none, it is standard input.
    pub fn input(&self) -> Result<Input, Failure> {
        match &self.inputs[..] {
            [] => Input::read(Path::new(STANDARD)),
            [path] => Input::read(path),
            _ => Err("more than one input file".into()),
        }
    }
}

fn environments() -> String {
    TargetEnv::all().map(|env| env.to_string()).collect::<Vec<_>>().join(" ")
}

fn version() -> String {
    format!("chiaro {}\nTargets: {}\n", chiaro::LONG_VERSION, environments())
}

/// The value of `--target-env`.
fn target_env(parser: &mut Parser) -> Result<TargetEnv, Failure> {
    let name = parser.value()?.string()?;
    Ok(TargetEnv::named(&name)
        .ok_or_else(|| format!("unknown environment '{name}': expected one of {}", environments()))?)
}

fn words(input: &Input) -> Result<Vec<u32>, Failure> {
    chiaro_spirv_words::to_words(&input.bytes).map_err(|error| input.fault(error))
}
