//! A whole build: the threads, and what is written when they finish.

use std::num::NonZeroUsize;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

use rustc_hash::FxHashSet;

use crate::inputs::Inputs;
use crate::plan::Plan;
use crate::report::{Report, Tally};
use crate::state::Record;
use crate::store::{Store, write_if_changed};
use crate::worker::Worker;
use crate::{Cache, index, state};

#[derive(Clone, Debug)]
pub struct Settings {
    pub threads: NonZeroUsize,
    pub cache: Option<Cache>,
    /// Compiles permutations with equal tokens once.
    pub deduplicate: bool,
    /// Writes the reflection of each binary beside it.
    pub reflect: bool,
    /// Where to write a Make rule that has the index depend on every input.
    pub depfile: Option<PathBuf>,
}

impl Default for Settings {
    fn default() -> Settings {
        let threads = std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN);
        Settings { threads, cache: None, deduplicate: true, reflect: false, depfile: None }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Progress {
    pub done: usize,
    pub total: usize,
    pub elapsed: Duration,
}

/// Builds a plan, calling `progress` from any thread as each job ends. A job's failure is in the report, and stops no
/// other. An error means that the build's own files could not be written.
pub fn build(plan: &Plan, settings: &Settings, progress: &(dyn Fn(Progress) + Sync)) -> Result<Report, String> {
    let start = Instant::now();
    let (store, inputs) = (Store::open(plan)?, Inputs::new(&plan.root));
    let worker = Worker::new(plan, settings, &inputs, &store);
    let total = plan.jobs.len();
    let records: Vec<OnceLock<Record>> = vec![OnceLock::new(); total];
    let (tally, done) = (Mutex::new(Tally::default()), AtomicUsize::new(0));
    in_parallel(total, settings.threads, |number| {
        let (job, began, mut messages) = (plan.jobs[number], Instant::now(), Vec::new());
        let made = catch_unwind(AssertUnwindSafe(|| worker.run(job, &mut messages))).unwrap_or_else(|_| {
            messages.push("error: internal compiler error\n".to_owned());
            None
        });
        let now = Instant::now();
        tally.lock().unwrap().add(plan, number, made.as_ref().map(|made| made.1), now - began, messages);
        if let Some((record, _)) = made {
            let _ = records[number].set(record);
        }
        progress(Progress { done: done.fetch_add(1, Ordering::Relaxed) + 1, total, elapsed: now - start });
    });

    let mut report = tally.into_inner().unwrap().into_report(plan);
    let objects: FxHashSet<_> = records.iter().filter_map(|record| Some(record.get()?.object)).collect();
    if settings.reflect {
        let (distinct, fault) = (Vec::from_iter(&objects), OnceLock::new());
        in_parallel(distinct.len(), settings.threads, |number| {
            drop(store.reflect(*distinct[number]).map_err(|error| fault.set(error)))
        });
        fault.into_inner().map_or(Ok(()), Err)?;
    }
    let index = plan.own_file("index", "json");
    write_if_changed(
        &index,
        index::text(plan, settings.reflect, records.iter().map(|record| Some(record.get()?.object.path()))).as_bytes(),
    )?;
    write_if_changed(
        &plan.own_file(".state", "bin"),
        &state::save(records.iter().filter_map(OnceLock::get), worker.compiler),
    )?;
    if plan.shard.is_none() && report.failed == 0 {
        store.prune(&objects);
    }
    if let Some(cache) = settings.cache.as_ref().filter(|_| report.compiled > 0) {
        cache.trim();
    }
    let paths = inputs.paths();
    if let Some(depfile) = &settings.depfile {
        let read = std::iter::once(&plan.origin).chain(paths.iter().filter(|path| path.1).map(|path| &path.0));
        let rule = chiaro::command::depfile(&index.to_string_lossy(), read.filter_map(|path| path.to_str()))?;
        write_if_changed(depfile, rule.as_bytes())?;
    }
    report.inputs = paths.into_iter().map(|path| path.0).collect();
    (report.outputs, report.elapsed) = (objects.len(), start.elapsed());
    Ok(report)
}

/// Calls `work` with each number below `count`.
pub(crate) fn in_parallel(count: usize, threads: NonZeroUsize, work: impl Fn(usize) + Sync) {
    // Neighbours are the likeliest to be equal, and one thread would wait for another that took them.
    let run = (count / threads.get().saturating_mul(64)).clamp(1, 32);
    let next = AtomicUsize::new(0);
    let take_turns = || {
        while let Some(first) = Some(next.fetch_add(run, Ordering::Relaxed)).filter(|&first| first < count) {
            (first..count.min(first + run)).for_each(&work);
        }
    };
    std::thread::scope(|scope| {
        for _ in 1..threads.get().min(count) {
            // The build is only slower for a thread that the system refuses.
            let _ = std::thread::Builder::new().spawn_scoped(scope, take_turns);
        }
        take_turns();
    });
}
