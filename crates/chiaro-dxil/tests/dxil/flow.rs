//! Random trees of constructs, with exits across several, compute the same after they become blocks and a tree again.
//!
//! `CHIARO_SEEDS=1000..101000` picks other trees.

use chiaro_ir::immediate::Combine;
use chiaro_ir::{Builder, Flags, Label, Module, Op, Space, Type, Value};
use chiaro_source::{Budget, Loc};

use crate::round_trip::{results, through_dxil};

const SHELL: &str = r#"chiaro-ir 1
type #Raw = handle {class: ReadWrite, shape: RawBuffer}
global @Data: &Handle #Raw resource {}
global @thread: &Input u32 varying {semantic: "SV_GroupIndex", builtin: GroupIndex}
entry {name: "main", stage: Compute, function: @main, interface: [@thread], workgroup_size: [8, 1, 1]}
fn @main() {
    return
}
"#;

struct Generator<'a> {
    b: Builder<'a>,
    state: u64,
    /// The thread's word of the buffer.
    word: Value,
    /// The open constructs, each with its next turn's number if it is a loop. All carry one value.
    open: Vec<(Label, Option<Value>)>,
    /// The values in scope.
    values: Vec<Value>,
}

impl Generator<'_> {
    fn below(&mut self, count: usize) -> usize {
        self.state = self.state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.state >> 33) as usize % count
    }

    fn value(&mut self) -> Value {
        let index = self.below(self.values.len().min(4) + 1);
        self.values.iter().rev().nth(index).copied().unwrap_or_else(|| self.b.u32(self.state as u32 >> 20))
    }

    /// Two bits of some value.
    fn selector(&mut self) -> Value {
        let (value, place) = (self.value(), self.below(8) as u32);
        let [place, mask] = [place, 3].map(|number| self.b.u32(number));
        let shifted = self.b.apply(Op::UShr, &[value, place]);
        self.b.apply(Op::And, &[shifted, mask])
    }

    fn statement(&mut self) {
        let kind = self.below(if self.open.len() < 4 { 8 } else { 3 });
        let (a, b, selector) = (self.value(), self.value(), self.selector());
        let [zero, one, two] = [0, 1, 2].map(|number| self.b.u32(number));
        let value = match kind {
            0 => self.b.apply(Op::IAdd, &[a, b]),
            1 => self.b.apply(Op::UMad, &[a, b, selector]),
            2 => {
                let before = self.b.load(self.word);
                let after = self.b.apply(Op::UMad, &[before, two, a]);
                self.b.store(self.word, after);
                after
            }
            3 | 4 => {
                let condition = self.b.apply(Op::ULt, &[selector, two]);
                let label = self.b.begin_if(condition, if kind == 3 { Flags::KEEP } else { Flags::empty() });
                self.arms(label, None, &[&[]])
            }
            5 => {
                let label = self.b.begin_switch(selector, Flags::empty(), &[zero, two]);
                self.arms(label, None, &[&[one], &[]])
            }
            6 => {
                let label = self.b.begin_scope();
                self.arms(label, None, &[])
            }
            _ => self.cycle(a, selector),
        };
        self.values.push(value);
    }

    fn cycle(&mut self, initial: Value, turns: Value) -> Value {
        let [zero, one] = [0, 1].map(|number| self.b.u32(number));
        let (label, params) = self.b.begin_loop(&[zero, initial], Flags::empty(), None);
        let is_done = self.b.apply(Op::ULt, &[turns, params[0]]);
        self.b.begin_if(is_done, Flags::empty());
        self.b.exit(label, &[params[1]]);
        self.b.end(&[]);
        let (next, outer) = (self.b.apply(Op::IAdd, &[params[0], one]), self.values.len());
        self.values.push(params[1]);
        let result = self.arms(label, Some(next), &[]);
        self.values.truncate(outer);
        result
    }

    /// Fills a construct's open arm and its later ones, and closes it.
    fn arms(&mut self, label: Label, next_turn: Option<Value>, later: &[&[Value]]) -> Value {
        self.open.push((label, next_turn));
        self.region();
        for cases in later {
            self.b.next_arm(cases);
            self.region();
        }
        self.open.pop();
        self.b.end(&[Type::U32])[0]
    }

    fn region(&mut self) {
        let outer = self.values.len();
        (0..self.below(4)).for_each(|_| self.statement());
        let depth = if self.below(4) == 0 { self.below(self.open.len()) } else { self.open.len() - 1 };
        match (self.open[depth], self.value(), self.below(4)) {
            ((label, Some(next)), value, 1..) => self.b.continue_loop(label, &[next, value]),
            ((label, _), value, _) => self.b.exit(label, &[value]),
        };
        self.values.truncate(outer);
    }
}

fn program(seed: u64) -> Module {
    let mut module = chiaro_ir::text::parse(SHELL, Loc(1), &Budget::default()).unwrap();
    let mut b = Builder::new(&mut module.cx, module.functions[0].without_body());
    let [buffer, thread] = [0, 1].map(|id| b.load(Value::global(chiaro_ir::GlobalId(id))));
    let four = b.u32(4);
    let offset = b.apply(Op::IMul, &[thread, four]);
    let word = b.op(Op::RawAddress, Type::U32.pointer(Space::Storage), &[buffer, offset]);
    let values = vec![thread, b.load(word)];
    let mut generator = Generator { b, state: seed, word, open: Vec::new(), values };
    for _ in 0..6 {
        generator.statement();
        let latest = generator.values[generator.values.len() - 1];
        generator.b.op_imm(Op::Atomic, Type::U32, &[word, latest], Combine::Add as u32);
    }
    module.functions[0] = generator.b.finish();
    module
}

#[test]
fn trees_keep_their_results() {
    let range = std::env::var("CHIARO_SEEDS").unwrap_or("0..24".into());
    let (first, end) = range.split_once("..").expect("a range such as 0..100");
    for seed in first.parse().unwrap()..end.parse().unwrap() {
        let module = program(seed);
        let text = chiaro_ir::text::print(&module);
        assert_eq!(results(through_dxil(module.clone(), &Default::default())), results(module), "seed {seed}\n{text}");
    }
}
