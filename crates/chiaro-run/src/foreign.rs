//! The SPIR-V instructions that GLSL's common functions become where the IR has no operation for them.

use chiaro_ir::constant::{float_from_bits, float_to_bits, sign_extend};
use chiaro_ir::eval::Lanes;
use chiaro_ir::immediate::Combine;
use chiaro_ir::{Inst, Op, Scalar, Type};
use chiaro_spirv_words::{built_in, glsl, grammar, group_operation, op};
use smallvec::smallvec;

use crate::Step;
use crate::execute::{Task, combine};
use crate::machine::Machine;
use crate::waves::{Party, identity};

/// The lanes below this one.
fn below(lane: usize) -> u128 {
    u128::MAX.checked_shl(lane as u32).map_or(u128::MAX, |above| !above)
}

fn recast(mut inst: Inst, op: Op, imm: u32) -> Inst {
    (inst.op, inst.imm) = (op, imm);
    inst
}

fn mask_of(words: &[u64]) -> u128 {
    words.iter().rev().fold(0, |mask, &word| mask << 32 | u128::from(word))
}

impl Machine<'_> {
    /// `gl_SubgroupLtMask` or one of its kin, if that is what the built-in is.
    pub fn lane_mask(&self, number: u32, thread: usize) -> Option<Lanes> {
        let own = thread % self.wave_size;
        let mask = below(self.wave_size)
            & match number {
                built_in::SubgroupEqMask => 1 << own,
                built_in::SubgroupGeMask => !below(own),
                built_in::SubgroupGtMask => !below(own + 1),
                built_in::SubgroupLeMask => below(own + 1),
                built_in::SubgroupLtMask => below(own),
                _ => return None,
            };
        Some((0..4).map(|word| u64::from((mask >> (32 * word)) as u32)).collect())
    }

    pub fn foreign(&mut self, party: &Party<'_>, task: &Task<'_>) -> Step<Lanes> {
        let foreign = &self.cx.foreign[task.inst.imm as usize];
        let (opcode, scalar) = (foreign.opcode, task.types.first().and_then(|ty| ty.element()).unwrap_or(Scalar::F32));
        let native = |op, imm, from: usize| Task {
            inst: recast(task.inst, op, imm),
            args: &task.args[from..],
            types: &task.types[from..],
            ..*task
        };
        let float = |bits: &u64| float_from_bits(scalar, *bits);
        Ok(match (foreign.set.as_deref(), opcode, task.args) {
            (Some("GLSL.std.450"), glsl::Ldexp, [numbers, powers]) => {
                let power = |bits| sign_extend(task.types[1].element().unwrap_or(Scalar::I32), bits) as i32;
                numbers
                    .iter()
                    .zip(powers)
                    .map(|(x, &n)| float_to_bits(scalar, libm::ldexp(float(x), power(n))))
                    .collect()
            }
            (Some("GLSL.std.450"), glsl::FrexpStruct, [numbers]) => {
                let parts = || numbers.iter().map(|x| libm::frexp(float(x)));
                parts().map(|it| float_to_bits(scalar, it.0)).chain(parts().map(|it| u64::from(it.1 as u32))).collect()
            }
            (Some(set), ..) => return Err(format!("the interpreter cannot run instruction {opcode} of {set}")),
            (
                _,
                op::ControlBarrier
                | op::MemoryBarrier
                | op::AssumeTrueKHR
                | op::BeginInvocationInterlockEXT
                | op::EndInvocationInterlockEXT,
                _,
            ) => Lanes::new(),
            (_, op::ExpectKHR, [value, _]) => value.clone(),
            (_, op::GroupNonUniformQuadAllKHR, [_]) => self.quad(party, &native(Op::QuadAll, 0, 0))?,
            (_, op::GroupNonUniformQuadAnyKHR, [_]) => self.quad(party, &native(Op::QuadAny, 0, 0))?,
            (_, op::SubgroupAllKHR, [_]) => self.wave(party, &native(Op::WaveAll, 0, 0))?,
            (_, op::SubgroupAnyKHR, [_]) => self.wave(party, &native(Op::WaveAny, 0, 0))?,
            (_, op::SubgroupAllEqualKHR, [_]) => self.wave(party, &native(Op::WaveAllEqual, 0, 0))?,
            (_, op::SubgroupBallotKHR, [_]) => self.wave(party, &native(Op::WaveBallot, 0, 0))?,
            (_, op::SubgroupFirstInvocationKHR, [_]) => self.wave(party, &native(Op::WaveReadFirst, 0, 0))?,
            (_, op::SubgroupReadInvocationKHR, [_, _]) => self.wave(party, &native(Op::WaveReadLane, 0, 0))?,
            _ => match self.across_lanes(opcode, party, task) {
                Some(result) => result,
                None => self.scoped_atomic(opcode, task).unwrap_or_else(|| {
                    let name = grammar::instruction(opcode).map_or("Unknown", |entry| entry.name());
                    Err(format!("the interpreter cannot run Op{name}"))
                })?,
            },
        })
    }

    /// Threads run in step, so the scope and the semantics change nothing.
    fn scoped_atomic(&mut self, opcode: u32, task: &Task<'_>) -> Option<Step<Lanes>> {
        let with = |how: Combine| (Op::Atomic, how as u32, &[0, 3][..]);
        let (op, imm, picked) = match opcode {
            op::AtomicLoad => (Op::Load, 0, &[0][..]),
            op::AtomicStore => (Op::Store, 0, &[0, 3][..]),
            op::AtomicCompareExchange => (Op::AtomicCompareExchange, 0, &[0, 5, 4][..]),
            op::AtomicExchange => with(Combine::Exchange),
            op::AtomicIAdd | op::AtomicFAddEXT => with(Combine::Add),
            op::AtomicSMin => with(Combine::SMin),
            op::AtomicUMin => with(Combine::UMin),
            op::AtomicFMinEXT => with(Combine::FMin),
            op::AtomicSMax => with(Combine::SMax),
            op::AtomicUMax => with(Combine::UMax),
            op::AtomicFMaxEXT => with(Combine::FMax),
            op::AtomicAnd => with(Combine::And),
            op::AtomicOr => with(Combine::Or),
            op::AtomicXor => with(Combine::Xor),
            _ => return None,
        };
        let operands = picked.iter().map(|&at| Some((task.args.get(at)?.clone(), task.types[at])));
        let (args, types): (Vec<Lanes>, Vec<Type>) = operands.collect::<Option<_>>()?;
        let fits = types[0].is_pointer()
            && types[0].pointee().is_scalar()
            && types[1..].iter().all(|&ty| ty == types[0].pointee());
        fits.then(|| self.perform(&Task { inst: recast(task.inst, op, imm), args: &args, types: &types, ..*task }))
    }

    /// Ballots, shuffles and scans. A shuffle from a lane that is not active is unspecified, and gives zero.
    fn across_lanes(&self, opcode: u32, party: &Party<'_>, task: &Task<'_>) -> Option<Lanes> {
        use Combine::*;
        const SCANS: [Combine; 16] =
            [Add, Add, Mul, Mul, SMin, UMin, FMin, SMax, UMax, FMax, And, Or, Xor, And, Or, Xor];
        let (size, own) = (self.wave_size, task.thread % self.wave_size);
        let of = |lane: usize| party.of((lane < size).then(|| task.thread - own + lane)?);
        let number = |at: usize| Some(*task.args.get(at)?.first()? as usize);
        let cluster = |at| number(at).unwrap_or(size).clamp(1, size);
        let included = |operation: usize| match operation as u32 {
            group_operation::Reduce => Some(below(size)),
            group_operation::InclusiveScan => Some(below(own + 1)),
            group_operation::ExclusiveScan => Some(below(own)),
            group_operation::ClusteredReduce => Some(below(cluster(3)) << (own - own % cluster(3))),
            _ => None,
        };
        let mask = || Some(mask_of(task.args.get(1)?) & below(size));
        let source = match opcode {
            op::GroupNonUniformInverseBallot => return Some(smallvec![(mask()? >> own) as u64 & 1]),
            op::GroupNonUniformBallotBitExtract => return Some(smallvec![(mask()? >> (number(2)? % 128)) as u64 & 1]),
            op::GroupNonUniformBallotFindLSB => return Some(smallvec![mask()?.trailing_zeros().into()]),
            op::GroupNonUniformBallotFindMSB => {
                return Some(smallvec![127_u32.wrapping_sub(mask()?.leading_zeros()).into()]);
            }
            op::GroupNonUniformBallotBitCount => {
                return Some(smallvec![(mask_of(task.args.get(2)?) & included(number(1)?)?).count_ones().into()]);
            }
            op::GroupNonUniformIAdd..=op::GroupNonUniformLogicalXor => {
                let (how, scalar) = (SCANS[(opcode - op::GroupNonUniformIAdd) as usize], task.inst.ty.element()?);
                let (lanes, width) = (included(number(1)?)?, task.args.get(2)?.len());
                let counts = |&lane: &usize| {
                    lanes >> lane & 1 == 1
                        && (lane == own || of(lane).is_some() && !self.threads[task.thread - own + lane].is_helper)
                };
                let scan = |at: usize| {
                    let values = (0..size).filter(counts).filter_map(|lane| Some(of(lane)?[2][at]));
                    values.reduce(|x, y| combine(how, scalar, x, y)).unwrap_or_else(|| identity(how, scalar))
                };
                return Some((0..width).map(scan).collect());
            }
            op::GroupNonUniformShuffleXor => own ^ number(2)?,
            op::GroupNonUniformShuffleUp => own.wrapping_sub(number(2)?),
            op::GroupNonUniformShuffleDown => own.saturating_add(number(2)?),
            op::GroupNonUniformRotateKHR => own - own % cluster(3) + own.wrapping_add(number(2)?) % cluster(3),
            _ => return None,
        };
        Some(of(source).map_or_else(|| smallvec![0; task.args[1].len()], |args| args[1].clone()))
    }
}
