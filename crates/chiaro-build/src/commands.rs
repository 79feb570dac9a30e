//! A plan from a list of command lines.

use std::path::{Path, PathBuf};

use chiaro::Source;
use chiaro::command::{Tool, split_arguments};
use chiaro::disk::Disk;

use crate::plan::{Group, Job, Plan};

impl Plan {
    /// Reads one command a line. As in a script, its paths start from the current folder.
    pub fn from_commands(path: &Path) -> Result<Plan, String> {
        let source = Source::read(&path.to_string_lossy(), &Disk).map_err(|fault| format!("error: {fault}\n"))?;
        let mut groups = Vec::new();
        for (text, line) in source.file.lines().zip(1..) {
            let fault = |message: &str| format!("{}:{line}:1: error: {message}\n", source.name);
            if text.contains('\0') {
                return Err(fault("the line has a NUL character"));
            }
            let words = split_arguments(text).map_err(|message| fault(&message))?;
            let words =
                if words.first().is_some_and(|first| program_name(first) == "chiaro") { &words[1..] } else { &words };
            let [program, arguments @ ..] = words else { continue };
            let unknown =
                || fault(&format!("'{program}' is not supported: a command must run dxc, glslc or glslangValidator"));
            let tool = Tool::named(&program_name(program)).ok_or_else(unknown)?;
            groups.push(Group::Command { tool, line, arguments: arguments.join("\0").into() });
        }
        let jobs = (0..groups.len() as u32).map(|group| Job { group, permutation: 0 }).collect();
        Ok(Plan {
            root: PathBuf::new(),
            output: path.with_extension("chiaro"),
            origin: path.to_owned(),
            groups,
            jobs,
            shard: None,
        })
    }
}

fn program_name(path: &str) -> String {
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path).to_ascii_lowercase();
    name.trim_end_matches(".exe").to_owned()
}
