//! Wave and quad operations.

use chiaro_ir::immediate::Combine;
use chiaro_ir::{Builtin, Inst, Op, Scalar, Type, Value};
use chiaro_spirv_words::{capability, group_operation, op, scope};

use super::code::Operands;
use super::types::scalar_of;
use super::{Id, Writer};

const MASK: Type = Type::vector(Scalar::U32, 4);

impl Writer<'_> {
    pub(super) fn wave(&mut self, inst: Inst, args: &[Value]) -> Id {
        self.need_version(3, "a wave operation");
        let (ty, wave) = (self.ty(inst.ty), self.u32(scope::Subgroup));
        if inst.op == Op::WaveIsFirstLane {
            return self.in_wave(op::GroupNonUniformElect, capability::GroupNonUniform, ty, &[wave]);
        }
        let value = self.value(args[0]);
        let (vote, ballot, quad) =
            (capability::GroupNonUniformVote, capability::GroupNonUniformBallot, capability::GroupNonUniformQuad);
        match inst.op {
            Op::WaveAny => self.in_wave(op::GroupNonUniformAny, vote, ty, &[wave, value]),
            Op::WaveAll => self.in_wave(op::GroupNonUniformAll, vote, ty, &[wave, value]),
            Op::WaveAllEqual => self.each_lane(inst.ty, args, |w, ty, lanes| {
                w.in_wave(op::GroupNonUniformAllEqual, vote, ty, &[wave, lanes[0]])
            }),
            Op::WaveBallot => self.in_wave(op::GroupNonUniformBallot, ballot, ty, &[wave, value]),
            Op::WaveCountBits => {
                let mask = self.ty(MASK);
                let mut lanes = self.in_wave(op::GroupNonUniformBallot, ballot, mask, &[wave, value]);
                if let Some(within) = args[1].present().map(|within| self.any_sign(within)) {
                    lanes = self.op(op::BitwiseAnd, mask, &[lanes, within]);
                }
                let over = if inst.imm == 1 { group_operation::ExclusiveScan } else { group_operation::Reduce };
                self.op_with(op::GroupNonUniformBallotBitCount, ty, Operands(&[wave], &[over], &[lanes]))
            }
            Op::WaveReadFirst => self.in_wave(op::GroupNonUniformBroadcastFirst, ballot, ty, &[wave, value]),
            Op::WaveReadLane => {
                let lane = self.as_unsigned(args[1]);
                self.in_wave(op::GroupNonUniformShuffle, capability::GroupNonUniformShuffle, ty, &[wave, value, lane])
            }
            Op::WaveReduce | Op::WavePrefix => self.combine(inst, value, args.get(1).and_then(|mask| mask.present())),
            Op::WaveMatch => {
                self.in_wave(op::GroupNonUniformPartitionEXT, capability::GroupNonUniformPartitionedEXT, ty, &[value])
            }
            Op::QuadReadLane if args[1].is_constant() || self.has_version(5) => {
                let lane = self.as_unsigned(args[1]);
                self.in_wave(op::GroupNonUniformQuadBroadcast, quad, ty, &[wave, value, lane])
            }
            Op::QuadReadLane => {
                let (own, quads) = (self.system_value(Builtin::WaveLaneIndex, Type::U32), self.u32(!3));
                let (index, within) = (self.ty(Type::U32), self.any_sign(args[1]));
                let first = self.op(op::BitwiseAnd, index, &[own, quads]);
                let lane = self.op(op::IAdd, index, &[first, within]);
                self.in_wave(op::GroupNonUniformShuffle, capability::GroupNonUniformShuffle, ty, &[wave, value, lane])
            }
            Op::QuadReadAcross => {
                let direction = self.u32(inst.imm);
                self.in_wave(op::GroupNonUniformQuadSwap, quad, ty, &[wave, value, direction])
            }
            _ => [0, 1].into_iter().fold(value, |value, direction| {
                let direction = self.u32(direction);
                let other = self.in_wave(op::GroupNonUniformQuadSwap, quad, ty, &[wave, value, direction]);
                self.op(if inst.op == Op::QuadAny { op::LogicalOr } else { op::LogicalAnd }, ty, &[value, other])
            }),
        }
    }

    fn in_wave(&mut self, opcode: u32, capability: u32, ty: Id, ids: &[Id]) -> Id {
        self.need(capability);
        self.op(opcode, ty, ids)
    }

    fn combine(&mut self, inst: Inst, value: Id, mask: Option<Value>) -> Id {
        let scalar = scalar_of(inst.ty);
        let opcode = match (Combine::from_imm(inst.imm), scalar == Scalar::Bool) {
            (Combine::And, true) => op::GroupNonUniformLogicalAnd,
            (Combine::Or, true) => op::GroupNonUniformLogicalOr,
            (Combine::Xor, true) => op::GroupNonUniformLogicalXor,
            (Combine::Exchange, _) | (_, true) => return self.unsupported("this combination across a wave"),
            (Combine::Add, _) if scalar.is_float() => op::GroupNonUniformFAdd,
            (Combine::Mul, _) if scalar.is_float() => op::GroupNonUniformFMul,
            (Combine::Add, _) => op::GroupNonUniformIAdd,
            (Combine::Mul, _) => op::GroupNonUniformIMul,
            (Combine::And, _) => op::GroupNonUniformBitwiseAnd,
            (Combine::Or, _) => op::GroupNonUniformBitwiseOr,
            (Combine::Xor, _) => op::GroupNonUniformBitwiseXor,
            (Combine::SMin, _) => op::GroupNonUniformSMin,
            (Combine::SMax, _) => op::GroupNonUniformSMax,
            (Combine::UMin, _) => op::GroupNonUniformUMin,
            (Combine::UMax, _) => op::GroupNonUniformUMax,
            (Combine::FMin, _) => op::GroupNonUniformFMin,
            (Combine::FMax, _) => op::GroupNonUniformFMax,
        };
        self.need(if mask.is_some() {
            capability::GroupNonUniformPartitionedEXT
        } else {
            capability::GroupNonUniformArithmetic
        });
        let over = match (inst.op, mask) {
            (Op::WaveReduce, _) => group_operation::Reduce,
            (_, None) => group_operation::ExclusiveScan,
            (_, Some(_)) => group_operation::PartitionedExclusiveScanEXT,
        };
        let (ty, wave) = (self.ty(inst.ty), self.u32(scope::Subgroup));
        let operands: Vec<Id> = [value].into_iter().chain(mask.map(|mask| self.as_unsigned(mask))).collect();
        self.op_with(opcode, ty, Operands(&[wave], &[over], &operands))
    }
}
