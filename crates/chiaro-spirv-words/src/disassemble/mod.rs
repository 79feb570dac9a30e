//! Words to text, as Khronos's `spirv-dis` writes it.

mod names;

use crate::binary::string_bytes;
use crate::grammar::{self, Category, Kind};
use crate::number::push_integer;
use crate::{BinaryError, Instruction, Module, NumberType, Operand};
use names::Names;

/// The column at which opcodes start.
const INDENT: usize = 15;

#[derive(Clone, Copy, Debug, Default)]
pub struct DisassembleOptions {
    /// Numbers in place of friendly names.
    pub raw_ids: bool,
    pub no_header: bool,
    pub no_indent: bool,
    /// A comment on each instruction with its offset in bytes.
    pub offsets: bool,
}

/// The text of a module. Its strings are copied byte for byte, so it need not be UTF-8.
pub fn disassemble(words: &[u32], options: &DisassembleOptions) -> Result<Vec<u8>, BinaryError> {
    Ok(Disassembler::new(&Module::parse(words)?, options).text())
}

pub struct Disassembler<'m, 'a> {
    module: &'m Module<'a>,
    options: DisassembleOptions,
    names: Names,
}

impl<'m, 'a> Disassembler<'m, 'a> {
    pub fn new(module: &'m Module<'a>, options: &DisassembleOptions) -> Self {
        let names = if options.raw_ids { Names::none(module) } else { Names::friendly(module) };
        Disassembler { module, options: *options, names }
    }

    fn text(&self) -> Vec<u8> {
        let mut out = Vec::with_capacity(self.module.words.len() * 16);
        if !self.options.no_header {
            out.extend(self.header().bytes());
        }
        for inst in &self.module.instructions {
            self.instruction(inst, &mut out);
            if self.options.offsets {
                out.extend(format!(" ; {:#010x}", self.module.offset(inst) * size_of::<u32>()).bytes());
            }
            out.push(b'\n');
        }
        out
    }

    fn header(&self) -> String {
        let (version, bound, schema) = (self.module.version, self.module.bound(), self.module.words[4]);
        let (tool, release) = (self.module.words[2] >> 16, self.module.words[2] & 0xffff);
        let tool = grammar::generator_name(tool).map_or_else(|| format!("Unknown({tool})"), String::from);
        format!(
            "; SPIR-V\n; Version: {version}\n; Generator: {tool}; {release}\n; Bound: {bound}\n; Schema: {schema}\n"
        )
    }

    /// Appends one instruction, without a newline.
    pub fn instruction(&self, inst: &Instruction<'a>, out: &mut Vec<u8>) {
        let start = out.len();
        if !self.options.no_indent {
            out.extend_from_slice(&[b' '; INDENT]);
        }
        if inst.result != 0 {
            let name = out.len();
            self.id(inst.result, out);
            out.extend_from_slice(b" = ");
            // The result takes the place of as much of the indent as it can.
            let end = out.len();
            let taken = (end - name).min(name - start);
            out.copy_within(name..end, name - taken);
            out.truncate(end - taken);
        }
        out.extend_from_slice(b"Op");
        out.extend_from_slice(inst.entry().name().as_bytes());
        if inst.result_type != 0 {
            out.push(b' ');
            self.id(inst.result_type, out);
        }
        for operand in self.module.operands(inst) {
            out.push(b' ');
            if operand.is_id() { self.id(operand.value(), out) } else { self.literal(inst, operand, out) }
        }
    }

    /// Appends an id's name, with its `%`.
    #[inline]
    pub fn id(&self, id: u32, out: &mut Vec<u8>) {
        out.push(b'%');
        self.names.write(id, out);
    }

    fn literal(&self, inst: &Instruction, operand: Operand, out: &mut Vec<u8>) {
        let (kind, value) = (operand.kind, operand.value());
        let entry = match kind {
            Kind::LiteralInteger => None,
            Kind::LiteralFloat => return NumberType::F32.write(operand.words, out),
            Kind::LiteralContextDependentNumber => {
                return self.module.literal_type(inst).unwrap_or(NumberType::U32).write(operand.words, out);
            }
            Kind::LiteralString => return write_string(operand.words, out),
            Kind::LiteralExtInstInteger => self.module.import_of(inst).and_then(|import| import.instruction(value)),
            Kind::LiteralSpecConstantOpInteger => grammar::instruction(value),
            _ if value != 0 && kind.category() == Category::BitEnum => {
                for entry in grammar::bits(value).filter_map(|bit| kind.enumerant(bit)) {
                    out.extend_from_slice(entry.name().as_bytes());
                    out.push(b'|');
                }
                out.pop();
                return;
            }
            _ => kind.enumerant(value),
        };
        match entry {
            Some(entry) => out.extend_from_slice(entry.name().as_bytes()),
            None => push_integer(out, value),
        }
    }
}

fn write_string(words: &[u32], out: &mut Vec<u8>) {
    out.push(b'"');
    for byte in string_bytes(words) {
        if matches!(byte, b'"' | b'\\') {
            out.push(b'\\');
        }
        out.push(byte);
    }
    out.push(b'"');
}
