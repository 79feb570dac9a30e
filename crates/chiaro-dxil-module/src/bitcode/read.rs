//! Reads a module's tables. Debug information is dropped, but for lines and columns.
//!
//! Every id in the result is in range and every instruction has the operands that its kind has.
//! Whether their types agree is for the validator to say.

use chiaro_source::Result;
use rustc_hash::FxHashMap;

use super::bit_reader::{BitReader, Item};
use super::codes::{self, block, decode_alignment};
use crate::llvm::*;

pub fn read_bitcode(bytes: &[u8]) -> Result<Module> {
    let mut bits = BitReader::new(bytes)?;
    while !matches!(bits.next()?, Some(Item::Block(block::MODULE))) {
        bits.skip_block()?;
    }
    let mut reader = Reader::default();
    while let Some(item) = bits.next()? {
        match item {
            Item::Block(block::FUNCTION) => reader.body(&mut bits)?,
            Item::Block(block::CONSTANTS) => reader.constants(&mut bits)?,
            Item::Block(block) => {
                while let Some(code) = bits.next_record()? {
                    reader.record(block, code, &bits.record).ok_or_else(|| corrupt(block, code))?;
                }
            }
            Item::Record(code) => reader.module_record(code, &bits.record)?,
        }
    }
    reader.finish()
}

pub(super) fn corrupt(block: u32, code: u32) -> Box<chiaro_source::Diagnostic> {
    let subject = match block {
        block::ATTRIBUTE_GROUPS | block::ATTRIBUTE_LISTS => "an attribute",
        block::TYPES => "a type",
        block::CONSTANTS => "a constant",
        block::FUNCTION => "an instruction",
        block::METADATA | block::ATTACHMENTS => "metadata",
        block::SYMBOLS => "a name",
        _ => "a declaration",
    };
    crate::error(format!("{subject} in the bitcode is corrupt, is too large, or is not DXIL (record code {code})"))
}

pub(super) fn text(operands: &[u64]) -> Option<String> {
    String::from_utf8(operands.iter().map(|&operand| operand as u8).collect()).ok()
}

/// Each list holds items by their numbers in the bitcode.
#[derive(Default)]
pub(super) struct Reader {
    pub module: Module,
    pub values: Vec<Value>,
    /// How many parts each compound constant has when it is written out, and how deeply they nest.
    pub constant_sizes: FxHashMap<Value, (u64, u32)>,
    pub attachment_kinds: FxHashMap<u64, String>,
    /// The functions whose bodies are still to come.
    pub undefined: std::collections::VecDeque<FunctionId>,
    types: Vec<Type>,
    type_parts: FxHashMap<Type, u64>,
    attribute_groups: FxHashMap<u64, Vec<(u32, Attribute)>>,
    attribute_lists: Vec<AttributeList>,
    initializers: Vec<(GlobalId, u64)>,
    /// The name for the next struct, or named metadata.
    name: String,
    /// One more than the highest metadata id that has been referred to.
    metadata_needed: u64,
}

impl Reader {
    pub fn ty(&self, number: u64) -> Option<Type> {
        self.types.get(number as usize).copied()
    }

    pub fn attributes(&self, number: u64) -> Option<AttributeList> {
        number
            .checked_sub(1)
            .map_or(Some(AttributeList::default()), |at| self.attribute_lists.get(at as usize).copied())
    }

    /// Metadata by its number plus one, which is its id. It may be defined later.
    pub fn md(&mut self, id: u64) -> Md {
        self.metadata_needed = self.metadata_needed.max(id.saturating_add(1));
        Md(id as u32)
    }

    fn finish(mut self) -> Result<Module> {
        for (global, number) in self.initializers {
            let Some(&value) = self.values.get(number as usize) else { fail!("a global's initializer is missing") };
            self.module.global_mut(global).initializer = Some(value);
        }
        if !self.undefined.is_empty() || self.metadata_needed > self.module.metadata.count() as u64 {
            fail!("the bitcode refers to a function body or metadata that it does not hold");
        }
        let is_debug = |name: &str| name.starts_with("llvm.dbg.");
        self.module.functions.iter_mut().for_each(|function| function.erased = is_debug(&function.name));
        self.module.metadata.named.retain(|entry| !is_debug(&entry.0));
        Ok(self.module)
    }

    fn module_record(&mut self, code: u32, record: &[u64]) -> Result<()> {
        use codes::module::*;
        let given = || text(record).unwrap_or_default();
        match code {
            VERSION if record != [1] => fail!("the bitcode is not LLVM 3.7's"),
            TRIPLE if given() != Module::TRIPLE => fail!("the target triple `{}` is not DXIL's", given()),
            DATA_LAYOUT => self.module.set_data_layout(&given()),
            GLOBAL => self.global(record).ok_or_else(|| corrupt(block::MODULE, code)),
            FUNCTION => self.function(record).ok_or_else(|| corrupt(block::MODULE, code)),
            _ => Ok(()),
        }
    }

    fn global(&mut self, record: &[u64]) -> Option<()> {
        let &[ty, flags, initializer, linkage, align, ..] = record else { return None };
        let (contents, space) = match (self.ty(ty)?, flags & 2 != 0) {
            (contents, true) => (contents, AddressSpace((flags >> 2) as u32)),
            (pointer, false) => (self.module.types.pointee(pointer)?, self.module.types.space(pointer)?),
        };
        let id = self.module.add_global("", contents, space);
        let global = self.module.global_mut(id);
        (global.constant, global.unnamed_addr) = (flags & 1 != 0, record.get(8).is_some_and(|&it| it != 0));
        (global.linkage, global.align) = (Linkage::from_number(linkage)?, decode_alignment(align)?);
        self.initializers.extend(initializer.checked_sub(1).map(|number| (id, number)));
        self.values.push(id.into());
        Some(())
    }

    fn function(&mut self, record: &[u64]) -> Option<()> {
        let &[ty, convention, declared, linkage, attributes, ..] = record else { return None };
        let ty = self.ty(ty).map(|ty| self.module.types.pointee(ty).unwrap_or(ty))?;
        self.module.types.signature(ty)?;
        let id = self.module.add_function("", ty, self.attributes(attributes)?);
        let function = self.module.function_mut(id);
        (function.linkage, function.fast_call) = (Linkage::from_number(linkage)?, convention == codes::FAST_CALL);
        self.undefined.extend((declared == 0).then_some(id));
        self.values.push(id.into());
        Some(())
    }

    fn record(&mut self, block: u32, code: u32, record: &[u64]) -> Option<()> {
        match (block, code) {
            (block::TYPES, _) => self.type_record(code, record)?,
            (block::METADATA, _) => self.metadata_record(code, record)?,
            (block::ATTRIBUTE_GROUPS, codes::attribute::GROUP) => self.attribute_group(record)?,
            (block::ATTRIBUTE_LISTS, codes::attribute::LIST) => {
                let groups: Option<Vec<_>> =
                    record.iter().map(|group| self.attribute_groups.get(group).cloned()).collect();
                self.attribute_lists.push(self.module.attributes.intern(groups?.concat()));
            }
            (block::SYMBOLS, codes::symbol::VALUE) => {
                let (&number, name) = record.split_first()?;
                *match self.values.get(number as usize)?.kind() {
                    ValueKind::Global(id) => &mut self.module.global_mut(id).name,
                    ValueKind::Function(id) => &mut self.module.function_mut(id).name,
                    _ => return None,
                } = text(name)?;
            }
            _ => {}
        }
        Some(())
    }

    fn attribute_group(&mut self, record: &[u64]) -> Option<()> {
        let (&[number, slot], mut rest) = record.split_first_chunk()?;
        let string = |rest: &mut &[u64]| {
            let taken = rest.split_off(..=rest.iter().position(|&byte| byte == 0)?)?;
            text(&taken[..taken.len() - 1]).map(Box::from)
        };
        let mut group = Vec::new();
        while let Some(form) = rest.split_off_first() {
            let attribute = match form {
                0 => Attribute::Flag(AttributeKind::from_number(*rest.split_off_first()?)?),
                1 => Attribute::Number(AttributeKind::from_number(*rest.split_off_first()?)?, *rest.split_off_first()?),
                3 => Attribute::Text(string(&mut rest)?, Box::default()),
                4 => Attribute::Text(string(&mut rest)?, string(&mut rest)?),
                _ => return None,
            };
            group.push((slot as u32, attribute));
        }
        self.attribute_groups.insert(number, group);
        Some(())
    }

    fn type_record(&mut self, code: u32, record: &[u64]) -> Option<()> {
        use codes::ty::*;
        let types = |numbers: &[u64]| numbers.iter().map(|&number| self.ty(number)).collect::<Option<Box<[Type]>>>();
        let def = match (code, record) {
            (COUNT, _) => return Some(()),
            (STRUCT_NAME, _) => return text(record).map(|name| self.name = name),
            (VOID, _) => TypeDef::Void,
            (LABEL, _) => TypeDef::Label,
            (METADATA, _) => TypeDef::Metadata,
            (HALF, _) => TypeDef::Float(16),
            (FLOAT, _) => TypeDef::Float(32),
            (DOUBLE, _) => TypeDef::Float(64),
            (INTEGER, &[bits @ 1..=64]) => TypeDef::Int(bits as u32),
            (POINTER, &[pointee, space]) => {
                TypeDef::Pointer { pointee: self.ty(pointee)?, space: AddressSpace(space as u32) }
            }
            (ARRAY, &[length, element]) => TypeDef::Array { element: self.ty(element)?, length },
            (VECTOR, &[length @ 1..=1024, element]) => {
                TypeDef::Vector { element: self.ty(element)?, length: length as u32 }
            }
            (FUNCTION, &[0, result, ref rest @ ..]) => {
                TypeDef::Function { result: self.ty(result)?, parameters: types(rest)? }
            }
            (LITERAL_STRUCT | NAMED_STRUCT, &[packed, ref fields @ ..]) => {
                let fields = types(fields)?;
                TypeDef::Struct { name: std::mem::take(&mut self.name).into(), fields, packed: packed != 0 }
            }
            (OPAQUE, _) if !self.name.is_empty() => TypeDef::Opaque { name: std::mem::take(&mut self.name).into() },
            _ => return None,
        };
        let parts = def.parts().fold(1, |sum: u64, part| sum.saturating_add(self.type_parts[&part]));
        let ty = self.module.types.intern(def);
        self.type_parts.insert(ty, parts);
        self.types.push(ty);
        (self.module.types.depth(ty) <= MAX_DEPTH && parts <= MAX_PARTS).then_some(())
    }

    fn metadata_record(&mut self, code: u32, record: &[u64]) -> Option<()> {
        use codes::metadata::*;
        let def = match code {
            NAME => return text(record).map(|name| self.name = name),
            KIND => return self.attachment_kinds.insert(*record.first()?, text(&record[1..])?).is_none().then_some(()),
            NAMED_NODE => {
                let nodes = record.iter().map(|&number| self.md(number.saturating_add(1))).collect();
                self.module.metadata.named.push((std::mem::take(&mut self.name), nodes));
                return Some(());
            }
            STRING => MdDef::String(text(record)?.into()),
            VALUE => MdDef::Value(*self.values.get(*record.get(1)? as usize)?),
            NODE => MdDef::Node(record.iter().map(|&id| self.md(id)).collect()),
            DISTINCT_NODE => MdDef::Distinct(record.iter().map(|&id| self.md(id)).collect()),
            _ => MdDef::Node(Box::default()),
        };
        let id = self.module.metadata.reserve();
        self.module.metadata.define(id, def);
        Some(())
    }
}
