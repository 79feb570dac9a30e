//! `case` labels inside an `if`. The switch enters the outermost statement around such a label, and tests of the selector
//! steer from there. With no loop between them, a selector that matches the label can have come no other way.

use chiaro_front::Tokens;
use chiaro_front::cases::Group;
use chiaro_hlsl_decl::{Modifiers, Ty};
use chiaro_ir::Flags;
use chiaro_source::{Limit, Result, Span, Symbol};

use crate::hir::{Add, BinaryOp, Expr, ExprFlags, ExprId, ExprKind, StmtId, StmtKind, UnaryOp};
use crate::reader::Reader;

pub struct InnerLabel {
    /// `None` is the default.
    pub value: Option<i64>,
    /// Whether the switch jumped to it. It is filled in when the switch ends.
    test: ExprId,
    pub span: Span,
}

impl Reader<'_> {
    pub fn labelled_statement(&mut self) -> Result<StmtId> {
        let (value, span) = self.label()?;
        self.within(self.unit.budget.check(Limit::Nesting, self.inner_labels.len() as u64, span))?;
        let test = self.varying_leaf(ExprKind::Int(0), Ty::BOOL, span);
        self.inner_labels.push(InnerLabel { value, test, span });
        self.nested(Self::statement)
    }

    fn varying_leaf(&mut self, kind: ExprKind, ty: Ty, span: Span) -> ExprId {
        self.hir.add(Expr { kind, ty, flags: ExprFlags::empty(), depth: 0, span })
    }

    fn any_of(&mut self, tests: Vec<ExprId>) -> Result<ExprId> {
        let never = self.literal(ExprKind::Int(0), Ty::BOOL, self.span());
        tests.into_iter().try_fold(never, |any, test| self.binary(BinaryOp::LogicalOr, any, test, self.span()))
    }

    fn none_of(&mut self, tests: Vec<ExprId>) -> Result<ExprId> {
        let any = self.any_of(tests)?;
        self.derived(ExprKind::Unary(UnaryOp::Not, any), Ty::BOOL, &[any], self.span())
    }

    fn tests_from(&self, first: usize) -> Vec<ExprId> {
        self.inner_labels[first..].iter().map(|label| label.test).collect()
    }

    /// A statement that the labels from `first` on jump over.
    pub fn skipped_by_labels(&mut self, then: StmtId, first: usize) -> Result<StmtId> {
        let condition = self.none_of(self.tests_from(first))?;
        let guarded = StmtKind::If { condition, then, otherwise: None, hints: Flags::empty() };
        Ok(self.stmt(guarded, true, self.hir[then].span))
    }

    /// The condition of an `if` whose arms hold labels. A jump to one does not evaluate it.
    pub fn steered_by_labels(&mut self, condition: ExprId, first: usize, first_in_else: usize) -> Result<ExprId> {
        let all = self.tests_from(first);
        let in_then = self.any_of(all[..first_in_else - first].to_vec())?;
        let jumped = self.any_of(all)?;
        let kind = ExprKind::Conditional { condition: jumped, if_true: in_then, if_false: condition, lazy: true };
        self.derived(kind, Ty::BOOL, &[jumped, in_then, condition], self.hir[condition].span)
    }

    /// Fills in the labels' tests. The selector becomes a variable, whose declaration this gives.
    pub fn settle_labels(
        &mut self,
        labels: &[InnerLabel],
        groups: &[Group<StmtId>],
        selector: &mut ExprId,
    ) -> Result<StmtId> {
        let Expr { ty, span, .. } = self.hir[*selector];
        let local = self.add_local(Symbol::EMPTY, ty, Modifiers::CONST, span);
        let declaration = self.stmt(StmtKind::Declare(local, Some(*selector)), true, span);
        *selector = self.varying_leaf(ExprKind::Local(local), ty, span);
        let equals = |this: &mut Self, bits| {
            let value = this.literal(ExprKind::Int(bits), ty, span);
            this.binary(BinaryOp::Equal, *selector, value, span)
        };
        for label in labels {
            let test = match label.value {
                Some(value) => equals(self, self.case_bits(ty, value))?,
                None => {
                    let others = groups.iter().flat_map(|group| &group.values).map(|&bits| equals(self, bits));
                    let others = others.collect::<Result<_>>()?;
                    self.none_of(others)?
                }
            };
            self.hir[label.test].kind = self.hir[test].kind;
        }
        Ok(declaration)
    }
}
