//! Compiled shaders by the digest of their tokens, their options and the compiler.
//!
//! An entry carries a checksum, so builds can share a folder with no lock, and be killed.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use chiaro::disk;
use chiaro_source::{Diagnostic, Note, Severity, Span};

use crate::digest::Digest;
use crate::encoding::{Decoder, Encoder};

#[derive(Clone, Debug)]
pub struct Cache {
    pub folder: PathBuf,
    /// A build that adds entries ends by removing the least recently used ones beyond this many bytes.
    pub limit: u64,
}

/// A temporary file that is older than this belongs to a build that was killed.
const ABANDONED_AFTER: Duration = Duration::from_secs(3600);

impl Cache {
    fn path(&self, key: Digest) -> PathBuf {
        self.folder.join(format!("{:x}/{key}", key.0[0] >> 4))
    }

    /// A binary and its warnings. A damaged entry is no entry.
    pub(crate) fn get(&self, key: Digest) -> Option<(Vec<u8>, Vec<Diagnostic>)> {
        let (mut file, mut bytes) = (File::open(self.path(key)).ok()?, Vec::new());
        file.read_to_end(&mut bytes).ok()?;
        let mut entry = Decoder::open(&bytes, key)?;
        let _ = file.set_modified(SystemTime::now());
        let binary = entry.bytes()?.to_vec();
        let note = |entry: &mut Decoder| {
            Some(Note { span: Span { start: entry.number()?, end: entry.number()? }, message: entry.string()? })
        };
        let warnings = entry.list(|entry| {
            let (severity, Note { span, message }) = (Severity::Warning(static_group(entry.string()?)), note(entry)?);
            Some(Diagnostic { severity, span, message, notes: entry.list(note)? })
        })?;
        Some((binary, warnings))
    }

    pub(crate) fn put(&self, key: Digest, binary: &[u8], warnings: &[Diagnostic]) -> Result<(), String> {
        let note = |entry: &mut Encoder, span: Span, message: &str| {
            entry.number(span.start as usize);
            entry.number(span.end as usize);
            entry.bytes(message.as_bytes());
        };
        let mut entry = Encoder::default();
        entry.bytes(binary);
        entry.list(warnings, |entry, warning| {
            entry.bytes(if let Severity::Warning(group) = warning.severity { group.as_bytes() } else { b"" });
            note(entry, warning.span, &warning.message);
            entry.list(&warning.notes, |entry, Note { span, message }| note(entry, *span, message));
        });
        // A reader that meets half of a new entry takes it for damaged, so only a replacement needs a rename.
        let (path, bytes) = (self.path(key), entry.seal(key));
        let written = File::create_new(&path).and_then(|mut file| file.write_all(&bytes));
        written.or_else(|_| crate::store::write_making_folder(&path, &bytes))
    }

    /// Enforces the limit. It touches no file that it did not name.
    pub(crate) fn trim(&self) {
        let folders = (0..16).filter_map(|digit| fs::read_dir(self.folder.join(format!("{digit:x}"))).ok());
        let mut entries = Vec::new();
        for file in folders.flatten().flatten() {
            let Ok((used, size)) = file.metadata().and_then(|facts| Ok((facts.modified()?, facts.len()))) else {
                continue;
            };
            let name = file.file_name().to_string_lossy().into_owned();
            if Digest::names(&name) {
                entries.push((used, size, file.path()));
            } else if disk::is_temporary(&name) && used.elapsed().is_ok_and(|age| age > ABANDONED_AFTER) {
                let _ = fs::remove_file(file.path());
            }
        }
        entries.sort_unstable();
        let mut total: u64 = entries.iter().map(|entry| entry.1).sum();
        for (_, size, path) in entries {
            if total <= self.limit {
                break;
            }
            let _ = fs::remove_file(path);
            total -= size;
        }
    }
}

/// The name of a group of warnings, for the life of the process. There are only a few dozen.
fn static_group(name: String) -> &'static str {
    static GROUPS: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    let mut groups = GROUPS.lock().unwrap_or_else(PoisonError::into_inner);
    let group = groups.get(name.as_str()).copied().unwrap_or_else(|| name.leak());
    groups.insert(group);
    group
}
