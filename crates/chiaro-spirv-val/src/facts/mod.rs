//! What rules need to know about a module, gathered once.

mod decorations;
mod functions;
mod sections;
mod site;
mod stages;
mod types;

pub use decorations::{Decoration, Decorations, WHOLE};
pub use functions::{Block, EntryPoint, Function};
pub use site::Site;
pub use stages::Stages;
pub use types::{Class, Form, Holds, Type};

use crate::Options;
use crate::report::Faults;
use chiaro_spirv_words::op::*;
use chiaro_spirv_words::{
    Api, Instruction, Kind, Module, NumberType, Version, addressing_model, capability, read_string, storage_class,
};
use rustc_hash::FxHashSet;
use std::ops::Deref;

/// Opcodes from here on belong to extensions, each with its own rules for what it can take.
pub const FIRST_EXTENSION: u32 = 4096;

pub struct Facts<'a> {
    pub module: &'a Module<'a>,
    pub options: &'a Options,
    pub faults: Faults,
    pub vulkan: bool,
    pub opencl: bool,
    /// Whether each capability is declared or implied, by value.
    capabilities: Vec<bool>,
    extensions: FxHashSet<Vec<u8>>,
    pub addressing: u32,
    pub memory_model: u32,
    /// The width of a bindless image or sampler; 0 if they are not bindless.
    pub handle_bits: u32,
    /// The instructions before the first function.
    pub globals: &'a [Instruction<'a>],
    pub decorations: Decorations<'a>,
    types: types::Types<'a>,
    /// The small scalars that a shader may load, store and convert, but not compute with.
    pub storage_only: Holds,
    pub functions: Vec<Function>,
    pub blocks: Vec<Block>,
    pub entry_points: Vec<EntryPoint<'a>>,
    modes: functions::Modes<'a>,
}

impl<'a> Deref for Facts<'a> {
    type Target = Module<'a>;

    fn deref(&self) -> &Module<'a> {
        self.module
    }
}

impl<'a> Facts<'a> {
    pub fn new(module: &'a Module<'a>, options: &'a Options) -> Facts<'a> {
        let most = Kind::Capability.table().entries().last().map_or(0, |last| last.value());
        Facts {
            module,
            options,
            faults: Faults::default(),
            vulkan: options.env.api == Api::Vulkan,
            opencl: matches!(options.env.api, Api::OpenCl | Api::OpenClEmbedded),
            capabilities: vec![false; most as usize + 1],
            extensions: FxHashSet::default(),
            addressing: addressing_model::Logical,
            memory_model: 0,
            handle_bits: 0,
            globals: &[],
            decorations: Decorations::default(),
            types: types::Types::new(module),
            storage_only: Holds::empty(),
            functions: Vec::new(),
            blocks: Vec::new(),
            entry_points: Vec::new(),
            modes: Default::default(),
        }
    }

    /// Fails if the module's instructions are too far out of order to say more about them.
    pub fn gather(&mut self) -> bool {
        (self.functions, self.blocks) = sections::split(self);
        if self.faults.count() > 0 {
            return false;
        }
        let instructions = &self.module.instructions;
        self.globals = &instructions[..self.functions.first().map_or(instructions.len(), |first| first.range.start)];
        for inst in self.globals {
            match inst.opcode {
                Capability => self.declare(inst.arg(0)),
                ConditionalCapabilityINTEL => self.declare(inst.arg(1)),
                Extension => _ = self.extensions.insert(read_string(inst.args)),
                ConditionalExtensionINTEL => _ = self.extensions.insert(read_string(inst.args_from(1))),
                SamplerImageAddressingModeNV => self.handle_bits = inst.arg(0),
                MemoryModel => (self.addressing, self.memory_model) = (inst.arg(0), inst.arg(1)),
                _ => {}
            }
        }
        for (needed, holds) in
            [(capability::Int8, Holds::INT8), (capability::Int16, Holds::INT16), (capability::Float16, Holds::FLOAT16)]
        {
            self.storage_only.set(holds, self.has(capability::Shader) && !self.has(needed));
        }
        self.decorations = Decorations::gather(self);
        self.gather_types();
        self.gather_entry_points();
        true
    }

    fn declare(&mut self, capability: u32) {
        if !std::mem::replace(&mut self.capabilities[capability as usize], true) {
            let implied = Kind::Capability.enumerant(capability).map_or(&[][..], |entry| entry.capabilities());
            implied.iter().for_each(|&implied| self.declare(implied));
        }
    }

    #[inline]
    pub fn has(&self, capability: u32) -> bool {
        self.capabilities[capability as usize]
    }

    #[inline]
    pub fn has_any(&self, capabilities: &[u32]) -> bool {
        capabilities.iter().any(|&capability| self.has(capability))
    }

    pub fn has_extension(&self, name: &str) -> bool {
        self.extensions.contains(name.as_bytes())
    }

    /// Whether the module's version is 1.`minor` or later.
    #[inline]
    pub fn since(&self, minor: u8) -> bool {
        self.version >= Version(minor)
    }

    /// The bits in a physical pointer, or 0 under logical addressing.
    pub fn pointer_width(&self) -> u32 {
        match self.addressing {
            addressing_model::Logical => 0,
            addressing_model::Physical32 => 32,
            _ => 64,
        }
    }

    #[inline]
    pub fn is_physical(&self) -> bool {
        matches!(self.addressing, addressing_model::Physical32 | addressing_model::Physical64)
    }

    #[inline]
    pub fn is_logical_pointer(&self, ty: &Type) -> bool {
        ty.is_pointer() && !self.is_physical() && ty.storage() != storage_class::PhysicalStorageBuffer
    }

    pub fn relaxed_pointers(&self) -> bool {
        self.options.relax_logical_pointer || self.options.before_hlsl_legalization
    }

    /// Whether a logical pointer into this storage class may be chosen at run time.
    pub fn allows_variable_pointer(&self, storage: u32) -> bool {
        match storage {
            storage_class::StorageBuffer => self.has(capability::VariablePointersStorageBuffer),
            storage_class::Workgroup => self.has(capability::VariablePointers),
            _ => false,
        }
    }

    /// The bits of an integer constant that cannot be specialised.
    pub fn integer(&self, id: u32) -> Option<u64> {
        let def = self.def(id);
        match def.opcode {
            _ if self.def(def.result_type).opcode != TypeInt => None,
            Constant => Some(NumberType::bits(def.args)),
            ConstantNull => Some(0),
            _ => None,
        }
    }

    /// As [`Facts::integer`], minding the type's sign.
    pub fn signed_integer(&self, id: u32) -> Option<i128> {
        Some(self.value(id).extend(self.integer(id)?))
    }

    /// The length of an array, unless it has none or can be specialised.
    pub fn length(&self, array: &Type) -> Option<u64> {
        self.integer(array.arg(1)).filter(|_| array.op == TypeArray)
    }

    /// Whether a constant or specialisation constant instruction defines the id.
    pub fn is_constant(&self, id: u32) -> bool {
        declares_constant(self.def(id).opcode)
    }

    /// The module's variables outside functions.
    pub fn variables(&self) -> impl Iterator<Item = &'a Instruction<'a>> + use<'a> {
        self.globals.iter().filter(|inst| declares_variable(inst.opcode))
    }

    /// The linkage type of a variable or function.
    pub fn linkage(&self, id: u32) -> Option<u32> {
        let found = self
            .decorations
            .on(id)
            .iter()
            .find(|found| found.kind == chiaro_spirv_words::decoration::LinkageAttributes);
        found?.parameters.last().copied()
    }

    /// What a variable holds.
    pub fn data_type(&self, variable: &Instruction) -> &Type<'a> {
        match variable.opcode {
            UntypedVariableKHR => self.ty(variable.arg(1)),
            _ => self.pointee(self.ty(variable.result_type)),
        }
    }
}

#[inline]
pub fn declares_variable(opcode: u32) -> bool {
    matches!(opcode, Variable | UntypedVariableKHR)
}

pub fn declares_constant(opcode: u32) -> bool {
    declares_spec_constant(opcode)
        || matches!(
            opcode,
            ConstantTrue
                ..=ConstantNull
                    | ConstantCompositeReplicateEXT
                    | ConstantFunctionPointerINTEL
                    | ConstantStringAMDX
                    | ConstantSizeOfEXT
                    | ConstantDataKHR
                    | GraphConstantARM
        )
}

pub fn declares_spec_constant(opcode: u32) -> bool {
    matches!(
        opcode,
        SpecConstantTrue..=SpecConstantOp | SpecConstantCompositeReplicateEXT | SpecConstantStringAMDX
            | SpecConstantDataKHR | SpecConstantTargetINTEL..=SpecConstantCapabilitiesINTEL
    )
}
