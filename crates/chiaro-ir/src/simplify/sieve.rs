//! Finds the few rules that could match an instruction, from a glance at its operands.
//!
//! Each operand has a key, and each key has the set of rules that accept it in that position. The sets are computed
//! while chiaro is compiled. They may hold a rule that does not match, and never lack one that does.

use super::pattern::{Kind, Rule, Term};
use super::rules::RULES;
use crate::eval::mask;
use crate::{Builder, Effects, Flags, Op, Scalar, Value};

/// An instruction's key is twice its operation, plus one if either of its first two operands is a constant.
const NEITHER: usize = 2 * Op::ALL.len();
const OTHER_CONSTANT: usize = NEITHER + 1;
/// A constant that could be any of the numbers.
const SOME_NUMBER: usize = NEITHER + 2;
const FIRST_NUMBER: usize = NEITHER + 3;
/// All that patterns can ask for, in order.
const NUMBERS: [i8; 4] = [-1, 0, 1, 2];
const KEYS: usize = FIRST_NUMBER + NUMBERS.len();
const POSITIONS: usize = 3;

/// A bit for each rule, with room to read a word at any of them.
#[derive(Clone, Copy)]
struct RuleSet([u8; RULES.len() / 8 + 4]);

/// The most rules of one operation.
const WINDOW: usize = 25;

impl RuleSet {
    const fn add_if(&mut self, rule: usize, holds: bool) {
        self.0[rule / 8] |= (holds as u8) << (rule % 8);
    }

    #[inline(always)]
    fn from(&self, first: usize) -> u32 {
        self.0[first / 8..].first_chunk().map_or(0, |&bytes| u32::from_le_bytes(bytes) >> (first % 8))
    }
}

struct Sieve {
    /// The first rule of each operation, and how many it has.
    runs: [(u16, u8); Op::ALL.len()],
    /// Those whose first two operands are one value.
    repeating: RuleSet,
    inexact: RuleSet,
    boolean: RuleSet,
    accepting: [[RuleSet; POSITIONS]; KEYS],
}

static SIEVE: Sieve = {
    let none = RuleSet([0; _]);
    let mut sieve =
        Sieve { runs: [(0, 0); _], repeating: none, inexact: none, boolean: none, accepting: [[none; _]; _] };
    let mut index = 0;
    while index < RULES.len() {
        sieve.add(index, &RULES[index]);
        index += 1;
    }
    // What accepts an operand that is neither an instruction nor a constant accepts any.
    let (mut index, bytes) = (0, none.0.len());
    while index < KEYS * POSITIONS * bytes {
        let (key, position, byte) = (index / bytes / POSITIONS, index / bytes % POSITIONS, index % bytes);
        sieve.accepting[key][position].0[byte] |= sieve.accepting[NEITHER][position].0[byte];
        index += 1;
    }
    sieve
};

/// The first operands of the operation that some terms start with. One that it lacks is shown as accepting anything.
const fn operands(terms: &[Term]) -> [&[Term]; POSITIONS] {
    let (mut found, mut position, mut at) = ([&[Term::Value(u8::MAX)] as &[Term]; POSITIONS], 0, 1);
    let Term::Op(op) = terms[0] else { return found };
    while position < op.operands().len() {
        found[position] = terms.split_at(at).1;
        let mut unread = 1;
        while unread > 0 {
            unread += if let Term::Op(op) = terms[at] { op.operands().len() } else { 0 };
            (unread, at) = (unread - 1, at + 1);
        }
        position += 1;
    }
    found
}

impl Sieve {
    const fn add(&mut self, index: usize, rule: &Rule) {
        let [Term::Op(op), ..] = *rule.pattern() else { panic!("a pattern starts with an operation") };
        let run = &mut self.runs[op as usize];
        *run = (if run.1 == 0 { index as u16 } else { run.0 }, run.1 + 1);
        assert!(run.0 as usize + run.1 as usize == index + 1, "the rules of one operation stand together");
        assert!(run.1 as usize <= WINDOW, "an operation has too many rules");
        let parts = operands(rule.pattern());
        self.repeating.add_if(index, matches!(parts, [[Term::Value(a), ..], [Term::Value(b), ..], _] if *a == *b));
        self.inexact.add_if(index, matches!(rule.kind, Kind::Inexact));
        self.boolean.add_if(index, matches!(rule.kind, Kind::Boolean));
        let mut position = 0;
        while position < POSITIONS {
            let (mut key, end) = match parts[position][0] {
                Term::Op(op) => {
                    let [first, second, _] = operands(parts[position]);
                    let needs_constant = first[0].is_constant() || second[0].is_constant();
                    (2 * op as usize + needs_constant as usize, 2 * op as usize + 2)
                }
                Term::Value(_) => (NEITHER, NEITHER + 1),
                Term::Number(number) => {
                    self.accepting[FIRST_NUMBER + (number - NUMBERS[0]) as usize][position].add_if(index, true);
                    (SOME_NUMBER, SOME_NUMBER + 1)
                }
                Term::Constant(_) | Term::Width => (OTHER_CONSTANT, KEYS),
            };
            while key < end {
                self.accepting[key][position].add_if(index, true);
                key += 1;
            }
            position += 1;
        }
    }
}

#[inline(always)]
fn key(b: &Builder<'_>, value: Value) -> usize {
    match b.func.definition(value) {
        Some(inst) => match *b.func.args(value) {
            [] => 2 * inst.op as usize,
            [only] => 2 * inst.op as usize + usize::from(only.is_constant()),
            [first, second, ..] => 2 * inst.op as usize + usize::from(first.is_constant() | second.is_constant()),
        },
        None if value.is_constant() => constant_key(b, value),
        None => NEITHER,
    }
}

#[inline(never)]
fn constant_key(b: &Builder<'_>, value: Value) -> usize {
    let (Some(bits), Some(scalar)) = (b.cx.constants.uniform_bits(value), b.cx.constants.ty(value).element()) else {
        return OTHER_CONSTANT;
    };
    let number = match scalar {
        Scalar::F32 => NUMBERS.iter().position(|&number| f32::from(number) == f32::from_bits(bits as u32)),
        Scalar::U32 | Scalar::I32 => NUMBERS.iter().position(|&number| number as u64 & mask(Scalar::U32) == bits),
        _ => return SOME_NUMBER,
    };
    number.map_or(OTHER_CONSTANT, |number| FIRST_NUMBER + number)
}

/// The rules that may apply to an instruction, in order.
#[inline(always)]
pub(super) fn candidates(b: &Builder<'_>, op: Op, args: &[Value]) -> impl Iterator<Item = &'static Rule> + use<> {
    let (first, count) = SIEVE.runs[op as usize];
    let (first, mut left) = (usize::from(first), (1u32 << count) - 1);
    if left != 0 {
        let keys = match *args {
            [x, y] => [key(b, x), key(b, y), NEITHER],
            [x, y, z] => [key(b, x), key(b, y), key(b, z)],
            _ => [key(b, args[0]), NEITHER, NEITHER],
        };
        let (x, y, z) = (&SIEVE.accepting[keys[0]], &SIEVE.accepting[keys[1]], &SIEVE.accepting[keys[2]]);
        let unless = |allowed: bool, set: &RuleSet| if allowed { u32::MAX } else { !set.from(first) };
        let commutes = op.effects().contains(Effects::COMMUTATIVE);
        let swapped = if commutes { y[0].from(first) & x[1].from(first) } else { 0 };
        left &= (x[0].from(first) & y[1].from(first) | swapped)
            & z[2].from(first)
            & unless(args.get(1) == Some(&args[0]), &SIEVE.repeating)
            & unless(b.inexact && !b.flags.contains(Flags::PRECISE), &SIEVE.inexact);
        if left & SIEVE.boolean.from(first) != 0 {
            left &= unless(b.type_of(args[args.len() - 1]).element() == Some(Scalar::Bool), &SIEVE.boolean);
        }
    }
    std::iter::from_fn(move || {
        let rule = (left != 0).then(|| &RULES[first + left.trailing_zeros() as usize]);
        left &= left.wrapping_sub(1);
        rule
    })
}
