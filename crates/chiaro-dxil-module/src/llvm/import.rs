//! Copies types, constants, attributes and metadata from one module to another.

use rustc_hash::FxHashMap;

use super::*;

pub struct Importer<'a> {
    pub source: &'a Module,
    /// What the source's globals and functions are in the target. Any other becomes `undef`.
    pub symbols: FxHashMap<Value, Value>,
    types: Vec<Option<Type>>,
    constants: Vec<Option<Value>>,
    nodes: FxHashMap<Md, Md>,
}

impl<'a> Importer<'a> {
    pub fn new(source: &'a Module) -> Importer<'a> {
        let (types, constants) = (vec![None; source.types.count()], vec![None; source.constants.count()]);
        Importer { source, symbols: FxHashMap::default(), types, constants, nodes: FxHashMap::default() }
    }

    pub fn ty(&mut self, target: &mut Module, ty: Type) -> Type {
        if let Some(known) = self.types[ty.index()] {
            return known;
        }
        let mut def = self.source.types.get(ty).clone();
        let (first, rest): (Option<&mut Type>, &mut [Type]) = match &mut def {
            TypeDef::Pointer { pointee: one, .. }
            | TypeDef::Array { element: one, .. }
            | TypeDef::Vector { element: one, .. } => (Some(one), &mut []),
            TypeDef::Struct { fields, .. } => (None, fields),
            TypeDef::Function { result, parameters } => (Some(result), parameters),
            _ => (None, &mut []),
        };
        first.into_iter().chain(rest).for_each(|part| *part = self.ty(target, *part));
        *self.types[ty.index()].insert(target.types.intern(def))
    }

    /// A value that belongs to a body stays as it is.
    pub fn value(&mut self, target: &mut Module, value: Value) -> Value {
        if !value.is_constant() {
            return value;
        }
        let known = value.as_constant().map_or(self.symbols.get(&value).copied(), |id| self.constants[id.index()]);
        if let Some(known) = known {
            return known;
        }
        let ty = self.ty(target, self.source.type_of(value));
        let mut constant = self.source.constants.of(value).cloned().unwrap_or(Constant::Undef);
        if let Constant::Aggregate(operands) | Constant::Expression(_, operands) = &mut constant {
            operands.iter_mut().for_each(|operand| *operand = self.value(target, *operand));
        }
        let copy = target.constants.intern(ty, constant);
        value.as_constant().into_iter().for_each(|id| self.constants[id.index()] = Some(copy));
        copy
    }

    pub fn attributes(&self, target: &mut Module, list: AttributeList) -> AttributeList {
        target.attributes.intern(self.source.attributes.get(list).to_vec())
    }

    pub fn body(&mut self, target: &mut Module, source: &Body) -> Body {
        let mut body = source.clone();
        body.parameters.iter_mut().for_each(|ty| *ty = self.ty(target, *ty));
        for inst in source.insts() {
            body.inst_mut(inst).ty = self.ty(target, source.inst(inst).ty);
        }
        body.map_operands(|value| match value.as_metadata() {
            Some(md) => self.md(target, md).into(),
            None => self.value(target, value),
        });
        body.attachments.iter_mut().for_each(|attachment| attachment.node = self.md(target, attachment.node));
        body.call_attributes.iter_mut().for_each(|(_, list)| *list = self.attributes(target, *list));
        body
    }

    pub fn md(&mut self, target: &mut Module, root: Md) -> Md {
        let mut pending = Vec::new();
        let copy = self.reserve(target, root, &mut pending);
        while let Some((md, copy)) = pending.pop() {
            let mut def = self.source.metadata.get(md).clone();
            match &mut def {
                MdDef::Value(value) => *value = self.value(target, *value),
                MdDef::Node(operands) | MdDef::Distinct(operands) => {
                    operands.iter_mut().for_each(|operand| *operand = self.reserve(target, *operand, &mut pending));
                }
                MdDef::Debug(..) => def = MdDef::Node(Box::default()),
                MdDef::Null | MdDef::String(_) => {}
            }
            target.metadata.define(copy, def);
        }
        copy
    }

    fn reserve(&mut self, target: &mut Module, md: Md, pending: &mut Vec<(Md, Md)>) -> Md {
        let new = || {
            pending.push((md, target.metadata.reserve()));
            pending[pending.len() - 1].1
        };
        if md == Md::NULL { md } else { *self.nodes.entry(md).or_insert_with(new) }
    }
}
