//! Signatures: each element, and how they are packed.

use chiaro_dxil_module::{Semantic::*, *};
use rustc_hash::FxHashSet;

use crate::Context;

pub fn check(cx: &Context, entry: &Entry) {
    for (&side, signature) in Side::ALL.iter().zip(&entry.signatures).filter(|(_, signature)| !signature.is_empty()) {
        let Some(point) = SigPoint::of(entry.kind, side) else {
            refuse!(cx, entry.function, "this stage has no {} signature", side.name());
            continue;
        };
        for it in signature {
            placement(cx, entry, point, it);
            shape(cx, it);
        }
        (0..4).for_each(|stream| together(cx, point, signature.iter().filter(|it| it.stream == stream).collect()));
    }
    let bounds_depth =
        entry.signature(Side::Output).iter().any(|it| matches!(it.kind, DepthLessEqual | DepthGreaterEqual));
    for position in
        entry.signature(Side::Input).iter().filter(|it| it.kind == Position && bounds_depth && !entry.runs_per_sample())
    {
        let is_inside =
            matches!(position.interpolation, Interpolation::Undefined | Interpolation::NoPerspectiveCentroid);
        demand!(
            cx,
            position.loc,
            is_inside,
            "with a conservative depth output, `SV_Position` must be `centroid` or `sample`"
        );
    }
}

/// Whether an element belongs at its point of the pipeline, and is described as that demands.
fn placement(cx: &Context, entry: &Entry, point: SigPoint, it: &Element) {
    let (name, at, role) = (&it.name, it.loc, it.interpretation(point));
    demand!(cx, at, (1..=64).contains(&name.len()), "a semantic's name must have from 1 to 64 characters");
    demand!(
        cx,
        at,
        it.kind == Arbitrary || Semantic::parse(name) == Some(it.kind),
        "`{name}` is not the name of `{}`",
        it.kind.name()
    );
    demand!(cx, at, it.indices.len() == it.rows as usize, "`{name}` must have a semantic index for each row");
    let belongs = !matches!(role, Interpretation::Unavailable | Interpretation::NotInSignature);
    if passes!(cx, at, belongs, "`{name}` cannot be in the signature at {}", point.name()) {
        demand!(
            cx,
            at,
            role.is_packed() == it.start.is_some(),
            "`{name}` must {}have a register",
            if role.is_packed() { "" } else { "not " }
        );
    }
    demand!(cx, at, cx.shader.model >= it.kind.since(), "`{name}` needs Shader Model {}", it.kind.since());
    demand!(cx, at, it.stream == 0 || point == SigPoint::GsOut, "only a geometry shader's outputs have streams");
    demand!(
        cx,
        at,
        it.stream == 0 || entry.geometry.output == Topology::PointList,
        "with several streams, all must be of points"
    );

    let varies = it.interpolation > Interpolation::Constant;
    let allowed = match point {
        _ if it.interpolation == Interpolation::Invalid => false,
        SigPoint::VsIn | SigPoint::PsOut | SigPoint::PcOut | SigPoint::DsIn => {
            it.interpolation == Interpolation::Undefined
        }
        SigPoint::MsPOut => it.interpolation == Interpolation::Constant,
        _ if it.kind == Barycentrics => varies,
        _ => !varies || it.component.llvm_type().is_float(),
    };
    demand!(cx, at, allowed, "`{name}` cannot have the interpolation mode `{}` here", it.interpolation.name());
}

/// Whether a system value has its type, rows and index.
fn shape(cx: &Context, it: &Element) {
    use ComponentType::*;
    let (name, at, scalar) = (&it.name, it.loc, it.columns == 1);
    let is_float = [Type::F16, Type::F32].contains(&it.component.llvm_type());
    let (fits, wanted) = match it.kind {
        Arbitrary => (!matches!(it.component, Invalid | PackedS8x32 | PackedU8x32), "a numeric type"),
        Target => (it.component != Invalid && it.component.bytes() <= 4, "a type of at most 32 bits"),
        Position => (is_float && it.columns == 4, "float4"),
        Barycentrics => (is_float && it.columns == 3, "float3"),
        ClipDistance | CullDistance => (is_float, "float"),
        Depth | DepthLessEqual | DepthGreaterEqual | TessFactor | InsideTessFactor => (is_float && scalar, "float"),
        CullPrimitive => (it.component == I1 && scalar, "bool"),
        IsFrontFace => (matches!(it.component, I32 | U32) && scalar, "uint"),
        Coverage => (it.component == U32 && scalar, "uint"),
        _ => (matches!(it.component, U16 | U32) && scalar, "uint"),
    };
    demand!(cx, at, fits, "`{name}` must be {wanted}");
    let (most, may_have_rows) = match it.kind {
        Arbitrary | ClipDistance | CullDistance => return,
        Target => (7, false),
        Barycentrics => (1, false),
        kind => (0, matches!(kind, TessFactor | InsideTessFactor)),
    };
    let index = it.indices.first().copied().unwrap_or(0);
    demand!(cx, at, index <= most, "the index of `{name}` can be at most {most}");
    demand!(cx, at, may_have_rows || it.rows == 1, "`{name}` cannot be an array");
    demand!(
        cx,
        at,
        it.kind != Target || it.start == Some((index, 0)),
        "`{name}` must start in the register of its index"
    );
}

/// The elements of one stream, as a whole.
fn together(cx: &Context, point: SigPoint, elements: Vec<&Element>) {
    if elements.is_empty() {
        return;
    }
    let (mut grid, mut names, mut kinds) = (Grid::default(), FxHashSet::default(), FxHashSet::default());
    let mut distance_rows = FxHashSet::default();
    for it in elements {
        let (name, at) = (&it.name, it.loc);
        let repeated = it.indices.iter().find(|&&index| !names.insert((name.to_ascii_uppercase(), index)));
        if !passes!(cx, at, repeated.is_none(), "the semantic `{name}{}` is used twice", repeated.unwrap_or(&0)) {
            continue;
        }
        match it.kind {
            Arbitrary | Target => {}
            ClipDistance | CullDistance => {
                distance_rows.extend(it.start.into_iter().flat_map(|(row, _)| row..row.saturating_add(it.rows)));
                demand!(cx, at, distance_rows.len() <= 2, "clip and cull distances must fit in two registers");
            }
            Barycentrics => {
                use Interpolation::*;
                let flat = matches!(it.interpolation, NoPerspective | NoPerspectiveCentroid | NoPerspectiveSample);
                demand!(cx, at, kinds.insert((Barycentrics, flat)), "two `SV_Barycentrics` must differ in perspective");
            }
            kind => demand!(
                cx,
                at,
                kinds.insert((if kind.is_depth() { Depth } else { kind }, false)),
                "`{name}` repeats a system value"
            ),
        }
        let Some(misfit) = it.start.and_then(|_| grid.admit(it, point, cx.module.native_16bit).err()) else { continue };
        let reason = match misfit {
            Misfit::OutOfRange => "lies outside the signature",
            Misfit::Indexing => "cannot share a register with an array",
            Misfit::Interpolation => "shares a register with another interpolation mode",
            Misfit::Width => "shares a register with components of another size",
            Misfit::Overlap => "overlaps another element",
            Misfit::Order => "is out of order in its register: system values follow the others",
        };
        refuse!(cx, at, "`{name}` {reason}");
    }
    if point == SigPoint::PsIn && cx.shader.flags.contains(ShaderFlags::VIEW_ID) && !cx.shader.is_library() {
        let view = Element {
            kind: PrimitiveId,
            interpolation: Interpolation::Constant,
            rows: 1,
            columns: 1,
            ..Element::default()
        };
        let mut places = (0..32).flat_map(|row| (0..4).map(move |column| (row, column)));
        let has_room =
            places.any(|start| grid.admit(&Element { start: Some(start), ..view.clone() }, point, false).is_ok());
        demand!(cx, crate::context::Place::Module, has_room, "the input signature leaves no room for `SV_ViewID`");
    }
}
