//! Puts lines, scopes and the values of variables among the instructions of a function.

use std::collections::BTreeMap;

use chiaro_ir::debug::Note;
use chiaro_ir::{Op, Scalar, Type, Value};
use chiaro_source::Loc;
use chiaro_spirv_words::{op, shader_debug_info as debug};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Describer, Id, Writer};
use crate::write::code::Record;

/// Something that holds from an instruction on, by the index of its record.
pub(super) struct Mark(usize, Event);

enum Event {
    Site(Loc),
    /// With the id of its value, if that is an instruction that has one.
    Note(Note, Id),
}

impl Writer<'_> {
    #[cold]
    pub(in crate::write) fn mark_for_debugger(&mut self, value: Value) {
        let (func, at) = (self.func, self.code.records.len());
        let Some(debugger) = &mut self.debugger else { return };
        let rest = &func.notes[func.notes.partition_point(|note| (note.before as usize) < value.index())..];
        for &note in rest.iter().take_while(|note| note.before as usize == value.index()) {
            let id = match func.definition(note.value) {
                Some(inst) if inst.op == Op::Var => self.places[self.values[note.value.index()] as usize].base,
                Some(inst) if inst.ty.is_numeric() => self.values[note.value.index()],
                _ => 0,
            };
            debugger.marks.push(Mark(at, Event::Note(note, id)));
        }
        debugger.marks.push(Mark(at, Event::Site(self.loc)));
    }

    /// Replaces the function's instructions by those that stay, and what the marks say of them.
    pub(in crate::write) fn weave_debug_info(&mut self) {
        let Some(mut debugger) = self.debugger.take() else { return };
        let (words, records) = (std::mem::take(&mut self.code.words), std::mem::take(&mut self.code.records));
        let mut is_gone = vec![false; self.out.bound() as usize];
        records.iter().filter(|record| !record.stays).for_each(|record| is_gone[record.result as usize] = true);
        self.code.locals.iter().for_each(|&[_, id]| is_gone[id as usize] = !self.code.live[id as usize]);
        is_gone[0] = true;
        let mut marks = std::mem::take(&mut debugger.marks).into_iter().peekable();
        let (mut site, mut function, mut previous) = (self.func.loc, Some(records[0].result), op::Nop);
        let it = Describer { w: self, d: &mut debugger };
        let mut weaver = Weaver { it, is_gone, scope: None, line: None, known: FxHashMap::default() };
        for (index, record) in records.iter().enumerate().filter(|(_, record)| record.stays) {
            let first = words[record.start as usize];
            match std::mem::replace(&mut previous, first & 0xFFFF) {
                _ if previous == op::Label => (weaver.scope, weaver.line) = (None, None),
                _ if matches!(previous, op::Function | op::FunctionParameter | op::FunctionEnd | op::Phi) => {}
                op::SelectionMerge | op::LoopMerge => {}
                _ => {
                    function.take().into_iter().for_each(|id| weaver.define_function(id));
                    while let Some(Mark(_, event)) = marks.next_if(|mark| mark.0 <= index) {
                        match event {
                            Event::Site(loc) => site = loc,
                            Event::Note(note, id) => weaver.note(note, id),
                        }
                    }
                    weaver.move_to(site);
                }
            }
            let code = &mut weaver.it.w.code;
            code.records.push(Record::late(code.words.len()));
            code.words.extend_from_slice(&words[record.start as usize..][..first as usize >> 16]);
        }
        self.debugger = Some(debugger);
    }
}

/// A part of a variable that has been given a value: how many scalars it has, and the value's type.
type Known = BTreeMap<u32, (u32, Type)>;

struct Weaver<'w, 'a> {
    it: Describer<'w, 'a>,
    /// Whether each id is that of an instruction or a variable that is not written.
    is_gone: Vec<bool>,
    /// What the block has been told.
    scope: Option<(u32, Option<Loc>)>,
    line: Option<Loc>,
    known: FxHashMap<(Loc, u32), Known>,
}

impl Weaver<'_, '_> {
    fn add(&mut self, instruction: u32, operands: &[Id]) {
        let (id, code) = (self.it.w.out.new_id(), &mut self.it.w.code);
        code.records.push(Record::late(code.words.len()));
        code.words.extend([
            (5 + operands.len() as u32) << 16 | op::ExtInst,
            self.it.d.void,
            id,
            self.it.d.set,
            instruction,
        ]);
        code.words.extend_from_slice(operands);
    }

    fn define_function(&mut self, id: Id) {
        let Some(site) = self.it.d.info.site(self.it.w.func.loc) else { return };
        let described = self.it.scope(site.scope);
        if self.it.w.entry.is_some() {
            self.it.entry_point(described);
        }
        self.add(debug::DebugFunctionDefinition, &[described, id]);
    }

    fn enter_scope(&mut self, loc: Loc) -> Option<Loc> {
        let site = self.it.d.info.site(loc).or(self.it.d.info.site(self.it.w.func.loc))?;
        if self.scope.replace((site.scope, site.inlined_at)) != self.scope {
            let operands = self.it.scope_operands(site.scope, site.inlined_at);
            self.add(debug::DebugScope, &operands);
        }
        Some(site.loc)
    }

    fn move_to(&mut self, site: Loc) {
        let Some(loc) = self.enter_scope(site).filter(|&loc| self.line != Some(loc)) else { return };
        self.line = Some(loc);
        // The validator looks for a line in the file's text, where `#line` may not have put it.
        let map = self.it.d.input.map;
        let is_real = map.position(loc).zip(map.inclusion(loc)).is_some_and(|(at, inclusion)| {
            !self.it.w.options.embed_source
                || at.line == inclusion.line_index(loc) + 1 && *at.file == *inclusion.name
                || map.inclusions().iter().all(|other| *other.name != *at.file)
        });
        if is_real {
            let [source, line, column] = self.it.position(loc);
            self.add(debug::DebugLine, &[source, line, line, column, column]);
        } else {
            self.add(debug::DebugNoLine, &[]);
        }
    }

    fn note(&mut self, note: Note, id: Id) {
        let ty = self.it.w.type_of(note.value);
        let is_whole =
            note.lane == 0 && note.count == self.it.d.extents.size(&self.it.w.cx.types, ty.pointee()).scalars;
        if ty.is_pointer() {
            if is_whole && note.stride == 0 && self.is_gone.get(id as usize) == Some(&false) {
                self.tell(debug::DebugDeclare, note, id, ty.pointee());
            }
            return;
        }
        // Other constants could need a capability that the code does not.
        let is_plain = ty.element().is_some_and(|scalar| scalar.bits() == 32 || scalar == Scalar::Bool);
        if note.value.is_constant() && is_plain && !self.it.w.cx.constants.is_undef(note.value) {
            if is_whole && self.indices(note, ty).is_some() {
                let id = self.it.w.constant(note.value);
                return self.assign(note, id, ty);
            }
            for scalar in note.scalars() {
                match self.it.w.cx.constant_scalar(note.value, scalar.lane).map(|it| self.it.w.constant(it)) {
                    Some(id) => self.assign(scalar, id, ty.element().map_or(ty, Type::scalar)),
                    None => self.forget(scalar, false),
                }
            }
        } else if is_whole && self.is_gone.get(id as usize) != Some(&true) && !self.is_only_stored(id) {
            self.assign(note, id, ty);
        } else {
            self.forget(note, false);
        }
    }

    /// Whether a value is of a narrow type that the module may load, store and convert, but use in no other way.
    fn is_only_stored(&self, id: Id) -> bool {
        self.it.w.narrow.get(&id).is_some_and(|&capability| !self.it.w.out.has_capability(capability))
    }

    fn assign(&mut self, note: Note, id: Id, ty: Type) {
        let is_told = self.tell(debug::DebugValue, note, id, ty);
        self.forget(note, is_told);
        if is_told {
            self.known.entry((note.site, note.variable)).or_default().insert(note.offset, (note.count, ty));
        }
    }

    /// Takes back what has been said of the parts that lie within a note, unless it is `replaced` already.
    fn forget(&mut self, note: Note, replaced: bool) {
        let Some(known) = self.known.get_mut(&(note.site, note.variable)) else { return };
        let end = note.offset + note.count;
        let around = known.range(..=note.offset).next_back().map(|(&offset, &part)| (offset, part));
        let around = around.filter(|&(offset, (count, _))| offset + count >= end && count > note.count);
        let within: Vec<_> = known.extract_if(note.offset..end, |&offset, part| offset + part.0 <= end).collect();
        let inner = around.into_iter().flat_map(|(_, (_, ty))| {
            note.scalars().map(move |it| (it.offset, (1, ty.element().map_or(ty, Type::scalar))))
        });
        for (offset, (count, ty)) in within.into_iter().chain(inner).filter(|_| !replaced) {
            let declared = self.it.w.ty(ty);
            let undef = self.it.w.undef(declared);
            self.tell(debug::DebugValue, Note { offset, count, ..note }, undef, ty);
        }
    }

    /// The indices of the part of a variable that a note is about, if it has the shape of `ty`.
    fn indices(&mut self, note: Note, ty: Type) -> Option<SmallVec<[u32; 4]>> {
        let (types, extents) = (&self.it.w.cx.types, &mut self.it.d.extents);
        let (mut part, mut offset, mut indices) =
            (self.it.d.info.variables[note.variable as usize].ty, note.offset, SmallVec::new());
        let shape = |ty: Type| if ty.is_numeric() { ty.with_element(Scalar::U32) } else { ty };
        while offset != 0 || shape(part) != shape(ty) {
            let index = extents.part_at(types, part, offset)?;
            indices.extend((!part.is_numeric() || types.part_count(part) != Some(1)).then_some(index));
            (offset, part) = (offset - extents.start(types, part, index).scalars, types.part(part, index));
        }
        Some(indices)
    }

    /// Adds a `DebugValue` or a `DebugDeclare`, if the note is about one part of its variable.
    fn tell(&mut self, instruction: u32, note: Note, id: Id, ty: Type) -> bool {
        let Some(indices) = self.indices(note, ty) else { return false };
        self.enter_scope(note.site);
        let head = [self.it.variable(note.variable), id, self.it.only(debug::DebugExpression)];
        let operands: SmallVec<[Id; 8]> =
            head.into_iter().chain(indices.into_iter().map(|it| self.it.w.u32(it))).collect();
        self.add(instruction, &operands);
        true
    }
}
