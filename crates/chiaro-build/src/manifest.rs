//! A plan from `shaders.toml`.

use std::ops::Range;
use std::path::{Component, Path};
use std::sync::Arc;

use chiaro::command::Command;
use chiaro::disk::Disk;
use chiaro::{Options, Source};
use chiaro_source::{Budget, Diagnostic, Loc, Result, SourceMap, Span};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::inputs::{Inputs, Recorder};
use crate::plan::{Axis, Group, Job, MOST_JOBS, Plan, ShaderName, choices};

type Value<'a> = Spanned<DeValue<'a>>;

/// Keys that hold for every shader at the top, and for one in its table.
const SHARED_KEYS: [&str; 8] =
    ["entries", "profiles", "targets", "include", "defines", "flags", "dxil-flags", "spirv-flags"];
const TOP_KEYS: [&str; 2] = ["output", "shader"];
const SHADER_KEYS: [&str; 3] = ["files", "axes", "exclude"];
const TARGETS: [&str; 2] = ["dxil", "spirv"];

impl Plan {
    /// Reads a manifest. Its paths start from its own folder. An error is ready to print.
    pub fn from_manifest(path: &Path) -> std::result::Result<Plan, String> {
        let Source { name, file, .. } =
            Source::read(&path.to_string_lossy(), &Disk).map_err(|fault| format!("error: {fault}\n"))?;
        let mut sources = SourceMap::default();
        let plan =
            sources.add(name.into(), file.clone(), None, &Budget::default()).and_then(|_| read(path, file.text()));
        plan.map_err(|fault| sources.render(&fault).to_string())
    }
}

/// The manifest is the first file of its source map, so it starts at offset 1.
fn error(at: Range<usize>, message: impl Into<String>) -> Box<Diagnostic> {
    Diagnostic::error(Span { start: at.start as u32 + 1, end: at.end as u32 + 1 }, message)
}

fn read(path: &Path, text: &str) -> Result<Plan> {
    let top =
        DeTable::parse(text).map_err(|fault| error(fault.span().unwrap_or_default(), fault.message()))?.into_inner();
    check_keys(&top, &TOP_KEYS)?;
    let root = path.parent().unwrap_or(Path::new(""));
    let output = root.join(top.get("output").map(string).transpose()?.unwrap_or("out"));
    let mut plan = Plan {
        root: root.to_owned(),
        output,
        origin: path.to_owned(),
        groups: Vec::new(),
        jobs: Vec::new(),
        shard: None,
    };
    let shaders = top.get("shader").ok_or_else(|| Diagnostic::error(Loc(1), "the manifest has no [[shader]] table"))?;
    let mut considered = 0;
    for shader in items(shaders) {
        Shader { top: &top, own: table(shader)?, at: shader.span() }.add_to(&mut plan, &mut considered)?;
    }
    Ok(plan)
}

struct Shader<'a> {
    top: &'a DeTable<'a>,
    own: &'a DeTable<'a>,
    at: Range<usize>,
}

/// For some axes, the values that must all be chosen for a permutation to be left out.
type Exclusion = Vec<(usize, Vec<usize>)>;

impl<'a> Shader<'a> {
    fn add_to(&self, plan: &mut Plan, considered: &mut u64) -> Result<()> {
        check_keys(self.own, &SHADER_KEYS)?;
        let axes: Arc<[Axis]> = self.axes()?.into();
        let exclusions = self.exclusions(&axes)?;
        let (files, variants) = (self.files(&plan.root)?, self.variants(&plan.root)?);
        let permutations = axes.iter().fold(1u64, |count, axis| count.saturating_mul(axis.values.len() as u64));
        *considered = considered.saturating_add(permutations.saturating_mul((files.len() * variants.len()) as u64));
        if *considered > MOST_JOBS {
            return Err(error(self.at.clone(), format!("more than {MOST_JOBS} permutations")));
        }
        let kept = (0..permutations as u32).filter(|&permutation| {
            let chosen = choices(&axes, permutation);
            !exclusions.iter().any(|rule| rule.iter().all(|(axis, values)| values.contains(&chosen[*axis])))
        });
        let kept: Vec<u32> = kept.collect();
        for file in &files {
            for (name, flags) in &variants {
                let group = plan.groups.len() as u32;
                plan.jobs.extend(kept.iter().map(|&permutation| Job { group, permutation }));
                // No file's name may be read as a flag or as a response file.
                let input = if file.starts_with(['-', '@']) { format!("./{file}") } else { file.clone() };
                let name = ShaderName { file: file.clone(), ..name.clone() };
                plan.groups.push(Group::Shader { name, flags: [&flags[..], &[input]].concat(), axes: axes.clone() });
            }
        }
        Ok(())
    }

    /// The shader's own values for a key, or else those at the top.
    fn either(&self, key: &str) -> Result<Option<&'a [Value<'a>]>> {
        match self.own.get(key).or(self.top.get(key)) {
            Some(value) if items(value).is_empty() => Err(error(value.span(), format!("'{key}' is empty"))),
            value => Ok(value.map(items)),
        }
    }

    /// The value at the top, then the shader's own.
    fn both(&self, key: &str) -> impl Iterator<Item = &'a Value<'a>> + use<'a> {
        self.top.get(key).into_iter().chain(self.own.get(key))
    }

    fn missing(&self, key: &str) -> Box<Diagnostic> {
        error(self.at.clone(), format!("this shader has no '{key}'"))
    }

    fn files(&self, root: &Path) -> Result<Vec<String>> {
        let root: std::path::PathBuf = root.components().filter(|part| *part != Component::CurDir).collect();
        let mut files = Vec::new();
        for value in self.either("files")?.ok_or_else(|| self.missing("files"))? {
            let pattern = string(value)?.replace('\\', "/");
            let full = Path::new(&glob::Pattern::escape(&root.to_string_lossy())).join(&pattern);
            let found = glob::glob(&full.to_string_lossy()).map_err(|fault| error(value.span(), fault.msg))?;
            let before = files.len();
            for path in found {
                let path = path.map_err(|fault| error(value.span(), fault.to_string()))?;
                if path.is_file() {
                    let relative = path.strip_prefix(&root).ok().filter(|_| Path::new(&pattern).is_relative());
                    files.push(relative.unwrap_or(&path).to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"));
                }
            }
            if files.len() == before {
                return Err(error(value.span(), format!("no file matches '{pattern}'")));
            }
        }
        files.sort();
        files.dedup();
        Ok(files)
    }

    /// The flags for each entry, profile and target.
    fn variants(&self, root: &Path) -> Result<Vec<(ShaderName, Vec<String>)>> {
        let entries =
            self.either("entries")?.map_or(Ok(vec!["main"]), |entries| entries.iter().map(string).collect())?;
        let profiles = self.either("profiles")?.ok_or_else(|| self.missing("profiles"))?;
        let targets =
            self.either("targets")?.map_or(Ok(vec!["dxil"]), |targets| targets.iter().map(target).collect())?;
        let mut variants = Vec::new();
        for target in targets {
            let flags = self.flags(target, root)?;
            for value in profiles {
                let profile = string(value)?;
                Options::for_profile(profile).map_err(|fault| error(value.span(), fault))?;
                for &entry in &entries {
                    let name = ShaderName { file: String::new(), entry: entry.into(), profile: profile.into(), target };
                    let own = ["-T", profile, "-E", entry].map(str::to_owned);
                    variants.push((name, [&flags[..], &own].concat()));
                }
            }
        }
        Ok(variants)
    }

    fn flags(&self, target: &str, root: &Path) -> Result<Vec<String>> {
        let mut flags = Vec::new();
        let inputs = Inputs::new(root);
        for list in self.both("flags").chain(self.both(&format!("{target}-flags"))) {
            for flag in items(list) {
                flags.push(string(flag)?.to_owned());
            }
            let mut command = Command::default();
            command.extend_options(&flags, &Recorder::new(&inputs)).map_err(|fault| error(list.span(), fault))?;
            if let Some(input) = command.input {
                return Err(error(list.span(), format!("'{input}' is not a flag")));
            }
            if command.target != chiaro::Target::Dxil {
                return Err(error(list.span(), "ask for SPIR-V with 'targets', not with -spirv"));
            }
        }
        flags.extend((target == "spirv").then(|| "-spirv".to_owned()));
        for folder in self.both("include").flat_map(items) {
            flags.extend(["-I".to_owned(), string(folder)?.to_owned()]);
        }
        let mut defines = std::collections::BTreeMap::new();
        for table in self.both("defines").map(table) {
            for (name, value) in table? {
                defines.insert(macro_name(name)?, define(value)?);
            }
        }
        let on_an_axis = |name: &str| self.own.get("axes").is_some_and(|axes| axes.get_ref().get(name).is_some());
        let defines = defines.into_iter().filter(|(name, _)| !on_an_axis(name));
        flags.extend(defines.filter_map(|(name, value)| Some(format!("-D{name}={}", value?))));
        Ok(flags)
    }

    /// The axes, in the order in which they are written.
    fn axes(&self) -> Result<Vec<Axis>> {
        let mut written: Vec<_> = self.own.get("axes").map(table).transpose()?.into_iter().flatten().collect();
        written.sort_by_key(|(name, _)| name.span().start);
        let axis = |(name, list): (_, &Value)| {
            let values: Vec<_> = items(list).iter().map(define).collect::<Result<_>>()?;
            if values.is_empty() || values.iter().collect::<std::collections::BTreeSet<_>>().len() < values.len() {
                return Err(error(list.span(), "an axis needs one or more values, all different"));
            }
            Ok(Axis { name: macro_name(name)?.to_owned(), values })
        };
        written.into_iter().map(axis).collect()
    }

    fn exclusions(&self, axes: &[Axis]) -> Result<Vec<Exclusion>> {
        let names: Vec<&str> = axes.iter().map(|axis| axis.name.as_str()).collect();
        let mut exclusions = Vec::new();
        for rule in self.own.get("exclude").into_iter().flat_map(items) {
            let mut exclusion = Exclusion::new();
            for (name, list) in table(rule)? {
                let axis = position("axis", name.get_ref(), &names, name.span())?;
                let choice = |value: &Value| {
                    let wanted = define(value)?;
                    let found = axes[axis].values.iter().position(|value| *value == wanted);
                    found.ok_or_else(|| {
                        error(value.span(), format!("this is not a value of the axis '{}'", names[axis]))
                    })
                };
                exclusion.push((axis, items(list).iter().map(choice).collect::<Result<_>>()?));
            }
            if exclusion.is_empty() {
                return Err(error(rule.span(), "an empty exclusion would leave out everything"));
            }
            exclusions.push(exclusion);
        }
        Ok(exclusions)
    }
}

fn check_keys(table: &DeTable, own: &[&str]) -> Result<()> {
    let known = [own, &SHARED_KEYS].concat();
    table.keys().try_for_each(|key| position("key", key.get_ref(), &known, key.span()).map(drop))
}

/// Where a name is among the `known`. The error offers the nearest.
fn position(what: &str, name: &str, known: &[&str], at: Range<usize>) -> Result<usize> {
    known.iter().position(|known| *known == name).ok_or_else(|| {
        let nearest =
            known.iter().max_by(|a, b| strsim::jaro_winkler(name, a).total_cmp(&strsim::jaro_winkler(name, b)));
        let hint = nearest.map(|nearest| format!("; the nearest is '{nearest}'")).unwrap_or_default();
        error(at, format!("unknown {what} '{name}'{hint}"))
    })
}

/// The elements of an array, or a lone value.
fn items<'a>(value: &'a Value<'a>) -> &'a [Value<'a>] {
    value.get_ref().as_array().map_or(std::slice::from_ref(value), |array| array)
}

fn expected(what: &str, value: &Value) -> Box<Diagnostic> {
    error(value.span(), format!("expected {what}, found this {}", value.get_ref().type_str()))
}

fn table<'a>(value: &'a Value<'a>) -> Result<&'a DeTable<'a>> {
    value.get_ref().as_table().ok_or_else(|| expected("a table", value))
}

fn string<'a>(value: &'a Value<'a>) -> Result<&'a str> {
    match value.get_ref().as_str() {
        Some(text) if text.contains(['\0', '\n', '\r']) => Err(error(value.span(), "this must be one line of text")),
        text => text.ok_or_else(|| expected("a string", value)),
    }
}

fn target(value: &Value) -> Result<&'static str> {
    Ok(TARGETS[position("target", string(value)?, &TARGETS, value.span())?])
}

fn macro_name<'a>(name: &'a Spanned<std::borrow::Cow<str>>) -> Result<&'a str> {
    chiaro::command::identifier(name.get_ref()).map_err(|fault| error(name.span(), fault))
}

/// The value of a macro. `true` is 1, and `false` leaves it undefined.
fn define(value: &Value) -> Result<Option<String>> {
    Ok(match value.get_ref() {
        DeValue::Boolean(defined) => defined.then(|| "1".to_owned()),
        DeValue::Integer(number) => match i64::from_str_radix(number.as_str(), number.radix()) {
            Ok(number) => Some(number.to_string()),
            Err(fault) => return Err(error(value.span(), fault.to_string())),
        },
        DeValue::Float(number) => Some(number.as_str().to_owned()),
        DeValue::String(_) => Some(string(value)?.to_owned()),
        _ => return Err(expected("a string, a number or a boolean", value)),
    })
}
