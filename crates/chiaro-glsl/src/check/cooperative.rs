//! Cooperative matrices, Khronos's and NVIDIA's.

use chiaro_front::Tokens;
use chiaro_ir::{Scalar, Space, Type, Value};
use chiaro_pp::TokenKind;
use chiaro_source::{Result, Span};
use chiaro_spirv_words::cooperative_matrix_use::{MatrixAKHR, MatrixAccumulatorKHR, MatrixBKHR};
use chiaro_spirv_words::{capability, memory_access, op};

use super::{Expr, Extent, Parts};
use crate::profile::Needs;
use crate::shader::Parser;

/// The extensions that let a matrix change its use.
const CONVERSIONS: Needs = Needs::extension("EXT_cooperative_matrix_maintenance1 NV_cooperative_matrix2");

impl Parser<'_, '_, '_> {
    /// `coopmat<T, scope, rows, columns, use>`, or `fcoopmatNV<bits, scope, rows, columns>` and its kin.
    pub fn cooperative_type(&mut self) -> Result<Type> {
        let word = self.advance();
        self.advance();
        let letter = self.text(word.text).chars().next().filter(|&letter| letter != 'c');
        let element = match letter {
            None => Some(self.specifier()?)
                .filter(|&it| it != Type::BOOL && self.parts(it).is_some_and(|it| it.extent == Extent::Scalar)),
            Some(letter) => {
                let bits = self.additive_expression().and_then(|bits| self.integer(&bits))?;
                let is_it = |it: &&Scalar| {
                    i64::from(it.bits()) == bits && (it.is_float(), it.is_signed()) == (letter == 'f', letter == 'i')
                };
                Scalar::ALL[1..].iter().find(is_it).map(|&scalar| Type::scalar(scalar))
            }
        };
        let Some(element) = element else { bail!(word.span, "a cooperative matrix holds integers or floats") };
        let mut shape = [Value::ABSENT; 4];
        for size in &mut shape[..4 - usize::from(letter.is_some())] {
            self.expect(TokenKind::Comma)?;
            *size = self.type_argument()?;
        }
        self.expect(TokenKind::Greater)?;
        self.need(if letter.is_some() { capability::CooperativeMatrixNV } else { capability::CooperativeMatrixKHR });
        self.need(capability::VulkanMemoryModel);
        Ok(self.with_parts(element, Extent::Matrix(shape)))
    }

    /// Whether an accumulator becomes a factor of the same size.
    pub(super) fn changes_use(&mut self, from: Parts, to: Parts) -> bool {
        let accumulator = self.b.u32(MatrixAccumulatorKHR);
        let changes =
            from.matrix().zip(to.matrix()).is_some_and(|(from, to)| from[..3] == to[..3] && from[3] == accumulator);
        let changes = changes && self.s.profile.has(CONVERSIONS);
        if changes {
            self.need_matrix_extension(capability::CooperativeMatrixConversionsNV);
        }
        changes
    }

    /// Asks for a capability that NVIDIA's extension and the later one both have.
    pub fn need_matrix_extension(&mut self, number: u32) {
        let is_later = self.s.profile.enables("EXT_cooperative_matrix_maintenance1");
        self.need_extension(if is_later {
            "SPV_EXT_cooperative_matrix_maintenance1"
        } else {
            "SPV_NV_cooperative_matrix2"
        });
        self.need(number);
    }

    pub fn cooperative_length(&mut self, ty: Type, shape: [Value; 4]) -> Value {
        let opcode =
            if shape[3] == Value::ABSENT { op::CooperativeMatrixLengthNV } else { op::CooperativeMatrixLengthKHR };
        let matrix = self.b.cx.constants.undef(ty);
        let (length, operation) = (self.spirv(opcode, Type::U32, &[matrix], 0), self.b.u32(opcode));
        let index = self.b.cx.foreign.len() as u32 - 1;
        let constant = self.foreign_constant(op::SpecConstantOp, Type::U32, &[operation, matrix], 1);
        self.s.interface.matrix_lengths.insert(index, constant);
        self.s.interface.has_spec_constants = true;
        length
    }

    /// The pointer of an argument that is an array in a buffer or in shared memory.
    pub fn shared_array(&mut self, array: &Expr) -> Result<Value> {
        let is_shared = |&it: &Value| !matches!(self.b.type_of(it).space(), Some(Space::Function | Space::Private));
        match array.pointer().filter(is_shared) {
            Some(pointer) if self.b.cx.types.innermost(array.ty) != array.ty => Ok(pointer),
            _ => bail!(array.span, "this must be an array in a buffer or in shared memory"),
        }
    }

    /// Calls one of the extensions' functions, if that is what the name is.
    pub fn cooperative_function(&mut self, name: &str, args: &[(Expr, Expr)], at: Span) -> Result<Option<Value>> {
        let is_nvidia =
            args.first().and_then(|it| self.carried(it.0.ty)?.matrix()).is_some_and(|it| it[3] == Value::ABSENT);
        let stem = if is_nvidia { name.strip_suffix("NV").unwrap_or_default() } else { name };
        match (stem, args) {
            ("coopMatLoad" | "coopMatStore", [matrix, array, index, stride, layout]) => {
                let array = self.shared_array(&array.0)?;
                let [index, stride] = [self.converted(&index.1, Type::U32)?, self.converted(&stride.1, Type::U32)?];
                let layout = self.converted(&layout.1, if is_nvidia { Type::BOOL } else { Type::I32 })?;
                let Some(layout) = self.specialised(layout) else { bail!(at, "the layout must be a constant") };
                if self.known_integer(layout).is_some_and(|layout| layout > 1) {
                    self.need(capability::CooperativeMatrixLayoutsARM);
                }
                let (opcodes, arrangement) = match is_nvidia {
                    true => ([op::CooperativeMatrixStoreNV, op::CooperativeMatrixLoadNV], [stride, layout]),
                    false => ([op::CooperativeMatrixStoreKHR, op::CooperativeMatrixLoadKHR], [layout, stride]),
                };
                let (first, loads) = (self.b.access(array, index), stem == "coopMatLoad");
                self.transfer(opcodes[usize::from(loads)], loads, &matrix.0, first, arrangement).map(Some)
            }
            ("coopMatMulAdd", [a, b, c, flags @ ..]) if flags.len() < 2 => {
                let flags = flags.first().map_or(Ok(0), |flags| self.integer(&flags.1))?;
                self.multiply_add([&a.1, &b.1, &c.1], flags as u32, at).map(Some)
            }
            ("coopMatTransposeEXT" | "coopMatTransposeNV", [(target, _), (_, source)]) => {
                self.require(CONVERSIONS, name, at)?;
                self.need_matrix_extension(capability::CooperativeMatrixConversionsNV);
                let source = self.operand(source)?;
                self.spirv_into(target, op::CooperativeMatrixTransposeNV, &[source], 0).map(Some)
            }
            _ => Ok(None),
        }
    }

    /// An instruction whose result goes to an argument.
    pub fn spirv_into(&mut self, target: &Expr, opcode: u32, operands: &[Value], literals: u64) -> Result<Value> {
        let result = self.spirv(opcode, target.ty, operands, literals);
        self.assign(target, &Expr::value(target.ty, result, target.span), target.span).map(|_| Value::ABSENT)
    }

    fn transfer(
        &mut self,
        opcode: u32,
        loads: bool,
        matrix: &Expr,
        first: Value,
        arrangement: [Value; 2],
    ) -> Result<Value> {
        let mut operands = vec![first];
        operands.extend((!loads).then(|| self.operand(matrix)).transpose()?);
        operands.extend(arrangement);
        let (literals, pointer) = (0b11 << operands.len(), self.b.type_of(first));
        if pointer.space() == Some(Space::Physical) {
            let align = self.parts(pointer.pointee()).map_or(4, |parts| self.bytes_of(parts.element));
            operands.extend([memory_access::Aligned, align].map(|word| self.b.u32(word)));
        }
        if loads {
            self.spirv_into(matrix, opcode, &operands, literals)
        } else {
            Ok(self.spirv(opcode, Type::VOID, &operands, literals))
        }
    }

    fn multiply_add(&mut self, factors: [&Expr; 3], mut flags: u32, at: Span) -> Result<Value> {
        let matrices = factors.map(|factor| self.carried(factor.ty).and_then(|it| Some((it.matrix()?, it.element))));
        let [Some((a, first)), Some((b, second)), Some((c, sum))] = matrices else {
            bail!(at, "'coopMatMulAdd' takes three cooperative matrices");
        };
        let uses = [MatrixAKHR, MatrixBKHR, MatrixAccumulatorKHR].map(|number| self.b.u32(number));
        let pairs = [[a[2], b[1]], [a[1], c[1]], [b[2], c[2]], [a[3], uses[0]], [b[3], uses[1]], [c[3], uses[2]]];
        if pairs.iter().any(|&[x, y]| x.is_constant() && y.is_constant() && x != y) {
            bail!(at, "the sizes or the uses of these cooperative matrices do not fit together");
        }
        let mut operands = factors.iter().map(|factor| self.operand(factor)).collect::<Result<Vec<_>>>()?;
        if a[3] == Value::ABSENT {
            return Ok(self.spirv(op::CooperativeMatrixMulAddNV, factors[2].ty, &operands, 0));
        }
        for (bit, element) in [first, second, sum, sum].into_iter().enumerate() {
            flags |= u32::from(element.element().is_some_and(Scalar::is_signed)) << bit;
        }
        operands.extend((flags != 0).then(|| self.b.u32(flags)));
        Ok(self.spirv(op::CooperativeMatrixMulAddKHR, factors[2].ty, &operands, 1 << 3))
    }
}
