//! Choosing among overloads, and calling the one chosen.

use chiaro_front::already_reported;
use chiaro_ir::module::Foreign;
use chiaro_ir::{Op, Type, Value};
use chiaro_pp::Token;
use chiaro_source::{Result, Span};

use super::Expr;
use crate::Api;
use crate::shader::{Entity, Parser};
use crate::word::{ATOMIC_COUNTER, Qualifier as Q};

pub struct Prototype {
    pub result: Type,
    pub params: Vec<(Type, Q)>,
    pub is_defined: bool,
    pub instruction: Option<Foreign>,
}

impl Parser<'_, '_, '_> {
    /// Each argument comes as it was written, and as it was when its turn came.
    pub fn call(&mut self, name: Token, args: &[(Expr, Expr)]) -> Result<Expr> {
        let overloads = match self.lookup(name.text) {
            Some(Entity::Functions) => {
                let exact = self.s.signatures.get(&(name.text, args.iter().map(|arg| arg.0.ty).collect()));
                exact.map_or_else(|| &self.s.overloads[&name.text][..], std::slice::from_ref)
            }
            Some(Entity::Broken) => return Err(already_reported()),
            Some(_) => bail!(name.span, "'{}' is not a function", self.text(name.text)),
            None => &[],
        };
        let cost = |&index: &usize| Some((self.call_cost(&self.s.prototypes[index].params, args)?, index));
        let mut ranked: Vec<(u32, usize)> = overloads.iter().filter_map(cost).collect();
        ranked.sort_unstable();
        let is_declared = !overloads.is_empty();
        if let Some(builtin) = self.call_builtin(name, args, ranked.first().map_or(u32::MAX, |best| best.0))? {
            return Ok(builtin);
        }
        match ranked[..] {
            [(first, _), (second, _), ..] if first == second => {
                bail!(name.span, "the call to '{}' is ambiguous", self.text(name.text))
            }
            [(_, index), ..] => self.call_function(index, args, name.span),
            [] if !is_declared && !crate::builtins::exists(self.text(name.text)) => {
                bail!(name.span, "unknown function '{}'", self.text(name.text))
            }
            [] => {
                let given: Vec<_> = args.iter().map(|arg| self.describe(arg.0.ty)).collect();
                bail!(name.span, "no matching function for call to '{}({})'", self.text(name.text), given.join(", "))
            }
        }
    }

    pub fn call_cost(&self, params: &[(Type, Q)], args: &[(Expr, Expr)]) -> Option<u32> {
        let cost = |(&(ty, direction), (arg, _)): (&(Type, Q), &(Expr, Expr))| {
            let inward = if direction.contains(Q::IN) { self.cost(arg.ty, ty)? } else { 0 };
            Some(inward + if direction.contains(Q::OUT) { self.cost(ty, arg.ty)? } else { 0 })
        };
        (params.len() == args.len()).then(|| params.iter().zip(args).map(cost).sum()).flatten()
    }

    pub fn call_function(&mut self, index: usize, args: &[(Expr, Expr)], at: Span) -> Result<Expr> {
        self.s.runtime_uses += 1;
        let (ty, params) = (self.s.prototypes[index].result, self.s.prototypes[index].params.clone());
        if let Some(instruction) = self.s.prototypes[index].instruction.clone() {
            return self.call_instruction(instruction, ty, &params, args).map(|value| Expr::value(ty, value, at));
        }
        let result = self.in_memory(ty).then(|| self.b.var(ty));
        let mut operands: Vec<Value> = result.into_iter().collect();
        for (&(ty, qualifiers), (written, evaluated)) in params.iter().zip(args) {
            let lost = (written.marks & (Q::MEMORY - Q::RESTRICT)) - qualifiers;
            if !lost.is_empty() && self.holds_handles(ty) && !self.is_uniform_struct(ty) {
                bail!(written.span, "the parameter lacks the argument's '{}'", lost.keyword());
            }
            operands.push(match (qualifiers & (Q::IN | Q::OUT), written.pointer()) {
                (_, Some(object)) if self.is_object(ty) || self.is_uniform_struct(ty) => object,
                (_, Some(counter)) if ty == ATOMIC_COUNTER && self.s.profile.api == Api::OpenGl => counter,
                (Q::IN, _) if !self.in_memory(ty) => self.converted(evaluated, ty)?,
                (Q::OUT, _) => self.b.var(ty),
                _ => self.converted(evaluated, ty).map(|operand| self.copied(ty, operand))?,
            });
        }
        self.b.loc = at.loc();
        let value = self.b.op_imm(Op::Call, if result.is_some() { Type::VOID } else { ty }, &operands, index as u32);
        self.copy_out(&params, args, &operands[usize::from(result.is_some())..])?;
        Ok(Expr { marks: Q::CONST, ..self.of_operand(ty, result.unwrap_or(value), at) })
    }

    fn call_instruction(
        &mut self,
        mut instruction: Foreign,
        ty: Type,
        params: &[(Type, Q)],
        args: &[(Expr, Expr)],
    ) -> Result<Value> {
        let mut operands = Vec::new();
        for (position, (&(ty, qualifiers), (written, evaluated))) in params.iter().zip(args).enumerate() {
            instruction.literal_operands |= u64::from(qualifiers.contains(Q::LITERAL)) << position.min(63);
            operands.push(match written.pointer().filter(|_| qualifiers.contains(Q::BY_REFERENCE)) {
                Some(pointer) => pointer,
                None if qualifiers.contains(Q::BY_REFERENCE) => bail!(written.span, "this argument must be a variable"),
                None => self.convert(evaluated, ty).and_then(|converted| self.whole_value(&converted))?,
            });
        }
        Ok(self.foreign(instruction, ty, &operands))
    }

    pub fn copy_out(&mut self, params: &[(Type, Q)], args: &[(Expr, Expr)], operands: &[Value]) -> Result<()> {
        for ((&(ty, direction), (written, _)), &operand) in params.iter().zip(args).zip(operands) {
            if direction.contains(Q::OUT) && written.pointer() != Some(operand) {
                self.assign(written, &Expr::memory(ty, operand, written.span), written.span)?;
            }
        }
        Ok(())
    }

    /// A SPIR-V instruction that the IR has no operation for. `literals` has a bit for each operand that is not an id.
    pub fn spirv(&mut self, opcode: u32, ty: Type, operands: &[Value], literals: u64) -> Value {
        let needed = chiaro_spirv_words::grammar::instruction(opcode).map_or(&[][..], |entry| entry.capabilities());
        if let [only] = *needed {
            self.need(only);
        }
        self.foreign(Foreign { opcode, literal_operands: literals, ..Foreign::default() }, ty, operands)
    }

    pub fn foreign(&mut self, instruction: Foreign, ty: Type, operands: &[Value]) -> Value {
        self.b.cx.foreign.push(instruction);
        self.b.op_imm(Op::Foreign, ty, operands, self.b.cx.foreign.len() as u32 - 1)
    }
}
