//! Variables, pointers and composites. Arrays and structs are always in memory, or constant.

use chiaro_ir::immediate::pack_lanes;
use chiaro_ir::{Op, Scalar, Space, Type, TypeKind, Value};
use chiaro_source::Result;
use chiaro_spirv_words::{Instruction, decoration, memory_access, op};
use smallvec::SmallVec;

use super::function::Lifter;
use super::{Id, unsupported};

fn check_writable(pointer: Type) -> Result<()> {
    if pointer.space().is_some_and(Space::is_read_only) {
        unsupported("a store to an input or a uniform")
    } else {
        Ok(())
    }
}

impl Lifter<'_, '_> {
    /// Stores any operand.
    pub(super) fn put(&mut self, target: Value, value: Value) {
        let ty = self.b.type_of(value);
        match self.b.cx.types.part_count(ty) {
            _ if ty.is_pointer() => self.b.copy(target, value),
            Some(count) if !ty.is_numeric() && !value.is_constant() => {
                for index in 0..count {
                    let (place, part) = (self.b.access_at(target, index), self.b.extract(value, index));
                    self.put(place, part);
                }
            }
            _ => self.b.store(target, value),
        }
    }

    /// The operand that stands for what a pointer leads to, as long as that does not change.
    pub(super) fn fetch(&mut self, pointer: Value) -> Value {
        if self.b.cx.types.is_aggregate(self.b.type_of(pointer).pointee()) { pointer } else { self.b.load(pointer) }
    }

    /// The operand that stands for what a pointer leads to now.
    pub(super) fn snapshot(&mut self, pointer: Value) -> Value {
        let value = self.fetch(pointer);
        if value == pointer { self.in_memory(pointer) } else { value }
    }

    /// A new variable that holds an array or a struct.
    pub(super) fn in_memory(&mut self, value: Value) -> Value {
        let variable = self.b.var(self.b.type_of(value).pointee());
        self.put(variable, value);
        variable
    }

    /// An array or a struct from its parts.
    pub(super) fn aggregate(&mut self, ty: Type, parts: &[Value]) -> Value {
        if parts.iter().all(|part| part.is_constant()) {
            return self.b.cx.constants.composite(ty, parts);
        }
        let variable = self.b.var(ty);
        for (index, &part) in (0..).zip(parts) {
            let place = self.b.access_at(variable, index);
            self.put(place, part);
        }
        variable
    }

    pub(super) fn part(&mut self, whole: Value, index: u32) -> Value {
        if !self.b.type_of(whole).is_pointer() {
            return self.b.extract(whole, index);
        }
        let place = self.b.access_at(whole, index);
        self.fetch(place)
    }

    /// Whether a pointer leads into a variable that can change at any time.
    pub(super) fn is_volatile(&self, pointer: Id) -> bool {
        let mut inst = self.d.words.def(pointer);
        while matches!(inst.opcode, op::AccessChain | op::InBoundsAccessChain | op::CopyObject) {
            inst = self.d.words.def(inst.arg(0));
        }
        self.d.notes.has(inst.result, decoration::Volatile)
            || self.d.facts.get(self.d.type_of(inst.result).arg(1)).is_volatile
    }

    /// The IR's pointer for a load or a store that needs no more than that.
    fn plain_pointer(&mut self, pointer: Id, access: u32) -> Result<Option<Value>> {
        let is_plain = match self.d.carries {
            true => access & !(memory_access::Aligned | memory_access::Nontemporal) == 0 && !self.is_volatile(pointer),
            false => !self.is_in_buffer(pointer),
        };
        let value = is_plain.then(|| self.operand(pointer)).transpose()?;
        Ok(value.filter(|&value| self.b.type_of(value).is_pointer()))
    }

    pub(super) fn memory(&mut self, inst: &Instruction) -> Result<Option<Value>> {
        Ok(match inst.opcode {
            op::Variable => {
                let variable = self.b.var(self.d.ty(self.d.words.def(inst.result_type).arg(1)));
                if let Some(&initial) = inst.args.get(1) {
                    let value = self.datum(initial)?;
                    self.put(variable, value);
                }
                Some(variable)
            }
            op::AccessChain | op::InBoundsAccessChain => {
                let mut pointer = self.operand(inst.arg(0))?;
                if !self.b.type_of(pointer).is_pointer() {
                    return Ok(None);
                }
                for &id in inst.args_from(1) {
                    if matches!(self.b.cx.types.kind(self.b.type_of(pointer).pointee()), TypeKind::Foreign(_)) {
                        return unsupported("an access chain into this type");
                    }
                    let index = self.index(id, self.is_non_uniform(inst.result))?;
                    pointer = self.b.access(pointer, index);
                }
                Some(pointer)
            }
            op::Load => self.plain_pointer(inst.arg(0), inst.arg(1))?.map(|pointer| self.snapshot(pointer)),
            op::Store => {
                let Some(target) = self.plain_pointer(inst.arg(0), inst.arg(2))? else { return Ok(None) };
                check_writable(self.b.type_of(target))?;
                let value = self.datum(inst.arg(1))?;
                let value = self.retyped(value, self.b.type_of(target).pointee());
                self.put(target, value);
                Some(Value::ABSENT)
            }
            op::CopyMemory => {
                let access = if inst.args.len() > 2 { u32::MAX } else { 0 };
                let ends = self.plain_pointer(inst.arg(0), access)?.zip(self.plain_pointer(inst.arg(1), access)?);
                let Some((target, source)) = ends else { return Ok(None) };
                check_writable(self.b.type_of(target))?;
                self.b.copy(target, source);
                Some(Value::ABSENT)
            }
            _ => None,
        })
    }

    /// An index as the 32-bit integer that the IR takes.
    pub(super) fn index(&mut self, id: Id, non_uniform: bool) -> Result<Value> {
        let mut index = self.operand(id)?;
        if index.is_constant() || !matches!(self.b.type_of(index), Type::I32 | Type::U32) {
            index = self.b.convert(index, Scalar::U32);
        }
        let is_marked = (non_uniform || self.d.notes.has(id, decoration::NonUniform)) && !index.is_constant();
        Ok(if is_marked { self.b.apply(Op::NonUniform, &[index]) } else { index })
    }

    /// An operand as another type with the same parts.
    fn retyped(&mut self, value: Value, ty: Type) -> Value {
        let from = self.b.type_of(value).pointee();
        let counts = [ty, from].map(|ty| self.b.cx.types.part_count(ty).filter(|_| !ty.is_numeric()));
        let Some(count) = counts[0].filter(|_| from != ty && counts[0] == counts[1]) else { return value };
        let retype_part = |index| {
            let part = self.part(value, index);
            self.retyped(part, self.b.cx.types.part(ty, index))
        };
        let parts: Vec<Value> = (0..count).map(retype_part).collect();
        self.aggregate(ty, &parts)
    }

    pub(super) fn composite(&mut self, inst: &Instruction) -> Result<Option<Value>> {
        let ty = self.d.ty(inst.result_type);
        let has_parts = |this: &Self, ty: Type| ty.is_numeric() || this.b.cx.types.is_aggregate(ty);
        let follows = |this: &Self, composite: Id, path: &[u32]| {
            let step = |ty, &index| has_parts(this, ty).then(|| this.b.cx.types.part(ty, index));
            path.iter().try_fold(this.d.ty(this.d.words.def(composite).result_type), step).is_some()
        };
        Ok(Some(match inst.opcode {
            op::Undef => self.b.cx.constants.undef(ty),
            op::CopyObject if ty.is_numeric() && self.d.notes.has(inst.result, decoration::NonUniform) => {
                let value = self.operand(inst.arg(0))?;
                self.b.apply(Op::NonUniform, &[value])
            }
            op::CopyObject | op::CopyLogical => {
                let value = self.operand(inst.arg(0))?;
                self.retyped(value, ty)
            }
            op::CompositeConstruct if has_parts(self, ty) => {
                let parts = inst.args.iter().map(|&id| self.datum(id)).collect::<Result<SmallVec<[Value; 4]>>>()?;
                if ty.is_numeric() { self.b.op(Op::Construct, ty, &parts) } else { self.aggregate(ty, &parts) }
            }
            op::CompositeExtract if follows(self, inst.arg(0), inst.args_from(1)) => {
                let whole = self.operand(inst.arg(0))?;
                inst.args_from(1).iter().fold(whole, |whole, &index| self.part(whole, index))
            }
            op::CompositeInsert if follows(self, inst.arg(1), inst.args_from(2)) => {
                let (part, whole) = (self.datum(inst.arg(0))?, self.operand(inst.arg(1))?);
                self.inserted(whole, inst.args_from(2), part)
            }
            op::VectorShuffle
                if ty.is_numeric() && follows(self, inst.arg(0), &[0]) && follows(self, inst.arg(1), &[0]) =>
            {
                let lanes: SmallVec<[u8; 4]> =
                    inst.args_from(2).iter().map(|&lane| u8::try_from(lane).unwrap_or(0)).collect();
                let sources = self.operands(&inst.args[..2])?;
                self.b.op_imm(Op::Shuffle, ty, &sources, pack_lanes(&lanes))
            }
            op::VectorExtractDynamic | op::VectorInsertDynamic if follows(self, inst.arg(0), &[0]) => {
                let mut args = self.operands(&inst.args[..inst.args.len() - 1])?;
                args.push(self.index(inst.args[inst.args.len() - 1], false)?);
                self.b.op(if args.len() == 2 { Op::ExtractDynamic } else { Op::InsertDynamic }, ty, &args)
            }
            op::Select => {
                let (condition, sides) =
                    (self.operand(inst.arg(0))?, [self.datum(inst.arg(1))?, self.datum(inst.arg(2))?]);
                if !self.is_aggregate(inst.result_type) {
                    return Ok(Some(self.b.select(condition, sides[0], sides[1])));
                }
                let chosen = self.b.var(ty);
                self.b.begin_if(condition, chiaro_ir::Flags::empty());
                self.put(chosen, sides[0]);
                self.b.next_arm(&[]);
                self.put(chosen, sides[1]);
                self.b.end(&[]);
                chosen
            }
            _ => return Ok(None),
        }))
    }

    fn inserted(&mut self, whole: Value, path: &[u32], part: Value) -> Value {
        let Some((&index, rest)) = path.split_first() else { return part };
        if self.b.type_of(whole).is_numeric() {
            let old = self.b.extract(whole, index);
            let new = self.inserted(old, rest, part);
            return self.b.insert(whole, index, new);
        }
        let changed = self.in_memory(whole);
        let place = path.iter().fold(changed, |pointer, &index| self.b.access_at(pointer, index));
        self.put(place, part);
        changed
    }
}
