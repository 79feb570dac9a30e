//! Integer and float operations, and conversions.
//!
//! Most integer instructions take operands of either sign, so they look through the IR's casts between signs.

use chiaro_ir::{Constant, Inst, Op, Scalar, Type, Value};
use chiaro_spirv_words::{glsl, op};
use smallvec::SmallVec;

use super::types::{Form, scalar_of, widened};
use super::{Id, Writer};
use crate::instructions::{Instruction, instruction_for};

impl<'a> Writer<'a> {
    pub(super) fn arithmetic(&mut self, inst: Inst, args: &[Value]) -> Id {
        let (ty, from) = (self.ty(inst.ty), self.type_of(args[0]));
        match inst.op {
            Op::FMul if from.lanes() > 1 => {
                let func = self.func;
                match [0, 1]
                    .into_iter()
                    .find_map(|side| Some((args[1 - side], func.args_of(Op::Splat, args[side])?[0])))
                {
                    Some((vector, scalar)) => self.plain(op::VectorTimesScalar, ty, &[vector, scalar]),
                    None => self.plain(op::FMul, ty, args),
                }
            }
            Op::Not if let Some(sides) = self.func.args_of(Op::FLt, args[0]) => {
                self.plain(op::FUnordGreaterThanEqual, ty, sides)
            }
            Op::Not if let Some(sides) = self.func.args_of(Op::FLe, args[0]) => {
                self.plain(op::FUnordGreaterThan, ty, sides)
            }
            Op::Or if let Some(sides) = self.ordered_and_unequal(args) => self.plain(op::FOrdNotEqual, ty, sides),
            Op::Not
                if let Some(sides) = self.func.args_of(Op::Or, args[0]).and_then(|it| self.ordered_and_unequal(it)) =>
            {
                self.plain(op::FUnordEqual, ty, sides)
            }
            Op::Dot if from.lanes() == 1 => self.plain(op::FMul, ty, args),
            Op::Any | Op::All if from.lanes() * from.rows() == 1 => self.value(args[0]),
            Op::SMad | Op::UMad => {
                let [a, b, c] = [0, 1, 2].map(|index| self.any_sign(args[index]));
                let product = self.op(op::IMul, ty, &[a, b]);
                self.op(op::IAdd, ty, &[product, c])
            }
            Op::SMulHigh | Op::UMulHigh => {
                let opcode = if inst.op == Op::SMulHigh { op::SMulExtended } else { op::UMulExtended };
                self.unsigned(inst.ty, args, |w, ty, ids| {
                    let pair = w.out.declare(op::TypeStruct, 0, &[ty, ty]);
                    let product = w.op(opcode, pair, ids);
                    w.extract(ty, product, 1)
                })
            }
            Op::UDiv => self.unsigned(inst.ty, args, |w, ty, ids| w.op(op::UDiv, ty, ids)),
            Op::URem => self.unsigned(inst.ty, args, |w, ty, ids| w.op(op::UMod, ty, ids)),
            Op::FToU => {
                let value = self.value(args[0]);
                self.unsigned(inst.ty, &[], |w, ty, _| w.op(op::ConvertFToU, ty, &[value]))
            }
            Op::Saturate => {
                let operands = [self.value(args[0]), self.number(inst.ty, 0.0), self.number(inst.ty, 1.0)];
                self.glsl(if self.options.finite_math { glsl::FClamp } else { glsl::NClamp }, ty, &operands)
            }
            Op::IsFinite => {
                let (nan, infinite) = (self.plain(op::IsNan, ty, args), self.plain(op::IsInf, ty, args));
                let either = self.op(op::LogicalOr, ty, &[nan, infinite]);
                self.op(op::LogicalNot, ty, &[either])
            }
            Op::MatMul => {
                // SPIR-V sees the transposes, so the operands change places.
                let opcode = match (from.is_matrix(), self.type_of(args[1]).is_matrix()) {
                    (true, true) => op::MatrixTimesMatrix,
                    (true, false) => op::VectorTimesMatrix,
                    (false, _) => op::MatrixTimesVector,
                };
                self.plain(opcode, ty, &[args[1], args[0]])
            }
            Op::Bitcast if !from.is_numeric() || !inst.ty.is_numeric() => {
                let id = self.value(args[0]);
                self.cast_address(id, from, inst.ty)
            }
            Op::SConvert | Op::UConvert | Op::FConvert | Op::Bitcast | Op::Repack => self.conversion(inst, args[0]),
            Op::F32ToF16Bits | Op::F16BitsToF32 | Op::MakeDouble | Op::DoubleWord => {
                self.each_lane(inst.ty, args, |w, ty, lanes| w.packing(inst, ty, lanes))
            }
            operation => self.one_instruction(operation, ty, scalar_of(from), args),
        }
    }

    /// `a` and `b`, if these are `a < b` and `b < a`.
    fn ordered_and_unequal(&self, tests: &[Value]) -> Option<&'a [Value]> {
        let [first, second] = [0, 1].map(|side| self.func.args_of(Op::FLt, tests[side]));
        first.filter(|sides| second == Some(&[sides[1], sides[0]]))
    }

    fn one_instruction(&mut self, operation: Op, ty: Id, scalar: Scalar, args: &[Value]) -> Id {
        let ids: SmallVec<[Id; 4]> = match operation {
            Op::Shl | Op::UShr | Op::SShr => [self.any_sign(args[0]), self.shift_count(args[1], scalar)][..].into(),
            Op::ReverseBits | Op::UBitExtract | Op::SBitExtract | Op::BitInsert => self.ids(args),
            _ if scalar.is_int() => args.iter().map(|&arg| self.any_sign(arg)).collect(),
            _ => self.ids(args),
        };
        match instruction_for(operation, scalar) {
            Some(Instruction::Core(opcode)) => self.op(opcode, ty, &ids),
            Some(Instruction::Glsl(glsl::Sin..=glsl::Log2)) if scalar == Scalar::F64 => {
                self.unsupported(&format!("`{}` of a double", operation.name()))
            }
            Some(Instruction::Glsl(number)) => {
                let number = match number {
                    glsl::NMin if self.options.finite_math => glsl::FMin,
                    glsl::NMax if self.options.finite_math => glsl::FMax,
                    glsl::NClamp if self.options.finite_math => glsl::FClamp,
                    _ => number,
                };
                self.glsl(number, ty, &ids)
            }
            None => self.unsupported(&format!("`{}`", operation.name())),
        }
    }

    /// An instruction on exactly these operands.
    pub(super) fn plain(&mut self, opcode: u32, ty: Id, args: &[Value]) -> Id {
        let ids = self.ids(args);
        self.op(opcode, ty, &ids)
    }

    fn without_sign_casts(&self, mut value: Value) -> Value {
        let is_int = |value| self.type_of(value).element().is_some_and(Scalar::is_int);
        while let Some(&[source]) =
            self.func.args_of(Op::Bitcast, value).filter(|args| is_int(args[0]) && is_int(value))
        {
            value = source;
        }
        value
    }

    /// The id of an integer's bits, with either sign.
    pub(super) fn any_sign(&mut self, value: Value) -> Id {
        self.value(self.without_sign_casts(value))
    }

    /// The id of an integer's bits as an unsigned type.
    pub(super) fn as_unsigned(&mut self, value: Value) -> Id {
        let source = self.without_sign_casts(value);
        let ty = self.type_of(source);
        let unsigned = ty.with_element(scalar_of(ty).unsigned());
        match self.cx.constants.uniform_bits(source) {
            _ if self.type_of(value) == unsigned && ty != unsigned => self.value(value),
            Some(bits) => {
                let constant = self.cx.constants.splat_bits(unsigned, bits);
                self.constant(constant)
            }
            None => {
                let id = self.value(source);
                self.convert(id, ty, unsigned)
            }
        }
    }

    /// Builds an instruction whose operands and result must be unsigned.
    fn unsigned(&mut self, ty: Type, args: &[Value], build: impl FnOnce(&mut Self, Id, &[Id]) -> Id) -> Id {
        let unsigned = ty.with_element(scalar_of(ty).unsigned());
        let ids: SmallVec<[Id; 2]> = args.iter().map(|&arg| self.as_unsigned(arg)).collect();
        let unsigned_id = self.ty(unsigned);
        let result = build(self, unsigned_id, &ids);
        self.convert(result, unsigned, ty)
    }

    /// A count that is less than the width of what it shifts.
    fn shift_count(&mut self, count: Value, shifted: Scalar) -> Id {
        let (count, mask) = (self.without_sign_casts(count), u64::from(widened(shifted).bits() - 1));
        if self.is_at_most(count, mask) {
            return self.value(count);
        }
        let ty = self.type_of(count);
        if let Some(bits) = self.cx.constants.uniform_bits(count) {
            return self.number(ty, (bits & mask) as f64);
        }
        let (operands, ty) = ([self.value(count), self.number(ty, mask as f64)], self.ty(ty));
        self.shared(op::BitwiseAnd, ty, &operands)
    }

    fn is_at_most(&self, value: Value, most: u64) -> bool {
        match (self.cx.constants.get(value), self.func.definition(value).map(|inst| inst.op)) {
            (Some(Constant::Scalar(bits)), _) => bits <= most,
            (Some(Constant::Composite(parts)), _) => parts.iter().all(|&part| self.is_at_most(part, most)),
            (_, Some(Op::And | Op::UMin | Op::Splat)) => {
                self.func.args(value).iter().any(|&arg| arg.is_constant() && self.is_at_most(arg, most))
            }
            _ => false,
        }
    }

    fn conversion(&mut self, inst: Inst, value: Value) -> Id {
        let source = if inst.op == Op::FConvert { value } else { self.without_sign_casts(value) };
        let (from, to) = (self.physical(self.type_of(source), Form::Logical), self.physical(inst.ty, Form::Logical));
        let (id, ty) = (self.value(source), self.ty(to));
        match inst.op {
            _ if from == to => id,
            Op::FConvert => self.op(op::FConvert, ty, &[id]),
            Op::Bitcast | Op::Repack => self.op(op::Bitcast, ty, &[id]),
            _ if scalar_of(from).bits() == scalar_of(to).bits() => self.op(op::Bitcast, ty, &[id]),
            Op::UConvert if scalar_of(from).bits() < scalar_of(to).bits() => {
                self.unsigned(to, &[], |w, ty, _| w.op(op::UConvert, ty, &[id]))
            }
            _ => self.op(op::SConvert, ty, &[id]),
        }
    }

    /// Converts between scalars or vectors of one shape, as C does by their types.
    pub(super) fn convert(&mut self, id: Id, from: Type, to: Type) -> Id {
        let (source, target) = (widened(scalar_of(from)), widened(scalar_of(to)));
        if source == target {
            return id;
        }
        let ty = self.ty(to);
        let opcode = match (source, target) {
            (Scalar::Bool, _) => {
                let operands = [id, self.number(to, 1.0), self.number(to, 0.0)];
                return self.op(op::Select, ty, &operands);
            }
            (_, Scalar::Bool) => {
                let zero = self.number(from, 0.0);
                return self.op(if source.is_float() { op::FUnordNotEqual } else { op::INotEqual }, ty, &[id, zero]);
            }
            _ if source.is_float() && target.is_float() => op::FConvert,
            _ if source.is_float() && target.is_signed() => op::ConvertFToS,
            _ if source.is_float() => op::ConvertFToU,
            _ if target.is_float() && source.is_signed() => op::ConvertSToF,
            _ if target.is_float() => op::ConvertUToF,
            _ if source.bits() == target.bits() => op::Bitcast,
            _ if source.is_signed() || source.bits() > target.bits() => op::SConvert,
            _ => return self.unsigned(to, &[], |w, ty, _| w.op(op::UConvert, ty, &[id])),
        };
        self.shared(opcode, ty, &[id])
    }

    /// Builds a vector lane by lane, from the lanes of these operands.
    pub(super) fn each_lane(&mut self, ty: Type, args: &[Value], build: impl Fn(&mut Self, Id, &[Id]) -> Id) -> Id {
        let scalar = self.ty(ty.numeric_part());
        let lane = |lane| {
            let operands: SmallVec<[Id; 2]> = args.iter().map(|&arg| self.lane(arg, lane)).collect();
            build(self, scalar, &operands)
        };
        let lanes: SmallVec<[Id; 4]> = (0..ty.lanes()).map(lane).collect();
        self.assemble(ty, &lanes)
    }

    /// One lane of an operation that goes through a pair of 32-bit values.
    fn packing(&mut self, inst: Inst, ty: Id, lanes: &[Id]) -> Id {
        let is_half = matches!(inst.op, Op::F32ToF16Bits | Op::F16BitsToF32);
        let pair = self.ty(Type::vector(if is_half { Scalar::F32 } else { Scalar::U32 }, 2));
        match inst.op {
            Op::F32ToF16Bits => {
                let zero = self.number(Type::F32, 0.0);
                let both = self.op(op::CompositeConstruct, pair, &[lanes[0], zero]);
                self.glsl(glsl::PackHalf2x16, ty, &[both])
            }
            Op::F16BitsToF32 => {
                let both = self.glsl(glsl::UnpackHalf2x16, pair, lanes);
                self.extract(ty, both, 0)
            }
            Op::MakeDouble => {
                let both = self.op(op::CompositeConstruct, pair, lanes);
                self.op(op::Bitcast, ty, &[both])
            }
            _ => {
                let both = self.shared(op::Bitcast, pair, lanes);
                self.extract(ty, both, inst.imm)
            }
        }
    }
}
