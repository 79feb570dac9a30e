//! Inline SPIR-V: functions that stand for one instruction.

use chiaro_hlsl_decl::{AttributeArg, FunctionDecl, Target, Ty};
use chiaro_ir::module::Foreign;
use chiaro_ir::{Op, Value};
use chiaro_source::{Result, Span};

use super::Lowerer;
use crate::hir::{ExprFlags, ExprId};

impl Lowerer<'_, '_, '_> {
    /// Notes what a called function asks of the module. Gives the call's operand if the function is an instruction.
    pub(super) fn foreign_call(&mut self, decl: &FunctionDecl, args: &[ExprId], at: Span) -> Result<Option<Value>> {
        let mut instruction = None;
        for attribute in decl.head.annotations.attributes.iter().filter(|_| self.unit.options.target == Target::Spirv) {
            match (attribute.name.as_str(), &attribute.args[..]) {
                ("vk::ext_capability", &[AttributeArg::Int(number)]) => self.shared.capabilities.push(number as u32),
                ("vk::ext_extension", [AttributeArg::String(name)]) => self.shared.extensions.push(name.clone()),
                ("vk::ext_instruction", [AttributeArg::Int(opcode), rest @ ..]) => {
                    let set = match rest {
                        [AttributeArg::String(set)] if !set.is_empty() => Some(set.clone()),
                        _ => None,
                    };
                    instruction = Some(Foreign { opcode: *opcode as u32, set, ..Foreign::default() });
                }
                _ => {}
            }
        }
        instruction.map(|instruction| self.instruction(instruction, decl, args, at)).transpose()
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
