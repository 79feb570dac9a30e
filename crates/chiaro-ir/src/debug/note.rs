//! Where a variable is, from one instruction on.

use chiaro_source::Loc;

use crate::{Constant, Context, Function, Op, Value};

/// Says that some scalars of a variable are those of a value, or of the memory that it points to. Scalars are counted
/// in the order of members, elements, rows and lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Note {
    /// The index of the instruction that it stands before, which is not a marker.
    pub before: u32,
    pub variable: u32,
    /// The variable's declaration, in the copy of its function that is meant.
    pub site: Loc,
    /// The first of the variable's scalars.
    pub offset: u32,
    pub count: u32,
    /// Absent if nothing holds them any more.
    pub value: Value,
    /// The first of the value's scalars.
    pub lane: u32,
    /// If it is not 0, the value points to a whole array, whose elements lie this far apart in the variable.
    pub stride: u32,
}

impl Note {
    /// A larger variable is not described.
    pub const MAX_SCALARS: u32 = 1 << 24;
    /// Later notes of a function are left out.
    pub const MAX_PER_FUNCTION: usize = 1 << 21;

    /// The part of this note that is about `count` of its value's scalars from `first` on, given that `value` is those.
    pub fn moved(self, first: u32, count: u32, value: Value) -> Option<Note> {
        let (start, end) = (self.lane.max(first), (self.lane + self.count).min(first.saturating_add(count)));
        let count = end.checked_sub(start).filter(|&count| count > 0)?;
        Some(Note { offset: self.offset + start - self.lane, count, value, lane: start - first, ..self })
    }

    /// A note for each scalar.
    pub fn scalars(self) -> impl Iterator<Item = Note> {
        (0..self.count).map(move |at| Note { offset: self.offset + at, lane: self.lane + at, count: 1, ..self })
    }

    pub fn unknown(self) -> Note {
        Note { value: Value::ABSENT, lane: 0, ..self }
    }
}

impl Function {
    /// Puts a note before the next instruction, as part of the last one if it carries that on.
    pub fn note(&mut self, note: Note) {
        self.note_before(self.insts.len() as u32, note);
    }

    /// Adds a note that stands no earlier than the others.
    pub fn note_before(&mut self, before: u32, note: Note) {
        let (note, has_room) = (Note { before, ..note }, self.notes.len() < Note::MAX_PER_FUNCTION);
        if let Some(last) = self.notes.last_mut().filter(|last| last.stride == 0) {
            let lane = if last.value == Value::ABSENT { note.lane } else { last.lane + last.count };
            if note == (Note { offset: last.offset + last.count, count: note.count, lane, ..*last }) {
                last.count += note.count;
                return;
            }
        }
        self.notes.extend(has_room.then_some(note));
    }
}

impl Context {
    /// Follows a pointer back through constant indices. Gives where they start, and the scalar that they lead to.
    pub fn fixed_root(&mut self, func: &Function, mut pointer: Value) -> (Value, u32) {
        let mut first = 0u32;
        while let Some(&[base, index]) = func.args_of(Op::Access, pointer) {
            let ty = self.type_of(func, base).pointee();
            let is_within = |&index: &u64| self.types.part_count(ty).is_some_and(|count| index < count.into());
            let (Some(index), Some(debug)) = (self.constants.bits(index).filter(is_within), &mut self.debug) else {
                break;
            };
            match first.saturating_add(debug.extents.start(&self.types, ty, index as u32).scalars) {
                sum if sum <= Note::MAX_SCALARS => (pointer, first) = (base, sum),
                _ => break,
            }
        }
        (pointer, first)
    }

    /// A note on a pointer as one on its [`fixed_root`](Self::fixed_root).
    pub fn rooted(&mut self, func: &Function, note: Note) -> Note {
        let (value, first) = self.fixed_root(func, note.value);
        Note { value, lane: note.lane + first, ..note }
    }

    /// One scalar of a numeric constant, unless it is undefined.
    pub fn constant_scalar(&self, constant: Value, lane: u32) -> Option<Value> {
        match self.constants.get(constant)? {
            Constant::Scalar(_) => Some(constant),
            Constant::Composite(parts) => {
                let each = self.constants.ty(constant).numeric_part().lanes();
                self.constant_scalar(*parts.get((lane / each) as usize)?, lane % each)
            }
            _ => None,
        }
    }
}
