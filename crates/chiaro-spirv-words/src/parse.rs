//! Cuts words into instructions and operands, and refuses what the grammar does not allow.

use crate::grammar::{self, Import, Kind, Version};
use crate::module::dense_ids;
use crate::pattern::Pattern;
use crate::{BinaryError, HEADER_WORDS, IdMap, Instruction, MAGIC, Module, op, read_string};

impl<'a> Module<'a> {
    pub fn parse(words: &'a [u32]) -> Result<Module<'a>, BinaryError> {
        let version = check_header(words)?;
        let mut module = Module {
            words,
            version,
            instructions: Vec::with_capacity(words.len() / 3),
            operands: Vec::with_capacity(words.len()),
            definitions: IdMap::new(dense_ids(words)),
            imports: Default::default(),
        };
        let mut pattern = Pattern::default();
        let mut at = HEADER_WORDS;
        while let Some(&first) = words.get(at) {
            let (count, opcode) = ((first >> 16) as usize, first & 0xffff);
            let Some(entry) = grammar::instruction(opcode) else {
                return Err(BinaryError::new(at, format!("unknown opcode {opcode}")));
            };
            let parsed = match words.get(at + 1..at + count) {
                Some(rest) => module.instruction(entry, rest, &mut pattern),
                None if count == 0 => Err("has a word count of 0".into()),
                None => Err(format!("has {count} words, but the module ends after {}", words.len() - at)),
            };
            parsed.map_err(|message| BinaryError::new(at, format!("Op{} {message}", entry.name())))?;
            at += count;
        }
        Ok(module)
    }

    #[inline]
    fn instruction(&mut self, entry: &grammar::Entry, words: &'a [u32], pattern: &mut Pattern) -> Result<(), String> {
        let first_operand = self.operands.len() as u32;
        let mut inst = Instruction { opcode: entry.value(), result_type: 0, result: 0, args: words, first_operand };
        let mut slots = entry.operands();
        for (kind, field) in [(Kind::IdResultType, &mut inst.result_type), (Kind::IdResult, &mut inst.result)] {
            if slots.first().is_some_and(|slot| slot.kind() == kind) {
                let (&id, rest) = inst.args.split_first().ok_or_else(|| missing(kind))?;
                (*field, inst.args, slots) = (nonzero(id)?, rest, &slots[1..]);
            }
        }
        pattern.start(slots);
        let mut rest = inst.args;
        while let Some(&word) = rest.first() {
            let kind = pattern.take().ok_or_else(|| format!("has {} words after its last operand", rest.len()))?;
            let length = match kind {
                Kind::IdRef | Kind::IdScope | Kind::IdMemorySemantics => nonzero(word).map(|_| 1)?,
                Kind::LiteralInteger | Kind::LiteralFloat => 1,
                _ => self.special_operand(&inst, kind, rest, pattern)?,
            };
            rest = rest.get(length..).ok_or("ends in the middle of a number")?;
            self.operands.push((kind, length as u16));
        }
        if let Some(kind) = pattern.required() {
            return Err(missing(kind));
        }
        self.instructions.push(inst);
        if inst.result != 0 {
            let index = self.instructions.len() as u32;
            if std::mem::replace(self.definitions.slot(inst.result), index) != 0 {
                return Err(format!("defines %{} a second time", inst.result));
            }
        }
        if inst.opcode == op::ExtInstImport {
            let name = read_string(inst.args);
            let unknown = || format!("names an unknown set, '{}'", name.escape_ascii());
            self.imports.insert(inst.result, Import::named(&name).ok_or_else(unknown)?);
        }
        Ok(())
    }

    /// Checks an operand that has several words or decides what follows it, and returns its length.
    fn special_operand(
        &self,
        inst: &Instruction,
        kind: Kind,
        words: &[u32],
        pattern: &mut Pattern,
    ) -> Result<usize, String> {
        let word = words[0];
        match kind {
            Kind::LiteralString => {
                let last = words.iter().position(|word| word.to_le_bytes().contains(&0));
                return Ok(last.ok_or("has a string with no end")? + 1);
            }
            Kind::LiteralContextDependentNumber => {
                let length = self.literal_type(inst).map(|ty| ty.words()).filter(|&length| length > 0);
                return Ok(length.ok_or("has a literal, but no earlier instruction gives it a scalar type")?);
            }
            Kind::LiteralExtInstInteger => {
                let import = self.import(inst.arg(0)).ok_or("names a set that is not imported")?;
                let instruction = import.instruction(word);
                if instruction.is_none() && !import.non_semantic {
                    return Err(format!("has an unknown extended instruction, {word}"));
                }
                pattern.follow_extended(import, instruction);
            }
            Kind::LiteralSpecConstantOpInteger => {
                if !grammar::instruction(word).is_some_and(|operation| pattern.follow_operation(operation)) {
                    return Err(format!("cannot have opcode {word}"));
                }
            }
            _ => pattern.follow_enumerant(kind, word).map_err(|value| format!("has an unknown {kind:?}, {value}"))?,
        }
        Ok(1)
    }
}

fn check_header(words: &[u32]) -> Result<Version, BinaryError> {
    if words.first().is_some_and(|&magic| magic != MAGIC) {
        return Err(BinaryError::new(0, format!("not SPIR-V: the magic number is {:#010x}", words[0])));
    }
    if words.len() < HEADER_WORDS {
        return Err(BinaryError::new(words.len(), format!("the module ends inside its {HEADER_WORDS}-word header")));
    }
    if u32::try_from(words.len()).is_err() {
        return Err(BinaryError::new(0, "a module is limited to 2^32 words"));
    }
    Version::from_word(words[1]).ok_or_else(|| BinaryError::new(1, format!("unknown version {:#010x}", words[1])))
}

#[inline]
fn nonzero(id: u32) -> Result<u32, &'static str> {
    if id == 0 { Err("has an id of 0") } else { Ok(id) }
}

#[cold]
fn missing(kind: Kind) -> String {
    format!("lacks an operand of kind {kind:?}")
}
