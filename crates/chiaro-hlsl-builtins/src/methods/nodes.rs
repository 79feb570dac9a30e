//! The methods of a work-graph node's inputs and outputs.

use chiaro_hlsl_decl::{Object, ObjectKind};
use chiaro_ir::{Op, Space, Value};
use chiaro_source::Result;

use crate::declarations::has_attribute;
use crate::emit::Emit;
use crate::resolve::Request;
use crate::signature::Lowering::With;
use crate::signature::*;

const ALLOCATE: Overload = plain(VOID, &[UINT], op(Op::NodeAllocate));

intrinsics! {
    pub fn one_record {
        Get: plain(ELEMENT, &[], With(record));
    }
}

intrinsics! {
    pub fn records {
        Get: plain(ELEMENT, &[UINT], With(record)).optional(1);
    }
}

intrinsics! {
    pub fn counting {
        Count: plain(UINT, &[], op(Op::NodeRecordCount));
    }
}

intrinsics! {
    pub fn sharing {
        FinishedCrossGroupSharing: plain(BOOL, &[], op(Op::NodeFinishedSharing)).typed(tracked);
    }
}

intrinsics! {
    pub fn completing {
        OutputComplete: plain(VOID, &[], op(Op::NodeComplete));
    }
}

intrinsics! {
    pub fn output {
        IsValid: plain(BOOL, &[], op(Op::NodeOutputIsValid));
    }
}

intrinsics! {
    pub fn allocating {
        GetGroupNodeOutputRecords: ALLOCATE.typed(|request, types| gives(request, types, ObjectKind::GroupNodeOutputRecords));
        GetThreadNodeOutputRecords: ALLOCATE.typed(|request, types| gives(request, types, ObjectKind::ThreadNodeOutputRecords));
    }
}

intrinsics! {
    pub fn incrementing {
        GroupIncrementOutputCount: plain(VOID, &[UINT], op(Op::NodeIncrement));
        ThreadIncrementOutputCount: plain(VOID, &[UINT], Lowering::Op(Op::NodeIncrement, 1));
    }
}

fn tracked(request: &mut Request, _: &mut Types) -> Result<()> {
    let is_tracked = has_attribute(request.unit, request.object().element, "nodetrackrwinputsharing");
    if is_tracked { Ok(()) } else { Err(request.mismatch("the record needs the attribute [NodeTrackRWInputSharing]")) }
}

fn gives(request: &mut Request, types: &mut Types, kind: ObjectKind) -> Result<()> {
    let records = Object { kind, ..request.object() };
    types[0] = request.unit.types.object(records);
    Ok(())
}

fn record(e: &mut Emit) -> Value {
    let index = e.args.first().copied().unwrap_or_else(|| e.b.u32(0));
    e.b.op(Op::NodeRecord, e.ty.pointer(Space::NodeRecord), &[e.object, index])
}
