//! The hash that names content.

use std::fmt;

/// The first 128 bits of BLAKE3.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Digest(pub [u8; 16]);

impl Digest {
    /// The digest of a list, which differs from that of any other split of the same bytes.
    pub fn of<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> Digest {
        let (mut hasher, mut lengths) = (blake3::Hasher::new(), Vec::new());
        // Lengths go last, which leaves a long first part aligned for the wide implementations.
        for part in parts {
            hasher.update(part);
            lengths.push((part.len() as u32).to_le_bytes());
        }
        lengths.push((lengths.len() as u32).to_le_bytes());
        let hash = hasher.update(lengths.as_flattened()).finalize();
        Digest(std::array::from_fn(|index| hash.as_bytes()[index]))
    }

    /// Tells this build of the compiler from others.
    pub fn of_compiler() -> Digest {
        // The size separates most builds that have changes on top of a commit.
        let size = std::env::current_exe().and_then(std::fs::metadata).map_or(0, |program| program.len());
        Digest::of([chiaro::LONG_VERSION.as_bytes(), &size.to_le_bytes()])
    }

    /// Whether a file's name starts as only the names that we give do.
    pub fn names(file_name: &str) -> bool {
        let stem = file_name.split('.').next().unwrap_or_default();
        stem.len() == 32 && stem.bytes().all(|byte| byte.is_ascii_hexdigit())
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{:032x}", u128::from_be_bytes(self.0))
    }
}
