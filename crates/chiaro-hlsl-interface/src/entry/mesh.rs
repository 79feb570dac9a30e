//! The parameters of mesh shaders.

use chiaro_hlsl_decl::{Base, Modifiers, Target, Ty, TyKind, Variable};
use chiaro_ir::entry::{Mesh, TessellatorOutput, Topology};
use chiaro_ir::varying::VaryingFlags;
use chiaro_ir::{Builtin, Entry, GlobalKind, Space, Stage, Varying};
use chiaro_source::{Diagnostic, Result};

use super::state::required;
use super::wrapper::Wrapper;
use crate::attributes::{Arguments, TOPOLOGIES, fault};
use crate::semantics::Point;
use crate::signature::Port;

/// Direct3D's limit on a group's vertices, and on its primitives.
const MOST_OUTPUTS: u32 = 256;

pub fn bind(w: &mut Wrapper, entry: &mut Entry) -> Result<()> {
    let attribute = required(w.decl, Stage::Mesh, "outputtopology")?;
    let (output, corners) = match attribute.choice(TOPOLOGIES)? {
        None => (Topology::Triangle, 3),
        Some(TessellatorOutput::Line) => (Topology::Line, 2),
        // Direct3D leaves any other topology undefined.
        Some(_) if w.unit.options.target == Target::Dxil => (Topology::Point, 3),
        Some(TessellatorOutput::Point) => (Topology::Point, 1),
        Some(_) => return Err(fault(attribute, "must be 'line' or 'triangle' in a mesh shader")),
    };
    let mut state = Mesh { output, max_vertices: 0, max_primitives: 0 };
    let mut seen = Modifiers::empty();
    for param in &w.decl.params {
        let kind = param.modifiers & Modifiers::MESH;

        let fail = |demand: &str| {
            Err(Diagnostic::error(param.span, format!("the '{}' parameter must {demand}", kind.keyword())))
        };
        if kind.is_empty() {
            w.param(param, Point::MeshIn, None)?;
        } else if seen.intersects(kind) {
            return fail("be the only one");
        } else if kind == Modifiers::PAYLOAD {
            if w.unit.types.as_struct(param.ty).is_none() && w.unit.options.target == Target::Spirv {
                return fail("be a struct");
            }
            let payload = w.declare_special(param, Some(Space::TaskPayload), GlobalKind::Variable(None));
            w.pass(param.ty, Some(payload));
        } else if let TyKind::Array(ty, Some(count)) = w.unit.types.kind(param.ty) {
            if count > MOST_OUTPUTS && w.unit.options.target == Target::Dxil {
                return fail(&format!("have at most {MOST_OUTPUTS} elements"));
            }
            let most = if kind == Modifiers::VERTICES { &mut state.max_vertices } else { &mut state.max_primitives };
            if ![0, count].contains(&std::mem::replace(most, count)) {
                let message = "'indices' and 'primitives' must have the same length";
                return Err(Diagnostic::error(w.decl.head.span, message).note(param.span, "this length differs"));
            }

            if kind == Modifiers::INDICES && ty != Ty::lanes_of(Base::Uint, corners) {
                return fail(&format!("have {corners} of 'uint' for each primitive"));
            }
            outputs(w, param, ty, count)?;
        } else {
            return fail("be an array of a fixed length");
        }
        seen |= kind;
    }
    if w.unit.options.target == Target::Spirv && !seen.contains(Modifiers::VERTICES | Modifiers::INDICES) {
        return Err(Diagnostic::error(w.decl.head.span, "a mesh shader needs 'vertices' and 'indices' parameters"));
    }
    entry.mesh = Some(state);
    Ok(())
}

fn outputs(w: &mut Wrapper, param: &Variable, ty: Ty, count: u32) -> Result<()> {
    let global = if param.modifiers.contains(Modifiers::INDICES) {
        let flags = VaryingFlags::ARRAYED | VaryingFlags::PER_PRIMITIVE;
        let varying =
            Varying { builtin: Some(Builtin::PrimitiveIndices), flags, loc: param.span.loc(), ..Varying::default() };
        Some(w.declare_special(param, Some(Space::Output), GlobalKind::Varying(varying)))
    } else {
        let point =
            if param.modifiers.contains(Modifiers::VERTICES) { Point::MeshVertexOut } else { Point::MeshPrimitiveOut };
        w.declare(Port { ty, count: Some(count), ..Port::new(param, point) })?
    };
    w.pass(param.ty, global);
    Ok(())
}
