//! Pointers, loads, stores, atomics and barriers.
//!
//! A pointer is a [`Place`], and costs nothing until it is used: then it is one access chain. Where the variable's type
//! differs from the IR's, as with booleans in buffers and many built-ins, loads and stores convert.

use chiaro_ir::immediate::{Barrier, Combine};
use chiaro_ir::module::STORAGE_CLASS;
use chiaro_ir::{Flags, GlobalId, GlobalKind, Inst, Op, Scalar, Space, Stage, Type, TypeKind, Value};
use chiaro_spirv_words::{capability, decoration, memory_access, memory_semantics, op, scope, storage_class};
use smallvec::{SmallVec, smallvec};

use super::code::Operands;
use super::composites::is_its_part;
use super::types::{Form, is_native_matrix, is_two_dimensional, scalar_of, widened};
use super::{Id, Writer};

#[derive(Clone, Debug)]
pub(super) struct Place {
    pub base: Id,
    pub indices: SmallVec<[Id; 4]>,
    pub class: u32,
    pub form: Form,
    /// What the IR sees here.
    pub ty: Type,
    /// What the indices lead to.
    pub stored: Type,
    pub step: Step,
    pub non_uniform: bool,
    pub coherent: bool,
    pub volatile: bool,
}

/// What the next index means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Step {
    Plain,
    /// The next index is plain, but this struct is a block, whose type no value has.
    Block(Id),
    /// This is a row of a matrix that is kept as an array of columns.
    Row(Id),
    /// The scalars here lie in one array, from this index on.
    Flat(Index),
    /// The next index is plain, and after it the scalars lie in one array, from this index on.
    ThenFlat(u32),
    /// Each member is a variable of its own, from this index of `Writer::task_members` on.
    Members(u32),
}

/// An index that is being summed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Index {
    pub dynamic: Id,
    pub constant: u32,
}

/// An index as the IR gives it.
#[derive(Clone, Copy)]
enum Pick {
    Constant(u32),
    Dynamic(Id),
}

impl Writer<'_> {
    pub(super) fn memory(&mut self, inst: Inst, args: &[Value]) -> u32 {
        match inst.op {
            Op::Var => {
                let place = self.local_place(inst.ty.pointee());
                self.add_place(place)
            }
            Op::Access | Op::Load if self.type_of(args[0]).space() == Some(Space::Handle) => {
                self.descriptor_step(inst, args)
            }
            Op::Access => {
                let (place, pick) = (self.place_of(args[0]), self.pick(args[1]));
                let mut place = self.step(place, pick);
                place.non_uniform |= self.carried.is_some() && self.is_non_uniform(args[1]);
                self.add_place(place)
            }
            Op::Load | Op::Store => {
                let mut place = self.place_of(args[0]);
                place.volatile |= inst.flags.contains(Flags::COHERENT);
                if inst.op == Op::Load {
                    return self.load(&place, inst.imm);
                }
                let value = self.stored_value(args[1]);
                self.store(&place, value, inst.imm);
                0
            }
            Op::Copy => {
                let (target, source) = (self.place_of(args[0]), self.place_of(args[1]));
                self.copy(&target, &source);
                0
            }
            Op::Atomic | Op::AtomicCompareExchange => self.atomic(inst, args),
            Op::Barrier => {
                self.barrier(Barrier::from_bits_retain(inst.imm), args[0] != Value::ABSENT);
                0
            }
            Op::Dereference => self.dereference(inst.ty.pointee(), args[0]),
            _ => self.unsupported("the residency status of a buffer"),
        }
    }

    pub(super) fn place(&mut self, base: Id, class: u32, ty: Type, form: Form) -> Place {
        let (stored, indices) = (self.physical(ty, form), SmallVec::new());
        Place {
            base,
            indices,
            class,
            form,
            ty,
            stored,
            step: Step::Plain,
            non_uniform: false,
            coherent: false,
            volatile: false,
        }
    }

    pub(super) fn local_place(&mut self, ty: Type) -> Place {
        let pointee = self.ty(ty);
        let local = self.local(pointee);
        if self.cx.types.innermost(ty).element().is_some_and(Scalar::is_min_precision) {
            self.code.mark(local, decoration::RelaxedPrecision);
        }
        if self.is_address(self.cx.types.innermost(ty)) {
            self.code.mark(local, decoration::AliasedPointer);
        }
        self.place(local, storage_class::Function, ty, Form::Logical)
    }

    pub(super) fn add_place(&mut self, place: Place) -> u32 {
        self.places.push(place);
        self.places.len() as u32 - 1
    }

    pub(super) fn place_of(&mut self, pointer: Value) -> Place {
        match pointer.as_global() {
            Some(global) => self.global_place(global),
            None if pointer.is_inst() => self.places[self.values[pointer.index()] as usize].clone(),
            None => {
                let base = self.unsupported("the use of an undefined pointer");
                self.place(base, storage_class::Function, self.type_of(pointer).pointee(), Form::Logical)
            }
        }
    }

    pub(super) fn global_place(&mut self, global: GlobalId) -> Place {
        if let Some(place) = self.variables.get(&global) {
            return place.clone();
        }
        let declared = self.cx.global(global).clone();
        let (ty, space) = (declared.ty.pointee(), declared.ty.space());
        if let Some(heap) = super::heaps::viewed_heap(&declared.decorations) {
            let variable = self.heap_variable(heap);
            return self.place(variable, storage_class::UniformConstant, ty, Form::Interface);
        }
        let class = match space {
            Some(Space::Workgroup) if self.findings.task_payloads.contains(&global) && !self.uses_nvidia_mesh() => {
                storage_class::TaskPayloadWorkgroupEXT
            }
            Some(Space::Workgroup) => storage_class::Workgroup,
            Some(Space::Input) => storage_class::Input,
            Some(Space::Output) => storage_class::Output,
            Some(Space::Payload) if self.stage == Stage::Callable => storage_class::IncomingCallableDataKHR,
            Some(Space::Payload) => storage_class::IncomingRayPayloadKHR,
            Some(Space::HitAttribute) => storage_class::HitAttributeKHR,
            Some(Space::TaskPayload) => storage_class::TaskPayloadWorkgroupEXT,
            _ => storage_class::Private,
        };
        let (chosen, decorations): (Vec<_>, Vec<_>) =
            declared.decorations.iter().partition(|it| it.number == STORAGE_CLASS);
        let class = chosen.first().and_then(|it| it.literals.first()).copied().unwrap_or(class);
        let place = match &declared.kind {
            GlobalKind::Varying(varying) if matches!(space, Some(Space::Input | Space::Output)) => {
                self.varying_place(global, &declared, varying, class)
            }
            _ if space == Some(Space::TaskPayload) && self.uses_nvidia_mesh() => {
                self.nvidia_task_payload(ty, storage_class::Input)
            }
            kind => {
                let initial = match kind {
                    GlobalKind::Variable(Some(value)) => Some(self.constant_operand(*value)),
                    _ => None,
                };
                let rules =
                    self.cx.types.as_struct(self.cx.types.innermost(ty)).and_then(|definition| definition.layout);
                let rules = rules.filter(|_| class == storage_class::Workgroup);
                let form = rules.map_or(Form::Logical, |rules| Form::Laid { rules, row_major: false });
                let pointee = self.type_in(ty, form);
                // Group memory can only start as zero, and only by this instruction.
                let initial = initial.map(|id| {
                    if class == storage_class::Workgroup {
                        self.out.declare(op::ConstantNull, pointee, &[])
                    } else {
                        id
                    }
                });
                self.compute_with(pointee);
                let variable = self.out.variable(class, pointee, initial, &declared.name);
                if self.is_address(self.cx.types.innermost(ty)) {
                    self.out.decorate(variable, decoration::AliasedPointer, &[]);
                }
                self.place(variable, class, ty, form)
            }
        };
        decorations.into_iter().for_each(|it| self.decorate_foreign(place.base, None, it));
        self.variables.insert(global, place.clone());
        place
    }

    fn pick(&mut self, index: Value) -> Pick {
        self.cx
            .constants
            .bits(index)
            .map_or_else(|| Pick::Dynamic(self.any_sign(index)), |bits| Pick::Constant(bits as u32))
    }

    fn pick_id(&mut self, pick: Pick) -> Id {
        match pick {
            Pick::Constant(index) => self.u32(index),
            Pick::Dynamic(id) => id,
        }
    }

    /// `sum + index * stride`
    pub(super) fn add_scaled(&mut self, sum: Index, index: Value, stride: u32) -> Index {
        let pick = self.pick(index);
        self.add_pick(sum, pick, stride)
    }

    fn add_pick(&mut self, sum: Index, pick: Pick, stride: u32) -> Index {
        let mut id = match pick {
            Pick::Constant(index) => {
                return Index { constant: sum.constant.wrapping_add(index.wrapping_mul(stride)), ..sum };
            }
            Pick::Dynamic(id) => id,
        };
        let ty = self.ty(Type::U32);
        if stride != 1 {
            let stride = self.u32(stride);
            id = self.shared(op::IMul, ty, &[id, stride]);
        }
        Index { dynamic: if sum.dynamic == 0 { id } else { self.shared(op::IAdd, ty, &[sum.dynamic, id]) }, ..sum }
    }

    pub(super) fn index_id(&mut self, index: Index) -> Id {
        match index {
            Index { dynamic: 0, constant } => self.u32(constant),
            Index { dynamic, constant: 0 } => dynamic,
            Index { dynamic, constant } => {
                let (ty, constant) = (self.ty(Type::U32), self.u32(constant));
                self.shared(op::IAdd, ty, &[dynamic, constant])
            }
        }
    }

    /// How many scalars an array of numbers holds.
    pub(super) fn scalar_count(&self, ty: Type) -> u32 {
        match self.cx.types.kind(ty) {
            TypeKind::Array(element, _) => {
                self.scalar_count(element).saturating_mul(self.cx.types.part_count(ty).unwrap_or(0))
            }
            _ => ty.rows() * ty.lanes(),
        }
    }

    pub(super) fn part_place(&mut self, place: &Place, index: u32) -> Place {
        self.step(place.clone(), Pick::Constant(index))
    }

    /// The place of a lane, row, element or member.
    fn step(&mut self, mut place: Place, pick: Pick) -> Place {
        let member = if let Pick::Constant(index) = pick { index } else { 0 };
        let whole = place.ty;
        place.ty = self.cx.types.part(whole, member);
        let by_columns = matches!(place.form, Form::Laid { row_major: false, .. });
        match place.step {
            _ if is_its_part(whole) => {}
            Step::Members(first) => return self.task_members[(first + member) as usize].clone(),
            Step::Flat(index) => place.step = Step::Flat(self.add_pick(index, pick, self.scalar_count(place.ty))),
            Step::Row(row) => {
                place.indices.extend([self.pick_id(pick), row]);
                (place.step, place.stored) = (Step::Plain, self.physical(place.ty, place.form));
            }
            Step::Plain if by_columns && is_two_dimensional(whole) && !is_native_matrix(whole) => {
                place.step = Step::Row(self.pick_id(pick));
            }
            Step::Plain | Step::Block(_) | Step::ThenFlat(_) => {
                place.step = match place.step {
                    Step::ThenFlat(constant) => Step::Flat(Index { dynamic: 0, constant }),
                    _ => Step::Plain,
                };
                place.indices.push(self.pick_id(pick));
                place.form = self.member_form(place.stored, member, place.form);
                place.stored = self.physical(self.cx.types.part(place.stored, member), place.form);
            }
        }
        place
    }

    fn pointer(&mut self, place: &Place) -> Id {
        if place.indices.is_empty() {
            return place.base;
        }
        if place.class == storage_class::UniformConstant && self.descriptors.heaps.contains(&place.base) {
            return self.heap_datum(place.base, place.stored, place.indices[0]);
        }
        let pointee = if let Step::Block(block) = place.step { block } else { self.type_in(place.stored, place.form) };
        let ty = self.out.pointer_type(place.class, pointee);
        let mut operands: SmallVec<[Id; 6]> = smallvec![place.base];
        operands.extend_from_slice(&place.indices);
        let pointer = self.shared(op::AccessChain, ty, &operands);
        if place.non_uniform {
            self.code.mark(pointer, decoration::NonUniform);
        }
        pointer
    }

    /// A pointer to all that the IR sees at a place.
    pub(super) fn whole_pointer(&mut self, place: &Place) -> Id {
        match self.in_one_piece(place) {
            Some(place) => self.pointer(&place),
            None if matches!(place.step, Step::Plain | Step::Block(_)) => self.pointer(place),
            None => self.unsupported("a pointer to a value that is kept in pieces"),
        }
    }

    /// The place that one load or store can reach all of, if there is one.
    fn in_one_piece(&mut self, place: &Place) -> Option<Place> {
        let logical = self.physical(place.ty, Form::Logical);
        let is_lanes = |ty: Type| ty.is_numeric() && !ty.is_matrix();
        let first = match place.step {
            Step::Plain if is_lanes(place.stored) && is_lanes(logical) => return Some(place.clone()),
            Step::Plain if logical.is_scalar() => self.u32(0),
            Step::Flat(index) if logical.is_scalar() => self.index_id(index),
            Step::Plain if place.stored == logical && self.is_alike(place.ty, place.form) => {
                return Some(place.clone());
            }
            _ => return None,
        };
        let mut element = Place { step: Step::Plain, stored: self.cx.types.part(place.stored, 0), ..place.clone() };
        element.indices.push(first);
        Some(element)
    }

    fn part_count(&mut self, ty: Type) -> u32 {
        self.cx.types.part_count(ty).unwrap_or_else(|| {
            self.unsupported("a copy of an array whose length is not fixed");
            0
        })
    }

    /// `align` is the alignment of a physical address, if it is known.
    pub(super) fn load(&mut self, place: &Place, align: u32) -> Id {
        let Some(piece) = self.in_one_piece(place) else {
            let count = self.part_count(place.ty);
            let load_part = |index| {
                let part = self.part_place(place, index);
                self.load(&part, 0)
            };
            let parts: SmallVec<[Id; 4]> = (0..count).map(load_part).collect();
            return self.assemble(place.ty, &parts);
        };
        let (pointer, ty) = (self.pointer(&piece), self.type_in(piece.stored, piece.form));
        let (literals, scope) = self.access_operands(&piece, align, memory_access::MakePointerVisible);
        let operands = Operands(&[pointer], &literals, scope.as_slice());
        let id =
            if piece.volatile { self.action(op::Load, ty, operands) } else { self.op_with(op::Load, ty, operands) };
        if place.non_uniform && place.class == storage_class::UniformConstant {
            self.code.mark(id, decoration::NonUniform);
        }
        if self.cx.types.as_handle(place.ty).is_some() {
            return self.received_handle(id);
        }
        let (logical, id) =
            (self.physical(place.ty, Form::Logical), self.recast(id, piece.stored, piece.form, Form::Logical));
        self.adapt(id, piece.stored, logical)
    }

    pub(super) fn store(&mut self, place: &Place, value: Id, align: u32) {
        let Some(piece) = self.in_one_piece(place) else {
            for index in 0..self.part_count(place.ty) {
                let (target, part) = (self.part_place(place, index), self.part(place.ty, value, index));
                self.store(&target, part, 0);
            }
            return;
        };
        let (logical, value) =
            (self.physical(place.ty, Form::Logical), self.recast(value, piece.stored, Form::Logical, piece.form));
        let operands = [self.pointer(&piece), self.adapt(value, logical, piece.stored)];
        let (literals, scope) = self.access_operands(&piece, align, memory_access::MakePointerAvailable);
        self.push(op::Store, 0, 0, Operands(&operands, &literals, scope.as_slice()), true);
    }

    pub(super) fn copy(&mut self, target: &Place, source: &Place) {
        // Narrow parts that passed through a composite would need more than their storage capability.
        if !self.narrow.is_empty()
            && !target.ty.is_numeric()
            && (self.in_one_piece(target).is_none() || self.in_one_piece(source).is_none())
        {
            for index in 0..self.part_count(target.ty) {
                let (target, source) = (self.part_place(target, index), self.part_place(source, index));
                self.copy(&target, &source);
            }
            return;
        }
        let value = self.load(source, 0);
        self.store(target, value, 0);
    }

    /// Converts a scalar or a vector, dropping lanes or adding zeros.
    pub(super) fn adapt(&mut self, mut id: Id, from: Type, to: Type) -> Id {
        if from == to || !from.is_numeric() || !to.is_numeric() {
            return id;
        }
        let resized = Type::lanes_of(scalar_of(from), to.lanes());
        if to.lanes() > from.lanes() {
            let mut parts: SmallVec<[Id; 4]> = smallvec![id];
            parts.resize((1 + to.lanes() - from.lanes()) as usize, self.number(from.numeric_part(), 0.0));
            id = self.assemble(resized, &parts);
        } else if to.lanes() == 1 {
            id = self.part(from, id, 0);
        } else if to.lanes() < from.lanes() {
            let ty = self.ty(resized);
            id = self.op_with(op::VectorShuffle, ty, Operands(&[id, id], &[0, 1, 2][..to.lanes() as usize], &[]));
        }
        self.convert(id, resized, to)
    }

    /// The literals and the scope that follow the operands of a load or a store.
    fn access_operands(&mut self, place: &Place, align: u32, publish: u32) -> (SmallVec<[u32; 2]>, Option<Id>) {
        let mut literals = smallvec![if place.volatile { memory_access::Volatile } else { 0 }];
        if place.class == storage_class::PhysicalStorageBuffer {
            literals[0] |= memory_access::Aligned;
            literals.push(align.max(place.stored.element().map_or(8, Scalar::bytes)));
        }
        let is_shared = matches!(
            place.class,
            storage_class::Workgroup
                | storage_class::Uniform
                | storage_class::StorageBuffer
                | storage_class::PhysicalStorageBuffer
        );
        let mut scope = None;
        if self.options.vulkan_memory_model && is_shared {
            literals[0] |= memory_access::NonPrivatePointer;
            if place.coherent {
                literals[0] |= publish;
                scope = Some(self.device_scope());
            }
        }
        if literals[0] == 0 {
            literals.clear();
        }
        (literals, scope)
    }

    /// The scope of everything that can share a buffer.
    pub(super) fn device_scope(&mut self) -> Id {
        self.u32(if self.options.vulkan_memory_model { scope::QueueFamily } else { scope::Device })
    }

    fn atomic(&mut self, inst: Inst, args: &[Value]) -> Id {
        let place = self.place_of(args[0]);
        if matches!(place.class, storage_class::Function | storage_class::Private) {
            return self.fail("an atomic operation needs a buffer, a texture or groupshared memory");
        }
        let stored = self.in_one_piece(&place).map_or(place.stored, |piece| piece.stored);
        let scalar = widened(scalar_of(stored));
        let opcode = match (inst.op, Combine::from_imm(inst.imm), scalar.is_float()) {
            (Op::AtomicCompareExchange, _, false) => op::AtomicCompareExchange,
            (Op::AtomicCompareExchange, ..) => return self.unsupported("an atomic comparison of floats"),
            (_, Combine::Exchange, _) => op::AtomicExchange,
            (_, Combine::Add, false) => op::AtomicIAdd,
            (_, Combine::And, false) => op::AtomicAnd,
            (_, Combine::Or, false) => op::AtomicOr,
            (_, Combine::Xor, false) => op::AtomicXor,
            (_, Combine::SMin, false) => op::AtomicSMin,
            (_, Combine::SMax, false) => op::AtomicSMax,
            (_, Combine::UMin, false) => op::AtomicUMin,
            (_, Combine::UMax, false) => op::AtomicUMax,
            (_, Combine::Add, true) if scalar == Scalar::F32 => {
                self.need(capability::AtomicFloat32AddEXT);
                op::AtomicFAddEXT
            }
            (_, combine, _) => return self.unsupported(&format!("an atomic `{}` of this type", combine.name())),
        };
        if scalar.is_int() && scalar.bits() == 64 {
            self.need(capability::Int64Atomics);
        }
        let scope =
            if place.class == storage_class::Workgroup { self.u32(scope::Workgroup) } else { self.device_scope() };
        let (ty, relaxed) = (self.ty(stored), self.u32(memory_semantics::Relaxed));
        let mut operands: SmallVec<[Id; 6]> = smallvec![self.whole_pointer(&place), scope, relaxed];
        operands.extend((opcode == op::AtomicCompareExchange).then_some(relaxed));
        for &arg in args[1..].iter().rev() {
            let id = self.value(arg);
            operands.push(self.convert(id, self.type_of(arg), stored));
        }
        let old = self.action(opcode, ty, Operands(&operands, &[], &[]));
        if inst.ty.is_numeric() { self.convert(old, stored, inst.ty) } else { old }
    }

    pub(super) fn barrier(&mut self, barrier: Barrier, has_handle: bool) {
        let mut semantics = 0;
        if has_handle || barrier.contains(Barrier::STORAGE) {
            semantics |= memory_semantics::UniformMemory | memory_semantics::ImageMemory;
        }
        if barrier.contains(Barrier::WORKGROUP) {
            semantics |= memory_semantics::WorkgroupMemory;
        }
        let for_patch = self.stage == Stage::Hull && barrier.contains(Barrier::SYNC);
        if for_patch && self.options.vulkan_memory_model {
            semantics |= memory_semantics::OutputMemory;
        }
        if semantics != 0 {
            semantics |= memory_semantics::AcquireRelease;
            if self.options.vulkan_memory_model {
                semantics |= memory_semantics::MakeAvailable | memory_semantics::MakeVisible;
            }
        }
        let has_group = matches!(self.stage, Stage::Compute | Stage::Mesh | Stage::Amplification);
        let memory = match semantics {
            0 if for_patch => self.u32(scope::Invocation),
            _ if barrier.contains(Barrier::DEVICE_SCOPE) || !has_group => self.device_scope(),
            _ => self.u32(scope::Workgroup),
        };
        let operands = [self.u32(scope::Workgroup), memory, self.u32(semantics)];
        if barrier.contains(Barrier::SYNC) {
            self.statement(op::ControlBarrier, &operands);
        } else if semantics != 0 {
            self.statement(op::MemoryBarrier, &operands[1..]);
        }
    }
}
