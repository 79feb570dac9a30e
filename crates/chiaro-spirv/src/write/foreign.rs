//! Instructions and constants that the source gives as SPIR-V.

use chiaro_ir::layout::Rules;
use chiaro_ir::module::ForeignDecoration;
use chiaro_ir::{Length, Member, Scalar, StructType, Type, Value};
use chiaro_spirv_words::{capability, decoration, grammar, op, push_string};
use smallvec::SmallVec;

use super::code::Operands;
use super::constants::literal;
use super::types::{Form, scalar_of};
use super::{Id, Writer};

impl Writer<'_> {
    /// Notes an execution mode for the entries that reach this function.
    fn execution_mode(&mut self, opcode: u32, args: &[Value]) {
        let (numbers, ids) = args.split_at(if opcode == op::ExecutionModeId { args.len().min(1) } else { args.len() });
        let numbers: Option<Vec<u32>> = numbers.iter().map(|&arg| Some(self.cx.constants.bits(arg)? as u32)).collect();
        match numbers.as_deref() {
            Some([number, literals @ ..]) if ids.iter().all(|id| !id.is_inst()) => {
                let mode = ForeignDecoration {
                    number: *number,
                    literals: literals.to_vec(),
                    ids: ids.to_vec(),
                    strings: Vec::new(),
                };
                self.needs.modes.push(mode);
            }
            _ => _ = self.fail("an execution mode and its operands must be constants"),
        }
    }

    /// The operands of an instruction. Where it takes a type, the IR has a value of that type.
    fn foreign_words(&mut self, index: u32, args: &[Value]) -> SmallVec<[u32; 8]> {
        let foreign = &self.cx.foreign[index as usize];
        let (core, literals) = (foreign.set.is_none().then_some(foreign.opcode), foreign.literal_operands);
        let mut words = SmallVec::new();
        for (position, &arg) in args.iter().enumerate() {
            let ty = self.type_of(arg);
            match core {
                Some(op::CooperativeMatrixLengthKHR | op::CooperativeMatrixLengthNV) => words.push(self.ty(ty)),
                Some(op::SpecConstantOp) if self.cx.constants.is_undef(arg) => words.push(self.ty(ty)),
                Some(op::ConstantSizeOfEXT) => words.push(self.descriptor_type(self.handle_type_of(ty), None)),
                _ if position >= 64 || literals >> position & 1 == 0 => words.push(self.value(arg)),
                _ if let Some(bits) = self.cx.constants.bits(arg) => words.extend(literal(scalar_of(ty), bits)),
                _ => _ = self.fail("a literal operand of a SPIR-V instruction must be a constant scalar"),
            }
        }
        words
    }

    /// A constant. One that is to be decorated is not shared.
    pub(super) fn foreign_constant(&mut self, index: u32, ty: Id, args: &[Value], is_unique: bool) -> Id {
        let (opcode, words) = (self.cx.foreign[index as usize].opcode, self.foreign_words(index, args));
        if is_unique { self.out.declare_unique(opcode, ty, &words) } else { self.out.declare(opcode, ty, &words) }
    }

    pub(super) fn foreign(&mut self, index: u32, ty: Type, args: &[Value]) -> Id {
        let (foreign, words) = (self.cx.foreign[index as usize].clone(), self.foreign_words(index, args));
        match (foreign.opcode, args) {
            _ if foreign.set.is_some() => {}
            (op::ExecutionMode | op::ExecutionModeId, _) => {
                self.execution_mode(foreign.opcode, args);
                return 0;
            }
            (op::AccessChain, &[whole, ..]) if ty.is_pointer() && self.type_of(whole).is_pointer() => {
                let (class, part) = (self.place_of(whole).class, self.ty(ty.pointee()));
                let pointer = self.out.pointer_type(class, part);
                let id = self.op(op::AccessChain, pointer, &words);
                let place = self.place(id, class, ty.pointee(), Form::Logical);
                return self.add_place(place);
            }
            _ => {}
        }
        let entry = grammar::instruction(foreign.opcode).filter(|_| foreign.set.is_none());
        entry.into_iter().for_each(|entry| self.enable(entry));
        let has_result = entry.map_or(ty != Type::VOID, |entry| entry.has_result());
        let result = match &foreign.set {
            Some(name) => {
                let (set, result_type) = (self.out.import(name), self.ty(ty));
                self.action(op::ExtInst, result_type, Operands(&[set], &[foreign.opcode], &words))
            }
            None if has_result => {
                let result_type = self.ty(ty);
                self.action(foreign.opcode, result_type, Operands(&words, &[], &[]))
            }
            None => {
                self.statement(foreign.opcode, &words);
                return 0;
            }
        };
        foreign.decoration.into_iter().for_each(|number| self.code.mark(result, number));
        self.received(result, ty)
    }

    pub(super) fn is_abort(&self, index: u32) -> bool {
        let foreign = &self.cx.foreign[index as usize];
        foreign.opcode == op::AbortKHR && foreign.set.is_none()
    }

    /// Ends the block. The operands are the index of a format, and the values that follow it in the message.
    pub(super) fn abort(&mut self, args: &[Value]) -> bool {
        let format = args.first().and_then(|&first| self.cx.strings.get(self.cx.constants.bits(first)? as usize));
        let mut text = Vec::new();
        push_string(&mut text, format.map_or(&[][..], |format| format.as_bytes()));
        let (bytes, values) = (4 * text.len() as u32, args.get(1..).unwrap_or_default());
        let first = self.cx.types.array(Type::scalar(Scalar::I8), bytes);
        let types = std::iter::once(first).chain(values.iter().map(|&value| self.type_of(value)));
        let members = types.map(|ty| Member { ty, row_major: true, ..Member::default() }).collect();
        let message = self.cx.types.new_struct(StructType { members, ..StructType::default() });
        let forms = [Form::Logical, Form::Laid { rules: Rules::Scalar, row_major: false }];
        let char = self.ty(Type::scalar(Scalar::I8));
        let arrays = [None, Some(1)].map(|stride| self.array_type(char, Length::Fixed(bytes), stride));
        for array in arrays {
            if self.text_types.insert(array) {
                self.out.decorate(array, decoration::UTFEncodedKHR, &[]);
            }
        }
        [capability::AbortKHR, capability::ConstantDataKHR, capability::Int8].into_iter().for_each(|it| self.need(it));
        let mut parts = self.ids(values);
        parts.insert(0, self.out.declare(op::ConstantDataKHR, arrays[0], &text));
        let [logical, laid] = forms.map(|form| self.type_in(message, form));
        let message = self.op(op::CompositeConstruct, logical, &parts);
        self.terminate(op::AbortKHR, &[laid, message]);
        false
    }
}
