//! Arm's graphs.

use crate::facts::{Facts, Site, Type};
use chiaro_spirv_words::op::*;
use chiaro_spirv_words::{capability, storage_class};
use rustc_hash::FxHashSet;

/// The inputs or outputs of a graph that have been named: whole, in part, and each element.
#[derive(Default)]
struct Named {
    whole: FxHashSet<u64>,
    parts: FxHashSet<u64>,
    elements: FxHashSet<(u64, u64)>,
}

pub fn check(facts: &Facts) {
    if !facts.has(capability::GraphARM) {
        return;
    }
    let (mut constants, mut names) = (FxHashSet::default(), FxHashSet::default());
    let (mut graph, mut previous) = (facts.ty(0), Nop);
    let (mut inputs, mut outputs) = (Named::default(), Named::default());
    for at in facts.instructions.iter().map(|inst| facts.at(inst)) {
        let (taken, given) =
            graph.args.get(1..).and_then(|all| all.split_at_checked(graph.arg(0) as usize)).unwrap_or_default();
        match at.op {
            GraphConstantARM => check!(at, constants.insert(at.arg(0)), "another graph constant has this number"),
            GraphEntryPointARM => {
                let name = at.operands(at.inst).nth(1).map_or(&[][..], |name| name.words);
                check!(at, names.insert(name), "another graph entry point has this name");
                entry_point(at, at.args_from(1 + name.len()));
            }
            GraphARM => (graph, inputs, outputs) = (at.result(), Named::default(), Named::default()),
            GraphInputARM => {
                check!(at, matches!(previous, GraphARM | GraphInputARM), "a graph's inputs must come first");
                port(at, at.args, at.result(), taken, &mut inputs);
            }
            GraphSetOutputARM => port(at, at.args_from(1), at.operand(0), given, &mut outputs),
            GraphEndARM => check!(at, previous == GraphSetOutputARM, "a graph must end with its outputs"),
            Line | NoLine => continue,
            _ => check!(at, previous != GraphSetOutputARM, "a graph's outputs must come last"),
        }
        previous = at.op;
    }
    let linked = facts.has(capability::Linkage);
    check!(facts.header(), linked || !names.is_empty(), "GraphARM is declared, but there is no OpGraphEntryPointARM");
}

fn entry_point(at: Site, interface: &[u32]) {
    require!(at, at.def(at.arg(0)).opcode == GraphARM, "%{} is not a graph", at.arg(0));
    let ports = at.operand(0).args.get(1..).unwrap_or_default();
    check!(at, interface.len() == ports.len(), "the interface needs a variable for each input and output");
    for (&id, &port) in interface.iter().zip(ports) {
        let variable = at.def(id);
        let fits = variable.opcode == Variable
            && variable.arg(0) == storage_class::UniformConstant
            && at.data_type(variable).id == port;
        check!(at, fits, "%{id} must be a UniformConstant variable that holds a %{port}");
    }
}

fn port(at: Site, indexes: &[u32], ty: &Type, ports: &[u32], named: &mut Named) {
    let vuid = if at.op == GraphInputARM { "OpGraphInputARM-09931" } else { "OpGraphSetOutputARM-09932" };
    vulkan!(at, vuid, indexes.iter().all(|&id| at.is_constant(id)), "the indexes must be constants");
    let Some(index) = indexes.first().and_then(|&id| at.integer(id)) else { return };
    require!(at, index < ports.len() as u64, "the graph's type has no such input or output");
    let port = at.ty(ports[index as usize]);
    let (wanted, fresh) = match indexes.get(1).map(|&id| at.integer(id)) {
        None => (port, !named.parts.contains(&index) & named.whole.insert(index)),
        Some(element) => {
            let within = element.zip(at.length(port)).is_none_or(|(element, length)| element < length);
            require!(at, port.is_array() && within, "%{} has no such element", port.id);
            named.parts.insert(index);
            (
                at.element(port),
                !named.whole.contains(&index) && element.is_none_or(|element| named.elements.insert((index, element))),
            )
        }
    };
    check!(at, fresh, "the graph has already named this input or output");
    check!(at, ty.is(wanted), "the graph's type says that this is a %{}", wanted.id);
}
