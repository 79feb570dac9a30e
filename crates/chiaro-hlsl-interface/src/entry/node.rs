//! The attributes and parameters of work-graph nodes.

use chiaro_hlsl_decl::{
    Annotations, Attribute, AttributeArg, Base, FunctionDecl, Modifiers, Object, ObjectKind, Ty, Unit, Variable,
};
use chiaro_ir::entry::{Node, NodeId, NodeLaunch, NodePort};
use chiaro_ir::resource::HandleFlags;
use chiaro_ir::{Builtin, Entry, GlobalKind, Shape, Stage, Value};
use chiaro_source::{Diagnostic, Result, Span};

use super::state::required;
use super::wrapper::Wrapper;
use crate::attributes::{Arguments, LAUNCHES, fault, number};
use crate::semantics::{self, Point};

fn node_id(annotations: &Annotations, attribute: &str) -> Option<NodeId> {
    let attribute = annotations.attribute(attribute)?;
    Some(NodeId { name: attribute.string(0)?.into(), index: attribute.int(1).unwrap_or(0) })
}

pub fn read(unit: &Unit, decl: &FunctionDecl, entry: &mut Entry) -> Result<()> {
    let annotations = &decl.head.annotations;
    let fail = |message: &str| Err(Diagnostic::error(decl.head.span, message));
    if unit.options.shader_model < 8 {
        return fail("node shaders need Shader Model 6.8");
    }
    let launch = annotations
        .attribute("nodelaunch")
        .map_or(Ok(NodeLaunch::Broadcasting), |attribute| attribute.choice(LAUNCHES))?;
    let [grid, max_grid] = ["nodedispatchgrid", "nodemaxdispatchgrid"].map(|name| annotations.attribute(name));
    match (launch, grid.or(max_grid), grid.and(max_grid)) {
        (NodeLaunch::Broadcasting, None, _) => {
            return fail("a broadcasting node needs 'NodeDispatchGrid' or 'NodeMaxDispatchGrid'");
        }
        (NodeLaunch::Broadcasting, _, Some(second)) => {
            return Err(fault(second, "cannot be used together with 'nodedispatchgrid'"));
        }
        (NodeLaunch::Coalescing | NodeLaunch::Thread, Some(grid), _) => {
            return Err(fault(grid, "is only for broadcasting nodes"));
        }
        _ => {}
    }
    if launch != NodeLaunch::Thread || *entry.workgroup_size.get_or_insert([1; 3]) != [1; 3] {
        let threads = required(decl, Stage::Node, "numthreads")?;
        if launch == NodeLaunch::Thread {
            return Err(fault(threads, "must be (1, 1, 1) in a thread node"));
        }
    }
    entry.node = Some(Node {
        id: node_id(annotations, "nodeid").unwrap_or(NodeId { name: entry.name.clone(), index: 0 }),
        launch,
        is_program_entry: annotations.attribute("nodeisprogramentry").is_some(),
        local_root_arguments_index: number(annotations, "nodelocalrootargumentstableindex"),
        shares_input_of: node_id(annotations, "nodeshareinputof"),
        dispatch_grid: grid.and_then(Arguments::triple),
        max_dispatch_grid: max_grid.and_then(Arguments::triple),
        max_recursion_depth: number(annotations, "nodemaxrecursiondepth"),
    });
    Ok(())
}

pub fn bind(w: &mut Wrapper, entry: &mut Entry) -> Result<()> {
    let Some(node) = &entry.node else { return Ok(()) };
    let (mut has_input, mut has_grid) = (false, false);
    for param in &w.decl.params {
        let types = &w.unit.types;
        let Some(object) = types.as_object(types.innermost(param.ty)).filter(|object| object.kind.is_node()) else {
            check_system_value(w.unit, param, node.launch)?;
            let names =
                ["maxrecords", "maxrecordssharedwith", "allowsparsenodes", "unboundedsparsenodes", "nodearraysize"];
            if let Some(attribute) = names.iter().find_map(|name| param.annotations.attribute(name)) {
                return Err(fault(attribute, "is only for a node's outputs and input records"));
            }
            w.param(param, Point::ComputeIn, None)?;
            continue;
        };
        if types.is_aggregate(param.ty) {
            return Err(Diagnostic::error(param.span, "a node's input or output cannot be an array"));
        }

        let mut grid = None;
        find_grid(w.unit, object.element, &mut grid)?;
        let mut port = NodePort {
            max_records: number(&param.annotations, "maxrecords"),
            coherent: param.modifiers.contains(Modifiers::GLOBALLY_COHERENT),
            ..NodePort::default()
        };
        if object.kind.shape() == Some(Shape::NodeRecords) {
            check_input(w.unit, param, object, node.launch)?;
            has_grid = grid.is_some();
            if std::mem::replace(&mut has_input, true) {
                return Err(Diagnostic::error(param.span, "a node has at most one input"));
            }
        } else {
            read_output(w.unit, w.decl, param, object, &mut port)?;
        }
        let global = w.declare_special(param, None, GlobalKind::NodePort(port));
        w.pass_value(Value::global(global));
    }
    if node.max_dispatch_grid.is_some() && !has_grid {
        return Err(Diagnostic::error(
            w.decl.head.span,
            "'NodeMaxDispatchGrid' needs an input record with an SV_DispatchGrid member",
        ));
    }
    Ok(())
}

/// Finds and checks the one member of a record that is its `SV_DispatchGrid`.
fn find_grid(unit: &Unit, record: Ty, found: &mut Option<Span>) -> Result<()> {
    let types = &unit.types;
    let Some(definition) = types.as_struct(record).filter(|it| it.leaves > 0) else { return Ok(()) };
    find_grid(unit, definition.base.unwrap_or(Ty::VOID), found)?;
    for member in definition.fields.iter().map(|field| &field.variable) {
        let semantic = member.annotations.semantic.map(|semantic| unit.names.text(semantic.text));
        if !semantic.is_some_and(|name| name.eq_ignore_ascii_case("SV_DispatchGrid")) {
            find_grid(unit, member.ty, found)?;
        } else if let Some(first) = found.replace(member.span) {
            return Err(Diagnostic::error(member.span, "a record has at most one SV_DispatchGrid")
                .note(first, "the other is here"));
        } else if types.leaves(member.ty) > 3
            || !matches!(types.innermost(member.ty).base(), Some(Base::Uint | Base::Uint16 | Base::Min16Uint))
        {
            return Err(Diagnostic::error(
                member.span,
                "SV_DispatchGrid must be one to three unsigned integers of 16 or 32 bits",
            ));
        }
    }
    Ok(())
}

fn check_system_value(unit: &Unit, param: &Variable, launch: NodeLaunch) -> Result<()> {
    let Some(semantic) = param.annotations.semantic else { return Ok(()) };
    let name = unit.names.text(semantic.text);
    let builtin = semantics::system_name(name).and_then(semantics::system_value).map(|value| value.builtin);
    match (launch, builtin) {
        (NodeLaunch::Broadcasting, _)
        | (NodeLaunch::Coalescing, Some(Builtin::GroupIndex | Builtin::GroupThreadId)) => Ok(()),
        _ => Err(Diagnostic::error(param.span, format!("a {} node has no '{name}'", LAUNCHES[launch as usize].0))),
    }
}

fn check_input(unit: &Unit, param: &Variable, object: Object, launch: NodeLaunch) -> Result<()> {
    let flags = object.kind.handle().map_or(HandleFlags::empty(), |handle| handle.2);
    let expected = HandleFlags::NODE_INPUT
        | match launch {
            NodeLaunch::Broadcasting => HandleFlags::empty(),
            NodeLaunch::Coalescing => HandleFlags::NODE_GROUP,
            NodeLaunch::Thread => HandleFlags::NODE_THREAD,
        };
    if flags != expected {
        let message =
            format!("'{}' cannot be a parameter of a {} node", object.kind.name(), LAUNCHES[launch as usize].0);
        return Err(Diagnostic::error(param.span, message));
    }
    let is_for_outputs = |attribute: &&Attribute| match attribute.name.as_str() {
        "maxrecords" => launch != NodeLaunch::Coalescing,
        name => matches!(name, "allowsparsenodes" | "unboundedsparsenodes" | "nodearraysize" | "maxrecordssharedwith"),
    };
    if let Some(attribute) = param.annotations.attributes.iter().find(is_for_outputs) {
        return Err(fault(attribute, "does not apply to this input"));
    }
    let attributes = unit.types.as_struct(object.element).map_or(&[][..], |record| &record.attributes);
    if attributes.iter().any(|attribute| attribute.name == "nodetrackrwinputsharing")
        && object.kind != ObjectKind::RWDispatchNodeInputRecord
    {
        return Err(Diagnostic::error(
            param.span,
            "a record with [NodeTrackRWInputSharing] must be in an 'RWDispatchNodeInputRecord'",
        ));
    }
    Ok(())
}

fn read_output(unit: &Unit, decl: &FunctionDecl, param: &Variable, object: Object, port: &mut NodePort) -> Result<()> {
    let annotations = &param.annotations;
    let [size, unbounded] = ["nodearraysize", "unboundedsparsenodes"].map(|name| annotations.attribute(name));
    if let Some(attribute) = size.or(unbounded).filter(|_| object.kind.shape() != Some(Shape::NodeOutputArray)) {
        return Err(fault(attribute, "is only for arrays of outputs"));
    }
    if let Some(size) = size.filter(|size| unbounded.is_some() && size.int(0) != Some(u32::MAX)) {
        return Err(fault(size, "cannot be used together with 'unboundedsparsenodes'"));
    }
    port.id = node_id(annotations, "nodeid").unwrap_or(NodeId { name: unit.names.text(param.name).into(), index: 0 });
    port.array_size = unbounded.map(|_| u32::MAX).or(number(annotations, "nodearraysize"));
    port.allows_sparse_nodes = unbounded.is_some() || annotations.attribute("allowsparsenodes").is_some();
    if let Some(attribute) = annotations.attribute("maxrecordssharedwith") {
        let is_output = |other: &&Variable| {
            unit.types
                .as_object(other.ty)
                .is_some_and(|it| matches!(it.kind.shape(), Some(Shape::NodeOutput | Shape::NodeOutputArray)))
        };
        let is_named =
            |other: &Variable| other.name != param.name && attribute.args == [AttributeArg::Name(other.name)];
        let other = decl.params.iter().filter(is_output).position(is_named);
        port.max_records_shared_with =
            Some(other.ok_or_else(|| fault(attribute, "must name another output of this node"))? as u32);
    }
    Ok(())
}
