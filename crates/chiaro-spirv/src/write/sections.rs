//! The parts of a module outside its functions, and the capabilities and extensions that it declares.

use chiaro_source::Result;
use chiaro_spirv_words::grammar::Entry;
use chiaro_spirv_words::{
    Kind, MAGIC, Version, addressing_model, capability, memory_model, op, push_string, source_language,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Id, Writer};

/// The highest id that every consumer must accept.
const USUAL_MAX_ID: u32 = 0x3F_FFFF;
/// The most words that one instruction can have.
pub(super) const MAX_WORDS: usize = u16::MAX as usize;

#[derive(Default)]
pub(super) struct Sections {
    pub last_id: Id,
    /// The addressing and memory models, if they are not the writer's to choose.
    pub models: Option<[u32; 2]>,
    capabilities: Vec<u32>,
    extensions: Vec<String>,
    pub imports: Vec<(String, Id)>,
    pub entry_points: Section,
    pub modes: Section,
    pub strings: Section,
    pub sources: Section,
    pub names: Section,
    pub annotations: Section,
    pub declarations: Section,
    /// Imported functions, which must come before the others.
    pub prototypes: Section,
    pub functions: Vec<u32>,
    /// Types and constants by their words.
    declared: FxHashMap<SmallVec<[u32; 6]>, Id>,
    /// The storage class of each variable outside functions.
    pub classes: FxHashMap<Id, u32>,
}

#[derive(Default)]
pub(super) struct Section {
    words: Vec<u32>,
    overflowed: bool,
}

fn key(opcode: u32, ty: Id, operands: &[u32], tag: u32) -> SmallVec<[u32; 6]> {
    let mut key = SmallVec::from_slice(&[opcode, ty, tag]);
    key.extend_from_slice(operands);
    key
}

impl Section {
    /// Appends an instruction whose operands are these lists, end to end.
    pub fn push(&mut self, opcode: u32, operands: &[&[u32]]) {
        let count = 1 + operands.iter().map(|part| part.len()).sum::<usize>();
        self.overflowed |= count > MAX_WORDS;
        self.words.push((count as u32) << 16 | opcode);
        operands.iter().for_each(|part| self.words.extend_from_slice(part));
    }

    pub fn push_text(&mut self, opcode: u32, before: &[u32], text: &str, after: &[u32]) {
        let start = self.words.len();
        self.push(opcode, &[before]);
        push_string(&mut self.words, text.as_bytes());
        self.words.extend_from_slice(after);
        let count = self.words.len() - start;
        self.overflowed |= count > MAX_WORDS;
        self.words[start] = (count as u32) << 16 | opcode;
    }
}

impl Sections {
    pub fn new_id(&mut self) -> Id {
        self.last_id += 1;
        self.last_id
    }

    pub fn bound(&self) -> Id {
        self.last_id + 1
    }

    pub fn has_capability(&self, number: u32) -> bool {
        self.capabilities.contains(&number)
    }

    pub fn add_capability(&mut self, number: u32) {
        if !self.has_capability(number) {
            self.capabilities.push(number);
        }
    }

    pub fn add_extension(&mut self, name: &str) {
        if !self.extensions.iter().any(|known| known == name) {
            self.extensions.push(name.to_owned());
        }
    }

    /// The id of an extended instruction set.
    pub fn import(&mut self, name: &str) -> Id {
        if let Some(&(_, id)) = self.imports.iter().find(|known| known.0 == name) {
            return id;
        }
        let id = self.new_id();
        self.imports.push((name.to_owned(), id));
        id
    }

    /// A new type, or with `ty` a new constant or variable.
    pub fn declare_unique(&mut self, opcode: u32, ty: Id, operands: &[u32]) -> Id {
        let id = self.new_id();
        self.declarations.push(opcode, &[&[ty, id][usize::from(ty == 0)..], operands]);
        id
    }

    /// The one type or constant with these words.
    pub fn declare(&mut self, opcode: u32, ty: Id, operands: &[u32]) -> Id {
        self.declare_tagged(opcode, ty, operands, 0).0
    }

    /// The one type with these words and this tag, which stands for its decorations, and whether it is new.
    pub fn declare_tagged(&mut self, opcode: u32, ty: Id, operands: &[u32], tag: u32) -> (Id, bool) {
        let key = key(opcode, ty, operands, tag);
        if let Some(&id) = self.declared.get(&key) {
            return (id, false);
        }
        let id = self.declare_unique(opcode, ty, operands);
        self.declared.insert(key, id);
        (id, true)
    }

    /// Lets a declaration of the module that was read stand for others with the same words.
    pub fn adopt(&mut self, opcode: u32, ty: Id, id: Id, operands: &[u32]) {
        self.declared.entry(key(opcode, ty, operands, 0)).or_insert(id);
    }

    pub fn pointer_type(&mut self, class: u32, pointee: Id) -> Id {
        self.declare(op::TypePointer, 0, &[class, pointee])
    }

    pub fn variable(&mut self, class: u32, ty: Id, initial: Option<Id>, name: &str) -> Id {
        let pointer = self.pointer_type(class, ty);
        let operands = [class, initial.unwrap_or(0)];
        let id = self.declare_unique(op::Variable, pointer, &operands[..1 + usize::from(initial.is_some())]);
        self.classes.insert(id, class);
        self.name(id, name);
        id
    }

    pub fn name(&mut self, id: Id, name: &str) {
        if !name.is_empty() {
            self.names.push_text(op::Name, &[id], name, &[]);
        }
    }

    pub fn decorate(&mut self, id: Id, decoration: u32, literals: &[u32]) {
        self.annotations.push(op::Decorate, &[&[id, decoration], literals]);
    }

    pub fn decorate_member(&mut self, id: Id, member: u32, decoration: u32, literals: &[u32]) {
        self.annotations.push(op::MemberDecorate, &[&[id, member, decoration], literals]);
    }
}

impl Writer<'_> {
    /// Declares a capability, with the extension that this version needs for it.
    pub(super) fn need(&mut self, number: u32) {
        if self.out.capabilities.contains(&number) || self.carried.is_some() {
            return;
        }
        self.out.capabilities.push(number);
        let Some(entry) = Kind::Capability.enumerant(number) else { return };
        if entry.version().is_some_and(|first| self.has_version(first.0)) {
            return;
        }
        let usable = entry.extensions().filter(|name| self.allows(name));
        let preferred = usable.min_by_key(|name| (!self.asks_for(name), !name.starts_with("SPV_KHR_")));
        match (preferred.or(entry.extensions().next()), entry.version()) {
            (Some(name), _) => self.need_extension(name),
            (None, Some(first)) => self.need_version(first.0, entry.name()),
            (None, None) => {}
        }
    }

    /// Declares the capability that the grammar gives for something, if it leaves no choice.
    pub(super) fn enable(&mut self, entry: &Entry) {
        if let &[only] = entry.capabilities() {
            self.need(only);
        }
    }

    pub(super) fn need_version(&mut self, minor: u8, what: &str) {
        if !self.has_version(minor) {
            self.fail(format!("{what} needs SPIR-V 1.{minor}; choose a later target with -fspv-target-env"));
        }
    }

    pub(super) fn need_extension(&mut self, name: &str) {
        if !self.allows(name) && !self.out.extensions.iter().any(|known| known == name) {
            self.fail(format!("this needs the SPIR-V extension {name}, which no -fspv-extension allows"));
        }
        self.out.add_extension(name);
    }

    pub(super) fn allows(&self, extension: &str) -> bool {
        self.options.extensions.is_empty()
            || self.asks_for(extension)
            || self.asks_for("KHR") && extension.starts_with("SPV_KHR_")
    }

    /// Whether the options or the source name an extension.
    pub(super) fn asks_for(&self, extension: &str) -> bool {
        self.options.extensions.iter().chain(self.asked_extensions).any(|name| name.eq_ignore_ascii_case(extension))
    }

    /// The source language and its version, as `OpSource` has them.
    pub(super) fn language(&self) -> [u32; 2] {
        let hlsl = |(major, minor)| [source_language::HLSL, u32::from(major) * 100 + u32::from(minor) * 10];
        self.options.shader_model.map_or([source_language::GLSL, 450], hlsl)
    }

    /// Lays the sections end to end.
    pub(super) fn finish(mut self) -> Result<Vec<u32>> {
        self.describe_globals();
        self.finish_narrow();
        let mut model = memory_model::GLSL450;
        if self.options.vulkan_memory_model {
            self.need(capability::VulkanMemoryModel);
            model = memory_model::Vulkan;
        }
        let most = self.options.max_id.unwrap_or(USUAL_MAX_ID);
        if self.out.last_id > most {
            self.fail(format!("the SPIR-V module needs more than {most} ids; -fspv-max-id raises the limit"));
        }
        let mut out = std::mem::take(&mut self.out);
        if self.options.shader_model.is_some() && out.sources.words.is_empty() {
            out.sources.push(op::Source, &[&self.language()]);
        }
        let physical = out.capabilities.contains(&capability::PhysicalStorageBufferAddresses);
        let addressing = if physical { addressing_model::PhysicalStorageBuffer64 } else { addressing_model::Logical };

        let version = Version(self.options.target.spirv.1).word();
        let mut head = Section { words: vec![MAGIC, version, 0, out.bound(), 0], overflowed: false };
        out.capabilities.iter().for_each(|&number| head.push(op::Capability, &[&[number]]));
        out.extensions.iter().for_each(|name| head.push_text(op::Extension, &[], name, &[]));
        out.imports.iter().for_each(|(name, id)| head.push_text(op::ExtInstImport, &[*id], name, &[]));
        head.push(op::MemoryModel, &[&out.models.unwrap_or([addressing, model])]);

        let Sections { entry_points, modes, strings, sources, names, annotations, declarations, prototypes, .. } = &out;
        let sections = [&head, entry_points, modes, strings, sources, names, annotations, declarations, prototypes];
        if sections.iter().any(|section| section.overflowed) {
            self.fail(format!("a name, type or constant needs a SPIR-V instruction of more than {MAX_WORDS} words"));
        }
        if let Some(error) = self.error {
            return Err(error);
        }
        let parts: Vec<&[u32]> = sections.iter().map(|it| &it.words[..]).chain([&out.functions[..]]).collect();
        Ok(parts.concat())
    }
}
