//! Operations that read and write an entry's signatures.

use chiaro_dxil_module::*;

use crate::Code;
use crate::context::Place;
use crate::reach::Summary;

pub fn check(code: &Code, inst: Inst, op: DxOp, arguments: &[Value], summary: &mut Summary) {
    use DxOp::*;
    let (at, name, access) = (code.at(inst), op.name(), Access::of(op, arguments, code.stage));
    let streams = matches!(op, EmitStream | CutStream | EmitThenCutStream);
    if access.is_none()
        && !streams
        && !matches!(op, DomainLocation | OutputControlPointID | Coverage | InnerCoverage | ViewID)
    {
        return;
    }
    let Some(entry) = code.owner else {
        return refuse!(code, at, "`{name}` can only be used in an entry's own function");
    };
    let in_patch_function = entry.tessellation.patch_function == Some(code.function);
    match op {
        LoadInput => {
            let vertices = match entry.kind {
                ShaderKind::Geometry => entry.geometry.input.vertices(),
                ShaderKind::Hull | ShaderKind::Domain => Some(entry.tessellation.input_control_points),
                _ => None,
            };
            let fits = vertices
                .map_or(code.is_undef(arguments[3]), |count| code.int(arguments[3]).is_none_or(|it| it < count.into()));
            demand!(code, at, fits, "the input has no such vertex");
        }
        DomainLocation => {
            let count = if entry.tessellation.domain == Domain::Quad { 2 } else { 3 };
            demand!(
                code,
                at,
                code.int(arguments[0]).is_some_and(|it| it < count),
                "the domain's location has {count} components"
            );
        }
        OutputControlPointID => {
            demand!(code, at, !in_patch_function, "`{name}` is not available in a patch constant function")
        }
        LoadOutputControlPoint | StorePatchConstant => {
            demand!(code, at, in_patch_function, "`{name}` is only available in a patch constant function");
        }
        Coverage => summary.coverage = Some(at),
        InnerCoverage => summary.inner_coverage = true,
        _ if streams => {
            let declared =
                code.int(arguments[0]).is_some_and(|stream| stream < 4 && entry.geometry.streams >> stream & 1 != 0);
            demand!(code, at, declared, "`{name}` needs a constant stream that the shader declares");
        }
        _ => {}
    }
    access.into_iter().for_each(|access| element(code, at, op, entry, access, summary));
}

fn element(code: &Code, at: Place, op: DxOp, entry: &Entry, access: Access, summary: &mut Summary) {
    let found = code.int(access.id).and_then(|id| Some((id as usize, entry.signature(access.side).get(id as usize)?)));
    let Some((id, element)) = found else {
        return refuse!(code, at, "`{}` names no element of the {} signature", op.name(), access.side.name());
    };
    let (name, column) = (&element.name, code.int(access.column).filter(|&column| column < element.columns.into()));
    demand!(
        code,
        at,
        code.int(access.row).is_none_or(|row| row < element.rows.into()),
        "`{name}` has only {} rows",
        element.rows
    );
    demand!(code, at, column.is_some(), "a column of `{name}` must be a constant below {}", element.columns);
    if let (true, Some(column)) = (access.is_store, column) {
        let written = &mut summary.written[access.side as usize];
        written.resize(entry.signature(access.side).len(), 0);
        written[id] |= 1 << column;
    }
    let is_flat = element.interpolation == Interpolation::Constant;
    match op {
        DxOp::EvalSnapped | DxOp::EvalSampleIndex | DxOp::EvalCentroid => {
            let interpolated = !is_flat && element.interpolation != Interpolation::Undefined;
            demand!(code, at, interpolated, "`{name}` is not interpolated, so it cannot be evaluated elsewhere");
            demand!(code, at, element.kind != Semantic::Position, "the position cannot be evaluated elsewhere");
        }
        DxOp::AttributeAtVertex => {
            demand!(code, at, is_flat, "`{name}` must be `nointerpolation` to be read at a vertex")
        }
        _ => {}
    }
}
