//! Arguments to a [`Command`].

use chiaro_source::Files;

use super::table::{Effect, Flag, initial};
use super::{Action, Command, Tool, split_arguments};
use crate::hlsl::Version;
use crate::{Form, Source, Target};

const MOST_RESPONSE_FILES: usize = 256;

/// What is left to do when each flag has been obeyed.
struct Arguments {
    /// Each with whether it follows `-P`.
    inputs: Vec<(String, bool)>,
    /// The name of each flag.
    seen: Vec<&'static str>,
}

impl Command {
    /// Reads DXC's arguments. `files` gives `@response` files.
    pub fn parse(arguments: &[impl AsRef<str>], files: &dyn Files) -> Result<Command, String> {
        let mut command = Command::default();
        command.extend_as_dxc(arguments, files, true)?;
        if matches!(command.action, Action::Compile | Action::Link)
            && command.form != Form::Preprocessed
            && !command.has_profile
        {
            return Err("no target profile: give one with -T, such as -T ps_6_0".into());
        }
        Ok(command)
    }

    /// Reads any tool's arguments. It gives a command for each input, or one if there is none.
    pub fn parse_as(tool: Tool, arguments: &[impl AsRef<str>], files: &dyn Files) -> Result<Vec<Command>, String> {
        if tool == Tool::Dxc {
            return Command::parse(arguments, files).map(|command| vec![command]);
        }
        let mut shared = Command { tool, target: Target::Spirv, ..Command::default() };
        shared.options.optimise = false;
        let Arguments { inputs, .. } = shared.obey(arguments, files, true)?;
        shared.settle_debug();
        let named_by_input =
            shared.output_for_each_input || shared.action == Action::ListDependencies || tool == Tool::Glslang;
        if inputs.len() > 1 && (!named_by_input || shared.object_file.is_some() || shared.depfile.is_some()) {
            return Err("several inputs cannot share one output".into());
        }
        let for_input = |(input, _)| {
            let mut command = Command { input: Some(input), ..shared.clone() };
            command.reconcile_glsl(tool == Tool::Glslc)?;
            command.form = if command.action == Action::ListDependencies { Form::Preprocessed } else { command.form };
            Ok(command)
        };
        if inputs.is_empty() { Ok(vec![shared]) } else { inputs.into_iter().map(for_input).collect() }
    }

    /// Reads more arguments, for a caller that decides what is written. Flags that choose outputs are refused.
    pub fn extend_options(&mut self, arguments: &[impl AsRef<str>], files: &dyn Files) -> Result<(), String> {
        self.extend_as_dxc(arguments, files, false)
    }

    fn obey(
        &mut self,
        arguments: &[impl AsRef<str>],
        files: &dyn Files,
        may_choose_outputs: bool,
    ) -> Result<Arguments, String> {
        let arguments = expand_response_files(arguments, files)?;
        let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
        let (mut rest, mut seen, mut inputs) = (&arguments[..], Vec::new(), Vec::new());
        while let [argument, after @ ..] = rest {
            rest = after;
            let Some((flag, name, joined)) = recognise(self.tool, argument, files)? else {
                if !argument.trim().is_empty() {
                    inputs.push((argument.to_string(), seen.last() == Some(&"P")));
                    seen.push("");
                }
                continue;
            };
            let wanted = if joined.is_some() { 0 } else { flag.values.split_whitespace().count() };
            let (values, after) =
                rest.split_at_checked(wanted).ok_or_else(|| format!("{argument} needs {}", flag.values))?;
            if !self.tool.chooses_output(name) && !matches!(name, "D" | "I" | "D*" | "I*" | "-define-macro") {
                if values.iter().chain([argument]).any(|text| text.contains(['\n', '\r'])) {
                    return Err(format!("the value of -{name} has a line break"));
                }
                self.code_flags.extend([argument].into_iter().chain(values).map(|text| text.to_string()));
            }
            let values = if joined.is_some() { joined.as_slice() } else { values };
            rest = after;
            seen.push(name);
            if !may_choose_outputs && matches!(name, "Fd" | "Qpdb_in_private") {
                self.notice(
                    "debug-info",
                    format!("-{name}: no PDB is written here, so the output keeps what -Zi makes"),
                );
                continue;
            }
            if !may_choose_outputs && self.tool.chooses_output(name) {
                return Err(format!("-{name} chooses an output, which it cannot do here"));
            }
            match flag.effect {
                Effect::Honoured(obey) => {
                    obey(self, values).map_err(|fault| format!("-{}: {fault}", name.trim_end_matches(['=', '*'])))?
                }
                Effect::Ignored => {}
                Effect::Refused => return Err(format!("-{name} is refused: {}", flag.about)),
            }
        }
        Ok(Arguments { inputs, seen })
    }

    fn extend_as_dxc(
        &mut self,
        arguments: &[impl AsRef<str>],
        files: &dyn Files,
        may_choose_outputs: bool,
    ) -> Result<(), String> {
        let Arguments { inputs, seen } = self.obey(arguments, files, may_choose_outputs)?;
        match &inputs[..] {
            [] => {}
            [(input, _)] if self.input.is_none() => self.input = Some(input.into()),
            // The older spelling is `-P OUTPUT`.
            [(output, true), (input, _)] | [(input, _), (output, true)] if self.preprocessed_file.is_none() => {
                (self.input, self.preprocessed_file) = (Some(input.into()), Some(output.into()));
            }
            [.., (last, _)] => return Err(format!("'{last}' is a second input file")),
        }
        self.reconcile(&seen)
    }

    /// Settles what depends on several flags.
    fn reconcile(&mut self, seen: &[&str]) -> Result<(), String> {
        const EXCLUSIVE: [[&str; 2]; 6] = [
            ["Zpr", "Zpc"],
            ["Gfa", "Gfp"],
            ["Gec", "Ges"],
            ["pack-optimized", "pack-prefix-stable"],
            ["exports", "export-shaders-only"],
            ["enable-payload-qualifiers", "disable-payload-qualifiers"],
        ];
        if let Some([first, second]) = EXCLUSIVE.iter().find(|pair| pair.iter().all(|name| seen.contains(name))) {
            return Err(format!("-{first} and -{second} cannot be used together"));
        }
        if !self.options.spirv.shifts.is_empty() && !self.options.spirv.register_bindings.is_empty() {
            return Err("-fvk-bind-register cannot be used together with shifts".into());
        }
        if seen.contains(&"Gec") && !seen.contains(&"HV") {
            self.options.hlsl.version = Version::V2016;
        }
        // A part that is wanted in a file of its own has to be made, and is stripped afterwards.
        self.options.dxil.strip_reflection = self.stripped.contains(b"STAT") && self.reflection_file.is_none();
        self.options.dxil.strip_root_signature = self.stripped.contains(b"RTS0") && self.root_signature_file.is_none();
        self.settle_debug();
        self.check_debug();
        if self.action == Action::ListDependencies {
            self.form = Form::Preprocessed;
        }
        Ok(())
    }
}

/// A flag, the name of it that matched, and a value that is joined to it.
type Spelled<'a> = (&'static Flag, &'static str, Option<&'a str>);

/// The flag that an argument spells, unless it is an input.
fn recognise<'a>(tool: Tool, argument: &'a str, files: &dyn Files) -> Result<Option<Spelled<'a>>, String> {
    let Some(text) = argument.strip_prefix(|c| c == '-' || (c == '/' && tool == Tool::Dxc)) else { return Ok(None) };
    let text = if argument.starts_with("--") && tool == Tool::Dxc { &text[1..] } else { text };
    let same = |a: u8, b: u8| a == b || (matches!(a, b'-' | b'_') && matches!(b, b'-' | b'_'));
    let mut best: Option<Spelled> = None;
    let first = text.bytes().next().map_or(0, initial);
    for flag in tool.flags().iter().filter(|flag| flag.initials & first != 0) {
        for name in flag.names.split_ascii_whitespace() {
            let prefix = name.strip_suffix('*').unwrap_or(name);
            if prefix.len() > text.len() || !prefix.bytes().zip(text.bytes()).all(|(a, b)| same(a, b)) {
                continue;
            }
            let rest = &text[prefix.len()..];
            let always_joined = name.ends_with(['=', '*']);
            if rest.is_empty() && !always_joined {
                return Ok(Some((flag, name, None)));
            }
            let takes_one = !flag.values.is_empty() && !flag.values.contains(' ');
            let joined =
                if always_joined || name.len() <= 2 { Some(rest.trim_start()) } else { rest.strip_prefix(['=', ' ']) };
            if takes_one && joined.is_some() && best.is_none_or(|best| best.1.len() < name.len()) {
                best = Some((flag, name, joined));
            }
        }
    }
    match best {
        // `/Data/a.hlsl` is a path, not a macro called `ata/a.hlsl`.
        Some(_) if argument.starts_with('/') && matches!(files.read(argument), Ok(Some(_))) => Ok(None),
        None if argument.starts_with('-') || !text.contains(['/', '.']) => {
            Err(format!("unknown argument '{argument}'"))
        }
        found => Ok(found),
    }
}

fn expand_response_files(arguments: &[impl AsRef<str>], files: &dyn Files) -> Result<Vec<String>, String> {
    let mut pending: Vec<String> = arguments.iter().rev().map(|argument| argument.as_ref().to_owned()).collect();
    let (mut expanded, mut opened) = (Vec::with_capacity(pending.len()), 0);
    while let Some(argument) = pending.pop() {
        let Some(path) = argument.strip_prefix('@') else {
            expanded.push(argument);
            continue;
        };
        opened += 1;
        if opened > MOST_RESPONSE_FILES {
            return Err(format!("more than {MOST_RESPONSE_FILES} response files, at '{path}'"));
        }
        let source = Source::read(path, files)?;
        for (number, line) in source.file.lines().enumerate().collect::<Vec<_>>().into_iter().rev() {
            let more = split_arguments(line).map_err(|fault| format!("{path}:{}: {fault}", number + 1))?;
            pending.extend(more.into_iter().rev());
        }
    }
    Ok(expanded)
}
