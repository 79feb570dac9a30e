//! The index: a JSON array that maps each permutation to its output, one to a line.

use std::fmt::Write;

use serde_json::Value;

use crate::plan::{Group, Plan, ShaderName};
use crate::store::reflection_of;

/// Enough for an object's path, with its key and the punctuation around it.
const PATH_BYTES: usize = 80;

/// `outputs` has the path of each job's binary, or nothing if it failed.
pub fn text(plan: &Plan, reflected: bool, mut outputs: impl Iterator<Item = Option<String>>) -> String {
    let mut text = String::from("[");
    for jobs in plan.jobs.chunk_by(|a, b| a.group == b.group) {
        // The text of a group's name and of each of its defines is made once.
        let (start, defines): (String, Vec<Vec<Option<String>>>) = match plan.group(jobs[0]) {
            Group::Command { line, .. } => (format!("{{\"line\":{line}"), Vec::new()),
            Group::Shader { name: ShaderName { file, entry, profile, target }, axes, .. } => {
                let [file, entry, profile] = [file, entry, profile].map(|text| Value::from(text.as_str()));
                let define = |name: &str, value: &str| format!("{}:{}", Value::from(name), Value::from(value));
                let defines = axes
                    .iter()
                    .map(|axis| axis.values.iter().map(|value| Some(define(&axis.name, value.as_ref()?))).collect());
                (
                    format!("{{\"file\":{file},\"entry\":{entry},\"profile\":{profile},\"target\":\"{target}\""),
                    defines.collect(),
                )
            }
        };
        // Growing it step by step would take several times its size.
        let longest = defines.iter().map(|values| values.iter().flatten().map(|it| it.len() + 1).max().unwrap_or(0));
        text.reserve(jobs.len() * (start.len() + longest.sum::<usize>() + PATH_BYTES * (1 + usize::from(reflected))));
        for (&job, output) in jobs.iter().zip(&mut outputs) {
            text.extend([if text.len() > 1 { ",\n" } else { "\n" }, &start]);
            if let Group::Shader { axes, .. } = plan.group(job) {
                text += ",\"defines\":{";
                let chosen = defines.iter().zip(crate::plan::choices(axes, job.permutation));
                for (index, define) in chosen.filter_map(|(values, choice)| values[choice].as_deref()).enumerate() {
                    text.extend([if index > 0 { "," } else { "" }, define]);
                }
                text.push('}');
            }
            if let Some(output) = output.as_ref().filter(|_| reflected) {
                let _ = write!(text, ",\"reflection\":{}", Value::from(reflection_of(output)));
            }
            let _ = write!(text, ",\"output\":{}}}", Value::from(output));
        }
    }
    text + "\n]\n"
}
