//! GL_KHR_cooperative_matrix. Its types and instructions are SPIR-V's own, which the IR carries.

use chiaro_front::{BinaryOp, Tokens};
use chiaro_ir::module::Foreign;
use chiaro_ir::types::ForeignTypeOperand::{self, Constant};
use chiaro_ir::{Scalar, Space, Type, TypeKind, Value};
use chiaro_pp::TokenKind;
use chiaro_source::{Result, Span};
use chiaro_spirv_words::cooperative_matrix_use::{MatrixAKHR, MatrixAccumulatorKHR, MatrixBKHR};
use chiaro_spirv_words::{capability, memory_access, op};

use super::{Expr, Form};
use crate::shader::Parser;

#[derive(Clone, Copy)]
pub struct Cooperative {
    pub scalar: Scalar,
    /// Its scope, rows, columns and use.
    shape: [Value; 4],
}

impl Parser<'_, '_, '_> {
    /// `coopmat<T, scope, rows, columns, use>`
    pub fn cooperative_type(&mut self) -> Result<Type> {
        let at = self.advance().span;
        self.advance();
        let element = self.specifier()?;
        if !element.is_scalar() || element == Type::BOOL {
            bail!(at, "a cooperative matrix holds integers or floats");
        }
        let mut operands = vec![ForeignTypeOperand::Type(element)];
        for _ in 0..4 {
            self.expect(TokenKind::Comma)?;
            let size = self.additive_expression()?;
            let value = self.operand(&size)?;
            let value = if value.is_constant() { self.b.convert(value, Scalar::U32) } else { value };
            let Some(value) = self.specialised(value).filter(|_| size.is_integer()) else {
                bail!(size.span, "expected an integer constant expression");
            };
            operands.push(Constant(value));
        }
        self.expect(TokenKind::Greater)?;
        self.need(capability::CooperativeMatrixKHR);
        self.need(capability::VulkanMemoryModel);
        Ok(self.foreign_type(op::TypeCooperativeMatrixKHR, operands))
    }

    pub fn foreign_type(&mut self, opcode: u32, operands: Vec<ForeignTypeOperand>) -> Type {
        let (ty, foreign) = ((Foreign { opcode, ..Foreign::default() }, operands), &mut self.b.cx.types.foreign);
        let index = foreign.iter().position(|known| *known == ty).unwrap_or_else(|| {
            foreign.push(ty);
            foreign.len() - 1
        });
        self.b.cx.types.intern(TypeKind::Foreign(index as u32))
    }

    pub fn cooperative(&self, ty: Type) -> Option<Cooperative> {
        let TypeKind::Foreign(index) = self.b.cx.types.kind(ty) else { return None };
        let (foreign, operands) = &self.b.cx.types.foreign[index as usize];
        match (foreign.opcode, &operands[..]) {
            (
                op::TypeCooperativeMatrixKHR,
                &[ForeignTypeOperand::Type(element), Constant(a), Constant(b), Constant(c), Constant(d)],
            ) => Some(Cooperative { scalar: element.element()?, shape: [a, b, c, d] }),
            _ => None,
        }
    }

    /// From a scalar for every element, or from a matrix of the same shape.
    pub fn construct_cooperative(&mut self, ty: Type, to: Cooperative, arg: &Expr) -> Result<Value> {
        let value = self.operand(arg)?;
        if arg.ty.is_scalar() {
            let element = self.b.convert(value, to.scalar);
            return Ok(self.spirv(op::CompositeConstruct, ty, &[element], 0));
        }
        let Some(Cooperative { scalar: from, .. }) = self.cooperative(arg.ty).filter(|from| from.shape == to.shape)
        else {
            bail!(arg.span, "a cooperative matrix is made from a scalar, or from a matrix of its own shape and use");
        };
        let instruction = match (from.is_float(), to.scalar.is_float()) {
            _ if from == to.scalar => return Ok(value),
            (true, true) => op::FConvert,
            (true, false) => [op::ConvertFToU, op::ConvertFToS][usize::from(to.scalar.is_signed())],
            (false, true) => [op::ConvertUToF, op::ConvertSToF][usize::from(from.is_signed())],
            _ if from.bits() == to.scalar.bits() => op::Bitcast,
            _ if from.is_signed() => op::SConvert,
            _ if !to.scalar.is_signed() => op::UConvert,
            _ => {
                let element = ForeignTypeOperand::Type(Type::scalar(to.scalar.unsigned()));
                let unsigned =
                    self.foreign_type(op::TypeCooperativeMatrixKHR, [&[element][..], &to.shape.map(Constant)].concat());
                let resized = self.spirv(op::UConvert, unsigned, &[value], 0);
                return Ok(self.spirv(op::Bitcast, ty, &[resized], 0));
            }
        };
        Ok(self.spirv(instruction, ty, &[value], 0))
    }

    /// Gives nothing if the operator does not apply.
    pub fn cooperative_arithmetic(&mut self, operator: BinaryOp, left: &Expr, right: &Expr) -> Result<Option<Value>> {
        let (matrix, other) = if self.cooperative(left.ty).is_some() { (left, right) } else { (right, left) };
        let Some(Cooperative { scalar, .. }) = self.cooperative(matrix.ty) else { return Ok(None) };
        let by_kind = |float, signed, unsigned| {
            if scalar.is_float() { float } else { [unsigned, signed][usize::from(scalar.is_signed())] }
        };
        let (instruction, ty) = match operator {
            BinaryOp::Mul if other.ty.is_scalar() => (op::MatrixTimesScalar, Type::scalar(scalar)),
            _ if left.ty != right.ty => return Ok(None),
            BinaryOp::Add => (by_kind(op::FAdd, op::IAdd, op::IAdd), matrix.ty),
            BinaryOp::Sub => (by_kind(op::FSub, op::ISub, op::ISub), matrix.ty),
            BinaryOp::Mul => (by_kind(op::FMul, op::IMul, op::IMul), matrix.ty),
            BinaryOp::Div => (by_kind(op::FDiv, op::SDiv, op::UDiv), matrix.ty),
            _ => return Ok(None),
        };
        let operands = [self.operand(matrix)?, self.converted(other, ty)?];
        Ok(Some(self.foreign(Foreign { opcode: instruction, ..Foreign::default() }, matrix.ty, &operands)))
    }

    /// A variable that holds a matrix, and a pointer to one of this lane's elements. Only SPIR-V's own instructions
    /// may use them, since the optimiser cannot tell that the two overlap.
    fn element_place(&mut self, matrix: Value, element: Type, index: Value) -> [Value; 2] {
        let variable = self.copied(self.b.type_of(matrix), matrix);
        [variable, self.spirv(op::AccessChain, element.pointer(Space::Function), &[variable, index], 0)]
    }

    pub fn read_element(&mut self, matrix: Value, element: Type, index: Value) -> Value {
        let [_, place] = self.element_place(matrix, element, index);
        self.spirv(op::Load, element, &[place], 0)
    }

    pub fn write_element(&mut self, pointer: Value, index: Value, element: Value) {
        let matrix = self.b.load(pointer);
        let [variable, place] = self.element_place(matrix, self.b.type_of(element), index);
        self.spirv(op::Store, Type::VOID, &[place, element], 0);
        let changed = self.spirv(op::Load, self.b.type_of(matrix), &[variable], 0);
        self.b.store(pointer, changed);
    }

    pub fn cooperative_element(&mut self, whole: Expr, scalar: Scalar, index: Value) -> Result<Expr> {
        let ty = Type::scalar(scalar);
        let form = match whole.pointer() {
            Some(pointer) => Form::Element(pointer, index),
            None => Form::Value(self.operand(&whole).map(|matrix| self.read_element(matrix, ty, index))?),
        };
        Ok(Expr { ty, form, ..whole })
    }

    /// Calls one of the extension's functions, if that is what the name is.
    pub fn cooperative_function(&mut self, name: &str, args: &[(Expr, Expr)], at: Span) -> Result<Option<Value>> {
        match (name, args) {
            ("coopMatLoad" | "coopMatStore", [matrix, array, index, stride, layout]) => {
                let (Some(array), true) = (array.0.pointer(), self.b.cx.types.innermost(array.0.ty) != array.0.ty)
                else {
                    bail!(array.0.span, "'{name}' needs an array in a buffer or in shared memory");
                };
                let [index, stride] = [self.converted(&index.1, Type::U32)?, self.converted(&stride.1, Type::U32)?];
                let layout = self.converted(&layout.1, Type::I32)?;
                let Some(layout) = self.specialised(layout) else { bail!(at, "the layout must be a constant") };
                if self.known_integer(layout).is_some_and(|layout| layout > 1) {
                    self.need(capability::CooperativeMatrixLayoutsARM);
                }
                let first = self.b.access(array, index);
                self.transfer(name == "coopMatLoad", &matrix.0, first, [layout, stride]).map(Some)
            }
            ("coopMatMulAdd", [a, b, c, flags @ ..]) if flags.len() < 2 => {
                let flags = flags.first().map_or(Ok(0), |flags| self.integer(&flags.1))?;
                self.multiply_add([&a.1, &b.1, &c.1], flags as u32, at).map(Some)
            }
            _ => Ok(None),
        }
    }

    fn transfer(&mut self, loads: bool, matrix: &Expr, first: Value, arrangement: [Value; 2]) -> Result<Value> {
        let mut operands = vec![first];
        operands.extend((!loads).then(|| self.operand(matrix)).transpose()?);
        operands.extend(arrangement);
        let (literals, pointer) = (0b11 << operands.len(), self.b.type_of(first));
        if pointer.space() == Some(Space::Physical) {
            let align = pointer.pointee().element().map_or(4, Scalar::bytes);
            operands.extend([memory_access::Aligned, align].map(|word| self.b.u32(word)));
        }
        if !loads {
            return Ok(self.spirv(op::CooperativeMatrixStoreKHR, Type::VOID, &operands, literals));
        }
        let loaded = self.spirv(op::CooperativeMatrixLoadKHR, matrix.ty, &operands, literals);
        self.assign(matrix, &Expr::value(matrix.ty, loaded, matrix.span), matrix.span).map(|_| Value::ABSENT)
    }

    fn multiply_add(&mut self, factors: [&Expr; 3], mut flags: u32, at: Span) -> Result<Value> {
        let [Some(a), Some(b), Some(c)] = factors.map(|factor| self.cooperative(factor.ty)) else {
            bail!(at, "'coopMatMulAdd' takes three cooperative matrices");
        };
        let uses = [MatrixAKHR, MatrixBKHR, MatrixAccumulatorKHR].map(|number| self.b.u32(number));
        let pairs = [[a.shape[2], b.shape[1]], [a.shape[1], c.shape[1]], [b.shape[2], c.shape[2]]];
        let differ = |&[x, y]: &[Value; 2]| x.is_constant() && y.is_constant() && x != y;
        if pairs.iter().any(differ) || [a, b, c].iter().zip(uses).any(|(it, wanted)| differ(&[it.shape[3], wanted])) {
            bail!(at, "the sizes or the uses of these cooperative matrices do not fit together");
        }
        for (bit, matrix) in [a, b, c, c].into_iter().enumerate() {
            flags |= u32::from(matrix.scalar.is_signed()) << bit;
        }
        let mut operands = factors.iter().map(|factor| self.operand(factor)).collect::<Result<Vec<_>>>()?;
        operands.extend((flags != 0).then(|| self.b.u32(flags)));
        Ok(self.spirv(op::CooperativeMatrixMulAddKHR, factors[2].ty, &operands, 1 << 3))
    }
}
