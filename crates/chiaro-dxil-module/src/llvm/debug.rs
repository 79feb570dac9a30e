//! LLVM 3.7's debug metadata, which is only ever written. Each constructor spells one bitcode record.

use super::{AttributeKind, FunctionId, Md, MdDef, Module, Type};

/// One operand of a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DebugField {
    Number(u32),
    /// Metadata, which may be `null`.
    Optional(Md),
    Required(Md),
}

use DebugField::{Number, Optional, Required};

/// Where an instruction came from. Without a scope, it has no location.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Location {
    pub line: u32,
    pub column: u32,
    pub scope: Md,
    pub inlined_at: Md,
}

/// A name, and the file and line that declare it.
#[derive(Clone, Copy, Default)]
pub struct Declared<'a> {
    pub name: &'a str,
    pub file: Md,
    pub line: u32,
}

/// A size, an alignment and an offset, in bits.
pub type Bits = [u32; 3];

/// DWARF's `DW_ATE` numbers.
#[derive(Clone, Copy)]
pub enum Encoding {
    Boolean = 2,
    Float = 4,
    Signed = 5,
    Unsigned = 7,
}

/// DWARF's `DW_TAG` numbers.
#[derive(Clone, Copy)]
pub enum Tag {
    Array = 0x01,
    Class = 0x02,
    Member = 0x0d,
    Structure = 0x13,
    Typedef = 0x16,
    BaseType = 0x24,
    TemplateValue = 0x30,
    AutoVariable = 0x100,
    ArgVariable = 0x101,
}

const UNIQUE: DebugField = Number(0);
const DISTINCT: DebugField = Number(1);
const NO: DebugField = Number(0);
const NONE: DebugField = Optional(Md::NULL);
const C_PLUS_PLUS: u32 = 4;
const BIT_PIECE: u32 = 0x9d;
const PROTOTYPED: u32 = 1 << 8;

impl Module {
    fn record(&mut self, code: u8, fields: &[DebugField]) -> Md {
        let md = self.metadata.reserve();
        self.metadata.define(md, MdDef::Debug(code, fields.into()));
        md
    }

    fn name(&mut self, text: &str) -> DebugField {
        if text.is_empty() { NONE } else { Optional(self.metadata.string(text)) }
    }

    fn list(&mut self, items: &[Md]) -> DebugField {
        Optional(self.metadata.node(items))
    }

    /// The call that some code was inlined at.
    pub fn di_call(&mut self, at: Location) -> Md {
        self.record(7, &[DISTINCT, Number(at.line), Number(at.column), Required(at.scope), Optional(at.inlined_at)])
    }

    pub fn di_subrange(&mut self, count: u32) -> Md {
        self.record(13, &[UNIQUE, Number(count), NO])
    }

    pub fn di_basic_type(&mut self, name: &str, bits: u32, encoding: Encoding) -> Md {
        let name = self.name(name);
        self.record(
            15,
            &[UNIQUE, Number(Tag::BaseType as u32), name, Number(bits), Number(bits), Number(encoding as u32)],
        )
    }

    pub fn di_file(&mut self, name: &str) -> Md {
        let [name, directory] = [name, ""].map(|text| Optional(self.metadata.string(text)));
        self.record(16, &[UNIQUE, name, directory])
    }

    fn type_fields(&mut self, tag: Tag, at: Declared, scope: Md, base: Md, bits: Bits) -> Vec<DebugField> {
        let head = [UNIQUE, Number(tag as u32), self.name(at.name), Optional(at.file), Number(at.line)];
        [&head[..], &[Optional(scope), Optional(base)], &bits.map(Number), &[NO]].concat()
    }

    /// A member or a typedef.
    pub fn di_derived_type(&mut self, tag: Tag, at: Declared, scope: Md, base: Md, bits: Bits) -> Md {
        let mut fields = self.type_fields(tag, at, scope, base, bits);
        fields.push(NONE);
        self.record(17, &fields)
    }

    /// A node for [`Module::define_di_composite`]. LLVM cannot refer to a later string, so the name comes first.
    pub fn reserve_di_composite(&mut self, name: &str) -> Md {
        self.name(name);
        self.metadata.reserve()
    }

    /// Defines a reserved node, which its members refer to, as a struct, a class or an array.
    pub fn define_di_composite(
        &mut self,
        md: Md,
        tag: Tag,
        at: Declared,
        base: Md,
        bits: Bits,
        [parts, template]: [&[Md]; 2],
    ) {
        let mut fields = self.type_fields(tag, at, Md::NULL, base, bits);
        fields.extend([self.list(parts), NO, NONE, if template.is_empty() { NONE } else { self.list(template) }, NONE]);
        self.metadata.define(md, MdDef::Debug(18, fields.into()));
    }

    /// Lists the module's functions, and marks it as having debug information.
    pub fn add_compile_unit(&mut self, file: Md, subprograms: &[Md]) {
        let (producer, empty, subprograms) = (self.name(crate::PRODUCER), self.list(&[]), self.list(subprograms));
        let head = [DISTINCT, Number(C_PLUS_PLUS), Optional(file), producer, NO, NONE, NO, NONE, Number(1)];
        let unit = self.record(20, &[&head[..], &[empty, NONE, subprograms, NONE, NONE, NO]].concat());
        let flags = [("Dwarf Version", 4), ("Debug Info Version", 3)].map(|(name, version)| {
            let operands = [self.md_i32(2), self.metadata.string(name), self.md_i32(version)];
            self.metadata.node(&operands)
        });
        self.metadata.named.extend([("llvm.dbg.cu".into(), vec![unit]), ("llvm.module.flags".into(), flags.into())]);
    }

    /// `signature` is the result's type and then the parameters'. A function that is only inlined has no `function`.
    pub fn di_subprogram(&mut self, at: Declared, signature: &[Md], function: Option<FunctionId>) -> Md {
        let (name, types) = (self.name(at.name), self.list(signature));
        let ty = Optional(self.record(19, &[UNIQUE, NO, types]));
        let (file, line) = (Optional(at.file), Number(at.line));
        let function = function.map_or(NONE, |id| Optional(self.metadata.value(id.into())));
        let head =
            [UNIQUE, file, name, NONE, file, line, ty, NO, Number(1), line, NONE, NO, NO, Number(PROTOTYPED), NO];
        self.record(21, &[&head[..], &[function, NONE, NONE, NONE]].concat())
    }

    pub fn di_block(&mut self, parent: Md, file: Md, line: u32, column: u32) -> Md {
        self.record(22, &[DISTINCT, Optional(parent), Optional(file), Number(line), Number(column)])
    }

    pub fn di_template_type(&mut self, name: &str, ty: Md) -> Md {
        let name = self.name(name);
        self.record(25, &[UNIQUE, name, Optional(ty)])
    }

    pub fn di_template_value(&mut self, name: &str, ty: Md, value: u32) -> Md {
        let (name, value) = (self.name(name), self.md_i32(value));
        self.record(26, &[UNIQUE, Number(Tag::TemplateValue as u32), name, Optional(ty), Optional(value)])
    }

    /// `parameter` counts from 1, and is 0 for any other variable.
    pub fn di_variable(&mut self, at: Declared, scope: Md, ty: Md, parameter: u32) -> Md {
        let (tag, name) = (if parameter == 0 { Tag::AutoVariable } else { Tag::ArgVariable }, self.name(at.name));
        let head = [UNIQUE, Number(tag as u32), Optional(scope), name, Optional(at.file), Number(at.line)];
        self.record(28, &[&head[..], &[Optional(ty), Number(parameter), NO]].concat())
    }

    /// The whole of a variable, or the bits at an offset and of a size.
    pub fn di_expression(&mut self, piece: Option<[u32; 2]>) -> Md {
        match piece {
            Some([offset, size]) => self.record(29, &[UNIQUE, Number(BIT_PIECE), Number(offset), Number(size)]),
            None => self.record(29, &[UNIQUE]),
        }
    }

    /// Declares `llvm.dbg.declare` or else `llvm.dbg.value`.
    pub fn add_debug_intrinsic(&mut self, declares: bool) -> FunctionId {
        let (name, parameters): (_, &[Type]) = match declares {
            true => ("llvm.dbg.declare", &[Type::METADATA; 3]),
            false => ("llvm.dbg.value", &[Type::METADATA, Type::I64, Type::METADATA, Type::METADATA]),
        };
        let ty = self.types.function(Type::VOID, parameters);
        let attributes = self.attributes.flags(&[AttributeKind::NoUnwind, AttributeKind::ReadNone]);
        self.add_function(name, ty, attributes)
    }
}

impl DebugField {
    pub fn md(self) -> Option<Md> {
        match self {
            Number(_) => None,
            Optional(md) | Required(md) => Some(md),
        }
    }
}
