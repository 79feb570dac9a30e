//! Attributes of functions, parameters and calls.

use super::interned::Interned;

ids! {
    /// The default is the empty list.
    AttributeList;
}

numbered! {
    /// In the order that LLVM sorts them in.
    pub enum AttributeKind {
        Align = 1: "align", AlwaysInline = 2: "alwaysinline", ByVal = 3: "byval", Convergent = 43: "convergent",
        InlineHint = 4: "inlinehint", InReg = 5: "inreg", NoAlias = 9: "noalias", NoBuiltin = 10: "nobuiltin",
        NoCapture = 11: "nocapture", NoDuplicate = 12: "noduplicate", NoInline = 14: "noinline",
        NonNull = 39: "nonnull", Dereferenceable = 41: "dereferenceable",
        DereferenceableOrNull = 42: "dereferenceable_or_null", NoReturn = 17: "noreturn", NoUnwind = 18: "nounwind",
        OptimizeForSize = 19: "optsize", OptimizeNone = 37: "optnone", ReadNone = 20: "readnone",
        ReadOnly = 21: "readonly", ArgMemOnly = 45: "argmemonly", Returned = 22: "returned", SignExt = 24: "signext",
        StructRet = 29: "sret", UwTable = 33: "uwtable", ZeroExt = 34: "zeroext",
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Attribute {
    Flag(AttributeKind),
    Number(AttributeKind, u64),
    /// A key, and a value that may be empty.
    Text(Box<str>, Box<str>),
}

impl Attribute {
    /// The slot of a function's own attributes. Slot 0 is its result, and its parameters count from 1.
    pub const FUNCTION: u32 = u32::MAX;

    fn order(&self) -> (u8, usize, &str) {
        let position = |kind| AttributeKind::ALL.iter().position(|other| other == kind).unwrap_or(0);
        match self {
            Attribute::Flag(kind) => (0, position(kind), ""),
            Attribute::Number(kind, _) => (1, position(kind), ""),
            Attribute::Text(key, _) => (2, 0, key),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Attributes(Interned<Box<[(u32, Attribute)]>>);

impl Default for Attributes {
    fn default() -> Attributes {
        let mut lists = Interned::with_capacity(7);
        lists.intern(Box::default());
        Attributes(lists)
    }
}

impl Attributes {
    /// A list of attributes, each with its slot.
    pub fn intern(&mut self, mut list: Vec<(u32, Attribute)>) -> AttributeList {
        list.sort_by(|a, b| (a.0, a.1.order()).cmp(&(b.0, b.1.order())));
        list.dedup();
        AttributeList(self.0.intern(list.into()))
    }

    /// A list of flags on the function itself.
    pub fn flags(&mut self, kinds: &[AttributeKind]) -> AttributeList {
        self.intern(kinds.iter().map(|&kind| (Attribute::FUNCTION, Attribute::Flag(kind))).collect())
    }

    /// Sorted by slot.
    pub fn get(&self, list: AttributeList) -> &[(u32, Attribute)] {
        &self.0.items[list.index()]
    }

    pub fn in_slot(&self, list: AttributeList, slot: u32) -> impl Iterator<Item = &Attribute> {
        self.get(list).iter().filter(move |entry| entry.0 == slot).map(|entry| &entry.1)
    }

    /// Whether the function itself has a flag.
    pub fn has(&self, list: AttributeList, kind: AttributeKind) -> bool {
        self.in_slot(list, Attribute::FUNCTION).any(|attribute| *attribute == Attribute::Flag(kind))
    }
}
