//! A plan handed to another scheduler.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use chiaro::command::{Command, Tool, join_arguments};
use chiaro::{Form, Request, Target, disk};

use crate::Settings;
use crate::digest::Digest;
use crate::inputs::{Inputs, Recorder};
use crate::plan::{Job, Plan};
use crate::run::in_parallel;
use crate::store::{write_if_changed, write_making_folder};

/// A job's binary, if its command names none.
fn output_name(plan: &Plan, job: Job, command: &Command) -> String {
    format!("permutations/{}.{}", plan.key(job), if command.target == Target::Dxil { "dxil" } else { "spv" })
}

/// Lists the binary of each job, in the form of the index.
fn write_index(plan: &Plan, outputs: &[String]) -> Result<(), String> {
    write_if_changed(
        &plan.own_file("permutations", "json"),
        crate::index::text(plan, false, outputs.iter().cloned().map(Some)).as_bytes(),
    )
}

/// Writes a Ninja file in which `program` compiles each permutation, and returns its path. Ninja must run in the folder
/// that the plan's paths start from.
pub fn emit_ninja(plan: &Plan, program: &Path) -> Result<PathBuf, String> {
    let inputs = Inputs::new(&plan.root);
    let output = match plan.output.strip_prefix(&plan.root) {
        Ok(relative) => relative.to_owned(),
        Err(_) => std::path::absolute(&plan.output).map_err(|error| error.to_string())?,
    };
    let within_output = |name: &str| output.join(name).to_string_lossy().into_owned();
    let program = program.to_string_lossy();
    let mut text = format!("builddir = {}\n\nrule compile\n", ninja_text(&within_output(""))?);
    let _ = writeln!(text, "  command = {} $tool @$out.rsp", ninja_text(&shell_word(&program))?);
    text += "  rspfile = $out.rsp\n  rspfile_content = $arguments\n  depfile = $dependencies\n  deps = gcc\n  description = $name\n";
    let (mut outputs, mut seen) = (Vec::new(), rustc_hash::FxHashSet::default());
    for &job in &plan.jobs {
        let command =
            plan.command(job, &Recorder::new(&inputs)).map_err(|fault| format!("{}: {fault}", plan.describe(job)))?;
        let (mut arguments, name) = (plan.arguments(job), output_name(plan, job, &command));
        let product = command.object_file.clone().unwrap_or_else(|| within_output(&name));
        let depfile = command.depfile.clone().unwrap_or_else(|| format!("{product}.d"));
        outputs.push(command.object_file.clone().unwrap_or(name));
        if !seen.insert(plan.key(job)) {
            continue;
        }
        let [output_flag, depfile_flag] = command.tool.file_flags();
        arguments.extend([output_flag.into(), product.clone(), depfile_flag.into(), depfile.clone()]);
        let input = command.input.ok_or_else(|| format!("{}: no input file", plan.describe(job)))?;
        let _ = writeln!(
            text,
            "\nbuild {}: compile {} | {}",
            ninja_path(&product)?,
            ninja_path(&input)?,
            ninja_path(&program)?
        );
        for (variable, value) in [
            ("tool", command.tool.name().into()),
            ("arguments", join_arguments(&arguments)),
            ("dependencies", depfile),
            ("name", plan.describe(job)),
        ] {
            let _ = writeln!(text, "  {variable} = {}", ninja_text(&value)?);
        }
    }
    write_index(plan, &outputs)?;
    let path = plan.own_file("build", "ninja");
    write_if_changed(&path, text.as_bytes()).map(|()| path)
}

fn ninja_text(text: &str) -> Result<String, String> {
    if text.contains(['\n', '\r']) { Err(format!("Ninja cannot spell {text:?}")) } else { Ok(text.replace('$', "$$")) }
}

fn ninja_path(path: &str) -> Result<String, String> {
    if path.contains('|') {
        return Err(format!("Ninja cannot spell the path {path:?}"));
    }
    Ok(ninja_text(path)?.replace(' ', "$ ").replace(':', "$:"))
}

fn shell_word(text: &str) -> String {
    if cfg!(windows) { join_arguments(&[text]) } else { format!("'{}'", text.replace('\'', r"'\''")) }
}

/// Writes each permutation as preprocessed source that needs no other file, and a list of the commands that compile
/// them from the output folder. It returns the list's path.
pub fn emit_jobs(plan: &Plan, settings: &Settings) -> Result<PathBuf, String> {
    let inputs = Inputs::new(&plan.root);
    let results = vec![OnceLock::new(); plan.jobs.len()];
    in_parallel(plan.jobs.len(), settings.threads, |number| {
        let job = plan.jobs[number];
        let _ = results[number]
            .set(emit_job(plan, job, &inputs).map_err(|fault| format!("{}: {fault}", plan.describe(job))));
    });
    let (lines, outputs): (String, Vec<String>) =
        results.into_iter().filter_map(OnceLock::into_inner).collect::<Result<_, _>>()?;
    write_index(plan, &outputs)?;
    std::fs::create_dir_all(plan.output.join("permutations")).map_err(|error| error.to_string())?;
    let path = plan.own_file("jobs", "txt");
    disk::write_file(&path, lines.as_bytes()).map(|()| path)
}

/// The job's line in the list, and its output.
fn emit_job(plan: &Plan, job: Job, inputs: &Inputs) -> Result<(String, String), String> {
    let files = Recorder::new(inputs);
    let command = plan.command(job, &files)?;
    let source = command.source(&files)?;
    let request = Request { target: command.target, form: Form::Preprocessed };
    let mut compilation = chiaro::compile(&source, &[request], &command.options, &files);
    let text = compilation.outputs.pop().ok_or_else(|| format!("\n{}", compilation.messages().trim_end()))?;
    // GLSL's stage may be in its extension.
    let extension = Path::new(source.name.trim_end_matches(".glsl")).extension().and_then(|text| text.to_str());
    let extension = if command.tool == Tool::Dxc { "hlsl" } else { extension.unwrap_or("glsl") };
    let name = format!("jobs/{}.{extension}", Digest::of([&text[..]]));
    write_making_folder(&plan.output.join(&name), &text)?;
    let output = output_name(plan, job, &command);
    let arguments = [&command.code_flags[..], &[command.tool.file_flags()[0].into(), output.clone(), name]].concat();
    Ok((format!("{} {}\n", command.tool.name(), join_arguments(&arguments)), output))
}
