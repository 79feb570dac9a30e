//! `chiaro spirv-opt`

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use chiaro_spirv_words::{Edit, Module, NumberType, to_bytes};
use lexopt::Parser;
use lexopt::prelude::*;

use super::{Files, validate, words};
use crate::console::{self, Failure, Outcome};
use crate::streams::{self, Input};

const USAGE: &str = "\
Usage: chiaro spirv-opt [OPTIONS] [FILE] -o OUT

Validates SPIR-V, then runs these in the order given. FILE defaults to `-`, the standard stream.

  -O, -Os                             The compiler's optimiser; most single passes of spirv-opt also mean this
  --legalize-hlsl                     Only the passes that make an HLSL front end's output legal
  -Oconfig=FILE                       The flags in a file, one to a line
  --set-spec-const-default-value \"ID:VALUE ...\"
  --freeze-spec-const                 Specialisation constants become constants
  --fold-spec-const-op-composite      Evaluates the specialisation constants that are made of constants
  --strip-debug                       Removes names, sources, lines and debug information
  --strip-nonsemantic                 Removes non-semantic instructions and reflection decorations
  --eliminate-dead-functions          Removes the functions that no entry point or export reaches
  --compact-ids                       Renumbers ids from 1

  --skip-validation                   Does not validate before edits; the optimiser always needs a valid module
  --validate-after-all                Validates after each step too
";

/// spirv-opt's passes that only improve code, as the optimiser does.
const IMPROVEMENTS: &str = "ccp cfg-cleanup code-sink combine-access-chains convert-local-access-chains \
    copy-propagate-arrays eliminate-dead-branches eliminate-dead-code-aggressive eliminate-dead-const \
    eliminate-dead-inserts eliminate-dead-variables eliminate-insert-extract eliminate-local-multi-store \
    eliminate-local-single-block eliminate-local-single-store if-conversion inline-entry-points-exhaustive \
    inline-entry-points-opaque local-redundancy-elimination loop-invariant-code-motion loop-unroll merge-blocks \
    private-to-local reduce-load-size redundancy-elimination remove-duplicates scalar-replacement \
    simplify-instructions ssa-rewrite strength-reduction unify-const vector-dce wrap-opkill merge-return";

#[derive(PartialEq)]
enum Step {
    Edit(Edit),
    Optimise,
    Legalise,
}

#[derive(Default)]
struct Plan {
    steps: Vec<Step>,
    rules: chiaro_spirv_val::Options,
    skip_validation: bool,
    validate_each: bool,
    /// Whether unused resources and specialisation constants stay.
    preserve: bool,
}

pub fn run(arguments: &[OsString]) -> ExitCode {
    console::exit(command(arguments))
}

fn command(arguments: &[OsString]) -> Outcome {
    let mut plan = Plan::default();
    let Some(files) = Files::parse(arguments, &[USAGE, validate::FLAGS], |name, parser| plan.flag(name, parser, true))?
    else {
        return Ok(());
    };
    let output = files.output.as_deref().ok_or("no output: name one with -o")?;
    streams::write(output, &to_bytes(&plan.apply(&files.input()?)?))
}

impl Plan {
    fn flag(&mut self, name: &str, parser: &mut Parser, may_include: bool) -> Result<bool, Failure> {
        let step = match name {
            "-O" => match parser.optional_value().map(ValueExt::string).transpose()?.as_deref() {
                None | Some("s") => Step::Optimise,
                Some(rest) => match rest.strip_prefix("config=").filter(|_| may_include) {
                    Some(path) => return self.include(Path::new(path)).map(|()| true),
                    None => return Err(format!("the flag '-O{rest}' is not supported here").into()),
                },
            },
            "--legalize-hlsl" => Step::Legalise,
            "--set-spec-const-default-value" => {
                Step::Edit(Edit::SetSpecDefaults(defaults(&parser.value()?.string()?)?))
            }
            "--freeze-spec-const" => Step::Edit(Edit::FreezeSpecConstants),
            "--fold-spec-const-op-composite" => Step::Edit(Edit::FoldSpecConstants),
            "--strip-debug" => Step::Edit(Edit::StripDebug),
            "--strip-nonsemantic" | "--strip-reflect" => Step::Edit(Edit::StripNonSemantic),
            "--eliminate-dead-functions" => Step::Edit(Edit::EliminateDeadFunctions),
            "--compact-ids" => Step::Edit(Edit::CompactIds),
            _ if IMPROVEMENTS.split(' ').any(|pass| name.strip_prefix("--") == Some(pass)) => {
                // A pass's threshold changes only how hard it tries.
                parser.optional_value();
                Step::Optimise
            }
            _ => return self.setting(name, parser),
        };
        if self.steps.last() != Some(&step) {
            self.steps.push(step);
        }
        Ok(true)
    }

    fn setting(&mut self, name: &str, parser: &mut Parser) -> Result<bool, Failure> {
        match name {
            "--skip-validation" => self.skip_validation = true,
            "--validate-after-all" => self.validate_each = true,
            "--preserve-bindings" | "--preserve-interface" | "--preserve-spec-constants" => self.preserve = true,
            _ => return validate::flag(&mut self.rules, name, parser),
        }
        Ok(true)
    }

    fn include(&mut self, path: &Path) -> Outcome {
        let text = String::from_utf8(Input::read(path)?.bytes)?;
        let lines = text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
        let flags: Vec<OsString> = lines.map(Into::into).collect();
        let files = Files::parse(&flags, &[USAGE], |name, parser| self.flag(name, parser, false))?;
        match files {
            Some(Files { inputs, output: None }) if inputs.is_empty() => Ok(()),
            _ => Err(format!("'{}' can hold only passes and their options", path.display()).into()),
        }
    }

    fn apply(mut self, input: &Input) -> Result<Vec<u32>, Failure> {
        let lifts = self.steps.iter().any(|step| !matches!(step, Step::Edit(_)));
        self.rules.before_hlsl_legalization |= self.steps.contains(&Step::Legalise);
        self.rules.skip_block_layout |= self.skip_validation;
        let (mut words, mut validates) = (words(input)?, lifts || !self.skip_validation);
        // The last turn has no step: it is for checking the result, or an input that has no steps.
        for step in self.steps.iter().map(Some).chain((self.validate_each || self.steps.is_empty()).then_some(None)) {
            let module = Module::parse(&words).map_err(|error| input.fault(error))?;
            if std::mem::replace(&mut validates, self.validate_each) {
                validate::check(input, &module, &self.rules)?;
            }
            words = match step {
                None => break,
                Some(Step::Edit(edit)) => edit.apply(&module).map_err(|error| input.fault(error))?,
                Some(step) => {
                    let (words, warnings) = chiaro::optimise_spirv(&words, *step == Step::Optimise, self.preserve)
                        .map_err(|error| input.fault(error))?;
                    input.report("warning", warnings);
                    words
                }
            };
        }
        Ok(words)
    }
}

/// Reads `ID:VALUE ID:VALUE ...`.
fn defaults(text: &str) -> Result<Vec<(u32, String)>, String> {
    let mut pairs = Vec::new();
    for pair in text.split_whitespace() {
        let (id, value) = pair
            .split_once(':')
            .filter(|(_, value)| !value.is_empty())
            .ok_or_else(|| format!("'{pair}' is not ID:VALUE"))?;
        pairs.push((NumberType::U32.parse(id.as_bytes())? as u32, value.to_owned()));
    }
    pairs.sort();
    match pairs.windows(2).find(|next| next[0].0 == next[1].0) {
        Some(twice) => Err(format!("SpecId {} has two values", twice[0].0)),
        None => Ok(pairs),
    }
}
