//! The parameters of geometry shaders.

use chiaro_hlsl_decl::{Modifiers, Object, ObjectKind, Stream, Target, TyKind, Variable};
use chiaro_ir::entry::{Geometry, Topology};
use chiaro_ir::{Entry, Global, GlobalKind, Space, Stage};
use chiaro_source::{Diagnostic, Result};

use super::state::required;
use super::wrapper::Wrapper;
use crate::attributes::{Arguments, number};
use crate::semantics::Point;
use crate::signature::Port;

const MOST_STREAMS: u32 = 4;

const PRIMITIVES: [(Modifiers, Topology, u32); 5] = [
    (Modifiers::POINT, Topology::Point, 1),
    (Modifiers::LINE, Topology::Line, 2),
    (Modifiers::TRIANGLE, Topology::Triangle, 3),
    (Modifiers::LINE_ADJACENT, Topology::LineAdjacent, 4),
    (Modifiers::TRIANGLE_ADJACENT, Topology::TriangleAdjacent, 6),
];

pub fn bind(w: &mut Wrapper, entry: &mut Entry) -> Result<()> {
    let decl = w.decl;
    let max_vertices = required(decl, Stage::Geometry, "maxvertexcount")?.int(0).unwrap_or(0);
    let instances = number(&decl.head.annotations, "instance").unwrap_or(1);
    let mut state = Geometry { input: Topology::Point, output: Topology::Point, max_vertices, instances, streams: 0 };
    let mut input = None;
    for param in &decl.params {
        let object = w.unit.types.as_object(param.ty);
        if let Some(object) = object.filter(|object| object.kind.is_stream()) {
            stream(w, param, object, &mut state)?;
        } else if let Some(patch) =
            object.filter(|it| it.kind == ObjectKind::InputPatch && w.unit.options.target == Target::Dxil)
        {
            entry.patch_points = Some(patch.count);
            w.arrayed_input(param, patch.element, patch.count)?;
        } else if let Some(&(_, topology, count)) =
            PRIMITIVES.iter().find(|primitive| param.modifiers.contains(primitive.0))
        {
            if *input.get_or_insert(topology) != topology {
                return Err(Diagnostic::error(param.span, "this primitive differs from that of an earlier parameter"));
            }
            vertices(w, param, count)?;
        } else {
            w.param(param, Point::GeometryIn, None)?;
        }
    }
    if state.streams == 0 {
        return Err(Diagnostic::error(decl.head.span, "a geometry shader needs an output stream"));
    }
    state.input = input.unwrap_or(Topology::Point);
    if input.is_none() && w.unit.options.target == Target::Dxil {
        entry.patch_points.get_or_insert(0);
    }
    entry.geometry = Some(state);
    Ok(())
}

fn vertices(w: &mut Wrapper, param: &Variable, count: u32) -> Result<()> {
    let ty = match w.unit.types.kind(param.ty) {
        TyKind::Array(element, Some(length)) if length == count || w.unit.types.leaves(element) == 0 => element,
        _ => return Err(Diagnostic::error(param.span, format!("this primitive needs an array of {count} vertices"))),
    };
    w.arrayed_input(param, ty, count).map(drop)
}

fn stream(w: &mut Wrapper, param: &Variable, object: Object, state: &mut Geometry) -> Result<()> {
    let number = state.streams.count_ones();
    let topology = match object.kind {
        ObjectKind::PointStream => Topology::Point,
        ObjectKind::LineStream => Topology::Line,
        _ => Topology::Triangle,
    };
    if !param.modifiers.contains(Modifiers::IN | Modifiers::OUT) {
        return Err(Diagnostic::error(param.span, "a stream must be an 'inout' parameter"));
    }
    if number == MOST_STREAMS || number > 0 && (state.output, topology) != (Topology::Point, Topology::Point) {
        return Err(Diagnostic::error(param.span, "a geometry shader has one stream, or up to four streams of points"));
    }
    state.output = topology;
    state.streams |= 1 << number;
    let outputs = w.declare(Port { ty: object.element, stream: number, ..Port::new(param, Point::GeometryOut) })?;
    let outputs = outputs.unwrap_or_else(|| {
        let empty = w.unit.ir_type(&mut w.b.cx.types, object.element).pointer(Space::Private);
        w.b.cx.add_global(Global::new("vertex", empty, GlobalKind::Variable(None), param.span.loc()))
    });
    let index = w.b.u32(w.unit.streams.len() as u32);
    w.unit.streams.push(Stream { ty: param.ty, outputs, number });
    w.pass_value(index);
    Ok(())
}
