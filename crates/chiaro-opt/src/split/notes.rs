//! Hands a debugger's note on an aggregate on to the variables that it becomes.

use chiaro_ir::debug::Note;
use chiaro_ir::{Op, Type};

use super::plan::Cut;
use super::{Place, Splitter};

impl Splitter<'_> {
    #[cold]
    pub(super) fn take_note(&mut self, note: Note) {
        if !self.r.old_type(note.value).is_pointer() {
            return self.r.copy_note(note);
        }
        let note = self.r.b.cx.rooted(self.r.old, note);
        match self.split_place(note.value) {
            _ if self.r.old.args_of(Op::Var, note.value).is_none() => {}
            Some(&Place::Split { node, first, .. }) => self.share_note(note, node, first, false),
            _ => self.r.copy_note(note),
        }
    }

    fn size(&mut self, ty: Type) -> u32 {
        let cx = &mut *self.r.b.cx;
        cx.debug.as_mut().map_or(0, |debug| debug.extents.size(&cx.types, ty).scalars)
    }

    /// Shares out a note on a node whose variables start at `first`. With `is_kept`, the node is in each element of a
    /// kept array, and the note is about the first element.
    fn share_note(&mut self, note: Note, node: u32, first: u32, is_kept: bool) {
        let node = self.plan.nodes[node as usize];
        let parts = 0..self.r.b.cx.types.part_count(node.ty).unwrap_or(0);
        match node.cut {
            Cut::Leaf if self.r.b.cx.types.innermost(node.ty).is_numeric() => {
                let value = self.leaves[first as usize];
                let count = if is_kept { self.size(self.r.b.type_of(value).pointee()) } else { note.count };
                self.r.b.note(Note { value, count, ..note });
            }
            Cut::Members | Cut::Elements(_) if node.leaves > 0 => {
                let (mut start, mut first) = (0u32, first);
                for index in parts {
                    let child = node.first_child + if node.cut == Cut::Members { index } else { 0 };
                    let size = self.size(self.plan.nodes[child as usize].ty);
                    let part = match note.stride {
                        stride @ 1.. if !is_kept => {
                            Some(Note { offset: note.offset + index * stride, count: size, stride: 0, ..note })
                        }
                        _ => note.moved(start, size, note.value),
                    };
                    part.into_iter().for_each(|part| self.share_note(part, child, first, is_kept));
                    (start, first) = (start.saturating_add(size), first + self.plan.nodes[child as usize].leaves);
                }
            }
            Cut::Kept(_) if note.stride == 0 && note.count == self.size(node.ty) => {
                let size = self.size(self.plan.nodes[node.first_child as usize].ty);
                self.share_note(Note { count: size, stride: size, ..note }, node.first_child, first, true);
            }
            _ => {}
        }
    }
}
