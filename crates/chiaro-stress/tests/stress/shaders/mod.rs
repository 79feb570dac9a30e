//! Makes random compute shaders in which everything is defined: only unsigned integers wrap, floats are exact, indices
//! are in range, loops end, threads share no memory, and only statements have effects.

mod expressions;
mod statements;

use std::fmt::Write;

use fastrand::Rng;

use crate::random::{THREADS, WORDS};

/// A type's spelling before and after a name, then each way to take a part of it: a member's name, or else a length
/// to index, and the part's type.
struct Type(&'static str, &'static str, &'static [(&'static str, usize)]);

/// The first `SCALARS` types have no parts, and the first `NUMERIC` have operators.
const SCALARS: usize = 6;
const NUMERIC: usize = 9;
const UINT: usize = 0;
const UINT64: usize = 2;
const UINT16: usize = 3;
const UINT3: usize = 6;
const MATRIX: usize = 9;
const ARRAY: usize = 10;
const PAIR: usize = 11;
const TYPES: &[Type] = &[
    Type("uint", "", &[]),
    Type("int", "", &[]),
    Type("uint64_t", "", &[]),
    Type("uint16_t", "", &[]),
    Type("int64_t", "", &[]),
    Type("int16_t", "", &[]),
    Type("uint3", "", &[("3", UINT), (".x", UINT), (".z", UINT)]),
    Type("int3", "", &[("3", 1), (".y", 1)]),
    Type("uint16_t3", "", &[("3", UINT16), (".z", UINT16)]),
    Type("uint2x3", "", &[("2", UINT3), ("._m01", UINT), ("._m12", UINT)]),
    Type("uint", "[3]", &[("3", UINT)]),
    Type("Pair", "", &[(".a", 1), (".b", ARRAY), (".c", UINT3), (".d", 5)]),
    Type("Pair", "[2]", &[("2", PAIR)]),
    Type("Nest", "", &[(".pairs", 12), (".wide", UINT64), (".grid", MATRIX)]),
    Type("uint", "[2][3]", &[("2", ARRAY)]),
];
const PRELUDE: &str = "\
RWStructuredBuffer<uint> data : register(u0);
RWByteAddressBuffer raw : register(u1);
struct Pair { int a; uint b[3]; uint3 c; int16_t d; };
struct Nest { Pair pairs[2]; uint64_t wide; uint2x3 grid; };
static uint base;
static const uint table[3] = {11, 0, 5};
groupshared uint scratch[32];
";

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Constant,
    Counter,
    Static,
    Local,
}

#[derive(Clone)]
struct Variable {
    name: String,
    ty: usize,
    role: Role,
}

#[derive(Clone)]
struct Function {
    result: usize,
    /// Each parameter's type, and whether it is `in`, `out` or `inout`.
    params: Vec<(usize, &'static str)>,
}

struct Generator {
    rng: Rng,
    text: String,
    variables: Vec<Variable>,
    functions: Vec<Function>,
    names: u32,
    /// The result type of the function being written, unless it is the entry.
    result: Option<usize>,
    loops: u32,
    /// How many more statements may hold others.
    fuel: u32,
}

pub fn shader(seed: u64) -> String {
    let mut g = Generator {
        rng: Rng::with_seed(seed),
        text: PRELUDE.into(),
        variables: vec![Variable { name: "table".into(), ty: ARRAY, role: Role::Constant }],
        functions: Vec::new(),
        names: 0,
        result: None,
        loops: 0,
        fuel: 0,
    };
    for _ in 0..g.below(3) {
        let (ty, value) = (g.any_type(), g.below(7));
        g.text += "static ";
        g.declare(ty, Role::Static, cast(ty, &value.to_string()));
    }
    (0..g.below(3)).for_each(|_| g.function());
    (g.result, g.fuel) = (None, g.rng.u32(1..8));
    g.line(format!("[numthreads({THREADS}, 1, 1)] void main(uint t : SV_GroupIndex) {{ base = t * {WORDS};"));
    g.line(format!("for (uint w = 0; w < {WORDS}; ++w) scratch[base + w] = w;"));
    (0..2).for_each(|_| g.declaration());
    (0..2 + g.below(3)).for_each(|_| g.statement(3));
    g.observe(1);
    g.line(format!("data[base] ^= scratch[base + data[base + 1] % {WORDS}];"));
    g.text + "}\n"
}

fn cast(ty: usize, text: &str) -> String {
    format!("(({}{})({text}))", TYPES[ty].0, TYPES[ty].1)
}

fn declarator(ty: usize, name: &str) -> String {
    format!("{} {name}{}", TYPES[ty].0, TYPES[ty].1)
}

impl Generator {
    fn below(&mut self, bound: usize) -> usize {
        self.rng.usize(..bound)
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    fn any_type(&mut self) -> usize {
        if self.below(3) == 0 { UINT } else { self.below(TYPES.len()) }
    }

    fn line(&mut self, line: String) {
        writeln!(self.text, "{line}").unwrap();
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("v{}", self.names)
    }

    fn declare(&mut self, ty: usize, role: Role, value: String) -> String {
        let name = self.name();
        self.line(format!("{} = {value};", declarator(ty, &name)));
        self.variables.push(Variable { name: name.clone(), ty, role });
        name
    }

    /// Adds a scalar of each variable from `first` on to the results.
    fn observe(&mut self, first: usize) {
        for Variable { mut name, mut ty, .. } in self.variables.split_at(first).1.to_vec() {
            while ty >= SCALARS {
                ty = self.take_part(&mut name, ty, 0);
            }
            let word = self.rng.u32(..WORDS);
            let high = if TYPES[ty].0.contains("64") { format!(" ^ (uint)({name} >> 32)") } else { String::new() };
            self.line(format!("data[base + {word}] += (uint){name}{high};"));
        }
    }
}
