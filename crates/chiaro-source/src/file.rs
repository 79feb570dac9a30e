//! Source text, and the trait through which a compile asks for it.

use std::any::Any;
use std::io;
use std::sync::{Arc, OnceLock};

use crate::scan;

/// Where a compile gets the files that it includes. Paths use `/`.
pub trait Files {
    /// The file at `path`, or `None` if there is none.
    fn read(&self, path: &str) -> io::Result<Option<Arc<SourceFile>>>;

    /// The path of a file that differs from `path` only in letter case. Asked when no search path has an exact match.
    fn find_ignoring_case(&self, _path: &str) -> Option<String> {
        None
    }
}

/// An include callback: it gives the bytes of the file at a path.
impl<F: Fn(&str) -> Option<Vec<u8>>> Files for F {
    fn read(&self, path: &str) -> io::Result<Option<Arc<SourceFile>>> {
        Ok(self(path).map(|bytes| Arc::new(SourceFile::decode(&bytes))))
    }
}

/// The text of one file. Many compiles can share it.
#[derive(Debug, Default)]
pub struct SourceFile {
    text: String,
    identity: Option<u128>,
    line_starts: OnceLock<Vec<u32>>,
    memo: Option<OnceLock<Arc<dyn Any + Send + Sync>>>,
}

impl SourceFile {
    pub fn new(text: impl Into<String>) -> SourceFile {
        SourceFile { text: text.into(), ..SourceFile::default() }
    }

    /// Reads UTF-8, or UTF-16 with a byte-order mark. Malformed bytes become U+FFFD.
    pub fn decode(bytes: &[u8]) -> SourceFile {
        SourceFile::new(encoding_rs::UTF_8.decode(bytes).0)
    }

    /// Lets `#pragma once` recognise this file under other paths, such as through a link.
    pub fn with_identity(self, identity: u128) -> SourceFile {
        SourceFile { identity: Some(identity), ..self }
    }

    /// Says that many compiles will read it, so that it is worth keeping its tokens.
    pub fn shared(self) -> SourceFile {
        SourceFile { memo: Some(OnceLock::new()), ..self }
    }

    /// What `make` gave the first time that it was asked, if this file is shared.
    pub fn memo<T: Any + Send + Sync>(&self, make: impl FnOnce() -> T) -> Option<Arc<T>> {
        self.memo.as_ref()?.get_or_init(|| Arc::new(make())).clone().downcast().ok()
    }

    pub fn identity(&self) -> Option<u128> {
        self.identity
    }

    #[inline]
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Its lines, whichever way they end.
    pub fn lines(&self) -> impl Iterator<Item = &str> {
        self.text.lines().flat_map(|line| line.split('\r'))
    }

    /// The line that holds a byte, from 0, and the offset at which that line starts.
    pub(crate) fn line_of(&self, offset: u32) -> (u32, u32) {
        let starts = self.line_starts.get_or_init(|| {
            let bytes = self.text.as_bytes();
            let ends = scan::places_of(bytes, scan::is_line_break).filter(|&at| !bytes[at..].starts_with(b"\r\n"));
            std::iter::once(0).chain(ends.map(|at| at as u32 + 1)).collect()
        });
        let line = starts.partition_point(|&start| start <= offset) - 1;
        (line as u32, starts[line])
    }
}
