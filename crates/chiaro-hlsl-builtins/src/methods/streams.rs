//! The methods of a geometry shader's output streams.

use chiaro_ir::{Flags, GlobalId, Op, Type, Value};

use crate::emit::Emit;
use crate::signature::Lowering::With;
use crate::signature::*;

intrinsics! {
    pub fn find {
        Append: plain(VOID, &[ELEMENT], With(|e| on_stream(e, append)));
        RestartStrip: plain(VOID, &[], With(|e| on_stream(e, |e, _, number| e.b.op_imm(Op::EndPrimitive, Type::VOID, &[], number))));
    }
}

fn append(e: &mut Emit, outputs: GlobalId, number: u32) -> Value {
    e.write(Value::global(outputs), e.args[0]);
    e.b.op_imm(Op::EmitVertex, Type::VOID, &[], number)
}

/// Acts on the stream that the object names. Among several of one type, it takes a test, which inlining folds.
fn on_stream(e: &mut Emit, act: fn(&mut Emit, GlobalId, u32) -> Value) -> Value {
    let streams = e.unit.streams.iter().zip(0..).filter(|(stream, _)| stream.ty == e.call.object);
    let candidates: Vec<_> = streams.map(|(stream, index)| (index, stream.outputs, stream.number)).collect();
    if let [(_, outputs, number)] = candidates[..] {
        return act(e, outputs, number);
    }
    for (index, outputs, number) in candidates {
        let chosen = e.with_number(Op::IEq, e.object, index.into());
        e.b.begin_if(chosen, Flags::empty());
        act(e, outputs, number);
        e.b.end(&[]);
    }
    Value::ABSENT
}
