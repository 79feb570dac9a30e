//! NVIDIA's cooperative vectors and tensor addressing, the matrix operations that take functions, and ARM's tensors.

use chiaro_ir::types::ForeignTypeOperand::{self, Constant};
use chiaro_ir::{Builder, Direction, Flags, Function, Op, Param, Scalar, Space, Type, Value};
use chiaro_source::{Result, Span};
use chiaro_spirv_words::{capability, memory_access, op as opcode, tensor_addressing_operands as addressing};

use super::Call;
use super::signature::Lowering::With;
use super::signature::spirv;
use crate::check::{Expr, Form, Prototype};
use crate::profile::Needs;
use crate::shader::Parser;
use crate::word::Qualifier as Q;

macro_rules! setter {
    ($opcode:ident) => {
        With(|p, call| set_tensor(p, call, opcode::$opcode))
    };
}

functions! {
    Needs::extension("NV_cooperative_vector") => {
        "coopVecLoadNV": "void >? &? uint" => With(|p, call| {
            let operands = aligned(p, &call.args[1..], 0);
            into_first(p, call, opcode::CooperativeVectorLoadNV, &operands, 0b1100)
        });
        "coopVecStoreNV": "void ? &? uint" => With(|p, call| {
            let operands = aligned(p, &[call.args[1], call.args[2], call.args[0]], 0);
            Ok(p.spirv(opcode::CooperativeVectorStoreNV, Type::VOID, &operands, 0b11000))
        });
        "coopVecMatMulNV": "void >? ? #int &? uint #int #uint #uint #int #bool uint" =>
            With(|p, call| multiply(p, call, opcode::CooperativeVectorMatrixMulNV));
        "coopVecMatMulAddNV": "void >? ? #int &? uint #int &? uint #int #uint #uint #int #bool uint" =>
            With(|p, call| multiply(p, call, opcode::CooperativeVectorMatrixMulAddNV));
        "coopVecOuterProductAccumulateNV": "void ? ? &? uint uint #int #int" =>
            spirv(opcode::CooperativeVectorOuterProductAccumulateNV, "$2 $3 $0 $1 $5 $6 $4");
        "coopVecReduceSumAccumulateNV": "void ? &? uint" => spirv(opcode::CooperativeVectorReduceSumAccumulateNV, "$1 $2 $0");
    }
    Needs::extension("NV_cooperative_matrix2") => {
        "createTensorLayoutNV": "uint #uint ..." => With(|p, call| create(p, call, opcode::TypeTensorLayoutNV, opcode::CreateTensorLayoutNV));
        "createTensorViewNV": "uint #uint ..." => With(|p, call| create(p, call, opcode::TypeTensorViewNV, opcode::CreateTensorViewNV));
        "setTensorLayoutBlockSizeNV": "uint ? ..." => setter!(TensorLayoutSetBlockSizeNV);
        "setTensorLayoutClampValueNV": "uint ? uint" => setter!(TensorLayoutSetClampValueNV);
        "setTensorLayoutDimensionNV": "uint ? ..." => setter!(TensorLayoutSetDimensionNV);
        "setTensorLayoutStrideNV": "uint ? ..." => setter!(TensorLayoutSetStrideNV);
        "sliceTensorLayoutNV": "uint ? ..." => setter!(TensorLayoutSliceNV);
        "setTensorViewClipNV": "uint ? uint uint uint uint" => setter!(TensorViewSetClipNV);
        "setTensorViewDimensionsNV": "uint ? ..." => setter!(TensorViewSetDimensionNV);
        "setTensorViewStrideNV": "uint ? ..." => setter!(TensorViewSetStrideNV);
    }
    Needs::extension("EXT_cooperative_matrix_maintenance1") => {
        "coopMatGetCoordinateEXT": "uvec2 ? uint" => spirv(opcode::CooperativeMatrixGetCoordinateEXT, "$0 $1");
    }
    Needs::extension("ARM_tensors") => {
        "tensorSizeARM": "uint ? #uint" => With(|p, call| {
            tensor_of(p, call).map(|_| p.spirv(opcode::TensorQuerySizeARM, call.ty, call.args, 0))
        });
        "tensorReadARM": "void ? ? >? ..." => With(|p, call| access_tensor(p, call, true));
        "tensorWriteARM": "void ? ? ? ..." => With(|p, call| access_tensor(p, call, false));
    }
}

/// Operands, and the alignment that an address needs if the one at `pointer` is that.
fn aligned(p: &mut Parser<'_, '_, '_>, operands: &[Value], pointer: usize) -> Vec<Value> {
    let is_physical = p.b.type_of(operands[pointer]).space() == Some(Space::Physical);
    let words = if is_physical { &[memory_access::Aligned, 16][..] } else { &[0] };
    operands.iter().copied().chain(words.iter().map(|&word| p.b.u32(word))).collect()
}

fn into_first(
    p: &mut Parser<'_, '_, '_>,
    call: &Call<'_>,
    instruction: u32,
    operands: &[Value],
    literals: u64,
) -> Result<Value> {
    let ty = p.b.type_of(call.args[0]).pointee();
    if p.counted(ty).is_none() {
        bail!(call.at, "the result must be a cooperative vector");
    }
    let result = p.spirv(instruction, ty, operands, literals);
    p.b.store(call.args[0], result);
    Ok(Value::ABSENT)
}

fn multiply(p: &mut Parser<'_, '_, '_>, call: &Call<'_>, instruction: u32) -> Result<Value> {
    use chiaro_spirv_words::cooperative_matrix_operands::{
        MatrixBSignedComponentsKHR, MatrixResultSignedComponentsKHR,
    };
    let is_signed = |value| p.counted(p.b.type_of(value)).and_then(|it| it.0.element()).is_some_and(Scalar::is_signed);
    let signs = [(call.args[0], MatrixResultSignedComponentsKHR), (call.args[1], MatrixBSignedComponentsKHR)];
    let flags = signs.into_iter().filter(|it| is_signed(it.0)).map(|it| it.1).sum();
    let operands = [&call.args[1..], &[p.b.u32(flags)]].concat();
    into_first(p, call, instruction, &operands, 1 << (operands.len() - 1))
}

fn create(p: &mut Parser<'_, '_, '_>, call: &Call<'_>, declaration: u32, instruction: u32) -> Result<Value> {
    let ty = p.addressing_type(declaration, call.args, call.at)?;
    Ok(p.spirv(instruction, ty, &[], 0))
}

fn set_tensor(p: &mut Parser<'_, '_, '_>, call: &Call<'_>, instruction: u32) -> Result<Value> {
    let (ty, mut operands) = (p.b.type_of(call.args[0]), call.args.to_vec());
    let dimensions = match p.as_foreign(ty) {
        Some((opcode::TypeTensorLayoutNV | opcode::TypeTensorViewNV, &[Constant(count), ..])) => p.known_integer(count),
        _ => bail!(call.at, "the first argument must be a tensor layout or view"),
    };
    let wanted = match instruction {
        opcode::TensorLayoutSetClampValueNV | opcode::TensorViewSetClipNV => None,
        opcode::TensorLayoutSliceNV => dimensions.map(|count| 2 * count),
        _ => dimensions,
    };
    if wanted.is_some_and(|wanted| wanted + 1 != operands.len() as i64) {
        bail!(call.at, "the arguments do not match the tensor's dimensions");
    }
    for operand in &mut operands[1..] {
        *operand = p.converted(&Expr::value(p.b.type_of(*operand), *operand, call.at), Type::U32)?;
    }
    Ok(p.spirv(instruction, ty, &operands, 0))
}

/// The element and the rank of the first argument.
fn tensor_of(p: &Parser<'_, '_, '_>, call: &Call<'_>) -> Result<(Type, Option<i64>)> {
    match p.as_foreign(p.b.type_of(call.args[0])) {
        Some((opcode::TypeTensorARM, &[ForeignTypeOperand::Type(element), Constant(rank)])) => {
            Ok((element, p.known_integer(rank)))
        }
        _ => bail!(call.at, "the first argument must be a tensor"),
    }
}

fn access_tensor(p: &mut Parser<'_, '_, '_>, call: &Call<'_>, reads: bool) -> Result<Value> {
    let (element, rank) = tensor_of(p, call)?;
    let [coordinates, data] = [1, 2].map(|index| p.b.type_of(call.args[index]).pointee());
    let types = &p.b.cx.types;
    if types.innermost(coordinates) != Type::U32 || types.part_count(coordinates).map(i64::from) != rank {
        bail!(call.at, "the coordinates are an array of 'uint', as long as the tensor's rank");
    } else if types.innermost(data) != element {
        bail!(call.at, "the data must have the tensor's element type");
    }
    let mut operands = vec![call.args[0]];
    for (ty, &operand) in [coordinates, data].into_iter().zip(&call.args[1..]).take(2 - usize::from(reads)) {
        operands.push(p.whole_value(&p.of_operand(ty, operand, call.at))?);
    }
    let literals = 1 << operands.len();
    match (call.args.get(3).map_or(Some(0), |&flags| p.known_integer(flags)), call.args.get(4..).unwrap_or_default()) {
        (Some(flags @ 0..=1), []) => operands.push(p.b.u32(flags as u32)),
        (Some(flags @ 2..=3), &[outside]) if reads && p.b.type_of(outside) == element => {
            operands.extend([p.b.u32(flags as u32), outside])
        }
        _ => bail!(call.at, "expected constant operands, and for a read the value that they call for"),
    }
    if !reads {
        return Ok(p.spirv(opcode::TensorWriteARM, Type::VOID, &operands, literals));
    }
    let result = p.spirv(opcode::TensorReadARM, data, &operands, literals);
    p.b.store(call.args[2], result);
    Ok(Value::ABSENT)
}

impl Parser<'_, '_, '_> {
    /// A tensor layout or view. What `given` leaves out takes its default.
    pub fn addressing_type(&mut self, declaration: u32, given: &[Value], at: Span) -> Result<Type> {
        let Some(count @ 1..=5) = self.known_integer(given[0]) else {
            bail!(at, "a tensor has from 1 to 5 dimensions")
        };
        let mut operands = vec![self.b.u32(count as u32)];
        match declaration {
            opcode::TypeTensorLayoutNV => operands.push(self.b.u32(0)),
            _ => {
                operands.push(self.b.bool(false));
                operands.extend((0..count as u32).map(|axis| self.b.u32(axis)));
            }
        }
        for (operand, &value) in operands.iter_mut().zip(given) {
            let scalar = self.b.type_of(*operand).element().unwrap_or(Scalar::U32);
            let value = if value.is_constant() { self.b.convert(value, scalar) } else { value };
            *operand = self
                .specialised(value)
                .filter(|&it| self.b.type_of(it).is_scalar())
                .map_or_else(|| bail!(at, "expected constants"), Ok)?;
        }
        self.need(capability::TensorAddressingNV);
        Ok(self.foreign_type(declaration, operands.into_iter().map(Constant).collect()))
    }

    /// The id of a function that takes its arguments by value and calls the one that an argument names.
    fn callback(&mut self, named: &Expr) -> Result<Value> {
        let Form::Function(callee) = named.form else { bail!(named.span, "expected the name of a function") };
        let Prototype { result, params, .. } = &self.s.prototypes[callee];
        let (result, params) = (*result, params.clone());
        if self.parts(result).is_none() || params.iter().any(|it| it.1.contains(Q::OUT)) {
            bail!(named.span, "this function must return a number, and have no outputs");
        }
        let declared =
            params.iter().map(|it| Param { name: String::new(), ty: it.0, direction: Direction::In, row_major: true });
        let mut wrapper = Function::new(&self.s.functions[callee].name, declared.collect(), result, named.span.loc());
        wrapper.no_inline = true;
        let mut b = Builder::new(self.b.cx, wrapper);
        let mut inner = Parser::new(self.s, &mut b);
        let args = (0..).zip(&params).map(|(index, it)| Expr::value(it.0, Value::inst(index), named.span));
        let args: Vec<_> = args.map(|arg| (arg.clone(), arg)).collect();
        let value = inner.call_function(callee, &args, named.span).and_then(|it| inner.operand(&it))?;
        b.terminate(Op::Return, &[value]);
        self.s.functions.push(b.finish());
        let blanks: Vec<Value> = params.iter().map(|it| self.b.cx.constants.undef(it.0)).collect();
        self.s.prototypes.push(Prototype { result, params, is_defined: true, instruction: None });
        self.b.flags |= Flags::KEEP;
        let id = self.b.op_imm(Op::Call, result, &blanks, self.s.functions.len() as u32 - 1);
        self.b.flags -= Flags::KEEP;
        Ok(id)
    }

    /// The matrix functions that can take other functions.
    pub fn higher_order_function(&mut self, name: &str, args: &[(Expr, Expr)], at: Span) -> Result<Option<Value>> {
        self.require(Needs::extension("EXT_cooperative_matrix_maintenance1 NV_cooperative_matrix2"), name, at)?;
        let written: Vec<&Expr> = args.iter().map(|arg| &arg.0).collect();
        match (name.trim_end_matches("EXT").trim_end_matches("NV"), &written[..]) {
            ("coopMatReduce", &[target, source, mask, combine]) => {
                self.need_matrix_extension(capability::CooperativeMatrixReductionsNV);
                let mask = self.integer(mask).map(|mask| self.b.u32(mask as u32))?;
                let operands = [self.operand(source)?, mask, self.callback(combine)?];
                self.spirv_into(target, opcode::CooperativeMatrixReduceNV, &operands, 0b10).map(Some)
            }
            ("coopMatPerElement", &[target, source, each, ref rest @ ..]) => {
                self.need_matrix_extension(capability::CooperativeMatrixPerElementOperationsNV);
                let mut operands = vec![self.converted(source, target.ty)?, self.callback(each)?];
                let params = self.s.prototypes.last().map(|it| it.params.clone()).unwrap_or_default();
                if params.len() != 3 + rest.len() {
                    bail!(
                        each.span,
                        "this function takes a row, a column, an element, and the arguments that follow it"
                    );
                }
                for (arg, param) in rest.iter().zip(&params[3..]) {
                    let arg = if self.carried(arg.ty).is_some() { (*arg).clone() } else { self.convert(arg, param.0)? };
                    operands.push(self.whole_value(&arg)?);
                }
                self.spirv_into(target, opcode::CooperativeMatrixPerElementOpNV, &operands, 0).map(Some)
            }
            (stem @ ("coopMatLoadTensor" | "coopMatStoreTensor"), &[matrix, array, index, layout, ref rest @ ..]) => {
                let (array, index) = (self.shared_array(array)?, self.converted(index, Type::U32)?);
                let operands = [self.b.access(array, index), self.operand(matrix)?, self.operand(layout)?];
                let mut operands = aligned(self, &operands, 0);
                let (mut mask, mut extras) = (0, Vec::new());
                for arg in rest {
                    let (bit, needed) = match (&arg.form, mask & addressing::DecodeFunc) {
                        (Form::Function(_), 0) => (addressing::DecodeFunc, capability::CooperativeMatrixBlockLoadsNV),
                        (Form::Function(_), _) => {
                            (addressing::DecodeVectorFunc, capability::CooperativeMatrixDecodeVectorNV)
                        }
                        _ => (addressing::TensorView, capability::TensorAddressingNV),
                    };
                    if mask >= bit {
                        bail!(arg.span, "too many arguments for '{name}'");
                    }
                    self.need(needed);
                    mask |= bit;
                    extras.push(if bit == addressing::TensorView { self.operand(arg)? } else { self.callback(arg)? });
                }
                operands.push(self.b.u32(mask));
                let literals = (1 << operands.len()) - (1 << 3);
                operands.extend(extras);
                Ok(Some(match stem {
                    "coopMatLoadTensor" => {
                        self.spirv_into(matrix, opcode::CooperativeMatrixLoadTensorNV, &operands, literals)?
                    }
                    _ => self.spirv(opcode::CooperativeMatrixStoreTensorNV, Type::VOID, &operands, literals),
                }))
            }
            _ => Ok(None),
        }
    }
}
