//! Copies function bodies instruction for instruction, without the builder.

use chiaro_ir::debug::{DebugInfo, Note};
use chiaro_ir::{Flags, Function, Op, Type, Value};
use chiaro_source::Loc;

use crate::Values;
use crate::debug::Inlined;

/// A function being put together from the bodies of others.
pub(crate) struct Splicer<'a> {
    pub new: Function,
    /// The function whose body replaces a call, for each function that is inlined.
    bodies: &'a dyn Fn(u32) -> Option<&'a Function>,
    /// The new values of the bodies being copied, outermost first.
    maps: Vec<Value>,
    /// With it, what is inlined gets sites of its own.
    pub debug: Option<&'a mut DebugInfo>,
}

impl<'a> Splicer<'a> {
    /// Starts a function with the signature of `old`.
    pub fn new(old: &Function, size: usize, bodies: &'a dyn Fn(u32) -> Option<&'a Function>) -> Splicer<'a> {
        let mut new = old.with_room_for(size);
        for (index, param) in old.params.iter().enumerate() {
            new.push(Op::Param, Flags::empty(), param.ty, &[], index as u32, old.loc);
        }
        Splicer { new, bodies, maps: Vec::with_capacity(size), debug: None }
    }

    /// Appends the function's own body.
    pub fn finish(mut self, old: &Function) -> Function {
        let params: Values = old.values().take(old.params.len()).collect();
        self.body(old, &params, old.insts.len(), None, Inlined::default());
        self.new
    }

    /// Copies the first `count` instructions of a function, whose returns leave `scope` if there is one.
    /// Gives the new value of the next instruction's operand.
    fn body(
        &mut self,
        old: &Function,
        arguments: &[Value],
        count: usize,
        scope: Option<u32>,
        mut copy: Inlined,
    ) -> Value {
        let base = self.maps.len();
        self.maps.extend_from_slice(arguments);
        let mapped = |maps: &[Value], arg: Value| arg.mapped_by(&maps[base..]);
        let mut notes = &old.notes[..];
        for value in old.values().take(count).skip(arguments.len()) {
            if notes.first().is_some_and(|note| note.before as usize <= value.index()) {
                self.carry_notes(&mut notes, value.index(), base, &mut copy);
            }
            let (inst, loc) = (old.inst(value), self.site(&mut copy, old.inst(value).loc));
            let (op, imm) = match (inst.op, scope) {
                (Op::Return, Some(scope)) => (Op::Exit, scope),
                (Op::End | Op::Exit | Op::Continue, _) => (inst.op, self.maps[base + inst.imm as usize].index() as u32),
                _ => (inst.op, inst.imm),
            };
            let callee = if op == Op::Call { (self.bodies)(imm) } else { None };
            let new = if let Some(callee) = callee {
                let arguments: Values = old.args(value).iter().map(|&arg| mapped(&self.maps, arg)).collect();
                self.call(callee, &arguments, loc)
            } else {
                let mut inst = *inst;
                (inst.op, inst.imm, inst.loc) = (op, imm, loc);
                self.new.push_copy(old, inst, &self.maps[base..])
            };
            self.maps.push(new);
            if op == Op::End {
                let head = Value::inst(inst.imm);
                for marker in old.arms(head).chain([head]) {
                    let target = self.maps[base + old.inst(marker).imm as usize];
                    self.new.insts[self.maps[base + marker.index()].index()].imm = target.index() as u32;
                }
            }
        }
        self.carry_notes(&mut notes, count, base, &mut copy);
        let next = old.values().nth(count).and_then(|next| old.args(next).first());
        let result = next.map_or(Value::ABSENT, |&arg| mapped(&self.maps, arg));
        self.maps.truncate(base);
        result
    }

    #[inline]
    fn site(&mut self, copy: &mut Inlined, loc: Loc) -> Loc {
        self.debug.as_mut().map_or(loc, |debug| copy.site(debug, loc))
    }

    /// Takes the notes that stand before an instruction, in the body whose values start at `base`.
    fn carry_notes(&mut self, notes: &mut &[Note], before: usize, base: usize, copy: &mut Inlined) {
        if self.new.notes.len() >= Note::MAX_PER_FUNCTION {
            *notes = &[];
        }
        while let [note, rest @ ..] = *notes
            && note.before as usize <= before
        {
            let value = if note.value.is_inst() { self.maps[base + note.value.index()] } else { note.value };
            let site = self.site(copy, note.site);
            self.new.note(Note { value, site, ..*note });
            *notes = rest;
        }
    }

    fn call(&mut self, callee: &Function, arguments: &[Value], loc: Loc) -> Value {
        let copy = self.debug.as_mut().map(|debug| Inlined::new(debug, callee.loc, loc)).unwrap_or_default();
        let last = callee.insts.len() - 1;
        if callee.insts.iter().position(|inst| inst.op == Op::Return) == Some(last) {
            return self.body(callee, arguments, last, None, copy);
        }
        let marker = |new: &mut Function, op, ty, imm| new.push(op, Flags::empty(), ty, &[], imm, loc);
        let head = marker(&mut self.new, Op::Scope, Type::VOID, 0).index();
        marker(&mut self.new, Op::Arm, Type::VOID, 0);
        self.body(callee, arguments, last + 1, Some(head as u32), copy);
        let end = marker(&mut self.new, Op::End, Type::VOID, head as u32);
        self.new.insts[head..head + 2].iter_mut().for_each(|inst| inst.imm = end.index() as u32);
        if callee.result == Type::VOID { end } else { marker(&mut self.new, Op::Result, callee.result, 0) }
    }
}
