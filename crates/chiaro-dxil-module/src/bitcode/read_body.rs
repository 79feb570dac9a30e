//! Reads a function's instructions.

use chiaro_source::{Loc, Result};

use super::bit_reader::{BitReader, Item};
use super::codes::{self, block, decode_alignment, inst::*, unrotate_sign};
use super::read::{Reader, corrupt, text};
use super::read_constants::binary_op;
use crate::llvm::*;

impl Reader {
    pub(super) fn body(&mut self, bits: &mut BitReader) -> Result<()> {
        let Some(function) = self.undefined.pop_front() else { fail!("the bitcode has more bodies than functions") };
        let signature = self.module.types.signature(self.module.function(function).ty);
        let (body, outer_values) = (Body::new(signature.map_or(&[], |signature| signature.1)), self.values.len());
        self.values.extend((0..body.parameters.len() as u32).map(Value::argument));
        let mut this = BodyReader {
            reader: self,
            body,
            block_count: 0,
            open: None,
            insts: Vec::new(),
            operands: Vec::new(),
            location: Location::default(),
        };
        while let Some(item) = bits.next()? {
            match item {
                Item::Record(code) => {
                    this.record(code, &mut &bits.record[..]).ok_or_else(|| corrupt(block::FUNCTION, code))?
                }
                Item::Block(block::CONSTANTS) => this.reader.constants(bits)?,
                Item::Block(block) => {
                    while let Some(code) = bits.next_record()? {
                        this.annotation(block, code, &bits.record).ok_or_else(|| corrupt(block, code))?;
                    }
                }
            }
        }
        let BodyReader { mut body, block_count, open, .. } = this;
        let mut whole = open.is_none() && block_count != 0 && body.layout.len() as u64 == block_count;
        body.map_operands(|operand| match operand.as_metadata() {
            Some(Md(number)) => self.values.get(number as usize).copied().unwrap_or_else(|| {
                whole = false;
                operand
            }),
            None => operand,
        });
        if !whole {
            fail!("a function in the bitcode lacks a block or value that it refers to");
        }
        self.values.truncate(outer_values);
        self.module.function_mut(function).body = Some(body);
        Ok(())
    }
}

/// A value that is defined later stands as metadata with its number, until the body's end.
struct BodyReader<'r> {
    reader: &'r mut Reader,
    body: Body,
    block_count: u64,
    /// The block that has not been terminated.
    open: Option<Block>,
    /// By position. A dropped call of a debug intrinsic has none.
    insts: Vec<Option<Inst>>,
    /// Those of the instruction being read.
    operands: Vec<Value>,
    location: Location,
}

type Record<'a, 'b> = &'a mut &'b [u64];

fn take(record: Record) -> Option<u64> {
    record.split_off_first().copied()
}

fn alignment(code: u64) -> Option<u16> {
    decode_alignment(code)?.try_into().ok()
}

impl BodyReader<'_> {
    /// Adds an operand by its number, and gives its type if it is defined already.
    fn absolute(&mut self, number: u32) -> Option<Option<Type>> {
        let known = self.reader.values.get(number as usize).copied();
        self.operands.push(known.or((number <= Value::MAX_ID).then(|| Md(number).into()))?);
        Some(known.map(|value| self.reader.module.type_in(&self.body, value)))
    }

    fn value(&mut self, record: Record) -> Option<Option<Type>> {
        self.absolute((self.reader.values.len() as u32).wrapping_sub(take(record)? as u32))
    }

    fn typed(&mut self, record: Record) -> Option<Type> {
        self.value(record)?.or_else(|| self.ty(record))
    }

    fn ty(&self, record: Record) -> Option<Type> {
        self.reader.ty(take(record)?)
    }

    fn block(&mut self, record: Record) -> Option<()> {
        let number = take(record).filter(|&number| number < self.block_count)?;
        self.operands.push(Block(number as u32).into());
        Some(())
    }

    /// Adds the literal indices that end a record, and gives the member that they lead to.
    fn indices(&mut self, record: Record, aggregate: Type) -> Option<Type> {
        record.first()?;
        record.iter().try_fold(aggregate, |ty, &index| {
            self.operands.push(Value::index(u32::try_from(index).ok().filter(|&index| index <= Value::MAX_ID)?));
            self.reader.module.types.member(ty, index)
        })
    }

    fn record(&mut self, code: u32, record: Record) -> Option<()> {
        self.operands.clear();
        let (op, ty) = match code {
            BLOCK_COUNT if self.block_count == 0 => {
                return take(record)
                    .filter(|&count| count <= Value::MAX_ID.into())
                    .map(|count| self.block_count = count);
            }
            DEBUG_LOC | DEBUG_LOC_AGAIN => return self.location(record),
            CALL => return self.call(record),
            RET | BR | SWITCH | UNREACHABLE => (self.terminator(code, record)?, Type::VOID),
            ALLOCA | LOAD | STORE | GEP | ATOMIC | COMPARE_EXCHANGE => self.memory(code, record)?,
            _ => self.computation(code, record)?,
        };
        self.append(op, ty);
        Some(())
    }

    /// Keeps the line and the column of the last instruction. With none, they are those that were last given.
    fn location(&mut self, record: Record) -> Option<()> {
        if let [line, column, ..] = **record {
            self.location = Location { line: line as u32, column: column as u32, ..Location::default() };
        }
        if let Some(inst) = *self.insts.last()? {
            self.body.locations.resize(inst.index() + 1, Location::default());
            self.body.locations[inst.index()] = self.location;
        }
        Some(())
    }

    fn append(&mut self, op: Op, ty: Type) -> Inst {
        let block = self.open.take().unwrap_or_else(|| {
            let block = self.body.add_block();
            self.body.layout.push(block);
            block
        });
        let inst = self.body.add_inst(op, ty, &self.operands, Loc::default());
        self.body.blocks[block.index()].push(inst);
        self.open = Some(block).filter(|_| !op.is_terminator());
        self.insts.push(Some(inst));
        self.reader.values.extend((ty != Type::VOID).then_some(Value::from(inst)));
        inst
    }

    fn call(&mut self, record: Record) -> Option<()> {
        let attributes = self.reader.attributes(take(record)?)?;
        if take(record)? & codes::EXPLICIT_CALL_TYPE != 0 {
            take(record)?;
        }
        self.typed(record)?;
        let callee = self.reader.module.function(self.operands[0].as_function()?);
        let (result, parameters) = self.reader.module.types.signature(callee.ty)?;
        if callee.name.starts_with("llvm.dbg.") {
            self.insts.push(None);
            return Some(());
        }
        for _ in 0..parameters.len() {
            self.value(record)?;
        }
        let inst = self.append(self.reader.module.call_op(&self.operands), result);
        self.body.call_attributes.extend((attributes != AttributeList::default()).then_some((inst, attributes)));
        record.is_empty().then_some(())
    }

    fn terminator(&mut self, code: u32, record: Record) -> Option<Op> {
        Some(match code {
            RET if record.is_empty() => Op::Ret,
            RET => self.typed(record).map(|_| Op::Ret)?,
            BR => {
                self.block(record)?;
                if !record.is_empty() {
                    self.block(record)?;
                    self.value(record)?;
                    self.operands.rotate_right(1);
                }
                Op::Br
            }
            SWITCH => {
                self.ty(record)?;
                self.value(record)?;
                self.block(record)?;
                while let Some(number) = take(record) {
                    self.absolute(number as u32)?;
                    self.block(record)?;
                }
                Op::Switch
            }
            _ => Op::Unreachable,
        })
    }

    fn memory(&mut self, code: u32, record: Record) -> Option<(Op, Type)> {
        if code == ALLOCA {
            let &[ty, _, count, align] = *record else { return None };
            self.absolute(count as u32)?;
            let (ty, types) = (self.reader.ty(ty)?, &mut self.reader.module.types);
            let pointer =
                if align & codes::EXPLICIT_ALLOCA_TYPE != 0 { types.pointer(ty, AddressSpace::DEFAULT) } else { ty };
            return types.pointee(pointer).and(Some((Op::Alloca { align: alignment(align & 0x1f)? }, pointer)));
        }
        let in_bounds = code == GEP && record.split_off(..2)?[0] != 0;
        let pointer = self.typed(record)?;
        let pointee = self.reader.module.types.pointee(pointer)?;
        Some(match code {
            GEP => {
                while !record.is_empty() {
                    self.typed(record)?;
                }
                (
                    Op::GetElementPtr { in_bounds },
                    self.reader.module.element_pointer_type(pointer, &self.operands[1..])?,
                )
            }
            LOAD => {
                let &[align, volatile] = record.last_chunk()?;
                (Op::Load { align: alignment(align)?, volatile: volatile != 0 }, pointee)
            }
            STORE => {
                self.typed(record)?;
                (Op::Store { align: alignment(take(record)?)?, volatile: take(record)? != 0 }, Type::VOID)
            }
            ATOMIC => {
                self.value(record)?;
                (Op::Atomic(AtomicOp::from_number(take(record)?)?), pointee)
            }
            _ => {
                self.typed(record)?;
                self.value(record)?;
                (Op::CompareExchange, self.reader.module.types.structure("", &[pointee, Type::I1]))
            }
        })
    }

    fn computation(&mut self, code: u32, record: Record) -> Option<(Op, Type)> {
        if code == PHI {
            let ty = self.ty(record)?;
            while let Some(distance) = take(record) {
                self.absolute(
                    (self.reader.values.len() as i64).checked_sub(unrotate_sign(distance))?.try_into().ok()?,
                )?;
                self.block(record)?;
            }
            return Some((Op::Phi, ty));
        }
        let first = self.typed(record)?;
        if matches!(code, BINARY | COMPARE | SELECT | INSERT_ELEMENT | SHUFFLE_VECTOR) {
            self.value(record)?;
        }
        let fast_math = |bits: Option<u64>| Flags::from_bits_retain(bits.unwrap_or(0) as u8) & Flags::FAST;
        Some(match code {
            BINARY => {
                let op = binary_op(&self.reader.module, take(record)?, first)?;
                let flags = match take(record) {
                    bits if op.is_float() => fast_math(bits),
                    Some(bits) if op.can_wrap() => {
                        Flags::from_bits_retain((bits as u8 & 3) * Flags::NO_UNSIGNED_WRAP.bits())
                    }
                    Some(1) => Flags::EXACT,
                    _ => Flags::empty(),
                };
                (Op::Binary(op, flags), first)
            }
            COMPARE => {
                let op = Op::Compare(Predicate::from_number(take(record)?)?, fast_math(take(record)));
                (op, self.reader.module.types.comparison(first))
            }
            CAST => {
                let ty = self.ty(record)?;
                (Op::Cast(CastOp::from_number(take(record)?)?), ty)
            }
            SELECT => {
                self.typed(record)?;
                self.operands.rotate_right(1);
                (Op::Select, first)
            }
            EXTRACT_VALUE => (Op::ExtractValue, self.indices(record, first)?),
            INSERT_VALUE => {
                self.typed(record)?;
                self.indices(record, first).map(|_| (Op::InsertValue, first))?
            }
            EXTRACT_ELEMENT => {
                self.typed(record).map(|_| (Op::ExtractElement, self.reader.module.types.scalar(first)))?
            }
            INSERT_ELEMENT => self.typed(record).map(|_| (Op::InsertElement, first))?,
            SHUFFLE_VECTOR => {
                let (mask, types) = (self.typed(record)?, &mut self.reader.module.types);
                (Op::ShuffleVector, types.vector(types.scalar(first), types.length(mask)?.try_into().ok()?))
            }
            _ => return None,
        })
    }

    /// A name, or metadata on an instruction.
    fn annotation(&mut self, block: u32, code: u32, record: &[u64]) -> Option<()> {
        let Some((&number, rest)) = record.split_first() else { return Some(()) };
        match (block, code) {
            (block::SYMBOLS, codes::symbol::VALUE) => {
                let value = self.reader.values.get(number as usize).filter(|value| !value.is_constant())?;
                self.body.names.push((*value, text(rest)?.into()));
            }
            (block::SYMBOLS, codes::symbol::BLOCK) => {
                self.body.names.push(((*self.body.layout.get(number as usize)?).into(), text(rest)?.into()));
            }
            (block::ATTACHMENTS, codes::metadata::ATTACHMENT) if rest.len() % 2 == 0 => {
                let Some(inst) = *self.insts.get(number as usize)? else { return Some(()) };
                for &[kind, node] in rest.as_chunks().0 {
                    let kind = self.reader.attachment_kinds.get(&kind)?.clone().into();
                    self.body.attachments.push(Attachment { inst, kind, node: self.reader.md(node.saturating_add(1)) });
                }
            }
            _ => {}
        }
        Some(())
    }
}
