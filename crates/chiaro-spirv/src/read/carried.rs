//! What the IR carries for the optimiser without a meaning: the module's declarations, and the instructions that it has
//! no rules for. Such an instruction is a `target` operation whose immediate indexes [`Carried::instructions`].

use chiaro_ir::{Denormals, Entry, GlobalId, Linkage, Module, Op, Space, Type, Value};
use chiaro_source::{Budget, Result};
use chiaro_spirv_words::{Import, Instruction, Module as Words, Set, decoration, execution_mode, glsl, grammar, op};
use rustc_hash::FxHashMap;

use super::declarations::Declarations;
use super::function::Lifter;
use super::notes::Notes;
use super::{Id, read_functions, unsupported};

pub(crate) struct Carried<'a> {
    pub original: &'a Words<'a>,
    pub instructions: Vec<Shape>,
    /// The structs and foreign types that values can have, with their ids.
    pub types: Vec<(Type, Id)>,
    /// The variables and the constants that stay symbolic, with their ids.
    pub globals: Vec<(GlobalId, Id)>,
    pub drops_debug_info: bool,
    notes: Notes<'a>,
}

/// An instruction without its operands' values.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Shape {
    pub opcode: u32,
    pub result_type: Id,
    pub words: Vec<Word>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Word {
    /// A number, or the id of something that is not a value.
    Literal(u32),
    /// The next operand, which has this type.
    Operand(Id),
}

/// Equal shapes have one number, so that equal instructions can be merged.
pub(super) type Shapes = FxHashMap<Shape, u32>;

impl Carried<'_> {
    pub fn is_decorated(&self, id: Id) -> bool {
        !self.notes.all(id).is_empty()
    }

    pub fn part_type(&self, ty: Id, index: u32) -> Id {
        let ty = self.original.def(ty);
        ty.arg(if ty.opcode == op::TypeStruct { index as usize } else { 0 })
    }
}

pub(crate) fn read_carried<'a>(original: &'a Words<'a>, budget: &Budget) -> Result<(Module, Carried<'a>)> {
    let mut module = Module::default();
    let declarations = Declarations::read(original, true, &mut module, budget)?;
    let (mut types, mut globals, mut denormals) = (Vec::new(), Vec::new(), Denormals::Any);
    for inst in original.instructions.iter().take_while(|inst| inst.opcode != op::Function) {
        match (inst.opcode, inst.arg(1)) {
            (op::EntryPoint, function) => {
                let Some(&(function, _)) = declarations.functions.get(&function) else {
                    return unsupported("a missing entry point");
                };
                module.entries.push(Entry { function, ..Entry::default() });
            }
            (op::ExecutionMode, execution_mode::RoundingModeRTZ) => return unsupported("rounding toward zero"),
            (op::ExecutionMode, execution_mode::DenormFlushToZero) => denormals = Denormals::Flush,
            (op::ExecutionMode, execution_mode::DenormPreserve) => denormals = Denormals::Preserve,
            (op::Decorate, decoration::FPRoundingMode) => return unsupported("a rounding mode"),
            (op::TypeVoid | op::TypeFunction | op::TypeArray | op::TypeRuntimeArray, _) => {}
            (opcode, _) if grammar::declares_type(opcode) && !declarations.facts.get(inst.result).has_layout => {
                types.push((declarations.ty(inst.result), inst.result));
            }
            _ => globals
                .extend(declarations.values.get(inst.result).and_then(Value::as_global).map(|it| (it, inst.result))),
        }
    }
    for (func, body) in module.functions.iter_mut().zip(&declarations.bodies) {
        func.denormals = denormals;
        // Another module has the signature as it is written.
        let keeps_type = |id| {
            let (ty, facts) = (original.def(id), &declarations.facts);
            let is_local = ty.arg(0) == chiaro_spirv_words::storage_class::Function && !facts.get(ty.arg(1)).has_layout;
            !matches!(ty.opcode, op::TypeStruct | op::TypeArray) && (ty.opcode != op::TypePointer || is_local)
        };
        if func.linkage != Linkage::Internal && !original.def(body[0].arg(1)).args.iter().all(|&id| keeps_type(id)) {
            return unsupported("a linked function that takes an array, a struct or a pointer to a global");
        }
    }
    let mut shapes = Shapes::default();
    read_functions(&mut module, &declarations, &mut shapes, budget)?;
    let mut numbered: Vec<(Shape, u32)> = shapes.into_iter().collect();
    numbered.sort_unstable_by_key(|entry| entry.1);
    let carried = Carried {
        original,
        instructions: numbered.into_iter().map(|entry| entry.0).collect(),
        types,
        globals,
        drops_debug_info: original.instructions.iter().any(|inst| is_debug_info(original, inst)),
        notes: declarations.notes,
    };
    Ok((module, carried))
}

pub(super) fn is_debug_info(words: &Words, inst: &Instruction) -> bool {
    let describes =
        |import: Import| matches!(import.set, Some(Set::DebugInfo | Set::OpenClDebugInfo | Set::ShaderDebugInfo));
    matches!(inst.opcode, op::Line | op::NoLine) || words.import_of(inst).is_some_and(describes)
}

/// The operation whose effects cover an instruction's. What is not listed may do anything.
fn operation_like(words: &Words, inst: &Instruction) -> Op {
    match inst.opcode {
        op::ExtInst if words.import_of(inst).is_some_and(|import| import.set == Some(Set::Glsl)) => {
            if matches!(inst.arg(1), glsl::Modf | glsl::Frexp) { Op::TargetWrite } else { Op::Target }
        }
        op::ImageSampleImplicitLod
        | op::ImageSampleDrefImplicitLod
        | op::ImageSampleProjImplicitLod
        | op::ImageSampleProjDrefImplicitLod
        | op::ImageSparseSampleImplicitLod
        | op::ImageSparseSampleDrefImplicitLod
        | op::ImageQueryLod
        | op::DPdx..=op::FwidthCoarse => Op::TargetConvergent,
        op::Load if inst.args.len() == 1 || inst.arg(1) == chiaro_spirv_words::memory_access::Aligned => Op::TargetRead,
        op::ImageRead | op::ImageSparseRead | op::GroupNonUniformElect..=op::GroupNonUniformQuadSwap => Op::TargetRead,
        op::ImageTexelPointer
        | op::AccessChain..=op::ArrayLength
        | op::VectorExtractDynamic..=op::ImageDrefGather
        | op::Image..=op::BitCount
        | op::ImageSparseSampleExplicitLod..=op::ImageSparseTexelsResident
        | op::SDot..=op::SUDotAccSat => Op::Target,
        _ => Op::TargetWrite,
    }
}

impl<'a> Lifter<'a, '_> {
    pub(super) fn carry(&mut self, inst: &'a Instruction<'a>) -> Result<Value> {
        let (words, mut args) = (self.d.words, Vec::new());
        let mut shape = Shape { opcode: inst.opcode, result_type: inst.result_type, words: Vec::new() };
        for operand in words.operands(inst) {
            let defined = words.def(operand.value());
            if !operand.is_id() || defined.result_type == 0 {
                shape.words.extend(operand.words.iter().map(|&word| Word::Literal(word)));
                continue;
            }
            if defined.opcode == op::Function {
                return unsupported("a function as an operand");
            }
            let mut value = self.operand(operand.value())?;
            if self.is_aggregate(defined.result_type) && self.b.type_of(value).is_pointer() {
                value = self.b.load(value);
            }
            shape.words.push(Word::Operand(defined.result_type));
            args.push(value);
        }
        let is_volatile = inst.opcode == op::Load && self.is_volatile(inst.arg(0));
        let operation = if is_volatile { Op::TargetWrite } else { operation_like(words, inst) };
        let result = self.shaped(operation, shape, &args);
        Ok(if self.is_aggregate(inst.result_type) { self.in_memory(result) } else { result })
    }

    fn shaped(&mut self, operation: Op, shape: Shape, args: &[Value]) -> Value {
        let (ty, next) = (self.d.ty(shape.result_type), self.shapes.len() as u32);
        let number = *self.shapes.entry(shape).or_insert(next);
        self.b.op_imm(operation, ty, args, number)
    }

    /// An operand that is kept or chosen as a value. A pointer then becomes foreign.
    pub(super) fn datum(&mut self, id: Id) -> Result<Value> {
        let (value, ty) = (self.operand(id)?, self.d.type_of(id));
        match self.b.type_of(value).space().filter(|_| ty.opcode == op::TypePointer) {
            None => Ok(value),
            Some(Space::Storage | Space::Workgroup | Space::Uniform) if self.d.carries => {
                let shape =
                    Shape { opcode: op::CopyObject, result_type: ty.result, words: vec![Word::Operand(ty.result)] };
                Ok(self.shaped(Op::Target, shape, &[value]))
            }
            Some(_) => unsupported("a pointer that is stored, returned or chosen"),
        }
    }
}
