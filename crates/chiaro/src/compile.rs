//! From source text to outputs.

use std::time::Duration;

use chiaro_ir::Module;
use chiaro_source::{Budget, Diagnostic, Files, Severity, SourceMap};

use crate::unit::Unit;
use crate::{Options, Source, Target};

/// How far a compile goes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Form {
    /// HLSL with `#line` marks.
    Preprocessed,
    /// IR text, as the front end made it.
    UnoptimisedIr,
    /// IR text, as the target's writer gets it.
    OptimisedIr,
    /// A signed DXIL container or a SPIR-V module.
    #[default]
    Binary,
}

/// One output that is wanted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Request {
    pub target: Target,
    pub form: Form,
}

impl Request {
    pub const DXIL: Request = Request { target: Target::Dxil, form: Form::Binary };
    pub const SPIRV: Request = Request { target: Target::Spirv, form: Form::Binary };
}

/// What a compile made and what it has to say.
#[derive(Clone, Debug, Default)]
pub struct Compilation {
    /// One for each request, or none if there was an error.
    pub outputs: Vec<Vec<u8>>,
    pub diagnostics: Vec<Diagnostic>,
    /// Turns the spans of diagnostics into files, lines and columns.
    pub sources: SourceMap,
    /// The path of each file that was included.
    pub included: Vec<String>,
    /// The IR after each pass of `Passes::print_after`.
    pub snapshots: Vec<(&'static str, String)>,
}

impl Compilation {
    pub fn succeeded(&self) -> bool {
        self.diagnostics.iter().all(|diagnostic| diagnostic.severity != Severity::Error)
    }

    /// Whether it stopped at [`Limit::Memory`](crate::Limit::Memory).
    pub fn is_out_of_memory(&self) -> bool {
        self.diagnostics.iter().any(|diagnostic| diagnostic.message.starts_with(Budget::OUT_OF_MEMORY))
    }

    /// The diagnostics as text, each with the source that it is about.
    pub fn messages(&self) -> String {
        self.diagnostics.iter().map(|diagnostic| self.sources.render(diagnostic).to_string()).collect()
    }
}

/// Compiles HLSL, or IR text, to each of `requests`. They share every step that is the same for them.
pub fn compile(source: &Source, requests: &[Request], options: &Options, files: &dyn Files) -> Compilation {
    fulfil(Unit::unread(source, options, files), requests)
}

/// The IR after the front end or a pass.
#[derive(Clone, Copy)]
pub struct Step<'a> {
    pub name: &'static str,
    pub module: &'a Module,
    pub time: Duration,
}

/// Compiles, and shows each step to `observer`.
pub fn observe(
    source: &Source,
    request: Request,
    options: &Options,
    files: &dyn Files,
    observer: &mut dyn FnMut(Step),
) -> Compilation {
    let mut unit = Unit::unread(source, options, files);
    unit.observer = Some(observer);
    fulfil(unit, &[request])
}

fn fulfil(mut unit: Unit, requests: &[Request]) -> Compilation {
    let mut outputs = vec![Vec::new(); requests.len()];
    for target in [Target::Dxil, Target::Spirv] {
        let forms: Vec<Form> =
            requests.iter().filter(|request| request.target == target).map(|request| request.form).collect();
        let mut deliver = |form, bytes: Vec<u8>| {
            let mut places =
                outputs.iter_mut().zip(requests).filter(|(_, request)| **request == Request { target, form });
            if let Some((first, _)) = places.next() {
                places.for_each(|(output, _)| output.clone_from(&bytes));
                *first = bytes;
            }
        };
        if forms.contains(&Form::Preprocessed) && unit.preprocess(target, true) {
            deliver(Form::Preprocessed, unit.text().into());
        }
        if forms.iter().any(|&form| form != Form::Preprocessed) && unit.preprocess(target, false) {
            let found = unit.translate(&forms, &mut deliver);
            unit.report(&found);
        }
    }
    let mut compilation = unit.finish();
    if compilation.succeeded() {
        compilation.outputs = outputs;
    }
    compilation
}

/// The optimised IR for a target, unless there is an error. Its positions are those of the compilation's `sources`.
pub fn lower(source: &Source, target: Target, options: &Options, files: &dyn Files) -> (Option<Module>, Compilation) {
    let mut unit = Unit::unread(source, options, files);
    let module = unit.preprocess(target, false).then(|| unit.lower()).flatten();
    let compilation = unit.finish();
    (module.filter(|_| compilation.succeeded()), compilation)
}
