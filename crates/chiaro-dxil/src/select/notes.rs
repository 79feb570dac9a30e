//! Moves a debugger's notes to the scalars and arrays that values and variables have become.

use chiaro_ir::debug::Note;
use chiaro_ir::{Op, Value};

use super::{Selector, UNBUILT};

impl Selector<'_, '_> {
    #[cold]
    pub(super) fn take_note(&mut self, note: Note) {
        let ty = self.r.old_type(note.value);
        if ty.is_pointer() {
            return self.take_memory_note(note);
        }
        if !note.value.is_inst() {
            return self.r.b.note(note);
        }
        let start = Some(self.starts[note.value.index()]).filter(|&start| start != UNBUILT && ty.is_numeric());
        for scalar in note.scalars() {
            let lane = start.and_then(|start| self.pool.get((start + scalar.lane) as usize).copied());
            self.r.b.note(Note { value: lane.unwrap_or(Value::ABSENT), lane: 0, ..scalar });
        }
    }

    /// The new notes of a flattened variable give the distance between scalars as their stride.
    fn take_memory_note(&mut self, note: Note) {
        if self.old.args_of(Op::Var, note.value).is_none() || note.lane != 0 {
            return;
        }
        let ty = self.old.inst(note.value).ty.pointee();
        if self.whole_locals.contains(&note.value) && note.stride == 0 {
            let value = self.pool[self.starts[note.value.index()] as usize];
            return self.r.b.note(Note { value, ..note });
        }
        let Some([leaf]) = self.flat_locals.get(&note.value).map(|leaves| &leaves[..]) else { return };
        let (lanes, count) = (leaf.storage.len() as u32, leaf.length.unwrap_or(0));
        let is_regular = note.stride == 0 || self.r.b.cx.types.part_count(ty) == Some(count);
        if self.r.b.cx.types.innermost(ty).is_numeric() && is_regular && note.count == lanes * count {
            for (offset, &value) in (note.offset..).zip(&leaf.storage) {
                self.r.b.note(Note { offset, count, value, stride: note.stride.max(lanes), ..note });
            }
        }
    }
}
