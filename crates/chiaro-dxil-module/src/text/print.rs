//! Prints a module, numbering its types, attributes and metadata in LLVM's order.

use std::fmt::{Display, from_fn};

use rustc_hash::{FxHashMap, FxHashSet};

use super::spell::{self, list, name, separated, when};
use crate::llvm::*;

pub fn print_module(module: &Module) -> String {
    let mut printer =
        Printer { module, out: String::new(), groups: Vec::new(), nodes: Vec::new(), numbers: FxHashMap::default() };
    module.metadata.named.iter().flat_map(|entry| &entry.1).for_each(|&node| _ = printer.node_number(node));
    module.live_functions().for_each(|(_, function)| _ = printer.group_number(function.attributes));
    put!(printer.out, "target datalayout = \"{}\"\ntarget triple = \"{}\"\n", module.data_layout(), Module::TRIPLE);
    printer.paragraph(named_structs(module), |out, ty| {
        put!(out, "{} = type {}", module.spell(ty), module.spell_fields(ty))
    });
    printer.paragraph(module.live_globals(), |out, (_, it)| global(out, module, it));
    module.live_functions().for_each(|(_, function)| printer.function(function));
    printer.paragraph(printer.groups.clone().into_iter().enumerate(), |out, (number, group)| {
        put!(out, "attributes #{number} = {{ {} }}", separated(" ", group.iter().map(|it| spell::attribute(it))));
    });
    printer.metadata();
    printer.out
}

pub(super) struct Printer<'m> {
    pub module: &'m Module,
    pub out: String,
    /// The sets of function attributes, by their numbers.
    groups: Vec<Vec<&'m Attribute>>,
    nodes: Vec<Md>,
    numbers: FxHashMap<Md, usize>,
}

/// The attributes of a result or parameter, each after a space.
pub(super) fn slot_attributes(module: &Module, attributes: AttributeList, slot: u32) -> impl Display {
    from_fn(move |out| {
        module.attributes.in_slot(attributes, slot).try_for_each(|it| write!(out, " {}", spell::attribute(it)))
    })
}

pub(super) fn linkage(linkage: Linkage) -> impl Display {
    when(linkage != Linkage::External, from_fn(move |out| write!(out, " {}", linkage.name())))
}

pub(super) fn alignment(bytes: u32) -> impl Display {
    when(bytes != 0, from_fn(move |out| write!(out, ", align {bytes}")))
}

fn global(out: &mut String, module: &Module, global: &Global) {
    let TypeDef::Pointer { pointee, space } = *module.types.get(global.pointer) else { return };
    let external = when(global.initializer.is_none() && global.linkage == Linkage::External, " external");
    put!(
        out,
        "@{} ={external}{}{}",
        name(&global.name),
        linkage(global.linkage),
        when(global.unnamed_addr, " unnamed_addr")
    );
    put!(out, "{}", when(space != AddressSpace::DEFAULT, format_args!(" addrspace({})", space.0)));
    put!(out, " {} {}", if global.constant { "constant" } else { "global" }, module.spell(pointee));
    global.initializer.into_iter().for_each(|value| put!(out, " {}", module.spell_constant(value)));
    put!(out, "{}", alignment(global.align));
}

impl<'m> Printer<'m> {
    /// A line for each item, after a blank one.
    fn paragraph<T>(&mut self, items: impl IntoIterator<Item = T>, mut line: impl FnMut(&mut String, T)) {
        for (index, item) in items.into_iter().enumerate() {
            put!(self.out, "{}", when(index == 0, '\n'));
            line(&mut self.out, item);
            self.out.push('\n');
        }
    }

    /// A space and the number of a list's function attributes, if it has any.
    pub fn group_number(&mut self, attributes: AttributeList) -> String {
        let group: Vec<&Attribute> = self.module.attributes.in_slot(attributes, Attribute::FUNCTION).collect();
        if group.is_empty() {
            return String::new();
        }
        let number = self.groups.iter().position(|other| *other == group).unwrap_or(self.groups.len());
        self.groups.extend((number == self.groups.len()).then_some(group));
        format!(" #{number}")
    }

    /// Numbers a node, and then the nodes under it, if they are new.
    pub fn node_number(&mut self, root: Md) -> usize {
        let mut stack = vec![root];
        while let Some(md) = stack.pop() {
            if let Some(operands) = self.module.metadata.operands(md).filter(|_| !self.numbers.contains_key(&md)) {
                self.numbers.insert(md, self.nodes.len());
                self.nodes.push(md);
                stack.extend(operands.iter().rev());
            }
        }
        self.numbers.get(&root).copied().unwrap_or(0)
    }

    fn metadata(&mut self) {
        let (module, numbers, nodes) =
            (self.module, std::mem::take(&mut self.numbers), std::mem::take(&mut self.nodes));
        let operand = |&md: &Md| {
            let number = numbers.get(&md).copied().unwrap_or(0);
            from_fn(move |out| match module.metadata.get(md) {
                MdDef::Null | MdDef::Debug(..) => out.write_str("null"),
                MdDef::String(text) => write!(out, "!\"{}\"", spell::escaped(text.as_bytes())),
                MdDef::Value(value) => module.spell_typed(*value).fmt(out),
                MdDef::Node(_) | MdDef::Distinct(_) => write!(out, "!{number}"),
            })
        };
        self.paragraph(&module.metadata.named, |out, (key, nodes)| {
            put!(out, "!{} = !{{{}}}", name(key), list(nodes.iter().map(operand)))
        });
        self.paragraph(nodes.into_iter().enumerate(), |out, (number, md)| {
            let distinct = when(matches!(module.metadata.get(md), MdDef::Distinct(_)), "distinct ");
            let operands = module.metadata.operands(md).unwrap_or_default();
            put!(out, "!{number} = {distinct}!{{{}}}", list(operands.iter().map(operand)));
        });
    }
}

/// Finds named structs in the order in which a reader of the module meets them.
struct Finder<'m> {
    module: &'m Module,
    seen_types: Vec<bool>,
    seen: FxHashSet<Value>,
    found: Vec<Type>,
}

fn named_structs(module: &Module) -> Vec<Type> {
    let mut finder =
        Finder { module, seen_types: vec![false; module.types.count()], seen: FxHashSet::default(), found: Vec::new() };
    for (_, global) in module.live_globals() {
        finder.ty(global.pointer);
        global.initializer.into_iter().for_each(|value| finder.value(value));
    }
    for (_, function) in module.live_functions() {
        finder.ty(function.ty);
        let Some(body) = &function.body else { continue };
        for inst in body.insts() {
            finder.ty(body.inst(inst).ty);
            body.operands(inst)
                .iter()
                .filter(|it| it.as_constant().is_some())
                .for_each(|&operand| finder.value(operand));
        }
        body.attachments.iter().for_each(|attachment| finder.value(attachment.node.into()));
    }
    module.metadata.named.iter().flat_map(|entry| &entry.1).for_each(|&node| finder.value(node.into()));
    finder.found
}

impl Finder<'_> {
    fn ty(&mut self, root: Type) {
        if std::mem::replace(&mut self.seen_types[root.index()], true) {
            return;
        }
        let mut stack = vec![root];
        while let Some(ty) = stack.pop() {
            let def = self.module.types.get(ty);
            self.found.extend(def.name().map(|_| ty));
            let parts: Vec<Type> = def.parts().collect();
            stack.extend(
                parts.into_iter().rev().filter(|part| !std::mem::replace(&mut self.seen_types[part.index()], true)),
            );
        }
    }

    fn value(&mut self, root: Value) {
        let (module, mut stack) = (self.module, vec![root]);
        while let Some(value) = stack.pop() {
            match value.kind() {
                _ if !self.seen.insert(value) => {}
                ValueKind::Constant(id) => {
                    self.ty(module.constants.get(id).0);
                    stack.extend(module.constants.get(id).1.operands().iter().rev());
                }
                ValueKind::Metadata(md) => match module.metadata.get(md) {
                    MdDef::Value(value) => stack.push(*value),
                    _ => stack.extend(
                        module.metadata.operands(md).unwrap_or_default().iter().rev().map(|&md| Value::from(md)),
                    ),
                },
                _ => {}
            }
        }
    }
}
