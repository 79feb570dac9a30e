//! A compile in two halves, so that a build tool can look in a cache between them.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::time::Instant;

use chiaro_ir::Module;
use chiaro_ir::debug::DebugInfo;
use chiaro_ir::entry::RootSignature;
use chiaro_pp::Preprocessed;
use chiaro_source::{Budget, Diagnostic, Diagnostics, Files, Interner, Loc, Severity, Span};

use crate::passes::Schedule;
use crate::stack::with_large_stack;
use crate::{Compilation, Form, Language, Options, Source, Step, Target, dxil, glsl, hlsl, predefined, steps};

/// A source that has been preprocessed for one target.
pub struct Unit<'a> {
    source: &'a Source,
    options: &'a Options,
    files: &'a dyn Files,
    budget: Budget,
    target: Target,
    /// Whether the preprocessor's last run kept pragmas, once there has been one.
    for_printing: Option<bool>,
    preprocessed: Preprocessed,
    names: Interner,
    /// What a DXIL input was compiled with.
    recorded_options: Option<dxil::Options>,
    /// What positions stand for, once a module that was described for a debugger has gone.
    debug: Option<Box<DebugInfo>>,
    result: Compilation,
    pub(crate) observer: Option<&'a mut dyn FnMut(Step)>,
}

impl<'a> Unit<'a> {
    /// Preprocesses a source. If that fails, the result has the errors.
    pub fn new(
        source: &'a Source,
        target: Target,
        options: &'a Options,
        files: &'a dyn Files,
    ) -> Result<Unit<'a>, Compilation> {
        let mut unit = Unit::unread(source, options, files);
        if unit.preprocess(target, false) { Ok(unit) } else { Err(unit.finish()) }
    }

    /// Everything that decides what [`Unit::compile`] gives. It has no paths, positions or unused macros in it,
    /// unless debug information records them.
    pub fn fingerprint(&self) -> Vec<u8> {
        let root_signature = self.preprocessed.macro_string.as_ref().map(|(text, _)| text);
        let (defines, include_folders, warnings, cancel) = Default::default();
        let options = Options { defines, include_folders, warnings, cancel, ..self.options.clone() };
        let mut bytes = format!("{:?}\n", (self.target, &self.source.language, root_signature, options)).into_bytes();
        // Each spelling is numbered where it first stands, and then written once. No UTF-8 has the byte after it.
        let (tokens, mut numbers, mut spellings) =
            (&self.preprocessed.tokens, vec![0u32; self.names.count()], Vec::new());
        let number = |token: &chiaro_pp::Token| {
            let number = &mut numbers[token.text.index()];
            if *number == 0 {
                spellings.push(token.text);
                *number = spellings.len() as u32;
            }
            number.to_le_bytes()
        };
        bytes.reserve(8 * tokens.len());
        bytes.extend((tokens.len() as u64).to_le_bytes());
        bytes.extend(tokens.iter().map(|token| token.kind as u8));
        bytes.extend_from_slice(tokens.iter().map(number).collect::<Vec<_>>().as_flattened());
        for spelling in spellings {
            bytes.extend_from_slice(self.names.text(spelling).as_bytes());
            bytes.push(0xff);
        }
        if self.options.records_sources(self.target) {
            let (files, arguments) = (self.result.sources.inclusions().iter(), self.options.recorded_arguments());
            let texts = files.flat_map(|it| [&it.name, it.file.text()]).chain([self.source.name.as_str()]);
            texts.chain(arguments.iter().map(String::as_str)).for_each(|text| bytes.extend(text.bytes().chain([0xff])));
        }
        if !self.has_tokens() {
            bytes.extend_from_slice(self.source.file.text().as_bytes());
        }
        bytes
    }

    /// The binary, unless there is an error, and the diagnostics. Their spans count tokens, so that they hold for any
    /// unit with this fingerprint: give them to [`Unit::conclude`].
    pub fn compile(&mut self) -> (Option<Vec<u8>>, Vec<Diagnostic>) {
        let mut binary = None;
        let mut found = self.translate(&[Form::Binary], &mut |_, bytes| binary = Some(bytes));
        if !found.is_empty() && self.has_tokens() {
            let (mut starts, mut ends) = (BTreeMap::new(), BTreeMap::new());
            for (span, number) in self.landmarks().zip(1..) {
                starts.entry(span.start).or_insert(number);
                ends.entry(span.end).or_insert(number);
            }
            for_each_span(&mut found, |span| {
                let start = starts.range(..=span.start).next_back().map_or(0, |(_, &number)| number);
                Span { start, end: ends.get(&span.end).copied().unwrap_or(start) }
            });
        }
        (binary, found)
    }

    /// Puts the diagnostics of [`Unit::compile`] at their places in this unit's files. The result has no outputs.
    pub fn conclude(mut self, diagnostics: &[Diagnostic]) -> Compilation {
        let mut found = diagnostics.to_vec();
        if !found.is_empty() && self.has_tokens() {
            let spans: Vec<Span> = std::iter::once(Span::default()).chain(self.landmarks()).collect();
            let at = |number: u32| spans.get(number as usize).copied().unwrap_or_default();
            for_each_span(&mut found, |span| at(span.start).to(at(span.end)));
        }
        self.report(&found);
        self.finish()
    }

    /// The places that a diagnostic can be about.
    fn landmarks(&self) -> impl Iterator<Item = Span> {
        let root_signature = self.preprocessed.macro_string.as_ref().map(|&(_, span)| span);
        self.preprocessed.tokens.iter().map(|token| token.span).chain(root_signature)
    }

    pub(crate) fn unread(source: &'a Source, options: &'a Options, files: &'a dyn Files) -> Unit<'a> {
        let mut result = Compilation::default();
        result.diagnostics.extend(options.check().err().map(|fault| *Diagnostic::error(Loc::default(), fault)));
        Unit {
            source,
            options,
            files,
            budget: options.budget(),
            target: Target::default(),
            for_printing: None,
            preprocessed: Preprocessed::default(),
            names: Interner::default(),
            recorded_options: None,
            debug: None,
            result,
            observer: None,
        }
    }

    pub(crate) fn finish(self) -> Compilation {
        self.result
    }

    fn has_tokens(&self) -> bool {
        self.source.language.is_preprocessed()
    }

    /// Makes the tokens right for a target, and says whether there has been no error. Those of the last run will do if
    /// it never looked at a macro that tells targets apart.
    pub(crate) fn preprocess(&mut self, target: Target, for_printing: bool) -> bool {
        let target_blind = predefined::FOR_SPIRV.iter().all(|name| self.names.find(name).is_none());
        let done = self.for_printing == Some(for_printing) && (self.target == target || target_blind);
        (self.target, self.for_printing, self.budget) = (target, Some(for_printing), self.options.budget());
        if done || !self.has_tokens() || !self.result.succeeded() {
            return self.result.succeeded();
        }
        let is_glsl = matches!(self.source.language, Language::Glsl(_));
        let options = chiaro_pp::Options {
            dialect: if is_glsl { chiaro_pp::Dialect::Glsl } else { chiaro_pp::Dialect::Hlsl },
            is_known_extension: is_glsl.then_some(chiaro_glsl::is_known_extension),
            predefined: &if is_glsl {
                predefined::for_glsl(self.options, &self.source.language)
            } else {
                predefined::macros(self.options, target)
            },
            defines: &self.options.defines,
            include_folders: &self.options.include_folders,
            legacy_macro_expansion: self.options.legacy_macro_expansion,
            keep_pragmas: for_printing,
            string_macro: self.options.macro_of_root_signature(),
        };
        let found = with_large_stack(|diagnostics| {
            let Unit { source, files, names, budget, result, .. } = self;
            let context =
                chiaro_pp::Context { files: *files, sources: &mut result.sources, names, budget, diagnostics };
            self.preprocessed = chiaro_pp::preprocess(&source.name, source.file.clone(), &options, context);
        });
        let earlier = self.result.included.clone();
        self.result.included.extend(self.preprocessed.included.drain(..).filter(|path| !earlier.contains(path)));
        self.report(found.as_slice());
        self.result.succeeded()
    }

    /// Source that needs no other file. It keeps the macro that holds the root signature.
    pub(crate) fn text(&self) -> String {
        if !self.has_tokens() {
            return self.source.file.text().to_owned();
        }
        let mut text = chiaro_pp::print(&self.preprocessed.tokens, &self.names, &self.result.sources);
        if let Some((name, (value, _))) =
            self.options.macro_of_root_signature().zip(self.preprocessed.macro_string.as_ref())
        {
            text += &format!("#define {name} {value:?}\n");
        }
        text
    }

    /// Runs the steps after the preprocessor, as far as the last of `forms`.
    pub(crate) fn translate(&mut self, forms: &[Form], deliver: &mut dyn FnMut(Form, Vec<u8>)) -> Vec<Diagnostic> {
        let found = with_large_stack(|diagnostics| {
            let finished = self.run_steps(forms, deliver, diagnostics);
            assert!(finished.is_some() || diagnostics.has_errors(), "a step failed without saying why");
        });
        let mut found = found.as_slice().to_vec();
        if let Some(debug) = self.debug.take() {
            for_each_span(&mut found, |span| debug.site(span.loc()).map_or(span, |site| site.loc.into()));
        }
        found
    }

    /// Runs the front end and the optimiser, and reports what they find.
    pub(crate) fn lower(&mut self) -> Option<Module> {
        let mut lowered = None;
        let mut steps = |diagnostics: &mut Diagnostics| {
            let mut module = self.read(false, diagnostics).filter(|_| !diagnostics.has_errors())?;
            steps::verify(&module, "the front end", diagnostics)?;
            let schedule = self.schedule(diagnostics)?;
            self.optimise(&mut module, &schedule, 0..schedule.passes.len(), diagnostics).map(|()| module)
        };
        let found = with_large_stack(|diagnostics| lowered = steps(diagnostics));
        self.report(found.as_slice());
        lowered
    }

    fn start_step(&self) -> Option<Instant> {
        self.observer.is_some().then(Instant::now)
    }

    fn end_step(&mut self, name: &'static str, module: &Module, start: Option<Instant>) {
        if let Some((observer, start)) = self.observer.as_mut().zip(start) {
            observer(Step { name, module, time: start.elapsed() });
        }
    }

    fn schedule(&self, diagnostics: &mut Diagnostics) -> Option<Schedule> {
        let ir = (self.source.language == Language::Ir).then(|| self.source.file.text());
        diagnostics.report(
            Schedule::new(self.options, self.target, ir).map_err(|fault| Diagnostic::error(Loc::default(), fault)),
        )
    }

    fn run_steps(
        &mut self,
        forms: &[Form],
        deliver: &mut dyn FnMut(Form, Vec<u8>),
        diagnostics: &mut Diagnostics,
    ) -> Option<()> {
        let start = self.start_step();
        let describes = forms.contains(&Form::Binary) && self.options.describes_code(self.target);
        let mut module = self.read(describes, diagnostics).filter(|_| !diagnostics.has_errors())?;
        self.end_step("front end", &module, start);
        let Unit { options, target, .. } = *self;
        if forms.contains(&Form::UnoptimisedIr) {
            deliver(Form::UnoptimisedIr, chiaro_ir::text::print(&module).into());
        }
        steps::verify(&module, "the front end", diagnostics)?;
        if !forms.contains(&Form::OptimisedIr) && !forms.contains(&Form::Binary) {
            return Some(());
        }
        if describes {
            chiaro_ir::debug::locate(&mut module);
        }
        let schedule = self.schedule(diagnostics)?;
        self.optimise(&mut module, &schedule, 0..schedule.pause, diagnostics)?;
        if forms.contains(&Form::OptimisedIr) {
            deliver(Form::OptimisedIr, schedule.paused_text(&module, target).into());
        }
        if forms.contains(&Form::Binary) {
            self.optimise(&mut module, &schedule, schedule.pause..schedule.passes.len(), diagnostics)?;
            self.debug = module.cx.debug.take();
            deliver(
                Form::Binary,
                steps::write(
                    module,
                    options,
                    (&self.source.language, &self.result.sources, self.debug.as_deref()),
                    self.recorded_options.take(),
                    target,
                    &self.budget,
                    diagnostics,
                )?,
            );
        }
        Some(())
    }

    fn optimise(
        &mut self,
        module: &mut Module,
        schedule: &Schedule,
        part: Range<usize>,
        diagnostics: &mut Diagnostics,
    ) -> Option<()> {
        for index in part.clone() {
            let (pass, start) = (schedule.passes[index], self.start_step());
            let outcome = pass.run(module, &schedule.passes[index + 1..], &schedule.options, &self.budget);
            diagnostics.report(outcome.inspect_err(|_| self.debug = module.cx.debug.take()))?;
            self.end_step(pass.name, module, start);
            if self.options.passes.print_after.iter().any(|name| name == pass.name) {
                self.result.snapshots.push((pass.name, chiaro_ir::text::print(module)));
            }
        }
        if part.is_empty() { Some(()) } else { steps::verify(module, "the optimiser", diagnostics) }
    }

    /// With `describes`, a front end describes its source for a debugger.
    fn read(&mut self, describes: bool, diagnostics: &mut Diagnostics) -> Option<Module> {
        let (Source { name, file, language }, budget) = (self.source, &self.budget);
        let mut start = || self.result.sources.add(name.as_str().into(), file.clone(), None, budget).map(Loc);
        let module = match language {
            Language::Hlsl if !cfg!(feature = "hlsl") => Err(steps::left_out("hlsl")),
            Language::Glsl(_) if !cfg!(feature = "glsl") => Err(steps::left_out("glsl")),
            Language::Arb if !cfg!(feature = "arb") => Err(steps::left_out("arb")),
            Language::Dxil(_) if !cfg!(feature = "dxil") => Err(steps::left_out("dxil")),
            Language::Spirv(_) if !cfg!(feature = "spirv") => Err(steps::left_out("spirv")),
            Language::Hlsl => return self.read_hlsl(describes, diagnostics),
            &Language::Glsl(stage) => {
                let debug_info = describes && self.target == Target::Spirv;
                let options = glsl::Options { debug_info, ..self.options.for_glsl(stage) };
                let tokens = &self.preprocessed.tokens;
                let module = chiaro_glsl::compile(tokens, &mut self.names, &options, budget, diagnostics)?;
                match self.target {
                    Target::Spirv => Ok(module),
                    Target::Dxil if !cfg!(feature = "spirv") => Err(steps::left_out("spirv")),
                    Target::Dxil => steps::for_direct3d(module, self.options.for_spirv(language), budget, diagnostics),
                }
            }
            Language::Ir => start().and_then(|start| chiaro_ir::text::parse(file.text(), start, budget)),
            Language::Dxil(container) => chiaro_dxil_module::Program::read(container).and_then(|program| {
                self.recorded_options = Some(dxil::Options::like(&program.module, &program.shader));
                chiaro_dxil::read(&program.module, &program.shader, budget)
            }),
            Language::Spirv(binary) => steps::read_spirv(binary, &self.options.hlsl.entry, budget, diagnostics),
            Language::Arb => {
                let options = chiaro_arb::Options {
                    direct3d: self.target == Target::Dxil,
                    floats_only: self.options.floats_only,
                };
                start().and_then(|start| chiaro_arb::compile(file.text(), start, &options, budget))
            }
        };
        diagnostics.report(module)
    }

    fn read_hlsl(&mut self, debug_info: bool, diagnostics: &mut Diagnostics) -> Option<Module> {
        let options = self.options;
        let Preprocessed { tokens, macro_string, .. } = &self.preprocessed;
        let root_signature = macro_string.clone().map(|(text, span)| RootSignature { text, loc: span.loc() });
        if !options.root_signature_only {
            let own = hlsl::Options { debug_info, ..options.for_front_end(self.target) };
            let module = steps::hlsl(tokens, &mut self.names, &own, &self.budget, diagnostics)?;
            return Some(Module { root_signature, ..module });
        }
        if root_signature.is_none() {
            let message = format!("the root signature macro '{}' is not defined", options.hlsl.entry);
            diagnostics.push(Diagnostic::error(tokens.last().map(|end| end.span).unwrap_or_default(), message));
        }
        Some(Module { root_signature, ..Module::default() })
    }

    /// Adds diagnostics as the options and pragmas would have them, but for warnings that another target has given.
    pub(crate) fn report(&mut self, found: &[Diagnostic]) {
        if found.is_empty() {
            return;
        }
        let Compilation { diagnostics, sources, .. } = &mut self.result;
        let key = |diagnostic: &Diagnostic| (sources.position(diagnostic.span.loc()), diagnostic.message.clone());
        let known: BTreeSet<_> = diagnostics.iter().map(key).collect();
        let shown =
            found.iter().filter_map(|found| self.options.warnings.apply(found, &self.preprocessed.warning_pragmas));
        diagnostics.extend(shown.filter(|shown| shown.severity == Severity::Error || !known.contains(&key(shown))));
    }
}

fn for_each_span(diagnostics: &mut [Diagnostic], change: impl Fn(Span) -> Span) {
    for diagnostic in diagnostics {
        diagnostic.span = change(diagnostic.span);
        diagnostic.notes.iter_mut().for_each(|note| note.span = change(note.span));
    }
}
