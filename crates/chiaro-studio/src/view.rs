//! One compile, as the JSON that the page shows.

use std::collections::BTreeMap;

use chiaro::command::Command;
use chiaro::{Form, Language, Passes, Request, Source, SourceMap, Step, Target, disk};
use chiaro_ir::{Module, Op};
use chiaro_source::Loc;
use serde_json::{Value, json};

use crate::listing::Listing;

/// `wanted` may have a `target`, a list of `passes`, edited `ir` to start from, and the number of the `step` to show.
/// It gives the view, and the files that were included.
pub fn compile(command: &Command, wanted: &Value) -> Result<(Value, Vec<String>), String> {
    let input = command.input.as_deref().ok_or("no input file")?;
    let source = match wanted["ir"].as_str() {
        Some(text) => Source { language: Language::Ir, ..Source::new("edited IR", text) },
        None => Source::new(input, disk::read_file(input)?),
    };
    let target = match wanted["target"].as_str() {
        Some("spirv") => Target::Spirv,
        Some(_) => Target::Dxil,
        None if matches!(source.language, Language::Glsl(_) | Language::Spirv(_)) => Target::Spirv,
        None => command.target,
    };
    let mut options = command.options.clone();
    options.passes.list = wanted["passes"]
        .as_array()
        .map(|names| names.iter().filter_map(|name| Some(name.as_str()?.to_owned())).collect());
    let shown = wanted["step"].as_u64().map_or(usize::MAX, |step| step as usize);

    let (mut steps, mut last) = (Vec::new(), Module::default());
    let (mut before, mut after) = (None, None);
    let mut observe = |Step { name, module, time }: Step| {
        if steps.len() <= shown {
            before = after.replace(module.clone());
        }
        steps.push(
            json!({ "name": name, "instructions": instruction_count(module), "microseconds": time.as_micros() as u64 }),
        );
        last = module.clone();
    };
    let compilation =
        chiaro::observe(&source, Request { target, form: Form::Binary }, &options, &disk::Disk, &mut observe);

    let places = Places::new(&compilation.sources);
    let ir = after.as_ref().map(Listing::of_ir).unwrap_or_default();
    let earlier = before.as_ref().map_or_else(|| ir.clone(), Listing::of_ir);
    let mut output = Listing::unlinked(
        &compilation.outputs.first().map(|binary| chiaro::disassemble(binary)).transpose()?.unwrap_or_default(),
    );
    match target {
        _ if output.0.is_empty() => {}
        Target::Dxil => output.link_dxil(last, &options),
        // Its own `OpLine`s say the same.
        Target::Spirv if options.spirv.lines => {}
        Target::Spirv => {
            options.spirv.lines = true;
            let with_lines = chiaro::compile(&source, &[Request::SPIRV], &options, &disk::Disk).outputs.pop();
            output.link_spirv(&with_lines.unwrap_or_default(), &last, &compilation.sources);
        }
    }
    let view = json!({
        "title": input,
        "target": if target == Target::Dxil { "dxil" } else { "spirv" },
        "passes": Passes::all().map(|(name, about)| json!({ "name": name, "about": about })).collect::<Value>(),
        "step": shown.min(steps.len().saturating_sub(1)),
        "steps": steps,
        "files": places.files,
        "ir": ir.changes_from(&earlier).into_iter().map(|(line, change)| places.line(line, change)).collect::<Value>(),
        "output": output.0.iter().map(|line| places.line(line, "")).collect::<Value>(),
        "bytes": compilation.outputs.first().map(Vec::len),
        "messages": compilation.messages(),
    });
    Ok((view, compilation.included))
}

/// Leaves out what only marks structure.
fn instruction_count(module: &Module) -> usize {
    let insts = module.functions.iter().flat_map(|function| &function.insts);
    insts.filter(|inst| !matches!(inst.op, Op::Nop | Op::Param | Op::Result | Op::Arm | Op::End)).count()
}

/// The files of a compile, each once.
struct Places<'a> {
    sources: &'a SourceMap,
    numbers: BTreeMap<&'a str, usize>,
    files: Vec<Value>,
}

impl<'a> Places<'a> {
    fn new(sources: &'a SourceMap) -> Places<'a> {
        let mut places = Places { sources, numbers: BTreeMap::new(), files: Vec::new() };
        let is_a_file = |name: &str| !name.starts_with('<');
        for inclusion in sources.inclusions().iter().filter(|inclusion| is_a_file(&inclusion.name)) {
            places.numbers.entry(&inclusion.name).or_insert_with(|| {
                places
                    .files
                    .push(json!({ "name": *inclusion.name, "lines": inclusion.file.lines().collect::<Vec<_>>() }));
                places.files.len() - 1
            });
        }
        places
    }

    /// A line's text, its change, and `FILE:LINE` in numbers from 0.
    fn line(&self, (text, loc): &(String, Loc), change: &str) -> Value {
        let inclusion = self.sources.inclusion(*loc);
        let place = inclusion.and_then(|inclusion| {
            Some(format!("{}:{}", self.numbers.get(&*inclusion.name)?, inclusion.line_index(*loc)))
        });
        json!([text, change, place])
    }
}
