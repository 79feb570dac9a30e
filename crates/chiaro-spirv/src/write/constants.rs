//! Constants and specialisation constants.

use chiaro_ir::constant::{float_from_bits, float_to_bits, sign_extend};
use chiaro_ir::immediate::lane_at;
use chiaro_ir::{Constant, GlobalId, GlobalKind, Op, Scalar, Type, Value};
use chiaro_spirv_words::{decoration, op};
use smallvec::{SmallVec, smallvec};

use super::types::{scalar_of, widened};
use super::{Id, Writer};
use crate::instructions::{Instruction, instruction_for};

/// The words of a scalar literal.
pub(super) fn literal(scalar: Scalar, bits: u64) -> SmallVec<[u32; 2]> {
    let bits = match scalar {
        Scalar::MinF16 => float_to_bits(Scalar::F32, float_from_bits(scalar, bits)),
        _ if scalar.is_signed() => sign_extend(scalar, bits) as u64,
        _ => bits,
    };
    SmallVec::from_slice(&[bits as u32, (bits >> 32) as u32][..scalar.bits().div_ceil(32) as usize])
}

impl Writer<'_> {
    pub(super) fn u32(&mut self, value: u32) -> Id {
        let value = self.cx.u32(value);
        self.constant(value)
    }

    /// `number` in every scalar of a type.
    pub(super) fn number(&mut self, ty: Type, number: f64) -> Id {
        let value = self.cx.constants.number(ty, number);
        self.constant(value)
    }

    pub(super) fn undef(&mut self, ty: Id) -> Id {
        self.compute_with(ty);
        self.out.declare(op::Undef, ty, &[])
    }

    #[inline]
    pub(super) fn constant(&mut self, value: Value) -> Id {
        match self.constants.get(value.index()) {
            Some(&id) if id != 0 => id,
            _ => {
                let id = self.declare_constant(value);
                self.constants.resize(self.cx.constants.count(), 0);
                self.constants[value.index()] = id;
                id
            }
        }
    }

    fn declare_constant(&mut self, value: Value) -> Id {
        let ir_type = self.cx.constants.ty(value);
        let ty = self.ty(ir_type);
        self.compute_with(ty);
        match self.cx.constants.get(value) {
            Some(Constant::Scalar(0)) if ir_type == Type::BOOL => self.out.declare(op::ConstantFalse, ty, &[]),
            Some(Constant::Scalar(_)) if ir_type == Type::BOOL => self.out.declare(op::ConstantTrue, ty, &[]),
            Some(Constant::Scalar(bits)) => self.out.declare(op::Constant, ty, &literal(scalar_of(ir_type), bits)),
            Some(Constant::Composite(&[only])) if ir_type.is_numeric() => self.constant(only),
            Some(Constant::Composite(parts)) => {
                let parts: SmallVec<[Value; 4]> = parts.into();
                let ids: SmallVec<[Id; 4]> = parts.iter().map(|&part| self.constant(part)).collect();
                let id = self.out.declare(op::ConstantComposite, ty, &ids);
                if !ir_type.is_numeric() {
                    let is_spelled_out = |(&part, id): (&Value, &Id)| {
                        self.cx.constants.ty(part).is_numeric() || self.aggregates.constants.contains(id)
                    };
                    if parts.iter().zip(&ids).all(is_spelled_out) {
                        self.aggregates.constants.insert(id);
                    }
                    self.aggregates.parts.insert(id, ids.into_vec());
                }
                id
            }
            Some(Constant::Zero) => self.out.declare(op::ConstantNull, ty, &[]),
            Some(Constant::Undef) | None => self.undef(ty),
        }
    }

    pub(super) fn spec_constant(&mut self, global: GlobalId) -> Id {
        if let Some(&id) = self.spec_constants.get(&global) {
            return id;
        }
        let declared = self.cx.global(global).clone();
        let (ty, scalar) = (self.ty(declared.ty), scalar_of(declared.ty));
        self.compute_with(ty);
        let first_new = self.out.bound();
        let id = match declared.kind {
            GlobalKind::SpecConstant { id: number, default } => {
                let id = match self.cx.constants.uniform_bits(default).unwrap_or(0) {
                    0 if scalar == Scalar::Bool => self.out.declare_unique(op::SpecConstantFalse, ty, &[]),
                    _ if scalar == Scalar::Bool => self.out.declare_unique(op::SpecConstantTrue, ty, &[]),
                    bits => self.out.declare_unique(op::SpecConstant, ty, &literal(scalar, bits)),
                };
                self.out.decorate(id, decoration::SpecId, &[number]);
                id
            }
            GlobalKind::SpecExpression { op: Op::Foreign, args, imm } => {
                self.foreign_constant(imm, ty, &args, !declared.decorations.is_empty())
            }
            GlobalKind::SpecExpression { op, args, imm } => self.spec_expression(op, declared.ty, &args, imm),
            _ => self.unsupported("a work-graph node's input or output"),
        };
        if id >= first_new {
            self.out.name(id, &declared.name);
            declared.decorations.iter().for_each(|it| self.decorate_foreign(id, None, it));
        }
        self.spec_constants.insert(global, id);
        id
    }

    fn spec_expression(&mut self, operation: Op, ir_type: Type, args: &[Value], imm: u32) -> Id {
        let ty = self.ty(ir_type);
        let from = self.type_of(args[0]);
        let mut operands: SmallVec<[u32; 6]> =
            args.iter().filter_map(|it| it.present()).map(|it| self.value(it)).collect();
        let is_integer = |ty: Type| ty.element().is_some_and(|scalar| !scalar.is_float());
        let same_width = widened(scalar_of(from)).bits() == widened(scalar_of(ir_type)).bits();
        let opcode = match (operation, instruction_for(operation, scalar_of(from))) {
            (Op::Construct, _) => return self.out.declare_unique(op::SpecConstantComposite, ty, &operands),
            (Op::Splat, _) => {
                operands = smallvec![operands[0]; ir_type.lanes() as usize];
                return self.out.declare_unique(op::SpecConstantComposite, ty, &operands);
            }
            (Op::Extract, _) => {
                operands.push(imm);
                op::CompositeExtract
            }
            (Op::Insert, _) => {
                operands = smallvec![operands[1], operands[0], imm];
                op::CompositeInsert
            }
            (Op::Shuffle, _) => {
                operands.resize(2, operands[0]);
                operands.extend((0..ir_type.lanes()).map(|position| lane_at(imm, position)));
                op::VectorShuffle
            }
            (Op::Select, _) => op::Select,
            (Op::Bitcast | Op::SConvert | Op::UConvert, _) if same_width && is_integer(from) && is_integer(ir_type) => {
                operands.push(self.number(from, 0.0));
                op::IAdd
            }
            (Op::SConvert, _) => op::SConvert,
            // Its result must be unsigned.
            (Op::UConvert, _) if scalar_of(ir_type).is_signed() => {
                let unsigned = ir_type.with_element(scalar_of(ir_type).unsigned());
                operands = smallvec![self.spec_expression(operation, unsigned, args, imm), self.number(unsigned, 0.0)];
                op::IAdd
            }
            (Op::UConvert, _) => op::UConvert,
            (Op::FConvert, _) => op::FConvert,
            (_, Some(Instruction::Core(opcode))) if is_integer(from) && is_integer(ir_type) => opcode,
            _ => return self.unsupported(&format!("`{}` of specialisation constants", operation.name())),
        };
        operands.insert(0, opcode);
        self.out.declare_unique(op::SpecConstantOp, ty, &operands)
    }
}
