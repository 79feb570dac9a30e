//! Random trees of constructs, with exits to any depth, compute the same after writing and reading.

use chiaro_ir::{Builder, Flags, Function, Label, Module, Op, Space, Type, Value};
use chiaro_source::{Budget, Diagnostics, Loc};

use crate::{assert_valid, optimised, read, run};

const EMPTY: &str = "chiaro-ir 1
type #Raw = handle {class: ReadWrite, shape: RawBuffer}
global @data: &Handle #Raw resource {}
entry {name: \"main\", stage: Compute, function: @main, workgroup_size: [1, 1, 1]}
fn @main() { return }";

struct Generator<'a> {
    b: Builder<'a>,
    state: u64,
    /// The open constructs. A loop comes with its count of turns.
    open: Vec<(Label, Option<Value>)>,
    stores: u32,
}

impl Generator<'_> {
    fn below(&mut self, limit: u32) -> u32 {
        self.state = self.state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.state >> 33) as u32 % limit
    }

    fn with(&mut self, op: Op, value: Value, number: u32) -> Value {
        let number = self.b.u32(number);
        self.b.apply(op, &[value, number])
    }

    fn word(&mut self, index: u32) -> Value {
        let args = [self.b.load(Value::global(chiaro_ir::GlobalId(0))), self.b.u32(4 * index)];
        self.b.op(Op::RawAddress, Type::U32.pointer(Space::Storage), &args)
    }

    /// Changes the running value, and leaves a trace of it.
    fn step(&mut self, value: Value) -> Value {
        let factor = self.below(1 << 20) * 2 + 3;
        let product = self.with(Op::IMul, value, factor);
        self.stores += 1;
        let word = self.word(self.stores % 128);
        let old = self.b.load(word);
        self.b.store(word, product);
        self.b.apply(Op::Xor, &[product, old])
    }

    fn bits(&mut self, value: Value, mask: u32) -> Value {
        let shift = self.below(24) + 4;
        let high = self.with(Op::UShr, value, shift);
        self.with(Op::And, high, mask)
    }

    fn region(&mut self, mut value: Value) {
        for _ in 0..self.below(3) + u32::from(self.open.len() < 2) {
            value = if self.open.len() < 5 && self.below(3) > 0 { self.construct(value) } else { self.step(value) };
        }
        let (depth, choice) = (self.open.len() as u32, self.below(12));
        let target = if choice < 4 { self.below(depth.max(1)) } else { depth.saturating_sub(1) };
        match self.open.get(target as usize).copied() {
            Some((label, Some(turn))) if self.below(4) > 0 => {
                let next = self.with(Op::IAdd, turn, 1);
                self.b.continue_loop(label, &[next, value]);
            }
            Some((label, _)) if choice != 11 || self.below(3) > 0 => _ = self.b.exit(label, &[value]),
            _ => {
                self.step(value);
                self.b.terminate(Op::Return, &[]);
            }
        }
    }

    fn construct(&mut self, value: Value) -> Value {
        let hints = if self.below(8) == 0 { Flags::KEEP } else { Flags::empty() };
        let [zero, one, two, three] = [0, 1, 2, 3].map(|number| self.b.u32(number));
        let later_arms: &[&[Value]] = match self.below(8) {
            0 | 1 => {
                self.open.push((self.b.begin_scope(), None));
                self.region(value);
                &[]
            }
            2 | 3 => {
                let (label, params) = self.b.begin_loop(&[zero, value], hints, None);
                let is_done = self.b.apply(Op::ULe, &[three, params[0]]);
                self.b.begin_if(is_done, Flags::empty());
                self.b.exit(label, &[params[1]]);
                self.b.end(&[]);
                self.open.push((label, Some(params[0])));
                self.region(params[1]);
                &[]
            }
            4 => {
                let selector = self.bits(value, 3);
                self.open.push((self.b.begin_switch(selector, hints, &[zero, two]), None));
                self.region(value);
                &[&[one], &[]]
            }
            _ => {
                let bit = self.bits(value, 1);
                let condition = self.b.apply(Op::IEq, &[bit, zero]);
                self.open.push((self.b.begin_if(condition, hints), None));
                self.region(value);
                &[&[]]
            }
        };
        for cases in later_arms {
            self.b.next_arm(cases);
            self.region(value);
        }
        self.open.pop();
        self.b.end(&[Type::U32])[0]
    }
}

fn generate(seed: u64) -> Module {
    let mut module = chiaro_ir::text::parse(EMPTY, Loc(1), &Budget::default()).unwrap();
    let b = Builder::new(&mut module.cx, Function::new("main", Vec::new(), Type::VOID, Loc::default()));
    let mut generator = Generator { b, state: seed, open: Vec::new(), stores: 0 };
    let first = generator.word(seed as u32 % 128);
    let first = generator.b.load(first);
    generator.region(first);
    module.functions[0] = generator.b.finish();
    chiaro_ir::verify(&module).unwrap();
    module
}

#[test]
fn control_flow_survives_writing_and_reading() {
    for seed in 0..60 {
        let module = generate(seed);
        let (text, expected) = (chiaro_ir::text::print(&module), run(module.clone()));
        let words =
            chiaro_spirv::write(module, &Default::default(), &Budget::default(), &mut Diagnostics::default()).unwrap();
        for words in [optimised(&words), words] {
            assert_valid(&words, "vulkan1.0");
            assert_eq!(run(read(&words)), expected, "seed {seed}\n{text}");
        }
    }
}
