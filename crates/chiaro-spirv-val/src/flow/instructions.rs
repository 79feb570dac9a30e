//! The instructions that make up functions, calls and branches.

use super::Flow;
use crate::facts::{Class, Site, Stages, declares_variable};
use crate::operations::logically_match;
use chiaro_spirv_words::op::*;
use chiaro_spirv_words::{capability, decoration, grammar, linkage_type, loop_control, storage_class};

#[inline]
pub fn check(at: Site, flow: &Flow, block: usize) {
    let returned = || at.facts.value(flow.function.id);
    match at.op {
        Function => function(at, flow),
        FunctionCall => call(at),
        Phi => phi(at, flow, block),
        LoopMerge => loop_merge(at, flow.blocks[block].label),
        BranchConditional => {
            check!(at, at.operand(0).op == TypeBool, "the condition must be a Boolean");
            check!(at, matches!(at.args.len(), 3 | 5), "a conditional branch has two weights or none");
            let must_differ = at.since(6) || at.stages.contains(Stages::MAXIMALLY_RECONVERGES);
            check!(
                at,
                !must_differ || at.arg(1) != at.arg(2),
                "from SPIR-V 1.6, or under MaximallyReconvergesKHR, the two targets must differ"
            );
        }
        Switch => {
            check!(at, at.operand(0).is_scalar(Class::INT), "the selector must be an integer");
            let (cases, most) = (at.ids(at.inst).count() - 2, at.options.limits.switch_branches);
            check!(at, cases <= most as usize, "the switch has {cases} cases, over the limit of {most}");
        }
        Return => check!(at, returned().op == TypeVoid, "the function must return a value"),
        ReturnValue => {
            let ty = at.operand(0);
            check!(
                at,
                ty.is(returned()) && ty.op != TypeVoid,
                "the value must have the function's return type, and that cannot be void"
            );
        }
        Variable | UntypedVariableKHR => {
            check!(at, at.arg(0) == storage_class::Function, "a variable in a function must be in Function storage");
        }
        _ => {}
    }
}

fn function(at: Site, flow: &Flow) {
    let ty = at.ty(at.arg(1));
    require!(at, ty.op == TypeFunction, "%{} is not a function type", at.arg(1));
    check!(at, ty.arg(0) == at.inst.result_type, "the result type must be the function type's return type");
    let end = flow.blocks.first().map_or(flow.function.range.end, |first| first.start);
    let parameters =
        at.instructions[flow.function.range.start..end].iter().filter(|inst| inst.opcode == FunctionParameter);
    let (count, wanted) = (parameters.clone().count(), &ty.args[1..]);
    check!(at, count == wanted.len(), "the function has {count} parameters, but its type has {}", wanted.len());
    for (parameter, &wanted) in parameters.zip(wanted) {
        check!(
            at.at(parameter),
            parameter.result_type == wanted,
            "the function's type says that this parameter is a %{wanted}"
        );
    }
    let imported = at.linkage(at.inst.result) == Some(linkage_type::Import);
    check!(at, imported == flow.blocks.is_empty(), "a function must have either a body or Import linkage");
    let linked = at.decorations.has(at.inst.result, decoration::LinkageAttributes);
    check!(at, !(linked && flow.function.is_entry_point), "an entry point cannot have linkage attributes");
}

fn call(at: Site) {
    let callee = at.def(at.arg(0));
    require!(at, callee.opcode == Function, "%{} is not a function", at.arg(0));
    let is_entry_point = at.function_of(callee.result).is_some_and(|index| at.functions[index].is_entry_point);
    check!(at, !is_entry_point, "an entry point cannot be called");
    check!(at, callee.result_type == at.inst.result_type, "the result type must be the function's return type");
    let (arguments, wanted) = (at.args_from(1), at.def(callee.arg(1)).args_from(1));
    require!(
        at,
        arguments.len() == wanted.len(),
        "the function takes {} arguments, not {}",
        wanted.len(),
        arguments.len()
    );
    for (&argument, &wanted) in arguments.iter().zip(wanted) {
        let (given, ty) = (at.value(argument), at.ty(wanted));
        let stride = |pointer: u32| at.decorations.get(pointer, decoration::ArrayStride);
        let alike = || {
            at.options.before_hlsl_legalization
                && stride(ty.id).is_none_or(|wanted| stride(given.id) == Some(wanted))
                && logically_match(&at, at.pointee(given), at.pointee(ty))
        };
        check!(at, given.is(ty) || alike(), "the argument %{argument} must be a %{wanted}");
        if at.is_logical_pointer(ty) && !at.relaxed_pointers() {
            pointer_argument(at, argument, ty.storage());
        }
    }
}

fn pointer_argument(at: Site, argument: u32, storage: u32) {
    use storage_class::*;
    let variable = at.allows_variable_pointer(storage);
    let passable = matches!(
        storage,
        UniformConstant | Function | Private | Workgroup | AtomicCounter | TileImageEXT | TileAttachmentQCOM
    );
    require!(
        at,
        passable || variable,
        "the pointer %{argument} cannot be passed, given its storage class and the capabilities"
    );
    let opcode = at.def(argument).opcode;
    let whole = declares_variable(opcode) || opcode == FunctionParameter;
    check!(
        at,
        whole || variable || storage == UniformConstant,
        "the pointer %{argument} must be a variable or a parameter"
    );
}

fn phi(at: Site, flow: &Flow, block: usize) {
    let ty = at.result();
    check!(at, ty.op != TypeVoid, "OpPhi cannot be void");
    let handle = matches!(ty.op, TypeImage | TypeSampler) && at.has(capability::Shader) || ty.op == TypeSampledImage;
    let handles_flow = at.options.before_hlsl_legalization || at.has(capability::BindlessTextureNV);
    check!(at, !handle || handles_flow, "OpPhi cannot choose between images or samplers");
    let variable = at.has(capability::VariablePointersStorageBuffer);
    check!(
        at,
        !at.is_logical_pointer(ty) || variable,
        "OpPhi needs a variable pointers capability to choose between pointers"
    );

    let predecessors = flow.predecessors.edges(block);
    let pairs = at.args.as_chunks().0;
    check!(
        at,
        pairs.len() == predecessors.len(),
        "OpPhi has {} parents, but its block has {} predecessors",
        pairs.len(),
        predecessors.len()
    );
    let mut seen = vec![false; predecessors.len().min(pairs.len())];
    for &[value, label] in pairs {
        check!(at, at.value(value).is(ty), "%{value} must have the result type");
        let found = flow.block(label).and_then(|parent| predecessors.binary_search(&parent).ok());
        let Some(found) = found else { return at.fail("", format_args!("%{label} does not branch to this block")) };
        check!(at, seen.get_mut(found).is_none_or(|seen| !std::mem::replace(seen, true)), "%{label} is listed twice");
        let local = at.index_of(value).filter(|index| flow.function.range.contains(index));
        let available = local.is_none_or(|index| flow.is_available(index, predecessors[found]));
        check!(at, available, "the definition of %{value} does not dominate its parent, %{label}");
    }
}

fn loop_merge(at: Site, label: u32) {
    use loop_control::*;
    check!(at, at.arg(0) != label, "a loop header cannot be its own merge block");
    check!(at, at.arg(0) != at.arg(1), "the merge block and the continue target must differ");
    let control = at.arg(2);
    let unrolls = control & (Unroll | PeelCount | PartialCount) != 0;
    check!(at, control & DontUnroll == 0 || !unrolls, "DontUnroll cannot go with Unroll, PeelCount or PartialCount");
    let earlier = grammar::bits(control & (DependencyLength | MinIterations | MaxIterations)).count();
    check!(at, control & IterationMultiple == 0 || at.arg(3 + earlier) > 0, "IterationMultiple cannot be 0");
}
