//! `chiaro spirv-val`

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use chiaro_spirv_val::{DescriptorLayout, Options};
use chiaro_spirv_words::Module;
use lexopt::Parser;
use lexopt::prelude::*;

use super::{Files, target_env, words};
use crate::console::{self, Failure, Outcome};
use crate::streams::{Input, STANDARD};

const USAGE: &str = "\
Usage: chiaro spirv-val [OPTIONS] [FILE | FOLDER]...

Validates SPIR-V, and reports every error. FILE defaults to `-`, standard input. A folder stands for its .spv files.
";

pub const FLAGS: &str = "
  --target-env ENV                    Adds the rules of an API, such as vulkan1.3 [default: spv1.6]
  --relax-block-layout                Vectors need only their components' alignment, as from Vulkan 1.1
  --uniform-buffer-standard-layout    Uniform buffers follow the rules of storage buffers
  --scalar-block-layout               Buffers need only scalar alignment
  --workgroup-scalar-block-layout     Workgroup blocks need only scalar alignment
  --skip-block-layout                 Offsets and strides are not checked
  --relax-logical-pointer             Logical pointers may be stored, returned and chosen between
  --relax-struct-store                A struct may be stored as another of the same layout
  --before-hlsl-legalization          Allows what HLSL front ends write before legalising
  --allow-localsizeid                 Allows LocalSizeId before Vulkan 1.3
  --allow-offset-texture-operand      Allows the image operand Offset outside gathers
  --allow-vulkan-32-bit-bitwise       Allows bit-field instructions on integers of any width
  --{buffer,image,sampler,tensor}-descriptor-layout SIZE:ALIGNMENT
  --max-{struct-members,struct-depth,local-variables,global-variables,switch-branches} N
  --max-{function-args,control-flow-nesting-depth,access-chain-indexes,id-bound} N
";

pub fn run(arguments: &[OsString]) -> ExitCode {
    console::exit(command(arguments))
}

fn command(arguments: &[OsString]) -> Outcome {
    let mut options = Options::default();
    let Some(files) = Files::parse(arguments, &[USAGE, FLAGS], |name, parser| flag(&mut options, name, parser))? else {
        return Ok(());
    };
    each_input(files, &["spv"], |input| validate(input, &options))
}

/// Checks every input, whether or not an earlier one fails. Folders are searched for files with these extensions.
pub fn each_input(files: Files, extensions: &[&str], check: impl Fn(&Input) -> Outcome) -> Outcome {
    if files.output.is_some() {
        return Err("validating writes no output, so it takes no -o".into());
    }
    let mut paths = if files.inputs.is_empty() { vec![STANDARD.into()] } else { Vec::new() };
    for path in files.inputs {
        let before = paths.len();
        match path.is_dir() {
            true => search(&path, extensions, &mut paths)
                .map_err(|error| format!("cannot search '{}': {error}", path.display()))?,
            false => paths.push(path),
        }
        paths[before..].sort();
    }
    let failures = paths.iter().map(|path| console::exit(Input::read(path).and_then(|input| check(&input))));
    if failures.filter(|&status| status != ExitCode::SUCCESS).count() == 0 { Ok(()) } else { Err(Failure::Reported) }
}

fn search(folder: &Path, extensions: &[&str], found: &mut Vec<PathBuf>) -> std::io::Result<()> {
    for entry in folder.read_dir()? {
        let entry = entry?;
        let path = entry.path();
        if entry.file_type()?.is_dir() {
            search(&path, extensions, found)?;
        } else if path.is_file() && extensions.iter().any(|&wanted| path.extension().is_some_and(|has| has == wanted)) {
            found.push(path);
        }
    }
    Ok(())
}

pub fn flag(options: &mut Options, name: &str, parser: &mut Parser) -> Result<bool, Failure> {
    let limits = &mut options.limits;
    let number = |parser: &mut Parser| parser.value()?.parse::<u32>();
    match name {
        "--target-env" => options.env = target_env(parser)?,
        "--relax-block-layout" => options.relax_block_layout = true,
        "--uniform-buffer-standard-layout" => options.uniform_buffer_standard_layout = true,
        "--scalar-block-layout" => options.scalar_block_layout = true,
        "--workgroup-scalar-block-layout" => options.workgroup_scalar_block_layout = true,
        "--skip-block-layout" => options.skip_block_layout = true,
        "--relax-logical-pointer" => options.relax_logical_pointer = true,
        "--relax-struct-store" => options.relax_struct_store = true,
        "--before-hlsl-legalization" => options.before_hlsl_legalization = true,
        "--allow-localsizeid" => options.allow_local_size_id = true,
        "--allow-offset-texture-operand" => options.allow_offset_texture_operand = true,
        "--allow-vulkan-32-bit-bitwise" => options.allow_any_width_bitwise = true,
        "--buffer-descriptor-layout" => options.buffer_descriptor = Some(descriptor_layout(parser)?),
        "--image-descriptor-layout" => options.image_descriptor = Some(descriptor_layout(parser)?),
        "--sampler-descriptor-layout" => options.sampler_descriptor = Some(descriptor_layout(parser)?),
        "--tensor-descriptor-layout" => options.tensor_descriptor = Some(descriptor_layout(parser)?),
        "--max-struct-members" => limits.struct_members = number(parser)?,
        "--max-struct-depth" => limits.struct_depth = number(parser)?,
        "--max-local-variables" => limits.local_variables = number(parser)?,
        "--max-global-variables" => limits.global_variables = number(parser)?,
        "--max-switch-branches" => limits.switch_branches = number(parser)?,
        "--max-function-args" => limits.function_arguments = number(parser)?,
        "--max-control-flow-nesting-depth" => limits.control_flow_depth = number(parser)?,
        "--max-access-chain-indexes" => limits.access_chain_indexes = number(parser)?,
        "--max-id-bound" => limits.id_bound = number(parser)?,
        _ => return Ok(false),
    }
    Ok(true)
}

fn descriptor_layout(parser: &mut Parser) -> Result<DescriptorLayout, Failure> {
    let text = parser.value()?.string()?;
    let layout = text.split_once(':').and_then(|(size, alignment)| {
        Some(DescriptorLayout { size: size.parse().ok()?, alignment: alignment.parse().ok()? })
    });
    let layout = layout.filter(|layout| layout.size > 0 && layout.alignment.is_power_of_two());
    Ok(layout.ok_or_else(|| format!("'{text}' is not SIZE:ALIGNMENT, with a power of 2 as the alignment"))?)
}

pub fn validate(input: &Input, options: &Options) -> Outcome {
    check(input, &Module::parse(&words(input)?).map_err(|error| input.fault(error))?, options)
}

/// Reports the errors of a module that came from `input`.
pub fn check(input: &Input, module: &Module, options: &Options) -> Outcome {
    let errors = chiaro_spirv_val::validate_module(module, options);
    input.report("error", &errors);
    if errors.is_empty() { Ok(()) } else { Err(Failure::Reported) }
}
