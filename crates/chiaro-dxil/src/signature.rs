//! An entry's signatures, from its inputs and outputs.

use chiaro_dxil_module::{self as dx, Element, Interpolation, Interpretation, Semantic, Side, SigPoint};
use chiaro_ir::varying::VaryingFlags;
use chiaro_ir::{Builtin, Context, Global, GlobalId, GlobalKind, Norm, Scalar, Space, Stage, TypeKind, Varying};
use chiaro_source::{Diagnostic, Result};
use rustc_hash::FxHashMap;

use crate::types::component;

/// The system values, for languages that name them by role alone.
pub const SYSTEM_VALUES: [(Builtin, Semantic); 32] = [
    (Builtin::VertexIndex, Semantic::VertexId),
    (Builtin::InstanceIndex, Semantic::InstanceId),
    (Builtin::Position, Semantic::Position),
    (Builtin::Layer, Semantic::RenderTargetArrayIndex),
    (Builtin::ViewportIndex, Semantic::ViewportArrayIndex),
    (Builtin::ClipDistance, Semantic::ClipDistance),
    (Builtin::CullDistance, Semantic::CullDistance),
    (Builtin::OutputControlPoint, Semantic::OutputControlPointId),
    (Builtin::DomainLocation, Semantic::DomainLocation),
    (Builtin::PrimitiveId, Semantic::PrimitiveId),
    (Builtin::GeometryInstance, Semantic::GsInstanceId),
    (Builtin::SampleIndex, Semantic::SampleIndex),
    (Builtin::FrontFacing, Semantic::IsFrontFace),
    (Builtin::Coverage, Semantic::Coverage),
    (Builtin::InnerCoverage, Semantic::InnerCoverage),
    (Builtin::Target, Semantic::Target),
    (Builtin::Depth, Semantic::Depth),
    (Builtin::DepthLessEqual, Semantic::DepthLessEqual),
    (Builtin::DepthGreaterEqual, Semantic::DepthGreaterEqual),
    (Builtin::StencilRef, Semantic::StencilRef),
    (Builtin::DispatchThreadId, Semantic::DispatchThreadId),
    (Builtin::GroupId, Semantic::GroupId),
    (Builtin::GroupIndex, Semantic::GroupIndex),
    (Builtin::GroupThreadId, Semantic::GroupThreadId),
    (Builtin::TessFactor, Semantic::TessFactor),
    (Builtin::InsideTessFactor, Semantic::InsideTessFactor),
    (Builtin::ViewIndex, Semantic::ViewId),
    (Builtin::Barycentrics, Semantic::Barycentrics),
    (Builtin::ShadingRate, Semantic::ShadingRate),
    (Builtin::CullPrimitive, Semantic::CullPrimitive),
    (Builtin::BaseVertex, Semantic::StartVertexLocation),
    (Builtin::BaseInstance, Semantic::StartInstanceLocation),
];

/// Adds the entry's elements to `described`, and their ids to `ids`.
pub fn add_elements(
    cx: &Context,
    entry: &chiaro_ir::Entry,
    described: &mut dx::Entry,
    ids: &mut FxHashMap<GlobalId, u32>,
) -> Result<()> {
    let varying_of = |&id: &GlobalId| match &cx.global(id).kind {
        GlobalKind::Varying(varying) if varying.builtin != Some(Builtin::PrimitiveIndices) => Some((id, varying)),
        _ => None,
    };
    for (id, varying) in entry.interface.iter().filter_map(varying_of) {
        let global = cx.global(id);
        let Some((side, point)) = point_of(entry.stage, global, varying) else { continue };
        if let Some(element) = element(cx, global, varying, point)? {
            ids.insert(id, described.add_element(side, element));
        }
    }
    Ok(())
}

fn point_of(stage: Stage, global: &Global, varying: &Varying) -> Option<(Side, SigPoint)> {
    let is_input = global.ty.space() == Some(Space::Input);
    let is_arrayed = varying.flags.contains(VaryingFlags::ARRAYED);
    let side = match stage {
        Stage::Hull if is_input && !is_arrayed => return Some((Side::Input, SigPoint::HsIn)),
        Stage::Geometry if is_input && !is_arrayed => return Some((Side::Input, SigPoint::GsIn)),
        Stage::Hull if !is_arrayed => Side::Patch,
        Stage::Domain if is_input && !is_arrayed => Side::Patch,
        _ if is_input => Side::Input,
        _ if varying.flags.contains(VaryingFlags::PER_PRIMITIVE) => Side::Patch,
        _ => Side::Output,
    };
    Some((side, SigPoint::of(crate::entry::kind_of(stage), side)?))
}

/// `None` for a system value that an operation reads.
fn element(cx: &Context, global: &Global, varying: &Varying, point: SigPoint) -> Result<Option<Element>> {
    let refuse = |why: String| Err(Diagnostic::error(if varying.loc.0 == 0 { global.loc } else { varying.loc }, why));
    let by_role = varying.builtin.map(|builtin| SYSTEM_VALUES.iter().find(|row| row.0 == builtin).map(|row| row.1));
    let semantic = match by_role {
        Some(Some(semantic)) => Some(semantic),
        Some(None) if varying.semantic.is_empty() => None,
        None if varying.semantic.is_empty() && point == SigPoint::PsOut => Some(Semantic::Target),
        _ => Semantic::parse(&varying.semantic),
    };
    let shown = if varying.semantic.is_empty() { &global.name } else { &varying.semantic };
    let Some(semantic) = semantic else { return refuse(format!("DXIL has no system value for '{shown}'")) };
    let interpretation = semantic.interpretation(point);
    let (name, kind) = match interpretation {
        Interpretation::NotInSignature => return Ok(None),
        Interpretation::Unavailable => {
            return refuse(format!("semantic '{shown}' is not available at {}", point.name()));
        }
        _ if semantic == Semantic::Arbitrary && varying.semantic.is_empty() => ("TEXCOORD", semantic),
        Interpretation::Arbitrary => (&varying.semantic[..], Semantic::Arbitrary),
        _ => (semantic.name(), semantic),
    };
    let (mut ty, mut rows) = (global.ty.pointee(), 1u32);
    if varying.flags.contains(VaryingFlags::ARRAYED) {
        ty = cx.types.part(ty, 0);
    }
    while let TypeKind::Array(element, _) = cx.types.kind(ty) {
        (rows, ty) = (rows.saturating_mul(cx.types.part_count(ty).unwrap_or(0)), element);
    }
    let Some(scalar) = ty.element().filter(|scalar| scalar.bits() < 64) else {
        return refuse(format!("the type of '{shown}' cannot be an input or output in DXIL"));
    };
    let is_transposed = ty.is_matrix() && !varying.flags.contains(VaryingFlags::ROW_MAJOR);
    let (each, columns) = if is_transposed { (ty.lanes(), ty.rows()) } else { (ty.rows(), ty.lanes()) };
    let rows = rows.saturating_mul(each);
    if rows > MOST_ROWS {
        return refuse(format!("'{shown}' takes more than the {MOST_ROWS} rows that a signature has"));
    }
    let first = varying.semantic_indices.first().copied().or(varying.location).unwrap_or(0);
    let index = |row: u32| varying.semantic_indices.get(row as usize).copied().unwrap_or(first.wrapping_add(row));
    let as_stored = if kind == Semantic::IsFrontFace { Scalar::U32 } else { scalar };
    Ok(Some(Element {
        name: name.into(),
        kind,
        indices: (0..rows).map(index).collect(),
        component: component(as_stored, varying.norm),
        interpolation: interpolation(varying.flags, scalar.is_float() && varying.norm == Norm::None, kind, point),
        rows,
        columns: columns as u8,
        stream: varying.stream,
        loc: varying.loc,
        ..Element::default()
    }))
}

const MOST_ROWS: u32 = 32;

fn interpolation(flags: VaryingFlags, is_smooth: bool, kind: Semantic, point: SigPoint) -> Interpolation {
    use SigPoint::*;
    let has = |flag| flags.contains(flag);
    let is_stated = flags.intersects(
        VaryingFlags::LINEAR | VaryingFlags::NO_PERSPECTIVE | VaryingFlags::CENTROID | VaryingFlags::SAMPLE,
    );
    let [plain, centroid, sample] = match has(VaryingFlags::NO_PERSPECTIVE) || kind == Semantic::Position {
        true => {
            [Interpolation::NoPerspective, Interpolation::NoPerspectiveCentroid, Interpolation::NoPerspectiveSample]
        }
        false => [Interpolation::Linear, Interpolation::Centroid, Interpolation::Sample],
    };
    match point {
        VsIn | PsOut | PcOut | DsIn | GsIn => Interpolation::Undefined,
        _ if has(VaryingFlags::FLAT) || !is_stated && (!is_smooth || point == MsPOut) => Interpolation::Constant,
        _ if has(VaryingFlags::SAMPLE) => sample,
        _ if has(VaryingFlags::CENTROID) => centroid,
        _ => plain,
    }
}
