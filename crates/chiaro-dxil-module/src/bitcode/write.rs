//! Writes a module's tables. Bodies are in [`super::write_body`].

use super::bit_writer::BitWriter;
use super::codes::{self, block, encode_alignment, rotate_sign};
use super::numbering::{Numbering, is_data};
use crate::llvm::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Extent {
    Whole,
    /// Only the named metadata, with declarations of what it refers to.
    Metadata,
}

/// The module as it stands, with the named metadata that it holds.
pub fn write_bitcode(module: &Module) -> Vec<u8> {
    write_with(module, &module.metadata.named, Extent::Whole)
}

pub(crate) fn write_with(module: &Module, named: &[(String, Vec<Md>)], extent: Extent) -> Vec<u8> {
    let numbers = Numbering::new(module, named, extent);
    let insts: usize = numbers.bodies.iter().map(|(body, _)| body.inst_count()).sum();
    let mut writer =
        Writer { module, numbers, out: BitWriter::new(4096 + 12 * insts), record: Vec::with_capacity(128) };
    writer.out.enter(block::MODULE, 3);
    writer.out.record(codes::module::VERSION, &[1]);
    writer.out.enter(block::INFO, 2);
    writer.out.leave();
    writer.attributes();
    writer.types();
    writer.out.plain_text(codes::module::TRIPLE, None, Module::TRIPLE);
    writer.out.plain_text(codes::module::DATA_LAYOUT, None, module.data_layout());
    writer.declarations(extent);
    let constants = writer.numbers.constants.clone();
    writer.constants(&constants);
    writer.metadata(named);
    writer.symbols();
    for (body, constants) in std::mem::take(&mut writer.numbers.bodies) {
        writer.body(body, &constants);
    }
    writer.out.leave();
    writer.out.finish()
}

pub(super) struct Writer<'m> {
    pub module: &'m Module,
    pub numbers: Numbering<'m>,
    pub out: BitWriter,
    /// The operands of the record being built.
    pub record: Vec<u64>,
}

impl Writer<'_> {
    #[inline]
    pub fn flush(&mut self, code: u32) {
        self.out.record(code, &self.record);
        self.record.clear();
    }

    fn attributes(&mut self) {
        if self.numbers.attribute_lists.is_empty() {
            return;
        }
        let mut groups: Vec<&[(u32, Attribute)]> = Vec::new();
        let mut lists: Vec<Vec<u64>> = Vec::new();
        for &list in &self.numbers.attribute_lists {
            let slots = self.module.attributes.get(list).chunk_by(|a, b| a.0 == b.0);
            let mut number = |group| {
                let known = groups.iter().position(|&other| other == group);
                groups.extend(known.is_none().then_some(group));
                known.map_or(groups.len(), |at| at + 1) as u64
            };
            lists.push(slots.map(&mut number).collect());
        }
        self.out.enter(block::ATTRIBUTE_GROUPS, 3);
        for (number, group) in (1..).zip(groups) {
            self.record.extend([number, group[0].0.into()]);
            for (_, attribute) in group {
                match attribute {
                    Attribute::Flag(kind) => self.record.extend([0, *kind as u64]),
                    Attribute::Number(kind, value) => self.record.extend([1, *kind as u64, *value]),
                    Attribute::Text(key, value) => {
                        self.record.push(if value.is_empty() { 3 } else { 4 });
                        for text in [Some(key), Some(value).filter(|value| !value.is_empty())].into_iter().flatten() {
                            self.record.extend(text.bytes().map(u64::from).chain([0]));
                        }
                    }
                }
            }
            self.flush(codes::attribute::GROUP);
        }
        self.out.leave();
        self.out.enter(block::ATTRIBUTE_LISTS, 3);
        lists.iter().for_each(|list| self.out.record(codes::attribute::LIST, list));
        self.out.leave();
    }

    fn types(&mut self) {
        use codes::ty::*;
        self.out.enter(block::TYPES, 4);
        self.out.define_text(STRUCT_NAME, false);
        self.out.record(COUNT, &[self.numbers.types.len() as u64]);
        for index in 0..self.numbers.types.len() {
            let def = self.module.types.get(self.numbers.types[index]);
            def.name().into_iter().for_each(|name| self.out.text(None, name));
            let (code, before, after) = match *def {
                TypeDef::Void => (VOID, None, None),
                TypeDef::Label => (LABEL, None, None),
                TypeDef::Metadata => (METADATA, None, None),
                TypeDef::Int(bits) => (INTEGER, Some(bits.into()), None),
                TypeDef::Float(16) => (HALF, None, None),
                TypeDef::Float(32) => (FLOAT, None, None),
                TypeDef::Float(_) => (DOUBLE, None, None),
                TypeDef::Pointer { space, .. } => (POINTER, None, Some(space.0.into())),
                TypeDef::Array { length, .. } => (ARRAY, Some(length), None),
                TypeDef::Vector { length, .. } => (VECTOR, Some(length.into()), None),
                TypeDef::Struct { packed, .. } if def.name().is_some() => (NAMED_STRUCT, Some(packed.into()), None),
                TypeDef::Struct { packed, .. } => (LITERAL_STRUCT, Some(packed.into()), None),
                TypeDef::Opaque { .. } => (OPAQUE, Some(0), None),
                TypeDef::Function { .. } => (FUNCTION, Some(0), None),
            };
            self.record.extend(before.into_iter().chain(def.parts().map(|part| self.numbers.ty(part))).chain(after));
            self.flush(code);
        }
        self.out.leave();
    }

    fn declarations(&mut self, extent: Extent) {
        let (module, numbers) = (self.module, &self.numbers);
        for global in numbers.globals.iter().map(|&id| module.global(id)) {
            let TypeDef::Pointer { pointee, space } = *module.types.get(global.pointer) else { continue };
            let explicit_type = 2;
            let fields = [
                numbers.ty(pointee),
                u64::from(space.0) << 2 | explicit_type | u64::from(global.constant),
                global.initializer.map_or(0, |value| u64::from(numbers.value(value)) + 1),
                global.linkage as u64,
                encode_alignment(global.align),
                0,
                0,
                0,
                global.unnamed_addr.into(),
                0,
                0,
                0,
            ];
            self.out.record(codes::module::GLOBAL, &fields[..if global.unnamed_addr { 12 } else { 6 }]);
        }
        for function in numbers.functions.iter().map(|&id| module.function(id)) {
            let declared = function.body.is_none() || extent == Extent::Metadata;
            let linkage = if declared { Linkage::External } else { function.linkage };
            let (mut fields, convention) = ([0; 15], codes::FAST_CALL * u64::from(function.fast_call));
            let attributes = numbers.attributes(function.attributes);
            fields[..5].copy_from_slice(&[
                numbers.ty(function.ty),
                convention,
                declared.into(),
                linkage as u64,
                attributes,
            ]);
            self.out.record(codes::module::FUNCTION, &fields);
        }
    }

    pub fn constants(&mut self, constants: &[ConstantId]) {
        use codes::constant::*;
        if constants.is_empty() {
            return;
        }
        let (module, mut current) = (self.module, None);
        self.out.enter(block::CONSTANTS, 4);
        for &id in constants {
            let (ty, constant) = module.constants.get(id);
            if current.replace(ty) != Some(ty) {
                self.out.record(SET_TYPE, &[self.numbers.ty(*ty)]);
            }
            let (numbers, record) = (&self.numbers, &mut self.record);
            let value = |&value: &Value| u64::from(numbers.value(value));
            let typed = |operand: &Value| [numbers.ty(module.type_of(*operand)), value(operand)];
            let code = match constant {
                Constant::Undef => UNDEF,
                Constant::Null | Constant::Int(0) | Constant::Float(0) => NULL,
                Constant::Int(_) => {
                    record.extend(module.as_signed(id.into()).map(rotate_sign));
                    INTEGER
                }
                Constant::Float(bits) => {
                    record.push(*bits);
                    FLOAT
                }
                Constant::Aggregate(members) if is_data(module, *ty, members) => {
                    record.extend(members.iter().filter_map(|&member| match module.constants.of(member)? {
                        Constant::Int(bits) | Constant::Float(bits) => Some(bits),
                        _ => None,
                    }));
                    if module.types.member(*ty, 0) == Some(Type::I8) { STRING } else { DATA }
                }
                Constant::Aggregate(members) => {
                    record.extend(members.iter().map(value));
                    AGGREGATE
                }
                Constant::Expression(Op::Cast(op), operands) => {
                    record.extend([*op as u64].into_iter().chain(operands.iter().flat_map(typed)));
                    CAST
                }
                Constant::Expression(Op::Binary(op, _), operands) => {
                    record.extend([*op as u64 & 15].into_iter().chain(operands.iter().map(value)));
                    BINARY
                }
                Constant::Expression(op, operands) => {
                    record.extend(module.types.pointee(module.type_of(operands[0])).map(|ty| numbers.ty(ty)));
                    record.extend(operands.iter().flat_map(typed));
                    if *op == (Op::GetElementPtr { in_bounds: true }) { IN_BOUNDS_GEP } else { GEP }
                }
            };
            self.flush(code);
        }
        self.out.leave();
    }

    fn metadata(&mut self, named: &[(String, Vec<Md>)]) {
        use codes::metadata::*;
        self.out.enter(block::METADATA, 3);
        self.out.define_text(STRING, false);
        for index in 0..self.numbers.metadata.len() {
            match self.module.metadata.get(self.numbers.metadata[index]) {
                MdDef::String(text) => self.out.text(None, text),
                &MdDef::Value(value) => {
                    let ty = self.numbers.ty(self.module.type_of(value));
                    self.out.record(VALUE, &[ty, self.numbers.value(value).into()]);
                }
                def @ (MdDef::Node(operands) | MdDef::Distinct(operands)) => {
                    self.record.extend(operands.iter().map(|&md| u64::from(self.numbers.md(md).wrapping_add(1))));
                    self.flush(if matches!(def, MdDef::Node(_)) { NODE } else { DISTINCT_NODE });
                }
                MdDef::Debug(code, fields) => {
                    self.record.extend(fields.iter().map(|&field| match field {
                        DebugField::Number(number) => u64::from(number),
                        DebugField::Optional(md) => self.numbers.md(md).wrapping_add(1).into(),
                        DebugField::Required(md) => self.numbers.md(md).into(),
                    }));
                    self.flush((*code).into());
                }
                MdDef::Null => self.flush(NODE),
            }
        }
        for (name, nodes) in named {
            self.out.plain_text(NAME, None, name);
            self.record.extend(nodes.iter().map(|&md| u64::from(self.numbers.md(md))));
            self.flush(NAMED_NODE);
        }
        self.out.leave();
        if !self.numbers.attachment_kinds.is_empty() {
            self.out.enter(block::METADATA, 3);
            for kind in &self.numbers.attachment_kinds {
                self.out.plain_text(KIND, Some(self.numbers.attachment_kind(kind)), kind);
            }
            self.out.leave();
        }
    }

    fn symbols(&mut self) {
        self.out.enter(block::SYMBOLS, 4);
        self.out.define_text(codes::symbol::VALUE, true);
        let globals = self.numbers.globals.iter().map(|&id| &self.module.global(id).name);
        let functions = self.numbers.functions.iter().map(|&id| &self.module.function(id).name);
        for (number, name) in (0..).zip(globals.chain(functions)).filter(|(_, name)| !name.is_empty()) {
            self.out.text(Some(number), name);
        }
        self.out.leave();
    }
}
