//! The pipeline state that an entry's attributes give.

use chiaro_hlsl_decl::{Attribute, AttributeArg, FunctionDecl, Target, Unit};
use chiaro_ir::entry::{EntryFlags, RootSignature, Tessellation};
use chiaro_ir::{Entry, Stage};
use chiaro_source::{Diagnostic, Result};

use super::{node, rays};
use crate::attributes::{Arguments, DOMAINS, PARTITIONINGS, TOPOLOGIES, fault, stage_name, wave_size};
use crate::vulkan;

const MOST_THREADS: u32 = 1024;

/// An attribute that the stage cannot do without.
pub fn required<'a>(decl: &'a FunctionDecl, stage: Stage, name: &str) -> Result<&'a Attribute> {
    let missing =
        || Diagnostic::error(decl.head.span, format!("a {} shader needs the attribute '{name}'", stage_name(stage)));
    decl.head.annotations.attribute(name).ok_or_else(missing)
}

/// The stages that a function's attribute is for, if it is refused on others.
fn stages_of(attribute: &str) -> Option<&'static [Stage]> {
    Some(match attribute {
        "numthreads" => &[Stage::Compute, Stage::Mesh, Stage::Amplification, Stage::Node],
        "wavesize" => &[Stage::Compute, Stage::Node],
        "earlydepthstencil" => &[Stage::Pixel],
        "maxvertexcount" | "instance" => &[Stage::Geometry],
        "domain" => &[Stage::Hull, Stage::Domain],
        "patchconstantfunc" | "outputcontrolpoints" | "partitioning" | "maxtessfactor" => &[Stage::Hull],
        "outputtopology" => &[Stage::Hull, Stage::Mesh],
        "clipplanes" => &[Stage::Vertex],
        _ if vulkan::execution_mode(attribute).is_some() => &[Stage::Pixel],
        _ if attribute.starts_with("node") => &[Stage::Node],
        _ => return None,
    })
}

/// Refuses an attribute that is for other stages.
pub fn misplaced_attribute(attribute: &Attribute, stage: Stage) -> Option<Box<Diagnostic>> {
    let misplaced = stages_of(&attribute.name).is_some_and(|stages| !stages.contains(&stage));
    misplaced.then(|| fault(attribute, &format!("is not for {} shaders", stage_name(stage))))
}

pub fn read(unit: &Unit, decl: &FunctionDecl, stage: Stage, name: String) -> Result<Entry> {
    let annotations = &decl.head.annotations;
    let mut entry = Entry {
        name,
        stage,
        loc: decl.head.span.loc(),
        modes: vulkan::execution_modes(unit, annotations),
        ..Entry::default()
    };
    let on_direct3d = unit.options.target == Target::Dxil;
    for attribute in &annotations.attributes {
        if let Some(error) = misplaced_attribute(attribute, stage) {
            // Each target refuses its own attributes, and ignores the other's.
            if on_direct3d != attribute.name.starts_with("vk::") {
                return Err(error);
            }
            continue;
        }
        match attribute.name.as_str() {
            "numthreads" => entry.workgroup_size = attribute.triple(),
            "earlydepthstencil" => entry.flags |= EntryFlags::EARLY_DEPTH_STENCIL,
            "waveopsincludehelperlanes" if !on_direct3d || stage == Stage::Pixel && unit.options.shader_model >= 7 => {
                entry.flags |= EntryFlags::WAVES_INCLUDE_HELPER_LANES
            }
            "vk::post_depth_coverage" if !on_direct3d => entry.flags |= EntryFlags::POST_DEPTH_COVERAGE,
            "wavesize" if on_direct3d && unit.options.shader_model < 6 => {
                return Err(fault(attribute, "needs Shader Model 6.6"));
            }
            "wavesize" => entry.wave_size = Some(wave_size(unit, attribute)?),
            "rootsignature" if rays::is_ray_stage(stage) && on_direct3d => {
                return Err(fault(attribute, "is not for ray-tracing shaders"));
            }
            "rootsignature" => {
                entry.root_signature =
                    attribute.string(0).map(|text| RootSignature { text: text.into(), loc: attribute.span.loc() })
            }
            _ => {}
        }
    }
    if entry
        .workgroup_size
        .is_some_and(|size| !(1..=MOST_THREADS).contains(&size.into_iter().fold(1, u32::saturating_mul)))
    {
        return Err(Diagnostic::error(
            decl.head.span,
            format!("'numthreads' must give 1 to {MOST_THREADS} threads in all"),
        ));
    }
    match stage {
        Stage::Compute | Stage::Mesh | Stage::Amplification => drop(required(decl, stage, "numthreads")?),
        Stage::Hull | Stage::Domain => entry.tessellation = Some(tessellation(unit, decl, stage)?),
        Stage::Node => node::read(unit, decl, &mut entry)?,
        _ => {}
    }
    Ok(entry)
}

fn tessellation(unit: &Unit, decl: &FunctionDecl, stage: Stage) -> Result<Tessellation> {
    let annotations = &decl.head.annotations;
    let domain = annotations.attribute("domain").map(|attribute| attribute.choice(DOMAINS)).transpose()?;
    if unit.options.target == Target::Dxil {
        required(decl, stage, "domain")?;
        if stage == Stage::Hull {
            required(decl, stage, "partitioning")?;
        }
    }
    let mut state = Tessellation { domain, ..Tessellation::default() };
    if stage == Stage::Domain {
        return Ok(state);
    }
    let topology = required(decl, stage, "outputtopology")?;
    state.output =
        Some(topology.choice(TOPOLOGIES)?.ok_or_else(|| fault(topology, "needs a winding in a hull shader"))?);
    state.output_control_points = required(decl, stage, "outputcontrolpoints")?.int(0).unwrap_or(0);
    state.partitioning =
        annotations.attribute("partitioning").map(|attribute| attribute.choice(PARTITIONINGS)).transpose()?;
    state.max_factor = annotations.attribute("maxtessfactor").and_then(|attribute| match *attribute.args.first()? {
        AttributeArg::Int(factor) => Some(factor as f32),
        AttributeArg::Float(factor) => Some(factor as f32),
        _ => None,
    });
    Ok(state)
}
