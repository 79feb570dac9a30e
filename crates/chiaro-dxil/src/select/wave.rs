//! Wave and quad operations.

use chiaro_dxil_module::DxOp;
use chiaro_ir::immediate::Combine;
use chiaro_ir::{Op, Scalar, Type, Value};
use chiaro_opt::Values;
use chiaro_source::Result;
use smallvec::smallvec;

use super::arithmetic::scalar_of;
use super::place::stored;
use super::{Lanes, Selector, signless};
use crate::native::{WAVE_PREFIXES, WAVE_PREFIXES_WITH_MASK};

impl Selector<'_, '_> {
    /// One lane of a lanewise operation. `scalar` is the old operand's, with its sign.
    pub(super) fn wave_lane(&mut self, op: Op, scalar: Scalar, args: &[Value], imm: u32) -> Result<Value> {
        let ty = Type::scalar(signless(scalar));
        Ok(match op {
            Op::WaveAllEqual => self.dx(DxOp::WaveActiveAllEqual, Type::BOOL, args),
            Op::WaveReadFirst if scalar == Scalar::F64 => {
                let words = self.repack(args, scalar, Scalar::U32);
                let words: Lanes =
                    words.iter().map(|&word| self.dx(DxOp::WaveReadLaneFirst, Type::U32, &[word])).collect();
                self.repack(&words, Scalar::U32, scalar)[0]
            }
            Op::WaveReadFirst => self.dx(DxOp::WaveReadLaneFirst, ty, args),
            Op::WaveReadLane => self.dx(DxOp::WaveReadLaneAt, ty, args),
            Op::QuadReadLane => self.dx(DxOp::QuadReadLaneAt, ty, args),
            Op::QuadReadAcross => self.across(args[0], signless(scalar), imm),
            _ => {
                let (op, code, is_unsigned) = match Combine::from_imm(imm) {
                    Combine::Add => (DxOp::WaveActiveOp, 0, is_unsigned(scalar)),
                    Combine::Mul => (DxOp::WaveActiveOp, 1, is_unsigned(scalar)),
                    combine @ (Combine::SMin | Combine::UMin | Combine::FMin) => {
                        (DxOp::WaveActiveOp, 2, combine == Combine::UMin)
                    }
                    combine @ (Combine::SMax | Combine::UMax | Combine::FMax) => {
                        (DxOp::WaveActiveOp, 3, combine == Combine::UMax)
                    }
                    Combine::And => (DxOp::WaveActiveBit, 0, false),
                    Combine::Or => (DxOp::WaveActiveBit, 1, false),
                    Combine::Xor => (DxOp::WaveActiveBit, 2, false),
                    Combine::Exchange => return self.unsupported("this wave reduction"),
                };
                let operands =
                    [self.r.b.convert(args[0], stored(scalar)), self.u32(code), self.u32(is_unsigned.into())];
                let count = if op == DxOp::WaveActiveOp { 3 } else { 2 };
                let reduced = self.dx(op, Type::scalar(stored(scalar)), &operands[..count]);
                self.r.b.convert(reduced, signless(scalar))
            }
        })
    }

    fn across(&mut self, value: Value, scalar: Scalar, direction: u32) -> Value {
        let args = [self.r.b.convert(value, stored(scalar)), self.u32(direction)];
        let read = self.dx(DxOp::QuadOp, Type::scalar(stored(scalar)), &args);
        self.r.b.convert(read, scalar)
    }

    pub(super) fn wave(&mut self, value: Value) -> Result<Lanes> {
        let (inst, old_args) = (self.old.inst(value), self.old.args(value));
        let args = self.flattened(old_args);
        Ok(smallvec![match inst.op {
            Op::WaveIsFirstLane => self.dx(DxOp::WaveIsFirstLane, Type::BOOL, &[]),
            Op::WaveAny => self.dx(DxOp::WaveAnyTrue, Type::BOOL, &args),
            Op::WaveAll => self.dx(DxOp::WaveAllTrue, Type::BOOL, &args),
            Op::WaveBallot => return Ok(self.dx_fields(DxOp::WaveActiveBallot, Scalar::U32, 4, &args)),
            Op::WaveCountBits => match (inst.imm, args.len()) {
                (0, 1) => self.dx(DxOp::WaveAllBitCount, Type::U32, &args),
                (_, 1) => self.dx(DxOp::WavePrefixBitCount, Type::U32, &args),
                (1, _) => self.dx(DxOp::WaveMultiPrefixBitCount, Type::U32, &args),
                _ => return self.unsupported("counting the bits of a whole wave under a mask"),
            },
            Op::WavePrefix => return self.prefix(old_args, Combine::from_imm(inst.imm)),
            Op::WaveMatch => return Ok(self.matching(&args)),
            _ if self.has_model(7) => {
                let kind = self.u32((inst.op == Op::QuadAll).into());
                self.dx(DxOp::QuadVote, Type::BOOL, &[args[0], kind])
            }
            _ => (0..3).fold(args[0], |vote, direction| {
                let other = self.across(args[0], Scalar::Bool, direction);
                self.r.b.apply(if inst.op == Op::QuadAll { Op::And } else { Op::Or }, &[vote, other])
            }),
        }])
    }

    fn prefix(&mut self, args: &[Value], combine: Combine) -> Result<Lanes> {
        let (scalar, mask) = (scalar_of(self.r.old_type(args[0])), self.lanes(args[1]));
        let (op, codes) = match mask.is_empty() {
            true => (DxOp::WavePrefixOp, WAVE_PREFIXES),
            false => (DxOp::WaveMultiPrefixOp, WAVE_PREFIXES_WITH_MASK),
        };
        let Some(code) = codes.iter().position(|&known| known == combine) else {
            return self.unsupported("this wave prefix operation");
        };
        let lanes = self.lanes(args[0]);
        let scan = |lane: Value| {
            let mut operands = Values::from_slice(&mask);
            operands.insert(0, self.r.b.convert(lane, stored(scalar)));
            operands.extend([
                self.u32(code as u32),
                self.u32((is_unsigned(scalar) && WAVE_PREFIXES.contains(&combine)).into()),
            ]);
            let scanned = self.dx(op, Type::scalar(stored(scalar)), &operands);
            self.r.b.convert(scanned, signless(scalar))
        };
        Ok(lanes.into_iter().map(scan).collect())
    }

    /// The lanes of the wave that agree on every one of `values`.
    fn matching(&mut self, values: &[Value]) -> Lanes {
        let mut mask: Lanes = smallvec![self.u32(u32::MAX); 4];
        for &value in values {
            let value = self.r.b.convert(value, stored(scalar_of(self.r.b.type_of(value))));
            let own = self.dx_fields(DxOp::WaveMatch, Scalar::U32, 4, &[value]);
            mask.iter_mut().zip(own).for_each(|(word, own)| *word = self.r.b.apply(Op::And, &[*word, own]));
        }
        mask
    }
}

fn is_unsigned(scalar: Scalar) -> bool {
    scalar.is_int() && !scalar.is_signed()
}
