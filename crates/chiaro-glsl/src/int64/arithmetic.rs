//! 64-bit arithmetic on pairs of words.

use chiaro_ir::{Builder, Flags, Op, Scalar, Type, Value};

use super::PAIR;

const WORD: f64 = 4_294_967_296.0;

/// One lane of an operation. `from` is the first operand's scalar as it was, and `to` the result's.
pub fn lane(b: &mut Builder<'_>, op: Op, from: Scalar, to: Scalar, args: &[Value]) -> Option<Value> {
    let [x, y, z] = std::array::from_fn(|at| args.get(at).copied().unwrap_or(Value::ABSENT));
    let zero = b.cx.zero(PAIR);
    let mut wide = Wide(b);
    Some(match op {
        Op::Select => wide.0.select(x, y, z),
        Op::And | Op::Or | Op::Xor | Op::Not => wide.0.apply(op, args),
        Op::IAdd => wide.add(x, y),
        Op::ISub => wide.subtract(x, y),
        Op::INeg => wide.subtract(zero, x),
        Op::IMul => wide.multiply(x, y),
        Op::UDiv | Op::URem => wide.divide(x, y)[usize::from(op == Op::URem)],
        Op::SDiv | Op::SRem => {
            let ([(x, x_negative), (y, y_negative)], is_remainder) =
                ([x, y].map(|it| wide.magnitude(it)), op == Op::SRem);
            let size = wide.divide(x, y)[usize::from(is_remainder)];
            let negative = if is_remainder { x_negative } else { wide.op(Op::Xor, [x_negative, y_negative]) };
            wide.negated_if(negative, size)
        }
        Op::SMod => {
            let [(x_size, x_negative), (y_size, y_negative)] = [x, y].map(|it| wide.magnitude(it));
            let size = wide.divide(x_size, y_size)[1];
            let rest = wide.negated_if(x_negative, size);
            let tests = [wide.op(Op::Xor, [x_negative, y_negative]), wide.less(false, zero, size)];
            let (wraps, wrapped) = (wide.op(Op::And, tests), wide.add(rest, y));
            wide.0.select(wraps, wrapped, rest)
        }
        Op::SAbs => wide.magnitude(x).0,
        Op::SSign => {
            let (negative, positive) = (wide.less(true, x, zero), wide.less(true, zero, x));
            let ones = wide.op(Op::Not, [zero]);
            let one = wide.subtract(zero, ones);
            let rest = wide.0.select(positive, one, zero);
            wide.0.select(negative, ones, rest)
        }
        Op::SMin | Op::UMin | Op::SMax | Op::UMax => {
            let is_less = wide.less(matches!(op, Op::SMin | Op::SMax), x, y);
            if matches!(op, Op::SMin | Op::UMin) { wide.0.select(is_less, x, y) } else { wide.0.select(is_less, y, x) }
        }
        Op::SClamp | Op::UClamp => {
            let [max, min] = if op == Op::SClamp { [Op::SMax, Op::SMin] } else { [Op::UMax, Op::UMin] };
            let raised = lane(b, max, from, to, &[x, y])?;
            lane(b, min, from, to, &[raised, z])?
        }
        Op::IEq | Op::INe => {
            let words = wide.op(op, [x, y]);
            b.op(if op == Op::IEq { Op::All } else { Op::Any }, Type::BOOL, &[words])
        }
        Op::SLt | Op::ULt => wide.less(op == Op::SLt, x, y),
        Op::SLe | Op::ULe => {
            let is_greater = wide.less(op == Op::SLe, y, x);
            wide.op(Op::Not, [is_greater])
        }
        Op::Shl | Op::UShr | Op::SShr => {
            let count = if wide.0.type_of(y) == PAIR { wide.words(y)[0] } else { wide.0.convert(y, Scalar::U32) };
            if from.bits() == 64 { wide.shift(op, x, count) } else { wide.op(op, [x, count]) }
        }
        Op::Bitcast => b.op(Op::Repack, if to.is_float() { Type::F64 } else { PAIR }, &[x]),
        Op::SConvert | Op::UConvert if from.bits() == 64 => {
            let low = wide.words(x)[0];
            if to.bits() == 64 { x } else { b.convert(low, to) }
        }
        Op::SConvert | Op::UConvert => {
            let low = wide.0.op(if from.bits() == 32 { Op::Bitcast } else { op }, Type::U32, &[x]);
            wide.extend(low, op == Op::SConvert)
        }
        Op::UToF => wide.float_of(x, to),
        Op::SToF => {
            let (size, negative) = wide.magnitude(x);
            let size = wide.float_of(size, to);
            let negated = wide.op(Op::FNeg, [size]);
            b.select(negative, negated, size)
        }
        Op::FToU | Op::FToS => wide.truncated(x, from),
        Op::CountBits | Op::LowestBit | Op::UHighestBit | Op::SHighestBit => {
            let position = wide.count(op, x);
            b.convert(position, to)
        }
        _ => return None,
    })
}

struct Wide<'a, 'b>(&'a mut Builder<'b>);

impl Wide<'_, '_> {
    fn op<const N: usize>(&mut self, op: Op, args: [Value; N]) -> Value {
        self.0.apply(op, &args)
    }

    fn with(&mut self, op: Op, value: Value, number: f64) -> Value {
        let number = self.0.number(self.0.type_of(value), number);
        self.op(op, [value, number])
    }

    fn words(&mut self, pair: Value) -> [Value; 2] {
        [0, 1].map(|at| self.0.extract(pair, at))
    }

    fn pair(&mut self, words: [Value; 2]) -> Value {
        self.0.op(Op::Construct, PAIR, &words)
    }

    fn extend(&mut self, low: Value, is_signed: bool) -> Value {
        let high = if is_signed { self.with(Op::SShr, low, 31.0) } else { self.0.u32(0) };
        self.pair([low, high])
    }

    /// Applies the carry or the borrow to the high word.
    fn carried(&mut self, op: Op, result: Value, [less, more]: [Value; 2]) -> Value {
        let ([low, high], [less, _], [more, _]) = (self.words(result), self.words(less), self.words(more));
        let wrapped = self.op(Op::ULt, [less, more]);
        let carry = self.0.convert(wrapped, Scalar::U32);
        let high = self.op(op, [high, carry]);
        self.pair([low, high])
    }

    fn add(&mut self, x: Value, y: Value) -> Value {
        let sum = self.op(Op::IAdd, [x, y]);
        self.carried(Op::IAdd, sum, [sum, x])
    }

    fn subtract(&mut self, x: Value, y: Value) -> Value {
        let difference = self.op(Op::ISub, [x, y]);
        self.carried(Op::ISub, difference, [x, y])
    }

    fn multiply(&mut self, x: Value, y: Value) -> Value {
        let ([a, b], [c, d]) = (self.words(x), self.words(y));
        let (low, high) = (self.op(Op::IMul, [a, c]), self.op(Op::UMulHigh, [a, c]));
        let high = [[a, d], [b, c]].into_iter().fold(high, |sum, [p, q]| self.op(Op::UMad, [p, q, sum]));
        self.pair([low, high])
    }

    fn less(&mut self, is_signed: bool, x: Value, y: Value) -> Value {
        let ([a, b], [c, d]) = (self.words(x), self.words(y));
        let (by_low, by_high) = (self.op(Op::ULt, [a, c]), self.op(if is_signed { Op::SLt } else { Op::ULt }, [b, d]));
        let is_tie = self.op(Op::IEq, [b, d]);
        self.0.select(is_tie, by_low, by_high)
    }

    fn negated_if(&mut self, condition: Value, x: Value) -> Value {
        let zero = self.0.cx.zero(PAIR);
        let negated = self.subtract(zero, x);
        self.0.select(condition, negated, x)
    }

    /// The size of a signed integer, and whether it is negative.
    fn magnitude(&mut self, x: Value) -> (Value, Value) {
        let high = self.words(x)[1];
        let negative = self.with(Op::SLt, high, 0.0);
        (self.negated_if(negative, x), negative)
    }

    /// A 32-bit shift takes its count modulo 32, so one shift serves for counts on either side of that.
    fn shift(&mut self, op: Op, x: Value, count: Value) -> Value {
        let (mut words, is_left) = (self.words(x), op == Op::Shl);
        words.rotate_left(usize::from(!is_left));
        let ([giver, taker], (along, back)) = (words, if is_left { (op, Op::UShr) } else { (Op::UShr, Op::Shl) });
        let (moved, kept) = (self.op(op, [giver, count]), self.op(along, [taker, count]));
        let (nudged, rest) = (self.with(back, giver, 1.0), self.op(Op::Not, [count]));
        let crossing = self.op(back, [nudged, rest]);
        let joined = self.op(Op::Or, [kept, crossing]);
        let fill = if op == Op::SShr { self.with(op, giver, 31.0) } else { self.0.u32(0) };
        let far = self.with(Op::And, count, 32.0);
        let is_near = self.with(Op::IEq, far, 0.0);
        let mut words = [self.0.select(is_near, moved, fill), self.0.select(is_near, joined, moved)];
        words.rotate_left(usize::from(!is_left));
        self.pair(words)
    }

    /// The quotient and the remainder, a bit at a time. The dividend's bits leave the quotient as its own come in.
    fn divide(&mut self, x: Value, y: Value) -> [Value; 2] {
        let (zero, [none, one, top]) = (self.0.cx.zero(PAIR), [0, 1, 63].map(|number| self.0.u32(number)));
        let (label, params) = self.0.begin_loop(&[none, x, zero], Flags::KEEP, None);
        let (turn, quotient, remainder) = (params[0], params[1], params[2]);
        let (bit, doubled) = (self.shift(Op::UShr, quotient, top), self.shift(Op::Shl, remainder, one));
        let raised = self.op(Op::Or, [doubled, bit]);
        let (is_short, reduced) = (self.less(false, raised, y), self.subtract(raised, y));
        let remainder = self.0.select(is_short, raised, reduced);
        let (shifted, unit) = (self.shift(Op::Shl, quotient, one), self.extend(one, false));
        let counted = self.op(Op::Or, [shifted, unit]);
        let quotient = self.0.select(is_short, shifted, counted);
        let (is_last, next) = (self.op(Op::IEq, [turn, top]), self.op(Op::IAdd, [turn, one]));
        self.0.begin_if(is_last, Flags::empty());
        self.0.exit(label, &[quotient, remainder]);
        self.0.end(&[]);
        self.0.continue_loop(label, &[next, quotient, remainder]);
        let results = self.0.end(&[PAIR; 2]);
        [results[0], results[1]]
    }

    fn float_of(&mut self, x: Value, to: Scalar) -> Value {
        let through = if to == Scalar::F64 { to } else { Scalar::F32 };
        let [low, high] = self.words(x).map(|word| self.0.convert(word, through));
        let high = self.with(Op::FMul, high, WORD);
        let sum = self.op(Op::FAdd, [high, low]);
        self.0.convert(sum, to)
    }

    fn truncated(&mut self, x: Value, from: Scalar) -> Value {
        let x = self.0.convert(x, if from == Scalar::F64 { from } else { Scalar::F32 });
        let size = self.op(Op::FAbs, [x]);
        let scaled = self.with(Op::FMul, size, 1.0 / WORD);
        let high = self.op(Op::Floor, [scaled]);
        let covered = self.with(Op::FMul, high, WORD);
        let low = self.op(Op::FSub, [size, covered]);
        let words = [low, high].map(|word| self.0.convert(word, Scalar::U32));
        let (size, negative) = (self.pair(words), self.with(Op::FLt, x, 0.0));
        self.negated_if(negative, size)
    }

    fn count(&mut self, mut op: Op, mut x: Value) -> Value {
        if op == Op::SHighestBit {
            let (flipped, negative) = (self.op(Op::Not, [x]), self.magnitude(x).1);
            (op, x) = (Op::UHighestBit, self.0.select(negative, flipped, x));
        }
        let both = self.0.op(op, PAIR, &[x]);
        let [low, high] = self.words(both);
        // No bit is all ones, which adding 32 in this way leaves alone.
        let raised = self.with(Op::Or, high, 32.0);
        match op {
            Op::CountBits => self.op(Op::IAdd, [low, high]),
            Op::LowestBit => self.op(Op::UMin, [low, raised]),
            _ => self.op(Op::SMax, [low, raised]),
        }
    }
}
