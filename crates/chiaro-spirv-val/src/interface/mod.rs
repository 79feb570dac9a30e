//! Each entry point's interface: the variables that it lists and uses, and their decorations.

mod built_in_table;
mod built_ins;
mod locations;

use crate::facts::{Class, EntryPoint, Facts, Site, Stages, declares_variable};
use crate::flow::has_recursion;
use crate::report::name;
use crate::uses::Uses;
use chiaro_spirv_words::storage_class::*;
use chiaro_spirv_words::{Instruction, Kind, capability, decoration, execution_mode, op};
use rustc_hash::FxHashSet;

/// Storage classes of which an entry point has at most one variable, and Vulkan's rule that says so.
const SINGLE: [(u32, &str); 4] = [
    (PushConstant, "OpVariable-06673"),
    (IncomingRayPayloadKHR, "IncomingRayPayloadKHR-04700"),
    (HitAttributeKHR, "HitAttributeKHR-04702"),
    (IncomingCallableDataKHR, "IncomingCallableDataKHR-04706"),
];

pub fn check(facts: &Facts, uses: &Uses) {
    if facts.vulkan {
        built_ins::check(facts, uses);
        vulkan!(
            facts.header(),
            "None-04634",
            !has_recursion(facts),
            "the functions of an entry point cannot be recursive"
        );
        facts.variables().for_each(|variable| check_binding(facts.at(variable)));
    }
    let mut counts = locations::Counts::default();
    for entry in &facts.entry_points {
        let at = facts.at(entry.inst);
        let listed = listed_variables(at, entry);
        check_used(at, entry, uses);
        check_together(at, &listed);
        listed.iter().for_each(|variable| check_variable(at, entry, variable));
        if facts.vulkan {
            built_ins::check_entry_point(at, entry, &listed);
            locations::check(at, entry, &listed, &mut counts);
        }
    }
}

fn check_binding(at: Site) {
    let has = |kind: u32| at.decorations.has(at.inst.result, kind);
    let resource = matches!(at.arg(0), UniformConstant | Uniform | StorageBuffer) && !has(decoration::BuiltIn);
    let bound = has(decoration::DescriptorSet) && has(decoration::Binding);
    vulkan!(at, "UniformConstant-06677", !resource || bound, "a resource needs a DescriptorSet and a Binding");
    vulkan!(
        at,
        "TileAttachmentQCOM-10695",
        at.arg(0) != TileAttachmentQCOM || bound,
        "a tile attachment needs a DescriptorSet and a Binding"
    );
}

fn listed_variables<'a>(at: Site<'a>, entry: &EntryPoint) -> Vec<&'a Instruction<'a>> {
    let mut seen = FxHashSet::default();
    let variables = entry.interface.iter().filter_map(|&id| {
        let def = at.facts.def(id);
        require!(at, declares_variable(def.opcode) && def.arg(0) != Function, "%{id} is not a global variable");
        check!(
            at,
            at.since(4) || matches!(def.arg(0), Input | Output),
            "before SPIR-V 1.4, only inputs and outputs are listed, not %{id}"
        );
        let first = seen.insert(id);
        check!(at, first || !at.since(4), "%{id} is listed twice");
        first.then_some(def)
    });
    variables.collect()
}

fn check_used(at: Site, entry: &EntryPoint, uses: &Uses) {
    let mut pending = Vec::from_iter(at.function_of(entry.function));
    let mut reached = FxHashSet::from_iter(pending.iter().copied());
    let (listed, mut used) = (FxHashSet::from_iter(entry.interface), FxHashSet::default());
    let mut push_constants = 0;
    while let Some(function) = pending.pop() {
        pending.extend(at.functions[function].callees.iter().filter(|&&callee| reached.insert(callee)));
        if entry.stage == Stages::MESH_EXT {
            check_mesh_counts(&at, entry, function);
        }
        for id in uses.globals[function].iter().filter(|&id| used.insert(id)) {
            let storage = at.def(*id).arg(0);
            let needed = matches!(storage, Input | Output) || (at.since(4) && storage != Function);
            check!(at, !needed || listed.contains(id), "the entry point uses %{id}, but does not list it");
            push_constants += usize::from(storage == PushConstant);
        }
    }
    let banked = at.has(capability::PushConstantBanksNV);
    vulkan!(
        at,
        "OpEntryPoint-06674",
        push_constants <= 1 || banked,
        "an entry point can use only one push constant block"
    );
}

fn check_mesh_counts(facts: &Facts, entry: &EntryPoint, function: usize) {
    let code = facts.instructions[facts.functions[function].range.clone()].iter();
    for at in code.filter(|inst| inst.opcode == op::SetMeshOutputsEXT).map(|inst| facts.at(inst)) {
        for (&count, mode) in at.args.iter().zip([execution_mode::OutputVertices, execution_mode::OutputPrimitivesEXT])
        {
            let within = at
                .integer(count)
                .zip(at.mode(entry.function, mode))
                .is_none_or(|(count, most)| count <= most[0].into());
            check!(at, within, "%{count} is more than {} allows", name(Kind::ExecutionMode, mode));
        }
    }
}

fn check_together(at: Site, listed: &[&Instruction]) {
    let among = |storage: u32| listed.iter().filter(move |variable| variable.arg(0) == storage);
    for (storage, vuid) in SINGLE {
        let banked = storage == PushConstant && at.has(capability::PushConstantBanksNV);
        vulkan!(
            at,
            vuid,
            banked || among(storage).count() <= 1,
            "only one {} variable can be listed",
            name(Kind::StorageClass, storage)
        );
    }
    check!(at, among(TaskPayloadWorkgroupEXT).count() <= 1, "only one task payload can be listed");
    for storage in [Input, Output] {
        let blocks =
            among(storage).filter(|variable| at.decorations.anywhere(at.data_type(variable).id, decoration::BuiltIn));
        check!(
            at,
            blocks.count() <= 1,
            "only one {} variable can be a struct of built-ins",
            name(Kind::StorageClass, storage)
        );
    }
    let mut tiles = FxHashSet::default();
    let apart =
        among(TileImageEXT).all(|variable| tiles.insert(at.decorations.get(variable.result, decoration::Location)));
    vulkan!(at, "TileImageEXT-08723", apart, "tile images cannot share a Location");
    if at.allows_layout(Workgroup) && !at.has(capability::UntypedPointersKHR) {
        let blocks = among(Workgroup).filter(|variable| at.is_block(at.data_type(variable))).count();
        check!(
            at,
            blocks == 0 || blocks == among(Workgroup).count(),
            "either every Workgroup variable is a Block or none is"
        );
        let aliased = among(Workgroup).all(|variable| at.decorations.has(variable.result, decoration::Aliased));
        check!(at, blocks <= 1 || aliased, "Workgroup blocks share memory, so each must be Aliased");
    }
}

fn check_variable(at: Site, entry: &EntryPoint, variable: &Instruction) {
    use decoration::*;
    let (id, storage, data) = (variable.result, variable.arg(0), at.data_type(variable));
    let has = |kind: u32| at.decorations.has(id, kind);
    let interpolated = [Flat, NoPerspective, Sample, Centroid].into_iter().any(has);
    match (entry.stage, storage) {
        (Stages::VERTEX, Input) => {
            vulkan!(at, "Flat-06202", !interpolated, "the vertex input %{id} cannot be interpolated")
        }
        (Stages::FRAGMENT, Output) => {
            vulkan!(at, "Flat-06201", !interpolated, "the fragment output %{id} cannot be interpolated")
        }
        (Stages::FRAGMENT, Input) => {
            let exact = data.is_scalar_or_vector(Class::INT) || (data.is_scalar(Class::FLOAT) && data.width == 64);
            vulkan!(at, "Flat-04744", !exact || has(Flat), "%{id} is of integers or doubles, so it must be Flat");
        }
        (Stages::MESH_EXT, Output) => check!(at, data.is_array(), "the mesh output %{id} must be an array"),
        _ => {}
    }
    // Between NVIDIA's task and mesh stages, an interface block is memory.
    let offset = at.decorations.anywhere(data.id, Offset) && !(Stages::TASK_NV | Stages::MESH_NV).contains(entry.stage);
    match storage {
        Input => check!(at, vuid = "Offset-12509", !offset, "the members of the input %{id} cannot have offsets"),
        Output if offset => {
            let captured = at.has(capability::TransformFeedback);
            check!(
                at,
                vuid = "Offset-04716",
                captured,
                "without TransformFeedback, the members of the output %{id} cannot have offsets"
            );
        }
        Workgroup if at.decorations.has(data.id, Block) => {
            check!(at, at.allows_layout(Workgroup), "%{id} can be a Block only with WorkgroupMemoryExplicitLayoutKHR");
        }
        _ => {}
    }
    if has(PerPrimitiveEXT) {
        let placed = !matches!((entry.stage, storage), (Stages::FRAGMENT, Output) | (Stages::MESH_EXT, Input));
        let vuid = if entry.stage == Stages::MESH_EXT { "PrimitiveId-PrimitiveId-04336" } else { "" };
        check!(at, vuid = vuid, placed, "%{id} is per primitive, so it must be a mesh's output or a fragment's input");
    }
    if has(PerVertexKHR) {
        vulkan!(
            at,
            "PerVertexKHR-06777",
            entry.stage == Stages::FRAGMENT,
            "%{id} is PerVertexKHR, which is for fragments"
        );
        vulkan!(at, "Input-06778", data.is_array(), "%{id} is PerVertexKHR, so it must be an array");
    }
    vulkan!(
        at,
        "",
        !has(Index) || entry.stage == Stages::FRAGMENT,
        "%{id} has an Index, which is for fragment outputs"
    );
}
