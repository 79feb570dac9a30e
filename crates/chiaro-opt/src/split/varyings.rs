//! Replaces each `Varyings` global with one `Varying` for each leaf.

use chiaro_ir::varying::VaryingFlags;
use chiaro_ir::{Global, GlobalId, GlobalKind, Module, Space, Type, Types, Value};
use chiaro_source::{Budget, Diagnostic, Result};

use super::plan::{Cut, Plan};

/// A global that has been split, while the code still treats it as whole.
pub(super) struct SplitGlobal {
    pub id: GlobalId,
    pub ty: Type,
    pub leaves: Vec<Value>,
    pub flags: Vec<VaryingFlags>,
}

/// The first leaf takes the place of the whole, and the others go at the end of the module's globals.
pub(super) fn split_varyings(module: &mut Module, budget: &Budget) -> Result<Vec<SplitGlobal>> {
    let cx = &mut module.cx;
    let mut split = Vec::new();
    for id in (0..cx.globals.len() as u32).map(GlobalId) {
        let global = &mut cx.globals[id.0 as usize];
        let (GlobalKind::Varyings(varyings), Some(space)) = (&mut global.kind, global.ty.space()) else { continue };
        let (varyings, ty) = (std::mem::take(varyings), global.ty.pointee());
        let unused = Global::new("", Type::U32.pointer(Space::Private), GlobalKind::Variable(None), global.loc);
        let whole = std::mem::replace(global, unused);
        let (mut plan, mut types, mut names) = (Plan::default(), Vec::new(), Vec::new());
        let flags: Vec<_> = varyings.iter().map(|varying| varying.flags).collect();
        let root = plan.add_varyings(&cx.types, ty, &flags, budget, whole.loc)?;
        plan.settle(&cx.types);
        plan.leaf_types(&mut cx.types, root, &mut types);
        leaf_names(&cx.types, &plan, root, whole.name.clone(), &mut names);
        if types.len() != varyings.len() {
            return Err(Diagnostic::error(
                whole.loc,
                format!("`{}` does not describe each of its members", whole.name),
            ));
        }
        let mut leaves = Vec::with_capacity(types.len());
        for ((ty, name), varying) in types.into_iter().zip(names).zip(varyings) {
            let mut leaf = Global::new(name, ty.pointer(space), GlobalKind::Varying(varying), whole.loc);
            leaf.decorations.clone_from(&whole.decorations);
            if leaves.is_empty() {
                cx.globals[id.0 as usize] = leaf;
                leaves.push(Value::global(id));
            } else {
                leaves.push(Value::global(cx.add_global(leaf)));
            }
        }
        for entry in &mut module.entries {
            if let Some(at) = entry.interface.iter().position(|&it| it == id) {
                entry.interface.splice(at..=at, leaves.iter().filter_map(|leaf| leaf.as_global()));
            }
        }
        split.push(SplitGlobal { id, ty, leaves, flags });
    }
    Ok(split)
}

fn leaf_names(types: &Types, plan: &Plan, node: u32, path: String, out: &mut Vec<String>) {
    let node = plan.nodes[node as usize];
    match (node.cut, types.as_struct(node.ty)) {
        (Cut::Leaf, _) => out.push(path),
        (_, Some(definition)) => {
            for (member, child) in definition.members.iter().zip(node.first_child..) {
                leaf_names(types, plan, child, [&path, ".", &member.name].concat(), out);
            }
        }
        _ => leaf_names(types, plan, node.first_child, path, out),
    }
}
