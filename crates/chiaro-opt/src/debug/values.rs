//! Notes on values that go away, whole or in part.

use chiaro_ir::debug::Note;
use chiaro_ir::immediate::lane_at;
use chiaro_ir::{Function, Op, Type, Value};

/// How many dead instructions a scalar is followed back through.
const MAX_STEPS: usize = 16;

/// Gives `new`, which is the live instructions of `old`, its notes. `places` has the new index of each live one, and
/// of the next live one after each other. A scalar that a dead instruction only moved is found where it came from.
pub(crate) fn salvage(old: &Function, live: &[bool], places: &[Value], new: &mut Function) {
    let is_live = |note: &Note| !note.value.is_inst() || live[note.value.index()];
    for &note in &old.notes {
        let before = places[note.before as usize].index() as u32;
        let mut keep = |note: Note| {
            new.note_before(before, Note { value: note.value.mapped_by(places), ..note });
        };
        if is_live(&note) {
            keep(note);
        } else if matches!(old.inst(note.value).op, Op::Extract | Op::Insert | Op::Construct | Op::Splat | Op::Shuffle)
        {
            for scalar in note.scalars() {
                let sources = std::iter::successors(Some(scalar), |&note| source(old, note));
                keep(sources.take(MAX_STEPS).find(is_live).unwrap_or(scalar.unknown()));
            }
        } else if !old.inst(note.value).ty.is_pointer() {
            keep(note.unknown());
        }
    }
}

fn size(ty: Type) -> u32 {
    ty.rows() * ty.lanes()
}

/// A note on one scalar of an instruction, as one on the operand that the scalar was moved from.
fn source(func: &Function, note: Note) -> Option<Note> {
    let (inst, lane) = (func.definition(note.value).filter(|inst| inst.ty.is_numeric())?, note.lane);
    let (args, part) = (func.args(note.value), size(inst.ty.numeric_part()));
    let size_of = |value| func.definition(value).filter(|inst| inst.ty.is_numeric()).map(|inst| size(inst.ty));
    let (value, lane) = match inst.op {
        Op::Splat => (args[0], 0),
        Op::Extract if size_of(args[0]).is_some() => (args[0], inst.imm * size(inst.ty) + lane),
        Op::Insert if lane / part == inst.imm => (args[1], lane % part),
        Op::Insert => (args[0], lane),
        Op::Shuffle => match (lane_at(inst.imm, lane), size_of(args[0])?) {
            (picked, first) if picked < first => (args[0], picked),
            (picked, first) => (args[1], picked - first),
        },
        Op::Construct => {
            // The constants' types are not at hand, but their size follows if there is one or all are single parts.
            let constants = args.iter().filter(|&&arg| size_of(arg).is_none()).count() as u32;
            let rest = size(inst.ty).checked_sub(args.iter().filter_map(|&arg| size_of(arg)).sum())?;
            let each = (constants <= 1 || rest == constants * part).then(|| rest / constants.max(1))?;
            let mut lane = lane;
            let mut holds =
                |&&arg: &&Value| lane.checked_sub(size_of(arg).unwrap_or(each)).map(|next| lane = next).is_none();
            (*args.iter().find(&mut holds)?, lane)
        }
        _ => return None,
    };
    Some(Note { value, lane, ..note })
}

/// Forgets the lanes that are not `wanted`, in the instructions that have lost an operand and all that follow from them.
pub(crate) fn forget_unread_lanes(func: &mut Function, cut: impl Iterator<Item = Value>, wanted: &[u8]) {
    let mut is_changed = vec![false; func.insts.len()];
    cut.for_each(|value| is_changed[value.index()] = true);
    for value in func.values() {
        is_changed[value.index()] |= matches!(func.inst(value).op, Op::Param | Op::Result)
            || func.args(value).iter().any(|arg| arg.is_inst() && is_changed[arg.index()]);
    }
    for note in std::mem::take(&mut func.notes) {
        let is_short = |ty: Type| ty.is_vector() && ty.lanes() <= 4;
        if !func.definition(note.value).is_some_and(|inst| is_short(inst.ty) && is_changed[note.value.index()]) {
            func.note_before(note.before, note);
            continue;
        }
        for scalar in note.scalars() {
            let is_read = wanted[note.value.index()] >> scalar.lane & 1 != 0;
            func.note_before(note.before, if is_read { scalar } else { scalar.unknown() });
        }
    }
}
