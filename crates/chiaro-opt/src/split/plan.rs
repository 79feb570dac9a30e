//! Decides how each aggregate is cut up.
//!
//! A struct becomes its members. An array with only constant indices becomes its elements. Any other array is *kept*:
//! it moves inward, so that an array of structs becomes an array for each member.

use chiaro_ir::varying::VaryingFlags;
use chiaro_ir::{Context, Function, Inst, Length, Op, Type, TypeKind, Types, Value};
use chiaro_source::{Budget, Limit, Loc, Result};

/// An array that would become more variables than this is kept, unless it holds handles.
const MAX_LEAVES: u32 = 1024;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Cut {
    /// It is not cut any further.
    Leaf,
    Members,
    Elements(u32),
    Kept(Length),
}

/// One level of an aggregate's type. An array has one child, whatever its length.
#[derive(Clone, Copy)]
pub(super) struct Node {
    pub ty: Type,
    pub cut: Cut,
    pub first_child: u32,
    /// How many variables it becomes.
    pub leaves: u32,
    /// How many of its parent's variables come before its own.
    pub offset: u32,
    /// Whether a pointer to it is used for more than loads, stores and copies.
    escapes: bool,
}

pub(super) const NONE: u32 = u32::MAX;

#[derive(Default)]
pub(super) struct Plan {
    pub nodes: Vec<Node>,
}

impl Plan {
    /// Adds the nodes of one variable, and gives the outermost.
    pub fn add(&mut self, types: &Types, ty: Type, keep_arrays: bool, budget: &Budget, at: Loc) -> Result<u32> {
        let leaf = |ty| Node { ty, cut: Cut::Leaf, first_child: NONE, leaves: 1, offset: 0, escapes: false };
        let root = self.nodes.len();
        self.nodes.push(leaf(ty));
        let mut next = root;
        while let Some(&Node { ty, .. }) = self.nodes.get(next) {
            let first_child = self.nodes.len() as u32;
            let cut = if let TypeKind::Array(element, length) = types.kind(ty) {
                self.nodes.push(leaf(element));
                match length {
                    Length::Fixed(length) if !keep_arrays => Cut::Elements(length),
                    _ => Cut::Kept(length),
                }
            } else if let Some(definition) = types.as_struct(ty) {
                self.nodes.extend(definition.members.iter().map(|member| leaf(member.ty)));
                budget.check(Limit::Instructions, self.nodes.len() as u64, at)?;
                Cut::Members
            } else {
                Cut::Leaf
            };
            self.nodes[next] = Node { cut, first_child, ..self.nodes[next] };
            next += 1;
        }
        Ok(root as u32)
    }

    /// Adds the nodes of a struct of inputs or outputs, whose leaves have these flags.
    pub fn add_varyings(
        &mut self,
        types: &Types,
        ty: Type,
        mut flags: &[VaryingFlags],
        budget: &Budget,
        at: Loc,
    ) -> Result<u32> {
        let root = self.add(types, ty, true, budget, at)?;
        let mut pending = vec![root];
        while let (Some(index), [next, later @ ..]) = (pending.pop(), flags) {
            let node = &mut self.nodes[index as usize];
            let counts_vertices = index == root && next.contains(VaryingFlags::ARRAYED);
            node.escapes = matches!(node.cut, Cut::Kept(_)) && next.contains(VaryingFlags::WHOLE) && !counts_vertices;
            match node.cut {
                Cut::Members => {
                    pending.extend((0..types.part_count(node.ty).unwrap_or(0)).rev().map(|it| node.first_child + it))
                }
                Cut::Kept(_) if !node.escapes => pending.push(node.first_child),
                _ => flags = later,
            }
        }
        Ok(root)
    }

    /// Adds a function's aggregates. Gives the node that each pointer into one points to.
    pub fn scan(&mut self, cx: &Context, func: &Function, budget: &Budget) -> Result<Vec<u32>> {
        let mut node_of = vec![NONE; func.insts.len()];
        let is_aggregate = |inst: &Inst| inst.op == Op::Var && cx.types.is_aggregate(inst.ty.pointee());
        for (value, inst) in func.values().zip(&func.insts).skip_while(|(_, inst)| !is_aggregate(inst)) {
            let args = func.args(value);
            match inst.op {
                Op::Var if is_aggregate(inst) => {
                    node_of[value.index()] =
                        self.add(&cx.types, inst.ty.pointee(), false, budget, func.loc_of(value))?;
                }
                Op::Access if args[0].is_inst() => {
                    let Some(node) = self.nodes.get_mut(node_of[args[0].index()] as usize) else { continue };
                    let mut child = node.first_child;
                    match (node.cut, cx.constants.bits(args[1])) {
                        (Cut::Members, Some(member)) => child += member as u32,
                        (Cut::Elements(length), None) => node.cut = Cut::Kept(Length::Fixed(length)),
                        _ => {}
                    }
                    if self.nodes[child as usize].cut != Cut::Leaf {
                        node_of[value.index()] = child;
                    }
                }
                Op::Access | Op::Load | Op::Store | Op::Copy => {}
                _ => {
                    for arg in args.iter().filter(|arg| arg.is_inst()) {
                        if let Some(node) = self.nodes.get_mut(node_of[arg.index()] as usize) {
                            node.escapes = true;
                        }
                    }
                }
            }
        }
        Ok(node_of)
    }

    /// Fixes the cuts, and counts the variables.
    pub fn settle(&mut self, types: &Types) {
        for index in (0..self.nodes.len()).rev() {
            let mut node = self.nodes[index];
            let first_child = node.first_child as usize;
            if let Cut::Elements(length) = node.cut {
                let holds_handles = types.as_handle(types.innermost(node.ty)).is_some();
                node.leaves = self.nodes[first_child].leaves.saturating_mul(length);
                if node.leaves > if holds_handles { 64 * MAX_LEAVES } else { MAX_LEAVES } {
                    node.cut = Cut::Kept(Length::Fixed(length));
                }
            }
            match node.cut {
                _ if node.escapes => (node.cut, node.leaves) = (Cut::Leaf, 1),
                Cut::Kept(_) if self.nodes[first_child].cut == Cut::Leaf => (node.cut, node.leaves) = (Cut::Leaf, 1),
                Cut::Kept(_) => node.leaves = self.nodes[first_child].leaves,
                Cut::Members => {
                    node.leaves = 0;
                    for member in &mut self.nodes[first_child..][..types.part_count(node.ty).unwrap_or(0) as usize] {
                        member.offset = node.leaves;
                        node.leaves = node.leaves.saturating_add(member.leaves);
                    }
                }
                Cut::Leaf | Cut::Elements(_) => {}
            }
            self.nodes[index] = node;
        }
    }

    /// Appends the type of each variable that a node becomes.
    pub fn leaf_types(&self, types: &mut Types, node: u32, out: &mut Vec<Type>) {
        let Node { ty, cut, first_child, .. } = self.nodes[node as usize];
        let start = out.len();
        match cut {
            Cut::Leaf => out.push(ty),
            Cut::Members => {
                (0..types.part_count(ty).unwrap_or(0)).for_each(|it| self.leaf_types(types, first_child + it, out));
            }
            Cut::Elements(length) => {
                if self.nodes[first_child as usize].leaves > 0 {
                    (0..length).for_each(|_| self.leaf_types(types, first_child, out));
                }
            }
            Cut::Kept(length) => {
                self.leaf_types(types, first_child, out);
                out[start..].iter_mut().for_each(|leaf| *leaf = types.intern(TypeKind::Array(*leaf, length)));
            }
        }
    }
}

/// The node of a pointer, if it is an instruction that has one.
pub(super) fn node_at(node_of: &[u32], pointer: Value) -> Option<u32> {
    Some(pointer).filter(|it| it.is_inst()).map(|it| node_of[it.index()]).filter(|&node| node != NONE)
}
