//! Splits local aggregates and `Varyings` globals into separate variables, and copies into loads and stores.

mod notes;
mod plan;
mod varyings;

use chiaro_ir::{Constant, Context, Flags, Function, Length, Module, Op, Space, Type, TypeKind, Types, Value};
use chiaro_source::{Diagnostic, Limit, Result};
use smallvec::SmallVec;

use self::plan::{Cut, NONE, Plan, node_at};
use self::varyings::{SplitGlobal, split_varyings};
use crate::Rewriter;
use crate::pipeline::{Job, each_function};

/// An array with more parts than this is copied by a loop.
const MAX_UNROLLED_PARTS: u64 = 512;

pub(crate) fn split(module: &mut Module, job: &mut Job<'_>) -> Result<()> {
    let globals = split_varyings(module, job.budget)?;
    each_function(module, job, |cx, func, job| split_with(cx, func, job, &globals).map(drop))
}

/// Gives whether the function changed.
pub(crate) fn split_locals(cx: &mut Context, func: &mut Function, job: &Job<'_>) -> Result<bool> {
    split_with(cx, func, job, &[])
}

fn split_with(cx: &mut Context, func: &mut Function, job: &Job<'_>, globals: &[SplitGlobal]) -> Result<bool> {
    let mut plan = Plan::default();
    let roots =
        globals.iter().map(|global| plan.add_varyings(&cx.types, global.ty, &global.flags, job.budget, func.loc));
    let roots = roots.collect::<Result<Vec<u32>>>()?;
    let node_of = plan.scan(cx, func, job.budget)?;
    plan.settle(&cx.types);
    let has_work = |value: Value| match func.inst(value).op {
        Op::Var => node_at(&node_of, value).is_some_and(|node| plan.nodes[node as usize].cut != Cut::Leaf),
        Op::Copy => true,
        Op::Load | Op::Store => {
            let pointer = cx.type_of(func, func.args(value)[0]);
            cx.types.is_aggregate(pointer.pointee()) && !moves_whole(job, pointer)
        }
        _ => false,
    };
    if globals.is_empty() && !func.values().any(has_work) {
        return Ok(false);
    }
    let mut splitter = Splitter {
        r: Rewriter::verbatim(cx, func, job.inexact),
        job,
        plan,
        leaves: Vec::new(),
        places: Vec::new(),
        place_of: vec![NONE; func.insts.len()],
        globals,
    };
    for (global, node) in globals.iter().zip(roots) {
        let first = splitter.leaves.len() as u32;
        splitter.leaves.extend_from_slice(&global.leaves);
        let place = splitter.place(node, first, SmallVec::new());
        splitter.places.push(place);
    }
    splitter.r.holds_notes = true;
    while let Some(value) = splitter.r.advance() {
        splitter.r.notes.iter().for_each(|&note| splitter.take_note(note));
        splitter.instruction(value, &node_of)?;
        splitter.r.copy_until(|next| !func.inst(next).op.is_arithmetic());
    }
    *func = splitter.r.finish();
    Ok(true)
}

/// Whether the target can load or store a whole aggregate through a pointer of this type.
fn moves_whole(job: &Job<'_>, pointer: Type) -> bool {
    job.options.whole_aggregates && matches!(pointer.space(), Some(Space::Function | Space::Private | Space::Constant))
}

/// Where a value is read from or written to.
#[derive(Clone)]
enum Place {
    Memory(Value),
    /// A part of a split aggregate: its first variable, and the indices of the kept arrays around it.
    Split {
        node: u32,
        first: u32,
        indices: SmallVec<[Value; 4]>,
    },
    /// A value to read.
    Value(Value),
}

struct Splitter<'a> {
    r: Rewriter<'a>,
    job: &'a Job<'a>,
    plan: Plan,
    /// Pointers to the variables that aggregates have become.
    leaves: Vec<Value>,
    /// The places of the split globals, then those that `place_of` indexes.
    places: Vec<Place>,
    place_of: Vec<u32>,
    globals: &'a [SplitGlobal],
}

impl Splitter<'_> {
    fn instruction(&mut self, value: Value, node_of: &[u32]) -> Result<()> {
        let (inst, args) = (self.r.old.inst(value), self.r.old.args(value));
        let is_aggregate = |this: &Self, ty| this.r.b.cx.types.is_aggregate(ty);
        match inst.op {
            Op::Var if node_of[value.index()] != NONE => {
                let place = self.declare(node_of[value.index()])?;
                self.bind(value, place);
            }
            Op::Access if self.split_place(args[0]).is_some() => {
                let place = self.part(&self.place_at(args[0]), self.r.get(args[1]), inst.ty.pointee());
                self.bind(value, place);
            }
            Op::Load if is_aggregate(self, inst.ty) || self.split_place(args[0]).is_some() => {
                let loaded = self.read(&self.place_at(args[0]), inst.ty)?;
                self.r.set(value, loaded);
            }
            Op::Store if is_aggregate(self, self.r.old_type(args[1])) || self.split_place(args[0]).is_some() => {
                let source = Place::Value(self.r.get(args[1]));
                self.transfer(&self.place_at(args[0]), &source, self.r.old_type(args[1]))?;
            }
            Op::Copy => {
                let ty = match self.globals.iter().find(|global| args[0].as_global() == Some(global.id)) {
                    Some(global) => global.ty,
                    None => self.r.old_type(args[0]).pointee(),
                };
                self.transfer(&self.place_at(args[0]), &self.place_at(args[1]), ty)?;
            }
            Op::Call | Op::Foreign if args.iter().any(|&arg| self.is_split(arg)) => {
                let message = "a struct of inputs or outputs cannot be passed by reference to code that is not inlined";
                return Err(Diagnostic::error(self.r.b.loc, message));
            }
            _ => self.r.copy(value),
        }
        Ok(())
    }

    fn declare(&mut self, node: u32) -> Result<Place> {
        let count = u64::from(self.plan.nodes[node as usize].leaves);
        self.job.budget.check(Limit::Instructions, self.r.b.func.insts.len() as u64 + count, self.r.b.loc)?;
        let (first, mut types) = (self.leaves.len() as u32, Vec::with_capacity(count as usize));
        self.plan.leaf_types(&mut self.r.b.cx.types, node, &mut types);
        self.leaves.extend(types.into_iter().map(|ty| self.r.b.var(ty)));
        Ok(self.place(node, first, SmallVec::new()))
    }

    fn bind(&mut self, pointer: Value, place: Place) {
        if let Place::Memory(new) = place {
            return self.r.set(pointer, new);
        }
        if let Place::Value(_) = place {
            // An element out of range gets a variable of its own.
            let spare = self.r.b.var(self.r.old.inst(pointer).ty.pointee());
            return self.r.set(pointer, spare);
        }
        self.place_of[pointer.index()] = self.places.len() as u32;
        self.places.push(place);
    }

    fn split_place(&self, pointer: Value) -> Option<&Place> {
        let index = match pointer.as_global() {
            Some(id) => self.globals.iter().position(|global| global.id == id)?,
            None => node_at(&self.place_of, pointer)? as usize,
        };
        self.places.get(index)
    }

    fn is_split(&self, pointer: Value) -> bool {
        matches!(self.split_place(pointer), Some(Place::Split { .. }))
    }

    fn place_at(&self, pointer: Value) -> Place {
        self.split_place(pointer).cloned().unwrap_or(Place::Memory(self.r.get(pointer)))
    }

    fn place(&mut self, node: u32, first: u32, indices: SmallVec<[Value; 4]>) -> Place {
        if self.plan.nodes[node as usize].cut != Cut::Leaf {
            return Place::Split { node, first, indices };
        }
        Place::Memory(indices.iter().fold(self.leaves[first as usize], |base, &index| self.r.b.access(base, index)))
    }

    /// An element or member, whose type is `ty`.
    fn part(&mut self, place: &Place, index: Value, ty: Type) -> Place {
        let b = &mut self.r.b;
        let constant = b.cx.constants.bits(index).unwrap_or(0) as u32;
        match *place {
            Place::Memory(pointer) => Place::Memory(b.access(pointer, index)),
            Place::Value(whole) => Place::Value(b.extract(whole, constant)),
            Place::Split { node, first, ref indices } => {
                let (node, mut indices) = (self.plan.nodes[node as usize], indices.clone());
                let child = node.first_child + if node.cut == Cut::Members { constant } else { 0 };
                let skipped = match node.cut {
                    // There is no undefined resource, so an index out of range gives the first.
                    Cut::Elements(length @ 1..) if constant >= length && b.cx.types.as_handle(ty).is_some() => 0,
                    Cut::Elements(length) if constant >= length => return Place::Value(b.cx.constants.undef(ty)),
                    Cut::Elements(_) => constant * self.plan.nodes[child as usize].leaves,
                    Cut::Kept(_) => {
                        indices.push(index);
                        0
                    }
                    Cut::Members | Cut::Leaf => self.plan.nodes[child as usize].offset,
                };
                self.place(child, first + skipped, indices)
            }
        }
    }

    /// Whether one load or store can move the value at a place.
    fn is_whole(&self, place: &Place, ty: Type) -> bool {
        match *place {
            Place::Memory(pointer) => {
                !self.r.b.cx.types.is_aggregate(ty) || moves_whole(self.job, self.r.b.type_of(pointer))
            }
            Place::Split { .. } => false,
            Place::Value(_) => true,
        }
    }

    fn part_count(&self, ty: Type) -> Result<u32> {
        self.job.budget.check(Limit::Instructions, self.r.b.func.insts.len() as u64, self.r.b.loc)?;
        let count = self.r.b.cx.types.part_count(ty);
        count.ok_or_else(|| Diagnostic::error(self.r.b.loc, "an array of unknown length cannot be copied"))
    }

    fn read(&mut self, place: &Place, ty: Type) -> Result<Value> {
        match *place {
            Place::Value(value) => return Ok(value),
            Place::Memory(pointer) if self.is_whole(place, ty) => return Ok(self.r.b.load(pointer)),
            _ => {}
        }
        let count = self.part_count(ty)?;
        if count as usize > Function::MAX_ARGS {
            return Err(Diagnostic::error(self.r.b.loc, "this array is too long to be loaded whole"));
        }
        let mut parts = Vec::with_capacity(count as usize);
        for position in 0..count {
            let (index, part_type) = (self.r.b.u32(position), self.r.b.cx.types.part(ty, position));
            let part = self.part(place, index, part_type);
            parts.push(self.read(&part, part_type)?);
        }
        Ok(self.r.b.op(Op::Construct, ty, &parts))
    }

    fn transfer(&mut self, target: &Place, source: &Place, ty: Type) -> Result<()> {
        if self.is_whole(target, ty) && self.is_whole(source, ty) {
            let value = self.read(source, ty)?;
            if let Place::Memory(pointer) = *target {
                self.r.b.store(pointer, value);
            }
            return Ok(());
        }
        let count = self.part_count(ty)?;
        let is_large = || weight(&self.r.b.cx.types, ty) > MAX_UNROLLED_PARTS;
        let is_array = self.r.b.cx.types.as_struct(ty).is_none();
        if is_array && count > 1 && self.is_indexable(target) && self.is_indexable(source) && is_large() {
            return self.transfer_by_loop(target, source, ty, count);
        }
        for position in 0..count {
            let index = self.r.b.u32(position);
            self.transfer_part(target, source, index, self.r.b.cx.types.part(ty, position))?;
        }
        Ok(())
    }

    fn transfer_part(&mut self, target: &Place, source: &Place, index: Value, ty: Type) -> Result<()> {
        let (source, target) = (self.part(source, index, ty), self.part(target, index, ty));
        self.transfer(&target, &source, ty)
    }

    /// Whether an array's elements can be reached by an index that is not constant.
    fn is_indexable(&self, place: &Place) -> bool {
        match *place {
            Place::Memory(_) => true,
            Place::Split { node, .. } => matches!(self.plan.nodes[node as usize].cut, Cut::Kept(_)),
            Place::Value(value) => match self.r.b.cx.constants.get(value) {
                Some(Constant::Composite(parts)) => parts.iter().all(|part| *part == parts[0]),
                constant => constant.is_some(),
            },
        }
    }

    fn transfer_by_loop(&mut self, target: &Place, source: &Place, ty: Type, count: u32) -> Result<()> {
        let [zero, one, count] = [0, 1, count].map(|number| self.r.b.u32(number));
        let (label, params) = self.r.b.begin_loop(&[zero], Flags::KEEP, None);
        let more = self.r.b.apply(Op::ULt, &[params[0], count]);
        self.r.b.begin_if(more, Flags::empty());
        self.r.b.next_arm(&[]);
        self.r.b.exit(label, &[]);
        self.r.b.end(&[]);
        self.transfer_part(target, source, params[0], self.r.b.cx.types.part(ty, 0))?;
        let next = self.r.b.apply(Op::IAdd, &[params[0], one]);
        self.r.b.continue_loop(label, &[next]);
        self.r.b.end(&[]);
        Ok(())
    }
}

/// About how many parts a type has at all depths. It stops counting soon after [`MAX_UNROLLED_PARTS`].
fn weight(types: &Types, ty: Type) -> u64 {
    if let TypeKind::Array(element, Length::Fixed(length)) = types.kind(ty) {
        return weight(types, element).saturating_mul(length.into());
    }
    let mut total = 1u64;
    for member in types.as_struct(ty).iter().flat_map(|definition| &definition.members) {
        if total <= MAX_UNROLLED_PARTS {
            total = total.saturating_add(weight(types, member.ty));
        }
    }
    total
}
