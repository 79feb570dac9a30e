//! Opening, leaving and closing constructs.

use smallvec::SmallVec;

use super::Builder;
use crate::{Flags, Op, Type, Value};

/// An open construct.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label(u32);

pub(super) struct Open {
    /// Absent if the construct is unreachable, and so is not being built.
    head: Value,
    arm: Value,
    exited: bool,
}

impl Builder<'_> {
    pub fn is_reachable(&self) -> bool {
        self.reachable
    }

    /// The head of an open construct; absent if it is unreachable.
    pub fn head(&self, label: Label) -> Value {
        self.open[label.0 as usize].head
    }

    /// Opens an `if` and its first arm.
    pub fn begin_if(&mut self, condition: Value, hints: Flags) -> Label {
        self.begin(Op::If, hints, &[condition], &[])
    }

    /// Opens a `switch` and its first arm. The last arm must be the default, and has no cases.
    pub fn begin_switch(&mut self, selector: Value, hints: Flags, cases: &[Value]) -> Label {
        self.begin(Op::Switch, hints, &[selector], cases)
    }

    pub fn begin_scope(&mut self) -> Label {
        self.begin(Op::Scope, Flags::empty(), &[], &[])
    }

    /// Opens a loop and gives its parameters.
    pub fn begin_loop(
        &mut self,
        initial: &[Value],
        hints: Flags,
        unroll_limit: Option<Value>,
    ) -> (Label, SmallVec<[Value; 4]>) {
        let label = self.begin(Op::Loop, hints, initial, unroll_limit.as_slice());
        let types: SmallVec<[Type; 4]> = initial.iter().map(|&value| self.type_of(value)).collect();
        (label, self.markers(Op::Param, &types))
    }

    fn begin(&mut self, op: Op, hints: Flags, args: &[Value], arm_args: &[Value]) -> Label {
        let (mut head, mut arm) = (Value::ABSENT, Value::ABSENT);
        if self.reachable {
            head = self.func.push(op, hints, Type::VOID, args, 0, self.loc);
            arm = self.func.push(Op::Arm, Flags::empty(), Type::VOID, arm_args, 0, self.loc);
        }
        self.open.push(Open { head, arm, exited: false });
        Label(self.open.len() as u32 - 1)
    }

    /// Opens the next arm of the innermost construct. An arm that runs off its end exits with no values.
    pub fn next_arm(&mut self, cases: &[Value]) {
        if let Some(arm) = self.close_arm(Op::Arm, cases, 0) {
            self.open.last_mut().expect("a construct is open").arm = arm;
            self.reachable = true;
        }
    }

    /// Closes the innermost construct and gives its results. An `if` with one arm gets an empty second.
    pub fn end(&mut self, results: &[Type]) -> SmallVec<[Value; 4]> {
        let &Open { head, arm, .. } = self.open.last().expect("a construct is open");
        if self.func.definition(head).is_some_and(|inst| inst.op == Op::If) && arm.index() == head.index() + 1 {
            self.next_arm(&[]);
        }
        let end = self.close_arm(Op::End, &[], head.index() as u32);
        let exited = self.open.pop().is_some_and(|open| open.exited);
        if let Some(end) = end {
            self.func.insts[head.index()].imm = end.index() as u32;
            self.reachable = true;
            if !exited {
                self.terminate(Op::Unreachable, &[]);
            }
        }
        self.markers(Op::Result, results)
    }

    /// Closes the innermost construct, a reachable scope, by erasing its markers, so that what it holds stays in scope.
    /// Its only exit, if it has one, must be the last instruction.
    pub fn dissolve(&mut self) {
        let Open { head, arm, exited } = self.open.pop().expect("a construct is open");
        self.func.erase(head);
        self.func.erase(arm);
        if exited {
            self.func.insts.pop();
            self.reachable = true;
        }
    }

    /// Ends the innermost arm with the marker that follows it.
    fn close_arm(&mut self, marker: Op, args: &[Value], imm: u32) -> Option<Value> {
        let innermost = Label(self.open.len() as u32 - 1);
        let arm = self.open[innermost.0 as usize].arm.present()?;
        self.exit(innermost, &[]);
        self.numbered.forget_from(arm);
        let next = self.func.push(marker, Flags::empty(), Type::VOID, args, imm, self.loc);
        self.func.insts[arm.index()].imm = next.index() as u32;
        Some(next)
    }

    fn markers(&mut self, op: Op, types: &[Type]) -> SmallVec<[Value; 4]> {
        let marker = |(position, &ty)| match self.reachable {
            true => self.func.push(op, Flags::empty(), ty, &[], position as u32, self.loc),
            false => self.cx.constants.undef(ty),
        };
        types.iter().enumerate().map(marker).collect()
    }

    /// Leaves a construct. Gives the `exit` if it is reachable, so that its operands can be set later.
    pub fn exit(&mut self, label: Label, values: &[Value]) -> Option<Value> {
        self.open[label.0 as usize].exited |= self.reachable;
        self.terminate_imm(Op::Exit, values, self.head(label).index() as u32)
    }

    /// Starts a loop's next turn. Gives the `continue` if it is reachable.
    pub fn continue_loop(&mut self, label: Label, values: &[Value]) -> Option<Value> {
        self.terminate_imm(Op::Continue, values, self.head(label).index() as u32)
    }

    /// Ends the region with a terminator that names no construct.
    pub fn terminate(&mut self, op: Op, args: &[Value]) {
        self.terminate_imm(op, args, 0);
    }

    fn terminate_imm(&mut self, op: Op, args: &[Value], imm: u32) -> Option<Value> {
        std::mem::take(&mut self.reachable).then(|| self.func.push(op, Flags::empty(), Type::VOID, args, imm, self.loc))
    }

    /// The index at which the innermost region starts.
    pub(super) fn region_start(&self) -> usize {
        self.open.last().map_or(0, |open| open.arm.index())
    }
}
