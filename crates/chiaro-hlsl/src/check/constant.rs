//! Constant expressions, which are evaluated by lowering them and letting the IR's builder fold.

use chiaro_hlsl_decl::{AttributeArg, Base, Ty, TyKind};
use chiaro_ir::Value;
use chiaro_ir::constant::{float_from_bits, sign_extend};
use chiaro_ir::layout::{Layouts, Rules};
use chiaro_source::{Result, Span};

use crate::hir::{ExprFlags, ExprId, ExprKind};
use crate::lower;
use crate::reader::Reader;

impl Reader<'_> {
    pub fn constant_value(&mut self, expr: ExprId) -> Option<Value> {
        if !self.hir[expr].flags.contains(ExprFlags::CONSTANT) {
            return None;
        }
        lower::constant(&mut self.unit, &self.hir, &mut self.lowered, &mut self.module.cx, expr)
    }

    /// The base and the bits of a constant that has one scalar.
    fn scalar_constant(&mut self, expr: ExprId) -> Option<(Base, u64)> {
        let ty = self.unit.types.promoted(self.hir[expr].ty);
        let base = ty.base().filter(|_| ty.size() == 1)?;
        if let ExprKind::Int(bits) = self.hir[expr].kind {
            return Some((base, bits));
        }
        let value = self.constant_value(expr)?;
        Some((base, self.module.cx.constants.uniform_bits(value)?))
    }

    /// An integer's bits as the number that its type reads them as.
    pub fn as_integer(&self, base: Base, bits: u64) -> i64 {
        match self.unit.types.scalar(base) {
            _ if base == Base::Bool => i64::from(bits != 0),
            scalar if scalar.is_signed() => sign_extend(scalar, bits),
            scalar => (bits & u64::MAX >> (64 - scalar.bits())) as i64,
        }
    }

    pub fn known_integer(&mut self, expr: ExprId) -> Option<i64> {
        let (base, bits) = self.scalar_constant(expr).filter(|(base, _)| !base.is_float())?;
        Some(self.as_integer(base, bits))
    }

    pub fn known_truth(&mut self, condition: ExprId) -> Option<bool> {
        self.known_integer(condition).map(|value| value != 0)
    }

    pub fn integer_constant(&mut self, expr: ExprId) -> Result<i64> {
        match self.known_integer(expr) {
            Some(value) => Ok(value),
            None => bail!(self.hir[expr].span, "expected an integer constant expression"),
        }
    }

    fn known_string(&mut self, expr: ExprId) -> Option<String> {
        let value = (self.hir[expr].ty == Ty::STRING).then(|| self.constant_value(expr))??;
        Some(self.module.cx.strings[self.module.cx.constants.bits(value)? as usize].clone())
    }

    /// A string as the array of its bytes and a zero, which is how shaders print text. Any other value gives itself.
    pub fn characters(&mut self, expr: ExprId) -> Result<ExprId> {
        let Some(text) = self.known_string(expr) else { return Ok(expr) };
        let at = self.hir[expr].span;
        let bytes: Vec<_> =
            text.bytes().chain([0]).map(|byte| self.literal(ExprKind::Int(byte.into()), Ty::UINT, at)).collect();
        let ty = self.unit.types.array(Ty::UINT, Some(bytes.len() as u32));
        self.initialise(ty, super::Initialiser::List(bytes, at))
    }

    pub fn attribute_value(&mut self, expr: ExprId) -> Result<AttributeArg> {
        if let Some(text) = self.known_string(expr) {
            return Ok(AttributeArg::String(text));
        }
        match self.scalar_constant(expr) {
            Some((base, bits)) if base.is_float() => {
                Ok(AttributeArg::Float(float_from_bits(self.unit.types.scalar(base), bits)))
            }
            Some((base, bits)) => Ok(AttributeArg::Int(self.as_integer(base, bits))),
            None => bail!(self.hir[expr].span, "expected a constant expression"),
        }
    }

    pub fn size_of(&mut self, ty: Ty, at: Span) -> Result<ExprId> {
        let is_unbounded = matches!(self.unit.types.kind(ty), TyKind::Array(_, None));
        if self.is_incomplete(ty) || self.unit.types.has_objects(ty) || ty.is_literal() || is_unbounded {
            bail!(at, "'sizeof' cannot be applied to '{}'", self.describe(ty));
        }
        let types = &mut self.module.cx.types;
        let lowered = self.unit.ir_type(types, ty);
        let size = Layouts::new(Rules::Structured).of(types, lowered, false).size;
        Ok(self.literal(ExprKind::Int(size.into()), Ty::UINT, at))
    }
}
