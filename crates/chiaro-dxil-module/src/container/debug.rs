//! The parts that only debuggers read, and the PDB file that holds them apart from the shader.

use md5::{Digest, Md5};

use super::{Container, PartBytes, PartName};
use crate::llvm::{Md, Module};

/// How much a container says for debuggers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DebugLevel {
    #[default]
    None,
    /// `ILDN`, the name of a PDB.
    Name,
    /// That and `SRCI`, what it takes to compile the shader again. That part belongs in the PDB, not in a shader.
    Sources,
    /// The name and `ILDB`: the module again, with its sources, lines, scopes and variables.
    Full,
}

/// What a shader was compiled from.
#[derive(Clone, Debug, Default)]
pub struct Sources<'a> {
    /// The name and the text of each file, the main one first.
    pub files: Vec<(&'a str, &'a str)>,
    /// Each as `NAME=VALUE`.
    pub defines: Vec<String>,
    /// The command line, without its input and outputs.
    pub arguments: Vec<String>,
}

impl Sources<'_> {
    pub fn main_name(&self) -> &str {
        self.files.first().map_or("", |file| file.0)
    }

    /// The hash of some code together with these.
    pub(super) fn hash_with(&self, code: &[u8]) -> [u8; 16] {
        let texts =
            self.files.iter().flat_map(|file| [file.0, file.1]).chain(self.arguments.iter().map(String::as_str));
        texts
            .fold(Md5::new_with_prefix(code), |hash, text| hash.chain_update(text).chain_update([0xff]))
            .finalize()
            .into()
    }

    /// The `dx.source` metadata.
    pub(super) fn metadata(&self, module: &mut Module) -> [(String, Vec<Md>); 4] {
        let mut node = |texts: &mut dyn Iterator<Item = &str>| {
            let strings: Vec<Md> = texts.map(|text| module.metadata.string(text)).collect();
            module.metadata.node(&strings)
        };
        [
            ("contents", self.files.iter().map(|file| node(&mut [file.0, file.1].into_iter())).collect()),
            ("defines", vec![node(&mut self.defines.iter().map(String::as_str))]),
            ("mainFileName", vec![node(&mut std::iter::once(self.main_name()))]),
            ("args", vec![node(&mut self.arguments.iter().map(String::as_str))]),
        ]
        .map(|(name, nodes)| (format!("dx.source.{name}"), nodes))
    }

    /// The `SRCI` part: a section each for the files' names, for their text, not compressed, and for the arguments.
    pub(super) fn part(&self) -> Vec<u8> {
        let (mut names, mut texts, count) = (Vec::new(), Vec::new(), self.files.len() as u32);
        for (name, text) in &self.files {
            let (name_size, text_size) = (name.len() as u32 + 1, text.len() as u32 + 1);
            names.extend(sized(&[0, name_size, text_size], &[name.as_bytes(), &[0]]));
            texts.extend(sized(&[0, text_size], &[text.as_bytes(), &[0]]));
        }
        let mut pairs: Vec<[&str; 2]> = Vec::new();
        for argument in &self.arguments {
            match (argument.strip_prefix('-'), pairs.last_mut()) {
                (Some(flag), _) => pairs.push([flag, ""]),
                (None, Some([_, value @ ""])) => *value = argument,
                (None, _) => pairs.push(["", argument]),
            }
        }
        pairs.push(["", self.main_name()]);
        let arguments: Vec<u8> = pairs.iter().flatten().flat_map(|text| text.bytes().chain([0])).collect();
        let contents = sized(&[0, texts.len() as u32, texts.len() as u32, count], &[&texts]);
        let sections = [
            sized(&[1 << 16, 0, count], &[&(names.len() as u16).to_le_bytes(), &names]),
            sized(&[0], &[&contents]),
            sized(&[2 << 16, 0, arguments.len() as u32, pairs.len() as u32], &[&arguments]),
        ];
        sized(&[(sections.len() as u32) << 16], &sections.each_ref().map(Vec::as_slice))
    }
}

/// A record that starts with its own size, and is padded to whole words.
fn sized(header: &[u32], data: &[&[u8]]) -> Vec<u8> {
    let mut bytes = vec![0; 4];
    bytes.words(header);
    data.iter().for_each(|piece| bytes.extend_from_slice(piece));
    bytes.pad();
    let size = bytes.len() as u32;
    bytes[..4].copy_from_slice(&size.to_le_bytes());
    bytes
}

/// The `ILDN` part for a name, which is cut off at 65,535 bytes.
pub fn debug_name_part(name: &str) -> Vec<u8> {
    let name = &name[..name.floor_char_boundary(u16::MAX.into())];
    let mut part = [&[0, 0], &(name.len() as u16).to_le_bytes(), name.as_bytes(), &[0]].concat();
    part.pad();
    part
}

impl<'a> Container<'a> {
    /// The name of its PDB.
    pub fn debug_name(&self) -> Option<&'a str> {
        let (header, rest) = self.part(b"ILDN")?.split_first_chunk::<4>()?;
        str::from_utf8(rest.get(..u16::from_le_bytes([header[2], header[3]]).into())?).ok()
    }

    /// The PDB file of its debug parts, if it has any.
    pub fn to_pdb(&self) -> Option<Vec<u8>> {
        const KEPT: [&PartName; 5] = [b"ILDN", b"HASH", b"SRCI", b"STAT", b"ILDB"];
        self.part(b"ILDB").or(self.part(b"SRCI"))?;
        let parts = KEPT.iter().filter_map(|&name| Some((*name, self.part(name)?))).collect();
        // The stream of the PDB's own facts: a version, no time, an age of 1, the identity, and an empty table of names.
        let mut facts = Vec::new();
        facts.words(&[20000404, 0, 1]);
        facts.extend(self.part(b"HASH").and_then(<[u8]>::last_chunk::<16>).unwrap_or(&[0; 16]));
        facts.words(&[0, 0, 1, 0, 0, 0, 0]);
        Some(super::msf::write(&[&[], &facts, &[], &[], &[], &Container { parts }.to_bytes()]))
    }
}

/// The container in a PDB file, if that is what the bytes are.
pub fn container_in_pdb(bytes: &[u8]) -> Option<Vec<u8>> {
    super::msf::read_stream(bytes, 5)
}
