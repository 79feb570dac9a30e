//! With packed locations, each row of an array or a matrix that passes between stages is a variable of its own. SPIR-V
//! lets no matrix start inside a location, and stages only link if their variables agree.

use chiaro_ir::varying::VaryingFlags;
use chiaro_ir::{Builder, Context, Flags, Global, GlobalId, GlobalKind, Inst, Module, Op, Type, Value};
use chiaro_opt::{remove_dead_code, rewrite, root_of};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Findings;
use crate::write::is_two_dimensional;

/// Far more rows than any device passes between stages.
const MOST_ROWS: u32 = 1 << 12;

/// The variables that one input or output has become.
struct Rows {
    globals: Vec<GlobalId>,
    is_arrayed: bool,
}

pub(super) fn scatter(module: &mut Module, findings: &mut Findings) {
    let mut scattered = FxHashMap::default();
    for entry in &mut module.entries {
        for whole in std::mem::take(&mut entry.interface) {
            let Some(rows) = declare_rows(&mut module.cx, whole) else {
                entry.interface.push(whole);
                continue;
            };
            entry.interface.extend(&rows.globals);
            findings.rows.extend(rows.globals.iter().zip(0..).map(|(&row, at)| (row, (at, rows.globals.len() as u32))));
            scattered.insert(Value::global(whole), rows);
        }
    }
    for func in module.functions.iter_mut().filter(|func| !scattered.is_empty() && !func.insts.is_empty()) {
        rewrite(&mut module.cx, func, true, |r, value| {
            let (inst, mut pointer) = (*r.old.inst(value), *r.old.args(value).first()?);
            let rows = scattered.get(&root_of(r.old, pointer)).filter(|_| inst.op != Op::Access)?;
            let mut indices = SmallVec::<[Value; 4]>::new();
            while let Some(&[outer, index]) = r.old.args_of(Op::Access, pointer) {
                indices.insert(0, r.get(index));
                pointer = outer;
            }
            let (vertex, indices) = indices.split_at_checked(rows.is_arrayed.into())?;
            let ty = vertex.iter().fold(r.old_type(pointer).pointee(), |ty, _| r.b.cx.types.part(ty, 0));
            let operands = r.args(value);
            Some(Access { b: &mut r.b, inst, vertex }.reach(&rows.globals, ty, indices, &operands[1..]))
        });
        remove_dead_code(func);
    }
}

fn has_rows(cx: &Context, ty: Type) -> bool {
    is_two_dimensional(ty) || !ty.is_numeric() && cx.types.innermost(ty).is_numeric()
}

fn declare_rows(cx: &mut Context, whole: GlobalId) -> Option<Rows> {
    let global = cx.global(whole).clone();
    let GlobalKind::Varying(varying) = &global.kind else { return None };
    let is_arrayed = varying.flags.contains(VaryingFlags::ARRAYED);
    let vertices = cx.types.part_count(global.ty.pointee()).filter(|_| is_arrayed);
    let (mut row, mut count) = (vertices.map_or(global.ty.pointee(), |_| cx.types.part(global.ty.pointee(), 0)), 1u32);
    if varying.builtin.is_some() || !varying.decorations.is_empty() || !has_rows(cx, row) {
        return None;
    }
    while has_rows(cx, row) {
        count = count.checked_mul(cx.types.part_count(row)?).filter(|&count| count <= MOST_ROWS)?;
        row = cx.types.part(row, 0);
    }
    let ty = vertices.map_or(row, |vertices| cx.types.array(row, vertices)).pointer(global.ty.space()?);
    let globals = (0..count).map(|_| cx.add_global(Global { ty, ..global.clone() })).collect();
    Some(Rows { globals, is_arrayed })
}

/// A load, a store or an evaluation that is being rebuilt.
struct Access<'a, 'b> {
    b: &'a mut Builder<'b>,
    inst: Inst,
    /// The index of the vertex, if the variables have one.
    vertex: &'a [Value],
}

impl Access<'_, '_> {
    /// Applies it to the part of a `ty` that the indices lead to. `rest` is the operands after its pointer.
    fn reach(&mut self, rows: &[GlobalId], ty: Type, indices: &[Value], rest: &[Value]) -> Value {
        let is_store = self.inst.op == Op::Store;
        if !has_rows(self.b.cx, ty) {
            let steps = self.vertex.iter().chain(indices);
            let pointer = steps.fold(Value::global(rows[0]), |pointer, &index| self.b.access(pointer, index));
            let result = if is_store { Type::VOID } else { self.b.type_of(pointer).pointee() };
            return self.b.op(self.inst.op, result, &[&[pointer], rest].concat());
        }
        let (count, part) = (self.b.cx.types.part_count(ty).unwrap_or(1) as usize, self.b.cx.types.part(ty, 0));
        let parts: Vec<&[GlobalId]> = rows.chunks(rows.len() / count).collect();
        let [index, indices @ ..] = indices else {
            let each = |(&rows, position)| {
                let stored = is_store.then(|| self.b.extract(rest[0], position));
                self.reach(rows, part, &[], if is_store { stored.as_slice() } else { rest })
            };
            let values: Vec<Value> = parts.iter().zip(0..).map(each).collect();
            return if is_store { Value::ABSENT } else { self.b.op(Op::Construct, ty, &values) };
        };
        if let Some(known) = self.b.cx.constants.bits(*index) {
            return self.reach(parts[(known as usize).min(count - 1)], part, indices, rest);
        }
        let mut chosen = None;
        for (position, rows) in parts.into_iter().enumerate() {
            let position = self.b.number(self.b.type_of(*index), position as f64);
            let is_chosen = self.b.apply(Op::IEq, &[*index, position]);
            if is_store {
                self.b.begin_if(is_chosen, Flags::empty());
                self.reach(rows, part, indices, rest);
                self.b.end(&[]);
            } else {
                let value = self.reach(rows, part, indices, rest);
                chosen = Some(chosen.map_or(value, |other| self.b.select(is_chosen, value, other)));
            }
        }
        chosen.unwrap_or(Value::ABSENT)
    }
}
