//! `chiaro build`

use std::ffi::OsString;
use std::io::IsTerminal;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, SystemTime};

use chiaro_build::{Cache, Plan, Progress, Report, Settings, Shard};
use lexopt::prelude::*;

use crate::console::{self, Failure, Outcome};

const USAGE: &str = "\
Usage: chiaro build [MANIFEST] [OPTIONS]

Builds every permutation that MANIFEST lists [default: shaders.toml].

      --commands FILE    Builds a list of dxc command lines instead
  -o, --output FOLDER    Where the outputs and the index go
  -j, --jobs N           How many threads to use [default: one for each core]
      --cache-dir FOLDER [default: $CHIARO_CACHE_DIR, or chiaro in the user's cache folder]
      --cache-limit MB   [default: 1024]
      --no-cache         Neither reads nor writes the cache
      --no-dedup         Compiles permutations with equal tokens separately
      --reflect          Writes the reflection of each output beside it, as JSON
      --watch            Builds again whenever an input changes
      --json             Prints the summary and the messages as JSON
      --depfile FILE     Writes the inputs as a Make rule for the index
      --shard I/N        Builds only part I of N
      --emit ninja|jobs  Builds nothing, and writes a Ninja file, or preprocessed jobs and their commands
";

const WATCH_INTERVAL: Duration = Duration::from_millis(150);

#[derive(Default)]
struct Request {
    manifest: Option<PathBuf>,
    commands: Option<PathBuf>,
    output: Option<PathBuf>,
    shard: Option<Shard>,
    settings: Settings,
    json: bool,
}

pub fn run(arguments: &[OsString]) -> ExitCode {
    console::exit(build(arguments))
}

fn build(arguments: &[OsString]) -> Outcome {
    let mut parser = lexopt::Parser::from_args(arguments);
    let (mut request, mut watch, mut emit) = (Request::default(), false, None);
    let (mut cached, mut cache_folder, mut megabytes) = (true, default_cache_folder(), 1024u64);
    while let Some(argument) = parser.next()? {
        match argument {
            Long("commands") => request.commands = Some(parser.value()?.into()),
            Short('o') | Long("output") => request.output = Some(parser.value()?.into()),
            Short('j') | Long("jobs") => request.settings.threads = parser.value()?.parse()?,
            Long("cache-dir") => cache_folder = Some(parser.value()?.into()),
            Long("cache-limit") => megabytes = parser.value()?.parse()?,
            Long("no-cache") => cached = false,
            Long("no-dedup") => request.settings.deduplicate = false,
            Long("reflect") => request.settings.reflect = true,
            Long("watch") => watch = true,
            Long("json") => request.json = true,
            Long("depfile") => request.settings.depfile = Some(parser.value()?.into()),
            Long("shard") => request.shard = Some(parser.value()?.parse()?),
            Long("emit") => emit = Some(parser.value()?.string()?),
            Short('h') | Long("help") => return console::print(USAGE),
            Value(manifest) if request.manifest.is_none() => request.manifest = Some(manifest.into()),
            _ => return Err(argument.unexpected().into()),
        }
    }
    if request.manifest.is_some() && request.commands.is_some() {
        return Err("give a manifest or --commands, not both".into());
    }
    request.settings.cache =
        cache_folder.filter(|_| cached).map(|folder| Cache { folder, limit: megabytes.saturating_mul(1 << 20) });
    let emitted = match emit.as_deref() {
        None if watch => request.watch(),
        None => return if request.build(&request.plan()?)?.failed == 0 { Ok(()) } else { Err(Failure::Reported) },
        Some(_) if watch => return Err("--emit builds nothing, so it cannot --watch".into()),
        Some("ninja") => chiaro_build::emit_ninja(&request.plan()?, &std::env::current_exe()?)?,
        Some("jobs") => chiaro_build::emit_jobs(&request.plan()?, &request.settings)?,
        Some(other) => return Err(format!("--emit takes ninja or jobs, not '{other}'").into()),
    };
    console::print(format!("{}\n", emitted.display()))
}

fn default_cache_folder() -> Option<PathBuf> {
    let folder = |variable| std::env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from);
    let users =
        || folder("XDG_CACHE_HOME").or_else(|| folder("LOCALAPPDATA")).or_else(|| Some(folder("HOME")?.join(".cache")));
    folder("CHIARO_CACHE_DIR").or_else(|| Some(users()?.join("chiaro")))
}

impl Request {
    fn origin(&self) -> PathBuf {
        self.commands.clone().or_else(|| self.manifest.clone()).unwrap_or_else(|| "shaders.toml".into())
    }

    fn read_plan(&self) -> Result<Plan, String> {
        let mut plan = if self.commands.is_some() {
            Plan::from_commands(&self.origin())
        } else {
            Plan::from_manifest(&self.origin())
        }?;
        if let Some(output) = &self.output {
            plan.output.clone_from(output);
        }
        self.shard.into_iter().for_each(|shard| plan.keep_shard(shard));
        Ok(plan)
    }

    fn plan(&self) -> Result<Plan, Failure> {
        self.read_plan().inspect_err(|fault| console::report(fault)).map_err(|_| Failure::Reported)
    }

    fn build(&self, plan: &Plan) -> Result<Report, Failure> {
        let meter = Meter { terminal: std::io::stderr().is_terminal(), ticks: AtomicU64::new(0) };
        let report = chiaro_build::build(plan, &self.settings, &|progress| meter.show(progress));
        meter.clear();
        let report = report?;
        if !self.json {
            report.messages.iter().for_each(|message| console::report(&message.to_string()));
        }
        console::print(if self.json { report.json() } else { report.summary() })?;
        Ok(report)
    }

    /// Builds, and again each time that an input is saved or a pattern matches another number of files.
    fn watch(&self) -> ! {
        let job_count = || self.read_plan().ok().map(|plan| plan.job_count());
        loop {
            let (began, jobs) = (SystemTime::now(), job_count());
            let mut paths = vec![self.origin()];
            let built = self.plan().and_then(|plan| self.build(&plan));
            console::exit(built.map(|report| paths.extend(report.inputs)));
            let stamp = |path: &PathBuf| path.metadata().and_then(|file| Ok((file.modified()?, file.len()))).ok();
            let stamps: Vec<_> = paths.iter().map(stamp).collect();
            let saved_meanwhile = stamps.iter().flatten().any(|(saved, _)| (began..=SystemTime::now()).contains(saved));
            for turn in 1u64.. {
                std::thread::sleep(WATCH_INTERVAL);
                let saved = saved_meanwhile || !paths.iter().map(stamp).eq(stamps.iter().copied());
                if saved || (turn.is_multiple_of(8) && job_count() != jobs) {
                    break;
                }
            }
        }
    }
}

/// A bar on a terminal, and elsewhere a line now and then.
struct Meter {
    terminal: bool,
    /// How many intervals had passed when it was last drawn.
    ticks: AtomicU64,
}

impl Meter {
    const WIDTH: usize = 40;

    fn show(&self, Progress { done, total, elapsed }: Progress) {
        let tick = elapsed.as_millis() as u64 / if self.terminal { 100 } else { 5000 };
        if self.ticks.fetch_max(tick, Ordering::Relaxed) >= tick {
            return;
        }
        let left = elapsed.as_secs_f64() * (total - done) as f64 / done as f64;
        let status = format!("{done} of {total}, about {left:.0} s left");
        let bar = "#".repeat(Meter::WIDTH * done / total);
        console::report(&if self.terminal {
            format!("\r[{bar:<0$}] {status}\x1b[K", Meter::WIDTH)
        } else {
            status + "\n"
        });
    }

    fn clear(&self) {
        if self.terminal && self.ticks.load(Ordering::Relaxed) > 0 {
            console::report("\r\x1b[K");
        }
    }
}
