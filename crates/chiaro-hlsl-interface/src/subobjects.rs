//! The pieces of a ray-tracing pipeline that a library declares as globals.

use chiaro_hlsl_decl::{AttributeArg, Unit, Variable};
use chiaro_ir::entry::{RootSignature, Subobject, SubobjectKind};
use chiaro_source::{Diagnostic, Result};

/// A subobject from its declaration and its flattened initialiser.
pub fn read(unit: &Unit, variable: &Variable, values: &[AttributeArg]) -> Result<Subobject> {
    use AttributeArg::{Int, String as Text};
    let (ty, loc) = (unit.describe(variable.ty), variable.span.loc());
    let signature = |text: &String| RootSignature { text: text.clone(), loc };
    let hit_group = |procedural, any_hit: &String, closest_hit: &String, intersection: &str| SubobjectKind::HitGroup {
        procedural,
        any_hit: any_hit.clone(),
        closest_hit: closest_hit.clone(),
        intersection: intersection.into(),
    };
    let kind = match (ty.as_str(), values) {
        ("StateObjectConfig", &[Int(flags)]) => SubobjectKind::StateObjectConfig { flags: flags as u32 },
        ("GlobalRootSignature", [Text(text)]) if !text.is_empty() => {
            SubobjectKind::GlobalRootSignature(signature(text))
        }
        ("LocalRootSignature", [Text(text)]) => SubobjectKind::LocalRootSignature(signature(text)),
        ("SubobjectToExportsAssociation", [Text(subobject), Text(exports)]) if !subobject.is_empty() => {
            SubobjectKind::Association {
                subobject: subobject.clone(),
                exports: exports.split(';').filter(|name| !name.is_empty()).map(Into::into).collect(),
            }
        }
        ("RaytracingShaderConfig", &[Int(payload), Int(attributes)]) => {
            SubobjectKind::ShaderConfig { max_payload_bytes: payload as u32, max_attribute_bytes: attributes as u32 }
        }
        ("RaytracingPipelineConfig", &[Int(depth)]) => {
            SubobjectKind::PipelineConfig { max_recursion_depth: depth as u32, flags: None }
        }
        ("RaytracingPipelineConfig1", &[Int(depth), Int(flags)]) => {
            SubobjectKind::PipelineConfig { max_recursion_depth: depth as u32, flags: Some(flags as u32) }
        }
        ("TriangleHitGroup", [Text(any_hit), Text(closest_hit)]) => hit_group(false, any_hit, closest_hit, ""),
        ("ProceduralPrimitiveHitGroup", [Text(any_hit), Text(closest_hit), Text(intersection)]) => {
            hit_group(true, any_hit, closest_hit, intersection)
        }
        _ => {
            return Err(Diagnostic::error(
                variable.span,
                format!("a '{ty}' needs a constant, or a string that is not empty, for each of its members"),
            ));
        }
    };
    Ok(Subobject { name: unit.names.text(variable.name).into(), kind, loc })
}
