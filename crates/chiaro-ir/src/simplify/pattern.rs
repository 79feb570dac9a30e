//! Matches the [rules](super::rules) and builds their results.
//!
//! A rule is flattened while chiaro is compiled, so the table holds no pointers and costs nothing at start-up.

use smallvec::SmallVec;

use super::sieve::candidates;
use crate::constant::{float_from_bits, number_to_bits};
use crate::{Builder, Constant, Effects, Flags, Op, Scalar, Signature, Type, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Term {
    /// Its operands follow it.
    Op(Op),
    Value(u8),
    Constant(u8),
    Number(i8),
    /// The bits in a scalar of the instruction's first operand.
    Width,
}

const VARIABLES: usize = 6;

impl Term {
    pub(super) const fn variable(name: &str) -> Term {
        match *name.as_bytes() {
            [letter @ b'a'..=b'd'] => Term::Value(letter - b'a'),
            [letter @ b'k'..=b'l'] => Term::Constant(letter - b'k' + 4),
            _ => panic!("a rule names an unknown variable"),
        }
    }

    pub(super) const fn is_constant(self) -> bool {
        !matches!(self, Term::Op(_) | Term::Value(_))
    }
}

pub(super) struct Tree(pub Term, pub &'static [Tree]);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Exact,
    Inexact,
    Boolean,
}

#[derive(Debug)]
pub struct Rule {
    pub kind: Kind,
    /// Where the guard and the result start. They are the same if there is no guard.
    starts: [u8; 2],
    terms: [Term; 21],
}

impl Rule {
    pub(super) const fn new(kind: Kind, from: Tree, guard: &[Tree], to: Tree) -> Rule {
        let mut rule = Rule { kind, starts: [0; 2], terms: [Term::Width; _] };
        rule.starts[0] = rule.flatten(&from, 0);
        rule.starts[1] = if let [guard] = guard { rule.flatten(guard, rule.starts[0]) } else { rule.starts[0] };
        rule.flatten(&to, rule.starts[1]);
        rule
    }

    const fn flatten(&mut self, tree: &Tree, at: u8) -> u8 {
        self.terms[at as usize] = tree.0;
        let (mut next, mut operands) = (at + 1, tree.1);
        while let [operand, rest @ ..] = operands {
            (next, operands) = (self.flatten(operand, next), rest);
        }
        next
    }

    /// What it matches, in prefix order.
    pub const fn pattern(&self) -> &[Term] {
        self.terms.split_at(self.starts[0] as usize).0
    }
}

/// The result of the first rule that applies.
#[inline(always)]
pub(super) fn rewrite(b: &mut Builder<'_>, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
    candidates(b, op, args).find_map(|rule| apply(b, rule, op, ty, args))
}

#[inline(never)]
fn apply(b: &mut Builder<'_>, rule: &Rule, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
    let (mut order, mut choices) = (0, 0);
    let mut cursor = loop {
        let mut cursor = Cursor { rule, next: 1, bound: [Value::ABSENT; VARIABLES], order, choices: 0 };
        if cursor.match_operands(b, op, args) {
            break cursor;
        }
        (order, choices) = (order + 1, choices.max(cursor.choices));
        if order >> choices != 0 {
            return None;
        }
    };
    let subject = b.type_of(args[0]);
    if rule.starts[0] != rule.starts[1] {
        let holds = cursor.build(b, subject, None)?;
        b.cx.constants.uniform_bits(holds).filter(|&bits| bits == 1)?;
    }
    cursor.build(b, subject, Some(ty))
}

/// A walk along a rule's terms.
struct Cursor<'a> {
    rule: &'a Rule,
    next: usize,
    bound: [Value; VARIABLES],
    /// Bit `n` swaps the operands at the `n`th choice.
    order: u32,
    choices: u32,
}

impl Cursor<'_> {
    fn take(&mut self) -> Term {
        self.next += 1;
        self.rule.terms[self.next - 1]
    }

    fn match_operands(&mut self, b: &Builder<'_>, op: Op, args: &[Value]) -> bool {
        // Rules are lanewise, and a scalar condition is not.
        if op == Op::Select && b.type_of(args[0]).is_scalar() != b.type_of(args[1]).is_scalar() {
            return false;
        }
        let mut swap = 0;
        if op.effects().contains(Effects::COMMUTATIVE) && !args[1].is_constant() {
            swap = (self.order >> self.choices & 1) as usize;
            self.choices += 1;
        }
        (0..args.len()).all(|at| self.match_value(b, args[if at < 2 { at ^ swap } else { at }]))
    }

    fn match_value(&mut self, b: &Builder<'_>, value: Value) -> bool {
        let is_inexact = self.rule.kind == Kind::Inexact;
        match self.take() {
            Term::Op(op) => b.func.args_of(op, value).is_some_and(|args| {
                !(is_inexact && b.func.inst(value).flags.contains(Flags::PRECISE)) && self.match_operands(b, op, args)
            }),
            Term::Constant(_) if !value.is_constant() => false,
            Term::Value(slot) | Term::Constant(slot) => {
                let earlier = std::mem::replace(&mut self.bound[slot as usize], value);
                earlier == Value::ABSENT || earlier == value
            }
            Term::Number(number) => b.cx.constants.uniform_bits(value).is_some_and(|bits| {
                let Some(scalar) = b.type_of(value).element() else { return false };
                if number < 0 && scalar == Scalar::MinU16 {
                    return false;
                }
                let is_negative_zero = is_inexact && scalar.is_float() && bits == 1 << (scalar.bits() - 1);
                bits == number_to_bits(scalar, number.into()) || number == 0 && is_negative_zero
            }),
            Term::Width => false,
        }
    }

    /// Only the outermost term of a result has a type given. `subject` is that of the instruction's first operand.
    fn build(&mut self, b: &mut Builder<'_>, subject: Type, ty: Option<Type>) -> Option<Value> {
        let op = match self.take() {
            Term::Op(op) => op,
            Term::Value(slot) | Term::Constant(slot) => return Some(self.bound[slot as usize]),
            Term::Number(number) => return Some(b.number(ty?, number.into())),
            Term::Width => return Some(b.number(ty?, subject.element()?.bits().into())),
        };
        let is_shift = op.signature() == Signature::Shift;
        // A number takes the type of the operand beside it, so it is built second.
        let (mut args, mut numbers) = (SmallVec::<[Value; 3]>::new(), SmallVec::<[(usize, usize); 3]>::new());
        for at in 0..op.operands().len() {
            if let Term::Number(_) | Term::Width = self.rule.terms[self.next] {
                numbers.push((at, self.next));
                args.push(Value::ABSENT);
                self.next += 1;
            } else {
                args.push(self.build(b, subject, None)?);
            }
        }
        let beside = if is_shift { subject } else { b.type_of(*args.iter().rfind(|&&arg| arg != Value::ABSENT)?) };
        for (at, next) in numbers {
            args[at] = Cursor { next, ..*self }.build(b, subject, Some(beside))?;
        }
        // The counts of two shifts can differ in type.
        if !is_shift && op != Op::Select && args.iter().any(|&arg| b.type_of(arg) != beside) {
            return None;
        }
        Some(match (ty, op) {
            (Some(ty), _) => b.op(op, ty, &args),
            // A device may compute these with more bits than their constants hold.
            (None, _) if beside.element()?.is_min_precision() => return None,
            (None, Op::CountBits | Op::LowestBit) => {
                let count = b.op(op, beside.with_element(Scalar::U32), &args);
                b.convert(count, beside.element()?)
            }
            (None, _) => {
                Some(b.apply(op, &args)).filter(|&it| self.rule.kind != Kind::Inexact || is_safe(b, op, it))?
            }
        })
    }
}

/// Whether a constant that a rule has computed has neither overflowed nor lost its precision.
fn is_safe(b: &Builder<'_>, op: Op, constant: Value) -> bool {
    match (b.cx.constants.get(constant), b.type_of(constant).element()) {
        (Some(Constant::Composite(lanes)), _) => lanes.iter().all(|&lane| is_safe(b, op, lane)),
        (Some(Constant::Scalar(bits)), Some(scalar)) => {
            let least = match scalar.bits() {
                16 => half::f16::MIN_POSITIVE.to_f64(),
                32 => f32::MIN_POSITIVE.into(),
                _ => f64::MIN_POSITIVE,
            };
            let size = float_from_bits(scalar, bits).abs();
            size.is_finite() && (size >= least || !matches!(op, Op::FMul | Op::FDiv))
        }
        _ => false,
    }
}
