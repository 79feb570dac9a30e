//! The parameters of hull shaders, their patch constant functions, and domain shaders.

use chiaro_hlsl_decl::{FunctionDecl, Modifiers, Object, ObjectKind, Ty, Unit, Variable};
use chiaro_ir::entry::Tessellation;
use chiaro_ir::{Entry, GlobalId, Stage, Value};
use chiaro_source::{Diagnostic, Result};

use super::state::required;
use super::wrapper::Wrapper;
use crate::Program;
use crate::attributes::{Arguments, fault};
use crate::semantics::{self, Point};

/// The control points that both phases of a hull shader see.
#[derive(Default)]
pub struct Patches {
    input: Option<GlobalId>,
    output: Option<GlobalId>,
}

fn state(entry: &mut Entry) -> &mut Tessellation {
    entry.tessellation.get_or_insert_default()
}

fn as_patch(w: &Wrapper, param: &Variable) -> Option<Object> {
    w.unit.types.as_object(param.ty).filter(|object| object.kind.is_patch())
}

/// Binds the control points that a stage reads, of which it has one set.
fn input_patch(
    w: &mut Wrapper,
    entry: &mut Entry,
    param: &Variable,
    patch: Object,
    expected: ObjectKind,
) -> Result<Option<GlobalId>> {
    let state = state(entry);
    if patch.kind != expected || state.input_control_points != 0 || param.modifiers.contains(Modifiers::OUT) {
        return Err(Diagnostic::error(
            param.span,
            format!("this stage reads one '{}', and has no other patch", expected.name()),
        ));
    }
    state.input_control_points = patch.count;
    w.arrayed_input(param, patch.element, patch.count)
}

pub fn hull(w: &mut Wrapper, entry: &mut Entry, patches: &mut Patches) -> Result<()> {
    w.unit.partitioning = w.unit.partitioning.or(state(entry).partitioning);
    w.control_points = Some(state(entry).output_control_points);
    patches.output = w.result(Point::ControlPointOut)?;
    for param in &w.decl.params {
        match as_patch(w, param) {
            Some(patch) => patches.input = input_patch(w, entry, param, patch, ObjectKind::InputPatch)?,
            None => w.param(param, Point::HullIn, Some(Point::ControlPointOut))?,
        }
    }
    Ok(())
}

pub fn domain(w: &mut Wrapper, entry: &mut Entry) -> Result<()> {
    w.result(Point::DomainOut)?;
    w.decl.params.iter().try_for_each(|param| match as_patch(w, param) {
        Some(patch) => input_patch(w, entry, param, patch, ObjectKind::OutputPatch).map(drop),
        None => w.param(param, Point::DomainIn, Some(Point::DomainOut)),
    })
}

pub fn patch(w: &mut Wrapper, entry: &mut Entry, patches: &mut Patches) -> Result<()> {
    w.result(Point::PatchOut)?;
    for param in &w.decl.params {
        let Tessellation { input_control_points, output_control_points, .. } = *state(entry);
        match as_patch(w, param) {
            Some(patch) if patch.kind == ObjectKind::OutputPatch => {
                share(w, param, patch, patches.output, output_control_points)?
            }
            Some(patch) if input_control_points != 0 => share(w, param, patch, patches.input, input_control_points)?,
            Some(patch) => patches.input = input_patch(w, entry, param, patch, ObjectKind::InputPatch)?,
            None if param.modifiers.contains(Modifiers::IN | Modifiers::OUT) => {
                return Err(Diagnostic::error(param.span, "a patch constant function cannot have 'inout' parameters"));
            }
            None => w.param(param, Point::PatchIn, Some(Point::PatchOut))?,
        }
    }
    Ok(())
}

/// Gives a patch constant function the control points of its hull shader, whose struct may be another with the same
/// members.
fn share(w: &mut Wrapper, param: &Variable, patch: Object, global: Option<GlobalId>, count: u32) -> Result<()> {
    if patch.count != count {
        let message =
            format!("the hull shader's '{}' has {count} control points, not {}", patch.kind.name(), patch.count);
        return Err(Diagnostic::error(w.decl.head.span, message).note(param.span, "declared here"));
    }
    let ty = w.unit.ir_type(&mut w.b.cx.types, param.ty);
    let Some(source) = global.map(Value::global).filter(|&source| w.b.type_of(source).pointee() != ty) else {
        w.pass(param.ty, global);
        return Ok(());
    };
    let copy = w.b.var(ty);
    for point in 0..count {
        let [targets, sources] = [copy, source].map(|patch| {
            let point = w.b.access_at(patch, point);
            w.leaves(point)
        });
        for (index, &target) in targets.iter().enumerate() {
            let source =
                sources.get(index).filter(|&&source| w.b.type_of(source).pointee() == w.b.type_of(target).pointee());
            let source = source.ok_or_else(|| {
                Diagnostic::error(param.span, "these control points are not of the hull shader's type")
            })?;
            w.b.copy(target, *source);
        }
    }
    w.args.push(copy);
    Ok(())
}

/// The function that `[patchconstantfunc]` names. Among overloads it is the last that gives tessellation factors.
pub fn patch_function(unit: &Unit, program: &Program, hull: &FunctionDecl) -> Result<usize> {
    let attribute = required(hull, Stage::Hull, "patchconstantfunc")?;
    let name = attribute.string(0).unwrap_or("");
    let gives_factors = |decl: &FunctionDecl| {
        let outputs = decl.params.iter().filter(|param| param.modifiers.contains(Modifiers::OUT));
        outputs.chain([&decl.head]).any(|output| has_factor(unit, output))
    };
    let named = program.definitions().filter(|(_, decl)| unit.names.text(decl.head.name) == name);
    let best = named.max_by_key(|(_, decl)| gives_factors(decl));
    best.map(|(index, _)| index).ok_or_else(|| fault(attribute, &format!("names '{name}', which is not defined")))
}

fn has_factor(unit: &Unit, variable: &Variable) -> bool {
    let is_factor = |semantic: chiaro_hlsl_decl::Semantic| {
        semantics::split(unit.names.text(semantic.text)).0.eq_ignore_ascii_case("SV_TessFactor")
    };
    let lineage = std::iter::successors(unit.types.as_struct(variable.ty), |it| {
        unit.types.as_struct(it.base.unwrap_or(Ty::VOID))
    });
    variable.annotations.semantic.is_some_and(is_factor)
        || lineage.filter(|it| it.leaves > 0).flat_map(|it| &it.fields).any(|field| has_factor(unit, &field.variable))
}
