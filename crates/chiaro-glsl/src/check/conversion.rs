//! Implicit conversions.

use chiaro_ir::{Scalar, Type, Value};
use chiaro_source::Result;

use super::Expr;
use crate::profile::{NEVER, Needs};
use crate::shader::Parser;

const CONVERSIONS: Needs =
    Needs::version(0, NEVER).or("EXT_shader_implicit_conversions EXT_shader_explicit_arithmetic_types*");
const SIGN_CHANGES: Needs = Needs::version(400, NEVER)
    .or("ARB_gpu_shader5 EXT_shader_implicit_conversions EXT_shader_explicit_arithmetic_types*");

impl Parser<'_, '_, '_> {
    /// How bad an implicit conversion is, if it is allowed. Each step outweighs several of the one before.
    pub fn scalar_cost(&self, from: Scalar, to: Scalar) -> Option<u32> {
        let growth = to.bits().checked_sub(from.bits())? / 8;
        match (from.is_float(), to.is_float()) {
            _ if from == to => Some(0),
            _ if from == Scalar::Bool || !self.s.profile.has(CONVERSIONS) => None,
            (true, true) => Some(growth),
            (true, false) => None,
            (false, true) => Some(0x400 + growth),
            _ if growth == 0 => (from.is_signed() && self.s.profile.has(SIGN_CHANGES)).then_some(0x40),
            _ if to == Scalar::I32 => Some(1),
            _ => Some(0x40 + 2 * growth + u32::from(from.is_signed() != to.is_signed())),
        }
    }

    pub fn cost(&self, from: Type, to: Type) -> Option<u32> {
        match (from.element(), to.element()) {
            _ if from == to => Some(0),
            (Some(source), Some(target)) if from.with_element(target) == to => self.scalar_cost(source, target),
            (None, _) => self.carried_cost(from, to),
            _ => None,
        }
    }

    pub fn common_scalar(&self, a: Scalar, b: Scalar) -> Option<Scalar> {
        let wider = [Scalar::F32, Scalar::F64].into_iter().filter(|_| a.is_float() || b.is_float());
        [a, b].into_iter().chain(wider).find(|&to| self.scalar_cost(a, to).and(self.scalar_cost(b, to)).is_some())
    }

    pub fn common_type(&self, a: Type, b: Type) -> Option<Type> {
        let common = a.element().zip(b.element()).and_then(|(first, second)| self.common_scalar(first, second));
        let common = common.map_or(a, |scalar| a.with_element(scalar));
        self.cost(b, common).map(|_| common).or_else(|| self.carried_cost(a, b).map(|_| b))
    }

    /// The operand of an expression that is converted implicitly.
    pub fn converted(&mut self, expr: &Expr, to: Type) -> Result<Value> {
        if self.cost(expr.ty, to).is_none() {
            bail!(expr.span, "cannot convert from '{}' to '{}'", self.describe(expr.ty), self.describe(to));
        }
        let operand = self.operand(expr)?;
        if !expr.ty.is_numeric() && expr.ty != to {
            return self.convert_parts(operand, to, expr.span);
        }
        Ok(to.element().map_or(operand, |scalar| self.b.convert(operand, scalar)))
    }

    pub fn convert(&mut self, expr: &Expr, to: Type) -> Result<Expr> {
        self.check_readable(expr)?;
        let operand = self.converted(expr, to)?;
        Ok(self.of_operand(to, operand, expr.span))
    }
}
