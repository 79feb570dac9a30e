//! Turns small branches into selects, and drops loop parameters that never change.

use chiaro_ir::{Context, Flags, Function, Op, Value};

use crate::conditions::settle_conditions;
use crate::cost::{can_speculate, cost};
use crate::tree::after;
use crate::{Rewriter, Tree};

/// The most that both arms of a branch, and its selects, may cost for it to be flattened unasked.
const MAX_FLATTENED_COST: u32 = 16;
/// The most selects that a branch may become, if its paths could instead meet where others do.
const MAX_AVOIDABLE_SELECTS: u32 = 4;

/// What is known of the arms of an open construct.
struct Arms {
    head: Value,
    /// `None` once they hold something that must stay conditional.
    cost: Option<u32>,
    discards: bool,
}

/// Always rebuilds the function, so that every rule of the builder has seen it.
pub(crate) fn flatten_branches(cx: &mut Context, func: &mut Function, inexact: bool) {
    settle_conditions(cx, func);
    rebuild(cx, func, &find_flattened(cx, func), loop_tree(func), inexact);
}

/// As [`flatten_branches`], for a function that every rule has seen already. Gives whether there was anything to do.
pub(crate) fn flatten_if_any(cx: &mut Context, func: &mut Function) -> bool {
    let (settled, flattened, tree) = (settle_conditions(cx, func), find_flattened(cx, func), loop_tree(func));
    let is_fixed = |tree, value| func.inst(value).op == Op::Param && fixed_value(func, tree, value).is_some();
    let has_work = settled
        || flattened.contains(&true)
        || tree.as_ref().is_some_and(|tree| func.values().any(|value| is_fixed(tree, value)));
    if has_work {
        rebuild(cx, func, &flattened, tree, true);
    }
    has_work
}

fn loop_tree(func: &Function) -> Option<Tree> {
    func.insts.iter().any(|inst| inst.op == Op::Loop).then(|| Tree::new(func))
}

/// The value of a loop's parameter, if it never changes.
fn fixed_value(func: &Function, tree: &Tree, param: Value) -> Option<Value> {
    let mut others = tree.incoming(func, param).filter(|&incoming| incoming != param);
    others.next().filter(|&initial| others.all(|other| other == initial))
}

fn rebuild(cx: &mut Context, func: &mut Function, flattened: &[bool], tree: Option<Tree>, inexact: bool) {
    let mut r = Rewriter::new(cx, func, inexact);
    // The open branches that are being flattened. Nothing else opens inside one.
    let mut open: Vec<Value> = Vec::new();
    while let Some(value) = r.advance() {
        match (func.inst(value).op, open.last()) {
            (Op::If, _) if flattened[value.index()] => open.push(value),
            (Op::Arm | Op::Exit, Some(_)) => {}
            (Op::Discard, Some(&head)) => {
                let mut taken = r.get(func.args(head)[0]);
                if value.index() > func.inst(after(head, 1)).imm as usize {
                    taken = r.b.apply(Op::Not, &[taken]);
                }
                let condition = r.b.apply(Op::And, &[taken, r.get(func.args(value)[0])]);
                r.b.op(Op::Discard, func.inst(value).ty, &[condition]);
            }
            (Op::End, Some(&head)) => {
                open.pop();
                let exit_before = |marker: u32| func.args(Value::inst(marker - 1));
                let (firsts, seconds) = (exit_before(func.inst(after(head, 1)).imm), exit_before(func.inst(head).imm));
                for (result, (&first, &second)) in func.results(head).zip(firsts.iter().zip(seconds)) {
                    let selected = r.b.select(r.get(func.args(head)[0]), r.get(first), r.get(second));
                    r.set(result, selected);
                }
            }
            (Op::Param, _) if let Some(tree) = &tree => {
                if let Some(initial) = fixed_value(func, tree, value) {
                    r.set(value, r.get(initial));
                }
            }
            _ => r.copy(value),
        }
    }
    *func = r.finish();
}

/// For each instruction, whether it is an `if` to flatten.
fn find_flattened(cx: &Context, func: &Function) -> Vec<bool> {
    let mut flattened = vec![false; func.insts.len()];
    let mut open: Vec<Arms> = Vec::new();
    for (value, inst) in func.values().zip(&func.insts) {
        if inst.op.is_construct() {
            let may_flatten = inst.op == Op::If && !inst.flags.contains(Flags::KEEP);
            open.push(Arms { head: value, cost: may_flatten.then_some(0), discards: false });
            continue;
        }
        let Some(arms) = open.last_mut() else { continue };
        let added = match inst.op {
            Op::End => {
                let Arms { head, cost: arms_cost, discards } = open.pop().expect("an `end` closes a construct");
                let results = func
                    .results(head)
                    .try_fold(0, |sum, result| func.inst(result).ty.is_numeric().then(|| sum + cost(cx, func, result)));
                let is_asked = func.inst(head).flags.contains(Flags::EXPAND);
                let total = arms_cost.zip(results).map(|(arms, results)| arms.saturating_add(results));
                let joins_others = || {
                    let next = func.inst(after(value, 1 + func.results(head).count() as u32));
                    next.op == Op::Exit && open.last().is_some_and(|outer| outer.cost.is_none())
                };
                let pays =
                    |total| total <= MAX_FLATTENED_COST && (results <= Some(MAX_AVOIDABLE_SELECTS) || !joins_others());
                let total = total.filter(|&total| is_asked || pays(total));
                flattened[head.index()] = total.is_some();
                total.filter(|_| !discards)
            }
            _ if arms.cost.is_none() => continue,
            Op::Arm | Op::Result => Some(0),
            Op::Exit => (inst.imm as usize == arms.head.index()).then_some(0),
            Op::Discard => {
                arms.discards = true;
                Some(0)
            }
            _ => can_speculate(cx, func, value).then(|| cost(cx, func, value)),
        };
        if let Some(arms) = open.last_mut() {
            arms.cost = arms.cost.zip(added).map(|(sum, added)| sum.saturating_add(added));
        }
    }
    flattened
}
