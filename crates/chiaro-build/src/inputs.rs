//! The files that a build reads. Each is read and tokenised once, and each job's questions about them are recorded.

use std::cell::RefCell;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, RwLock};

use chiaro::disk::Disk;
use chiaro::{Files, SourceFile};
use rustc_hash::FxHashMap;

use crate::digest::Digest;

/// Something that a job asked of the file system. A file that was not there matters as much as one that was.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Question {
    pub path: String,
    pub ignoring_case: bool,
}

#[derive(Debug)]
pub struct Answer {
    pub question: Question,
    /// Changes whenever the answer does.
    pub digest: Digest,
    pub file: Result<Option<Arc<SourceFile>>, String>,
    other_case: Option<String>,
}

pub struct Inputs {
    root: PathBuf,
    answers: RwLock<FxHashMap<Question, Arc<Answer>>>,
}

impl Inputs {
    /// Relative paths start at `root`.
    pub fn new(root: &Path) -> Inputs {
        Inputs { root: root.to_owned(), answers: RwLock::default() }
    }

    pub fn ask(&self, question: Question) -> Arc<Answer> {
        if let Some(known) = self.answers.read().unwrap().get(&question) {
            return known.clone();
        }
        let answer = Arc::new(self.find_out(question.clone()));
        self.answers.write().unwrap().entry(question).or_insert(answer).clone()
    }

    fn find_out(&self, question: Question) -> Answer {
        let full = self.root.join(&question.path).to_string_lossy().into_owned();
        if question.ignoring_case {
            let root = &full[..full.len() - question.path.len()];
            let other_case =
                Disk.find_ignoring_case(&full).and_then(|found| Some(found.strip_prefix(root)?.to_owned()));
            return Answer {
                question,
                digest: Digest::of(other_case.as_deref().map(str::as_bytes)),
                file: Ok(None),
                other_case,
            };
        }
        let shared = |file| Arc::into_inner(file).map(|file: SourceFile| Arc::new(file.shared()));
        let file = Disk.read(&full).map(|file| file.and_then(shared)).map_err(|error| error.to_string());
        let digest = match &file {
            Ok(file) => Digest::of(file.as_ref().map(|file| file.text().as_bytes())),
            Err(_) => Digest::default(),
        };
        Answer { question, digest, file, other_case: None }
    }

    /// Every path that was asked for, and whether a file is there.
    pub fn paths(&self) -> Vec<(PathBuf, bool)> {
        let answers = self.answers.read().unwrap();
        let reads = answers.values().filter(|answer| !answer.question.ignoring_case);
        let mut paths: Vec<_> =
            reads.map(|answer| (self.root.join(&answer.question.path), matches!(answer.file, Ok(Some(_))))).collect();
        paths.sort();
        paths
    }
}

/// One job's view of the inputs.
pub struct Recorder<'a> {
    inputs: &'a Inputs,
    pub answers: RefCell<Vec<Arc<Answer>>>,
}

impl<'a> Recorder<'a> {
    pub fn new(inputs: &'a Inputs) -> Recorder<'a> {
        Recorder { inputs, answers: RefCell::default() }
    }

    fn ask(&self, path: &str, ignoring_case: bool) -> Arc<Answer> {
        let answer = self.inputs.ask(Question { path: path.to_owned(), ignoring_case });
        self.answers.borrow_mut().push(answer.clone());
        answer
    }
}

impl Files for Recorder<'_> {
    fn read(&self, path: &str) -> io::Result<Option<Arc<SourceFile>>> {
        self.ask(path, false).file.clone().map_err(io::Error::other)
    }

    fn find_ignoring_case(&self, path: &str) -> Option<String> {
        self.ask(path, true).other_case.clone()
    }
}
