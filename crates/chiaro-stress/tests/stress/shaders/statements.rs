//! Statements and functions.

use super::*;

const STORES: &[&str] = &[
    "$w += $u",
    "$w += $u",
    "$w ^= $u",
    "$w = $u",
    "$w++",
    "raw.Store(4 * (base + $i), $u)",
    "raw.Store3(4 * (base + $i % 6), $v)",
    "raw.Store<uint64_t>(4 * (base + ($i & 6)), $s)",
    "InterlockedAdd($w, $u)",
    "InterlockedMax($w, $u)",
];
const WAVES: &[&str] = &[
    "WaveActiveSum($u)",
    "WavePrefixSum($u)",
    "WaveReadLaneFirst($u)",
    "WaveActiveMax((int)$u)",
    "WaveActiveBitXor($u)",
    "WaveActiveBallot($c).x",
    "WaveActiveAnyTrue($c)",
    "WaveActiveCountBits($c)",
    "WaveIsFirstLane()",
    "WavePrefixCountBits($c)",
    "WaveActiveAllEqual($u)",
    "WaveActiveSum($v).y",
    "WaveActiveMin((uint64_t)$s) >> 20",
];

impl Generator {
    pub(super) fn declaration(&mut self) {
        let ty = self.any_type();
        let value = self.expression(ty, 2);
        self.declare(ty, Role::Local, value);
    }

    pub(super) fn statement(&mut self, depth: u32) {
        let kind = self.below(if depth == 0 || self.fuel == 0 { 11 } else { 20 });
        self.fuel -= u32::from(kind > 10);
        match kind {
            0 => self.declaration(),
            1 | 2 => {
                let pattern = self.pick(STORES);
                let store = self.fill(pattern, UINT, 1);
                self.line(store + ";");
            }
            3 | 4 if !self.functions.is_empty() => self.call(),
            5 => {
                let pattern = self.pick(WAVES);
                let value = self.fill(pattern, UINT, 0);
                let name = self.declare(UINT, Role::Local, cast(UINT, &value));
                self.line(format!("data[base] += {name};"));
            }
            3..=9 => self.assignment(),
            10 => {
                let condition = self.condition(1);
                self.line(format!("if ({condition})"));
                self.jump();
            }
            11..=14 => {
                let (hint, condition) = (self.pick(&["", "", "[branch]", "[flatten]"]), self.condition(1));
                self.line(format!("{hint} if ({condition})"));
                self.block(depth - 1);
                if self.rng.bool() {
                    self.text += "else ";
                    self.block(depth - 1);
                }
            }
            15 => self.switch(depth - 1),
            _ => self.counted_loop(depth - 1),
        }
    }

    fn assignment(&mut self) {
        let ty = self.any_type();
        let Some((place, _)) = self.place(ty, 1, |it| matches!(it.role, Role::Local | Role::Static)) else { return };
        let operator = match ty {
            UINT3 => self.pick(&[" =", " -=", ".zxy =", ".yzx +="]),
            UINT | UINT64 | UINT16 | MATRIX => self.pick(&[" =", " =", " +=", " *=", " ^="]),
            _ => " =",
        };
        let depth = self.rng.u32(1..3);
        let value = self.expression(ty, depth);
        self.line(format!("{place}{operator} {value};"));
    }

    fn block(&mut self, depth: u32) {
        let outer = self.variables.len();
        self.text += "{\n";
        (0..=self.below(3)).for_each(|_| self.statement(depth));
        self.observe(outer);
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

    fn switch(&mut self, depth: u32) {
        let selector = self.expression(UINT, 1);
        self.line(format!("switch ({selector} % 5u) {{"));
        let mut labels = ["case 0: case 3:", "case 1:", "default:"];
        self.rng.shuffle(&mut labels);
        for label in labels {
            self.text += label;
            self.block(depth);
            self.text += self.rng.choice(["break;\n", "break;\n", ""]).unwrap_or_default();
        }
        self.text += "}\n";
    }

    fn counted_loop(&mut self, depth: u32) {
        let (i, hint) = (self.name(), self.pick(&["", "", "[unroll]", "[loop]"]));
        let bound = if hint == "[unroll]" { (1 + self.below(3)).to_string() } else { self.index(4, 1) };
        let (head, tail) = match self.below(7) {
            0 => (format!("uint {i} = 0; {hint} do"), format!("while (++{i} < {bound});")),
            1 => (format!("uint {i} = 0; {hint} while (true) {{ if ({i}++ >= {bound}) break;"), "}".into()),
            2 => (format!("{hint} for (uint {i} = {bound}; {i}-- > 0;)"), String::new()),
            3 => (format!("{hint} for (uint {i} = 1; {i} <= 2 * {bound}; {i} *= 2)"), String::new()),
            _ => (format!("{hint} for (uint {i} = 0; {i} < {bound}; ++{i})"), String::new()),
        };
        self.line(head);
        self.variables.push(Variable { name: i, ty: UINT, role: Role::Counter });
        self.loops += 1;
        self.block(depth);
        self.loops -= 1;
        self.variables.pop();
        self.line(tail);
    }

    fn call(&mut self) {
        let id = self.below(self.functions.len());
        let Function { result, params } = self.functions[id].clone();
        let (mut arguments, mut written) = (Vec::new(), Vec::new());
        for (ty, direction) in params {
            let value = self.expression(ty, 1);
            if direction == "in" {
                arguments.push(value);
                continue;
            }
            // A static, or a variable that is already an argument, could be reached in two ways.
            let place = self.place(ty, 0, |it| it.role == Role::Local && !written.contains(&it.name));
            let (place, variable) = place.unwrap_or_else(|| {
                let name = self.declare(ty, Role::Local, value);
                (name.clone(), name)
            });
            arguments.push(place);
            written.push(variable);
        }
        self.declare(result, Role::Local, format!("f{id}({})", arguments.join(", ")));
    }

    pub(super) fn function(&mut self) {
        let result = self.pick(&[UINT, UINT, 1, UINT64, UINT3, MATRIX, PAIR]);
        let params: Vec<_> =
            (0..=self.below(3)).map(|_| (self.any_type(), self.pick(&["in", "in", "inout", "out"]))).collect();
        let outer = self.variables.len();
        let (mut declared, mut first_values) = (Vec::new(), String::new());
        for &(ty, direction) in &params {
            let name = self.name();
            declared.push(format!("{direction} {}", declarator(ty, &name)));
            if direction == "out" {
                first_values += &format!(" {name} = {};", self.expression(ty, 0));
            }
            self.variables.push(Variable { name, ty, role: Role::Local });
        }
        self.line(format!("{} f{}({}) {{{first_values}", TYPES[result].0, self.functions.len(), declared.join(", ")));
        (self.result, self.fuel) = (Some(result), self.rng.u32(..3));
        (0..2).for_each(|_| self.statement(2));
        let value = self.expression(result, 1);
        self.line(format!("return {value}; }}"));
        self.variables.truncate(outer);
        self.functions.push(Function { result, params });
    }
}
