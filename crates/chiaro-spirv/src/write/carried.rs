//! Writes IR that was read from SPIR-V back among that module's own declarations.

use chiaro_ir::{Effects, Module, Op, Value};
use chiaro_source::{Budget, Result};
use chiaro_spirv_words::{Instruction, decoration, grammar, image_operands, op, storage_class};
use smallvec::SmallVec;

use super::code::Operands;
use super::types::Form;
use super::{Id, Writer};
use crate::Options;
use crate::lower::lower;
use crate::read::{Carried, Word, text};

/// The module still holds every declaration, name and decoration that was read, used or not.
pub(crate) fn write_carried(
    mut module: Module,
    carried: &Carried,
    options: &Options,
    budget: &Budget,
) -> Result<Vec<u32>> {
    let findings = lower(&mut module, options);
    let Module { cx, functions, entries, .. } = &mut module;
    let nothing = chiaro_ir::Function::default();
    let mut w = Writer::new(cx, functions, entries, &nothing, options, findings);
    w.carried = Some(carried);
    w.out.last_id = carried.original.instructions.iter().map(|inst| inst.result).max().unwrap_or(0);
    let declarations = carried.original.instructions.iter().take_while(|inst| inst.opcode != op::Function);
    declarations.clone().for_each(|inst| w.adopt(inst, carried));
    w.types.extend(carried.types.iter().map(|&(ty, id)| ((ty, Form::Logical), id)));
    for &(global, id) in &carried.globals {
        let (inst, ty) = (carried.original.def(id), w.cx.global(global).ty);
        if ty.is_pointer() {
            let place =
                w.place(id, inst.arg(0), ty.pointee(), Form::Carried(carried.original.def(inst.result_type).arg(1)));
            w.variables.insert(global, place);
        } else {
            w.spec_constants.insert(global, id);
        }
    }

    let entry_points = declarations.filter(|inst| inst.opcode == op::EntryPoint);
    for (inst, entry) in entry_points.clone().zip(&*entries) {
        if std::mem::replace(&mut w.written[entry.function.0 as usize].id, inst.arg(1)) == 0 {
            w.queue.push(entry.function);
        }
    }
    w.write_exports(budget)?;
    for (inst, entry) in entry_points.zip(&*entries) {
        let named = carried.original.operands(inst).nth(3).map_or(inst.args.len(), |operand| operand.at);
        let is_port =
            |id: &Id| matches!(carried.original.def(*id).arg(0), storage_class::Input | storage_class::Output);
        let mut listed: Vec<Id> =
            inst.args[named..].iter().copied().filter(|id| options.preserve_interface || is_port(id)).collect();
        if w.has_version(4) {
            listed.extend(w.reached(entry.function).variables);
        }
        listed.sort_unstable();
        listed.dedup();
        w.out.entry_points.push(op::EntryPoint, &[&inst.args[..named], &listed]);
    }
    w.finish()
}

/// Where an image instruction's mask is, if its `Offset` has become a constant. Vulkan allows only gathers a variable one.
fn constant_offset_mask(opcode: u32, words: &[Word], args: &[Value]) -> Option<usize> {
    use image_operands::{Bias, Grad, Lod, Offset};
    let reads_texels = matches!(opcode, op::ImageSampleImplicitLod..=op::ImageDrefGather | op::ImageSparseSampleImplicitLod..=op::ImageSparseDrefGather);
    let literal = |(at, word): (usize, &Word)| if let Word::Literal(mask) = *word { Some((at, mask)) } else { None };
    let (at, mask) = words.iter().enumerate().find_map(literal).filter(|it| reads_texels && it.1 & Offset != 0)?;
    let earlier = (mask & (Bias | Lod)).count_ones() + 2 * (mask & Grad).count_ones();
    args.get(at + earlier as usize)?.is_constant().then_some(at)
}

impl Writer<'_> {
    fn adopt(&mut self, inst: &Instruction, carried: &Carried) {
        let describes_function = || carried.original.def(inst.arg(0)).opcode == op::Function;
        let out = &mut self.out;
        let section = match inst.opcode {
            op::Capability => return out.add_capability(inst.arg(0)),
            op::Extension => return out.add_extension(&text(inst.args)),
            op::ExtInstImport => return out.imports.push((text(inst.args), inst.result)),
            op::MemoryModel => return out.models = Some([inst.arg(0), inst.arg(1)]),
            op::EntryPoint | op::Line | op::NoLine => return,
            op::Name if describes_function() => return,
            op::ExecutionMode | op::ExecutionModeId => &mut out.modes,
            op::String | op::Source | op::SourceContinued | op::SourceExtension => &mut out.strings,
            op::Name | op::MemberName => &mut out.names,
            op::ModuleProcessed
            | op::Decorate
            | op::DecorateId
            | op::DecorateString
            | op::MemberDecorate
            | op::MemberDecorateString => &mut out.annotations,
            _ => {
                let is_constant =
                    (op::ConstantTrue..=op::ConstantNull).contains(&inst.opcode) || inst.opcode == op::Undef;
                let is_plain_type = grammar::declares_type(inst.opcode) && inst.opcode != op::TypeStruct;
                if (is_constant || is_plain_type) && !carried.is_decorated(inst.result) {
                    out.adopt(inst.opcode, inst.result_type, inst.result, inst.args);
                } else if matches!(inst.opcode, op::Variable | op::UntypedVariableKHR) {
                    out.classes.insert(inst.result, inst.arg(0));
                }
                &mut out.declarations
            }
        };
        section.push(inst.opcode, &[&carried.original.words_of(inst)[1..]]);
    }

    /// Writes an instruction that the IR has no meaning for. Gives its result, unless it ends the block.
    pub(super) fn carried_instruction(&mut self, value: Value) -> Option<Id> {
        let inst = self.func.inst(value);
        let Some(shape) = self.carried.and_then(|carried| carried.instructions.get(inst.imm as usize)) else {
            return Some(self.unsupported("an instruction of another target"));
        };
        if shape.opcode == op::SampledImage {
            return Some(0);
        }
        let mut args = self.func.args(value).iter();
        let word = |word: &Word| match *word {
            Word::Literal(literal) => literal,
            Word::Operand(ty) => args.next().map_or(0, |&arg| {
                let id = self.value(arg);
                self.recast(id, self.type_of(arg), Form::Logical, Form::Carried(ty))
            }),
        };
        let mut words: SmallVec<[u32; 8]> = shape.words.iter().map(word).collect();
        if let Some(mask) = constant_offset_mask(shape.opcode, &shape.words, self.func.args(value)) {
            words[mask] ^= image_operands::Offset | image_operands::ConstOffset;
        }
        if shape.opcode == op::EmitMeshTasksEXT {
            self.terminate(shape.opcode, &words);
            return None;
        }
        let result = if shape.result_type == 0 { 0 } else { self.out.new_id() };
        let stays = inst.op.effects().contains(Effects::WRITES);
        self.push(shape.opcode, shape.result_type, result, Operands(&words, &[], &[]), stays);
        if self.is_non_uniform(value) && !inst.ty.is_numeric() && result != 0 && !self.cx.types.is_aggregate(inst.ty) {
            self.code.mark(result, decoration::NonUniform);
        }
        Some(result)
    }

    /// An `OpSampledImage` must stand in the block that uses it, so it is written at each use.
    pub(super) fn carried_sampled_image(&mut self, value: Value) -> Option<Id> {
        let args = self.func.args_of(Op::Target, value)?;
        let shape = self
            .carried?
            .instructions
            .get(self.func.inst(value).imm as usize)
            .filter(|it| it.opcode == op::SampledImage)?;
        let operands = [self.value(args[0]), self.value(args[1])];
        let id = self.shared_in_block(op::SampledImage, shape.result_type, operands);
        if self.is_non_uniform(value) {
            self.code.mark(id, decoration::NonUniform);
        }
        Some(id)
    }
}
