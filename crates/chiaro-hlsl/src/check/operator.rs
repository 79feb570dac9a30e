//! The built-in operators.

use chiaro_hlsl_decl::{Base, Cost, Ty, Version};
use chiaro_pp::TokenKind;
use chiaro_source::{Result, Span};

use crate::hir::{BinaryOp, ExprFlags, ExprId, ExprKind, UnaryOp};
use crate::reader::Reader;

const CHANGES: ExprFlags = ExprFlags::EFFECTS.union(ExprFlags::COSTLY).union(ExprFlags::ASSIGNS);

/// The tallest arm that is evaluated whatever the condition says, when doing so cannot be observed.
const EAGER_DEPTH: u16 = 4;

/// The shape in which two numeric operands meet: a scalar spreads, and otherwise the larger is cut.
fn common_shape(left: Ty, right: Ty) -> Option<Ty> {
    let base = left.base()?;

    match (left.size(), right.size()) {
        (_, 1) => Some(left),
        (1, _) => Some(right),
        _ if left.is_matrix() && right.is_matrix() => {
            Some(Ty::matrix(base, left.rows().min(right.rows()), left.columns().min(right.columns())))
        }
        _ if Cost::of_shapes(right, left).is_some() => Some(left),
        _ => Cost::of_shapes(left, right).map(|_| right),
    }
}

impl Reader<'_> {
    /// The numeric type that an operand counts as, and its base.
    #[inline]
    fn operand_type(&self, operand: ExprId, allow_scoped: bool, at: Span) -> Result<(Ty, Base)> {
        let own = self.hir[operand].ty;
        own.base().map_or_else(|| self.enum_type(own, allow_scoped, at), |base| Ok((own, base)))
    }

    #[cold]
    fn enum_type(&self, own: Ty, allow_scoped: bool, at: Span) -> Result<(Ty, Base)> {
        let ty = self.unit.types.promoted(own);
        match ty.base() {
            Some(base) if allow_scoped || self.unit.types.as_enum(own).is_some_and(|it| !it.scoped) => Ok((ty, base)),
            _ => bail!(at, "expected a scalar, a vector or a matrix, not '{}'", self.describe(own)),
        }
    }

    #[inline(always)]
    fn meet(&self, left: Ty, right: Ty, at: Span) -> Result<Ty> {
        if left == right || right.is_scalar() { Ok(left) } else { self.meet_shapes(left, right, at) }
    }

    fn meet_shapes(&self, left: Ty, right: Ty, at: Span) -> Result<Ty> {
        match common_shape(left, right) {
            Some(shape) => Ok(shape),
            None => {
                bail!(at, "the operands' types '{}' and '{}' do not match", self.describe(left), self.describe(right))
            }
        }
    }

    /// Converts an operand to a numeric type that an operator has chosen.
    #[inline(always)]
    fn operand(&mut self, value: ExprId, to: Ty) -> Result<ExprId> {
        match self.hir[value].ty.is_numeric() {
            true => self.convert(value, to),
            false => self.converted(value, to, self.hir[value].span),
        }
    }

    /// The base that an operator works in.
    #[inline(always)]
    fn work_base(&self, op: BinaryOp, left: Base, right: Base, at: Span) -> Result<Base> {
        use BinaryOp::*;
        let promoted = |base| if base == Base::Bool { Base::Int } else { base };
        let base = match op {
            And | Or | Xor | Shl | Shr if left.is_float() || right.is_float() => {
                bail!(at, "int or unsigned int type required")
            }
            LogicalAnd | LogicalOr => Base::Bool,
            Shl | Shr if !left.is_literal() => promoted(left),
            Shl | Shr if !right.is_literal() && right != Base::Uint => Base::Int,
            Equal | NotEqual => self.unit.common_base(left, right),
            _ => promoted(self.unit.common_base(left, right)),
        };
        if matches!(op, Div | Rem) && self.unit.types.scalar(base) == chiaro_ir::Scalar::MinI16 {
            bail!(at, "signed division is not supported on minimum-precision types; cast to int");
        }
        Ok(base)
    }

    pub fn binary(&mut self, op: BinaryOp, left: ExprId, right: ExprId, at: Span) -> Result<ExprId> {
        let (left_ty, right_ty) = (self.hir[left].ty, self.hir[right].ty);
        let (Some(left_base), Some(right_base)) = (left_ty.base(), right_ty.base()) else {
            return self.binary_on_enums(op, left, right, at);
        };
        let ty = self.meet(left_ty, right_ty, at)?.with_base(self.work_base(op, left_base, right_base, at)?);
        self.binary_in(ty, op, left, (right, right_base), at)
    }

    #[inline(never)]
    fn binary_on_enums(&mut self, op: BinaryOp, left: ExprId, right: ExprId, at: Span) -> Result<ExprId> {
        let own = self.hir[left].ty;
        let is_one_enum = own == self.hir[right].ty;
        let compares_enums = is_one_enum && op.is_comparison();
        let (left_ty, left_base) = self.operand_type(left, compares_enums, at)?;
        let (right_ty, right_base) = self.operand_type(right, compares_enums, at)?;
        let shape = self.meet(left_ty, right_ty, at)?;
        // An enum that meets another type gives way to it, as a literal does.
        let is_weak = |operand: ExprId, base: Base| {
            !is_one_enum && !op.is_shift() && !self.hir[operand].ty.is_numeric() && base.rank() <= 32
        };
        let weak = [is_weak(left, left_base), is_weak(right, right_base)];
        let [first, second] = [(weak[0], left_base), (weak[1], right_base)]
            .map(|(is_weak, base)| if is_weak { Base::LiteralInt } else { base });
        let base = self.work_base(op, first, second, at)?;
        let ty = shape.with_base(if weak.contains(&true) { base.concrete() } else { base });
        let value = self.binary_in(ty, op, left, (right, right_base), at)?;
        if is_one_enum && !compares_enums && base != Base::Bool { self.converted(value, own, at) } else { Ok(value) }
    }

    /// An operator that works in a type, which a comparison makes concrete unless it is constant.
    #[inline(always)]
    fn binary_in(
        &mut self,
        ty: Ty,
        op: BinaryOp,
        left: ExprId,
        (right, right_base): (ExprId, Base),
        at: Span,
    ) -> Result<ExprId> {
        if matches!(op, BinaryOp::LogicalAnd | BinaryOp::LogicalOr) && self.since(Version::V2021) {
            return self.short_circuit(op, left, right, ty, at);
        }
        let (ty, result) = match op.is_comparison() {
            false => (ty, ty),
            true if (self.hir[left].flags & self.hir[right].flags).contains(ExprFlags::CONSTANT) => {
                (ty, ty.with_base(Base::Bool))
            }
            true => (ty.concrete(), ty.with_base(Base::Bool)),
        };
        let (left, right) = (self.operand(left, ty)?, self.right_operand(op, right, right_base, ty)?);
        self.derived(ExprKind::Binary(op, left, right), result, &[left, right], at)
    }

    /// A shift's count keeps its own width.
    #[inline(always)]
    fn right_operand(&mut self, op: BinaryOp, value: ExprId, base: Base, ty: Ty) -> Result<ExprId> {
        self.operand(value, if op.is_shift() && base.rank() > 0 { ty.with_base(base) } else { ty })
    }

    fn is_cheap(&self, value: ExprId) -> bool {
        let value = &self.hir[value];
        value.flags.contains(ExprFlags::CONSTANT)
            || !value.flags.intersects(ExprFlags::EFFECTS | ExprFlags::COSTLY) && value.depth <= EAGER_DEPTH
    }

    #[inline(never)]
    fn short_circuit(&mut self, op: BinaryOp, left: ExprId, right: ExprId, ty: Ty, at: Span) -> Result<ExprId> {
        let is_or = op == BinaryOp::LogicalOr;
        if ty.size() > 1 {
            let instead = if is_or { "or" } else { "and" };
            bail!(at, "the operands of a short-circuiting operator must be scalar; use '{instead}' for other types");
        }
        let (left, right) = (self.operand(left, Ty::BOOL)?, self.operand(right, Ty::BOOL)?);
        let kind = if self.is_cheap(right) {
            ExprKind::Binary(op, left, right)
        } else {
            let settled = self.literal(ExprKind::Int(is_or.into()), Ty::BOOL, at);
            let (if_true, if_false) = if is_or { (settled, right) } else { (right, settled) };
            ExprKind::Conditional { condition: left, if_true, if_false, lazy: true }
        };
        self.derived(kind, Ty::BOOL, &[left, right], at)
    }

    pub fn conditional(&mut self, condition: ExprId, if_true: ExprId, if_false: ExprId, at: Span) -> Result<ExprId> {
        let (mut test, _) = self.operand_type(condition, false, at)?;
        if test.size() == 1 {
            test = Ty::BOOL;
        } else if self.since(Version::V2021) {
            bail!(at, "the condition of a short-circuiting '?:' must be scalar; use 'select' for other types");
        }
        let (first, second) = (self.hir[if_true].ty, self.hir[if_false].ty);
        let is_object = self.unit.types.as_object(first).is_some() && self.unit.implicit_cost(second, first).is_some();
        let ty = if test.is_scalar() && (is_object || first == second && !first.is_numeric()) {
            first
        } else {
            let ((first, first_base), (second, second_base)) =
                (self.operand_type(if_true, false, at)?, self.operand_type(if_false, false, at)?);
            self.meet(self.meet(first, second, at)?, test, at)?
                .with_base(self.unit.common_base(first_base, second_base))
        };
        let condition = self.operand(condition, if test.is_scalar() { test } else { ty.with_base(Base::Bool) })?;
        let (if_true, if_false) = (self.operand(if_true, ty)?, self.operand(if_false, ty)?);
        let in_memory = ty == Ty::VOID || self.unit.types.is_aggregate(ty);
        // Before HLSL 2021 both arms run, but for a scalar that a constant chooses.
        let picks_first =
            self.since(Version::V2021) || ty.is_scalar() && self.hir[condition].flags.contains(ExprFlags::CONSTANT);
        let lazy = in_memory || picks_first && !(self.is_cheap(if_true) && self.is_cheap(if_false));
        self.derived(
            ExprKind::Conditional { condition, if_true, if_false, lazy },
            ty,
            &[condition, if_true, if_false],
            at,
        )
    }

    /// `select` between two literals, which stays a literal as `?:` does.
    pub fn select_literal(&mut self, args: &[ExprId], at: Span) -> Result<Option<ExprId>> {
        let &[condition, if_true, if_false] = args else { return Ok(None) };
        let [test, first, second] = [condition, if_true, if_false].map(|arg| self.hir[arg].ty);
        let are_literals = [first, second].iter().all(|ty| ty.is_literal() && ty.is_scalar());
        let Some((first, second)) = first.base().zip(second.base()).filter(|_| are_literals && test.is_numeric())
        else {
            return Ok(None);
        };
        let (condition, ty) =
            (self.convert(condition, test.with_base(Base::Bool))?, test.with_base(first.common(second)));
        let (if_true, if_false) = (self.convert(if_true, ty)?, self.convert(if_false, ty)?);
        let kind = ExprKind::Conditional { condition, if_true, if_false, lazy: false };
        self.derived(kind, ty, &[condition, if_true, if_false], at).map(Some)
    }

    pub fn unary(&mut self, operator: TokenKind, operand: ExprId, at: Span) -> Result<ExprId> {
        let (ty, base) = self.operand_type(operand, false, at)?;
        let is_narrow_enum = !self.hir[operand].ty.is_numeric() && base.rank() <= 32;
        let promoted = if base == Base::Bool || is_narrow_enum { ty.with_base(Base::Int) } else { ty };
        let (op, ty) = match operator {
            TokenKind::PlusPlus | TokenKind::MinusMinus => return self.step(operator, operand, false, at),
            TokenKind::Plus => return self.derived(ExprKind::Convert(operand), promoted, &[operand], at),
            TokenKind::Minus => (UnaryOp::Negate, promoted),
            TokenKind::Bang => (UnaryOp::Not, ty.with_base(Base::Bool)),
            _ if base.is_float() => bail!(at, "int or unsigned int type required"),
            _ => (UnaryOp::Not, promoted),
        };
        let operand = self.operand(operand, ty)?;
        self.derived(ExprKind::Unary(op, operand), ty, &[operand], at)
    }

    /// `++` or `--`.
    pub fn step(&mut self, operator: TokenKind, place: ExprId, gives_old: bool, at: Span) -> Result<ExprId> {
        if self.hir[place].ty.base().is_none_or(|base| base == Base::Bool) {
            bail!(at, "'{}' cannot be applied to '{}'", operator.spelling(), self.describe(self.hir[place].ty));
        }
        let one = self.literal(ExprKind::Int(1), Ty::scalar(Base::LiteralInt), at);
        self.update(
            if operator == TokenKind::PlusPlus { BinaryOp::Add } else { BinaryOp::Sub },
            place,
            one,
            gives_old,
            at,
        )
    }

    /// `place op= value`.
    pub fn update(&mut self, op: BinaryOp, place: ExprId, value: ExprId, gives_old: bool, at: Span) -> Result<ExprId> {
        let ty = self.hir[place].ty;
        let ((shape, left), (_, right)) = (self.operand_type(place, false, at)?, self.operand_type(value, false, at)?);
        self.write_to(place, at)?;
        if left == Base::Bool && !matches!(op, BinaryOp::And | BinaryOp::Or | BinaryOp::Xor) {
            bail!(at, "this operator cannot be used with a bool l-value");
        }
        let work = shape.with_base(self.work_base(op, left, right, at)?);
        let value = self.right_operand(op, value, right, work)?;
        let update = self.derived(ExprKind::Update { op, place, value, work, gives_old }, ty, &[place, value], at)?;
        Ok(self.flagged(update, if gives_old { CHANGES } else { CHANGES | ExprFlags::PLACE }))
    }

    pub fn assign(&mut self, place: ExprId, value: ExprId, at: Span) -> Result<ExprId> {
        self.write_to(place, at)?;
        let ty = self.hir[place].ty;
        let value = self.convert_for(value, ty, self.hir[place].flags.contains(ExprFlags::COHERENT))?;
        let assignment = self.derived(ExprKind::Assign(place, value), ty, &[place, value], at)?;
        Ok(self.flagged(assignment, CHANGES | ExprFlags::PLACE))
    }
}
