//! The state that a pipeline takes from entry points and subobjects.

use chiaro_dxil_module::{self as dx, InputPrimitive, NodeFlags, RootSignatureUse, RootSignatureVersion, ShaderKind};
use chiaro_ir::entry::{self as ir, EntryFlags, RootSignature, SubobjectKind, Topology};
use chiaro_ir::resource::HandleFlags;
use chiaro_ir::{Context, FunctionId, GlobalKind, HandleClass, HandleType, Norm, Shape, Stage, Type};
use chiaro_source::Result;

use crate::Options;
use crate::types::{TypeMap, component};

/// The kind of each stage, in the order of [`Stage`].
pub const KINDS: [ShaderKind; 15] = {
    use ShaderKind::*;
    [
        Pixel,
        Vertex,
        Geometry,
        Hull,
        Domain,
        Compute,
        RayGeneration,
        Intersection,
        AnyHit,
        ClosestHit,
        Miss,
        Callable,
        Mesh,
        Amplification,
        Node,
    ]
};

/// The input of a geometry shader for each [`Topology`].
pub const INPUT_PRIMITIVES: [InputPrimitive; 5] = [
    InputPrimitive::POINT,
    InputPrimitive::LINE,
    InputPrimitive::TRIANGLE,
    InputPrimitive::LINE_ADJACENT,
    InputPrimitive::TRIANGLE_ADJACENT,
];

pub fn kind_of(stage: Stage) -> ShaderKind {
    KINDS[stage as usize]
}

/// Functions keep their indices in the LLVM module.
pub fn function_id(id: FunctionId) -> dx::FunctionId {
    dx::FunctionId(id.0)
}

/// All of an entry but its signatures and what depends on types.
pub fn describe(entry: &ir::Entry, root_signature: Option<&RootSignature>, options: &Options) -> Result<dx::Entry> {
    let root_signature = root_signature.or(entry.root_signature.as_ref());
    let wave_size = |size: ir::WaveSize| dx::WaveSize {
        min: size.min,
        max: size.max.unwrap_or(0),
        preferred: size.preferred.unwrap_or(0),
    };
    Ok(dx::Entry {
        function: function_id(entry.function),
        name: entry.link_name.as_ref().filter(|_| options.library).unwrap_or(&entry.name).clone(),
        kind: kind_of(entry.stage),
        threads: entry.workgroup_size.unwrap_or([u32::from(entry.stage == Stage::Node); 3]),
        wave_size: entry.wave_size.map(wave_size),
        early_depth_stencil: entry.flags.contains(EntryFlags::EARLY_DEPTH_STENCIL),
        geometry: entry.geometry.as_ref().map(|state| geometry(state, entry.patch_points)).unwrap_or_default(),
        tessellation: entry.tessellation.as_ref().map(|state| tessellation(state, entry.stage)).unwrap_or_default(),
        mesh: entry.mesh.as_ref().map(mesh).unwrap_or_default(),
        node: entry.node.as_ref().map(node).unwrap_or_default(),
        root_signature: root_signature
            .map(|it| root_signature_bytes(it, RootSignatureUse::Shader, options))
            .transpose()?
            .unwrap_or_default(),
        loc: entry.loc,
        ..dx::Entry::default()
    })
}

pub fn root_signature_bytes(source: &RootSignature, usage: RootSignatureUse, options: &Options) -> Result<Vec<u8>> {
    let version = if options.root_signature_1_0 { RootSignatureVersion::V1_0 } else { RootSignatureVersion::V1_1 };
    Ok(dx::RootSignature::parse(&source.text, version, usage, source.loc)?.to_bytes())
}

fn geometry(state: &ir::Geometry, patch_points: Option<u32>) -> dx::Geometry {
    dx::Geometry {
        input: match patch_points {
            Some(0) => InputPrimitive::default(),
            Some(points) => InputPrimitive::patch(points),
            None => INPUT_PRIMITIVES[state.input as usize],
        },
        max_vertices: state.max_vertices,
        streams: state.streams.into(),
        output: match state.output {
            _ if state.streams == 0 => dx::Topology::Undefined,
            Topology::Point => dx::Topology::PointList,
            Topology::Line | Topology::LineAdjacent => dx::Topology::LineStrip,
            Topology::Triangle | Topology::TriangleAdjacent => dx::Topology::TriangleStrip,
        },
        instances: state.instances,
    }
}

/// DXIL numbers each of these as the IR does, after a first variant that means undefined.
fn tessellation(state: &ir::Tessellation, stage: Stage) -> dx::Tessellation {
    dx::Tessellation {
        patch_function: state.patch_function.map(function_id),
        input_control_points: state.input_control_points.max((stage == Stage::Hull).into()),
        output_control_points: state.output_control_points,
        domain: dx::Domain::ALL[state.domain.map_or(0, |it| it as usize + 1)],
        partitioning: dx::Partitioning::ALL[state.partitioning.map_or(0, |it| it as usize + 1)],
        output: dx::TessellatorOutput::ALL[state.output.map_or(0, |it| it as usize + 1)],
        max_factor: state.max_factor.unwrap_or(64.0),
    }
}

fn mesh(state: &ir::Mesh) -> dx::Mesh {
    let output = match state.output {
        Topology::Line => dx::MeshTopology::Line,
        Topology::Triangle => dx::MeshTopology::Triangle,
        _ => dx::MeshTopology::Undefined,
    };
    dx::Mesh { max_vertices: state.max_vertices, max_primitives: state.max_primitives, output }
}

fn node_id(id: &ir::NodeId) -> dx::NodeId {
    dx::NodeId { name: id.name.clone(), index: id.index }
}

fn node(state: &ir::Node) -> dx::Node {
    dx::Node {
        launch: dx::NodeLaunch::ALL[state.launch as usize + 1],
        is_program_entry: state.is_program_entry,
        id: node_id(&state.id),
        local_root_arguments_index: state.local_root_arguments_index,
        shares_input_of: state.shares_input_of.as_ref().map(node_id),
        dispatch_grid: state.dispatch_grid,
        max_dispatch_grid: state.max_dispatch_grid,
        max_recursion_depth: state.max_recursion_depth.unwrap_or(0),
        ..dx::Node::default()
    }
}

/// Adds a node's input and outputs.
pub fn add_ports(cx: &Context, entry: &ir::Entry, types: &mut TypeMap<'_>, node: &mut dx::Node) {
    for global in entry.interface.iter().map(|&id| cx.global(id)) {
        let (GlobalKind::NodePort(port), Some(handle)) = (&global.kind, cx.types.as_handle(global.ty)) else {
            continue;
        };
        let layout = types.structured_layouts.of(&cx.types, handle.element, false);
        let described = dx::NodePort {
            flags: node_flags(cx, handle, port.coherent),
            id: node_id(&port.id),
            record_bytes: layout.size,
            record_alignment: if handle.element == Type::VOID { 0 } else { layout.align },
            dispatch_grid: dispatch_grid(types, handle.element),
            max_records: port.max_records.unwrap_or(0),
            max_records_shared_with: port.max_records_shared_with,
            array_size: port.array_size.unwrap_or(0),
            allows_sparse_nodes: port.allows_sparse_nodes,
        };
        if handle.flags.contains(HandleFlags::NODE_INPUT) { &mut node.inputs } else { &mut node.outputs }
            .push(described);
    }
}

pub fn node_flags(cx: &Context, handle: HandleType, is_coherent: bool) -> NodeFlags {
    let (is_input, is_empty) = (handle.flags.contains(HandleFlags::NODE_INPUT), handle.element == Type::VOID);
    let mut flags = if is_input { NodeFlags::INPUT } else { NodeFlags::OUTPUT };
    flags |= match handle.shape {
        Shape::NodeOutputArray => NodeFlags::ARRAY,
        _ if is_empty || handle.shape == Shape::NodeOutput => NodeFlags::empty(),
        _ if handle.flags.contains(HandleFlags::NODE_THREAD) => NodeFlags::THREAD_RECORD,
        _ if handle.flags.contains(HandleFlags::NODE_GROUP) => NodeFlags::GROUP_RECORD,
        _ => NodeFlags::DISPATCH_RECORD,
    };
    flags.set(NodeFlags::EMPTY_RECORD, is_empty);
    flags.set(NodeFlags::READ_WRITE, !is_empty && (!is_input || handle.class == HandleClass::ReadWrite));
    let tracks_sharing = cx.types.as_struct(handle.element).is_some_and(|record| record.tracks_sharing);
    flags.set(NodeFlags::TRACK_INPUT_SHARING, tracks_sharing);
    flags.set(NodeFlags::GLOBALLY_COHERENT, is_coherent);
    flags
}

fn dispatch_grid(types: &mut TypeMap<'_>, record: Type) -> Option<dx::DispatchGridField> {
    let all = types.types;
    all.as_struct(record)?.members.iter().enumerate().find_map(|(index, member)| {
        let offset = types.structured_layouts.offsets(all, record)[index];
        if !member.semantic.as_ref().is_some_and(|name| name.eq_ignore_ascii_case("SV_DispatchGrid")) {
            return dispatch_grid(types, member.ty)
                .map(|inner| dx::DispatchGridField { offset: offset + inner.offset, ..inner });
        }
        let component = component(all.innermost(member.ty).element()?, Norm::None);
        Some(dx::DispatchGridField { offset, component, count: all.part_count(member.ty).unwrap_or(1) })
    })
}

pub fn subobject(source: &ir::Subobject, options: &Options) -> Result<dx::Subobject> {
    let is_local = matches!(source.kind, SubobjectKind::LocalRootSignature(_));
    let usage = if is_local { RootSignatureUse::Local } else { RootSignatureUse::Global };
    let kind = source.kind.clone().convert(|signature| root_signature_bytes(&signature, usage, options))?;
    Ok(dx::Subobject { name: source.name.clone(), kind })
}
