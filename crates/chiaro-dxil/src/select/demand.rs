//! Which lanes of each value are used, from one backward scan.

use chiaro_ir::immediate::lane_at;
use chiaro_ir::{Context, Effects, Function, Op, Type, Value};

/// A bit for each scalar, row by row. A value with more than 32 scalars needs them all if it needs any.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Demand(u32);

impl Demand {
    pub const NONE: Demand = Demand(0);
    pub const ALL: Demand = Demand(u32::MAX);

    pub fn has(self, lane: u32) -> bool {
        lane >= 32 || self.0 >> lane & 1 != 0
    }

    /// The demand on `count` lanes from `first` on.
    fn within(self, first: u32, count: u32) -> Demand {
        Demand(self.0 >> first & u32::MAX >> (32 - count))
    }
}

#[inline]
pub fn scalar_count(ty: Type) -> u32 {
    if ty.is_matrix() { ty.rows() * ty.lanes() } else { ty.lanes() }
}

/// A loop's parameters count as wholly used; dead code removal finds the lanes that are not.
pub fn find(cx: &Context, func: &Function) -> Vec<Demand> {
    let mut demands = vec![Demand::NONE; func.insts.len()];
    for value in func.values().rev() {
        let (inst, args, demand) = (func.inst(value), func.args(value), demands[value.index()]);
        if demand == Demand::NONE && is_removable(inst.op) {
            continue;
        }
        let size = scalar_count(inst.ty);
        if inst.op.is_lanewise() && inst.ty.is_numeric() && size <= 32 {
            for (arg, source) in args.iter().filter_map(|&arg| Some((arg, func.definition(arg)?.ty))) {
                let is_alike = source == inst.ty || source.is_numeric() && scalar_count(source) == size;
                demands[arg.index()].0 |= if is_alike { demand.within(0, size).0 } else { u32::MAX };
            }
            continue;
        }
        let count = |value| scalar_count(cx.type_of(func, value));
        let is_plain = |ty: Type| ty.is_numeric() && scalar_count(ty) <= 32;
        let is_exact = is_plain(inst.ty) && args.first().is_some_and(|&arg| is_plain(cx.type_of(func, arg)));
        let mut offset = 0;
        for (position, &arg) in args.iter().enumerate() {
            let own = count(arg);
            if !arg.is_inst() {
                offset += own;
                continue;
            }
            let needed = match inst.op {
                Op::Exit => demands[func.end_of(Value::inst(inst.imm)).index() + 1 + position],
                _ if !is_exact => Demand::ALL,
                Op::Extract => Demand(demand.within(0, size).0.checked_shl(inst.imm * size).unwrap_or(0)),
                Op::Insert => {
                    let (first, part) = (inst.imm * count(args[1]), count(args[1]));
                    let replaced = Demand::ALL.within(0, part).0 << first;
                    if position == 0 { Demand(demand.0 & !replaced) } else { demand.within(first, part) }
                }
                Op::Construct => demand.within(offset, own),
                Op::Shuffle => {
                    let picked = (0..size).filter(|&lane| demand.has(lane)).map(|lane| lane_at(inst.imm, lane));
                    let lanes = picked.filter_map(|lane| lane.checked_sub(offset)).filter(|&lane| lane < own);
                    Demand(lanes.fold(0, |mask, lane| mask | 1u32.checked_shl(lane).unwrap_or(0)))
                }
                _ => Demand::ALL,
            };
            offset += own;
            demands[arg.index()].0 |= if own > 32 { u32::MAX } else { needed.0 };
        }
    }
    demands
}

/// Whether an instruction can be left out when its result is unused.
pub fn is_removable(op: Op) -> bool {
    !op.effects().intersects(Effects::WRITES | Effects::UNIQUE | Effects::TERMINATOR)
}
