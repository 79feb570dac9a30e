//! Constants, and expressions of specialisation constants.

use chiaro_ir::constant::sign_extend;
use chiaro_ir::{Global, GlobalKind, Op, Value};
use chiaro_source::Result;

use super::Expr;
use crate::shader::Parser;

/// How deep an expression of specialisation constants can be before it is left to run time.
const DEEPEST: u32 = 64;

impl Parser<'_, '_, '_> {
    pub fn known_integer(&self, value: Value) -> Option<i64> {
        let scalar = self.b.type_of(value).element().filter(|scalar| scalar.is_int())?;
        self.b
            .cx
            .constants
            .bits(value)
            .map(|bits| if scalar.is_signed() { sign_extend(scalar, bits) } else { bits as i64 })
    }

    pub fn integer(&mut self, expr: &Expr) -> Result<i64> {
        let value = self.operand(expr)?;
        self.known_integer(value).map_or_else(|| bail!(expr.span, "expected an integer constant expression"), Ok)
    }

    /// Reads a constant that is not negative.
    pub fn natural_number(&mut self) -> Result<u32> {
        let expr = self.conditional_expression()?;
        u32::try_from(self.integer(&expr)?).or_else(|_| bail!(expr.span, "this cannot be negative"))
    }

    /// A value as a constant or as a global, if it is made of constants and specialisation constants alone.
    pub fn specialised(&mut self, value: Value) -> Option<Value> {
        if value.is_inst() && !self.s.interface.has_spec_constants {
            return None;
        }
        self.specialised_within(value, DEEPEST)
    }

    fn specialised_within(&mut self, value: Value, depth: u32) -> Option<Value> {
        let Some(&inst) = self.b.func.definition(value) else {
            return (!self.b.type_of(value).is_pointer()).then_some(value);
        };
        if let Some(&known) = self.s.interface.matrix_lengths.get(&inst.imm).filter(|_| inst.op == Op::Foreign) {
            return Some(known);
        }
        use Op::*;
        let is_allowed = matches!(
            inst.op,
            IAdd | ISub
                | IMul
                | SDiv
                | UDiv
                | SRem
                | SMod
                | URem
                | INeg
                | And
                | Or
                | Xor
                | Not
                | Shl
                | UShr
                | SShr
                | IEq
                | INe
                | SLt
                | SLe
                | ULt
                | ULe
                | Select
                | Construct
                | Splat
                | Extract
                | Insert
                | Shuffle
                | SConvert
                | UConvert
                | FConvert
        ) || inst.op == Bitcast
            && [inst.ty, self.b.type_of(self.b.func.args(value)[0])]
                .iter()
                .all(|ty| ty.element().is_some_and(|it| it.is_int()));
        let depth = depth.checked_sub(1).filter(|_| is_allowed)?;
        let args = self.b.func.args(value).to_vec();
        let args = args.into_iter().map(|arg| self.specialised_within(arg, depth)).collect::<Option<Vec<_>>>()?;
        let global =
            *self.s.interface.spec_expressions.entry((inst.op, inst.ty, inst.imm, args.clone())).or_insert_with(|| {
                let kind = GlobalKind::SpecExpression { op: inst.op, args, imm: inst.imm };
                Value::global(self.b.cx.add_global(Global::new("", inst.ty, kind, self.b.loc)))
            });
        Some(global)
    }
}
