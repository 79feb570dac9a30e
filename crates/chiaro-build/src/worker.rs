//! One job, from its command line to its record.

use std::sync::{Arc, Mutex, OnceLock};

use chiaro::command::{Action, Command};
use chiaro::{Diagnostic, Form, Unit};
use rustc_hash::FxHashMap;

use crate::digest::Digest;
use crate::inputs::{Answer, Inputs, Recorder};
use crate::plan::{Group, Job, Plan};
use crate::run::Settings;
use crate::state::{Dependencies, Record};
use crate::store::{Object, Store, write_if_changed};

/// How a job was answered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Way {
    UpToDate,
    Duplicate,
    Cached,
    Compiled,
}

/// What compiling one fingerprint gave.
struct Compiled {
    object: Result<Option<Object>, String>,
    diagnostics: Box<[Diagnostic]>,
}

/// What the threads of a build share.
pub struct Worker<'a> {
    pub plan: &'a Plan,
    pub settings: &'a Settings,
    pub compiler: Digest,
    pub inputs: &'a Inputs,
    pub store: &'a Store,
    earlier: FxHashMap<Digest, Record>,
    by_fingerprint: Mutex<FxHashMap<Digest, Arc<OnceLock<Compiled>>>>,
    /// By the addresses of their answers.
    dependency_sets: Mutex<FxHashMap<Vec<usize>, Dependencies>>,
}

/// What a job has to say, each ready to print.
pub type Messages = Vec<String>;

impl<'a> Worker<'a> {
    pub fn new(plan: &'a Plan, settings: &'a Settings, inputs: &'a Inputs, store: &'a Store) -> Worker<'a> {
        let compiler = Digest::of_compiler();
        let state = std::fs::read(plan.own_file(".state", "bin")).unwrap_or_default();
        let earlier = crate::state::load(&state, compiler, inputs, store).unwrap_or_default();
        Worker {
            plan,
            settings,
            compiler,
            inputs,
            store,
            earlier,
            by_fingerprint: Mutex::default(),
            dependency_sets: Mutex::default(),
        }
    }

    /// Gives nothing if the job fails.
    pub fn run(&self, job: Job, messages: &mut Messages) -> Option<(Record, Way)> {
        self.try_run(job, messages).unwrap_or_else(|fault| {
            messages.push(format!("error: {fault}\n"));
            None
        })
    }

    fn try_run(&self, job: Job, messages: &mut Messages) -> Result<Option<(Record, Way)>, String> {
        let key = self.plan.key(job);
        let names_outputs = matches!(self.plan.group(job), Group::Command { .. });
        let earlier = self.earlier.get(&key);
        if let Some(record) = earlier.filter(|_| !names_outputs) {
            return Ok(Some((record.clone(), Way::UpToDate)));
        }
        let files = Recorder::new(self.inputs);
        let command = self.plan.command(job, &files)?;
        if command.action != Action::Compile || command.form != Form::Binary {
            return Err("only commands that compile to a binary can be built".into());
        }
        // A depfile lists what the preprocessor includes, so it has to run.
        if let Some(record) =
            earlier.filter(|_| command.depfile.is_none() && !command.wants_depfile && command.messages_file.is_none())
            && let Some(binary) = self.store.read(record.object)
        {
            self.write_named_outputs(&command, binary, &[])?;
            return Ok(Some((record.clone(), Way::UpToDate)));
        }

        let source = command.source(&files)?;
        let (compilation, made) = match Unit::new(&source, command.target, &command.options, &files) {
            Ok(mut unit) => {
                let mut way = Way::Duplicate;
                let fingerprint = Digest::of([&unit.fingerprint()[..], &self.compiler.0]);
                let slot = self.slot(fingerprint);
                let Compiled { object, diagnostics } =
                    slot.get_or_init(|| self.compile(&mut unit, fingerprint, &mut way, messages));
                (unit.conclude(diagnostics), object.clone()?.map(|object| (object, way)))
            }
            Err(compilation) => (compilation, None),
        };
        messages.extend(
            compilation.diagnostics.iter().map(|diagnostic| compilation.sources.render(diagnostic).to_string()),
        );
        messages.extend(Some(command.notices()).filter(|notices| !notices.is_empty()));
        if let Some(path) = &command.messages_file {
            write_if_changed(&self.plan.root.join(path), messages.concat().as_bytes())?;
        }
        let Some((object, way)) = made.filter(|_| compilation.succeeded()) else { return Ok(None) };
        if names_outputs {
            let binary = self.store.read(object).ok_or("an output was changed during the build")?;
            self.write_named_outputs(&command, binary, &compilation.included)?;
        }
        Ok(Some((Record { key, object, dependencies: self.share(files.answers.into_inner()) }, way)))
    }

    /// Where the jobs with a fingerprint meet: the first compiles, and the others wait for it.
    fn slot(&self, fingerprint: Digest) -> Arc<OnceLock<Compiled>> {
        if !self.settings.deduplicate {
            return Arc::default();
        }
        self.by_fingerprint.lock().unwrap().entry(fingerprint).or_default().clone()
    }

    fn compile(&self, unit: &mut Unit, fingerprint: Digest, way: &mut Way, messages: &mut Messages) -> Compiled {
        let cache = self.settings.cache.as_ref();
        let cached = cache.and_then(|cache| cache.get(fingerprint));
        *way = if cached.is_some() { Way::Cached } else { Way::Compiled };
        let (binary, diagnostics) =
            cached.map_or_else(|| unit.compile(), |(binary, warnings)| (Some(binary), warnings));
        if let (Some(cache), Some(binary), Way::Compiled) = (cache, &binary, *way)
            && cache.put(fingerprint, binary, &diagnostics).is_err()
        {
            messages.push(format!("warning: cannot write to the cache in '{}'\n", cache.folder.display()));
        }
        Compiled { object: binary.map(|binary| self.store.add(&binary)).transpose(), diagnostics: diagnostics.into() }
    }

    fn write_named_outputs(&self, command: &Command, binary: Vec<u8>, included: &[String]) -> Result<(), String> {
        if command.object_file.is_none() && command.header_file.is_none() && command.listing_file.is_none() {
            return Ok(());
        }
        for output in command.outputs(binary, included)? {
            output.path.map_or(Ok(()), |path| write_if_changed(&self.plan.root.join(path), &output.bytes))?;
        }
        Ok(())
    }

    fn share(&self, answers: Vec<Arc<Answer>>) -> Dependencies {
        let addresses = answers.iter().map(|answer| Arc::as_ptr(answer).addr()).collect();
        self.dependency_sets.lock().unwrap().entry(addresses).or_insert_with(|| answers.into()).clone()
    }
}
