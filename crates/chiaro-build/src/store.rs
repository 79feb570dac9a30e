//! The output folder, in which each distinct binary is one file, named by its digest.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use chiaro::disk;
use rustc_hash::FxHashSet;

use crate::digest::Digest;
use crate::plan::Plan;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Object {
    pub digest: Digest,
    pub size: u32,
    pub is_dxil: bool,
}

const FOLDER: &str = "objects";

impl Object {
    fn name(self) -> String {
        format!("{}.{}", self.digest, if self.is_dxil { "dxil" } else { "spv" })
    }

    /// Its path from the output folder.
    pub fn path(self) -> String {
        format!("{FOLDER}/{}", self.name())
    }
}

/// The path of an object's reflection.
pub fn reflection_of(object_path: &str) -> String {
    format!("{object_path}.json")
}

pub struct Store {
    output: PathBuf,
    /// Builds into one folder take turns, except for shards, which have files of their own and remove none.
    _lock: File,
}

impl Store {
    pub fn open(plan: &Plan) -> Result<Store, String> {
        let open = || {
            fs::create_dir_all(plan.output.join(FOLDER))?;
            let lock = File::options().create(true).append(true).open(plan.output.join(".lock"))?;
            if plan.shard.is_some() { lock.lock_shared() } else { lock.lock() }.map(|()| lock)
        };
        let lock = open().map_err(|error| format!("cannot use the folder '{}': {error}", plan.output.display()))?;
        Ok(Store { output: plan.output.clone(), _lock: lock })
    }

    pub fn has(&self, object: Object) -> bool {
        fs::metadata(self.output.join(object.path())).is_ok_and(|file| file.len() == u64::from(object.size))
    }

    /// An object's bytes, if they are whole.
    pub fn read(&self, object: Object) -> Option<Vec<u8>> {
        fs::read(self.output.join(object.path())).ok().filter(|bytes| Digest::of([&bytes[..]]) == object.digest)
    }

    pub fn add(&self, binary: &[u8]) -> Result<Object, String> {
        let object =
            Object { digest: Digest::of([binary]), size: binary.len() as u32, is_dxil: binary.starts_with(b"DXBC") };
        if self.read(object).is_none() {
            disk::write_file(self.output.join(object.path()), binary)?;
        }
        Ok(object)
    }

    /// Writes an object's reflection, unless it is there.
    pub fn reflect(&self, object: Object) -> Result<(), String> {
        let path = self.output.join(reflection_of(&object.path()));
        if fs::metadata(&path).is_ok_and(|file| file.len() > 0) {
            return Ok(());
        }
        let reflection = chiaro::reflect(&disk::read_file(self.output.join(object.path()))?);
        disk::write_file(
            path,
            reflection.map_err(|fault| format!("cannot reflect on {}: {fault}", object.path()))?.to_json().as_bytes(),
        )
    }

    /// Removes the objects that are not `kept`, and what killed builds left. It touches no file that it did not name.
    pub fn prune(&self, kept: &FxHashSet<Object>) {
        let kept: FxHashSet<String> = kept.iter().map(|object| object.digest.to_string()).collect();
        for file in fs::read_dir(self.output.join(FOLDER)).into_iter().flatten().flatten() {
            let name = file.file_name().to_string_lossy().into_owned();
            if disk::is_temporary(&name) || (Digest::names(&name) && !kept.contains(&name[..32])) {
                let _ = fs::remove_file(file.path());
            }
        }
    }
}

pub fn write_making_folder(path: &Path, bytes: &[u8]) -> Result<(), String> {
    disk::write_file(path, bytes).or_else(|fault| {
        path.parent().and_then(|folder| fs::create_dir_all(folder).ok()).ok_or(fault)?;
        disk::write_file(path, bytes)
    })
}

/// Leaves an equal file alone, so that whatever is built from it is not rebuilt.
pub fn write_if_changed(path: &Path, bytes: &[u8]) -> Result<(), String> {
    const PIECE: usize = 1 << 16;
    let holds_them = |mut file: File| {
        let mut old = vec![0; bytes.len().min(PIECE)];
        bytes.chunks(PIECE).all(|new| file.read_exact(&mut old[..new.len()]).is_ok() && old[..new.len()] == *new)
    };
    let is_as_long = fs::metadata(path).is_ok_and(|old| old.is_file() && old.len() == bytes.len() as u64);
    let unchanged = is_as_long && File::open(path).is_ok_and(holds_them);
    if unchanged { Ok(()) } else { write_making_folder(path, bytes) }
}
