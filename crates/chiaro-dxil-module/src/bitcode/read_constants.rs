//! Reads a block of constants, which may refer to later ones.

use chiaro_source::Result;

use super::bit_reader::BitReader;
use super::codes::{block, constant::*, unrotate_sign};
use super::read::{Reader, corrupt};
use crate::llvm::*;

struct Pending {
    ty: Type,
    code: u32,
    /// Taken when the constant's building starts, so that a cycle finds none.
    record: Option<Vec<u64>>,
    value: Option<Value>,
}

/// The operation with this code on values of this type.
pub(super) fn binary_op(module: &Module, code: u64, ty: Type) -> Option<BinaryOp> {
    BinaryOp::from_number(code.min(15) + if module.types.scalar(ty).is_float() { 16 } else { 0 })
}

impl Reader {
    pub(super) fn constants(&mut self, bits: &mut BitReader) -> Result<()> {
        let (mut pending, mut ty) = (Vec::new(), Type::I32);
        while let Some(code) = bits.next_record()? {
            match (code, &bits.record[..]) {
                (SET_TYPE, &[number]) => ty = self.ty(number).ok_or_else(|| corrupt(block::CONSTANTS, code))?,
                (_, record) => pending.push(Pending { ty, code, record: Some(record.to_vec()), value: None }),
            }
        }
        let (first, count) = (self.values.len(), pending.len());
        let build = |index: usize| {
            let value = self.constant(&mut pending, (first + index) as u64, 0);
            value.ok_or_else(|| corrupt(block::CONSTANTS, pending[index].code))
        };
        let values: Vec<Value> = (0..count).map(build).collect::<Result<_>>()?;
        self.values.extend(values);
        Ok(())
    }

    fn constant(&mut self, pending: &mut [Pending], number: u64, depth: u32) -> Option<Value> {
        let Some(index) = (number as usize).checked_sub(self.values.len()) else {
            return Some(self.values[number as usize]).filter(|value| value.is_constant());
        };
        let entry = pending.get_mut(index).filter(|_| depth <= MAX_DEPTH)?;
        let Some(record) = entry.record.take() else { return entry.value };
        let (ty, code) = (entry.ty, entry.code);
        let is_int = matches!(self.module.types.get(ty), TypeDef::Int(_));
        let mut operands = |numbers: &[u64], step: usize| -> Option<Vec<Value>> {
            numbers.iter().step_by(step).map(|&number| self.constant(pending, number, depth + 1)).collect()
        };
        let value = match (code, &record[..]) {
            (NULL, _) => self.module.zero(ty),
            (UNDEF, _) => self.module.undef(ty),
            (INTEGER, &[value]) if is_int => self.module.scalar(ty, unrotate_sign(value) as u64),
            (FLOAT, &[bits]) if ty.is_float() => self.module.scalar(ty, bits),
            (DATA | STRING | C_STRING, _) => {
                let element = self.module.types.member(ty, 0).filter(|it| it.is_int() || it.is_float())?;
                let numbers = record.iter().copied().chain((code == C_STRING).then_some(0));
                let members: Vec<Value> = numbers.map(|bits| self.module.scalar(element, bits)).collect();
                self.module.checked_aggregate(ty, &members)?
            }
            (AGGREGATE, _) => {
                let members = operands(&record, 1)?;
                self.module.checked_aggregate(ty, &members)?
            }
            (CAST, &[op, _, operand]) => {
                let operands = operands(&[operand], 1)?;
                self.module.expression(Op::Cast(CastOp::from_number(op)?), ty, &operands)
            }
            (BINARY, &[op, a, b, ..]) => {
                let operands = operands(&[a, b], 1)?;
                self.module.expression(Op::Binary(binary_op(&self.module, op, ty)?, Flags::empty()), ty, &operands)
            }
            (GEP | IN_BOUNDS_GEP, [_, _, ..]) => {
                let operands = operands(&record[record.len() % 2 + 1..], 2)?;
                let ty = self.module.element_pointer_type(self.module.type_of(operands[0]), &operands[1..])?;
                self.module.expression(Op::GetElementPtr { in_bounds: code == IN_BOUNDS_GEP }, ty, &operands)
            }
            _ => return None,
        };
        pending[index].value = Some(value);
        self.weigh(value)
    }

    /// Refuses a constant that would be too deep or too long to write out.
    fn weigh(&mut self, value: Value) -> Option<Value> {
        let operands = self.module.constants.of(value)?.operands();
        let sizes = operands.iter().map(|operand| self.constant_sizes.get(operand).copied().unwrap_or((1, 0)));
        let (parts, depth) = sizes.fold((1, 0), |(sum, most), (parts, depth)| (sum + parts, most.max(depth + 1)));
        self.constant_sizes.extend((!operands.is_empty()).then_some((value, (parts, depth))));
        (parts <= MAX_PARTS && depth <= MAX_DEPTH).then_some(value)
    }
}
