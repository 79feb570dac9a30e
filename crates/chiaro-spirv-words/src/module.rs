//! A module's words, indexed by instruction, operand and id.

use crate::grammar::{self, Entry, Import, Kind, Version};
use crate::{HEADER_WORDS, IdMap, NumberType, op};
use rustc_hash::FxHashMap;

/// A view of words that follow the grammar. Nothing else about them has been checked.
pub struct Module<'a> {
    pub words: &'a [u32],
    pub version: Version,
    pub instructions: Vec<Instruction<'a>>,
    /// The kind and number of words of every operand but result types and results.
    pub(crate) operands: Vec<(Kind, u16)>,
    /// One more than the index of each id's instruction.
    pub(crate) definitions: IdMap<u32>,
    pub(crate) imports: FxHashMap<u32, Import>,
}

#[derive(Clone, Copy, Debug)]
pub struct Instruction<'a> {
    pub opcode: u32,
    /// 0 if the instruction has none.
    pub result_type: u32,
    /// 0 if the instruction has none.
    pub result: u32,
    /// The words after the result type and the result.
    pub args: &'a [u32],
    pub(crate) first_operand: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Operand<'a> {
    pub kind: Kind,
    /// Where it starts in the instruction's `args`.
    pub at: usize,
    pub words: &'a [u32],
}

impl Operand<'_> {
    #[inline]
    pub fn is_id(&self) -> bool {
        matches!(self.kind, Kind::IdRef | Kind::IdScope | Kind::IdMemorySemantics)
    }

    /// The first word.
    #[inline]
    pub fn value(&self) -> u32 {
        self.words[0]
    }
}

impl<'a> Instruction<'a> {
    /// Stands for the definition of an id that has none.
    pub const NONE: Instruction<'static> =
        Instruction { opcode: op::Nop, result_type: 0, result: 0, args: &[], first_operand: 0 };

    /// A word of `args`, or 0 past their end.
    #[inline]
    pub fn arg(&self, index: usize) -> u32 {
        self.args.get(index).copied().unwrap_or(0)
    }

    /// The `args` from this one on.
    #[inline]
    pub fn args_from(&self, index: usize) -> &'a [u32] {
        self.args.get(index..).unwrap_or_default()
    }

    #[inline]
    pub fn entry(&self) -> &'static Entry {
        grammar::instruction(self.opcode).expect("parsed opcodes are in the grammar")
    }

    /// How many words come before `args`.
    #[inline]
    pub fn prefix_words(&self) -> usize {
        1 + usize::from(self.result_type != 0) + usize::from(self.result != 0)
    }

    #[inline]
    pub fn is_extended(&self) -> bool {
        matches!(self.opcode, op::ExtInst | op::ExtInstWithForwardRefsKHR)
    }
}

impl<'a> Module<'a> {
    /// The header's limit on ids.
    pub fn bound(&self) -> u32 {
        self.words[3]
    }

    /// A map whose array covers this module's ids, unless they are far apart.
    pub fn id_map<T: Copy + Default>(&self) -> IdMap<T> {
        IdMap::new(dense_ids(self.words))
    }

    /// The index in `instructions` of an id's definition.
    #[inline]
    pub fn index_of(&self, id: u32) -> Option<usize> {
        (self.definitions.get(id) as usize).checked_sub(1)
    }

    /// The instruction that defines `id`, or [`Instruction::NONE`].
    #[inline]
    pub fn def(&self, id: u32) -> &Instruction<'a> {
        self.instructions.get((self.definitions.get(id) as usize).wrapping_sub(1)).unwrap_or(&Instruction::NONE)
    }

    /// Where one of this module's instructions starts, in words.
    #[inline]
    pub fn offset(&self, inst: &Instruction) -> usize {
        let args = inst.args.as_ptr().addr().wrapping_sub(self.words.as_ptr().addr()) / size_of::<u32>();
        if args <= self.words.len() { args.saturating_sub(inst.prefix_words()) } else { 0 }
    }

    /// All the words of one of this module's instructions.
    pub fn words_of(&self, inst: &Instruction) -> &'a [u32] {
        &self.words[self.offset(inst)..][..inst.prefix_words() + inst.args.len()]
    }

    /// The operands that make up an instruction's `args`.
    #[inline]
    pub fn operands(&self, inst: &Instruction<'a>) -> impl Iterator<Item = Operand<'a>> + use<'_, 'a> {
        let (args, mut at) = (inst.args, 0);
        self.operands[inst.first_operand as usize..].iter().map_while(move |&(kind, length)| {
            let operand = Operand { kind, at, words: args.get(at..at + usize::from(length))? };
            at += usize::from(length);
            Some(operand)
        })
    }

    /// The ids among an instruction's `args`.
    #[inline]
    pub fn ids(&self, inst: &Instruction<'a>) -> impl Iterator<Item = u32> + use<'_, 'a> {
        self.operands(inst).filter(Operand::is_id).map(|operand| operand.value())
    }

    /// What the `OpExtInstImport` with this id imports.
    #[inline]
    pub fn import(&self, id: u32) -> Option<Import> {
        self.imports.get(&id).copied()
    }

    /// The set that an extended instruction is from.
    #[inline]
    pub fn import_of(&self, inst: &Instruction) -> Option<Import> {
        inst.is_extended().then(|| self.import(inst.arg(0))).flatten()
    }

    /// The type of the context-dependent numbers of a constant or a switch.
    pub fn literal_type(&self, inst: &Instruction) -> Option<NumberType> {
        let switch = inst.opcode == op::Switch;
        let ty = self.def(if switch { self.def(inst.arg(0)).result_type } else { inst.result_type });
        NumberType::declared_by(ty.opcode, ty.args).filter(|_| !switch || ty.opcode == op::TypeInt)
    }
}

/// How many ids deserve a place in an array: a module cannot define more than it has words.
pub(crate) fn dense_ids(words: &[u32]) -> usize {
    (words[3] as usize).min(words.len() - HEADER_WORDS + 1024)
}
