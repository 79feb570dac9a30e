//! Flattens variables. Each leaf of a struct becomes a one-dimensional array of scalars, which takes in the arrays
//! around it. Outside group-shared memory, each lane has an array of its own, so that all lanes share one index.

use std::rc::Rc;

use chiaro_dxil_module::DxOp;
use chiaro_ir::{Constant, Global, GlobalKind, Length, Op, Scalar, Space, Type, TypeKind, Types, Value};
use chiaro_source::{Limit, Result};

use super::place::{Offset, Place, Step, stored};
use super::{Lanes, Selector};
use crate::target::Target;

/// The arrays that hold one leaf.
pub struct Leaf {
    /// The scalars in each array, or `None` for a lone scalar.
    pub length: Option<u32>,
    /// One pointer for each lane, or one for all. A lone ray query that is never assigned has its handle here.
    pub storage: Lanes,
}

/// Each leaf's type, and how many times arrays repeat it.
fn collect_leaves(types: &Types, ty: Type, repeats: Option<u64>, leaves: &mut Vec<(Type, Option<u64>)>) {
    match (types.kind(ty), types.as_struct(ty)) {
        (TypeKind::Array(element, length), _) => {
            let length = if let Length::Fixed(length) = length { length.into() } else { u64::MAX };
            collect_leaves(types, element, Some(repeats.unwrap_or(1).saturating_mul(length)), leaves);
        }
        (_, Some(definition)) => {
            definition.members.iter().for_each(|member| collect_leaves(types, member.ty, repeats, leaves));
        }
        _ => leaves.push((ty, repeats)),
    }
}

fn leaf_count(types: &Types, ty: Type) -> usize {
    let members = types.as_struct(types.innermost(ty)).map(|definition| &definition.members);
    members.map_or(1, |members| members.iter().map(|member| leaf_count(types, member.ty)).sum())
}

/// How many arrays a leaf has.
fn array_count(leaf: Type, space: Space) -> u32 {
    if space == Space::Workgroup { 1 } else { leaf.lanes() }
}

impl Selector<'_, '_> {
    /// Lays out a variable. `make` gives each array, from the leaf's index, the lane and the array's pointer type.
    fn lay_out(
        &mut self,
        pointer: Type,
        mut make: impl FnMut(&mut Self, usize, u32, Type) -> Value,
    ) -> Result<Rc<[Leaf]>> {
        let (space, mut leaves) = (pointer.space().unwrap_or(Space::Function), Vec::new());
        collect_leaves(&self.r.b.cx.types, pointer.pointee(), None, &mut leaves);
        let lay_out_leaf = |(index, (ty, repeats)): (usize, (Type, Option<u64>))| {
            let arrays = array_count(ty, space);
            let each = u64::from(ty.rows() * ty.lanes() / arrays);
            // Optimised DXIL has no lone scalar of its own thread in memory, and vkd3d refuses one.
            let is_array = each > 1 || space != Space::Workgroup && (ty.is_numeric() || self.copies_queries);
            let length = repeats.or(is_array.then_some(1)).map(|repeats| repeats.saturating_mul(each).max(1));
            self.unit.budget.check(Limit::Scalars, length.unwrap_or(1), self.r.b.loc)?;
            let (length, types) = (length.map(|length| length as u32), &mut self.r.b.cx.types);
            let scalar = Type::scalar(ty.element().map_or(Scalar::U32, stored));
            let array = length.map_or(scalar, |length| types.array(scalar, length)).pointer(space);
            let storage = match types.kind(ty) {
                TypeKind::RayQuery(flags) if space == Space::Function => self.allocate_queries(flags, length, array),
                _ => (0..arrays).map(|lane| make(self, index, lane, array)).collect(),
            };
            Ok(Leaf { length, storage })
        };
        leaves.into_iter().enumerate().map(lay_out_leaf).collect()
    }

    fn allocate_queries(&mut self, flags: u32, length: Option<u32>, array: Type) -> Lanes {
        let Some(length) = length else {
            return Lanes::from_elem(self.allocate_query(flags), 1);
        };
        let handles = self.r.b.op(Op::Var, array, &[]);
        for index in 0..length {
            let (handle, slot) = (self.allocate_query(flags), self.r.b.access_at(handles, index));
            self.r.b.store(slot, handle);
        }
        Lanes::from_elem(handles, 1)
    }

    /// Gives a handle to each ray query in a variable that keeps its type.
    pub(super) fn allocate_whole(&mut self, place: &mut Place) -> Result<()> {
        let (ty, mut leaves) = (place.ty, Vec::new());
        collect_leaves(&self.r.b.cx.types, ty, None, &mut leaves);
        if let TypeKind::RayQuery(flags) = self.r.b.cx.types.kind(ty) {
            let (handle, pointer) = (self.allocate_query(flags), self.scalar_pointer(place, 0)?);
            self.r.b.store(pointer, handle);
        } else if leaves.iter().any(|leaf| self.is_query(leaf.0)) {
            for index in 0..self.r.b.cx.types.part_count(ty).unwrap_or(0) {
                place.steps.push(Step { of: ty, index: self.u32(index), constant: Some(index) });
                place.ty = self.r.b.cx.types.part(ty, index);
                self.allocate_whole(place)?;
                place.steps.pop();
            }
        }
        Ok(())
    }

    fn allocate_query(&mut self, flags: u32) -> Value {
        let flags = self.u32(flags);
        self.target(Op::TargetRead, Target::Dx(DxOp::AllocateRayQuery), Type::U32, &[flags])
    }

    pub(super) fn declare_local(&mut self, var: Value) -> Result<()> {
        let leaves = self.lay_out(self.old.inst(var).ty, |this, _, _, ty| this.r.b.op(Op::Var, ty, &[]))?;
        self.flat_locals.insert(var, leaves);
        Ok(())
    }

    fn leaves(&mut self, root: Value) -> Result<Rc<[Leaf]>> {
        if let Some(leaves) = self.flat_locals.get(&root).or_else(|| self.unit.flat_globals.get(&root)) {
            return Ok(Rc::clone(leaves));
        }
        let Some(global) = root.as_global().map(|id| self.r.b.cx.global(id).clone()) else {
            return self.unsupported("a pointer that does not lead back to one variable");
        };
        let (ty, mut contents) = (global.ty.pointee(), Vec::new());
        let initial = if let GlobalKind::Variable(initial) = global.kind { initial } else { None };
        let is_zero = initial.is_some_and(|initial| self.r.b.cx.constants.get(initial) == Some(Constant::Zero));
        if let Some(initial) = initial.filter(|&initial| !is_zero && !self.r.b.cx.constants.is_undef(initial)) {
            contents.resize(leaf_count(&self.r.b.cx.types, ty), (1, Vec::new()));
            self.scatter(initial, ty, &mut contents);
        }
        let (name, is_split) = (global.link_name.as_ref().unwrap_or(&global.name), !ty.is_scalar());
        let leaves = self.lay_out(global.ty, |this, leaf, lane, pointer| {
            let (cx, ty) = (&mut *this.r.b.cx, pointer.pointee());
            let initial = match contents.get(leaf) {
                Some((lanes, scalars)) if !scalars.is_empty() => {
                    let own: Vec<Value> = scalars.iter().copied().skip(lane as usize).step_by(*lanes).collect();
                    Some(cx.constants.composite(ty, &own))
                }
                _ => is_zero.then(|| cx.zero(ty)),
            };
            let name = if is_split { format!("{name}.{leaf}.{lane}") } else { name.clone() };
            Value::global(cx.add_global(Global::new(name, pointer, GlobalKind::Variable(initial), global.loc)))
        })?;
        self.unit.flat_globals.insert(root, Rc::clone(&leaves));
        Ok(leaves)
    }

    /// Appends a constant's scalars to the list of each of its leaves, which also gets that leaf's width.
    fn scatter(&mut self, constant: Value, ty: Type, leaves: &mut [(usize, Vec<Value>)]) {
        if let Some(scalar) = ty.element() {
            leaves[0].0 = ty.lanes() as usize;
            for lane in self.fixed_lanes(constant) {
                let bits = self.r.b.cx.constants.bits(lane).unwrap_or(0);
                leaves[0].1.push(self.r.b.cx.constants.scalar(stored(scalar), bits));
            }
            return;
        }
        let (is_struct, mut first) = (self.r.b.cx.types.as_struct(ty).is_some(), 0);
        for index in 0..self.r.b.cx.types.part_count(ty).unwrap_or(0) {
            let (part, part_type) = (self.r.b.cx.constant_part(constant, index), self.r.b.cx.types.part(ty, index));
            self.scatter(part, part_type, &mut leaves[first..]);
            first += if is_struct { leaf_count(&self.r.b.cx.types, part_type) } else { 0 };
        }
    }

    /// A pointer to one scalar of a place.
    pub(super) fn flat_pointer(&mut self, place: &Place, lane: u32) -> Result<Value> {
        let (leaves, types) = (self.leaves(place.root)?, &self.r.b.cx.types);
        let is_split = place.space != Space::Workgroup;
        let (mut leaf, mut array, mut indices) = (0, 0, smallvec::SmallVec::<[_; 4]>::new());
        for &step in &place.steps {
            match (types.as_struct(step.of), step.constant) {
                (Some(definition), Some(member)) => {
                    let counts = definition.members.iter().map(|member| leaf_count(types, member.ty));
                    let firsts = counts.scan(0, |next, count| Some(std::mem::replace(next, *next + count)));
                    leaf += self.unit.first_leaves.entry(step.of).or_insert_with(|| firsts.collect())[member as usize];
                }
                (_, Some(lane)) if is_split && step.of.is_vector() => array = lane.min(step.of.lanes() - 1),
                _ => indices.push((step, types.part_count(step.of).unwrap_or(1))),
            }
        }
        let (columns, mut offset) = (place.ty.lanes(), Offset::default());
        let (mut stride, within) =
            if is_split { (place.ty.rows(), lane / columns) } else { (place.ty.rows() * columns, lane) };
        array += if is_split { lane % columns } else { 0 };
        for &(step, count) in indices.iter().rev() {
            self.advance(&mut offset, step, stride);
            stride = stride.wrapping_mul(count);
        }
        let Leaf { length, storage } = &leaves[leaf];
        let (storage, index) = (storage[array as usize], self.offset_value(offset, within));
        Ok(if length.is_some() { self.r.b.access(storage, index) } else { storage })
    }

    /// Whether lanes are constants that memory holds as they are.
    pub(super) fn suits_table(&self, lanes: &[Value]) -> bool {
        let constants = &self.r.b.cx.constants;
        lanes.iter().all(|&lane| constants.bits(lane).is_some() && constants.ty(lane) != Type::BOOL)
    }

    /// A row of a constant matrix, read from a table of its columns. With three rows, that is as short as choosing.
    pub(super) fn row_of_table(&mut self, lanes: &[Value], columns: usize, row: Value) -> Lanes {
        let (rows, b) = (lanes.len() / columns, &mut self.r.b);
        let by_columns: Vec<Value> = (0..lanes.len()).map(|at| lanes[at % rows * columns + at / rows]).collect();
        let ty = b.cx.types.array(b.type_of(lanes[0]), lanes.len() as u32);
        let contents = b.cx.constants.composite(ty, &by_columns);
        let table = *self.unit.tables.entry(contents).or_insert_with(|| {
            let kind = GlobalKind::Variable(Some(contents));
            Value::global(b.cx.add_global(Global::new("matrix", ty.pointer(Space::Constant), kind, b.loc)))
        });
        let row = Offset { dynamic: Some(b.convert(row, Scalar::U32)), constant: 0 };
        let read = |column| {
            let index = self.offset_value(row, (column * rows) as u32);
            let pointer = self.r.b.access(table, index);
            self.r.b.load(pointer)
        };
        (0..columns).map(read).collect()
    }

    /// The handle of the ray query that an old pointer names.
    pub(super) fn query(&mut self, pointer: Value) -> Result<Value> {
        let place = self.place(pointer)?;
        if place.space != Space::Function {
            return self.unsupported("a static ray query that several functions use");
        }
        let found = self.scalar_pointer(&place, 0)?;
        Ok(if self.r.b.type_of(found).is_pointer() { self.r.b.load(found) } else { found })
    }

    pub(super) fn is_query(&self, ty: Type) -> bool {
        is_query(&self.r.b.cx.types, ty)
    }
}

pub fn is_query(types: &Types, ty: Type) -> bool {
    !ty.is_numeric() && matches!(types.kind(ty), TypeKind::RayQuery(_))
}
