//! The instructions of the function being written. Those whose results end up unused are dropped, so a pattern that
//! looks through an operand need not ask who else uses it.

use chiaro_spirv_words::{op, storage_class};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::sections::MAX_WORDS;
use super::{Id, Writer};

#[derive(Default)]
pub(super) struct Code {
    pub words: Vec<u32>,
    pub records: Vec<Record>,
    /// Each local variable's pointer type and id.
    pub locals: Vec<[Id; 2]>,
    /// Decorations of results, which wait until those are known to stay.
    marks: Vec<(Id, u32)>,
    pub live: Vec<bool>,
    /// Reusable results by their words, each with the region that holds it.
    shared: FxHashMap<SmallVec<[u32; 8]>, (Id, u32)>,
    /// Whether each region so far is open, and the open ones in order.
    is_open: Vec<bool>,
    open: Vec<u32>,
}

#[derive(Clone, Copy)]
pub(super) struct Record {
    pub start: u32,
    pub result: Id,
    /// The positions of the operands that are not ids.
    literals: (u16, u16),
    pub stays: bool,
}

impl Record {
    /// An instruction that is added once it is known what stays.
    pub fn late(start: usize) -> Record {
        Record { start: start as u32, result: 0, literals: (0, 0), stays: true }
    }
}

/// The operands of an instruction: ids, literals, then more ids.
#[derive(Clone, Copy, Default)]
pub(super) struct Operands<'a>(pub &'a [Id], pub &'a [u32], pub &'a [Id]);

impl Code {
    /// Opens a region whose results are not reused after it. Gives the depth to close it with.
    pub fn open_region(&mut self) -> usize {
        self.open.push(self.is_open.len() as u32);
        self.is_open.push(true);
        self.open.len() - 1
    }

    /// Closes the region at this depth, and those inside it.
    pub fn close_region(&mut self, depth: usize) {
        self.open.drain(depth..).for_each(|region| self.is_open[region as usize] = false);
    }

    /// Keeps a result that an earlier instruction uses.
    pub fn keep(&mut self, id: Id) {
        if self.live.len() <= id as usize {
            self.live.resize(id as usize + 1, false);
        }
        self.live[id as usize] = true;
    }

    /// Whether the latest instruction has this result.
    pub fn defines_last(&self, id: Id) -> bool {
        self.records.last().is_some_and(|record| record.result == id)
    }

    pub fn mark(&mut self, id: Id, decoration: u32) {
        self.marks.push((id, decoration));
    }
}

impl Writer<'_> {
    /// Appends an instruction. It has a result type unless `ty` is 0, and a result unless `result` is.
    #[inline]
    pub(super) fn push(&mut self, opcode: u32, ty: Id, result: Id, operands: Operands, stays: bool) {
        if !self.narrow.is_empty() {
            self.note_narrow(opcode, ty, result, operands);
        }
        let Operands(before, literals, after) = operands;
        let words = &mut self.code.words;
        let start = words.len();
        words.push(0);
        words.extend([ty, result].into_iter().filter(|&id| id != 0));
        words.extend_from_slice(before);
        let first_literal = words.len() - start;
        words.extend_from_slice(literals);
        words.extend_from_slice(after);
        let count = words.len() - start;
        words[start] = (count as u32) << 16 | opcode;
        let literals = (first_literal as u16, (first_literal + literals.len()) as u16);
        self.code.records.push(Record { start: start as u32, result, literals, stays });
        if count > MAX_WORDS {
            self.unsupported(&format!("an instruction of more than {MAX_WORDS} words"));
        }
    }

    /// An instruction that matters only for its result.
    #[inline]
    pub(super) fn op(&mut self, opcode: u32, ty: Id, ids: &[Id]) -> Id {
        self.op_with(opcode, ty, Operands(ids, &[], &[]))
    }

    pub(super) fn op_with(&mut self, opcode: u32, ty: Id, operands: Operands) -> Id {
        let result = self.out.new_id();
        self.push(opcode, ty, result, operands, false);
        result
    }

    /// An instruction with a result and a side effect.
    pub(super) fn action(&mut self, opcode: u32, ty: Id, operands: Operands) -> Id {
        let result = self.out.new_id();
        self.push(opcode, ty, result, operands, true);
        result
    }

    /// An instruction with no result.
    pub(super) fn statement(&mut self, opcode: u32, ids: &[Id]) {
        self.push(opcode, 0, 0, Operands(ids, &[], &[]), true);
    }

    /// A pure instruction, or an equal one that dominates this point.
    pub(super) fn shared(&mut self, opcode: u32, ty: Id, ids: &[Id]) -> Id {
        self.shared_under(0, opcode, ty, ids)
    }

    /// A pure instruction, or an equal one in this block.
    pub(super) fn shared_in_block(&mut self, opcode: u32, ty: Id, ids: [Id; 2]) -> Id {
        self.shared_under(self.flow.block, opcode, ty, &ids)
    }

    fn shared_under(&mut self, block: Id, opcode: u32, ty: Id, ids: &[Id]) -> Id {
        let mut key = SmallVec::from_slice(&[opcode, ty, block]);
        key.extend_from_slice(ids);
        match self.code.shared.get(&key) {
            Some(&(id, region)) if self.code.is_open[region as usize] => id,
            _ => {
                let id = self.op(opcode, ty, ids);
                self.code.shared.insert(key, (id, self.code.open[self.code.open.len() - 1]));
                id
            }
        }
    }

    /// An instruction of GLSL.std.450.
    pub(super) fn glsl(&mut self, number: u32, ty: Id, ids: &[Id]) -> Id {
        let set = self.out.import("GLSL.std.450");
        self.op_with(op::ExtInst, ty, Operands(&[set], &[number], ids))
    }

    pub(super) fn extract(&mut self, ty: Id, composite: Id, index: u32) -> Id {
        self.op_with(op::CompositeExtract, ty, Operands(&[composite], &[index], &[]))
    }

    pub(super) fn local(&mut self, pointee: Id) -> Id {
        self.compute_with(pointee);
        let local = [self.out.pointer_type(storage_class::Function, pointee), self.out.new_id()];
        self.code.locals.push(local);
        local[1]
    }

    /// Moves the function's live instructions to the module, and gives the module's variables that they use.
    pub(super) fn flush_code(&mut self) -> Vec<Id> {
        let Code { words, records, live, .. } = &mut self.code;
        live.resize(self.out.bound() as usize, false);
        let mut used = Vec::new();
        let mut end = words.len();
        for record in records.iter_mut().rev() {
            let inst = &words[record.start as usize..end];
            end = record.start as usize;
            record.stays |= live[record.result as usize];
            if !record.stays || self.error.is_some() {
                continue;
            }
            let (from, to) = record.literals;
            for &id in inst[1..from.into()].iter().chain(&inst[to.into()..]) {
                // A foreign instruction's literals pass for ids.
                if let Some(live) = live.get_mut(id as usize).filter(|live| !**live) {
                    *live = true;
                    used.push(id);
                }
            }
        }

        if self.debugger.is_some() && self.error.is_none() {
            self.weave_debug_info();
        }
        let Code { words, records, locals, marks, live, shared, .. } = &mut self.code;
        let out = &mut self.out;
        out.functions.reserve(words.len() + 4 * locals.len());
        let mut locals = Some(locals.drain(..).filter(|local| live[local[1] as usize]));
        let mut line = None;
        for record in records.drain(..).filter(|record| record.stays) {
            let first = words[record.start as usize];
            // A line that no instruction follows gives way to the next.
            out.functions.truncate(line.take().filter(|_| first & 0xFFFF == op::Line).unwrap_or(usize::MAX));
            line = (first & 0xFFFF == op::Line).then_some(out.functions.len());
            out.functions.extend_from_slice(&words[record.start as usize..][..first as usize >> 16]);
            if first & 0xFFFF == op::Label {
                for [ty, id] in locals.take().into_iter().flatten() {
                    out.functions.extend([4 << 16 | op::Variable, ty, id, storage_class::Function]);
                }
            }
        }
        drop(locals);
        marks.sort_unstable();
        marks.dedup();
        marks.drain(..).filter(|mark| live[mark.0 as usize]).for_each(|(id, it)| out.decorate(id, it, &[]));
        words.clear();
        shared.clear();
        used.iter().for_each(|&id| live[id as usize] = false);
        used.retain(|id| out.classes.contains_key(id));
        used
    }
}
