//! The DXBC container: a list of named parts, under a digest.

mod debug;
mod digest;
mod msf;
mod psv;
mod rdat;
mod signature;

use chiaro_source::Result;
use md5::{Digest, Md5};

pub use debug::{DebugLevel, Sources, container_in_pdb, debug_name_part};
pub use digest::{digest, sign};
pub(crate) use psv::CLASS_ORDER;
pub use rdat::{Section as RuntimeDataSection, read_subobjects, unmangled};

use crate::bitcode::{Extent, write_with};
use crate::llvm::Module;
use crate::metadata::{Audience, write_metadata};
use crate::shader::{Shader, Side, Version};

pub type PartName = [u8; 4];

const MAGIC: &[u8; 4] = b"DXBC";
const HEADER_BYTES: usize = 32;
/// A program's header: its shader model and size, then `DXIL`, a version, and the bitcode's offset and size.
const PROGRAM_HEADER_BYTES: usize = 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ContainerOptions {
    pub strip_reflection: bool,
    pub strip_root_signature: bool,
    /// The digest tells the runtime that validation passed. A module with validator version 0.0 never gets one.
    pub sign: bool,
}

impl Default for ContainerOptions {
    fn default() -> ContainerOptions {
        ContainerOptions { strip_reflection: false, strip_root_signature: false, sign: true }
    }
}

/// The container of a module that [`crate::finish`] has made ready. It adds metadata to the module.
pub fn write_container(module: &mut Module, shader: &Shader, options: &ContainerOptions) -> Vec<u8> {
    write_debug_container(module, shader, options, &DebugOptions::default(), |_| {})
}

#[derive(Clone, Debug, Default)]
pub struct DebugOptions<'a> {
    pub level: DebugLevel,
    pub sources: Sources<'a>,
    /// Whether the shader's hash, and so the name of its PDB, depends on the sources as well as on the code.
    pub hash_sources: bool,
}

/// As [`write_container`]. For the full level, `describe` adds debug information once the other parts are written.
pub fn write_debug_container(
    module: &mut Module,
    shader: &Shader,
    options: &ContainerOptions,
    debug: &DebugOptions,
    describe: impl FnOnce(&mut Module),
) -> Vec<u8> {
    let mut bitcode = |audience, extent| {
        let named = write_metadata(module, shader, audience);
        write_with(module, &named, extent)
    };
    let code = bitcode(Audience::Driver, Extent::Whole);
    let reflection = (!options.strip_reflection).then(|| bitcode(Audience::Reflection, Extent::Metadata));

    let mut parts = derived_parts(module, shader);
    let root_signature = shader.only_entry().map(|entry| &entry.root_signature);
    parts.extend(
        root_signature.filter(|it| !it.is_empty() && !options.strip_root_signature).map(|it| (*b"RTS0", it.clone())),
    );
    parts.extend(reflection.map(|bitcode| (*b"STAT", program(shader, &bitcode))));
    let hash: [u8; 16] = if debug.hash_sources { debug.sources.hash_with(&code) } else { Md5::digest(&code).into() };
    if debug.level == DebugLevel::Sources {
        parts.push((*b"SRCI", debug.sources.part()));
    } else if debug.level == DebugLevel::Full {
        let own = write_metadata(module, shader, Audience::Debugger);
        let earlier = module.metadata.named.len();
        describe(module);
        let named = [module.metadata.named.split_off(earlier), debug.sources.metadata(module).into(), own].concat();
        parts.push((*b"ILDB", program(shader, &write_with(module, &named, Extent::Whole))));
    }
    if debug.level != DebugLevel::None {
        parts.push((*b"ILDN", debug_name_part(&format!("{:032x}.pdb", u128::from_be_bytes(hash)))));
    }
    if shader.validator_at_least(5) {
        parts.push((*b"HASH", [&[debug.hash_sources.into(), 0, 0, 0], &hash[..]].concat()));
    }
    parts.push((*b"DXIL", program(shader, &code)));
    let mut bytes = Container { parts: parts.iter().map(|(name, data)| (*name, &data[..])).collect() }.to_bytes();
    if options.sign && shader.validator != Version::UNVALIDATED {
        sign(&mut bytes);
    }
    bytes
}

/// The parts that restate the module for the runtime, and that the validator compares with it.
pub fn derived_parts(module: &Module, shader: &Shader) -> Vec<(PartName, Vec<u8>)> {
    let mut parts = vec![(*b"SFI0", shader.flags.features().to_le_bytes().to_vec())];
    let Some(entry) = shader.only_entry() else {
        parts.push((*b"RDAT", rdat::write(module, shader)));
        return parts;
    };
    for (name, side) in [(b"ISG1", Side::Input), (b"OSG1", Side::Output), (b"PSG1", Side::Patch)] {
        if side != Side::Patch || !entry.signature(side).is_empty() {
            parts.push((*name, signature::write(shader, entry, side, module.native_16bit)));
        }
    }
    parts.push((*b"PSV0", psv::write(module, shader, entry)));
    parts
}

/// The signed container of a root signature alone.
pub fn root_signature_container(root_signature: &[u8]) -> Vec<u8> {
    let mut bytes = Container { parts: vec![(*b"RTS0", root_signature)] }.to_bytes();
    sign(&mut bytes);
    bytes
}

fn program(shader: &Shader, bitcode: &[u8]) -> Vec<u8> {
    let (Version(major, minor), size) = (shader.dxil_version(), PROGRAM_HEADER_BYTES + bitcode.len());
    let mut bytes = Vec::with_capacity(size);
    bytes.words(&[encode_profile(shader.kind as u32, shader.model), size as u32 / 4]);
    bytes.extend(b"DXIL");
    bytes.words(&[major << 8 | minor, 16, bitcode.len() as u32]);
    bytes.extend(bitcode);
    bytes
}

/// The bitcode in a `DXIL` or `STAT` part.
pub fn program_bitcode(part: &[u8]) -> Result<&[u8]> {
    let bitcode = || part.get(8..)?.get(word_at(part, 16)? as usize..)?.get(..word_at(part, 20)? as usize);
    match bitcode().filter(|_| part.get(8..12) == Some(b"DXIL")) {
        Some(bitcode) => Ok(bitcode),
        None => fail!("the program's header is corrupt"),
    }
}

/// A shader's kind and model, as a program's header and `RDAT` have them.
pub fn encode_profile(kind: u32, Version(major, minor): Version) -> u32 {
    kind << 16 | major << 4 | minor
}

/// A container's parts, in order.
#[derive(Clone, Debug, Default)]
pub struct Container<'a> {
    pub parts: Vec<(PartName, &'a [u8])>,
}

impl<'a> Container<'a> {
    pub fn is_container(bytes: &[u8]) -> bool {
        bytes.starts_with(MAGIC)
    }

    pub fn parse(bytes: &'a [u8]) -> Result<Container<'a>> {
        let (true, Some(size), Some(count)) = (Container::is_container(bytes), word_at(bytes, 24), word_at(bytes, 28))
        else {
            fail!("this is not a DXIL container");
        };
        let Some(bytes) = bytes.get(..size as usize) else {
            fail!("the container is cut short: it has {} of its {size} bytes", bytes.len());
        };
        let part = |index: usize| {
            let rest = bytes.get(word_at(bytes, HEADER_BYTES + 4 * index)? as usize..)?;
            Some((*rest.first_chunk()?, rest.get(8..)?.get(..word_at(rest, 4)? as usize)?))
        };
        match (0..count as usize).map(part).collect() {
            Some(parts) => Ok(Container { parts }),
            None => fail!("a part of the container lies outside it"),
        }
    }

    pub fn part(&self, name: &PartName) -> Option<&'a [u8]> {
        self.parts.iter().find(|part| part.0 == *name).map(|part| part.1)
    }

    /// The container, unsigned.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut offset = HEADER_BYTES + 4 * self.parts.len();
        let size = offset + self.parts.iter().map(|part| 8 + part.1.len()).sum::<usize>();
        let mut bytes = Vec::with_capacity(size);
        bytes.extend(MAGIC);
        bytes.words(&[0, 0, 0, 0, 1, size as u32, self.parts.len() as u32]);
        for (_, data) in &self.parts {
            bytes.words(&[offset as u32]);
            offset += 8 + data.len();
        }
        for (name, data) in &self.parts {
            bytes.extend(name);
            bytes.words(&[data.len() as u32]);
            bytes.extend(*data);
        }
        bytes
    }
}

pub(crate) fn word_at(bytes: &[u8], offset: usize) -> Option<u32> {
    Some(u32::from_le_bytes(*bytes.get(offset..)?.first_chunk()?))
}

/// Appends to a part.
pub(crate) trait PartBytes {
    fn words(&mut self, words: &[u32]);
    fn pad(&mut self);
}

impl PartBytes for Vec<u8> {
    #[inline(never)]
    fn words(&mut self, words: &[u32]) {
        self.reserve(size_of_val(words));
        words.iter().for_each(|word| self.extend_from_slice(&word.to_le_bytes()));
    }

    fn pad(&mut self) {
        self.resize(self.len().next_multiple_of(4), 0);
    }
}
