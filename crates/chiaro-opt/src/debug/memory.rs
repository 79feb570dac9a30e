//! Turns notes on memory into notes on the values that pass through it.

use chiaro_ir::debug::Note;
use chiaro_ir::{Context, Function, Op, Value};
use chiaro_source::Loc;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// The notes on each piece of memory. A callee's parameter watches its argument's memory until the call ends.
#[derive(Default)]
pub(crate) struct Watchers(FxHashMap<Value, SmallVec<[Note; 1]>>);

impl Watchers {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn add(&mut self, cx: &Context, note: Note) {
        let notes = self.0.entry(note.value).or_default();
        let is_live = |other: &Note| cx.debug.as_ref().is_some_and(|debug| debug.is_during(note.site, other.site));
        notes.retain(|other| is_live(other) && (other.variable, other.offset) != (note.variable, note.offset));
        notes.push(note);
    }

    /// The notes on some memory that hold at a site.
    pub fn at<'a>(&'a self, cx: &'a Context, memory: Value, here: Loc) -> impl Iterator<Item = Note> + 'a {
        let notes = self.0.get(&memory).into_iter().flatten().copied();
        notes.filter(move |note| cx.debug.as_ref().is_some_and(|debug| debug.is_during(here, note.site)))
    }
}

/// Replaces the notes on memory that no writer could name by a note after each load from it and store to it. That is all
/// memory but the local variables for which `stays` holds.
pub(crate) fn follow_accesses(cx: &mut Context, func: &mut Function, stays: impl Fn(Value) -> bool) {
    if func.notes.is_empty() {
        return;
    }
    let (old, mut watchers) = (std::mem::take(&mut func.notes), Watchers::default());
    let mut old = old.into_iter().peekable();
    for value in func.values() {
        let before = value.index() as u32;
        while let Some(note) = old.next_if(|note| note.before == before) {
            let note = cx.rooted(func, note);
            let is_local = func.args_of(Op::Var, note.value).is_some() && stays(note.value);
            match cx.type_of(func, note.value).is_pointer() && !is_local {
                true => watchers.add(cx, note),
                false => func.note_before(before, note),
            }
        }
        let moved = match func.inst(value).op {
            Op::Load if !watchers.is_empty() => value,
            Op::Store if !watchers.is_empty() => func.args(value)[1],
            _ => continue,
        };
        let (ty, (memory, first)) = (cx.type_of(func, moved), cx.fixed_root(func, func.args(value)[0]));
        let seen = watchers.at(cx, memory, func.loc_of(value)).filter(|note| ty.is_numeric() && note.stride == 0);
        for note in seen.filter_map(|note| note.moved(first, ty.rows() * ty.lanes(), moved)) {
            func.note_before(before + 1, note);
        }
    }
}
