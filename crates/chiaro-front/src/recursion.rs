//! Shaders have no recursion.

use chiaro_ir::{Function, Linkage, Module, Op};
use chiaro_source::{Diagnostic, Result};

#[derive(Clone, Copy, PartialEq)]
enum Visit {
    NotYet,
    Open,
    Done,
}

fn calls(function: &Function) -> impl Iterator<Item = (usize, chiaro_source::Loc)> {
    function.insts.iter().filter(|inst| inst.op == Op::Call).map(|inst| (inst.imm as usize, inst.loc))
}

/// Fails if there is a cycle of calls. The error names an entry or an export that leads to it, if one does.
pub fn refuse_recursion(module: &Module) -> Result<()> {
    let functions = &module.functions;
    let entries = module
        .entries
        .iter()
        .flat_map(|entry| [Some(entry.function), entry.tessellation.as_ref().and_then(|it| it.patch_function)]);
    let exports = (0..functions.len()).filter(|&index| functions[index].linkage != Linkage::Internal);
    let mut visits = vec![Visit::NotYet; functions.len()];
    for root in entries.flatten().map(|id| id.0 as usize).chain(exports).chain(0..functions.len()) {
        if matches!(visits[root], Visit::Done) {
            continue;
        }
        let mut path = vec![(root, calls(&functions[root]))];
        visits[root] = Visit::Open;
        while let Some((caller, remaining)) = path.last_mut() {
            let Some((callee, at)) = remaining.next() else {
                visits[*caller] = Visit::Done;
                path.pop();
                continue;
            };
            match visits[callee] {
                Visit::Done => {}
                Visit::NotYet => {
                    visits[callee] = Visit::Open;
                    path.push((callee, calls(&functions[callee])));
                }
                Visit::Open => {
                    let (root, callee) = (&functions[root], &functions[callee]);
                    let message = format!(
                        "recursion is not allowed: '{}' reaches the recursive function '{}'",
                        root.name, callee.name
                    );
                    return Err(Diagnostic::error(callee.loc, message).note(at, "the recursive call is here"));
                }
            }
        }
    }
    Ok(())
}
