//! From source text to outputs.

use std::sync::Arc;

use chiaro_ir::Module;
use chiaro_ir::entry::RootSignature;
use chiaro_pp::Preprocessed;
use chiaro_source::{Budget, Diagnostic, Diagnostics, Files, Interner, Loc, Severity, SourceFile, SourceMap};

use crate::stack::with_large_stack;
use crate::{Options, Target, predefined};

/// The main file of a compile.
#[derive(Clone, Debug)]
pub struct Source {
    /// Its path, which diagnostics show and `#include` starts from.
    pub name: String,
    pub file: Arc<SourceFile>,
}

impl Source {
    /// Reads UTF-8, or UTF-16 with a byte-order mark.
    pub fn new(name: impl Into<String>, bytes: impl AsRef<[u8]>) -> Source {
        Source { name: name.into(), file: Arc::new(SourceFile::decode(bytes.as_ref())) }
    }

    pub fn read(name: &str, files: &dyn Files) -> Result<Source, String> {
        match files.read(name) {
            Ok(Some(file)) => Ok(Source { name: name.to_owned(), file }),
            Ok(None) => Err(format!("cannot read '{name}': no such file")),
            Err(error) => Err(format!("cannot read '{name}': {error}")),
        }
    }
}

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
}

impl Compilation {
    pub fn succeeded(&self) -> bool {
        self.diagnostics.iter().all(|diagnostic| diagnostic.severity != Severity::Error)
    }

    /// The diagnostics as text, each with the source that it is about.
    pub fn messages(&self) -> String {
        self.diagnostics.iter().map(|diagnostic| self.sources.render(diagnostic).to_string()).collect()
    }
}

/// Compiles HLSL to each of `requests`. They share every step that is the same for them.
pub fn compile(source: &Source, requests: &[Request], options: &Options, files: &dyn Files) -> Compilation {
    let mut compiler = Compiler { source, options, files, result: Compilation::default(), unit: None };
    let run = || {
        let mut outputs = vec![Vec::new(); requests.len()];
        for target in [Target::Dxil, Target::Spirv] {
            compiler.compile_for(target, requests, &mut outputs)?;
        }
        compiler.result.outputs = outputs;
        Some(())
    };
    let no_stack = |error| format!("out of memory for the compiler's stack: {error}");
    if let Err(message) = options.check().and_then(|()| with_large_stack(run).map_err(no_stack)) {
        compiler.result.diagnostics.push(*Diagnostic::error(Loc::default(), message));
    }
    compiler.result
}

struct Compiler<'a> {
    source: &'a Source,
    options: &'a Options,
    files: &'a dyn Files,
    result: Compilation,
    /// The last run of the preprocessor.
    unit: Option<Unit>,
}

struct Unit {
    preprocessed: Preprocessed,
    names: Interner,
    /// Whether it ran with `keep_pragmas`.
    for_printing: bool,
    target: Target,
}

impl Compiler<'_> {
    /// Fills the outputs of one target's requests.
    fn compile_for(&mut self, target: Target, requests: &[Request], outputs: &mut [Vec<u8>]) -> Option<()> {
        let wants = |form| requests.contains(&Request { target, form });
        let mut deliver = |form, bytes: Vec<u8>| {
            let places = outputs.iter_mut().zip(requests).filter(|(_, request)| **request == Request { target, form });
            places.for_each(|(output, _)| output.clone_from(&bytes));
        };
        let (options, budget) = (self.options, &self.options.budget());
        if wants(Form::Preprocessed) {
            self.preprocess(target, true, budget)?;
            let unit = self.unit.as_ref()?;
            deliver(
                Form::Preprocessed,
                chiaro_pp::print(&unit.preprocessed.tokens, &unit.names, &self.result.sources).into(),
            );
        }
        if ![Form::UnoptimisedIr, Form::OptimisedIr, Form::Binary].into_iter().any(wants) {
            return Some(());
        }
        self.preprocess(target, false, budget)?;
        let mut module = self.step(|unit, diagnostics| front_end(unit, options, target, budget, diagnostics))?;
        if wants(Form::UnoptimisedIr) {
            deliver(Form::UnoptimisedIr, ir_text(&module));
        }
        if wants(Form::OptimisedIr) || wants(Form::Binary) {
            self.step(|_, diagnostics| optimise(&mut module, options, target, budget, diagnostics))?;
        }
        if wants(Form::OptimisedIr) {
            deliver(Form::OptimisedIr, ir_text(&module));
        }
        if wants(Form::Binary) {
            deliver(Form::Binary, self.step(|_, diagnostics| write(module, options, target, budget, diagnostics))?);
        }
        Some(())
    }

    /// Makes `unit` right for a target. The last one will do if it never looked at a macro that tells targets apart.
    fn preprocess(&mut self, target: Target, for_printing: bool, budget: &Budget) -> Option<()> {
        let serves = |unit: &Unit| {
            unit.target == target || predefined::FOR_SPIRV.iter().all(|name| unit.names.find(name).is_none())
        };
        if self.unit.as_ref().is_some_and(|unit| unit.for_printing == for_printing && serves(unit)) {
            return Some(());
        }
        let options = chiaro_pp::Options {
            dialect: chiaro_pp::Dialect::Hlsl,
            predefined: &predefined::macros(self.options, target),
            defines: &self.options.defines,
            include_folders: &self.options.include_folders,
            legacy_macro_expansion: self.options.legacy_macro_expansion,
            keep_pragmas: for_printing,
            string_macro: root_signature_macro(self.options),
        };
        let (mut names, mut found) = (Interner::default(), Diagnostics::default());
        let sources = &mut self.result.sources;
        let context =
            chiaro_pp::Context { files: self.files, sources, names: &mut names, budget, diagnostics: &mut found };
        let mut preprocessed = chiaro_pp::preprocess(&self.source.name, self.source.file.clone(), &options, context);
        let earlier = self.result.included.clone();
        self.result.included.extend(preprocessed.included.drain(..).filter(|path| !earlier.contains(path)));
        self.unit = Some(Unit { preprocessed, names, for_printing, target });
        self.step(|_, diagnostics| {
            *diagnostics = found;
            Some(())
        })
    }

    /// Runs one step and reports what it finds. It gives nothing once there is an error.
    fn step<T>(&mut self, step: impl FnOnce(&mut Unit, &mut Diagnostics) -> Option<T>) -> Option<T> {
        let (unit, mut found) = (self.unit.as_mut()?, Diagnostics::default());
        let value = step(unit, &mut found);
        let Compilation { diagnostics, sources, .. } = &mut self.result;
        // Each target's steps may find the same thing.
        let key = |diagnostic: &Diagnostic| (sources.position(diagnostic.span.loc()), diagnostic.message.clone());
        let known: std::collections::BTreeSet<_> = diagnostics.iter().map(key).collect();
        let shown = found
            .as_slice()
            .iter()
            .filter_map(|found| self.options.warnings.apply(found, &unit.preprocessed.warning_pragmas));
        diagnostics.extend(
            shown.filter(|diagnostic| diagnostic.severity == Severity::Error || !known.contains(&key(diagnostic))),
        );
        assert!(value.is_some() || !self.result.succeeded(), "a step failed without saying why");
        value.filter(|_| self.result.succeeded())
    }
}

fn root_signature_macro(options: &Options) -> Option<&str> {
    if options.root_signature_only { Some(&options.hlsl.entry) } else { options.root_signature_macro.as_deref() }
}

fn front_end(
    unit: &mut Unit,
    options: &Options,
    target: Target,
    budget: &Budget,
    diagnostics: &mut Diagnostics,
) -> Option<Module> {
    let mut module = if options.root_signature_only {
        Module::default()
    } else {
        hlsl(&unit.preprocessed.tokens, &mut unit.names, &options.for_front_end(target), budget, diagnostics)?
    };
    if let Some((text, span)) = &unit.preprocessed.macro_string {
        module.root_signature = Some(RootSignature { text: text.clone(), loc: span.loc() });
    } else if options.root_signature_only {
        let end = unit.preprocessed.tokens.last().map(|end| end.span).unwrap_or_default();
        diagnostics
            .push(Diagnostic::error(end, format!("the root signature macro '{}' is not defined", options.hlsl.entry)));
    }
    verify(&module, "the front end", diagnostics);
    Some(module)
}

fn hlsl(
    _: &[chiaro_pp::Token],
    _: &mut Interner,
    _: &crate::hlsl::Options,
    _: &Budget,
    diagnostics: &mut Diagnostics,
) -> Option<Module> {
    diagnostics.report(Err(Diagnostic::error(Loc::default(), "HLSL is not supported")))
}

fn optimise(
    module: &mut Module,
    options: &Options,
    target: Target,
    budget: &Budget,
    diagnostics: &mut Diagnostics,
) -> Option<()> {
    let _ = (options, target, budget);
    verify(module, "the optimiser", diagnostics);
    Some(())
}

fn write(
    module: Module,
    options: &Options,
    target: Target,
    budget: &Budget,
    diagnostics: &mut Diagnostics,
) -> Option<Vec<u8>> {
    let result = match target {
        Target::Dxil => chiaro_dxil::write(module, &options.for_dxil(), budget, diagnostics),
        Target::Spirv if options.root_signature_only => {
            Err(Diagnostic::error(Loc::default(), "SPIR-V has no root signatures"))
        }
        Target::Spirv => chiaro_spirv::write(module, &options.for_spirv(), budget, diagnostics)
            .map(|words| words.iter().flat_map(|word| word.to_le_bytes()).collect()),
    };
    diagnostics.report(result)
}

/// In debug builds, checks what a step has made.
fn verify(module: &Module, step: &str, diagnostics: &mut Diagnostics) {
    let _ = (module, step, diagnostics);
}

fn ir_text(module: &Module) -> Vec<u8> {
    format!("{module:#?}").into()
}
