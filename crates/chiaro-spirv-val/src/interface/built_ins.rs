//! Vulkan's rules for built-ins: their types, their storage classes, and the stages that can use them.

use super::built_in_table::{Rules, per_primitive, rules, topology};
use crate::facts::{Decoration, EntryPoint, Facts, Site, Stages, Type, WHOLE, declares_variable};
use crate::report::name;
use crate::uses::Uses;
use chiaro_spirv_words::built_in::*;
use chiaro_spirv_words::storage_class::{Input, Output};
use chiaro_spirv_words::{Instruction, Kind, capability, decoration, execution_mode, op};
use rustc_hash::FxHashSet;

fn vuid(built_in: u32, number: u16) -> String {
    let name = name(Kind::BuiltIn, built_in);
    if number == 0 { String::new() } else { format!("{name}-{name}-{number:05}") }
}

/// The `BuiltIn` decorations of an id and of its members.
fn on<'a>(facts: &'a Facts, id: u32) -> impl Iterator<Item = &'a Decoration<'a>> {
    let all = if facts.decorations.anywhere(id, decoration::BuiltIn) { facts.decorations.on(id) } else { &[] };
    all.iter().filter(|found| found.kind == decoration::BuiltIn)
}

/// The built-ins that a variable is or holds.
fn held<'a>(facts: &'a Facts, variable: &Instruction) -> impl Iterator<Item = &'a Decoration<'a>> + use<'a> {
    on(facts, variable.result).chain(on(facts, facts.innermost(facts.data_type(variable)).id))
}

pub fn check(facts: &Facts, uses: &Uses) {
    let meshes = facts.entry_points.iter().any(|entry| entry.stage == Stages::MESH_EXT);
    for found in facts.decorations.all.iter().filter(|found| found.kind == decoration::BuiltIn) {
        check_declaration(facts.at(found.inst), found, meshes);
    }
    for at in facts.globals.iter().map(|inst| Site { stages: uses.stages_using(inst.result), ..facts.at(inst) }) {
        match at.op {
            op::TypePointer => on(facts, facts.innermost(facts.ty(at.arg(1))).id)
                .for_each(|found| check_use(at, found.value(), at.arg(0))),
            op::Variable | op::UntypedVariableKHR => {
                held(facts, at.inst).for_each(|found| check_use(at, found.value(), at.arg(0)));
                on(facts, at.inst.result).for_each(|found| check_arrayed(at, found.value()));
            }
            op::ConstantComposite | op::SpecConstantComposite => {
                on(facts, at.inst.result).for_each(|found| check_use(at, found.value(), Input))
            }
            _ => {}
        }
    }
}

fn check_declaration(at: Site, found: &Decoration, meshes: bool) {
    let (built_in, def, whole) = (found.value(), at.def(found.target), found.member == WHOLE);
    let label = name(Kind::BuiltIn, built_in);
    check!(at, built_in != VertexId, "Vulkan has no VertexId");
    let alone = matches!(
        built_in,
        SubgroupEqMask
            ..=SubgroupLtMask
                | SubgroupId
                | NumSubgroups
                | SubgroupSize
                | SubgroupLocalInvocationId
                | ResourceHeapEXT
                | SamplerHeapEXT
    );
    check!(at, whole || !alone, "{label} cannot be a member");
    let Some(rules) = rules(built_in).filter(|_| def.opcode != op::DecorationGroup) else { return };
    let ty = match def.opcode {
        op::TypeStruct => at.ty(def.arg(found.member as usize)),
        opcode if declares_variable(opcode) => at.data_type(def),
        _ => at.ty(def.result_type),
    };
    let primitive = per_primitive(built_in);
    let arrayed = rules.arrayed
        && whole
        && (primitive.is_none() || at.has_any(&[capability::MeshShadingEXT, capability::MeshShadingNV]));
    let fits = |ty: &Type| rules.ty.accepts(at, ty);
    let number = primitive.filter(|_| meshes).map_or(rules.wrong_type, |primitive| primitive.wrong_type);
    let fits = fits(ty) || (arrayed && ty.op == op::TypeArray && fits(at.element(ty)));
    vulkan!(at, &vuid(built_in, number), fits, "{label} must be {}", rules.ty.describe(at));
    let patch = at.decorations.member(found.target, found.member, decoration::Patch).is_some();
    vulkan!(
        at,
        "TessLevelInner-10880",
        patch || !matches!(built_in, TessLevelInner | TessLevelOuter),
        "{label} must be decorated Patch"
    );
}

/// Stages that see one vertex or primitive have no arrays of them.
fn check_arrayed(at: Site, built_in: u32) {
    let data = at.data_type(at.inst);
    if let Some(rules) = rules(built_in).filter(|rules| rules.arrayed && data.is_array() && !rules.ty.accepts(at, data))
    {
        let what = format_args!("an array of {}", name(Kind::BuiltIn, built_in));
        at.only_in(Stages::TESSELLATION | Stages::GEOMETRY | Stages::MESH, &vuid(built_in, rules.wrong_type), what);
    }
}

/// `at` declares a way to reach the built-in, and has the stages that take it.
fn check_use(at: Site, built_in: u32, storage: u32) {
    let Some(Rules { inputs, outputs, wrong_stage, wrong_storage, .. }) = rules(built_in) else { return };
    let (label, direction) = (name(Kind::BuiltIn, built_in), name(Kind::StorageClass, storage));
    let (allowed, number) = match storage {
        Input => (inputs, wrong_storage[1]),
        Output => (outputs, wrong_storage[2]),
        _ => (Stages::empty(), wrong_storage[0]),
    };
    vulkan!(at, &vuid(built_in, number), !allowed.is_empty(), "{label} cannot be in {direction} storage");
    if at.stages.is_empty() {
        return;
    }
    at.only_in(inputs | outputs, &vuid(built_in, wrong_stage), label);
    if !allowed.is_empty() {
        at.only_in(allowed | !(inputs | outputs), &vuid(built_in, number), format_args!("as an {direction}, {label}"));
    }
    let early = at.stages.intersects(Stages::VERTEX | Stages::EVALUATION);
    let (vuid, holds, needed) = match built_in {
        FragDepth => (
            "FragDepth-FragDepth-04216",
            !at.stages.contains(Stages::NO_DEPTH_REPLACING),
            "the execution mode DepthReplacing",
        ),
        Layer if early => {
            let declared = at.has_any(&[capability::ShaderLayer, capability::ShaderViewportIndexLayerEXT]);
            ("Layer-Layer-04273", declared, "the capability ShaderLayer")
        }
        ViewportIndex if early => {
            let declared = at.has_any(&[capability::ShaderViewportIndex, capability::ShaderViewportIndexLayerEXT]);
            ("ViewportIndex-ViewportIndex-04405", declared, "the capability ShaderViewportIndex")
        }
        PrimitiveId if at.stages.contains(Stages::FRAGMENT) => {
            use capability::*;
            (
                "PrimitiveId-Fragment-04333",
                at.has_any(&[Geometry, Tessellation, MeshShadingEXT, MeshShadingNV]),
                "a geometry, tessellation or mesh capability",
            )
        }
        _ => return,
    };
    vulkan!(at, vuid, holds, "here {label} needs {needed}");
}

pub fn check_entry_point(at: Site, entry: &EntryPoint, listed: &[&Instruction]) {
    let mut seen = FxHashSet::default();
    for variable in listed.iter().filter(|variable| matches!(variable.arg(0), Input | Output)) {
        for found in held(&at, variable) {
            let (built_in, storage) = (found.value(), variable.arg(0));
            let vuid = match (built_in, storage) {
                (CullPrimitiveEXT, _) => "CullPrimitiveEXT-CullPrimitiveEXT-10591",
                (_, Input) => "OpEntryPoint-09658",
                _ => "OpEntryPoint-09659",
            };
            vulkan!(
                at,
                vuid,
                seen.insert((built_in, storage)),
                "the interface has {} twice",
                name(Kind::BuiltIn, built_in)
            );
            if entry.stage == Stages::MESH_EXT {
                check_mesh_output(at, entry, variable, found);
            }
        }
    }
}

fn check_mesh_output(at: Site, entry: &EntryPoint, variable: &Instruction, found: &Decoration) {
    let (built_in, whole) = (found.value(), found.member == WHOLE);
    let (label, data) = (name(Kind::BuiltIn, built_in), at.data_type(variable));
    let wrong_length = if let Some((mode, wrong_mode, wrong_length)) = topology(built_in) {
        let mode_name = name(Kind::ExecutionMode, mode);
        vulkan!(
            at,
            &vuid(built_in, wrong_mode),
            at.mode(entry.function, mode).is_some(),
            "{label} needs the execution mode {mode_name}"
        );
        wrong_length
    } else if let Some(rules) = per_primitive(built_in) {
        let marked =
            [found.target, variable.result].iter().any(|&id| at.decorations.anywhere(id, decoration::PerPrimitiveEXT));
        vulkan!(at, &vuid(built_in, rules.undecorated), marked, "a mesh's {label} must be decorated PerPrimitiveEXT");
        let gathered = if whole { data.is_array() } else { at.decorations.has(found.target, decoration::Block) };
        vulkan!(
            at,
            &vuid(built_in, rules.wrong_type),
            gathered,
            "a mesh's {label} must be an array, or a member of a Block"
        );
        rules.wrong_length[usize::from(!whole)]
    } else {
        return;
    };
    let primitives =
        at.mode(entry.function, execution_mode::OutputPrimitivesEXT).map(|operands| u64::from(operands[0]));
    let fits = at.length(data).zip(primitives).is_none_or(|(length, primitives)| length == primitives);
    vulkan!(
        at,
        &vuid(built_in, wrong_length),
        fits,
        "the array of {label} must have the length that OutputPrimitivesEXT gives"
    );
}
