//! Finds the few rules that could match an instruction, from a glance at its operands.
//!
//! Each operand has a key, and each key has the set of rules that accept it in that position. The sets are computed
//! while chiaro is compiled. They may hold a rule that does not match, and never lack one that does.

use super::pattern::{Kind, Rule, Term};
use super::rules::RULES;
use crate::eval::mask;
use crate::{Builder, Effects, Flags, Op, Scalar, Value};

/// The key of what is no constant, and has no operation that a pattern looks for. It takes two, as operations do.
const NEITHER: usize = 0;
const OTHER_CONSTANT: usize = NEITHER + 2;
/// A constant that could be any of the numbers.
const SOME_NUMBER: usize = OTHER_CONSTANT + 1;
const FIRST_NUMBER: usize = SOME_NUMBER + 1;
/// All that patterns can ask for, in order.
const NUMBERS: [i8; 4] = [-1, 0, 1, 2];
const FIRST_OPERATION: usize = FIRST_NUMBER + NUMBERS.len();
const POSITIONS: usize = 3;

/// What the sieve has for each operation.
struct Places {
    /// As an operand. One is added if either of its own first two operands is a constant.
    keys: [u8; Op::ALL.len()],
    key_count: usize,
    /// Its index in `GROUPS`, which is out of range if it has no rules.
    groups: [u8; Op::ALL.len()],
    group_count: usize,
}

static PLACES: Places = {
    let mut places =
        Places { keys: [NEITHER as u8; _], key_count: FIRST_OPERATION, groups: [u8::MAX; _], group_count: 0 };
    let mut index = 0;
    while index < RULES.len() * POSITIONS {
        let pattern = RULES[index / POSITIONS].pattern();
        if let Term::Op(op) = pattern[0]
            && places.groups[op as usize] == u8::MAX
        {
            places.groups[op as usize] = places.group_count as u8;
            places.group_count += 1;
        }
        if let Term::Op(op) = operands(pattern)[index % POSITIONS][0]
            && places.keys[op as usize] == NEITHER as u8
        {
            places.keys[op as usize] = places.key_count as u8;
            places.key_count += 2;
        }
        index += 1;
    }
    assert!(places.key_count <= u8::MAX as usize);
    places
};

/// The rules of one operation. Each set has a bit for each, from the first.
#[derive(Clone, Copy)]
struct Group {
    first: u16,
    count: u16,
    /// Those whose first two operands are one value.
    repeating: u32,
    inexact: u32,
    boolean: u32,
    accepting: [[u32; POSITIONS]; PLACES.key_count],
}

static GROUPS: [Group; PLACES.group_count] = {
    let mut groups = [Group { first: 0, count: 0, repeating: 0, inexact: 0, boolean: 0, accepting: [[0; _]; _] }; _];
    let mut index = 0;
    while index < RULES.len() {
        let [Term::Op(op), ..] = *RULES[index].pattern() else { panic!("a pattern starts with an operation") };
        groups[PLACES.groups[op as usize] as usize].add(index, &RULES[index]);
        index += 1;
    }
    groups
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

impl Group {
    const fn add(&mut self, index: usize, rule: &Rule) {
        if self.count == 0 {
            self.first = index as u16;
        }
        assert!((self.first + self.count) as usize == index, "the rules of one operation stand together");
        let (bit, parts) = (self.count, operands(rule.pattern()));
        self.count += 1;
        self.repeating |= (matches!(parts, [[Term::Value(a), ..], [Term::Value(b), ..], _] if *a == *b) as u32) << bit;
        self.inexact |= (matches!(rule.kind, Kind::Inexact) as u32) << bit;
        self.boolean |= (matches!(rule.kind, Kind::Boolean) as u32) << bit;
        let mut position = 0;
        while position < POSITIONS {
            let (mut key, end) = match parts[position][0] {
                Term::Op(op) => {
                    let ([first, second, _], key) = (operands(parts[position]), PLACES.keys[op as usize] as usize);
                    (key + (first[0].is_constant() || second[0].is_constant()) as usize, key + 2)
                }
                Term::Value(_) => (0, PLACES.key_count),
                Term::Number(number) => {
                    self.accepting[FIRST_NUMBER + (number - NUMBERS[0]) as usize][position] |= 1 << bit;
                    (SOME_NUMBER, SOME_NUMBER + 1)
                }
                Term::Constant(_) | Term::Width => (OTHER_CONSTANT, FIRST_OPERATION),
            };
            while key < end {
                self.accepting[key][position] |= 1 << bit;
                key += 1;
            }
            position += 1;
        }
    }
}

#[inline(always)]
fn key(b: &Builder<'_>, value: Value) -> usize {
    match b.func.definition(value) {
        Some(inst) => usize::from(PLACES.keys[inst.op as usize]) + usize::from(inst.leads_with_constant()),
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
    let (mut first, mut left) = (0, 0);
    if let Some(group) = GROUPS.get(usize::from(PLACES.groups[op as usize])) {
        let (x, y, z) = match *args {
            [x, y] => (key(b, x), key(b, y), NEITHER),
            [x, y, z] => (key(b, x), key(b, y), key(b, z)),
            _ => (key(b, args[0]), NEITHER, NEITHER),
        };
        let (x, y, z) = (&group.accepting[x], &group.accepting[y], &group.accepting[z]);
        let swapped = if op.effects().contains(Effects::COMMUTATIVE) { y[0] & x[1] } else { 0 };
        (first, left) = (usize::from(group.first), (x[0] & y[1] | swapped) & z[2]);
        let unless = |allowed: bool, set: u32| if allowed { u32::MAX } else { !set };
        left &= unless(args.get(1) == Some(&args[0]), group.repeating)
            & unless(b.inexact && !b.flags.contains(Flags::PRECISE), group.inexact);
        if left & group.boolean != 0 {
            left &= unless(b.type_of(args[args.len() - 1]).element() == Some(Scalar::Bool), group.boolean);
        }
    }
    std::iter::from_fn(move || {
        let rule = (left != 0).then(|| &RULES[first + left.trailing_zeros() as usize]);
        left &= left.wrapping_sub(1);
        rule
    })
}
