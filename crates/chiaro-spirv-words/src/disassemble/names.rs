//! Friendly names for ids: debug names, built-ins, and descriptions of types and constants.

use crate::binary::string_bytes;
use crate::number::{Format, push_integer};
use crate::op::*;
use crate::{IdMap, Instruction, Kind, Module, NumberType, built_in, decoration};
use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;

/// An id whose name would be longer goes by its number.
const LONGEST_NAME: usize = 256;

#[derive(Default)]
pub struct Names {
    text: Vec<u8>,
    /// Where each id's name starts and ends in `text`.
    ranges: IdMap<(u32, u32)>,
}

impl Names {
    pub fn friendly(module: &Module) -> Names {
        let names = Names { text: Vec::new(), ranges: module.id_map() };
        let mut namer = Namer { module, names, taken: HashTable::new(), name: Vec::new() };
        // Numbers need claiming only if a debug name could be mistaken for one.
        let numeric = |inst: &Instruction| {
            inst.opcode == Name && string_bytes(inst.args_from(1)).all(|byte| byte.is_ascii_digit())
        };
        let claim_numbers = module.instructions.iter().any(numeric);
        for inst in &module.instructions {
            namer.name.clear();
            match inst.opcode {
                Name => {
                    namer.name.extend(string_bytes(inst.args_from(1)));
                    namer.claim(inst.arg(0));
                }
                Decorate if inst.arg(1) == decoration::BuiltIn && namer.built_in(inst.arg(2)) => {
                    namer.claim(inst.arg(0))
                }
                _ if inst.result == 0 => {}
                _ if namer.describe(inst) => namer.claim(inst.result),
                _ if claim_numbers => {
                    namer.name.clear();
                    namer.number(inst.result).claim(inst.result);
                }
                _ => {}
            }
        }
        namer.names
    }

    /// Empty if the id goes by its number.
    #[inline]
    fn get(&self, id: u32) -> &[u8] {
        let (start, end) = self.ranges.get(id);
        &self.text[start as usize..end as usize]
    }

    #[inline]
    pub fn write(&self, id: u32, out: &mut Vec<u8>) {
        match self.get(id) {
            [] => push_integer(out, id),
            name => out.extend_from_slice(name),
        }
    }

    pub fn none(module: &Module) -> Names {
        Names { text: Vec::new(), ranges: module.id_map() }
    }
}

/// A name in use.
struct Taken {
    hash: u64,
    id: u32,
    next_suffix: u32,
}

struct Namer<'m, 'a> {
    module: &'m Module<'a>,
    names: Names,
    taken: HashTable<Taken>,
    /// The name being built.
    name: Vec<u8>,
}

impl Namer<'_, '_> {
    fn text(&mut self, text: &str) -> &mut Self {
        self.name.extend_from_slice(text.as_bytes());
        self
    }

    fn number(&mut self, number: u32) -> &mut Self {
        push_integer(&mut self.name, number);
        self
    }

    fn id(&mut self, id: u32) -> &mut Self {
        self.names.write(id, &mut self.name);
        self
    }

    fn enumerant(&mut self, kind: Kind, value: u32) -> &mut Self {
        self.text(kind.enumerant(value).map_or("", |entry| entry.name()))
    }

    /// The use of the name being built, if it has one.
    fn find(&mut self) -> Option<&mut Taken> {
        let hash = FxBuildHasher.hash_one(&self.name);
        self.taken.find_mut(hash, |taken| taken.hash == hash && self.names.get(taken.id) == self.name)
    }

    /// Gives the name being built, made legal and unique, to an id that has none yet.
    fn claim(&mut self, id: u32) {
        if !self.names.get(id).is_empty() {
            return;
        }
        if self.name.len() > LONGEST_NAME {
            self.name.clear();
            self.number(id);
        }
        self.name.iter_mut().filter(|byte| !byte.is_ascii_alphanumeric()).for_each(|byte| *byte = b'_');
        if self.name.is_empty() {
            self.text("_");
        }
        let stem = self.name.len();
        while self.find().is_some() {
            self.name.truncate(stem);
            let next = &mut self.find().expect("the stem was found first").next_suffix;
            let suffix = std::mem::replace(next, *next + 1);
            self.text("_").number(suffix);
        }
        let start = self.names.text.len();
        if let Ok(end) = u32::try_from(start + self.name.len()) {
            let hash = FxBuildHasher.hash_one(&self.name);
            self.taken.insert_unique(hash, Taken { hash, id, next_suffix: 0 }, |taken| taken.hash);
            self.names.text.extend_from_slice(&self.name);
            self.names.ranges.set(id, (start as u32, end));
        }
    }

    /// Builds the name of a type or constant, if this is one that has a name.
    fn describe(&mut self, inst: &Instruction) -> bool {
        let (first, second) = (inst.arg(0), inst.arg(1));
        match inst.opcode {
            TypeVoid => self.text("void"),
            TypeBool => self.text("bool"),
            TypeInt => {
                let unsigned = if second == 0 { "u" } else { "" };
                match first {
                    8 => self.text(unsigned).text("char"),
                    16 => self.text(unsigned).text("short"),
                    32 => self.text(unsigned).text("int"),
                    64 => self.text(unsigned).text("long"),
                    _ => self.text(if second == 0 { "u" } else { "i" }).number(first),
                }
            }
            TypeFloat => match Format::of(first, inst.args.get(1).copied()) {
                Some(format) => self.text(format.name),
                None => self.text("fp").number(first),
            },
            TypeVector => self.text("v").number(second).id(first),
            TypeMatrix => self.text("mat").number(second).id(first),
            TypeArray => self.text("_arr_").id(first).text("_").id(second),
            TypeRuntimeArray => self.text("_runtimearr_").id(first),
            TypeNodePayloadArrayAMDX => self.text("_payloadarr_").id(first),
            TypePointer => self.text("_ptr_").enumerant(Kind::StorageClass, first).text("_").id(second),
            TypeUntypedPointerKHR => self.text("_ptr_").enumerant(Kind::StorageClass, first),
            TypePipe => self.text("Pipe").enumerant(Kind::AccessQualifier, first),
            TypeEvent | TypeDeviceEvent | TypeReserveId | TypeQueue | TypePipeStorage | TypeNamedBarrier => {
                self.text(&inst.entry().name()["Type".len()..])
            }
            TypeOpaque => {
                self.text("Opaque_").name.extend(string_bytes(inst.args));
                self.text(if first & 0xff == 0 { "_" } else { "" })
            }
            TypeStruct => self.text("_struct_").number(inst.result),
            ConstantTrue => self.text("true"),
            ConstantFalse => self.text("false"),
            Constant => {
                let start = self.id(inst.result_type).text("_").name.len();
                self.module.literal_type(inst).unwrap_or(NumberType::U32).write(inst.args, &mut self.name);
                self.name[start..].iter_mut().filter(|byte| **byte == b'-').for_each(|byte| *byte = b'n');
                self
            }
            _ => return false,
        };
        true
    }

    /// Builds the name that GLSL or OpenCL has for a built-in, if it is one of their first.
    fn built_in(&mut self, value: u32) -> bool {
        use built_in::*;
        let Some(name) = Kind::BuiltIn.enumerant(value).map(|entry| entry.name()) else { return false };
        match value {
            Position..=LocalInvocationIndex | VertexIndex | InstanceIndex | BaseInstance => {
                self.text("gl_").text(&name.replace("Workgroup", "WorkGroup").replace("Id", "ID"))
            }
            WorkDim..=SubgroupLocalInvocationId => self.text(name),
            SubgroupEqMask..=SubgroupLtMask => self.text(name).text("KHR"),
            _ => return false,
        };
        true
    }
}
