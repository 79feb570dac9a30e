//! The parts of a container that DXC also gives separately.

use chiaro_dxil_module::{Container, debug_name_part, root_signature_container};

use super::Command;
use crate::Pdb;
use crate::binary::signed_like;

#[derive(Clone, Debug, Default)]
pub struct Products {
    /// The binary, without the parts that the command strips.
    pub object: Vec<u8>,
    /// A container with no code, which is enough to reflect on.
    pub reflection: Option<Vec<u8>>,
    pub root_signature: Option<Vec<u8>>,
    pub hash: Option<Vec<u8>>,
    /// Only if the command asks for one.
    pub pdb: Option<Pdb>,
}

impl Command {
    /// Takes apart what this command compiled to.
    pub fn split(&self, binary: Vec<u8>) -> Result<Products, String> {
        if !Container::is_container(&binary) {
            return Ok(Products { object: binary, ..Products::default() });
        }
        let mut container = Container::parse(&binary).map_err(|fault| fault.message)?;
        let original = container.clone();
        let only = |part| Container { parts: vec![(*b"STAT", part)] }.to_bytes();
        let reflection = container.part(b"STAT").map(only);
        let root_signature = container.part(b"RTS0").map(root_signature_container);
        let hash = container.part(b"HASH").map(<[u8]>::to_vec);
        let name = self.debug_file.as_deref().filter(|file| !is_folder(file)).map(debug_name_part);
        for (part, name) in container.parts.iter_mut().filter(|part| part.0 == *b"ILDN").zip(&name) {
            part.1 = name;
        }
        let pdb = self.wants_pdb().then(|| Pdb::of(&container)).flatten();
        container.parts.extend(pdb.as_ref().filter(|_| self.debug.in_private).map(|pdb| (*b"PRIV", &pdb.bytes[..])));
        let is_debug = |name| Pdb::OWN_PARTS.contains(name) && !(name == b"ILDB" && self.embeds_debug());
        let kept = container.parts.iter().filter(|part| !self.stripped.contains(&part.0) && !is_debug(&part.0));
        let container = Container { parts: kept.copied().collect() };
        let changed = (container.parts != original.parts).then(|| signed_like(&container, &binary));
        Ok(Products { object: changed.unwrap_or(binary), reflection, root_signature, hash, pdb })
    }
}

pub(super) fn is_folder(path: &str) -> bool {
    path.ends_with(['/', '\\'])
}
