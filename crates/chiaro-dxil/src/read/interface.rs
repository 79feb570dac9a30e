//! Entry points, their inputs and outputs, and subobjects.

use chiaro_dxil_module::{self as dx, DxOp, Element, Inst, Interpolation, Semantic, ShaderKind, Side};
use chiaro_ir::entry::{self as ir, EntryFlags, RootSignature, Topology};
use chiaro_ir::varying::VaryingFlags;
use chiaro_ir::{Builtin, Context, Global, GlobalId, GlobalKind, Op, Scalar, Space, Stage, Type, Value, Varying};
use chiaro_source::{Loc, Result};
use rustc_hash::FxHashMap;

use super::function::Reader;
use super::operation::indexed_type;
use super::{Unit, refuse};
use crate::entry::{INPUT_PRIMITIVES, KINDS};
use crate::native::system_value_reader;
use crate::signature::SYSTEM_VALUES;

pub struct Interface<'a> {
    pub entry: &'a dx::Entry,
    /// The payload and attributes of a ray-tracing stage.
    pub parameters: Vec<Value>,
    /// A node's inputs, then its outputs.
    pub ports: [Vec<GlobalId>; 2],
    elements: [Vec<GlobalId>; 3],
    /// The inputs and outputs that no signature lists, by their role. A mesh payload has none.
    unlisted: FxHashMap<Option<Builtin>, GlobalId>,
    globals: Vec<GlobalId>,
}

impl<'a> Unit<'a> {
    pub(super) fn interface(&mut self, cx: &mut Context, entry: &'a dx::Entry) -> Result<Interface<'a>> {
        let mut interface = Interface {
            entry,
            parameters: Vec::new(),
            ports: self.ports(cx, entry)?,
            elements: Default::default(),
            unlisted: FxHashMap::default(),
            globals: Vec::new(),
        };
        interface.globals = interface.ports.concat();
        for &side in Side::ALL {
            for element in entry.signature(side) {
                let id = self.element(cx, entry, side, element)?;
                interface.elements[side as usize].push(id);
                interface.globals.push(id);
            }
        }
        let types = &self.llvm.types;
        let parameters = types.signature(self.llvm.function(entry.function).ty).unwrap_or_default().1;
        for (&parameter, (name, space)) in
            parameters.iter().zip([("payload", Space::Payload), ("attributes", Space::HitAttribute)])
        {
            let ty = self.ty(cx, types.pointee(parameter).unwrap_or(parameter))?;
            let id = cx.add_global(Global::new(name, ty.pointer(space), GlobalKind::Variable(None), Loc::default()));
            interface.parameters.push(Value::global(id));
            interface.globals.push(id);
        }
        Ok(interface)
    }

    fn element(&mut self, cx: &mut Context, entry: &dx::Entry, side: Side, element: &Element) -> Result<GlobalId> {
        let Some((scalar, norm)) = self.component(element.component).filter(|_| (1..=4).contains(&element.columns))
        else {
            return refuse("a signature element of an unknown type");
        };
        let is_boolean = element.kind == Semantic::IsFrontFace;
        let mut ty = Type::lanes_of(if is_boolean { Scalar::Bool } else { scalar }, element.columns.into());
        if element.rows != 1 || element.kind == Semantic::TessFactor {
            ty = cx.types.array(ty, element.rows);
        }
        let copies = match (entry.kind, side) {
            (ShaderKind::Geometry, Side::Input) if element.kind != Semantic::PrimitiveId => {
                entry.geometry.input.vertices()
            }
            (ShaderKind::Hull | ShaderKind::Domain, Side::Input) => Some(entry.tessellation.input_control_points),
            (ShaderKind::Hull, Side::Output) => Some(entry.tessellation.output_control_points),
            (ShaderKind::Mesh, Side::Output) => Some(entry.mesh.max_vertices),
            (ShaderKind::Mesh, Side::Patch) => Some(entry.mesh.max_primitives),
            _ => None,
        };
        let mut flags = match element.interpolation {
            Interpolation::Constant => VaryingFlags::FLAT,
            Interpolation::Centroid => VaryingFlags::CENTROID,
            Interpolation::Sample => VaryingFlags::SAMPLE,
            Interpolation::NoPerspective => VaryingFlags::NO_PERSPECTIVE,
            Interpolation::NoPerspectiveCentroid => VaryingFlags::NO_PERSPECTIVE | VaryingFlags::CENTROID,
            Interpolation::NoPerspectiveSample => VaryingFlags::NO_PERSPECTIVE | VaryingFlags::SAMPLE,
            _ => VaryingFlags::empty(),
        };
        flags.set(VaryingFlags::ARRAYED, copies.is_some());
        flags.set(
            if entry.kind == ShaderKind::Mesh { VaryingFlags::PER_PRIMITIVE } else { VaryingFlags::PER_PATCH },
            side == Side::Patch,
        );
        let varying = Varying {
            semantic: element.name.clone(),
            semantic_indices: element.indices.clone(),
            index_written: true,
            norm,
            builtin: SYSTEM_VALUES.iter().find(|row| row.1 == element.kind).map(|row| row.0),
            flags,
            stream: element.stream,
            ..Varying::default()
        };
        let is_input = side == Side::Input || side == Side::Patch && entry.kind == ShaderKind::Domain;
        let ty = copies.map_or(ty, |copies| cx.types.array(ty, copies)).pointer(if is_input {
            Space::Input
        } else {
            Space::Output
        });
        let name = format!("{}{}", element.name, element.indices.first().unwrap_or(&0));
        Ok(cx.add_global(Global::new(name, ty, GlobalKind::Varying(varying), Loc::default())))
    }

    pub(super) fn entry(&self, interface: Interface<'_>) -> Result<ir::Entry> {
        let source = interface.entry;
        let (Some(stage), Some(&function)) =
            (KINDS.iter().position(|&kind| kind == source.kind), self.functions.get(&source.function))
        else {
            return refuse("an entry point of an unknown kind");
        };
        let (stage, stated) = (Stage::ALL[stage], |number| (number != 0).then_some(number));
        let mut flags = EntryFlags::empty();
        flags.set(EntryFlags::EARLY_DEPTH_STENCIL, source.early_depth_stencil);
        flags.set(
            EntryFlags::WAVES_INCLUDE_HELPER_LANES,
            self.text_attribute(source.function, "waveops-include-helper-lanes").is_some(),
        );
        let (state, name) =
            (source.tessellation, source.name.strip_prefix("\u{1}?").and_then(|name| name.split('@').next()));
        Ok(ir::Entry {
            name: name.unwrap_or(&source.name).into(),
            link_name: name.map(|_| source.name.clone()),
            stage,
            function,
            interface: interface.globals,
            workgroup_size: source.kind.has_thread_groups().then_some(source.threads),
            wave_size: source.wave_size.map(|it| ir::WaveSize {
                min: it.min,
                max: stated(it.max),
                preferred: stated(it.preferred),
            }),
            flags,
            tessellation: matches!(stage, Stage::Hull | Stage::Domain).then(|| ir::Tessellation {
                domain: defined(ir::Domain::ALL, state.domain as usize),
                partitioning: defined(ir::Partitioning::ALL, state.partitioning as usize),
                output: defined(ir::TessellatorOutput::ALL, state.output as usize),
                input_control_points: state.input_control_points,
                output_control_points: state.output_control_points,
                max_factor: (stage == Stage::Hull).then_some(state.max_factor),
                patch_function: state.patch_function.and_then(|id| self.functions.get(&id).copied()),
            }),
            geometry: (stage == Stage::Geometry).then(|| geometry(source.geometry)),
            patch_points: (stage == Stage::Geometry && !INPUT_PRIMITIVES.contains(&source.geometry.input))
                .then(|| source.geometry.input.vertices().unwrap_or(0)),
            mesh: (stage == Stage::Mesh).then(|| ir::Mesh {
                output: Topology::ALL[source.mesh.output as usize],
                max_vertices: source.mesh.max_vertices,
                max_primitives: source.mesh.max_primitives,
            }),
            node: (stage == Stage::Node).then(|| super::node::state(&source.node)),
            root_signature: (!source.root_signature.is_empty())
                .then(|| root_signature(&source.root_signature))
                .transpose()?,
            ..ir::Entry::default()
        })
    }
}

fn root_signature(bytes: &[u8]) -> Result<RootSignature> {
    Ok(RootSignature { text: dx::RootSignature::from_bytes(bytes)?.to_string(), loc: Loc::default() })
}

/// The IR's variant for a number of DXIL's, in which 0 means undefined.
fn defined<T: Copy>(all: &[T], number: usize) -> Option<T> {
    all.get(number.checked_sub(1)?).copied()
}

fn geometry(state: dx::Geometry) -> ir::Geometry {
    let input = INPUT_PRIMITIVES.iter().position(|&known| known == state.input).unwrap_or(0);
    let output = match state.output {
        dx::Topology::LineStrip => Topology::Line,
        dx::Topology::TriangleStrip => Topology::Triangle,
        _ => Topology::Point,
    };
    ir::Geometry {
        input: Topology::ALL[input],
        output,
        max_vertices: state.max_vertices,
        instances: state.instances,
        streams: state.streams as u8,
    }
}

pub fn subobject(source: &dx::Subobject) -> Result<ir::Subobject> {
    let kind = source.kind.clone().convert(|bytes| root_signature(&bytes))?;
    Ok(ir::Subobject { name: source.name.clone(), kind, loc: Loc::default() })
}

impl Reader<'_, '_> {
    /// An input or output that no signature lists, declared on first use.
    fn unlisted(&mut self, role: Option<Builtin>, ty: Type, flags: VaryingFlags) -> Result<Value> {
        let Some(interface) = &mut self.interface else { return refuse("an input or output outside an entry point") };
        let cx = &mut *self.b.cx;
        let is_listed = |id: &&GlobalId| matches!(&cx.global(**id).kind, GlobalKind::Varying(it) if it.builtin == role && !it.flags.contains(VaryingFlags::ARRAYED));
        if let Some(&listed) =
            interface.elements[Side::Input as usize].iter().find(is_listed).filter(|_| role.is_some())
        {
            return Ok(Value::global(listed));
        }
        Ok(Value::global(*interface.unlisted.entry(role).or_insert_with(|| {
            let semantic = SYSTEM_VALUES.iter().find(|row| Some(row.0) == role).map_or("", |row| row.1.name());
            let varying = Varying {
                semantic: semantic.into(),
                semantic_indices: vec![0],
                builtin: role,
                flags,
                ..Varying::default()
            };
            let kind = if role.is_some() { GlobalKind::Varying(varying) } else { GlobalKind::Variable(None) };
            let id = cx.add_global(Global::new(role.map_or("payload", Builtin::name), ty, kind, Loc::default()));
            interface.globals.push(id);
            id
        })))
    }

    pub(super) fn mesh_payload(&mut self, pointer: dx::Value) -> Result<Value> {
        let llvm = self.unit.llvm;
        let ty = self.unit.ty(self.b.cx, llvm.types.pointee(llvm.type_in(self.body, pointer)).unwrap_or_default())?;
        self.unlisted(None, ty.pointer(Space::TaskPayload), VaryingFlags::empty())
    }

    pub(super) fn system_value(&mut self, builtin: Builtin, indices: &[dx::Value]) -> Result<Value> {
        let scalar = system_value_reader(builtin).map_or(Scalar::U32, |reader| reader.1);
        let (ty, indices) = (indexed_type(Type::scalar(scalar), 3, indices.len()), self.values(indices)?);
        let whole = if SYSTEM_VALUES.iter().any(|row| row.0 == builtin) {
            let input = self.unlisted(Some(builtin), ty.pointer(Space::Input), VaryingFlags::empty())?;
            let loaded = self.b.load(input);
            self.reinterpret(loaded, scalar)
        } else {
            let changes = matches!(builtin, Builtin::HelperLane | Builtin::RayCurrent);
            self.b.op_imm(if changes { Op::SystemState } else { Op::SystemValue }, ty, &[], builtin as u32)
        };
        Ok(self.indexed(whole, &indices))
    }

    pub(super) fn emit_indices(&mut self, args: &[dx::Value]) -> Result<()> {
        let mesh = self.interface.as_ref().map(|interface| interface.entry.mesh).unwrap_or_default();
        let indices = self.vector_of(&args[1..if mesh.output == dx::MeshTopology::Line { 3 } else { 4 }])?;
        let ty = self.b.cx.types.array(self.b.type_of(indices), mesh.max_primitives).pointer(Space::Output);
        let (output, primitive) =
            (self.unlisted(Some(Builtin::PrimitiveIndices), ty, VaryingFlags::ARRAYED)?, self.value(args[0])?);
        let pointer = self.b.access(output, primitive);
        self.b.store(pointer, indices);
        Ok(())
    }

    /// A load, a store or an evaluation of one scalar in a signature.
    pub(super) fn on_element(&mut self, inst: Inst, op: DxOp) -> Result<()> {
        use DxOp::*;
        let (args, scalar) = (self.body.arguments(inst), self.overload(inst, op)?);
        let side = match op {
            StoreOutput | StoreVertexOutput | LoadOutputControlPoint => Side::Output,
            StorePatchConstant | LoadPatchConstant | StorePrimitiveOutput => Side::Patch,
            _ => Side::Input,
        };
        let id = self.number(args[0])? as usize;
        let Some(&global) = self.interface.as_ref().and_then(|it| it.elements[side as usize].get(id)) else {
            return refuse("a signature element that is not declared");
        };
        let mut pointer = Value::global(global);
        if matches!(&self.b.cx.global(global).kind, GlobalKind::Varying(it) if it.flags.contains(VaryingFlags::ARRAYED))
        {
            let vertex = if op == StoreOutput {
                self.system_value(Builtin::OutputControlPoint, &[])?
            } else {
                self.value(args[args.len() - 1])?
            };
            pointer = self.b.access(pointer, vertex);
        }
        if self.b.cx.types.is_aggregate(self.b.type_of(pointer).pointee()) {
            let row = self.value(args[1])?;
            pointer = self.b.access(pointer, row);
        }
        if self.b.type_of(pointer).pointee().is_vector() {
            pointer = self.b.access_at(pointer, self.number(args[2])?);
        }
        let ty = self.b.type_of(pointer).pointee();
        let read = match op {
            LoadInput | LoadOutputControlPoint | LoadPatchConstant => self.b.load(pointer),
            EvalCentroid => self.b.op(Op::EvaluateAtCentroid, ty, &[pointer]),
            EvalSnapped | EvalSampleIndex | AttributeAtVertex => {
                let (op, to) = match op {
                    EvalSnapped => (Op::EvaluateAtOffset, Scalar::I32),
                    EvalSampleIndex => (Op::EvaluateAtSample, Scalar::U32),
                    _ => (Op::InputAtVertex, Scalar::U32),
                };
                let operand = self.vector_of(&args[3..])?;
                let operand = self.b.convert(operand, to);
                self.b.op(op, ty, &[pointer, operand])
            }
            _ => {
                let value = self.value(args[3])?;
                let value = self.reinterpret(value, ty.element().unwrap_or(scalar));
                self.b.store(pointer, value);
                return Ok(());
            }
        };
        let value = self.reinterpret(read, scalar);
        self.define(inst, value);
        Ok(())
    }
}
