//! The parameters of ray-tracing shaders.

use chiaro_hlsl_decl::{Modifiers, Target, Ty, Unit};
use chiaro_ir::{GlobalKind, Space, Stage};
use chiaro_source::{Diagnostic, Result, Span};

use super::wrapper::Wrapper;
use crate::attributes::stage_name;

pub fn is_ray_stage(stage: Stage) -> bool {
    (Stage::RayGeneration..=Stage::Callable).contains(&stage)
}

pub fn bind(w: &mut Wrapper, stage: Stage) -> Result<()> {
    const PAYLOAD: (Space, Modifiers, &str) =
        (Space::Payload, Modifiers::IN.union(Modifiers::OUT), "an 'inout' struct");
    const ATTRIBUTES: (Space, Modifiers, &str) = (Space::HitAttribute, Modifiers::IN, "an 'in' struct");
    let (expected, summary): (&[_], _) = match stage {
        Stage::AnyHit | Stage::ClosestHit => (&[PAYLOAD, ATTRIBUTES], "a payload and the hit's attributes"),
        Stage::Miss | Stage::Callable => (&[PAYLOAD], "one parameter"),
        _ => (&[], "no parameters"),
    };
    if w.decl.params.len() != expected.len() {
        return Err(Diagnostic::error(w.decl.head.span, format!("a {} shader takes {summary}", stage_name(stage))));
    }
    for (param, &(space, direction, demand)) in w.decl.params.iter().zip(expected) {
        let types = &w.unit.types;
        let is_record = types.as_struct(param.ty).is_some() && !types.has_objects(param.ty);
        if !is_record || param.modifiers & (Modifiers::IN | Modifiers::OUT) != direction {
            return Err(Diagnostic::error(param.span, format!("this parameter must be {demand} of numeric values")));
        }
        if space == Space::Payload && stage != Stage::Callable {
            check_qualifiers(w.unit, param.ty, param.span)?;
        }
        let global = w.declare_special(param, Some(space), GlobalKind::Variable(None));
        w.pass(param.ty, Some(global));
    }
    Ok(())
}

/// Where payloads carry access qualifiers, checks that this one does.
fn check_qualifiers(unit: &Unit, payload: Ty, at: Span) -> Result<()> {
    let options = unit.options;
    let is_marked = |ty| {
        unit.types.as_struct(ty).is_some_and(|it| it.attributes.iter().any(|attribute| attribute.name == "raypayload"))
    };
    let demanded = options.target == Target::Dxil && options.payload_qualifiers.unwrap_or(options.shader_model >= 7);
    let Some(definition) = unit.types.as_struct(payload).filter(|_| demanded) else { return Ok(()) };
    let fail = |span: Span, message| Err(Diagnostic::error(span, message));
    if !is_marked(payload) {
        return fail(
            at,
            format!("'{}' is used as a payload, so it needs the [raypayload] attribute", unit.describe(payload)),
        );
    }
    for field in definition.fields.iter().map(|field| &field.variable) {
        let fault = match (is_marked(field.ty), field.annotations.payload_access.is_empty()) {
            (false, true) => "needs access qualifiers",
            (true, false) => "is a payload itself, so it cannot have access qualifiers",
            _ => continue,
        };
        return fail(field.span, format!("the payload's member '{}' {fault}", unit.names.text(field.name)));
    }
    Ok(())
}
