//! The files that a command writes, made from a finished compile.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use super::{Action, Command, Format, Products};
use crate::{Form, Pdb};

/// Bytes for a file, or for standard output.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Output {
    pub path: Option<PathBuf>,
    pub bytes: Vec<u8>,
}

impl Command {
    /// Everything but the messages that the command writes, given what it compiled to and what that included.
    pub fn outputs(&self, object: Vec<u8>, included: &[String]) -> Result<Vec<Output>, String> {
        let input = self.input.as_deref().unwrap_or_default();
        let beside_input = |extension| Path::new(input).with_extension(extension);
        let named = |file: &Option<String>| file.as_ref().filter(|file| *file != "-").map(PathBuf::from);
        let mut outputs = Vec::new();
        let only_dependencies = self.action == Action::ListDependencies;
        if only_dependencies || self.wants_depfile || self.depfile.is_some() {
            let product = [&self.depfile_target, &self.object_file, &self.header_file]
                .into_iter()
                .find_map(Option::as_deref)
                .unwrap_or(input);
            let rule = depfile(product, std::iter::once(input).chain(included.iter().map(String::as_str)))?;
            let path = named(&self.depfile).or_else(|| self.wants_depfile.then(|| beside_input("d")));
            outputs.push(Output { path, bytes: rule.into() });
        }
        if only_dependencies {
            return Ok(outputs);
        }
        if self.form == Form::Preprocessed {
            let file = self.preprocessed_file.clone().or(self.object_file.clone());
            outputs.push(Output {
                path: if file.is_some() { named(&file) } else { Some(beside_input("i")) },
                bytes: object,
            });
            return Ok(outputs);
        }
        let Products { object, reflection, root_signature, hash, pdb } = self.split(object)?;
        if let Some((file, Pdb { name, bytes })) = self.debug_file.as_ref().zip(pdb) {
            // The name may come from the input, so only its last part is used.
            let path = match super::products::is_folder(file) {
                true => Path::new(&format!("{}/", &file[..file.len() - 1]))
                    .join(Path::new(&name).file_name().ok_or("the PDB has no name")?),
                false => file.into(),
            };
            outputs.push(Output { path: Some(path), bytes });
        }
        let parts = [
            (&self.reflection_file, reflection, "reflection"),
            (&self.root_signature_file, root_signature, "root signature"),
            (&self.hash_file, hash, "hash"),
        ];
        for (file, bytes, what) in parts.into_iter().filter(|part| part.0.is_some()) {
            outputs.push(Output {
                path: named(file),
                bytes: bytes.ok_or_else(|| format!("the output has no {what} to write"))?,
            });
        }
        if self.header_file.is_some() {
            let name = self.variable_name.clone().unwrap_or_else(|| {
                format!("g_{}", self.options.hlsl.entry.replace(|c: char| !c.is_alphanumeric(), "_"))
            });
            outputs.push(Output { path: named(&self.header_file), bytes: c_array(&name, &object).into() });
        }
        if self.listing_file.is_some() || (self.object_file.is_none() && self.header_file.is_none()) {
            let listing = if self.form == Form::Binary { crate::disassemble(&object)?.into() } else { object.clone() };
            outputs.push(Output { path: named(&self.listing_file), bytes: listing });
        }
        if self.object_file.is_some() {
            outputs.push(Output { path: named(&self.object_file), bytes: self.format.apply(object)? });
        }
        Ok(outputs)
    }
}

impl Format {
    fn apply(&self, binary: Vec<u8>) -> Result<Vec<u8>, String> {
        let words = || {
            let row = |words: &[[u8; 4]]| {
                words.iter().map(|&word| format!("{:#010x}", u32::from_le_bytes(word))).collect::<Vec<_>>().join(",")
            };
            binary.as_chunks().0.chunks(4).map(row).collect::<Vec<_>>().join(",\n")
        };
        let text = match self {
            Format::Binary => return Ok(binary),
            Format::Assembly => crate::disassemble(&binary)?,
            Format::Words => words() + "\n",
            Format::BracedWords => format!("{{{}}}\n", words()),
            Format::WordArray(name) => format!("#pragma once\nconst uint32_t {name}[] = {{\n{}\n}};\n", words()),
        };
        Ok(text.into())
    }
}

fn c_array(name: &str, bytes: &[u8]) -> String {
    let mut text = format!("const unsigned char {name}[] = {{\n");
    for row in bytes.chunks(12) {
        text.push(' ');
        for byte in row {
            let _ = write!(text, " {byte:#04x},");
        }
        text.push('\n');
    }
    text + "};\n"
}

/// A rule that Make and Ninja read.
pub fn depfile<'a>(product: &str, sources: impl IntoIterator<Item = &'a str>) -> Result<String, String> {
    let mut rule = make_word(product)? + ":";
    for (index, source) in sources.into_iter().enumerate() {
        rule += if index == 0 { " " } else { " \\\n  " };
        rule += &make_word(source)?;
    }
    Ok(rule + "\n")
}

fn make_word(path: &str) -> Result<String, String> {
    if path.contains(|c: char| c.is_control() || c == ';') || path.ends_with('\\') {
        return Err(format!("a depfile cannot name {path:?}"));
    }
    let (mut word, mut backslashes) = (String::new(), 0);
    for (index, c) in path.char_indices() {
        let after_drive = index == 1 && path[index + c.len_utf8()..].starts_with(['/', '\\']);
        match c {
            '$' => word.push('$'),
            ':' if after_drive => {}
            ' ' | '#' | ':' => word.extend(std::iter::repeat_n('\\', backslashes + 1)),
            _ => {}
        }
        word.push(c);
        backslashes = if c == '\\' { backslashes + 1 } else { 0 };
    }
    Ok(word)
}
