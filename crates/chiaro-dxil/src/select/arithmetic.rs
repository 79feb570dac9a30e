//! Splits arithmetic and composites into lanes, and expands what DXIL lacks.

use std::rc::Rc;

use chiaro_dxil_module::DxOp;
use chiaro_ir::immediate::{Derivative, lane_at};
use chiaro_ir::{Builder, Effects, Flags, Function, Op, Param, Scalar, Type, Value, expand};
use chiaro_source::Result;
use smallvec::{SmallVec, smallvec};

use super::demand::{Demand, scalar_count};
use super::{Lanes, Selector, lane_type, signless};
use crate::native::derivative;
use crate::target::Target;

/// An operand's old type, and where its new lanes are in the pool.
#[derive(Clone, Copy, Default)]
pub struct Operand {
    pub ty: Type,
    pub start: u32,
    pub count: u32,
}

impl Operand {
    pub fn lanes(self) -> std::ops::Range<usize> {
        self.start as usize..self.start as usize + self.count as usize
    }
}

/// A compound operation, its flags, and the types of its result and operands.
pub type ExpansionKey = (Op, Flags, [Type; 4]);

/// Whether an operation works on values alone.
pub fn is_arithmetic(op: Op) -> bool {
    use Op::*;
    op.effects().intersects(Effects::LANEWISE | Effects::COMPOUND)
        || matches!(op, Construct | Splat | Extract | Insert | ExtractDynamic | InsertDynamic | Shuffle | Precise)
        || matches!(op, Dot | Dot2Add | Dot4AddPacked | PackBytes | UnpackBytes | Repack | NonUniform)
}

/// The commonest operations, which go straight to the builder.
fn is_native_on_every_type(op: Op) -> bool {
    matches!(op, Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::IAdd | Op::ISub | Op::IMul | Op::And | Op::Or)
}

impl Selector<'_, '_> {
    pub(super) fn arithmetic(
        &mut self,
        op: Op,
        ty: Type,
        args: &[Operand],
        imm: u32,
        demand: Demand,
    ) -> Result<Operand> {
        if !ty.is_numeric() && self.r.b.cx.types.is_aggregate(ty) {
            return self.unsupported("an aggregate as a value");
        }
        let (count, lane) = (scalar_count(ty), if self.is_query(ty) { Type::U32 } else { lane_type(ty) });
        let (first, start) = (args[0], self.pool.len());
        match op {
            _ if op.is_lanewise() => {
                for index in 0..count {
                    let built =
                        if demand.has(index) { self.one_lane(op, lane, args, imm, index)? } else { self.undef(lane) };
                    self.pool.push(built);
                }
            }
            Op::Construct | Op::Precise | Op::NonUniform => {
                args.iter().for_each(|arg| arg.lanes().for_each(|at| self.pool.push(self.pool[at])));
            }
            Op::Splat => (0..count).for_each(|_| self.pool.push(self.pool[first.start as usize])),
            Op::Extract => {
                let skipped = if first.ty.is_numeric() || imm == 0 { imm * count } else { first.count - count };
                return Ok(Operand { ty, start: first.start + skipped, count });
            }
            Op::Insert => {
                self.pool.extend_from_within(first.lanes());
                self.pool.copy_within(args[1].lanes(), start + (imm * args[1].count) as usize);
            }
            Op::Shuffle => {
                for pick in (0..count).map(|position| lane_at(imm, position)) {
                    let at = pick.checked_sub(first.count).map_or(first.start + pick, |rest| args[1].start + rest);
                    self.pool.push(self.pool[at as usize]);
                }
            }
            _ => {
                let Some(lanes) = self.across_lanes(op, lane, count as usize, args, imm) else {
                    return self.compound(op, ty, args);
                };
                return Ok(self.pooled(ty, &lanes));
            }
        }
        Ok(Operand { ty, start: start as u32, count: (self.pool.len() - start) as u32 })
    }

    /// An operation that mixes lanes, unless it has to be expanded. It has `count` lanes of the type `lane`.
    #[inline(never)]
    fn across_lanes(&mut self, op: Op, lane: Type, count: usize, args: &[Operand], imm: u32) -> Option<Lanes> {
        let lanes_of = |position: usize| self.pooled_lanes(args.get(position).copied().unwrap_or_default());
        let (first, second, third) = (&lanes_of(0), &lanes_of(1), &lanes_of(2));
        Some(match op {
            Op::ExtractDynamic if args[0].ty.rows() > 2 && self.suits_table(first) => {
                self.row_of_table(first, count, second[0])
            }
            Op::ExtractDynamic => self.choose(first, count, second[0]),
            Op::InsertDynamic => {
                let (part, index) = (second, third[0]);
                let replace = |(at, &kept): (usize, &Value)| {
                    let is_chosen = self.equals(index, (at / part.len()) as u32);
                    self.r.b.select(is_chosen, part[at % part.len()], kept)
                };
                first.iter().enumerate().map(replace).collect()
            }
            Op::Dot if lane != Type::F64 && first.len() > 1 => smallvec![self.dot(lane, first, second)],
            Op::Dot2Add => {
                smallvec![self.dx(DxOp::Dot2AddHalf, lane, &[third[0], first[0], first[1], second[0], second[1]])]
            }
            Op::Dot4AddPacked => {
                let op = if imm == 1 { DxOp::Dot4AddI8Packed } else { DxOp::Dot4AddU8Packed };
                smallvec![self.dx(op, lane, &[third[0], first[0], second[0]])]
            }
            Op::PackBytes => {
                let mode = self.u32(imm);
                smallvec![self.dx(DxOp::Pack4x8, lane, &[mode, first[0], first[1], first[2], first[3]])]
            }
            Op::UnpackBytes => {
                let mode = self.u32(imm);
                self.dx_fields(DxOp::Unpack4x8, scalar_of(lane), 4, &[mode, first[0]])
            }
            Op::Repack => self.repack(first, signless(scalar_of(args[0].ty)), scalar_of(lane)),
            _ => return None,
        })
    }

    #[inline(always)]
    fn one_lane(&mut self, op: Op, ty: Type, args: &[Operand], imm: u32, index: u32) -> Result<Value> {
        let pick = |arg: &Operand| self.pool[(arg.start + if arg.count == 1 { 0 } else { index }) as usize];
        let mut lanes = [Value::ABSENT; 4];
        match args {
            [x, y] if is_native_on_every_type(op) => return Ok(self.r.b.op(op, ty, &[pick(x), pick(y)])),
            _ => lanes.iter_mut().zip(args).for_each(|(lane, arg)| *lane = pick(arg)),
        }
        let lanes = &lanes[..args.len()];
        match op {
            Op::Derivative => Ok(self.dx(derivative(Derivative::from_imm(imm)), ty, lanes)),
            _ if op.effects().contains(Effects::CONVERGENT) => self.wave_lane(op, scalar_of(args[0].ty), lanes, imm),
            _ => Ok(self.scalar_op(op, ty, lanes, imm)),
        }
    }

    #[inline(never)]
    fn scalar_op(&mut self, op: Op, ty: Type, args: &[Value], imm: u32) -> Value {
        let b = &mut self.r.b;
        let source = b.type_of(args[0]);
        match op {
            Op::Bitcast | Op::SConvert | Op::UConvert | Op::FConvert if source == ty => args[0],
            Op::Msad if !args.iter().all(|arg| arg.is_constant()) => self.dx(DxOp::Msad, ty, args),
            _ if op.effects().contains(Effects::COMPOUND) => expand(b, op, ty, args, imm),
            Op::UHighestBit | Op::SHighestBit if !args[0].is_constant() => {
                let op = if op == Op::UHighestBit { DxOp::FirstbitHi } else { DxOp::FirstbitSHi };
                let from_top = self.dx(op, ty, args);
                let (top, b) = (self.u32(scalar_of(source).bits() - 1), &mut self.r.b);
                let position = b.apply(Op::ISub, &[top, from_top]);
                let (none, is_none) = (self.u32(u32::MAX), self.equals(from_top, u32::MAX));
                self.r.b.select(is_none, none, position)
            }
            Op::SMulHigh | Op::UMulHigh if ty == Type::U32 => {
                self.dx_fields(if op == Op::SMulHigh { DxOp::IMul } else { DxOp::UMul }, Scalar::U32, 2, args)[0]
            }
            Op::DoubleWord => self.split(args[0], Scalar::F64)[imm as usize],
            Op::Shl | Op::UShr | Op::SShr => {
                let count = self.shift_count(args[1], scalar_of(ty));
                self.r.b.op(op, ty, &[args[0], count])
            }
            Op::IsNan | Op::IsInf | Op::IsFinite if source == Type::F64 => {
                b.flags |= Flags::PRECISE;
                let (magnitude, infinity) = (b.apply(Op::FAbs, args), b.number(source, f64::INFINITY));
                match op {
                    Op::IsNan => b.apply(Op::FNe, &[args[0], args[0]]),
                    Op::IsInf => b.apply(Op::FEq, &[magnitude, infinity]),
                    _ => b.apply(Op::FLt, &[magnitude, infinity]),
                }
            }
            Op::IsNan | Op::IsInf | Op::IsFinite => {
                let widened = b.convert(args[0], Scalar::F32);
                b.op(op, ty, &[widened])
            }
            _ => b.op_imm(op, ty, args, imm),
        }
    }

    /// A count with the width of what it shifts, and less than that width.
    fn shift_count(&mut self, count: Value, shifted: Scalar) -> Value {
        let (b, mask) = (&mut self.r.b, u64::from(shifted.bits() - 1));
        if let Some(bits) = b.cx.constants.bits(count) {
            return b.cx.constants.scalar(shifted, bits & mask);
        }
        let is_small = |value| b.cx.constants.bits(value).is_some_and(|bits| bits <= mask);
        let is_masked = b.func.args_of(Op::And, count).is_some_and(|args| args.iter().copied().any(is_small));
        let count = b.convert(count, shifted);
        if is_masked { count } else { self.target(Op::Target, Target::ShiftCount, Type::scalar(shifted), &[count]) }
    }

    fn dot(&mut self, ty: Type, a: &[Value], b: &[Value]) -> Value {
        let constants = &self.r.b.cx.constants;
        let is_precise = self.r.b.flags.contains(Flags::PRECISE);
        let matters =
            |pair: &(Value, Value)| is_precise || ![pair.0, pair.1].iter().any(|&it| constants.bits(it) == Some(0));
        let (a, b): (Lanes, Lanes) = a.iter().copied().zip(b.iter().copied()).filter(matters).unzip();
        if a.len() < 2 || a.iter().chain(&b).all(|lane| lane.is_constant()) {
            let builder = &mut self.r.b;
            let products: Lanes = a.iter().zip(&b).map(|(&a, &b)| builder.apply(Op::FMul, &[a, b])).collect();
            let sum = products.into_iter().reduce(|sum, product| builder.apply(Op::FAdd, &[sum, product]));
            return sum.unwrap_or_else(|| builder.cx.zero(ty));
        }
        let lanes: SmallVec<[Value; 8]> = a.iter().chain(&b).copied().collect();
        self.dx([DxOp::Dot2, DxOp::Dot3, DxOp::Dot4][a.len() - 2], ty, &lanes)
    }

    /// Selects a compound operation's expansion, which is built once for each set of types.
    fn compound(&mut self, op: Op, ty: Type, args: &[Operand]) -> Result<Operand> {
        let mut types = [ty, Type::VOID, Type::VOID, Type::VOID];
        types[1..].iter_mut().zip(args).for_each(|(ty, arg)| *ty = arg.ty);
        let (cx, flags) = (&mut *self.r.b.cx, self.r.b.flags);
        let expansion = Rc::clone(self.unit.expansions.entry((op, flags, types)).or_insert_with(|| {
            let params = args.iter().map(|arg| Param { ty: arg.ty, ..Param::default() }).collect();
            let mut b = Builder::new(cx, Function::new("", params, ty, Default::default()));
            b.flags = flags;
            let params: Lanes = b.func.values().collect();
            let result = expand(&mut b, op, ty, &params, 0);
            b.terminate(Op::Return, &[result]);
            Rc::new(b.finish())
        }));
        let mut values = SmallVec::<[Operand; 16]>::from_slice(args);
        for value in expansion.values().skip(args.len()) {
            let (inst, mut operands) = (expansion.inst(value), SmallVec::<[Operand; 4]>::new());
            for &arg in expansion.args(value) {
                operands.push(if arg.is_inst() { values[arg.index()] } else { self.operand(arg) });
            }
            values.push(match inst.op {
                Op::Return => operands[0],
                _ => self.arithmetic(inst.op, inst.ty, &operands, inst.imm, Demand::ALL)?,
            });
        }
        Ok(values.pop().unwrap_or_default())
    }

    /// The run of `size` lanes that `index` names. Past the end it is the last, as with clamped memory accesses.
    pub(super) fn choose(&mut self, lanes: &[Value], size: usize, index: Value) -> Lanes {
        let mut chosen = Lanes::from_slice(&lanes[lanes.len() - size..]);
        for (number, part) in lanes.chunks(size).enumerate().rev().skip(1) {
            let is_chosen = self.equals(index, number as u32);
            chosen.iter_mut().zip(part).for_each(|(lane, &other)| *lane = self.r.b.select(is_chosen, other, *lane));
        }
        chosen
    }

    pub(super) fn equals(&mut self, value: Value, number: u32) -> Value {
        let number = self.r.b.number(self.r.b.type_of(value), number.into());
        self.r.b.apply(Op::IEq, &[value, number])
    }

    /// The same bits as lanes of another scalar, lowest bits first.
    pub(super) fn repack(&mut self, lanes: &[Value], from: Scalar, to: Scalar) -> Lanes {
        if from.bits() > to.bits() {
            let half = if from.bits() == 64 { Scalar::U32 } else { to.unsigned() };
            let parts: Lanes = lanes.iter().flat_map(|&lane| self.pieces(lane, from, half)).collect();
            return self.repack(&parts, half, to);
        }
        let ty = Type::scalar(to);
        let join = |parts: &[Value]| {
            let b = &mut self.r.b;
            let mut joined = None;
            match *parts {
                [lane] if from == to => return lane,
                [lane] => return b.op(Op::Bitcast, ty, &[lane]),
                [low, high] if to == Scalar::F64 && from == Scalar::U32 => {
                    return b.op(Op::MakeDouble, ty, &[low, high]);
                }
                _ => {}
            }
            for (&part, index) in parts.iter().zip(0..) {
                let bits = b.op(Op::Bitcast, Type::scalar(from.unsigned()), &[part]);
                let (wide, count) = (b.convert(bits, to.unsigned()), index * u64::from(from.bits()));
                let count = b.cx.constants.scalar(to.unsigned(), count);
                let placed = b.apply(Op::Shl, &[wide, count]);
                joined = Some(joined.map_or(placed, |lower| b.apply(Op::Or, &[lower, placed])));
            }
            b.op(Op::Bitcast, ty, joined.as_slice())
        };
        lanes.chunks((to.bits() / from.bits()) as usize).map(join).collect()
    }

    /// The two words of a 64-bit lane.
    fn split(&mut self, lane: Value, from: Scalar) -> Lanes {
        self.pieces(lane, from, Scalar::U32)
    }

    fn pieces(&mut self, lane: Value, from: Scalar, piece: Scalar) -> Lanes {
        if from == Scalar::F64 && !lane.is_constant() {
            return self.dx_fields(DxOp::SplitDouble, Scalar::U32, 2, &[lane]);
        }
        let b = &mut self.r.b;
        let bits = b.op(Op::Bitcast, Type::scalar(from.unsigned()), &[lane]);
        let cut = |offset: u32| {
            let count = b.cx.constants.scalar(from.unsigned(), offset.into());
            let shifted = b.apply(Op::UShr, &[bits, count]);
            b.convert(shifted, piece)
        };
        (0..from.bits()).step_by(piece.bits() as usize).map(cut).collect()
    }
}

/// The scalar of a type that is known to be numeric.
pub fn scalar_of(ty: Type) -> Scalar {
    ty.element().expect("the type is numeric")
}
