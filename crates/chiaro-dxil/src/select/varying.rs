//! Inputs and outputs, one scalar at a time.

use chiaro_dxil_module::DxOp;
use chiaro_ir::varying::VaryingFlags;
use chiaro_ir::{Builtin, GlobalKind, Op, Scalar, Space, Stage, Type, Value};
use chiaro_opt::Values;
use chiaro_source::Result;
use smallvec::SmallVec;

use super::arithmetic::scalar_of;
use super::demand::{Demand, scalar_count};
use super::place::{Offset, Place, stored};
use super::{Lanes, Selector, lane_type, signless};

/// Where a numeric value lies in a signature.
struct Location {
    builtin: Option<Builtin>,
    flags: VaryingFlags,
    /// Absent for a system value that no signature lists.
    element: Value,
    /// The vertex, control point or primitive, if the varying has one for each.
    vertex: Value,
    row: Offset,
    /// The further rows to each scalar, and its column.
    scalars: SmallVec<[(u32, u32); 4]>,
}

impl Selector<'_, '_> {
    fn location(&mut self, place: &Place) -> Result<Location> {
        let id = place.root.as_global();
        let Some(GlobalKind::Varying(varying)) = id.map(|id| &self.r.b.cx.global(id).kind) else {
            return self.unsupported("this use of an input or output");
        };
        let (builtin, flags, mut steps) = (varying.builtin, varying.flags, &place.steps[..]);
        let element = id.and_then(|id| self.unit.elements.get(&id)).map_or(Value::ABSENT, |&id| self.r.b.u32(id));
        let mut vertex = Value::ABSENT;
        if let (true, [first, rest @ ..]) = (flags.contains(VaryingFlags::ARRAYED), steps) {
            (vertex, steps) = (first.index, rest);
        }
        let (arrays, inner) = steps.split_at(steps.iter().take_while(|step| !step.of.is_numeric()).count());
        let numeric = inner.first().map_or(place.ty, |step| step.of);
        let is_transposed = numeric.is_matrix() && !flags.contains(VaryingFlags::ROW_MAJOR);
        let (mut row, mut stride) = (Offset::default(), if is_transposed { numeric.lanes() } else { numeric.rows() });
        for &step in arrays.iter().rev() {
            self.advance(&mut row, step, stride);
            stride = stride.wrapping_mul(self.r.b.cx.types.part_count(step.of).unwrap_or(1));
        }
        let fixed =
            |of_matrix| inner.iter().find(|step| step.of.is_matrix() == of_matrix).and_then(|step| step.constant);
        let position = |index: u32| {
            let row = fixed(true).unwrap_or(index / place.ty.lanes());
            let lane = fixed(false).unwrap_or(index % place.ty.lanes());
            if is_transposed { (lane, row) } else { (row, lane) }
        };
        let scalars = (0..scalar_count(place.ty)).map(position).collect();
        Ok(Location { builtin, flags, element, vertex, row, scalars })
    }

    /// The element, row and column of one scalar.
    fn operands(&mut self, at: &Location, index: usize) -> Values {
        let (row, column) = at.scalars[index];
        Values::from_slice(&[at.element, self.offset_value(at.row, row), self.u32(column)])
    }

    /// Reads the lanes in demand with an operation that takes `extra` after the column.
    fn read_varying(&mut self, op: DxOp, ty: Type, at: &Location, extra: &[Value], demand: Demand) -> Lanes {
        let read = |index: usize| {
            if !demand.has(index as u32) {
                return self.undef(lane_type(ty));
            }
            let mut operands = self.operands(at, index);
            operands.extend_from_slice(extra);
            let value = self.dx(op, Type::scalar(stored(scalar_of(ty))), &operands);
            self.r.b.convert(value, signless(scalar_of(ty)))
        };
        (0..at.scalars.len()).map(read).collect()
    }

    pub(super) fn load_varying(&mut self, place: &Place, demand: Demand) -> Result<Lanes> {
        let at = self.location(place)?;
        if place.space == Space::Output {
            if self.stage != Some(Stage::Hull) || at.vertex == Value::ABSENT {
                return self.unsupported("reading an output");
            }
            return Ok(self.read_varying(DxOp::LoadOutputControlPoint, place.ty, &at, &[at.vertex], demand));
        }
        if let Some(builtin) = at.builtin.filter(|&builtin| self.is_read_by_operation(builtin, &at)) {
            let read = |&(row, column): &(u32, u32)| {
                let value = self.system_scalar(builtin, 0, column + row + at.row.constant)?;
                let (from, to) = (scalar_of(self.r.b.type_of(value)), scalar_of(place.ty));
                Ok(self.convert(value, from, to))
            };
            return at.scalars.iter().map(read).collect();
        }
        Ok(match self.stage == Some(Stage::Domain) && at.vertex == Value::ABSENT {
            true => self.read_varying(DxOp::LoadPatchConstant, place.ty, &at, &[], demand),
            false => self.read_varying(DxOp::LoadInput, place.ty, &at, &[at.vertex], demand),
        })
    }

    fn is_read_by_operation(&self, builtin: Builtin, at: &Location) -> bool {
        match builtin {
            Builtin::SampleIndex => self.stage == Some(Stage::Pixel),
            Builtin::PrimitiveId if self.stage == Some(Stage::Geometry) => at.vertex == Value::ABSENT,
            _ => at.element == Value::ABSENT,
        }
    }

    pub(super) fn store_varying(&mut self, place: &Place, lanes: &[Value]) -> Result<()> {
        let at = self.location(place)?;
        if at.builtin == Some(Builtin::PrimitiveIndices) {
            if place.steps.len() > 1 {
                return self.unsupported("writing only some of a primitive's indices");
            }
            let mut operands = Values::from_slice(lanes);
            operands.insert(0, at.vertex);
            operands.resize(4, self.u32(0));
            return self.dx_void(DxOp::EmitIndices, &operands).map(drop);
        }
        let op = match self.stage {
            Some(Stage::Mesh) if at.flags.contains(VaryingFlags::PER_PRIMITIVE) => DxOp::StorePrimitiveOutput,
            Some(Stage::Mesh) => DxOp::StoreVertexOutput,
            Some(Stage::Hull) if at.vertex == Value::ABSENT => DxOp::StorePatchConstant,
            _ => DxOp::StoreOutput,
        };
        for (index, &lane) in lanes.iter().enumerate() {
            if !self.r.b.cx.constants.is_undef(lane) {
                let mut operands = self.operands(&at, index);
                operands.push(self.r.b.convert(lane, stored(scalar_of(place.ty))));
                operands.extend((self.stage == Some(Stage::Mesh)).then_some(at.vertex));
                self.dx(op, Type::VOID, &operands);
            }
        }
        Ok(())
    }

    pub(super) fn evaluate(&mut self, value: Value, demand: Demand) -> Result<Lanes> {
        let (inst, args) = (self.old.inst(value), self.old.args(value));
        let place = self.place(args[0])?;
        if place.steps.iter().any(|step| step.of.is_numeric() && step.constant.is_none()) {
            return self.unsupported("evaluating a lane of an input that is chosen at run time");
        }
        let (at, mut extra) = (self.location(&place)?, self.flattened(&args[1..]));
        let op = match inst.op {
            Op::EvaluateAtCentroid => DxOp::EvalCentroid,
            Op::EvaluateAtSample => DxOp::EvalSampleIndex,
            Op::EvaluateAtOffset => DxOp::EvalSnapped,
            _ => DxOp::AttributeAtVertex,
        };
        for operand in &mut extra {
            let b = &mut self.r.b;
            if b.type_of(*operand) == Type::F32 {
                let sixteen = b.number(Type::F32, 16.0);
                let sixteenths = b.apply(Op::FMul, &[*operand, sixteen]);
                *operand = b.op(Op::FToS, Type::U32, &[sixteenths]);
            } else if op == DxOp::AttributeAtVertex {
                *operand = b.convert(*operand, Scalar::U8);
            }
        }
        Ok(self.read_varying(op, place.ty, &at, &extra, demand))
    }
}
