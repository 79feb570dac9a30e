//! An entry's inputs and outputs as signature elements, and the copies between those and the module's variables.

use std::ops::Range;

use chiaro_ir::entry::Domain;
use chiaro_ir::varying::VaryingFlags;
use chiaro_ir::{
    Binding, Builder, Builtin, Context, Entry, Global, GlobalId, GlobalKind, HandleClass, HandleType, Inst, Member,
    Module, Op, Resource, Scalar, Shape, Space, Stage, StructType, Type, Value, Varying,
};
use chiaro_opt::rewrite;
use chiaro_source::{Loc, Result};
use chiaro_spirv_words::{Instruction, Kind, built_in, decoration, op, storage_class};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::read::declarations::Declarations;
use crate::read::notes::Subject;
use crate::read::{Id, unsupported};
use crate::write::scalar_of;

/// The most rows that a Direct3D signature has.
const MOST_ROWS: u32 = 32;

/// One signature element or system value, and the part of a variable that it stands for.
#[derive(Clone)]
pub(super) struct Port {
    pub is_output: bool,
    pub builtin: Option<Builtin>,
    pub flags: VaryingFlags,
    /// The length of the outer array, which counts vertices.
    pub vertices: Option<u32>,
    /// The element's global; a system value has none.
    pub global: Option<GlobalId>,
    variable: Value,
    /// The way from one vertex's value to the part.
    path: SmallVec<[u32; 2]>,
    /// The part's elements or lanes that the element holds, if it is not all of them as they are.
    scalars: Option<Range<u32>>,
    /// Locations come first, in order.
    pub order: (u32, u32),
}

pub(super) struct Finder<'a, 'b> {
    d: &'a Declarations<'a>,
    cx: &'b mut Context,
    entry: &'b Entry,
    /// The variables, and the members of blocks, that code mentions.
    used: FxHashSet<Subject>,
    location: u32,
    ports: Vec<Port>,
}

/// The built-in's meaning, and its semantic unless it is a system value.
fn meaning(number: u32, entry: &Entry) -> Option<(Builtin, Option<&'static str>)> {
    let has_mode = |mode| entry.modes.iter().any(|it| it.number == mode);
    let (builtin, semantic) = match number {
        built_in::Position | built_in::FragCoord => (Builtin::Position, "SV_Position"),
        built_in::ClipDistance => (Builtin::ClipDistance, "SV_ClipDistance"),
        built_in::CullDistance => (Builtin::CullDistance, "SV_CullDistance"),
        built_in::VertexIndex | built_in::VertexId => (Builtin::VertexIndex, "SV_VertexID"),
        built_in::InstanceIndex | built_in::InstanceId => (Builtin::InstanceIndex, "SV_InstanceID"),
        built_in::PrimitiveId => (Builtin::PrimitiveId, "SV_PrimitiveID"),
        built_in::InvocationId if entry.stage == Stage::Hull => {
            (Builtin::OutputControlPoint, "SV_OutputControlPointID")
        }
        built_in::InvocationId => (Builtin::GeometryInstance, "SV_GSInstanceID"),
        built_in::Layer => (Builtin::Layer, "SV_RenderTargetArrayIndex"),
        built_in::ViewportIndex => (Builtin::ViewportIndex, "SV_ViewportArrayIndex"),
        built_in::ViewIndex => (Builtin::ViewIndex, "SV_ViewID"),
        built_in::TessLevelOuter => (Builtin::TessFactor, "SV_TessFactor"),
        built_in::TessLevelInner => (Builtin::InsideTessFactor, "SV_InsideTessFactor"),
        built_in::TessCoord => (Builtin::DomainLocation, "SV_DomainLocation"),
        built_in::FrontFacing => (Builtin::FrontFacing, "SV_IsFrontFace"),
        built_in::SampleId => (Builtin::SampleIndex, "SV_SampleIndex"),
        built_in::SampleMask => (Builtin::Coverage, "SV_Coverage"),
        built_in::FragDepth if has_mode(chiaro_spirv_words::execution_mode::DepthGreater) => {
            (Builtin::DepthGreaterEqual, "SV_DepthGreaterEqual")
        }
        built_in::FragDepth if has_mode(chiaro_spirv_words::execution_mode::DepthLess) => {
            (Builtin::DepthLessEqual, "SV_DepthLessEqual")
        }
        built_in::FragDepth => (Builtin::Depth, "SV_Depth"),
        built_in::FragStencilRefEXT => (Builtin::StencilRef, "SV_StencilRef"),
        built_in::PrimitiveShadingRateKHR | built_in::ShadingRateKHR => (Builtin::ShadingRate, "SV_ShadingRate"),
        built_in::BaryCoordKHR => (Builtin::Barycentrics, "SV_Barycentrics"),
        built_in::GlobalInvocationId => (Builtin::DispatchThreadId, "SV_DispatchThreadID"),
        built_in::WorkgroupId => (Builtin::GroupId, "SV_GroupID"),
        built_in::LocalInvocationId => (Builtin::GroupThreadId, "SV_GroupThreadID"),
        built_in::LocalInvocationIndex => (Builtin::GroupIndex, "SV_GroupIndex"),
        built_in::SubgroupLocalInvocationId => return Some((Builtin::WaveLaneIndex, None)),
        built_in::PointCoord => return Some((Builtin::PointCoord, None)),
        built_in::NumWorkgroups => return Some((Builtin::GroupCount, None)),
        built_in::SubgroupSize => return Some((Builtin::WaveLaneCount, None)),
        built_in::HelperInvocation => return Some((Builtin::HelperLane, None)),
        _ => return None,
    };
    Some((builtin, Some(semantic)))
}

pub(super) fn find<'a>(
    d: &'a Declarations<'a>,
    cx: &mut Context,
    entry: &Entry,
    point: &Instruction,
) -> Result<Vec<Port>> {
    let mut finder = Finder { d, cx, entry, used: used_parts(d), location: 0, ports: Vec::new() };
    for id in d.words.ids(point).skip(1) {
        if matches!(d.words.def(id).arg(0), storage_class::Input | storage_class::Output) {
            finder.variable(id)?;
        }
    }
    finder.ports.sort_by_key(|port| port.order);
    Ok(finder.ports)
}

/// The variables that code uses whole, and the members of those that it only reaches into.
fn used_parts(d: &Declarations) -> FxHashSet<Subject> {
    let mut used = FxHashSet::default();
    for inst in d.bodies.iter().copied().flatten() {
        for id in d.words.ids(inst).filter(|&id| d.words.def(id).opcode == op::Variable) {
            let ty = d.type_of(id).arg(1);
            let index = d.words.def(inst.arg(if d.innermost(ty) == ty { 1 } else { 2 }));
            let picks =
                matches!(inst.opcode, op::AccessChain | op::InBoundsAccessChain) && index.opcode == op::Constant;
            let is_block = d.words.def(d.innermost(ty)).opcode == op::TypeStruct;
            used.insert(Subject(id, (picks && is_block).then(|| index.arg(0))));
        }
    }
    used
}

impl Finder<'_, '_> {
    fn variable(&mut self, id: Id) -> Result<()> {
        let (d, is_output) = (self.d, self.d.words.def(id).arg(0) == storage_class::Output);
        let mut ty = d.type_of(id).arg(1);
        let is_patch =
            d.notes.has(id, decoration::Patch) || d.notes.has(Subject(d.innermost(ty), Some(0)), decoration::Patch);
        let is_level = matches!(
            d.notes.number(id, decoration::BuiltIn),
            Some(built_in::TessLevelOuter | built_in::TessLevelInner)
        );
        let counts_vertices =
            matches!((self.entry.stage, is_output), (Stage::Hull, _) | (Stage::Domain | Stage::Geometry, false));
        let is_arrayed = counts_vertices && !is_patch && !is_level && d.innermost(ty) != ty;
        let vertices = self.cx.types.part_count(d.ty(ty)).filter(|_| is_arrayed);
        if is_arrayed {
            ty = d.words.def(ty).arg(0);
        }
        let mut flags = VaryingFlags::empty();
        flags.set(VaryingFlags::ARRAYED, is_arrayed);
        flags.set(VaryingFlags::PER_PATCH, is_level);
        let variable = d.values.get(id).unwrap_or(Value::ABSENT);
        let port = Port {
            is_output,
            builtin: None,
            flags,
            vertices,
            global: None,
            variable,
            path: SmallVec::new(),
            scalars: None,
            order: (0, 0),
        };
        self.part(id, id.into(), ty, port)
    }

    fn part(&mut self, variable: Id, subject: Subject, ty: Id, mut port: Port) -> Result<()> {
        let (d, inst) = (self.d, self.d.words.def(ty));
        for words in d.notes.all(subject) {
            match words[0] {
                decoration::Flat => port.flags |= VaryingFlags::FLAT,
                decoration::NoPerspective => port.flags |= VaryingFlags::NO_PERSPECTIVE,
                decoration::Centroid => port.flags |= VaryingFlags::CENTROID,
                decoration::Sample => port.flags |= VaryingFlags::SAMPLE,
                decoration::Invariant => port.flags |= VaryingFlags::INVARIANT | VaryingFlags::PRECISE,
                decoration::Patch if d.notes.number(subject, decoration::BuiltIn) != Some(built_in::TessCoord) => {
                    port.flags |= VaryingFlags::PER_PATCH
                }
                decoration::Location => self.location = words[1],
                decoration::Component => port.order.1 = words[1],
                decoration::PerVertexKHR => return unsupported("an input for each vertex of a pixel's triangle"),
                decoration::Stream if words[1] != 0 => return unsupported("a second stream"),
                _ => {}
            }
        }
        if let Some(number) = d.notes.number(subject, decoration::BuiltIn) {
            let is_used = [None, subject.1].iter().any(|&member| self.used.contains(&Subject(variable, member)));
            return self.builtin(number, is_used, d.ty(ty), port);
        }
        if d.words.def(d.innermost(ty)).opcode == op::TypeStruct {
            for index in 0..self.cx.types.part_count(d.ty(ty)).unwrap_or(0) {
                let is_member = inst.opcode == op::TypeStruct;
                let mut inner = port.clone();
                inner.path.push(index);
                self.part(
                    variable,
                    Subject(ty, Some(index)),
                    inst.arg(if is_member { index as usize } else { 0 }),
                    inner,
                )?;
            }
            return Ok(());
        }

        let (mut ty, mut rows) = (d.ty(ty), 1u32);
        let leaf = self.cx.types.innermost(ty);
        let whole = ty;
        while ty != leaf {
            rows = rows.saturating_mul(self.cx.types.part_count(ty).unwrap_or(u32::MAX));
            ty = self.cx.types.part(ty, 0);
        }
        rows = rows.saturating_mul(leaf.rows());
        let first = self.location.saturating_add(d.notes.number(subject, decoration::Index).unwrap_or(0));
        self.location = self.location.saturating_add(rows);
        if rows > MOST_ROWS || self.ports.len() > 16 * MOST_ROWS as usize || scalar_of(leaf).bits() == 64 {
            return unsupported(format_args!("the size of the input or output `{}`", d.notes.name(variable)));
        }
        let is_target = self.entry.stage == Stage::Pixel && port.is_output;
        let semantic = match port.order.1 {
            0 if is_target => "SV_Target",
            _ if is_target => return unsupported("a render target that starts past its first component"),
            component => ["TEXCOORD", "TEXCOORD_Y", "TEXCOORD_Z", "TEXCOORD_W"][component as usize % 4],
        };
        port.flags.set(VaryingFlags::ROW_MAJOR, leaf.is_matrix());
        (port.builtin, port.order.0) = (is_target.then_some(Builtin::Target), first);
        self.add(port, whole, semantic, first..first.saturating_add(rows));
        Ok(())
    }

    fn builtin(&mut self, number: u32, is_used: bool, ty: Type, mut port: Port) -> Result<()> {
        let is_level = matches!(number, built_in::TessLevelOuter | built_in::TessLevelInner);
        // Direct3D's points are one pixel wide.
        if !is_used && !is_level || number == built_in::PointSize {
            return Ok(());
        }
        let Some((builtin, semantic)) = meaning(number, self.entry) else {
            return unsupported(format_args!(
                "the built-in {}",
                Kind::BuiltIn.enumerant(number).map_or("used", |entry| entry.name())
            ));
        };
        (port.builtin, port.order) = (Some(builtin), (u32::MAX, builtin as u32));
        let Some(semantic) = semantic else {
            self.ports.push(port);
            return Ok(());
        };
        let domain = self.entry.tessellation.as_ref().and_then(|it| it.domain).unwrap_or(Domain::Triangle);
        let count = self.cx.types.part_count(ty).unwrap_or(1);
        let (element, rows, scalars) = match builtin {
            Builtin::ClipDistance | Builtin::CullDistance => {
                for (row, first) in (0..count.min(8)).step_by(4).enumerate() {
                    let (end, row) = (count.min(first + 4), row as u32);
                    let port = Port { scalars: Some(first..end), ..port.clone() };
                    self.add(port, Type::lanes_of(Scalar::F32, end - first), semantic, row..row + 1);
                }
                return Ok(());
            }
            Builtin::TessFactor | Builtin::InsideTessFactor => {
                let rows = [[2, 3, 4], [0, 1, 2]][usize::from(builtin == Builtin::InsideTessFactor)][domain as usize];
                if rows == 0 {
                    return Ok(());
                }
                (self.cx.types.array(Type::F32, rows), rows, Some(0..rows))
            }
            Builtin::DomainLocation if domain != Domain::Triangle => (Type::vector(Scalar::F32, 2), 1, Some(0..2)),
            Builtin::Coverage => (Type::U32, 1, Some(0..1)),
            _ if scalar_of(ty).is_signed() => (ty.with_element(Scalar::U32), 1, None),
            _ => (ty, 1, None),
        };
        self.add(Port { scalars, ..port }, element, semantic, 0..rows);
        Ok(())
    }

    fn add(&mut self, mut port: Port, ty: Type, semantic: &str, rows: Range<u32>) {
        let ty = port.vertices.map_or(ty, |count| self.cx.types.array(ty, count));
        let name = format!("{semantic}{}", rows.start);
        let varying = Varying {
            semantic: semantic.to_owned(),
            semantic_indices: rows.collect(),
            builtin: port.builtin,
            flags: port.flags,
            location: Some(port.order.0).filter(|&location| location != u32::MAX),
            component: Some(port.order.1).filter(|&component| port.builtin.is_none() && component != 0),
            ..Varying::default()
        };
        let space = if port.is_output { Space::Output } else { Space::Input };
        port.global = Some(self.cx.add_global(Global::new(
            name,
            ty.pointer(space),
            GlobalKind::Varying(varying),
            Loc::default(),
        )));
        self.ports.push(port);
    }
}

impl Port {
    /// The part of the module's variable.
    pub fn own(&self, b: &mut Builder<'_>, vertex: Option<Value>) -> Value {
        let one = vertex.map_or(self.variable, |vertex| b.access(self.variable, vertex));
        self.path.iter().fold(one, |pointer, &index| b.access_at(pointer, index))
    }

    /// Copies every vertex's value: to the element if `outward`, and otherwise from it.
    pub fn copy_all(&self, b: &mut Builder<'_>, outward: bool) {
        for index in 0..self.vertices.unwrap_or(1).min(MOST_ROWS) {
            let vertex = self.vertices.map(|_| b.u32(index));
            self.copy(b, vertex, outward);
        }
    }

    pub fn copy(&self, b: &mut Builder<'_>, vertex: Option<Value>, outward: bool) {
        let own = self.own(b, vertex);
        let Some(global) = self.global.map(Value::global) else {
            let value = match self.builtin.unwrap_or(Builtin::WaveLaneIndex) {
                // The centre of a point that is one pixel wide.
                Builtin::PointCoord => b.number(Type::vector(Scalar::F32, 2), 0.5),
                Builtin::GroupCount => group_count(b),
                builtin @ Builtin::HelperLane => b.op_imm(Op::SystemState, Type::BOOL, &[], builtin as u32),
                builtin => b.op_imm(Op::SystemValue, Type::U32, &[], builtin as u32),
            };
            return store_converted(b, own, value);
        };
        let element = vertex.map_or(global, |vertex| b.access(global, vertex));
        let is_scalar = b.type_of(element).pointee().is_scalar();
        let pairs: SmallVec<[(Value, Value); 4]> = match self.scalars.clone() {
            None => [(own, element)][..].into(),
            Some(range) => (0..)
                .zip(range)
                .map(|(lane, index)| {
                    (b.access_at(own, index), if is_scalar { element } else { b.access_at(element, lane) })
                })
                .collect(),
        };
        if self.builtin == Some(Builtin::DomainLocation) {
            let zero = b.cx.zero(b.type_of(own).pointee());
            b.store(own, zero);
        }
        for (own, element) in pairs {
            let (target, source) = if outward { (element, own) } else { (own, element) };
            if b.type_of(target).pointee() == b.type_of(source).pointee() {
                b.copy(target, source);
            } else {
                let value = b.load(source);
                store_converted(b, target, value);
            }
        }
    }
}

/// Direct3D does not tell a shader the size of its dispatch, so the host binds it beside the push constants.
fn group_count(b: &mut Builder<'_>) -> Value {
    const NAME: &str = "NumWorkgroups";
    let members = vec![Member { name: "count".into(), ty: Type::vector(Scalar::U32, 3), ..Member::default() }];
    let block = b.cx.types.new_struct(StructType { name: NAME.into(), members, ..StructType::default() });
    let ty = b.cx.types.handle(HandleType::new(HandleClass::Constant, Shape::Block, block));
    let binding = Binding { register: Some(1), space: Some(super::PUSH_CONSTANT_SPACE), ..Binding::default() };
    let kind = GlobalKind::Resource(Resource { binding, ..Resource::default() });
    let global = b.cx.add_global(Global::new(NAME, ty.pointer(Space::Handle), kind, Loc::default()));
    let handle = b.load(Value::global(global));
    let contents = b.contents(handle);
    let count = b.access_at(contents, 0);
    b.load(count)
}

/// Makes each read of the pixel's position as a system value a read of the input, which is added if there is none.
pub(super) fn supply_position(module: &mut Module, ports: &[Port], entry: &mut Entry) {
    let is_read = |inst: &Inst| (inst.op, inst.imm) == (Op::SystemValue, Builtin::Position as u32);
    let mut input = ports.iter().find(|port| port.builtin == Some(Builtin::Position)).and_then(|port| port.global);
    for func in module.functions.iter_mut().filter(|func| func.insts.iter().any(is_read)) {
        let input = *input.get_or_insert_with(|| {
            let varying = Varying {
                semantic: "SV_Position".into(),
                semantic_indices: vec![0],
                builtin: Some(Builtin::Position),
                ..Varying::default()
            };
            let ty = Type::vector(Scalar::F32, 4).pointer(Space::Input);
            let global =
                module.cx.add_global(Global::new("SV_Position0", ty, GlobalKind::Varying(varying), Loc::default()));
            entry.interface.push(global);
            global
        });
        rewrite(&mut module.cx, func, false, |r, value| {
            is_read(r.old.inst(value)).then(|| r.b.load(Value::global(input)))
        });
    }
}

pub(super) fn store_converted(b: &mut Builder<'_>, target: Value, value: Value) {
    let value = b.convert(value, scalar_of(b.type_of(target).pointee()));
    b.store(target, value);
}
