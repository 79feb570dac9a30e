//! Statements and local variables.

use chiaro_front::cases::Arms;
use chiaro_hlsl_decl::{Modifiers, Ty};
use chiaro_ir::{Flags, Label, Op, Type, Value};
use chiaro_source::{Limit, Result};

use super::Lowerer;
use super::flatten::Assembly;
use crate::hir::{ExprId, Local, LocalId, Loop, StmtId, StmtKind, Switch};

impl Lowerer<'_, '_, '_> {
    /// Whether a local is a variable in the IR. One that keeps its first value is just that value.
    pub(super) fn has_memory(&self, local: LocalId) -> bool {
        let local = &self.hir[local];
        local.written || local.modifiers.contains(Modifiers::OUT) || self.is_aggregate(local.ty)
    }

    pub(super) fn local(&self, local: LocalId) -> Value {
        self.locals[(local.0 - self.first_local) as usize]
    }

    pub(super) fn bind(&mut self, local: LocalId, value: Value) {
        self.locals[(local.0 - self.first_local) as usize] = value;
        if self.unit.options.debug_info {
            let (&Local { name, ty, span, .. }, position) = (&self.hir[local], local.0 - self.first_local + 1);
            let (ty, parameter) = (self.ir_type(ty), if position <= self.parameters { position } else { 0 });
            self.b.describe(self.unit.names.text(name), ty, span.loc(), parameter, value);
        }
    }

    /// Brings a local into being, with an operand as its first value.
    pub(super) fn declare(&mut self, local: LocalId, first: Option<Value>) {
        let (ty, is_precise) = (self.hir[local].ty, self.hir[local].modifiers.contains(Modifiers::PRECISE));
        let first = first.map(|value| if is_precise { self.precise(value) } else { value });
        if !self.has_memory(local) {
            return self.bind(local, first.unwrap_or(Value::ABSENT));
        }
        self.b.flags.set(Flags::PRECISE, is_precise);
        let variable = self.temporary(ty);
        self.b.flags -= Flags::PRECISE;
        self.bind(local, variable);
        if let Some(first) = first {
            self.store_operand(variable, first, ty);
        }
    }

    /// Stores a variable's first value.
    pub(super) fn initialise(&mut self, target: Value, init: ExprId, modifiers: Modifiers) -> Result<()> {
        let assembly = match self.assembled(init)? {
            Assembly::Whole(value) if modifiers.contains(Modifiers::PRECISE) => Assembly::Whole(self.precise(value)),
            other => other,
        };
        self.store_assembly(target, assembly);
        Ok(())
    }

    pub(super) fn statement(&mut self, id: StmtId) -> Result<()> {
        let hir = self.hir;
        if !self.b.is_reachable() {
            return Ok(());
        }
        self.b.loc = hir[id].span.loc();
        self.unit.budget.check(Limit::Instructions, self.b.func.insts.len() as u64, hir[id].span)?;
        match hir[id].kind {
            StmtKind::Expr(expr) => self.discard(expr)?,
            // A ray query that starts as another is that one.
            StmtKind::Declare(local, Some(init)) if self.is_query(hir[local].ty) => {
                let query = self.operand(init)?;
                self.bind(local, query);
            }
            StmtKind::Declare(local, init) if self.has_memory(local) => {
                // A switch declares the variables that its cases share.
                if self.local(local) == Value::ABSENT {
                    self.declare(local, None);
                }
                init.map_or(Ok(()), |init| self.initialise(self.local(local), init, hir[local].modifiers))?;
            }
            StmtKind::Declare(local, init) => {
                let first = init.map(|init| self.value(init)).transpose()?;
                self.declare(local, first);
            }
            StmtKind::InitialiseOnce(global) => self.initialise_once(global)?,
            StmtKind::Block(list) => hir.stmts(list).iter().try_for_each(|&statement| self.statement(statement))?,
            StmtKind::If { condition, then, otherwise, hints } => {
                let condition = self.value(condition)?;
                self.b.begin_if(condition, hints);
                self.statement(then)?;
                self.b.next_arm(&[]);
                otherwise.map_or(Ok(()), |otherwise| self.statement(otherwise))?;
                self.b.end(&[]);
            }
            StmtKind::Loop(ref repeated) => self.repeat(repeated)?,
            StmtKind::Switch(ref switch) => self.switch(switch)?,
            StmtKind::Break => self.leave(self.break_to),
            StmtKind::Continue => self.leave(self.continue_to),
            StmtKind::Return(value) => self.return_from_function(value)?,
            StmtKind::Discard => {
                let always = self.b.bool(true);
                self.b.op(Op::Discard, Type::VOID, &[always]);
            }
        }
        Ok(())
    }

    fn leave(&mut self, construct: Option<Label>) {
        self.b.exit(construct.expect("the checker refuses stray jumps"), &[]);
    }

    fn return_from_function(&mut self, value: Option<ExprId>) -> Result<()> {
        let mut result = None;
        match value.map(|value| (value, self.hir[value].ty)) {
            None => {}
            Some((value, Ty::VOID)) => self.discard(value)?,
            Some((value, ty)) if self.is_aggregate(ty) => self.initialise(self.result, value, Modifiers::empty())?,
            Some((value, _)) => {
                let value = self.value(value)?;
                result = Some(if self.precise_result { self.precise(value) } else { value });
            }
        }
        self.b.terminate(Op::Return, result.as_slice());
        Ok(())
    }

    fn repeat(&mut self, repeated: &Loop) -> Result<()> {
        let limit = repeated.unroll_limit.map(|limit| self.b.u32(limit));
        let (label, _) = self.b.begin_loop(&[], repeated.hints, limit);
        if repeated.tests_first {
            self.test(repeated, label)?;
        }
        let body = repeated.has_continue.then(|| self.b.begin_scope());
        let outer = (self.break_to.replace(label), std::mem::replace(&mut self.continue_to, body));
        self.statement(repeated.body)?;
        (self.break_to, self.continue_to) = outer;
        if body.is_some() {
            self.b.end(&[]);
        }
        if self.b.is_reachable() {
            repeated.step.map_or(Ok(()), |step| self.discard(step))?;
            if !repeated.tests_first {
                self.test(repeated, label)?;
            }
        }
        self.b.continue_loop(label, &[]);
        self.b.end(&[]);
        Ok(())
    }

    /// Leaves a loop unless its condition holds.
    fn test(&mut self, repeated: &Loop, label: Label) -> Result<()> {
        repeated.declaration.map_or(Ok(()), |declaration| self.statement(declaration))?;
        let Some(condition) = repeated.condition else { return Ok(()) };
        let condition = self.value(condition)?;
        let known = self.b.cx.constants.bits(condition);
        if known.is_none() {
            self.b.begin_if(condition, Flags::empty());
            self.b.next_arm(&[]);
            self.b.exit(label, &[]);
            self.b.end(&[]);
        } else if known == Some(0) {
            self.b.exit(label, &[]);
        }
        Ok(())
    }

    fn switch(&mut self, switch: &Switch) -> Result<()> {
        let selector = self.value(switch.selector)?;
        for &local in &switch.shared_locals {
            self.declare(local, None);
        }
        let outer = self.break_to;
        let mut arms = Arms::plan(selector, switch.hints, &switch.groups);
        while let Some((&body, label)) = arms.next_group(self.b, self.unit.budget)? {
            self.break_to = Some(label);
            self.statement(body)?;
        }
        self.break_to = outer;
        Ok(())
    }
}
