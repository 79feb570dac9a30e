//! The names and decorations of a module, by what they describe.

use chiaro_spirv_words::{Module, op};
use rustc_hash::FxHashMap;

use super::{Id, text};

/// An id, or one member of a struct.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Subject(pub Id, pub Option<u32>);

impl From<Id> for Subject {
    fn from(id: Id) -> Subject {
        Subject(id, None)
    }
}

#[derive(Default)]
pub(super) struct Notes<'a> {
    /// Each decoration is its number and then its operands.
    decorations: FxHashMap<Subject, Vec<&'a [u32]>>,
    names: FxHashMap<Subject, &'a [u32]>,
}

impl<'a> Notes<'a> {
    pub fn new(module: &Module<'a>) -> Notes<'a> {
        let mut notes = Notes::default();
        for inst in module.instructions.iter().take_while(|inst| inst.opcode != op::Function) {
            let (whole, member) = (Subject(inst.arg(0), None), Subject(inst.arg(0), Some(inst.arg(1))));
            match inst.opcode {
                op::Name => _ = notes.names.insert(whole, inst.args_from(1)),
                op::MemberName => _ = notes.names.insert(member, inst.args_from(2)),
                op::Decorate | op::DecorateId | op::DecorateString => {
                    notes.decorations.entry(whole).or_default().push(inst.args_from(1))
                }
                op::MemberDecorate | op::MemberDecorateString => {
                    notes.decorations.entry(member).or_default().push(inst.args_from(2))
                }
                _ => {}
            }
        }
        notes
    }

    pub fn name(&self, subject: impl Into<Subject>) -> String {
        self.names.get(&subject.into()).map(|words| text(words)).unwrap_or_default()
    }

    pub fn all(&self, subject: impl Into<Subject>) -> &[&'a [u32]] {
        self.decorations.get(&subject.into()).map_or(&[], |all| all)
    }

    /// The operands of a decoration.
    pub fn get(&self, subject: impl Into<Subject>, decoration: u32) -> Option<&'a [u32]> {
        self.all(subject).iter().find(|words| words[0] == decoration).map(|words| &words[1..])
    }

    pub fn has(&self, subject: impl Into<Subject>, decoration: u32) -> bool {
        self.get(subject, decoration).is_some()
    }

    pub fn number(&self, subject: impl Into<Subject>, decoration: u32) -> Option<u32> {
        self.get(subject, decoration)?.first().copied()
    }
}
