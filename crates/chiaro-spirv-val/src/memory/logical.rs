//! Logical pointers: which instructions can make and take them, and where variable pointers can lead.

use crate::facts::{FIRST_EXTENSION, Facts, Form, Holds, Site, Type, declares_variable};
use crate::operations::part;
use chiaro_spirv_words::op::*;
use chiaro_spirv_words::{Instruction, capability};
use rustc_hash::FxHashMap;

pub fn check_result(at: Site) {
    let allowed = match at.op {
        Variable | AccessChain | InBoundsAccessChain | FunctionParameter | ImageTexelPointer | CopyObject | Undef
        | SpecConstantOp => true,
        Select | Phi | FunctionCall | PtrAccessChain | Load | ConstantNull | Function => {
            at.allows_variable_pointer(at.result().storage())
        }
        opcode => opcode >= FIRST_EXTENSION,
    };
    check!(
        at,
        allowed || at.relaxed_pointers(),
        "Op{} cannot give a logical pointer with this storage class and these capabilities",
        at.name()
    );
}

#[inline]
pub fn check_operand(at: Site, id: u32, ty: &Type) {
    let allowed = match at.op {
        ImageTexelPointer..=InBoundsAccessChain
        | ArrayLength
        | FunctionCall
        | CopyObject
        | ExtInst
        | SpecConstantOp => true,
        AtomicLoad..=AtomicXor | AtomicFlagTestAndSet | AtomicFlagClear | LifetimeStart | LifetimeStop => true,
        ReturnValue | PtrAccessChain | PtrEqual..=PtrDiff | Select | Phi | Variable => {
            at.allows_variable_pointer(ty.storage())
        }
        opcode => opcode >= FIRST_EXTENSION,
    };
    check!(
        at,
        allowed || at.relaxed_pointers(),
        "Op{} cannot take the logical pointer %{id} with its storage class and these capabilities",
        at.name()
    );
}

/// What is known about where a pointer can lead.
#[derive(Clone, Copy, Default, PartialEq)]
struct Origin {
    /// It was chosen at run time.
    variable: bool,
    /// It can be to a matrix's column, or to part of one.
    in_matrix: bool,
    /// It can be to an array of blocks.
    blocks: bool,
    /// The variable that it is into: 0 for none yet, and `SEVERAL` for more than one.
    root: u32,
}

const SEVERAL: u32 = u32::MAX;

impl Origin {
    fn join(self, other: Origin) -> Origin {
        let root = if self.root == 0 || other.root == 0 || self.root == other.root {
            self.root.max(other.root)
        } else {
            SEVERAL
        };
        Origin {
            variable: self.variable | other.variable,
            in_matrix: self.in_matrix | other.in_matrix,
            blocks: self.blocks | other.blocks,
            root,
        }
    }
}

/// A value, the pointers that a function returns, or the pointers stored behind a pointer.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Node {
    Value(u32),
    Contents(u32),
}

/// Follows pointers through calls, choices and variables, and checks those that are chosen at run time.
pub fn check_variable_pointers(facts: &Facts) {
    if !facts.has(capability::VariablePointersStorageBuffer) || facts.relaxed_pointers() || facts.is_physical() {
        return;
    }
    let origins = origins(facts);
    let origin = |id: u32| origins.get(&Node::Value(id)).copied().unwrap_or_default();
    for at in facts.instructions.iter().map(|inst| facts.at(inst)) {
        if matches!(at.op, ArrayLength | UntypedArrayLengthKHR) {
            check!(
                at,
                !origin(at.arg(usize::from(at.op != ArrayLength))).variable,
                "a variable pointer's array has no length"
            );
        }
        if matches!(at.op, Load | Store) && origin(at.arg(0)).variable {
            let data = if at.op == Load { at.result() } else { at.operand(1) };
            check!(at, !data.holds.contains(Holds::MATRIX), "a matrix cannot be reached through a variable pointer");
        }
        let found = origin(at.inst.result);
        if !found.variable || at.op == Function {
            continue;
        }
        let pointee = at.pointee(at.result());
        check!(
            at,
            !found.blocks && !is_block_array(facts, pointee),
            "a variable pointer cannot point to an array of blocks"
        );
        check!(
            at,
            !pointee.holds.contains(Holds::MATRIX) && !found.in_matrix,
            "a variable pointer cannot point to a matrix, into one, or to what holds one"
        );
        let roams = matches!(at.op, Select | Phi) && found.root == SEVERAL;
        check!(
            at,
            !roams || at.has(capability::VariablePointers),
            "without VariablePointers, the pointers must be into one variable"
        );
    }
}

fn origins(facts: &Facts) -> FxHashMap<Node, Origin> {
    let is_pointer = |id: u32| facts.is_logical_pointer(facts.value(id));
    let mut edges: FxHashMap<Node, Vec<Node>> = FxHashMap::default();
    let mut pending = Vec::new();
    let mut function = 0;
    for inst in &facts.instructions {
        let mut flow = |from: Node, to: Node| edges.entry(from).or_default().push(to);
        let mut alias = |from: u32, to: u32| {
            if is_pointer(from) {
                flow(Node::Value(from), Node::Value(to));
                flow(Node::Contents(from), Node::Contents(to));
                flow(Node::Contents(to), Node::Contents(from));
            }
        };
        match inst.opcode {
            Function => function = inst.result,
            ReturnValue => alias(inst.arg(0), function),
            FunctionCall => {
                alias(inst.arg(0), inst.result);
                let after = facts
                    .index_of(inst.arg(0))
                    .filter(|_| facts.def(inst.arg(0)).opcode == Function)
                    .map_or(&[][..], |index| &facts.instructions[index + 1..]);
                let parameters = after
                    .iter()
                    .take_while(|inst| !matches!(inst.opcode, Label | FunctionEnd))
                    .filter(|inst| inst.opcode == FunctionParameter);
                inst.args_from(1)
                    .iter()
                    .zip(parameters)
                    .for_each(|(&argument, parameter)| alias(argument, parameter.result));
            }
            Store if is_pointer(inst.arg(1)) => flow(Node::Value(inst.arg(1)), Node::Contents(inst.arg(0))),
            CopyMemory => flow(Node::Contents(inst.arg(1)), Node::Contents(inst.arg(0))),
            _ if !is_pointer(inst.result) => {}
            Load => flow(Node::Contents(inst.arg(0)), Node::Value(inst.result)),
            Variable | UntypedVariableKHR => {
                facts.ids(inst).for_each(|id| flow(Node::Value(id), Node::Contents(inst.result)))
            }
            _ => facts.ids(inst).for_each(|id| alias(id, inst.result)),
        }
        if is_pointer(inst.result) {
            let variable = matches!(
                inst.opcode,
                Select | Phi | FunctionCall | PtrAccessChain | UntypedPtrAccessChainKHR | Load | ConstantNull
            );
            let root = if declares_variable(inst.opcode) { inst.result } else { 0 };
            let blocks = root != 0 && is_block_array(facts, facts.data_type(inst));
            pending.push((
                Node::Value(inst.result),
                Origin { variable, in_matrix: enters_matrix(facts, inst), blocks, root },
            ));
        }
    }
    let mut origins: FxHashMap<Node, Origin> = FxHashMap::default();
    while let Some((node, mut more)) = pending.pop() {
        more.blocks &= !matches!(node, Node::Value(id) if !chain(facts, facts.def(id)).1.is_empty());
        let known = origins.entry(node).or_default();
        if known.join(more) != *known {
            *known = known.join(more);
            pending.extend(edges.get(&node).into_iter().flatten().map(|&next| (next, *known)));
        }
    }
    origins
}

fn is_block_array(facts: &Facts, ty: &Type) -> bool {
    ty.is_array() && facts.is_block(facts.innermost(ty))
}

/// The type that an access chain starts from, and its indexes. Other instructions have no indexes.
fn chain<'a>(facts: &'a Facts, inst: &Instruction<'a>) -> (&'a Type<'a>, &'a [u32]) {
    match inst.opcode {
        AccessChain | InBoundsAccessChain => (facts.pointee(facts.value(inst.arg(0))), inst.args_from(1)),
        PtrAccessChain => (facts.pointee(facts.value(inst.arg(0))), inst.args_from(2)),
        UntypedAccessChainKHR | UntypedInBoundsAccessChainKHR => (facts.ty(inst.arg(0)), inst.args_from(2)),
        UntypedPtrAccessChainKHR => (facts.ty(inst.arg(0)), inst.args_from(3)),
        _ => (facts.ty(0), &[]),
    }
}

fn enters_matrix(facts: &Facts, inst: &Instruction) -> bool {
    let (mut ty, indexes) = chain(facts, inst);
    indexes.iter().any(|&index| {
        let next = part(facts, ty, facts.integer(index).unwrap_or(0));
        std::mem::replace(&mut ty, next).form == Form::MATRIX
    })
}
