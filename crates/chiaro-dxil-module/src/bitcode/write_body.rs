//! Writes a function's instructions, whose operands count back from the instruction.

use super::codes::{self, Field, block, encode_alignment, inst::*, rotate_sign};
use super::numbering::{Numbering, local_value};
use super::write::Writer;
use crate::llvm::*;

/// The commonest instructions, which have the [`ABBREVIATIONS`] in this order.
enum Short {
    Operation,
    FastBinary,
    Binary,
    Field,
}

const ABBREVIATIONS: [&[Field]; 4] = {
    use Field::{Array, Literal};
    const SMALL: Field = Field::Variable(6);
    [
        &[Literal(CALL as u64), Literal(0), Literal(codes::EXPLICIT_CALL_TYPE), SMALL, Array, SMALL],
        &[Literal(BINARY as u64), SMALL, SMALL, SMALL, Literal(Flags::FAST.bits() as u64)],
        &[Literal(BINARY as u64), SMALL, SMALL, SMALL],
        &[Literal(EXTRACT_VALUE as u64), SMALL, SMALL],
    ]
};

/// The numbers of a body's own values.
struct Locals<'b> {
    body: &'b Body,
    first_argument: u32,
    /// For one with no result, the number of the next value.
    insts: Vec<u32>,
    blocks: Vec<u32>,
    call_attributes: rustc_hash::FxHashMap<Inst, AttributeList>,
    /// The number of the instruction being written.
    here: u32,
}

impl Locals<'_> {
    #[inline(always)]
    fn number(&self, numbers: &Numbering, value: Value) -> u32 {
        match (value.as_inst(), value.as_constant()) {
            (Some(inst), _) => self.insts[inst.index()],
            (_, Some(id)) => numbers.constant_numbers[id.index()],
            _ => match value.kind() {
                ValueKind::Argument(index) => self.first_argument + index,
                ValueKind::Block(block) => self.blocks[block.index()],
                ValueKind::Index(index) => index,
                _ => numbers.value(value),
            },
        }
    }
}

impl Writer<'_> {
    pub(super) fn body(&mut self, body: &Body, constants: &[ConstantId]) {
        let first_argument = self.numbers.value_count();
        let mut next = first_argument + body.parameters.len() as u32;
        for constant in constants {
            self.numbers.constant_numbers[constant.index()] = next;
            next += 1;
        }
        let (mut insts, mut blocks) = (vec![u32::MAX; body.inst_count()], vec![u32::MAX; body.blocks.len()]);
        body.insts().for_each(|inst| {
            insts[inst.index()] = next;
            next += u32::from(body.inst(inst).ty != Type::VOID);
        });
        (0..).zip(&body.layout).for_each(|(number, block)| blocks[block.index()] = number);
        let call_attributes = body.call_attributes.iter().copied().collect();
        let mut locals = Locals { body, first_argument, insts, blocks, call_attributes, here: 0 };

        self.out.enter(block::FUNCTION, 4);
        ABBREVIATIONS.iter().for_each(|fields| self.out.define(fields));
        self.out.record(BLOCK_COUNT, &[body.layout.len() as u64]);
        self.constants(constants);
        let mut latest = Location::default();
        if !body.locations.is_empty() {
            self.local_metadata(&locals);
        }
        for &block in &body.layout {
            for &inst in body.block(block) {
                locals.here = locals.insts[inst.index()];
                if !self.short_inst(&locals, inst) {
                    let code = self.inst(&locals, inst);
                    self.flush(code);
                }
                if let Some(&location) = body.locations.get(inst.index()) {
                    self.location(location, &mut latest);
                }
            }
        }
        self.local_names(&locals);
        self.attachments(body);
        self.out.leave();
    }

    /// Gives the last instruction its location.
    fn location(&mut self, location: Location, latest: &mut Location) {
        if location.scope == Md::NULL {
            return;
        }
        if std::mem::replace(latest, location) == location {
            return self.out.record(DEBUG_LOC_AGAIN, &[]);
        }
        let [scope, inlined_at] = [location.scope, location.inlined_at].map(|md| self.numbers.md(md).wrapping_add(1));
        self.out.record(DEBUG_LOC, &[location.line, location.column, scope, inlined_at].map(u64::from));
    }

    /// Numbers the metadata that stands for the body's own values, after the module's.
    fn local_metadata(&mut self, locals: &Locals) {
        let body = locals.body;
        let operands = body.insts().flat_map(|inst| body.operands(inst)).filter_map(|operand| operand.as_metadata());
        let mut values: Vec<(Md, Value)> =
            operands.filter_map(|md| Some((md, local_value(self.module, md)?))).collect();
        values.sort_unstable();
        values.dedup();
        if values.is_empty() {
            return;
        }
        self.out.enter(block::METADATA, 3);
        for (number, (md, value)) in (self.numbers.metadata.len() as u32..).zip(values) {
            self.numbers.metadata_numbers[md.index()] = number;
            self.push_type(self.module.type_in(body, value));
            self.push_absolute(locals, &[value]);
            self.flush(codes::metadata::VALUE);
        }
        self.out.leave();
    }

    #[inline(always)]
    fn absolute(&self, locals: &Locals, value: Value) -> u32 {
        locals.number(&self.numbers, value)
    }

    /// Pushes a block's number, a literal index, or a value's number counted from the module's first.
    fn push_absolute(&mut self, locals: &Locals, values: &[Value]) {
        for &value in values {
            self.record.push(self.absolute(locals, value).into());
        }
    }

    /// Pushes values whose types the reader knows.
    #[inline]
    fn push_values(&mut self, locals: &Locals, values: &[Value]) {
        for &value in values {
            self.record.push(locals.here.wrapping_sub(self.absolute(locals, value)).into());
        }
    }

    /// Pushes values, each with its type if it is defined later.
    #[inline]
    fn push_typed(&mut self, locals: &Locals, values: &[Value]) {
        for &value in values {
            let number = self.absolute(locals, value);
            self.record.push(locals.here.wrapping_sub(number).into());
            if number >= locals.here {
                self.push_type(self.module.type_in(locals.body, value));
            }
        }
    }

    fn push_type(&mut self, ty: Type) {
        self.record.push(self.numbers.ty(ty));
    }

    fn push_pointee(&mut self, pointer: Type) {
        self.push_type(self.module.types.pointee(pointer).unwrap_or_default());
    }

    fn push_flags(&mut self, flags: Flags) {
        let bits = (flags & Flags::FAST).bits()
            | u8::from(flags.intersects(Flags::NO_UNSIGNED_WRAP | Flags::EXACT))
            | u8::from(flags.contains(Flags::NO_SIGNED_WRAP)) << 1;
        self.record.extend((bits != 0).then_some(u64::from(bits)));
    }

    /// Writes an instruction if it has an abbreviation, and tells whether it has.
    #[inline(always)]
    fn short_inst(&mut self, locals: &Locals, inst: Inst) -> bool {
        let Writer { module, numbers, out, .. } = self;
        let back = |&value: &Value| u64::from(locals.here.wrapping_sub(locals.number(numbers, value)));
        // A first operand that is defined later is followed by its type.
        let is_earlier = |value| locals.number(numbers, value) < locals.here;
        match (locals.body.inst(inst).op, locals.body.operands(inst)) {
            (Op::Binary(op, flags), [x, y]) if (flags == Flags::FAST || flags.is_empty()) && is_earlier(*x) => {
                let short = if flags.is_empty() { Short::Binary } else { Short::FastBinary };
                out.abbreviated(short as u32, [back(x), back(y), op as u64 & 15], [].into_iter());
            }
            (Op::ExtractValue, [whole, index]) if is_earlier(*whole) => {
                out.abbreviated(
                    Short::Field as u32,
                    [back(whole), locals.number(numbers, *index).into()],
                    [].into_iter(),
                );
            }
            (Op::Dx(_), operands)
                if let Some(callee) = operands[0].as_function().map(|id| module.function(id))
                    && !callee.fast_call
                    && locals.call_attributes.is_empty() =>
            {
                let first = [numbers.ty(callee.ty), operands.len() as u64];
                out.abbreviated(Short::Operation as u32, first, operands.iter().map(back));
            }
            _ => return false,
        }
        true
    }

    /// Builds an instruction's record, and gives its code.
    #[inline(never)]
    fn inst(&mut self, locals: &Locals, inst: Inst) -> u32 {
        let (data, operands) = (locals.body.inst(inst), locals.body.operands(inst));
        let first_type = |writer: &Self| writer.module.type_in(locals.body, operands[0]);
        match data.op {
            Op::Call | Op::Dx(_) => {
                let attributes = locals.call_attributes.get(&inst).map_or(0, |&list| self.numbers.attributes(list));
                let fast = operands[0].as_function().is_some_and(|callee| self.module.function(callee).fast_call);
                self.record.extend([attributes, (codes::FAST_CALL * u64::from(fast)) << 1 | codes::EXPLICIT_CALL_TYPE]);
                self.push_pointee(first_type(self));
                self.push_values(locals, operands);
                CALL
            }
            Op::Binary(op, flags) => {
                self.push_typed(locals, &operands[..1]);
                self.push_values(locals, &operands[1..]);
                self.record.push(op as u64 & 15);
                self.push_flags(flags);
                BINARY
            }
            Op::Compare(predicate, flags) => {
                self.push_typed(locals, &operands[..1]);
                self.push_values(locals, &operands[1..]);
                self.record.push(predicate as u64);
                self.push_flags(flags);
                COMPARE
            }
            Op::Cast(op) => {
                self.push_typed(locals, operands);
                self.record.extend([self.numbers.ty(data.ty), op as u64]);
                CAST
            }
            Op::Select => {
                self.push_typed(locals, &operands[1..2]);
                self.push_values(locals, &operands[2..]);
                self.push_typed(locals, &operands[..1]);
                SELECT
            }
            Op::ExtractValue | Op::InsertValue => {
                let (values, indices) = operands.split_at(if data.op == Op::ExtractValue { 1 } else { 2 });
                self.push_typed(locals, values);
                self.push_absolute(locals, indices);
                if data.op == Op::ExtractValue { EXTRACT_VALUE } else { INSERT_VALUE }
            }
            Op::ExtractElement => {
                self.push_typed(locals, operands);
                EXTRACT_ELEMENT
            }
            Op::InsertElement => {
                self.push_typed(locals, &operands[..1]);
                self.push_values(locals, &operands[1..2]);
                self.push_typed(locals, &operands[2..]);
                INSERT_ELEMENT
            }
            Op::ShuffleVector => {
                self.push_typed(locals, &operands[..1]);
                self.push_values(locals, &operands[1..]);
                SHUFFLE_VECTOR
            }
            Op::Phi => {
                self.push_type(data.ty);
                for &[value, block] in operands.as_chunks::<2>().0 {
                    self.record.push(rotate_sign(i64::from(locals.here) - i64::from(self.absolute(locals, value))));
                    self.push_absolute(locals, &[block]);
                }
                PHI
            }
            Op::Alloca { align } => {
                self.push_pointee(data.ty);
                self.push_type(first_type(self));
                self.push_absolute(locals, operands);
                self.record.push(encode_alignment(align.into()) | codes::EXPLICIT_ALLOCA_TYPE);
                ALLOCA
            }
            Op::Load { align, volatile } => {
                self.push_typed(locals, operands);
                self.record.extend([self.numbers.ty(data.ty), encode_alignment(align.into()), volatile.into()]);
                LOAD
            }
            Op::Store { align, volatile } => {
                self.push_typed(locals, operands);
                self.record.extend([encode_alignment(align.into()), volatile.into()]);
                STORE
            }
            Op::GetElementPtr { in_bounds } => {
                self.record.push(in_bounds.into());
                self.push_pointee(first_type(self));
                self.push_typed(locals, operands);
                GEP
            }
            Op::CompareExchange => {
                self.push_typed(locals, &operands[..2]);
                self.push_values(locals, &operands[2..]);
                let order = codes::SEQUENTIALLY_CONSISTENT;
                self.record.extend([0, order, codes::CROSS_THREAD, order, 0]);
                COMPARE_EXCHANGE
            }
            Op::Atomic(op) => {
                self.push_typed(locals, &operands[..1]);
                self.push_values(locals, &operands[1..]);
                self.record.extend([op as u64, 0, codes::SEQUENTIALLY_CONSISTENT, codes::CROSS_THREAD]);
                ATOMIC
            }
            Op::Ret => {
                self.push_typed(locals, operands);
                RET
            }
            Op::Br => {
                let (condition, targets) = operands.split_at(usize::from(operands.len() > 1));
                self.push_absolute(locals, targets);
                self.push_values(locals, condition);
                BR
            }
            Op::Switch => {
                self.push_type(first_type(self));
                self.push_values(locals, &operands[..1]);
                self.push_absolute(locals, &operands[1..]);
                SWITCH
            }
            Op::Unreachable => UNREACHABLE,
        }
    }

    fn local_names(&mut self, locals: &Locals) {
        if locals.body.names.is_empty() {
            return;
        }
        self.out.enter(block::SYMBOLS, 4);
        for (value, name) in &locals.body.names {
            let code = if value.as_block().is_some() { codes::symbol::BLOCK } else { codes::symbol::VALUE };
            match self.absolute(locals, *value) {
                u32::MAX => {}
                number => self.out.plain_text(code, Some(number), name),
            }
        }
        self.out.leave();
    }

    fn attachments(&mut self, body: &Body) {
        if body.attachments.is_empty() {
            return;
        }
        let mut positions = vec![None; body.inst_count()];
        (0u64..).zip(body.insts()).for_each(|(position, inst)| positions[inst.index()] = Some(position));
        let mut placed: Vec<_> =
            body.attachments.iter().filter_map(|it| Some((positions[it.inst.index()]?, it))).collect();
        placed.sort_by_key(|entry| entry.0);
        self.out.enter(block::ATTACHMENTS, 3);
        for group in placed.chunk_by(|a, b| a.0 == b.0) {
            self.record.push(group[0].0);
            for (_, attachment) in group {
                let pair = [self.numbers.attachment_kind(&attachment.kind), self.numbers.md(attachment.node)];
                self.record.extend(pair.map(u64::from));
            }
            self.flush(codes::metadata::ATTACHMENT);
        }
        self.out.leave();
    }
}
