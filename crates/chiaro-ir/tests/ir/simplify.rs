//! Seeded tests that simplifying a function keeps its value and adds no work.

use chiaro_ir::constant::{float_from_bits, number_to_bits};
use chiaro_ir::immediate::pack_lanes;
use chiaro_ir::simplify::{Kind, RULES, Term};
use chiaro_ir::*;
use chiaro_source::Loc;
use fastrand::Rng;

use crate::{rebuild, returned};

/// A function that is built with no simplification.
struct Sample {
    module: Module,
    function: Function,
    rng: Rng,
    /// Whether numbers are ones that arithmetic does not round.
    tame: bool,
}

impl Sample {
    fn new(seed: u64, params: &[Type], tame: bool) -> Sample {
        let params = params.iter().map(|&ty| Param { ty, ..Param::default() }).collect();
        let mut module = Module::default();
        let function = Builder::new(&mut module.cx, Function::new("f", params, Type::VOID, Loc(0))).func;
        Sample { module, function, rng: Rng::with_seed(seed), tame }
    }

    fn type_of(&self, value: Value) -> Type {
        self.module.cx.type_of(&self.function, value)
    }

    fn push(&mut self, op: Op, ty: Type, args: &[Value], imm: u32) -> Value {
        self.function.push(op, Flags::empty(), ty, args, imm, Loc(0))
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn constant(&mut self, ty: Type) -> Value {
        let scalar = ty.element().unwrap();
        if !ty.is_scalar() && self.rng.bool() {
            let lanes: Vec<Value> = (0..ty.lanes()).map(|_| self.constant(ty.numeric_part())).collect();
            return self.module.cx.constants.composite(ty, &lanes);
        }
        let bits = match self.rng.u8(..8) {
            _ if self.tame => number_to_bits(scalar, self.pick(&[0.25, 1.0, 4.0, -1.0, -4.0])),
            0 => self.rng.u64(..),
            1 => number_to_bits(scalar, self.pick(&[f64::NAN, f64::INFINITY, -0.0, 0.5, -1.5])),
            2 => u64::MAX << self.rng.u32(..scalar.bits()),
            3 => !(u64::MAX << self.rng.u32(..scalar.bits())),
            _ => number_to_bits(scalar, self.rng.i8(-2..9).into()),
        };
        self.module.cx.constants.splat_bits(ty, bits)
    }

    /// Checks the simplified function against this one, and gives it. `None` if this one is not valid.
    fn check(&mut self, result: Value) -> Option<Function> {
        self.function.result = self.type_of(result);
        self.push(Op::Return, Type::VOID, &[result], 0);
        verify_function(&self.module, &self.function).ok()?;
        let simplified = rebuild(&mut self.module.cx, &self.function, None, self.tame);
        let show = |it: &Sample| [&it.function, &simplified].map(|f| text::print_function(&it.module.cx, f)).concat();
        assert_eq!(verify_function(&self.module, &simplified), Ok(()), "{}", show(self));
        for _ in 0..4 {
            let inputs: Vec<Value> = self.function.params.clone().iter().map(|it| self.constant(it.ty)).collect();
            let cx = &mut self.module.cx;
            let [before, after] =
                [&self.function, &simplified].map(|f| returned(&rebuild(cx, f, Some(&inputs), false)));
            assert!(!before.is_constant() || self.agree(before, after), "{}", show(self));
        }
        Some(simplified)
    }

    fn agree(&self, x: Value, y: Value) -> bool {
        let constants = &self.module.cx.constants;
        match (constants.get(x), constants.get(y), self.type_of(x).element()) {
            (Some(Constant::Composite(x)), Some(Constant::Composite(y)), _) => {
                x.iter().zip(y).all(|(&x, &y)| self.agree(x, y))
            }
            (Some(Constant::Scalar(x)), Some(Constant::Scalar(y)), Some(scalar)) if x != y && scalar.is_float() => {
                let [x, y] = [x, y].map(|bits| float_from_bits(scalar, bits));
                x.is_nan() && y.is_nan() || self.tame && (x == y || !x.is_finite())
            }
            _ => x == y,
        }
    }

    /// An instance of a pattern with type `ty`. Comparisons and conversions take operands of type `other`.
    fn instance(
        &mut self,
        terms: &mut std::slice::Iter<'_, Term>,
        bound: &mut [Value],
        ty: Type,
        other: Type,
    ) -> Value {
        match *terms.next().unwrap() {
            Term::Value(slot) => {
                let mut params = self.function.values().skip(slot as usize * 3);
                params.find(|&param| self.type_of(param) == ty).unwrap_or(Value::ABSENT)
            }
            Term::Constant(slot) => {
                bound[slot as usize] = bound[slot as usize].present().unwrap_or_else(|| self.constant(ty));
                bound[slot as usize]
            }
            Term::Number(number) => self.module.cx.constants.number(ty, number.into()),
            Term::Width => unreachable!("only guards use the width"),
            Term::Op(op) => {
                let (operand, other) = match op.signature() {
                    Signature::FloatTest | Signature::IntTest => (other, other.with_element(Scalar::I32)),
                    Signature::Convert | Signature::Reduce => (other, other),
                    _ => (ty, other),
                };
                let condition = (op == Op::Select).then(|| ty.with_element(Scalar::Bool));
                let types = condition.into_iter().chain(std::iter::repeat(operand)).take(op.operands().len());
                let mut args: Vec<Value> = types.map(|ty| self.instance(terms, bound, ty, other)).collect();
                if op.effects().contains(Effects::COMMUTATIVE) && self.rng.bool() {
                    args.swap(0, 1);
                }
                self.push(op, ty, &args, 0)
            }
        }
    }
}

#[test]
fn every_rule_fires_and_keeps_the_value() {
    use Scalar::*;
    for rule in RULES {
        let Term::Op(op) = rule.pattern()[0] else { panic!("a pattern starts with an operation") };
        let scalars: &[Scalar] = match op.signature() {
            _ if rule.kind == Kind::Boolean => &[Bool],
            Signature::Float | Signature::FloatTest | Signature::Reduce | Signature::Convert => &[F32, F16, F64],
            Signature::Int | Signature::Shift | Signature::IntTest => &[I32, U8, U64],
            _ => &[I32, U8, F32],
        };
        let mut fired = false;
        for seed in 0..400 {
            if fired && seed >= 36 {
                break;
            }
            let operand = Type::lanes_of(scalars[seed % scalars.len()], 1 + (seed / 3 % 2) as u32);
            let ty = match op.signature() {
                Signature::FloatTest | Signature::IntTest => operand.with_element(Bool),
                Signature::Bits if seed / 6 % 2 == 0 => operand.with_element(Bool),
                Signature::Convert => operand.with_element(I32),
                Signature::Reduce => operand.numeric_part(),
                _ => operand,
            };
            let params = [operand, operand.with_element(Bool), operand.with_element(I32)].repeat(4);
            let mut sample = Sample::new(seed as u64, &params, rule.kind == Kind::Inexact);
            let root = sample.instance(&mut rule.pattern().iter(), &mut [Value::ABSENT; 6], ty, operand);
            let Some(simplified) = sample.check(root) else { continue };
            assert!(simplified.insts.len() <= sample.function.insts.len(), "{:?} adds work", rule.pattern());
            let sorted = |f: &Function, value| {
                let mut args = f.args(value).to_vec();
                args.sort();
                (f.inst(value).op, args)
            };
            let result = returned(&simplified);
            fired |= result != root || sorted(&simplified, result) != sorted(&sample.function, root);
        }
        assert!(fired, "{:?} never fires", rule.pattern());
    }
}

#[test]
fn chains_of_conversions_keep_the_value() {
    use Scalar::*;
    for seed in 0..3000 {
        let scalars = [I8, U16, I16, I32, U32, U64, F16, F32, F64];
        let mut sample = Sample::new(seed, &[Type::scalar(scalars[seed as usize % scalars.len()])], false);
        let mut value = Value::inst(0);
        for _ in 0..3 {
            let (from, to) = (sample.type_of(value).element().unwrap(), sample.pick(&scalars));
            let ops: &[Op] = match (from.is_float(), to.is_float()) {
                _ if from.bits() == to.bits() => &[Op::Bitcast],
                (true, true) => &[Op::FConvert],
                (true, false) => &[Op::FToS, Op::FToU],
                (false, true) => &[Op::SToF, Op::UToF],
                (false, false) => &[Op::SConvert, Op::UConvert],
            };
            let op = sample.pick(ops);
            value = sample.push(op, Type::scalar(to), &[value], 0);
        }
        assert!(sample.check(value).is_some());
    }
}

#[test]
fn moving_lanes_about_keeps_the_value_and_adds_no_work() {
    let vector = |lanes| Type::vector(Scalar::U32, lanes);
    for seed in 0..1500 {
        let params = [Type::U32, Type::U32, vector(1), vector(2), vector(3), vector(4), vector(4)];
        let mut sample = Sample::new(seed, &params, false);
        let mut pool: Vec<Value> = sample.function.values().collect();
        pool.extend([Type::U32, vector(2)].map(|ty| sample.constant(ty)));
        for _ in 0..7 {
            let recent = |sample: &mut Sample, is_vector: bool| {
                let fitting: Vec<Value> =
                    pool.iter().rev().copied().filter(|&it| sample.type_of(it).is_vector() == is_vector).collect();
                let reach = sample.rng.usize(1..=fitting.len());
                sample.pick(&fitting[..reach])
            };
            let [v, w, scalar] = [true, true, false].map(|is_vector| recent(&mut sample, is_vector));
            let [lanes, more] = [v, w].map(|it| sample.type_of(it).lanes());
            let (lane, count) = (sample.rng.u32(..lanes), sample.rng.u32(1..=4));
            let picks: Vec<u8> = (0..count).map(|_| sample.rng.u8(..(lanes + more) as u8)).collect();
            pool.push(match sample.rng.u8(..7) {
                0 => sample.push(Op::Extract, Type::U32, &[v], lane),
                1 => sample.push(Op::Insert, vector(lanes), &[v, scalar], lane),
                2 => sample.push(Op::Splat, vector(count), &[scalar], 0),
                3 if lanes < 4 => sample.push(Op::Construct, vector(lanes + 1), &[v, scalar], 0),
                4 if lanes + more <= 4 => sample.push(Op::Construct, vector(lanes + more), &[v, w], 0),
                _ => sample.push(Op::Shuffle, vector(count), &[v, w], pack_lanes(&picks)),
            });
        }
        let simplified = sample.check(pool[pool.len() - 1]).unwrap();
        assert!(simplified.insts.len() <= sample.function.insts.len());
    }
}
