//! Numbers, vectors and matrices that the IR has no type for: small floats, vectors whose length is an id, and
//! cooperative matrices. Their types and instructions are SPIR-V's own, which the IR carries.

use chiaro_front::BinaryOp;
use chiaro_ir::module::Foreign;
use chiaro_ir::types::ForeignTypeOperand::{self, Constant, Literal};
use chiaro_ir::{Global, GlobalKind, Op, Scalar, Space, Type, TypeKind, Value};
use chiaro_source::{Result, Span};
use chiaro_spirv_words::{memory_access, op};

use super::{Expr, Form};
use crate::shader::Parser;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    Scalar,
    Lanes(u32),
    /// A vector whose length is a constant or a specialisation constant.
    Counted(Value),
    /// Its scope, rows, columns and use. NVIDIA's matrices have no use.
    Matrix([Value; 4]),
}

/// A type as so many numbers.
#[derive(Clone, Copy)]
pub struct Parts {
    pub element: Type,
    pub extent: Extent,
}

impl Parts {
    pub fn matrix(self) -> Option<[Value; 4]> {
        if let Extent::Matrix(shape) = self.extent { Some(shape) } else { None }
    }

    /// Picks among the instructions for floats, signed integers and unsigned ones.
    pub fn by_kind(self, [float, signed, unsigned]: [u32; 3]) -> u32 {
        match self.element.element() {
            Some(scalar) if scalar.is_signed() => signed,
            Some(scalar) if !scalar.is_float() => unsigned,
            _ => float,
        }
    }
}

impl Parser<'_, '_, '_> {
    pub fn foreign_type(&mut self, opcode: u32, operands: Vec<ForeignTypeOperand>) -> Type {
        self.laid_foreign_type(Foreign { opcode, ..Foreign::default() }, operands)
    }

    pub(super) fn laid_foreign_type(&mut self, head: Foreign, operands: Vec<ForeignTypeOperand>) -> Type {
        let (ty, foreign) = ((head, operands), &mut self.b.cx.types.foreign);
        let index = foreign.iter().position(|known| *known == ty).unwrap_or_else(|| {
            foreign.push(ty);
            foreign.len() - 1
        });
        self.b.cx.types.intern(TypeKind::Foreign(index as u32))
    }

    /// The opcode and the operands of a type that is SPIR-V's own.
    pub fn as_foreign(&self, ty: Type) -> Option<(u32, &[ForeignTypeOperand])> {
        let TypeKind::Foreign(index) = self.b.cx.types.kind(ty) else { return None };
        let (foreign, operands) = &self.b.cx.types.foreign[index as usize];
        Some((foreign.opcode, operands))
    }

    /// A constant that one of SPIR-V's instructions declares. `literals` has a bit for each operand that is not an id.
    pub fn foreign_constant(&mut self, opcode: u32, ty: Type, args: &[Value], literals: u64) -> Value {
        self.b.cx.foreign.push(Foreign { opcode, literal_operands: literals, ..Foreign::default() });
        let imm = self.b.cx.foreign.len() as u32 - 1;
        let kind = GlobalKind::SpecExpression { op: Op::Foreign, args: args.to_vec(), imm };
        Value::global(self.b.cx.add_global(Global::new("", ty, kind, self.b.loc)))
    }

    /// The parts of a type that the IR only carries.
    #[inline]
    pub fn carried(&self, ty: Type) -> Option<Parts> {
        if ty.is_numeric() { None } else { self.parts(ty) }
    }

    /// The parts of any scalar or vector, or of a cooperative matrix.
    pub fn parts(&self, ty: Type) -> Option<Parts> {
        use ForeignTypeOperand::Type as Of;
        let (element, extent) = match self.as_foreign(ty) {
            None if ty.is_scalar() => (ty, Extent::Scalar),
            None if ty.is_vector() => (ty.numeric_part(), Extent::Lanes(ty.lanes())),
            Some((op::TypeFloat, _)) if self.small_float(ty).is_some() => (ty, Extent::Scalar),
            Some((op::TypeVector, &[Of(element), Literal(lanes)])) if self.small_float(element).is_some() => {
                (element, Extent::Lanes(lanes))
            }
            Some((op::TypeVectorIdEXT, &[Of(element), Constant(count)])) => (element, Extent::Counted(count)),
            Some((
                op::TypeCooperativeMatrixKHR,
                &[Of(element), Constant(a), Constant(b), Constant(c), Constant(d)],
            )) => (element, Extent::Matrix([a, b, c, d])),
            Some((op::TypeCooperativeMatrixNV, &[Of(element), Constant(a), Constant(b), Constant(c)])) => {
                (element, Extent::Matrix([a, b, c, Value::ABSENT]))
            }
            _ => return None,
        };
        Some(Parts { element, extent })
    }

    pub fn with_parts(&mut self, element: Type, extent: Extent) -> Type {
        let (opcode, mut operands) = match (extent, element.element()) {
            (Extent::Scalar, _) => return element,
            (Extent::Lanes(lanes), Some(scalar)) => return Type::vector(scalar, lanes),
            (Extent::Lanes(lanes), None) => (op::TypeVector, vec![Literal(lanes)]),
            (Extent::Counted(count), _) => (op::TypeVectorIdEXT, vec![Constant(count)]),
            (Extent::Matrix([shape @ .., Value::ABSENT]), _) => {
                (op::TypeCooperativeMatrixNV, shape.map(Constant).to_vec())
            }
            (Extent::Matrix(shape), _) => {
                self.small_float(element).and_then(|it| it.in_matrices).into_iter().for_each(|it| self.need(it));
                (op::TypeCooperativeMatrixKHR, shape.map(Constant).to_vec())
            }
        };
        operands.insert(0, ForeignTypeOperand::Type(element));
        self.foreign_type(opcode, operands)
    }

    /// How bad an implicit conversion from a carried type is, if it is allowed.
    pub fn carried_cost(&self, from: Type, to: Type) -> Option<u32> {
        let (from, to) = (self.carried(from)?, self.parts(to)?);
        let bits = |ty: Type| {
            ty.element().filter(|it| it.is_float()).map(Scalar::bits).or(self.small_float(ty).map(|it| it.bits))
        };
        match self.small_float(from.element) {
            _ if from.extent != to.extent || from.matrix().is_some() => None,
            Some(small) => bits(to.element).filter(|&bits| bits >= 16 && bits > small.bits).map(|bits| bits / 8),
            None => self.cost(from.element, to.element),
        }
    }

    /// Converts each element of a value to the elements of a type of the same size.
    pub fn convert_parts(&mut self, value: Value, to: Type, at: Span) -> Result<Value> {
        let own = self.b.type_of(value);
        let (Some(from), Some(into)) = (self.parts(own), self.parts(to)) else { bail!(at, "this cannot be converted") };
        let scalars = [from.element.element(), into.element.element()];
        let instruction = match scalars {
            _ if own == to => return Ok(value),
            [_, Some(scalar)] if own.is_numeric() && to.is_numeric() => return Ok(self.b.convert(value, scalar)),
            [Some(Scalar::Bool), _] | [_, Some(Scalar::Bool)] => {
                if scalars.contains(&None) || !matches!(from.extent, Extent::Counted(_)) {
                    bail!(at, "cannot convert from '{}' to '{}'", self.describe(own), self.describe(to));
                }
                return self.map_elements(&[value], &[], at, |this, it| this.convert_parts(it[0], into.element, at));
            }
            _ if let Some(number) = self.known_number(value) => return Ok(self.number_of(to, number)),
            _ if from.element == into.element => op::CooperativeMatrixConvertNV,
            [Some(a), Some(b)] if a.is_int() && b.is_int() && a.bits() == b.bits() => op::Bitcast,
            [Some(a), Some(b)] if a.is_int() && !a.is_signed() && b.is_signed() => {
                let unsigned = self.with_parts(Type::scalar(b.unsigned()), into.extent);
                let resized = self.spirv(op::UConvert, unsigned, &[value], 0);
                return Ok(self.spirv(op::Bitcast, to, &[resized], 0));
            }
            _ => from.by_kind([
                into.by_kind([op::FConvert, op::ConvertFToS, op::ConvertFToU]),
                into.by_kind([op::ConvertSToF, op::SConvert, op::SConvert]),
                into.by_kind([op::ConvertUToF, op::UConvert, op::UConvert]),
            ]),
        };
        Ok(self.spirv(instruction, to, &[value], 0))
    }

    /// `T(args)`, where the type or an argument is carried.
    pub fn construct_carried(&mut self, ty: Type, args: &[Expr], at: Span) -> Result<Value> {
        let all: Option<Vec<Parts>> = args.iter().map(|arg| self.parts(arg.ty)).collect();
        let (Some(to), Some(all @ [first, ..])) = (self.parts(ty), all.as_deref()) else {
            bail!(at, "'{}' cannot be constructed from these arguments", self.describe(ty));
        };
        let values = args.iter().map(|arg| self.operand(arg)).collect::<Result<Vec<_>>>()?;
        if args.len() == 1 && (first.extent == to.extent || self.changes_use(*first, to)) {
            return self.convert_parts(values[0], ty, at);
        }
        if args.len() == 1 && first.extent == Extent::Scalar {
            return self
                .convert_parts(values[0], to.element, at)
                .and_then(|element| self.spread(element, to.extent, at));
        }
        let counts: Option<Vec<u32>> = all.iter().map(|&parts| self.fixed_count(parts)).collect();
        let by_default = self.counted(ty).and_then(|it| self.b.cx.settle_length(it.1.as_global()?));
        let (Some(size), Some(counts)) = (self.fixed_count(to).or(by_default), counts) else {
            bail!(at, "this is made from a scalar, or from a value of its own shape and use");
        };
        let mut elements = Vec::new();
        for ((parts, count), value) in all.iter().zip(counts).zip(values) {
            if elements.len() == size as usize {
                bail!(at, "too many arguments for '{}'", self.describe(ty));
            }
            for lane in 0..count.min(size - elements.len() as u32) {
                let element = self.lane_of(value, *parts, lane);
                elements.push(self.convert_parts(element, to.element, at)?);
            }
        }
        if elements.len() < size as usize {
            bail!(at, "too few components for '{}'", self.describe(ty));
        }
        Ok(self.gathered(ty, &elements))
    }

    pub fn fixed_count(&self, parts: Parts) -> Option<u32> {
        match parts.extent {
            Extent::Scalar => Some(1),
            Extent::Lanes(lanes) => Some(lanes),
            Extent::Counted(count) => self.b.cx.constants.bits(count).map(|count| count as u32),
            Extent::Matrix(_) => None,
        }
    }

    pub fn lane_of(&mut self, whole: Value, parts: Parts, lane: u32) -> Value {
        if parts.extent == Extent::Scalar {
            whole
        } else if self.b.type_of(whole).is_numeric() {
            self.b.extract(whole, lane)
        } else {
            let lane = self.b.u32(lane);
            self.spirv(op::CompositeExtract, parts.element, &[whole, lane], 0b10)
        }
    }

    pub fn gathered(&mut self, ty: Type, elements: &[Value]) -> Value {
        match elements {
            &[only] if self.b.type_of(only) == ty => only,
            _ if ty.is_numeric() => self.b.assemble(ty, elements),
            _ => self.spirv(op::CompositeConstruct, ty, elements, 0),
        }
    }

    /// One scalar in every place.
    pub fn spread(&mut self, element: Value, extent: Extent, at: Span) -> Result<Value> {
        let parts = Parts { element: self.b.type_of(element), extent };
        let ty = self.with_parts(parts.element, extent);
        match (extent, self.fixed_count(parts)) {
            (Extent::Counted(_), None) => {
                let blank = self.b.cx.constants.undef(ty);
                self.map_elements(&[blank], &[], at, |_, _| Ok(element))
            }
            (_, count) => Ok(self.gathered(ty, &vec![element; count.unwrap_or(1) as usize])),
        }
    }

    /// Gives nothing if the operator does not apply.
    pub fn carried_arithmetic(
        &mut self,
        operator: BinaryOp,
        left: &Expr,
        right: &Expr,
        at: Span,
    ) -> Result<Option<Value>> {
        let (Some(a), Some(b)) = (self.parts(left.ty), self.parts(right.ty)) else { return Ok(None) };
        let (whole, other, parts) = if self.carried(left.ty).is_some() { (left, right, a) } else { (right, left, b) };
        let instructions = match operator {
            BinaryOp::Add => Some([op::FAdd, op::IAdd, op::IAdd]),
            BinaryOp::Sub => Some([op::FSub, op::ISub, op::ISub]),
            BinaryOp::Mul => Some([op::FMul, op::IMul, op::IMul]),
            BinaryOp::Div => Some([op::FDiv, op::SDiv, op::UDiv]),
            _ => None,
        };
        let (instruction, ty) = match (parts.extent, instructions) {
            _ if !a.element.is_numeric() || !b.element.is_numeric() => return Ok(None),
            (_, Some(instructions)) if left.ty == right.ty && parts.element != Type::BOOL => {
                let operands = [self.operand(left)?, self.operand(right)?];
                return Ok(Some(self.spirv(parts.by_kind(instructions), left.ty, &operands, 0)));
            }
            (Extent::Matrix(_), _) if operator == BinaryOp::Mul && other.ty.is_scalar() => {
                (op::MatrixTimesScalar, parts.element)
            }
            (Extent::Counted(_), _) if a.extent == b.extent || other.ty.is_scalar() => {
                return self.counted_arithmetic(operator, left, right, at);
            }
            _ => return Ok(None),
        };
        let operands = [self.operand(whole)?, self.converted(other, ty)?];
        Ok(Some(self.foreign(Foreign { opcode: instruction, ..Foreign::default() }, whole.ty, &operands)))
    }

    /// A pointer to an element. Only SPIR-V's own instructions may use it, since the optimiser cannot tell that it
    /// overlaps the whole.
    pub fn element_pointer(&mut self, whole: Value, element: Type, index: Value) -> Value {
        let space = self.b.type_of(whole).space().unwrap_or(Space::Function);
        self.spirv(op::AccessChain, element.pointer(space), &[whole, index], 0)
    }

    pub fn read_element(&mut self, whole: Value, element: Type, index: Value) -> Value {
        let variable = self.copied(self.b.type_of(whole), whole);
        let place = self.element_pointer(variable, element, index);
        self.spirv(op::Load, element, &[place], 0)
    }

    pub fn write_element(&mut self, pointer: Value, index: Value, element: Value) {
        let (ty, own) = (self.b.type_of(pointer), self.b.type_of(element));
        // Other invocations may be writing the other elements.
        if !matches!(ty.space(), Some(Space::Function | Space::Private)) {
            let mut operands = vec![self.element_pointer(pointer, own, index), element];
            if ty.space() == Some(Space::Physical) {
                operands.extend([memory_access::Aligned, self.bytes_of(own)].map(|word| self.b.u32(word)));
            }
            self.spirv(op::Store, Type::VOID, &operands, 0b1100);
            return;
        }
        let whole = self.b.load(pointer);
        let variable = self.copied(ty.pointee(), whole);
        let place = self.element_pointer(variable, own, index);
        self.spirv(op::Store, Type::VOID, &[place, element], 0);
        let changed = self.spirv(op::Load, ty.pointee(), &[variable], 0);
        self.b.store(pointer, changed);
    }

    pub fn bytes_of(&mut self, ty: Type) -> u32 {
        self.s.interface.sizes.of(&self.b.cx.types, ty, true).size
    }

    pub fn carried_element(&mut self, whole: Expr, ty: Type, index: Value) -> Result<Expr> {
        let form = match whole.pointer() {
            Some(pointer) => Form::Element(pointer, index),
            None => Form::Value(self.operand(&whole).map(|value| self.read_element(value, ty, index))?),
        };
        Ok(Expr { ty, form, ..whole })
    }

    /// Some lanes of a carried scalar or vector.
    pub fn pick_carried(&mut self, whole: Value, lanes: &[u8], ty: Type) -> Value {
        let Some(parts) = self.parts(self.b.type_of(whole)) else { return whole };
        let elements: Vec<Value> = lanes.iter().map(|&lane| self.lane_of(whole, parts, lane.into())).collect();
        self.gathered(ty, &elements)
    }

    pub fn store_carried(&mut self, pointer: Value, lanes: &[u8], value: Value) {
        let Some(parts) = self.parts(self.b.type_of(value)) else { return };
        for (position, &lane) in (0..).zip(lanes) {
            let (element, index) = (self.lane_of(value, parts, position), self.b.u32(lane.into()));
            self.write_element(pointer, index, element);
        }
    }
}
