//! The file system: reading sources, and writing outputs so that no one sees half of one.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use chiaro_source::{Budget, Files, Limit, SourceFile};

/// Reads included files from the file system.
#[derive(Clone, Copy, Debug, Default)]
pub struct Disk;

impl Files for Disk {
    fn read(&self, path: &str) -> io::Result<Option<Arc<SourceFile>>> {
        let file = match File::open(path) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => return Ok(None),
            Err(_) if Path::new(path).is_dir() => return Ok(None),
            file => file?,
        };
        let metadata = file.metadata()?;
        if metadata.is_dir() {
            return Ok(None);
        }
        let source = SourceFile::decode(&read_bounded(&file, &metadata)?);
        #[cfg(unix)]
        let source = {
            use std::os::unix::fs::MetadataExt;
            source.with_identity(u128::from(metadata.dev()) << 64 | u128::from(metadata.ino()))
        };
        Ok(Some(Arc::new(source)))
    }

    fn find_ignoring_case(&self, path: &str) -> Option<String> {
        let mut found = String::new();
        for part in path.split_inclusive('/') {
            let name = part.trim_end_matches('/');
            if Path::new(&[&found, part].concat()).exists() {
                found += part;
                continue;
            }
            let entries = fs::read_dir(if found.is_empty() { "." } else { &found }).ok()?;
            let names = entries.filter_map(|entry| entry.ok()?.file_name().into_string().ok());
            found += &names.filter(|other| other.to_lowercase() == name.to_lowercase()).min()?;
            found += &part[name.len()..];
        }
        Some(found)
    }
}

/// The bytes of a file that may be a binary.
pub fn read_file(path: impl AsRef<Path>) -> Result<Vec<u8>, String> {
    let read = |file: File| read_bounded(&file, &file.metadata()?);
    File::open(&path).and_then(read).map_err(|error| format!("cannot read '{}': {error}", path.as_ref().display()))
}

/// A device or a pipe has no length, and may have no end.
fn read_bounded(file: &File, metadata: &fs::Metadata) -> io::Result<Vec<u8>> {
    let length = if metadata.is_file() { metadata.len() } else { 0 };
    let (most, mut bytes) = (Budget::default().most(Limit::SourceBytes), Vec::new());
    if length <= most {
        bytes.reserve_exact(length as usize + 1);
        file.take(if length == 0 { most + 1 } else { length }).read_to_end(&mut bytes)?;
    }
    if length.max(bytes.len() as u64) > most {
        Err(io::Error::other(format!("it is larger than {most} bytes")))
    } else {
        Ok(bytes)
    }
}

/// Writes each file beside its place, and moves them all there only once every one is complete.
pub fn write_files<'a>(files: impl IntoIterator<Item = (&'a Path, &'a [u8])>) -> Result<(), String> {
    let fault = |path: &Path, error| format!("cannot write '{}': {error}", path.display());
    let drafts = files.into_iter().map(|(path, bytes)| Draft::new(path, bytes).map_err(|error| fault(path, error)));
    for mut draft in drafts.collect::<Result<Vec<_>, _>>()? {
        draft.publish().map_err(|error| fault(&draft.path, error))?;
    }
    Ok(())
}

pub fn write_file(path: impl AsRef<Path>, bytes: &[u8]) -> Result<(), String> {
    write_files([(path.as_ref(), bytes)])
}

/// Whether a file is one that [`write_files`] had not finished with. A killed process leaves those behind.
pub fn is_temporary(file_name: &str) -> bool {
    file_name.starts_with(".chiaro-") && file_name.ends_with(".tmp")
}

/// An output that is not yet in its place. Dropping it leaves nothing behind.
struct Draft<'a> {
    path: PathBuf,
    /// A device or a pipe has none, because it cannot be replaced.
    temporary: Option<PathBuf>,
    bytes: &'a [u8],
}

impl<'a> Draft<'a> {
    fn new(path: &Path, bytes: &'a [u8]) -> io::Result<Draft<'a>> {
        static SERIAL: AtomicU64 = AtomicU64::new(0);
        let mut draft = Draft { path: path.to_owned(), temporary: None, bytes };
        match fs::symlink_metadata(path) {
            Ok(_) if path.is_dir() => return Err(ErrorKind::IsADirectory.into()),
            Ok(found) if found.is_symlink() && path.is_file() && !path.starts_with("/dev") => {
                draft.path = fs::canonicalize(path)?
            }
            Ok(found) if !found.is_file() => return Ok(draft),
            _ => {}
        }
        let (mut file, temporary) = loop {
            let name = format!(".chiaro-{}-{}.tmp", std::process::id(), SERIAL.fetch_add(1, Ordering::Relaxed));
            let temporary = draft.path.with_file_name(name);
            match File::create_new(&temporary) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                file => break (file?, temporary),
            }
        };
        draft.temporary = Some(temporary);
        file.write_all(bytes)?;
        Ok(draft)
    }

    fn publish(&mut self) -> io::Result<()> {
        match &self.temporary {
            Some(temporary) => fs::rename(temporary, &self.path)?,
            None => fs::write(&self.path, self.bytes)?,
        }
        self.temporary = None;
        Ok(())
    }
}

impl Drop for Draft<'_> {
    fn drop(&mut self) {
        if let Some(temporary) = &self.temporary {
            let _ = fs::remove_file(temporary);
        }
    }
}
