//! The parts of a container that DXC also gives separately.

use chiaro_dxil_module::{Container, root_signature_container, sign};

use super::Command;

#[derive(Clone, Debug, Default)]
pub struct Products {
    /// The binary, without the parts that the command strips.
    pub object: Vec<u8>,
    /// A container with no code, which is enough to reflect on.
    pub reflection: Option<Vec<u8>>,
    pub root_signature: Option<Vec<u8>>,
    pub hash: Option<Vec<u8>>,
}

impl Command {
    /// Takes apart what this command compiled to.
    pub fn split(&self, binary: Vec<u8>) -> Result<Products, String> {
        if !Container::is_container(&binary) {
            return Ok(Products { object: binary, ..Products::default() });
        }
        let container = Container::parse(&binary).map_err(|fault| fault.message)?;
        let only = |keep: &dyn Fn(&[u8; 4]) -> bool| {
            Container { parts: container.parts.iter().copied().filter(|part| keep(&part.0)).collect() }.to_bytes()
        };
        let reflection = container.part(b"STAT").map(|_| only(&|name| name == b"STAT"));
        let root_signature = container.part(b"RTS0").map(root_signature_container);
        let hash = container.part(b"HASH").map(<[u8]>::to_vec);
        if self.stripped.iter().all(|name| container.part(name).is_none()) {
            return Ok(Products { object: binary, reflection, root_signature, hash });
        }
        let mut object = only(&|name| !self.stripped.contains(name));
        let was_signed = binary[4..20] != [0; 16];
        if was_signed {
            sign(&mut object);
        }
        Ok(Products { object, reflection, root_signature, hash })
    }
}
