//! Makes random compute shaders in which everything is defined: integers wrap, indices are in range, loops end, and
//! only statements have effects.

use std::fmt::Write;

/// The threads of the one group, and the words of `Data` that each one owns.
pub const THREADS: usize = 4;
pub const WORDS: usize = 8;

/// A type's spelling before and after a name, then each way to take a part of it: a member's name, or else a length
/// to index, and the part's type. The first `SCALARS` have no parts.
struct Type(&'static str, &'static str, &'static [(&'static str, usize)]);

const SCALARS: usize = 4;
const UINT: usize = 0;
const TYPES: &[Type] = &[
    Type("uint", "", &[]),
    Type("int", "", &[]),
    Type("uint64_t", "", &[]),
    Type("uint16_t", "", &[]),
    Type("uint3", "", &[("3", 0), (".x", 0), (".z", 0)]),
    Type("uint2x3", "", &[("2", 4), ("._m01", 0), ("._m12", 0)]),
    Type("uint", "[3]", &[("3", 0)]),
    Type("Pair", "", &[(".a", 1), (".b", 6), (".c", 4)]),
    Type("Pair", "[2]", &[("2", 7)]),
    Type("Nest", "", &[(".pairs", 8), (".wide", 2), (".grid", 5)]),
    Type("uint", "[2][3]", &[("2", 6)]),
];
const VECTOR: usize = 4;
const PRELUDE: &str = "\
RWStructuredBuffer<uint> Data : register(u0);
struct Pair { int a; uint b[3]; uint3 c; };
struct Nest { Pair pairs[2]; uint64_t wide; uint2x3 grid; };
static uint base;
static const uint table[3] = {11, 0, 5};
groupshared uint scratch[32];
";

#[derive(Clone)]
struct Variable {
    name: String,
    ty: usize,
    is_writable: bool,
}

#[derive(Clone)]
struct Function {
    result: usize,
    /// Each parameter's type, and whether it is `inout`.
    params: Vec<(usize, bool)>,
}

struct Generator {
    state: u64,
    text: String,
    variables: Vec<Variable>,
    functions: Vec<Function>,
    names: u32,
    /// The result type of the function being written, unless it is the entry.
    result: Option<usize>,
    loops: u32,
}

pub fn program(seed: u64) -> String {
    let (variables, functions) = (Vec::new(), Vec::new());
    let mut g = Generator { state: seed, text: PRELUDE.into(), variables, functions, names: 0, result: None, loops: 0 };
    g.variables.push(Variable { name: "table".into(), ty: 6, is_writable: false });
    for _ in 0..g.below(3) {
        g.text += "static ";
        let (ty, name) = (g.below(TYPES.len()), g.name());
        let Type(before, after, _) = TYPES[ty];
        g.line(format!("{before} {name}{after} = ({before}{after}){};", seed % 7));
        g.variables.push(Variable { name, ty, is_writable: true });
    }
    (0..g.below(4)).for_each(|_| g.function());
    g.result = None;
    g.line(format!("[numthreads({THREADS}, 1, 1)] void main(uint t : SV_GroupIndex) {{ base = t * {WORDS};"));
    (0..WORDS).for_each(|word| g.line(format!("scratch[base + {word}] = {word};")));
    (0..3).for_each(|_| g.declaration());
    (0..6).for_each(|_| g.statement(3));
    for word in 0..WORDS {
        let value = g.expression(UINT, 2);
        g.line(format!("Data[base + {word}] ^= {value};"));
    }
    g.text + "}\n"
}

impl Generator {
    /// SplitMix64.
    fn below(&mut self, bound: usize) -> usize {
        self.state = self.state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.state ^ self.state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ mixed >> 31) % bound as u64) as usize
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    fn line(&mut self, line: String) {
        writeln!(self.text, "{line}").unwrap();
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("v{}", self.names)
    }

    fn index(&mut self, length: usize, depth: u32) -> String {
        let counters: Vec<String> =
            self.variables.iter().filter(|it| !it.is_writable && it.ty == UINT).map(|it| it.name.clone()).collect();
        match self.below(4) {
            0 if depth > 0 => format!("{} % {length}u", self.expression(UINT, depth - 1)),
            1 | 2 if !counters.is_empty() => format!("{} % {length}u", counters[self.below(counters.len())]),
            _ => self.below(length).to_string(),
        }
    }

    /// A variable, or a part of one, of this type. Gives the variable's name too.
    fn place(&mut self, wanted: usize, for_writing: bool, depth: u32) -> Option<(String, String)> {
        (0..8).find_map(|_| {
            let choice = self.below(self.variables.len());
            let Variable { name, mut ty, is_writable } = self.variables[choice].clone();
            let mut text = name.clone();
            while ty != wanted && ty >= SCALARS {
                let (step, part) = self.pick(TYPES[ty].2);
                text += &step.parse().map_or(step.to_owned(), |length| format!("[{}]", self.index(length, depth)));
                ty = part;
            }
            (ty == wanted && (is_writable || !for_writing)).then_some((text, name))
        })
    }

    fn memory(&mut self, depth: u32) -> String {
        format!("{}[base + {}]", self.pick(&["Data", "Data", "scratch"]), self.index(WORDS, depth))
    }

    fn expression(&mut self, ty: usize, depth: u32) -> String {
        let Type(before, after, _) = TYPES[ty];
        if (depth == 0 || ty > VECTOR || self.below(4) == 0)
            && self.below(6) > 0
            && let Some((place, _)) = self.place(ty, false, depth)
        {
            return place;
        }
        let Some(inner) = depth.checked_sub(1) else {
            let leaf =
                if self.below(2) == 0 { self.memory(0) } else { self.pick(&["0", "1", "2", "7", "255", "-1"]).into() };
            return format!("(({before}{after})(uint){leaf})");
        };
        let text = match self.below(8) {
            _ if ty > VECTOR => self.expression(UINT, inner),
            0 if ty == VECTOR => format!("{}.{}", self.expression(ty, inner), self.pick(&["zyx", "xxy", "yzx"])),
            1 if ty == VECTOR => format!("uint3({}, {}.zx)", self.expression(UINT, inner), self.expression(ty, inner)),
            0 => {
                let other = self.below(SCALARS);
                self.expression(other, inner)
            }
            1 => self.memory(inner),
            2 => format!("{} ? {} : {}", self.condition(inner), self.expression(ty, inner), self.expression(ty, inner)),
            3 => format!("{} {} {}", self.expression(ty, inner), self.pick(&["<<", ">>"]), self.below(15)),
            4 => format!(
                "{}({}, {})",
                self.pick(&["min", "max"]),
                self.expression(ty, inner),
                self.expression(ty, inner)
            ),
            5 if ty == UINT => {
                format!(
                    "{} {} ({} | 1u)",
                    self.expression(ty, inner),
                    self.pick(&["/", "%"]),
                    self.expression(ty, inner)
                )
            }
            _ => {
                let operators: &[&str] = if ty == 1 { &["&", "|", "^"] } else { &["+", "-", "*", "&", "|", "^"] };
                format!("{} {} {}", self.expression(ty, inner), self.pick(operators), self.expression(ty, inner))
            }
        };
        format!("(({before}{after})({text}))")
    }

    fn condition(&mut self, depth: u32) -> String {
        let ty = self.below(SCALARS);
        match self.below(8) {
            0 if depth > 0 => {
                format!("({} {} {})", self.condition(depth - 1), self.pick(&["&&", "||"]), self.condition(depth - 1))
            }
            1 if depth > 0 => format!("!{}", self.condition(depth - 1)),
            2 => format!("(base < {})", self.pick(&[8, 20])),
            3 | 4 => format!("(({} & {}u) != 0)", self.expression(UINT, depth), self.pick(&[1, 2, 6])),
            _ => {
                let test = self.pick(&["<", "<=", ">", "!="]);
                format!("({} {test} {})", self.expression(ty, depth), self.expression(ty, depth))
            }
        }
    }

    fn declaration(&mut self) {
        let (ty, name) = (self.below(TYPES.len()), self.name());
        let value = self.expression(ty, 2);
        self.line(format!("{} {name}{} = {value};", TYPES[ty].0, TYPES[ty].1));
        self.variables.push(Variable { name, ty, is_writable: true });
    }

    fn block(&mut self, depth: u32) {
        let outer = self.variables.len();
        self.text += "{\n";
        (0..=self.below(3)).for_each(|_| self.statement(depth));
        if self.below(5) == 0 {
            self.jump();
        }
        self.text += "}\n";
        self.variables.truncate(outer);
    }

    fn jump(&mut self) {
        let result = self.result;
        let jump = match result {
            _ if self.loops > 0 && self.below(3) > 0 => self.pick(&["break", "continue"]).to_owned(),
            Some(ty) => format!("return {}", self.expression(ty, 1)),
            None if self.below(4) == 0 => "return".to_owned(),
            None => String::new(),
        };
        self.line(format!("{jump};"));
    }

    fn statement(&mut self, depth: u32) {
        match self.below(if depth == 0 { 9 } else { 16 }) {
            0 => self.declaration(),
            1 | 2 => {
                let (target, value) = (self.memory(1), self.expression(UINT, 2));
                self.line(format!("{target} += {value};"));
            }
            3 if !self.functions.is_empty() => self.call(),
            4 if self.below(2) == 0 => {
                let (wave, name) = (self.pick(&["WaveActiveSum", "WavePrefixSum", "WaveReadLaneFirst"]), self.name());
                let value = self.expression(UINT, 1);
                self.line(format!("uint {name} = {wave}({value});"));
                self.variables.push(Variable { name, ty: UINT, is_writable: true });
            }
            3..=8 => {
                let ty = if self.below(2) == 0 { UINT } else { self.below(TYPES.len()) };
                if let Some((place, _)) = self.place(ty, true, 1) {
                    let value = self.expression(ty, 2);
                    self.line(format!("{place} = {value};"));
                }
            }
            9 => {
                let condition = self.condition(1);
                self.line(format!("if ({condition})"));
                self.jump();
            }
            10..=12 => {
                let (hint, condition) = (self.pick(&["", "", "[branch]", "[flatten]"]), self.condition(1));
                self.line(format!("{hint} if ({condition})"));
                self.block(depth - 1);
                if self.below(2) == 0 {
                    self.text += "else ";
                    self.block(depth - 1);
                }
            }
            13 => self.switch(depth - 1),
            _ => self.counted_loop(depth - 1),
        }
    }

    fn switch(&mut self, depth: u32) {
        let selector = self.expression(UINT, 1);
        self.line(format!("switch ({selector} % 5u) {{"));
        for label in ["case 0: case 3:", "case 1:", "default:"] {
            self.text += label;
            self.block(depth);
            self.text += "break;\n";
        }
        self.text += "}\n";
    }

    fn counted_loop(&mut self, depth: u32) {
        let (name, count) = (self.name(), 1 + self.below(3));
        let hint = self.pick(&["", "[unroll]", "[loop]"]);
        let bound = if hint == "[unroll]" { count.to_string() } else { format!("({})", self.index(4, 1)) };
        let tests_last = self.below(4) == 0;
        self.line(match tests_last {
            true => format!("uint {name} = 0; {hint} do"),
            false => format!("{hint} for (uint {name} = 0; {name} < {bound}; ++{name})"),
        });
        self.variables.push(Variable { name: name.clone(), ty: UINT, is_writable: false });
        self.loops += 1;
        self.block(depth);
        self.loops -= 1;
        self.variables.pop();
        if tests_last {
            self.line(format!("while (++{name} < {bound});"));
        }
    }

    fn call(&mut self) {
        let id = self.below(self.functions.len());
        let Function { result, params } = self.functions[id].clone();
        let (mut arguments, mut copied_back) = (Vec::new(), Vec::new());
        for (ty, is_inout) in params {
            let name = self.name();
            // A part of a static, or of a variable that is already an argument, could be reached in two ways.
            let place = self.place(ty, true, 0).filter(|(_, variable)| {
                !copied_back.contains(variable)
                    && !self.text.lines().any(|it| it.starts_with("static") && it.contains(variable))
            });
            match place {
                Some((place, variable)) if is_inout => {
                    arguments.push(place);
                    copied_back.push(variable);
                }
                _ if is_inout => {
                    let value = self.expression(ty, 1);
                    self.line(format!("{} {name}{} = {value};", TYPES[ty].0, TYPES[ty].1));
                    arguments.push(name);
                }
                _ => arguments.push(self.expression(ty, 1)),
            }
        }
        let name = self.name();
        self.line(format!("{} {name} = f{id}({});", TYPES[result].0, arguments.join(", ")));
        self.variables.push(Variable { name, ty: result, is_writable: true });
    }

    fn function(&mut self) {
        let result = self.pick(&[0, 0, 1, 2, 4, 7]);
        let params: Vec<(usize, bool)> =
            (0..=self.below(3)).map(|_| (self.below(TYPES.len()), self.below(3) == 0)).collect();
        let outer = self.variables.len();
        let mut declared = Vec::new();
        for &(ty, is_inout) in &params {
            let name = self.name();
            declared.push(format!("{} {} {name}{}", if is_inout { "inout" } else { "in" }, TYPES[ty].0, TYPES[ty].1));
            self.variables.push(Variable { name, ty, is_writable: true });
        }
        self.line(format!("{} f{}({}) {{", TYPES[result].0, self.functions.len(), declared.join(", ")));
        self.result = Some(result);
        (0..3).for_each(|_| self.statement(2));
        let value = self.expression(result, 2);
        self.line(format!("return {value}; }}"));
        self.variables.truncate(outer);
        self.functions.push(Function { result, params });
    }
}
