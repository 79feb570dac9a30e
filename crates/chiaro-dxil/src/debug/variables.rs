//! Turns notes into calls of `llvm.dbg.value`, one for each scalar, and of `llvm.dbg.declare`.

use std::collections::BTreeMap;

use chiaro_dxil_module::{self as dx, Md};
use chiaro_ir::debug::{DebugInfo, Note};
use chiaro_source::Loc;
use rustc_hash::FxHashMap;

use super::{Describer, Placed};
use crate::types::scalar_type;

pub(super) struct Variables {
    nodes: Vec<Md>,
    expressions: FxHashMap<Option<[u32; 2]>, Md>,
    /// `llvm.dbg.value` and `llvm.dbg.declare`, once they are needed.
    intrinsics: [Option<dx::FunctionId>; 2],
    /// What each scalar of each copy of a variable was last said to be, and in which block.
    known: FxHashMap<(Loc, u32), BTreeMap<u32, (dx::Value, dx::Block)>>,
}

impl Variables {
    pub fn new(info: &DebugInfo) -> Variables {
        let nodes = vec![Md::NULL; info.variables.len()];
        Variables { nodes, expressions: FxHashMap::default(), intrinsics: [None; 2], known: FxHashMap::default() }
    }
}

impl Describer<'_> {
    pub(super) fn add_notes(&mut self, body: &mut dx::Body, notes: &[Placed]) {
        let mut stays = vec![false; body.inst_count()];
        body.insts().for_each(|inst| stays[inst.index()] = true);
        // Each call, with the `next` of its note.
        let mut calls: Vec<Vec<(usize, dx::Inst)>> = vec![Vec::new(); body.blocks.len()];
        self.variables.known.clear();
        for placed in notes {
            let value = placed.value.filter(|value| value.as_inst().is_none_or(|inst| stays[inst.index()]));
            let ty = value.map(|value| self.module.type_in(body, value));
            let mut add = |inst| calls[placed.block.index()].push((placed.next, inst));
            match value.zip(ty) {
                Some((memory, ty)) if self.module.types.pointee(ty).is_some() => {
                    add(self.declare(body, placed.note, memory))
                }
                Some((scalar, ty))
                    if matches!(self.module.types.get(ty), dx::TypeDef::Int(_) | dx::TypeDef::Float(_)) =>
                {
                    self.assign(body, placed.note, scalar, placed.block).into_iter().for_each(add);
                }
                _ if placed.note.value.is_constant() => {
                    placed.note.scalars().for_each(|scalar| self.assign_constant(body, scalar, placed.block, &mut add));
                }
                _ => self.forget(body, placed.note, &mut add),
            }
        }
        for (block, mut calls) in body.blocks.iter_mut().zip(calls).filter(|(_, calls)| !calls.is_empty()) {
            // From the end, because what was moved to the start of a function is not in the order of its ids.
            let mut merged = Vec::with_capacity(block.len() + calls.len());
            for &inst in block.iter().rev() {
                merged.extend(std::iter::from_fn(|| calls.pop_if(|call| call.0 > inst.index())).map(|call| call.1));
                merged.push(inst);
            }
            merged.extend(calls.iter().rev().map(|call| call.1));
            merged.reverse();
            *block = merged;
        }
    }

    fn assign_constant(&mut self, body: &mut dx::Body, note: Note, block: dx::Block, add: &mut dyn FnMut(dx::Inst)) {
        let constants = &self.cx.constants;
        let constant = self.cx.constant_scalar(note.value, note.lane);
        let Some((scalar, bits)) = constant.and_then(|it| constants.ty(it).element().zip(constants.bits(it))) else {
            return self.forget(body, note, add);
        };
        let value = self.module.scalar(scalar_type(scalar), bits);
        self.assign(body, note, value, block).into_iter().for_each(add);
    }

    /// The call that gives one scalar its value, unless that says nothing new.
    fn assign(&mut self, body: &mut dx::Body, note: Note, value: dx::Value, block: dx::Block) -> Option<dx::Inst> {
        let known = self.variables.known.entry((note.site, note.variable)).or_default();
        (known.insert(note.offset, (value, block)) != Some((value, block))).then(|| self.value_call(body, note, value))
    }

    /// Takes back what has been said of some scalars.
    fn forget(&mut self, body: &mut dx::Body, note: Note, add: &mut dyn FnMut(dx::Inst)) {
        let Some(known) = self.variables.known.get_mut(&(note.site, note.variable)) else { return };
        let gone: Vec<_> = known.extract_if(note.offset..note.offset + note.count, |_, _| true).collect();
        for (offset, (value, _)) in gone {
            let undef = self.module.undef(self.module.type_in(body, value));
            add(self.value_call(body, Note { offset, ..note }, undef));
        }
    }

    /// The first bit of one of a variable's scalars, and the bit after its last.
    fn bits_of(&mut self, variable: u32, scalar: u32) -> [u32; 2] {
        let (first, ty) = self.extents.scalar_at(&self.cx.types, self.info.variables[variable as usize].ty, scalar);
        [first, first + self.extents.size(&self.cx.types, ty).bits]
    }

    fn value_call(&mut self, body: &mut dx::Body, note: Note, value: dx::Value) -> dx::Inst {
        let bits = self.bits_of(note.variable, note.offset);
        self.intrinsic_call(body, note, value, bits, false)
    }

    /// An array whose elements lie apart in the variable has DXC's `dx.dbg.varlayout`: a start, a stride and a count.
    fn declare(&mut self, body: &mut dx::Body, note: Note, memory: dx::Value) -> dx::Inst {
        let [start, end] = self.bits_of(note.variable, note.offset);
        if note.stride <= 1 || note.count == 1 {
            let end = self.bits_of(note.variable, note.offset + note.count - 1)[1];
            return self.intrinsic_call(body, note, memory, [start, end], true);
        }
        let stride = self.bits_of(note.variable, note.offset + note.stride)[0].saturating_sub(start);
        let (inst, node) = (
            self.intrinsic_call(body, note, memory, [start, end], true),
            self.module.md_numbers(&[start, stride, note.count]),
        );
        body.attachments.push(dx::Attachment { inst, kind: "dx.dbg.varlayout".into(), node });
        inst
    }

    fn intrinsic_call(
        &mut self,
        body: &mut dx::Body,
        note: Note,
        value: dx::Value,
        [start, end]: [u32; 2],
        declares: bool,
    ) -> dx::Inst {
        let whole = self.extents.size(&self.cx.types, self.info.variables[note.variable as usize].ty).bits;
        let piece = ([start, end] != [0, whole]).then_some([start, end - start]);
        let (variable, location) = (self.variable(note.variable), self.location(note.site));
        let Describer { module, variables, .. } = self;
        let expression = *variables.expressions.entry(piece).or_insert_with(|| module.di_expression(piece));
        let callee =
            *variables.intrinsics[usize::from(declares)].get_or_insert_with(|| module.add_debug_intrinsic(declares));
        let (callee, value, variable, expression) =
            (callee.into(), module.metadata.value(value).into(), variable.into(), expression.into());
        let operands: &[dx::Value] = if declares {
            &[callee, value, variable, expression]
        } else {
            &[callee, value, module.i64(0), variable, expression]
        };
        body.locations.push(location);
        body.add_inst(dx::Op::Call, dx::Type::VOID, operands, note.site)
    }

    fn variable(&mut self, id: u32) -> Md {
        if self.variables.nodes[id as usize] == Md::NULL {
            let variable = &self.info.variables[id as usize];
            let (at, scope, ty) =
                (self.declared(&variable.name, variable.loc), self.scope(variable.scope).0, self.ty(variable.ty));
            self.variables.nodes[id as usize] = self.module.di_variable(at, scope, ty, variable.parameter);
        }
        self.variables.nodes[id as usize]
    }
}
