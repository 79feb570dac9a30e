//! Look-ups in Khronos's grammar. Opcodes, enumerants and extended instructions are all an [`Entry`] of a [`Table`].

use crate::generated::tables::*;
pub use crate::generated::tables::{Kind, OPCODES, Set};
use std::fmt;
use std::ops::Range;

/// The instruction with this opcode.
#[inline]
pub fn instruction(opcode: u32) -> Option<&'static Entry> {
    ENTRIES.get(usize::from(*BY_OPCODE.get(opcode as usize)?))
}

/// The vendor and tool that the upper half of a header's generator word stands for.
pub fn generator_name(tool: u32) -> Option<&'static str> {
    GENERATORS.by_value(tool).map(Entry::name)
}

/// A version of SPIR-V, by its minor number: `Version(3)` is 1.3.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version(pub u8);

impl Version {
    pub const LATEST: Version = Version(6);

    /// The second word of a module's header.
    pub fn word(self) -> u32 {
        1 << 16 | u32::from(self.0) << 8
    }

    pub fn from_word(word: u32) -> Option<Version> {
        let version = Version((word >> 8) as u8);
        (version.word() == word && version <= Version::LATEST).then_some(version)
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "1.{}", self.0)
    }
}

/// An opcode, enumerant or extended instruction. Fields: value, name, operands, capabilities, extensions, and the
/// first and last versions.
pub struct Entry(
    pub(crate) u32,
    pub(crate) Span,
    pub(crate) Span,
    pub(crate) Span,
    pub(crate) Span,
    pub(crate) u8,
    pub(crate) u8,
);

impl Entry {
    #[inline]
    pub fn value(&self) -> u32 {
        self.0
    }

    /// The name; an opcode's has no `Op`.
    #[inline]
    pub fn name(&self) -> &'static str {
        &TEXT[self.1.range()]
    }

    /// An instruction's operands, result type and result included, or those that follow an enumerant.
    #[inline]
    pub fn operands(&self) -> &'static [Slot] {
        &SLOTS[self.2.range()]
    }

    /// Any one of these enables the entry. For a capability, they are those that it implies.
    #[inline]
    pub fn capabilities(&self) -> &'static [u32] {
        &CAPABILITIES[self.3.range()]
    }

    /// Any one of these enables the entry where the version does not.
    pub fn extensions(&self) -> impl ExactSizeIterator<Item = &'static str> + Clone + use<> {
        EXTENSIONS[self.4.range()].iter().map(|name| &TEXT[name.range()])
    }

    /// The first version whose core has the entry.
    #[inline]
    pub fn version(&self) -> Option<Version> {
        (self.5 != u8::MAX).then_some(Version(self.5))
    }

    /// The last version that has the entry, if it was removed.
    #[inline]
    pub fn last_version(&self) -> Option<Version> {
        (self.6 != u8::MAX).then_some(Version(self.6))
    }

    #[inline]
    pub fn has_result_type(&self) -> bool {
        self.operands().first().is_some_and(|slot| slot.kind() == Kind::IdResultType)
    }

    #[inline]
    pub fn has_result(&self) -> bool {
        self.operands().iter().take(2).any(|slot| slot.kind() == Kind::IdResult)
    }
}

/// A place for operands in an entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot(pub(crate) Kind, pub(crate) Quantity);

impl Slot {
    #[inline]
    pub fn kind(self) -> Kind {
        self.0
    }

    #[inline]
    pub fn quantity(self) -> Quantity {
        self.1
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantity {
    One,
    Optional,
    Any,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Category {
    Id,
    Literal,
    /// A pair of operands.
    Composite,
    ValueEnum,
    BitEnum,
}

/// The opcodes, an enumeration or an extended instruction set. Fields: category, entries in order of value, and
/// names in order of length and then spelling.
pub struct Table(pub(crate) Category, pub(crate) Range<u16>, pub(crate) Range<u16>);

impl Table {
    pub fn entries(&self) -> &'static [Entry] {
        &ENTRIES[self.1.start.into()..self.1.end.into()]
    }

    pub fn by_value(&self, value: u32) -> Option<&'static Entry> {
        let entries = self.entries();
        let dense = entries.get(value as usize).filter(|entry| entry.value() == value);
        dense.or_else(|| entries.binary_search_by_key(&value, Entry::value).ok().map(|index| &entries[index]))
    }

    /// Finds a name or an alias.
    pub fn by_name(&self, name: &[u8]) -> Option<&'static Entry> {
        let names = &NAMES[self.2.start.into()..self.2.end.into()];
        let found = names.binary_search_by(|Name(text, _)| {
            text.range().len().cmp(&name.len()).then_with(|| TEXT.as_bytes()[text.range()].cmp(name))
        });
        Some(&ENTRIES[usize::from(names[found.ok()?].1)])
    }
}

impl Kind {
    #[inline]
    pub fn table(self) -> &'static Table {
        &KINDS[self as usize]
    }

    #[inline]
    pub fn category(self) -> Category {
        self.table().0
    }

    /// The enumerant with this value; of a mask, one bit.
    pub fn enumerant(self, value: u32) -> Option<&'static Entry> {
        self.table().by_value(value)
    }
}

/// How each set is imported. A name that ends in a dot is followed by a version.
const IMPORT_NAMES: [(Set, &str); 16] = [
    (Set::Glsl, "GLSL.std.450"),
    (Set::OpenCl, "OpenCL.std"),
    (Set::DebugInfo, "DebugInfo"),
    (Set::OpenClDebugInfo, "OpenCL.DebugInfo.100"),
    (Set::ShaderDebugInfo, "NonSemantic.Shader.DebugInfo."),
    (Set::ClspvReflection, "NonSemantic.ClspvReflection."),
    (Set::VkspReflection, "NonSemantic.VkspReflection."),
    (Set::GraphDebugInfo, "NonSemantic.Graph.DebugInfo."),
    (Set::DebugPrintf, "NonSemantic.DebugPrintf"),
    (Set::AmdGcnShader, "SPV_AMD_gcn_shader"),
    (Set::AmdShaderBallot, "SPV_AMD_shader_ballot"),
    (Set::AmdExplicitVertexParameter, "SPV_AMD_shader_explicit_vertex_parameter"),
    (Set::AmdTrinaryMinMax, "SPV_AMD_shader_trinary_minmax"),
    (Set::Tosa, "TOSA.001000.1"),
    (Set::ArmMotionEngine, "Arm.MotionEngine.100"),
    (Set::ArmMlOperations, "Arm.ExperimentalMLOperations."),
];

impl Set {
    /// The set that `OpExtInstImport` names.
    pub fn from_import(name: &[u8]) -> Option<Set> {
        let matches = |known: &str| {
            if known.ends_with('.') { name.starts_with(known.as_bytes()) } else { name == known.as_bytes() }
        };
        IMPORT_NAMES.into_iter().find(|(_, known)| matches(known)).map(|(set, _)| set)
    }

    /// The set's instructions. Their operands are those that follow the instruction's number.
    pub fn table(self) -> &'static Table {
        &SETS[self as usize]
    }
}

/// What an `OpExtInstImport` brings in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Import {
    /// The set's grammar. Only a non-semantic set may have none.
    pub set: Option<Set>,
    /// Its instructions can be removed without changing meaning, and all their operands are ids.
    pub non_semantic: bool,
}

impl Import {
    pub fn named(name: &[u8]) -> Option<Import> {
        let import = Import { set: Set::from_import(name), non_semantic: name.starts_with(b"NonSemantic.") };
        (import.set.is_some() || import.non_semantic).then_some(import)
    }

    pub fn instruction(self, number: u32) -> Option<&'static Entry> {
        self.set?.table().by_value(number)
    }
}

/// Whether `OpSpecConstantOp` can name this opcode.
pub fn is_spec_constant_operation(opcode: u32) -> bool {
    use crate::op::*;
    matches!(
        opcode,
        AccessChain..=PtrAccessChain | InBoundsPtrAccessChain | VectorShuffle | CompositeExtract | CompositeInsert
            | ConvertFToU..=ConvertPtrToU | ConvertUToPtr..=GenericCastToPtr | Bitcast | SNegate..=FMod
            | LogicalEqual..=SLessThanEqual | ShiftRightLogical..=Not
            | UntypedAccessChainKHR | UntypedInBoundsAccessChainKHR | UntypedPtrAccessChainKHR
            | UntypedInBoundsPtrAccessChainKHR | CooperativeMatrixLengthKHR | CooperativeMatrixLengthNV
    )
}

/// Whether the opcode's result is a type.
#[inline]
pub fn declares_type(opcode: u32) -> bool {
    use crate::op::*;
    match opcode {
        TypeVoid..=TypePipe => true,
        ..TypePipeStorage => false,
        _ => instruction(opcode).is_some_and(|entry| entry.name().starts_with("Type") && entry.has_result()),
    }
}

/// A run of one of the generated arrays: 24 bits of start, 8 of length.
#[derive(Clone, Copy)]
pub(crate) struct Span(pub u32);

impl Span {
    #[inline]
    fn range(self) -> Range<usize> {
        let start = (self.0 >> 8) as usize;
        start..start + (self.0 & 0xff) as usize
    }
}

/// A name or alias, and the index of its entry.
pub(crate) struct Name(pub Span, pub u16);

/// The bits that are set in a mask, lowest first.
pub fn bits(mask: u32) -> impl DoubleEndedIterator<Item = u32> {
    (0..u32::BITS - mask.leading_zeros()).map(|shift| 1 << shift).filter(move |bit| mask & bit != 0)
}
