//! Every decoration, by target, with groups spread over their targets.

use super::Facts;
use chiaro_spirv_words::op::*;
use chiaro_spirv_words::{IdMap, Instruction};
use rustc_hash::FxHashSet;

/// Stands in for a member's index where a decoration is on the id itself.
pub const WHOLE: u32 = u32::MAX;
/// Groups multiply decorations by targets. They may give this many for each word of the module.
const MOST_PER_WORD: usize = 16;

#[derive(Clone, Copy)]
pub struct Decoration<'a> {
    pub target: u32,
    pub member: u32,
    pub kind: u32,
    pub parameters: &'a [u32],
    /// The instruction that gives the kind.
    pub inst: &'a Instruction<'a>,
}

impl<'a> Decoration<'a> {
    /// The decoration that an instruction spells out.
    pub fn of(inst: &'a Instruction<'a>) -> Option<Decoration<'a>> {
        let (member, at) = match inst.opcode {
            Decorate | DecorateId | DecorateString => (WHOLE, 1),
            MemberDecorate | MemberDecorateString | MemberDecorateIdEXT => (inst.arg(1), 2),
            _ => return None,
        };
        Some(Decoration { target: inst.arg(0), member, kind: inst.arg(at), parameters: inst.args_from(at + 1), inst })
    }

    /// The first parameter.
    pub fn value(&self) -> u32 {
        self.parameters.first().copied().unwrap_or(0)
    }
}

#[derive(Default)]
pub struct Decorations<'a> {
    /// In order of target, member and kind.
    pub all: Vec<Decoration<'a>>,
    ranges: IdMap<(u32, u32)>,
    /// Each struct, with each kind that any of its members has.
    on_members: FxHashSet<(u32, u32)>,
}

impl<'a> Decorations<'a> {
    pub fn gather(facts: &Facts<'a>) -> Decorations<'a> {
        let direct = Decorations::index(facts, facts.globals.iter().filter_map(Decoration::of).collect());
        let mut spread = Vec::new();
        for inst in facts.globals.iter().filter(|inst| matches!(inst.opcode, GroupDecorate | GroupMemberDecorate)) {
            for place in inst.args_from(1).chunks(if inst.opcode == GroupDecorate { 1 } else { 2 }) {
                let (target, member) = (place[0], place.get(1).copied().unwrap_or(WHOLE));
                spread.extend(direct.on(inst.arg(0)).iter().map(|shared| Decoration { target, member, ..*shared }));
                let within = spread.len() <= MOST_PER_WORD * facts.words.len();
                require!(
                    facts.at(inst),
                    within,
                    "groups give over {MOST_PER_WORD} decorations for each word of the module"
                );
            }
        }
        if spread.is_empty() { direct } else { Decorations::index(facts, [direct.all, spread].concat()) }
    }

    fn index(facts: &Facts, mut all: Vec<Decoration<'a>>) -> Decorations<'a> {
        all.sort_by_key(|decoration| (decoration.target, decoration.member, decoration.kind));
        let (mut ranges, mut start) = (facts.id_map(), 0);
        for same in all.chunk_by(|a, b| a.target == b.target) {
            ranges.set(same[0].target, (start, start + same.len() as u32));
            start += same.len() as u32;
        }
        let on_members =
            all.iter().filter(|found| found.member != WHOLE).map(|found| (found.target, found.kind)).collect();
        Decorations { all, ranges, on_members }
    }

    /// The decorations of an id and of its members.
    #[inline]
    pub fn on(&self, id: u32) -> &[Decoration<'a>] {
        let (start, end) = self.ranges.get(id);
        &self.all[start as usize..end as usize]
    }

    /// The first parameter of a member's decoration, or 0 if it has none.
    pub fn member(&self, id: u32, member: u32, kind: u32) -> Option<u32> {
        let on = self.on(id);
        let found = on.binary_search_by_key(&(member, kind), |decoration| (decoration.member, decoration.kind));
        found.ok().map(|index| on[index].value())
    }

    pub fn get(&self, id: u32, kind: u32) -> Option<u32> {
        self.member(id, WHOLE, kind)
    }

    pub fn has(&self, id: u32, kind: u32) -> bool {
        self.get(id, kind).is_some()
    }

    /// Whether the id or any member has the decoration.
    pub fn anywhere(&self, id: u32, kind: u32) -> bool {
        self.on_members.contains(&(id, kind)) || self.has(id, kind)
    }
}
