//! What is to be built. A job is two numbers, and its command line is worked out when it runs.

use std::fmt::Write;
use std::path::PathBuf;
use std::sync::Arc;

use chiaro::command::{Command, Tool};
use chiaro::{Define, Files};

use crate::digest::Digest;

/// The most jobs in a plan, before exclusions.
pub(crate) const MOST_JOBS: u64 = 1 << 24;

#[derive(Debug)]
pub struct Plan {
    /// The folder that relative paths start from.
    pub(crate) root: PathBuf,
    /// The folder for the outputs, the index and the state.
    pub output: PathBuf,
    /// The manifest or the list of commands.
    pub(crate) origin: PathBuf,
    pub(crate) groups: Vec<Group>,
    pub(crate) jobs: Vec<Job>,
    pub(crate) shard: Option<Shard>,
}

/// One of `count` equal parts, numbered from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    pub number: usize,
    pub count: usize,
}

impl std::str::FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Shard, &'static str> {
        match text.split_once('/').map(|(number, count)| (number.parse(), count.parse())) {
            Some((Ok(number), Ok(count))) if (1..=count).contains(&number) => Ok(Shard { number, count }),
            _ => Err("expected I/N, with I from 1 to N"),
        }
    }
}

/// Jobs that differ only in the values of their axes.
#[derive(Debug)]
pub(crate) enum Group {
    Shader {
        name: ShaderName,
        flags: Vec<String>,
        axes: Arc<[Axis]>,
    },
    /// A line of a list of commands, without the program's name.
    Command {
        tool: Tool,
        line: usize,
        arguments: Box<str>,
    },
}

#[derive(Clone, Debug)]
pub(crate) struct ShaderName {
    pub file: String,
    pub entry: String,
    pub profile: String,
    pub target: &'static str,
}

#[derive(Debug)]
pub(crate) struct Axis {
    pub name: String,
    /// `None` leaves the macro undefined.
    pub values: Vec<Option<String>>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Job {
    pub group: u32,
    /// Its digits, the last axis's lowest, choose the values of the axes.
    pub permutation: u32,
}

/// Which of its values each axis has in a permutation.
pub(crate) fn choices(axes: &[Axis], mut permutation: u32) -> Vec<usize> {
    let mut choices = vec![0; axes.len()];
    for (choice, axis) in choices.iter_mut().zip(axes).rev() {
        *choice = permutation as usize % axis.values.len();
        permutation /= axis.values.len() as u32;
    }
    choices
}

impl Plan {
    /// How many permutations it builds.
    pub fn job_count(&self) -> usize {
        self.jobs.len()
    }

    /// Keeps one shard's jobs. Each gets runs of neighbours, which are the likeliest to be equal.
    pub fn keep_shard(&mut self, shard: Shard) {
        let run = (self.jobs.len() / shard.count.saturating_mul(16)).max(1);
        let mut owners = (0..).map(|index| index / run % shard.count + 1);
        self.jobs.retain(|_| owners.next() == Some(shard.number));
        self.shard = Some(shard);
    }

    /// A file in the output folder. Each shard has its own.
    pub(crate) fn own_file(&self, stem: &str, extension: &str) -> PathBuf {
        let part = self.shard.map(|Shard { number, count }| format!("-{number}-of-{count}"));
        self.output.join(format!("{stem}{}.{extension}", part.unwrap_or_default()))
    }

    pub(crate) fn group(&self, job: Job) -> &Group {
        &self.groups[job.group as usize]
    }

    /// Each axis with its value.
    pub(crate) fn defines(&self, job: Job) -> impl Iterator<Item = (&str, Option<&str>)> {
        let axes: &[Axis] = if let Group::Shader { axes, .. } = self.group(job) { axes } else { &[] };
        axes.iter()
            .zip(choices(axes, job.permutation))
            .map(|(axis, choice)| (&*axis.name, axis.values[choice].as_deref()))
    }

    fn group_arguments(&self, job: Job) -> Vec<String> {
        match self.group(job) {
            Group::Shader { flags, .. } => flags.clone(),
            Group::Command { arguments, .. } => arguments.split('\0').map(str::to_owned).collect(),
        }
    }

    /// The arguments of `chiaro dxc` for a job. Those of a manifest's job name no output.
    pub(crate) fn arguments(&self, job: Job) -> Vec<String> {
        let mut arguments = self.group_arguments(job);
        arguments.extend(self.defines(job).filter_map(|(name, value)| Some(format!("-D{name}={}", value?))));
        arguments
    }

    pub(crate) fn command(&self, job: Job, files: &dyn Files) -> Result<Command, String> {
        let tool = if let Group::Command { tool, .. } = self.group(job) { *tool } else { Tool::Dxc };
        let commands = Command::parse_as(tool, &self.group_arguments(job), files)?;
        let [mut command] =
            <[Command; 1]>::try_from(commands).map_err(|_| "a command in a list must have one input")?;
        let defines =
            self.defines(job).filter_map(|(name, value)| Some(Define { name: name.into(), value: value?.into() }));
        command.options.defines.extend(defines);
        Ok(command)
    }

    /// Names a job from one build to the next.
    pub(crate) fn key(&self, job: Job) -> Digest {
        let mut text = String::with_capacity(256);
        match self.group(job) {
            Group::Shader { flags, .. } => flags.iter().for_each(|flag| text.extend([flag, "\0"])),
            Group::Command { tool, arguments, .. } => text.extend([tool.name(), arguments]),
        }
        for (name, value) in self.defines(job) {
            text.extend(value.into_iter().flat_map(|value| [name, "=", value, "\0"]));
        }
        Digest::of([text.as_bytes()])
    }

    /// A job's group, as a user knows it.
    pub(crate) fn describe_group(&self, job: Job) -> String {
        match self.group(job) {
            Group::Shader { name: ShaderName { file, entry, profile, target }, .. } => {
                format!("{file} {entry} {profile} {target}")
            }
            Group::Command { line, .. } => format!("{}:{line}", self.origin.display()),
        }
    }

    pub(crate) fn describe(&self, job: Job) -> String {
        let mut text = self.describe_group(job);
        for (name, value) in self.defines(job).filter_map(|(name, value)| Some((name, value?))) {
            let _ = write!(text, " {name}={value}");
        }
        text
    }
}
