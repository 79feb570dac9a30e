//! Resolves pointers. An access chain builds nothing: each load, store or atomic works out its own address.

use chiaro_dxil_module::DxOp;
use chiaro_ir::immediate::Combine;
use chiaro_ir::{Context, Flags, Function, Op, Scalar, Space, Stage, Type, Value};
use chiaro_opt::{Tree, Values, root_of};
use chiaro_source::Result;
use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

use super::arithmetic::scalar_of;
use super::demand::{Demand, scalar_count};
use super::{Lanes, Selector, lane_type, passed_type, signless};
use crate::native::ATOMICS;
use crate::target::Target;

/// An old pointer that is not an `access`, and the steps from it.
#[derive(Clone)]
pub struct Place {
    pub root: Value,
    pub space: Space,
    pub steps: SmallVec<[Step; 4]>,
    /// The type at the end of the steps.
    pub ty: Type,
    pub is_non_uniform: bool,
}

#[derive(Clone, Copy)]
pub struct Step {
    /// What is indexed.
    pub of: Type,
    pub index: Value,
    pub constant: Option<u32>,
}

impl Place {
    /// The place without its last step, and that step.
    fn parent(&self) -> (Place, Step) {
        let mut parent = self.clone();
        let step = parent.steps.pop().expect("the place has a step");
        parent.ty = step.of;
        (parent, step)
    }
}

/// A sum whose constant part is kept apart, so that neighbouring addresses share the rest.
#[derive(Clone, Copy, Default)]
pub struct Offset {
    pub dynamic: Option<Value>,
    pub constant: u32,
}

pub fn is_address(op: Op) -> bool {
    matches!(op, Op::Access | Op::Contents | Op::RawAddress | Op::TexelAddress | Op::NodeRecord)
}

/// The variables and globals that an instruction takes whole, or that hold handles.
pub fn escaping_roots(cx: &Context, func: &Function) -> std::vec::IntoIter<Value> {
    let mut roots = Vec::new();
    for (value, inst) in func.values().zip(&func.insts) {
        let moves_handle = || {
            let pointer = cx.type_of(func, func.args(value)[0]);
            pointer.space() != Some(Space::Handle) && cx.types.as_handle(pointer.pointee()).is_some()
        };
        let pointers = match inst.op {
            Op::Call | Op::TraceRay | Op::ReportHit | Op::CallShader | Op::DispatchMesh => func.args(value),
            Op::Load | Op::Store if moves_handle() => &func.args(value)[..1],
            _ => continue,
        };
        roots.extend(pointers.iter().map(|&pointer| root_of(func, pointer)));
    }
    roots.into_iter()
}

/// The parameters and the arguments of a function that point to matrices with contiguous rows.
pub fn row_major_roots(functions: &[Function], func: &Function) -> FxHashSet<Value> {
    let calls = func.values().filter(|&value| func.inst(value).op == Op::Call);
    let passed = calls
        .flat_map(|call| functions[func.inst(call).imm as usize].params.iter().zip(func.args(call).iter().copied()));
    let pairs = func.params.iter().zip(func.values()).chain(passed);
    pairs.filter(|(param, _)| param.row_major).map(|(_, pointer)| root_of(func, pointer)).collect()
}

/// Which values are computed from a `non_uniform` index.
pub fn find_non_uniform(func: &Function) -> Vec<bool> {
    let (tree, mut marked) = (Tree::new(func), vec![false; func.insts.len()]);
    // The second round sees what loops carry back.
    for value in func.values().chain(func.values()) {
        let is_marked = |arg: Value| arg.is_inst() && marked[arg.index()];
        marked[value.index()] = match func.inst(value).op {
            Op::NonUniform => true,
            Op::Param | Op::Result => tree.incoming(func, value).any(is_marked),
            op => super::arithmetic::is_arithmetic(op) && func.args(value).iter().copied().any(is_marked),
        };
    }
    marked
}

/// What memory holds for a scalar.
pub fn stored(scalar: Scalar) -> Scalar {
    if scalar == Scalar::Bool { Scalar::U32 } else { signless(scalar) }
}

impl Selector<'_, '_> {
    pub(super) fn place(&mut self, pointer: Value) -> Result<Place> {
        let ty = self.r.old_type(pointer);
        let space = ty.space().expect("the operand is a pointer");
        let mut place = Place { root: pointer, space, steps: SmallVec::new(), ty: ty.pointee(), is_non_uniform: false };
        while let Some(&[base, old_index]) = self.old.args_of(Op::Access, place.root) {
            let index = self.scalar(old_index);
            let constant = self.r.b.cx.constants.bits(index).map(|bits| bits as u32);
            place.steps.push(Step { of: self.r.old_type(base).pointee(), index, constant });
            place.is_non_uniform |= self.is_non_uniform(old_index);
            place.root = base;
        }
        place.steps.reverse();
        let is_in_resource = matches!(space, Space::Uniform | Space::ReadOnlyStorage | Space::Storage | Space::Texel);
        if is_in_resource && !self.old.definition(place.root).is_some_and(|root| is_address(root.op)) {
            return self.unsupported("a pointer into a buffer that does not lead back to one resource");
        }
        Ok(place)
    }

    pub(super) fn is_non_uniform(&self, old: Value) -> bool {
        old.is_inst() && self.non_uniform.get(old.index()) == Some(&true)
    }

    /// Adds `stride` for each unit of a step's index.
    pub(super) fn advance(&mut self, offset: &mut Offset, step: Step, stride: u32) {
        if let Some(index) = step.constant {
            offset.constant = offset.constant.wrapping_add(index.wrapping_mul(stride));
            return;
        }
        let (stride, b) = (self.u32(stride), &mut self.r.b);
        let scaled = b.apply(Op::IMul, &[step.index, stride]);
        offset.dynamic = Some(offset.dynamic.map_or(scaled, |sum| b.apply(Op::IAdd, &[sum, scaled])));
    }

    pub(super) fn offset_value(&mut self, offset: Offset, extra: u32) -> Value {
        let constant = self.u32(offset.constant.wrapping_add(extra));
        offset.dynamic.map_or(constant, |dynamic| self.r.b.apply(Op::IAdd, &[dynamic, constant]))
    }

    fn is_whole(&self, place: &Place) -> bool {
        match place.space {
            Space::Payload | Space::HitAttribute | Space::TaskPayload | Space::NodeRecord => true,
            Space::Function | Space::Private | Space::Constant | Space::Workgroup => {
                self.old.args_of(Op::Param, place.root).is_some()
                    || self.whole_locals.contains(&place.root)
                    || self.unit.whole_globals.contains(&place.root)
            }
            _ => false,
        }
    }

    /// Whether the place is a vector of numbers that LLVM's memory holds as one.
    fn is_native_vector(&self, place: &Place) -> bool {
        let is_native = self.unit.options.library && self.stage != Some(Stage::Amplification);
        is_native
            && matches!(place.space, Space::Function | Space::Payload | Space::HitAttribute)
            && self.is_whole(place)
            && place.ty.is_vector()
            && place.ty.element() != Some(Scalar::Bool)
            && !place.steps.iter().any(|step| step.of.is_matrix())
    }

    fn vector_pointer(&mut self, place: &Place) -> Value {
        let indices: Lanes = place.steps.iter().map(|step| step.index).collect();
        self.member(place, passed_type(place.ty), &indices)
    }

    /// Whether the place picks a lane or a row by an index that its memory cannot take.
    fn needs_choice(&self, place: &Place) -> bool {
        let in_registers = matches!(place.space, Space::Uniform | Space::Input | Space::Output);
        let by_lanes =
            matches!(place.space, Space::Function | Space::Private | Space::Constant) && !self.is_whole(place);
        let is_target = place.space == Space::Output && self.stage == Some(Stage::Pixel);
        let is_chosen = |step: &Step| {
            let is_register = || place.space == Space::Uniform && step.of.is_matrix() && self.is_row_major(place);
            is_target || in_registers && step.of.is_numeric() && !is_register() || by_lanes && step.of.is_vector()
        };
        place.steps.iter().any(|step| step.constant.is_none() && is_chosen(step))
    }

    /// Whether the innermost member on the way to a place holds matrices by rows.
    fn is_row_major(&self, place: &Place) -> bool {
        let member = |step: &Step| self.r.b.cx.types.as_struct(step.of)?.members.get(step.constant? as usize);
        place.steps.iter().rev().find_map(member).is_some_and(|member| member.row_major)
    }

    pub(super) fn variable(&mut self, var: Value) -> Result<Lanes> {
        if self.whole_locals.contains(&var) {
            let (whole, mut place) = (self.r.b.op(Op::Var, self.old.inst(var).ty, &[]), self.place(var)?);
            self.define(var, &[whole]);
            return self.allocate_whole(&mut place).map(|()| smallvec![whole]);
        }
        self.declare_local(var).map(|()| Lanes::new())
    }

    pub(super) fn load(&mut self, pointer: Value, demand: Demand, with_status: bool) -> Result<Lanes> {
        let place = self.place(pointer)?;
        if self.is_query(place.ty) {
            return Ok(smallvec![self.query(pointer)?]);
        }
        if with_status {
            return Ok(self.load_buffer(&place, Demand::ALL, true));
        }
        self.load_place(&place, demand)
    }

    fn load_place(&mut self, place: &Place, demand: Demand) -> Result<Lanes> {
        if self.needs_choice(place) && place.steps.last().is_some_and(|step| step.of.is_numeric()) {
            let (parent, step) = place.parent();
            let lanes = self.load_place(&parent, Demand::ALL)?;
            return Ok(self.choose(&lanes, scalar_count(place.ty) as usize, step.index));
        }
        let is_handle = self.r.b.cx.types.as_handle(place.ty).is_some();
        match place.space {
            Space::Handle if is_handle => Ok(smallvec![self.resource_handle(place)?]),
            _ if is_handle && self.is_whole(place) => {
                let pointer = self.member_pointer(place, 0)?;
                Ok(smallvec![self.target(Op::TargetRead, Target::LoadHandle, place.ty, &[pointer])])
            }
            _ if !place.ty.is_numeric() => self.unsupported("loading a value of this type from memory"),
            Space::Uniform => Ok(self.load_constant_buffer(place, demand)),
            Space::ReadOnlyStorage | Space::Storage => Ok(self.load_buffer(place, demand, false)),
            Space::Input | Space::Output => self.load_varying(place, demand),
            _ if self.is_native_vector(place) && (0..place.ty.lanes()).filter(|&lane| demand.has(lane)).count() > 1 => {
                let pointer = self.vector_pointer(place);
                let vector = self.r.b.load(pointer);
                Ok(self.unpack(vector))
            }
            _ => (0..scalar_count(place.ty))
                .map(|lane| {
                    if !demand.has(lane) {
                        return Ok(self.undef(lane_type(place.ty)));
                    }
                    let pointer = self.scalar_pointer(place, lane)?;
                    let value = self.r.b.load(pointer);
                    Ok(self.r.b.convert(value, signless(scalar_of(place.ty))))
                })
                .collect(),
        }
    }

    pub(super) fn store(&mut self, pointer: Value, lanes: &[Value]) -> Result<()> {
        let place = self.place(pointer)?;
        self.store_place(&place, lanes)
    }

    fn store_place(&mut self, place: &Place, lanes: &[Value]) -> Result<()> {
        if self.needs_choice(place) {
            return self.store_by_cases(place, lanes);
        }
        match place.space {
            _ if self.r.b.cx.types.as_handle(place.ty).is_some() && self.is_whole(place) => {
                let pointer = self.member_pointer(place, 0)?;
                self.target(Op::TargetWrite, Target::StoreHandle, Type::VOID, &[pointer, lanes[0]]);
            }
            _ if self.is_query(place.ty) && lanes[0].is_constant() => {
                return self.unsupported("a ray query with no value");
            }
            _ if self.is_query(place.ty) && place.space == Space::Function => {
                let pointer = self.scalar_pointer(place, 0)?;
                self.r.b.store(pointer, lanes[0]);
            }
            _ if !place.ty.is_numeric() => return self.unsupported("storing a value of this type in memory"),
            Space::Storage => self.store_buffer(place, lanes),
            Space::Output => self.store_varying(place, lanes)?,
            _ if self.is_native_vector(place) && !lanes.iter().any(|&lane| self.r.b.cx.constants.is_undef(lane)) => {
                let (pointer, ty) = (self.vector_pointer(place), passed_type(place.ty));
                let vector = self.target(Op::Target, Target::Vector, ty, lanes);
                self.r.b.store(pointer, vector);
            }
            _ => {
                for (&lane, index) in lanes.iter().zip(0..) {
                    if !self.r.b.cx.constants.is_undef(lane) {
                        let pointer = self.scalar_pointer(place, index)?;
                        let value = self.r.b.convert(lane, stored(scalar_of(place.ty)));
                        self.r.b.store(pointer, value);
                    }
                }
            }
        }
        Ok(())
    }

    /// Stores under a branch for each value that the innermost dynamic index can have.
    fn store_by_cases(&mut self, place: &Place, lanes: &[Value]) -> Result<()> {
        let at = place.steps.iter().rposition(|step| step.constant.is_none()).expect("an index is dynamic");
        let (step, mut case) = (place.steps[at], place.clone());
        for number in 0..self.r.b.cx.types.part_count(step.of).unwrap_or(0) {
            case.steps[at] = Step { index: self.u32(number), constant: Some(number), ..step };
            let is_chosen = self.equals(step.index, number);
            self.r.b.begin_if(is_chosen, Flags::empty());
            self.store_place(&case, lanes)?;
            self.r.b.end(&[]);
        }
        Ok(())
    }

    pub(super) fn atomic(&mut self, atomic: Value) -> Result<Lanes> {
        let (inst, args) = (self.old.inst(atomic), self.old.args(atomic));
        let (place, scalar) = (self.place(args[0])?, signless(scalar_of(inst.ty)));
        let combine = (inst.op == Op::Atomic).then(|| Combine::from_imm(inst.imm));
        let code = match combine {
            Some(combine) if scalar.is_float() && combine != Combine::Exchange => None,
            Some(combine) => ATOMICS.iter().position(|&known| known == combine),
            None => Some(0),
        };
        let Some(code) = code else { return self.unsupported("this atomic operation") };
        let (values, ty) = (self.flattened(&args[1..]), Type::scalar(scalar.unsigned()));
        let values = self.repack(&values, scalar, scalar.unsigned());
        let mut operands = Values::new();
        let old = if let Space::Storage | Space::Texel = place.space {
            let (handle, coordinates) = self.atomic_address(&place);
            operands.push(handle);
            operands.extend(combine.map(|_| self.u32(code as u32)));
            operands.extend(coordinates.into_iter().chain(values));
            self.dx(if combine.is_some() { DxOp::AtomicBinOp } else { DxOp::AtomicCompareExchange }, ty, &operands)
        } else {
            operands.push(self.scalar_pointer(&place, 0)?);
            operands.extend(values);
            self.r.b.op_imm(inst.op, ty, &operands, inst.imm)
        };
        Ok(self.repack(&[old], scalar.unsigned(), scalar))
    }

    pub(super) fn scalar_pointer(&mut self, place: &Place, lane: u32) -> Result<Value> {
        match place.space {
            _ if self.is_whole(place) => self.member_pointer(place, lane),
            Space::Function | Space::Private | Space::Constant | Space::Workgroup => self.flat_pointer(place, lane),
            _ => self.unsupported("this kind of memory access"),
        }
    }

    /// The pointer that a call or a ray-tracing operation is given.
    pub(super) fn whole_pointer(&mut self, pointer: Value) -> Result<Value> {
        let place = self.place(pointer)?;
        if !self.is_whole(&place) || place.steps.iter().any(|step| step.of.is_numeric()) {
            return self.unsupported("passing this kind of memory by reference");
        }
        let indices: Lanes = place.steps.iter().map(|step| step.index).collect();
        Ok(self.member(&place, place.ty, &indices))
    }

    /// A pointer to one scalar, or a handle, in memory that keeps its type. A matrix takes one index, in memory order.
    fn member_pointer(&mut self, place: &Place, lane: u32) -> Result<Value> {
        let (mut indices, mut row_major) = (Lanes::new(), self.row_major_roots.contains(&place.root));
        for step in place.steps.iter().filter(|step| !step.of.is_numeric()) {
            if let (Some(definition), Some(member)) = (self.r.b.cx.types.as_struct(step.of), step.constant) {
                row_major = definition.members[member as usize].row_major;
            }
            indices.push(step.index);
        }
        let inner = &place.steps[indices.len()..];
        let numeric = inner.first().map_or(place.ty, |step| step.of);
        if numeric.is_numeric() && !numeric.is_scalar() {
            let (row_stride, lane_stride) = if row_major { (numeric.lanes(), 1) } else { (1, numeric.rows()) };
            let mut offset = Offset::default();
            for &step in inner {
                self.advance(&mut offset, step, if step.of.is_matrix() { row_stride } else { lane_stride });
            }
            let (row, column) = (lane / place.ty.lanes(), lane % place.ty.lanes());
            indices.push(self.offset_value(offset, row * row_stride + column * lane_stride));
        }
        let scalar = place.ty.element().or(self.is_query(place.ty).then_some(Scalar::U32));
        let ty = scalar.map_or(place.ty, |scalar| Type::scalar(stored(scalar)));
        Ok(self.member(place, ty, &indices))
    }

    fn member(&mut self, place: &Place, ty: Type, indices: &[Value]) -> Value {
        let root = match self.old.args_of(Op::NodeRecord, place.root) {
            Some(args) => {
                let args = self.flattened(args);
                self.dx(DxOp::GetNodeRecordPtr, self.old.inst(place.root).ty, &args)
            }
            None => self.scalar(place.root),
        };
        let args: Values = std::iter::once(root).chain(indices.iter().copied()).collect();
        if indices.is_empty() && self.r.b.type_of(root).pointee() == ty {
            return root;
        }
        self.target(Op::Target, Target::Member, ty.pointer(place.space), &args)
    }
}
