//! Expressions, which have no effects. A pattern spells each kind.

use super::*;

/// In a pattern, `@` is an operand of the result's type. `$` and a letter is a `uint` (u), a `uint3` (v), a matrix (m),
/// any scalar (s), a condition (c), a small number (n), a word of memory (w), an index of one (i), or a float (f).
const ANY: &[&str] = &[
    "$s",
    "$w",
    "$c ? @ : @",
    "$c",
    "@ & @",
    "@ | @",
    "@ ^ @",
    "~@",
    "@ >> $n",
    "min(@, @)",
    "max(@, @)",
    "select(@ < @, @, @)",
    "clamp(@, 2, 9)",
    "@ >> ($u & 7)",
    "(int)$f",
    "@ == @",
];
const UNSIGNED: &[&str] = &[
    "@ + @",
    "@ - @",
    "@ * @",
    "@ + $n",
    "@ * $n",
    "-@",
    "@ << $n",
    "@ / (@ | 1)",
    "@ % (@ | 1)",
    "@ / 8",
    "@ % 3",
    "mad(@, @, @)",
    "@ << ($u & 7)",
];
const SIGNED: &[&str] = &[
    "(@ >> 1) + (@ >> 1)",
    "(@ >> 2) - (@ >> 2)",
    "(@ >> 8) * (@ & 15)",
    "abs(@ >> 1)",
    "-(@ >> 1)",
    "sign(@)",
    "@ / ((@ & 7) + 1)",
    "@ % ((@ & 7) + 1)",
    "@ / 4",
    "@ % 8",
    "(@ >> 1) / -3",
];
const OF_UINT: &[&str] = &[
    "countbits(@)",
    "reversebits(@)",
    "firstbithigh(@)",
    "firstbitlow(@)",
    "firstbithigh((int)@)",
    "dot($v, $v)",
    "@ << @",
    "(int)@ >> @",
    "$v[@ % 3]",
    "raw.Load(4 * (base + $i))",
    "(@ >> $n) & 255",
    "(uint64_t)@ * @ >> 32",
    "f16tof32(f32tof16($f)) + 600",
];
const OF_UINT3: &[&str] = &[
    "@.zyx",
    "@.xxy",
    "uint3($u, @.zx)",
    "uint3($u, $u, $u)",
    "mul(@.xy, $m)",
    "mul($m, @).yxx",
    "(int3)@",
    "transpose($m)[$u % 3].xyy",
    "raw.Load3(4 * (base + $i % 6))",
    "(uint16_t3)@",
    "(int3)(float3($f, $f, 2) * $f)",
];
const OF_UINT64: &[&str] = &["@ << 32 | $u", "@ >> $u", "raw.Load<uint64_t>(4 * (base + ($i & 6)))", "countbits(@)"];
const OF_MATRIX: &[&str] = &["uint2x3($v, $v)", "@ + @", "@ * $u", "mul((uint2x2)@, @)", "$u"];
const OF_ARRAY: &[&str] = &["$v", "$u"];
/// The operands are whole numbers from -4 to 3, so two levels of these are exact even in 16 bits.
const FLOAT: &[&str] = &[
    "@ + @",
    "@ - @",
    "@ * @",
    "-@",
    "abs(@)",
    "min(@, @)",
    "max(@, @)",
    "saturate(@)",
    "floor(@ * 0.5)",
    "mad(@, @, @)",
    "round(@ * 0.25)",
    "frac(@ * 0.25) * 4",
    "step(@, @)",
    "lerp(@, @, 0.5) * 2",
    "@ < @ ? @ : @",
    "$c ? @ : @",
    "clamp(@, -2, 5)",
    "ceil(@ / 2)",
    "trunc(@ / 4)",
];
const CONDITION: &[&str] =
    &["$c && $c", "$c || $c", "!$c", "$c != $c", "any($v & 4)", "all($v > $v)", "$f <= $f", "(bool)$s"];
const SIMPLE_CONDITION: &[&str] = &[
    "base < 8",
    "base < 20",
    "($u & 1) != 0",
    "($u & 6) == 0",
    "$u % 3 == 1",
    "@ < @",
    "@ <= @",
    "@ > $n",
    "@ >= @",
    "@ != @",
];

impl Generator {
    pub(super) fn index(&mut self, length: usize, depth: u32) -> String {
        let counters = self.variables.iter().filter(|it| it.role == Role::Counter).map(|it| it.name.clone());
        match (self.rng.choice(counters.collect::<Vec<_>>()), self.below(4)) {
            (_, 0) if depth > 0 => format!("({} % {length}u)", self.expression(UINT, depth - 1)),
            (Some(counter), 1 | 2) => format!("({counter} % {length}u)"),
            _ => self.below(length).to_string(),
        }
    }

    /// Appends a member or an index, and gives its type.
    pub(super) fn take_part(&mut self, text: &mut String, ty: usize, depth: u32) -> usize {
        let (step, part) = self.pick(TYPES[ty].2);
        *text += &step.parse().map_or(step.to_owned(), |length| format!("[{}]", self.index(length, depth)));
        part
    }

    /// A variable that `allowed` accepts, or a part of one, of this type. Gives the variable's name too.
    pub(super) fn place(
        &mut self,
        wanted: usize,
        depth: u32,
        allowed: impl Fn(&Variable) -> bool,
    ) -> Option<(String, String)> {
        (0..8).find_map(|_| {
            let Variable { name, mut ty, .. } = self.rng.choice(&self.variables).filter(|it| allowed(it))?.clone();
            let mut text = name.clone();
            while ty != wanted && ty >= SCALARS {
                ty = self.take_part(&mut text, ty, depth);
            }
            (ty == wanted).then_some((text, name))
        })
    }

    pub(super) fn expression(&mut self, ty: usize, depth: u32) -> String {
        if (depth == 0 || ty >= NUMERIC || self.below(4) == 0)
            && self.below(6) > 0
            && let Some((place, _)) = self.place(ty, depth, |_| true)
        {
            return place;
        }
        let Some(inner) = depth.checked_sub(1) else {
            let leaf = self.pick(&["$w", "$w", "$w", "$w", "0u", "1u", "$nu", "255u", "~0u", "0x80000000u"]);
            return cast(ty, &self.fill(leaf, ty, 0));
        };
        let patterns = match (ty, self.below(3)) {
            (MATRIX, _) => OF_MATRIX,
            (ARRAY, _) => OF_ARRAY,
            (NUMERIC.., _) => &["$u"],
            (UINT, 0) => OF_UINT,
            (UINT3, 0) => OF_UINT3,
            (UINT64, 0) => OF_UINT64,
            (_, 1) => ANY,
            _ if TYPES[ty].0.starts_with('u') => UNSIGNED,
            _ => SIGNED,
        };
        let pattern = self.pick(patterns);
        cast(ty, &self.fill(pattern, ty, inner))
    }

    pub(super) fn condition(&mut self, depth: u32) -> String {
        let (patterns, depth) =
            if depth > 0 && self.below(3) == 0 { (CONDITION, depth - 1) } else { (SIMPLE_CONDITION, depth) };
        let (pattern, ty) = (self.pick(patterns), self.below(SCALARS));
        format!("({})", self.fill(pattern, ty, depth))
    }

    fn float(&mut self, name: &str, depth: u32) -> String {
        if depth == 0 {
            let leaf = self.pick(&["(int)($u & 7) - 4", "(int)($u & 7) - 4", "$u & 3", "0", "1", "-1", "2"]);
            return format!("({name})({})", self.fill(leaf, UINT, 0));
        }
        let mut parts = self.pick(FLOAT).split('@');
        let mut text = self.fill(parts.next().unwrap_or_default(), UINT, 0);
        parts.for_each(|part| text += &(self.float(name, depth - 1) + part));
        format!("({name})({text})")
    }

    /// Puts random operands in a pattern.
    pub(super) fn fill(&mut self, pattern: &str, ty: usize, depth: u32) -> String {
        let (mut text, mut letters) = (String::new(), pattern.chars());
        while let Some(letter) = letters.next() {
            text += &match (letter, letters.clone().next()) {
                ('@', _) => self.expression(ty, depth),
                ('$', Some(kind)) => {
                    letters.next();
                    self.operand(kind, depth)
                }
                _ => letter.into(),
            };
        }
        text
    }

    fn operand(&mut self, kind: char, depth: u32) -> String {
        let ty = match kind {
            'c' => return self.condition(depth),
            'n' => return self.below(15).to_string(),
            'i' => return self.index(WORDS as usize, depth),
            'w' => return format!("{}[base + {}]", self.pick(&["data", "data", "scratch"]), self.operand('i', depth)),
            'f' => {
                let name = self.pick(&["float", "float", "half"]);
                return self.float(name, 1 + depth.min(1));
            }
            's' => self.below(SCALARS),
            'v' => UINT3,
            'm' => MATRIX,
            _ => UINT,
        };
        self.expression(ty, depth)
    }
}
