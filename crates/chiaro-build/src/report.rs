//! What a build has to say: each message once, and the counts.

use std::collections::BTreeMap;
use std::fmt::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

use serde_json::json;

use crate::plan::{Group, Plan};
use crate::worker::{Messages, Way};

const SLOWEST_SHOWN: usize = 3;
const CAUSES_SHOWN: usize = 5;

#[derive(Clone, Debug, Default)]
pub struct Report {
    pub compiled: usize,
    /// Had the same tokens as another permutation.
    pub duplicates: usize,
    pub cache_hits: usize,
    pub up_to_date: usize,
    pub failed: usize,
    /// How many distinct binaries there are.
    pub outputs: usize,
    pub messages: Vec<Message>,
    pub slowest: Vec<(Duration, String)>,
    pub elapsed: Duration,
    /// Every path that was looked at, with a file there or not.
    pub inputs: Vec<PathBuf>,
}

/// An error or a warning that one or more permutations gave.
#[derive(Clone, Debug)]
pub struct Message {
    /// The diagnostic with its source line.
    pub text: String,
    /// For each shader, how many of its permutations gave it, and the defines that they all have.
    pub causes: Vec<String>,
}

impl fmt::Display for Message {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.text)?;
        self.causes.iter().take(CAUSES_SHOWN).try_for_each(|cause| writeln!(out, "  in {cause}"))?;
        match self.causes.len().saturating_sub(CAUSES_SHOWN) {
            0 => Ok(()),
            more => writeln!(out, "  and in {more} more"),
        }
    }
}

impl Report {
    pub fn permutations(&self) -> usize {
        self.compiled + self.duplicates + self.cache_hits + self.up_to_date + self.failed
    }

    pub fn summary(&self) -> String {
        let counts = [
            (self.failed, "failed"),
            (self.compiled, "compiled"),
            (self.duplicates, "duplicate"),
            (self.cache_hits, "from the cache"),
            (self.up_to_date, "up to date"),
        ];
        let mut text =
            format!("{} in {:.2} s:", counted(self.permutations(), "permutation"), self.elapsed.as_secs_f64());
        for (count, what) in counts.into_iter().filter(|count| count.0 > 0) {
            let _ = write!(text, " {count} {what},");
        }
        let _ = writeln!(text, " {}", counted(self.outputs, "distinct output"));
        for (index, (time, job)) in self.slowest.iter().enumerate() {
            let _ = writeln!(
                text,
                "{:8} {:7.1} ms  {job}",
                if index == 0 { "slowest:" } else { "" },
                time.as_secs_f64() * 1e3
            );
        }
        text
    }

    pub fn json(&self) -> String {
        let messages = self.messages.iter().map(|message| json!({ "text": message.text, "causes": message.causes }));
        let slowest =
            self.slowest.iter().map(|(time, job)| json!({ "seconds": time.as_secs_f64(), "permutation": job }));
        let report = json!({
            "permutations": self.permutations(),
            "failed": self.failed,
            "compiled": self.compiled,
            "duplicates": self.duplicates,
            "cache_hits": self.cache_hits,
            "up_to_date": self.up_to_date,
            "outputs": self.outputs,
            "seconds": self.elapsed.as_secs_f64(),
            "slowest": slowest.collect::<Vec<_>>(),
            "messages": messages.collect::<Vec<_>>(),
        });
        format!("{report}\n")
    }
}

fn counted(count: usize, what: &str) -> String {
    format!("{count} {what}{}", if count == 1 { "" } else { "s" })
}

/// A report in the making. What it ends as does not depend on the order of the jobs, but for times.
#[derive(Default)]
pub(crate) struct Tally {
    report: Report,
    messages: BTreeMap<String, Sightings>,
    slowest: Vec<(Duration, usize)>,
}

struct Sightings {
    /// The first job that gave it, and its place among that job's messages.
    first: (usize, usize),
    by_group: BTreeMap<u32, Cause>,
}

struct Cause {
    /// The number of one job that gave it.
    job: usize,
    count: usize,
    /// For each axis, whether every such job has the same value as that one.
    common: Vec<bool>,
}

impl Tally {
    pub fn add(&mut self, plan: &Plan, number: usize, way: Option<Way>, time: Duration, messages: Messages) {
        *match way {
            None => &mut self.report.failed,
            Some(Way::UpToDate) => &mut self.report.up_to_date,
            Some(Way::Duplicate) => &mut self.report.duplicates,
            Some(Way::Cached) => &mut self.report.cache_hits,
            Some(Way::Compiled) => &mut self.report.compiled,
        } += 1;
        if way == Some(Way::Compiled) {
            self.slowest.insert(self.slowest.partition_point(|slower| slower.0 > time), (time, number));
            self.slowest.truncate(SLOWEST_SHOWN);
        }
        let job = plan.jobs[number];
        let places: BTreeMap<String, usize> = messages.into_iter().zip(0..).collect();
        for (text, place) in places {
            let sightings =
                self.messages.entry(text).or_insert(Sightings { first: (number, place), by_group: BTreeMap::new() });
            sightings.first = sightings.first.min((number, place));
            let all_common = || Cause { job: number, count: 0, common: plan.defines(job).map(|_| true).collect() };
            let cause = sightings.by_group.entry(job.group).or_insert_with(all_common);
            cause.count += 1;
            let agreements =
                plan.defines(job).zip(plan.defines(plan.jobs[cause.job])).map(|(ours, theirs)| ours == theirs);
            cause.common.iter_mut().zip(agreements).for_each(|(common, agrees)| *common &= agrees);
        }
    }

    pub fn into_report(self, plan: &Plan) -> Report {
        let mut messages: Vec<_> = self.messages.into_iter().collect();
        messages.sort_by_key(|(_, sightings)| sightings.first);
        let message = |(text, sightings): (String, Sightings)| Message {
            text,
            causes: sightings.by_group.values().map(|cause| cause.describe(plan)).collect(),
        };
        Report {
            messages: messages.into_iter().map(message).collect(),
            slowest: self.slowest.into_iter().map(|(time, number)| (time, plan.describe(plan.jobs[number]))).collect(),
            ..self.report
        }
    }
}

impl Cause {
    fn describe(&self, plan: &Plan) -> String {
        let job = plan.jobs[self.job];
        let mut text = plan.describe_group(job);
        if matches!(plan.group(job), Group::Command { .. }) || self.common.is_empty() {
            return text;
        }
        let _ = write!(text, ": {}", counted(self.count, "permutation"));
        let common = plan.defines(job).zip(&self.common).filter(|(_, common)| **common);
        for (index, ((name, value), _)) in common.enumerate() {
            let lead = if index == 0 { " with" } else { "," };
            let _ = match value {
                Some(value) => write!(text, "{lead} {name}={value}"),
                None => write!(text, "{lead} {name} undefined"),
            };
        }
        text
    }
}
