//! Instructions that look at other threads: waves, quads, derivatives and the sampling that needs them.

use chiaro_ir::constant::number_to_bits;
use chiaro_ir::eval::{self, Lanes};
use chiaro_ir::immediate::{Combine, Derivative};
use chiaro_ir::{Denormals, Inst, Op, Scalar, Stage, Type};
use smallvec::smallvec;

use crate::Step;
use crate::execute::{Task, combine, unsupported};
use crate::machine::Machine;

/// The threads that run an instruction together, in order, and their operands.
pub struct Party<'a> {
    threads: &'a [usize],
    args: &'a [Vec<Lanes>],
}

impl Party<'_> {
    pub fn of(&self, thread: usize) -> Option<&[Lanes]> {
        self.threads.binary_search(&thread).ok().map(|at| &self.args[at][..])
    }
}

impl Machine<'_> {
    pub fn collective(
        &mut self,
        inst: Inst,
        types: &[Type],
        threads: &[usize],
        args: &[Vec<Lanes>],
    ) -> Step<Vec<Lanes>> {
        let party = Party { threads, args };
        let each = |(&thread, args): (&usize, &Vec<Lanes>)| {
            let task = Task { inst, thread, args, types };
            match inst.op {
                Op::Foreign => self.foreign(&party, &task),
                Op::Derivative => Ok(self.derivative(&party, &task, 0, Derivative::from_imm(inst.imm))),
                Op::Sample | Op::TextureLod => {
                    let slopes = [Derivative::X, Derivative::Y].map(|axis| self.derivative(&party, &task, 2, axis));
                    self.sample(&task, Some(slopes))
                }
                Op::QuadReadLane | Op::QuadReadAcross | Op::QuadAny | Op::QuadAll => self.quad(&party, &task),
                _ => self.wave(&party, &task),
            }
        };
        threads.iter().zip(args).map(each).collect()
    }

    /// The threads of a quad, and which of them this one is. A group that has rows has its quads in squares.
    fn quad_of(&self, thread: usize) -> ([usize; 4], usize) {
        let [width, height, _] = self.entry.workgroup_size.unwrap_or([1; 3]).map(|size| size as usize);
        if self.entry.stage != Stage::Compute || width % 2 != 0 || height % 2 != 0 {
            return ([0, 1, 2, 3].map(|at| thread & !3 | at), thread & 3);
        }
        let (x, y) = (thread % 2, thread / width % 2);
        ([0, 1, width, width + 1].map(|offset| thread - x - y * width + offset), 2 * y + x)
    }

    /// It is zero where a neighbour is not running.
    fn derivative(&self, party: &Party<'_>, task: &Task<'_>, operand: usize, how: Derivative) -> Lanes {
        let (quad, place) = self.quad_of(task.thread);
        let (from, step) = match how {
            Derivative::X | Derivative::CoarseX => (0, 1),
            Derivative::Y | Derivative::CoarseY => (0, 2),
            Derivative::FineX => (place & 2, 1),
            Derivative::FineY => (place & 1, 2),
        };
        let (Some(near), Some(far), Some(scalar)) =
            (party.of(quad[from]), party.of(quad[from + step]), task.types[operand].element())
        else {
            return smallvec![0; task.args[operand].len()];
        };
        let change =
            |(&far, &near)| eval::lane(Op::FSub, scalar, scalar, [far, near, 0], 0, Denormals::Any).unwrap_or(0);
        far[operand].iter().zip(&near[operand]).map(change).collect()
    }

    pub fn quad(&self, party: &Party<'_>, task: &Task<'_>) -> Step<Lanes> {
        let (quad, place) = self.quad_of(task.thread);
        let mut votes = quad.iter().filter_map(|&thread| party.of(thread)).map(|args| args[0][0] == 1);
        let source = match task.inst.op {
            Op::QuadAny => return Ok(smallvec![votes.any(|vote| vote).into()]),
            Op::QuadAll => return Ok(smallvec![votes.all(|vote| vote).into()]),
            Op::QuadReadLane => task.args[1][0] as usize & 3,
            _ => place ^ (task.inst.imm as usize + 1),
        };
        party
            .of(quad[source])
            .map(|args| args[0].clone())
            .ok_or_else(|| format!("lane {source} of the quad is not active"))
    }

    pub fn wave(&self, party: &Party<'_>, task: &Task<'_>) -> Step<Lanes> {
        let (Inst { op, ty, imm, .. }, own) = (task.inst, task.thread % self.wave_size);
        let first = task.thread - own;
        let counts = |lane: usize| lane == own || !self.threads[first + lane].is_helper;
        let lanes =
            || (0..self.wave_size).filter_map(|lane| Some((lane, party.of(first + lane)?))).filter(|it| counts(it.0));
        let ballot = |holds: &dyn Fn(&[Lanes]) -> bool| {
            let bits = lanes().filter(|(_, args)| holds(args)).fold(0_u128, |bits, (lane, _)| bits | 1 << lane);
            (0..4).map(|word| u64::from((bits >> (32 * word)) as u32)).collect()
        };
        let in_mask = |lane: usize| task.args[1].get(lane / 32).is_none_or(|word| word >> (lane % 32) & 1 == 1);
        let single = match op {
            Op::WaveIsFirstLane => lanes().all(|(lane, _)| lane >= own).into(),
            Op::WaveAny => lanes().any(|(_, args)| args[0][0] == 1).into(),
            Op::WaveAll => lanes().all(|(_, args)| args[0][0] == 1).into(),
            Op::WaveCountBits => lanes()
                .filter(|&(lane, args)| args[0][0] == 1 && in_mask(lane) && (imm == 0 || lane < own))
                .count() as u64,
            Op::WaveBallot => return Ok(ballot(&|args| args[0][0] == 1)),
            Op::WaveMatch => return Ok(ballot(&|args| args[0] == task.args[0])),
            Op::WaveAllEqual => {
                let is_equal = |(at, &bits): (usize, &u64)| lanes().all(|(_, args)| args[0][at] == bits).into();
                return Ok(task.args[0].iter().enumerate().map(is_equal).collect());
            }
            Op::WaveReadFirst => return Ok(lanes().next().map_or(task.args, |(_, args)| args)[0].clone()),
            Op::WaveReadLane => {
                let wanted = task.args[1][0] as usize;
                let source = Some(wanted).filter(|&lane| lane < self.wave_size).and_then(|lane| party.of(first + lane));
                return source
                    .map(|args| args[0].clone())
                    .ok_or_else(|| format!("lane {wanted} of the wave is not active"));
            }
            Op::WaveReduce | Op::WavePrefix => {
                let (how, scalar) = (Combine::from_imm(imm), ty.element().ok_or_else(|| unsupported(op))?);
                let reduce = |at: usize| {
                    let included = lanes().filter(|&(lane, _)| op == Op::WaveReduce || lane < own && in_mask(lane));
                    let combined = included.map(|(_, args)| args[0][at]).reduce(|x, y| combine(how, scalar, x, y));
                    combined.unwrap_or_else(|| identity(how, scalar))
                };
                return Ok((0..task.args[0].len()).map(reduce).collect());
            }
            _ => return Err(unsupported(op)),
        };
        Ok(smallvec![single])
    }
}

pub fn identity(how: Combine, scalar: Scalar) -> u64 {
    let ones = eval::mask(scalar);
    match how {
        Combine::Add | Combine::Or | Combine::Xor | Combine::UMax | Combine::Exchange => 0,
        Combine::Mul => number_to_bits(scalar, 1.0),
        Combine::And | Combine::UMin => ones,
        Combine::SMin => ones >> 1,
        Combine::SMax => ones ^ ones >> 1,
        Combine::FMin => number_to_bits(scalar, f64::INFINITY),
        Combine::FMax => number_to_bits(scalar, f64::NEG_INFINITY),
    }
}
