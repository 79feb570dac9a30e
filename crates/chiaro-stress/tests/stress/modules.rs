//! Seeded compute shaders whose results are fully defined. They use shapes that no front end makes: exits and
//! continues across several constructs, each carrying values.

use chiaro_ir::immediate::{Combine, pack_lanes};
use chiaro_ir::*;
use chiaro_source::Loc;
use fastrand::Rng;

use crate::random::{THREADS, WORDS};

const fn words(lanes: u32) -> Type {
    Type::vector(Scalar::U32, lanes)
}

const TYPES: &[Type] = &[Type::U32, Type::U32, Type::I32, Type::BOOL, Type::U64, Type::F32, words(2), words(4)];

pub fn module(seed: u64, statements: u32) -> Module {
    let mut module = Module::default();
    let cx = &mut module.cx;
    let buffer = cx.types.handle(HandleType::new(HandleClass::ReadWrite, Shape::StructuredBuffer, Type::U32));
    cx.add_global(Global::new(
        "data",
        buffer.pointer(Space::Handle),
        GlobalKind::Resource(Resource::default()),
        Loc(0),
    ));
    let (row, pair) = (cx.types.array(words(2), 3), cx.types.array(Type::U32, 2));
    let members = [("a", Type::I32), ("b", row), ("c", pair)].map(|(name, ty)| Member {
        name: name.into(),
        ty,
        ..Member::default()
    });
    let record = cx.types.new_struct(StructType { name: "S".into(), members: members.into(), ..StructType::default() });
    let zero = cx.zero(record);
    cx.add_global(Global::new("own", record.pointer(Space::Private), GlobalKind::Variable(Some(zero)), Loc(0)));
    let records = cx.types.array(record, 2);

    let mut rng = Rng::with_seed(seed);
    let helper_params = [
        Param { ty: Type::U32, ..Param::default() },
        Param { ty: row.pointer(Space::Function), direction: Direction::InOut, ..Param::default() },
    ];
    for (name, params, result) in [("helper", &helper_params[..], Type::U32), ("main", &[], Type::VOID)] {
        let b = Builder::new(&mut module.cx, Function::new(name, params.to_vec(), result, Loc(0)));
        let mut generator = Generator {
            values: b.func.values().take(1).collect(),
            places: b.func.values().skip(1).chain([Value::global(GlobalId(1))]).collect(),
            b,
            rng: rng.fork(),
            open: Vec::new(),
            fuel: if params.is_empty() { statements } else { statements / 3 },
            stored: [row, record, records, Type::U32, words(4), Type::matrix(Scalar::U32, 2, 2)],
        };
        generator.body();
        let function = generator.b.finish();
        module.add_function(function);
    }
    let workgroup_size = Some([THREADS, 1, 1]);
    module.entries.push(Entry { name: "main".into(), function: FunctionId(1), workgroup_size, ..Entry::default() });
    module
}

#[derive(Clone)]
struct Open {
    label: Label,
    results: Vec<Type>,
    /// A loop's next count, and the types of its other parameters.
    next_turn: Option<(Value, Vec<Type>)>,
}

struct Generator<'a> {
    b: Builder<'a>,
    rng: Rng,
    values: Vec<Value>,
    /// Pointers to variables that have been initialised.
    places: Vec<Value>,
    open: Vec<Open>,
    fuel: u32,
    stored: [Type; 6],
}

impl Generator<'_> {
    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    fn op(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.b.flags.set(Flags::PRECISE, ty == Type::F32 || args.iter().any(|&arg| self.b.type_of(arg) == Type::F32));
        let value = self.b.unsimplified(op, ty, args, 0);
        self.b.flags = Flags::empty();
        value
    }

    fn body(&mut self) {
        while self.fuel > 0 {
            self.statement();
        }
        for _ in 0..3 {
            self.output();
        }
        self.leave_function();
    }

    fn leave_function(&mut self) {
        let result = (self.b.func.result != Type::VOID).then(|| self.value(Type::U32, 1));
        self.b.terminate(Op::Return, result.as_slice());
    }

    fn word(&mut self) -> Value {
        let (thread, words) =
            (self.b.op_imm(Op::SystemValue, Type::U32, &[], Builtin::GroupIndex as u32), self.b.u32(WORDS));
        let offset = self.b.u32(self.rng.u32(..WORDS));
        let index = self.op(Op::UMad, Type::U32, &[thread, words, offset]);
        let buffer = self.b.load(Value::global(GlobalId(0)));
        let contents = self.b.contents(buffer);
        self.b.access(contents, index)
    }

    /// Mixes a value into the buffer.
    fn output(&mut self) {
        let ty = self.pick(TYPES);
        let (value, word) = (self.value(ty, 1), self.word());
        let (value, mut sum, factor) = (self.b.convert(value, Scalar::U32), self.b.load(word), self.b.u32(31));
        for lane in self.b.scalars(value) {
            sum = self.op(Op::UMad, Type::U32, &[sum, factor, lane]);
        }
        self.b.store(word, sum);
    }

    fn below(&mut self, limit: u32) -> Value {
        let (value, limit) = (self.value(Type::U32, 0), self.b.u32(limit));
        self.b.apply(Op::URem, &[value, limit])
    }

    /// A pointer to a variable or to a part of one.
    fn place(&mut self, is_wanted: impl Fn(Type) -> bool) -> Option<Value> {
        let mut place = self.pick(&self.places.clone());
        while !is_wanted(self.b.type_of(place).pointee()) {
            let ty = self.b.type_of(place).pointee();
            let count = self.b.cx.types.part_count(ty)?;
            let is_dynamic = self.b.cx.types.as_struct(ty).is_none() && self.rng.u8(..4) == 0;
            let index = if is_dynamic { self.below(count) } else { self.b.u32(self.rng.u32(..count)) };
            place = self.b.access(place, index);
        }
        Some(place)
    }

    fn values(&mut self, types: &[Type]) -> Vec<Value> {
        types.iter().map(|&ty| self.value(ty, 1)).collect()
    }

    fn value(&mut self, ty: Type, depth: u32) -> Value {
        if depth > 0 && self.rng.u8(..4) > 0 {
            let value = self.expression(ty, depth - 1);
            self.values.push(value);
            return value;
        }
        let known: Vec<Value> =
            self.values.iter().rev().copied().filter(|&it| self.b.type_of(it) == ty).take(6).collect();
        match self.rng.u8(..8) {
            0..=3 if !known.is_empty() => self.pick(&known),
            0..=5 if let Some(place) = self.place(|it| it == ty) => self.b.load(place),
            0..=6 if ty.is_scalar() && ty != Type::BOOL => {
                let word = self.word();
                let word = self.b.load(word);
                self.b.convert(word, ty.element().unwrap())
            }
            _ => {
                let number = self.pick(&[0.0, 1.0, 2.0, 3.0, 8.0, 31.0, 255.0, -1.0, -256.0]);
                self.b.number(ty, number)
            }
        }
    }

    fn expression(&mut self, ty: Type, depth: u32) -> Value {
        use Op::*;
        let (x, y) = (self.value(ty, depth), self.value(ty, depth));
        let op = match (self.rng.u8(..8), ty) {
            (0, _) => {
                let condition = self.value(Type::BOOL, depth);
                return self.op(Select, ty, &[condition, x, y]);
            }
            (1, _) if ty.is_vector() => {
                let lanes: Vec<u8> = (0..ty.lanes()).map(|_| self.rng.u8(..2 * ty.lanes() as u8)).collect();
                return self.b.unsimplified(Shuffle, ty, &[x, y], pack_lanes(&lanes));
            }
            (2, _) if ty.is_vector() => {
                let (lane, index) = (self.value(Type::U32, depth), self.below(ty.lanes()));
                return self.op(InsertDynamic, ty, &[x, lane, index]);
            }
            (1, _) => {
                let source = self.pick(TYPES);
                let mut value = self.value(source, depth);
                if source.is_vector() {
                    let index = self.below(source.lanes());
                    value = self.op(ExtractDynamic, Type::U32, &[value, index]);
                }
                return self.b.convert(value, ty.element().unwrap());
            }
            (2, Type::U32) => return self.b.op_imm(WaveReduce, ty, &[x], Combine::Add as u32),
            (2..=5, Type::BOOL) => {
                let (op, operand) = self.pick(&[
                    (IEq, Type::U32),
                    (INe, Type::U64),
                    (SLt, Type::I32),
                    (ULe, Type::U32),
                    (FLt, Type::F32),
                ]);
                let args = [self.value(operand, depth), self.value(operand, depth)];
                return self.op(op, ty, &args);
            }
            (_, Type::BOOL) => self.pick(&[And, Or, Xor, Not]),
            (_, Type::F32) => self.pick(&[FAdd, FSub, FMul, FNeg, FAbs, FMax, Floor]),
            _ => self.pick(&[IAdd, ISub, IMul, INeg, And, Or, Xor, Not, Shl, UShr, SShr, UMin, SMax, UDiv, URem, SAbs]),
        };
        let one = self.b.number(ty, 1.0);
        let y = if matches!(op, UDiv | URem) { self.op(Or, ty, &[y, one]) } else { y };
        self.op(op, ty, &[x, y][..op.operands().len()])
    }

    fn statement(&mut self) {
        self.fuel = self.fuel.saturating_sub(1);
        match self.rng.u8(..16) {
            0..=2 => self.output(),
            3..=5 => {
                let ty = self.pick(TYPES);
                if let Some(place) = self.place(|it| it == ty) {
                    let value = self.value(ty, 2);
                    self.b.store(place, value);
                }
            }
            6 | 7 => {
                let ty = self.pick(&self.stored.clone());
                let (source, variable) = (self.place(|it| it == ty), self.b.var(ty));
                match source {
                    Some(source) => self.b.copy(variable, source),
                    None => {
                        let zero = self.b.cx.zero(ty);
                        self.b.store(variable, zero);
                    }
                }
                self.places.push(variable);
            }
            8 => {
                let ty = self.pick(&self.stored.clone());
                if let (Some(target), Some(source)) = (self.place(|it| it == ty), self.place(|it| it == ty)) {
                    self.b.copy(target, source);
                }
            }
            9 if self.b.func.params.is_empty() => {
                let row = self.stored[0];
                let local =
                    self.place(|it| it == row).filter(|&it| self.b.type_of(it).space() == Some(Space::Function));
                if let Some(place) = local {
                    let number = self.value(Type::U32, 1);
                    self.values.push(self.b.op_imm(Op::Call, Type::U32, &[number, place], 0));
                }
            }
            _ if self.open.len() < 4 => self.construct(),
            _ => self.output(),
        }
    }

    fn some_types(&mut self) -> Vec<Type> {
        (0..self.rng.u8(..3)).map(|_| self.pick(TYPES)).collect()
    }

    fn construct(&mut self) {
        let results = self.some_types();
        let hints = self.pick(&[Flags::empty(), Flags::empty(), Flags::EXPAND, Flags::KEEP]);
        let (mut arms, mut params) = (Vec::new(), Vec::new());
        let label = match self.rng.u8(..8) {
            0..=3 => {
                let condition = self.value(Type::BOOL, 2);
                arms.push(Vec::new());
                self.b.begin_if(condition, hints)
            }
            4 => {
                let (selector, cases) = (self.below(5), [0, 1, 3].map(|case| self.b.u32(case)));
                arms.extend([cases[1..].to_vec(), Vec::new()]);
                self.b.begin_switch(selector, hints, &cases[..1])
            }
            5 => self.b.begin_scope(),
            _ => {
                let types = self.some_types();
                let initial = [vec![self.b.u32(0)], self.values(&types)].concat();
                let (label, own) = self.b.begin_loop(&initial, hints, None);
                params = own.to_vec();
                label
            }
        };
        let mut open = Open { label, results, next_turn: None };
        let outer = self.values.len();
        if let Some((&count, others)) = params.split_first() {
            self.values.extend(&params);
            let (limit, one) =
                (if self.rng.bool() { self.below(4) } else { self.b.u32(self.rng.u32(..4)) }, self.b.u32(1));
            let is_done = self.op(Op::ULe, Type::BOOL, &[limit, count]);
            let results = self.values(&open.results);
            self.b.begin_if(is_done, Flags::empty());
            self.b.exit(label, &results);
            self.b.end(&[]);
            let types = others.iter().map(|&param| self.b.type_of(param)).collect();
            open.next_turn = Some((self.op(Op::IAdd, Type::U32, &[count, one]), types));
        }
        self.open.push(open.clone());
        self.region();
        for cases in arms {
            self.b.next_arm(&cases);
            self.region();
        }
        self.open.pop();
        self.values.truncate(outer);
        self.values.extend(self.b.end(&open.results));
    }

    /// A later arm may leave an outer construct. The first never does, so that what follows is reachable.
    fn region(&mut self) {
        let (values, places) = (self.values.len(), self.places.len());
        let innermost = self.open[self.open.len() - 1].clone();
        let is_first = self.b.func.insts.last().is_none_or(|inst| inst.op != Op::Arm)
            || self.b.head(innermost.label).index() + 2 == self.b.func.insts.len();
        for _ in 0..self.rng.u32(..4).min(self.fuel) {
            self.statement();
        }
        let target = if is_first || self.rng.bool() {
            Some(innermost)
        } else {
            self.open.get(self.rng.usize(..=self.open.len())).cloned()
        };
        match target {
            None => self.leave_function(),
            Some(Open { label, next_turn: Some((count, types)), .. }) if self.rng.u8(..4) > 0 => {
                let values = [vec![count], self.values(&types)].concat();
                self.b.continue_loop(label, &values);
            }
            Some(Open { label, results, .. }) => {
                let values = self.values(&results);
                self.b.exit(label, &values);
            }
        }
        self.values.truncate(values);
        self.places.truncate(places);
    }
}
