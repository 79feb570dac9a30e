//! Finds what a module's output refers to, and numbers it as bitcode does.

use super::Extent;
use crate::llvm::*;

const UNUSED: u32 = u32::MAX;

/// For each kind of item: those to write, in order, and the number of each by its id.
pub struct Numbering<'m> {
    pub types: Vec<Type>,
    pub globals: Vec<GlobalId>,
    pub functions: Vec<FunctionId>,
    pub constants: Vec<ConstantId>,
    pub metadata: Vec<Md>,
    pub attribute_lists: Vec<AttributeList>,
    pub attachment_kinds: Vec<&'m str>,
    /// Each body to write, with the constants that only bodies use.
    pub bodies: Vec<(&'m Body, Vec<ConstantId>)>,
    type_numbers: Vec<u32>,
    global_numbers: Vec<u32>,
    function_numbers: Vec<u32>,
    /// Those of a body's own constants are set as it is written.
    pub constant_numbers: Vec<u32>,
    /// So are those of the metadata that stands for its values.
    pub metadata_numbers: Vec<u32>,
}

/// Whether an aggregate is written as raw numbers, with no constant for each member.
pub fn is_data(module: &Module, ty: Type, members: &[Value]) -> bool {
    let plain = |element| ![Type::I1, Type::F16].contains(element);
    matches!(module.types.get(ty), TypeDef::Array { element, .. } | TypeDef::Vector { element, .. } if plain(element))
        && members
            .iter()
            .all(|&member| matches!(module.constants.of(member), Some(Constant::Int(_) | Constant::Float(_))))
}

/// The instruction or argument that some metadata stands for.
pub fn local_value(module: &Module, md: Md) -> Option<Value> {
    match *module.metadata.get(md) {
        MdDef::Value(value) if !value.is_constant() => Some(value),
        _ => None,
    }
}

/// Replaces each mark with its position among the marks, and gives the ids that have one.
fn number<T>(marks: &mut [u32], first: usize, id: fn(u32) -> T) -> Vec<T> {
    let mut ids = Vec::with_capacity(marks.len());
    for (index, mark) in (0..).zip(marks).filter(|(_, mark)| **mark != UNUSED) {
        *mark = (first + ids.len()) as u32;
        ids.push(id(index));
    }
    ids
}

impl<'m> Numbering<'m> {
    pub fn new(module: &'m Module, named: &[(String, Vec<Md>)], extent: Extent) -> Numbering<'m> {
        let mut this = Numbering {
            types: Vec::new(),
            globals: Vec::new(),
            functions: Vec::new(),
            constants: Vec::new(),
            metadata: Vec::new(),
            attribute_lists: Vec::new(),
            attachment_kinds: Vec::new(),
            bodies: Vec::new(),
            type_numbers: vec![UNUSED; module.types.count()],
            global_numbers: vec![UNUSED; module.globals.len()],
            function_numbers: vec![UNUSED; module.functions.len()],
            metadata_numbers: vec![UNUSED; module.metadata.count()],
            constant_numbers: vec![UNUSED; module.constants.count()],
        };
        let mut values: Vec<Value> = Vec::with_capacity(module.constants.count());
        let mut nodes: Vec<Md> = named.iter().flat_map(|entry| &entry.1).copied().collect();
        if extent == Extent::Whole {
            values.extend(module.live_globals().map(|(id, _)| Value::from(id)));
            values.extend(module.live_functions().map(|(id, _)| Value::from(id)));
            for attachment in module.bodies().flat_map(|(_, body)| &body.attachments) {
                nodes.push(attachment.node);
                if !this.attachment_kinds.contains(&&*attachment.kind) {
                    this.attachment_kinds.push(&attachment.kind);
                }
            }
        }
        for (_, body) in module.bodies().filter(|(_, body)| extent == Extent::Whole && !body.locations.is_empty()) {
            let operands = body.insts().flat_map(|inst| body.operands(inst)).filter_map(|it| it.as_metadata());
            nodes.extend(operands.filter(|&md| local_value(module, md).is_none()));
            for location in body.locations.chunk_by(|a, b| (a.scope, a.inlined_at) == (b.scope, b.inlined_at)) {
                nodes.extend([location[0].scope, location[0].inlined_at]);
            }
        }
        while let Some(md) = nodes.pop() {
            if md != Md::NULL && std::mem::replace(&mut this.metadata_numbers[md.index()], 0) == UNUSED {
                match module.metadata.get(md) {
                    MdDef::Value(value) => values.push(*value),
                    MdDef::Debug(_, fields) => nodes.extend(fields.iter().filter_map(|field| field.md())),
                    _ => nodes.extend(module.metadata.operands(md).unwrap_or_default()),
                }
            }
        }
        this.metadata = number(&mut this.metadata_numbers, 0, Md);
        this.constants = this.collect(module, &mut values, 0);

        // For each constant, the last body to list it. The spare entry is for operands that are not constants.
        let spare = module.constants.count();
        let mut listed = vec![0; if extent == Extent::Whole { spare + 1 } else { 0 }];
        for (scope, (_, body)) in (1..).zip(module.bodies().filter(|_| extent == Extent::Whole)) {
            listed[spare] = scope;
            body.all_insts().iter().for_each(|inst| this.type_numbers[inst.ty.index()] = 0);
            for &operand in body.all_operands() {
                if std::mem::replace(&mut listed[operand.constant_index_or(spare)], scope) < scope {
                    values.push(operand);
                }
            }
            body.call_attributes.iter().for_each(|&(_, list)| this.use_attributes(list));
            let constants = this.collect(module, &mut values, scope);
            this.bodies.push((body, constants));
        }

        this.globals = number(&mut this.global_numbers, 0, GlobalId);
        this.functions = number(&mut this.function_numbers, this.globals.len(), FunctionId);
        let first_constant = this.globals.len() + this.functions.len();
        for (number, constant) in (first_constant as u32..).zip(&this.constants) {
            this.constant_numbers[constant.index()] = number;
        }
        this.type_numbers[Type::METADATA.index()] = 0;
        for ty in (0..module.types.count()).rev() {
            if this.type_numbers[ty] != UNUSED {
                module.types.get(Type(ty as u32)).parts().for_each(|part| this.type_numbers[part.index()] = 0);
            }
        }
        this.types = number(&mut this.type_numbers, 0, Type);
        this
    }

    /// Marks values and all that they refer to, and gives the constants that are new to this scope.
    /// Scope 0 is the module's, whose constants every body shares.
    fn collect(&mut self, module: &Module, values: &mut Vec<Value>, scope: u32) -> Vec<ConstantId> {
        let mut found = Vec::with_capacity(values.len());
        while let Some(value) = values.pop() {
            match value.kind() {
                ValueKind::Constant(id) if ![0, scope].contains(&self.constant_numbers[id.index()]) => {
                    self.constant_numbers[id.index()] = scope;
                    let (ty, constant) = module.constants.get(id);
                    let group = if constant.operands().is_empty() { ty.0 } else { u32::MAX };
                    found.push(u64::from(group) << 32 | u64::from(id.0));
                    match constant {
                        Constant::Aggregate(members) if is_data(module, *ty, members) => {}
                        Constant::Aggregate(operands) | Constant::Expression(_, operands) => values.extend(operands),
                        _ => {}
                    }
                }
                ValueKind::Global(id) if self.global_numbers[id.index()] == UNUSED => {
                    self.global_numbers[id.index()] = 0;
                    values.extend(module.global(id).initializer.filter(|_| scope == 0));
                }
                ValueKind::Function(id) => {
                    self.function_numbers[id.index()] = 0;
                    self.use_attributes(module.function(id).attributes);
                }
                _ => continue,
            }
            self.type_numbers[module.type_of(value).index()] = 0;
        }
        // Simple constants go first, grouped by type; the others follow their operands.
        found.sort_unstable();
        found.iter().map(|&key| ConstantId(key as u32)).collect()
    }

    fn use_attributes(&mut self, list: AttributeList) {
        if list != AttributeList::default() && !self.attribute_lists.contains(&list) {
            self.attribute_lists.push(list);
        }
    }

    /// How many values the module has, which is the number of a body's first argument.
    pub fn value_count(&self) -> u32 {
        (self.globals.len() + self.functions.len() + self.constants.len()) as u32
    }

    #[inline]
    pub fn ty(&self, ty: Type) -> u64 {
        self.type_numbers[ty.index()].into()
    }

    /// The number of a constant, global or function.
    #[inline]
    pub fn value(&self, value: Value) -> u32 {
        match value.kind() {
            ValueKind::Constant(id) => self.constant_numbers[id.index()],
            ValueKind::Global(id) => self.global_numbers[id.index()],
            ValueKind::Function(id) => self.function_numbers[id.index()],
            ValueKind::Metadata(md) => self.md(md),
            _ => UNUSED,
        }
    }

    pub fn md(&self, md: Md) -> u32 {
        self.metadata_numbers[md.index()]
    }

    /// Counted from 1, with 0 for none.
    pub fn attributes(&self, list: AttributeList) -> u64 {
        self.attribute_lists.iter().position(|&other| other == list).map_or(0, |at| at as u64 + 1)
    }

    /// Counted from above the kinds that LLVM fixes.
    pub fn attachment_kind(&self, kind: &str) -> u32 {
        16 + self.attachment_kinds.iter().position(|&other| other == kind).unwrap_or(0) as u32
    }
}
