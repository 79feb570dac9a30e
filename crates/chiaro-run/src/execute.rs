//! Instructions that each thread runs by itself.

use chiaro_ir::eval::{self, Lanes, Operand};
use chiaro_ir::immediate::{Combine, lane_at};
use chiaro_ir::{Builtin, Denormals, Effects, Inst, Op, Scalar, Space, Type, Value};
use smallvec::{SmallVec, smallvec};

use crate::machine::{Frame, Machine};
use crate::memory::{Pointer, out_of_bounds};
use crate::{Json, Step};

/// One thread's view of an instruction.
pub struct Task<'a> {
    pub inst: Inst,
    pub thread: usize,
    pub args: &'a [Lanes],
    pub types: &'a [Type],
}

pub fn unsupported(op: Op) -> String {
    format!("the interpreter cannot run `{}`", op.name())
}

/// What an atomic or a wave's reduction makes of two scalars.
pub fn combine(how: Combine, scalar: Scalar, old: u64, new: u64) -> u64 {
    let op = match how {
        Combine::Add if scalar.is_float() => Op::FAdd,
        Combine::Mul if scalar.is_float() => Op::FMul,
        Combine::Add => Op::IAdd,
        Combine::Mul => Op::IMul,
        Combine::And => Op::And,
        Combine::Or => Op::Or,
        Combine::Xor => Op::Xor,
        Combine::SMin => Op::SMin,
        Combine::SMax => Op::SMax,
        Combine::UMin => Op::UMin,
        Combine::UMax => Op::UMax,
        Combine::FMin => Op::FMin,
        Combine::FMax => Op::FMax,
        Combine::Exchange => return new,
    };
    eval::lane(op, scalar, scalar, [old, new, 0], 0, Denormals::Any).unwrap_or(new)
}

impl Machine<'_> {
    /// An instruction that is not control flow, for these threads.
    pub fn execute(&mut self, frame: &mut Frame<'_>, value: Value, active: &[usize]) -> Step {
        let (function, inst) = (frame.function, *frame.function.inst(value));
        let types: Vec<Type> = function.args(value).iter().map(|&arg| self.cx.type_of(function, arg)).collect();
        if inst.op.effects().contains(Effects::CONVERGENT) && inst.op != Op::Barrier {
            let args: Vec<Vec<Lanes>> = active.iter().map(|&thread| self.operands(frame, value, thread)).collect();
            let results = self.collective(inst, &types, active, &args)?;
            active.iter().zip(results).for_each(|(&thread, result)| *frame.slot(value, thread) = result);
            return Ok(());
        }
        for &thread in active {
            let task = Task { inst, thread, args: &self.operands(frame, value, thread), types: &types };
            *frame.slot(value, thread) = match inst.op {
                Op::Var => self.variable(frame, value, thread)?,
                op if op.is_arithmetic() => arithmetic(&task, function.denormals)?,
                _ => self.perform(&task)?,
            };
        }
        Ok(())
    }

    /// A `var` that runs again reuses its block. Variables start as zeros.
    fn variable(&mut self, frame: &mut Frame<'_>, value: Value, thread: usize) -> Step<Lanes> {
        let size = self.memory.sizes.of(frame.function.inst(value).ty.pointee());
        let block = match Pointer::decode(frame.slot(value, thread)) {
            Ok(Pointer::Into { block, .. }) => block,
            _ => {
                let spare = self.spare_blocks.iter().rposition(|&block| self.memory.blocks[block].len() == size);
                let block =
                    spare.map(|at| Ok(self.spare_blocks.swap_remove(at))).unwrap_or_else(|| self.allocate(size))?;
                frame.variables.push(block);
                block
            }
        };
        self.memory.blocks[block].fill(0);
        Ok(Pointer::Into { block, offset: 0 }.encode())
    }

    fn load(&mut self, task: &Task<'_>, operand: usize) -> Step<Lanes> {
        match Pointer::decode(&task.args[operand])? {
            Pointer::Resource { global, element } => {
                let count = self.memory.sizes.of(task.types[operand].pointee());
                (0..count).map(|at| self.resource_handle(global, element + at)).collect()
            }
            pointer => self.memory.load(pointer, task.types[operand].pointee()),
        }
    }

    /// Through the first operand.
    fn store(&mut self, task: &Task<'_>, value: Lanes) -> Step {
        let is_shared = matches!(task.types[0].space(), Some(Space::Storage | Space::Texel));
        if is_shared && self.threads[task.thread].is_helper {
            return Ok(());
        }
        self.memory.store(Pointer::decode(&task.args[0])?, task.types[0].pointee(), value)
    }

    pub fn perform(&mut self, task: &Task<'_>) -> Step<Lanes> {
        let &Task { inst: Inst { op, ty, imm, .. }, thread, args, types } = task;
        let part = |index: u64| {
            let count = self.memory.sizes.count(self.cx, types[0]).unwrap_or(0);
            let is_inside = index < count.into();
            let cells = is_inside.then(|| self.memory.sizes.part(self.cx, types[0], index as u32));
            cells.ok_or_else(|| out_of_bounds(index as u32, count as usize))
        };
        Ok(match op {
            Op::Construct => args.iter().flatten().copied().collect(),
            Op::Splat => smallvec![args[0][0]; ty.lanes() as usize],
            Op::Extract => args[0][part(imm.into())?].into(),
            Op::ExtractDynamic => args[0][part(args[1][0])?].into(),
            Op::Insert | Op::InsertDynamic => {
                let mut whole = args[0].clone();
                whole[part(args.get(2).map_or(imm.into(), |index| index[0]))?].copy_from_slice(&args[1]);
                whole
            }
            Op::Shuffle => {
                let lanes: Lanes = args.iter().flatten().copied().collect();
                (0..ty.lanes()).map(|at| lanes[lane_at(imm, at) as usize]).collect()
            }
            Op::Select if types[0].is_scalar() => args[2 - args[0][0] as usize].clone(),
            Op::Select => args[0].iter().enumerate().map(|(at, &holds)| args[2 - holds as usize][at]).collect(),
            Op::Precise | Op::NonUniform => args[0].clone(),
            Op::Access => {
                self.memory.access(Pointer::decode(&args[0])?, types[0].pointee(), args[1][0] as u32).encode()
            }
            Op::Load => self.load(task, 0)?,
            Op::LoadWithStatus => self.load(task, 0)?.into_iter().chain([1]).collect(),
            Op::Store => self.store(task, args[1].clone()).map(|()| Lanes::new())?,
            Op::Copy => self.load(task, 1).and_then(|value| self.store(task, value)).map(|()| Lanes::new())?,
            Op::Atomic | Op::AtomicCompareExchange => {
                let old = self.load(task, 0)?;
                let new = match (args, ty.element()) {
                    ([_, value], Some(scalar)) => smallvec![combine(Combine::from_imm(imm), scalar, old[0], value[0])],
                    ([_, expected, value], _) if *expected == old => value.clone(),
                    _ => old.clone(),
                };
                self.store(task, new).map(|()| old)?
            }
            Op::Barrier => Lanes::new(),
            Op::Discard => {
                self.threads[thread].is_helper |= args[0][0] == 1;
                Lanes::new()
            }
            Op::SystemValue | Op::SystemState => {
                let builtin = Builtin::from_imm(imm);
                let mut cells = self.system_value(builtin, thread, ty);
                self.codec().gather(self.inputs, builtin.name(), ty, &mut cells).map(|()| cells)?
            }
            // There is one sample, at the centre.
            Op::EvaluateAtCentroid | Op::EvaluateAtSample | Op::EvaluateAtOffset | Op::InputAtVertex => {
                if types[0].is_pointer() { self.load(task, 0)? } else { args[0].clone() }
            }
            Op::Printf => {
                let values = types.iter().zip(args).map(|(&ty, cells)| self.codec().write(ty, cells));
                let line = std::iter::once(Json::from(self.cx.strings[imm as usize].as_str())).chain(values).collect();
                self.printed.extend((!self.threads[thread].is_helper).then_some(line));
                Lanes::new()
            }
            Op::ReadClock => smallvec![self.turns],
            Op::IsResident => smallvec![1],
            Op::HeapHandle | Op::Contents | Op::RawAddress | Op::BufferLength | Op::BufferStride | Op::Counter => {
                self.buffer_operation(task)?
            }
            Op::SampleLevel | Op::Gather => self.sample(task, None)?,
            Op::TexelLoad | Op::TexelStore | Op::TexelAddress => self.texel_operation(task)?,
            Op::TextureSize | Op::TextureLevels => self.texture_query(task)?,
            _ => return Err(unsupported(op)),
        })
    }
}

/// What is unspecified, which is only a division by zero, gives all ones as on Direct3D.
fn arithmetic(task: &Task<'_>, denormals: Denormals) -> Step<Lanes> {
    let Inst { op, ty, imm, .. } = task.inst;
    let operand = |(ty, lanes): (&Type, _)| Some(Operand { scalar: ty.element()?, lanes });
    let operands: Option<SmallVec<[_; 3]>> =
        task.types.iter().zip(task.args.iter().map(|arg| &arg[..])).map(operand).collect();
    let (Some(operands), Some(scalar)) = (operands, ty.element()) else { return Err(unsupported(op)) };
    if !op.is_lanewise() {
        return eval::evaluate(op, ty, &operands, imm, denormals).ok_or_else(|| unsupported(op));
    }
    let lane = |at: usize| {
        let bits = std::array::from_fn(|index| task.args.get(index).map_or(0, |arg| arg[at]));
        eval::lane(op, scalar, operands[0].scalar, bits, imm, denormals).unwrap_or(eval::mask(scalar))
    };
    Ok((0..task.args[0].len()).map(lane).collect())
}
