//! The instructions beyond control flow, arithmetic and plain memory.

use chiaro_ir::immediate::{Barrier, Combine, Derivative};
use chiaro_ir::{Builtin, Op, Scalar, Type, Value};
use chiaro_source::Result;
use chiaro_spirv_words::{Instruction, Set, execution_model, glsl, group_operation, memory_semantics, op, scope};
use smallvec::SmallVec;

use crate::read::arithmetic::build;
use crate::read::function::Lifter;
use crate::read::{Id, unsupported};
use crate::write::scalar_of;

impl Lifter<'_, '_> {
    /// Whether an instruction has no value of its own, and its users look through it.
    pub(in crate::read) fn is_resolved_at_use(&self, inst: &Instruction) -> bool {
        let is_chain = matches!(inst.opcode, op::AccessChain | op::InBoundsAccessChain | op::CopyObject);
        inst.opcode == op::SampledImage || is_chain && self.is_in_buffer(inst.result)
    }

    pub(in crate::read) fn native(&mut self, inst: &Instruction) -> Result<Value> {
        let ty = self.d.ty(inst.result_type);
        Ok(match inst.opcode {
            op::Load => {
                let address = self.address(inst.arg(0))?;
                self.load_buffer(address)?
            }
            op::Store => {
                let (address, value) = (self.address(inst.arg(0))?, self.operand(inst.arg(1))?);
                self.store_buffer(address, value).map(|()| Value::ABSENT)?
            }
            op::ArrayLength => self.array_length(inst.arg(0), inst.arg(1))?,
            op::ImageTexelPointer | op::ImageSampleImplicitLod..=op::ImageQuerySamples => self.image(inst)?,
            op::AtomicLoad..=op::AtomicXor => self.atomic(inst)?,
            op::ControlBarrier | op::MemoryBarrier => self.barrier(inst)?,
            op::DPdx..=op::FwidthCoarse => self.derivative(inst.opcode - op::DPdx, inst.arg(0))?,
            op::EmitVertex => {
                // The function that copies the outputs comes right after the module's own.
                self.b.op_imm(Op::Call, Type::VOID, &[], self.d.bodies.len() as u32);
                self.b.op(Op::EmitVertex, Type::VOID, &[])
            }
            op::EndPrimitive => self.b.op(Op::EndPrimitive, Type::VOID, &[]),
            op::DemoteToHelperInvocation => {
                let always = self.b.bool(true);
                self.b.op(Op::Discard, Type::VOID, &[always])
            }
            op::IsHelperInvocationEXT => self.b.op_imm(Op::SystemState, ty, &[], Builtin::HelperLane as u32),
            op::IAddCarry..=op::SMulExtended => self.extended(inst, ty)?,
            op::GroupNonUniformElect..=op::GroupNonUniformQuadSwap => self.wave(inst, ty)?,
            op::ExtInst if self.d.words.import_of(inst).is_some_and(|import| import.set == Some(Set::Glsl)) => {
                self.glsl(inst, ty)?
            }
            op::ExtInst if self.d.words.import_of(inst).is_some_and(|import| import.non_semantic) => Value::ABSENT,
            _ => return unsupported(format_args!("Op{}", inst.entry().name())),
        })
    }

    fn number(&mut self, id: Id) -> Result<u32> {
        let value = self.operand(id)?;
        self.b
            .cx
            .constants
            .bits(value)
            .map_or_else(|| unsupported("a scope or a direction that is not constant"), |bits| Ok(bits as u32))
    }

    fn atomic(&mut self, inst: &Instruction) -> Result<Value> {
        let pointer = match self.is_in_buffer(inst.arg(0)) {
            true => self.address(inst.arg(0)).map(|address| self.raw_pointer(address))?,
            false => Some(self.operand(inst.arg(0))?),
        };
        let Some(pointer) = pointer else { return unsupported("an atomic operation on a uniform buffer") };
        let ty = self.b.type_of(pointer).pointee();
        let last = self.operand(inst.args[inst.args.len() - 1])?;
        let (combine, value) = match inst.opcode {
            op::AtomicLoad if self.b.type_of(pointer).space().is_some_and(|it| it.is_read_only()) => {
                return Ok(self.b.load(pointer));
            }
            op::AtomicLoad if scalar_of(ty).is_int() => (Combine::Or, self.b.number(ty, 0.0)),
            op::AtomicStore | op::AtomicExchange => (Combine::Exchange, last),
            op::AtomicCompareExchange => {
                let value = self.operand(inst.arg(4))?;
                return Ok(self.b.op(Op::AtomicCompareExchange, ty, &[pointer, last, value]));
            }
            op::AtomicIIncrement => (Combine::Add, self.b.number(ty, 1.0)),
            op::AtomicIDecrement => (Combine::Add, self.b.number(ty, -1.0)),
            op::AtomicIAdd => (Combine::Add, last),
            op::AtomicISub => (Combine::Add, self.b.apply(Op::INeg, &[last])),
            op::AtomicSMin => (Combine::SMin, last),
            op::AtomicUMin => (Combine::UMin, last),
            op::AtomicSMax => (Combine::SMax, last),
            op::AtomicUMax => (Combine::UMax, last),
            op::AtomicAnd => (Combine::And, last),
            op::AtomicOr => (Combine::Or, last),
            op::AtomicXor => (Combine::Xor, last),
            _ => return unsupported(format_args!("Op{} of this type", inst.entry().name())),
        };
        Ok(self.b.op_imm(Op::Atomic, ty, &[pointer, value], combine as u32))
    }

    fn barrier(&mut self, inst: &Instruction) -> Result<Value> {
        let waits = inst.opcode == op::ControlBarrier && self.number(inst.arg(0))? == scope::Workgroup;
        let first = usize::from(inst.opcode == op::ControlBarrier);
        let (memory, semantics) = (self.number(inst.arg(first))?, self.number(inst.arg(first + 1))?);
        let mut entries = self.d.words.instructions.iter().take_while(|it| it.opcode != op::Function);
        let is_compute = entries.any(|it| it.opcode == op::EntryPoint && it.arg(0) == execution_model::GLCompute);
        let mut barrier = Barrier::empty();
        barrier
            .set(Barrier::STORAGE, semantics & (memory_semantics::UniformMemory | memory_semantics::ImageMemory) != 0);
        barrier.set(Barrier::WORKGROUP, is_compute && (waits || semantics & memory_semantics::WorkgroupMemory != 0));
        if barrier.is_empty() {
            return Ok(Value::ABSENT);
        }
        let is_wide =
            barrier.contains(Barrier::STORAGE) && !(is_compute && matches!(memory, scope::Workgroup | scope::Subgroup));
        barrier |= if is_wide { Barrier::DEVICE_SCOPE } else { Barrier::GROUP_SCOPE };
        barrier.set(Barrier::SYNC, waits && is_compute);
        Ok(self.b.op_imm(Op::Barrier, Type::VOID, &[Value::ABSENT], barrier.bits()))
    }

    /// The nine opcodes are x, y and width: plain, then fine, then coarse.
    fn derivative(&mut self, position: u32, id: Id) -> Result<Value> {
        use Derivative::*;
        let (value, axes) = (self.operand(id)?, [[X, Y], [FineX, FineY], [CoarseX, CoarseY]][position as usize / 3]);
        let ty = self.b.type_of(value);
        if let Some(&axis) = axes.get(position as usize % 3) {
            return Ok(self.b.op_imm(Op::Derivative, ty, &[value], axis as u32));
        }
        let sizes = axes.map(|axis| {
            let slope = self.b.op_imm(Op::Derivative, ty, &[value], axis as u32);
            self.b.apply(Op::FAbs, &[slope])
        });
        Ok(self.b.apply(Op::FAdd, &sizes))
    }

    /// The integer instructions that give a low and a high part.
    fn extended(&mut self, inst: &Instruction, pair: Type) -> Result<Value> {
        let (args, ty) = (self.operands(inst.args)?, self.b.cx.types.part(pair, 0));
        let b = &mut self.b;
        let parts = match inst.opcode {
            op::IAddCarry | op::ISubBorrow => {
                let low = b.apply(if inst.opcode == op::IAddCarry { Op::IAdd } else { Op::ISub }, &args);
                let wraps =
                    b.apply(Op::ULt, &if inst.opcode == op::IAddCarry { [low, args[0]] } else { [args[0], args[1]] });
                [low, b.convert(wraps, scalar_of(ty))]
            }
            op::UMulExtended => [Op::IMul, Op::UMulHigh].map(|operation| b.apply(operation, &args)),
            _ => [Op::IMul, Op::SMulHigh].map(|operation| b.apply(operation, &args)),
        };
        Ok(self.aggregate(pair, &parts))
    }

    fn glsl(&mut self, inst: &Instruction, ty: Type) -> Result<Value> {
        let mut args = self.operands(inst.args_from(2))?;
        let (from, b) = (self.b.type_of(args[0]), &mut self.b);
        let parts = match inst.arg(1) {
            number @ glsl::InterpolateAtCentroid..=glsl::InterpolateAtOffset => {
                let operations = [Op::EvaluateAtCentroid, Op::EvaluateAtSample, Op::EvaluateAtOffset];
                args[0] = b.load(args[0]);
                return Ok(b.op(operations[(number - glsl::InterpolateAtCentroid) as usize], ty, &args));
            }
            glsl::Modf | glsl::ModfStruct => {
                let whole = b.apply(Op::Trunc, &args[..1]);
                [b.apply(Op::FSub, &[args[0], whole]), whole]
            }
            glsl::Frexp | glsl::FrexpStruct if scalar_of(from) == Scalar::F32 => {
                let (words, zero) = (from.with_element(Scalar::I32), b.cx.zero(from));
                let (bits, is_zero) = (b.op(Op::Bitcast, words, &args[..1]), b.apply(Op::FEq, &[args[0], zero]));
                let (field, half) = ([b.u32(23), b.u32(8)], b.number(words, 126.0));
                let biased = build(b, Op::UBitExtract, words, &[bits, field[0], field[1]]);
                let scaled = build(b, Op::BitInsert, words, &[bits, half, field[0], field[1]]);
                let (fraction, exponent) = (b.op(Op::Bitcast, from, &[scaled]), b.apply(Op::ISub, &[biased, half]));
                let none = b.cx.zero(words);
                [b.select(is_zero, args[0], fraction), b.select(is_zero, none, exponent)]
            }
            number => {
                let name = Set::Glsl.table().by_value(number).map_or("this instruction", |entry| entry.name());
                return unsupported(format_args!("{name} of this type"));
            }
        };
        let second =
            args.get(1).map_or_else(|| self.b.cx.types.part(ty, 1), |&pointer| self.b.type_of(pointer).pointee());
        let second = self.b.convert(parts[1], scalar_of(second));
        let Some(&pointer) = args.get(1) else { return Ok(self.aggregate(ty, &[parts[0], second])) };
        self.b.store(pointer, second);
        Ok(parts[0])
    }

    fn wave(&mut self, inst: &Instruction, ty: Type) -> Result<Value> {
        if (op::GroupNonUniformIAdd..=op::GroupNonUniformLogicalXor).contains(&inst.opcode) {
            return self.combine(inst, ty);
        }
        if inst.opcode == op::GroupNonUniformBallotBitCount {
            return self.count_lanes(inst.arg(1), inst.arg(2));
        }
        let mut args: SmallVec<[Value; 4]> = self.operands(inst.args_from(1))?;
        let operation = match inst.opcode {
            op::GroupNonUniformElect => Op::WaveIsFirstLane,
            op::GroupNonUniformAll => Op::WaveAll,
            op::GroupNonUniformAny => Op::WaveAny,
            op::GroupNonUniformAllEqual => {
                let lanes = self.b.op(Op::WaveAllEqual, self.b.type_of(args[0]).with_element(Scalar::Bool), &args);
                return Ok(self.b.op(Op::All, ty, &[lanes]));
            }
            op::GroupNonUniformBroadcast | op::GroupNonUniformShuffle => Op::WaveReadLane,
            op::GroupNonUniformBroadcastFirst => Op::WaveReadFirst,
            op::GroupNonUniformBallot => Op::WaveBallot,
            op::GroupNonUniformShuffleXor..=op::GroupNonUniformShuffleDown => {
                let step = [Op::Xor, Op::ISub, Op::IAdd][(inst.opcode - op::GroupNonUniformShuffleXor) as usize];
                let sides = [self.lane_index(), self.b.convert(args[1], Scalar::U32)];
                args[1] = self.b.apply(step, &sides);
                Op::WaveReadLane
            }
            op::GroupNonUniformQuadBroadcast => Op::QuadReadLane,
            op::GroupNonUniformQuadSwap => {
                let direction = self.number(inst.arg(2))?.min(2);
                return Ok(self.b.op_imm(Op::QuadReadAcross, ty, &args[..1], direction));
            }
            _ => return unsupported(format_args!("Op{}", inst.entry().name())),
        };
        Ok(self.b.op(operation, ty, &args))
    }

    fn lane_index(&mut self) -> Value {
        self.b.op_imm(Op::SystemValue, Type::U32, &[], Builtin::WaveLaneIndex as u32)
    }

    /// How many bits of a mask are set: all of them, or those up to this lane's.
    fn count_lanes(&mut self, over: u32, mask: Id) -> Result<Value> {
        let (mask, own) = (self.operand(mask)?, self.lane_index());
        let all = self.b.op_imm(Op::SystemValue, Type::U32, &[], Builtin::WaveLaneCount as u32);
        let (b, one) = (&mut self.b, u32::from(over == group_operation::InclusiveScan));
        let more = b.u32(one);
        let end = if over == group_operation::Reduce { all } else { b.apply(Op::IAdd, &[own, more]) };
        let [zero, word, ones] = [0, 32, u32::MAX].map(|number| b.u32(number));
        Ok((0..4).fold(zero, |sum, index| {
            let (bits, start) = (b.extract(mask, index), b.u32(32 * index));
            let past = b.apply(Op::ISub, &[end, start]);
            let count = b.apply(Op::SMax, &[past, zero]);
            let (above, is_part) = (b.apply(Op::Shl, &[ones, count]), b.apply(Op::ULt, &[count, word]));
            let below = b.apply(Op::Not, &[above]);
            let kept = b.select(is_part, below, ones);
            let bits = b.apply(Op::And, &[bits, kept]);
            let set = b.op(Op::CountBits, Type::U32, &[bits]);
            b.apply(Op::IAdd, &[sum, set])
        }))
    }

    fn combine(&mut self, inst: &Instruction, ty: Type) -> Result<Value> {
        use Combine::*;
        const IN_ORDER: [Combine; 16] =
            [Add, Add, Mul, Mul, SMin, UMin, FMin, SMax, UMax, FMax, And, Or, Xor, And, Or, Xor];
        let (combine, value) = (IN_ORDER[(inst.opcode - op::GroupNonUniformIAdd) as usize], self.operand(inst.arg(2))?);
        match (inst.arg(1), combine) {
            (group_operation::Reduce, _) => {
                let scalar = if scalar_of(ty) == Scalar::Bool { Scalar::U32 } else { scalar_of(ty) };
                let value = self.b.convert(value, scalar);
                let all = self.b.op_imm(Op::WaveReduce, ty.with_element(scalar), &[value], combine as u32);
                Ok(self.b.convert(all, scalar_of(ty)))
            }
            (over @ (group_operation::InclusiveScan | group_operation::ExclusiveScan), Add | Mul) => {
                let below = self.b.op_imm(Op::WavePrefix, ty, &[value, Value::ABSENT], combine as u32);
                let operation = [[Op::IAdd, Op::IMul], [Op::FAdd, Op::FMul]][usize::from(scalar_of(ty).is_float())]
                    [combine as usize];
                Ok(if over == group_operation::InclusiveScan {
                    self.b.apply(operation, &[below, value])
                } else {
                    below
                })
            }
            _ => unsupported(format_args!("Op{} as a scan or over clusters", inst.entry().name())),
        }
    }
}
