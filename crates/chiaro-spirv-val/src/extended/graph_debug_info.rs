//! NonSemantic.Graph.DebugInfo.

use crate::facts::Site;
use chiaro_spirv_words::graph_debug_info::*;
use chiaro_spirv_words::op;

pub fn check(at: Site) {
    check!(at, at.result().op == op::TypeVoid, "the result type must be void");
    check!(at, at.def(at.arg(1)).opcode == op::String, "the name must be an OpString");
    let subject = at.def(at.arg(0));
    match at.op {
        DebugGraph => check!(at, subject.opcode == op::GraphARM, "%{} is not a graph", subject.result),
        DebugOperation => {
            let described = subject.is_extended() && subject.args.starts_with(&[at.inst.arg(0), DebugGraph]);
            require!(at, described, "%{} is not a DebugGraph", subject.result);
            for &id in at.args_from(2) {
                let inside = at.index_of(id) > at.index_of(subject.arg(2)) && at.value(id).op != op::TypeVoid;
                check!(at, inside, "%{id} is not an instruction of that graph");
            }
        }
        _ => {
            let ty = at.operand(0);
            check!(
                at,
                at.unarrayed(ty).op == op::TypeTensorARM || ty.op == op::TypeStruct,
                "%{} is not a tensor",
                subject.result
            );
            check!(
                at,
                (ty.op != op::TypeTensorARM) == (at.args.len() > 2),
                "exactly a composite of tensors needs an index"
            );
        }
    }
}
