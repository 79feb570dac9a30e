//! From a program to the IR. Programs have no branches, so each register is simply its latest value.

use std::collections::BTreeMap;

use chiaro_ir::immediate::{Derivative, pack_lanes};
use chiaro_ir::{Builder, Entry, Flags, Function, Module, Op, Scalar, Stage, Type, Value};
use chiaro_source::{Budget, Limit, Result};

use crate::Options;
use crate::interface::{Interface, VECTOR};
use crate::opcodes::Opcode;
use crate::program::*;

/// `LIT` clamps its exponent to just within 128 either way.
const MAX_SHININESS: f64 = 128.0 - 1.0 / 256.0;

struct Lowering<'a> {
    b: Builder<'a>,
    program: &'a Program,
    options: &'a Options,
    interface: Interface<'a>,
    registers: Vec<Value>,
    results: BTreeMap<Port, Value>,
    /// For each array that has been indexed, a pointer to an array that holds it and where it starts in that.
    tables: Vec<Option<(Value, u32)>>,
}

pub fn lower(program: &Program, options: &Options, budget: &Budget) -> Result<Module> {
    let mut module = Module::default();
    let registers = vec![module.cx.zero(VECTOR); program.registers];
    let mut lowering = Lowering {
        b: Builder::new(&mut module.cx, Function::new("main", Vec::new(), Type::VOID, program.loc)),
        program,
        options,
        interface: Interface::new(program, options),
        registers,
        results: BTreeMap::new(),
        tables: vec![None; program.arrays.len()],
    };
    for instruction in &program.instructions {
        budget.check(Limit::Instructions, lowering.b.func.insts.len() as u64, instruction.loc)?;
        lowering.instruction(instruction);
    }
    lowering.finish();
    let (interface, function) = (lowering.interface.signature(), lowering.b.finish());
    let stage = if program.is_fragment { Stage::Pixel } else { Stage::Vertex };
    let function = module.add_function(function);
    module.entries.push(Entry {
        name: "main".into(),
        stage,
        function,
        interface,
        loc: program.loc,
        ..Entry::default()
    });
    Ok(module)
}

impl Lowering<'_> {
    fn op<const N: usize>(&mut self, op: Op, args: [Value; N]) -> Value {
        self.b.apply(op, &args)
    }

    /// A number of the same type as `value`.
    fn like(&mut self, value: Value, number: f64) -> Value {
        self.b.number(self.b.type_of(value), number)
    }

    fn vector(&mut self, parts: &[Value]) -> Value {
        self.b.op(Op::Construct, VECTOR, parts)
    }

    fn constant(&mut self, bits: [u32; 4]) -> Value {
        let lanes = bits.map(|bits| self.b.cx.constants.scalar(Scalar::F32, bits.into()));
        self.vector(&lanes)
    }

    fn lanes(&mut self, vector: Value) -> [Value; 4] {
        [0, 1, 2, 3].map(|lane| self.b.extract(vector, lane))
    }

    /// Takes each lane from `new` where `mask` holds.
    fn blend(&mut self, old: Value, new: Value, mask: [bool; 4]) -> Value {
        let picks: [u8; 4] = std::array::from_fn(|lane| lane as u8 + 4 * u8::from(mask[lane]));
        self.b.op_imm(Op::Shuffle, VECTOR, &[old, new], pack_lanes(&picks))
    }

    /// `less` where `x < y`, and `otherwise` elsewhere.
    fn choose(&mut self, [x, y]: [Value; 2], less: Value, otherwise: Value) -> Value {
        if !self.options.floats_only {
            let is_less = self.op(Op::FLt, [x, y]);
            return self.b.select(is_less, less, otherwise);
        }
        let (weight, one) = (self.op(Op::Step, [y, x]), self.like(x, 1.0));
        let rest = self.op(Op::FSub, [one, weight]);
        let part = self.op(Op::FMul, [less, rest]);
        self.op(Op::FMad, [otherwise, weight, part])
    }

    /// 1 where `x >= y`, and 0 elsewhere.
    fn at_least(&mut self, x: Value, y: Value) -> Value {
        self.op(Op::Step, [y, x])
    }

    fn equal(&mut self, x: Value, y: Value) -> Value {
        let both = [self.at_least(x, y), self.at_least(y, x)];
        self.op(Op::FMul, both)
    }

    fn dot(&mut self, x: Value, y: Value, lanes: usize) -> Value {
        let vectors = [x, y].map(|vector| self.b.swizzle(vector, &[0, 1, 2, 3][..lanes]));
        self.op(Op::Dot, vectors)
    }

    fn parameter(&mut self, parameter: &Parameter) -> Value {
        match *parameter {
            Parameter::Constant(bits) => self.constant(bits),
            Parameter::State(ref name) => self.interface.state(&mut self.b, name),
            Parameter::Program(bank, index) => {
                let bank = self.interface.bank(&mut self.b, bank);
                let element = self.b.access_at(bank, index);
                self.b.load(element)
            }
        }
    }

    fn input(&mut self, port: Port) -> Value {
        let pointer = self.interface.varying(&mut self.b, port, false);
        let value = self.b.load(pointer);
        if !self.program.is_fragment || port != Port::Position {
            return value;
        }
        let ([x, y, z, w], options) = (self.lanes(value), &self.program.options);
        let origin = self.origin();
        let [slope, shift, ..] = self.lanes(origin);
        let change = self.op(Op::FMad, [y, slope, shift]);
        let y = self.op(Op::FAdd, [y, change]);
        let (centre, one) = (self.like(x, if options.integer_centres { 0.5 } else { 0.0 }), self.like(w, 1.0));
        let [x, y] = [x, y].map(|lane| self.op(Op::FSub, [lane, centre]));
        let w = if self.options.direct3d { self.op(Op::FDiv, [one, w]) } else { w };
        self.vector(&[x, y, z, w])
    }

    /// An index out of range gives the last element, or zeros if there are only floats.
    fn relative(&mut self, array: usize, address: usize, offset: i32) -> Value {
        let (elements, address) = (&self.program.arrays[array], self.registers[address]);
        if self.options.floats_only {
            let mut sum = self.b.cx.zero(VECTOR);
            for (element, wanted) in elements.iter().zip(-offset..) {
                let (element, wanted) = (self.parameter(element), self.like(address, wanted.into()));
                let weight = self.equal(address, wanted);
                sum = self.op(Op::FMad, [element, weight, sum]);
            }
            return sum;
        }
        let (table, start) = self.tables[array].unwrap_or_else(|| self.table(elements));
        self.tables[array] = Some((table, start));
        let address = self.b.extract(address, 0);
        let [offset, last, start] =
            [offset, elements.len() as i32 - 1, start as i32].map(|number| self.b.number(Type::I32, number.into()));
        let address = self.b.convert(address, Scalar::I32);
        let index = self.op(Op::IAdd, [address, offset]);
        let index = self.op(Op::UMin, [index, last]);
        let index = self.op(Op::IAdd, [index, start]);
        let element = self.b.access(table, index);
        self.b.load(element)
    }

    /// A run of program parameters is read in place. Anything else is copied to a variable.
    fn table(&mut self, elements: &[Parameter]) -> (Value, u32) {
        if let Parameter::Program(bank, first) = elements[0]
            && elements.iter().zip(first..).all(|(element, index)| *element == Parameter::Program(bank, index))
        {
            return (self.interface.bank(&mut self.b, bank), first);
        }
        let ty = self.b.cx.types.array(VECTOR, elements.len() as u32);
        let table = self.b.var(ty);
        for (element, index) in elements.iter().zip(0..) {
            let (value, place) = (self.parameter(element), self.b.access_at(table, index));
            self.b.store(place, value);
        }
        (table, 0)
    }

    fn read(&mut self, place: &Place) -> Value {
        match *place {
            Place::Register(register) => self.registers[register],
            Place::Input(port) => self.input(port),
            Place::Parameter(ref parameter) => self.parameter(parameter),
            Place::Relative { array, address, offset } => self.relative(array, address, offset),
            Place::Output(port) => match self.results.get(&port) {
                Some(&value) => value,
                None => self.constant([0.0, 0.0, 0.0, 1.0].map(f32::to_bits)),
            },
        }
    }

    fn source(&mut self, source: &Source) -> Value {
        let (value, numbers) = (self.read(&source.place), self.constant([0.0, 1.0, 0.0, 0.0].map(f32::to_bits)));
        let value = self.b.op_imm(Op::Shuffle, VECTOR, &[value, numbers], pack_lanes(&source.swizzle));
        if !source.negated.contains(&true) {
            return value;
        }
        let signs = self.constant(source.negated.map(|negated| f32::to_bits(if negated { -1.0 } else { 1.0 })));
        self.op(Op::FMul, [value, signs])
    }

    fn instruction(&mut self, instruction: &Instruction) {
        self.b.loc = instruction.loc;
        let mut sources = [Value::ABSENT; 3];
        for (value, source) in sources.iter_mut().zip(&instruction.sources) {
            *value = self.source(source);
            if instruction.opcode.operands().contains('s') {
                *value = self.b.extract(*value, 0);
            }
        }
        let mut value = match instruction.texture {
            Some(texture) => self.sample(instruction.opcode, texture, sources),
            None => self.compute(instruction.opcode, sources),
        };
        let Some((place, mask)) = &instruction.destination else { return };
        if self.b.type_of(value).is_scalar() {
            value = self.b.splat(VECTOR, value);
        }
        if instruction.saturate {
            value = self.op(Op::Saturate, [value]);
        }
        let old = self.read(place);
        let value = self.blend(old, value, *mask);
        match *place {
            Place::Register(register) => self.registers[register] = value,
            Place::Output(port) => _ = self.results.insert(port, value),
            _ => unreachable!("the parser lets nothing else be written"),
        }
    }

    /// A scalar stands for four equal lanes.
    fn compute(&mut self, opcode: Opcode, [a, b, c]: [Value; 3]) -> Value {
        let [zero, one] = [0.0, 1.0].map(|number| self.b.number(Type::F32, number));
        let [zeros, ones] = [0.0, 1.0].map(|number| self.b.number(VECTOR, number));
        match opcode {
            Opcode::Mov | Opcode::Swz => a,
            Opcode::Abs => self.op(Op::FAbs, [a]),
            Opcode::Add => self.op(Op::FAdd, [a, b]),
            Opcode::Sub => self.op(Op::FSub, [a, b]),
            Opcode::Mul => self.op(Op::FMul, [a, b]),
            Opcode::Mad => self.op(Op::FMad, [a, b, c]),
            Opcode::Min => self.op(Op::FMin, [a, b]),
            Opcode::Max => self.op(Op::FMax, [a, b]),
            Opcode::Flr | Opcode::Arl => self.op(Op::Floor, [a]),
            Opcode::Frc => self.op(Op::Fract, [a]),
            Opcode::Ssg => self.op(Op::FSign, [a]),
            Opcode::Lrp => self.op(Op::Lerp, [c, b, a]),
            Opcode::Cmp => self.choose([a, zeros], b, c),
            Opcode::Sge => self.at_least(a, b),
            Opcode::Sle => self.at_least(b, a),
            Opcode::Slt => self.choose([a, b], ones, zeros),
            Opcode::Sgt => self.choose([b, a], ones, zeros),
            Opcode::Seq => self.equal(a, b),
            Opcode::Sne => {
                let equal = self.equal(a, b);
                self.op(Op::FSub, [ones, equal])
            }
            Opcode::Ddx => self.b.op_imm(Op::Derivative, VECTOR, &[a], Derivative::X as u32),
            Opcode::Ddy => {
                let origin = self.origin();
                let [slope, ..] = self.lanes(origin);
                let slope = self.b.splat(VECTOR, slope);
                let change = self.b.op_imm(Op::Derivative, VECTOR, &[a], Derivative::Y as u32);
                self.op(Op::FMad, [change, slope, change])
            }
            Opcode::Cos => self.op(Op::Cos, [a]),
            Opcode::Sin => self.op(Op::Sin, [a]),
            Opcode::Ex2 => self.op(Op::Exp2, [a]),
            Opcode::Lg2 => self.op(Op::Log2, [a]),
            Opcode::Pow => self.op(Op::Pow, [a, b]),
            Opcode::Rcp => self.op(Op::FDiv, [one, a]),
            Opcode::Rsq => {
                let size = self.op(Op::FAbs, [a]);
                self.op(Op::Rsqrt, [size])
            }
            Opcode::Dp2 => self.dot(a, b, 2),
            Opcode::Dp3 => self.dot(a, b, 3),
            Opcode::Dp4 => self.dot(a, b, 4),
            Opcode::Dph => {
                let point = self.b.insert(a, 3, one);
                self.dot(point, b, 4)
            }
            Opcode::Dst => {
                let (left, right) =
                    (self.blend(ones, a, [false, true, true, false]), self.blend(ones, b, [false, true, false, true]));
                self.op(Op::FMul, [left, right])
            }
            Opcode::Xpd => {
                let vectors = [a, b].map(|vector| self.b.swizzle(vector, &[0, 1, 2]));
                let cross = self.op(Op::Cross, vectors);
                self.vector(&[cross, one])
            }
            Opcode::Scs => {
                let lanes = [self.op(Op::Cos, [a]), self.op(Op::Sin, [a]), zero, one];
                self.vector(&lanes)
            }
            Opcode::Exp => {
                let whole = self.op(Op::Floor, [a]);
                let lanes = [self.op(Op::Exp2, [whole]), self.op(Op::Fract, [a]), self.op(Op::Exp2, [a]), one];
                self.vector(&lanes)
            }
            Opcode::Log => {
                let size = self.op(Op::FAbs, [a]);
                let log = self.op(Op::Log2, [size]);
                let exponent = self.op(Op::Floor, [log]);
                let power = self.op(Op::Exp2, [exponent]);
                let mantissa = self.op(Op::FDiv, [size, power]);
                self.vector(&[exponent, mantissa, log, one])
            }
            Opcode::Lit => self.lighting(a),
            Opcode::Kil => {
                let killed = if self.options.floats_only {
                    let kept = self.at_least(a, zeros);
                    let (count, all) = (self.dot(kept, ones, 4), self.like(one, 4.0));
                    self.op(Op::FLt, [count, all])
                } else {
                    let negative = self.op(Op::FLt, [a, zeros]);
                    self.b.op(Op::Any, Type::BOOL, &[negative])
                };
                self.b.op(Op::Discard, Type::VOID, &[killed])
            }
            Opcode::Tex | Opcode::Txb | Opcode::Txp | Opcode::Txd | Opcode::Txl => unreachable!("these have a texture"),
        }
    }

    /// What the host says to turn the target's `y` into the program's.
    fn origin(&mut self) -> Value {
        let name = if self.program.options.origin_upper_left { "origin.upper_left" } else { "origin.lower_left" };
        self.interface.state(&mut self.b, name)
    }

    fn lighting(&mut self, vector: Value) -> Value {
        let [diffuse, specular, _, exponent] = self.lanes(vector);
        let [zero, one, least, most] = [0.0, 1.0, -MAX_SHININESS, MAX_SHININESS].map(|it| self.like(diffuse, it));
        let [diffuse, specular] = [diffuse, specular].map(|lane| self.op(Op::FMax, [lane, zero]));
        let exponent = self.op(Op::FClamp, [exponent, least, most]);
        // Targets leave 0 to the power of 0 undefined, and here it is 1.
        let size = self.op(Op::FAbs, [exponent]);
        let base = self.choose([zero, size], specular, one);
        let lit_base = self.choose([zero, diffuse], base, one);
        let power = self.op(Op::Pow, [lit_base, exponent]);
        let shine = self.choose([zero, diffuse], power, zero);
        self.vector(&[one, diffuse, shine, one])
    }

    fn sample(&mut self, opcode: Opcode, texture: Texture, [mut point, ddx, ddy]: [Value; 3]) -> Value {
        let ([image, sampler], none) = (self.interface.texture(&mut self.b, texture), Value::ABSENT);
        let last = self.b.extract(point, 3);
        if opcode == Opcode::Txp {
            let divisor = self.b.splat(VECTOR, last);
            point = self.op(Op::FDiv, [point, divisor]);
        }
        let compare = if texture.shadow { self.b.extract(point, 2) } else { none };
        let size = (texture.target == Target::Rectangle).then(|| self.rectangle_size(texture.unit, image));
        let lanes: &[u8] = match texture.target {
            Target::Line => &[0],
            Target::Plane | Target::Rectangle => &[0, 1],
            Target::Volume | Target::Cube => &[0, 1, 2],
        };
        let [coordinate, ddx, ddy] = [point, ddx, ddy].map(|vector| {
            let vector = vector.present().map(|vector| self.b.swizzle(vector, lanes));
            vector.map_or(none, |vector| size.map_or(vector, |size| self.op(Op::FDiv, [vector, size])))
        });
        let ty = if texture.shadow { Type::F32 } else { VECTOR };
        let level = if matches!(opcode, Opcode::Txb | Opcode::Txl) { last } else { none };
        let texel = match opcode {
            Opcode::Txd | Opcode::Txl => {
                self.b.op(Op::SampleLevel, ty, &[image, sampler, coordinate, compare, level, ddx, ddy, none, none])
            }
            _ => self.b.op(Op::Sample, ty, &[image, sampler, coordinate, compare, level, none, none]),
        };
        let one = self.like(last, 1.0);
        if texture.shadow { self.vector(&[texel, texel, texel, one]) } else { texel }
    }

    fn rectangle_size(&mut self, unit: u32, image: Value) -> Value {
        if self.options.floats_only {
            let size = self.interface.state(&mut self.b, &format!("size.texture[{unit}]"));
            return self.b.swizzle(size, &[0, 1]);
        }
        let level = self.b.u32(0);
        let size = self.b.op(Op::TextureSize, Type::vector(Scalar::U32, 2), &[image, level]);
        self.b.convert(size, Scalar::F32)
    }

    /// Applies the options that follow the program, and stores the results.
    fn finish(&mut self) {
        self.b.loc = self.program.loc;
        if self.program.options.position_invariant {
            self.b.flags = Flags::PRECISE;
            let position = self.input(self.interface.vertex_position());
            let lanes = [0, 1, 2, 3].map(|row| {
                let row = self.interface.state(&mut self.b, &format!("state.matrix.mvp.row[{row}]"));
                self.dot(row, position, 4)
            });
            let transformed = self.vector(&lanes);
            self.results.insert(Port::Position, transformed);
            self.b.flags = Flags::empty();
        }
        if let Some((fog, &colour)) = self.program.options.fog.zip(self.results.get(&Port::Target(0))) {
            let fogged = self.fog(fog, colour);
            self.results.insert(Port::Target(0), fogged);
        }
        for port in Port::shared().filter(|_| self.options.direct3d) {
            if self.program.is_fragment {
                self.interface.varying(&mut self.b, port, false);
            } else {
                let value = self.read(&Place::Output(port));
                self.results.insert(port, value);
            }
        }
        for (port, value) in std::mem::take(&mut self.results) {
            let value = port.only_lane().map_or(value, |lane| self.b.extract(value, lane));
            let output = self.interface.varying(&mut self.b, port, true);
            self.b.store(output, value);
        }
    }

    fn fog(&mut self, fog: Fog, colour: Value) -> Value {
        let [parameters, tint] =
            ["state.fog.params", "state.fog.color"].map(|it| self.interface.state(&mut self.b, it));
        let coordinate = self.input(Port::FogCoord);
        let ([density, _, end, scale], [distance, ..]) = (self.lanes(parameters), self.lanes(coordinate));
        let clearness = if fog == Fog::Linear {
            let left = self.op(Op::FSub, [end, distance]);
            self.op(Op::FMul, [left, scale])
        } else {
            let depth = self.op(Op::FMul, [density, distance]);
            let depth = if fog == Fog::Exp2 { self.op(Op::FMul, [depth, depth]) } else { depth };
            let exponent = self.op(Op::FNeg, [depth]);
            self.op(Op::Exp, [exponent])
        };
        let clearness = self.op(Op::Saturate, [clearness]);
        let clearness = self.b.splat(VECTOR, clearness);
        let mixed = self.op(Op::Lerp, [tint, colour, clearness]);
        self.blend(colour, mixed, [true, true, true, false])
    }
}
