//! Prints a function.

use std::fmt::{Display, from_fn};

use rustc_hash::FxHashMap;

use super::print::{Printer, alignment, linkage, slot_attributes};
use super::spell::{self, list, name, separated, when};
use crate::DxOp;
use crate::llvm::*;
use crate::shader::{Properties, ResourceClass, ResourceKind};

/// The column where a block's predecessors are listed.
const COMMENT_COLUMN: usize = 50;

/// A body, with what its values are called.
struct Locals<'m> {
    module: &'m Module,
    body: &'m Body,
    names: FxHashMap<Value, &'m str>,
    numbers: FxHashMap<Value, usize>,
}

impl<'m> Locals<'m> {
    fn new(module: &'m Module, body: &'m Body) -> Locals<'m> {
        let names: FxHashMap<Value, &str> = body.names.iter().map(|(value, name)| (*value, &**name)).collect();
        let results = |&block| {
            body.block(block).iter().filter(|&&inst| body.inst(inst).ty != Type::VOID).map(|&inst| inst.into())
        };
        let blocks = body.layout.iter().flat_map(|block| [Value::from(*block)].into_iter().chain(results(block)));
        let values = (0..body.parameters.len() as u32).map(Value::argument).chain(blocks);
        let numbers = values.filter(|value| !names.contains_key(value)).zip(0..).collect();
        Locals { module, body, names, numbers }
    }

    fn value(&self, value: Value) -> impl Display {
        from_fn(move |out| match (self.numbers.get(&value), self.names.get(&value), value.kind()) {
            (Some(number), ..) => write!(out, "%{number}"),
            (_, Some(text), _) => write!(out, "%{}", name(text)),
            (.., ValueKind::Index(index)) => write!(out, "{index}"),
            _ => self.module.spell_constant(value).fmt(out),
        })
    }

    fn ty(&self, value: Value) -> impl Display {
        self.module.spell(self.module.type_in(self.body, value))
    }

    /// Values with their types, which literal indices lack.
    fn typed(&self, values: &[Value]) -> impl Display {
        list(values.iter().map(move |&value| {
            from_fn(move |out| match value.kind() {
                ValueKind::Index(_) => self.value(value).fmt(out),
                _ => write!(out, "{} {}", self.ty(value), self.value(value)),
            })
        }))
    }

    /// Any instruction but a call.
    fn inst(&self, out: &mut String, inst: Inst) {
        let (module, data, operands) = (self.module, self.body.inst(inst), self.body.operands(inst));
        let (all, result) = (self.typed(operands), module.spell(data.ty));
        let pointee = |pointer| module.spell(module.types.pointee(pointer).unwrap_or_default());
        let pair = from_fn(|out| write!(out, "{}, {}", self.typed(&operands[..1]), self.value(operands[1])));
        match data.op {
            Op::Ret if operands.is_empty() => put!(out, "ret void"),
            Op::Unreachable => put!(out, "unreachable"),
            Op::Switch => {
                put!(out, "switch {} [", self.typed(&operands[..2]));
                operands[2..].chunks(2).for_each(|case| put!(out, "\n    {}", self.typed(case)));
                put!(out, "\n  ]");
            }
            Op::Binary(op, flags) => put!(out, "{}{} {pair}", op.name(), spell::flags(flags)),
            Op::Compare(predicate, flags) => {
                put!(
                    out,
                    "{}cmp{} {} {pair}",
                    if predicate.is_float() { 'f' } else { 'i' },
                    spell::flags(flags),
                    predicate.name()
                );
            }
            Op::Cast(op) => put!(out, "{} {all} to {result}", op.name()),
            Op::Phi => {
                let edge = |edge: &[Value]| format!("[ {}, {} ]", self.value(edge[0]), self.value(edge[1]));
                put!(out, "phi {result} {}", list(operands.chunks(2).map(edge)));
            }
            Op::Alloca { align } => {
                let single = module.constants.as_int(operands[0]) == Some(1);
                put!(
                    out,
                    "alloca {}{}{}",
                    pointee(data.ty),
                    when(!single, format_args!(", {all}")),
                    alignment(align.into())
                );
            }
            Op::Load { align, volatile } => {
                put!(out, "load{} {result}, {all}{}", when(volatile, " volatile"), alignment(align.into()))
            }
            Op::Store { align, volatile } => {
                let swapped = [operands[1], operands[0]];
                put!(out, "store{} {}{}", when(volatile, " volatile"), self.typed(&swapped), alignment(align.into()));
            }
            Op::GetElementPtr { in_bounds } => {
                put!(
                    out,
                    "getelementptr{} {}, {all}",
                    when(in_bounds, " inbounds"),
                    pointee(module.type_in(self.body, operands[0]))
                );
            }
            Op::CompareExchange => put!(out, "cmpxchg {all} seq_cst seq_cst"),
            Op::Atomic(op) => put!(out, "atomicrmw {} {all} seq_cst", op.name()),
            op => put!(out, "{} {all}", PLAIN_OPS.iter().find(|row| row.0 == op).map_or("call", |row| row.1)),
        }
    }
}

/// Instructions that are a word and then their operands, each with its type.
pub(super) const PLAIN_OPS: [(Op, &str); 8] = [
    (Op::Ret, "ret"),
    (Op::Br, "br"),
    (Op::Select, "select"),
    (Op::ExtractValue, "extractvalue"),
    (Op::InsertValue, "insertvalue"),
    (Op::ExtractElement, "extractelement"),
    (Op::InsertElement, "insertelement"),
    (Op::ShuffleVector, "shufflevector"),
];

impl<'m> Printer<'m> {
    pub(super) fn function(&mut self, function: &'m Function) {
        let module = self.module;
        let own = module.attributes.in_slot(function.attributes, Attribute::FUNCTION);
        let flags: Vec<_> = own.filter(|it| !matches!(it, Attribute::Text(..))).collect();
        let comment = format!("; Function Attrs: {}\n", separated(" ", flags.iter().map(|it| spell::attribute(it))));
        put!(self.out, "\n{}", when(!flags.is_empty(), comment));

        let (result, parameters) = module.types.signature(function.ty).unwrap_or_default();
        let (locals, group) =
            (function.body.as_ref().map(|body| Locals::new(module, body)), self.group_number(function.attributes));
        let parameters = (0..).zip(parameters).map(|(index, &ty)| {
            let named = locals.as_ref().filter(|locals| locals.names.contains_key(&Value::argument(index)));
            let name = named.map(|locals| format!(" {}", locals.value(Value::argument(index)))).unwrap_or_default();
            format!("{}{}{name}", module.spell(ty), slot_attributes(module, function.attributes, index + 1))
        });
        put!(self.out, "{}{}", if locals.is_some() { "define" } else { "declare" }, linkage(function.linkage));
        put!(self.out, "{}{}", when(function.fast_call, " fastcc"), slot_attributes(module, function.attributes, 0));
        put!(self.out, " {} @{}({}){group}", module.spell(result), name(&function.name), list(parameters));
        locals.iter().for_each(|locals| self.body(locals));
        self.out.push('\n');
    }

    fn body(&mut self, locals: &Locals) {
        let (body, cfg) = (locals.body, Cfg::new(locals.body));
        let call_attributes: FxHashMap<Inst, AttributeList> = body.call_attributes.iter().copied().collect();
        let mut attachments: FxHashMap<Inst, Vec<&Attachment>> = FxHashMap::default();
        body.attachments.iter().for_each(|it| attachments.entry(it.inst).or_default().push(it));
        self.out.push_str(" {");
        for &block in &body.layout {
            let label = match locals.names.get(&block.into()) {
                Some(text) => format!("{}:", name(text)),
                None if block == cfg.entry => String::new(),
                None => format!("; <label>:{}", locals.numbers[&block.into()]),
            };
            let sources = list(cfg.predecessors(block).iter().rev().map(|&from| locals.value(from.into())));
            match cfg.predecessors(block) {
                _ if block == cfg.entry => put!(self.out, "{}{label}\n", when(!label.is_empty(), '\n')),
                [] => put!(self.out, "\n{label:0$} ; No predecessors!\n", COMMENT_COLUMN - 1),
                _ => put!(self.out, "\n{label:0$} ; preds = {sources}\n", COMMENT_COLUMN - 1),
            }
            for &inst in body.block(block) {
                let data = body.inst(inst);
                put!(self.out, "  {}", when(data.ty != Type::VOID, format_args!("{} = ", locals.value(inst.into()))));
                match data.op {
                    Op::Call | Op::Dx(_) => {
                        self.call(locals, inst, call_attributes.get(&inst).copied().unwrap_or_default())
                    }
                    _ => locals.inst(&mut self.out, inst),
                }
                for attachment in attachments.get(&inst).into_iter().flatten() {
                    let number = self.node_number(attachment.node);
                    put!(self.out, ", !{} !{number}", name(&attachment.kind));
                }
                if let Some(at) = body.locations.get(inst.index()).filter(|at| at.line != 0) {
                    put!(self.out, " ; line:{} col:{}", at.line, at.column);
                }
                body.as_dx(inst).into_iter().for_each(|(op, arguments)| self.explain(op, arguments));
                self.out.push('\n');
            }
        }
        self.out.push('}');
    }

    fn call(&mut self, locals: &Locals, inst: Inst, attributes: AttributeList) {
        let (module, operands, group) = (self.module, locals.body.operands(inst), self.group_number(attributes));
        let fast = operands[0].as_function().is_some_and(|callee| module.function(callee).fast_call);
        let arguments = (1..).zip(&operands[1..]).map(|(slot, &value)| {
            from_fn(move |out| {
                write!(out, "{}{} {}", locals.ty(value), slot_attributes(module, attributes, slot), locals.value(value))
            })
        });
        put!(self.out, "call{}{}", when(fast, " fastcc"), slot_attributes(module, attributes, 0));
        put!(self.out, " {} {}({}){group}", locals.ty(inst.into()), locals.value(operands[0]), list(arguments));
    }

    /// The comment that names an operation and its parameters.
    fn explain(&mut self, op: DxOp, arguments: &[Value]) {
        put!(
            self.out,
            "  ; {}({})",
            op.name(),
            separated(",", op.class().parameters.iter().map(|parameter| parameter.0))
        );
        if op == DxOp::AnnotateHandle {
            let word = |index| self.module.constants.member_int(arguments[1], index).unwrap_or(0) as u32;
            put!(self.out, "  resource: {}", describe(Properties([word(0), word(1)])));
        }
    }
}

fn describe(properties: Properties) -> String {
    let (kind, writable) = (properties.kind(), properties.class() == ResourceClass::Uav);
    let access = when(writable, if properties.rasterizer_ordered() { "ROV" } else { "RW" });
    let prefix = format!("{}{access}", when(writable && properties.globally_coherent(), "globallycoherent "));
    match kind {
        ResourceKind::Sampler => format!("Sampler{}State", when(properties.compares_or_counts(), "Comparison")),
        ResourceKind::RawBuffer => format!("{prefix}ByteAddressBuffer"),
        ResourceKind::StructuredBuffer => {
            let counter = when(writable && properties.compares_or_counts(), ", counter");
            format!("{prefix}StructuredBuffer<stride={}{counter}>", properties.bytes())
        }
        _ if kind.is_feedback() => {
            format!("{}<{}>", kind.name(), if properties.bytes() == 0 { "MinMip" } else { "MipRegionUsed" })
        }
        _ if kind.is_typed() => {
            let lanes = when(properties.lanes() > 1, format!("{}x", properties.lanes()));
            format!("{prefix}{}<{lanes}{:?}>", kind.name(), properties.component())
        }
        _ => kind.name().into(),
    }
}
