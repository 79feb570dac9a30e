//! The tests of the IR, as one binary.

mod fold;
mod simplify;
mod text;

use chiaro_ir::{Builder, Context, Function, Module, Op, Value};
use chiaro_source::{Budget, Loc, Result};

/// Parses a module that lacks the header.
fn parse(text: &str) -> Result<Module> {
    chiaro_ir::text::parse(&format!("chiaro-ir 1\n{text}"), Loc(1), &Budget::default())
}

/// Builds a straight-line function again. With `inputs` for its parameters, that runs it.
fn rebuild(cx: &mut Context, source: &Function, inputs: Option<&[Value]>, inexact: bool) -> Function {
    let mut b = Builder::new(cx, source.without_body());
    b.inexact = inexact;
    let mut built: Vec<Value> = Vec::new();
    for value in source.values() {
        let inst = source.inst(value);
        let args: Vec<Value> =
            source.args(value).iter().map(|&arg| if arg.is_inst() { built[arg.index()] } else { arg }).collect();
        b.flags = inst.flags;
        match inst.op {
            Op::Param => built.push(inputs.map_or(value, |inputs| inputs[value.index()])),
            Op::Return => b.terminate(Op::Return, &args),
            op => built.push(b.op_imm(op, inst.ty, &args, inst.imm)),
        }
    }
    b.finish()
}

fn returned(function: &Function) -> Value {
    function.args(function.values().next_back().unwrap())[0]
}
