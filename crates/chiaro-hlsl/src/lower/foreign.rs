//! Inline SPIR-V: functions that stand for one instruction or define one type.

use chiaro_hlsl_decl::{AttributeArg, FunctionDecl, Target, Ty, Variable};
use chiaro_ir::module::Foreign;
use chiaro_ir::types::ForeignTypeOperand;
use chiaro_ir::{Context, Op, Type, TypeKind, Value};
use chiaro_source::{Result, Span};

use super::{Lowered, Lowerer};
use crate::hir::{ExprFlags, ExprId};

impl Lowered {
    /// The foreign type of `vk::ext_type<id>`. It has no opcode until a `vk::ext_type_def` function is called.
    pub fn defined_type(&mut self, cx: &mut Context, id: i64, at: Span) -> u32 {
        let declare = || {
            cx.types.foreign.push(Default::default());
            (cx.types.foreign.len() as u32 - 1, at)
        };
        self.defined_types.entry(id).or_insert_with(declare).0
    }

    pub(super) fn refuse_undefined_types(&self, cx: &Context) -> Result<()> {
        for (id, &(index, at)) in
            self.defined_types.iter().filter(|(_, (index, _))| cx.types.foreign[*index as usize].0.opcode == 0)
        {
            let mut insts = self.functions.iter().flat_map(|function| &function.insts);
            if insts.any(|inst| cx.types.kind(cx.types.innermost(inst.ty.pointee())) == TypeKind::Foreign(index)) {
                bail!(at, "no function with the attribute 'vk::ext_type_def({id}, ...)' is called to define this type");
            }
        }
        Ok(())
    }
}

impl Lowerer<'_, '_, '_> {
    /// Notes what a called function asks of the module. Gives the call's operand if the function is an instruction.
    pub(super) fn foreign_call(&mut self, decl: &FunctionDecl, args: &[ExprId], at: Span) -> Result<Option<Value>> {
        chiaro_hlsl_interface::require(
            self.unit,
            &decl.head.annotations,
            &mut self.shared.capabilities,
            &mut self.shared.extensions,
        );
        let attribute =
            |name| decl.head.annotations.attribute(name).filter(|_| self.unit.options.target == Target::Spirv);
        if let Some(&[AttributeArg::Int(id), AttributeArg::Int(opcode)]) =
            attribute("vk::ext_type_def").map(|it| &it.args[..])
        {
            let index = self.shared.defined_type(self.b.cx, id, at);
            let operands = decl
                .params
                .iter()
                .zip(args)
                .map(|(param, &arg)| self.type_operand(param, arg))
                .collect::<Result<_>>()?;
            self.b.cx.types.foreign[index as usize] =
                (Foreign { opcode: opcode as u32, ..Foreign::default() }, self.acyclic(index, operands, at)?);
            return Ok(Some(self.undefined(decl.head.ty)));
        }
        let instruction = attribute("vk::ext_instruction").and_then(|attribute| {
            let [AttributeArg::Int(opcode), rest @ ..] = &attribute.args[..] else { return None };
            let set = match rest {
                [AttributeArg::String(set)] if !set.is_empty() => Some(set.clone()),
                _ => None,
            };
            Some(Foreign { opcode: *opcode as u32, set, ..Foreign::default() })
        });
        instruction.map(|instruction| self.instruction(instruction, decl, args, at)).transpose()
    }

    fn type_operand(&mut self, param: &Variable, arg: ExprId) -> Result<ForeignTypeOperand> {
        if param.annotations.attribute("vk::ext_reference").is_some() {
            return Ok(ForeignTypeOperand::Type(self.ir_type(param.ty)));
        }
        let value = self.operand(arg)?;
        match self.b.cx.constants.bits(value) {
            Some(bits) if param.annotations.attribute("vk::ext_literal").is_some() => {
                Ok(ForeignTypeOperand::Literal(bits as u32))
            }
            Some(_) => Ok(ForeignTypeOperand::Constant(value)),
            None => bail!(self.hir[arg].span, "an operand of a SPIR-V type must be a scalar constant"),
        }
    }

    /// A type's operands, if each type among them is numeric or was named before it.
    fn acyclic(&self, index: u32, operands: Vec<ForeignTypeOperand>, at: Span) -> Result<Vec<ForeignTypeOperand>> {
        let is_earlier =
            |ty: Type| ty.is_numeric() || matches!(self.b.cx.types.kind(ty), TypeKind::Foreign(other) if other < index);
        if operands.iter().any(|operand| matches!(*operand, ForeignTypeOperand::Type(ty) if !is_earlier(ty))) {
            bail!(at, "a SPIR-V type can only be made of numeric types and of SPIR-V types that are named before it");
        }
        Ok(operands)
    }

    fn instruction(
        &mut self,
        mut instruction: Foreign,
        decl: &FunctionDecl,
        args: &[ExprId],
        at: Span,
    ) -> Result<Value> {
        let mut operands = Vec::with_capacity(args.len());
        for (position, (param, &arg)) in decl.params.iter().zip(args).enumerate() {
            let (span, ty) = (self.hir[arg].span, param.ty);
            if param.annotations.attribute("vk::ext_reference").is_some() {
                if !self.hir[arg].flags.contains(ExprFlags::PLACE) {
                    bail!(span, "the argument for a vk::ext_reference parameter must be a variable");
                }
                let place = self.place(arg)?;
                operands.push(self.pointer_to(&place, span)?);
                continue;
            }
            let operand = self.operand(arg)?;
            let value = if self.is_aggregate(ty) { self.b.load(operand) } else { operand };
            if param.annotations.attribute("vk::ext_literal").is_some() {
                if self.b.cx.constants.bits(value).is_none() || position >= u64::BITS as usize {
                    bail!(span, "the argument for a vk::ext_literal parameter must be a scalar constant");
                }
                instruction.literal_operands |= 1 << position;
            }
            operands.push(value);
        }
        self.b.cx.foreign.push(instruction);
        self.b.loc = at.loc();
        let (ty, index) = (decl.head.ty, self.b.cx.foreign.len() as u32 - 1);
        let result = self.ir_type(ty);
        let result = self.b.op_imm(Op::Foreign, result, &operands, index);
        Ok(match ty {
            Ty::VOID => Value::ABSENT,
            _ if self.is_aggregate(ty) => self.copied(result, ty),
            _ => result,
        })
    }
}
